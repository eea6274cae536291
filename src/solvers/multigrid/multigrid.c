// A 2D hierarchy: the five-point stencil as the operator of PCG, and the V-cycle over tiles as its
// preconditioner.
#include "grid/fields.h"
#include "solvers/multigrid/levels.h"
#include "solvers/multigrid/tiles_kernels.h"

// A GPU's tile and its halo fit 16 KiB and 64 invocations. A CPU's has whole, aligned vectors.
enum { GPU_TILE_WIDTH = 56, CPU_TILE_WIDTH = 128, CPU_TILE_MARGIN = 8 };

static_assert(TILE_BUFFER_ROWS == TILE_HEIGHT + 2 * TILE_HALO);

static int get_tile_width(const RnMultigrid *multigrid) {
    return multigrid->device->capabilities.has_parallel_invocations ? GPU_TILE_WIDTH
                                                                    : CPU_TILE_WIDTH;
}

static int get_tile_margin(const RnMultigrid *multigrid) {
    return multigrid->device->capabilities.has_parallel_invocations ? TILE_HALO : CPU_TILE_MARGIN;
}

static int count_tiles(const RnMultigrid *multigrid, int level) {
    const LevelShape *shape = &multigrid->shapes[level];
    return rn_ceil_div(shape->x.cells, get_tile_width(multigrid)) *
           rn_ceil_div(shape->y.cells, TILE_HEIGHT);
}

static int count_tiles_before(const RnMultigrid *multigrid, int level) {
    int count = 0;
    for (int k = 0; k < level; k++)
        count += count_tiles(multigrid, k);
    return count;
}

static RnExtent get_tile_extent(const RnMultigrid *multigrid, int level) {
    return (RnExtent){.x = count_tiles(multigrid, level),
                      .shared_words = TILE_BUFFER_COUNT * TILE_BUFFER_ROWS *
                                      (get_tile_width(multigrid) + 2 * get_tile_margin(multigrid)),
                      .workgroup_size = VIRTUAL_LANES};
}

// The kernels wrap periodic axes by index. With this view, all levels share their pipelines.
static Field drop_ghost_cells(Field field) {
    field.periodic_axes = 0;
    return field;
}

static TiledLevel get_tiled_level(const RnMultigrid *multigrid, int level) {
    const LevelShape *shape = &multigrid->shapes[level];
    return (TiledLevel){.weights = level ? multigrid->coarse[level].matrix
                                         : drop_ghost_cells(multigrid->matrix),
                        .periodic_axes = multigrid->form.periodic_axes,
                        .has_diagonal = multigrid->form.has_diagonal,
                        .x = shape->x,
                        .y = shape->y,
                        .omega_small = shape->omega_small,
                        .omega_large = shape->omega_large,
                        .tile_width = get_tile_width(multigrid),
                        .tiles_per_row = rn_ceil_div(shape->x.cells, get_tile_width(multigrid)),
                        .margin = get_tile_margin(multigrid),
                        .first_tile = count_tiles_before(multigrid, level)};
}

void rn_reserve_multigrid(RnMultigrid *multigrid, const int max_cells[2], const double spacing[2],
                          int periodic_axes, RnStorage *storage) {
    const int nx = max_cells[0], ny = max_cells[1];
    *multigrid = (RnMultigrid){.form = {.periodic_axes = periodic_axes}};
    rn_choose_levels(multigrid, (int[3]){nx, ny, 1}, (double[3]){spacing[0], spacing[1], 1},
                     storage->device);
    rn_reserve_levels(multigrid, storage);
    rn_reserve_field(storage, &multigrid->matrix, nx, ny, MATRIX_Z, periodic_axes);
    rn_reserve_field(storage, &multigrid->rhs, nx, ny, 1, periodic_axes);
    rn_reserve_field(storage, &multigrid->solution, nx, ny, 1, periodic_axes);
    rn_reserve_field(storage, &multigrid->scratch, nx, ny, 1, periodic_axes);
    rn_reserve_field(storage, &multigrid->direction, nx, ny, 2, periodic_axes);
    rn_reserve_array(storage, &multigrid->changed_rows,
                     (uint64_t)count_tiles_before(multigrid, multigrid->first_small_level));
    rn_reserve_workgroups(storage, get_tile_extent(multigrid, 0));
    rn_reserve_pcg(&multigrid->pcg, count_tiles(multigrid, 0), storage);
}

