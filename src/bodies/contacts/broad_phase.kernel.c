// Poses the colliders, and lists the pairs whose bounds meet within the next step.
#include "bodies/contacts/workspace.kernel.h"

static const float WALL_EXTENT = 1e7f;
static const float RELATIVE_MARGIN = 0.05f; // of a body's radius, or of a unit if that is less
static const float CELLS_PER_TERRAIN_PART = 64.0f;

KERNEL_FUNCTION Real load_frames(ContactWorkspace workspace, int first, int plane) {
    return load(workspace.words, get_frame_word(workspace, first, plane));
}

KERNEL_FUNCTION void store_frames(ContactWorkspace workspace, int first, int plane, Real value) {
    store(workspace.words, get_frame_word(workspace, first, plane), value);
}

KERNEL_FUNCTION void store_frame_ints(ContactWorkspace workspace, int first, int plane,
                                      Ints value) {
    store_ints(workspace.words, get_frame_word(workspace, first, plane), value);
}

KERNEL_FUNCTION void store_frame_vector(ContactWorkspace workspace, int first, int plane,
                                        Vector3 value) {
    for (int axis = 0; axis < 3; axis++)
        store_frames(workspace, first, plane + axis, value.xyz[axis]);
}

// ---- Frames ----

// A wall is a box that fills the half-space beyond its side.
KERNEL_FUNCTION void pose_world(const PoseColliders *args, int first) {
    const ContactWorkspace workspace = args->workspace;
    const Ints frames = iota(first);
    for (int plane = 0; plane < FRAME_PLANE_COUNT; plane++)
        store_frames(workspace, first, plane, splat(0.0f));
    for (int axis = 0; axis < 3; axis++) {
        store_frames(workspace, first, FRAME_ORIGIN + axis,
                     zero_unless(frames == 2 * axis + 1, splat(args->size[axis])));
        store_frames(workspace, first, FRAME_AXES + 4 * axis, splat(1.0f));
        store_frames(workspace, first, FRAME_LOW + axis,
                     zero_unless(frames != 2 * axis + 1, splat(-WALL_EXTENT)));
        store_frames(workspace, first, FRAME_HIGH + axis,
                     zero_unless(frames != 2 * axis, splat(WALL_EXTENT)));
        store_frames(workspace, first, FRAME_CENTER + axis, splat(0.5f * args->size[axis]));
    }
    store_frame_ints(
        workspace, first, FRAME_TYPE,
        select_ints(frames < WALL_COUNT, splat_int(COLLIDER_BOX), splat_int(COLLIDER_TERRAIN)));
    store_frames(workspace, first, FRAME_FRICTION, splat(-1.0f));
    store_frames(workspace, first, FRAME_RANK, splat(STATIC_RANK));
    store_frame_ints(workspace, first, FRAME_DISTURBED_ROUND, splat_int(-1));
    for (int round = first; round < MAX_ROUND_COUNT; round += FIRST_BODY_FRAME)
        store_ints(workspace.words, WORKSPACE_FLAGS + round, splat_int(0));
}

