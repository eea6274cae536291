// For kernels that run over coarse cells: access to their neighbors and to their children.
#pragma once

#include "models/liquid/adaptive/adaptive_kernels.h"
#include "models/liquid/state.kernel.h"
#include "solvers/composite/layout.kernel.h"

// For a launch over rn_get_coarse_extent.
KERNEL_FUNCTION Index3 get_coarse_index(GridLevels grids, Index2 idx) {
    return get_stored_index(grids.coarse_state, idx);
}

KERNEL_FUNCTION GroupIndex to_solver_index(GridLevels grids, Index3 p) {
    return make_group_index(get_table_shape(grids.coarse), grids.coarse.cells[1], p);
}

KERNEL_FUNCTION Real load_coarse_cell(GridLevels grids, int channel, Index3 p) {
    return load_sparse(grids.coarse, grids.coarse_cells, channel, p);
}

KERNEL_FUNCTION void store_coarse_cell(GridLevels grids, int channel, Index3 p, Real value) {
    store_sparse(grids.coarse, grids.coarse_cells, channel, p, value);
}

KERNEL_FUNCTION Real load_coarse_state(GridLevels grids, int channel, Index3 p) {
    return load_sparse(grids.coarse, grids.coarse_state, channel, p);
}

KERNEL_FUNCTION void store_coarse_state(GridLevels grids, int channel, Index3 p, Real value) {
    store_sparse(grids.coarse, grids.coarse_state, channel, p, value);
}

// Returns the grids with the proposed cells in place of the current ones.
KERNEL_FUNCTION GridLevels get_proposal(GridLevels grids, Field proposed_cells) {
    return (GridLevels){grids.fine, grids.coarse, proposed_cells, grids.coarse_state};
}

// These five are false outside the domain, so they are not complements of one another.
KERNEL_FUNCTION Mask is_active_cell(GridLevels grids, Index3 p) {
    return is_cell_in_grid(grids.coarse, p) &
           (load_coarse_cell(grids, COARSE_CELL_ACTIVE, p) != 0.0f);
}

KERNEL_FUNCTION Mask is_refined_cell(GridLevels grids, Index3 p) {
    return is_cell_in_grid(grids.coarse, p) &
           (load_coarse_cell(grids, COARSE_CELL_ACTIVE, p) == 0.0f);
}

KERNEL_FUNCTION Mask is_particle_free_cell(GridLevels grids, Index3 p) {
    return is_cell_in_grid(grids.coarse, p) &
           (load_coarse_cell(grids, COARSE_CELL_PARTICLE_FREE, p) != 0.0f);
}

KERNEL_FUNCTION Mask is_particle_cell(GridLevels grids, Index3 p) {
    return is_cell_in_grid(grids.coarse, p) &
           (load_coarse_cell(grids, COARSE_CELL_PARTICLE_FREE, p) == 0.0f);
}

KERNEL_FUNCTION Mask has_fine_state(GridLevels grids, Index3 p) {
    return is_cell_in_grid(grids.coarse, p) &
           (load_coarse_state(grids, COARSE_INTERIOR, p) == 0.0f);
}

// The minimum of `upper_bound` and the 3 x 3 x 3 cells around `p` that are in the domain.
KERNEL_FUNCTION Real find_neighborhood_min(GridLevels grids, Field field, int channel, Index3 p,
                                           float upper_bound) {
    Real min_value = splat(upper_bound);
    UNROLLED
    for (int x = 0; x < 3; x++) {
        Real column = splat(upper_bound);
        UNROLLED
        for (int row = 0; row < 9; row++) {
            const Index3 neighbor = {p.i + x - 1,
                                     clamp_index(p.j + row % 3 - 1, grids.coarse.cells[1] - 1),
                                     clamp_index(p.k + row / 3 - 1, grids.coarse.cells[2] - 1)};
            column = min_real(column, load_sparse(grids.coarse, field, channel, neighbor));
        }
        min_value = select_real(is_cell_in_grid(grids.coarse, (Index3){p.i + x - 1, 0, 0}),
                                min_real(min_value, column), min_value);
    }
    return min_value;
}

