#include "grid/reduction.kernel.h"
#include "models/liquid/diagnostics_kernels.h"
#include "models/liquid/fields.kernel.h"

WORKGROUP_KERNEL reduce_particles(const ReduceParticles *args, Workgroup group) {
    const int count = load_int(args->counters, COUNTER_PARTICLES);
    const int band_size = args->partials.rows_per_band * PARTICLES_PER_ROW,
              end = min_int((group.index + 1) * band_size, count);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real results[PARTICLE_RESULT_COUNT];
        for (int quantity = 0; quantity < PARTICLE_RESULT_COUNT; quantity++)
            results[quantity] = splat(0.0f);
        for (int first = group.index * band_size + lane; first < end; first += VIRTUAL_LANES) {
            const Mask is_valid = iota(first) < count;
            const Position position =
                get_particle_position(load_particles(args->particles, first, count));
            const Vector3 velocity = interpolate_velocity(args->grid, args->velocity, position);
            const Real speed_squared = dot_vectors(velocity, velocity);
            UNROLLED
            for (int axis = 0; axis < 3; axis++) {
                const Real coordinate =
                    fixed_to_cells(position.xyz[axis] -
                                   args->grid.cells[axis] * (UNITS_PER_CELL / 2)) +
                    interpolate_value(args->grid, args->displacement, axis, position, axis);
                const Real speed = velocity.xyz[axis];

                results[SUM_POSITION + axis] =
                    add_where(results[SUM_POSITION + axis], is_valid, coordinate);
                results[SUM_VELOCITY + axis] =
                    add_where(results[SUM_VELOCITY + axis], is_valid, speed);
                results[MAX_CROSSING_SPEED] =
                    max_where(results[MAX_CROSSING_SPEED], is_valid,
                              abs_real(speed) * args->grid.inverse_spacing[axis]);
            }
            results[SUM_SPEED_SQUARED] =
                add_where(results[SUM_SPEED_SQUARED], is_valid, speed_squared);
            results[MAX_SPEED_SQUARED] =
                max_where(results[MAX_SPEED_SQUARED], is_valid, speed_squared);
        }
        const int rows = count / PARTICLES_PER_ROW;
        results[FULL_ROW_COUNT] = splat(to_float(rows));
        results[REMAINDER_COUNT] = splat(to_float(count % PARTICLES_PER_ROW));
        for (int quantity = 0; quantity < PARTICLE_RESULT_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, results[quantity]);
    }
    reduce_workgroup(args->partials, group);
}

// The fraction of a cell below a surface that is `depth` cells above its center.
KERNEL_FUNCTION Real get_submerged_fraction(Real depth) {
    return saturate_real(depth + 0.5f);
}

// The divergence times max_spacing in a projected cell that no solid cuts, otherwise 0. In an
// interior coarse cell it is that cell's divergence.
KERNEL_FUNCTION Real compute_cell_divergence(const ReduceLiquidCells *args, Index3 p) {
    const Grid3 grid = args->grid;
    const Mask is_interior =
        is_in_coarse_interior(grid, args->interior, p) & is_cell_in_grid(grid, p);
    Real divergence = splat(0.0f), coarse_divergence = splat(0.0f);
    Real open_fraction = mask_to_real(has_liquid_pressure(load_sparse(grid, args->pressure, 0, p)));
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Index3 next = offset_index(p, axis, 1);
        const Real low = load_sparse(grid, args->velocity, axis, p),
                   high = load_sparse(grid, args->velocity, axis, next);
        open_fraction = zero_unless(is_known(low) & is_known(high), open_fraction);
        open_fraction *= get_aperture(grid, args->solids, p, axis) *
                         get_aperture(grid, args->solids, next, axis);
        divergence += (high - low) * grid.inverse_spacing[axis];
        if (any_lane(is_interior))
            coarse_divergence +=
                (0.5f * grid.inverse_spacing[axis]) *
                (load_from_coarse(grid, args->interior.coarse_state, COARSE_VELOCITY + axis,
                                  offset_index(p, axis, 2)) -
                 load_from_coarse(grid, args->interior.coarse_state, COARSE_VELOCITY + axis, p));
    }
    return select_real(is_interior, coarse_divergence,
                       zero_unless(open_fraction >= 1.0f, divergence));
}

WORKGROUP_KERNEL reduce_liquid_cells(const ReduceLiquidCells *args, Workgroup group) {
    const Grid3 grid = args->grid;
    const Partials partials =
        skip_band_if(is_liquid_band_empty(args->grid, args->interior, args->density, group),
                     args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < get_lane_end(partials);
         lane += WORKGROUP_SIZE * LANES) {
        Real results[CELL_RESULT_COUNT];
        UNROLLED
        for (int quantity = 0; quantity < CELL_RESULT_COUNT; quantity++)
            results[quantity] = splat(0.0f);
        const LaneCells cells =
            get_liquid_lane_cells(args->grid, args->interior, args->density, group, lane);
        for (int i = cells.first.i; i < cells.end; i += SEGMENT_WIDTH) {
            const Index3 p = {i, cells.first.j, cells.first.k};
            const Mask is_valid = is_cell_in_grid(grid, p);
            const Real density = load_density(grid, args->interior, args->density, p);
            const Real open_volume =
                get_submerged_fraction(get_solid_clearance(grid, args->solids, p));
            const Real mass = zero_unless(is_valid, density * open_volume);
            results[SUM_LIQUID_VOLUME] += zero_unless(
                is_valid, get_submerged_fraction(estimate_depth(density)) * open_volume);
            results[SUM_CELL_MASS] += mass;
            UNROLLED
            for (int axis = 0; axis < 3; axis++)
                results[SUM_CELL_MOMENT + axis] +=
                    mass * (get_sample_point(p, CELL_CENTERED).xyz[axis] -
                            0.5f * to_float(grid.cells[axis]));
            results[MAX_DENSITY] =
                max_where(results[MAX_DENSITY], is_valid & (open_volume >= 0.5f), density);
            results[MAX_CELL_DIVERGENCE] = max_where(results[MAX_CELL_DIVERGENCE], is_valid,
                                                     abs_real(compute_cell_divergence(args, p)));
        }
        UNROLLED
        for (int quantity = 0; quantity < CELL_RESULT_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, results[quantity]);
    }
    reduce_workgroup(partials, group);
}
