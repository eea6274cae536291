// Functions shared by the kernels of levees and culverts. Each invocation handles one record, so
// all lanes of a Real are equal.
#pragma once

#include "models/shallow/face_list.kernel.h"
#include "models/shallow/structure_kernels.h"

KERNEL_FUNCTION Real load_word(Array table, int index) {
    return splat(load_float(table, index));
}

typedef struct CellWater {
    Real ground; // the lowest elevation in the cell
    Real height; // of the surface above `ground`
    Real depth;  // the volume per unit area; negative in a solid
} CellWater;

KERNEL_FUNCTION CellWater load_cell_water(StructureTerrain terrain, Field water, Index2 cell) {
    const Real depth = splat(load_value(water, DEPTH, cell));
    return (CellWater){splat(load_value(terrain.ground, BED, cell)),
                       positive_part(splat(load_value(water, get_peak_channel(water), cell))),
                       depth};
}

// The mean width of the cell's water over its height: 1, except with subgrid tables.
KERNEL_FUNCTION Real estimate_wet_fraction(CellWater cell) {
    return select_real(cell.height > 1e-12f, cell.depth / max_real(cell.height, splat(1e-12f)),
                       splat(1.0f));
}

// Differences are taken before sums, so that a lake at rest has one level.
KERNEL_FUNCTION Real get_level_above(CellWater cell, Real elevation, int zero) {
    return force_rounding(force_rounding(cell.ground - elevation, zero) + cell.height, zero);
}
