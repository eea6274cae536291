// The constants and accessors that the passes of the contact solver share.
#pragma once

#include "bodies/contacts/workspace.kernel.h"

// Lengths are relative to PAIR_SIZE, and the slop to the owner's thickness if that is less.
static const float SLOP = 0.003f;    // a gap or a penetration that counts as touching
static const float MAX_PUSH = 0.25f; // in one step
static const float PUSH_RATE = 0.5f; // the fraction of a penetration that one step removes
static const float MIN_BOUNCE_TRAVEL = 1e-3f;
static const float TOLERANCE = 3e-5f; // of the travel in one step

// Velocities are relative to that which gravity gives in a step. A pair with a light load, as
// between floating bodies, supports nothing that could sway, and so converges less far.
static const float MIN_BOUNCE_SPEED = 3.0f;
static const float MAX_TOLERANCE = 0.003f;
static const float LIGHT_LOAD = 0.5f;
static const float LIGHT_LOAD_TOLERANCE = 0.03f; // times the round

// A body's mass is divided by this times the number of its pairs. The iteration is stable above
// 0.75.
static const float SPLIT_PER_PAIR = 0.8f;

// An entry of BODY_CONTACT_CACHE is a key, which is 0 after the last one, and a force. The key has
// the quantized arm, PAIR_IS_IMPACT, the partner's low bits, and a bit that makes it a normal
// float.
enum {
    CACHE_ENTRY_SIZE = 4,
    CONTACT_CACHE_SIZE = 64,
    KEY_ARM_BITS = 6,
    KEY_ARM_MASK = 63,
    KEY_IMPACT_SHIFT = 18,
    KEY_PARTNER_SHIFT = 19,
    KEY_PARTNER_MASK = 1023,
    KEY_MARKER = 1024
};
static const float KEY_ARM_SCALE = 31.5f;

// The linear response is taken as diagonal within a sweep. Bodies receive the exact one.
typedef struct Response {
    Vector3 linear, angular, products;
} Response;

KERNEL_FUNCTION Response load_response(PairLanes pairs, int side) {
    const int word = PAIR_RESPONSES + side * RESPONSE_WORD_COUNT;
    return (Response){load_pair_vector(pairs, word), load_pair_vector(pairs, word + 3),
                      load_pair_vector(pairs, word + 6)};
}

KERNEL_FUNCTION Ints load_slots(PairLanes pairs) {
    return select_ints(pairs.exists, load_pair_ints(pairs, PAIR_SLOTS), splat_int(0));
}

KERNEL_FUNCTION bool has_slot_from(Ints slots, int slot) {
    return any_lane(slots >= (1 << slot));
}
