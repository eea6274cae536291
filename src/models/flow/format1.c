#include "models/flow/format1.h"

#include <string.h>

#include "bodies/serialization.h"
#include "core/hash.h"

enum { HOST_STATE_BYTES = 112, TRACK_COUNT = 6 };

static const RnMember HOST_STATE_LAYOUT[] = {{"needs_projection", RN_I64, .count = 1},
                                             {"disturbance_time", RN_F64, .count = 1},
                                             {"last_dt", RN_F64, .count = 1},
                                             {"side_pressures", RN_F64, .count = 4},
                                             {"pressure_datum", RN_F64, .count = 1},
                                             {"temperature_datum", RN_F64, .count = 1},
                                             {"temperature_range", RN_F64, .count = 2},
                                             {"definition_solids_hash", RN_U64, .count = 1},
                                             {"body_count", RN_I32, .count = 1},
                                             {"terms", RN_BOOL, .count = 5},
                                             {"definition_terms", RN_BOOL, .count = 5},
                                             {"needs_pressure_update", RN_BOOL, .count = 1},
                                             {}};

// Followed by four doubles for each edge and midline, and two for each table row.
typedef struct SolidRecord {
    int32_t edge_count, midline_count, row_counts[TRACK_COUNT];
    int32_t is_heated, is_steered;
    int64_t has_moved;
    double constants[TRACK_COUNT], pivot[2], center[2], radius, low[2], high[2];
    double offset[2], angle, velocity[2], spin;
} SolidRecord;

static_assert(sizeof(SolidRecord) == 216);

// The record's members that describe the shape. The others are converted to an RnBody.
static const RnMember SOLID_MEMBERS[] = {{"edge_count", RN_SCALAR(SolidRecord, edge_count)},
                                         {"midline_count", RN_SCALAR(SolidRecord, midline_count)},
                                         {"row_counts", RN_VECTOR(SolidRecord, row_counts)},
                                         {"is_heated", RN_SCALAR(SolidRecord, is_heated)},
                                         {"constants", RN_VECTOR(SolidRecord, constants)},
                                         {"pivot", RN_VECTOR(SolidRecord, pivot)},
                                         {"center", RN_VECTOR(SolidRecord, center)},
                                         {"radius", RN_SCALAR(SolidRecord, radius)},
                                         {"low", RN_VECTOR(SolidRecord, low)},
                                         {"high", RN_VECTOR(SolidRecord, high)},
                                         {}};

bool rn_migrate_flow_format1(const RnModel *, const char *bytes, size_t size,
                             RnArchiveWriter *writer) {
    rn_begin_section(writer, "flow", 1);
    if (size == sizeof(int64_t)) { // a periodic flow without solids
        rn_write_array(writer, "needs_projection", RN_I64, 1, bytes);
        return true;
    }
    if (size < HOST_STATE_BYTES)
        return false;
    rn_write_packed_members(writer, HOST_STATE_LAYOUT, bytes);
    SolidRecord record;
    size_t offset = HOST_STATE_BYTES;
    while (size - offset >= sizeof record) {
        memcpy(&record, bytes + offset, sizeof record);
        offset += sizeof record;
        uint64_t value_count =
            4 * ((uint64_t)(uint32_t)record.edge_count + (uint32_t)record.midline_count);
        for (int track = 0; track < TRACK_COUNT; track++)
            value_count += 2 * (uint64_t)(uint32_t)record.row_counts[track];
        if (value_count > (size - offset) / sizeof(double) || value_count > INT32_MAX)
            return false;
        RnBody body = {.type = record.has_moved ? RN_BODY_KINEMATIC : RN_BODY_STATIC,
                       .is_steered = record.is_steered};
        rn_set_body_motion(&body, &(RnMotion){.offset = {record.offset[0], record.offset[1]},
                                              .angle = record.angle,
                                              .velocity = {record.velocity[0], record.velocity[1]},
                                              .spin = record.spin});
        rn_serialize_body(writer, &body);
        rn_write_members(writer, SOLID_MEMBERS, &record);
        rn_write_array(writer, "segments_and_rows", RN_F64, (int)value_count, bytes + offset);
        offset += (size_t)value_count * sizeof(double);
    }
    return offset == size;
}

static SolidRecord make_record(const RnFlowSolid *solid) {
    const RnMotion motion = rn_get_body_motion(&solid->body);
    SolidRecord record = {.edge_count = solid->edge_count,
                          .midline_count = solid->midline_count,
                          .is_heated = (int32_t)solid->is_heated,
                          .has_moved = solid->body.type != RN_BODY_STATIC,
                          .radius = solid->radius,
                          .angle = motion.angle,
                          .spin = motion.spin};
    for (int track = 0; track < TRACK_COUNT; track++) {
        record.row_counts[track] = solid->row_counts[track];
        record.constants[track] = solid->constants[track];
    }
    for (int axis = 0; axis < 2; axis++) {
        record.pivot[axis] = solid->pivot[axis];
        record.center[axis] = solid->center[axis];
        record.low[axis] = solid->low[axis];
        record.high[axis] = solid->high[axis];
        record.offset[axis] = motion.offset[axis];
        record.velocity[axis] = motion.velocity[axis];
    }
    return record;
}

// A solid without dynamics leaves the hash as it is.
static uint64_t hash_dynamics(uint64_t hash, const RnFlowSolid *solid, int count) {
    for (int k = 0; k < count; k++, solid = rn_get_next_solid(solid)) {
        char bytes[2048] = {};
        RnArchiveWriter writer = {.bytes = bytes};
        rn_begin_section(&writer, "body", (uint32_t)k);
        const size_t header_size = writer.size;
        rn_serialize_dynamics(&writer, &solid->dynamics);
        if (writer.size > header_size)
            hash = rn_hash(hash, bytes, writer.size);
    }
    return hash;
}

bool rn_hash_solids(RnContext *context, const RnFlowSolid *first, int count, size_t solid_bytes,
                    uint64_t *hash) {
    static_assert(sizeof(SolidRecord) <= sizeof *first);
    char *records = rn_allocate(context, solid_bytes);
    if (!records)
        return false;
    size_t size = 0;
    const RnFlowSolid *solid = first;
    for (int k = 0; k < count; k++, solid = rn_get_next_solid(solid)) {
        const SolidRecord record = make_record(solid);
        const size_t trailing_bytes = rn_get_solid_size(solid) - sizeof *solid;
        memcpy(records + size, &record, sizeof record);
        memcpy(records + size + sizeof record, solid->segments, trailing_bytes);
        size += sizeof record + trailing_bytes;
    }
    *hash = hash_dynamics(rn_hash(0, records, size), first, count);
    rn_release(context, records);
    return true;
}
