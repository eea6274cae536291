// The contacts of a body with a terrain, with one pair in each lane. The grid's vertices under the
// body test the corners of walls, the crests and the peaks of the bed against the body's distance.
// The body's nodes are then tested against the bed and the faces of walls. A large body has several
// pairs, which share both.
#include "bodies/contacts/shape.kernel.h"

enum { WALL_PROBE_COUNT = 3, PROBE_COUNT = 4, MAX_VERTICES_PER_AXIS = 2048 };

static const float UNLIMITED_HEIGHT = 1e29f;

typedef struct Cells {
    Ints ij[2];
} Cells;

KERNEL_FUNCTION Cells shift_cells(Cells cells, int axis, int offset) {
    Cells shifted = cells;
    shifted.ij[axis] += offset;
    return shifted;
}

// An index beyond the grid wraps along a periodic axis, and is otherwise clamped.
KERNEL_FUNCTION Ints resolve_index(Ints index, int count, float period) {
    Ints resolved = index;
    if (period > 0.0f)
        resolved -= count * floor_to_ints((to_real(index) + 0.5f) / to_float(count));
    return max_ints(min_ints(resolved, splat_int(count - 1)), splat_int(0));
}

KERNEL_FUNCTION Real gather_terrain(const CollideTerrain *args, Field field, int channel,
                                    Cells cells) {
    return gather(field.data, field.origin + channel * field.channel_stride +
                                  resolve_index(cells.ij[0], field.nx, args->workspace.periods[0]) +
                                  resolve_index(cells.ij[1], field.ny, args->workspace.periods[1]) *
                                      field.pitch);
}

KERNEL_FUNCTION Real gather_bed(const CollideTerrain *args, Cells cells) {
    return args->height_scale * gather_terrain(args, args->bed, 0, cells);
}

// 1 for a solid cell, otherwise 0.
KERNEL_FUNCTION Real gather_solid(const CollideTerrain *args, Cells cells) {
    return zero_unless(gather_terrain(args, args->depth, 0, cells) < 0.0f, splat(1.0f));
}

// The top of the wall on the low face of `cells` along `axis`, between two cells that are solid or
// not. It is -UNLIMITED_HEIGHT if there is none.
KERNEL_FUNCTION Real gather_wall_top(const CollideTerrain *args, Cells cells, int axis,
                                     Real solid_count) {
    Real top = splat(-UNLIMITED_HEIGHT);
    if (args->has_crests != 0) {
        const Real crest = gather_terrain(args, args->crests, axis, cells);
        top = select_real(abs_real(crest) < UNLIMITED_HEIGHT, args->height_scale * crest,
                          get_unit_sign(crest) * UNLIMITED_HEIGHT);
    }
    return select_real(solid_count == 0.0f, top,
                       get_unit_sign(1.5f - solid_count) * UNLIMITED_HEIGHT);
}

KERNEL_FUNCTION Ints round_to_vertex(const CollideTerrain *args, Real coordinate, int axis) {
    return floor_to_ints(clamp_real(coordinate / args->spacing[axis] + 0.5f, -1e6f, 1e6f));
}

KERNEL_FUNCTION Cells find_nearest_vertex(const CollideTerrain *args, Vector3 point) {
    Cells cells;
    for (int axis = 0; axis < 2; axis++)
        cells.ij[axis] = round_to_vertex(args, point.xyz[axis], axis);
    return cells;
}

typedef struct TerrainBody {
    PosedShape shape;
    Vector3 pivot; // from the domain's origin
    Vector6 velocity;
    Real margin, bottom, top; // the last two bound its z
} TerrainBody;

// ---- The terrain's points against the body ----

// The four cells around a vertex, and the walls from it towards -x, +x, -y and +y.
typedef struct Vertex {
    Cells cell; // the one after it along both axes
    Real max_bed, solid_count, max_top, tops[4];
} Vertex;

