// The layout of the contact solver's workspace, and the launches of a step.
#include "bodies/contacts/workspace.h"

#include "bodies/body_set.h"
#include "bodies/contacts/contacts_kernels.h"

enum {
    INVOCATION_COUNT = 256,
    PAIRS_PER_BODY = 16, // a lattice of equal boxes has 13
    SPARE_PAIR_COUNT = 2048,
    // Above this, a GPU is faster with a launch for each phase than with a single workgroup.
    MAX_SINGLE_WORKGROUP_BODIES = 384
};

// The rounds for the velocity are the budget over the number of dynamic bodies, within limits.
enum { ROUND_BUDGET = 1600, MIN_VELOCITY_ROUNDS = 10, MAX_VELOCITY_ROUNDS = 40 };
static_assert(2 + MAX_VELOCITY_ROUNDS + PUSH_ROUND_COUNT <= MAX_ROUND_COUNT);

static int count_neighbor_words(int body_count) {
    return rn_ceil_div(body_count, NEIGHBORS_PER_WORD);
}

// It depends on the count and not on the capacity, so a resumed run has the same pairs.
static ContactWorkspace lay_out_workspace(int body_count) {
    const int frame_count = FIRST_BODY_FRAME + body_count;
    const int64_t possible_count =
        (int64_t)body_count * (body_count / 2 + WALL_COUNT + MAX_TERRAIN_PARTS);
    const int expected_count = PAIRS_PER_BODY * body_count + SPARE_PAIR_COUNT;
    ContactWorkspace workspace = {
        .frame_count = frame_count,
        .pitch = rn_round_up(frame_count, 2 * RN_MAX_VECTOR_WIDTH) + RN_MAX_VECTOR_WIDTH,
        .pair_capacity = rn_round_up(
            possible_count < expected_count ? (int)possible_count : expected_count, PAIRS_PER_ROW)};
    workspace.first_link_word =
        WORKSPACE_FRAMES +
        (FRAME_PLANE_COUNT + 1 + count_neighbor_words(body_count)) * workspace.pitch;
    workspace.first_pair_word = workspace.first_link_word + 2 * workspace.pair_capacity;
    return workspace;
}

static RnExtent get_workgroup_extent(int count) {
    return (RnExtent){
        .x = count, .shared_words = 2 * INVOCATION_COUNT, .workgroup_size = INVOCATION_COUNT};
}

RnStatus rn_fit_contact_workspace(RnBodySet *set, int body_count) {
    RnContacts *contacts = &set->contacts;
    if (body_count <= contacts->body_capacity)
        return RN_OK;
    if (!contacts->body_capacity)
        rn_reserve_workgroups(set->storage, get_workgroup_extent(1));
    const int capacity = rn_choose_body_capacity(set, body_count);
    const ContactWorkspace workspace = lay_out_workspace(capacity);
    RN_TRY(rn_grow_body_array(set, &contacts->workspace, contacts->body_capacity,
                              (uint64_t)workspace.first_pair_word +
                                  (uint64_t)workspace.pair_capacity * PAIR_WORD_COUNT,
                              0));
    contacts->body_capacity = capacity;
    return RN_OK;
}

// ---- A step ----

static bool has_terrain(const RnBodySet *set) {
    return set->contacts.terrain.bed.nx > 0;
}

static float get_gravity(const RnBodyWorld *world) {
    return (float)(rn_get_length(world->gravity) / world->unit);
}

static BoundsPacking make_bounds_packing(const RnBodySet *set) {
    const bool is_flat = set->world.is_planar || has_terrain(set);
    BoundsPacking packing = {};
    for (int axis = 0, shift = 0; axis < 3; axis++) {
        const int bit_count = !is_flat ? 9 : axis < 2 ? 14 : 0;
        packing.max_values[axis] = (float)((1 << bit_count) - 1);
        if (bit_count)
            packing.scales[axis] =
                (float)((1 << bit_count) * set->world.unit / set->world.size[axis]);
        packing.multipliers[axis] = 1 << shift;
        packing.guard_bits |= 1 << (shift + bit_count);
        shift += bit_count + 1;
    }
    return packing;
}

static bool launches_each_phase(const RnBodySet *set) {
    return set->storage->device->capabilities.has_parallel_invocations &&
           set->count > MAX_SINGLE_WORKGROUP_BODIES;
}

// The phases of one launch, from `first` on.
static PhaseRange get_phase_range(const RnBodySet *set, int first, int end, int item_count) {
    if (launches_each_phase(set))
        return (PhaseRange){first, first + 1, rn_ceil_div(item_count, INVOCATION_COUNT)};
    return (PhaseRange){first, end, 1};
}

