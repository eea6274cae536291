#include "models/liquid/blocks.h"

#include <float.h>
#include <math.h>

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/feedback.h"
#include "models/liquid/inlets.h"
#include "models/liquid/objects/overlap_kernels.h"
#include "solvers/multigrid/level_blocks.h"

// Cells beyond the density's support that get a velocity: one face and three extrapolated layers.
static constexpr int EXTRAPOLATION_WIDTH = 4;

// A new set has this margin, in cells, so that it lasts several steps.
static constexpr int SPARE_CELLS = 2;
static constexpr double MAX_SPARSE_FRACTION = 0.8; // of the blocks
static constexpr double SHRINK_RATIO = 0.64;       // a set shrinks only to this fraction or less

// On a smaller grid, a GPU processes the air in less time than an update takes.
static constexpr double MIN_SPARSE_GPU_CELLS = 1 << 21;

// For the same reason, it stores all blocks if the air has fewer cells than this, and is a smaller
// fraction of the grid than this.
static constexpr double MIN_GPU_AIR_CELLS = 1 << 22;
static constexpr double MIN_GPU_AIR_FRACTION = 0.7;

enum { MAX_TABLE_COUNT = 4 };

// In the order of an update.
static int list_tables(RnLiquid *liquid, RnBlockTable *tables[MAX_TABLE_COUNT]) {
    tables[0] = &liquid->blocks;
    tables[1] = &liquid->child_blocks;
    tables[2] = &liquid->coarse_blocks;
    tables[3] = liquid->output_blocks;
    return MAX_TABLE_COUNT - (liquid->output_blocks == &liquid->blocks);
}

// Returns 0 if every block is always stored.
static double choose_max_sparse_fraction(const RnLiquid *liquid) {
    const RnDevice *device = liquid->model.device;
    const int *cells = liquid->grid.cells;
    const double cell_count = (double)cells[0] * cells[1] * cells[2];
    if (!rn_can_wait(device))
        return 0;
    if (device->capabilities.has_synchronous_readback || liquid->def.adaptive == RN_ADAPTIVE_ON)
        return MAX_SPARSE_FRACTION;
    if (cell_count < MIN_SPARSE_GPU_CELLS)
        return 0;
    return fmin(1 - fmin(MIN_GPU_AIR_CELLS / cell_count, MIN_GPU_AIR_FRACTION),
                MAX_SPARSE_FRACTION);
}

RnStatus rn_configure_blocks(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    RnBlockSelection *selection = &liquid->selection;
    selection->max_sparse_fraction = choose_max_sparse_fraction(liquid);
    selection->is_sparse = selection->max_sparse_fraction > 0;
    liquid->output_blocks =
        liquid->adaptive.is_enabled ? &liquid->adaptive.output_blocks : &liquid->blocks;
    RnBlockTable *tables[MAX_TABLE_COUNT];
    const Grid3 fine = liquid->grid, coarse = liquid->adaptive.grids.coarse;
    for (int k = 0, count = list_tables(liquid, tables); k < count; k++)
        RN_TRY(rn_initialize_block_table(tables[k], &model->storage, &model->arena,
                                         (Grid3[]){fine, coarse, coarse, fine}[k]));
    liquid->coarse_blocks.children = &liquid->child_blocks;
    const size_t mask_words = (size_t)liquid->blocks.shape.count;
    selection->scratch_mask =
        rn_arena_allocate(model->device->context, &model->arena, 3 * mask_words * sizeof(uint32_t));
    if (!selection->scratch_mask)
        return RN_NO_MEMORY;
    selection->restored_fine_mask = selection->scratch_mask + mask_words;
    selection->restored_coarse_mask = selection->restored_fine_mask + mask_words;
    return RN_OK;
}

// ---- The blocks that a step requires ----

void rn_mark_obstacle_blocks(const RnLiquid *liquid, uint32_t *mask, const double low[3],
                             const double high[3], double margin) {
    margin += MAX_SDF_DISTANCE + 1;
    const Box3 wider = rn_compute_index_box(liquid, low, high, margin + GATHER_MARGIN);
    Box3 box = rn_compute_index_box(liquid, low, high, margin);
    box.first[0] = wider.first[0];
    box.end[0] = wider.end[0];
    rn_mark_blocks(&liquid->blocks.shape, mask, box);
}

static void mark_obstacle(const RnLiquid *liquid, uint32_t *mask, int index, double margin) {
    const RnPosedForm posed = rn_get_obstacle_form(liquid, index);
    rn_mark_obstacle_blocks(liquid, mask, posed.low, posed.high, margin);
}

