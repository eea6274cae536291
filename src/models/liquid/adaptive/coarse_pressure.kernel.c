// The projection on coarse faces (Ando and Batty 2020). A coarse face has one velocity correction.
// At a T-junction its four fine faces all receive it, and keep their differences.
#include "models/liquid/adaptive/coarse_cells.kernel.h"
#include "models/liquid/density_kernels.h"

static const float MAX_LAYER_DEFICIT = 0.5f; // particle layers; the fluctuation as layers cross

// The low face of a coarse cell along one axis.
typedef struct CoarseFace {
    Mask is_high_active, is_low_active;
    Mask is_active, is_junction; // both false at a wall
} CoarseFace;

KERNEL_FUNCTION CoarseFace classify_face(GridLevels grids, Index3 p, int axis) {
    const Index3 previous = offset_index(p, axis, -1);
    const Mask own = is_active_cell(grids, p), before = is_active_cell(grids, previous);
    const Mask is_junction =
        (own & is_refined_cell(grids, previous)) | (before & is_refined_cell(grids, p));
    return (CoarseFace){own, before, is_junction | (own & before), is_junction};
}

KERNEL_FUNCTION void add_to_junction(GridLevels grids, Field faces, Index3 p, int axis,
                                     Mask is_junction, Real change) {
    if (!any_lane(is_junction))
        return;
    CellGroup fine = load_fine_children(grids, faces, axis, p);
    UNROLLED
    for (int child = 0; child < CHILD_COUNT; child++)
        fine.slot[child] = flush_tiny(zero_if_unknown(fine.slot[child]) + change);
    store_fine_children(grids, faces, axis, p, fine, axis, is_junction, get_empty_mask());
}

// ---- Before the solve ----

// Interpolates component `other` of the old velocity to the face normal to `axis`.
KERNEL_FUNCTION Real average_old_to_face(const UpdateCoarseVelocity *args, Index3 p, int axis,
                                         int other) {
    const int channel = OLD_VELOCITY + other;
    const Index3 previous = offset_index(p, axis, -1);
    return 0.25f * ((load_coarse_state(args->grids, channel, p) +
                     load_coarse_state(args->grids, channel, offset_index(p, other, 1))) +
                    (load_coarse_state(args->grids, channel, previous) +
                     load_coarse_state(args->grids, channel, offset_index(previous, other, 1))));
}

// Evaluates the parabola through three samples, `offset` spacings before the middle one.
KERNEL_FUNCTION Real interpolate_quadratic(Real low, Real middle, Real high, Real offset) {
    return middle + (0.5f * offset) * (offset * ((low - middle) + (high - middle)) - (high - low));
}

// Semi-Lagrangian advection with quadratic interpolation: second order, with little damping of
// waves. The displacement is at most half a coarse cell, so the stencil is fixed. Walls reflect.
KERNEL_FUNCTION Real advect_coarse_velocity(const UpdateCoarseVelocity *args, Index3 p, int axis) {
    Vector3 offset;
    UNROLLED
    for (int other = 0; other < 3; other++) {
        Real component = load_coarse_state(args->grids, OLD_VELOCITY + axis, p);
        if (other != axis)
            component = average_old_to_face(args, p, axis, other);
        offset.xyz[other] = clamp_real(
            (0.5f * args->dt_over_dx * args->grids.coarse.inverse_spacing[other]) * component,
            -1.0f, 1.0f);
    }
    Real rows[9];
    UNROLLED
    for (int row = 0; row < 9; row++) {
        Real values[3];
        UNROLLED
        for (int x = 0; x < 3; x++)
            values[x] =
                load_stencil_point(args->grids.coarse, args->grids.coarse_state,
                                   OLD_VELOCITY + axis, p, get_stencil_offset(3 * row + x), axis);
        rows[row] = interpolate_quadratic(values[0], values[1], values[2], offset.xyz[0]);
    }
    return interpolate_quadratic(interpolate_quadratic(rows[0], rows[3], rows[6], offset.xyz[2]),
                                 interpolate_quadratic(rows[1], rows[4], rows[7], offset.xyz[2]),
                                 interpolate_quadratic(rows[2], rows[5], rows[8], offset.xyz[2]),
                                 offset.xyz[1]);
}

// Per fine cell.
KERNEL_FUNCTION Real compute_old_pressure_gradient(const UpdateCoarseVelocity *args, Index3 p,
                                                   int axis, CoarseFace face) {
    Real own = load_coarse_state(args->grids, OLD_PRESSURE, p),
         previous = load_coarse_state(args->grids, OLD_PRESSURE, offset_index(p, axis, -1));
    if (any_lane(face.is_junction)) {
        const CellGroup pair = load_offset_children(args->grids, args->pressure, 0, p, axis, -1);
        own = select_real(face.is_high_active, own, average_side_children(pair, 2 * axis + 1));
        previous = select_real(face.is_low_active, previous, average_side_children(pair, 2 * axis));
    }
    return (own - previous) * select_real(face.is_junction, splat(0.25f * JUNCTION_FACE_WEIGHT),
                                          splat(0.25f * COARSE_FACE_WEIGHT));
}

