// Access to particles and to their sorted order.
#pragma once

#include "grid/interpolation3.kernel.h"
#include "particles/particles_kernels.h"

KERNEL_FUNCTION int get_first_particle(Index2 idx) {
    return idx.j * PARTICLES_PER_ROW + idx.i;
}

KERNEL_FUNCTION Position get_particle_position(Quad particle) {
    Position position;
    position.xyz[0] = particle.x;
    position.xyz[1] = particle.y;
    position.xyz[2] = particle.z;
    return position;
}

KERNEL_FUNCTION Quad make_particle(Position position, Ints id) {
    return (Quad){position.xyz[0], position.xyz[1], position.xyz[2], id};
}

KERNEL_FUNCTION Position clamp_to_domain(Grid3 grid, Position p) {
    Position inside;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        inside.xyz[axis] = clamp_ints(p.xyz[axis], 0, grid.cells[axis] * UNITS_PER_CELL - 1);
    return inside;
}

// Lanes at or past `end` repeat the last particle.
KERNEL_FUNCTION Quad load_particles(Quads particles, int first, int end) {
    if (first + LANES <= end)
        return load_quad(particles, first);
    return gather_quad(particles, clamp_ints(iota(first), 0, end - 1));
}

// For a sequential pass that has reached `first`.
KERNEL_FUNCTION void prefetch_particles(Quads particles, int first) {
    for (int lane = 0; lane < LANES; lane += 4)
        prefetch_quad(particles, first + 256 + lane);
}

// Returns the unsorted indices of the particles whose ranks start at `first`.
KERNEL_FUNCTION Ints load_sorted_indices(Array sort_buffer, SortLayout sort_layout, int first) {
    return load_ints(sort_buffer, sort_layout.order_offset + first);
}

KERNEL_FUNCTION int load_sorted_index(Array sort_buffer, SortLayout sort_layout, int rank) {
    return load_int(sort_buffer, sort_layout.order_offset + rank);
}

// Negative if the cell is not stored.
KERNEL_FUNCTION Ints get_cell_number(Grid3 grid, Array sort_buffer, SortLayout sort_layout,
                                     Position p) {
    return gather_cell_numbers(grid, sort_buffer, sort_layout.cell_numbering,
                               p.xyz[0] >> FRACTION_BITS, p.xyz[1] >> FRACTION_BITS,
                               p.xyz[2] >> FRACTION_BITS);
}

// The first pass of the sort, for the particles from `first`. Each lane's `bin` is its cell number,
// or sink_offset plus a sink's number, or negative. Only particles in cells survive the sort.
KERNEL_FUNCTION void assign_sort_slots(Counters counts, Array sort_buffer, SortLayout sort_layout,
                                       int first, Ints bin) {
    if (sort_layout.is_serial != 0) {
        store_ints(sort_buffer, sort_layout.unranked_offset + first, bin);
        return;
    }
    const Mask is_counted = bin >= 0;
    const Ints slot = atomic_fetch_increment(counts, bin, is_counted);
    store_ints(sort_buffer, sort_layout.order_offset + first,
               select_ints(is_counted & (bin < sort_layout.sink_offset), slot, splat_int(-1)));
}
