// Half a step of gravity and friction.
#pragma once

#include "models/shallow/barrier.kernel.h"
#include "models/shallow/face.kernel.h"
#include "models/shallow/tile.kernel.h"

// An exposed bed step accelerates only the falling water, not the pool that shares the face. The
// remainder of the step can stop water that climbs it, but not reverse it.
KERNEL_FUNCTION Real apply_gravity(float gravity, Real u, Real low, Real high,
                                   FaceDifferences differences) {
    if (!any_lane(differences.exposed_step != 0.0f))
        return u - gravity * differences.head;
    const Real falling_depth = select_real(differences.exposed_step > 0.0f, high, low);
    const Real inactive_step =
        differences.exposed_step *
        clamp_real(1.0f - 2.0f * falling_depth / max_real(low + high, splat(1e-20f)), 0.0f, 1.0f);
    const Real accelerated = u - gravity * (differences.head - inactive_step);
    return accelerated - minmod(accelerated, gravity * inactive_step);
}

// x^(-4/3) to 3e-5. Dividing the bit pattern by 3 gives y = x^(-1/3) to 3.5%, and a cubic in x y^3
// corrects y^4.
KERNEL_FUNCTION Real pow_minus_four_thirds(Real x) {
    const Real y = from_bits(0x54a00000 - multiply_short_ints(to_bits(x) >> 16, 21845));
    const Real square = y * y, t = (x * y) * square;
    return (square * square) *
           ((5.8480206f - 10.311439f * t) + (t * t) * (7.4111972f - 1.9477926f * t));
}

// The depth on which friction acts: the mean of the two cells or, where a bed step makes them
// differ by over a third of their sum, the mean depth over the higher bed.
KERNEL_FUNCTION Real compute_friction_depth(Kick kick, Real low, Real high,
                                            FaceDifferences differences) {
    const Real mean = 0.5f * (low + high);
    if (kick.has_varying_bed == 0)
        return mean;
    const Real step_height = 0.5f * abs_real(limit_slope(low - high, differences.bed));
    return min_real(mean, max_real(mean - step_height, 1.3333334f * mean - 2.0f * step_height));
}

// The coefficient k of Manning friction over half a step, in u + k |U| u = accelerated.
KERNEL_FUNCTION Real compute_drag(Kick kick, Face face, Real depth) {
    const Real drag =
        kick.friction * pow_minus_four_thirds(max_real(depth, splat(kick.minimum_depth)));
    if (kick.roughness_channel == 0)
        return drag;
    const Field roughness = get_channel(kick.ground, kick.roughness_channel);
    return drag *
           (0.5f * (load_offset(roughness, face, -1, 0) + load_cell_at(roughness, face.cell)));
}

// The depth below which friction dominates inertia, for the mean n^2 of the face's low cell and the
// cell at offset `along`. The result is valid only in the lanes of `is_needed`.
KERNEL_FUNCTION Real compute_film_depth(StepParameters step, Face face, int along, Mask is_needed) {
    if (step.kick.roughness_channel == 0 || !any_lane(is_needed))
        return splat(step.film_depth);
    const Field roughness = get_channel(step.kick.ground, step.kick.roughness_channel);
    const Real manning = sqrt_real(
        0.5f * (load_offset(roughness, face, -1, 0) + load_offset(roughness, face, along, 0)));
    return step.film_depth * (manning * sqrt_real(manning));
}

// What the tangential component adds to the speed.
KERNEL_FUNCTION Real compute_added_speed(Real u, Real tangential) {
    return positive_part(sqrt_real(u * u + tangential * tangential) - abs_real(u));
}

// Friction is implicit in the face's own component, and exact in steady flow: |U| is the new |u|
// plus the `added_speed` from before the kick.
KERNEL_FUNCTION Real apply_friction(Real drag, Real accelerated, Real added_speed) {
    const Real b = 0.5f + 0.5f * drag * added_speed;
    return accelerated / (b + sqrt_real(b * b + drag * abs_real(accelerated)));
}

KERNEL_FUNCTION Real limit_velocity(Kick kick, Real u) {
    return clamp_real(flush_tiny(u), -kick.speed_cap, kick.speed_cap);
}

KERNEL_FUNCTION Mask is_face_open(Kick kick, Real u, Real low, Real high) {
    return (min_real(low, high) >= 0.0f) & (select_real(u > 0.0f, low, high) > kick.minimum_depth);
}

// A value for each vector of a strip.
typedef struct StripValues {
    Real at[STRIP_LENGTH];
} StripValues;

// Half a kick of the low faces along `axis` of a set of a strip's vectors, from the velocities `u`.
// The other vectors get 0. `velocities` has the tangential ones. A face is closed beside a solid,
// and to flow out of a dry cell. The stages keep each chain of dependent operations short.
KERNEL_FUNCTION StripValues kick_strip(StepParameters step, Array flags, Field water,
                                       Field velocities, Strip strip, int axis, int vectors,
                                       StripValues u) {
    const Kick kick = step.kick;
    StripValues kicked;
    Real drag[STRIP_LENGTH], added_speed[STRIP_LENGTH];
    kicked.at[0] = splat(0.0f); // a strip has at least one vector
    FOR_EACH_MEMBER(k, vectors ^ ((1 << strip.vector_count) - 1), STRIP_LENGTH)
        kicked.at[k] = splat(0.0f);
    int open_vectors = 0;
    FOR_EACH_MEMBER(k, vectors, STRIP_LENGTH) {
        const Face face = get_low_face(get_strip_index(strip, k), axis);
        const Real low = load_face_depth(water, face, -1), high = load_face_depth(water, face, 0);
        const FaceDifferences differences = compute_face_differences(kick, face, low, high);
        const Real accelerated =
            apply_gravity(kick.gravity[axis], u.at[k] * kick.decay_factor, low, high, differences);
        const Mask is_open = is_face_open(kick, accelerated, low, high);
        kicked.at[k] = zero_unless(is_open, accelerated);
        open_vectors = add_member_if(open_vectors, k, is_open);
        if (kick.has_friction != 0)
            drag[k] = compute_friction_depth(kick, low, high, differences);
    }
    if (step.barriers.is_present != 0)
        FOR_EACH_MEMBER(k, open_vectors, STRIP_LENGTH)
            kicked.at[k] = zero_blocked_faces(
                flags, step.barriers, get_low_face(get_strip_index(strip, k), axis), kicked.at[k]);
    if (kick.has_friction != 0) {
        FOR_EACH_MEMBER(k, open_vectors, STRIP_LENGTH) {
            const Face face = get_low_face(get_strip_index(strip, k), axis);
            drag[k] = compute_drag(kick, face, drag[k]);
            added_speed[k] = compute_added_speed(u.at[k], average_tangential(velocities, face));
        }
        FOR_EACH_MEMBER(k, open_vectors, STRIP_LENGTH)
            kicked.at[k] =
                limit_velocity(kick, apply_friction(drag[k], kicked.at[k], added_speed[k]));
    } else {
        FOR_EACH_MEMBER(k, open_vectors, STRIP_LENGTH)
            kicked.at[k] = limit_velocity(kick, kicked.at[k]);
    }
    return kicked;
}