// Stores the origin, the axes and the velocity. The origin of a body that has not rotated is exact,
// however far it is from the pivot.
KERNEL_FUNCTION void pose_body(const PoseColliders *args, int first, Ints bodies, Mask is_dynamic) {
    const ContactWorkspace workspace = args->workspace;
    const Array table = args->table;
    const Vector3 whole = gather_body_vector(table, bodies, BODY_COLLIDER + COLLIDER_ORIGIN),
                  fraction =
                      gather_body_vector(table, bodies, BODY_COLLIDER + COLLIDER_ORIGIN_FRACTION),
                  local_arm = get_vector_sum(whole, fraction);
    Axes rotation;
    Vector3 arm;
    for (int axis = 0; axis < 3; axis++) {
        rotation.rows[axis] = gather_body_vector(table, bodies, BODY_AXES + 3 * axis);
        Vector3 change = rotation.rows[axis];
        change.xyz[axis] -= 1.0f;
        const Real displacement = dot_vectors(change, local_arm);
        arm.xyz[axis] = local_arm.xyz[axis] + displacement;
        store_frames(workspace, first, FRAME_ORIGIN + axis,
                     gather_body_word(table, bodies, BODY_POSITION + axis) + whole.xyz[axis]);
        store_frames(workspace, first, FRAME_ORIGIN_FRACTION + axis,
                     gather_body_word(table, bodies, BODY_POSITION_FRACTION + axis) +
                         (fraction.xyz[axis] + displacement));
        store_frames(workspace, first, FRAME_PIVOT + axis, zero_unless(is_dynamic, -arm.xyz[axis]));
    }
    for (int row = 0; row < 3; row++)
        store_frame_vector(
            workspace, first, FRAME_AXES + 3 * row,
            project_on_axes(rotation, gather_body_vector(table, bodies,
                                                         BODY_COLLIDER + COLLIDER_AXES + 3 * row)));
    const Vector6 velocity = (Vector6){gather_body_vector(table, bodies, BODY_VELOCITY),
                                       gather_body_vector(table, bodies, BODY_VELOCITY + 3)};
    store_frame_vector(
        workspace, first, FRAME_VELOCITY,
        select_vector(is_dynamic, velocity.linear, get_point_velocity(velocity, arm)));
    store_frame_vector(workspace, first, FRAME_VELOCITY + 3, velocity.angular);
    for (int k = 0; k < DOF_COUNT; k++) {
        store_frames(workspace, first, FRAME_DRIFT_VELOCITY + k,
                     select_real(is_dynamic,
                                 gather_body_word(table, bodies, BODY_DRIFT_VELOCITY + k),
                                 load_frames(workspace, first, FRAME_VELOCITY + k)));
        store_frames(workspace, first, FRAME_RESPONSE + k,
                     gather_body_word(table, bodies, BODY_RESPONSE + k * (DOF_COUNT + 1)));
    }
    for (int axis = 0; axis < 3; axis++)
        store_frames(workspace, first, FRAME_RESPONSE + DOF_COUNT + axis,
                     gather_body_word(table, bodies,
                                      BODY_RESPONSE + (3 + (axis + 1) % 3) * DOF_COUNT + 3 +
                                          (axis + 2) % 3));
    const Real radius = load_frames(workspace, first, FRAME_RADIUS);
    store_frames(workspace, first, FRAME_RANK, select_real(is_dynamic, radius, splat(STATIC_RANK)));
    store_frames(workspace, first, FRAME_MARGIN,
                 workspace.dt * get_vector_length(velocity.angular) * radius +
                     zero_unless(is_dynamic, RELATIVE_MARGIN * min_real(radius, splat(1.0f)) +
                                                 args->gravity * workspace.dt * workspace.dt));
}

typedef struct Interval {
    Real low, high;
} Interval;

KERNEL_FUNCTION Interval bound_body(ContactWorkspace workspace, int first, int axis) {
    const Real origin = load_frames(workspace, first, FRAME_ORIGIN + axis) +
                        load_frames(workspace, first, FRAME_ORIGIN_FRACTION + axis);
    Real low = splat(0.0f), high = splat(0.0f);
    for (int row = 0; row < 3; row++) {
        const Real cosine = load_frames(workspace, first, FRAME_AXES + 3 * row + axis),
                   from = cosine * load_frames(workspace, first, FRAME_LOW + row),
                   to = cosine * load_frames(workspace, first, FRAME_HIGH + row);
        low += min_real(from, to);
        high += max_real(from, to);
    }
    const Mask is_sphere = to_bits(load_frames(workspace, first, FRAME_TYPE)) == COLLIDER_SPHERE;
    const Real radius = load_frames(workspace, first, FRAME_HIGH);
    return (Interval){origin + select_real(is_sphere, -radius, low),
                      origin + select_real(is_sphere, radius, high)};
}

KERNEL_FUNCTION Ints pack_coordinate(BoundsPacking packing, int axis, Real coordinate) {
    return packing.multipliers[axis] * floor_to_ints(clamp_real(coordinate * packing.scales[axis],
                                                                0.0f, packing.max_values[axis]));
}

