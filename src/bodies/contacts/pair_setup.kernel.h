// Prepares the pairs for the iteration, and concludes it. Each lane has one pair.
#pragma once

#include "bodies/contacts/solver.kernel.h"

KERNEL_FUNCTION Real compute_inverse_mass(Response response, Vector3 arm, Vector3 direction) {
    const Vector3 moment = cross_vectors(arm, direction);
    Real sum = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sum += response.linear.xyz[axis] * direction.xyz[axis] * direction.xyz[axis] +
               response.angular.xyz[axis] * moment.xyz[axis] * moment.xyz[axis] +
               2.0f * response.products.xyz[axis] * moment.xyz[(axis + 1) % 3] *
                   moment.xyz[(axis + 2) % 3];
    return sum;
}

// Whether the axes that are not locked let the point at `arm` move along `normal`.
KERNEL_FUNCTION Mask can_move_along(Response response, Vector3 arm, Vector3 normal) {
    const Vector3 moment = cross_vectors(arm, normal);
    const Real arm_squared = dot_vectors(arm, arm) + 1e-12f;
    Real sum = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sum += zero_unless(response.linear.xyz[axis] > 0.0f,
                           arm_squared * normal.xyz[axis] * normal.xyz[axis]) +
               zero_unless(response.angular.xyz[axis] > 0.0f, moment.xyz[axis] * moment.xyz[axis]);
    return sum > 1e-3f * arm_squared;
}

// Stores the inverse masses, and zeroes the contacts that do not exist. Returns the slots without
// those that neither body can respond to.
KERNEL_FUNCTION Ints prepare_contacts(PairLanes pairs, Ints all_slots) {
    const Vector3 zero = get_zero_vector();
    Ints slots = splat_int(0);
    for (int slot = 0; has_slot_from(all_slots, slot); slot++) {
        const int word = get_contact_word(slot, 0);
        const Mask exists = has_slot(all_slots, slot);
        const Vector3 normal =
            select_vector(exists, load_pair_vector(pairs, word + CONTACT_NORMAL), zero);
        Vector3 arm = select_vector(exists, load_pair_vector(pairs, word + CONTACT_ARM), zero);
        store_pair_vector(pairs, word + CONTACT_ARM, arm);
        store_pair_vector(pairs, word + CONTACT_NORMAL, normal);
        store_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE, zero);
        store_pair_word(pairs, word + CONTACT_NORMAL_TREND, splat(0.0f));
        store_pair_vector(pairs, word + CONTACT_FRICTION_TREND, zero);
        const Vector3 tangent = normalize_vector(
                          select_vector(abs_real(normal.xyz[2]) < 0.9f,
                                        make_vector(normal.xyz[1], -normal.xyz[0], splat(0.0f)),
                                        make_vector(splat(0.0f), normal.xyz[2], -normal.xyz[1]))),
                      bitangent = cross_vectors(normal, tangent);
        for (int side = 0; side < 2; side++) {
            const Response response = load_response(pairs, side);
            const Real first = compute_inverse_mass(response, arm, tangent),
                       second = compute_inverse_mass(response, arm, bitangent);
            store_pair_word(pairs, word + CONTACT_INVERSE_MASSES + side,
                            compute_inverse_mass(response, arm, normal));
            store_pair_word(pairs, word + CONTACT_INVERSE_MASSES + 2 + side,
                            max_real(max_real(first, second), 0.65f * (first + second)));
            slots = slots | select_ints(can_move_along(response, arm, normal), splat_int(1 << slot),
                                        splat_int(0));
            arm = get_vector_difference(arm, load_pair_vector(pairs, PAIR_OFFSET));
        }
    }
    return slots;
}

