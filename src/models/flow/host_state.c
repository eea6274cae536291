// The flow model's host state, and its sections of a checkpoint.
#include "models/flow/format1.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "bodies/serialization.h"
#include "core/hash.h"
#include "core/table.h"

void rn_mark_disturbed(RnFlow *flow) {
    rn_get_flow_host_state(flow)->disturbance_time = flow->model.time;
}

void rn_mark_velocity_edited(RnFlow *flow) {
    rn_get_flow_host_state(flow)->needs_projection = true;
    rn_mark_disturbed(flow);
}

// Divergence accumulated while the pressure term was off must not enter the pressure. The pressure
// that balanced a disabled term must not keep acting either.
static void change_terms(RnFlowHostState *host_state, RnTerms terms) {
    if (terms.pressure && !host_state->terms.pressure)
        host_state->needs_projection = true;
    if (memcmp(&host_state->terms, &terms, sizeof terms) != 0)
        host_state->needs_pressure_update = true;
    host_state->terms = terms;
}

void rn_set_terms(RnFlow *flow, RnTerms terms) {
    change_terms(rn_get_flow_host_state(flow), terms);
    rn_mark_disturbed(flow);
    rn_fill_state_ghosts(flow, flow->model.time);
}

void rn_update_stored_potential(RnFlow *flow) {
    flow->stored_potential = flow->has_potential && flow->model.body_count ? rn_get_potential(flow)
                                                                           : flow->absent_potential;
}

void rn_replace_flow_host_state(RnFlow *flow, RnFlowHostState *host_state, size_t size) {
    RnModel *model = &flow->model;
    rn_release(model->device->context, model->host_state);
    model->host_state = host_state;
    model->host_state_bytes = size;
    model->diagnostic_state_bytes = sizeof *host_state;
    model->body_count = host_state->body_count;
    rn_update_stored_potential(flow);
    for (RnModelField *field = model->fields; field < model->fields + model->field_count; field++)
        if (field->datum)
            field->datum = field->source == &flow->pressure ? &host_state->pressure_datum
                                                            : &host_state->temperature_datum;
    flow->solids.is_moving = rn_has_moving_solid(rn_get_first_solid(flow), host_state->body_count,
                                                 flow->solids.max_speeds);
    flow->dynamics.scales = rn_estimate_dynamic_scales(flow);
    rn_index_solids(flow, rn_get_first_solid(flow), host_state->body_count);
}

// The open-boundary pressure nearest to zero, so that 1 Pa on top of 1 bar is resolved in f32.
static double choose_pressure_datum(const RnFlow *flow) {
    double range[2] = {INFINITY, -INFINITY};
    for (int side = 0; side < 4; side++)
        if (rn_is_open_side(flow, side))
            rn_extend_table_range(&flow->def.boundary[side].value, range);
    return rn_has_open_side(flow) ? (float)fmin(fmax(0, range[0]), range[1]) : 0;
}

RnStatus rn_create_flow_host_state(RnFlow *flow) {
    const RnFlowDef *def = &flow->def;
    size_t size = sizeof(RnFlowHostState);
    for (int k = 0; k < def->solids.count; k++)
        size += rn_build_solid(&def->solids.items[k], flow->grid, flow->periodic_axes, 0, nullptr);
    RnContext *context = flow->model.device->context;
    RnFlowHostState *host_state = rn_allocate(context, size);
    if (!host_state)
        return RN_NO_MEMORY;
    RnFlowSolid *solid = (RnFlowSolid *)(host_state + 1);
    for (int k = 0; k < def->solids.count; k++, solid = rn_get_next_solid(solid)) {
        rn_build_solid(&def->solids.items[k], flow->grid, flow->periodic_axes, 0, solid);
        if (!*solid->name)
            rn_set_default_solid_name(solid, k);
    }
    if (!rn_hash_solids(context, (RnFlowSolid *)(host_state + 1), def->solids.count, size,
                        &host_state->definition_solids_hash)) {
        rn_release(context, host_state);
        return RN_NO_MEMORY;
    }
    host_state->body_count = def->solids.count;
    host_state->terms = host_state->definition_terms = def->terms;
    host_state->pressure_datum = choose_pressure_datum(flow);
    for (int side = 0; side < 4; side++)
        host_state->side_pressures[side] = host_state->pressure_datum;
    rn_replace_flow_host_state(flow, host_state, size);

    double range[2];
    rn_get_value_range(&def->initial_temperature, def->heat.reference, range);
    rn_set_temperature_range(flow, range[0], range[1]);
    return RN_OK;
}

// ---- Checkpoints ----

enum { SECTION_VERSION = 1, TERM_FLAG_COUNT = 5, MAX_ITEM_COUNT = 1 << 26 };

static_assert(sizeof(RnTerms) == TERM_FLAG_COUNT, "a new term needs a member of its own");