// Stores the bounds, and the neighbors among the walls and the terrain. A body ignores a wall along
// a locked axis if it cannot turn towards it, or if it pierces it.
KERNEL_FUNCTION void bound_motion(const PoseColliders *args, int first, Ints locks) {
    const ContactWorkspace workspace = args->workspace;
    const Real margin = load_frames(workspace, first, FRAME_MARGIN);
    Ints packed_low = splat_int(0), packed_high = splat_int(args->packing.guard_bits),
         walls = splat_int(0);
    Real cell_count = splat(args->terrain_cells_per_area);
    for (int axis = 0; axis < 3; axis++) {
        const Interval bounds = bound_body(workspace, first, axis);
        const float period = workspace.periods[axis], size = args->size[axis];
        const Real travel = workspace.dt * load_frames(workspace, first, FRAME_VELOCITY + axis);
        Real low = bounds.low - margin, high = bounds.high + margin;
        store_frames(workspace, first, FRAME_BOUNDS + axis, low);
        store_frames(workspace, first, FRAME_BOUNDS + 3 + axis, high);
        store_frames(workspace, first, FRAME_CENTER + axis,
                     select_real(high - low < period, 0.5f * (low + high), splat(0.5f * period)));
        low += min_real(travel, splat(0.0f));
        high += positive_part(travel);
        if (axis < 2)
            cell_count *= high - low;
        const int rigid_locks = (1 << axis) | (8 << ((axis + 1) % 3)) | (8 << ((axis + 2) % 3));
        const Mask is_free = (locks & (1 << axis)) == 0,
                   can_turn = (locks & rigid_locks) != rigid_locks;
        walls += select_ints((low < 0.0f) & (is_free | (can_turn & (bounds.low > -1.0f))),
                             splat_int(1 << (2 * axis)), splat_int(0)) +
                 select_ints((high > size) & (is_free | (can_turn & (bounds.high < size + 1.0f))),
                             splat_int(2 << (2 * axis)), splat_int(0));
        const Mask wraps = (splat(period) > 0.0f) & ((low < 0.0f) | (high > period));
        packed_low += pack_coordinate(args->packing, axis, select_real(wraps, splat(0.0f), low));
        packed_high += pack_coordinate(args->packing, axis, select_real(wraps, splat(size), high));
    }
    store_frame_ints(workspace, first, FRAME_PACKED_LOW, packed_low);
    store_frame_ints(workspace, first, FRAME_PACKED_HIGH, packed_high);
    Ints neighbors = walls & args->wall_sides;
    if (args->terrain_cells_per_area > 0.0f) {
        const Ints part_count = floor_to_ints(clamp_real(1.0f + cell_count / CELLS_PER_TERRAIN_PART,
                                                         1.0f, to_float(MAX_TERRAIN_PARTS)));
        store_frame_ints(workspace, first, FRAME_TERRAIN_PART_COUNT, part_count);
        const Ints power = round_to_ints(from_bits((part_count + 126) << 23)); // 2^(count - 1)
        neighbors += (2 * power - 1) << WALL_COUNT;
    }
    store_frame_ints(workspace, first, FRAME_PLANE_COUNT,
                     select_ints(load_frames(workspace, first, FRAME_RANK) < STATIC_RANK, neighbors,
                                 splat_int(0)));
}

LANE_KERNEL pose_colliders(const PoseColliders *args, Index2 idx) {
    const ContactWorkspace workspace = args->workspace;
    const int first = get_first_lane_body(idx);
    if (first >= workspace.frame_count)
        return;
    if (first < FIRST_BODY_FRAME) {
        pose_world(args, first);
        return;
    }
    const Ints bodies =
        min_ints(iota(first), splat_int(workspace.frame_count - 1)) - FIRST_BODY_FRAME;
    for (int word = COLLIDER_LOW; word < COLLIDER_WORD_COUNT; word++)
        store_frames(workspace, first, word,
                     gather_body_word(args->table, bodies, BODY_COLLIDER + word));
    const Mask is_dynamic = (gather_body_word(args->table, bodies, BODY_MASS) > 0.0f) &
                            (to_bits(load_frames(workspace, first, FRAME_TYPE)) != COLLIDER_NONE) &
                            (iota(first) < workspace.frame_count);
    pose_body(args, first, bodies, is_dynamic);
    bound_motion(args, first, to_bits(gather_body_word(args->table, bodies, BODY_LOCKED_AXES)));
    store_frame_ints(workspace, first, FRAME_DISTURBED_ROUND, splat_int(-1));
    store_frame_ints(workspace, first, FRAME_UPDATED_ROUND, splat_int(-1));
    store_frame_ints(workspace, first, FRAME_ACTIVE_COUNT, splat_int(0));
}

