// The sums of the CPU's transfer over one box, in slots in workgroup memory.
//
// A slot belongs to one sample along x, and holds the sums for several rows of samples: a velocity
// component's masses and momenta in 2 x 2 rows, or the density in the eight rows around a cell. A
// particle adds to two or three adjacent slots. The density in a cell's own row has a fifth array,
// with three sums in the cell's slot.
#pragma once

#include "grid/stencil_cache.kernel.h"
#include "models/liquid/p2g_boxes.kernel.h"

enum { CENTER_ROW_ARRAY = 4 };

// A row has a slot for each cell of the box from FIRST_SLOT. At each end, a slot for the halo and
// then a guard slot follow. Lanes without a particle add to the slots before those.
enum { FIRST_SLOT = 4, UNUSED_SLOT_OFFSET = 0 };
static_assert(SLOTS_PER_ROW == FIRST_SLOT + CPU_BOX_SPAN, "a row must end with its guard slot");

// Where the slot of sample (0, j, k) would be, in words from the start of an array.
KERNEL_FUNCTION int get_slot_row_offset(Index3 corner, int j, int k) {
    const int row = (j - corner.j + 1) + (CPU_BOX_SIDE + 1) * (k - corner.k + 1);
    return SLOT_WORDS * (FIRST_SLOT - corner.i + SLOTS_PER_ROW * row);
}

KERNEL_FUNCTION Ints get_slot_offset(Index3 corner, Ints i, Ints j, Ints k, Mask is_valid) {
    return select_ints(is_valid,
                       (SLOT_WORDS * i + get_slot_row_offset(corner, 0, 0)) +
                           multiply_short_ints(j, SLOT_WORDS * SLOTS_PER_ROW) +
                           multiply_short_ints(k, SLOT_WORDS * SLOTS_PER_ROW * (CPU_BOX_SIDE + 1)),
                       splat_int(UNUSED_SLOT_OFFSET));
}

// The values of a density slot are rows 0 to 3 and 5 to 8 of the 3 x 3 stencil.
KERNEL_FUNCTION int get_density_row(int value) {
    return value + value / 4;
}

// The stencils of the particles in `box` start at these samples, or for the density are centered
// on them.
KERNEL_FUNCTION SampleBox get_slot_box(Grid3 grid, PositionBox box, int array) {
    if (array < CELL_CENTERED)
        return get_sample_box(grid, box, array);
    return get_sample_box(grid, box, NODE_CENTERED);
}

KERNEL_FUNCTION void clear_slots(Workgroup group, Index3 corner, SampleBox box, int array) {
    const int first = box.first.i - 1 - bool_to_int(array >= CELL_CENTERED);
    for (int k = box.first.k; k <= box.last.k; k++) {
        for (int j = box.first.j; j <= box.last.j; j++) {
            const int start = array * SLOT_ARRAY_WORDS + get_slot_row_offset(corner, j, k);
            for (int word = SLOT_WORDS * first; word < SLOT_WORDS * (box.last.i + 3); word += LANES)
                store_shared(group, start + word, splat(0.0f));
        }
    }
}

// ---- From the slots to the grid ----

KERNEL_FUNCTION void add_component_sums(const TransferToGrid *args, Real16 sums, int stagger,
                                        Index3 p) {
    UNROLLED
    for (int row = 0; row < 4; row++) {
        // The two fields have equal channel counts, and so equal row offsets.
        const int word =
            get_row_offset(args->grid, args->mass, (Index3){p.i, p.j + row % 2, p.k + row / 2});
        if (word > -args->mass.pitch) {
            const Field mass = get_channel(args->mass, stagger),
                        momentum = get_channel(args->momentum, stagger);
            store_cell(mass, word + p.i, 0, load_cell(mass, word + p.i, 0) + sums.row[row]);
            store_cell(momentum, word + p.i, 0,
                       load_cell(momentum, word + p.i, 0) + sums.row[MOMENTUM_ROW + row]);
        }
    }
}

// The weights of rows outside the domain are zero.
KERNEL_FUNCTION void add_density_sum(const TransferToGrid *args, Index3 p, int row, Real sum) {
    const Index3 to = {p.i, p.j - 1 + row % 3, p.k - 1 + row / 3};
    if ((to.j | to.k) >= 0 && is_row_stored(args->grid, args->density, to))
        add_to_sparse(args->grid, args->density, 0, to, sum);
}

// Lanes outside the samples that the particles reach read a guard slot, which is zero.
KERNEL_FUNCTION Real16 load_slots(Workgroup group, Index3 corner, SampleBox box, int array,
                                  Index3 p, int count) {
    const int first = box.first.i - 1 - bool_to_int(array >= CELL_CENTERED);
    return gather_shared_records(group,
                                 array * SLOT_ARRAY_WORDS + get_slot_row_offset(corner, p.j, p.k),
                                 SLOT_WORDS * clamp_ints(iota(p.i), first, box.last.i + 2), count);
}

KERNEL_FUNCTION void add_density_sums(const TransferToGrid *args, Workgroup group, Index3 corner,
                                      SampleBox box, Index3 p) {
    const Real16 sums = load_slots(group, corner, box, CELL_CENTERED, p, SLOT_WORDS);
    UNROLLED
    for (int value = 0; value < SLOT_WORDS; value++)
        add_density_sum(args, p, get_density_row(value), sums.row[value]);
    Real center = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 3; side++)
        center += load_slots(group, corner, box, CENTER_ROW_ARRAY, offset_index(p, 0, 1 - side), 4)
                      .row[side];
    add_density_sum(args, p, 4, center);
}

// The vectors are aligned, so that each lies in one tile.
KERNEL_FUNCTION void add_slots_to_grid(const TransferToGrid *args, Workgroup group, Index3 corner,
                                       SampleBox box, int array) {
    const int first = clamp_index(box.first.i - bool_to_int(array == CELL_CENTERED), box.last.i);
    for (int k = box.first.k; k <= box.last.k; k++) {
        for (int i = align_to_vector(first); i <= box.last.i + 1; i += LANES) {
            for (int j = box.first.j; j <= box.last.j; j++) {
                const Index3 p = {i, j, k};
                if (array < CELL_CENTERED)
                    add_component_sums(args, load_slots(group, corner, box, array, p, SLOT_WORDS),
                                       array, p);
                else
                    add_density_sums(args, group, corner, box, p);
            }
        }
    }
}

// For add_slots_to_grid, whose many short rows a hardware prefetcher misses.
KERNEL_FUNCTION void prefetch_grid_sums(const TransferToGrid *args, SampleBox cells, int k) {
    for (int j = cells.first.j - 1; j <= cells.last.j + 1; j++) {
        for (int i = cells.first.i & -16; i <= cells.last.i + 1; i += 16) {
            const Index3 p = {i, j, k};
            const int word = get_row_offset(args->grid, args->mass, p) + i;
            UNROLLED
            for (int axis = 0; axis < 3; axis++) {
                prefetch(get_channel(args->mass, axis), word, 0);
                prefetch(get_channel(args->momentum, axis), word, 0);
            }
            prefetch(args->density, get_row_offset(args->grid, args->density, p) + i, 0);
        }
    }
}
