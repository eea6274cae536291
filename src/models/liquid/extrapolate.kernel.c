// Extrapolates the velocity into the air and the solids, one layer of faces per pass, by averaging
// known neighbors.
#include "grid/paths.kernel.h"
#include "models/liquid/extrapolate_kernels.h"
#include "models/liquid/solids.kernel.h"

static const float LANDING_DISTANCE = 1.3f; // cells
static const float MIN_SOLID_AREA = 0.2f;   // of a face; a smaller one gives no reliable normal

// The smoothing of an isolated drop in one step. It is reached at the longest step, or where the
// drop's faces part by 1 / STRAIN_GAIN cells in the step.
static const float MAX_SMOOTHING = 0.25f, STRAIN_GAIN = 16.0f;

// The mean of the known values, or UNKNOWN_VELOCITY.
KERNEL_FUNCTION Real average_known(Neighbors values) {
    Real sums[3], count = splat(0.0f);
    UNROLLED
    for (int along = 0; along < 3; along++) {
        const Real low = values.sides[get_low_side(along)],
                   high = values.sides[get_high_side(along)];
        sums[along] = zero_if_unknown(low) + zero_if_unknown(high);
        count += mask_to_real(is_known(low)) + mask_to_real(is_known(high));
    }
    return select_real(count > 0.0f,
                       flush_tiny(((sums[0] + sums[2]) + sums[1]) / max_real(count, splat(1.0f))),
                       splat(UNKNOWN_VELOCITY));
}

// Liquid too thin to have a pressure would otherwise accelerate without bound while on a floor.
KERNEL_FUNCTION Real limit_speed_at_walls(const ExtrapolateVelocity *args, Index3 p, int axis,
                                          Real velocity, float max_distance) {
    const Real low = to_real(get_axis_index(p, axis)),
               high = to_float(args->grid.cells[axis]) - low;
    Real result = velocity;
    if (!is_side_open(args->grid, 2 * axis))
        result =
            select_real(low < max_distance, max_real(result, -args->landing_rate * low), result);
    if (!is_side_open(args->grid, 2 * axis + 1))
        result =
            select_real(high < max_distance, min_real(result, args->landing_rate * high), result);
    return select_real(is_known(velocity), result, velocity);
}

KERNEL_FUNCTION Corners get_known_mask(Corners c) {
    return (Corners){mask_to_real(is_known(c.south_west)), mask_to_real(is_known(c.south_east)),
                     mask_to_real(is_known(c.north_west)), mask_to_real(is_known(c.north_east))};
}

KERNEL_FUNCTION Real interpolate_known(const ExtrapolateVelocity *args, Position position,
                                       int axis) {
    const TrilinearStencil c = gather_sparse_stencil(args->grid, args->from, axis, position, axis);
    const Corners back = get_known_mask(c.back), front = get_known_mask(c.front);
    const Real weight = evaluate_stencil((TrilinearStencil){back, front, c.x, c.y, c.z}).value;
    const Real sum =
        evaluate_stencil((TrilinearStencil){multiply_corners(c.back, back),
                                            multiply_corners(c.front, front), c.x, c.y, c.z})
            .value;
    return select_real(weight > 0.01f, sum / max_real(weight, splat(0.01f)),
                       splat(UNKNOWN_VELOCITY));
}

KERNEL_FUNCTION Real limit_speed_at_solids(const ExtrapolateVelocity *args, Index3 p, int axis,
                                           Real velocity) {
    const Position position = to_position(get_sample_point(p, axis));
    const Interpolant distance = interpolate_distance(args->grid, args->solids.sdf, position);
    const Vector3 normal = get_solid_normal(args->grid, distance);
    Real approach = -args->landing_rate * positive_part(distance.value);
    UNROLLED
    for (int other = 0; other < 3; other++) {
        Real component = velocity;
        if (other != axis)
            component = interpolate_known(args, position, other);

        approach -= normal.xyz[other] *
                    zero_unless(is_known(component),
                                component - average_over_face(args->grid, args->solids.sdf,
                                                              SDF_VELOCITY + other, p, axis));
    }
    return select_real(distance.value < LANDING_DISTANCE,
                       velocity + normal.xyz[axis] * positive_part(approach), velocity);
}

