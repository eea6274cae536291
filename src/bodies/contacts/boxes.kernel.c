// The contacts of two boxes, with one pair in each lane. The separating axis test gives the normal.
// The two faces that are most nearly perpendicular to it are clipped against each other along it,
// which also finds the point at which two edges cross.
#include "bodies/contacts/workspace.kernel.h"

enum { CANDIDATE_COUNT = 12, BOX_CONTACT_COUNT = 4 };

static const float NO_GAP = 1e30f;
static const float MAX_SIZE_RATIO = 64.0f;   // a larger partner is clipped, to keep its precision
static const float EDGE_TOLERANCE = 1.0005f; // keeps edges that coincide

// In the axes of the owner's box, from its center.
typedef struct Cuboid {
    Vector3 center, half_extents;
    Axes axes;
} Cuboid;

KERNEL_FUNCTION Cuboid transform_partner(PosedBox owner, PosedBox partner) {
    const Vector3 offset = get_vector_difference(owner.origin, partner.origin),
                  local = project_on_axes(partner.axes, offset);
    const Real reach = MAX_SIZE_RATIO * get_vector_length(owner.high);
    Cuboid cuboid;
    Vector3 center;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real nearest =
            min_real(max_real(local.xyz[axis], partner.low.xyz[axis]), partner.high.xyz[axis]);
        const Real low = max_real(partner.low.xyz[axis], nearest - reach),
                   high = min_real(partner.high.xyz[axis], nearest + reach);
        center.xyz[axis] = 0.5f * (low + high) - local.xyz[axis];
        cuboid.half_extents.xyz[axis] = 0.5f * (high - low);
        cuboid.axes.rows[axis] = project_on_axes(owner.axes, partner.axes.rows[axis]);
    }
    cuboid.center = combine_axes(cuboid.axes, center);
    return cuboid;
}

KERNEL_FUNCTION Real project_extents(Vector3 half_extents, Vector3 direction) {
    return dot_vectors(half_extents,
                       make_vector(abs_real(direction.xyz[0]), abs_real(direction.xyz[1]),
                                   abs_real(direction.xyz[2])));
}

typedef struct Separation {
    Vector3 direction; // of either sign
    Real gap;
} Separation;

KERNEL_FUNCTION Separation select_wider_gap(Separation best, Vector3 direction, Real gap) {
    return (Separation){select_vector(gap > best.gap, direction, best.direction),
                        max_real(gap, best.gap)};
}

// The partner's faces are preferred to the owner's, and both to edges.
KERNEL_FUNCTION Separation find_separation(Cuboid owner, Cuboid partner) {
    const Vector3 a = owner.half_extents, b = partner.half_extents;
    const Real bias = 1e-3f * min_real(min_real(a.xyz[0], a.xyz[1]), a.xyz[2]);
    Separation best = (Separation){owner.center, splat(-NO_GAP)};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const Vector3 row = partner.axes.rows[i],
                      column = make_vector(partner.axes.rows[0].xyz[i], partner.axes.rows[1].xyz[i],
                                           partner.axes.rows[2].xyz[i]);
        best = select_wider_gap(best, row,
                                abs_real(dot_vectors(partner.center, row)) - b.xyz[i] -
                                    project_extents(a, row));
        best = select_wider_gap(best, owner.axes.rows[i],
                                abs_real(partner.center.xyz[i]) - project_extents(b, column) -
                                    a.xyz[i] - bias);
    }
    for (int j = 0; j < 3; j++) {
        const int next_j = (j + 1) % 3, last_j = (j + 2) % 3;
        UNROLLED
        for (int i = 0; i < 3; i++) {
            const int next = (i + 1) % 3, last = (i + 2) % 3;
            Vector3 direction = get_zero_vector();
            direction.xyz[next] = -partner.axes.rows[j].xyz[last];
            direction.xyz[last] = partner.axes.rows[j].xyz[next];
            const Real u = direction.xyz[next], v = direction.xyz[last],
                       length_squared = u * u + v * v,
                       scale = 1.0f / sqrt_real(length_squared + 1e-20f);
            const Real gap = abs_real(u * partner.center.xyz[next] + v * partner.center.xyz[last]) -
                             (a.xyz[next] * abs_real(u) + a.xyz[last] * abs_real(v)) -
                             (b.xyz[next_j] * abs_real(partner.axes.rows[last_j].xyz[i]) +
                              b.xyz[last_j] * abs_real(partner.axes.rows[next_j].xyz[i]));
            best = select_wider_gap(
                best, scale_vector(direction, scale),
                select_real(length_squared > 1e-3f, gap * scale - 10.0f * bias, splat(-NO_GAP)));
        }
    }
    return best;
}

// The points center + s u + t v, for s and t in [-1, 1].
typedef struct BoxFace {
    Vector3 center, u, v;
} BoxFace;

