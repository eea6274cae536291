// Winding numbers by ray casting along x: a prefix sum of signed face crossings.
#include <string.h>

#include "io/shape/triangles.h"

typedef struct FixedPoint2 {
    int64_t y, z;
} FixedPoint2;

// Twice the signed area of (a, b, p) in the yz plane.
static int64_t orient2d(FixedPoint2 a, FixedPoint2 b, FixedPoint2 p) {
    return (b.y - a.y) * (p.z - a.z) - (b.z - a.z) * (p.y - a.y);
}

static int64_t ceil_divide(int64_t numerator, int64_t denominator) {
    return numerator / denominator +
           (numerator % denominator != 0 && (numerator < 0) == (denominator < 0));
}

// Returns the first sample index along y at or after the intersection of edge (a, b) with `z`.
static int64_t intersect_scanline(FixedPoint2 a, FixedPoint2 b, int64_t z) {
    return ceil_divide(a.y * (b.z - a.z) + (b.y - a.y) * (z - a.z),
                       (b.z - a.z) * RN_FIXED_POINT_SCALE);
}

static void rasterize_triangle(const RnTriangle *triangle, const RnSampleGrid *grid,
                               uint8_t *winding_deltas) {
    FixedPoint2 c[3];
    int64_t min_z = INT64_MAX, max_z = 0;
    for (int k = 0; k < 3; k++) {
        c[k] = (FixedPoint2){(int64_t)(triangle->corners[k][1] * RN_FIXED_POINT_SCALE + 0.5),
                             (int64_t)(triangle->corners[k][2] * RN_FIXED_POINT_SCALE + 0.5)};
        min_z = c[k].z < min_z ? c[k].z : min_z;
        max_z = c[k].z > max_z ? c[k].z : max_z;
    }
    const int64_t area = orient2d(c[0], c[1], c[2]);
    for (int64_t k = ceil_divide(min_z, RN_FIXED_POINT_SCALE);
         area && k * RN_FIXED_POINT_SCALE < max_z; k++) {
        int64_t first = INT64_MAX, end = 0;
        for (int edge = 0; edge < 3; edge++) {
            const FixedPoint2 a = c[edge], b = c[(edge + 1) % 3];
            if ((a.z <= k * RN_FIXED_POINT_SCALE) == (b.z <= k * RN_FIXED_POINT_SCALE))
                continue;
            const int64_t j = intersect_scanline(a, b, k * RN_FIXED_POINT_SCALE);
            first = j < first ? j : first;
            end = j > end ? j : end;
        }
        for (int64_t j = first; j < end; j++) {
            const FixedPoint2 ray = {j * RN_FIXED_POINT_SCALE, k * RN_FIXED_POINT_SCALE};
            double x = 0;
            for (int n = 0; n < 3; n++)
                x +=
                    triangle->corners[n][0] * (double)orient2d(c[(n + 1) % 3], c[(n + 2) % 3], ray);
            const int64_t i = (int64_t)(x / (double)area) + 1;
            winding_deltas[(k * grid->count[1] + j) * grid->count[0] + i] += area > 0 ? -1 : 1;
        }
    }
}

bool rn_compute_winding_numbers(const RnTriangles *closed, const RnSampleGrid *grid,
                                uint8_t *winding_numbers) {
    const size_t count = rn_get_sample_count(grid);
    memset(winding_numbers, 0, count);
    for (size_t k = 0; k < closed->count; k++)
        rasterize_triangle(&closed->items[k], grid, winding_numbers);
    uint8_t sum = 0, any_inside = 0; // the sum returns to zero at the end of each row
    for (size_t k = 0; k < count; k++)
        any_inside |= winding_numbers[k] = sum += winding_numbers[k];
    return any_inside;
}