// Also smooths, because nothing else damps the velocity gradient of an isolated drop.
KERNEL_PHASE Real filter_isolated_velocity(const ExtrapolateVelocity *args, Index3 p, int axis,
                                           Real velocity) {
    Neighbors neighbors;
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Index3 next = get_neighbor_index(p, side);
        neighbors.sides[side] =
            select_real(is_in_grid(args->grid, next, axis),
                        load_sparse(args->grid, args->from, axis, next), splat(UNKNOWN_VELOCITY));
    }
    const Real mean = average_known(neighbors);
    const Real difference = zero_unless(is_known(mean), mean - velocity),
               fraction =
                   args->relaxation + (STRAIN_GAIN * args->dt_over_dx) * abs_real(difference);
    const Real smoothed = velocity + MAX_SMOOTHING * saturate_real(fraction) * difference;
    const Real limited = limit_speed_at_walls(args, p, axis, smoothed, LANDING_DISTANCE);
    if (args->solids.is_present != 0 &&
        any_lane(load_sparse(args->grid, args->solids.sdf, SDF_DISTANCE, p) <
                 LANDING_DISTANCE + 1.0f))
        return limit_speed_at_solids(args, p, axis, limited);
    return limited;
}

// The mean of the neighbors that have been projected, for a face that has not.
KERNEL_FUNCTION Real average_projected(const ExtrapolateVelocity *args, NeighborOffsets offsets,
                                       Index3 p, int axis) {
    const Neighbors conductances =
        load_clamped_neighbors(args->grid, args->conductances, axis, offsets, p, axis);
    Neighbors values;
    UNROLLED
    for (int side = 0; side < 6; side++)
        values.sides[side] = select_real(conductances.sides[side] == 0.0f, splat(UNKNOWN_VELOCITY),
                                         load_at_offset(args->from, axis, offsets.sides[side]));
    return average_known(values);
}

// The mean of a cell's two faces along `axis`, weighted by their apertures, or zero.
KERNEL_FUNCTION Real average_open_faces(const ExtrapolateVelocity *args, Index3 cell, int axis) {
    Real sum = splat(0.0f), area = splat(1e-12f);
    UNROLLED
    for (int upper = 0; upper < 2; upper++) {
        const Index3 face = offset_index(cell, axis, upper);
        const Real aperture = load_sparse(args->grid, args->solids.open_fractions, axis, face);
        sum += aperture * zero_if_unknown(load_sparse(args->grid, args->from, axis, face));
        area += aperture;
    }
    return sum / area;
}

// Removes the normal component, relative to the solid, from the velocity of a closed face of a
// liquid cell. Particles would otherwise carry a momentum into the solid that the projection does
// not see, and release it at the next edge. The normal comes from the apertures, which are valid
// for a thin wall too.
KERNEL_PHASE Real impose_solid_boundary(const ExtrapolateVelocity *args, Index3 p, int axis,
                                        Real velocity) {
    const Grid3 grid = args->grid;
    Real change = splat(0.0f), weight = splat(0.0f);
    for (int side = 0; side < 2; side++) {
        const Index3 cell = offset_index(p, axis, side - 1);
        const Vector3 area = get_solid_area(grid, args->solids, cell);
        Real flux = splat(0.0f), own_area = splat(0.0f), area_squared = splat(0.0f);
        UNROLLED
        for (int other = 0; other < 3; other++) {
            const Real normal = area.xyz[other] * grid.inverse_spacing[other];
            Real component = velocity;
            if (other == axis)
                own_area = normal;
            else
                component = average_open_faces(args, cell, other);
            flux += normal * (component - average_over_face(grid, args->solids.sdf,
                                                            SDF_VELOCITY + other, p, axis));
            area_squared += normal * normal;
        }
        const Mask is_liquid = load_sparse_or_zero(grid, args->indicator, cell) > 0.5f;
        change += zero_unless(is_liquid, own_area * flux);
        weight += zero_unless(is_liquid, area_squared);
    }
    return velocity - change / max_real(weight, splat(MIN_SOLID_AREA * MIN_SOLID_AREA));
}

// The early exits of both layers test all three components at once, which costs least in the air. A
// ghost cell can cause only false positives.
KERNEL_FUNCTION bool may_need_first_layer(const ExtrapolateVelocity *args, NeighborOffsets offsets,
                                          Vector3 velocity) {
    Mask is_needed = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Ints conductance_bits = splat_int(0);
        UNROLLED
        for (int side = 0; side < 6; side++)
            conductance_bits = conductance_bits | to_bits(load_at_offset(args->conductances, axis,
                                                                         offsets.sides[side]));
        is_needed =
            is_needed | ((load_at_offset(args->conductances, axis, offsets.center) == 0.0f) &
                         ((conductance_bits != 0) | is_known(velocity.xyz[axis])));
    }
    return any_lane(is_needed);
}

