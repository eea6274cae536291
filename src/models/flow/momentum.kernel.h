// du/dt + (u . grad) u = viscosity L u - damping u + forces
//
// Convection is the sum, over the sides of a face's control volume, of outflow (side value - own
// value). For a divergence-free velocity this equals the conservative flux form. In the stages
// between projections, where a small divergence remains, it still creates no momentum.
#pragma once

#include "models/flow/faces.kernel.h"
#include "models/flow/momentum_kernels.h"
#include "models/flow/solids/walls.kernel.h"

// Twice the velocity through the low (-1) or high (1) side, along `axis`, of a face's control
// volume: the sum over the face's two cells.
KERNEL_FUNCTION Real sum_advecting_velocity(Field velocity, Face face, int axis, int side) {
    const Face advecting = get_cell_face(face.cell, axis, side);
    return load_face(velocity, translate_face(advecting, face.axis, -1)) +
           load_face(velocity, advecting);
}

// A face's velocity change in one step is convection + viscous + force_weight (increment - drag).
typedef struct MomentumTerms {
    Real convection, viscous, force_weight, drag;
} MomentumTerms;

// Six times the side value minus the own value, from the difference to the neighbour and the second
// differences at the low and high faces beside it. It is third-order upwind-biased (kappa = 1/3),
// so the leading error damps only the shortest wavelengths. A blend tests the sign bit directly.
KERNEL_FUNCTION Real reconstruct_side(Real velocity, Real difference, Real low, Real high) {
    return 3.0f * difference - select_real(to_bits(velocity) >= 0, low, high);
}

typedef struct TransportTerms {
    Real convection, viscous;
} TransportTerms;

KERNEL_FUNCTION TransportTerms compute_axis_terms(const MomentumEquation *args, Face face,
                                                  int axis) {
    const Field f = get_channel(args->velocity, face.axis);
    const Face line = {face.cell, axis}; // for offsets along `axis`
    const Real low = load_difference(f, line, 0, -1), high = load_difference(f, line, 0, 1);
    const Real curvature = low + high, viscous = args->coefficients.diffusion[axis] * curvature;
    if (args->has_convection == 0)
        return (TransportTerms){splat(0.0f), viscous};
    const Real low_velocity = sum_advecting_velocity(args->velocity, face, axis, -1);
    const Real high_velocity = sum_advecting_velocity(args->velocity, face, axis, 1);
    const Real low_side =
        reconstruct_side(low_velocity, low, load_difference(f, line, -1, -2) - low, curvature);
    const Real high_side =
        reconstruct_side(high_velocity, high, curvature, load_difference(f, line, 1, 2) - high);
    return (TransportTerms){(args->coefficients.dt_over_spacing[axis] * 0.083333333f) *
                                (low_velocity * low_side - high_velocity * high_side),
                            viscous};
}

KERNEL_FUNCTION TransportTerms compute_transport(const MomentumEquation *args, Face face) {
    const TransportTerms x = compute_axis_terms(args, face, 0),
                         y = compute_axis_terms(args, face, 1);
    return (TransportTerms){x.convection + y.convection, x.viscous + y.viscous};
}

KERNEL_FUNCTION MomentumTerms complete_regular_terms(const MomentumEquation *args, Face face,
                                                     TransportTerms transport) {
    return (MomentumTerms){transport.convection, transport.viscous, splat(1.0f),
                           args->coefficients.damping * load_face(args->velocity, face)};
}

KERNEL_FUNCTION MomentumTerms compute_regular_terms(const MomentumEquation *args, Face face) {
    return complete_regular_terms(args, face, compute_transport(args, face));
}

// ---- Cut cells ----

typedef struct ViscousForce {
    Real force, stiffness; // The increment of F, and minus its derivative with respect to F.
} ViscousForce;

KERNEL_FUNCTION ViscousForce compute_viscous_force(const MomentumEquation *args, Face face) {
    const Walls walls = args->walls;
    const float across = args->coefficients.diffusion[face.axis],
                along = args->coefficients.diffusion[1 - face.axis];
    const CutFace own = load_cut_face(walls, args->velocity, face);
    const Real inverse_aperture = 1.0f / max_real(own.aperture, splat(MIN_FRACTION));
    Real force[2], diagonal[2];
    UNROLLED
    for (int k = 0; k < 2; k++) {
        const int side = 2 * k - 1;
        const ViscousStencil normal_stencil = get_normal_stencil(walls.sdf, face, side);
        const ViscousStencil shear_stencil = get_shear_stencil(walls.sdf, face, side);
        const CutFace next = load_cut_face(walls, args->velocity, shift_face(face, 0, side));
        const Real opposite = load_face(args->velocity, shift_face(face, side, 0));
        force[k] = across * (normal_stencil.diagonal * inverse_aperture * (opposite - own.mean)) +
                   along * ((shear_stencil.off_diagonal * next.relative -
                             shear_stencil.diagonal * own.relative) +
                            (next.solid - own.solid));
        diagonal[k] = across * normal_stencil.diagonal + along * shear_stencil.diagonal;
    }
    return (ViscousForce){force[0] + force[1], (diagonal[0] + diagonal[1]) * inverse_aperture};
}

