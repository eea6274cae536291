// Selects the active coarse cells, and the particle-free ones among them.
#include "models/liquid/adaptive/coarse_cells.kernel.h"

static const float MIN_FULL_DENSITY = 0.7f;        // relative to the rest density
static const float MAX_COARSE_DISPLACEMENT = 1.0f; // cells per step: half the width of the buffer
// Coarse cells beyond the band; the first active is at 1.
static const float PARTICLE_FREE_MARGIN = 4.0f;
static const float MAX_DISTANCE = 1024.0f;

// Whether the cell is complete, and clear of solids, drains, open sides and the pointer.
KERNEL_FUNCTION Mask is_unobstructed(const EvaluateRefinement *args, Index3 p) {
    const GridLevels grids = args->grids;
    const Index3 center = {1, 1, 1};
    Mask is_clear = invert_mask(get_empty_mask());
    Real pointer_distance_squared = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints first = 2 * get_axis_index(p, axis);
        const int open_sides = grids.fine.open_sides >> (2 * axis);
        is_clear = is_clear & (first >= (open_sides & 1)) &
                   (first + 1 + ((open_sides >> 1) & 1) < grids.fine.cells[axis]);
        const Real along = clamp_real((to_real(first + 1) - args->pointer[axis]) *
                                          args->inverse_pointer_range[axis],
                                      -2.0f, 2.0f);
        pointer_distance_squared += along * along;
    }
    if (args->has_solids != 0)
        is_clear =
            is_clear & (load_fine(grids, args->sdf, SDF_DISTANCE, p, center) > args->clearance);
    if (args->has_drains != 0)
        is_clear =
            is_clear & (load_fine(grids, args->sdf, SDF_DRAIN_DISTANCE, p, center) > HALF_DIAGONAL);
    return is_clear & (pointer_distance_squared >= 1.0f);
}

// Liquid with no pressure may separate from a wall, which only fine cells model.
KERNEL_FUNCTION Mask can_separate(const EvaluateRefinement *args, Index3 p, Real pressure) {
    Mask at_wall = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        at_wall = at_wall | (get_axis_index(p, axis) == 0) |
                  (get_axis_index(p, axis) == args->grids.coarse.cells[axis] - 1);
    return at_wall & (pressure <= args->separation_pressure);
}

// Stores the velocity spread and vorticity. Returns whether the cell is slow enough for its buffer.
KERNEL_FUNCTION Mask evaluate_motion(const EvaluateRefinement *args, Index3 p) {
    const GridLevels grids = args->grids;
    Real spread = splat(0.0f), max_speed = splat(0.0f), gradient[9];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const CellGroup u = compute_centered_velocity(grids, args->velocity, axis, p);
        const ChildRange range = find_child_range(u);
        spread = max_real(spread, range.high - range.low);
        max_speed = max_real(max_speed,
                             grids.fine.inverse_spacing[axis] * max_real(range.high, -range.low));
        UNROLLED
        for (int along = 0; along < 3; along++)
            gradient[3 * axis + along] =
                grids.fine.inverse_spacing[along] *
                (average_side_children(u, 2 * along + 1) - average_side_children(u, 2 * along));
    }
    const Real vorticity =
        max_real(max_real(abs_real(gradient[1] - gradient[3]), abs_real(gradient[2] - gradient[6])),
                 abs_real(gradient[5] - gradient[7]));
    store_coarse_state(grids, COARSE_VELOCITY_SPREAD, p,
                       min_real(spread, splat(MAX_KNOWN_SPEED)) * args->inverse_calm_speed);
    store_coarse_state(grids, COARSE_VORTICITY, p,
                       min_real(vorticity, splat(MAX_KNOWN_SPEED)) * args->inverse_calm_speed);
    return is_known(max_speed) & (max_speed * args->dt_over_dx <= MAX_COARSE_DISPLACEMENT);
}

// Interior cells keep their own state, and the others take the restriction of the fine fields.
KERNEL_FUNCTION void store_old_state(const EvaluateRefinement *args, Index3 p, int channel,
                                     Real fine) {
    store_coarse_state(args->grids, OLD_VELOCITY + channel, p,
                       select_real(is_interior_cell(args->grids, p),
                                   load_coarse_state(args->grids, COARSE_VELOCITY + channel, p),
                                   fine));
}

