// A multigrid hierarchy whose finest level is a composite grid. composite_kernels.h has the layout.
#pragma once

#include "solvers/multigrid/multigrid.h"

// In 3D, with no Dirichlet boundary. `cells` and `spacing` are the fine grid's. `blocks` is the
// table of the coarse grid, with its `children`. The finest fields and the next level are added to
// it, and each further level has a table that follows it (level_blocks.h).
void rn_plan_composite_multigrid(RnMultigrid *multigrid, const int cells[3],
                                 const double spacing[3], RnBlockTable *blocks);
[[nodiscard]] RnStatus rn_reserve_composite_multigrid(RnMultigrid *multigrid, RnArena **arena);

// The first small level is read as a dense field.
static inline bool rn_needs_all_coarse_blocks(const RnMultigrid *multigrid) {
    return multigrid->first_small_level == 1;
}

// Builds the coarse faces and the coarse levels. `scale` is the weight of a fully open fine face.
// If has_coarse_cells is false, the marks of active coarse cells are ignored.
void rn_build_composite_levels(RnMultigrid *multigrid, const float scale[3], bool has_coarse_cells);

// Starts from x = 0, and overwrites `rhs`.
void rn_solve_composite(RnMultigrid *multigrid, const RnPcgOptions *options);

// A composite level retains stale values, which must be finite. Call this after a failed solve.
void rn_clear_composite_fields(RnMultigrid *multigrid);