// The cell Reynolds number up to which viscosity suppresses the oscillations of central
// differences.
static const float MAX_CENTRAL_REYNOLDS = 6.0f;

KERNEL_FUNCTION Real get_fluid_velocity(CutFace face) {
    return face.solid + face.relative;
}

KERNEL_FUNCTION Real load_fluid_flux(const MomentumEquation *args, Face face) {
    return load_face(args->velocity, face) - get_solid_flux(args->walls, face);
}

typedef struct Convection {
    Real change, sensitivity; // of the face mean, and its dependence on the neighbour
} Convection;

// The third-order term needs three uncut faces. Otherwise the side value is linear between the two
// apertures, and is upwinded by the amount that viscosity does not damp.
KERNEL_FUNCTION Convection convect_through_side(const MomentumEquation *args, Face face, int axis,
                                                int side) {
    const Field sdf = args->walls.sdf;
    const Face behind = translate_face(face, axis, -side),
               beyond = translate_face(face, axis, 2 * side),
               advecting = get_cell_face(face.cell, axis, side);
    const CutFace own = load_cut_face(args->walls, args->velocity, face);
    const CutFace neighbour =
        load_cut_face(args->walls, args->velocity, translate_face(face, axis, side));
    const Real outflow = (0.5f * to_float(side) * args->coefficients.dt_over_spacing[axis]) *
                         (load_fluid_flux(args, translate_face(advecting, face.axis, -1)) +
                          load_fluid_flux(args, advecting));
    Mask is_connected = neighbour.aperture > 0.0f;
    if (axis != face.axis)
        is_connected = is_end_in_fluid(sdf, face, side);
    const Real difference =
        select_real(is_connected, get_fluid_velocity(neighbour) - get_fluid_velocity(own),
                    -to_float(args->is_no_slip) * own.relative);
    const Real linear_weight =
        select_real(is_connected,
                    own.aperture / max_real(own.aperture + neighbour.aperture, splat(MIN_FRACTION)),
                    splat(1.0f));

    const Mask is_outflow = outflow > 0.0f;
    const Real third_aperture =
        select_real(is_outflow, get_aperture(sdf, behind), get_aperture(sdf, beyond));
    const Real uncut_weight =
        positive_part(10.0f * (third_aperture * (own.aperture * neighbour.aperture)) - 9.0f);
    const Real curvature = select_real(is_outflow, load_face(args->velocity, behind) - own.mean,
                                       load_face(args->velocity, beyond) - neighbour.mean) +
                           select_real(is_outflow, difference, -difference);
    const Real upwinding = (1.0f - uncut_weight) *
                           positive_part(abs_real(outflow) -
                                         MAX_CENTRAL_REYNOLDS * args->coefficients.diffusion[axis]);
    const Real coefficient =
        upwinding * select_real(is_outflow, linear_weight, 1.0f - linear_weight) -
        outflow * linear_weight;
    return (Convection){coefficient * difference +
                            (0.16666667f * uncut_weight) * (outflow * curvature),
                        abs_real(coefficient)};
}

KERNEL_FUNCTION Convection convect_along_axis(const MomentumEquation *args, Face face, int axis) {
    const Convection low = convect_through_side(args, face, axis, -1),
                     high = convect_through_side(args, face, axis, 1);
    return (Convection){low.change + high.change, low.sensitivity + high.sensitivity};
}

KERNEL_FUNCTION Convection convect_through_all_sides(const MomentumEquation *args, Face face) {
    const Convection x = convect_along_axis(args, face, 0), y = convect_along_axis(args, face, 1);
    return (Convection){x.change + y.change, x.sensitivity + y.sensitivity};
}

KERNEL_FUNCTION MomentumTerms compute_cut_terms(const MomentumEquation *args, Face face) {
    const CutFace own = load_cut_face(args->walls, args->velocity, face);
    const ViscousForce friction = compute_viscous_force(args, face);
    const Real limiter =
        zero_unless(own.aperture > 0.0f,
                    compute_mobility(friction.stiffness, args->coefficients.max_stiffness));
    Real convection = splat(0.0f);
    if (args->has_convection != 0) {
        const Convection total = convect_through_all_sides(args, face);
        convection = total.change * compute_convection_limiter(total.sensitivity, own.aperture);
    }
    return (MomentumTerms){limiter * convection, limiter * friction.force, limiter * own.aperture,
                           args->coefficients.damping * get_fluid_velocity(own)};
}

typedef struct VelocityTerms {
    MomentumTerms u, v;
} VelocityTerms;

// By value, so that no pointer to the caller's arguments escapes and they stay in registers.
KERNEL_PHASE VelocityTerms compute_cut_velocity_terms(MomentumEquation equation, Index2 idx) {
    return (VelocityTerms){compute_cut_terms(&equation, get_low_face(idx, 0)),
                           compute_cut_terms(&equation, get_low_face(idx, 1))};
}

KERNEL_FUNCTION Real sum_terms(MomentumTerms terms, Real increment) {
    return (terms.convection + terms.viscous) + terms.force_weight * (increment - terms.drag);
}