KERNEL_FUNCTION Vertex gather_vertex(const CollideTerrain *args, Cells cell) {
    Vertex vertex;
    vertex.cell = cell;
    vertex.max_bed = splat(-UNLIMITED_HEIGHT);
    vertex.max_top = splat(-UNLIMITED_HEIGHT);
    Real solids[4];
    Real max_solid_bed = splat(-UNLIMITED_HEIGHT);
    for (int k = 0; k < 4; k++) {
        const Cells around = shift_cells(shift_cells(cell, 0, (k & 1) - 1), 1, (k >> 1) - 1);
        solids[k] = gather_solid(args, around);
        const Real bed = gather_bed(args, around);
        vertex.max_bed =
            select_real(solids[k] == 0.0f, max_real(vertex.max_bed, bed), vertex.max_bed);
        max_solid_bed = max_real(max_solid_bed, bed);
    }
    vertex.solid_count = (solids[0] + solids[1]) + (solids[2] + solids[3]);
    vertex.max_bed = select_real(vertex.solid_count == 4.0f, max_solid_bed, vertex.max_bed);
    for (int k = 0; k < 4; k++) {
        const int axis = k >> 1, first = (k & 1) << axis;
        vertex.tops[k] = gather_wall_top(args, shift_cells(cell, axis, (k & 1) - 1), 1 - axis,
                                         solids[first] + solids[first + 2 - axis]);
        vertex.max_top = max_real(vertex.max_top, vertex.tops[k]);
    }
    return vertex;
}

typedef struct Candidate {
    Contact contact;
    Mask exists;
} Candidate;

// The first probes are on the vertical edge of the vertex's walls, and the last is on the bed at
// the center of its cell, if the bed is convex there.
KERNEL_FUNCTION Candidate probe_vertex(const CollideTerrain *args, TerrainBody body, Vertex vertex,
                                       int probe, Mask is_active) {
    const bool is_bed = probe == WALL_PROBE_COUNT;
    Real height =
        min_real(lerp(body.bottom, body.top, splat(0.1f + 0.4f * to_float(probe))), vertex.max_top);
    Mask exists = is_active & (vertex.solid_count < 3.0f) & (height > body.bottom - body.margin);
    float offset = 0.0f;
    if (is_bed) {
        offset = 0.5f;
        height = gather_bed(args, vertex.cell);
        Real curvature = 4.0f * height;
        for (int k = 0; k < 4; k++)
            curvature -= gather_bed(args, shift_cells(vertex.cell, k >> 1, 2 * (k & 1) - 1));
        exists = is_active & (curvature > 0.01f) & (gather_solid(args, vertex.cell) == 0.0f);
    }
    const Vector3 arm = get_vector_difference(
        make_vector((to_real(vertex.cell.ij[0]) + offset) * args->spacing[0],
                    (to_real(vertex.cell.ij[1]) + offset) * args->spacing[1], height),
        body.pivot);
    if (!any_lane(exists))
        return (Candidate){(Contact){arm, arm, height}, exists};
    const Distance distance =
        compute_distance(body.shape, args->geometry, arm,
                         select_real(exists, body.margin, splat(-NO_SCORE)), body.margin);
    Vector3 normal = scale_vector(distance.normal, splat(-1.0f));
    exists = exists & (distance.lower_bound < body.margin) & (distance.value < body.margin);
    if (is_bed)
        return (Candidate){(Contact){arm, normal, distance.value}, exists & (normal.xyz[2] > 0.7f)};
    const Mask is_below_top = height < vertex.max_top;
    exists =
        exists & (normal.xyz[2] > -0.9f) & ((height == vertex.max_top) | (normal.xyz[2] < 0.9f));
    normal.xyz[2] = select_real(is_below_top, splat(0.0f), positive_part(normal.xyz[2]));
    normal = normalize_vector(normal);
    for (int k = 0; k < 4; k++)
        exists = exists & ((vertex.tops[k] < height) |
                           (to_float(2 * (k & 1) - 1) * normal.xyz[k >> 1] < 0.05f));
    return (Candidate){(Contact){arm, normal, distance.value}, exists};
}

// ---- The body's nodes against the terrain ----

// The bilinear bed, in which a solid cell has the height of the lowest open one of the four cells.
// If all four are solid they keep their own heights, which support a body that is inside them.
// They do not push it upwards, since a NODATA cell may have the terrain's maximum height.
KERNEL_FUNCTION Contact test_bed(const CollideTerrain *args, Vector3 arm, Vector3 point) {
    const Cells cell = find_nearest_vertex(args, point);
    Real heights[4], solids[4];
    Real lowest = splat(UNLIMITED_HEIGHT);
    for (int k = 0; k < 4; k++) {
        const Cells around = shift_cells(shift_cells(cell, 0, (k & 1) - 1), 1, (k >> 1) - 1);
        heights[k] = gather_bed(args, around);
        solids[k] = gather_solid(args, around);
        lowest = select_real(solids[k] == 0.0f, min_real(lowest, heights[k]), lowest);
    }
    for (int k = 0; k < 4; k++)
        heights[k] =
            select_real((solids[k] > 0.0f) & (lowest < UNLIMITED_HEIGHT), lowest, heights[k]);
    const Real s = point.xyz[0] / args->spacing[0] + 0.5f - to_real(cell.ij[0]),
               t = point.xyz[1] / args->spacing[1] + 0.5f - to_real(cell.ij[1]),
               south = lerp(heights[0], heights[1], s), north = lerp(heights[2], heights[3], s);
    const Vector3 normal = normalize_vector(
        make_vector(lerp(heights[0] - heights[1], heights[2] - heights[3], t) / args->spacing[0],
                    (south - north) / args->spacing[1], splat(1.0f)));
    const Real gap = (point.xyz[2] - lerp(south, north, t)) * normal.xyz[2];
    return (Contact){arm, normal, select_real(lowest < UNLIMITED_HEIGHT, gap, positive_part(gap))};
}

