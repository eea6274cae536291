// Pointwise updates of the face velocities.
#include "grid/paths.kernel.h"
#include "models/liquid/region.kernel.h"
#include "models/liquid/solids.kernel.h"

KERNEL_FUNCTION Mask is_in_region(const SetRegionVelocity *args, Vector3 point) {
    Real radial = splat(0.0f), axial = splat(0.0f);
    const Vector3 local = convert_to_region_frame(args->region, point);
    UNROLLED
    for (int local_axis = 0; local_axis < 3; local_axis++) {
        const Real along = local.xyz[local_axis];
        const float half_extent = args->region.half_extents[local_axis];
        const Real ratio_squared = (along * along) / (half_extent * half_extent);
        if (local_axis < args->region.round_axis_count)
            radial += ratio_squared;
        else
            axial = max_real(axial, ratio_squared);
    }
    return max_real(radial, axial) <= 1.0f;
}

LANE_KERNEL set_region_velocity(const SetRegionVelocity *args, Index2 idx) {
    const Index3 p = get_box_index(args->region.box, idx);
    if (!is_row_stored(args->grid, args->velocity, p))
        return;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real before = load_sparse(args->grid, args->velocity, axis, p);
        const Mask is_set = is_in_grid(args->grid, p, axis) &
                            (is_in_region(args, get_sample_point(p, axis)) | is_unknown(before));
        store_sparse(args->grid, args->velocity, axis, p,
                     select_real(is_set, splat(args->region.velocity.xyz[axis]), before));
    }
}

// A Gaussian integrated along a segment gives a difference of error functions.
KERNEL_FUNCTION Real compute_brush_weight(LiquidBrush brush, Vector3 point) {
    Real along = splat(0.0f), distance_squared = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real from = clamp_real(
            (point.xyz[axis] - brush.from.xyz[axis]) * brush.radii_per_cell.xyz[axis], -1e6f, 1e6f);
        along += from * brush.direction.xyz[axis];
        distance_squared += from * from;
    }
    if (brush.length == 0.0f)
        return exp_negative(distance_squared);
    const Real across = positive_part(distance_squared - along * along);
    return zero_unless(
        across < STROKE_CUTOFF * STROKE_CUTOFF,
        (0.8862269f * exp_negative(across)) *
            (erf_real(clamp_real(along, -STROKE_CUTOFF, STROKE_CUTOFF)) -
             erf_real(clamp_real(along - brush.length, -STROKE_CUTOFF, STROKE_CUTOFF))));
}

LANE_KERNEL apply_liquid_brush(const ApplyLiquidBrush *args, Index2 idx) {
    const Index3 p = get_stored_index(args->velocity, idx);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real before = load_sparse(args->grid, args->velocity, axis, p);
        if (any_lane(is_known(before))) {
            const Real weight = compute_brush_weight(args->brush, get_sample_point(p, axis));
            const Real after = lerp(before, splat(args->brush.target_velocity.xyz[axis]),
                                    1.0f - exp_negative(weight * args->brush.rate)) +
                               weight * args->brush.impulse.xyz[axis];
            store_sparse(args->grid, args->velocity, axis, p,
                         select_real(is_known(before), flush_tiny(clamp_real(after, -1e12f, 1e12f)),
                                     before));
        }
    }
}

LANE_KERNEL restore_momentum(const RestoreMomentum *args, Index2 idx) {
    const int offset = get_vector_offset(args->grid, args->mass, get_stored_index(args->mass, idx));
    for (int axis = 0; axis < 3; axis++)
        store_at_offset(args->momentum, axis, offset,
                        load_at_offset(args->mass, axis, offset) *
                            zero_if_unknown(load_at_offset(args->velocity, axis, offset)));
}

// Returns 0 in open space and 1 in a narrow gap, where a probe off one wall approaches another.
// Near a convex edge the probe also falls short, but there the distance is still increasing.
KERNEL_PHASE Real compute_narrowness(const ApplyForces *args, Vector3 point) {
    const Grid3 grid = args->grid;
    const Interpolant distance = interpolate_distance(grid, args->sdf, to_position(point));
    const Interpolant probe =
        interpolate_distance(grid, args->sdf, offset_from_solid(grid, point, distance, 1.0f));
    const Real growth =
        dot_vectors(get_solid_normal(grid, distance), get_solid_normal(grid, probe));
    return saturate_real((1.0f - probe.value - 0.4f * positive_part(growth)) * 4.0f);
}

// Quadratic drag in narrow gaps. Particles wedge in a gap that is open on the grid, and would
// otherwise accelerate without bound.
KERNEL_FUNCTION void apply_gap_drag(const ApplyForces *args, Index3 p, int offset) {
    const Grid3 grid = args->grid;
    const Mask is_near = abs_real(load_sparse(grid, args->sdf, SDF_DISTANCE, p)) < 2.0f;
    if (any_lane(is_near))
        prefetch_pages(args->sdf, SDF_DRAIN_DISTANCE,
                       get_vector_offset(grid, args->sdf, offset_index(p, 2, 1)));
    for (int axis = 0; axis < 3 && any_lane(is_near); axis++) {
        const Real mass = load_at_offset(args->mass, axis, offset);
        Mask is_active =
            is_near & (mass > 0.0f) &
            (abs_real(average_over_face(grid, args->sdf, SDF_DISTANCE, p, axis)) < 0.7f);
        if (any_lane(is_active)) {
            const Real momentum = load_at_offset(args->velocity, axis, offset);
            const Real slip = momentum / select_real(is_active, mass, splat(1.0f)) -
                              average_over_face(grid, args->sdf, SDF_VELOCITY + axis, p, axis),
                       rate = abs_real(slip) * (args->dt_over_dx * grid.inverse_spacing[axis]) -
                              args->min_gap_slip;
            is_active = is_active & (rate > 0.0f);
            if (any_lane(is_active)) {
                const Real drag = compute_narrowness(args, get_sample_point(p, axis)) * rate;
                store_at_offset(
                    args->velocity, axis, offset,
                    select_real(is_active,
                                flush_tiny(momentum - mass * slip * (drag / (1.0f + drag))),
                                momentum));
            }
        }
    }
}

// Faces outside the domain have no mass.
LANE_KERNEL apply_forces(const ApplyForces *args, Index2 idx) {
    const Index3 p = get_stored_index(args->mass, idx);
    if (are_all_lanes_particle_free(args->grid, args->coarsening, p))
        return;
    const int offset = get_vector_offset(args->grid, args->mass, p);
    const Vector3 mass = load_vector(args->mass, 0, (Index2){offset, 0});
    const bool has_mass = any_lane(mass.xyz[0] + mass.xyz[1] + mass.xyz[2] > 0.0f);
    if (has_mass && args->has_solids != 0)
        apply_gap_drag(args, p, offset);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask has_liquid = mass.xyz[axis] > 0.0f;
        Real velocity = splat(UNKNOWN_VELOCITY);
        if (has_mass)
            velocity =
                select_real(has_liquid,
                            flush_tiny(args->decay_factor *
                                           (load_at_offset(args->velocity, axis, offset) /
                                            select_real(has_liquid, mass.xyz[axis], splat(1.0f))) +
                                       args->gravity_kick.xyz[axis]),
                            velocity);
        store_at_offset(args->velocity, axis, offset, velocity);
    }
}
