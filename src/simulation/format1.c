// The migration of checkpoint format 1. This file and each model's format1.c hold the frozen
// layouts of that format, which must not follow changes to the structs in memory.
#include "simulation/snapshot.h"

#include <string.h>

enum { HEADER_BYTES = 192 };

static const RnMember HEADER_LAYOUT[] = {{"model", RN_U8, .count = 16},
                                         {"seed", RN_U64, .count = 1},
                                         {"cells", RN_I32, .count = 3},
                                         {"pointer_down", RN_I32, .count = 1},
                                         {"size", RN_F64, .count = 3},
                                         {"origin", RN_F64, .count = 3},
                                         {"step_count", RN_I64, .count = 1},
                                         {"base_step_count", RN_I64, .count = 1},
                                         {"time", RN_F64, .count = 1},
                                         {"base_time", RN_F64, .count = 1},
                                         {"fixed_step", RN_F64, .count = 1},
                                         {"remainder", RN_F64, .count = 1},
                                         {"cfl_speed", RN_F64, .count = 1},
                                         {"pointer_position", RN_F64, .count = 3},
                                         {"pointer_velocity", RN_F64, .count = 3},
                                         {}};

typedef struct FieldHeader {
    char name[20];
    int32_t shape[3];
} FieldHeader;

// Every other field keeps its name and holds floats.
static const struct {
    const char *format1_name, *name;
    RnScalarType type;
} FIELD_CONVERSIONS[] = {{"census", "particle_counters", RN_I32},
                         {"particles", "particles", RN_I32},
                         {"energy_limiter", "energy_limiter", RN_I32},
                         {"grid_shift", "grid_displacement", RN_F32},
                         {"large", "coarse_state", RN_F32},
                         {"parents", "coarse_cells", RN_F32},
                         {"depth or solid", "masked_depth", RN_F32},
                         {"arrivals", "stored_arrival_time", RN_F32},
                         {"paces", "cfl_speeds", RN_F32},
                         {"edges", "boundary_state", RN_F32}};

static RnMemberHeader convert_field_header(const char *bytes) {
    RnMemberHeader header = {.type = RN_F32};
    memcpy(header.name, bytes, offsetof(FieldHeader, shape));
    memcpy(header.shape, bytes + offsetof(FieldHeader, shape), sizeof header.shape);
    for (int k = 0; k < RN_COUNT(FIELD_CONVERSIONS); k++) {
        if (strcmp(header.name, FIELD_CONVERSIONS[k].format1_name) == 0) {
            strncpy(header.name, FIELD_CONVERSIONS[k].name, sizeof header.name - 1);
            header.type = FIELD_CONVERSIONS[k].type;
        }
    }
    return header;
}

// Format 1 does not store the size of the host state, which is a multiple of eight bytes.
static const char *find_first_field(const RnModel *model, const char *cursor, const char *end) {
    const RnModelField *field = rn_get_next_state_field(model, nullptr);
    const RnMemberHeader first = rn_describe_state_field(field);
    for (; (size_t)(end - cursor) >= sizeof(FieldHeader); cursor += 8) {
        if (memcmp(cursor + offsetof(FieldHeader, shape), first.shape, sizeof first.shape) == 0 &&
            strcmp(convert_field_header(cursor).name, field->name) == 0)
            return cursor;
    }
    return nullptr;
}

static bool migrate_fields(const char *cursor, const char *end, RnArchiveWriter *writer) {
    rn_begin_section(writer, "fields", 1);
    while ((size_t)(end - cursor) >= sizeof(FieldHeader)) {
        const RnMemberHeader header = convert_field_header(cursor);
        cursor += sizeof(FieldHeader);
        const double bytes =
            4.0 * (uint32_t)header.shape[0] * (uint32_t)header.shape[1] * (uint32_t)header.shape[2];
        if (bytes > (double)(end - cursor))
            return false;
        char *values = rn_append_member(writer, header.name, header.type, header.shape);
        if (values)
            memcpy(values, cursor, (size_t)bytes);
        cursor += (size_t)bytes;
    }
    return cursor == end;
}

static bool migrate(const RnModel *model, const char *begin, const char *end,
                    RnArchiveWriter *writer) {
    if (end - begin < HEADER_BYTES)
        return false;
    rn_begin_section(writer, "simulation", 1);
    const char *host_state = rn_write_packed_members(writer, HEADER_LAYOUT, begin);
    const char *fields = find_first_field(model, host_state, end);
    if (!fields || strncmp(begin, model->type->name, 16) != 0)
        return true;
    return model->type->host_state_codec->migrate_format1(model, host_state,
                                                          (size_t)(fields - host_state), writer) &&
           migrate_fields(fields, end, writer);
}

RnStatus rn_migrate_format1(const RnModel *model, const char *begin, const char *end,
                            RnArchiveWriter *writer) {
    return migrate(model, begin, end, writer)
               ? RN_OK
               : RN_FAIL(model->device->context, RN_INVALID,
                         "the checkpoint is damaged: its contents do not match their sizes");
}