// ---- Neighbors ----

// Whether the bounds meet during the relative motion. The test is symmetric to the bit.
KERNEL_FUNCTION Mask are_bounds_meeting(ContactWorkspace workspace, int first, int other) {
    Mask are_meeting = splat_int(load_frame_int(workspace, other, FRAME_TYPE)) != COLLIDER_NONE;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real travel =
            workspace.dt * (load_frame_float(workspace, other, FRAME_VELOCITY + axis) -
                            load_frames(workspace, first, FRAME_VELOCITY + axis));
        Real shift = splat(0.0f);
        if (workspace.periods[axis] > 0.0f)
            shift = round_to_period(load_frame_float(workspace, other, FRAME_CENTER + axis) -
                                        load_frames(workspace, first, FRAME_CENTER + axis),
                                    workspace.periods[axis]);
        const Real above = load_frame_float(workspace, other, FRAME_BOUNDS + axis) -
                           load_frames(workspace, first, FRAME_BOUNDS + 3 + axis),
                   below = load_frames(workspace, first, FRAME_BOUNDS + axis) -
                           load_frame_float(workspace, other, FRAME_BOUNDS + 3 + axis);
        are_meeting = are_meeting & (above - shift <= positive_part(-travel)) &
                      (below + shift <= positive_part(travel));
    }
    return are_meeting;
}

// Row j tests a body in each lane against those of word j of its bit set.
LANE_KERNEL find_neighbors(const FindNeighbors *args, Index2 idx) {
    const ContactWorkspace workspace = args->workspace;
    const int first = FIRST_BODY_FRAME + idx.i,
              first_other = FIRST_BODY_FRAME + idx.j * NEIGHBORS_PER_WORD,
              other_count = min_int(NEIGHBORS_PER_WORD, workspace.frame_count - first_other);
    const Ints low = to_bits(load_frames(workspace, first, FRAME_PACKED_LOW)),
               high = to_bits(load_frames(workspace, first, FRAME_PACKED_HIGH));
    const Ints expected = select_ints(load_frames(workspace, first, FRAME_RANK) < STATIC_RANK,
                                      splat_int(args->guard_bits), splat_int(-1));
    Ints neighbors = splat_int(0);
    for (int bit = 0; bit < other_count; bit++) {
        const int other = first_other + bit;
        const Mask is_near = ((high - load_frame_int(workspace, other, FRAME_PACKED_LOW)) &
                              (load_frame_int(workspace, other, FRAME_PACKED_HIGH) - low) &
                              args->guard_bits) == expected;
        if (any_lane(is_near))
            neighbors += select_ints(is_near & (iota(first) != other) &
                                         are_bounds_meeting(workspace, first, other),
                                     splat_int(1 << bit), splat_int(0));
    }
    store_frame_ints(workspace, first, FRAME_PLANE_COUNT + 1 + idx.j, neighbors);
}

// ---- Pairs ----

// From the exponent of the lowest bit that is set.
KERNEL_FUNCTION int find_lowest_bit(int bits) {
    return to_int(first_lane(to_real(to_bits(splat(to_float(bits & -bits))) >> 23))) - 127;
}

