#include "geometry/moments.h"

#include <math.h>

#include "core/exact_math.h"

// The three-point Gauss-Legendre rule on [0, 1], which is exact up to degree 5.
static const double GAUSS_NODES[3] = {0.11270166537925831, 0.5, 0.8872983346207417};
static const double GAUSS_WEIGHTS[3] = {5.0 / 18, 8.0 / 18, 5.0 / 18};

// ---- Plane regions ----

// The integrals of x^a y^b over a region, at [a][b].
typedef struct AreaIntegrals {
    double values[4][3];
} AreaIntegrals;

// Green's theorem: adds a boundary point whose quadrature weight along y is `weight`. The weight is
// positive if the region lies at lower x.
static void add_boundary_point(AreaIntegrals *integrals, double x, double y, double weight) {
    for (int a = 0; a < 4; a++) {
        weight *= x;
        integrals->values[a][0] += weight / (a + 1);
        integrals->values[a][1] += weight / (a + 1) * y;
        integrals->values[a][2] += weight / (a + 1) * y * y;
    }
}

// The edges of an outline or, if `segments` is null, of a profile's points.
typedef struct EdgeList {
    const RnSegment *segments;
    const double *points;
    int count;
    double origin[2];
} EdgeList;

// The result is relative to the list's origin, and does not descend in y.
static RnSegment get_ascending_edge(const EdgeList *edges, ptrdiff_t index) {
    const double *from = edges->segments ? edges->segments[index].from : edges->points + 2 * index,
                 *to = edges->segments            ? edges->segments[index].to
                       : index + 1 < edges->count ? from + 2
                                                  : edges->points;
    const double *low = from[1] <= to[1] ? from : to, *high = from[1] <= to[1] ? to : from;
    return (RnSegment){{low[0] - edges->origin[0], low[1] - edges->origin[1]},
                       {high[0] - edges->origin[0], high[1] - edges->origin[1]}};
}

static double interpolate_edge(RnSegment edge, double y) {
    return edge.from[0] +
           (edge.to[0] - edge.from[0]) * (y - edge.from[1]) / (edge.to[1] - edge.from[1]);
}

// The least y above `start` at which another edge crosses `edge`, or that of its upper end.
static double find_next_crossing(const EdgeList *edges, RnSegment edge, double start) {
    double next = edge.to[1];
    for (int k = 0; k < edges->count; k++) {
        const RnSegment other = get_ascending_edge(edges, k);
        if (other.to[1] <= start || other.from[1] >= next)
            continue;
        const double low = fmax(edge.from[1], other.from[1]), high = fmin(edge.to[1], other.to[1]);
        double crossing = low;
        if (low < high) {
            const double first = interpolate_edge(other, low) - interpolate_edge(edge, low),
                         last = interpolate_edge(other, high) - interpolate_edge(edge, high);
            if (first * last > 0 || first == last)
                continue;
            crossing += (high - low) * first / (first - last);
        } else if ((other.from[0] - interpolate_edge(edge, low)) *
                       (other.to[0] - interpolate_edge(edge, low)) >
                   0) {
            continue;
        }
        next = crossing > start ? fmin(next, crossing) : next;
    }
    return next;
}

// Whether the region lies at lower x than edge `index` at `y`. Coincident edges are ordered by
// their indices, so that they cancel.
static bool is_upper_boundary(const EdgeList *edges, int index, double y) {
    const double x = interpolate_edge(get_ascending_edge(edges, index), y);
    bool is_odd = false;
    for (int k = 0; k < edges->count; k++) {
        const RnSegment other = get_ascending_edge(edges, k);
        if (other.from[1] <= y && y < other.to[1]) {
            const double other_x = interpolate_edge(other, y);
            is_odd ^= other_x < x || (other_x == x && k < index);
        }
    }
    return is_odd;
}

