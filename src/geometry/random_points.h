// Uniformly distributed points inside a 2D shape.
#pragma once

#include "geometry/shapes.h"

typedef struct RnPointSampler {
    RnGrid grid;
    uint64_t seed;
    int stream;          // of rn_random_uniform
    uint32_t draw_count; // so far
    bool (*accepts)(const void *user, const double cells[2]);
    const void *user;
} RnPointSampler;

// Writes the coordinates, in cells, of `count` accepted points inside both the shape and the
// domain. If too few are found, they are repeated. Returns false if there is none.
bool rn_sample_points(RnPointSampler *sampler, const RnShape *shape, int count, float *x, float *y);
