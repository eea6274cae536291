// The host side of a composite level. Its fields have the layout that layout.kernel.h addresses.
#include "solvers/composite/composite.h"

#include "solvers/composite/composite_kernels.h"
#include "solvers/multigrid/level_blocks.h"
#include "solvers/multigrid/levels.h"

// On a CPU a band must amortize its reduction. On a GPU it is short, because the loads of an
// invocation do not overlap.
static constexpr int GROUPS_PER_CPU_BAND = 1024;
static constexpr int GROUPS_PER_GPU_BAND = 256;

enum { FIELD_COUNT = 6 };

typedef struct FieldList {
    Field *items[FIELD_COUNT];
} FieldList;

// The matrix is the first, and the direction the last.
static FieldList list_fields(RnMultigrid *multigrid) {
    return (FieldList){{&multigrid->matrix, &multigrid->rhs, &multigrid->solution,
                        &multigrid->scratch, &multigrid->x_scratch, &multigrid->direction}};
}

void rn_plan_composite_multigrid(RnMultigrid *multigrid, const int cells[3],
                                 const double spacing[3], RnBlockTable *blocks) {
    *multigrid = (RnMultigrid){.form = {.is_3d = true, .has_diagonal = true}};
    multigrid->coarse[1].blocks = blocks;
    rn_choose_levels(multigrid, cells, spacing, blocks->storage->device);
}

// Children outside the grid are never assembled, so the matrix must start from zero.
RnStatus rn_reserve_composite_multigrid(RnMultigrid *multigrid, RnArena **arena) {
    RnBlockTable *blocks = multigrid->coarse[1].blocks;
    RN_TRY(rn_initialize_level_blocks(multigrid, arena));
    rn_reserve_levels(multigrid, blocks->storage);
    rn_reserve_pcg(&multigrid->pcg, multigrid->shapes[1].row_count, blocks->storage);
    const FieldList fields = list_fields(multigrid);
    rn_add_composite_field(blocks, fields.items[0], COMPOSITE_FLAGS + 1,
                           COMPOSITE_QUANTITY_COUNT * CHILD_COUNT, RN_SPARSE_CLEARED);
    for (int k = 1; k < FIELD_COUNT - 1; k++)
        rn_add_composite_field(blocks, fields.items[k], 1, CHILD_COUNT, RN_SPARSE_SCRATCH);
    rn_add_composite_field(blocks, &multigrid->direction, COMPOSITE_DIRECTION_COUNT,
                           COMPOSITE_DIRECTION_COUNT * CHILD_COUNT, RN_SPARSE_SCRATCH);
    return RN_OK;
}

void rn_build_composite_levels(RnMultigrid *multigrid, const float scale[3],
                               bool has_coarse_cells) {
    launch_prepare_composite(multigrid->device, rn_get_parent_extent(multigrid, 1),
                             &(PrepareComposite){.matrix = multigrid->matrix,
                                                 .coarse = multigrid->coarse[1].matrix,
                                                 .fine = multigrid->shapes[0],
                                                 .shape = multigrid->shapes[1],
                                                 .scale = {scale[0], scale[1], scale[2]},
                                                 .has_coarse_cells = has_coarse_cells});
    rn_coarsen_levels(multigrid);
}

void rn_clear_composite_fields(RnMultigrid *multigrid) {
    const FieldList fields = list_fields(multigrid);
    for (int k = 0; k < FIELD_COUNT; k++)
        rn_clear_sparse_field(multigrid->coarse[1].blocks, fields.items[k]);
    for (int level = 1; level <= multigrid->first_small_level; level++) {
        const RnLevelFields *coarse = &multigrid->coarse[level];
        rn_clear_sparse_field(coarse->blocks, &coarse->x_scratch);
        rn_clear_sparse_field(coarse->blocks, &coarse->x);
    }
}

// It has the shape of the coarse cells, and the smoother of the fine ones.
static LevelMatrix get_composite_matrix(const RnMultigrid *multigrid) {
    LevelShape shape = multigrid->shapes[1];
    shape.omega_small = multigrid->shapes[0].omega_small;
    shape.omega_large = multigrid->shapes[0].omega_large;
    return (LevelMatrix){.weights = multigrid->matrix, .form = multigrid->form, .shape = shape};
}

