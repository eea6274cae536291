// Validates a snapshot, and only then replaces the state with it.
#include "simulation/snapshot.h"

#include <string.h>

#include "core/hash.h"
#include "core/text.h"
#include "grid/fields.h"

#define MISMATCH(context, format, ...)                                                             \
    RN_FAIL(context, RN_INVALID, "the checkpoint is of another scene: " format, __VA_ARGS__)

static RnStatus check_integrity(RnContext *context, const char *bytes, size_t size,
                                RnSnapshotHeader *header) {
    if (size == 0 || memcmp(bytes, RN_SNAPSHOT_MAGIC,
                            size < sizeof header->magic ? size : sizeof header->magic) != 0)
        return RN_FAIL(context, RN_INVALID, "this is not a Runnel checkpoint%s",
                       size ? "" : ": it is empty");
    uint64_t checksum;
    if (size < sizeof *header + sizeof checksum)
        return RN_FAIL(context, RN_INVALID, "the checkpoint is truncated: it has only %zu bytes",
                       size);
    memcpy(header, bytes, sizeof *header);
    if (header->version < 1 || header->version > RN_SNAPSHOT_VERSION)
        return RN_FAIL(context, RN_INVALID,
                       "the checkpoint has format version %u, expected 1 to %d", header->version,
                       RN_SNAPSHOT_VERSION);
    if (header->size != size)
        return RN_FAIL(context, RN_INVALID, "the checkpoint is %s: it has %zu bytes, expected %llu",
                       size < header->size ? "truncated" : "damaged", size,
                       (unsigned long long)header->size);
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    if (checksum != rn_hash(0, bytes, size - sizeof checksum))
        return RN_FAIL(context, RN_INVALID,
                       "the checkpoint is damaged: its checksum does not match");
    return RN_OK;
}

static RnStatus check_same_domain(const RnSim *sim, const RnSimState *actual) {
    RnContext *context = sim->context;
    const RnSimState expected = rn_get_sim_state(sim);
    const int rank = sim->model->type->dimensions;
    if (memcmp(actual->model, expected.model, sizeof expected.model) != 0)
        return RN_FAIL(context, RN_INVALID,
                       "the checkpoint is of the model \"%.16s\", expected \"%s\"", actual->model,
                       expected.model);
    if (memcmp(actual->cells, expected.cells, sizeof expected.cells) != 0)
        return MISMATCH(context, "its \"domain.cells\" is %s, expected %s",
                        rn_format_shape(actual->cells, rank).text,
                        rn_format_shape(expected.cells, rank).text);
    for (int axis = 0; axis < rank; axis++)
        if (actual->size[axis] != expected.size[axis] ||
            actual->origin[axis] != expected.origin[axis])
            return MISMATCH(context,
                            "along %c its \"domain\" has size %.17g from %.17g, expected %.17g "
                            "from %.17g",
                            'x' + axis, actual->size[axis], actual->origin[axis],
                            expected.size[axis], expected.origin[axis]);
    if (actual->seed != expected.seed)
        return MISMATCH(context, "its \"seed\" is %016llx, expected %016llx",
                        (unsigned long long)actual->seed, (unsigned long long)expected.seed);
    return RN_OK;
}

static RnStatus read_sim_state(const RnSim *sim, RnArchiveReader *reader, RnSimState *state) {
    RN_TRY(rn_open_section(reader, "simulation", RN_SIMULATION_SECTION_VERSION));
    RN_TRY(rn_read_members(reader, rn_sim_state_members, state));
    if (state->clock.base_step_count > state->step_count)
        return rn_reject_member(reader, "base_step_count", (double)state->clock.base_step_count, 0,
                                (double)state->step_count);
    return check_same_domain(sim, state);
}

static RnStatus check_values(const RnArchiveReader *fields, const RnModelField *field,
                             RnStoredMember stored) {
    size_t index;
    float value;
    if (!rn_find_invalid_value(field, stored.values, stored.value_count, &index))
        return RN_OK;
    memcpy(&value, stored.values + index * sizeof value, sizeof value);
    return rn_reject_member(fields, field->name, value, field->min_value, field->max_value);
}

static RnStatus check_field(const RnArchiveReader *fields, const RnModelField *field) {
    const RnStoredMember stored = rn_find_member(*fields, field->name);
    RnMemberHeader actual = stored.header, expected = rn_describe_state_field(field);
    if (!stored.values)
        return field->is_optional
                   ? RN_OK
                   : MISMATCH(fields->context, "it lacks the field \"%s\"", field->name);
    if (field->max_rows && actual.shape[1] > 0) // the capacity may differ
        expected.shape[1] =
            rn_min_int(rn_max_int(expected.shape[1], field->max_rows), actual.shape[1]);
    if (field->blocks) // the model checks the count, against the checkpoint's blocks
        memcpy(expected.shape + 1, actual.shape + 1, 2 * sizeof *actual.shape);
    if (actual.type != expected.type ||
        memcmp(actual.shape, expected.shape, sizeof actual.shape) != 0)
        return MISMATCH(fields->context, "its field \"%s\" is %.2s %s, expected %.2s %s",
                        field->name, (const char *)&actual.type,
                        rn_format_shape(actual.shape, 3).text, (const char *)&expected.type,
                        rn_format_shape(expected.shape, 3).text);
    return check_values(fields, field, stored);
}

