// Cut-cell geometry and viscous stencils, from the signed distances at the nodes.
//
// A face stores its mean velocity F = U + a r, where U is the solid's velocity, a the aperture
// (open fraction), and r the fluid's velocity relative to the solid at the centre of the open part.
// The plain divergence of F is then exact, and moving walls displace the correct volume. The
// location of r and the viscous fluxes follow LS-STAG (Cheny and Botella 2010).
#pragma once

#include "geometry/cut_cells.kernel.h"
#include "grid/brush.kernel.h"
#include "grid/grid3.kernel.h"
#include "models/flow/faces.kernel.h"
#include "models/flow/solids/walls_kernels.h"

// In cells. No stencil centred further from a solid contains a cut face.
static const float CUT_STENCIL_RADIUS = 3.7f;

KERNEL_FUNCTION Mask is_near_solids(Field sdf, Index2 idx) {
    return (load_cell_at(sdf, idx) < CUT_STENCIL_RADIUS) & (iota(idx.i) <= sdf.nx);
}

// For `count` cells from `idx`, along the row.
KERNEL_FUNCTION bool overlaps_box(NodeBox box, Index2 idx, int count) {
    return idx.j >= box.first[1] && idx.j < box.end[1] && idx.i + count > box.first[0] &&
           idx.i < box.end[0];
}

KERNEL_FUNCTION bool has_lane_near_solids(Walls walls, Index2 idx) {
    return walls.is_present != 0 && overlaps_box(walls.solid_nodes, idx, LANES) &&
           any_lane(is_near_solids(walls.sdf, idx));
}

KERNEL_FUNCTION Real get_aperture(Field sdf, Face face) {
    return compute_edge_fraction(load_cell_at(sdf, face.cell), load_offset(sdf, face, 0, 1));
}

KERNEL_FUNCTION Real get_mean_aperture(Field sdf, Face face) {
    return 0.5f * (get_aperture(sdf, face) + get_aperture(sdf, shift_face(face, 1, 0)));
}

KERNEL_FUNCTION Real get_volume_fraction(Field sdf, Index2 idx) {
    return compute_square_fraction(get_mean_aperture(sdf, get_low_face(idx, 0)),
                                   get_mean_aperture(sdf, get_low_face(idx, 1)));
}

KERNEL_FUNCTION Real get_centre_distance(Field sdf, Index2 idx) {
    const Face west = {idx, 0};
    return 0.25f * ((load_cell_at(sdf, idx) + load_offset(sdf, west, 1, 1)) +
                    (load_offset(sdf, west, 1, 0) + load_offset(sdf, west, 0, 1)));
}

// ---- Owners ----

typedef struct NearestSolid {
    Real distance, owner;
} NearestSolid;

KERNEL_FUNCTION NearestSolid select_nearest(NearestSolid a, NearestSolid b) {
    const Mask is_first =
        (a.distance < b.distance) | ((a.distance == b.distance) & (a.owner < b.owner));
    return (NearestSolid){min_real(a.distance, b.distance),
                          select_real(is_first, a.owner, b.owner)};
}

KERNEL_FUNCTION NearestSolid load_node_owner(Field sdf, Index2 node) {
    return (NearestSolid){load_cell_at(sdf, node), load_channel_at(sdf, 1, node)};
}

KERNEL_FUNCTION NearestSolid get_face_owner(Field sdf, Face face) {
    return select_nearest(load_node_owner(sdf, face.cell),
                          load_node_owner(sdf, shift_face(face, 0, 1).cell));
}

KERNEL_FUNCTION NearestSolid get_cell_owner(Field sdf, Index2 idx) {
    return select_nearest(get_face_owner(sdf, get_low_face(idx, 0)),
                          get_face_owner(sdf, get_cell_face(idx, 0, 1)));
}

// Returns -1 where no solid is near.
KERNEL_FUNCTION Ints get_body_index(NearestSolid nearest) {
    return floor_to_ints(nearest.owner) >> 1;
}

KERNEL_FUNCTION Mask is_heated(NearestSolid nearest) {
    return (floor_to_ints(nearest.owner) & 1) == 1;
}

KERNEL_FUNCTION Real gather_solid_word(BodyTable bodies, Ints body, int word) {
    return gather(bodies.table,
                  select_ints(body < 0, splat_int(0), body) * SOLID_WORD_COUNT + word);
}

// The offset in cells from a pivot to a face centre, along the face.
KERNEL_FUNCTION Real get_lever_arm(BodyTable bodies, Real pivot, Face face) {
    if (face.axis == 0)
        return wrap_minimum_image((to_float(face.cell.j) + 0.5f) - pivot, bodies.period_y);
    return wrap_minimum_image((to_real(iota(face.cell.i)) + 0.5f) - pivot, bodies.period_x);
}

// ---- Velocity ----

