// Cut-cell queries: the solids' distances, normals and apertures at faces and cells.
#pragma once

#include "models/liquid/state.kernel.h"

// The mean of a channel of `sdf` over a face's corners.
KERNEL_FUNCTION Real average_over_face(Grid3 grid, Field sdf, int channel, Index3 p, int axis) {
    const int first = (axis + 1) % 3, second = (axis + 2) % 3;
    return 0.25f *
           ((load_sparse(grid, sdf, channel, p) +
             load_sparse(grid, sdf, channel, offset_index(offset_index(p, first, 1), second, 1))) +
            (load_sparse(grid, sdf, channel, offset_index(p, first, 1)) +
             load_sparse(grid, sdf, channel, offset_index(p, second, 1))));
}

// The signed distance at a cell's centre, and its gradient in cell coordinates.
KERNEL_FUNCTION Interpolant get_cell_distance(Grid3 grid, Field sdf, Index3 p) {
    Interpolant distance;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real low = average_over_face(grid, sdf, SDF_DISTANCE, p, axis),
                   high =
                       average_over_face(grid, sdf, SDF_DISTANCE, offset_index(p, axis, 1), axis);
        distance.value = 0.5f * (low + high);
        distance.gradient.xyz[axis] = high - low;
    }
    return distance;
}

// The unit normal in physical space, pointing out of the solid.
KERNEL_FUNCTION Vector3 get_solid_normal(Grid3 grid, Interpolant distance) {
    Vector3 normal;
    Real length_squared = splat(1e-12f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        normal.xyz[axis] = distance.gradient.xyz[axis] * grid.inverse_spacing[axis];
        length_squared += normal.xyz[axis] * normal.xyz[axis];
    }
    return scale_vector(normal, 1.0f / sqrt_real(length_squared));
}

// Moves a point along the normal until a planar solid would be `clearance` away.
KERNEL_FUNCTION Position offset_from_solid(Grid3 grid, Vector3 point, Interpolant distance,
                                           float clearance) {
    return to_position(add_scaled_vector(
        point, scale_to_cells(grid, get_solid_normal(grid, distance)), clearance - distance.value));
}

KERNEL_FUNCTION Real get_aperture(Grid3 grid, Solids solids, Index3 p, int axis) {
    if (solids.is_present == 0)
        return splat(1.0f);
    return load_sparse(grid, solids.open_fractions, axis, p);
}

// The apertures of a cell's high faces less those of its low faces, which is the vector area of the
// solid surface in the cell.
KERNEL_FUNCTION Vector3 get_solid_area(Grid3 grid, Solids solids, Index3 p) {
    Vector3 area;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        area.xyz[axis] = get_aperture(grid, solids, offset_index(p, axis, 1), axis) -
                         get_aperture(grid, solids, p, axis);
    return area;
}

KERNEL_FUNCTION bool is_near_solids(Grid3 grid, Solids solids, Index3 p) {
    return solids.is_present != 0 &&
           any_lane(load_sparse(grid, solids.sdf, SDF_DISTANCE, p) < 3.5f);
}

KERNEL_FUNCTION Mask is_closed_side(Grid3 grid, Index3 p, int axis) {
    const Ints index = get_axis_index(p, axis);
    return ((index == 0) & (splat_int(grid.open_sides & (1 << (2 * axis))) == 0)) |
           ((index == grid.cells[axis]) & (splat_int(grid.open_sides & (2 << (2 * axis))) == 0));
}

// The aperture, or zero on a closed side of the domain.
KERNEL_FUNCTION Real get_flow_area(Grid3 grid, Solids solids, Index3 p, int axis) {
    return zero_if(is_closed_side(grid, p, axis), get_aperture(grid, solids, p, axis));
}

// The minimum over the face neighbors that are in the domain.
KERNEL_FUNCTION Real find_min_neighbor(Field field, NeighborOffsets offsets, CellMasks masks) {
    Real lowest = splat(UNKNOWN_VELOCITY);
    UNROLLED
    for (int side = 0; side < 6; side++)
        lowest =
            select_real(masks.sides[side],
                        min_real(lowest, load_at_offset(field, 0, offsets.sides[side])), lowest);
    return lowest;
}
