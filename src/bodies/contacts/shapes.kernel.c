// The contacts of two shapes that are not both boxes, with one pair in each lane: the nodes of each
// are tested against the signed distance of the other.
#include "bodies/contacts/shape.kernel.h"

static const float MIN_FLAT_COSINE = 0.7f;
static const float MIN_CENTER_SLOPE_SQUARED = 0.9f; // below it, a center's normal blends two walls
static const float MAX_SECOND_CONTACT_COSINE = 0.94f; // of a sphere's normals, in a corner

// One direction of a pair's test. Lanes may differ in everything but `is_owner`.
typedef struct Probe {
    PosedShape source, target;
    bool is_owner; // whether the source is
    Real margin;
    Vector3 target_center; // about which points wrap, if `wraps`
    Mask wraps;
} Probe;

typedef struct NodeResult {
    Contact contact; // the normal is that of the force on the source
    Mask is_near;    // a node of the subtree may have a contact
    Mask exists;
} NodeResult;

// The point of a node's sphere or ring that is farthest along `direction`, in the shape's axes. A
// ring that lies nearly flat, or that faces inwards, keeps the node.
KERNEL_FUNCTION Vector3 find_support_point(Vector3 position, Vector3 direction, Mask is_sphere) {
    Vector3 radial = position, projected = direction;
    radial.xyz[1] = zero_unless(is_sphere, position.xyz[1]);
    projected.xyz[1] = zero_unless(is_sphere, direction.xyz[1]);
    const Real radius = get_vector_length(radial), sine = get_vector_length(projected);
    return select_vector((sine > 0.3f) & (dot_vectors(radial, projected) > 0.5f * radius * sine),
                         add_scaled_vector(get_vector_difference(position, radial), projected,
                                           radius / (sine + 1e-20f)),
                         position);
}

// A sphere's first node is its center, which gives its exact distance. A node of a curved surface
// of revolution is tested again at its support point, so that the shape rolls smoothly.
KERNEL_FUNCTION NodeResult test_node(const CollideShapes *args, Probe probe, Ints nodes,
                                     Mask is_active) {
    const Array geometry = args->geometry;
    const PosedBox box = probe.source.box;
    const Ints words = probe.source.first_node_word + nodes * NODE_WORD_COUNT;
    const Mask is_sphere = probe.source.type == COLLIDER_SPHERE,
               is_center = is_sphere & (nodes == 0);
    const Real limit = select_real(is_active, probe.margin + gather(geometry, words + NODE_RADIUS),
                                   splat(-NO_SCORE));
    Vector3 position = gather_node_vector(geometry, words + NODE_POSITION);
    NodeResult result = (NodeResult){(Contact){position, position, limit}, is_active, is_active};
    Mask is_tested = is_active;
    for (int pass = 0; pass < 2 && any_lane(is_tested); pass++) {
        const Vector3 point = transform_point(box, position);
        Vector3 image = point;
        for (int axis = 0; axis < 3; axis++) {
            if (args->workspace.periods[axis] > 0.0f)
                image.xyz[axis] -= zero_unless(
                    probe.wraps, round_to_period(point.xyz[axis] - probe.target_center.xyz[axis],
                                                 args->workspace.periods[axis]));
        }
        const Real offset = zero_unless(is_center, box.high.xyz[0]);
        const Distance distance =
            compute_distance(probe.target, geometry, image, limit, probe.margin + offset);
        result.contact =
            (Contact){select_vector(is_tested, add_scaled_vector(point, distance.normal, -offset),
                                    result.contact.arm),
                      select_vector(is_tested, distance.normal, result.contact.normal),
                      select_real(is_tested, distance.value - offset, result.contact.gap)};
        if (pass > 0)
            break;
        result.is_near = is_active & (distance.lower_bound < limit);
        result.exists = result.is_near;
        if (!any_lane(result.is_near))
            break;

        // A flat part of a larger shape, or one that a sphere touches, adds no contact.
        const Vector3 normal =
            combine_axes(box.axes, gather_node_vector(geometry, words + NODE_NORMAL));
        const Real min_cosine = gather(geometry, words + NODE_MIN_COSINE),
                   cosine = -dot_vectors(normal, distance.normal);
        const Mask is_flat = min_cosine == 1.0f;
        result.exists = result.is_near & (cosine >= min_cosine) & (min_cosine < 1.0f) &
                        ((offset == 0.0f) | (distance.slope_squared > MIN_CENTER_SLOPE_SQUARED));
        is_tested =
            result.exists & ((is_sphere & (nodes > 0)) | (probe.source.type == COLLIDER_PROFILE));
        if (probe.is_owner)
            result.exists = result.exists | (result.is_near & is_flat & (cosine > MIN_FLAT_COSINE) &
                                             (probe.target.type != COLLIDER_SPHERE));
        result.contact.normal =
            select_vector(is_flat, scale_vector(normal, splat(-1.0f)), result.contact.normal);
        position = find_support_point(
            position, project_on_axes(box.axes, scale_vector(distance.normal, splat(-1.0f))),
            is_sphere);
    }
    result.exists = result.exists & (result.contact.gap < probe.margin);
    return result;
}

