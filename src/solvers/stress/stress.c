// The host side of the stress solver: its levels, their blocks and the V-cycle.
#include "solvers/stress/stress.h"

#include <math.h>

#include "grid/fields.h"

// Forward Euler is stable in the bulk of a liquid up to about twice this diffusion number.
static constexpr double MAX_EXPLICIT_DIFFUSION = 0.02;

// Inertia dominates below this diffusion number, so sweeps alone solve the coarsest level.
static constexpr double MAX_COARSEST_DIFFUSION = 0.3;

// The inverse roots of the Chebyshev polynomial of degree 2 on [0.08, 1].
static constexpr float OMEGA_SMALL = 1.156f;
static constexpr float OMEGA_LARGE = 4.657f;

// In a coarse level's cells. The restriction reaches one, and the last three columns of a stored
// run must stay zero, because a vector that is not stored reads the background in their place.
static constexpr int BLOCK_MARGIN = 3;

typedef struct StressSolve {
    const RnStressSolver *solver;
    int level_count;
    float min_speed;
    const RnStressExtension *extension;
} StressSolve;

// ---- Levels ----

static float get_max_inverse_spacing(Grid3 grid) {
    return fmaxf(grid.inverse_spacing[0], fmaxf(grid.inverse_spacing[1], grid.inverse_spacing[2]));
}

// Along the axis with the smallest spacing. The grid's unit of distance is the finest level's.
static double scale_diffusion_number(Grid3 grid, double diffusion_number) {
    const double scale = get_max_inverse_spacing(grid);
    return diffusion_number * scale * scale;
}

// Semi-coarsening: only axes with nearly the smallest spacing are coarsened. They get a ghost cell
// at each end. Levels continue beyond the domain's size, until the inertia of a free body
// dominates.
static Grid3 coarsen_grid(Grid3 fine, int shifts[3]) {
    Grid3 coarse = fine;
    for (int axis = 0; axis < 3; axis++) {
        shifts[axis] = fine.inverse_spacing[axis] > 0.7f * get_max_inverse_spacing(fine);
        coarse.cells[axis] = shifts[axis] ? (fine.cells[axis] + 1) / 2 + 2 : fine.cells[axis];
        coarse.inverse_spacing[axis] /= (float)(1 + shifts[axis]);
    }
    // A row of a mask has 32 blocks.
    coarse.tile_shift = coarse.cells[0] < 32 * SEGMENT_WIDTH ? COARSE_TILE_SHIFT : FINE_TILE_SHIFT;
    return coarse;
}

static void require_parents_of_block(const RnStressLevel *fine, RnBlockTable *coarse,
                                     const int block[3]) {
    Box3 box;
    for (int axis = 0; axis < 3; axis++) {
        const int size_shift = axis ? fine->blocks.shape.block_shift : fine->blocks.grid.tile_shift,
                  first = block[axis] << size_shift, last = first + (1 << size_shift) - 1;
        const int shift = fine->shifts[axis];
        box.first[axis] = rn_max_int((first >> shift) + shift - BLOCK_MARGIN, 0);
        box.end[axis] =
            rn_min_int((last >> shift) + shift + BLOCK_MARGIN, coarse->grid.cells[axis]) + 1;
    }
    rn_mark_blocks(&coarse->shape, coarse->required_mask, box);
}

static void require_blocks(const RnStressSolver *solver, int level) {
    RnBlockTable *blocks = &solver->levels[level].blocks;
    if (level == 0) {
        rn_copy_mask(&blocks->shape, blocks->required_mask, solver->source->required_mask);
        return;
    }
    const RnStressLevel *fine = &solver->levels[level - 1];
    const RnMaskShape *shape = &fine->blocks.shape;
    rn_fill_mask(&blocks->shape, blocks->required_mask, false);
    for (int row = 0; row < shape->count; row++)
        for (uint32_t bits = fine->blocks.required_mask[row]; bits; bits &= bits - 1)
            require_parents_of_block(
                fine, blocks,
                (int[3]){__builtin_ctz(bits), row % shape->counts[0], row / shape->counts[0]});
}

static int count_bands(Grid3 grid) {
    return rn_ceil_div((grid.cells[1] + 1) * (grid.cells[2] + 1), VIRTUAL_LANES / SEGMENT_WIDTH);
}

static int count_levels(Grid3 grid, double diffusion_number, int max_count) {
    int count = 1;
    for (; count < max_count &&
           scale_diffusion_number(grid, diffusion_number) > MAX_COARSEST_DIFFUSION;
         count++)
        grid = coarsen_grid(grid, (int[3]){});
    return count;
}

