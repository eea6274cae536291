// Access to one vector of coarse cells of a composite level, for the kernels of a solve.
#pragma once

#include "solvers/composite/layout.kernel.h"
#include "solvers/multigrid/stencil.kernel.h"

// The slots that a vector needs. A kernel has one copy of its code for each of the last three.
// Unused slots retain stale values, which are only ever multiplied by a zero weight.
enum { USES_NO_SLOTS, USES_CHILDREN, USES_COARSE_SLOT, USES_ALL_SLOTS };

// The offsets of the children of a vector, and of those in its four adjacent rows.
typedef struct ChildRows {
    int centre, adjacent[4];
} ChildRows;

typedef struct CompositeCell {
    Ints flags;
    int usage;
    Field matrix;
    GroupIndex index;
    ChildRows matrix_rows, vector_rows; // all fields of one quantity have the same offsets
} CompositeCell;

KERNEL_FUNCTION ChildRows load_child_rows(Field field, GroupIndex p) {
    ChildRows rows;
    rows.centre = get_child_offset(field, p) + p.i;
    UNROLLED
    for (int k = 0; k < 4; k++)
        rows.adjacent[k] = get_child_offset(field, get_adjacent_group(p, 2 + k)) + p.i;
    return rows;
}

KERNEL_FUNCTION int get_adjacent_offset(ChildRows rows, int side) {
    if (side < 2)
        return rows.centre + 2 * side - 1;
    return rows.adjacent[(side - 2) & 3];
}

KERNEL_FUNCTION Ints load_flags(LevelMatrix matrix, GroupIndex p) {
    const Field row = get_slot_row(matrix.weights, COMPOSITE_FLAGS, COARSE_SLOT, p);
    prefetch_word(row.data,
                  row.origin + p.i + PREFETCH_PAGES * (COMPOSITE_FLAGS + 1) * row.channel_stride);
    return to_bits(load_cell(row, p.i, 0));
}

// A CPU tests this before it finds any other address. On a GPU that would only delay those loads.
KERNEL_FUNCTION bool can_skip_cell(LevelMatrix matrix, Index3 index) {
    return LANES > 1 && !any_lane(load_flags(matrix, get_level_group(matrix.shape, index)) != 0);
}

KERNEL_FUNCTION bool can_skip_stored_cell(LevelMatrix matrix, Index2 idx) {
    return can_skip_cell(matrix, get_stored_index(matrix.weights, idx));
}

// `vector` is any field of one quantity.
KERNEL_FUNCTION CompositeCell load_composite_cell(LevelMatrix matrix, Field vector, Index3 index) {
    const GroupIndex p = get_level_group(matrix.shape, index);
    const Ints flags = load_flags(matrix, p);
    const int usage =
        USES_CHILDREN * bool_to_int(any_lane((flags & COMPOSITE_HAS_CHILDREN) != 0)) +
        USES_COARSE_SLOT * bool_to_int(any_lane((flags & (COMPOSITE_IS_COARSE |
                                                          COMPOSITE_HAS_COARSE_NEIGHBOUR)) != 0));
    return (CompositeCell){flags,
                           usage,
                           matrix.weights,
                           p,
                           load_child_rows(matrix.weights, p),
                           load_child_rows(vector, p)};
}

// For a launch over the stored segments.
KERNEL_FUNCTION CompositeCell load_stored_cell(LevelMatrix matrix, Field vector, Index2 idx) {
    return load_composite_cell(matrix, vector, get_stored_index(matrix.weights, idx));
}

// Makes the usage a constant in the code that follows.
KERNEL_FUNCTION CompositeCell assume_usage(CompositeCell composite, int usage) {
    CompositeCell specialized = composite;
    specialized.usage = usage;
    return specialized;
}

KERNEL_FUNCTION bool is_slot_used(CompositeCell composite, int slot) {
    if (slot == COARSE_SLOT)
        return (composite.usage & USES_COARSE_SLOT) != 0;
    return (composite.usage & USES_CHILDREN) != 0;
}

KERNEL_FUNCTION LevelIndex to_level_index(GroupIndex p) {
    return (LevelIndex){p.i, p.level_plane + p.row};
}

// A view whose row c is channel c of the children at `offset`, so that a CPU addresses them all
// from one pointer.
KERNEL_FUNCTION Field view_children(CompositeCell composite, Field field, int offset) {
    Field view = field;
    view.origin += offset;
    view.pitch = composite.matrix.channel_stride;
    view.nx = 0;
    view.ny = 0;
    return view;
}

KERNEL_FUNCTION Real load_vector_slot(CompositeCell composite, Field field, int slot) {
    if (slot == COARSE_SLOT)
        return load_slot(field, 0, COARSE_SLOT, composite.index);
    return load_cell(view_children(composite, field, composite.vector_rows.centre), 0, slot);
}

KERNEL_FUNCTION void store_vector_slot(CompositeCell composite, Field field, int slot, Real value) {
    if (slot == COARSE_SLOT)
        store_slot(field, 0, COARSE_SLOT, composite.index, value);
    else
        store_cell(view_children(composite, field, composite.vector_rows.centre), 0, slot, value);
}

KERNEL_FUNCTION CellGroup load_vector_group(CompositeCell composite, Field field) {
    CellGroup group = splat_group(splat(0.0f));
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        if (is_slot_used(composite, m))
            group.slot[m] = load_vector_slot(composite, field, m);
    return group;
}

KERNEL_FUNCTION void store_vector_group(CompositeCell composite, Field field, CellGroup group) {
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        if (is_slot_used(composite, m))
            store_vector_slot(composite, field, m, group.slot[m]);
}

KERNEL_FUNCTION Real load_matrix_slot(CompositeCell composite, int quantity, int slot) {
    if (slot == COARSE_SLOT)
        return load_slot(composite.matrix, quantity, COARSE_SLOT, composite.index);
    return load_cell(view_children(composite, composite.matrix, composite.matrix_rows.centre), 0,
                     quantity * CHILD_COUNT + slot);
}

// A vector reads one cache line from each of many channels, which defeats the hardware prefetcher.
// This requests `count` channels from `first` in the page after the next, which has
// `page_channels`.
KERNEL_FUNCTION void prefetch_channels(CompositeCell composite, Field view, int page_channels,
                                       int first, int count) {
    if (LANES == 1 || !is_slot_used(composite, 0) || (composite.index.i & (SEGMENT_WIDTH - 1)) != 0)
        return;
    for (int channel = first; channel < first + count; channel++)
        prefetch(view, 0, 2 * page_channels + channel);
}

KERNEL_FUNCTION void prefetch_vector(CompositeCell composite, Field field) {
    prefetch_channels(composite, view_children(composite, field, composite.vector_rows.centre),
                      CHILD_COUNT, 0, CHILD_COUNT);
}

KERNEL_FUNCTION void prefetch_matrix(CompositeCell composite, int offset, int first, int count) {
    prefetch_channels(composite, view_children(composite, composite.matrix, offset),
                      COMPOSITE_QUANTITY_COUNT * CHILD_COUNT, first, count);
}
