#pragma once

#include "grid/reduction_kernels.h"
#include "models/shallow/boundary_kernels.h"

// An ellipse, or a stroke's frame. A point's local coordinates are its offset from the centre, in
// cells, multiplied by the `along` and `across` rows.
typedef struct Ellipse {
    CellBox box;
    float x, y; // The centre, in cells from the box's low corner.
    float along_x, along_y, across_x, across_y;
} Ellipse;
