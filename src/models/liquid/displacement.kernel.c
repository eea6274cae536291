// The displacement of each face over a step, by the midpoint rule (RK2). Particles interpolate it,
// which keeps second order and saves a second velocity interpolation per particle.
#include "grid/paths.kernel.h"
#include "models/liquid/forces_kernels.h"
#include "models/liquid/state.kernel.h"

// Up to this sum of a midpoint's offsets along the axes, in cells, it lies in the tetrahedron of a
// face and three of its neighbors.
static const float MAX_NEAR_DISTANCE = 1.0f;

// Interpolates component `other` to the face normal to `axis`.
KERNEL_FUNCTION Real average_to_face(const ComputeDisplacement *args, NeighborOffsets offsets,
                                     CellMasks masks, Index3 p, int axis, int other) {
    const Real own = load_at_offset(args->velocity, other, offsets.center) +
                     load_at_offset(args->velocity, other, offsets.sides[get_high_side(other)]);
    int diagonal = offsets.sides[get_low_side(axis)] + 1;
    if (axis == 0)
        diagonal = offsets.sides[get_high_side(other)] - 1;
    else if (other != 0)
        diagonal = get_vector_offset(args->grid, args->velocity,
                                     offset_index(offset_index(p, axis, -1), other, 1));
    const Real previous = load_at_offset(args->velocity, other, offsets.sides[get_low_side(axis)]) +
                          load_at_offset(args->velocity, other, diagonal);
    return 0.25f * (select_real(masks.center, own, previous) +
                    select_real(masks.sides[get_low_side(axis)], previous, own));
}

// Linear interpolation between a face and its three neighbors on the side of the midpoint.
KERNEL_FUNCTION Real interpolate_near(Neighbors neighbors, Real own, Vector3 path) {
    Real changes[3], highest = own;
    UNROLLED
    for (int along = 0; along < 3; along++) {
        const Real neighbor =
            select_real(path.xyz[along] < 0.0f, neighbors.sides[get_low_side(along)],
                        neighbors.sides[get_high_side(along)]);
        highest = max_real(highest, neighbor);
        changes[along] = abs_real(path.xyz[along]) * (neighbor - own);
    }
    return own + zero_unless(highest < MAX_KNOWN_SPEED, (changes[0] + changes[2]) + changes[1]);
}

KERNEL_PHASE Real interpolate_far(const ComputeDisplacement *args, Index3 p, int axis, Real own,
                                  Vector3 path) {
    const TrilinearStencil stencil = gather_sparse_stencil(
        args->grid, args->velocity, axis,
        to_position(add_scaled_vector(get_sample_point(p, axis), path, splat(1.0f))), axis);
    return select_real(is_known(max_real(max_corner(stencil.back), max_corner(stencil.front))),
                       evaluate_stencil(stencil).value, own);
}

// A face keeps its own velocity unless all the values that lead to its midpoint's are known.
KERNEL_FUNCTION Real find_midpoint_velocity(const ComputeDisplacement *args,
                                            NeighborOffsets offsets, CellMasks masks, Index3 p,
                                            int axis, Mask is_active) {
    const Real own = load_at_offset(args->velocity, axis, offsets.center);
    Vector3 path;
    Mask is_valid = is_active;
    UNROLLED
    for (int other = 0; other < 3; other++) {
        Real component = own;
        if (other != axis) {
            component = average_to_face(args, offsets, masks, p, axis, other);
            is_valid = is_valid & is_known(component);
        }
        path.xyz[other] = (0.5f * args->dt_over_dx * args->grid.inverse_spacing[other]) * component;
    }
    Real velocity = interpolate_near(
        load_clamped_neighbors(args->grid, args->velocity, axis, offsets, p, axis), own, path);
    const Mask is_far =
        is_valid & ((abs_real(path.xyz[0]) + abs_real(path.xyz[2])) + abs_real(path.xyz[1]) >
                    MAX_NEAR_DISTANCE);
    if (any_lane(is_far))
        velocity = select_real(
            is_far,
            interpolate_far(args, p, axis, own,
                            select_vector(is_far, path, splat_vector(0.0f, 0.0f, 0.0f))),
            velocity);
    return select_real(is_valid, velocity, own);
}

LANE_KERNEL compute_displacement(const ComputeDisplacement *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->velocity, idx);
    if (are_all_lanes_flagged(grid, args->coarsening, COARSE_CELL_INTERIOR, p))
        return;
    const Vector3 own =
        load_vector(args->velocity, 0, (Index2){get_vector_offset(grid, args->velocity, p), 0});
    if (!any_lane(is_known(own.xyz[0]) | is_known(own.xyz[1]) | is_known(own.xyz[2])))
        return;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->velocity, p);
    const CellMasks masks = get_cell_masks(grid, p);
    prefetch_pages(args->velocity, 3, offsets.sides[5]);
    prefetch_pages(args->displacement, 3, offsets.center);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask is_active = is_known(own.xyz[axis]) & has_low_face(masks, axis);
        const Real displacement = (args->dt_over_dx * grid.inverse_spacing[axis]) *
                                  find_midpoint_velocity(args, offsets, masks, p, axis, is_active);
        store_at_offset(
            args->displacement, axis, offsets.center,
            load_at_offset(args->displacement, axis, offsets.center) +
                zero_unless(is_active, clamp_real(displacement, -args->limit, args->limit)));
    }
}
