// Readback of the whole state, as a snapshot or as its hash.
#include "simulation/snapshot.h"

#include <float.h>
#include <string.h>

#include "core/hash.h"
#include "grid/fields.h"

const RnMember rn_sim_state_members[] = {
    {"model", RN_VECTOR(RnSimState, model)},
    {"seed", RN_SCALAR(RnSimState, seed)},
    {"cells", RN_VECTOR(RnSimState, cells)},
    {"size", RN_VECTOR(RnSimState, size)},
    {"origin", RN_VECTOR(RnSimState, origin)},
    {"step_count", RN_SCALAR(RnSimState, step_count), .max = 0x1p62},
    {"time", RN_SCALAR(RnSimState, time), .max = DBL_MAX},
    {"fixed_step", RN_SCALAR(RnSimState, fixed_step)},
    {"base_step_count", RN_SCALAR(RnSimState, clock.base_step_count), .max = 0x1p62},
    {"base_time", RN_SCALAR(RnSimState, clock.base_time)},
    {"remainder", RN_SCALAR(RnSimState, clock.remainder)},
    {"pointer_down", RN_SCALAR(RnSimState, pointer.down)},
    {"pointer_position", RN_VECTOR(RnSimState, pointer.position)},
    {"pointer_velocity", RN_VECTOR(RnSimState, pointer.velocity)},
    {"cfl_speed", RN_SCALAR(RnSimState, cfl_speed), .max = DBL_MAX},
    {}};

RnSimState rn_get_sim_state(const RnSim *sim) {
    const RnModel *model = sim->model;
    RnSimState state = {.seed = model->seed,
                        .step_count = model->step_count,
                        .time = model->time,
                        .fixed_step = model->fixed_step,
                        .clock = sim->clock,
                        .pointer = model->pointer};
    strncpy((char *)state.model, model->type->name, sizeof state.model - 1);
    memcpy(state.cells, model->domain.global.cells, sizeof state.cells);
    memcpy(state.size, model->domain.size, sizeof state.size);
    memcpy(state.origin, model->domain.origin, sizeof state.origin);
    return state;
}

static bool is_state_field(const RnModelField *field) {
    return !field->derive && !field->is_picture_only;
}

const RnModelField *rn_get_next_state_field(const RnModel *model, const RnModelField *field) {
    if (field == &model->body_state)
        return nullptr;
    for (field = field ? field + 1 : model->fields; field < model->fields + model->field_count;
         field++)
        if (is_state_field(field))
            return field;
    return model->bodies.count ? &model->body_state : nullptr;
}

RnMemberHeader rn_describe_state_field(const RnModelField *field) {
    Field view = rn_get_field_view(field);
    if (field->blocks) {
        view.nx = (int)rn_count_packed_values(field->blocks, field->blocks->stored_mask);
        view.ny = 1;
    }
    return (RnMemberHeader){.type = field->is_integer ? RN_I32 : RN_F32,
                            .shape = {view.channels, view.ny, view.nx}};
}

// Calls `receive` with consecutive pieces of a state field's values, in the order of a snapshot.
static void visit_values(const RnReadbackChunk *chunk, const float *words, RnValueCallback *receive,
                         void *user) {
    const Field view = rn_get_field_view(chunk->field);
    for (int channel = 0; channel < view.channels; channel++) {
        if (chunk->field->blocks)
            rn_visit_packed_values(&chunk->sparse, words, channel, receive, user);
        for (int j = 0; j < chunk->shape[1] && !chunk->field->blocks; j++)
            receive(user, rn_get_field_row(view, words, channel, j), view.nx);
    }
}

// Allocates a chunk for each state field.
static RnStatus begin_state_request(RnSim *sim, RnReadbackChunk prototype, size_t request_bytes,
                                    RnReadbackChunk **first) {
    size_t count = 0;
    for (const RnModelField *field = nullptr; (field = rn_get_next_state_field(sim->model, field));)
        count++;
    return rn_begin_request(sim, prototype, count, request_bytes, first);
}

static void read_state_fields(const RnModel *model, RnReadbackChunk *chunk) {
    for (const RnModelField *field = nullptr; (field = rn_get_next_state_field(model, field));) {
        memcpy(chunk->shape, rn_describe_state_field(field).shape, sizeof chunk->shape);
        rn_read_field_chunk(chunk++, field);
    }
}

// ---- Snapshots ----

// The caller's buffer is not written until the first field has arrived without a failure.
typedef struct SnapshotRequest {
    RnArchiveWriter writer; // at the next field
    RnSimState state;
    int64_t cfl_index;
    char prefix[]; // as write_prefix gave it at the time of the request
} SnapshotRequest;

// Returns a writer after the file header, whose bytes it skips, and the section "simulation".
static RnArchiveWriter write_sim_section(char *bytes, RnSimState state) {
    RnArchiveWriter writer = {bytes, .size = sizeof(RnSnapshotHeader)};
    rn_begin_section(&writer, "simulation", RN_SIMULATION_SECTION_VERSION);
    rn_write_members(&writer, rn_sim_state_members, &state);
    return writer;
}

