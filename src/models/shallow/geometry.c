// The solid mask and the tables derived from it. The tables are not state: they are rebuilt
// whenever the mask changes.
#include "models/shallow/shallow.h"

#include <stdio.h>
#include <string.h>

#include "core/table.h"

uint64_t rn_lay_out_geometry(RnShallow *shallow, int first_word) {
    RnShallowGeometry *geometry = &shallow->geometry;
    geometry->line_origin = first_word;
    geometry->line_pitch = rn_max_int(shallow->grid.nx, shallow->grid.ny);
    geometry->barriers.pitch = 2 * (rn_ceil_div(shallow->grid.nx, BARRIER_COLUMNS) + 3);
    geometry->barrier_word_count =
        (size_t)geometry->barriers.pitch * (size_t)(shallow->grid.ny + 2 * RN_SHALLOW_GHOST_ROWS) *
        (shallow->def.levees.count ? 2 : 1); // see rn_get_sampling_barriers
    return 4 * (uint64_t)geometry->line_pitch + geometry->barrier_word_count;
}

static void build_barriers(RnShallow *shallow, bool is_mask_edited) {
    rn_measure_nodata_borders(shallow);
    rn_block_crossed_faces(shallow, is_mask_edited);
}

// After the barriers, and once the face lists are planned.
static void build_tables(RnShallow *shallow) {
    rn_find_blocked_boundary_faces(shallow);
    rn_locate_boundaries(shallow);
    rn_copy_periodic_barriers(shallow);
    rn_reset_pins(shallow);
    rn_update_face_lists(shallow);
}

void rn_upload_geometry(RnShallow *shallow) {
    RnShallowGeometry *geometry = &shallow->geometry;
    const int line_word_count = 4 * geometry->line_pitch;
    rn_write_words(shallow->model.device, shallow->flags, (size_t)shallow->blocks.pin_origin,
                   geometry->pin_words, rn_count_block_words(shallow));
    rn_write_words(shallow->model.device, shallow->flags, (size_t)geometry->line_origin,
                   geometry->line_words,
                   line_word_count + (geometry->has_barriers || shallow->def.levees.count
                                          ? (int)geometry->barrier_word_count
                                          : 0));
    rn_upload_face_lists(shallow);
    rn_upload_crests(shallow);
    geometry->barriers.is_present = geometry->has_barriers;
    geometry->barriers.origin = geometry->line_origin + line_word_count +
                                RN_SHALLOW_GHOST_ROWS * geometry->barriers.pitch + 2;
}

static void mark_solid(void *user, size_t cell) {
    rn_set_bit(user, cell);
}

static void count_fluid_cells(RnShallow *shallow) {
    RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    host_state->fluid_cell_count = (int64_t)rn_get_cell_count(shallow);
    for (size_t k = 0; k < rn_get_mask_bytes(shallow); k++)
        host_state->fluid_cell_count -= __builtin_popcount(host_state->solid[k]);
    rn_sum_missing_area(shallow);
}

// Copies the shapes that can block faces. A mask at the grid's own resolution cannot.
static RnStatus copy_solid_shapes(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnShapes *solids = &shallow->def.solids;
    RnShape *copies = rn_arena_allocate(model->device->context, &model->arena,
                                        (size_t)(solids->count + 1) * sizeof *copies);
    if (!copies)
        return RN_NO_MEMORY;
    int count = 0;
    for (int k = 0; k < solids->count; k++) {
        RnShape shape = solids->items[k];
        if (shape.type == RN_SHAPE_MASK && shape.mask.count == rn_get_cell_count(shallow))
            continue;
        RN_TRY(rn_copy_shape_to_arena(model->device->context, &model->arena, &shape));
        copies[count++] = shape;
    }
    *solids = (RnShapes){copies, count};
    return RN_OK;
}

static RnStatus validate_inflows(const RnShallow *shallow) {
    RnContext *context = shallow->model.device->context;
    for (int side = 0; side < 4; side++) {
        const RnBoundary *boundary = &shallow->def.boundary[side];
        bool is_blocked =
            boundary->type == RN_BOUNDARY_DISCHARGE && rn_get_table_max_abs(&boundary->value) > 0;
        for (int line = 0; line < rn_get_side_line_count(shallow, side); line++)
            is_blocked = is_blocked && rn_get_line_offset(shallow, side, line) < 0;
        if (is_blocked)
            return RN_INVALID_ARGUMENT(
                context, rn_side_keys[side],
                "the discharge of \"%s\" can reach no cell: \"solids\" or NODATA block "
                "the whole side; expected at least one open cell along it",
                rn_side_keys[side]);
    }
    for (int k = 0; k < shallow->def.sources.count; k++) {
        const RnSource *source = &shallow->def.sources.items[k];
        if (rn_count_source_cells(shallow, source) > 0)
            continue;
        char key[32];
        snprintf(key, sizeof key, "sources.%d", k);
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" can reach no cell: every cell within its \"radius\" of %g m from "
            "(%.10g, %.10g) is solid or NODATA; move its \"center\" or increase its \"radius\"",
            key, source->radius, source->center[0], source->center[1]);
    }
    return RN_OK;
}

RnStatus rn_build_geometry(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnShallowGeometry *geometry = &shallow->geometry;
    const RnShallowDef *def = &shallow->def;
    const size_t pitch = (size_t)geometry->line_pitch,
                 block_word_count = (size_t)rn_count_block_words(shallow);
    geometry->line_scratch = rn_arena_allocate(
        model->device->context, &model->arena,
        (5 * pitch + block_word_count + geometry->barrier_word_count) * sizeof(int32_t) +
            (def->nodata ? rn_get_mask_bytes(shallow) : 0));
    if (!geometry->line_scratch)
        return RN_NO_MEMORY;
    geometry->pin_words = (int32_t *)(geometry->line_scratch + pitch);
    geometry->line_words = geometry->pin_words + block_word_count;
    geometry->barrier_words = geometry->line_words + 4 * pitch;
    if (def->nodata) {
        geometry->nodata = (uint8_t *)(geometry->barrier_words + geometry->barrier_word_count);
        for (size_t cell = 0; cell < rn_get_cell_count(shallow); cell++)
            if (def->nodata[cell] != 0)
                rn_set_bit(geometry->nodata, cell);
        memcpy(rn_get_shallow_host_state(shallow)->solid, geometry->nodata,
               rn_get_mask_bytes(shallow));
    }
    for (int k = 0; k < def->solids.count; k++)
        rn_visit_cells(&def->solids.items[k], shallow->grid, mark_solid,
                       rn_get_shallow_host_state(shallow)->solid);
    count_fluid_cells(shallow);
    RN_TRY(copy_solid_shapes(shallow));
    build_barriers(shallow, false);
    RN_TRY(rn_plan_face_lists(shallow));
    build_tables(shallow);
    RN_TRY(rn_validate_listed_boundaries(shallow));
    return validate_inflows(shallow);
}

RnStatus rn_replace_solid_mask(RnShallow *shallow, const uint8_t *solid) {
    uint8_t *current = rn_get_shallow_host_state(shallow)->solid;
    if (memcmp(solid, current, rn_get_mask_bytes(shallow)) == 0)
        return RN_OK;
    RN_TRY(rn_update_runoff(shallow, solid));
    memcpy(current, solid, rn_get_mask_bytes(shallow));
    count_fluid_cells(shallow);
    build_barriers(shallow, true);
    build_tables(shallow);
    rn_upload_geometry(shallow);
    return RN_OK;
}