// Restricts the particles' velocity, or advects the old velocity where there are no particles.
KERNEL_FUNCTION void update_face(const UpdateCoarseVelocity *args, Index3 p, int axis) {
    const GridLevels grids = args->grids;
    const CoarseFace face = classify_face(grids, p, axis);
    Real velocity = splat(0.0f);
    if (any_lane(face.is_active)) {
        const Mask has_particles = face.is_active & is_particle_cell(grids, p) &
                                   is_particle_cell(grids, offset_index(p, axis, -1));
        velocity = splat(UNKNOWN_VELOCITY);
        if (any_lane(has_particles))
            velocity =
                select_real(has_particles, restrict_face(grids, args->velocity, axis, p), velocity);
        const Mask needs_advection = face.is_active & is_unknown(velocity);
        if (any_lane(needs_advection))
            velocity = select_real(needs_advection,
                                   args->decay_factor * advect_coarse_velocity(args, p, axis) +
                                       args->gravity_kick.xyz[axis],
                                   velocity);
        const Real pressure_kick = -(args->pressure_scale * grids.fine.inverse_spacing[axis]) *
                                   compute_old_pressure_gradient(args, p, axis, face);
        velocity = zero_unless(face.is_active, flush_tiny(velocity + pressure_kick));
        add_to_junction(grids, args->velocity, p, axis, face.is_junction, pressure_kick);
        const Mask is_advected_junction = needs_advection & face.is_junction;
        if (any_lane(is_advected_junction))
            add_to_junction(grids, args->velocity, p, axis, is_advected_junction,
                            velocity - restrict_face(grids, args->velocity, axis, p));
    }
    store_coarse_state(grids, COARSE_VELOCITY + axis, p, velocity);
}

// Density kernels reach into adjacent particle-free cells, whose surplus is about to be emitted as
// particles. Their error therefore goes to the neighbors with particles, except for a large
// deficit.
KERNEL_FUNCTION void update_density_error(const UpdateCoarseVelocity *args, Index3 p, int number) {
    const GridLevels grids = args->grids;
    const int counter = args->sort_layout.sink_offset + number;
    const Real stored_mass =
        load_coarse_cell(grids, COARSE_CELL_MASS, p) + to_real(load_ints(args->counts, counter));
    store_ints(args->counts, counter, splat_int(0));
    store_coarse_cell(grids, COARSE_CELL_MASS, p, stored_mass);

    const Mask is_particle_free = is_particle_free_cell(grids, p),
               has_sums = is_active_cell(grids, p) &
                          (load_coarse_cell(grids, COARSE_CELL_INTERIOR, p) == 0.0f);
    Real mass = zero_unless(is_particle_free, stored_mass), receiver_count = splat(0.0f);
    if (any_lane(has_sums)) {
        mass += zero_unless(has_sums, 8.0f * average_children(grids, args->density_sums, p));
        UNROLLED
        for (int side = 0; side < 6; side++)
            receiver_count += mask_to_real(is_particle_free &
                                           is_particle_cell(grids, get_neighbor_index(p, side)));
    }
    const Real error = mass / args->rest_lattice.particle_count - 1.0f;
    const Real shared_error = zero_unless(
        receiver_count > 0.0f,
        max_real(error, splat(-MAX_LAYER_DEFICIT / to_float(args->rest_lattice.counts[0]))));
    store_coarse_state(grids, COARSE_DENSITY_ERROR, p, error - shared_error);
    store_coarse_state(grids, COARSE_SHARED_ERROR, p,
                       shared_error / max_real(receiver_count, splat(1.0f)));
}

LANE_KERNEL update_coarse_velocity(const UpdateCoarseVelocity *args, Index2 idx) {
    const Index3 p = get_coarse_index(args->grids, idx);
    update_density_error(args, p, get_stored_number(idx));
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        update_face(args, p, axis);
}

KERNEL_FUNCTION Mask is_near_particle_free(const AssembleCoarsePressure *args, Index3 p) {
    Mask found = get_empty_mask();
    for (int point = 0; point < 27; point++)
        found =
            found | is_particle_free_cell(args->grids, add_indices(p, get_stencil_offset(point)));
    return found;
}

LANE_KERNEL assemble_coarse_pressure(const AssembleCoarsePressure *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);
    const Mask is_active = is_active_cell(grids, p);
    Real error = load_coarse_state(grids, COARSE_DENSITY_ERROR, p);

    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Index3 next = get_neighbor_index(p, side);
        error += zero_unless(is_particle_cell(grids, p) & is_cell_in_grid(grids.coarse, next),
                             load_coarse_state(grids, COARSE_SHARED_ERROR, next));
    }
    error -= zero_unless(is_near_particle_free(args, p),
                         clamp_real(error, -args->density_noise, args->density_noise));
    store_coarse_state(grids, COARSE_DENSITY, p,
                       zero_unless(is_active, positive_part(1.0f + error)));
    store_slot(args->matrix, MATRIX_DIAGONAL, COARSE_SLOT, to_solver_index(grids, p),
               zero_unless(is_active, splat(8.0f * args->regularization)));
    store_slot(args->rhs, 0, COARSE_SLOT, to_solver_index(grids, p),
               zero_unless(is_active, -4.0f * compute_coarse_outflow(grids, p)));
}

