// Access to 2D fields by cell and by face, for stencils that are written once for both axes.
#pragma once

#include "grid/grid.kernel.h"

KERNEL_FUNCTION Real load_channel(Field field, int channel, int i, int j) {
    return load_cell(get_channel(field, channel), i, j);
}

KERNEL_FUNCTION Real load_cell_at(Field field, Index2 idx) {
    return load_cell(field, idx.i, idx.j);
}

KERNEL_FUNCTION Real load_channel_at(Field field, int channel, Index2 idx) {
    return load_cell_at(get_channel(field, channel), idx);
}

KERNEL_FUNCTION void store_cell_at(Field field, Index2 idx, Real value) {
    store_cell(field, idx.i, idx.j, value);
}

KERNEL_FUNCTION void store_channel_at(Field field, int channel, Index2 idx, Real value) {
    store_cell_at(get_channel(field, channel), idx, value);
}

// The low face of `cell` whose normal is `axis`: the west face (0), which stores u, or the south
// face (1), which stores v.
typedef struct Face {
    Index2 cell;
    int axis;
} Face;

KERNEL_FUNCTION Face get_low_face(Index2 idx, int axis) {
    return (Face){idx, axis};
}

// The low face of the same cell on the other axis.
KERNEL_FUNCTION Face transpose_face(Face face) {
    return (Face){face.cell, 1 - face.axis};
}

// The parallel face at an offset of `along` cells along the normal and `transverse` cells across
// it.
KERNEL_FUNCTION Face shift_face(Face face, int along, int transverse) {
    const int di = 1 - face.axis, dj = face.axis;
    return (Face){(Index2){face.cell.i + along * di + transverse * dj,
                           face.cell.j + along * dj + transverse * di},
                  face.axis};
}

// The value at the index of shift_face. In a cell field, `along` is -1 for the face's low cell and
// 0 for its high cell.
KERNEL_FUNCTION Real load_offset(Field field, Face face, int along, int transverse) {
    return load_cell_at(field, shift_face(face, along, transverse).cell);
}

// The value at offset `to` along the normal, minus that at offset `from`.
KERNEL_FUNCTION Real load_difference(Field field, Face face, int from, int to) {
    return load_offset(field, face, to, 0) - load_offset(field, face, from, 0);
}