// The face whose outward normal is nearest to `direction`.
KERNEL_FUNCTION BoxFace find_face(Cuboid box, Vector3 direction) {
    const Vector3 cosines = project_on_axes(box.axes, direction);
    BoxFace face = (BoxFace){box.center, box.center, box.center};
    Real max_cosine = splat(-1.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        const Mask is_nearer = abs_real(cosines.xyz[axis]) > max_cosine;
        max_cosine = max_real(abs_real(cosines.xyz[axis]), max_cosine);
        face.center = select_vector(
            is_nearer,
            add_scaled_vector(box.center, box.axes.rows[axis],
                              get_unit_sign(cosines.xyz[axis]) * box.half_extents.xyz[axis]),
            face.center);
        face.u = select_vector(
            is_nearer, scale_vector(box.axes.rows[next], box.half_extents.xyz[next]), face.u);
        face.v = select_vector(
            is_nearer, scale_vector(box.axes.rows[last], box.half_extents.xyz[last]), face.v);
    }
    return face;
}

// Expresses `face` in the coordinates s and t of `base`, and in the gap along `normal`.
KERNEL_FUNCTION BoxFace project_face(BoxFace face, BoxFace base, Vector3 normal) {
    Axes inverse;
    inverse.rows[0] = cross_vectors(base.v, normal);
    inverse.rows[1] = cross_vectors(normal, base.u);
    inverse.rows[2] = cross_vectors(base.u, base.v);
    const Real scale = 1.0f / dot_vectors(inverse.rows[2], normal);
    return (BoxFace){
        scale_vector(project_on_axes(inverse, get_vector_difference(face.center, base.center)),
                     scale),
        scale_vector(project_on_axes(inverse, face.u), scale),
        scale_vector(project_on_axes(inverse, face.v), scale)};
}

KERNEL_FUNCTION Real invert_nonzero(Real x) {
    return 1.0f / select_real(abs_real(x) < 1e-12f, splat(1e-12f), x);
}

// Each is s, t and the gap, which is NO_GAP if it does not exist.
typedef struct Candidates {
    Vector3 points[CANDIDATE_COUNT];
} Candidates;

// The vertices of the intersection of a projected face with the square [-1, 1]^2.
KERNEL_FUNCTION Candidates clip_face(BoxFace face) {
    Candidates candidates;
    const Real inverse =
        invert_nonzero(face.u.xyz[0] * face.v.xyz[1] - face.u.xyz[1] * face.v.xyz[0]);
    for (int k = 0; k < 4; k++) {
        const float first_sign = to_float(2 * (k & 1) - 1), second_sign = to_float((k & 2) - 1);
        Vector3 across = face.u, along = face.v;
        if (k >= 2) {
            across = face.v;
            along = face.u;
        }
        const Vector3 middle = add_scaled_vector(face.center, across, splat(first_sign));
        Real from = splat(-1.0f), to = splat(1.0f);
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            const Real scale = invert_nonzero(along.xyz[axis]),
                       low = (-EDGE_TOLERANCE - middle.xyz[axis]) * scale,
                       high = (EDGE_TOLERANCE - middle.xyz[axis]) * scale;
            from = max_real(from, min_real(low, high));
            to = min_real(to, max_real(low, high));
        }
        const Vector3 absent = splat_vector(0.0f, 0.0f, NO_GAP);
        candidates.points[4 + 2 * k] =
            select_vector(from <= to, add_scaled_vector(middle, along, from), absent);
        candidates.points[5 + 2 * k] =
            select_vector(from <= to, add_scaled_vector(middle, along, to), absent);

        const Real x = first_sign - face.center.xyz[0], y = second_sign - face.center.xyz[1],
                   s = (x * face.v.xyz[1] - y * face.v.xyz[0]) * inverse,
                   t = (y * face.u.xyz[0] - x * face.u.xyz[1]) * inverse;
        candidates.points[k] = make_vector(
            splat(first_sign), splat(second_sign),
            select_real(max_real(abs_real(s), abs_real(t)) <= 1.0f,
                        face.center.xyz[2] + s * face.u.xyz[2] + t * face.v.xyz[2], splat(NO_GAP)));
    }
    return candidates;
}

typedef struct Choice {
    Vector3 point;
    Real score;
} Choice;

// Maximizes weights . d + spread . d^2 over the offsets d of the candidates from `origin`.
KERNEL_FUNCTION Choice choose_candidate(Candidates candidates, Real margin, Vector3 origin,
                                        Vector3 weights, Vector3 spread) {
    Choice best = (Choice){origin, splat(-NO_GAP)};
    for (int k = 0; k < CANDIDATE_COUNT; k++) {
        const Vector3 point = candidates.points[k];
        const Real s = point.xyz[0] - origin.xyz[0], t = point.xyz[1] - origin.xyz[1],
                   score = s * (weights.xyz[0] + s * spread.xyz[0]) +
                           t * (weights.xyz[1] + t * spread.xyz[1]) + point.xyz[2] * weights.xyz[2];
        const Mask is_better = (point.xyz[2] < margin) & (score > best.score);
        best = (Choice){select_vector(is_better, point, best.point),
                        select_real(is_better, score, best.score)};
    }
    return best;
}