RnStatus rn_reserve_stress_solver(RnStressSolver *solver, const RnBlockTable *source,
                                  double max_diffusion_number, RnArena **arena) {
    RnStorage *storage = source->storage;
    Grid3 grid = source->grid;
    const int level_count = count_levels(grid, max_diffusion_number, RN_MAX_STRESS_LEVELS);
    *solver = (RnStressSolver){
        .source = source,
        .levels = rn_arena_allocate(storage->device->context, arena,
                                    (size_t)level_count * sizeof(RnStressLevel)),
        .is_implicit = scale_diffusion_number(grid, max_diffusion_number) > MAX_EXPLICIT_DIFFUSION};
    if (!solver->levels)
        return RN_NO_MEMORY;
    if (solver->is_implicit)
        rn_reserve_pcg(&solver->pcg, count_bands(grid), storage);
    for (int index = 0; index < level_count; index++) {
        RnStressLevel *level = &solver->levels[index];
        RN_TRY(rn_initialize_block_table(&level->blocks, storage, arena, grid));
        require_blocks(solver, index);
        rn_store_required_blocks(&level->blocks);
        rn_add_sparse_field(&level->blocks, &level->matrix,
                            index ? STRESS_INERTIA : STRESS_MATRIX_CHANNEL_COUNT, RN_SPARSE_SCRATCH,
                            nullptr);
        rn_add_sparse_field(&level->blocks, &level->vectors,
                            index == 0 && solver->is_implicit ? STRESS_VECTOR_CHANNEL_COUNT
                                                              : STRESS_CORRECTION,
                            RN_SPARSE_SCRATCH, nullptr);
        rn_add_sparse_field(&level->blocks, &level->activity, 1, RN_SPARSE_SCRATCH, nullptr);
        grid = coarsen_grid(grid, level->shifts);
    }
    solver->level_count = level_count;
    return RN_OK;
}

void rn_reset_stress_fields(const RnStressSolver *solver) {
    for (int index = 0; index < solver->level_count; index++)
        rn_reset_sparse_fields(&solver->levels[index].blocks);
}

RnStatus rn_prepare_stress_blocks(const RnStressSolver *solver) {
    for (int index = 0; index < solver->level_count; index++) {
        RnBlockTable *blocks = &solver->levels[index].blocks;
        if (solver->source->is_pending)
            require_blocks(solver, index);
        else
            rn_copy_mask(&blocks->shape, blocks->required_mask, blocks->stored_mask);
        RN_TRY(rn_prepare_block_update(blocks));
    }
    return RN_OK;
}

void rn_update_stress_blocks(const RnStressSolver *solver) {
    for (int index = 0; index < solver->level_count; index++)
        rn_apply_block_update(&solver->levels[index].blocks, false);
}

void rn_clear_stress_fields(const RnStressSolver *solver) {
    for (int index = 0; index < solver->level_count; index++) {
        const RnStressLevel *level = &solver->levels[index];
        rn_clear_sparse_field(&level->blocks, &level->matrix);
        rn_clear_sparse_field(&level->blocks, &level->vectors);
    }
}

// ---- The solve ----

static RnDevice *get_device(const RnStressSolver *solver) {
    return solver->source->storage->device;
}

static RnExtent get_level_extent(const RnStressSolver *solver, int index) {
    return rn_get_stored_extent(&solver->levels[index].blocks);
}

static StressLevel get_level(const RnStressSolver *solver, int index) {
    const RnStressLevel *level = &solver->levels[index];
    return (StressLevel){.grid = level->blocks.grid,
                         .matrix = level->matrix,
                         .activity = level->activity,
                         .vectors = level->vectors,
                         .correction = index ? STRESS_SOLUTION : STRESS_CORRECTION};
}

static StressGrids get_grids(const RnStressLevel *fine) {
    return (StressGrids){.fine = fine->blocks.grid,
                         .coarse = fine[1].blocks.grid,
                         .shifts = {fine->shifts[0], fine->shifts[1], fine->shifts[2]}};
}

static void build_levels(const RnStressSolver *solver, int level_count, bool is_explicit) {
    for (int index = 0; index < level_count; index++) {
        const RnStressLevel *level = &solver->levels[index];
        const RnExtent extent = get_level_extent(solver, index);
        if (index > 0)
            launch_coarsen_stress_matrix(get_device(solver), extent,
                                         &(CoarsenStressMatrix){.grids = get_grids(level - 1),
                                                                .fine = level[-1].matrix,
                                                                .coarse = level->matrix});
        launch_prepare_stress_level(get_device(solver), extent,
                                    &(PrepareStressLevel){.grid = level->blocks.grid,
                                                          .matrix = level->matrix,
                                                          .activity = level->activity,
                                                          .vectors = level->vectors,
                                                          .is_finest = index == 0,
                                                          .is_explicit = is_explicit});
    }
}

// A sweep from the finest level's solution precedes the iterations, so it reads no scalar.
static void sweep_level(const RnStressSolver *solver, int index, int mode, int source,
                        float omega) {
    const StressLevel level = get_level(solver, index);
    const bool is_iteration = index > 0 || source != STRESS_SOLUTION;
    launch_sweep_stress_level(
        get_device(solver), get_level_extent(solver, index),
        &(SweepStressLevel){.level = level,
                            .scalars = is_iteration ? solver->pcg.scalars : level.matrix.data,
                            .is_iteration = is_iteration,
                            .mode = mode,
                            .source = source,
                            .target = source == STRESS_SCRATCH ? level.correction : STRESS_SCRATCH,
                            .omega = omega});
}

