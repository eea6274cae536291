// Applies the pairs' impulses, and stores the results in the table. Each invocation has one body.
#pragma once

#include "bodies/contacts/solver.kernel.h"

typedef struct Generalized {
    float values[DOF_COUNT];
} Generalized;

KERNEL_FUNCTION float load_pair_float(ContactWorkspace workspace, int pair, int word) {
    return load_float(workspace.words, get_pair_word(workspace, pair, word));
}

KERNEL_FUNCTION int load_pair_int(ContactWorkspace workspace, int pair, int word) {
    return load_int(workspace.words, get_pair_word(workspace, pair, word));
}

// Returns -1 if the pair did not fit.
KERNEL_FUNCTION int find_pair(ContactWorkspace workspace, int owner, int partner) {
    const int first = load_frame_int(workspace, owner, FRAME_FIRST_PAIR),
              end = first + load_frame_int(workspace, owner, FRAME_PAIR_COUNT);
    for (int pair = first; pair < end; pair++) {
        if (load_pair_int(workspace, pair, PAIR_PARTNER) == partner)
            return pair;
    }
    return -1;
}

// Replaces the body's list of neighbors by that of its pairs with contacts.
KERNEL_FUNCTION void link_pairs(ContactWorkspace workspace, int frame) {
    const int first = get_first_link(workspace, frame),
              owned_count = load_frame_int(workspace, frame, FRAME_PAIR_COUNT),
              count = owned_count + load_frame_int(workspace, frame, FRAME_PAIR_COUNT + 1);
    int link_count = 0;
    for (int k = 0; k < count; k++) {
        int link = 2 * (load_frame_int(workspace, frame, FRAME_FIRST_PAIR) + k);
        if (k >= owned_count)
            link = 2 * find_pair(workspace, load_int(workspace.words, first + k), frame) + 1;
        if (link < 0)
            continue;
        store_int(workspace.words, first + link_count, link);
        link_count += min_int(load_pair_int(workspace, link >> 1, PAIR_SLOTS), 1);
    }
    store_frame_int(workspace, frame, FRAME_LINK_COUNT, link_count);
}

// Returns the sum of the pairs' impulses of this round, and updates the body's iteration state.
KERNEL_FUNCTION Generalized sum_impulses(ContactWorkspace workspace, int frame, int round) {
    const int first = get_first_link(workspace, frame),
              end = first + load_frame_int(workspace, frame, FRAME_LINK_COUNT);
    Generalized sum;
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++)
        sum.values[k] = 0.0f;
    int active_count = 0, is_disturbed = 0;
    for (int word = first; word < end; word++) {
        const int link = load_int(workspace.words, word), pair = link >> 1,
                  status = load_pair_int(workspace, pair, PAIR_STATUS);
        active_count += load_pair_int(workspace, pair, PAIR_IS_ACTIVE);
        if ((status >> 1) != round)
            continue;
        is_disturbed = is_disturbed | (status & 1);
        const float is_partner = to_float(link & 1), sign = 1.0f - 2.0f * is_partner;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const int next = (axis + 1) % 3, last = (axis + 2) % 3;
            sum.values[axis] += sign * load_pair_float(workspace, pair, PAIR_IMPULSE + axis);
            sum.values[3 + axis] +=
                sign * load_pair_float(workspace, pair, PAIR_IMPULSE + 3 + axis) +
                is_partner * (load_pair_float(workspace, pair, PAIR_OFFSET + next) *
                                  load_pair_float(workspace, pair, PAIR_IMPULSE + last) -
                              load_pair_float(workspace, pair, PAIR_OFFSET + last) *
                                  load_pair_float(workspace, pair, PAIR_IMPULSE + next));
        }
    }
    store_frame_int(workspace, frame, FRAME_ACTIVE_COUNT, active_count);
    if (is_disturbed != 0)
        store_frame_int(workspace, frame, FRAME_DISTURBED_ROUND, round);
    return sum;
}

KERNEL_FUNCTION void store_body_word(Array table, int body, int word, float value) {
    store_float(table, body * BODY_WORD_COUNT + word, first_lane(flush_tiny(splat(value))));
}

