// The representation of the solids that kernels read.
#pragma once

#include "geometry/outline_kernels.h"

// `sdf` has two channels at the nodes, where node (i, j) is the south-west corner of cell (i, j):
// the signed distance to the nearest solid in cells, at most 0 inside it; and that solid's owner
// code, which is twice its index, plus 1 if it is heated.
// Distances are clamped to MAX_SOLID_DISTANCE.
static const float NO_OWNER = -2.0f;

// In cells. A node this close to a surface counts as solid, which avoids sliver apertures.
static const float SNAP_DISTANCE = 0.01f;

// No node outside this box is near a solid.
typedef struct NodeBox {
    int first[2], end[2];
} NodeBox;

typedef struct Walls {
    FieldIn sdf;
    FieldIn motion; // The velocity of the nearest solid at each face centre.
    SpecConstant is_present, is_moving;
    NodeBox solid_nodes;
} Walls;

// Word offsets within a body's row of the device table.
enum {
    SOLID_PIVOT,                 // x and y, in cells
    SOLID_VELOCITY = 2,          // x and y
    SOLID_VELOCITY_GRADIENT = 4, // The change of u per row, and of v per column.
    SOLID_TEMPERATURE = 6,
    SOLID_NODES, // Its node box: low i and j, then exclusive high i and j.
    SOLID_WORD_COUNT = 12
};

enum { LOAD_WORD_COUNT = 8 };

typedef struct BodyTable {
    ArrayIn table;
    float period_x, period_y; // In cells; very large along a non-periodic axis.
} BodyTable;
