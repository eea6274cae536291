// The parts of the multigrid that its own source files and the composite level share.
#pragma once

#include "solvers/multigrid/levels_kernels.h"
#include "solvers/multigrid/multigrid.h"

// levels.c. Needs `form`.
void rn_choose_levels(RnMultigrid *multigrid, const int max_cells[3], const double spacing[3],
                      RnDevice *device);
// Leaves the fields of the finest level, and `pcg`, to the caller.
void rn_reserve_levels(RnMultigrid *multigrid, RnStorage *storage);
void rn_lay_out_levels(RnMultigrid *multigrid, const int cells[3]);

// small_levels.c. They start from the matrix, rhs and x of level first_small_level.
void rn_reserve_small_levels(RnMultigrid *multigrid, RnStorage *storage);
void rn_build_small_levels(const RnMultigrid *multigrid);
void rn_cycle_small_levels(const RnMultigrid *multigrid);

// ---- cycle.c: the uniform 3D levels below a composite level ----

// One invocation for each stored cell of `level`, which reads all its children.
RnExtent rn_get_parent_extent(const RnMultigrid *multigrid, int level);
LevelMatrix rn_get_level_matrix(const RnMultigrid *multigrid, int level);

// Builds the levels below level 1 from its matrix.
void rn_coarsen_levels(const RnMultigrid *multigrid);

// The V-cycle from `level` down. It needs the rhs of that level, and the first sweep in x_scratch.
void rn_run_v_cycle(const RnMultigrid *multigrid, int level);
