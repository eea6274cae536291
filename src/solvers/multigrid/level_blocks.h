// The block tables of the 3D levels after level 1. Each stores the parents of the previous level's
// blocks, and the first small level stores every block. The functions are those of
// grid/block_table.h, and follow the same call for level 1.
#pragma once

#include "solvers/multigrid/multigrid.h"

[[nodiscard]] RnStatus rn_initialize_level_blocks(RnMultigrid *multigrid, RnArena **arena);
void rn_reset_level_fields(const RnMultigrid *multigrid);
[[nodiscard]] RnStatus rn_prepare_level_blocks(const RnMultigrid *multigrid);
void rn_update_level_blocks(const RnMultigrid *multigrid);