// The change over a quarter of a coarse cell: a central difference, or one-sided at a wall.
KERNEL_FUNCTION Real compute_quarter_slope(GridLevels grids, int channel, Index3 p, int along,
                                           int stagger) {
    const Grid3 coarse = grids.coarse;
    const Index3 low = offset_index(p, along, -1), high = offset_index(p, along, 1);
    return (load_neighbor_or_self(coarse, grids.coarse_state, channel, p, high, stagger) -
            load_neighbor_or_self(coarse, grids.coarse_state, channel, p, low, stagger)) *
           select_real(is_in_grid(coarse, low, stagger) & is_in_grid(coarse, high, stagger),
                       splat(0.125f), splat(0.25f));
}

KERNEL_FUNCTION Real apply_child_sign(Real slope, int child, int axis) {
    if (((child >> axis) & 1) != 0)
        return slope;
    return -slope;
}

// Linear reconstruction at the children, along every axis but `stagger`.
KERNEL_FUNCTION CellGroup prolong_linearly(GridLevels grids, int channel, Index3 p, int stagger) {
    Vector3 slope;
    UNROLLED
    for (int along = 0; along < 3; along++) {
        slope.xyz[along] = splat(0.0f);
        if (along != stagger)
            slope.xyz[along] = compute_quarter_slope(grids, channel, p, along, stagger);
    }
    CellGroup values;
    UNROLLED
    for (int child = 0; child < GROUP_SLOT_COUNT; child++)
        values.slot[child] =
            load_coarse_state(grids, channel, p) +
            ((apply_child_sign(slope.xyz[0], child, 0) + apply_child_sign(slope.xyz[2], child, 2)) +
             apply_child_sign(slope.xyz[1], child, 1));
    return values;
}

// Also valid in ghost cells.
KERNEL_FUNCTION Mask is_interior_cell(GridLevels grids, Index3 p) {
    return load_coarse_state(grids, COARSE_INTERIOR, p) != 0.0f;
}

// The sum of the velocity differences across a coarse cell, each over the fine spacing. That is
// twice the divergence.
KERNEL_FUNCTION Real compute_coarse_outflow(GridLevels grids, Index3 p) {
    Real outflow = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        outflow += grids.coarse.inverse_spacing[axis] *
                   (load_coarse_state(grids, COARSE_VELOCITY + axis, offset_index(p, axis, 1)) -
                    load_coarse_state(grids, COARSE_VELOCITY + axis, p));
    return outflow;
}

// The coming step's outward displacement at `side`, in fine cells.
KERNEL_FUNCTION Real get_outward_displacement(GridLevels grids, float dt_over_dx, Index3 p,
                                              int side) {
    const int axis = side / 2;
    const Index3 face = get_face_index(p, side);
    const Real displacement = load_coarse_state(grids, OLD_DISPLACEMENT + axis, face) +
                              (dt_over_dx * grids.fine.inverse_spacing[axis]) *
                                  load_coarse_state(grids, OLD_VELOCITY + axis, face);
    return to_float(2 * (side % 2) - 1) * displacement;
}

// ---- Children ----

KERNEL_FUNCTION bool has_stored_children(GridLevels grids, Field field, Index3 p) {
    const Index3 first = {2 * p.i, 2 * p.j, 2 * p.k};
    return has_row(grids.fine, first, NODE_CENTERED) && is_row_stored(grids.fine, field, first);
}

// `offset` is -1 to 2 fine cells from each coarse cell's first child.
KERNEL_FUNCTION Real load_fine(GridLevels grids, Field field, int channel, Index3 p,
                               Index3 offset) {
    const bool is_odd = offset.i == 1;
    const Index3 first = {2 * p.i + offset.i - bool_to_int(is_odd),
                          min_int(2 * p.j + offset.j, grids.fine.cells[1]), 2 * p.k + offset.k};
    const Real left = load_sparse(grids.fine, field, channel, first),
               right = load_sparse(grids.fine, field, channel, offset_index(first, 0, LANES));
    if (is_odd)
        return odd_lanes(left, right);
    return even_lanes(left, right);
}

