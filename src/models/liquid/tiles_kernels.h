// The tiles of nodes in which the solids' distances and cut cells are updated.
#pragma once

#include "grid/grid3_kernels.h"

enum { TILE_WIDTH = 16, TILE_HEIGHT = 8, TILE_DEPTH = 8 };
enum { TILE_LAYER_NODES = 128, TILE_NODES = 1024 };

// A launch has one workgroup for each of these tiles. x varies fastest.
typedef struct TileRange {
    int first[3], counts[3];
} TileRange;

// A slab is the tiles that share one coordinate. For each slab there is a bit set of the obstacles
// whose narrow band reaches it, and one of those whose motion has changed it. A tile's sets are the
// intersections of those of its three slabs.
enum { BINS_PRESENT, BINS_CHANGED, BINS_SET_COUNT };
// The sets also have a fourth axis, whose slabs are the single rows along y.
enum { BINS_ROW_AXIS = 3, BINS_AXIS_COUNT };
enum { OBSTACLES_PER_WORD = 30 };

typedef struct ObstacleBins {
    ArrayIn values; // [set][word][axis][slab]
    int word_count; // of a set; if it is 0, every tile counts as changed
    int pitch;      // at least the number of slabs along any axis
} ObstacleBins;