// Of a sphere and a sphere or a box, only one sphere's center is tested.
KERNEL_FUNCTION Ints count_tested_nodes(Probe probe) {
    const Ints source = probe.source.type, target = probe.target.type;
    Mask is_center = source == COLLIDER_SPHERE;
    if (!probe.is_owner)
        is_center = is_center & (target == COLLIDER_BOX);
    return select_ints((source <= COLLIDER_BOX) & (target <= COLLIDER_BOX),
                       select_ints(is_center, splat_int(1), splat_int(0)), probe.source.node_count);
}

KERNEL_FUNCTION Probe make_owner_probe(const CollideShapes *args, PairLanes pairs, PairPose pose) {
    const ContactWorkspace workspace = args->workspace;
    Probe probe;
    probe.source = gather_shape(workspace, args->geometry, pairs.owners, pose.owner_origin);
    probe.target = gather_shape(workspace, args->geometry, pairs.partners, pose.partner_origin);
    probe.is_owner = true;
    probe.margin = pose.margin;
    probe.wraps = gather_frame(workspace, pairs.partners, FRAME_RANK) == STATIC_RANK;
    probe.target_center = get_vector_sum(
        pose.partner_origin,
        get_vector_difference(
            gather_frame_vector(workspace, pairs.partners, FRAME_CENTER),
            get_vector_sum(gather_frame_vector(workspace, pairs.partners, FRAME_ORIGIN),
                           gather_frame_vector(workspace, pairs.partners, FRAME_ORIGIN_FRACTION))));
    return probe;
}

LANE_KERNEL collide_shapes(const CollideShapes *args, Index2 idx) {
    const ContactWorkspace workspace = args->workspace;
    const int first = idx.j * PAIRS_PER_ROW + idx.i;
    if (first >= get_pair_count(workspace))
        return;
    const PairLanes pairs = locate_pairs(workspace, first);
    const Ints partner_type = gather_frame_ints(workspace, pairs.partners, FRAME_TYPE);
    const Mask is_pair = pairs.exists & (partner_type != COLLIDER_TERRAIN) &
                         ((partner_type != COLLIDER_BOX) |
                          (gather_frame_ints(workspace, pairs.owners, FRAME_TYPE) != COLLIDER_BOX));
    if (!any_lane(is_pair))
        return;
    const PairPose pose = gather_pair_pose(workspace, pairs);
    const Vector6 owner_velocity = gather_frame_velocity(workspace, pairs.owners, FRAME_VELOCITY),
                  partner_velocity =
                      gather_frame_velocity(workspace, pairs.partners, FRAME_VELOCITY);
    Probe probe = make_owner_probe(args, pairs, pose);
    const Axes owner_axes = probe.source.box.axes;
    Manifold manifold = make_empty_manifold();
    for (int side = 0; side < 2; side++) {
        const Ints end = select_ints(is_pair, count_tested_nodes(probe), splat_int(0));
        Ints nodes = splat_int(0);
        Vector3 center_normal = get_zero_vector();
        while (any_lane(nodes < end)) {
            const Mask is_active = nodes < end;
            const Ints current = select_ints(is_active, nodes, splat_int(0));
            const NodeResult result = test_node(args, probe, current, is_active);
            const Ints subtree_end =
                to_bits(gather(args->geometry, probe.source.first_node_word +
                                                   current * NODE_WORD_COUNT + NODE_END));
            Contact contact = result.contact;
            const Mask exists = result.exists & (dot_vectors(contact.normal, center_normal) <
                                                 MAX_SECOND_CONTACT_COSINE);
            center_normal =
                select_vector((probe.source.type == COLLIDER_SPHERE) & (nodes == 0) & exists,
                              contact.normal, center_normal);
            nodes =
                select_ints(result.is_near, nodes + 1, select_ints(is_active, subtree_end, end));
            if (any_lane(exists)) {
                const Vector3 velocity = get_vector_difference(
                    get_point_velocity(owner_velocity, contact.arm),
                    get_point_velocity(partner_velocity,
                                       get_vector_difference(contact.arm, pose.partner_pivot)));
                contact.normal = scale_vector(contact.normal, splat(to_float(1 - 2 * side)));
                manifold = add_contact(manifold, pairs, owner_axes, contact,
                                       scale_vector(velocity, splat(workspace.dt)), exists);
            }
        }
        probe =
            (Probe){probe.target, probe.source, false, probe.margin, probe.target_center, end < 0};
    }
    finish_manifold(manifold, pairs, gather_frame(workspace, pairs.owners, FRAME_RADIUS), is_pair);
}
