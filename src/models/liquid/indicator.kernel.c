// Classifies cells as liquid or air, and computes the faces' ghost-fluid conductances.
#include "models/liquid/contact.kernel.h"

static const float MIN_SUBMERGED_INDICATOR = 0.55f;
// The surface does not cross a cell with this indicator, so its faces to the air are closed.
static const float UNDERSIDE_INDICATOR = 0.5000001f;
static const float MIN_UNDERSIDE_DIP = 0.5f, MAX_UNDERSIDE_DISTANCE = 0.25f; // of its normal; cells
static const float MIN_DEPTH = 0.004f;                                       // cells
static const float SEPARATED_CONDUCTANCE = 0.8f;
static const float SURFACE_DENSITY = 0.8f; // below it, the surface crosses the cell or is close

// Dynamic solids that this many steps cross resolve no contact line. A cell that they hardly
// overlap keeps its own level, which halves the cells that search.
enum { MAX_SMALL_SOLID_STEPS = 6 };
static const float MARGINAL_OPEN_FRACTION = 0.9f;

// The velocity along the normal of the closed sides and solids that bound the cell.
KERNEL_FUNCTION Real compute_separation_speed(const ComputeIndicator *args, Index3 p,
                                              bool is_solid_nearby) {
    const Grid3 grid = args->grid;
    Real speed = splat(0.0f), length_squared = splat(1e-12f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Index3 next = offset_index(p, axis, 1);
        const Real opening = get_flow_area(grid, args->solids, next, axis) -
                             get_flow_area(grid, args->solids, p, axis);
        const Real first = load_sparse(grid, args->velocity, axis, p),
                   second = load_sparse(grid, args->velocity, axis, next);
        Real velocity = 0.5f * (select_real(is_known(first), first, second) +
                                select_real(is_known(second), second, first));
        if (is_solid_nearby)
            velocity -= zero_unless(load_sparse(grid, args->solids.sdf, SDF_DISTANCE, p) < 1.8f,
                                    load_sparse(grid, args->solids.sdf, SDF_VELOCITY + axis, p));
        speed += opening * zero_if_unknown(velocity);
        length_squared += opening * opening;
    }
    return speed / sqrt_real(length_squared);
}

typedef struct NeighborPressures {
    Real maximum;     // behind open faces, or over all six for a fully solid cell
    Mask touches_air; // through an open face
} NeighborPressures;

KERNEL_FUNCTION NeighborPressures load_neighbor_pressures(const ComputeIndicator *args, Index3 p) {
    Real connected = splat(0.0f), max_pressure = splat(0.0f), open_area = splat(0.0f);
    Mask touches_air = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Index3 next = get_neighbor_index(p, side);
        const Real pressure = load_sparse_or_zero(args->grid, args->pressure, next),
                   open_fraction =
                       get_aperture(args->grid, args->solids, get_face_index(p, side), side / 2);
        connected = max_real(connected, zero_unless(open_fraction > 0.0f, pressure));
        max_pressure = max_real(max_pressure, pressure);
        open_area += open_fraction;
        touches_air =
            touches_air |
            ((open_fraction > 0.0f) & is_cell_in_grid(args->grid, next) &
             (args->density_per_particle * load_sparse(args->grid, args->density_sums, 0, next) <
              SURFACE_DENSITY * get_aperture(args->grid, args->solids, next, OPEN_VOLUME)));
    }
    return (NeighborPressures){select_real(open_area > 0.0f, connected, max_pressure), touches_air};
}

// Air can enter between a wall and liquid that is under no pressure. Where the liquid beside it is
// under pressure, as at the edge of an orifice, that takes suction and a surface nearby.
KERNEL_FUNCTION Mask can_air_enter(const ComputeIndicator *args, Index3 p, Real pressure) {
    const NeighborPressures neighbors = load_neighbor_pressures(args, p);
    return (neighbors.maximum <= args->separation_pressure) |
           (neighbors.touches_air & (pressure < 0.0f));
}

