// Reads and sets the poses and the velocities of bodies, in every model.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

#include "bodies/host_forces_kernels.h"
#include "core/text.h"

// A host's quaternions are often in f32, and are normalized here.
static constexpr double NORM_TOLERANCE = 1e-3;
// For components that must be zero: in m/s or rad/s, or of a quaternion.
static constexpr double ZERO_TOLERANCE = 1e-5;
static constexpr double MAX_MAGNITUDE = 1e12;

static RnRigidBodyDef get_body(const RnModel *model, int index) {
    RnRigidBodyDef def = {};
    model->type->get_body(model, index, &def);
    return def;
}

// ---- Names ----

RnStatus rn_get_body_name(const RnSim *sim, int index, const char **name) {
    RN_REQUIRE(sim, name);
    RN_REQUIRE_BODY(sim, index);
    *name = get_body(sim->model, index).name;
    return RN_OK;
}

RnStatus rn_find_body(const RnSim *sim, const char *name, int *index) {
    RN_REQUIRE(sim, name);
    RN_REQUIRE(sim, index);
    const RnModel *model = sim->model;
    for (int k = 0; k < model->body_count; k++) {
        if (strcmp(get_body(model, k).name, name) == 0) {
            *index = k;
            return RN_OK;
        }
    }
    RnSuggestion suggestion = rn_begin_suggestion(name);
    for (int k = 0; k < model->body_count; k++) {
        const char *candidate = get_body(model, k).name;
        rn_add_candidate(&suggestion, candidate, strlen(candidate));
    }
    return RN_REJECT(sim, "no body is named \"%.100s\" (%s)", name,
                     model->body_count ? rn_format_suggestion(&suggestion).text
                                       : "the simulation has none");
}

// ---- Reading ----

// Bodies may be edited before the readback completes, so the request has its own copy of the set.
// There, the `initial_body` of a body that is not dynamic is its current state.
typedef struct BodyRequest {
    RnBodySet set;
    RnRigidBody items[];
} BodyRequest;

static void complete_bodies(const RnReadbackChunk *chunk, const float *words) {
    const RnBodySet *set = &((const BodyRequest *)chunk->request)->set;
    RnBodyState *states = chunk->out;
    for (int k = 0; k < set->count; k++) {
        const RnRigidBody *item = &set->items[k];
        if (item->mass > 0)
            rn_decode_body_state(set, k, words + (ptrdiff_t)k * BODY_WORD_COUNT, &states[k]);
        else
            states[k] = rn_make_body_state(&item->initial_body, item->pivot, set->world.is_planar);
    }
}

static RnStatus request_bodies(RnSim *sim, const char *function, RnBodyState *states,
                               int body_count) {
    if (!sim || (!states && body_count))
        return rn_reject_null(sim, function, "states");
    RN_TRY(rn_check_body_count(sim, function, body_count));
    const RnModel *model = sim->model;
    const RnBodySet *set = &model->bodies;
    if (!set->dynamic_count) {
        RN_TRY(rn_get_status(sim));
        for (int k = 0; k < body_count; k++) {
            const RnRigidBodyDef def = get_body(model, k);
            states[k] = rn_make_body_state(def.body, def.pivot, set->world.is_planar);
        }
        return RN_OK;
    }
    const size_t item_bytes = (size_t)body_count * sizeof *set->items;
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim, (RnReadbackChunk){complete_bodies, .out = states}, 1,
                            sizeof(BodyRequest) + item_bytes, &chunk));
    BodyRequest *request = chunk->request;
    request->set = *set;
    request->set.items = memcpy(request->items, set->items, item_bytes);
    for (int k = 0; k < body_count; k++)
        if (!rn_is_body_dynamic(set, k))
            request->items[k].initial_body = *get_body(model, k).body;
    rn_read_chunk(chunk, set->table, 0,
                  (size_t)(body_count - 1) * BODY_WORD_COUNT + BODY_STATE_WORD_COUNT);
    return RN_OK;
}

RnStatus rn_request_bodies(RnSim *sim, RnBodyState *states, int body_count) {
    return request_bodies(sim, __func__, states, body_count);
}

RnStatus rn_bodies(RnSim *sim, RnBodyState *states, int body_count) {
    return rn_wait_if_ok(sim, request_bodies(sim, __func__, states, body_count));
}

// ---- Validation ----

// The arguments of a call that sets bodies.
typedef struct BodyUpdate {
    RnSim *sim;
    const char *function;
    const int *indices;
    const RnBodyState *states;
    int count;
    double host_step; // s; 0 unless a host engine has moved the bodies
} BodyUpdate;