static void find_pairs(const RnBodySet *set, ContactWorkspace workspace) {
    RnDevice *device = set->storage->device;
    const RnBodyWorld *world = &set->world;
    PoseColliders pose = {.workspace = workspace,
                          .table = set->table,
                          .packing = make_bounds_packing(set),
                          .gravity = get_gravity(world),
                          .wall_sides = world->wall_sides};
    for (int axis = 0; axis < 3; axis++)
        pose.size[axis] = (float)(world->size[axis] / world->unit);
    if (has_terrain(set))
        pose.terrain_cells_per_area =
            (float)(world->unit / world->spacing[0] * (world->unit / world->spacing[1]));
    RnExtent extent = rn_get_body_lane_extent(workspace.frame_count);
    extent.extra_rows = 16;
    launch_pose_colliders(device, extent, &pose);
    launch_find_neighbors(
        device, (RnExtent){.x = set->count, .y = count_neighbor_words(set->count)},
        &(FindNeighbors){.workspace = workspace, .guard_bits = pose.packing.guard_bits});
    for (ListPairs list = {.workspace = workspace}; list.phases.end < LIST_PHASE_COUNT;) {
        list.phases = get_phase_range(set, list.phases.end, LIST_PHASE_COUNT,
                                      list.phases.end == SCAN_PHASE ? 1 : set->count);
        launch_list_pairs(device, get_workgroup_extent(list.phases.workgroup_count), &list);
    }
}

static void find_contacts(const RnBodySet *set, ContactWorkspace workspace) {
    RnDevice *device = set->storage->device;
    const RnContacts *contacts = &set->contacts;
    const RnContactTerrain *terrain = &contacts->terrain;
    const double unit = set->world.unit;
    // Most rows are past the last pair, so the cost hint is low unless there are many bodies.
    const RnExtent extent = {.x = PAIRS_PER_ROW,
                             .y = workspace.pair_capacity / PAIRS_PER_ROW,
                             .extra_rows = rn_min_int(set->count / 16, 63)};
    launch_collide_boxes(device, extent, &(CollideBoxes){workspace});
    if (!contacts->has_only_boxes)
        launch_collide_shapes(device, extent, &(CollideShapes){workspace, contacts->geometry});
    if (has_terrain(set))
        launch_collide_terrain(
            device, extent,
            &(CollideTerrain){.workspace = workspace,
                              .geometry = contacts->geometry,
                              .bed = terrain->bed,
                              .depth = terrain->depth,
                              .crests = terrain->crests.nx ? terrain->crests : terrain->bed,
                              .has_crests = terrain->crests.nx > 0,
                              .spacing = {(float)(set->world.spacing[0] / unit),
                                          (float)(set->world.spacing[1] / unit)},
                              .height_scale = (float)(1 / unit)});
}

void rn_resolve_contacts(RnBodySet *set, double dt) {
    if (!set->contacts.shapes || !(dt > 0))
        return;
    const RnBodyWorld *world = &set->world;
    rn_flush_body_states(set);
    ContactWorkspace workspace = lay_out_workspace(set->count);
    workspace.words = set->contacts.workspace;
    workspace.dt = (float)dt;
    workspace.depth_scale = world->is_planar ? 0 : 1;
    for (int axis = 0; axis < 3; axis++)
        workspace.periods[axis] =
            world->periodic_axes >> axis & 1 ? (float)(world->size[axis] / world->unit) : 0;
    find_pairs(set, workspace);
    find_contacts(set, workspace);

    SolveContacts solve = {
        .workspace = workspace,
        .table = set->table,
        .store_round =
            1 + rn_min_int(rn_max_int(ROUND_BUDGET / set->dynamic_count, MIN_VELOCITY_ROUNDS),
                           MAX_VELOCITY_ROUNDS),
        .interval = (float)(set->contacts.interval > 0 ? set->contacts.interval : dt),
        .gravity = get_gravity(world)};
    const int phase_count = 2 * (solve.store_round + 1 + PUSH_ROUND_COUNT);
    while (solve.phases.end < phase_count) {
        solve.phases = get_phase_range(set, solve.phases.end, phase_count,
                                       (solve.phases.end % 2 ? 1 : 4) * set->count);
        launch_solve_contacts(set->storage->device,
                              get_workgroup_extent(solve.phases.workgroup_count), &solve);
    }
}