// Exact under the even-odd rule, for any order and direction of the edges.
static AreaIntegrals integrate_polygon(const EdgeList *edges) {
    AreaIntegrals integrals = {};
    for (int index = 0; index < edges->count; index++) {
        const RnSegment edge = get_ascending_edge(edges, index);
        for (double low = edge.from[1]; low < edge.to[1];) {
            const double high = find_next_crossing(edges, edge, low);
            const double sign = is_upper_boundary(edges, index, 0.5 * (low + high)) ? 1 : -1;
            for (int k = 0; k < 3; k++) {
                const double y = low + GAUSS_NODES[k] * (high - low);
                add_boundary_point(&integrals, interpolate_edge(edge, y), y,
                                   sign * GAUSS_WEIGHTS[k] * (high - low));
            }
            low = high;
        }
    }
    return integrals;
}

// The greatest x, times `side`, of the capsule around `edge` at `y`, which must intersect it.
static double get_capsule_extent(RnSegment edge, double radius, double y, double side) {
    const double dx = side * (edge.to[0] - edge.from[0]), dy = edge.to[1] - edge.from[1];
    const double tangent_y = y + radius * dx / fmax(sqrt(dx * dx + dy * dy), 1e-300);
    const double fraction =
        dy > 0 ? fmin(fmax((tangent_y - edge.from[1]) / dy, 0), 1) : (double)(dx > 0);
    const double offset = y - (edge.from[1] + fraction * dy);
    return side * edge.from[0] + fraction * dx + sqrt(fmax(radius * radius - offset * offset, 0));
}

// Adds the intervals of x >= 0 that the capsules around an open polyline cover at `y`.
static void add_wall_scanline(AreaIntegrals *integrals, const EdgeList *edges, double radius,
                              double y, double weight) {
    for (double cursor = 0;;) {
        double start = INFINITY, end = cursor;
        for (int k = 0; k + 1 < edges->count; k++) {
            const RnSegment edge = get_ascending_edge(edges, k);
            if (y <= edge.from[1] - radius || y >= edge.to[1] + radius)
                continue;
            const double low = fmax(-get_capsule_extent(edge, radius, y, -1), cursor),
                         high = get_capsule_extent(edge, radius, y, 1);
            if (high > cursor && (low < start || (low == start && high > end))) {
                start = low;
                end = high;
            }
        }
        if (end == cursor)
            return;
        add_boundary_point(integrals, start, y, -weight);
        add_boundary_point(integrals, end, y, weight);
        cursor = end;
    }
}

// The least y above `start` at which the circle around a point begins or ends.
static double find_next_tangent(const EdgeList *edges, double radius, double start) {
    double next = INFINITY;
    for (ptrdiff_t k = 0; k < 2 * (ptrdiff_t)edges->count; k++) {
        const double y = edges->points[k | 1] - edges->origin[1] + (k % 2 ? radius : -radius);
        next = y > start && y < next ? y : next;
    }
    return next;
}

// Between tangents, the substitution y = 3 t^2 - 2 t^3 removes the circles' singular slopes.
static AreaIntegrals integrate_wall(const EdgeList *edges, double radius) {
    const int panel_count = 1 + 256 / edges->count;
    AreaIntegrals integrals = {};
    double low = find_next_tangent(edges, radius, -INFINITY),
           high = find_next_tangent(edges, radius, low);
    while (high < INFINITY) {
        for (int panel = 0; panel < panel_count; panel++) {
            for (int k = 0; k < 3; k++) {
                const double t = (panel + GAUSS_NODES[k]) / panel_count;
                add_wall_scanline(&integrals, edges, radius,
                                  low + (high - low) * t * t * (3 - 2 * t),
                                  (high - low) * 6 * t * (1 - t) * GAUSS_WEIGHTS[k] / panel_count);
            }
        }
        low = high;
        high = find_next_tangent(edges, radius, low);
    }
    return integrals;
}

RnShapeMoments rn_compute_outline_moments(const RnPlanarOutline *outline) {
    RnShapeMoments moments = {.centroid = {outline->center[0], outline->center[1]}};
    if (!outline->edge_count) {
        moments.volume = 0.5 * RN_TAU * outline->radius * outline->radius;
        moments.inertia[2][2] = 0.5 * moments.volume * outline->radius * outline->radius;
        return moments;
    }
    const EdgeList edges = {.segments = outline->edges,
                            .count = outline->edge_count,
                            .origin = {outline->edges->from[0], outline->edges->from[1]}};
    const AreaIntegrals integrals = integrate_polygon(&edges);
    const double area = integrals.values[0][0];
    const double x = area > 0 ? integrals.values[1][0] / area : 0,
                 y = area > 0 ? integrals.values[0][1] / area : 0;
    moments.volume = area;
    moments.centroid[0] = edges.origin[0] + x;
    moments.centroid[1] = edges.origin[1] + y;
    moments.inertia[2][2] =
        integrals.values[2][0] + integrals.values[0][2] - area * (x * x + y * y);
    return moments;
}

