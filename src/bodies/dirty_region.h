// The grid nodes whose signed distances are out of date because bodies have moved.
#pragma once

#include "core/context.h"
#include "grid/grid3_kernels.h"

// Rasterizing a box visits every body, so the last box absorbs any further ones.
enum { RN_MAX_DIRTY_BOXES = 4 };

typedef struct RnDirtyRegion {
    int count;
    Box3 boxes[RN_MAX_DIRTY_BOXES]; // They may overlap.
} RnDirtyRegion;

bool rn_is_box_empty(Box3 box);
Box3 rn_intersect_boxes(Box3 a, Box3 b);
Box3 rn_merge_boxes(Box3 a, Box3 b); // the smallest box that contains both

void rn_add_dirty_box(RnDirtyRegion *region, Box3 box);
