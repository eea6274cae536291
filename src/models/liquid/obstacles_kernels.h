#pragma once

#include "geometry/forms_kernels.h"

#include "models/liquid/state_kernels.h"
#include "models/liquid/tiles_kernels.h"

// In cells. A node this close to a surface counts as solid, which avoids sliver apertures.
static const float SNAP_DISTANCE = 0.01f;

// Merges one solid into the distances, owners and velocities of the nodes in `box`, or one drain
// into their drain distances.
typedef struct RasterizeObstacle {
    Grid3 grid;
    ArrayIn samples;
    FieldOut sdf;
    Box3 box;
    int discards_previous; // Whether the nodes' previous values are discarded.
    int is_drain;
    int reference[3]; // The node to which `form` and `velocity` refer.
    FormSdf form;
    float owner;
    float velocity[3]; // m/s
    Float3 spin;       // m/s per max_spacing
} RasterizeObstacle;

typedef struct UnpackSdf {
    Grid3 grid;
    ArrayIn packed; // For each row of the box, all its channels.
    FieldOut sdf;
    Box3 box;
} UnpackSdf;

// The workgroup memory has the solid fraction, filtered along x and y, in both halves of each layer
// of a tile and of the two beside it.
enum { CUT_CELL_SHARED_WORDS = 2560 };

typedef struct ComputeCutCells {
    Grid3 grid;
    TileRange tiles;
    ObstacleBins bins;
    FieldIn sdf;
    FieldOut open_fractions;
} ComputeCutCells;

RN_KERNEL(rasterize_obstacle, RasterizeObstacle);
RN_KERNEL(unpack_sdf, UnpackSdf);
RN_KERNEL(compute_cut_cells, ComputeCutCells);
