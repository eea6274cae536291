#pragma once

#include "grid/stencil.kernel.h"

typedef struct FaceValues {
    Real u, v;
} FaceValues;

// The low (-1) or high (1) face of a cell along `axis`.
KERNEL_FUNCTION Face get_cell_face(Index2 idx, int axis, int side) {
    return shift_face(get_low_face(idx, axis), (side + 1) / 2, 0);
}

// The parallel face `count` cells away along `axis`, which need not be its normal.
KERNEL_FUNCTION Face translate_face(Face face, int axis, int count) {
    return get_low_face(shift_face(get_low_face(face.cell, axis), count, 0).cell, face.axis);
}

// The component of a staggered field that is stored on this face.
KERNEL_FUNCTION Real load_face(Field staggered, Face face) {
    return load_channel_at(staggered, face.axis, face.cell);
}

KERNEL_FUNCTION FaceValues load_faces(Field velocity, Index2 idx) {
    return (FaceValues){load_cell_at(get_u(velocity), idx), load_cell_at(get_v(velocity), idx)};
}

typedef struct CellFaces {
    Real west, east, south, north;
} CellFaces;

KERNEL_FUNCTION CellFaces load_cell_faces(Field velocity, int i, int j) {
    const Field u = get_u(velocity), v = get_v(velocity);
    return (CellFaces){load_cell(u, i, j), load_cell(u, i + 1, j), load_cell(v, i, j),
                       load_cell(v, i, j + 1)};
}

// The larger speed of a cell's two faces on each axis.
KERNEL_FUNCTION FaceValues get_max_speeds(CellFaces faces) {
    return (FaceValues){max_real(abs_real(faces.west), abs_real(faces.east)),
                        max_real(abs_real(faces.south), abs_real(faces.north))};
}

KERNEL_FUNCTION void store_faces(Field velocity, Index2 idx, Real u, Real v) {
    store_cell_at(get_u(velocity), idx, u);
    store_cell_at(get_v(velocity), idx, v);
}

// Consecutive faces along one side of the domain, one in each lane.
typedef struct BoundaryFaces {
    Mask is_valid;
    Ints i, j; // face indices
    int axis;
    float sign; // of the inward normal
} BoundaryFaces;

KERNEL_FUNCTION BoundaryFaces locate_boundary_faces(Field field, int side, int position) {
    const Ints positions = iota(position);
    const float sign = to_float(1 - 2 * (side & 1));
    if (side < 2)
        return (BoundaryFaces){positions < field.ny, splat_int(side * field.nx),
                               select_ints(positions < field.ny, positions, splat_int(0)), 0, sign};
    return (BoundaryFaces){positions < field.nx,
                           select_ints(positions < field.nx, positions, splat_int(0)),
                           splat_int((side - 2) * field.ny), 1, sign};
}

KERNEL_FUNCTION Ints get_word_indices(Field field, Ints i, Ints j) {
    return field.origin + j * field.pitch + i;
}

// The values `along` cells along the faces' axis and `transverse` cells across it, as load_offset.
KERNEL_FUNCTION Real gather_offset(Field field, BoundaryFaces boundary, int along, int transverse) {
    const Index2 offset =
        shift_face(get_low_face((Index2){0, 0}, boundary.axis), along, transverse).cell;
    return gather(field.data,
                  get_word_indices(field, boundary.i + offset.i, boundary.j + offset.j));
}

KERNEL_FUNCTION Real load_inward_velocity(Field velocity, BoundaryFaces boundary) {
    return boundary.sign * gather_offset(get_channel(velocity, boundary.axis), boundary, 0, 0);
}

KERNEL_FUNCTION int get_axis_length(Field field, int axis) {
    if (axis == 0)
        return field.nx;
    return field.ny;
}

KERNEL_FUNCTION bool is_periodic_axis(Field field, int axis) {
    return ((field.periodic_axes >> axis) & 1) != 0;
}

KERNEL_FUNCTION int get_side_length(Field field, int side) {
    return get_axis_length(field, 1 - side / 2);
}

KERNEL_FUNCTION Ints get_face_axis_index(Index2 idx, int axis) {
    if (axis == 0)
        return iota(idx.i);
    return splat_int(idx.j);
}

// False for faces on a non-periodic boundary.
KERNEL_FUNCTION Mask is_inner_face(Field velocity, Face face) {
    return get_face_axis_index(face.cell, face.axis) >=
           1 - ((velocity.periodic_axes >> face.axis) & 1);
}