static int get_index(const BodyUpdate *update, int k) {
    return update->indices ? update->indices[k] : k;
}

#define REJECT_BODY(update, def, format, ...)                                                      \
    RN_FAIL((update)->sim->context, RN_INVALID, "%s: for the body \"%s\", " format,                \
            (update)->function, (def)->name __VA_OPT__(, ) __VA_ARGS__)

// The bits of `zero_mask` select the components that must be 0, for the given `reason`.
static RnStatus check_vector(const BodyUpdate *update, const RnRigidBodyDef *def, const char *name,
                             const double vector[3], uint32_t zero_mask, const char *reason) {
    for (int axis = 0; axis < 3; axis++) {
        if (!(fabs(vector[axis]) <= MAX_MAGNITUDE))
            return REJECT_BODY(update, def, "\"%s[%d]\" is %g, expected a magnitude of at most %g",
                               name, axis, vector[axis], MAX_MAGNITUDE);
        if (zero_mask >> axis & 1 && fabs(vector[axis]) > ZERO_TOLERANCE)
            return REJECT_BODY(update, def, "\"%s[%d]\" is %g, expected 0 %s", name, axis,
                               vector[axis], reason);
    }
    return RN_OK;
}

// The velocity of a hinged body's center of mass follows from its spin.
static RnStatus check_velocity(const BodyUpdate *update, const RnRigidBodyDef *def,
                               const RnBodyState *state, uint32_t locks, const char *reason) {
    RN_TRY(
        check_vector(update, def, "velocity", state->velocity, def->is_hinged ? 0 : locks, reason));
    return check_vector(update, def, "spin", state->spin, locks >> 3, reason);
}

static RnStatus check_state(const BodyUpdate *update, int index, const RnBodyState *state) {
    const RnModel *model = update->sim->model;
    const RnRigidBodyDef def = get_body(model, index);
    const uint32_t planar_locks = model->bodies.world.is_planar ? RN_PLANAR_LOCKS : 0;
    const char *reason = "in the xy plane";
    const double *q = state->orientation,
                 norm = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (!(fabs(norm - 1) <= NORM_TOLERANCE))
        return REJECT_BODY(update, &def,
                           "\"orientation\" has length %g, expected a unit quaternion (x, y, z, w)",
                           norm);
    RN_TRY(check_vector(update, &def, "position", state->position, planar_locks, reason));
    RN_TRY(check_vector(update, &def, "orientation", q, planar_locks >> 3, reason));
    if (planar_locks)
        RN_TRY(check_vector(update, &def, "rotation", state->rotation, 0, nullptr));
    RN_TRY(check_velocity(update, &def, state, planar_locks, reason));
    if (!rn_is_dynamic(def.dynamics))
        return RN_OK;
    if (update->host_step > 0 && !def.dynamics->ignores_contacts)
        return REJECT_BODY(update, &def,
                           "\"ignores_contacts\" is false, expected true for a body whose contacts "
                           "the host resolves");
    return check_velocity(update, &def, state, def.dynamics->locked_axes,
                          "because of \"locked_axes\"");
}

static RnStatus check_indices(const BodyUpdate *update) {
    const RnSim *sim = update->sim;
    for (int k = 0; k < update->count; k++)
        RN_TRY(rn_check_body_index(sim, update->function, "index", get_index(update, k)));
    if (!update->indices || update->count < 2)
        return RN_OK;
    bool *is_listed = rn_allocate(sim->context, (size_t)sim->model->body_count);
    if (!is_listed)
        return RN_NO_MEMORY;
    int k = 0;
    for (; k < update->count && !is_listed[update->indices[k]]; k++)
        is_listed[update->indices[k]] = true;
    rn_release(sim->context, is_listed);
    return k == update->count ? RN_OK
                              : RN_FAIL(sim->context, RN_INVALID,
                                        "%s: \"indices\" has %d twice, expected distinct bodies",
                                        update->function, update->indices[k]);
}

// ---- Setting ----

