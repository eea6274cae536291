// The arrays that hulls need, which grow as hulls are added.
#include "models/shallow/shallow.h"

#include "models/shallow/hulls/dynamic.h"

static_assert(RECORD_PITCH >= RN_MAX_HULLS + RN_MAX_VECTOR_WIDTH);

enum { SHORT_LIST_LENGTH = 16, UPLOAD_LENGTH = 1024 };

static constexpr double BOX_DRAG_COEFFICIENT = 1;
static constexpr double ROUND_DRAG_COEFFICIENT = 0.4;

static bool is_allocated(const RnShallow *shallow) {
    return shallow->model.storage.allocated_count > 0;
}

// The array's values are not kept.
static RnStatus provide_array(RnShallow *shallow, Array *array, uint64_t word_count) {
    RnStorage *storage = &shallow->model.storage;
    if (array->bits)
        return rn_resize_array(storage, array, word_count);
    rn_reserve_array(storage, array, word_count);
    return is_allocated(shallow) ? rn_storage_allocate(storage) : RN_OK;
}

// ---- The channels of `ground` ----

// Inserts HEAD and APPLIED_PRESSURE after BED, and appends the displacement, if they are absent.
static RnStatus extend_ground(RnShallow *shallow, bool needs_displacement) {
    RnModel *model = &shallow->model;
    const Field old = shallow->ground;
    const int shift = shallow->has_pressure ? 0 : 2;
    const bool appends = needs_displacement && !shallow->hulls.displacement_channel;
    if (!shift && !appends)
        return RN_OK;
    Field extended;
    RnStorage layout = {};
    rn_reserve_field_with_ghosts(&layout, &extended, old.nx, old.ny, old.channels + shift + appends,
                                 old.ghost_rows);
    Array replaced;
    RN_TRY(rn_storage_replace(&model->storage, 1, (Array *const[]){&shallow->ground.data},
                              layout.words, &replaced));
    extended.data = shallow->ground.data;
    shallow->ground = extended;
    for (int channel = 0; channel < old.channels; channel++)
        rn_copy_field(model->device, rn_get_padded_channel(old, channel),
                      rn_get_padded_channel(extended, channel ? channel + shift : 0));
    model->device->ops->release(model->device, replaced);

    shallow->has_pressure = true;
    shallow->roughness_channel += shallow->roughness_channel ? shift : 0;
    shallow->subgrid.view.ground_channel += shallow->subgrid.is_present ? shift : 0;
    shallow->hulls.displacement_channel = appends ? extended.channels - 1 : 0;
    for (int k = 0; k < model->field_count; k++)
        if (model->fields[k].source == &shallow->ground && model->fields[k].first_channel)
            model->fields[k].first_channel += shift;
    return RN_OK;
}

// ---- Crests ----

static RnStatus provide_crests(RnShallow *shallow) {
    Field *crests = &shallow->hulls.crests;
    if (crests->nx || !(shallow->geometry.has_barriers || shallow->structures.levee_faces.count))
        return RN_OK;
    rn_reserve_field(&shallow->model.storage, crests, shallow->grid.nx, shallow->grid.ny, 2, 0);
    if (!is_allocated(shallow))
        return RN_OK;
    const RnStatus status = rn_storage_allocate(&shallow->model.storage);
    if (status != RN_OK)
        *crests = (Field){};
    rn_upload_crests(shallow);
    return status;
}

static void write_crest(void *user, int axis, int i, int j, double elevation) {
    const RnShallow *shallow = user;
    const Field crests = rn_get_channel(shallow->hulls.crests, axis);
    if (i >= 0 && j >= 0 && i < crests.nx && j < crests.ny)
        rn_write_words(shallow->model.device, crests.data,
                       (size_t)crests.origin + (size_t)j * (size_t)crests.pitch + (size_t)i,
                       &(float){(float)elevation}, 1);
}

void rn_upload_crests(RnShallow *shallow) {
    const Field crests = shallow->hulls.crests;
    if (!crests.nx)
        return;
    rn_fill_rows(shallow->model.device, crests, 0, crests.ny, -1e30f);
    rn_visit_levee_crests(shallow, write_crest, shallow);
    for (int j = 0; j < crests.ny && shallow->geometry.has_barriers; j++)
        for (int i = 0; i < crests.nx; i++)
            for (int axis = 0; axis < 2; axis++)
                if (rn_is_face_blocked(shallow, axis, i, j))
                    write_crest(shallow, axis, i, j, 1e30);
}

// ---- Records and rows ----

// The rows of cells that a footprint can have in any pose. Its extents are at least a cell, it is
// blurred over one more on each side, and the last row has only faces.
static int bound_footprint_rows(const RnShallow *shallow, const RnHullBody *hull) {
    if (!rn_is_hull_dynamic(hull))
        return 0;
    const double *spacing = shallow->grid.spacing;
    const double cell_diagonal = rn_get_length((double[3]){spacing[0], spacing[1]}),
                 diagonal = rn_get_length((double[3]){hull->length, hull->beam, hull->height}),
                 extent = rn_get_length((double[3]){diagonal, cell_diagonal}) + 2 * cell_diagonal;
    return (int)fmin(1.001 * extent / spacing[1] + 2, 60000);
}

