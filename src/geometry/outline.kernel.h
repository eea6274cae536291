// The narrow-band signed distance to a posed outline in f32. rn_rasterize_outline is the f64
// version for the host.
#pragma once

#include "geometry/outline_kernels.h"
#include "grid/arithmetic.kernel.h"

// The distance over the length of its gradient in cell coordinates.
KERNEL_FUNCTION Real compute_circle_distance(OutlineSdf outline, Real i, float j) {
    const Real x =
        max_real(abs_real(i - outline.center[0]), splat(1e-9f)); // The centre has no gradient.
    const float y = (j - outline.center[1]) * outline.aspect_ratio,
                stretched_y = y * outline.aspect_ratio;
    const Real distance_squared = x * x + y * y;
    return (sqrt_real(distance_squared) - outline.radius) *
           sqrt_real(distance_squared / (x * x + (stretched_y * stretched_y + 1e-30f)));
}

// From the point (x, y) to the segment from the origin to (dx, dy).
KERNEL_FUNCTION Real compute_segment_distance_squared(Real x, float y, float dx, float dy) {
    const Real fraction =
        clamp_real((x * dx + y * dy) * (1.0f / (dx * dx + dy * dy + 1e-30f)), 0.0f, 1.0f);
    const Real offset_x = x - fraction * dx, offset_y = y - fraction * dy;
    return offset_x * offset_x + offset_y * offset_y;
}

// Whether [a, b] or [b, a] comes near enough to [low, high] to affect the narrow band there.
KERNEL_FUNCTION bool is_within_band(float a, float b, float low, float high) {
    const float margin = MAX_SOLID_DISTANCE + 0.5f;
    return (a > low - margin || b > low - margin) && (a < high + margin || b < high + margin);
}

typedef struct StripDistances {
    Real values[STRIP_LENGTH];
} StripDistances;

// The sign follows the even-odd rule along the row. Each vertex is transformed by the same
// instructions for both of its edges, so rounding cannot open the outline. A midline is a capsule
// of radius 1.
KERNEL_FUNCTION StripDistances compute_outline_distances(OutlineSdf outline, Array vertices,
                                                         Strip strip) {
    const float limit = MAX_SOLID_DISTANCE * MAX_SOLID_DISTANCE, row = to_float(strip.j);
    Real to_edges[STRIP_LENGTH], to_midlines[STRIP_LENGTH], signs[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        to_edges[k] = splat(limit);
        to_midlines[k] = splat(limit);
        signs[k] = splat(1.0f);
    }
    float from_x = 0.0f, from_y = 0.0f;
    for (int vertex = outline.first_vertex; vertex < outline.end_vertex; vertex++) {
        const int word = vertex * VERTEX_WORD_COUNT;
        const float local_x = load_float(vertices, word + VERTEX_X),
                    local_y = load_float(vertices, word + VERTEX_Y);
        const float x = outline.pivot[0] + (outline.axes[0] * local_x + outline.axes[1] * local_y),
                    y = outline.pivot[1] + (outline.axes[2] * local_x + outline.axes[3] * local_y);
        if (is_within_band(from_y, y, row, row)) {
            const int link = to_int(load_float(vertices, word + VERTEX_LINK));
            const float dx = x - from_x, dy = y - from_y;
            const bool crosses_row = link == LINK_EDGE && (from_y > row) != (y > row);
            FOR_EACH_VECTOR(k, strip) {
                const int i = get_strip_index(strip, k).i;
                const Real offset_x = to_real(iota(i)) - from_x;
                if (crosses_row)
                    signs[k] =
                        select_real(offset_x >= (row - from_y) * dx / dy, -signs[k], signs[k]);
                if (link != LINK_NONE &&
                    is_within_band(from_x, x, to_float(i), to_float(i + LANES - 1))) {
                    const Real distance_squared =
                        compute_segment_distance_squared(offset_x, row - from_y, dx, dy);
                    if (link == LINK_EDGE)
                        to_edges[k] = min_real(to_edges[k], distance_squared);
                    else
                        to_midlines[k] = min_real(to_midlines[k], distance_squared);
                }
            }
        }
        from_x = x;
        from_y = y;
    }
    StripDistances distances;
    FOR_EACH_VECTOR(k, strip) {
        Real distance = signs[k] * select_real(to_edges[k] < limit, sqrt_real(to_edges[k]),
                                               splat(MAX_SOLID_DISTANCE));
        if (outline.radius > 0.0f)
            distance =
                compute_circle_distance(outline, to_real(iota(get_strip_index(strip, k).i)), row);
        distances.values[k] = select_real(
            to_midlines[k] < limit, min_real(distance, sqrt_real(to_midlines[k]) - 1.0f), distance);
    }
    return distances;
}
