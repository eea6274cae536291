// Solids of revolution: a profile of (radius, height) points, revolved about the local y axis.
#include <math.h>

#include "geometry/forms.h"

enum { MAX_POINT_COUNT = 4096, MAX_SAMPLES_PER_AXIS = 1024 };
static constexpr double SAMPLES_PER_CELL = 4;
static constexpr double MARGIN_CELLS = 2; // around the profile, for the widening of thin walls

void rn_get_profile_bounds(const RnForm *form, double *radius, double heights[2]) {
    *radius = 0;
    heights[1] = -(heights[0] = INFINITY);
    for (ptrdiff_t k = 0; k < form->points.count; k++) {
        const double *point = form->points.coordinates + 2 * k, half = 0.5 * form->thickness;
        *radius = fmax(*radius, point[0] + half);
        heights[0] = fmin(heights[0], point[1] - half);
        heights[1] = fmax(heights[1], point[1] + half);
    }
}

RnStatus rn_check_profile(RnContext *context, const char *key, const RnForm *form) {
    const int count = form->points.count, min_count = form->thickness > 0 ? 2 : 3;
    if (count < min_count || count > MAX_POINT_COUNT)
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.points\" has %d points, expected %d to %d of [radius, height]", key,
            count, min_count, MAX_POINT_COUNT);
    double area = 0;
    for (ptrdiff_t k = 0; k < count; k++) {
        const double *point = form->points.coordinates + 2 * k,
                     *next = form->points.coordinates + 2 * ((k + 1) % count);
        if (point[0] < 0)
            return RN_INVALID_ARGUMENT(
                context, key, "\"%s.points\" has the radius %g at index %d, expected at least 0",
                key, point[0], (int)k);
        area += (point[0] + next[0]) * (next[1] - point[1]);
    }
    if (area == 0 && form->thickness == 0)
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.points\" encloses no area, expected a polygon or a \"thickness\"",
            key);
    return RN_OK;
}

// A polygon's edge on the axis is not part of the surface.
double rn_get_profile_distance(const RnForm *form, double radius, double height) {
    const int count = form->points.count;
    const bool is_wall = form->thickness > 0;
    double min_squared = INFINITY;
    bool is_inside = false;
    for (ptrdiff_t k = 0; k < count - is_wall; k++) {
        const double *from = form->points.coordinates + 2 * k,
                     *to = k + 1 < count ? from + 2 : form->points.coordinates;
        if (!is_wall && from[0] == 0 && to[0] == 0)
            continue;
        const double edge[2] = {to[0] - from[0], to[1] - from[1]},
                     offset[2] = {radius - from[0], height - from[1]};
        const double projection = offset[0] * edge[0] + offset[1] * edge[1],
                     length_squared = edge[0] * edge[0] + edge[1] * edge[1];
        const double fraction = projection <= 0                ? 0
                                : projection >= length_squared ? 1
                                                               : projection / length_squared;
        const double x = offset[0] - fraction * edge[0], y = offset[1] - fraction * edge[1];
        min_squared = x * x + y * y < min_squared ? x * x + y * y : min_squared;
        if ((from[1] > height) != (to[1] > height) && offset[0] < edge[0] * offset[1] / edge[1])
            is_inside = !is_inside;
    }
    return is_wall ? sqrt(min_squared) - 0.5 * form->thickness
                   : (is_inside ? -1 : 1) * sqrt(min_squared);
}

RnStatus rn_sample_profile(RnContext *context, RnArena **arena, const double cell[3],
                           RnForm *form) {
    const double margin = MARGIN_CELLS * fmax(cell[0], fmax(cell[1], cell[2])),
                 spacing = fmin(cell[0], fmin(cell[1], cell[2])) / SAMPLES_PER_CELL;
    double radius, heights[2];
    rn_get_profile_bounds(form, &radius, heights);
    const double first[3] = {0, heights[0] - margin, 0},
                 last[3] = {radius + margin, heights[1] + margin, 1};
    int counts[3] = {[2] = 2};
    for (int axis = 0; axis < 3; axis++) {
        form->min[axis] = first[axis];
        form->max[axis] = last[axis];
        if (axis < 2)
            counts[axis] =
                (int)fmin((last[axis] - first[axis]) / spacing + 2, MAX_SAMPLES_PER_AXIS);
    }
    const size_t plane_size = (size_t)counts[0] * (size_t)counts[1];
    float *values = rn_arena_allocate(context, arena, 2 * plane_size * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    for (int j = 0, k = 0; j < counts[1]; j++)
        for (int i = 0; i < counts[0]; i++, k++)
            values[k] = values[plane_size + (size_t)k] = (float)rn_get_profile_distance(
                form, last[0] * i / (counts[0] - 1),
                first[1] + (last[1] - first[1]) * j / (counts[1] - 1));
    form->distances = (RnFieldValue){
        .values = values, .count = 2 * plane_size, .shape = {2, counts[1], counts[0]}};
    return RN_OK;
}
