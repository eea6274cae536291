// The cells and faces around a dynamic solid.
#pragma once

#include "bodies/rows.kernel.h"
#include "models/liquid/bodies/dynamics_kernels.h"
#include "models/liquid/solids.kernel.h"

// The grid widens a thin solid by less than this, in units of the largest spacing.
static const float MAX_WIDENING = 0.9f;

// The indices within `margin` of a body's bounds, up to `extra` past the last cell. It is empty
// unless the body is dynamic.
KERNEL_FUNCTION Box3 get_body_box(Grid3 grid, Array table, int body, float margin, int extra) {
    const float widening = margin + MAX_WIDENING;
    Box3 box;
    for (int axis = 0; axis < 3; axis++) {
        const float scale = grid.inverse_spacing[axis], end = to_float(grid.cells[axis] + extra),
                    low = load_body_float(table, body, BODY_BOUNDS + axis),
                    high = load_body_float(table, body, BODY_BOUNDS + 3 + axis);
        box.first[axis] =
            to_int(first_lane(clamp_real(splat((low - widening) * scale), 0.0f, end)));
        box.end[axis] =
            to_int(first_lane(clamp_real(splat((high + widening) * scale + 1.0f), 0.0f, end)));
    }
    box.end[0] *= bool_to_int(load_body_float(table, body, BODY_MASS) > 0.0f);
    return box;
}

// In units of the largest spacing, from the domain's origin.
KERNEL_FUNCTION Vector3 get_domain_point(Grid3 grid, Index3 p, int stagger) {
    Vector3 point = get_sample_point(p, stagger);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        point.xyz[axis] /= grid.inverse_spacing[axis];
    return point;
}

// The solids' distances and owners at the corners of a cell; see get_corner_offset.
typedef struct CellCorners {
    Real distances[8], owners[8];
} CellCorners;

KERNEL_FUNCTION CellCorners load_cell_corners(Grid3 grid, Field sdf, Index3 p) {
    CellCorners corners;
    UNROLLED
    for (int row = 0; row < 4; row++) {
        const int offset =
            get_vector_offset(grid, sdf, (Index3){p.i, p.j + row % 2, p.k + row / 2});
        UNROLLED
        for (int column = 0; column < 2; column++) {
            corners.distances[2 * row + column] =
                load_at_offset(sdf, SDF_DISTANCE, offset + column);
            corners.owners[2 * row + column] = load_at_offset(sdf, SDF_OWNER, offset + column);
        }
    }
    return corners;
}

// Corner 0 to 3 of a side. Bit 0 is for the next axis, and bit 1 for the one after it.
KERNEL_FUNCTION int get_side_corner(int side, int corner) {
    const int axis = side / 2;
    return ((side % 2) << axis) + ((corner % 2) << ((axis + 1) % 3)) +
           ((corner / 2) << ((axis + 2) % 3));
}

// A face belongs to the owner of its deepest corner.
KERNEL_FUNCTION Real get_side_owner(CellCorners corners, int side) {
    Real owner = splat(-1.0f), nearest = splat(2.0f * MAX_SDF_DISTANCE);
    UNROLLED
    for (int k = 0; k < 4; k++) {
        const int corner = get_side_corner(side, k);
        owner = select_real(corners.distances[corner] < nearest, corners.owners[corner], owner);
        nearest = min_real(nearest, corners.distances[corner]);
    }
    return owner;
}

KERNEL_FUNCTION void add_generalized_sum(Workgroup group, int quantity, int lane, Vector6 value,
                                         Mask mask) {
    UNROLLED
    for (int k = 0; k < DOF_COUNT; k++)
        add_to_sum(group, quantity + k, lane, zero_unless(mask, get_component(value, k)));
}

KERNEL_FUNCTION Vector6 get_generalized_sum(Workgroup group, int quantity) {
    float sums[DOF_COUNT];
    for (int k = 0; k < DOF_COUNT; k++)
        sums[k] = get_sum(group, quantity + k);
    return (Vector6){splat_vector(sums[0], sums[1], sums[2]),
                     splat_vector(sums[3], sums[4], sums[5])};
}
