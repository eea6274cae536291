// Applies the surface tension to the faces.
#include "models/liquid/solids.kernel.h"
#include "models/liquid/tension/tension_kernels.h"

static_assert(TENSION_CHANNEL_COUNT == 3, "the curvature must have the row offsets of the faces");

static const float MAX_FRACTION = 0.999f; // above it, no surface is near

// Spray is denser than its filtered fraction by at least this ratio. The fringe of a larger body of
// liquid is not.
static const float MIN_SPRAY_CONTRAST = 1.2f;

// The acceleration of spray per unit of the gradient of log(fraction + MIN_THICKNESS). It is
// reached at a stretching of FULL_STRETCHING times the capillary speed per cell.
static const float COHESION = 3.0f, MIN_THICKNESS = 0.02f, FULL_STRETCHING = 0.1f;

static const float MAX_STRAY_DENSITY = 0.12f; // that of a cell 0.6 cells outside a plane surface

// The rate at which the last step's velocity stretches along `axis`, in m/s per cell.
KERNEL_FUNCTION Real compute_stretching(const ApplySurfaceTension *args, NeighborOffsets faces,
                                        int axis) {
    const Real low = load_at_offset(args->old_velocity, axis, faces.sides[get_low_side(axis)]),
               high = load_at_offset(args->old_velocity, axis, faces.sides[get_high_side(axis)]);
    return zero_unless(is_known(low) & is_known(high), 0.5f * (high - low));
}

// The ghost-fluid pressure at the surface is the tension times the curvature, instead of zero. It
// is still zero in a cell that separates from a wall.
//
// Spray has no pressure, and is attracted to the liquid around it instead. The acceleration is
// inversely proportional to its thickness, as that of a film is. It acts only against stretching,
// so that its error does not propel a speck.
LANE_KERNEL apply_surface_tension(const ApplySurfaceTension *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->indicator, idx);
    const Real fraction = load_sparse(grid, args->curvature, TENSION_FRACTION, p);
    const Mask is_near = (fraction > 0.0f) & (fraction < MAX_FRACTION);
    if (!any_lane(is_near))
        return;
    const CellMasks masks = get_cell_masks(grid, p);
    const NeighborOffsets cells = get_neighbor_offsets(grid, args->indicator, p),
                          faces = get_neighbor_offsets(grid, args->velocity, p);
    const Real after = load_at_offset(args->indicator, 0, cells.center),
               curvature = load_at_offset(args->curvature, TENSION_VALUE, faces.center);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int side = get_low_side(axis);
        const Real before = load_at_offset(args->indicator, 0, cells.sides[side]),
                   previous_curvature =
                       load_at_offset(args->curvature, TENSION_VALUE, faces.sides[side]),
                   previous_fraction =
                       load_at_offset(args->curvature, TENSION_FRACTION, faces.sides[side]),
                   conductance = load_at_offset(args->conductances, axis, faces.center),
                   velocity = load_at_offset(args->velocity, axis, faces.center);
        const Mask is_inner = masks.center & masks.sides[side] & is_near & is_known(velocity),
                   is_surface = is_inner & (conductance > 0.0f) &
                                (abs_real(min_real(before, after)) <= 0.5f),
                   is_spray = is_inner & (conductance == 0.0f) & (curvature == 0.0f) &
                              (previous_curvature == 0.0f) & (max_real(before, after) <= 0.5f) &
                              (max_real(before, after) >
                               MIN_SPRAY_CONTRAST * max_real(fraction, previous_fraction));
        // The conductance times the curvature at the surface, 1 / conductance from the liquid cell.
        Real acceleration = (previous_curvature - curvature) +
                            conductance * select_real(after > 0.5f, curvature, -previous_curvature);
        if (any_lane(is_spray))
            acceleration = select_real(
                is_spray,
                (COHESION * saturate_real((args->inverse_capillary_speed / FULL_STRETCHING) *
                                          compute_stretching(args, faces, axis))) *
                    (fraction - previous_fraction) /
                    (0.5f * (fraction + previous_fraction) + MIN_THICKNESS),
                acceleration);
        store_at_offset(
            args->velocity, axis, faces.center,
            select_real(
                is_surface | is_spray,
                flush_tiny(velocity + (args->kick * grid.inverse_spacing[axis]) * acceleration),
                velocity));
    }
}

// Particles that stray from the surface change no curvature, so no pressure returns them. This
// displaces them towards the liquid, on faces that the surface's own particles hardly reach.
LANE_KERNEL retract_stray_particles(const RetractStrayParticles *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->curvature, idx);
    const Real fraction = load_sparse(grid, args->curvature, TENSION_FRACTION, p);
    const Mask is_outside = (fraction > 0.0f) & (fraction < 0.5f);
    if (!any_lane(is_outside))
        return;
    const CellMasks masks = get_cell_masks(grid, p);
    const NeighborOffsets cells = get_neighbor_offsets(grid, args->density, p),
                          faces = get_neighbor_offsets(grid, args->displacement, p);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int side = get_low_side(axis);
        const Real density = max_real(load_at_offset(args->density, 0, cells.center),
                                      load_at_offset(args->density, 0, cells.sides[side]));
        const Mask is_moved = is_outside & masks.center & masks.sides[side] & (density > 0.0f) &
                              (density < MAX_STRAY_DENSITY) &
                              (get_aperture(grid, args->solids, p, axis) > 0.0f);
        if (any_lane(is_moved)) {
            const Real previous =
                           load_at_offset(args->curvature, TENSION_FRACTION, faces.sides[side]),
                       direction =
                           clamp_real(2.0f * (fraction - previous) / (fraction + previous + 1e-3f),
                                      -1.0f, 1.0f),
                       displacement = load_at_offset(args->displacement, axis, faces.center);
            store_at_offset(
                args->displacement, axis, faces.center,
                select_real(
                    is_moved,
                    flush_tiny(displacement +
                               args->distance * direction *
                                   saturate_real(3.0f - density * (3.0f / MAX_STRAY_DENSITY))),
                    displacement));
        }
    }
}
