// Access to the faces of the listed boundaries, and to the water beside them.
#pragma once

#include "models/shallow/boundary.kernel.h"
#include "models/shallow/boundary_faces_kernels.h"
#include "models/shallow/subgrid.kernel.h"

typedef struct BoundaryFace {
    Index2 cell;
    int side, meter, listed_sides;
    float length, cell_length, normal_x, normal_y, slope;
} BoundaryFace;

KERNEL_FUNCTION BoundaryFace load_boundary_face(BoundaryFaces faces, int index) {
    const int word = index * BOUNDARY_FACE_WORDS;
    return (BoundaryFace){(Index2){load_int(faces.records, word + FACE_COLUMN),
                                   load_int(faces.records, word + FACE_ROW)},
                          load_int(faces.records, word + FACE_SIDE),
                          load_int(faces.records, word + FACE_METER),
                          load_int(faces.records, word + FACE_LISTED_SIDES),
                          load_float(faces.records, word + FACE_LENGTH),
                          load_float(faces.records, word + FACE_CELL_LENGTH),
                          load_float(faces.records, word + FACE_NORMAL_X),
                          load_float(faces.records, word + FACE_NORMAL_Y),
                          load_float(faces.records, word + FACE_SLOPE)};
}

KERNEL_FUNCTION bool is_side_listed(BoundaryFace face, int side) {
    return ((face.listed_sides >> side) & 1) != 0;
}

// Of the angle between the face and the boundary.
KERNEL_FUNCTION float get_face_cosine(BoundaryFace face) {
    return get_outward_sign(face.side) *
           select_axis(face.normal_x, face.normal_y, 1 - face.side / 2);
}

// The cell's face of the same boundary along the other axis.
KERNEL_FUNCTION BoundaryFace get_partner_face(BoundaryFace face) {
    BoundaryFace partner = face;
    partner.side = 2 - 2 * (face.side / 2);
    if (select_axis(face.normal_x, face.normal_y, face.side / 2) > 0.0f)
        partner.side++;
    partner.length = face.cell_length - face.length;
    return partner;
}

// With subgrid tables, the two faces of a cell on a staircase have different sections: a channel
// may enter the cell along one axis and leave along the other.
KERNEL_FUNCTION bool has_distinct_partner(const ApplyBoundaryFaces *args, BoundaryFace face) {
    return args->subgrid.strip_count > 0 && face.cell_length > face.length &&
           is_side_listed(face, get_partner_face(face).side);
}

// Stores an outward velocity or flux, and its images in the nearest periodic ghost cells.
KERNEL_FUNCTION void store_outward(BoundaryFaces faces, Field field, int channel, BoundaryFace face,
                                   float outward) {
    const int axis = face.side / 2;
    const Span period = faces.periods[1 - axis];
    const Face target = get_side_face(face.cell, face.side);
    const int position = axis * face.cell.i + (1 - axis) * face.cell.j - period.first;
    const float value = get_outward_sign(face.side) * outward;
    store_value(field, channel + axis, target.cell, value);
    if (period.count > 0 && position == 0)
        store_value(field, channel + axis, shift_face(target, 0, period.count).cell, value);
    if (period.count > 0 && position == period.count - 1)
        store_value(field, channel + axis, shift_face(target, 0, -period.count).cell, value);
}

// load_outward for a side of the face's cell, or 0 if another invocation may be writing it.
KERNEL_FUNCTION float load_unlisted_outward(Field intermediate, int channel, BoundaryFace face,
                                            int side) {
    if (is_side_listed(face, side))
        return 0.0f;
    return load_outward(intermediate, channel, face.cell, side);
}

// A component of the cell's velocity, from the faces that the first pass has computed.
KERNEL_FUNCTION float load_interior_velocity(Field intermediate, BoundaryFace face, int axis) {
    const float sum = load_unlisted_outward(intermediate, VELOCITY_X, face, 2 * axis + 1) -
                      load_unlisted_outward(intermediate, VELOCITY_X, face, 2 * axis);
    if (((face.listed_sides >> (2 * axis)) & 3) != 0)
        return sum;
    return 0.5f * sum;
}

// The depth over the cell's lowest ground, or 0 if it is dry.
KERNEL_FUNCTION float load_wet_depth(const ApplyBoundaryFaces *args, Index2 cell) {
    if (load_value(args->water, DEPTH, cell) <= args->minimum_depth)
        return 0.0f;
    return load_value(args->water, get_peak_channel(args->water), cell);
}

KERNEL_FUNCTION float load_sill_height(const ApplyBoundaryFaces *args, BoundaryFace face) {
    return first_lane(load_edge_sill_height(args->subgrid, args->ground,
                                            get_side_face(face.cell, face.side), face.cell));
}

// The elevation of the face's sill, which without subgrid tables is the cell's bed.
KERNEL_FUNCTION float load_sill(const ApplyBoundaryFaces *args, BoundaryFace face) {
    return load_value(args->ground, BED, face.cell) + load_sill_height(args, face);
}

// The depth of the cell's water over the sill.
KERNEL_FUNCTION float load_sill_depth(const ApplyBoundaryFaces *args, BoundaryFace face) {
    return max_scalar(load_wet_depth(args, face.cell) - load_sill_height(args, face), 0.0f);
}

// FaceSection for one face. Its hydraulic depth sets the wave speed.
typedef struct WetSection {
    float area, width, friction_depth, hydraulic_depth;
} WetSection;

KERNEL_FUNCTION WetSection look_up_wet_section(const ApplyBoundaryFaces *args, BoundaryFace face,
                                               float sill_depth) {
    const FaceSection section =
        look_up_edge_section(args->subgrid, args->ground, get_side_face(face.cell, face.side),
                             face.cell, splat(sill_depth));
    return (WetSection){first_lane(section.area), first_lane(section.width),
                        first_lane(section.friction_depth),
                        first_lane(section.area / max_real(section.width, splat(1e-20f)))};
}

// The rise of the cell's level for each unit of DEPTH.
KERNEL_FUNCTION float compute_level_response(const ApplyBoundaryFaces *args, Index2 cell) {
    return 1.0f / first_lane(look_up_storage(args->subgrid, args->ground, cell,
                                             splat(load_value(args->water, DEPTH, cell)))
                                 .wet_fraction);
}

KERNEL_FUNCTION float load_roughness(const ApplyBoundaryFaces *args, Index2 cell) {
    return load_squared_manning(args->ground, args->roughness_channel, args->squared_manning, cell);
}
