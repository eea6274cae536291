#include "geometry/random_points.h"

#include "core/exact_math.h"

enum { ATTEMPTS_PER_POINT = 64, MIN_ATTEMPTS = 100000 };

// Rejection sampling in the shape's bounding box.
bool rn_sample_points(RnPointSampler *sampler, const RnShape *shape, int count, float *x,
                      float *y) {
    const RnGrid grid = sampler->grid;
    double low[2], high[2];
    if (!rn_get_shape_bounds(shape, grid, low, high))
        return false;
    int accepted_count = 0;
    for (int64_t attempts_left = (int64_t)ATTEMPTS_PER_POINT * count + MIN_ATTEMPTS;
         attempts_left > 0 && accepted_count < count; attempts_left--) {
        double point[2], cells[2];
        for (int axis = 0; axis < 2; axis++) {
            const double fraction = rn_random_uniform(sampler->seed, sampler->stream,
                                                      (int)(sampler->draw_count++ & INT32_MAX));
            point[axis] = low[axis] + fraction * (high[axis] - low[axis]);
            cells[axis] = (point[axis] - grid.origin[axis]) / grid.spacing[axis];
        }
        if (!rn_shape_contains(shape, grid, point) || !sampler->accepts(sampler->user, cells))
            continue;
        x[accepted_count] = (float)cells[0];
        y[accepted_count++] = (float)cells[1];
    }
    for (int k = accepted_count; k < count && accepted_count; k++) {
        x[k] = x[k % accepted_count];
        y[k] = y[k % accepted_count];
    }
    return accepted_count > 0;
}