// Counts a body's pairs or, if `fills`, stores those that it owns. The owners of the others go to
// the end of its list of links.
KERNEL_FUNCTION void visit_neighbors(ContactWorkspace workspace, int frame, bool fills) {
    const float rank = load_frame_float(workspace, frame, FRAME_RANK);
    const int first_pair = load_frame_int(workspace, frame, FRAME_FIRST_PAIR),
              max_owned_count = load_frame_int(workspace, frame, FRAME_PAIR_COUNT),
              max_other_count = load_frame_int(workspace, frame, FRAME_PAIR_COUNT + 1);

    int owned_count = 0, other_count = 0, first_other = 0;
    for (int word = 0; first_other < workspace.frame_count; word++) {
        int bits = load_frame_int(workspace, frame, FRAME_PLANE_COUNT + word);
        while (bits != 0) {
            const int other = first_other + find_lowest_bit(bits);
            const float other_rank = load_frame_float(workspace, other, FRAME_RANK);
            const bool is_owner = rank < other_rank || (rank == other_rank && frame > other);
            bits = bits & (bits - 1);
            if (fills && is_owner && owned_count < max_owned_count) {
                const int pair_word = get_pair_word(workspace, first_pair + owned_count, 0);
                store_int(workspace.words, pair_word + PAIR_OWNER * PAIRS_PER_BLOCK, frame);
                store_int(workspace.words, pair_word + PAIR_PARTNER * PAIRS_PER_BLOCK, other);
            }
            if (fills && !is_owner && other_count < max_other_count)
                store_int(workspace.words,
                          get_first_link(workspace, frame) + max_owned_count + other_count, other);
            if (is_owner)
                owned_count++;
            else
                other_count++;
        }
        first_other = FIRST_BODY_FRAME + word * NEIGHBORS_PER_WORD;
    }
    if (!fills) {
        store_frame_int(workspace, frame, FRAME_PAIR_COUNT, owned_count);
        store_frame_int(workspace, frame, FRAME_PAIR_COUNT + 1, other_count);
    }
}

// Stores the prefix sums of one plane of counts. If they exceed the capacity, each body keeps an
// equal share of it, which has the walls first.
KERNEL_FUNCTION void scan_pair_counts(ContactWorkspace workspace, Workgroup group, int plane) {
    const int body_count = workspace.frame_count - FIRST_BODY_FRAME,
              part_size = 4 * (1 + body_count / (4 * WORKGROUP_SIZE)),
              first = FIRST_BODY_FRAME + group.invocation_index * part_size,
              end = min_int(first + part_size, workspace.frame_count),
              share = workspace.pair_capacity / body_count;
    int sum = 0, limited_sum = 0;
    for (int frame = first; frame < end; frame++) {
        const int count = load_frame_int(workspace, frame, FRAME_PAIR_COUNT + plane);
        sum += count;
        limited_sum += min_int(count, share);
    }
    workgroup_barrier();
    store_shared(group, 2 * group.invocation_index * LANES, splat(to_float(sum)));
    store_shared(group, (2 * group.invocation_index + 1) * LANES, splat(to_float(limited_sum)));
    workgroup_barrier();
    float total = 0.0f, offset = 0.0f;
    for (int part = 0; part * part_size < body_count; part++) {
        if (part == group.invocation_index)
            offset = total;
        total += first_lane(load_shared(group, 2 * part * LANES));
    }
    int limit = workspace.pair_capacity;
    if (total > to_float(limit)) {
        limit = share;
        offset = 0.0f;
        for (int part = 0; part < group.invocation_index; part++)
            offset += first_lane(load_shared(group, (2 * part + 1) * LANES));
    }
    int next = to_int(offset);
    for (int frame = first; frame < end; frame++) {
        const int count =
            min_int(load_frame_int(workspace, frame, FRAME_PAIR_COUNT + plane), limit);
        store_frame_int(workspace, frame, FRAME_PAIR_COUNT + plane, count);
        store_frame_int(workspace, frame, FRAME_FIRST_PAIR + plane, next);
        next += count;
        if (plane == 0 && frame == workspace.frame_count - 1)
            store_int(workspace.words, WORKSPACE_PAIR_COUNT, next);
    }
}

WORKGROUP_KERNEL list_pairs(const ListPairs *args, Workgroup group) {
    const ContactWorkspace workspace = args->workspace;
    for (int phase = args->phases.first; phase < args->phases.end; phase++) {
        if (phase == SCAN_PHASE) {
            for (int plane = 0; plane < 2; plane++)
                scan_pair_counts(workspace, group, plane);
        } else {
            for (int frame =
                     FIRST_BODY_FRAME + group.index * WORKGROUP_SIZE + group.invocation_index;
                 frame < workspace.frame_count;
                 frame += args->phases.workgroup_count * WORKGROUP_SIZE)
                visit_neighbors(workspace, frame, phase == FILL_PHASE);
        }
        storage_barrier();
    }
}