// Adds each cached impulse of the pair to the friction impulse of the nearest contact.
KERNEL_FUNCTION void restore_impulses(const SolveContacts *args, PairLanes pairs, Ints slots,
                                      Real radius) {
    const Ints bodies = max_ints(pairs.owners - FIRST_BODY_FRAME, splat_int(0));
    Mask has_entry = slots != 0;
    store_pair_ints(pairs, PAIR_IS_IMPACT, splat_int(0));
    for (int word = BODY_CONTACT_CACHE; word < BODY_CONTACT_CACHE + CONTACT_CACHE_SIZE;
         word += CACHE_ENTRY_SIZE) {
        const Ints key = to_bits(gather_body_word(args->table, bodies, word));
        has_entry = has_entry & (key != 0);
        if (!any_lane(has_entry))
            break;
        const Mask is_match = has_entry & ((key >> KEY_PARTNER_SHIFT) ==
                                           (pairs.partners & KEY_PARTNER_MASK) + KEY_MARKER);
        if (!any_lane(is_match))
            continue;
        update_pair_ints(pairs, PAIR_IS_IMPACT, (key >> KEY_IMPACT_SHIFT) & 1, is_match);
        Vector3 arm;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            arm.xyz[axis] = radius * (to_real((key >> (KEY_ARM_BITS * axis)) & KEY_ARM_MASK) *
                                          (1.0f / KEY_ARM_SCALE) -
                                      1.0f);
        Ints nearest = splat_int(-1);
        Real min_squared = splat(1e30f);
        for (int slot = 0; has_slot_from(slots, slot); slot++) {
            const Vector3 offset = get_vector_difference(
                arm, load_pair_vector(pairs, get_contact_word(slot, CONTACT_ARM)));
            const Real squared = dot_vectors(offset, offset);
            const Mask is_nearer = is_match & has_slot(slots, slot) & (squared < min_squared);
            nearest = select_ints(is_nearer, splat_int(slot), nearest);
            min_squared = select_real(is_nearer, squared, min_squared);
        }
        const Vector3 force = gather_body_vector(args->table, bodies, word + 1);
        for (int slot = 0; has_slot_from(slots, slot); slot++) {
            const int impulse_word = get_contact_word(slot, CONTACT_FRICTION_IMPULSE);
            const Vector3 impulse = load_pair_vector(pairs, impulse_word);
            store_pair_vector(
                pairs, impulse_word,
                select_vector(nearest == slot,
                              add_scaled_vector(impulse, force, splat(args->interval)), impulse));
        }
    }
}

// The owner's velocity relative to the partner's, about the owner's pivot.
KERNEL_FUNCTION Vector6 gather_relative_velocity(ContactWorkspace workspace, PairLanes pairs,
                                                 int plane) {
    const Vector6 owner = gather_frame_velocity(workspace, pairs.owners, plane),
                  partner = gather_frame_velocity(workspace, pairs.partners, plane);
    return (Vector6){
        get_vector_sum(get_vector_difference(owner.linear, partner.linear),
                       cross_vectors(partner.angular, load_pair_vector(pairs, PAIR_OFFSET))),
        get_vector_difference(owner.angular, partner.angular)};
}

