// Access to the table of bodies, for one body in all lanes or one in each lane.
#pragma once

#include "bodies/table_kernels.h"
#include "grid/vector3.kernel.h"

// A generalized vector.
typedef struct Vector6 {
    Vector3 linear, angular;
} Vector6;

// ---- One body in all lanes ----

KERNEL_FUNCTION float load_body_float(Array table, int body, int word) {
    return load_float(table, body * BODY_WORD_COUNT + word);
}

KERNEL_FUNCTION int load_body_int(Array table, int body, int word) {
    return load_int(table, body * BODY_WORD_COUNT + word);
}

KERNEL_FUNCTION Vector3 load_body_vector(Array table, int body, int word) {
    return splat_vector(load_body_float(table, body, word), load_body_float(table, body, word + 1),
                        load_body_float(table, body, word + 2));
}

// The vector from the body's position to `point`, which is relative to the domain's origin.
KERNEL_FUNCTION Vector3 get_body_arm(Array table, int body, Vector3 point) {
    return add_scaled_vector(
        add_scaled_vector(point, load_body_vector(table, body, BODY_POSITION), splat(-1.0f)),
        load_body_vector(table, body, BODY_POSITION_FRACTION), splat(-1.0f));
}

KERNEL_FUNCTION Vector3 rotate_to_domain(Array table, int body, Vector3 local) {
    Vector3 rotated;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        rotated.xyz[axis] = dot_vectors(load_body_vector(table, body, BODY_AXES + 3 * axis), local);
    return rotated;
}

KERNEL_FUNCTION Vector3 rotate_to_local(Array table, int body, Vector3 vector) {
    Vector3 local = splat_vector(0.0f, 0.0f, 0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        local = add_scaled_vector(local, load_body_vector(table, body, BODY_AXES + 3 * axis),
                                  vector.xyz[axis]);
    return local;
}

// The velocity of the body's point at `arm`.
KERNEL_FUNCTION Vector3 get_body_point_velocity(Array table, int body, Vector3 arm) {
    return add_scaled_vector(load_body_vector(table, body, BODY_VELOCITY),
                             cross_vectors(load_body_vector(table, body, BODY_VELOCITY + 3), arm),
                             splat(1.0f));
}

// ---- One body in each lane ----

// The first lane's number in a launch over rn_get_body_lane_extent.
KERNEL_FUNCTION int get_first_lane_body(Index2 idx) {
    return idx.j * BODIES_PER_ROW + idx.i;
}

KERNEL_FUNCTION Real gather_body_word(Array table, Ints bodies, int word) {
    return gather(table, bodies * BODY_WORD_COUNT + word);
}

KERNEL_FUNCTION Vector3 gather_body_vector(Array table, Ints bodies, int word) {
    Vector3 vector;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        vector.xyz[axis] = gather_body_word(table, bodies, word + axis);
    return vector;
}

// Lanes whose mask is set must have different bodies.
KERNEL_FUNCTION void scatter_body_word(Array table, Ints bodies, int word, Real value, Mask mask) {
    scatter_ints(table, bodies * BODY_WORD_COUNT + word, to_bits(value), mask);
}

KERNEL_FUNCTION void scatter_body_vector(Array table, Ints bodies, int word, Vector3 vector,
                                         Mask mask) {
    for (int axis = 0; axis < 3; axis++)
        scatter_body_word(table, bodies, word + axis, vector.xyz[axis], mask);
}

// Component 0 to 5.
KERNEL_FUNCTION Real get_component(Vector6 vector, int component) {
    if (component < 3)
        return vector.linear.xyz[component % 3];
    return vector.angular.xyz[component % 3];
}

KERNEL_FUNCTION Vector6 scale_generalized(Vector6 v, Real factor) {
    return (Vector6){scale_vector(v.linear, factor), scale_vector(v.angular, factor)};
}

// start + factor v
KERNEL_FUNCTION Vector6 add_scaled_generalized(Vector6 start, Vector6 v, Real factor) {
    return (Vector6){add_scaled_vector(start.linear, v.linear, factor),
                     add_scaled_vector(start.angular, v.angular, factor)};
}

// A force at `arm`.
KERNEL_FUNCTION Vector6 make_load(Vector3 force, Vector3 arm) {
    return (Vector6){force, cross_vectors(arm, force)};
}

KERNEL_FUNCTION Vector6 load_generalized(Array table, int body, int word) {
    return (Vector6){load_body_vector(table, body, word), load_body_vector(table, body, word + 3)};
}

// For one invocation, whose lanes are equal.
KERNEL_FUNCTION void store_generalized(Array table, int body, int word, Vector6 value) {
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++)
        store_float(table, body * BODY_WORD_COUNT + word + k, first_lane(get_component(value, k)));
}