KERNEL_FUNCTION void store_cache(const SolveContacts *args, int frame) {
    const ContactWorkspace workspace = args->workspace;
    const int body = frame - FIRST_BODY_FRAME, first = get_first_link(workspace, frame),
              end = first + load_frame_int(workspace, frame, FRAME_LINK_COUNT);
    const float arm_scale = KEY_ARM_SCALE / load_frame_float(workspace, frame, FRAME_RADIUS);
    int entry = BODY_CONTACT_CACHE;
    for (int link_word = first; link_word < end; link_word++) {
        const int link = load_int(workspace.words, link_word), pair = link >> 1;
        if ((link & 1) != 0)
            break;

        int word = PAIR_CONTACTS - CONTACT_WORD_COUNT;
        for (int slots = load_pair_int(workspace, pair, PAIR_SLOTS);
             slots != 0 && entry < BODY_CONTACT_CACHE + CONTACT_CACHE_SIZE; slots = slots >> 1) {
            word += CONTACT_WORD_COUNT;
            if (load_pair_float(workspace, pair, word + CONTACT_NORMAL_FORCE) <= 0.0f)
                continue;
            int key = 2 * ((load_pair_int(workspace, pair, PAIR_PARTNER) & KEY_PARTNER_MASK) +
                           KEY_MARKER) +
                      load_pair_int(workspace, pair, PAIR_IS_IMPACT);
            UNROLLED
            for (int k = 0; k < 3; k++) {
                const int axis = 2 - k;
                const float arm = load_pair_float(workspace, pair, word + CONTACT_ARM + axis);
                key = (key << KEY_ARM_BITS) +
                      to_int(first_lane(clamp_real(splat(arm * arm_scale + 32.0f), 0.0f, 63.0f)));
                store_body_word(args->table, body, entry + 1 + axis,
                                load_pair_float(workspace, pair, word + CONTACT_FORCE + axis));
            }
            store_int(args->table, body * BODY_WORD_COUNT + entry, key);
            entry += CACHE_ENTRY_SIZE;
        }
    }
    if (entry < BODY_CONTACT_CACHE + CONTACT_CACHE_SIZE)
        store_int(args->table, body * BODY_WORD_COUNT + entry, 0);
}

// Replacing the last step's force by the warm impulses is a small correction, unless a contact has
// vanished. The fluid has then shared the force's impulse, and taking it all from a light body
// would throw it. This returns the fraction of the correction `change` to apply.
KERNEL_FUNCTION float limit_correction(const SolveContacts *args, int frame, Generalized change) {
    const float radius = load_frame_float(args->workspace, frame, FRAME_RADIUS);
    float change_squared = 1e-30f, speed_squared = 0.0f;
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        const float length = 1.0f + to_float(k / 3) * (0.5f * radius - 1.0f),
                    speed =
                        length * load_frame_float(args->workspace, frame, FRAME_DRIFT_VELOCITY + k);
        change_squared += length * change.values[k] * length * change.values[k];
        speed_squared += speed * speed;
    }
    const Real limit = 3.0f * args->gravity * args->interval + sqrt_real(splat(speed_squared));
    return first_lane(min_real(limit / sqrt_real(splat(change_squared)), splat(1.0f)));
}

KERNEL_FUNCTION void apply_impulse(const SolveContacts *args, int frame, int round,
                                   Generalized impulse) {
    const ContactWorkspace workspace = args->workspace;
    const int body = frame - FIRST_BODY_FRAME;
    Generalized change;
    UNROLLED
    for (int row = 0; row < DOF_COUNT; row++)
        change.values[row] = 0.0f;
    UNROLLED
    for (int column = 0; column < DOF_COUNT; column++) {
        float component = impulse.values[column];
        if (round == SETUP_ROUND)
            component -=
                args->interval * load_body_float(args->table, body, BODY_CONTACT_FORCE + column);
        UNROLLED
        for (int row = 0; row < DOF_COUNT; row++)
            change.values[row] +=
                component *
                load_body_float(args->table, body, BODY_RESPONSE + column * DOF_COUNT + row);
    }
    float fraction = 1.0f;
    if (round == SETUP_ROUND)
        fraction = limit_correction(args, frame, change);
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        const int word = get_frame_word(workspace, frame, FRAME_VELOCITY + k);
        const float velocity = load_float(workspace.words, word) + fraction * change.values[k];
        store_float(workspace.words, word, velocity);
        if (round > args->store_round)
            store_body_word(args->table, body, BODY_PUSH + k,
                            velocity - load_body_float(args->table, body, BODY_VELOCITY + k));
    }
}

KERNEL_FUNCTION void update_body(const SolveContacts *args, int frame, int round) {
    const ContactWorkspace workspace = args->workspace;
    const int body = frame - FIRST_BODY_FRAME;
    if (round != SETUP_ROUND && round != args->store_round &&
        load_frame_int(workspace, frame, FRAME_UPDATED_ROUND) != round)
        return;
    if (load_frame_float(workspace, frame, FRAME_RANK) == STATIC_RANK)
        return;
    if (round == SETUP_ROUND)
        link_pairs(workspace, frame);
    const Generalized sum = sum_impulses(workspace, frame, round);
    if (round != args->store_round) {
        apply_impulse(args, frame, round, sum);
        return;
    }
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++) {
        store_body_word(args->table, body, BODY_VELOCITY + k,
                        load_frame_float(workspace, frame, FRAME_VELOCITY + k));
        store_body_word(args->table, body, BODY_CONTACT_FORCE + k, sum.values[k]);
        store_body_word(args->table, body, BODY_PUSH + k, 0.0f);
    }
    store_body_word(args->table, body, BODY_PUSH_DURATION, workspace.dt);
    store_cache(args, frame);
}
