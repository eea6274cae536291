#include "models/liquid/fields.kernel.h"
#include "models/liquid/fields_kernels.h"

// Returns zero on faces in the air, which hold only extrapolated values.
KERNEL_FUNCTION Real load_liquid_velocity(const WriteLiquidOutput *args, Index3 p, int axis) {
    const Real value = load_sparse(args->grid, args->velocity, axis, p);
    const Real adjacent_density =
        load_sparse_or_zero(args->grid, args->density, p) +
        load_sparse_or_zero(args->grid, args->density, offset_index(p, axis, -1));
    return zero_unless(is_known(value) & (adjacent_density > 0.0f), value);
}

// write_interior_output then fills in the velocity and pressure of interior coarse cells.
LANE_KERNEL write_liquid_output(const WriteLiquidOutput *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->output, idx);
    Real value = load_density(grid, args->interior, args->density, p);
    if (args->quantity < OUTPUT_PRESSURE)
        value = load_liquid_velocity(args, p, args->quantity);
    else if (args->quantity == OUTPUT_PRESSURE)
        value = load_sparse(grid, args->pressure, 0, p);
    else if (args->quantity == OUTPUT_SURFACE)
        value = -estimate_depth(value);
    else if (args->quantity == OUTPUT_CLIPPED_SURFACE)
        value = -min_real(estimate_depth(value), get_solid_clearance(grid, args->solids, p));
    store_sparse(grid, args->output, args->channel, p, value * args->scale);
}

// The highest zero crossing of the clipped surface in the column through `position`.
KERNEL_FUNCTION Real find_surface_height(Grid3 grid, Field output, Position position,
                                         GridTransform transform, Box3 bounds) {
    Position center = position;
    Real top = splat(0.0f), below = splat(1.0f);
    for (int j = bounds.first[1]; j < bounds.end[1]; j++) {
        center.xyz[1] = splat_int(j * UNITS_PER_CELL + UNITS_PER_CELL / 2);
        const Real current =
            interpolate_value(grid, output, SURFACE_CHANNEL, center, CELL_CENTERED);
        const Mask crosses = (below < 0.0f) & (current >= 0.0f);
        const Real fraction = below / select_real(crosses, below - current, splat(1.0f));
        top = select_real(crosses, to_float(j) - 0.5f + fraction, top);
        below = current;
    }
    top = select_real(below < 0.0f, splat(to_float(grid.cells[1])), top);
    return transform.origin.xyz[1] + top * transform.spacing.xyz[1];
}

LANE_KERNEL write_heights(const WriteHeights *args, Index2 idx) {
    const Index3 p = {idx.i, 0, idx.j};
    const Position column = to_position(get_sample_point(p, CELL_CENTERED));
    Box3 bounds = args->bounds;
    if (p.i < bounds.first[0] || p.i >= bounds.end[0] || p.k < bounds.first[2] ||
        p.k >= bounds.end[2])
        bounds.end[1] = 0;
    store_cell(args->heights, idx.i, idx.j,
               find_surface_height(args->grid, args->output, column, args->transform, bounds));
}

// Extrapolates linearly from the outermost cell centers, so the floor has the full hydrostatic
// load.
KERNEL_FUNCTION Real interpolate_pressure(Grid3 grid, Field output, Position position) {
    const Interpolant sample =
        interpolate_with_gradient(grid, output, VALUE_CHANNEL, position, CELL_CENTERED);
    Real value = sample.value;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints inside = clamp_to_cell_centers(grid, position.xyz[axis], axis);
        value += sample.gradient.xyz[axis] * fixed_to_cells(position.xyz[axis] - inside);
    }
    return zero_unless(sample.value != 0.0f, value);
}

LANE_KERNEL sample_liquid(const SampleLiquid *args, Index2 idx) {
    const int point = idx.j * POINTS_PER_ROW + idx.i, stride = args->sampling.stride;
    Position position;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        position.xyz[axis] =
            cells_to_fixed(load(args->sampling.points, point + 2 * axis * stride)) +
            cells_to_fixed(load(args->sampling.points, point + (2 * axis + 1) * stride));

    Real value =
        interpolate_value(args->grid, args->sampling.field, VALUE_CHANNEL, position, args->stagger);
    if (args->quantity == OUTPUT_PRESSURE)
        value = interpolate_pressure(args->grid, args->sampling.field, position);
    else if (args->quantity == OUTPUT_HEIGHT)
        value = find_surface_height(args->grid, args->sampling.field, position, args->transform,
                                    args->bounds);

    Ints bits = to_bits(value);
    if (args->solids.is_present != 0 && args->quantity != OUTPUT_HEIGHT) {
        const Real clearance =
            interpolate_sdf(args->grid, args->solids.sdf, SDF_DISTANCE, position);
        bits = select_ints(clearance < -1e-3f, splat_int(0x7fc00000), bits); // NaN
    }
    store_ints(args->sampling.values, point, bits);
}

LANE_KERNEL write_particle_records(const WriteParticleRecords *args, Index2 idx) {
    const int first = get_first_particle(idx);
    if (first >= args->count)
        return;
    const Quad particle = load_particles(args->particles, first, args->count);
    Quad record = load_particles(args->records, first, args->count);
    record.w = particle.w;
    if (args->quantity == RECORD_VELOCITIES) {
        const Vector3 velocity =
            interpolate_velocity(args->grid, args->velocity, get_particle_position(particle));
        record = (Quad){to_bits(velocity.xyz[0]), to_bits(velocity.xyz[1]),
                        to_bits(velocity.xyz[2]), particle.w};
    }
    store_quad(args->records, first, args->count, record);
}