// A V(2,2) cycle, after the first sweep.
static void queue_cycle(const StressSolve *solve, int index) {
    const RnStressSolver *solver = solve->solver;
    const RnStressLevel *fine = &solver->levels[index], *coarse = fine + 1;
    const int correction = get_level(solver, index).correction;
    sweep_level(solver, index, SWEEP_RELAX, STRESS_SCRATCH, OMEGA_LARGE);
    if (index + 1 < solve->level_count) {
        sweep_level(solver, index, SWEEP_RESIDUAL, correction, 0);
        TransferStress args = {.grids = get_grids(fine),
                               .scalars = solver->pcg.scalars,
                               .matrix = coarse->matrix,
                               .activity = coarse->activity,
                               .from = fine->vectors,
                               .to = coarse->vectors,
                               .correction = correction,
                               .omega = OMEGA_SMALL};
        launch_restrict_stress(get_device(solver), get_level_extent(solver, index + 1), &args);
        queue_cycle(solve, index + 1);
        args.matrix = fine->matrix;
        args.activity = fine->activity;
        args.from = coarse->vectors;
        args.to = fine->vectors;
        launch_prolong_stress(get_device(solver), get_level_extent(solver, index), &args);
    }
    sweep_level(solver, index, SWEEP_RELAX, correction, OMEGA_LARGE);
    sweep_level(solver, index, SWEEP_RELAX, STRESS_SCRATCH, OMEGA_SMALL);
}

// Returns the total count of partial results.
static int reduce_extension(const StressSolve *solve, Partials partials, bool is_start) {
    const RnStressExtension *extension = solve->extension;
    const int band_count = solve->solver->pcg.max_workgroup_count;
    partials.first += band_count;
    return band_count + (extension ? extension->reduce(extension->user, partials, is_start) : 0);
}

static int queue_start(const void *user, Partials partials, int) {
    const StressSolve *solve = user;
    const RnStressSolver *solver = solve->solver;
    sweep_level(solver, 0, SWEEP_RESIDUAL, STRESS_SOLUTION, 0);
    launch_start_stress(get_device(solver), rn_get_pcg_extent(solver->pcg.max_workgroup_count),
                        &(ReduceStress){.level = get_level(solver, 0),
                                        .partials = partials,
                                        .omega = OMEGA_SMALL,
                                        .min_speed = solve->min_speed});
    return reduce_extension(solve, partials, true);
}

static int queue_preconditioner(const void *user, Partials partials, int) {
    const StressSolve *solve = user;
    const RnStressSolver *solver = solve->solver;
    queue_cycle(solve, 0);
    if (solve->extension)
        solve->extension->expand(solve->extension->user);
    sweep_level(solver, 0, SWEEP_PRODUCT, STRESS_CORRECTION, 0);
    const int partial_count = reduce_extension(solve, partials, false);
    launch_measure_stress(get_device(solver), rn_get_pcg_extent(solver->pcg.max_workgroup_count),
                          &(ReduceStress){.level = get_level(solver, 0), .partials = partials});
    return partial_count;
}

static void queue_update(const void *user, int) {
    const StressSolve *solve = user;
    const RnStressSolver *solver = solve->solver;
    if (solve->extension)
        solve->extension->update(solve->extension->user);
    launch_update_stress(get_device(solver), get_level_extent(solver, 0),
                         &(UpdateStress){.level = get_level(solver, 0),
                                         .scalars = solver->pcg.scalars,
                                         .omega = OMEGA_SMALL});
}

int rn_solve_stress(RnStressSolver *solver, double diffusion_number, float min_speed,
                    RnPcgOptions options, const RnStressExtension *extension) {
    static const RnPcgOperator PASSES = {queue_start, queue_preconditioner, queue_update};
    const Grid3 grid = solver->source->grid;
    if (!solver->is_implicit ||
        scale_diffusion_number(grid, diffusion_number) <= MAX_EXPLICIT_DIFFUSION) {
        build_levels(solver, 1, true);
        if (extension)
            extension->reduce(extension->user, (Partials){}, true);
        sweep_level(solver, 0, SWEEP_RELAX, STRESS_SOLUTION, 1);
        if (solver->is_implicit && options.iterations_slot >= 0)
            rn_fill_ints(get_device(solver), options.results, options.iterations_slot, 1, 0);
        return STRESS_SCRATCH;
    }
    const StressSolve solve = {.solver = solver,
                               .level_count =
                                   count_levels(grid, diffusion_number, solver->level_count),
                               .min_speed = min_speed,
                               .extension = extension};
    build_levels(solver, solve.level_count, false);
    options.uses_energy_norm = true;
    rn_solve_pcg(&solver->pcg, &PASSES, &solve, &options);
    return STRESS_SOLUTION;
}