// The host has a dynamic solid's pose only before the first step.
static void mark_obstacles(const RnLiquid *liquid, uint32_t *mask, double margin,
                           bool includes_dynamic) {
    for (int k = 0; k < rn_count_obstacles(liquid); k++)
        if (includes_dynamic || rn_get_object(liquid, k)->body.type != RN_BODY_DYNAMIC)
            mark_obstacle(liquid, mask, k, margin);
}

// A solid may deflect a particle towards any axis, and adds at most twice its own displacement. A
// `dt` of 0 means the initial state.
static void mark_solids_and_inlets(const RnLiquid *liquid, uint32_t *mask, double dt,
                                   int displacement, int spare) {
    const double solid_margin =
        (double)MAX_EVICTION_DISTANCE * rn_get_liquid_host_state(liquid)->has_new_overlap +
        sqrt(3) * displacement + spare +
        2 * rn_get_max_solid_speed(liquid, dt) * dt / liquid->max_spacing;
    mark_obstacles(liquid, mask, solid_margin, dt == 0);
    if (dt > 0)
        rn_mark_reported_solids(liquid, mask, solid_margin);
    // Delayed feedback does not show the particles that the previous step emitted.
    const int delay = liquid->feedback.is_delayed ? 2 * displacement : 0;
    for (int k = 0; k < liquid->def.inlets.count; k++) {
        const RnForm sphere = rn_get_inlet_sphere(liquid, k, dt, true);
        const double margin = sphere.radius / liquid->max_spacing + 1 + EXTRAPOLATION_WIDTH;
        rn_mark_blocks(
            &liquid->blocks.shape, mask,
            rn_compute_index_box(liquid, sphere.center, sphere.center, margin + spare + delay));
    }
}

// Removes the blocks that are more than one coarse cell, and `spare` cells, inside the interior.
static void exclude_interior(const RnLiquid *liquid, uint32_t *mask, int spare,
                             void (*mark_fine_cells)(const RnLiquid *, uint32_t *, int margin)) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    uint32_t *has_fine_cells = liquid->selection.scratch_mask;
    mark_fine_cells(liquid, has_fine_cells, 2 + GATHER_MARGIN + spare);
    rn_dilate_blocks(shape, has_fine_cells, 1 + spare / 2);
    for (int row = 0; row < shape->count; row++)
        mask[row] &= has_fine_cells[row];
}

// Fills the fine grid's required mask from the feedback, with a margin of `spare` cells.
static void mark_required(const RnLiquid *liquid, double dt, int spare) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    uint32_t *required = liquid->blocks.required_mask;
    const int displacement = liquid->feedback.max_displacement,
              reach = displacement + EXTRAPOLATION_WIDTH + spare;
    rn_mark_reported_liquid(liquid, required, reach);
    rn_dilate_blocks(shape, required, rn_ceil_div(reach, 2));
    if (rn_get_liquid_host_state(liquid)->is_coarsening)
        exclude_interior(liquid, required, spare + 2 * liquid->feedback.is_delayed,
                         rn_mark_reported_fine_cells);
    mark_solids_and_inlets(liquid, required, dt, displacement, spare);
}

// ---- From the required blocks to the stored ones ----

// A set that is nearly full becomes full, and none is empty, so that no launch is.
static void complete_set(const RnLiquid *liquid, uint32_t *mask) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    const int count = rn_count_blocks(shape, mask);
    mask[0] |= count == 0;
    if (count >= liquid->selection.max_sparse_fraction * rn_count_all_blocks(shape))
        rn_fill_mask(shape, mask, true);
}

static void complete_coarse_set(RnLiquid *liquid) {
    RnBlockTable *coarse = &liquid->coarse_blocks;
    complete_set(liquid, coarse->required_mask);
    if (rn_needs_all_coarse_blocks(&liquid->multigrid))
        rn_fill_mask(&coarse->shape, coarse->required_mask, true);
}

static bool has_missing_blocks(const RnBlockTable *table) {
    return !rn_is_subset(&table->shape, table->required_mask, table->stored_mask);
}

static bool can_shrink(const RnBlockTable *table) {
    return rn_count_blocks(&table->shape, table->required_mask) <
           SHRINK_RATIO * rn_count_blocks(&table->shape, table->stored_mask);
}

static void keep_stored_blocks(RnBlockTable *table) {
    rn_copy_mask(&table->shape, table->required_mask, table->stored_mask);
}