KERNEL_FUNCTION bool may_need_next_layer(const ExtrapolateVelocity *args, NeighborOffsets offsets,
                                         Vector3 velocity) {
    Mask is_needed = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Real lowest = splat(UNKNOWN_VELOCITY);
        UNROLLED
        for (int side = 0; side < 6; side++)
            lowest = min_real(load_at_offset(args->from, axis, offsets.sides[side]), lowest);
        is_needed = is_needed | (is_unknown(velocity.xyz[axis]) & (lowest < MAX_KNOWN_SPEED));
    }
    return any_lane(is_needed);
}

KERNEL_FUNCTION void store_velocity(const ExtrapolateVelocity *args, int offset, Vector3 velocity) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_at_offset(args->to, axis, offset, velocity.xyz[axis]);
}

// The first layer replaces the transferred velocity, which includes gravity but no pressure.
LANE_KERNEL extrapolate_first_layer(const ExtrapolateVelocity *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->from, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->from, p);
    Vector3 velocity = load_vector(args->from, 0, (Index2){offsets.center, 0});
    prefetch_pages(args->conductances, 3, offsets.sides[5]);
    prefetch_pages(args->from, 3, offsets.sides[5]);
    if (!may_need_first_layer(args, offsets, velocity)) {
        store_velocity(args, offsets.center, velocity);
        return;
    }
    const CellMasks masks = get_cell_masks(grid, p);
    Ints isolated_axes = splat_int(0); // one bit for each
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask is_free = (load_at_offset(args->conductances, axis, offsets.center) == 0.0f) &
                             has_low_face(masks, axis);
        if (any_lane(is_free)) {
            const Real mean = average_projected(args, offsets, p, axis);
            isolated_axes += select_ints(is_free & is_known(velocity.xyz[axis]) & is_unknown(mean),
                                         splat_int(1 << axis), splat_int(0));
            velocity.xyz[axis] =
                select_real(is_free & is_known(mean),
                            limit_speed_at_walls(args, p, axis, mean, 0.5f), velocity.xyz[axis]);
        }
    }
    store_velocity(args, offsets.center, velocity);
    for (int axis = 0; axis < 3 && args->solids.is_present != 0; axis++) {
        const Real component = load_at_offset(args->to, axis, offsets.center);
        const Mask is_closed = (load_sparse(grid, args->solids.open_fractions, axis, p) == 0.0f) &
                               is_known(component) &
                               (max_real(load_sparse_or_zero(grid, args->indicator, p),
                                         load_sparse_or_zero(grid, args->indicator,
                                                             offset_index(p, axis, -1))) > 0.5f);
        if (any_lane(is_closed))
            store_at_offset(
                args->to, axis, offsets.center,
                select_real(is_closed, impose_solid_boundary(args, p, axis, component), component));
    }
    for (int axis = 0; any_lane(isolated_axes >> axis != 0); axis++) {
        const Mask is_isolated = (isolated_axes & (1 << axis)) != 0;
        const Real component = load_at_offset(args->to, axis, offsets.center);
        if (any_lane(is_isolated))
            store_at_offset(args->to, axis, offsets.center,
                            select_real(is_isolated,
                                        filter_isolated_velocity(args, p, axis, component),
                                        component));
    }
}

LANE_KERNEL extrapolate_next_layer(const ExtrapolateVelocity *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->from, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->from, p);
    Vector3 velocity = load_vector(args->from, 0, (Index2){offsets.center, 0});
    prefetch_pages(args->from, 3, offsets.sides[5]);
    if (may_need_next_layer(args, offsets, velocity)) {
        const CellMasks masks = get_cell_masks(grid, p);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const Mask is_free = is_unknown(velocity.xyz[axis]) & has_low_face(masks, axis);
            if (any_lane(is_free))
                velocity.xyz[axis] = select_real(
                    is_free,
                    average_known(load_clamped_neighbors(grid, args->from, axis, offsets, p, axis)),
                    velocity.xyz[axis]);
        }
    }
    store_velocity(args, offsets.center, velocity);
}
