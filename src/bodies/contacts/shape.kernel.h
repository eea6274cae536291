// Signed distances to a shape in each lane, and the reduction of many contacts to a few.
#pragma once

#include "bodies/contacts/workspace.kernel.h"

static const float NO_SCORE = 1e30f;

// ---- Shapes ----

typedef struct PosedShape {
    PosedBox box;
    Ints type, first_node_word, node_count, sample_counts[3];
} PosedShape;

KERNEL_FUNCTION PosedShape gather_shape(ContactWorkspace workspace, Array geometry, Ints frames,
                                        Vector3 origin) {
    const Ints header = gather_frame_ints(workspace, frames, FRAME_SHAPE);
    PosedShape shape;
    shape.box = gather_box(workspace, frames, origin);
    shape.type = gather_frame_ints(workspace, frames, FRAME_TYPE);
    shape.first_node_word = header + SHAPE_HEADER_SIZE;
    shape.node_count = to_bits(gather(geometry, header + SHAPE_NODE_COUNT));
    for (int axis = 0; axis < 3; axis++)
        shape.sample_counts[axis] = to_bits(gather(geometry, header + SHAPE_SAMPLE_COUNTS + axis));
    return shape;
}

KERNEL_FUNCTION Vector3 gather_node_vector(Array geometry, Ints words) {
    return make_vector(gather(geometry, words), gather(geometry, words + 1),
                       gather(geometry, words + 2));
}

KERNEL_FUNCTION Vector3 transform_point(PosedBox box, Vector3 local) {
    return get_vector_sum(box.origin, combine_axes(box.axes, local));
}

typedef struct Distance {
    Real value, lower_bound;
    Real slope_squared; // of the samples: it is less than 1 where two surfaces are equally near
    Vector3 normal;
} Distance;

// Trilinear interpolation at `point`, which is inside the shape's box.
KERNEL_FUNCTION Distance interpolate_distance(PosedShape shape, Array geometry, Vector3 point,
                                              Mask is_active) {
    Ints first = shape.first_node_word + shape.node_count * NODE_WORD_COUNT, stride = splat_int(1);
    Ints strides[3];
    Vector3 weights, scales;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints count = shape.sample_counts[axis];
        Real low = shape.box.low.xyz[axis];
        if (axis == 0)
            low = zero_unless(shape.type != COLLIDER_PROFILE, low);
        scales.xyz[axis] = to_real(count - 1) / (shape.box.high.xyz[axis] - low);
        const Real coordinate = clamp_real((point.xyz[axis] - low) * scales.xyz[axis], 0.0f, 1e6f);
        const Ints lower = max_ints(min_ints(floor_to_ints(coordinate), count - 2), splat_int(0));
        weights.xyz[axis] = coordinate - to_real(lower);
        strides[axis] = select_ints(is_active & (count > 1), stride, splat_int(0));
        first += lower * strides[axis];
        stride *= count;
    }
    Real values[2], slopes_x[2], slopes_y[2];
    UNROLLED
    for (int layer = 0; layer < 2; layer++) {
        const Ints south = first + layer * strides[2], north = south + strides[1];
        const Real south_west = gather(geometry, south), north_west = gather(geometry, north),
                   south_slope = gather(geometry, south + strides[0]) - south_west,
                   north_slope = gather(geometry, north + strides[0]) - north_west;
        const Real south_value = south_west + weights.xyz[0] * south_slope;
        slopes_x[layer] = lerp(south_slope, north_slope, weights.xyz[1]);
        slopes_y[layer] = north_west + weights.xyz[0] * north_slope - south_value;
        values[layer] = south_value + weights.xyz[1] * slopes_y[layer];
    }
    const Real value = lerp(values[0], values[1], weights.xyz[2]);
    const Vector3 gradient =
        make_vector(scales.xyz[0] * lerp(slopes_x[0], slopes_x[1], weights.xyz[2]),
                    scales.xyz[1] * lerp(slopes_y[0], slopes_y[1], weights.xyz[2]),
                    scales.xyz[2] * (values[1] - values[0]));
    return (Distance){value, value, dot_vectors(gradient, gradient), normalize_vector(gradient)};
}

KERNEL_FUNCTION Vector3 clamp_to_box(PosedBox box, Vector3 local) {
    Vector3 clamped;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        clamped.xyz[axis] =
            min_real(max_real(local.xyz[axis], box.low.xyz[axis]), box.high.xyz[axis]);
    return clamped;
}