// The children follow the fine grid, and the output of an adaptive grid follows the coarse one.
static void copy_dependent_masks(RnLiquid *liquid) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    rn_copy_mask(shape, liquid->child_blocks.required_mask, liquid->blocks.required_mask);
    if (liquid->adaptive.is_enabled)
        rn_copy_mask(shape, liquid->output_blocks->required_mask,
                     liquid->coarse_blocks.required_mask);
}

// For the required masks of the fine and the coarse grid.
static RnStatus prepare_update(RnLiquid *liquid) {
    RnBlockTable *tables[MAX_TABLE_COUNT];
    liquid->selection.is_prepared = false;
    copy_dependent_masks(liquid);
    for (int k = 0, count = list_tables(liquid, tables); k < count; k++)
        RN_TRY(rn_prepare_block_update(tables[k]));
    RN_TRY(rn_prepare_level_blocks(&liquid->multigrid));
    RN_TRY(rn_prepare_stress_blocks(&liquid->viscosity.solver));
    RN_TRY(rn_fit_sort_buffers(&liquid->particles));
    liquid->selection.is_prepared = true;
    return RN_OK;
}

bool rn_update_blocks(RnLiquid *liquid) {
    if (!liquid->selection.is_prepared)
        return false;
    liquid->selection.is_prepared = false;
    RnBlockTable *tables[MAX_TABLE_COUNT];
    bool is_changed[MAX_TABLE_COUNT] = {};
    for (int k = 0, count = list_tables(liquid, tables); k < count; k++)
        is_changed[k] = rn_apply_block_update(tables[k], is_changed[1]);
    if (is_changed[0] || is_changed[2])
        rn_write_sort_numberings(&liquid->particles, RN_TABLE_PREVIOUS);
    rn_update_level_blocks(&liquid->multigrid);
    rn_update_stress_blocks(&liquid->viscosity.solver);
    return is_changed[0];
}

void rn_update_and_prolong_blocks(RnLiquid *liquid) {
    if (rn_update_blocks(liquid))
        rn_prolong_interior(liquid);
}

// The coarse grid has a further margin, as its update moves more channels.
static void select_coarse_blocks(RnLiquid *liquid) {
    RnBlockTable *coarse = &liquid->coarse_blocks;
    rn_copy_mask(&coarse->shape, coarse->required_mask, liquid->blocks.required_mask);
    rn_mark_reported_coarse_state(liquid, coarse->required_mask);
    rn_mark_scene_regions(liquid, coarse->required_mask);
    const bool has_missing = has_missing_blocks(coarse);
    rn_dilate_blocks(&coarse->shape, coarse->required_mask, 1);
    complete_coarse_set(liquid);
    if (!has_missing && !can_shrink(coarse))
        keep_stored_blocks(coarse);
}

// An update costs a GPU as much as a step, so its set lasts several steps at any speed. The margin
// doubles for a set that leaves the full state, so that it does not return at once.
static int get_spare_cells(const RnLiquid *liquid) {
    if (!liquid->feedback.is_delayed)
        return SPARE_CELLS;
    return (SPARE_CELLS + liquid->feedback.max_displacement / 2) *
           (1 + rn_are_all_blocks_stored(&liquid->blocks));
}

// With hysteresis: nothing changes unless a required block is missing or the set can shrink.
RnStatus rn_select_active_blocks(RnLiquid *liquid, double dt) {
    RnBlockTable *fine = &liquid->blocks;
    liquid->selection.is_prepared = false;
    if (!liquid->selection.is_sparse || !liquid->feedback.is_available)
        return RN_OK;
    mark_required(liquid, dt, 0);
    const bool has_missing = has_missing_blocks(fine);
    if (has_missing || can_shrink(fine)) {
        mark_required(liquid, dt, get_spare_cells(liquid));
        complete_set(liquid, fine->required_mask);
    }
    if (has_missing || can_shrink(fine)) {
        select_coarse_blocks(liquid);
    } else {
        keep_stored_blocks(fine);
        keep_stored_blocks(&liquid->coarse_blocks);
    }
    if (rn_count_blocks(&fine->shape, fine->required_mask) == rn_count_all_blocks(&fine->shape))
        liquid->feedback.displacement_limit = FLT_MAX;
    return prepare_update(liquid);
}

// ---- The initial blocks, from the scene's shapes ----

