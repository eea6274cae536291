// Blocked faces between open cells. Barriers describes the bit layout.
#pragma once

#include "models/shallow/water.kernel.h"

// The word for the vector at `idx`, which may start up to BARRIER_COLUMNS before the grid.
KERNEL_FUNCTION int load_barrier_word(Array flags, Barriers barriers, Index2 idx, int axis) {
    return load_int(flags, barriers.origin + idx.j * barriers.pitch + 2 * (idx.i >> 4) + axis);
}

// Tests the low face along `axis` of cell (idx.i + offset_x, idx.j + offset_y), for |offset_x| <=
// 1.
KERNEL_FUNCTION Mask is_face_blocked(Array flags, Barriers barriers, Index2 idx, int axis,
                                     int offset_x, int offset_y) {
    const int word = load_barrier_word(flags, barriers, (Index2){idx.i, idx.j + offset_y}, axis);
    return (splat_int(word >> ((idx.i & 15) + 1 + offset_x)) & (splat_int(1) << iota(0))) != 0;
}

KERNEL_FUNCTION Real zero_blocked_faces(Array flags, Barriers barriers, Face face, Real value) {
    if (barriers.is_present == 0 || load_barrier_word(flags, barriers, face.cell, face.axis) == 0)
        return value;
    return select_real(is_face_blocked(flags, barriers, face.cell, face.axis, 0, 0), splat(0.0f),
                       value);
}

// is_face_blocked for an arbitrary cell in each lane.
KERNEL_FUNCTION Mask gather_blocked_faces(Array flags, Barriers barriers, Ints i, Ints j,
                                          int axis) {
    const Ints words =
        to_bits(gather(flags, barriers.origin + j * barriers.pitch + 2 * (i >> 4) + axis));
    return ((words >> ((i & 15) + 1)) & 1) != 0;
}