// Whether a cell of a thick liquid had liquid and no air around it in the last step. Its pressure
// says nothing about its depth, as the viscous stress can cause suction anywhere. A cell that is
// mostly solid may have just been uncovered, so it does not count as air.
KERNEL_PHASE Mask is_enclosed(const ComputeIndicator *args, Index3 p) {
    Mask touches_liquid = get_empty_mask(), touches_air = get_empty_mask();
    for (int side = 0; side < 6; side++) {
        const Index3 next = get_neighbor_index(p, side);
        const Mask is_connected = get_flow_area(args->grid, args->solids, get_face_index(p, side),
                                                side / 2) > 0.0f,
                   is_liquid =
                       has_liquid_pressure(load_sparse_or_zero(args->grid, args->pressure, next));
        touches_liquid = touches_liquid | (is_connected & is_liquid);
        touches_air =
            touches_air | (is_connected & invert_mask(is_liquid) &
                           (invert_mask(is_cell_in_grid(args->grid, next)) |
                            (get_aperture(args->grid, args->solids, next, OPEN_VOLUME) > 0.6f)));
    }
    return touches_liquid & invert_mask(touches_air);
}

// The pressure above which a cell stays liquid; negative if any pressure will do. Near a drain a
// void is physical, so no pressure keeps the cell liquid.
KERNEL_FUNCTION Real get_submerged_pressure(const ComputeIndicator *args, Index3 p) {
    Real threshold = splat(args->submerged_pressure);
    if (args->is_thick != 0)
        threshold = select_real(is_enclosed(args, p), splat(-UNKNOWN_VELOCITY), threshold);
    if (args->has_drains == 0)
        return threshold;
    const Real distance =
        0.5f * (average_over_face(args->grid, args->solids.sdf, SDF_DRAIN_DISTANCE, p, 0) +
                average_over_face(args->grid, args->solids.sdf, SDF_DRAIN_DISTANCE,
                                  offset_index(p, 0, 1), 0));
    return select_real(distance < 1.5f, splat(UNKNOWN_VELOCITY), threshold);
}

// Whether a particle is under the density kernel of the cell or of one of its 26 neighbors.
KERNEL_FUNCTION Mask is_near_particles(const ComputeIndicator *args, Index3 p) {
    const Grid3 grid = args->grid;
    Real before = splat(0.0f), own = splat(0.0f), after = splat(0.0f);
    UNROLLED
    for (int row = 0; row < 9; row++) {
        const int offset =
            get_vector_offset(grid, args->density_sums,
                              (Index3){p.i, clamp_index(p.j + row % 3 - 1, grid.cells[1] - 1),
                                       clamp_index(p.k + row / 3 - 1, grid.cells[2] - 1)});
        before += load_at_offset(args->density_sums, 0, offset - 1);
        own += load_at_offset(args->density_sums, 0, offset);
        after += load_at_offset(args->density_sums, 0, offset + 1);
    }
    return (own > 0.0f) | ((before > 0.0f) & (iota(p.i) > 0)) |
           ((after > 0.0f) & (iota(p.i) < grid.cells[0] - 1));
}

// A cell under pressure stays liquid however few particles a wake leaves in it, because a spurious
// bubble would implode. A cell that a solid has just uncovered has no pressure yet and uses that of
// its neighbors, which may be a cell deeper.
KERNEL_FUNCTION Real compute_indicator_near_solids(const ComputeIndicator *args, Index3 p,
                                                   Real mass, Real submerged_pressure) {
    const Real distance = get_cell_distance(args->grid, args->solids.sdf, p).value;
    if (!any_lane(distance < 2.5f))
        return mass;
    prefetch_pages(
        args->solids.open_fractions, OPEN_CHANNEL_COUNT,
        get_vector_offset(args->grid, args->solids.open_fractions, offset_index(p, 2, 1)));
    Real pressure = load_sparse(args->grid, args->pressure, 0, p);
    if (any_lane(distance < 0.3f))
        pressure =
            select_real(distance < 0.3f, 0.6f * load_neighbor_pressures(args, p).maximum, pressure);
    const Mask is_submerged = (pressure > submerged_pressure) & (abs_real(distance) < 2.5f);
    const Real open = load_sparse(args->grid, args->solids.open_fractions, OPEN_VOLUME, p);
    Mask touches_solid = is_cell_in_grid(args->grid, p) & (distance > -1.5f) & (open < 1.0f);
    Real indicator = mass;
    if (args->moving_search_steps <= MAX_SMALL_SOLID_STEPS && any_lane(touches_solid)) {
        const Mask is_marginal =
            touches_solid & (open > MARGINAL_OPEN_FRACTION) & has_short_search(args, p);
        indicator =
            select_real(is_marginal, mass / max_real(open, splat(MARGINAL_OPEN_FRACTION)), mass);
        touches_solid = touches_solid & invert_mask(is_marginal);
    }
    if (any_lane(touches_solid & invert_mask(is_submerged) & (mass == 0.0f)))
        touches_solid = touches_solid & (is_submerged | is_near_particles(args, p));
    if (args->has_meniscus != 0 && any_lane(touches_solid))
        indicator = select_real(touches_solid, compute_meniscus_level(args, p, mass), indicator);
    else if (any_lane(touches_solid))
        indicator = select_real(touches_solid,
                                compute_contact_level(args, p, mass, is_submerged, touches_solid),
                                indicator);
    return select_real(is_submerged, max_real(indicator, splat(MIN_SUBMERGED_INDICATOR)),
                       indicator);
}