// The velocity of the nearest solid at a face's centre, or 0 if none is near.
KERNEL_FUNCTION Real compute_wall_velocity(Field sdf, BodyTable bodies, Face face) {
    const Ints body = get_body_index(get_face_owner(sdf, face));
    const Mask has_owner = (body >= 0) & (iota(face.cell.i) <= sdf.nx);
    if (!any_lane(has_owner))
        return splat(0.0f);
    const int first = get_min_lane(select_ints(has_owner, body, splat_int(0x7fffffff)));
    const int words[3] = {SOLID_PIVOT + 1 - face.axis, SOLID_VELOCITY + face.axis,
                          SOLID_VELOCITY_GRADIENT + face.axis};
    const bool has_one_owner = !any_lane(has_owner & (body != first)); // which needs no gather
    Real values[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        values[k] = splat(load_float(bodies.table, first * SOLID_WORD_COUNT + words[k]));
        if (!has_one_owner)
            values[k] =
                gather_solid_word(bodies, select_ints(has_owner, body, splat_int(0)), words[k]);
    }
    return zero_unless(has_owner, values[1] + values[2] * get_lever_arm(bodies, values[0], face));
}

typedef struct CutFace {
    Real aperture, mean, solid, relative; // a, F, U, r
} CutFace;

KERNEL_FUNCTION Real get_solid_velocity(Walls walls, Face face) {
    if (walls.is_moving != 0)
        return load_face(walls.motion, face);
    return splat(0.0f);
}

// The solid's contribution (1 - a) U to a face's mean velocity.
KERNEL_FUNCTION Real get_solid_flux(Walls walls, Face face) {
    return (1.0f - get_aperture(walls.sdf, face)) * get_solid_velocity(walls, face);
}

KERNEL_FUNCTION Real get_boundary_aperture(Walls walls, BoundaryFaces boundary) {
    if (walls.is_present == 0)
        return splat(1.0f);
    return compute_edge_fraction(gather_offset(walls.sdf, boundary, 0, 0),
                                 gather_offset(walls.sdf, boundary, 0, 1));
}

KERNEL_FUNCTION Real get_fluid_inflow(Walls walls, Field velocity, BoundaryFaces boundary) {
    const Real mean = load_inward_velocity(velocity, boundary);
    if (walls.is_moving == 0)
        return mean;
    const Real aperture = get_boundary_aperture(walls, boundary);
    return zero_unless(aperture > 0.0f,
                       mean - (1.0f - aperture) * load_inward_velocity(walls.motion, boundary));
}

KERNEL_FUNCTION CutFace load_cut_face(Walls walls, Field velocity, Face face) {
    const Real aperture = get_aperture(walls.sdf, face), solid = get_solid_velocity(walls, face);
    const Real mean = load_face(velocity, face);
    return (CutFace){
        aperture, mean, solid,
        zero_unless(aperture > 0.0f, (mean - solid) / max_real(aperture, splat(MIN_FRACTION)))};
}

// The coupling of a face to one neighbour, for unit viscosity and spacing: the force on the face is
// off_diagonal r[neighbour] - diagonal r[own].
typedef struct ViscousStencil {
    Real off_diagonal, diagonal;
} ViscousStencil;

// Normal stress in the cell on the face's low (-1) or high (1) side, whose strain rate is the
// difference of F divided by its volume fraction.
KERNEL_FUNCTION ViscousStencil get_normal_stencil(Field sdf, Face face, int side) {
    const Real own = get_aperture(sdf, face);
    const Real weight =
        own / max_real(get_volume_fraction(sdf, shift_face(face, (side - 1) / 2, 0).cell),
                       splat(MIN_FRACTION));
    return (ViscousStencil){weight * get_aperture(sdf, shift_face(face, side, 0)), weight * own};
}

KERNEL_FUNCTION Mask is_end_in_fluid(Field sdf, Face face, int side) {
    return load_offset(sdf, face, 0, (side + 1) / 2) > 0.0f;
}

// Shear stress at the face's low or high end, from the gradient to the centre of the next aperture
// or to the wall.
KERNEL_FUNCTION ViscousStencil get_shear_stencil(Field sdf, Face face, int side) {
    const Real is_open = mask_to_real(is_end_in_fluid(sdf, face, side));
    const Real span =
        get_aperture(sdf, face) + is_open * get_aperture(sdf, shift_face(face, 0, side));
    const Real diagonal = 2.0f / max_real(span, splat(MIN_FRACTION));
    return (ViscousStencil){is_open * diagonal, diagonal};
}

// Small cut cells are too stiff for an explicit step, so their response to forces is scaled down by
// this factor. Their steady state is unchanged.
KERNEL_FUNCTION Real compute_mobility(Real stiffness, float max_stiffness) {
    return max_stiffness / max_real(stiffness, splat(max_stiffness));
}

// The fraction of its convective update that a cut cell of this size can stably take in one step.
KERNEL_FUNCTION Real compute_convection_limiter(Real influence, Real size) {
    const Real limit = 1.5f * size + MIN_FRACTION;
    return limit / max_real(influence, limit);
}

// The index box around a body.
typedef struct BodyBox {
    int first_i, first_j, end_i, end_j;
} BodyBox;

KERNEL_FUNCTION BodyBox load_body_box(BodyTable bodies, int body, int column_count, int row_count) {
    const int word = body * SOLID_WORD_COUNT + SOLID_NODES;
    return (BodyBox){to_int(load_float(bodies.table, word)),
                     to_int(load_float(bodies.table, word + 1)),
                     min_int(to_int(load_float(bodies.table, word + 2)), column_count),
                     min_int(to_int(load_float(bodies.table, word + 3)), row_count)};
}
