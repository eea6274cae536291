// The life cycle of the face lists, and their order in a step.
#include "models/shallow/shallow.h"

#include <stdio.h>

// The tables that have a copy on the device.
static const size_t TABLE_OFFSETS[] = {
    offsetof(RnShallow, listed_boundaries.faces),
    offsetof(RnShallow, listed_boundaries.task_words),
    offsetof(RnShallow, face_lists.section_faces),
    offsetof(RnShallow, structures.levee_faces),
    offsetof(RnShallow, structures.culverts),
    offsetof(RnShallow, structures.footprint_cells),
};

static RnRecordTable *get_table(RnShallow *shallow, int index) {
    return (RnRecordTable *)((char *)shallow + TABLE_OFFSETS[index]);
}

static int count_table_words(const RnRecordTable *table) {
    return table->count * (int)(table->record_size / sizeof(int32_t));
}

RnStatus rn_check_polyline(const RnShallow *shallow, const char *list_key, int index,
                           RnPoints line) {
    for (int k = 2; k < 2 * line.count; k++)
        if (line.coordinates[k] != line.coordinates[k % 2])
            return RN_OK;
    char key[RN_KEY_LENGTH];
    snprintf(key, sizeof key, "%s.%d", list_key, index);
    return RN_INVALID_ARGUMENT(shallow->model.device->context, key,
                               "\"%s\" has %d distinct \"points\", expected at least 2", key,
                               line.count > 0);
}

// Gauges are added in their public order. Cross-sections include the gauges that precede them.
RnStatus rn_plan_face_lists(RnShallow *shallow) {
    RN_TRY(rn_begin_gauges(shallow));
    RN_TRY(rn_plan_listed_boundaries(shallow));
    shallow->gauges.boundary_count = shallow->gauges.table.count;
    RN_TRY(rn_plan_levees(shallow));
    RN_TRY(rn_plan_culverts(shallow));
    RN_TRY(rn_plan_cross_sections(shallow));
    return rn_finish_gauges(shallow);
}

void rn_update_face_lists(RnShallow *shallow) {
    rn_mark_levee_faces(shallow);
    rn_update_listed_boundaries(shallow);
    rn_pin_culverts(shallow);
}

RnStatus rn_allocate_face_lists(RnShallow *shallow) {
    RnStorage *storage = &shallow->face_lists.storage;
    for (int k = 0; k < RN_COUNT(TABLE_OFFSETS); k++) {
        RnRecordTable *table = get_table(shallow, k);
        if (table->count)
            rn_reserve_array(storage, &table->array, (uint64_t)count_table_words(table));
    }
    storage->device = shallow->model.device;
    return rn_storage_allocate(storage);
}

void rn_upload_face_lists(RnShallow *shallow) {
    for (int k = 0; k < RN_COUNT(TABLE_OFFSETS); k++) {
        const RnRecordTable *table = get_table(shallow, k);
        if (table->count)
            rn_write_words(shallow->model.device, table->array, 0, table->records,
                           count_table_words(table));
    }
}

void rn_release_face_lists(RnShallow *shallow) {
    if (shallow->face_lists.storage.allocated_count)
        rn_storage_release(&shallow->face_lists.storage);
    for (int k = 0; k < RN_COUNT(TABLE_OFFSETS); k++)
        rn_release_records(shallow, get_table(shallow, k));
    rn_release_listed_boundaries(shallow);
    rn_release_gauges(shallow);
}

void rn_apply_face_lists(RnShallow *shallow, double dt) {
    rn_begin_gauge_step(shallow, dt);
    rn_limit_levee_fluxes(shallow, dt);
    rn_accumulate_boundary_fluxes(shallow, dt);
    rn_apply_listed_boundaries(shallow, dt);
    rn_transfer_through_culverts(shallow, dt);
    rn_measure_cross_sections(shallow);
}