// Whether the cell is mostly above the underside of a solid, which the liquid below presses on. If
// it were air, a light body would feel that pressure and the liquid would not feel the body.
KERNEL_PHASE Mask is_wet_underside(const ComputeIndicator *args, Index3 p) {
    const Grid3 grid = args->grid;
    const int axis = args->down_side / 2;
    const Mask is_connected =
        get_flow_area(grid, args->solids, get_face_index(p, args->down_side), axis) > 0.0f;
    const Real lower_pressure =
        load_sparse_or_zero(grid, args->pressure, get_neighbor_index(p, args->down_side));
    if (!any_lane(is_connected & (lower_pressure > 0.0f)))
        return get_empty_mask();
    const Interpolant distance = get_cell_distance(grid, args->solids.sdf, p);
    const Real dip = -get_vertical_component(args, get_solid_normal(grid, distance)),
               height = abs_real(splat(args->up.xyz[axis])) / grid.inverse_spacing[axis] +
                        distance.value / max_real(dip, splat(MIN_UNDERSIDE_DIP));
    return is_connected & is_cell_in_grid(grid, p) & (dip > MIN_UNDERSIDE_DIP) &
           (distance.value < MAX_UNDERSIDE_DISTANCE) &
           (lower_pressure > args->cell_pressure * positive_part(height));
}

// Separating boundary condition: a wall cell with no pressure whose velocity points away from the
// wall becomes air.
LANE_KERNEL compute_indicator(const ComputeIndicator *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->density_sums, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p)) {
        store_sparse(grid, args->indicator, 0, p, splat(PARTICLE_FREE_INDICATOR));
        return;
    }
    const bool is_solid_nearby = is_near_solids(grid, args->solids, p);
    const int offset = get_vector_offset(grid, args->density_sums, p);
    const Real pressure = load_at_offset(args->pressure, 0, offset);
    Real density = args->density_per_particle * load_at_offset(args->density_sums, 0, offset);
    if (!is_solid_nearby && args->coarsening.has_coarse_cells == 0 &&
        !any_lane((density != 0.0f) | (pressure != 0.0f))) {
        store_at_offset(args->indicator, 0, offset, splat(0.0f));
        return;
    }
    const Real submerged_pressure = get_submerged_pressure(args, p);
    if (is_solid_nearby)
        density = compute_indicator_near_solids(args, p, density, submerged_pressure);
    const Mask is_cell = get_cell_masks(grid, p).center;
    density = zero_unless(is_cell, flush_tiny(density));
    const Mask is_void =
        (density < MIN_SUBMERGED_INDICATOR) & is_cell & (pressure > submerged_pressure);
    if (any_lane(is_void))
        density = select_real(
            is_void &
                ((submerged_pressure < 0.0f) |
                 (find_min_neighbor(args->pressure, get_neighbor_offsets(grid, args->pressure, p),
                                    get_cell_masks(grid, p)) > 0.0f)),
            splat(MIN_SUBMERGED_INDICATOR), density);
    const Mask is_unloaded = (density > 0.5f) & (pressure <= args->separation_pressure);
    if (any_lane(is_unloaded))
        density = select_real(
            is_unloaded &
                (compute_separation_speed(args, p, is_solid_nearby) > args->separation_speed) &
                can_air_enter(args, p, pressure),
            -density, density);
    if (args->cell_pressure > 0.0f && is_solid_nearby && any_lane(density <= 0.5f))
        density = select_real((density <= 0.5f) & is_wet_underside(args, p),
                              splat(UNDERSIDE_INDICATOR), density);
    density = select_real(load_coarse_flag(grid, args->coarsening, COARSE_CELL_ACTIVE, p) != 0.0f,
                          splat(COARSE_INDICATOR), density);
    store_at_offset(args->indicator, 0, offset, density);
}

