// These kernels search along the six axis directions, which needs only the narrow-band distances.
#include "models/liquid/objects/overlap_kernels.h"
#include "models/liquid/solids.kernel.h"
#include "particles/particles.kernel.h"

static const float SURFACE_CLEARANCE = 0.1f; // in max_spacing, like all lengths here
static const float MIN_MARCH_STEP = 0.25f;
static const float NO_EXIT = 1e30f;
enum { MAX_MARCH_STEPS = 1024 };

// In cells per max_spacing.
KERNEL_FUNCTION Vector3 get_side_direction(Grid3 grid, int side) {
    const float sign = to_float(2 * (side % 2) - 1);
    return scale_to_cells(grid, splat_vector(sign * to_float(bool_to_int(side / 2 == 0)),
                                             sign * to_float(bool_to_int(side / 2 == 1)),
                                             sign * to_float(bool_to_int(side / 2 == 2))));
}

// The upward component of that direction, per max_spacing.
KERNEL_FUNCTION float get_side_ascent(Float3 up, int side) {
    return to_float(2 * (side % 2) - 1) * up.xyz[side / 2];
}

KERNEL_FUNCTION Real get_distance_to_side(Grid3 grid, Vector3 point, int side) {
    const int axis = side / 2;
    return abs_real(to_float(side % 2 * grid.cells[axis]) - point.xyz[axis]) /
           grid.inverse_spacing[axis];
}

// Sphere tracing from `start` to where the solids' distance crosses SURFACE_CLEARANCE, or to
// `limit`. `sign` is -1 for a start inside a solid, and 1 for one outside.
KERNEL_PHASE Real march_to_surface(Grid3 grid, Field sdf, Vector3 point, Vector3 direction,
                                   Real start, Real limit, float sign, Mask is_active) {
    Real length = start;
    Mask is_marching = is_active & (length < limit);
    for (int step = 0; step < MAX_MARCH_STEPS && any_lane(is_marching); step++) {
        const Real gap =
            sign * (interpolate_sdf(grid, sdf, SDF_DISTANCE,
                                    to_position(add_scaled_vector(point, direction, length))) -
                    SURFACE_CLEARANCE);
        length +=
            zero_unless(is_marching, select_real(gap > 0.0f, max_real(gap, splat(MIN_MARCH_STEP)),
                                                 max_real(gap, splat(-MIN_MARCH_STEP))));
        is_marching = is_marching & (gap > 0.0f) & (length < limit);
    }
    return min_real(length, limit);
}

// A mirror image has the density of the original, so the liquid around the solid gets at most twice
// its density and no clump. An image that does not fit into the free space is wrapped around in it.
// Such a direction costs more, as does one that lifts the liquid.
LANE_KERNEL evict_particles(const EvictParticles *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_PARTICLES);
    if (first >= count)
        return;
    const Quad particle = load_particles(args->particles, first, count);
    const Position position = get_particle_position(particle);
    const Mask is_inside = interpolate_sdf(grid, args->sdf, SDF_DISTANCE, position) < 0.0f;
    if (!any_lane(is_inside))
        return;
    const Vector3 point =
        make_vector(fixed_to_cells(position.xyz[0]), fixed_to_cells(position.xyz[1]),
                    fixed_to_cells(position.xyz[2]));
    Vector3 offset = splat_vector(0.0f, 0.0f, 0.0f);
    Real lowest_cost = splat(NO_EXIT);
    for (int side = 0; side < 6; side++) {
        const Vector3 direction = get_side_direction(grid, side);
        const Real limit = get_distance_to_side(grid, point, side);
        const Real depth = march_to_surface(grid, args->sdf, point, direction, splat(0.0f), limit,
                                            -1.0f, is_inside);
        const Mask has_exit = is_inside & (depth + MIN_MARCH_STEP < limit);
        const Real needed_length = clamp_real(depth, 2.0f * MIN_MARCH_STEP, MAX_EVICTION_DISTANCE);
        const Real free_length = max_real(
            march_to_surface(grid, args->sdf, point, direction, depth + MIN_MARCH_STEP,
                             min_real(limit, depth + 1.01f * needed_length), 1.0f, has_exit) -
                depth,
            splat(0.01f));
        const Real cost = depth * max_real(needed_length / free_length, splat(1.0f)) *
                          (1.0f + positive_part(splat(get_side_ascent(args->up, side))));
        const Mask is_better = has_exit & (cost < lowest_cost);
        lowest_cost = select_real(is_better, cost, lowest_cost);
        offset = select_vector(
            is_better,
            scale_vector(direction, depth + free_length * fraction_real(depth / free_length)),
            offset);
    }
    Position moved;
    for (int axis = 0; axis < 3; axis++)
        moved.xyz[axis] = position.xyz[axis] + cells_to_fixed(offset.xyz[axis]);
    store_quad(args->particles, first, count,
               make_particle(clamp_to_domain(grid, moved), particle.w));
}