// The kernels take the size of a coarse level from its shape, and not from its fields.
void rn_resize_multigrid(RnMultigrid *multigrid, const int cells[2]) {
    rn_lay_out_levels(multigrid, (int[3]){cells[0], cells[1], 1});
    Field *const fields[] = {&multigrid->matrix, &multigrid->rhs, &multigrid->solution,
                             &multigrid->scratch};
    for (int k = 0; k < RN_COUNT(fields); k++) {
        fields[k]->nx = cells[0];
        fields[k]->ny = cells[1];
    }
}

void rn_build_multigrid_levels(RnMultigrid *multigrid, bool has_diagonal) {
    multigrid->form.has_diagonal = has_diagonal;
    for (int level = 0; level < multigrid->first_small_level; level++)
        launch_prepare_tiles(multigrid->device, get_tile_extent(multigrid, level),
                             &(PrepareTiles){.level = get_tiled_level(multigrid, level),
                                             .changed_rows = multigrid->changed_rows,
                                             .coarse = multigrid->coarse[level + 1].matrix,
                                             .coarse_x = multigrid->shapes[level + 1].x,
                                             .coarse_y = multigrid->shapes[level + 1].y});
    rn_build_small_levels(multigrid);
}

static int queue_start(const void *user, Partials partials, int) {
    const RnMultigrid *multigrid = user;
    launch_start_tiles(multigrid->device, get_tile_extent(multigrid, 0),
                       &(StartTiles){.level = get_tiled_level(multigrid, 0),
                                     .changed_rows = multigrid->changed_rows,
                                     .partials = partials,
                                     .solution = multigrid->solution,
                                     .residual = multigrid->rhs});
    return count_tiles(multigrid, 0);
}

static void queue_cycle(const RnMultigrid *multigrid, int level, const RnLevelFields *fields,
                        Partials partials) {
    if (level == multigrid->first_small_level) {
        rn_cycle_small_levels(multigrid);
        return;
    }
    const RnLevelFields *coarse = &multigrid->coarse[level + 1];
    const TiledLevel tiled = get_tiled_level(multigrid, level);
    const RnExtent extent = get_tile_extent(multigrid, level);
    launch_restrict_tiles(multigrid->device, extent,
                          &(RestrictTiles){.level = tiled,
                                           .changed_rows = multigrid->changed_rows,
                                           .scalars = multigrid->pcg.scalars,
                                           .rhs = fields->rhs,
                                           .smoothed = fields->x_scratch,
                                           .coarse_rhs = coarse->rhs,
                                           .is_finest = level == 0});
    queue_cycle(multigrid, level + 1, coarse, partials);
    launch_prolong_tiles(multigrid->device, extent,
                         &(ProlongTiles){.level = tiled,
                                         .changed_rows = multigrid->changed_rows,
                                         .partials = partials,
                                         .rhs = fields->rhs,
                                         .smoothed = fields->x_scratch,
                                         .correction = coarse->x,
                                         .x = fields->x,
                                         .is_finest = level == 0});
}

// The channels of `direction` alternate. The cycle borrows the one that the update will overwrite.
static int queue_preconditioner(const void *user, Partials partials, int iteration) {
    const RnMultigrid *multigrid = user;
    const RnLevelFields fields = {
        .rhs = drop_ghost_cells(multigrid->rhs),
        .x_scratch = drop_ghost_cells(rn_get_channel(multigrid->direction, iteration % 2)),
        .x = drop_ghost_cells(multigrid->scratch)};
    queue_cycle(multigrid, 0, &fields, partials);
    return count_tiles(multigrid, 0);
}

static void queue_update(const void *user, int iteration) {
    const RnMultigrid *multigrid = user;
    launch_update_tiles(multigrid->device, get_tile_extent(multigrid, 0),
                        &(UpdateTiles){.level = get_tiled_level(multigrid, 0),
                                       .changed_rows = multigrid->changed_rows,
                                       .scalars = multigrid->pcg.scalars,
                                       .preconditioned = multigrid->scratch,
                                       .directions = multigrid->direction,
                                       .solution = multigrid->solution,
                                       .residual = multigrid->rhs,
                                       .direction_channel = iteration % 2});
}

void rn_solve_multigrid(RnMultigrid *multigrid, const RnPcgOptions *options) {
    static const RnPcgOperator PASSES = {queue_start, queue_preconditioner, queue_update};
    multigrid->pcg.preconditioned = &multigrid->scratch;
    multigrid->pcg.residual = &multigrid->rhs;
    rn_solve_pcg(&multigrid->pcg, &PASSES, multigrid, options);
    rn_exchange_halo(multigrid->device, multigrid->solution);
}