static const RnMember HOST_STATE_MEMBERS[] = {
    {"needs_projection", RN_SCALAR(RnFlowHostState, needs_projection), .max = 1},
    {"needs_pressure_update", RN_SCALAR(RnFlowHostState, needs_pressure_update), .max = 1},
    {"disturbance_time", RN_SCALAR(RnFlowHostState, disturbance_time)},
    {"last_dt", RN_SCALAR(RnFlowHostState, last_dt), .min = DBL_MIN, .max = DBL_MAX},
    {"side_pressures", RN_VECTOR(RnFlowHostState, side_pressures)},
    {"pressure_datum", RN_SCALAR(RnFlowHostState, pressure_datum)},
    {"temperature_datum", RN_SCALAR(RnFlowHostState, temperature_datum)},
    {"temperature_range", RN_VECTOR(RnFlowHostState, temperature_range)},
    {"definition_solids_hash", RN_SCALAR(RnFlowHostState, definition_solids_hash)},
    {"body_count", RN_SCALAR(RnFlowHostState, body_count), .max = RN_MAX_SOLIDS},
    {"terms", RN_BOOL, TERM_FLAG_COUNT, .offset = offsetof(RnFlowHostState, terms)},
    {"definition_terms", RN_BOOL, TERM_FLAG_COUNT,
     .offset = offsetof(RnFlowHostState, definition_terms)},
    {}};

static const RnMember SOLID_MEMBERS[] = {
    {"edge_count", RN_SCALAR(RnFlowSolid, edge_count), .max = MAX_ITEM_COUNT},
    {"midline_count", RN_SCALAR(RnFlowSolid, midline_count), .max = MAX_ITEM_COUNT},
    {"row_counts", RN_VECTOR(RnFlowSolid, row_counts), .max = MAX_ITEM_COUNT},
    {"is_heated", RN_SCALAR(RnFlowSolid, is_heated), .max = 1},
    {"constants", RN_VECTOR(RnFlowSolid, constants), RN_BODY_RANGE},
    {"pivot", RN_VECTOR(RnFlowSolid, pivot), RN_BODY_RANGE},
    {"center", RN_VECTOR(RnFlowSolid, center), RN_BODY_RANGE},
    {"radius", RN_SCALAR(RnFlowSolid, radius), .max = 1e40},
    {"low", RN_VECTOR(RnFlowSolid, low), RN_BODY_RANGE},
    {"high", RN_VECTOR(RnFlowSolid, high), RN_BODY_RANGE},
    {"is_hinged", RN_SCALAR(RnFlowSolid, is_hinged)},
    {}};

static RnMember describe_segments(const RnFlowSolid *solid) {
    int count = 4 * (solid->edge_count + solid->midline_count);
    for (int track = 0; track < RN_TRACK_COUNT; track++)
        count += 2 * solid->row_counts[track];
    return (RnMember){"segments_and_rows", RN_F64, count, offsetof(RnFlowSolid, segments),
                      RN_BODY_RANGE};
}

static void serialize(const RnModel *model, RnArchiveWriter *writer) {
    rn_begin_section(writer, "flow", SECTION_VERSION);
    rn_write_members(writer, HOST_STATE_MEMBERS, model->host_state);
    const RnFlowSolid *solid = rn_get_first_solid((const RnFlow *)model);
    for (int k = 0; k < model->body_count; k++, solid = rn_get_next_solid(solid)) {
        rn_serialize_body(writer, &solid->body);
        rn_write_members(writer, SOLID_MEMBERS, solid);
        rn_serialize_dynamics(writer, &solid->dynamics);
        rn_write_array(writer, "name", RN_U8, (int)strlen(solid->name), solid->name);
        rn_write_members(writer, (RnMember[]){describe_segments(solid), {}}, solid);
    }
}

// Reads all but the segments and rows, whose number it checks.
static RnStatus read_solid_header(RnArchiveReader *reader, RnFlowSolid *solid) {
    *solid = (RnFlowSolid){};
    RN_TRY(rn_deserialize_body(reader, &solid->body));
    RN_TRY(rn_read_members(reader, SOLID_MEMBERS, solid));
    RN_TRY(rn_deserialize_dynamics(reader, &solid->dynamics));
    if (rn_is_dynamic(&solid->dynamics) != (solid->body.type == RN_BODY_DYNAMIC))
        return rn_reject_member(reader, "type", solid->body.type, 0, RN_BODY_KINEMATIC);
    const size_t name_length = rn_find_member(*reader, "name").value_count;
    if (name_length > RN_MAX_SOLID_NAME_LENGTH)
        return rn_reject_member(reader, "name", (double)name_length, 0, RN_MAX_SOLID_NAME_LENGTH);
    RN_TRY(rn_read_array(reader, "name", RN_U8, (int)name_length, solid->name));
    for (int axis = 0; axis < 2; axis++)
        if (solid->low[axis] > solid->high[axis])
            return rn_reject_member(reader, "low", solid->low[axis], -1e40, solid->high[axis]);
    const RnMember segments = describe_segments(solid);
    return rn_check_member_count(reader, segments.name, (size_t)segments.count);
}

