// One iteration on the contacts of a pair in each lane.
#pragma once

#include "bodies/contacts/solver.kernel.h"

// Adds `scale` times the response to an impulse and its moment.
KERNEL_FUNCTION Vector6 add_response(Vector6 velocity, Response response, Vector3 impulse,
                                     Vector3 moment, Real scale) {
    Vector6 result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        result.linear.xyz[axis] =
            velocity.linear.xyz[axis] + (scale * response.linear.xyz[axis]) * impulse.xyz[axis];
        result.angular.xyz[axis] =
            velocity.angular.xyz[axis] + scale * (response.angular.xyz[axis] * moment.xyz[axis] +
                                                  (response.products.xyz[last] * moment.xyz[next] +
                                                   response.products.xyz[next] * moment.xyz[last]));
    }
    return result;
}

// A pair's copies of its bodies, each with the mass divided by its `split`.
typedef struct Sweep {
    Vector6 owner, partner, impulse;
    Real owner_split, partner_split;
    Real max_change_squared; // of a contact's velocity
    Real load;               // the velocity that the normal impulses give
    Real alignment;          // of the changes with the trends
} Sweep;

KERNEL_FUNCTION Real load_inverse_mass(PairLanes pairs, Sweep sweep, int word) {
    return sweep.owner_split * load_pair_word(pairs, word) +
           sweep.partner_split * load_pair_word(pairs, word + 1) + 1e-30f;
}

KERNEL_FUNCTION Vector3 get_contact_velocity(PairLanes pairs, Sweep sweep, Vector3 arm) {
    return get_vector_difference(
        get_point_velocity(sweep.owner, arm),
        get_point_velocity(sweep.partner,
                           get_vector_difference(arm, load_pair_vector(pairs, PAIR_OFFSET))));
}

KERNEL_FUNCTION Sweep apply_change(PairLanes pairs, Sweep sweep, Vector3 arm, Vector3 change,
                                   Real inverse_mass) {
    const Vector3 moment = cross_vectors(arm, change), effect = scale_vector(change, inverse_mass),
                  other_arm = get_vector_difference(arm, load_pair_vector(pairs, PAIR_OFFSET));
    Sweep result = sweep;
    result.owner =
        add_response(sweep.owner, load_response(pairs, 0), change, moment, sweep.owner_split);
    result.partner = add_response(sweep.partner, load_response(pairs, 1), change,
                                  cross_vectors(other_arm, change), -sweep.partner_split);
    result.impulse = (Vector6){get_vector_sum(sweep.impulse.linear, change),
                               get_vector_sum(sweep.impulse.angular, moment)};
    result.max_change_squared = max_real(sweep.max_change_squared, dot_vectors(effect, effect));
    return result;
}

KERNEL_FUNCTION Sweep relax_normal(PairLanes pairs, Sweep sweep, int word, Mask exists) {
    const Vector3 arm = load_pair_vector(pairs, word + CONTACT_ARM),
                  normal = load_pair_vector(pairs, word + CONTACT_NORMAL);
    const Real inverse_mass = load_inverse_mass(pairs, sweep, word + CONTACT_INVERSE_MASSES),
               impulse = load_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE),
               error = load_pair_word(pairs, word + CONTACT_TARGET) -
                       dot_vectors(get_contact_velocity(pairs, sweep, arm), normal);
    const Real change = zero_unless(exists, max_real(error * (1.0f / inverse_mass), -impulse)),
               trend = load_pair_word(pairs, word + CONTACT_NORMAL_TREND) + change;
    Sweep result = sweep;
    result.load += (impulse + change) * inverse_mass;
    if (!any_lane(change != 0.0f))
        return result;
    store_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE, impulse + change);
    store_pair_word(pairs, word + CONTACT_NORMAL_TREND, trend);
    result.alignment += inverse_mass * change * trend;
    return apply_change(pairs, result, arm, scale_vector(normal, change), inverse_mass);
}

// One step length for both tangents makes the friction of a sliding contact oppose its slip.
KERNEL_FUNCTION Sweep relax_friction(PairLanes pairs, Sweep sweep, int word, Mask exists) {
    const Vector3 impulse = load_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE);
    const Real limit =
        load_pair_word(pairs, PAIR_FRICTION) * load_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE);
    const Mask has_friction = exists & (limit + dot_vectors(impulse, impulse) > 0.0f);
    if (!any_lane(has_friction))
        return sweep;
    const Vector3 arm = load_pair_vector(pairs, word + CONTACT_ARM),
                  normal = load_pair_vector(pairs, word + CONTACT_NORMAL),
                  velocity = get_contact_velocity(pairs, sweep, arm),
                  slip = add_scaled_vector(velocity, normal, -dot_vectors(velocity, normal));
    const Real inverse_mass =
        max_real(load_inverse_mass(pairs, sweep, word + CONTACT_INVERSE_MASSES + 2),
                 1e-3f * load_inverse_mass(pairs, sweep, word + CONTACT_INVERSE_MASSES));
    const Vector3 trial = get_vector_difference(scale_vector(impulse, inverse_mass), slip);
    const Real scale = min_real(1.0f / inverse_mass, limit / (get_vector_length(trial) + 1e-18f));
    const Vector3 projected = select_vector(has_friction, scale_vector(trial, scale), impulse),
                  change = get_vector_difference(projected, impulse),
                  trend = get_vector_sum(load_pair_vector(pairs, word + CONTACT_FRICTION_TREND),
                                         change);
    store_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE, projected);
    store_pair_vector(pairs, word + CONTACT_FRICTION_TREND, trend);
    Sweep result = sweep;
    result.alignment += dot_vectors(scale_vector(change, inverse_mass), trend);
    return apply_change(pairs, result, arm, change, inverse_mass);
}