LANE_KERNEL reset_evicted_cells(const ResetEvictedCells *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->pressure, idx);
    store_sparse(
        grid, args->pressure, 0, p,
        zero_if(is_cell_in_grid(grid, p) & (get_cell_distance(grid, args->sdf, p).value < -0.9f),
                load_sparse(grid, args->pressure, 0, p)));
    for (int axis = 0; axis < 3; axis++) {
        const Real velocity = load_sparse(grid, args->velocity, axis, p);
        store_sparse(grid, args->velocity, axis, p,
                     zero_if(is_in_grid(grid, p, axis) & is_unknown(velocity), velocity));
    }
}

// Takes the lowest of the hydrostatic pressures that the cells beyond the solid's surface imply.
// Air beside or below a cell implies 0. Only cells with their center in the solid are written, and
// only others are read.
LANE_KERNEL fill_vacated_cells(const FillVacatedCells *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_box_index(args->box, idx);
    if (!is_row_stored(grid, args->pressure, p))
        return;
    const Mask is_owned =
        is_cell_in_grid(grid, p) & (load_sparse(grid, args->sdf, SDF_OWNER, p) == args->owner);
    if (!any_lane(is_owned))
        return;
    const Vector3 center = get_sample_point(p, CELL_CENTERED);
    const Mask is_vacated =
        is_owned & (interpolate_sdf(grid, args->sdf, SDF_DISTANCE, to_position(center)) < 0.0f);
    if (!any_lane(is_vacated))
        return;
    Real pressure = splat(NO_EXIT);
    for (int side = 0; side < 6; side++) {
        const Vector3 direction = get_side_direction(grid, side);
        const float cells_per_length = grid.inverse_spacing[side / 2],
                    ascent = get_side_ascent(args->up, side);
        const Real limit = get_distance_to_side(grid, center, side);
        const Real depth = march_to_surface(grid, args->sdf, center, direction, splat(0.0f), limit,
                                            -1.0f, is_vacated);
        const Real length = (floor_real(depth * cells_per_length) + 1.0f) / cells_per_length;
        const Position outside =
            clamp_to_domain(grid, to_position(add_scaled_vector(center, direction, length)));
        const Ints i = outside.xyz[0] >> FRACTION_BITS, j = outside.xyz[1] >> FRACTION_BITS,
                   k = outside.xyz[2] >> FRACTION_BITS;
        const Mask is_liquid = gather_sparse(grid, args->density, 0, i, j, k) > 0.5f;
        const Mask is_valid = (length < limit) & (is_liquid | (splat(ascent) < 0.3f)) &
                              (interpolate_sdf(grid, args->sdf, SDF_DISTANCE, outside) > 0.01f);
        // Other threads write vacated cells, so a lane without an exit reads its own.
        const Real implied = zero_unless(
            is_liquid, gather_sparse(grid, args->pressure, 0, select_ints(is_valid, i, iota(p.i)),
                                     select_ints(is_valid, j, splat_int(p.j)),
                                     select_ints(is_valid, k, splat_int(p.k))) +
                           (args->weight_gradient * ascent) * length);
        pressure = select_real(is_valid, min_real(pressure, implied), pressure);
    }
    scatter_ints(args->pressure.data, iota(get_row_view(grid, args->pressure, 0, p).origin + p.i),
                 to_bits(zero_unless(pressure < NO_EXIT, positive_part(pressure))), is_vacated);
}