// Stores the contacts' targets and warm impulses. A contact that closes within the step bounces at
// once, and its push target gives the position that the bounce would have reached. The sustained
// impulse may grow by about the load that this step has added, so an impact is not replayed.
KERNEL_FUNCTION void set_targets(const SolveContacts *args, PairLanes pairs, Ints slots,
                                 Real size) {
    const ContactWorkspace workspace = args->workspace;
    const float rate = 1.0f / workspace.dt;
    const Vector6 velocity = gather_relative_velocity(workspace, pairs, FRAME_VELOCITY),
                  drift = gather_relative_velocity(workspace, pairs, FRAME_DRIFT_VELOCITY);
    const Real restitution = max_real(gather_frame(workspace, pairs.owners, FRAME_RESTITUTION),
                                      gather_frame(workspace, pairs.partners, FRAME_RESTITUTION)),
               min_bounce_speed = MIN_BOUNCE_SPEED * args->gravity * workspace.dt +
                                  MIN_BOUNCE_TRAVEL * rate * size;
    const Vector3 half_extents = gather_frame_vector(workspace, pairs.owners, FRAME_HIGH);
    const Real slop =
        SLOP * min_real(size, 2.0f * min_real(min_real(half_extents.xyz[0], half_extents.xyz[1]),
                                              half_extents.xyz[2]));
    Real warm_sum = splat(0.0f), load_sum = splat(0.0f), max_bounce = splat(0.0f),
         max_approach = splat(0.0f);
    for (int slot = 0; has_slot_from(slots, slot); slot++) {
        const int word = get_contact_word(slot, 0);
        const Mask exists = has_slot(slots, slot);
        const Vector3 arm = load_pair_vector(pairs, word + CONTACT_ARM),
                      normal = load_pair_vector(pairs, word + CONTACT_NORMAL),
                      impulse = load_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE);
        const Real gap = zero_unless(exists, load_pair_word(pairs, word + CONTACT_GAP)),
                   closing = rate * positive_part(gap - slop),
                   approach = -dot_vectors(get_point_velocity(velocity, arm), normal),
                   last_approach = -dot_vectors(get_point_velocity(drift, arm), normal);
        const Real bounce =
            zero_unless(exists & (approach > closing) & (last_approach > min_bounce_speed),
                        restitution * approach);
        const Real push = rate * min_real(PUSH_RATE * positive_part(-gap - slop), MAX_PUSH * size);
        store_pair_word(pairs, word + CONTACT_TARGET, select_real(bounce > 0.0f, bounce, -closing));
        store_pair_word(pairs, word + CONTACT_PUSH_TARGET,
                        push - closing + positive_part(bounce - restitution * closing));
        const Real along = dot_vectors(impulse, normal);
        store_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE, positive_part(along));
        store_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE,
                          add_scaled_vector(impulse, normal, -along));
        warm_sum += positive_part(along);
        load_sum += zero_unless(
            exists, positive_part(approach - last_approach) /
                        (load_pair_word(pairs, word + CONTACT_INVERSE_MASSES) +
                         load_pair_word(pairs, word + CONTACT_INVERSE_MASSES + 1) + 1e-30f));
        max_bounce = max_real(max_bounce, bounce);
        max_approach = max_real(max_approach, zero_unless(exists & (approach > closing), approach));
    }
    store_pair_word(pairs, PAIR_WARM_IMPULSE, warm_sum);

    update_pair_ints(pairs, PAIR_IS_IMPACT, splat_int(1),
                     (warm_sum == 0.0f) & (max_approach > min_bounce_speed));
    const Real max_sustained =
        select_real(load_pair_ints(pairs, PAIR_IS_IMPACT) != 0, warm_sum + 0.5f * load_sum,
                    1.5f * (warm_sum + load_sum));
    store_pair_word(pairs, PAIR_MAX_SUSTAINED_IMPULSE,
                    zero_unless(max_bounce == 0.0f, max_sustained));
    store_pair_ints(
        pairs, PAIR_IS_ACTIVE,
        select_ints((warm_sum > 0.0f) | (max_approach > 0.0f), splat_int(1), splat_int(0)));
}

KERNEL_FUNCTION Vector3 load_contact_impulse(PairLanes pairs, int word) {
    return add_scaled_vector(load_pair_vector(pairs, word + CONTACT_FRICTION_IMPULSE),
                             load_pair_vector(pairs, word + CONTACT_NORMAL),
                             load_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE));
}

// Stores `scale` times the sum of the contacts' impulses.
KERNEL_FUNCTION void store_total_impulse(PairLanes pairs, Ints slots, Real scale) {
    Vector3 sum = get_zero_vector(), moment = get_zero_vector();
    for (int slot = 0; has_slot_from(slots, slot); slot++) {
        const int word = get_contact_word(slot, 0);
        const Vector3 impulse = load_contact_impulse(pairs, word);
        sum = add_scaled_vector(sum, impulse, scale);
        moment = add_scaled_vector(
            moment, cross_vectors(load_pair_vector(pairs, word + CONTACT_ARM), impulse), scale);
    }
    store_pair_vector(pairs, PAIR_IMPULSE, sum);
    store_pair_vector(pairs, PAIR_IMPULSE + 3, moment);
}

