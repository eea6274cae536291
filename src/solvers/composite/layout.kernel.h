// Addressing of the slots of a composite level, for lanes that are coarse cells or fine cells.
#pragma once

#include "grid/grid3.kernel.h"
#include "solvers/composite/composite_kernels.h"

// One value for each of the eight children of a coarse cell, and one for the coarse cell itself.
typedef struct CellGroup {
    Real slot[GROUP_SLOT_COUNT];
} CellGroup;

// A vector of coarse cells along x, starting at column i.
typedef struct GroupIndex {
    int i, row, rows_per_layer;
    int coarse_plane, child_plane; // where its tile's planes start in a field's table
    int level_plane;               // likewise, in a field of the next level
} GroupIndex;

// For a coarse grid of `ny` cells along y. The vector stays within the tile of `p`.
KERNEL_FUNCTION GroupIndex make_group_index(TableShape table, int ny, Index3 p) {
    const int tile = p.i >> COARSE_TILE_SHIFT,
              plane = get_plane_start(table, PLANE_FIRST_TILE + 2 * tile);
    return (GroupIndex){
        p.i,   p.j + p.k * (ny + 1),      ny + 1,
        plane, plane + table.plane_words, get_plane_start(table, PLANE_FIRST_TILE + tile)};
}

KERNEL_FUNCTION GroupIndex get_level_group(LevelShape shape, Index3 p) {
    return make_group_index(make_table_shape(shape.y.cells, shape.z.cells), shape.y.cells, p);
}

// Side 2 * axis is the low side. A read outside the grid is safe, and its value is unspecified.
KERNEL_FUNCTION GroupIndex get_adjacent_group(GroupIndex p, int side) {
    const int step = 2 * (side % 2) - 1;
    GroupIndex adjacent = p;
    if (side / 2 == 0)
        adjacent.i += step;
    else if (side / 2 == 1)
        adjacent.row += step;
    else
        adjacent.row += step * p.rows_per_layer;
    return adjacent;
}

// The nth of the four children adjacent to a side.
KERNEL_FUNCTION int get_side_child(int side, int nth) {
    const int axis = side / 2, low_bits = nth & ((1 << axis) - 1);
    return low_bits + 2 * (nth - low_bits) + ((side % 2) << axis);
}

KERNEL_FUNCTION int get_child_offset(Field field, GroupIndex p) {
    return load_int(field.data, p.child_plane + p.row);
}

KERNEL_FUNCTION bool is_group_stored(Field field, GroupIndex p) {
    return load_int(field.data, p.coarse_plane + p.row) > -field.pitch;
}

// A view of a single row.
KERNEL_FUNCTION Field get_slot_row(Field field, int quantity, int slot, GroupIndex p) {
    Field view = field;
    if (slot != COARSE_SLOT) {
        view.origin += get_child_offset(field, p);
        return get_channel(view, quantity * CHILD_COUNT + slot);
    }
    view.origin += load_int(field.data, p.coarse_plane + p.row);
    return get_channel(view, quantity);
}

KERNEL_FUNCTION Real load_slot(Field field, int quantity, int slot, GroupIndex p) {
    return load_cell(get_slot_row(field, quantity, slot, p), p.i, 0);
}

KERNEL_FUNCTION void store_slot(Field field, int quantity, int slot, GroupIndex p, Real value) {
    store(field.data, get_slot_row(field, quantity, slot, p).origin + p.i, value);
}

KERNEL_FUNCTION CellGroup splat_group(Real value) {
    CellGroup group;
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        group.slot[m] = value;
    return group;
}

// The order of summation is symmetric under an exchange of x and z.
KERNEL_FUNCTION Real sum_children(CellGroup group) {
    return ((group.slot[0] + group.slot[5]) + (group.slot[1] + group.slot[4])) +
           ((group.slot[2] + group.slot[7]) + (group.slot[3] + group.slot[6]));
}

KERNEL_FUNCTION Real average_side_children(CellGroup group, int side) {
    return 0.25f * ((group.slot[get_side_child(side, 0)] + group.slot[get_side_child(side, 3)]) +
                    (group.slot[get_side_child(side, 1)] + group.slot[get_side_child(side, 2)]));
}

KERNEL_FUNCTION CellGroup load_cell_group(Field field, int quantity, GroupIndex p) {
    CellGroup group;
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        group.slot[m] = load_slot(field, quantity, m, p);
    return group;
}