// Loads the fine cells that are `offset` cells along `axis` from the children.
KERNEL_FUNCTION CellGroup load_offset_children(GridLevels grids, Field field, int channel, Index3 p,
                                               int axis, int offset) {
    CellGroup values;
    UNROLLED
    for (int child = 0; child < CHILD_COUNT; child++)
        values.slot[child] = load_fine(grids, field, channel, p,
                                       offset_index(get_corner_offset(child), axis, offset));
    values.slot[COARSE_SLOT] = splat(0.0f);
    return values;
}

KERNEL_FUNCTION CellGroup load_fine_children(GridLevels grids, Field field, int channel, Index3 p) {
    return load_offset_children(grids, field, channel, p, 0, 0);
}

KERNEL_FUNCTION Real average_children(GridLevels grids, Field field, Index3 p) {
    return 0.125f * sum_children(load_fine_children(grids, field, 0, p));
}

// The velocity of the low coarse face that conserves the flux of its four fine faces.
KERNEL_FUNCTION Real restrict_face(GridLevels grids, Field faces, int axis, Index3 p) {
    return average_side_children(load_fine_children(grids, faces, axis, p), 2 * axis);
}

// Stores the children that are low along `axis` under mask `low`, and the others under `high`.
KERNEL_FUNCTION void store_fine_children(GridLevels grids, Field field, int channel, Index3 p,
                                         CellGroup values, int axis, Mask low, Mask high) {
    CellGroup merged = load_fine_children(grids, field, channel, p);
    UNROLLED
    for (int n = 0; n < 4; n++) {
        const int first = get_side_child(2 * axis, n), second = get_side_child(2 * axis + 1, n);
        merged.slot[first] = select_real(low, values.slot[first], merged.slot[first]);
        merged.slot[second] = select_real(high, values.slot[second], merged.slot[second]);
    }
    UNROLLED
    for (int row = 0; row < 4; row++) {
        const Index3 first = {2 * p.i, 2 * p.j + row % 2, 2 * p.k + row / 2};
        const int word = get_row_view(grids.fine, field, channel, first).origin;
        if (has_row(grids.fine, first, NODE_CENTERED) && is_row_stored(grids.fine, field, first))
            store_interleaved(field.data, word + first.i, word + field.nx,
                              merged.slot[get_side_child(0, row)],
                              merged.slot[get_side_child(1, row)]);
    }
}

// The velocity at the children's centers. In interior cells it is interpolated from the coarse
// faces.
KERNEL_FUNCTION CellGroup compute_centered_velocity(GridLevels grids, Field velocity, int axis,
                                                    Index3 p) {
    const Mask is_interior = is_interior_cell(grids, p);
    CellGroup centered = splat_group(splat(0.0f));
    if (any_lane(has_fine_state(grids, p))) {
        const CellGroup low = load_fine_children(grids, velocity, axis, p),
                        high = load_offset_children(grids, velocity, axis, p, axis, 1);
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            centered.slot[child] = 0.5f * (low.slot[child] + high.slot[child]);
    }
    if (any_lane(is_interior)) {
        const CellGroup low = prolong_linearly(grids, COARSE_VELOCITY + axis, p, axis),
                        high = prolong_linearly(grids, COARSE_VELOCITY + axis,
                                                offset_index(p, axis, 1), axis);
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            centered.slot[child] =
                select_real(is_interior,
                            lerp(low.slot[child], high.slot[child],
                                 splat(0.25f + 0.5f * to_float((child >> axis) & 1))),
                            centered.slot[child]);
    }
    return centered;
}

typedef struct ChildRange {
    Real low, high;
} ChildRange;

KERNEL_FUNCTION ChildRange find_child_range(CellGroup values) {
    ChildRange range = {values.slot[0], values.slot[0]};
    UNROLLED
    for (int child = 1; child < CHILD_COUNT; child++)
        range = (ChildRange){min_real(range.low, values.slot[child]),
                             max_real(range.high, values.slot[child])};
    return range;
}