// The wall on the face along `axis` that the node is nearest to in the middle of the step. A thin
// wall faces the body's pivot. The gap is NO_SCORE if there is no wall, or if the node passes its
// end or is nearer to its top.
KERNEL_FUNCTION Contact test_wall(const CollideTerrain *args, TerrainBody body, Vector3 arm,
                                  int axis) {
    const Vector3 point = get_vector_sum(body.pivot, arm),
                  middle = add_scaled_vector(point, get_point_velocity(body.velocity, arm),
                                             splat(0.5f * args->workspace.dt));
    Cells cell = find_nearest_vertex(args, middle);
    cell.ij[1 - axis] =
        round_to_vertex(args, middle.xyz[1 - axis] - 0.5f * args->spacing[1 - axis], 1 - axis);
    const Real before = gather_solid(args, shift_cells(cell, axis, -1)),
               after = gather_solid(args, cell),
               top = gather_wall_top(args, cell, axis, before + after),
               face = to_real(cell.ij[axis]) * args->spacing[axis];
    const Real side = select_real(before == after, get_unit_sign(body.pivot.xyz[axis] - face),
                                  before - after),
               gap = side * (point.xyz[axis] - face);
    Vector3 normal = get_zero_vector();
    normal.xyz[axis] = side;
    return (Contact){arm, normal,
                     select_real(top - point.xyz[2] > positive_part(-gap), gap, splat(NO_SCORE))};
}

typedef struct NodeContacts {
    Contact contacts[3];
} NodeContacts;

// A contact counts if its normal is within the node's cone. Of two walls that the node is behind,
// only the nearer one counts.
KERNEL_FUNCTION NodeContacts test_terrain_node(const CollideTerrain *args, TerrainBody body,
                                               Ints words) {
    const Vector3 arm = transform_point(body.shape.box,
                                        gather_node_vector(args->geometry, words + NODE_POSITION)),
                  normal = combine_axes(body.shape.box.axes,
                                        gather_node_vector(args->geometry, words + NODE_NORMAL));
    const Real min_cosine = min_real(gather(args->geometry, words + NODE_MIN_COSINE), splat(0.7f));
    NodeContacts result;
    for (int axis = 0; axis < 2; axis++)
        result.contacts[axis] = test_wall(args, body, arm, axis);
    result.contacts[2] = test_bed(args, arm, get_vector_sum(body.pivot, arm));
    const Real gap_x = result.contacts[0].gap, gap_y = result.contacts[1].gap;
    const Mask is_behind_both = (gap_x < 0.0f) & (gap_y < 0.0f);
    result.contacts[0].gap = select_real(is_behind_both & (gap_x < gap_y), splat(NO_SCORE), gap_x);
    result.contacts[1].gap = select_real(is_behind_both & (gap_y <= gap_x), splat(NO_SCORE), gap_y);
    for (int k = 0; k < 3; k++)
        result.contacts[k].gap =
            select_real(-dot_vectors(normal, result.contacts[k].normal) >= min_cosine,
                        result.contacts[k].gap, splat(NO_SCORE));
    return result;
}

