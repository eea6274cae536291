// Three-dimensional vectors, one per lane.
#pragma once

#include "grid/grid.kernel.h"
#include "grid/grid3_kernels.h"

typedef struct Vector3 {
    Real xyz[3];
} Vector3;

KERNEL_FUNCTION Vector3 make_vector(Real x, Real y, Real z) {
    Vector3 v;
    v.xyz[0] = x;
    v.xyz[1] = y;
    v.xyz[2] = z;
    return v;
}

KERNEL_FUNCTION Vector3 splat_vector(float x, float y, float z) {
    return make_vector(splat(x), splat(y), splat(z));
}

KERNEL_FUNCTION Vector3 splat_float3(Float3 v) {
    return splat_vector(v.xyz[0], v.xyz[1], v.xyz[2]);
}

// Loads three consecutive channels of a two-dimensional field.
KERNEL_FUNCTION Vector3 load_vector(Field field, int first_channel, Index2 idx) {
    Vector3 v;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        v.xyz[axis] = load_cell(get_channel(field, first_channel + axis), idx.i, idx.j);
    return v;
}

// Converts a vector from units of the largest spacing to cells.
KERNEL_FUNCTION Vector3 scale_to_cells(Grid3 grid, Vector3 v) {
    return make_vector(v.xyz[0] * grid.inverse_spacing[0], v.xyz[1] * grid.inverse_spacing[1],
                       v.xyz[2] * grid.inverse_spacing[2]);
}

KERNEL_FUNCTION Vector3 select_vector(Mask mask, Vector3 if_true, Vector3 if_false) {
    return make_vector(select_real(mask, if_true.xyz[0], if_false.xyz[0]),
                       select_real(mask, if_true.xyz[1], if_false.xyz[1]),
                       select_real(mask, if_true.xyz[2], if_false.xyz[2]));
}

KERNEL_FUNCTION Vector3 scale_vector(Vector3 v, Real factor) {
    return make_vector(v.xyz[0] * factor, v.xyz[1] * factor, v.xyz[2] * factor);
}

// start + factor v
KERNEL_FUNCTION Vector3 add_scaled_vector(Vector3 start, Vector3 v, Real factor) {
    return make_vector(start.xyz[0] + factor * v.xyz[0], start.xyz[1] + factor * v.xyz[1],
                       start.xyz[2] + factor * v.xyz[2]);
}

KERNEL_FUNCTION Real dot_vectors(Vector3 u, Vector3 v) {
    return (u.xyz[0] * v.xyz[0] + u.xyz[1] * v.xyz[1]) + u.xyz[2] * v.xyz[2];
}

KERNEL_FUNCTION Vector3 cross_vectors(Vector3 u, Vector3 v) {
    return make_vector(u.xyz[1] * v.xyz[2] - u.xyz[2] * v.xyz[1],
                       u.xyz[2] * v.xyz[0] - u.xyz[0] * v.xyz[2],
                       u.xyz[0] * v.xyz[1] - u.xyz[1] * v.xyz[0]);
}

KERNEL_FUNCTION Vector3 normalize_vector(Vector3 v) {
    return scale_vector(v, 1.0f / sqrt_real(dot_vectors(v, v) + 1e-20f));
}
