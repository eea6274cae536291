// The host side of the small levels.
#include "solvers/multigrid/levels.h"
#include "solvers/multigrid/small_levels_kernels.h"

// Workgroup memory grows in steps of this many words, so that grids share pipelines. One step fits
// every adapter, and three fit 48 KiB.
static constexpr int SHARED_WORDS_STEP = 4064;
static constexpr int MAX_INVOCATIONS = 1024;

static_assert(sizeof(SmallLevel) == SMALL_LEVEL_WORDS * sizeof(float));
static_assert(MAX_SMALL_LEVELS * SMALL_LEVEL_WORDS <= SMALL_HEADER_WORDS);

static int count_small_levels(const RnMultigrid *multigrid) {
    return multigrid->level_count - multigrid->first_small_level;
}

// Returns the number of cells, with the padding of each level to whole blocks.
static int list_small_levels(const RnMultigrid *multigrid, SmallLevel levels[MAX_SMALL_LEVELS]) {
    int cell_count = SMALL_BLOCK_CELLS;
    for (int k = 0; k < count_small_levels(multigrid); k++) {
        const LevelShape *shape = &multigrid->shapes[multigrid->first_small_level + k];
        levels[k] =
            (SmallLevel){.axes = {shape->x, shape->y, shape->z},
                         .first_cell = cell_count,
                         .end_cell = cell_count + shape->x.cells * shape->y.cells * shape->z.cells,
                         .omega_small = shape->omega_small,
                         .omega_large = shape->omega_large};
        cell_count = rn_round_up(levels[k].end_cell, SMALL_BLOCK_CELLS);
    }
    return cell_count;
}

static RnExtent get_cycle_extent(const RnMultigrid *multigrid) {
    return (RnExtent){.x = 1,
                      .shared_words =
                          rn_round_up(2 * multigrid->small_cell_count, SHARED_WORDS_STEP),
                      .workgroup_size = MAX_INVOCATIONS};
}

void rn_reserve_small_levels(RnMultigrid *multigrid, RnStorage *storage) {
    multigrid->small_cell_count = list_small_levels(multigrid, (SmallLevel[MAX_SMALL_LEVELS]){});
    rn_reserve_array(storage, &multigrid->small_table,
                     SMALL_HEADER_WORDS +
                         SMALL_CHANNEL_COUNT * (uint64_t)multigrid->small_cell_count);
    rn_reserve_array(storage, &multigrid->small_rhs, (uint64_t)multigrid->small_cell_count);
    rn_reserve_workgroups(storage, get_cycle_extent(multigrid));
}

void rn_build_small_levels(const RnMultigrid *multigrid) {
    const RnLevelFields *fields = &multigrid->coarse[multigrid->first_small_level];
    BuildSmallLevels args = {.table = multigrid->small_table,
                             .scalars = multigrid->pcg.scalars,
                             .matrix = fields->matrix,
                             .form = multigrid->form,
                             .vector_pitch = fields->rhs.pitch,
                             .level_count = count_small_levels(multigrid)};
    list_small_levels(multigrid, args.levels);
    launch_build_small_levels(
        multigrid->device, (RnExtent){.x = 1, .shared_words = 1, .workgroup_size = MAX_INVOCATIONS},
        &args);
}

void rn_cycle_small_levels(const RnMultigrid *multigrid) {
    const RnLevelFields *fields = &multigrid->coarse[multigrid->first_small_level];
    launch_cycle_small_levels(multigrid->device, get_cycle_extent(multigrid),
                              &(CycleSmallLevels){.table = multigrid->small_table,
                                                  .scalars = multigrid->pcg.scalars,
                                                  .all_rhs = multigrid->small_rhs,
                                                  .rhs = fields->rhs,
                                                  .x = fields->x,
                                                  .form = multigrid->form,
                                                  .level_count = count_small_levels(multigrid),
                                                  .cell_count = multigrid->small_cell_count});
}