LANE_KERNEL assemble_coarse_density_error(const AssembleCoarsePressure *args, Index2 idx) {
    const Index3 p = get_coarse_index(args->grids, idx);
    store_slot(
        args->rhs, 0, COARSE_SLOT, to_solver_index(args->grids, p),
        zero_unless(is_active_cell(args->grids, p),
                    8.0f * clamp_real(load_coarse_state(args->grids, COARSE_DENSITY, p) - 1.0f,
                                      -0.5f, 1.0f)));
}

// ---- After the solve ----

// The adjoint of the divergence: a coarse face's weight is its area over the distance across it.
KERNEL_FUNCTION Real compute_coarse_gradient(const SubtractCoarsePressure *args, Index3 p, int axis,
                                             CoarseFace face) {
    const GroupIndex here = to_solver_index(args->grids, p),
                     before = get_adjacent_group(here, 2 * axis);
    Real own = load_slot(args->potential, 0, COARSE_SLOT, here),
         previous = load_slot(args->potential, 0, COARSE_SLOT, before);
    if (any_lane(face.is_junction)) {
        own =
            select_real(face.is_high_active, own,
                        average_side_children(load_cell_group(args->potential, 0, here), 2 * axis));
        previous = select_real(
            face.is_low_active, previous,
            average_side_children(load_cell_group(args->potential, 0, before), 2 * axis + 1));
    }
    return (0.25f / args->grids.fine.inverse_spacing[axis]) *
           load_slot(args->matrix, MATRIX_X + axis, COARSE_SLOT, here) * (own - previous);
}

// Faces in the buffer layer are restricted, because active cells take their slopes from them.
KERNEL_FUNCTION void store_coarse_face(const SubtractCoarsePressure *args, int first_channel,
                                       Index3 p, int axis, CoarseFace face, Real value) {
    const GridLevels grids = args->grids;
    const Index3 previous = offset_index(p, axis, -1);
    const Mask is_buffer =
        is_refined_cell(grids, p) & is_refined_cell(grids, previous) &
        (max_real(load_coarse_cell(grids, COARSE_CELL_DISTANCE, p),
                  load_coarse_cell(grids, COARSE_CELL_DISTANCE, previous)) > 0.0f);
    Real result = zero_unless(face.is_active, flush_tiny(value));
    if (any_lane(is_buffer))
        result = select_real(is_buffer, restrict_face(grids, args->faces, axis, p), result);
    store_coarse_state(grids, first_channel + axis, p, result);
}

LANE_KERNEL subtract_coarse_pressure(const SubtractCoarsePressure *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const CoarseFace face = classify_face(grids, p, axis);
        const Real change = -compute_coarse_gradient(args, p, axis, face);
        add_to_junction(grids, args->faces, p, axis, face.is_junction, change);
        store_coarse_face(args, COARSE_VELOCITY, p, axis, face,
                          load_coarse_state(grids, COARSE_VELOCITY + axis, p) + change);
    }
    Real pressure = zero_unless(
        is_active_cell(grids, p),
        load_coarse_state(grids, OLD_PRESSURE, p) +
            args->gain * load_slot(args->potential, 0, COARSE_SLOT, to_solver_index(grids, p)));
    const Mask is_buffer =
        is_refined_cell(grids, p) & (load_coarse_cell(grids, COARSE_CELL_DISTANCE, p) > 0.0f);
    if (any_lane(is_buffer))
        pressure = select_real(is_buffer, average_children(grids, args->pressure, p), pressure);
    store_coarse_state(grids, COARSE_PRESSURE, p, pressure);
}

LANE_KERNEL compute_coarse_correction(const SubtractCoarsePressure *args, Index2 idx) {
    const Index3 p = get_coarse_index(args->grids, idx);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const CoarseFace face = classify_face(args->grids, p, axis);
        const Real displacement =
            clamp_real(-(args->gain * args->grids.fine.inverse_spacing[axis]) *
                           compute_coarse_gradient(args, p, axis, face),
                       -MAX_CORRECTION, MAX_CORRECTION);
        add_to_junction(args->grids, args->faces, p, axis, face.is_junction, displacement);
        store_coarse_face(args, COARSE_DISPLACEMENT, p, axis, face, displacement);
    }
}

LANE_KERNEL restore_coarse_velocity(const GridLevels *args, Index2 idx) {
    const Index3 p = get_stored_index(args->coarse_state, idx);
    for (int axis = 0; axis < 3; axis++)
        store_sparse(args->coarse, args->coarse_state, COARSE_VELOCITY + axis, p,
                     load_sparse(args->coarse, args->coarse_state, OLD_VELOCITY + axis, p));
}
