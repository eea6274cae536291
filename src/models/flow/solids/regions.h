// The connected components of the fluid, run-length encoded along the rows of nodes.
#pragma once

#include "models/flow/solids/raster.h"

typedef struct RnRun {
    int from, to; // The nodes in [from, to).
    int region;   // Index of the region's first run, which holds its flags.
    int flags;
} RnRun;

// Bits 0 to 3 are the domain boundaries that the region touches.
enum { RN_REGION_HAS_MOVING_BODY = 1 << 4 };

typedef struct RnRegions {
    RnRun *runs;
    int *row_starts;
    int capacity, run_count, count;
} RnRegions;

RnStatus rn_grow_regions(RnContext *context, const RnRaster *raster, RnRegions *regions);
// Allocates only when the run count exceeds the capacity.
RnStatus rn_find_regions(RnContext *context, const RnRaster *raster, RnRegions *regions);
void rn_destroy_regions(RnContext *context, RnRegions *regions);

int rn_get_region(const RnRegions *regions, int i, int j); // Returns -1 for a solid node.
void rn_flag_regions(RnRegions *regions, Box3 nodes, int flag);

// Stores the region of each cell of row j, or -1.
void rn_label_row(const RnRaster *raster, const RnRegions *regions, int j, float *labels);