KERNEL_FUNCTION void restrict_state(const EvaluateRefinement *args, Index3 p, bool has_children) {
    Real pressure = splat(0.0f);
    if (has_children)
        pressure = average_children(args->grids, args->pressure, p);
    store_old_state(args, p, COARSE_PRESSURE, pressure);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Real velocity = splat(UNKNOWN_VELOCITY), displacement = splat(0.0f);
        if (has_children) {
            velocity = restrict_face(args->grids, args->velocity, axis, p);
            displacement = restrict_face(args->grids, args->displacement, axis, p);
        }
        store_old_state(args, p, COARSE_VELOCITY + axis, velocity);
        store_old_state(args, p, COARSE_DISPLACEMENT + axis, displacement);
    }
}

LANE_KERNEL evaluate_refinement(const EvaluateRefinement *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);

    restrict_state(args, p, has_stored_children(grids, args->velocity, p));
    const Real pressure = load_coarse_state(grids, OLD_PRESSURE, p);
    Mask is_eligible =
        select_real(is_interior_cell(grids, p), load_coarse_state(grids, COARSE_DENSITY, p),
                    find_child_range(load_fine_children(grids, args->density, 0, p)).low) >
        MIN_FULL_DENSITY;
    if (any_lane(is_eligible))
        is_eligible = is_eligible & is_unobstructed(args, p) & evaluate_motion(args, p);
    store_coarse_state(
        grids, COARSE_OLD_DISTANCE, p,
        zero_if(can_separate(args, p, pressure),
                zero_unless(is_eligible, max_real(load_coarse_cell(grids, COARSE_CELL_DISTANCE, p),
                                                  splat(1.0f)))));
}

LANE_KERNEL exclude_sphere(const ExcludeSphere *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_box_index(args->box, idx);
    if (!is_row_stored(grids.coarse, grids.coarse_state, p))
        return;
    Real distance_squared = splat(0.0f);
    for (int axis = 0; axis < 3; axis++) {
        const Real along = (to_real(2 * get_axis_index(p, axis) + 1) - args->center.xyz[axis]) /
                           grids.fine.inverse_spacing[axis];
        distance_squared += along * along;
    }
    store_coarse_state(grids, COARSE_OLD_DISTANCE, p,
                       zero_if(distance_squared < args->radius * args->radius,
                               load_coarse_state(grids, COARSE_OLD_DISTANCE, p)));
}

KERNEL_FUNCTION Real compute_importance(const ProposeCoarseCells *args, Index3 p, Real distance) {
    if (args->freeze_importance != 0)
        return load_coarse_cell(args->grids, COARSE_CELL_IMPORTANCE, p);
    const Real proximity = 1.0f + 0.5f * (args->band - distance),
               vorticity = zero_unless(distance > 0.0f,
                                       load_coarse_state(args->grids, COARSE_VORTICITY, p));
    return flush_tiny(saturate_real(max_real(
        max_real(proximity, vorticity), load_coarse_state(args->grids, COARSE_SCENE_MARK, p))));
}

