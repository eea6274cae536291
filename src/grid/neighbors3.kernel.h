// The seven-point neighborhood of an aligned vector, for kernels that read several channels or
// fields there. Its table lookups and boundary tests are made once.
#pragma once

#include "grid/grid3.kernel.h"

// As in get_neighbor_index.
KERNEL_FUNCTION int get_low_side(int axis) {
    return 2 * axis;
}

KERNEL_FUNCTION int get_high_side(int axis) {
    return 2 * axis + 1;
}

// In words from a channel's origin. They serve all fields of a table that have one channel count.
typedef struct NeighborOffsets {
    int center, sides[6];
} NeighborOffsets;

KERNEL_FUNCTION int get_vector_offset(Grid3 grid, Field field, Index3 p) {
    return load_int(field.data, get_table_word(grid, p)) + p.i;
}

// The value of a neighbor outside the domain is undefined.
KERNEL_FUNCTION NeighborOffsets get_neighbor_offsets(Grid3 grid, Field field, Index3 p) {
    const int word = get_table_word(grid, p), layer_stride = grid.cells[1] + 1;
    NeighborOffsets offsets;
    offsets.center = load_int(field.data, word) + p.i;
    UNROLLED
    for (int upper = 0; upper < 2; upper++) {
        const int step = 2 * upper - 1;
        offsets.sides[upper] = offsets.center + step;
        offsets.sides[2 + upper] = load_int(field.data, word + step) + p.i;
        offsets.sides[4 + upper] = load_int(field.data, word + step * layer_stride) + p.i;
    }
    return offsets;
}

KERNEL_FUNCTION Real load_at_offset(Field field, int channel, int offset) {
    return load_cell(get_channel(field, channel), offset, 0);
}

KERNEL_FUNCTION void store_at_offset(Field field, int channel, int offset, Real value) {
    store(field.data, get_channel(field, channel).origin + offset, value);
}

// For the same columns two pages later. A pass reads too many short runs for a hardware prefetcher.
KERNEL_FUNCTION void prefetch_pages(Field field, int channel_count, int offset) {
    UNROLLED
    for (int channel = 0; channel < channel_count; channel++)
        prefetch(get_channel(field, channel), offset, 2);
}

typedef struct Neighbors {
    Real sides[6];
} Neighbors;

// A neighbor outside the domain has the value at `p`, which gives a zero normal gradient.
KERNEL_FUNCTION Neighbors load_clamped_neighbors(Grid3 grid, Field field, int channel,
                                                 NeighborOffsets offsets, Index3 p, int stagger) {
    const Real center = load_at_offset(field, channel, offsets.center);
    Neighbors neighbors;
    neighbors.sides[0] =
        select_real(iota(p.i) > 0, load_at_offset(field, channel, offsets.sides[0]), center);
    neighbors.sides[1] = select_real(iota(p.i) < count_samples(grid, 0, stagger) - 1,
                                     load_at_offset(field, channel, offsets.sides[1]), center);
    UNROLLED
    for (int axis = 1; axis < 3; axis++) {
        const int index = p.j * (2 - axis) + p.k * (axis - 1);
        int low = offsets.sides[get_low_side(axis)], high = offsets.sides[get_high_side(axis)];
        if (index == 0)
            low = offsets.center;
        if (index >= count_samples(grid, axis, stagger) - 1)
            high = offsets.center;
        neighbors.sides[get_low_side(axis)] = load_at_offset(field, channel, low);
        neighbors.sides[get_high_side(axis)] = load_at_offset(field, channel, high);
    }
    return neighbors;
}

// Which cells are in the domain: the lanes' own, and their neighbors. The low face along an axis is
// in the domain if either of its cells is.
typedef struct CellMasks {
    Mask center, sides[6];
} CellMasks;

// No index of `p` may be negative.
KERNEL_FUNCTION CellMasks get_cell_masks(Grid3 grid, Index3 p) {
    Mask is_inside[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        is_inside[axis] = get_axis_index(p, axis) < grid.cells[axis];
    CellMasks masks;
    masks.center = is_inside[0] & is_inside[1] & is_inside[2];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints index = get_axis_index(p, axis);
        const Mask is_in_section = is_inside[(axis + 1) % 3] & is_inside[(axis + 2) % 3];
        masks.sides[get_low_side(axis)] = is_in_section & (index > 0);
        masks.sides[get_high_side(axis)] = is_in_section & (index < grid.cells[axis] - 1);
    }
    masks.sides[0] = masks.sides[0] & (iota(p.i) <= grid.cells[0]);
    return masks;
}

KERNEL_FUNCTION Mask has_low_face(CellMasks masks, int axis) {
    return masks.center | masks.sides[get_low_side(axis)];
}
