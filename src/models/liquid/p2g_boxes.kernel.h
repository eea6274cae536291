// Finds the particles in a box of cells whose lowest cell is `corner`.
#pragma once

#include "models/liquid/p2g_weights.kernel.h"

KERNEL_FUNCTION int get_box_span(void) {
    return GPU_BOX_SPAN + (CPU_BOX_SPAN - GPU_BOX_SPAN) * bool_to_int(LANES > 1);
}

KERNEL_FUNCTION int get_box_side(void) {
    return GPU_BOX_SIDE + (CPU_BOX_SIDE - GPU_BOX_SIDE) * bool_to_int(LANES > 1);
}

// Ranks in the sorted order.
typedef struct ParticleRange {
    int first, end;
} ParticleRange;

// The particles in `cell_count` cells along x from `p`, which are in one tile, clipped to the
// domain.
KERNEL_FUNCTION ParticleRange get_particle_range(const TransferToGrid *args, Index3 p,
                                                 int cell_count) {
    const int first =
        load_cell_number(args->grid, args->sort_buffer, args->sort_layout.cell_numbering, p);
    const int count = min_int(cell_count, args->grid.cells[0] - p.i);
    if (first < 0 || count <= 0 || !has_row(args->grid, p, CELL_CENTERED))
        return (ParticleRange){0, 0};
    return (ParticleRange){load_int(args->sort_buffer, first),
                           load_int(args->sort_buffer, first + count)};
}
