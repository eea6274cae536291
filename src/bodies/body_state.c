// Conversions between a body's state on the host and its words in the table.
#include "bodies/body_set.h"

#include <math.h>
#include <string.h>

void rn_encode_body(const RnBodySet *set, int index, const RnBody *body, float *words) {
    const RnRigidBody *item = &set->items[index];
    const RnBodyWorld *world = &set->world;
    for (int axis = 0; axis < 3; axis++) {
        const double position =
            ((item->pivot[axis] - world->origin[axis]) + body->translation[axis]) / world->unit;
        words[BODY_POSITION + axis] = (float)floor(position);
        words[BODY_POSITION_FRACTION + axis] = (float)(position - words[BODY_POSITION + axis]);
        words[BODY_ORIENTATION + axis] = (float)body->orientation.xyz[axis];
        words[BODY_VELOCITY + axis] = (float)(body->linear_velocity[axis] / world->unit);
        words[BODY_VELOCITY + 3 + axis] = (float)body->angular_velocity[axis];
    }
    words[BODY_ORIENTATION + 3] = (float)body->orientation.w;
    words[BODY_ANGLE] = (float)body->angle;
    for (int component = 0; component < DOF_COUNT; component++) {
        words[BODY_IMPULSE + component] = 0;
        if (item->locked_axes >> component & 1)
            words[BODY_VELOCITY + component] = 0;
    }
}

void rn_write_body_state(RnBodySet *set, int index, const RnBody *body) {
    if (set->storage->device->is_dry_run)
        return;
    rn_encode_body(set, index, body, set->items[index].pending_state);
    set->items[index].is_pending = true;
}

// Each run of consecutive bodies takes one write.
void rn_flush_body_states(const RnBodySet *set) {
    for (int first = 0, end = 0; first < set->count; first = ++end) {
        bool has_dynamic_body = false;
        for (; end < set->count && set->items[end].is_pending; end++) {
            set->items[end].is_pending = false;
            has_dynamic_body = has_dynamic_body || set->items[end].mass > 0;
        }
        const RnRows rows = {(size_t)first * BODY_WORD_COUNT, BODY_CONTACT_FORCE, end - first,
                             BODY_WORD_COUNT};
        if (end == first)
            continue;
        set->storage->device->ops->write(set->storage->device, set->table, rows,
                                         set->items[first].pending_state,
                                         sizeof(RnRigidBody) / sizeof(float));
        if (set->world.has_velocity_lead && has_dynamic_body)
            rn_update_body_lead(set, first, end, LEAD_ADD, 0);
    }
}

// Component `k` of the velocity followed by the impulse, at the time of the pose.
static double subtract_lead(const RnBodySet *set, const float *words, int k) {
    return (double)words[BODY_VELOCITY + k] -
           (set->world.has_velocity_lead ? words[BODY_LEAD + k] : 0);
}

double rn_get_nearest_angle(RnQuaternion orientation, double estimate) {
    double rotation[3];
    rn_get_rotation_vector(orientation, rotation);
    return rotation[2] + RN_TAU * floor((estimate - rotation[2]) / RN_TAU + 0.5);
}

void rn_decode_body(const RnBodySet *set, int index, const float *words, RnBody *body) {
    const RnBodyWorld *world = &set->world;
    RnQuaternion orientation = {.w = words[BODY_ORIENTATION + 3]};
    for (int axis = 0; axis < 3; axis++) {
        body->translation[axis] =
            ((double)words[BODY_POSITION + axis] + words[BODY_POSITION_FRACTION + axis]) *
                world->unit -
            (set->items[index].pivot[axis] - world->origin[axis]);
        orientation.xyz[axis] = words[BODY_ORIENTATION + axis];
        body->linear_velocity[axis] = subtract_lead(set, words, axis) * world->unit;
        body->angular_velocity[axis] = subtract_lead(set, words, 3 + axis);
    }
    body->orientation = rn_compose_rotations(orientation, (RnQuaternion){.w = 1});
    // The integral of the spin drifts by rounding, so in a plane it only counts the turns.
    body->angle = world->is_planar ? rn_get_nearest_angle(body->orientation, words[BODY_ANGLE])
                                   : words[BODY_ANGLE];
}

void rn_get_center_arm(const RnBodySet *set, int index, RnQuaternion orientation, double arm[3]) {
    memcpy(arm, set->items[index].center_offset, sizeof(double[3]));
    rn_rotate_vector(orientation, arm);
}

RnBodyState rn_make_body_state(const RnBody *body, const double pivot[3], bool is_planar) {
    RnBodyState state = {.orientation[3] = body->orientation.w};
    rn_get_rotation_vector(body->orientation, state.rotation);
    if (is_planar)
        state.rotation[2] = body->angle;
    for (int axis = 0; axis < 3; axis++) {
        state.position[axis] = pivot[axis] + body->translation[axis];
        state.orientation[axis] = body->orientation.xyz[axis];
        state.velocity[axis] = body->linear_velocity[axis];
        state.spin[axis] = body->angular_velocity[axis];
    }
    return state;
}

void rn_decode_body_state(const RnBodySet *set, int index, const float *words, RnBodyState *state) {
    const RnRigidBody *item = &set->items[index];
    const double unit = set->world.unit, impulse_unit = rn_get_mass_unit(&set->world) * unit;
    RnBody body;
    double arm[3];
    rn_decode_body(set, index, words, &body);
    rn_get_center_arm(set, index, body.orientation, arm);
    *state = rn_make_body_state(&body, item->pivot, set->world.is_planar);
    state->mass = item->mass;
    for (int axis = 0; axis < 3; axis++) {
        state->position[axis] += arm[axis];
        state->velocity[axis] += rn_get_cross_component(state->spin, arm, axis);
        state->impulse[axis] = subtract_lead(set, words, DOF_COUNT + axis) * impulse_unit;
    }
    for (int axis = 0; axis < 3; axis++)
        state->angular_impulse[axis] =
            subtract_lead(set, words, DOF_COUNT + 3 + axis) * impulse_unit * unit -
            rn_get_cross_component(arm, state->impulse, axis);
}

RnStatus rn_read_body(const RnBodySet *set, int index, RnBody *body) {
    RnDevice *device = set->storage->device;
    if (set->items[index].is_pending)
        rn_flush_body_states(set);
    float words[BODY_STATE_WORD_COUNT] = {[BODY_ORIENTATION + 3] = 1};
    rn_read_words(device, set->table, (size_t)index * BODY_WORD_COUNT, BODY_STATE_WORD_COUNT,
                  words);
    RN_TRY(rn_get_device_status(device));
    rn_decode_body(set, index, words, body);
    return RN_OK;
}
