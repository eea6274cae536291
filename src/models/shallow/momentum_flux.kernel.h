// The momentum that crosses each side of a face's control volume. The two control volumes that
// share a side use the same values, so momentum is conserved.
#pragma once

#include "models/shallow/kick.kernel.h"

// Twice the momentum that the control volumes on the two sides gain through a side, relative to
// their own velocities, in one step of time level 0.
typedef struct Gains {
    Real low, high;
} Gains;

// The sides that have one normal, at the low side of a cell: that of the velocity component along
// the normal, which lies at the centre of the cell before, and that of the other component.
typedef struct Sides {
    Gains along, across;
    Real viscous_stress;
    Real bed_step; // the larger one at the two faces of the cell before
} Sides;

// The velocity differences over a side, and over the sides before and after it.
typedef struct SideDifferences {
    Real before, own, after;
} SideDifferences;

// In these functions the axis of `side` is the side's normal, and `f` is the advected component.
KERNEL_FUNCTION SideDifferences load_side_differences(Field f, Face side) {
    return (SideDifferences){load_difference(f, side, -2, -1), load_difference(f, side, -1, 0),
                             load_difference(f, side, 0, 1)};
}

// Four times the central difference of `f` parallel to the side.
KERNEL_FUNCTION Real load_parallel_difference(Field f, Face side) {
    return (load_offset(f, side, -1, 1) - load_offset(f, side, -1, -1)) +
           (load_offset(f, side, 0, 1) - load_offset(f, side, 0, -1));
}

// Twice the velocity on a side.
typedef struct SideVelocity {
    Real normal, parallel;
} SideVelocity;

// The momentum flux is `mass_flux` times the upwind velocity, reconstructed on the side at the half
// step. `half_slope` is the upwind control volume's.
KERNEL_FUNCTION Gains compute_gains(const UpdateMomentum *args, Field f, Face side, Real mass_flux,
                                    SideVelocity velocity, Real difference, Real half_slope) {
    const Real correction =
        abs_real(mass_flux) * half_slope *
            (1.0f - 0.5f * args->step.dt_over_spacing[side.axis] * abs_real(velocity.normal)) -
        mass_flux * (0.0625f * args->step.dt_over_spacing[1 - side.axis] * velocity.parallel) *
            load_parallel_difference(f, side);
    const Real high_gain = correction - positive_part(mass_flux) * difference;
    return (Gains){-high_gain - mass_flux * difference, high_gain};
}

// A bed step above this fraction of a face's summed depths begins to count as abrupt.
static const float STEP_THRESHOLD = 0.0625f;

// The bed under a solid cell does not count as a step.
KERNEL_FUNCTION Real measure_bed_step(const UpdateMomentum *args, Face face) {
    const Field bed = get_channel(args->step.kick.ground, BED);
    return max_real(zero_unless(load_face_depth(args->water, face, -2) >= 0.0f,
                                abs_real(load_difference(bed, face, -2, -1))),
                    zero_unless(load_face_depth(args->water, face, 0) >= 0.0f,
                                abs_real(load_difference(bed, face, -1, 0))));
}

// The velocity jumps at a bed step by about u step / depth. That part is not a bore, and gets no
// artificial viscosity, except in a friction-dominated film.
KERNEL_FUNCTION Real discount_bed_step(const UpdateMomentum *args, Face face, Real depth_times_jump,
                                       Real depth, Real bed_step) {
    const Real step_excess = bed_step - 2.0f * STEP_THRESHOLD * depth;
    const Real excess = min_real(
        step_excess, 2.0f * (depth - compute_film_depth(args->step, face, -1, step_excess > 0.0f)));
    if (!any_lane(excess > 0.0f))
        return depth_times_jump;
    const Field f = get_normal_velocity(args->intermediate, face);
    const Real step_jump =
        2.0f * positive_part(excess) *
        max_real(abs_real(load_offset(f, face, -1, 0)), abs_real(load_cell_at(f, face.cell)));
    return depth_times_jump - min_real(max_real(depth_times_jump, -step_jump), step_jump);
}

// The side at the centre of the face's low cell. It also has an artificial viscosity, proportional
// to the wave speed and to the jump between the minmod reconstructions, which suppresses
// oscillations behind bores.
KERNEL_FUNCTION Sides compute_side_along(const UpdateMomentum *args, Face face) {
    const Gains none = {splat(0.0f), splat(0.0f)};
    Sides sides = {none, none, splat(0.0f), splat(0.0f)};
    if (args->step.kick.has_varying_bed != 0)
        sides.bed_step = measure_bed_step(args, face);
    if (args->is_semi_lagrangian != 0)
        return sides;
    const Field f = get_normal_velocity(args->intermediate, face),
                g = get_tangential_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_X + face.axis);
    const SideDifferences differences = load_side_differences(f, face);
    const Real minmod_low = limit_slope(differences.before, differences.own),
               minmod_high = limit_slope(differences.own, differences.after);
    const Real depth = positive_part(load_face_depth(args->water, face, -1));
    Real depth_times_jump = depth * (differences.own - 0.5f * (minmod_low + minmod_high));
    if (args->step.kick.has_varying_bed != 0)
        depth_times_jump = discount_bed_step(args, face, depth_times_jump, depth, sides.bed_step);
    sides.viscous_stress = sqrt_real(args->step.gravity * depth) * depth_times_jump;

    const Real mass_flux = load_offset(flux, face, -1, 0) + load_cell_at(flux, face.cell);
    const Mask is_forward = mass_flux > 0.0f;
    sides.along =
        compute_gains(args, f, face, mass_flux,
                      (SideVelocity){load_offset(f, face, -1, 0) + load_cell_at(f, face.cell),
                                     load_offset(g, face, -1, 0) + load_offset(g, face, -1, 1)},
                      differences.own,
                      limit_aligned_slope(
                          select_real(is_forward, minmod_low, minmod_high),
                          0.25f * (select_real(is_forward, differences.before, differences.after) +
                                   differences.own)));
    return sides;
}

// The side at the low corner of the face.
KERNEL_FUNCTION Gains compute_side_across(const UpdateMomentum *args, Face face) {
    if (args->is_semi_lagrangian != 0)
        return (Gains){splat(0.0f), splat(0.0f)};
    const Field f = get_normal_velocity(args->intermediate, face),
                g = get_tangential_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_Y - face.axis);
    const SideDifferences differences = load_side_differences(f, transpose_face(face));
    const Real mass_flux = load_offset(flux, face, -1, 0) + load_cell_at(flux, face.cell);
    return compute_gains(
        args, f, transpose_face(face), mass_flux,
        (SideVelocity){load_offset(g, face, -1, 0) + load_cell_at(g, face.cell),
                       load_offset(f, face, 0, -1) + load_cell_at(f, face.cell)},
        differences.own,
        limit_half_slope(select_real(mass_flux > 0.0f, differences.before, differences.after),
                         differences.own));
}