static RnBody convert_state(const RnModel *model, int index, const RnBodyState *state) {
    const RnRigidBodyDef def = get_body(model, index);
    const bool is_planar = model->bodies.world.is_planar;
    const double *q = state->orientation;
    RnBody body = *def.body;
    body.orientation = rn_compose_rotations(
        (RnQuaternion){{is_planar ? 0 : q[0], is_planar ? 0 : q[1], q[2]}, q[3]},
        (RnQuaternion){.w = 1});
    if (is_planar)
        body.angle = rn_get_nearest_angle(body.orientation, state->rotation[2]);
    double arm[3] = {};
    if (def.is_hinged)
        rn_get_center_arm(&model->bodies, index, body.orientation, arm);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_normal = is_planar && axis == 2;
        body.translation[axis] =
            is_normal ? 0 : state->position[axis] - arm[axis] - def.pivot[axis];
        body.linear_velocity[axis] = body.target_velocity[axis] =
            is_normal || def.is_hinged ? 0 : state->velocity[axis];
        body.angular_velocity[axis] = is_planar && axis < 2 ? 0 : state->spin[axis];
    }
    return body;
}

// It must precede the new states, as it compares them with those in the table.
static RnStatus update_host_forces(const BodyUpdate *update) {
    enum { BATCH_SIZE = 1024 };
    RnSim *sim = update->sim;
    const RnBodySet *set = &sim->model->bodies;
    UpdateHostForces args = {.table = set->table,
                             .has_lead = set->world.has_velocity_lead,
                             .rate = update->host_step > 0 ? (float)(1 / update->host_step) : 0};
    for (int axis = 0; axis < 3; axis++)
        args.gravity[axis] = (float)(set->world.gravity[axis] / set->world.unit);
    float records[BATCH_SIZE][HOST_RECORD_WORD_COUNT];
    for (int k = 0; k < update->count; k++) {
        const int index = get_index(update, k);
        if (rn_is_body_dynamic(set, index) &&
            (args.rate > 0 || !set->items[index].is_host_force_clear) &&
            get_body(sim->model, index).dynamics->ignores_contacts) {
            set->items[index].is_host_force_clear = args.rate == 0;
            float *record = records[args.count++];
            memcpy(record, &index, sizeof index);
            for (int axis = 0; axis < 3; axis++) {
                record[1 + axis] = (float)(update->states[k].velocity[axis] / set->world.unit);
                record[4 + axis] = (float)update->states[k].spin[axis];
            }
        }
        if (args.count == BATCH_SIZE || (args.count && k + 1 == update->count)) {
            RN_TRY(rn_allocate_staging(sim, &sim->body_staging, sizeof records / sizeof(float)));
            rn_flush_body_states(set);
            args.records = sim->body_staging;
            rn_write_words(sim->model->device, args.records, 0, records,
                           args.count * HOST_RECORD_WORD_COUNT);
            launch_update_host_forces(sim->model->device, rn_get_body_lane_extent(args.count),
                                      &args);
            args.count = 0;
        }
    }
    return RN_OK;
}

static RnStatus update_bodies(const BodyUpdate *update) {
    RnSim *sim = update->sim;
    if (!sim || (!update->states && update->count))
        return rn_reject_null(sim, update->function, "states");
    if (update->count < 0)
        return RN_FAIL(sim->context, RN_INVALID, "%s: \"count\" is %d, expected at least 0",
                       update->function, update->count);
    RN_TRY(check_indices(update));
    for (int k = 0; k < update->count; k++)
        RN_TRY(check_state(update, get_index(update, k), &update->states[k]));
    RN_TRY(rn_get_status(sim));
    RN_TRY(update_host_forces(update));
    RnModel *model = sim->model;
    RnStatus status = RN_OK;
    for (int k = 0; k < update->count && status == RN_OK; k++) {
        const RnBody body = convert_state(model, get_index(update, k), &update->states[k]);
        status = model->type->set_body(model, get_index(update, k), &body);
    }
    const RnStatus sim_status = rn_defer_invalidation(sim);
    return status == RN_OK ? sim_status : status;
}

RnStatus rn_set_body(RnSim *sim, int index, const RnBodyState *state) {
    RN_REQUIRE(sim, state);
    return update_bodies(&(BodyUpdate){sim, __func__, &index, state, .count = 1});
}

RnStatus rn_set_bodies(RnSim *sim, const int *indices, const RnBodyState *states, int count) {
    return update_bodies(&(BodyUpdate){sim, __func__, indices, states, .count = count});
}

RnStatus rn_sync_bodies(RnSim *sim, const int *indices, const RnBodyState *states, int count,
                        double duration) {
    RN_REQUIRE_SIM(sim);
    if (!(duration >= 1e-12 && duration <= 1e12))
        return RN_REJECT(sim, "\"duration\" is %g, expected 1e-12 to 1e12", duration);
    return update_bodies(&(BodyUpdate){sim, __func__, indices, states, count, duration});
}
