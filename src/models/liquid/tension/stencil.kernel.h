// The 3 x 3 x 3 neighborhood of a vector, in which the domain's sides and the solids are mirrors.
#pragma once

#include "models/liquid/solids.kernel.h"
#include "models/liquid/tension/tension_kernels.h"

// The variance of the filtered fraction's kernel, in cells squared: 1/4 from the density kernel,
// and 1/2 from each of two binomial filters.
static const float FILTER_VARIANCE = 1.25f;

// The level set is the depth, times about 0.7, plus this offset. It saturates at 0 and at twice
// that.
static const float LEVEL_SET_RANGE = 2.62826f;

static const float MIN_CELL_VOLUME = 0.02f;

typedef struct Neighborhood {
    Index3 center;
    int rows[9]; // offsets, clamped to the domain; y varies fastest
} Neighborhood;

KERNEL_FUNCTION Index3 clamp_row(Grid3 grid, Index3 p) {
    return (Index3){p.i, clamp_index(p.j, grid.cells[1] - 1), clamp_index(p.k, grid.cells[2] - 1)};
}

KERNEL_FUNCTION Neighborhood get_neighborhood(Grid3 grid, Field field, Index3 p) {
    Neighborhood cells;
    cells.center = p;
    UNROLLED
    for (int row = 0; row < 9; row++)
        cells.rows[row] = get_vector_offset(
            grid, field, clamp_row(grid, (Index3){p.i, p.j + row % 3 - 1, p.k + row / 3 - 1}));
    return cells;
}

// The value is undefined beyond the domain's sides along x.
KERNEL_FUNCTION Real load_neighbor(Field field, int channel, Neighborhood cells, Index3 offset) {
    return load_at_offset(field, channel, cells.rows[4 + offset.j + 3 * offset.k] + offset.i);
}

KERNEL_FUNCTION Real convert_to_fraction(Real indicator) {
    return min_real(abs_real(indicator), splat(1.0f));
}

// The filter [1 2 1] / 4 along each axis of the source. It ignores the solids.
KERNEL_FUNCTION Real apply_binomial_filter(const TensionPass *args, Neighborhood cells, int channel,
                                           bool is_indicator) {
    Real columns[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        Real rows[9];
        UNROLLED
        for (int row = 0; row < 9; row++) {
            rows[row] = load_at_offset(args->source, channel, cells.rows[row] + i - 1);
            if (is_indicator)
                rows[row] = convert_to_fraction(rows[row]);
        }
        columns[i] = ((rows[0] + rows[8]) + (rows[2] + rows[6])) +
                     (2.0f * ((rows[1] + rows[7]) + (rows[3] + rows[5])) + 4.0f * rows[4]);
    }
    const Ints column = iota(cells.center.i);
    return flush_tiny(((select_real(column > 0, columns[0], columns[1]) +
                        select_real(column < args->grid.cells[0] - 1, columns[2], columns[1])) +
                       2.0f * columns[1]) *
                      (1.0f / 64.0f));
}

// The fraction of a cell that is outside the solids, from that of its density kernel.
KERNEL_FUNCTION Real estimate_cell_volume(const TensionPass *args, Index3 p) {
    return clamp_real(1.52f * load_sparse(args->grid, args->solids.open_fractions, OPEN_VOLUME, p) -
                          0.26f,
                      MIN_CELL_VOLUME, 1.0f);
}

// The conductance of a face per volume of the cell at `p`: that of the smaller of its two cells, or
// zero if it is closed. No value then crosses a solid, however thin it is.
KERNEL_PHASE Real compute_coupling(const TensionPass *args, Index3 p, int side) {
    const Index3 next = get_neighbor_index(p, side);
    const Real volume = estimate_cell_volume(args, p);
    return zero_unless(is_cell_in_grid(args->grid, next) &
                           (load_sparse(args->grid, args->solids.open_fractions, side / 2,
                                        get_face_index(p, side)) > 0.0f),
                       min_real(estimate_cell_volume(args, next), volume) / volume);
}
