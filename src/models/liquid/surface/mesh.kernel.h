// What the kernels that classify the nodes and those that place the vertices must agree on.
#pragma once

#include "models/liquid/surface/mesh_kernels.h"
#include "models/liquid/surface/surface.kernel.h"

// The depth, in cells, to which the mesh extends into solids.
static const float SOLID_OVERLAP = 0.05f;

// Moves the surface inwards by `inset` cells.
KERNEL_FUNCTION Real apply_inset(Real level, float inset) {
    return level + min_real(splat(inset), to_real(to_bits(level) & INSET_MASK) *
                                              (MAX_INSET / to_float(INSET_MASK)));
}

// The first node of each row. A slot's rows are ordered by z, and then by y.
KERNEL_FUNCTION Ints3 gather_row_node(BrickBox box, Array directory, Ints row) {
    const Ints entry = gather_ints(directory, SECTION_LIST * box.entry_count + (row >> 6));
    return make_ints3((entry & BRICK_COORDINATE_MASK) << BRICK_SHIFT,
                      (((entry >> BRICK_COORDINATE_BITS) & BRICK_COORDINATE_MASK) << BRICK_SHIFT) +
                          ((row >> 3) & BRICK_MASK),
                      ((entry >> (2 * BRICK_COORDINATE_BITS)) << BRICK_SHIFT) + (row & BRICK_MASK));
}

// The nodes just outside the domain are never inside the liquid, which closes the mesh.
KERNEL_FUNCTION Mask is_node_in_domain(Grid3 grid, Ints node, int axis) {
    return (node >= 1) & (node <= 2 * grid.cells[axis] + 1);
}

KERNEL_FUNCTION int get_first_item(Index2 idx) {
    return idx.j * ITEMS_PER_ROW + idx.i;
}
