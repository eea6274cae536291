// Conversion of a triangle mesh to a signed distance field.
#pragma once

#include "io/io.h"

enum { RN_MAX_TRIANGLE_COUNT = 1 << 25 };

// Ray casting uses fixed-point vertices with this many steps per sample. Edge tests are then exact,
// and a ray through a shared edge hits exactly one of its two faces.
enum { RN_FIXED_POINT_SCALE = 4096 };

typedef struct RnTriangle {
    float corners[3][3];
} RnTriangle;

typedef struct RnTriangles {
    RnTriangle *items; // malloc'd; the caller frees them, also after a failure
    size_t count;
    double origin[3]; // in file coordinates; vertices are relative to it
} RnTriangles;

// Reads the triangles of all objects in the file, with node transforms applied.
[[nodiscard]] RnStatus rn_read_triangles(RnContext *context, const char *path, RnTriangles *mesh);

// Whether every edge is traversed equally often in both directions, so that the mesh has an
// interior.
bool rn_is_watertight(const RnTriangles *mesh);

// Builds `closed` from the connected components of `mesh` that have only small holes: faces are
// reoriented to the majority orientation, and holes are capped. Returns false if out of memory.
bool rn_repair_mesh(const RnTriangles *mesh, RnTriangles *closed);

// A grid with unit spacing and origin (0, 0, 0), in C order. Triangles use the same coordinates,
// and lie inside it.
typedef struct RnSampleGrid {
    int count[3];
    int thread_count;
} RnSampleGrid;

static inline size_t rn_get_sample_count(const RnSampleGrid *grid) {
    return (size_t)grid->count[0] * (size_t)grid->count[1] * (size_t)grid->count[2];
}

// Computes the winding number of `closed` at each sample, modulo 256; 0 is outside. Returns false
// if no sample is inside.
bool rn_compute_winding_numbers(const RnTriangles *closed, const RnSampleGrid *grid,
                                uint8_t *winding_numbers);

// Computes the distance to `surface`, negative where the winding number is nonzero. Returns false
// if out of memory.
bool rn_compute_signed_distances(RnContext *context, const RnTriangles *surface,
                                 const RnSampleGrid *grid, const uint8_t *winding_numbers,
                                 float *distances);
