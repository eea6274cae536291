#include "bodies/body.h"

#include <math.h>

#include "bodies/vector_table.h"
#include "core/table.h"

RnBody rn_make_scripted_body(const RnMotionScript *script, double time) {
    RnBody body = {.orientation.w = 1};
    for (int axis = 0; axis < 3; axis++)
        body.translation[axis] = rn_interpolate_table(&script->path[axis], time);
    rn_advance_body(&body, script, time, time);
    rn_update_body_type(&body, script);
    return body;
}

void rn_update_body_type(RnBody *body, const RnMotionScript *script) {
    double linear[3], angular[3];
    rn_get_max_body_velocity(body, script, linear, angular);
    for (int axis = 0; axis < 3 && body->type == RN_BODY_STATIC; axis++)
        if (linear[axis] + angular[axis] + fabs(body->linear_velocity[axis]) > 0)
            body->type = RN_BODY_KINEMATIC;
}

void rn_get_max_body_velocity(const RnBody *body, const RnMotionScript *script, double linear[3],
                              double angular[3]) {
    for (int axis = 0; axis < 3; axis++) {
        linear[axis] = body->is_steered ? fabs(body->target_velocity[axis])
                                        : rn_get_table_max_abs(&script->velocity[axis]) +
                                              rn_get_table_max_slope(&script->path[axis]);
        angular[axis] = body->is_steered ? fabs(body->angular_velocity[axis])
                                         : rn_get_table_max_abs(&script->spin[axis]);
    }
}

void rn_displace_body(RnBody *body, const double displacement[3], const double rotation[3]) {
    for (int axis = 0; axis < 3; axis++)
        body->translation[axis] += displacement[axis];
    body->angle += rotation[2];
    if (rn_get_length(rotation) > 0)
        body->orientation = rn_compose_rotations(body->orientation, rn_make_quaternion(rotation));
}

// Rotations about one axis commute, so they need only the integral of the spin.
static bool may_change_axis(const RnTable spin[3]) {
    int nonzero_count = 0, row_count = 0;
    for (int axis = 0; axis < 3; axis++) {
        nonzero_count += spin[axis].count || spin[axis].constant != 0;
        row_count |= spin[axis].count;
    }
    return nonzero_count > 1 && row_count;
}

int rn_advance_body(RnBody *body, const RnMotionScript *script, double from, double to) {
    double displacement[3], rotation[3];
    int changes = 0;
    for (int axis = 0; axis < 3; axis++) {
        double velocity = body->target_velocity[axis], spin = body->angular_velocity[axis];
        displacement[axis] = velocity * (to - from);
        rotation[axis] = spin * (to - from);
        if (!body->is_steered) {
            const RnTable *path = &script->path[axis];
            displacement[axis] =
                rn_integrate_table(&script->velocity[axis], from, to) +
                (rn_interpolate_table(path, to) - rn_interpolate_table(path, from));
            velocity =
                rn_interpolate_table(&script->velocity[axis], to) + rn_get_table_slope(path, to);
            rotation[axis] = rn_integrate_table(&script->spin[axis], from, to);
            spin = rn_interpolate_table(&script->spin[axis], to);
        }
        if (displacement[axis] != 0)
            changes |= RN_BODY_TRANSLATED;
        if (rotation[axis] != 0)
            changes |= RN_BODY_ROTATED;
        if (velocity != body->linear_velocity[axis] || spin != body->angular_velocity[axis])
            changes |= RN_BODY_ACCELERATED;
        body->linear_velocity[axis] = velocity;
        body->angular_velocity[axis] = spin;
    }
    const RnQuaternion orientation = body->orientation;
    rn_displace_body(body, displacement, rotation);
    if (body->is_steered || !may_change_axis(script->spin) ||
        rn_bound_vector_length(script->spin, from, to) == 0)
        return changes;
    body->orientation =
        rn_compose_rotations(orientation, rn_integrate_spin(script->spin, from, to));
    return changes | RN_BODY_ROTATED;
}

// The inertia tensor is diagonal in the body's axes.
void rn_apply_body_load(RnBody *body, const double force[3], const double torque[3], double dt) {
    RnQuaternion inverse = body->orientation;
    inverse.w = -inverse.w;
    double acceleration[3] = {torque[0], torque[1], torque[2]};
    rn_rotate_vector(inverse, acceleration);
    for (int axis = 0; axis < 3; axis++)
        acceleration[axis] /= body->inertia[axis];
    rn_rotate_vector(body->orientation, acceleration);
    for (int axis = 0; axis < 3; axis++) {
        body->linear_velocity[axis] += dt * force[axis] / body->mass;
        body->angular_velocity[axis] += dt * acceleration[axis];
    }
}

RnComplex rn_get_body_heading(const RnBody *body) {
    double axis[3] = {1, 0, 0};
    rn_rotate_vector(body->orientation, axis);
    return (RnComplex){axis[0], axis[1]};
}

RnMotion rn_get_body_motion(const RnBody *body) {
    return (RnMotion){.offset = {body->translation[0], body->translation[1]},
                      .angle = body->angle,
                      .velocity = {body->linear_velocity[0], body->linear_velocity[1]},
                      .spin = body->angular_velocity[2]};
}

// Setting the current angle again leaves the orientation unchanged to the bit.
void rn_set_body_motion(RnBody *body, const RnMotion *motion) {
    if (motion->angle != body->angle || motion->angle == 0)
        body->orientation = rn_make_quaternion((double[3]){0, 0, motion->angle});
    body->angle = motion->angle;
    body->angular_velocity[2] = motion->spin;
    for (int axis = 0; axis < 2; axis++) {
        body->translation[axis] = motion->offset[axis];
        body->linear_velocity[axis] = body->target_velocity[axis] = motion->velocity[axis];
    }
}
