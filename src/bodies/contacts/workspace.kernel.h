// Access to the frames and the pairs of the contact solver's workspace.
#pragma once

#include "bodies/contacts/contacts_kernels.h"
#include "bodies/table.kernel.h"

KERNEL_FUNCTION Vector3 get_zero_vector(void) {
    return splat_vector(0.0f, 0.0f, 0.0f);
}

KERNEL_FUNCTION Vector3 get_vector_sum(Vector3 u, Vector3 v) {
    return make_vector(u.xyz[0] + v.xyz[0], u.xyz[1] + v.xyz[1], u.xyz[2] + v.xyz[2]);
}

KERNEL_FUNCTION Vector3 get_vector_difference(Vector3 u, Vector3 v) {
    return make_vector(u.xyz[0] - v.xyz[0], u.xyz[1] - v.xyz[1], u.xyz[2] - v.xyz[2]);
}

KERNEL_FUNCTION Real get_vector_length(Vector3 v) {
    return sqrt_real(dot_vectors(v, v));
}

// 1 or -1.
KERNEL_FUNCTION Real get_unit_sign(Real x) {
    return select_real(x < 0.0f, splat(-1.0f), splat(1.0f));
}

KERNEL_FUNCTION Vector3 get_point_velocity(Vector6 velocity, Vector3 arm) {
    return get_vector_sum(velocity.linear, cross_vectors(velocity.angular, arm));
}

// ---- Frames ----

KERNEL_FUNCTION int get_frame_word(ContactWorkspace workspace, int frame, int plane) {
    return WORKSPACE_FRAMES + plane * workspace.pitch + frame;
}

KERNEL_FUNCTION float load_frame_float(ContactWorkspace workspace, int frame, int plane) {
    return load_float(workspace.words, get_frame_word(workspace, frame, plane));
}

KERNEL_FUNCTION int load_frame_int(ContactWorkspace workspace, int frame, int plane) {
    return load_int(workspace.words, get_frame_word(workspace, frame, plane));
}

KERNEL_FUNCTION void store_frame_int(ContactWorkspace workspace, int frame, int plane, int value) {
    store_int(workspace.words, get_frame_word(workspace, frame, plane), value);
}

KERNEL_FUNCTION Real gather_frame(ContactWorkspace workspace, Ints frames, int plane) {
    return gather(workspace.words, frames + get_frame_word(workspace, 0, plane));
}

KERNEL_FUNCTION Ints gather_frame_ints(ContactWorkspace workspace, Ints frames, int plane) {
    return to_bits(gather_frame(workspace, frames, plane));
}

KERNEL_FUNCTION Vector3 gather_frame_vector(ContactWorkspace workspace, Ints frames, int plane) {
    return make_vector(gather_frame(workspace, frames, plane),
                       gather_frame(workspace, frames, plane + 1),
                       gather_frame(workspace, frames, plane + 2));
}

KERNEL_FUNCTION Vector6 gather_frame_velocity(ContactWorkspace workspace, Ints frames, int plane) {
    return (Vector6){gather_frame_vector(workspace, frames, plane),
                     gather_frame_vector(workspace, frames, plane + 3)};
}

KERNEL_FUNCTION int get_first_link(ContactWorkspace workspace, int frame) {
    return workspace.first_link_word + load_frame_int(workspace, frame, FRAME_FIRST_PAIR) +
           load_frame_int(workspace, frame, FRAME_FIRST_PAIR + 1);
}

// The multiple of `period` that is nearest to `offset`. It is an odd function.
KERNEL_FUNCTION Real round_to_period(Real offset, float period) {
    return period * to_real(round_to_ints(clamp_real(offset / period, -1e6f, 1e6f)));
}

// ---- Pairs ----

KERNEL_FUNCTION int get_pair_word(ContactWorkspace workspace, int pair, int word) {
    const int lane = pair & (PAIRS_PER_BLOCK - 1);
    return workspace.first_pair_word + (pair - lane) * PAIR_WORD_COUNT + lane +
           word * PAIRS_PER_BLOCK;
}

KERNEL_FUNCTION int get_contact_word(int slot, int word) {
    return PAIR_CONTACTS + slot * CONTACT_WORD_COUNT + word;
}

// Consecutive pairs, one in each lane. A lane past the last pair has frame 0 twice.
typedef struct PairLanes {
    Array words;
    int first_word;
    Mask exists;
    Ints owners, partners;
} PairLanes;

KERNEL_FUNCTION int get_pair_count(ContactWorkspace workspace) {
    return load_int(workspace.words, WORKSPACE_PAIR_COUNT);
}

KERNEL_FUNCTION PairLanes locate_pairs(ContactWorkspace workspace, int first) {
    const int word = get_pair_word(workspace, first, 0);
    const Mask exists = iota(first) < get_pair_count(workspace);
    const Ints owners = load_ints(workspace.words, word + PAIR_OWNER * PAIRS_PER_BLOCK),
               partners = load_ints(workspace.words, word + PAIR_PARTNER * PAIRS_PER_BLOCK);
    return (PairLanes){workspace.words, word, exists, select_ints(exists, owners, splat_int(0)),
                       select_ints(exists, partners, splat_int(0))};
}

KERNEL_FUNCTION Real load_pair_word(PairLanes pairs, int word) {
    return load(pairs.words, pairs.first_word + word * PAIRS_PER_BLOCK);
}

KERNEL_FUNCTION Ints load_pair_ints(PairLanes pairs, int word) {
    return load_ints(pairs.words, pairs.first_word + word * PAIRS_PER_BLOCK);
}

