// 2D shapes as line segments.
#pragma once

#include "geometry/outline_kernels.h"
#include "geometry/shapes.h"
#include "grid/grid3_kernels.h"

typedef struct RnSegment {
    double from[2], to[2];
} RnSegment;

// Each returns its segment count, and stores the segments unless `out` is null.
int rn_build_outline(const RnShape *shape, RnGrid grid, int periodic_axes, RnSegment *out);
int rn_build_midlines(const RnShape *shape, RnGrid grid, int periodic_axes, RnSegment *out);

void rn_compute_centroid(const RnShape *shape, RnGrid grid, double centroid[2]);

// ---- Signed distances (outline_distances.c) ----

// A circle or a closed outline with midlines, and its transform from metres to cell coordinates.
typedef struct RnPosedOutline {
    const RnSegment *segments; // The edges, then the midlines.
    int edge_count, midline_count;
    double center[2], radius; // Of a circle, which has no edges.
    bool has_fillets;
    double axes[2][2], pivot[2];
    double low[2], high[2]; // Bounds in cells from the pivot, including the narrow band.
} RnPosedOutline;

// The first node at or after `position`, clamped to [low, high].
static inline int rn_ceil_to_node(double position, int low, int high) {
    return position <= low ? low : position >= high ? high : (int)__builtin_ceil(position);
}

// Stores the signed distances of `nodes` in row-major order. `crossings` is scratch of that length.
void rn_rasterize_outline(const RnPosedOutline *outline, RnGrid grid, int periodic_axes, Box3 nodes,
                          float *distances, uint8_t *crossings);

// Returns the vertex count of the filleted path for kernels, and stores up to `capacity` vertices.
int rn_build_outline_path(const RnPosedOutline *outline, RnGrid grid, int capacity, float *words);

// For node indices relative to `reference`. The caller sets the range of vertices.
OutlineSdf rn_make_outline_sdf(const RnPosedOutline *outline, RnGrid grid, const int reference[2]);