// Divides the rows into bands, one for each workgroup of a reducing pass.
static RnExtent split_into_bands(const RnMultigrid *multigrid, Partials *partials) {
    const LevelShape *shape = &multigrid->shapes[1];
    const int group_count = multigrid->device->capabilities.has_parallel_invocations
                                ? GROUPS_PER_GPU_BAND
                                : GROUPS_PER_CPU_BAND;
    partials->rows_per_band = rn_ceil_div(group_count, shape->span);
    RnExtent extent = rn_get_pcg_extent(rn_ceil_div(shape->row_count, partials->rows_per_band));
    extent.extra_rows = group_count * CHILD_COUNT / extent.shared_words;
    return extent;
}

static int queue_start(const void *user, Partials partials, int) {
    const RnMultigrid *multigrid = user;
    const RnExtent bands = split_into_bands(multigrid, &partials);
    launch_start_composite(multigrid->device, bands,
                           &(StartComposite){.partials = partials,
                                             .matrix = get_composite_matrix(multigrid),
                                             .solution = multigrid->solution,
                                             .residual = multigrid->rhs,
                                             .x_scratch = multigrid->x_scratch});
    return bands.x;
}

static void smooth(const RnMultigrid *multigrid, float omega) {
    launch_smooth_composite(multigrid->device, rn_get_parent_extent(multigrid, 1),
                            &(SmoothLevel){.scalars = multigrid->pcg.scalars,
                                           .step = {.matrix = get_composite_matrix(multigrid),
                                                    .rhs = multigrid->rhs,
                                                    .input = multigrid->x_scratch,
                                                    .output = multigrid->scratch,
                                                    .omega = omega}});
}

static int queue_preconditioner(const void *user, Partials partials, int) {
    const RnMultigrid *multigrid = user;
    const LevelMatrix matrix = get_composite_matrix(multigrid);
    const RnExtent extent = rn_get_parent_extent(multigrid, 1);
    const RnLevelFields *coarse = &multigrid->coarse[1];
    smooth(multigrid, matrix.shape.omega_large);
    launch_restrict_composite(multigrid->device, extent,
                              &(RestrictLevel){.scalars = multigrid->pcg.scalars,
                                               .step = {.fine = matrix,
                                                        .coarse = rn_get_level_matrix(multigrid, 1),
                                                        .rhs = multigrid->rhs,
                                                        .x = multigrid->scratch,
                                                        .coarse_rhs = coarse->rhs,
                                                        .coarse_x_scratch = coarse->x_scratch}});
    rn_run_v_cycle(multigrid, 1);
    launch_prolong_composite(multigrid->device, extent,
                             &(ProlongLevel){.scalars = multigrid->pcg.scalars,
                                             .step = {.fine = matrix,
                                                      .rhs = multigrid->rhs,
                                                      .x = multigrid->scratch,
                                                      .correction = coarse->x,
                                                      .x_scratch = multigrid->x_scratch,
                                                      .coarse = multigrid->shapes[1]}});
    smooth(multigrid, matrix.shape.omega_small);
    const RnExtent bands = split_into_bands(multigrid, &partials);
    launch_measure_composite(multigrid->device, bands,
                             &(MeasureComposite){.partials = partials,
                                                 .matrix = matrix,
                                                 .residual = multigrid->rhs,
                                                 .preconditioned = multigrid->scratch,
                                                 .applied = multigrid->x_scratch});
    return bands.x;
}

static void queue_update(const void *user, int) {
    const RnMultigrid *multigrid = user;
    launch_update_composite(multigrid->device, rn_get_parent_extent(multigrid, 1),
                            &(UpdateComposite){.scalars = multigrid->pcg.scalars,
                                               .matrix = get_composite_matrix(multigrid),
                                               .preconditioned = multigrid->scratch,
                                               .direction = multigrid->direction,
                                               .solution = multigrid->solution,
                                               .residual = multigrid->rhs,
                                               .x_scratch = multigrid->x_scratch});
}

void rn_solve_composite(RnMultigrid *multigrid, const RnPcgOptions *options) {
    static const RnPcgOperator PASSES = {queue_start, queue_preconditioner, queue_update};
    multigrid->pcg.preconditioned = &multigrid->scratch;
    multigrid->pcg.residual = &multigrid->rhs;
    rn_solve_pcg(&multigrid->pcg, &PASSES, multigrid, options);
}