// The checkpoint has its own list of bodies, so their count may differ from the model's.
static RnStatus check_body_state(const RnArchiveReader *fields, const RnModelField *field) {
    const RnStoredMember stored = rn_find_member(*fields, field->name);
    const int32_t *shape = stored.header.shape;
    if (!stored.values)
        return RN_OK;
    if (stored.header.type != RN_F32 || shape[0] != 1 || shape[2] != BODY_STATE_WORD_COUNT)
        return RN_FAIL(fields->context, RN_INVALID,
                       "the checkpoint is damaged: its field \"%s\" is %.2s %s, expected f4 rows "
                       "of %d",
                       field->name, (const char *)&stored.header.type,
                       rn_format_shape(shape, 3).text, BODY_STATE_WORD_COUNT);
    RN_TRY(check_values(fields, field, stored));
    for (size_t first = 0; first < stored.value_count; first += BODY_STATE_WORD_COUNT) {
        float q[4];
        memcpy(q, stored.values + (first + BODY_ORIENTATION) * sizeof *q, sizeof q);
        const double norm = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
        if (norm < 0.999 || norm > 1.001)
            return rn_reject_member(fields, "bodies (squared norm of an orientation)", norm, 1, 1);
    }
    return RN_OK;
}

// Unlike other members, a field that the model lacks is an error: its state would be lost.
static RnStatus check_fields(const RnModel *model, RnArchiveReader *fields) {
    RN_TRY(rn_open_section(fields, "fields", RN_FIELDS_SECTION_VERSION));
    RnArchiveReader rest = *fields;
    for (RnStoredMember stored; (stored = rn_take_member(&rest)).values;) {
        const RnModelField *field = nullptr;
        do
            field = rn_get_next_state_field(model, field);
        while (field && strcmp(field->name, stored.header.name) != 0);
        if (!field && strcmp(stored.header.name, model->body_state.name) != 0)
            return MISMATCH(fields->context, "it has the additional field \"%s\"",
                            stored.header.name);
    }
    for (const RnModelField *field = nullptr; (field = rn_get_next_state_field(model, field));)
        if (field != &model->body_state)
            RN_TRY(check_field(fields, field));
    return check_body_state(fields, &model->body_state);
}

static void restore_field(RnDevice *device, const RnModelField *field, RnStoredMember stored) {
    Field view = rn_get_field_view(field);
    if (!stored.values) {
        rn_fill_rows(device, view, 0, view.ny, 0);
        return;
    }
    if (field->blocks) {
        rn_upload_packed_values(field->blocks, field->source, 0, field->channels,
                                field->restored_mask, stored.values);
        return;
    }
    view.ny = rn_min_int(stored.header.shape[1], view.ny);
    if (field->is_integer) // floating-point moves could change their bits
        rn_write_words(device, view.data, (size_t)view.origin, stored.values, view.ny * view.nx);
    else
        rn_upload_field(device, view, stored.values, RN_NO_DUPLICATE_FACES);
}

static void restore_clock(RnSim *sim, const RnSimState *state) {
    sim->model->step_count = state->step_count;
    sim->model->pointer = state->pointer;
    if (state->fixed_step == sim->model->fixed_step) {
        sim->clock = state->clock;
        rn_restore_cfl_speed(sim, state->cfl_speed);
    } else { // a different step counts from the restored time
        sim->clock = (RnClock){.base_time = state->time, .base_step_count = state->step_count};
        rn_invalidate_state(sim);
    }
}

static RnStatus restore_sections(RnSim *sim, const char *begin, const char *end) {
    RnModel *model = sim->model;
    RnArchiveReader reader;
    RnSimState state = {};
    RN_TRY(rn_open_archive(sim->context, begin, end, &reader));
    RN_TRY(read_sim_state(sim, &reader, &state));
    RnArchiveReader fields = reader;
    RN_TRY(check_fields(model, &fields));
    if (rn_wait(sim) == RN_DEVICE_LOST) // pending readbacks belong to the old state
        return RN_DEVICE_LOST;
    RN_TRY(model->type->host_state_codec->deserialize(model, &reader, state.time));

    for (const RnModelField *field = nullptr; (field = rn_get_next_state_field(model, field));)
        if (field != &model->body_state || rn_find_member(fields, field->name).values)
            restore_field(model->device, field, rn_find_member(fields, field->name));
    rn_derive_body_words(&model->bodies, 0, model->bodies.count);
    model->time = state.time;
    if (model->type->on_restored)
        model->type->on_restored(model);
    rn_clear_failure(sim);
    restore_clock(sim, &state);
    return rn_get_status(sim);
}

RnStatus rn_restore(RnSim *sim, const void *bytes, size_t size) {
    RN_REQUIRE(sim, bytes);
    RnSnapshotHeader header;
    RN_TRY(check_integrity(sim->context, bytes, size, &header));
    const char *begin = (const char *)bytes + sizeof header;
    const char *end = (const char *)bytes + size - sizeof(uint64_t);
    if (header.version == RN_SNAPSHOT_VERSION)
        return restore_sections(sim, begin, end);

    RnArchiveWriter writer = {};
    RN_TRY(rn_migrate_format1(sim->model, begin, end, &writer));
    writer = (RnArchiveWriter){.bytes = rn_allocate(sim->context, writer.size)};
    RnStatus status =
        writer.bytes ? rn_migrate_format1(sim->model, begin, end, &writer) : RN_NO_MEMORY;
    if (status == RN_OK)
        status = restore_sections(sim, writer.bytes, writer.bytes + writer.size);
    rn_release(sim->context, writer.bytes);
    return status;
}