static void mark_initial_blocks(const RnLiquid *liquid, uint32_t *mask, bool excludes_interior) {
    const int displacement = 2;
    rn_fill_mask(&liquid->blocks.shape, mask, false);
    for (int k = 0; k < liquid->def.liquid.count; k++) {
        const RnPosedForm form = rn_pose_static_form(&liquid->def.liquid.items[k].form);
        rn_mark_blocks(&liquid->blocks.shape, mask,
                       rn_compute_index_box(liquid, form.low, form.high,
                                            1 + displacement + EXTRAPOLATION_WIDTH + SPARE_CELLS));
    }
    if (excludes_interior)
        exclude_interior(liquid, mask, SPARE_CELLS, rn_mark_initial_fine_cells);
    mark_solids_and_inlets(liquid, mask, 0, displacement, SPARE_CELLS);
    complete_set(liquid, mask);
}

void rn_select_initial_coarse_blocks(RnLiquid *liquid) {
    RnBlockTable *coarse = &liquid->coarse_blocks;
    mark_initial_blocks(liquid, coarse->required_mask, false);
    rn_mark_scene_regions(liquid, coarse->required_mask);
    complete_coarse_set(liquid);
    rn_store_required_blocks(coarse);
}

void rn_select_initial_fine_blocks(RnLiquid *liquid) {
    RnBlockTable *tables[MAX_TABLE_COUNT];
    mark_initial_blocks(liquid, liquid->blocks.required_mask, liquid->adaptive.has_coarse_cells);
    copy_dependent_masks(liquid);
    for (int k = 0, count = list_tables(liquid, tables); k < count; k++)
        if (tables[k] != &liquid->coarse_blocks)
            rn_store_required_blocks(tables[k]);
}

void rn_reset_liquid_fields(RnLiquid *liquid) {
    RnBlockTable *tables[MAX_TABLE_COUNT];
    for (int k = 0, count = list_tables(liquid, tables); k < count; k++)
        rn_reset_sparse_fields(tables[k]);
    rn_reset_level_fields(&liquid->multigrid);
    rn_reset_stress_fields(&liquid->viscosity.solver);
    rn_write_sort_numberings(&liquid->particles, RN_TABLE_UNDEFINED);
}

// ---- Changes between steps ----

// The scene may differ from the checkpoint's in its solids and regions.
RnStatus rn_select_restored_blocks(RnLiquid *liquid) {
    const RnMaskShape *shape = &liquid->blocks.shape;
    uint32_t *fine = liquid->blocks.required_mask, *coarse = liquid->coarse_blocks.required_mask;
    rn_fill_mask(shape, fine, !liquid->selection.is_sparse);
    rn_merge_masks(shape, fine, liquid->selection.restored_fine_mask);
    mark_obstacles(liquid, fine, 0, false);
    rn_copy_mask(shape, coarse, fine);
    rn_merge_masks(shape, coarse, liquid->selection.restored_coarse_mask);
    rn_mark_scene_regions(liquid, coarse);
    if (rn_needs_all_coarse_blocks(&liquid->multigrid))
        rn_fill_mask(shape, coarse, true);
    return prepare_update(liquid);
}

// Prepares to store the required fine blocks in addition to the present ones.
static RnStatus prepare_extension(RnLiquid *liquid) {
    RnBlockTable *fine = &liquid->blocks, *coarse = &liquid->coarse_blocks;
    rn_merge_masks(&fine->shape, fine->required_mask, fine->stored_mask);
    keep_stored_blocks(coarse);
    rn_merge_masks(&fine->shape, coarse->required_mask, fine->required_mask);
    return prepare_update(liquid);
}

RnStatus rn_select_obstacle_blocks(RnLiquid *liquid, int index) {
    RnBlockTable *fine = &liquid->blocks;
    liquid->selection.is_prepared = false;
    if (rn_are_all_blocks_stored(fine))
        return RN_OK;
    rn_fill_mask(&fine->shape, fine->required_mask, false);
    mark_obstacle(liquid, fine->required_mask, index, 0);
    return has_missing_blocks(fine) ? prepare_extension(liquid) : RN_OK;
}

RnStatus rn_activate_fine_cells(RnLiquid *liquid, Box3 box) {
    RnBlockTable *fine = &liquid->blocks;
    if (!rn_get_liquid_host_state(liquid)->is_coarsening)
        return RN_OK;
    Box3 wider = box;
    wider.first[0] -= 2 + GATHER_MARGIN;
    wider.end[0] += 2 + GATHER_MARGIN;
    rn_fill_mask(&fine->shape, fine->required_mask, false);
    rn_mark_blocks(&fine->shape, fine->required_mask, wider);
    rn_dilate_blocks(&fine->shape, fine->required_mask, 1);
    RN_TRY(prepare_extension(liquid));
    rn_update_and_prolong_blocks(liquid);
    rn_clear_interior_flags(liquid, box);
    return RN_OK;
}