// An active cell needs low importance, eligible neighbors and a small velocity spread. For
// hysteresis, it is refined at twice the spread and importance at which it may form.
LANE_KERNEL select_coarse_cells(const ProposeCoarseCells *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const GridLevels proposal = get_proposal(grids, args->proposed_cells);
    const Index3 p = get_coarse_index(grids, idx);
    const Mask is_eligible = is_cell_in_grid(grids.coarse, p) &
                             (load_coarse_state(grids, COARSE_OLD_DISTANCE, p) > 0.0f);
    Real distance = splat(0.0f);
    if (any_lane(is_eligible))
        distance = zero_unless(is_eligible,
                               1.0f + find_neighborhood_min(grids, grids.coarse_state,
                                                            COARSE_OLD_DISTANCE, p, MAX_DISTANCE));
    const Real importance = compute_importance(args, p, distance),
               spread = load_coarse_state(grids, COARSE_VELOCITY_SPREAD, p);
    const Mask is_safe = (distance >= 2.0f) & (splat_int(args->force_fine) == 0);
    const Real age = zero_unless(is_safe & (spread < 1.0f) & (importance <= 0.5f),
                                 min_real(load_coarse_cell(grids, COARSE_CELL_AGE, p) + 1.0f,
                                          splat(to_float(STEPS_TO_COARSEN))));
    const Mask is_active =
        (age >= to_float(STEPS_TO_COARSEN)) |
        (is_active_cell(grids, p) & is_safe & (spread < 2.0f) & (importance < 1.0f));
    store_coarse_cell(proposal, COARSE_CELL_ACTIVE, p, mask_to_real(is_active));
    store_coarse_cell(proposal, COARSE_CELL_AGE, p, age);
    store_coarse_cell(proposal, COARSE_CELL_DISTANCE, p, distance);
    store_coarse_cell(proposal, COARSE_CELL_IMPORTANCE, p, importance);
    if (any_lane(is_active))
        set_if_zero(args->feedback, FEEDBACK_HAS_COARSE_CELLS, 1);
    if (any_lane(age > 0.0f))
        set_if_zero(args->feedback, FEEDBACK_HAS_CANDIDATES, 1);
    if (any_lane(age >= to_float(STEPS_TO_COARSEN - 1)))
        set_if_zero(args->feedback, FEEDBACK_WILL_COARSEN, 1);
}

// Exchanging particles disturbs the density, so a cell becomes particle-free only well below the
// depth at which it is reseeded. A wave of a few cells then causes no exchange.
LANE_KERNEL select_particle_free_cells(const ProposeCoarseCells *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const GridLevels proposal = get_proposal(grids, args->proposed_cells);
    const Index3 p = get_coarse_index(grids, idx);
    const Mask can_be_particle_free =
        (load_coarse_cell(grids, COARSE_CELL_PARTICLE_FREE, p) != 0.0f) |
        (load_coarse_cell(proposal, COARSE_CELL_DISTANCE, p) >= args->band + PARTICLE_FREE_MARGIN) |
        invert_mask(is_cell_in_grid(grids.coarse, p));
    store_coarse_cell(proposal, COARSE_CELL_PARTICLE_FREE, p,
                      zero_unless(can_be_particle_free & (splat_int(args->remove_particles) != 0),
                                  find_neighborhood_min(grids, args->proposed_cells,
                                                        COARSE_CELL_ACTIVE, p, 1.0f)));
}

// Publishes the particle-free flags to the advection kernel, and counts the changed cells.
LANE_KERNEL commit_coarse_cells(const CommitCoarseCells *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const GridLevels proposal = get_proposal(grids, args->proposed_cells);
    const Index3 p = get_coarse_index(grids, idx);
    store(args->sort_buffer, args->sort_layout.sink_offset + get_stored_number(idx),
          load_coarse_cell(proposal, COARSE_CELL_PARTICLE_FREE, p));
    store_coarse_state(grids, COARSE_INTERIOR, p,
                       load_coarse_cell(proposal, COARSE_CELL_INTERIOR, p));
    const Real change = load_coarse_cell(proposal, COARSE_CELL_ACTIVE, p) -
                        load_coarse_cell(grids, COARSE_CELL_ACTIVE, p);
    const Mask has_changed = is_cell_in_grid(grids.coarse, p) & (change != 0.0f);
    if (any_lane(has_changed))
        atomic_fetch_increment(
            args->counters,
            select_ints(change > 0.0f, splat_int(COUNTER_COARSENED), splat_int(COUNTER_REFINED)),
            has_changed);
}

LANE_KERNEL clear_interior_flags(const ClearInteriorFlags *args, Index2 idx) {
    const Index3 p = get_box_index(args->box, idx);
    const Mask is_inside = (iota(p.i) >= args->first_column) & (iota(p.i) < args->box.end[0]);
    store_coarse_state(args->grids, COARSE_INTERIOR, p,
                       zero_if(is_inside, load_coarse_state(args->grids, COARSE_INTERIOR, p)));
}
