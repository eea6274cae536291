// Prolongation from active coarse cells to their children, which the particles and the output read.
#include "models/liquid/adaptive/coarse_cells.kernel.h"
#include "models/liquid/fields_kernels.h"

// Whether this launch processes the cell.
KERNEL_FUNCTION Mask is_prolonged(const Prolong *args, Index3 p) {
    if (args->interior_only != 0)
        return is_cell_in_grid(args->grids.coarse, p) & is_interior_cell(args->grids, p);
    return is_active_cell(args->grids, p);
}

// The fine faces on one side of a coarse cell, per child. A T-junction keeps its own values.
KERNEL_FUNCTION CellGroup compute_side_faces(const Prolong *args, int first_channel, Index3 p,
                                             int side, Mask allow_junctions) {
    const int axis = side / 2;
    const Index3 face = get_face_index(p, side);
    CellGroup result = prolong_linearly(args->grids, first_channel + axis, face, axis);
    const Mask is_junction =
        allow_junctions & is_refined_cell(args->grids, get_neighbor_index(p, side));
    if (any_lane(is_junction)) {
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            result.slot[child] =
                select_real(is_junction,
                            load_fine(args->grids, args->faces, axis, p,
                                      offset_index(get_corner_offset(child & (7 - (1 << axis))),
                                                   axis, 2 * (side % 2))),
                            result.slot[child]);
    }
    return result;
}

// It is its own inverse, up to a factor of 8.
KERNEL_FUNCTION CellGroup apply_walsh_transform(CellGroup values) {
    CellGroup result = values;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        UNROLLED
        for (int n = 0; n < 4; n++) {
            const int low = get_side_child(2 * axis, n), high = get_side_child(2 * axis + 1, n);
            const Real sum = result.slot[low] + result.slot[high];
            result.slot[high] = result.slot[low] - result.slot[high];
            result.slot[low] = sum;
        }
    }
    return result;
}

// Solves the Neumann problem on the eight children for the potential whose gradient gives each the
// mean divergence. The Walsh functions are its eigenvectors.
KERNEL_FUNCTION CellGroup solve_child_potential(Grid3 grid, CellGroup divergence) {
    CellGroup modes = apply_walsh_transform(divergence);
    modes.slot[0] = splat(0.0f);
    UNROLLED
    for (int mode = 1; mode < CHILD_COUNT; mode++) {
        float eigenvalue = 0.0f;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            eigenvalue += to_float(2 * ((mode >> axis) & 1)) * get_laplacian_weight(grid, axis);
        modes.slot[mode] *= 0.125f / eigenvalue;
    }
    return apply_walsh_transform(modes);
}

// The children's low faces.
typedef struct FineFaces {
    CellGroup components[3];
} FineFaces;

// Preserves the flux of every coarse face, and reproduces affine fields exactly.
KERNEL_FUNCTION FineFaces prolong_velocity(const Prolong *args, int first_channel, Index3 p,
                                           Mask allow_junctions) {
    const Grid3 coarse = args->grids.coarse;
    FineFaces faces;
    CellGroup difference[3], divergence = splat_group(splat(0.0f));
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        faces.components[axis] =
            compute_side_faces(args, first_channel, p, 2 * axis, allow_junctions);
        difference[axis] =
            compute_side_faces(args, first_channel, p, 2 * axis + 1, allow_junctions);
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++) {
            difference[axis].slot[child] =
                0.5f * (difference[axis].slot[child] - faces.components[axis].slot[child]);
            divergence.slot[child] += coarse.inverse_spacing[axis] * difference[axis].slot[child];
        }
    }
    const CellGroup potential = solve_child_potential(coarse, divergence);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        UNROLLED
        for (int n = 0; n < 4; n++) {
            const int first = get_side_child(2 * axis, n), second = get_side_child(2 * axis + 1, n);
            faces.components[axis].slot[second] = flush_tiny(
                faces.components[axis].slot[first] + difference[axis].slot[first] +
                coarse.inverse_spacing[axis] * (potential.slot[second] - potential.slot[first]));
            faces.components[axis].slot[first] = flush_tiny(faces.components[axis].slot[first]);
        }
    }
    return faces;
}

LANE_KERNEL prolong_faces(const Prolong *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);
    if ((p.j + p.k) % 2 != args->color || !has_stored_children(grids, args->faces, p))
        return;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask is_wall = (get_axis_index(p, axis) == grids.coarse.cells[axis]) &
                             is_prolonged(args, offset_index(p, axis, -1));
        if (any_lane(is_wall))
            store_fine_children(grids, args->faces, axis, p, splat_group(splat(0.0f)), axis,
                                is_wall, get_empty_mask());
    }
    const Mask is_active = is_prolonged(args, p);
    if (!any_lane(is_active))
        return;
    const FineFaces faces = prolong_velocity(args, args->first_channel, p, is_active);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_fine_children(grids, args->faces, axis, p, faces.components[axis], axis, is_active,
                            is_active);
}

KERNEL_FUNCTION CellGroup prolong_pressure(GridLevels grids, Index3 p) {
    CellGroup pressure = prolong_linearly(grids, COARSE_PRESSURE, p, CELL_CENTERED);
    UNROLLED
    for (int child = 0; child < CHILD_COUNT; child++)
        pressure.slot[child] = flush_tiny(pressure.slot[child]);
    return pressure;
}

LANE_KERNEL prolong_cells(const Prolong *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);
    const Mask is_active = is_prolonged(args, p);
    if (!any_lane(is_active) || !has_stored_children(grids, args->pressure, p))
        return;
    store_fine_children(grids, args->pressure, 0, p, prolong_pressure(grids, p), 0, is_active,
                        is_active);
    store_fine_children(grids, args->density, 0, p,
                        splat_group(load_coarse_state(grids, COARSE_DENSITY, p)), 0, is_active,
                        is_active);
}

// Overwrites the result of write_liquid_output.
LANE_KERNEL write_interior_output(const Prolong *args, Index2 idx) {
    const GridLevels grids = args->grids;
    const Index3 p = get_coarse_index(grids, idx);
    const Mask is_interior = is_cell_in_grid(grids.coarse, p) & is_interior_cell(grids, p);
    if (!any_lane(is_interior))
        return;
    CellGroup output = prolong_pressure(grids, p);
    if (args->first_channel < OUTPUT_PRESSURE) {
        const FineFaces faces = prolong_velocity(args, COARSE_VELOCITY, p, get_empty_mask());
        output = faces.components[args->first_channel];
    }
    store_fine_children(grids, args->faces, 0, p, output, 0, is_interior, is_interior);
}