// Keeps the deepest candidate, the farthest from it, and the farthest on each side of their line.
// In a plane, candidates that differ only in z are equal. Returns the slots.
KERNEL_FUNCTION Ints store_manifold(PairLanes pairs, Candidates candidates, BoxFace base,
                                    Vector3 normal, Real margin, float depth_scale) {
    const Vector3 zero = get_zero_vector();
    const Vector3 metric =
        make_vector(dot_vectors(base.u, base.u), dot_vectors(base.v, base.v), splat(0.0f));
    const Real size = sqrt_real(metric.xyz[0] + metric.xyz[1]);
    Vector3 origin = zero, spread = zero,
            weights = make_vector(1e-3f * size, 7e-4f * size, splat(-1.0f));
    Real min_score = splat(-NO_GAP);
    Ints slots = splat_int(0);
    for (int slot = 0; slot < BOX_CONTACT_COUNT; slot++) {
        const Choice choice = choose_candidate(candidates, margin, origin, weights, spread);
        const Mask exists = choice.score > min_score;
        const Vector3 point = choice.point;
        const Contact contact =
            (Contact){add_scaled_vector(add_scaled_vector(base.center, base.u, point.xyz[0]),
                                        base.v, point.xyz[1]),
                      normal, point.xyz[2]};
        store_contact(pairs, slot, contact, exists);
        slots += select_ints(exists, splat_int(1 << slot), splat_int(0));
        if (slot == 0) {
            origin = point;
            weights = zero;
            spread = metric;
            min_score = 1e-5f * size * size;
        } else if (slot == 1) {
            weights = make_vector(origin.xyz[1] - point.xyz[1], point.xyz[0] - origin.xyz[0],
                                  splat(0.0f));
            spread = zero;
            min_score = splat(5e-3f);
            if (depth_scale == 0.0f || !any_lane(exists))
                break;
            weights = select_vector(exists, weights, zero);
        } else {
            weights = scale_vector(weights, splat(-1.0f));
        }
    }
    return slots;
}

// Also initializes every other pair as one without contacts.
LANE_KERNEL collide_boxes(const CollideBoxes *args, Index2 idx) {
    const ContactWorkspace workspace = args->workspace;
    const int first = idx.j * PAIRS_PER_ROW + idx.i;
    if (first >= get_pair_count(workspace))
        return;
    const PairLanes pairs = locate_pairs(workspace, first);
    const PairPose pose = gather_pair_pose(workspace, pairs);
    store_pair_vector(pairs, PAIR_OFFSET, pose.partner_pivot);
    store_pair_ints(pairs, PAIR_SLOTS, splat_int(0));
    const Mask are_boxes =
        pairs.exists & (gather_frame_ints(workspace, pairs.owners, FRAME_TYPE) == COLLIDER_BOX) &
        (gather_frame_ints(workspace, pairs.partners, FRAME_TYPE) == COLLIDER_BOX);
    if (!any_lane(are_boxes))
        return;

    const PosedBox box = gather_box(workspace, pairs.owners, pose.owner_origin);
    const Cuboid partner =
        transform_partner(box, gather_box(workspace, pairs.partners, pose.partner_origin));
    Cuboid owner = partner;
    owner.center = get_zero_vector();
    owner.half_extents = box.high;
    owner.axes.rows[0] = splat_vector(1.0f, 0.0f, 0.0f);
    owner.axes.rows[1] = splat_vector(0.0f, 1.0f, 0.0f);
    owner.axes.rows[2] = splat_vector(0.0f, 0.0f, 1.0f);
    const Separation separation = find_separation(owner, partner);
    const Mask is_near = are_boxes & (separation.gap < pose.margin);
    if (!any_lane(is_near))
        return;

    const Vector3 forward = scale_vector(
                      separation.direction,
                      get_unit_sign(dot_vectors(separation.direction, partner.center))),
                  backward = scale_vector(forward, splat(-1.0f));
    const BoxFace local = find_face(owner, forward);
    const Candidates candidates =
        clip_face(project_face(find_face(partner, backward), local, forward));
    BoxFace base = (BoxFace){get_vector_sum(box.origin, combine_axes(box.axes, local.center)),
                             combine_axes(box.axes, local.u), combine_axes(box.axes, local.v)};
    base.u.xyz[2] *= workspace.depth_scale;
    base.v.xyz[2] *= workspace.depth_scale;
    store_pair_ints(pairs, PAIR_SLOTS,
                    store_manifold(pairs, candidates, base, combine_axes(box.axes, backward),
                                   select_real(is_near, pose.margin, splat(-NO_GAP)),
                                   workspace.depth_scale));
}
