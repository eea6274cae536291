// Computes the particles' energy from their masses on the faces, and the limiter's velocity scale.
#include "grid/reduction.kernel.h"
#include "models/liquid/adaptive/adaptive_kernels.h"
#include "models/liquid/diagnostics_kernels.h"
#include "models/liquid/energy_kernels.h"
#include "models/liquid/state.kernel.h"

static const float ALLOWED_RISE = 0.003f;   // of the peak kinetic energy
static const float MIN_ENERGY_SCALE = 0.8f; // of the kinetic energy, in one step

// Applies the trilinear mass matrix, [1 4 1] / 6 along each axis, so that the kinetic energy is
// that of the interpolated velocity.
KERNEL_FUNCTION Real apply_mass_matrix(Neighbors neighbors, Real velocity) {
    Real laplacian = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 6; side++)
        laplacian +=
            zero_unless(neighbors.sides[side] < MAX_KNOWN_SPEED, neighbors.sides[side] - velocity);
    return velocity + laplacian * (1.0f / 6.0f);
}

typedef struct Energy {
    Real kinetic, potential;
} Energy;

// Fine fields are stale in interior coarse cells, so particle-free cells read no neighbors.
KERNEL_FUNCTION Energy add_face_energy(const SumFaceEnergy *args, Energy initial, Index3 p) {
    const Grid3 grid = args->grid;
    const Vector3 mass =
        load_vector(args->mass, 0, (Index2){get_vector_offset(grid, args->mass, p), 0});
    if (!any_lane((mass.xyz[0] > 0.0f) | (mass.xyz[1] > 0.0f) | (mass.xyz[2] > 0.0f)))
        return initial;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->mass, p);
    const Real flag_count = load_coarse_flag(grid, args->coarsening, COARSE_CELL_PARTICLE_FREE, p) +
                            load_coarse_flag(grid, args->coarsening, COARSE_CELL_INTERIOR, p);
    prefetch_pages(args->velocity, 3, offsets.sides[5]);
    prefetch_pages(args->displacement, 3, offsets.center);
    Energy energy = initial;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask has_mass = (mass.xyz[axis] > 0.0f) & (flag_count < 2.0f);
        const Real velocity = zero_if_unknown(load_at_offset(args->velocity, axis, offsets.center));
        const Real coordinate =
            (to_real(get_axis_index(p, axis)) - 0.5f * to_float(grid.cells[axis])) +
            load_at_offset(args->displacement, axis, offsets.center);
        const Real smoothed = apply_mass_matrix(
            load_clamped_neighbors(grid, args->velocity, axis, offsets, p, axis), velocity);
        energy.kinetic = add_where(energy.kinetic, has_mass,
                                   0.5f * mass.xyz[axis] * velocity *
                                       select_real(flag_count == 0.0f, smoothed, velocity));
        energy.potential =
            add_where(energy.potential, has_mass,
                      mass.xyz[axis] * (args->potential.per_cell.xyz[axis] * coordinate +
                                        args->potential.per_speed.xyz[axis] * velocity));
    }
    return energy;
}

WORKGROUP_KERNEL sum_face_energy(const SumFaceEnergy *args, Workgroup group) {
    const Partials partials =
        skip_band_if(is_band_empty(args->grid, args->mass, 0, group), args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < get_lane_end(partials);
         lane += WORKGROUP_SIZE * LANES) {
        Energy energy = {splat(0.0f), splat(0.0f)};
        const LaneCells cells = get_lane_cells(args->grid, args->mass, 0, group, lane);
        for (int i = cells.first.i; i < cells.end; i += SEGMENT_WIDTH)
            energy = add_face_energy(args, energy, (Index3){i, cells.first.j, cells.first.k});
        store_lane_partial(group, SUM_KINETIC_ENERGY, lane, energy.kinetic);
        store_lane_partial(group, SUM_POTENTIAL_ENERGY, lane, energy.potential);
    }
    reduce_workgroup(partials, group);
}

KERNEL_FUNCTION Real load_result(const ComputeVelocityScale *args, int slot) {
    return splat(load_float(args->final_pass.result.values, slot));
}

// An excess that one step cannot remove raises the reference, so that it does not damp later
// motion.
KERNEL_FUNCTION void update_limiter(const ComputeVelocityScale *args) {
    const int fine_slot = args->final_pass.result.first, coarse_slot = args->coarse_slot;
    Real kinetic = load_result(args, fine_slot + SUM_KINETIC_ENERGY),
         potential = load_result(args, fine_slot + SUM_POTENTIAL_ENERGY);
    Real exchange_noise = splat(0.0f);
    if (coarse_slot >= 0) {
        exchange_noise = args->exchange_noise * load_result(args, coarse_slot + SUM_STORED_MASS);
        kinetic += 0.5f * load_result(args, coarse_slot + SUM_SPEED_SQUARED);
        for (int axis = 0; axis < 3; axis++)
            potential += args->potential.per_cell.xyz[axis] *
                             load_result(args, coarse_slot + SUM_POSITION + axis) +
                         args->potential.per_speed.xyz[axis] *
                             load_result(args, coarse_slot + SUM_VELOCITY + axis);
    }
    Real min_total = kinetic + potential, max_kinetic = kinetic;
    if (args->step_tag > 1 && load_int(args->state, ENERGY_STEP_TAG) == args->step_tag - 1) {
        min_total = min_real(
            min_total,
            load_float(args->state, ENERGY_MIN_TOTAL) +
                max_real(exchange_noise, splat(load_float(args->state, ENERGY_EXCHANGE_NOISE))));
        max_kinetic = max_real(max_kinetic, splat(load_float(args->state, ENERGY_MAX_KINETIC)));
    }
    const Real excess = positive_part((kinetic + potential) - min_total -
                                      max_real(ALLOWED_RISE * max_kinetic, splat(args->noise)));
    const Real removed =
        zero_unless(max_kinetic > args->min_kinetic,
                    min_real(excess, (1.0f - MIN_ENERGY_SCALE) * positive_part(kinetic)));
    store_int(args->state, ENERGY_STEP_TAG, args->step_tag);
    store_float(args->state, ENERGY_MIN_TOTAL, first_lane(min_total + (excess - removed)));
    store_float(args->state, ENERGY_EXCHANGE_NOISE, first_lane(exchange_noise));
    store_float(args->state, ENERGY_MAX_KINETIC, first_lane(max_kinetic));
    store_float(args->state, ENERGY_VELOCITY_SCALE,
                first_lane(select_real(removed > 0.0f,
                                       sqrt_real(1.0f - removed / max_real(kinetic, splat(1e-30f))),
                                       splat(1.0f))));
}

// Runs as one workgroup.
WORKGROUP_KERNEL compute_velocity_scale(const ComputeVelocityScale *args, Workgroup group) {
    all_reduce(args->final_pass, group);
    storage_barrier();
    if (group.invocation_index == 0)
        update_limiter(args);
}

// Scales channels 0 to 2 of a fine or a coarse field.
LANE_KERNEL scale_velocity(const ScaleVelocity *args, Index2 idx) {
    const float scale = load_float(args->state, ENERGY_VELOCITY_SCALE);
    if (scale == 1.0f)
        return;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Field component = get_channel(args->velocity, axis);
        const Real velocity = load_cell(component, idx.i, idx.j);
        store_cell(component, idx.i, idx.j,
                   select_real(is_known(velocity), flush_tiny(scale * velocity), velocity));
    }
}