// Fills the solids that follow `host_state`. Without a stored name, a solid keeps the current one.
static RnStatus read_solids(const RnFlow *flow, RnArchiveReader *reader,
                            RnFlowHostState *host_state) {
    RnFlowSolid *solid = (RnFlowSolid *)(host_state + 1);
    for (int k = 0; k < host_state->body_count; k++, solid = rn_get_next_solid(solid)) {
        RN_TRY(read_solid_header(reader, solid));
        RN_TRY(rn_read_members(reader, (RnMember[]){describe_segments(solid), {}}, solid));
        if (!*solid->name && k < flow->model.body_count)
            memcpy(solid->name, rn_get_solid(flow, k)->name, sizeof solid->name);
        else if (!*solid->name)
            rn_set_default_solid_name(solid, k);
    }
    return RN_OK;
}

// Fills them instead with the simulation's current solids, advanced to the checkpoint's `time`.
static void keep_current_solids(const RnModel *model, RnFlowHostState *host_state, double time) {
    const RnFlowHostState *current = model->host_state;
    RnFlowSolid *solid =
        memcpy(host_state + 1, current + 1, model->host_state_bytes - sizeof *current);
    host_state->definition_solids_hash = current->definition_solids_hash;
    host_state->body_count = current->body_count;
    host_state->needs_projection = true;
    host_state->disturbance_time = time;
    for (int k = 0; k < host_state->body_count; k++, solid = rn_get_next_solid(solid))
        rn_advance_solid(solid, model->time, fmax(time, model->time));
}

static bool has_same_shape(const RnFlowSolid *a, const RnFlowSolid *b) {
    bool is_same = a->edge_count == b->edge_count;
    for (int axis = 0; axis < 2; axis++)
        is_same = is_same && a->pivot[axis] == b->pivot[axis] && a->low[axis] == b->low[axis] &&
                  a->high[axis] == b->high[axis];
    return is_same;
}

// The checkpoint's table of bodies is that of other solids. A dynamic solid continues from its row
// only if the shape is the same. These deferred writes replace the other rows.
static void reset_changed_bodies(RnFlow *flow, RnArchiveReader *reader, int stored_count) {
    for (int k = 0; k < flow->model.bodies.count; k++) {
        const RnFlowSolid *solid = rn_get_solid(flow, k);
        RnFlowSolid stored;
        const bool continues = k < stored_count && read_solid_header(reader, &stored) == RN_OK &&
                               stored.body.type == RN_BODY_DYNAMIC &&
                               solid->body.type == RN_BODY_DYNAMIC &&
                               has_same_shape(solid, &stored);
        if (!continues)
            rn_write_body_state(&flow->model.bodies, k, &solid->body);
    }
}

// Reads the section "flow", and adds the size of each body's solid to `*size`.
static RnStatus read_header(RnArchiveReader reader, RnFlowHostState *header, size_t *size) {
    RN_TRY(rn_open_section(&reader, "flow", SECTION_VERSION));
    RN_TRY(rn_read_members(&reader, HOST_STATE_MEMBERS, header));
    const int body_count = rn_count_serialized_bodies(&reader);
    if (header->body_count != body_count)
        return rn_reject_member(&reader, "body_count", header->body_count, body_count, body_count);
    for (int k = 0; k < body_count; k++) {
        RnFlowSolid solid;
        RN_TRY(read_solid_header(&reader, &solid));
        *size += rn_get_solid_size(&solid);
    }
    return RN_OK;
}

static RnStatus deserialize(RnModel *model, RnArchiveReader *reader, double time) {
    RnFlow *flow = (RnFlow *)model;
    RnContext *context = reader->context;
    RnFlowHostState header = {.last_dt = rn_get_nominal_time_step(flow),
                              .definition_solids_hash = rn_hash(0, "", 0),
                              .terms = flow->def.terms,
                              .definition_terms = flow->def.terms};
    size_t size = sizeof header;
    RN_TRY(read_header(*reader, &header, &size));
    const bool has_same_solids =
        header.definition_solids_hash == rn_get_flow_host_state(flow)->definition_solids_hash;
    if (!has_same_solids)
        size = model->host_state_bytes;
    RnFlowHostState *host_state = rn_allocate(context, size);
    if (!host_state)
        return RN_NO_MEMORY;
    *host_state = header;
    RnStatus status = RN_OK;
    if (has_same_solids)
        status = read_solids(flow, reader, host_state);
    else
        keep_current_solids(model, host_state, time);
    if (status == RN_OK)
        status = rn_allocate_solids(flow, (RnFlowSolid *)(host_state + 1), host_state->body_count);
    if (status == RN_OK && has_same_solids)
        status = rn_assign_flow_bodies(flow, (RnFlowSolid *)(host_state + 1),
                                       host_state->body_count, 0, false);
    if (status != RN_OK) {
        rn_release(context, host_state);
        return status;
    }
    if (memcmp(&host_state->definition_terms, &flow->def.terms, sizeof(RnTerms)) != 0) {
        change_terms(host_state, flow->def.terms);
        host_state->definition_terms = flow->def.terms;
        host_state->disturbance_time = time;
    }
    rn_replace_flow_host_state(flow, host_state, size);
    if (!has_same_solids)
        reset_changed_bodies(flow, reader, header.body_count);
    rn_extend_temperature_range(flow);
    return RN_OK;
}

const RnHostStateCodec rn_flow_codec = {serialize, deserialize, rn_migrate_flow_format1};
