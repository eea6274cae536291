// Access to the matrix and the vectors of the stress solver.
#pragma once

#include "grid/neighbors3.kernel.h"
#include "grid/vector3.kernel.h"
#include "solvers/stress/stress_kernels.h"

KERNEL_FUNCTION Index3 get_axis_step(int axis, int distance) {
    return offset_index((Index3){0, 0, 0}, axis, distance);
}

// Loads the vector that is `step` from the aligned, stored one at `p`. The steps along x share one
// table lookup. A value outside the domain is undefined, but finite.
KERNEL_FUNCTION Real load_nearby(Grid3 grid, Field field, int channel, Index3 p, Index3 step) {
    return load_at_offset(
        field, channel,
        get_vector_offset(grid, field, (Index3){p.i, p.j + step.j, p.k + step.k}) + step.i);
}

KERNEL_FUNCTION Vector3 load_faces(Field field, int first_channel, int offset) {
    return load_vector(field, first_channel, (Index2){offset, 0});
}

KERNEL_FUNCTION void store_faces(Field field, int first_channel, int offset, Vector3 values) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_at_offset(field, first_channel + axis, offset, values.xyz[axis]);
}

// For the same columns two pages later, as in prefetch_pages.
KERNEL_FUNCTION void prefetch_faces(Field field, int first_channel, int offset) {
    prefetch_pages(get_channel(field, first_channel), 3, offset);
}

KERNEL_FUNCTION bool has_active_faces(Field matrix, int offset) {
    prefetch(get_channel(matrix, STRESS_ACTIVE), offset, 4);
    return any_lane(load_at_offset(matrix, STRESS_ACTIVE, offset) > 0.0f);
}

// `activity` has a copy of STRESS_ACTIVE in the order of a launch over the stored cells, so that an
// iteration skips the air without a table lookup or a cache miss.
KERNEL_FUNCTION int get_activity_word(Field activity, Index2 idx) {
    return activity.origin + get_stored_number(idx);
}

KERNEL_FUNCTION bool is_stored_vector_active(Field activity, Index2 idx) {
    return any_lane(load(activity.data, get_activity_word(activity, idx)) > 0.0f);
}