// ---- Forms ----

// The integrals of 1, x and x x^T over a form, in its local axes from the center of its box.
typedef struct VolumeIntegrals {
    double volume, first[3], second[3][3];
} VolumeIntegrals;

static void add_box(VolumeIntegrals *integrals, const double center[3], const double size[3]) {
    const double volume = size[0] * size[1] * size[2];
    integrals->volume += volume;
    for (int row = 0; row < 3; row++) {
        integrals->first[row] += volume * center[row];
        integrals->second[row][row] += volume * size[row] * size[row] / 12;
        for (int column = 0; column < 3; column++)
            integrals->second[row][column] += volume * center[row] * center[column];
    }
}

static VolumeIntegrals integrate_revolution(const RnPosedForm *posed) {
    const RnForm *form = posed->form;
    const EdgeList edges = {.points = form->points.coordinates,
                            .count = form->points.count,
                            .origin = {0, posed->center_height}};
    const AreaIntegrals profile = form->thickness > 0
                                      ? integrate_wall(&edges, 0.5 * form->thickness)
                                      : integrate_polygon(&edges);
    const double radial = 0.5 * RN_TAU * profile.values[3][0];
    return (VolumeIntegrals){
        .volume = RN_TAU * profile.values[1][0],
        .first = {0, RN_TAU * profile.values[1][1], 0},
        .second = {{radial, 0, 0}, {0, RN_TAU * profile.values[1][2], 0}, {0, 0, radial}}};
}

// Adds the part of a cell in which the trilinear interpolant of `corners` is negative, as columns
// along the axis of its steepest slope. The interpolant is linear along each.
static void add_cut_cell(VolumeIntegrals *integrals, const float corners[8], const double low[3],
                         const double spacing[3]) {
    enum { COLUMNS_PER_AXIS = 3 };
    double slopes[3] = {};
    for (int k = 0; k < 24; k++)
        slopes[k / 8] += k % 8 >> k / 8 & 1 ? corners[k % 8] : -corners[k % 8];
    int axis = fabs(slopes[1]) > fabs(slopes[0]);
    axis = fabs(slopes[2]) > fabs(slopes[axis]) ? 2 : axis;
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    for (int row = 0; row < COLUMNS_PER_AXIS; row++) {
        for (int column = 0; column < COLUMNS_PER_AXIS; column++) {
            const double s = (column + 0.5) / COLUMNS_PER_AXIS, t = (row + 0.5) / COLUMNS_PER_AXIS;
            double ends[2], center[3], size[3];
            for (int end = 0; end < 2; end++) {
                const float *face = corners + (end << axis);
                ends[end] = (1 - t) * ((1 - s) * face[0] + s * face[1 << u]) +
                            t * ((1 - s) * face[1 << v] + s * face[1 << u | 1 << v]);
            }
            if (ends[0] >= 0 && ends[1] >= 0)
                continue;
            const double from = ends[0] > 0 ? ends[0] / (ends[0] - ends[1]) : 0,
                         to = ends[1] > 0 ? ends[0] / (ends[0] - ends[1]) : 1;
            center[axis] = low[axis] + 0.5 * (from + to) * spacing[axis];
            center[u] = low[u] + s * spacing[u];
            center[v] = low[v] + t * spacing[v];
            size[axis] = (to - from) * spacing[axis];
            size[u] = spacing[u] / COLUMNS_PER_AXIS;
            size[v] = spacing[v] / COLUMNS_PER_AXIS;
            add_box(integrals, center, size);
        }
    }
}

// Of the four samples around the row of cells (j, k) at `sample`.
static int count_negative_samples(const float *sample, ptrdiff_t pitch, ptrdiff_t layer) {
    return (sample[0] < 0) + (sample[pitch] < 0) + (sample[layer] < 0) +
           (sample[pitch + layer] < 0);
}