// Ghost-fluid method (Gibou, Fedkiw, Cheng and Kang 2002): the pressure is zero at the surface, a
// fraction of the way to the next cell center. A separating cell is still nearly full, so there
// it is zero a quarter of a cell past the center.
KERNEL_FUNCTION Real compute_ghost_fluid_conductance(Real before, Real after) {
    const Real liquid = max_real(before, after), other = min_real(before, after);
    const Real depth = estimate_depth(liquid), height = -estimate_depth(abs_real(other));
    const Real to_surface =
        select_real(other < -0.5f, splat(SEPARATED_CONDUCTANCE),
                    max_real((depth + height) / max_real(depth, splat(MIN_DEPTH)), splat(1.0f)));
    return select_real(other > 0.5f, splat(1.0f), zero_unless(liquid > 0.5f, to_surface));
}

// Liquid, or air at a contact line.
KERNEL_FUNCTION Mask is_in_pool(Real indicator) {
    return (indicator > 0.5f) | ((indicator < 0.0f) & (indicator >= -0.5f));
}

// At a contact line the indicator follows the adjacent pool, not the local particles, so a slow
// drift has no restoring force. This friction vanishes at the rest speed.
KERNEL_FUNCTION Real damp_contact_line(const ComputeConductances *args, Index3 p, int axis,
                                       Real indicator, Real pressure, Real velocity,
                                       Mask is_inner) {
    const Real drift = velocity - args->gravity_kick.xyz[axis];
    Real rest_speed = splat(args->rest_speed);
    if (args->surface_rest_speeds.xyz[axis] > args->rest_speed)
        rest_speed = select_real(pressure < args->submerged_pressure,
                                 splat(args->surface_rest_speeds.xyz[axis]), rest_speed);
    const Mask is_damped = (indicator < 1.0f) & (abs_real(drift) < rest_speed) & is_inner &
                           (min_real(load_sparse(args->grid, args->open_fractions, OPEN_VOLUME, p),
                                     load_sparse(args->grid, args->open_fractions, OPEN_VOLUME,
                                                 offset_index(p, axis, -1))) < 1.0f);
    if (!any_lane(is_damped))
        return velocity;
    return select_real(is_damped,
                       velocity - drift * (args->friction * (1.0f - abs_real(drift) / rest_speed)),
                       velocity);
}

// Cancels gravity on faces of the pool that have no pressure unknown, as the hydrostatic pressure
// would. The pool's particles also reach adjacent closed faces inside a thin wall.
KERNEL_FUNCTION Real balance_gravity(const ComputeConductances *args, Index3 p, int axis,
                                     Real velocity, Mask is_free, Mask touches_pool) {
    const Grid3 grid = args->grid;
    const Mask is_closed = load_sparse(grid, args->open_fractions, axis, p) == 0.0f;
    Mask is_supported = touches_pool;
    for (int n = 0; n < 8 && any_lane(is_free & is_closed); n++) {
        const Index3 neighbor = offset_index(offset_index(p, axis, -(n / 4)),
                                             (axis + 1 + n / 2 % 2) % 3, 2 * (n % 2) - 1);
        is_supported = is_supported | (is_closed & is_cell_in_grid(grid, neighbor) &
                                       is_in_pool(load_sparse(grid, args->indicator, 0, neighbor)));
    }
    return velocity - zero_unless(is_free & is_supported, splat(args->gravity_kick.xyz[axis]));
}

// On an open side the pressure is zero at the face.
KERNEL_FUNCTION float get_side_conductance(Grid3 grid, int side) {
    if (is_side_open(grid, side))
        return 2.0f;
    return WALL_FACE;
}

