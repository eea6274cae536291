// Access to the solver's fields from kernels that run over fine cells.
#pragma once

#include "models/liquid/state.kernel.h"
#include "solvers/composite/layout.kernel.h"

// The words of a vector's even and odd lanes.
typedef struct UnknownWords {
    int even, odd;
} UnknownWords;

// Of quantity 0, for an aligned vector.
KERNEL_FUNCTION UnknownWords get_unknown_words(Grid3 grid, Field field, Index3 p) {
    const Grid3 coarse = get_coarse_grid(grid);
    const GroupIndex group = make_group_index(get_table_shape(coarse), coarse.cells[1],
                                              (Index3){p.i >> 1, p.j >> 1, p.k >> 1});
    const int first = get_slot_row(field, 0, 0, group).origin + group.i +
                      (2 * (p.j & 1) + 4 * (p.k & 1)) * field.channel_stride,
              is_odd = p.i & bool_to_int(LANES == 1);
    return (UnknownWords){first + is_odd * field.channel_stride,
                          first + is_odd + (1 - is_odd) * field.channel_stride};
}

KERNEL_FUNCTION UnknownWords select_quantity(Field field, UnknownWords words, int quantity) {
    const int distance = quantity * CHILD_COUNT * field.channel_stride;
    return (UnknownWords){words.even + distance, words.odd + distance};
}

// From those of quantity 0 at `p`.
KERNEL_FUNCTION UnknownWords get_neighbor_words(Grid3 grid, Field field, UnknownWords words,
                                                Index3 p, int side) {
    if (side == 0)
        return (UnknownWords){words.odd - 1, words.even};
    if (side == 1)
        return (UnknownWords){words.odd, words.even + 1};
    return get_unknown_words(grid, field, get_neighbor_index(p, side));
}

// For the same children two pages later. Only the matrix has more than one quantity.
KERNEL_FUNCTION void prefetch_unknown(Field field, int quantity, UnknownWords words) {
    const int page_quantities = min_int(field.channels, COMPOSITE_QUANTITY_COUNT);
    const UnknownWords later = select_quantity(field, words, quantity + 2 * page_quantities);
    prefetch_word(field.data, later.even);
    prefetch_word(field.data, later.odd);
}

// Zero in the lanes where `is_cell` is false.
KERNEL_FUNCTION Real load_unknown(Field field, int quantity, UnknownWords words, Mask is_cell) {
    const UnknownWords selected = select_quantity(field, words, quantity);
    return zero_unless(is_cell, load_interleaved(field.data, selected.even, selected.odd));
}

// The vector must be stored.
KERNEL_FUNCTION void store_unknown(Field field, int quantity, UnknownWords words, Real value) {
    const UnknownWords selected = select_quantity(field, words, quantity);
    prefetch_unknown(field, quantity, words);
    store_deinterleaved(field.data, selected.even, selected.odd, value);
}

// A solution in the cells at `p`, and its gradient on their low faces. It is zero outside the
// domain.
KERNEL_FUNCTION Interpolant load_potential(Grid3 grid, Field field, CellMasks masks, Index3 p) {
    const UnknownWords words = get_unknown_words(grid, field, p);
    prefetch_unknown(field, 0, words);
    Interpolant potential;
    potential.value = load_unknown(field, 0, words, masks.center);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        potential.gradient.xyz[axis] =
            grid.inverse_spacing[axis] *
            (potential.value - load_unknown(field, 0,
                                            get_neighbor_words(grid, field, words, p, 2 * axis),
                                            masks.sides[get_low_side(axis)]));
    return potential;
}

KERNEL_FUNCTION Mask has_positive_component(Vector3 v) {
    return max_real(max_real(v.xyz[0], v.xyz[1]), v.xyz[2]) > 0.0f;
}