// Writes the sections up to the first field, or only counts their bytes if `bytes` is null.
static RnArchiveWriter write_prefix(const RnSim *sim, char *bytes) {
    RnArchiveWriter writer = write_sim_section(bytes, rn_get_sim_state(sim));
    sim->model->type->host_state_codec->serialize(sim->model, &writer);
    rn_begin_section(&writer, "fields", RN_FIELDS_SECTION_VERSION);
    return writer;
}

static char *append_field(RnArchiveWriter *writer, const RnModelField *field,
                          const int32_t shape[3]) {
    return rn_append_member(writer, field->name, field->is_integer ? RN_I32 : RN_F32, shape);
}

static void append_values(void *user, const float *values, int count) {
    char **out = user;
    memcpy(*out, values, (size_t)count * sizeof *values);
    *out += (size_t)count * sizeof *values;
}

static size_t count_snapshot_bytes(const RnSim *sim) {
    RnArchiveWriter counter = write_prefix(sim, nullptr);
    for (const RnModelField *field = nullptr; (field = rn_get_next_state_field(sim->model, field));)
        append_field(&counter, field, rn_describe_state_field(field).shape);
    return counter.size + sizeof(uint64_t);
}

RnStatus rn_snapshot_size(const RnSim *sim, size_t *size) {
    RN_REQUIRE(sim, size);
    *size = count_snapshot_bytes(sim);
    return RN_OK;
}

static void complete_snapshot_field(const RnReadbackChunk *chunk, const float *words) {
    SnapshotRequest *request = chunk->request;
    RnArchiveWriter *writer = &request->writer;
    if (writer->bytes == request->prefix)
        writer->bytes = memcpy(chunk->out, request->prefix, writer->size);
    char *out = append_field(writer, chunk->field, chunk->shape);
    visit_values(chunk, words, append_values, (void *)&out);
    if (!chunk->allocation)
        return;

    // Readbacks complete in order, so the request's CFL speed has arrived and is still in the
    // history.
    if (request->state.fixed_step == 0)
        request->state.cfl_speed =
            chunk->sim->cfl.values[request->cfl_index % RN_CFL_HISTORY_LENGTH];
    write_sim_section(chunk->out, request->state);
    uint64_t checksum;
    RnSnapshotHeader header = {.version = RN_SNAPSHOT_VERSION,
                               .size = writer->size + sizeof checksum};
    memcpy(header.magic, RN_SNAPSHOT_MAGIC, sizeof header.magic);
    memcpy(chunk->out, &header, sizeof header);
    checksum = rn_hash(0, chunk->out, writer->size);
    memcpy(writer->bytes + writer->size, &checksum, sizeof checksum);
}

static RnStatus request_snapshot(RnSim *sim, const char *function, void *bytes, size_t size) {
    if (!sim || !bytes)
        return rn_reject_null(sim, function, "bytes");
    if (size != count_snapshot_bytes(sim))
        return RN_FAIL(sim->context, RN_INVALID, "%s: \"size\" is %zu, expected %zu", function,
                       size, count_snapshot_bytes(sim));
    RnReadbackChunk *chunks;
    RN_TRY(begin_state_request(sim, (RnReadbackChunk){complete_snapshot_field, .out = bytes},
                               sizeof(SnapshotRequest) + write_prefix(sim, nullptr).size, &chunks));
    SnapshotRequest *request = chunks->request;
    request->writer = write_prefix(sim, request->prefix);
    request->state = rn_get_sim_state(sim);
    request->cfl_index = sim->cfl.required_index;
    read_state_fields(sim->model, chunks);
    return RN_OK;
}

RnStatus rn_request_snapshot(RnSim *sim, void *bytes, size_t size) {
    return request_snapshot(sim, __func__, bytes, size);
}

RnStatus rn_snapshot(RnSim *sim, void *bytes, size_t size) {
    return rn_wait_if_ok(sim, request_snapshot(sim, __func__, bytes, size));
}

// ---- State hashes ----

static void hash_values(void *user, const float *values, int count) {
    uint64_t *hash = user;
    *hash = rn_hash(*hash, values, (size_t)count * sizeof *values);
}

static void complete_hashed_field(const RnReadbackChunk *chunk, const float *words) {
    uint64_t *hash = chunk->request;
    if (!chunk->field->is_optional)
        visit_values(chunk, words, hash_values, hash);
    if (chunk->allocation)
        *(uint64_t *)chunk->out = rn_hash(*hash, &chunk->step_count, sizeof chunk->step_count);
}

RnStatus rn_request_state_hash(RnSim *sim, uint64_t *hash) {
    RN_REQUIRE(sim, hash);
    RnReadbackChunk *chunks;
    RN_TRY(begin_state_request(sim, (RnReadbackChunk){complete_hashed_field, .out = hash},
                               sizeof *hash, &chunks));
    if (sim->model->type->hash_host_state)
        *(uint64_t *)chunks->request = sim->model->type->hash_host_state(sim->model);
    read_state_fields(sim->model, chunks);
    return RN_OK;
}

RnStatus rn_state_hash(RnSim *sim, uint64_t *hash) {
    RN_REQUIRE(sim, hash);
    return rn_wait_if_ok(sim, rn_request_state_hash(sim, hash));
}
