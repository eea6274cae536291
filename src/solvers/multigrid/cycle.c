// Builds the uniform 3D levels, and launches their V-cycle.
#include "solvers/multigrid/levels.h"

LevelMatrix rn_get_level_matrix(const RnMultigrid *multigrid, int level) {
    return (LevelMatrix){.weights = multigrid->coarse[level].matrix,
                         .form = multigrid->form,
                         .shape = multigrid->shapes[level]};
}

static RnExtent get_cell_extent(const RnMultigrid *multigrid, int level) {
    return rn_get_stored_extent(multigrid->coarse[level].blocks);
}

RnExtent rn_get_parent_extent(const RnMultigrid *multigrid, int level) {
    const LevelShape *fine = &multigrid->shapes[level - 1];
    RnExtent extent = get_cell_extent(multigrid, level);
    extent.extra_rows = (1 << (fine->x.shift + fine->y.shift + fine->z.shift)) - 1;
    return extent;
}

void rn_coarsen_levels(const RnMultigrid *multigrid) {
    for (int level = 2; level <= multigrid->first_small_level; level++) {
        const LevelShape *shape = &multigrid->shapes[level];
        launch_coarsen_matrix(multigrid->device, rn_get_parent_extent(multigrid, level),
                              &(CoarsenMatrix){.fine = rn_get_level_matrix(multigrid, level - 1),
                                               .coarse = multigrid->coarse[level].matrix,
                                               .shape = *shape});
    }
    rn_build_small_levels(multigrid);
}

static void smooth(const RnMultigrid *multigrid, int level, float omega) {
    const RnLevelFields *fields = &multigrid->coarse[level];
    launch_smooth_level(multigrid->device, get_cell_extent(multigrid, level),
                        &(SmoothLevel){.scalars = multigrid->pcg.scalars,
                                       .step = {.matrix = rn_get_level_matrix(multigrid, level),
                                                .rhs = fields->rhs,
                                                .input = fields->x_scratch,
                                                .output = fields->x,
                                                .omega = omega}});
}

void rn_run_v_cycle(const RnMultigrid *multigrid, int level) {
    if (level == multigrid->first_small_level) {
        rn_cycle_small_levels(multigrid);
        return;
    }
    const LevelShape *shape = &multigrid->shapes[level];
    const LevelMatrix matrix = rn_get_level_matrix(multigrid, level);
    const RnLevelFields *fine = &multigrid->coarse[level], *coarse = fine + 1;
    smooth(multigrid, level, shape->omega_large);
    launch_restrict_level(
        multigrid->device, rn_get_parent_extent(multigrid, level + 1),
        &(RestrictLevel){.scalars = multigrid->pcg.scalars,
                         .step = {.fine = matrix,
                                  .coarse = rn_get_level_matrix(multigrid, level + 1),
                                  .rhs = fine->rhs,
                                  .x = fine->x,
                                  .coarse_rhs = coarse->rhs,
                                  .coarse_x_scratch = coarse->x_scratch}});
    rn_run_v_cycle(multigrid, level + 1);
    launch_prolong_level(multigrid->device, get_cell_extent(multigrid, level),
                         &(ProlongLevel){.scalars = multigrid->pcg.scalars,
                                         .step = {.fine = matrix,
                                                  .rhs = fine->rhs,
                                                  .x = fine->x,
                                                  .correction = coarse->x,
                                                  .x_scratch = fine->x_scratch,
                                                  .coarse = shape[1]}});
    smooth(multigrid, level, shape->omega_small);
}