static VolumeIntegrals integrate_samples(const RnPosedForm *posed) {
    const RnFieldValue *grid = &posed->form->distances;
    const ptrdiff_t pitch = grid->shape[2], layer = pitch * grid->shape[1];
    double spacing[3];
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = 2 * posed->half_extents[axis] / (grid->shape[2 - axis] - 1);
    VolumeIntegrals integrals = {};
    for (int row = 0; row < (grid->shape[0] - 1) * (grid->shape[1] - 1); row++) {
        const int j = row % (grid->shape[1] - 1), k = row / (grid->shape[1] - 1);
        const float *samples = grid->values + k * layer + j * pitch;
        double low[3] = {0, j * spacing[1] - posed->half_extents[1],
                         k * spacing[2] - posed->half_extents[2]};
        int previous_count = count_negative_samples(samples, pitch, layer), run_length = 0;
        for (int i = 0; i < pitch; i++) {
            const bool is_cell = i + 1 < pitch;
            const int count = is_cell ? count_negative_samples(samples + i + 1, pitch, layer) : 0,
                      negative_count = previous_count + count;
            previous_count = count;
            low[0] = i * spacing[0] - posed->half_extents[0];
            if (negative_count < 8 && run_length)
                add_box(&integrals,
                        (double[3]){low[0] - 0.5 * run_length * spacing[0],
                                    low[1] + 0.5 * spacing[1], low[2] + 0.5 * spacing[2]},
                        (double[3]){run_length * spacing[0], spacing[1], spacing[2]});
            run_length = negative_count == 8 ? run_length + 1 : 0;
            if (!is_cell || negative_count % 8 == 0)
                continue;
            float corners[8];
            for (int corner = 0; corner < 8; corner++)
                corners[corner] =
                    samples[i + corner % 2 + corner / 2 % 2 * pitch + corner / 4 * layer];
            add_cut_cell(&integrals, corners, low, spacing);
        }
    }
    return integrals;
}

static VolumeIntegrals integrate_form(const RnPosedForm *posed) {
    const double *half = posed->half_extents;
    if (posed->form->type == RN_FORM_REVOLUTION)
        return integrate_revolution(posed);
    if (posed->form->type == RN_FORM_DISTANCES)
        return integrate_samples(posed);
    VolumeIntegrals integrals = {};
    if (posed->form->type == RN_FORM_BOX) {
        add_box(&integrals, (double[3]){}, (double[3]){2 * half[0], 2 * half[1], 2 * half[2]});
        return integrals;
    }
    integrals.volume = 2 * RN_TAU / 3 * half[0] * half[0] * half[0];
    for (int axis = 0; axis < 3; axis++)
        integrals.second[axis][axis] = 0.2 * integrals.volume * half[0] * half[0];
    return integrals;
}

RnShapeMoments rn_compute_form_moments(const RnForm *form) {
    const RnPosedForm posed = rn_pose_static_form(form);
    const VolumeIntegrals local = integrate_form(&posed);
    RnShapeMoments moments = {.volume = local.volume,
                              .centroid = {posed.center[0], posed.center[1], posed.center[2]}};
    if (!(local.volume > 0))
        return moments;
    double covariance[3][3] = {};
    for (int a = 0; a < 3; a++) {
        for (int axis = 0; axis < 3; axis++)
            moments.centroid[axis] += local.first[a] / local.volume * posed.axes[a][axis];
        for (int b = 0; b < 3; b++) {
            const double central =
                local.second[a][b] - local.first[a] * local.first[b] / local.volume;
            for (int k = 0; k < 9; k++)
                covariance[k / 3][k % 3] += central * posed.axes[a][k / 3] * posed.axes[b][k % 3];
        }
    }
    for (int row = 0; row < 3; row++) {
        const int next = (row + 1) % 3, last = (row + 2) % 3;
        moments.inertia[row][row] = covariance[next][next] + covariance[last][last];
        moments.inertia[row][next] = moments.inertia[next][row] = -covariance[row][next];
    }
    return moments;
}