// For the face between cells with the indicators `before` and `after`.
KERNEL_FUNCTION Real compute_conductance(const ComputeConductances *args, CellMasks masks, Index3 p,
                                         int axis, Real before, Real after) {
    const Real highest = max_real(before, after);
    const Mask is_inner = masks.center & masks.sides[get_low_side(axis)],
               is_wet = has_low_face(masks, axis) & (highest > 0.5f);
    Real inner = splat(1.0f);
    if (any_lane(is_inner & is_wet & (min_real(before, after) <= 0.5f)))
        inner = compute_ghost_fluid_conductance(before, after);
    Real conductance = zero_unless(
        is_wet,
        select_real(is_inner, inner,
                    select_real(masks.center, splat(get_side_conductance(args->grid, 2 * axis)),
                                splat(get_side_conductance(args->grid, 2 * axis + 1)))));
    if (args->has_solids != 0)
        conductance = zero_unless(
            (load_sparse(args->grid, args->open_fractions, axis, p) > 0.0f) &
                invert_mask(is_inner & (highest == UNDERSIDE_INDICATOR) & (before != after)),
            conductance);
    return select_real(is_inner & (highest >= COARSE_INDICATOR), splat(COARSE_FACE), conductance);
}

KERNEL_FUNCTION void update_face(const ComputeConductances *args, NeighborOffsets cells,
                                 CellMasks masks, Index3 p, int face, int axis) {
    const Real after = load_at_offset(args->indicator, 0, cells.center),
               before =
                   zero_unless(masks.sides[get_low_side(axis)],
                               load_at_offset(args->indicator, 0, cells.sides[get_low_side(axis)]));
    const Real conductance = compute_conductance(args, masks, p, axis, before, after);
    Real velocity = load_at_offset(args->velocity, axis, face);
    if (args->has_solids != 0) {
        velocity = select_real(
            conductance > 0.0f,
            damp_contact_line(
                args, p, axis, min_real(abs_real(before), abs_real(after)),
                max_real(load_at_offset(args->pressure, 0, cells.center),
                         load_at_offset(args->pressure, 0, cells.sides[get_low_side(axis)])),
                velocity, masks.center & masks.sides[get_low_side(axis)]),
            velocity);
        const Mask is_free = (conductance == 0.0f) & is_known(velocity) & has_low_face(masks, axis);
        if (any_lane(is_free))
            velocity = balance_gravity(args, p, axis, velocity, is_free,
                                       is_in_pool(after) | is_in_pool(before));
    }
    const Real pressure_difference =
        zero_unless(after > 0.5f, load_at_offset(args->pressure, 0, cells.center)) -
        zero_unless(before > 0.5f,
                    load_at_offset(args->pressure, 0, cells.sides[get_low_side(axis)]));
    const Real accelerated =
        select_real(is_known(velocity), velocity, splat(args->gravity_kick.xyz[axis])) -
        (args->pressure_scale * args->grid.inverse_spacing[axis]) *
            (conductance * pressure_difference);
    store_at_offset(
        args->velocity, axis, face,
        select_real(conductance > 0.0f, accelerated, zero_if(conductance == WALL_FACE, velocity)));
    store_at_offset(args->conductances, axis, face, conductance);
}

LANE_KERNEL compute_conductances(const ComputeConductances *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->indicator, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const NeighborOffsets cells = get_neighbor_offsets(grid, args->indicator, p);
    const int face = get_vector_offset(grid, args->velocity, p);
    const Real indicator = load_at_offset(args->indicator, 0, cells.center);
    if (args->keep_density_sums == 0)
        store_at_offset(args->density, 0, cells.center, abs_real(indicator));
    Mask is_active = indicator > 0.5f;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        is_active = is_active |
                    (load_at_offset(args->indicator, 0, cells.sides[get_low_side(axis)]) > 0.5f);
        if (args->has_solids != 0)
            is_active = is_active | is_known(load_at_offset(args->velocity, axis, face));
    }
    if (any_lane(is_active)) {
        const CellMasks masks = get_cell_masks(grid, p);
        prefetch_pages(args->velocity, 3, face);
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            update_face(args, cells, masks, p, face, axis);
    } else {
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            store_at_offset(args->conductances, axis, face, splat(0.0f));
    }
}