// Where the lower bound is at least `limit`, only it is valid. Beyond the samples, the nearest
// point of their box gives a closest point and a tangent plane. The foot on that plane gives a
// second closest point, which is exact for a face or an edge; it is found within `contact_limit`.
KERNEL_FUNCTION Distance compute_distance(PosedShape shape, Array geometry, Vector3 point,
                                          Real limit, Real contact_limit) {
    const Vector3 local =
        project_on_axes(shape.box.axes, get_vector_difference(point, shape.box.origin));
    const Mask is_profile = shape.type == COLLIDER_PROFILE,
               is_sphere = shape.type == COLLIDER_SPHERE;
    const Real radius = sqrt_real(local.xyz[0] * local.xyz[0] + local.xyz[2] * local.xyz[2]);
    const Vector3 section =
        select_vector(is_profile, make_vector(radius, local.xyz[1], splat(0.0f)), local);
    Vector3 nearest = clamp_to_box(shape.box, section), normal = get_zero_vector();
    Real inside = splat(-NO_SCORE);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real low = shape.box.low.xyz[axis], high = shape.box.high.xyz[axis],
                   below = low - section.xyz[axis], above = section.xyz[axis] - high;
        Vector3 face_normal = get_zero_vector();
        face_normal.xyz[axis] = get_unit_sign(above - below);
        normal = select_vector(max_real(below, above) > inside, face_normal, normal);
        inside = max_real(max_real(below, above), inside);
    }
    Vector3 offset = select_vector(is_sphere, local, get_vector_difference(section, nearest));
    const Real rounding = zero_unless(is_sphere, shape.box.high.xyz[0]);
    Real bound = get_vector_length(offset) - rounding;
    const Mask is_outside = dot_vectors(offset, offset) > 1e-12f,
               is_sampled = (shape.type >= COLLIDER_GRID) & (bound < limit);
    Mask needs_sample = is_sampled;
    Real slope_squared = splat(1.0f);
    for (int pass = 0; pass < 2 && any_lane(needs_sample); pass++) {
        const Distance sampled = interpolate_distance(shape, geometry, nearest, needs_sample);
        const Real clearance = positive_part(sampled.value);
        const Vector3 candidate =
            add_scaled_vector(get_vector_difference(section, nearest), sampled.normal, clearance);
        if (pass > 0) {
            offset = select_vector(
                needs_sample & (dot_vectors(candidate, candidate) < dot_vectors(offset, offset)),
                candidate, offset);
            break;
        }
        offset = select_vector(is_sampled, candidate, offset);
        bound = select_real(is_sampled, sqrt_real(bound * bound + clearance * clearance), bound);
        normal = select_vector(is_sampled & (sampled.value > inside), sampled.normal, normal);
        inside = select_real(is_sampled, max_real(sampled.value, inside), inside);
        slope_squared = select_real(is_sampled, sampled.slope_squared, slope_squared);
        needs_sample = is_sampled & is_outside & (bound < contact_limit);
        nearest =
            clamp_to_box(shape.box, add_scaled_vector(section, sampled.normal,
                                                      -dot_vectors(candidate, sampled.normal)));
    }
    const Real length = get_vector_length(offset);
    normal = select_vector(is_outside, scale_vector(offset, 1.0f / (length + 1e-20f)), normal);
    const Real scale = normal.xyz[0] / (radius + 1e-20f);
    normal = select_vector(
        is_profile, make_vector(scale * local.xyz[0], normal.xyz[1], scale * local.xyz[2]), normal);
    return (Distance){select_real(is_outside, length - rounding, inside), bound, slope_squared,
                      combine_axes(shape.box.axes, normal)};
}

// ---- Manifolds ----

// Slot 0 keeps the contact that would be deepest after the step. Each other slot keeps the one that
// would touch first if the owner were slightly tilted in its direction, so together they span the
// region of contact.
typedef struct Manifold {
    Real scores[MAX_PAIR_CONTACTS];
} Manifold;

static const float MANIFOLD_TILT = 0.02f; // rad

KERNEL_FUNCTION Manifold make_empty_manifold(void) {
    Manifold manifold;
    for (int slot = 0; slot < MAX_PAIR_CONTACTS; slot++)
        manifold.scores[slot] = splat(NO_SCORE);
    return manifold;
}

// The directions are the diagonals of the owner's axes, skewed so that no two have the same
// projection on a coordinate plane. `travel` is the owner's, relative to the partner.
KERNEL_FUNCTION Manifold add_contact(Manifold manifold, PairLanes pairs, Axes owner_axes,
                                     Contact contact, Vector3 travel, Mask exists) {
    const Vector3 tilt =
        scale_vector(project_on_axes(owner_axes, contact.arm), splat(MANIFOLD_TILT));
    const Real final_gap = contact.gap + min_real(dot_vectors(travel, contact.normal), splat(0.0f));
    Manifold result = manifold;
    for (int slot = 0; slot < MAX_PAIR_CONTACTS; slot++) {
        const float x = to_float(2 * (slot & 1) - 1), y = to_float((slot & 2) - 1),
                    z = to_float(((slot >> 1) & 2) - 1), skew = 0.35f * x * y * z;
        Real score = final_gap;
        if (slot > 0)
            score =
                positive_part(final_gap) +
                dot_vectors(tilt, splat_vector(x * (0.65f + skew), y * 0.55f, z * (0.65f - skew)));
        const Mask is_better = exists & (score < manifold.scores[slot]);
        result.scores[slot] = select_real(is_better, score, manifold.scores[slot]);
        if (any_lane(is_better))
            store_contact(pairs, slot, contact, is_better);
    }
    return result;
}

// Stores the slots of the lanes in `mask`, without those that repeat an earlier one.
KERNEL_FUNCTION void finish_manifold(Manifold manifold, PairLanes pairs, Real radius, Mask mask) {
    Ints slots = splat_int(0);
    for (int slot = 0; slot < MAX_PAIR_CONTACTS; slot++)
        slots += select_ints(manifold.scores[slot] < NO_SCORE, splat_int(1 << slot), splat_int(0));
    for (int slot = 1; slot < MAX_PAIR_CONTACTS && any_lane(slots != 0); slot++) {
        const Vector3 arm = load_pair_vector(pairs, get_contact_word(slot, CONTACT_ARM)),
                      normal = load_pair_vector(pairs, get_contact_word(slot, CONTACT_NORMAL));
        for (int other = 0; other < slot; other++) {
            const Vector3 offset = get_vector_difference(
                arm, load_pair_vector(pairs, get_contact_word(other, CONTACT_ARM)));
            const Real cosine = dot_vectors(
                normal, load_pair_vector(pairs, get_contact_word(other, CONTACT_NORMAL)));
            slots = select_ints(has_slot(slots, other) & (cosine > 0.95f) &
                                    (dot_vectors(offset, offset) < 1e-4f * radius * radius),
                                slots & (-1 - (1 << slot)), slots);
        }
    }
    update_pair_ints(pairs, PAIR_SLOTS, slots, mask);
}