KERNEL_FUNCTION Vector3 load_pair_vector(PairLanes pairs, int word) {
    return make_vector(load_pair_word(pairs, word), load_pair_word(pairs, word + 1),
                       load_pair_word(pairs, word + 2));
}

KERNEL_FUNCTION void store_pair_word(PairLanes pairs, int word, Real value) {
    store(pairs.words, pairs.first_word + word * PAIRS_PER_BLOCK, value);
}

KERNEL_FUNCTION void store_pair_ints(PairLanes pairs, int word, Ints value) {
    store_ints(pairs.words, pairs.first_word + word * PAIRS_PER_BLOCK, value);
}

KERNEL_FUNCTION void store_pair_vector(PairLanes pairs, int word, Vector3 value) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_pair_word(pairs, word + axis, value.xyz[axis]);
}

// A GPU has one lane, and so does not load the old value.
KERNEL_FUNCTION void update_pair_ints(PairLanes pairs, int word, Ints value, Mask mask) {
    if (LANES > 1)
        store_pair_ints(pairs, word, select_ints(mask, value, load_pair_ints(pairs, word)));
    else if (any_lane(mask))
        store_pair_ints(pairs, word, value);
}

KERNEL_FUNCTION void update_pair_vector(PairLanes pairs, int word, Vector3 value, Mask mask) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        update_pair_ints(pairs, word + axis, to_bits(value.xyz[axis]), mask);
}

KERNEL_FUNCTION Mask has_slot(Ints slots, int slot) {
    return (slots & (1 << slot)) != 0;
}

// ---- The narrow phase ----

typedef struct Axes {
    Vector3 rows[3];
} Axes;

KERNEL_FUNCTION Vector3 project_on_axes(Axes axes, Vector3 vector) {
    return make_vector(dot_vectors(axes.rows[0], vector), dot_vectors(axes.rows[1], vector),
                       dot_vectors(axes.rows[2], vector));
}

KERNEL_FUNCTION Vector3 combine_axes(Axes axes, Vector3 local) {
    return add_scaled_vector(
        add_scaled_vector(scale_vector(axes.rows[0], local.xyz[0]), axes.rows[1], local.xyz[1]),
        axes.rows[2], local.xyz[2]);
}

// A shape's box. Its origin is relative to the pivot of the pair's owner.
typedef struct PosedBox {
    Vector3 origin, low, high;
    Axes axes;
} PosedBox;

KERNEL_FUNCTION PosedBox gather_box(ContactWorkspace workspace, Ints frames, Vector3 origin) {
    PosedBox box;
    box.origin = origin;
    box.low = gather_frame_vector(workspace, frames, FRAME_LOW);
    box.high = gather_frame_vector(workspace, frames, FRAME_HIGH);
    for (int row = 0; row < 3; row++)
        box.axes.rows[row] = gather_frame_vector(workspace, frames, FRAME_AXES + 3 * row);
    return box;
}

typedef struct PairPose {
    Vector3 owner_origin, partner_origin, partner_pivot; // from the owner's pivot
    Real margin; // contacts with a greater gap cannot close within the step
} PairPose;

KERNEL_FUNCTION PairPose gather_pair_pose(ContactWorkspace workspace, PairLanes pairs) {
    PairPose pose;
    Real speed_squared = splat(0.0f);
    for (int axis = 0; axis < 3; axis++) {
        Real offset = gather_frame(workspace, pairs.partners, FRAME_ORIGIN + axis) -
                      gather_frame(workspace, pairs.owners, FRAME_ORIGIN + axis);
        if (workspace.periods[axis] > 0.0f)
            offset -=
                round_to_period(gather_frame(workspace, pairs.partners, FRAME_CENTER + axis) -
                                    gather_frame(workspace, pairs.owners, FRAME_CENTER + axis),
                                workspace.periods[axis]);
        offset += gather_frame(workspace, pairs.partners, FRAME_ORIGIN_FRACTION + axis) -
                  gather_frame(workspace, pairs.owners, FRAME_ORIGIN_FRACTION + axis);
        pose.owner_origin.xyz[axis] = -gather_frame(workspace, pairs.owners, FRAME_PIVOT + axis);
        pose.partner_origin.xyz[axis] = offset + pose.owner_origin.xyz[axis];
        pose.partner_pivot.xyz[axis] = pose.partner_origin.xyz[axis] +
                                       gather_frame(workspace, pairs.partners, FRAME_PIVOT + axis);
        const Real velocity = gather_frame(workspace, pairs.partners, FRAME_VELOCITY + axis) -
                              gather_frame(workspace, pairs.owners, FRAME_VELOCITY + axis);
        speed_squared += velocity * velocity;
    }
    pose.margin = gather_frame(workspace, pairs.owners, FRAME_MARGIN) +
                  gather_frame(workspace, pairs.partners, FRAME_MARGIN) +
                  workspace.dt * sqrt_real(speed_squared);
    return pose;
}

typedef struct Contact {
    Vector3 arm, normal;
    Real gap;
} Contact;

KERNEL_FUNCTION void store_contact(PairLanes pairs, int slot, Contact contact, Mask mask) {
    update_pair_vector(pairs, get_contact_word(slot, CONTACT_ARM), contact.arm, mask);
    update_pair_vector(pairs, get_contact_word(slot, CONTACT_NORMAL), contact.normal, mask);
    update_pair_ints(pairs, get_contact_word(slot, CONTACT_GAP), to_bits(contact.gap), mask);
}