KERNEL_FUNCTION void set_up_pairs(const SolveContacts *args, PairLanes pairs) {
    const ContactWorkspace workspace = args->workspace;
    for (int k = 0; k < RESPONSE_WORD_COUNT; k++) {
        store_pair_word(pairs, PAIR_RESPONSES + k,
                        gather_frame(workspace, pairs.owners, FRAME_RESPONSE + k));
        store_pair_word(pairs, PAIR_RESPONSES + RESPONSE_WORD_COUNT + k,
                        gather_frame(workspace, pairs.partners, FRAME_RESPONSE + k));
    }
    const Ints slots = prepare_contacts(pairs, load_slots(pairs));
    const Real radius = gather_frame(workspace, pairs.owners, FRAME_RADIUS),
               size = min_real(radius, splat(1.0f)),
               friction = gather_frame(workspace, pairs.owners, FRAME_FRICTION),
               other_friction = gather_frame(workspace, pairs.partners, FRAME_FRICTION);
    store_pair_ints(pairs, PAIR_SLOTS, slots);
    store_pair_ints(pairs, PAIR_STATUS, splat_int(2 * SETUP_ROUND + 1));
    store_pair_word(pairs, PAIR_FRICTION,
                    select_real(other_friction < 0.0f, friction,
                                sqrt_real(positive_part(friction * other_friction))));
    store_pair_word(pairs, PAIR_SIZE, size);
    restore_impulses(args, pairs, slots, radius);
    set_targets(args, pairs, slots, size);
    store_flag(workspace.words, WORKSPACE_FLAGS + SETUP_ROUND, 1);
}

// The force that is sustained, over the impulse.
//
// After an impact, a fluid keeps pressing the body on until the force has stopped its added mass.
// The force then first decreases, and is dropped, since it would otherwise reverse the fluid too.
KERNEL_FUNCTION Real compute_sustained_rate(const SolveContacts *args, PairLanes pairs,
                                            Ints slots) {
    Real sum = splat(0.0f);
    for (int slot = 0; has_slot_from(slots, slot); slot++)
        sum += load_pair_word(pairs, get_contact_word(slot, CONTACT_NORMAL_IMPULSE));
    const Mask ends_impact = (load_pair_ints(pairs, PAIR_IS_IMPACT) != 0) &
                             (sum < load_pair_word(pairs, PAIR_WARM_IMPULSE));
    update_pair_ints(pairs, PAIR_IS_IMPACT, splat_int(0), ends_impact);
    const Real fraction =
        min_real(load_pair_word(pairs, PAIR_MAX_SUSTAINED_IMPULSE), sum) / (sum + 1e-30f);
    return select_real(ends_impact, splat(1e-4f), fraction) / args->interval;
}

// Stores the contacts' sustained forces, and starts the push. It has no friction, and can take back
// only the impulse of a bounce.
KERNEL_FUNCTION void start_push(const SolveContacts *args, PairLanes pairs, Ints slots, Real rate) {
    Real max_difference = splat(0.0f);
    for (int slot = 0; has_slot_from(slots, slot); slot++) {
        const int word = get_contact_word(slot, 0);
        const Real target = load_pair_word(pairs, word + CONTACT_TARGET),
                   push_target = load_pair_word(pairs, word + CONTACT_PUSH_TARGET),
                   impulse = load_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE);
        store_pair_word(pairs, word + CONTACT_NORMAL_FORCE, rate * impulse);
        store_pair_vector(pairs, word + CONTACT_FORCE,
                          scale_vector(load_contact_impulse(pairs, word), rate));
        store_pair_word(pairs, word + CONTACT_NORMAL_IMPULSE, zero_unless(target > 0.0f, impulse));
        store_pair_word(pairs, word + CONTACT_TARGET, push_target);
        max_difference = max_real(max_difference, abs_real(push_target - target));
    }
    const Mask needs_push = (slots != 0) & (max_difference * args->workspace.dt >
                                            TOLERANCE * load_pair_word(pairs, PAIR_SIZE));
    store_pair_ints(pairs, PAIR_STATUS,
                    2 * args->store_round + select_ints(needs_push, splat_int(1), splat_int(0)));
    if (any_lane(needs_push))
        store_flag(args->workspace.words, WORKSPACE_FLAGS + args->store_round, 1);
}
