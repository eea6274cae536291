// The host's narrow-band signed distances from the grid nodes to all solids, in cells.
#pragma once

#include "bodies/dirty_region.h"
#include "models/flow/solids/solid.h"

typedef struct RnRaster {
    RnGrid grid;
    int periodic_axes;
    int node_counts[2]; // Per axis: the cell count, plus 1 unless the axis is periodic.
    int band_capacity;  // The maximum number of nodes rasterized at a time.
    float *band_values; // For each row of a band: its distances, then its owner codes.
    float *body_distances;
    uint8_t *crossings;
    bool includes_dynamic_solids; // At the poses with which they were created or last set.

    uint8_t *is_solid;    // 1 at each solid node.
    float *side_nodes[4]; // A distance and an owner code for each node of a boundary.
} RnRaster;

RnStatus rn_create_raster(RnContext *context, RnGrid grid, int periodic_axes, RnRaster *raster);
void rn_destroy_raster(RnContext *context, RnRaster *raster);

static inline Box3 rn_get_all_nodes(const RnRaster *raster) {
    return (Box3){.end = {raster->node_counts[0], raster->node_counts[1], 1}};
}

static inline float rn_get_owner_code(const RnFlowSolid *solid, int index) {
    return (float)(2 * index + (solid->is_heated != 0));
}

// Along a periodic axis, the pose is that of the solid's image in the domain.
RnPosedOutline rn_pose_solid(const RnRaster *raster, const RnFlowSolid *solid);
Box3 rn_get_solid_nodes(const RnRaster *raster, const RnFlowSolid *solid); // of all its images

// Rasterizes as many rows of `nodes` as fit in `band_values`, and returns those rows.
Box3 rn_rasterize_bodies(RnRaster *raster, const RnFlowSolid *first, int count, Box3 nodes);
void rn_find_solid_nodes(RnRaster *raster, const RnFlowSolid *first, int count); // all of them