KERNEL_FUNCTION TerrainBody gather_terrain_body(const CollideTerrain *args, PairLanes pairs) {
    const ContactWorkspace workspace = args->workspace;
    const PairPose pose = gather_pair_pose(workspace, pairs);
    const Real margin = gather_frame(workspace, pairs.owners, FRAME_MARGIN);
    return (TerrainBody){
        gather_shape(workspace, args->geometry, pairs.owners, pose.owner_origin),
        get_vector_difference(
            get_vector_sum(gather_frame_vector(workspace, pairs.owners, FRAME_ORIGIN),
                           gather_frame_vector(workspace, pairs.owners, FRAME_ORIGIN_FRACTION)),
            pose.owner_origin),
        gather_frame_velocity(workspace, pairs.owners, FRAME_VELOCITY),
        pose.margin,
        gather_frame(workspace, pairs.owners, FRAME_BOUNDS + 2) + margin,
        gather_frame(workspace, pairs.owners, FRAME_BOUNDS + 5) - margin};
}

KERNEL_FUNCTION Manifold add_terrain_contact(const CollideTerrain *args, Manifold manifold,
                                             PairLanes pairs, TerrainBody body, Contact contact,
                                             Mask exists) {
    if (!any_lane(exists))
        return manifold;
    return add_contact(
        manifold, pairs, body.shape.box.axes, contact,
        scale_vector(get_point_velocity(body.velocity, contact.arm), splat(args->workspace.dt)),
        exists);
}

LANE_KERNEL collide_terrain(const CollideTerrain *args, Index2 idx) {
    const ContactWorkspace workspace = args->workspace;
    const int first = idx.j * PAIRS_PER_ROW + idx.i;
    if (first >= get_pair_count(workspace))
        return;
    const PairLanes pairs = locate_pairs(workspace, first);
    const Mask is_pair = (pairs.partners >= WALL_COUNT) & (pairs.partners < FIRST_BODY_FRAME);
    if (!any_lane(is_pair))
        return;
    const TerrainBody body = gather_terrain_body(args, pairs);
    const Ints part = select_ints(is_pair, pairs.partners - WALL_COUNT, splat_int(0)),
               part_count = gather_frame_ints(workspace, pairs.owners, FRAME_TERRAIN_PART_COUNT);
    Cells corner, counts;
    for (int axis = 0; axis < 2; axis++) {
        const Real travel = workspace.dt * body.velocity.linear.xyz[axis],
                   low = gather_frame(workspace, pairs.owners, FRAME_BOUNDS + axis),
                   high = gather_frame(workspace, pairs.owners, FRAME_BOUNDS + 3 + axis);
        corner.ij[axis] = round_to_vertex(args, low - positive_part(-travel), axis);
        counts.ij[axis] =
            max_ints(min_ints(round_to_vertex(args, high + positive_part(travel), axis) -
                                  corner.ij[axis],
                              splat_int(MAX_VERTICES_PER_AXIS - 1)),
                     splat_int(0)) +
            1;
    }

    Manifold manifold = make_empty_manifold();
    const Real floor_height = body.bottom - body.margin;
    const Ints vertex_count = select_ints(is_pair, counts.ij[0] * counts.ij[1], splat_int(0));
    Mask needs_nodes = is_pair & (part_count > 1);
    for (Ints index = part; any_lane(index < vertex_count); index += part_count) {
        const Ints row =
            floor_to_ints((to_real(min_ints(index, vertex_count)) + 0.5f) / to_real(counts.ij[0]));
        Cells cell = corner;
        cell.ij[0] += min_ints(index, vertex_count) - row * counts.ij[0];
        cell.ij[1] += row;
        const Vertex vertex = gather_vertex(args, cell);
        const Mask is_near =
            (index < vertex_count) & (max_real(vertex.max_bed, vertex.max_top) > floor_height);
        needs_nodes = needs_nodes | is_near;
        for (int probe = 0; probe < PROBE_COUNT && any_lane(is_near); probe++) {
            const Candidate candidate = probe_vertex(args, body, vertex, probe, is_near);
            manifold = add_terrain_contact(args, manifold, pairs, body, candidate.contact,
                                           candidate.exists);
        }
    }
    const Ints node_count = select_ints(needs_nodes, body.shape.node_count, splat_int(0));
    for (Ints node = part; any_lane(node < node_count); node += part_count) {
        const Mask is_node = node < node_count;
        const NodeContacts result =
            test_terrain_node(args, body,
                              body.shape.first_node_word +
                                  select_ints(is_node, node, splat_int(0)) * NODE_WORD_COUNT);
        for (int k = 0; k < 3 && any_lane(is_node); k++)
            manifold = add_terrain_contact(args, manifold, pairs, body, result.contacts[k],
                                           is_node & (result.contacts[k].gap < body.margin));
    }
    finish_manifold(manifold, pairs, gather_frame(workspace, pairs.owners, FRAME_RADIUS), is_pair);
}