// Continues the contacts' trends by `gain`, and adds that to the pair's `impulse`.
KERNEL_FUNCTION Vector6 extrapolate_impulses(PairLanes pairs, Ints slots, Real gain,
                                             Vector6 impulse) {
    Vector6 sum = impulse;
    for (int slot = 0; has_slot_from(slots, slot); slot++) {
        const int word = get_contact_word(slot, 0);
        const Real normal_impulse = load_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE),
                   factor = zero_unless(normal_impulse > 0.0f, gain),
                   increase = max_real(factor * load_pair_word(pairs, word + CONTACT_NORMAL_TREND),
                                       -normal_impulse);
        const Vector3 friction =
            scale_vector(load_pair_vector(pairs, word + CONTACT_FRICTION_TREND), factor);
        store_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE, normal_impulse + increase);
        store_pair_vector(
            pairs, word + CONTACT_FRICTION_IMPULSE,
            get_vector_sum(load_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE), friction));
        store_pair_word(pairs, word + CONTACT_NORMAL_TREND, increase);
        store_pair_vector(pairs, word + CONTACT_FRICTION_TREND, friction);
        const Vector3 change =
            add_scaled_vector(friction, load_pair_vector(pairs, word + CONTACT_NORMAL), increase);
        sum = add_scaled_generalized(
            sum, make_load(change, load_pair_vector(pairs, word + CONTACT_ARM)), splat(1.0f));
    }
    return sum;
}

KERNEL_FUNCTION Real gather_split(ContactWorkspace workspace, Ints frames, Ints is_active) {
    const Ints count = gather_frame_ints(workspace, frames, FRAME_ACTIVE_COUNT) + 1 - is_active;
    return max_real(SPLIT_PER_PAIR * to_real(count), splat(1.0f));
}

KERNEL_FUNCTION Real get_tolerance(const SolveContacts *args, PairLanes pairs, Real load,
                                   int round) {
    const float fall = args->gravity * args->workspace.dt;
    const Real tolerance = TOLERANCE / args->workspace.dt * load_pair_word(pairs, PAIR_SIZE);
    if (fall == 0.0f)
        return tolerance;
    return select_real(load < LIGHT_LOAD * fall,
                       to_float(round) *
                           min_real(100.0f * tolerance, splat(LIGHT_LOAD_TOLERANCE * fall)),
                       min_real(tolerance, splat(MAX_TOLERANCE * fall)));
}

KERNEL_FUNCTION void sweep_pairs(const SolveContacts *args, PairLanes pairs, int round) {
    const ContactWorkspace workspace = args->workspace;
    const Ints last_round =
        max_ints(gather_frame_ints(workspace, pairs.owners, FRAME_DISTURBED_ROUND),
                 gather_frame_ints(workspace, pairs.partners, FRAME_DISTURBED_ROUND));
    const Ints slots = select_ints(last_round == round - 1, load_slots(pairs), splat_int(0));
    if (!any_lane(slots != 0))
        return;
    const Ints is_active = load_pair_ints(pairs, PAIR_IS_ACTIVE);
    Sweep sweep = (Sweep){gather_frame_velocity(workspace, pairs.owners, FRAME_VELOCITY),
                          gather_frame_velocity(workspace, pairs.partners, FRAME_VELOCITY),
                          (Vector6){get_zero_vector(), get_zero_vector()},
                          gather_split(workspace, pairs.owners, is_active),
                          gather_split(workspace, pairs.partners, is_active),
                          splat(0.0f),
                          splat(0.0f),
                          splat(0.0f)};
    for (int slot = 0; has_slot_from(slots, slot); slot++)
        sweep = relax_normal(pairs, sweep, get_contact_word(slot, 0), has_slot(slots, slot));
    for (int slot = 0; round < args->store_round && has_slot_from(slots, slot); slot++)
        sweep = relax_friction(pairs, sweep, get_contact_word(slot, 0), has_slot(slots, slot));
    const Real tolerance = get_tolerance(args, pairs, sweep.load, round);
    const Mask is_changed = (slots != 0) & (sweep.max_change_squared > 0.0f),
               is_disturbed = is_changed & (sweep.max_change_squared > tolerance * tolerance);

    // A pair restarts its trends when it overshoots or converges.
    if (round < args->store_round)
        sweep.impulse =
            extrapolate_impulses(pairs, load_slots(pairs),
                                 zero_unless(is_disturbed & (sweep.alignment > 0.0f) &
                                                 (splat_int(round + 1) < args->store_round),
                                             splat(to_float(round - 1) / to_float(round + 2))),
                                 sweep.impulse);
    store_pair_vector(pairs, PAIR_IMPULSE, sweep.impulse.linear);
    store_pair_vector(pairs, PAIR_IMPULSE + 3, sweep.impulse.angular);
    update_pair_ints(pairs, PAIR_IS_ACTIVE, splat_int(1), is_changed);
    update_pair_ints(pairs, PAIR_STATUS,
                     2 * round + select_ints(is_disturbed, splat_int(1), splat_int(0)), is_changed);
    const int plane = get_frame_word(workspace, 0, FRAME_UPDATED_ROUND);
    scatter_ints(workspace.words, pairs.owners + plane, splat_int(round), is_changed);
    scatter_ints(workspace.words, pairs.partners + plane, splat_int(round), is_changed);
    if (any_lane(is_disturbed))
        store_flag(workspace.words, WORKSPACE_FLAGS + round, 1);
}