// Most scenes have few hulls or none, so the loads have one of two sizes.
static uint64_t count_load_words(int hull_count) {
    return (uint64_t)(hull_count > SHORT_LIST_LENGTH ? RN_MAX_HULLS : SHORT_LIST_LENGTH) *
           RN_LOAD_WORDS;
}

void rn_reserve_hull_loads(RnShallow *shallow) {
    shallow->hulls.load_word_count = count_load_words(shallow->def.hulls.count);
    rn_reserve_array(&shallow->model.storage, &shallow->model.loads,
                     shallow->hulls.load_word_count);
}

static RnStatus fit_rows(RnShallow *shallow, int row_count) {
    RnHullList *list = &shallow->hulls;
    if (!list->records.bits) {
        rn_reserve_workgroups(&shallow->model.storage, rn_get_band_extent(1, 1));
        RN_TRY(provide_array(shallow, &list->records, (uint64_t)RECORD_PLANE_COUNT * RECORD_PITCH));
    }
    if (row_count <= list->row_pitch)
        return RN_OK;
    const int pitch = rn_round_up(is_allocated(shallow) ? row_count + row_count / 4 : row_count,
                                  FOOTPRINT_ROWS_PER_LINE);
    RN_TRY(provide_array(shallow, &list->rows, (uint64_t)pitch * HULL_ROW_PLANE_COUNT));
    list->row_pitch = pitch;
    list->are_records_stale = true;
    return RN_OK;
}

RnStatus rn_fit_hull_storage(RnShallow *shallow, const RnHullBody *items, int count) {
    RnHullList *list = &shallow->hulls;
    if (count == 0)
        return RN_OK;
    int row_count = 0;
    for (int k = 0; k < count; k++)
        row_count += bound_footprint_rows(shallow, &items[k]);
    shallow->model.has_body_storage |=
        row_count > 0 || count > SHORT_LIST_LENGTH || !shallow->has_pressure;
    if (count_load_words(count) > list->load_word_count) {
        RN_TRY(provide_array(shallow, &shallow->model.loads, count_load_words(count)));
        list->load_word_count = count_load_words(count);
    }
    RN_TRY(extend_ground(shallow, row_count > 0));
    if (row_count == 0)
        return RN_OK;
    RN_TRY(fit_rows(shallow, row_count));
    return provide_crests(shallow);
}

static double get_record_parameter(const RnShallow *shallow, const RnHullBody *hull, int plane) {
    const double unit = shallow->min_spacing;
    const bool is_box = hull->shape == RN_HULL_BOX;
    if (plane >= RECORD_HALF_EXTENTS && plane < RECORD_BOX_CENTER)
        return 0.5 / unit *
               (double[]){hull->length, hull->beam, hull->height}[plane - RECORD_HALF_EXTENTS];
    if (plane >= RECORD_BOX_CENTER && plane < RECORD_BOX_CENTER + 3)
        return hull->box_center[plane - RECORD_BOX_CENTER] / unit;
    switch (plane) {
    case RECORD_IS_BOX:
        return is_box;
    case RECORD_MIN_DRAG_RATE:
        return hull->drag;
    case RECORD_DRAG_COEFFICIENT:
        return hull->drag_coefficient > 0 ? hull->drag_coefficient
               : is_box                   ? BOX_DRAG_COEFFICIENT
                                          : ROUND_DRAG_COEFFICIENT;
    case RECORD_IS_HEAVE_LOCKED:
        return (hull->dynamics.locked_axes & RN_LOCK_Z) != 0;
    case RECORD_THRUST:
        return hull->thrust / unit;
    case RECORD_RUDDER:
        return hull->rudder;
    default:
        return bound_footprint_rows(shallow, hull);
    }
}

// Writes the hull of each row, and the first row of each hull.
static void upload_row_ranges(RnShallow *shallow) {
    RnHullList *list = &shallow->hulls;
    float first_rows[RN_MAX_HULLS], owners[UPLOAD_LENGTH];
    const int hull_count = shallow->model.body_count;
    int length = 0;
    list->row_count = 0;
    for (int k = 0; k <= hull_count; k++) {
        if (k < hull_count)
            first_rows[k] = (float)(list->row_count + length);
        const int row_count = k < hull_count ? bound_footprint_rows(shallow, &list->items[k]) : 1;
        for (int row = 0; row < row_count; row++) {
            if (length == UPLOAD_LENGTH || k == hull_count) {
                rn_write_words(shallow->model.device, list->rows,
                               (size_t)ROW_HULL * (size_t)list->row_pitch + (size_t)list->row_count,
                               owners, length);
                list->row_count += length;
                length = 0;
            }
            owners[length++] = (float)k;
        }
    }
    rn_write_words(shallow->model.device, list->records, (size_t)RECORD_FIRST_ROW * RECORD_PITCH,
                   first_rows, hull_count);
}

void rn_upload_hull_records(RnShallow *shallow) {
    RnHullList *list = &shallow->hulls;
    if (!list->are_records_stale || !shallow->model.bodies.count)
        return;
    list->are_records_stale = false;
    for (int plane = 0; plane < RECORD_FIRST_ROW; plane++) {
        float values[RN_MAX_HULLS];
        for (int k = 0; k < shallow->model.body_count; k++)
            values[k] = (float)get_record_parameter(shallow, &list->items[k], plane);
        rn_write_words(shallow->model.device, list->records, (size_t)plane * RECORD_PITCH, values,
                       shallow->model.body_count);
    }
    upload_row_ranges(shallow);
}
