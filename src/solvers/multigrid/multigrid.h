// Solves A x = b for a matrix of face weights, by multigrid-preconditioned conjugate gradients
// (MGPCG). matrix_kernels.h defines A, and docs/pressure.md describes the method and the layout.
#pragma once

#include "grid/block_table.h"
#include "solvers/multigrid/matrix_kernels.h"
#include "solvers/pcg/pcg.h"

enum { RN_MAX_LEVEL_COUNT = 40 };

// The fields of one coarse level.
typedef struct RnLevelFields {
    Field matrix, rhs, x_scratch, x;
    RnBlockTable
        *blocks; // in 3D, where the fields are sparse; level 1 shares the composite level's
} RnLevelFields;

typedef struct RnMultigrid {
    Field matrix, rhs, solution;
    Field scratch; // the caller may use it between solves
    RnPcg pcg;

    RnDevice *device;
    MatrixForm form;
    Field direction;
    Array changed_rows; // a bit mask for each tile of the 2D levels
    Field x_scratch;    // of a composite level
    int level_count, first_small_level;
    LevelShape shapes[RN_MAX_LEVEL_COUNT];
    RnLevelFields coarse[RN_MAX_LEVEL_COUNT]; // levels 1 to first_small_level
    Array small_table, small_rhs;
    int small_cell_count;
} RnMultigrid;

// These functions are for 2D; composite/composite.h has those for 3D. Neither struct may move until
// the storage is released.
void rn_reserve_multigrid(RnMultigrid *multigrid, const int max_cells[2], const double spacing[2],
                          int periodic_axes, RnStorage *storage);

// Selects a grid of up to max_cells in the same storage. Assemble the matrix and build the levels
// afterwards.
void rn_resize_multigrid(RnMultigrid *multigrid, const int cells[2]);

// Builds the coarse levels from `matrix`. If has_diagonal is false, that channel is never read.
void rn_build_multigrid_levels(RnMultigrid *multigrid, bool has_diagonal);

// Starts from x = 0, and overwrites `rhs`.
void rn_solve_multigrid(RnMultigrid *multigrid, const RnPcgOptions *options);
