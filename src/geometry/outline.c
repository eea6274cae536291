// Converts every shape except the circle to line segments, and finds the midlines of parts that are
// thinner than a cell. Each midline is rasterized at least one cell thick, so that no wall leaks.
#include "geometry/outline.h"

#include <math.h>

#include "device/launch.h"

typedef struct SegmentList {
    RnSegment *out;
    int count;
} SegmentList;

static void append_segment(SegmentList *list, RnSegment segment) {
    if (list->out)
        list->out[list->count] = segment;
    list->count++;
}

// ---- Boxes and polygons ----

static int get_vertex_count(const RnShape *shape) {
    return shape->type == RN_SHAPE_BOX       ? 4
           : shape->type == RN_SHAPE_POLYGON ? shape->points.count
                                             : 0;
}

static double get_vertex(const RnShape *shape, int index, int axis) {
    index %= get_vertex_count(shape);
    if (shape->type == RN_SHAPE_POLYGON)
        return shape->points.coordinates[2 * index + axis];
    return (index + 1 - axis) & 2 ? shape->max[axis] : shape->min[axis];
}

static RnSegment get_edge(const RnShape *shape, int k) {
    return (RnSegment){{get_vertex(shape, k, 0), get_vertex(shape, k, 1)},
                       {get_vertex(shape, k + 1, 0), get_vertex(shape, k + 1, 1)}};
}

// Returns the signed area, positive for counterclockwise vertices, and stores the centroid.
static double compute_area(const RnShape *shape, double centroid[2]) {
    const double x = get_vertex(shape, 0, 0), y = get_vertex(shape, 0, 1);
    double twice_area = 0, moment[2] = {0, 0};
    for (int k = 0; k < get_vertex_count(shape); k++) {
        const RnSegment e = get_edge(shape, k);
        const double cross_product =
            (e.from[0] - x) * (e.to[1] - y) - (e.to[0] - x) * (e.from[1] - y);
        twice_area += cross_product;
        moment[0] += cross_product * (e.from[0] + e.to[0] - 2 * x);
        moment[1] += cross_product * (e.from[1] + e.to[1] - 2 * y);
    }
    centroid[0] = x + (twice_area != 0 ? moment[0] / (3 * twice_area) : 0);
    centroid[1] = y + (twice_area != 0 ? moment[1] / (3 * twice_area) : 0);
    return twice_area / 2;
}

// Narrows `range` to the s for which low <= first + s (last - first) <= high.
static void clip_range(double range[2], double first, double last, double low, double high) {
    if (first == last) {
        range[1] = first < low || first > high ? -1 : range[1];
        return;
    }
    const double a = (low - first) / (last - first), b = (high - first) / (last - first);
    range[0] = fmax(range[0], fmin(a, b));
    range[1] = fmin(range[1], fmax(a, b));
}

// Adds the line halfway between edge a and an opposing edge b, where they are within
// `max_thickness`. A corner of over 30 degrees is not treated as a thin wall, and keeps its shape.
static void add_midline(SegmentList *list, RnSegment a, RnSegment b, bool are_adjacent,
                        double orientation, double max_thickness) {
    const double ax = a.to[0] - a.from[0], ay = a.to[1] - a.from[1];
    const double bx = b.to[0] - b.from[0], by = b.to[1] - b.from[1], dot = ax * bx + ay * by;
    if (dot >= 0 ||
        dot * dot < (are_adjacent ? 0.75 : 0.09) * (ax * ax + ay * ay) * (bx * bx + by * by))
        return;
    const double length = sqrt(bx * bx + by * by), tx = bx / length, ty = by / length;
    const double x = a.from[0] - b.from[0], y = a.from[1] - b.from[1];
    const double depth = orientation * (tx * y - ty * x),
                 depth_change = orientation * (tx * ay - ty * ax);
    double range[2] = {0, 1};
    clip_range(range, tx * x + ty * y, tx * (x + ax) + ty * (y + ay), 0, length);
    clip_range(range, depth, depth + depth_change, -1e-6 * max_thickness, max_thickness);
    if (range[0] > range[1])
        return;
    double ends[2][2];
    for (int end = 0; end < 2; end++) {
        const double half = 0.5 * orientation * (depth + range[end] * depth_change);
        ends[end][0] = a.from[0] + range[end] * ax + half * ty;
        ends[end][1] = a.from[1] + range[end] * ay - half * tx;
    }
    append_segment(list, (RnSegment){{ends[0][0], ends[0][1]}, {ends[1][0], ends[1][1]}});
}

static void add_polygon_midlines(SegmentList *list, const RnShape *shape, RnGrid grid) {
    const double diagonal =
        sqrt(grid.spacing[0] * grid.spacing[0] + grid.spacing[1] * grid.spacing[1]);
    const double orientation = compute_area(shape, (double[2]){0}) < 0 ? -1 : 1;
    const int count = get_vertex_count(shape);
    for (int a = 0; a < count; a++) {
        const RnSegment edge = get_edge(shape, a);
        for (int b = 0; b < count; b++)
            add_midline(list, edge, get_edge(shape, b),
                        (a + 1) % count == b || (b + 1) % count == a, orientation, 1.05 * diagonal);
    }
}

// ---- Masks ----

typedef struct CellMask {
    const float *values;
    RnGrid grid;
    int periodic_axes;
} CellMask;

// The mask is extended by one cell past each boundary, so that its outline closes outside the
// domain.
static bool is_set(const CellMask *mask, int i, int j) {
    const int nx = mask->grid.nx, ny = mask->grid.ny;
    if (i < -1 || i > nx || j < -1 || j > ny)
        return false;
    i = mask->periodic_axes & PERIODIC_X ? (i + nx) % nx : rn_min_int(rn_max_int(i, 0), nx - 1);
    j = mask->periodic_axes & PERIODIC_Y ? (j + ny) % ny : rn_min_int(rn_max_int(j, 0), ny - 1);
    return mask->values[(size_t)j * (size_t)nx + (size_t)i] != 0;
}

// Coordinates are in cells from the centre of cell (0, 0).
static void append_cell_segment(SegmentList *list, RnGrid grid, double i, double j, double to_i,
                                double to_j) {
    const double *origin = grid.origin, *h = grid.spacing;
    append_segment(list,
                   (RnSegment){{origin[0] + (i + 0.5) * h[0], origin[1] + (j + 0.5) * h[1]},
                               {origin[0] + (to_i + 0.5) * h[0], origin[1] + (to_j + 0.5) * h[1]}});
}

// Marching squares over the centres of four cells. Diagonal neighbours are connected.
static void add_contour(SegmentList *list, const CellMask *mask, int i, int j) {
    static const double edge_midpoints[4][2] = {{0.5, 0}, {1, 0.5}, {0.5, 1}, {0, 0.5}};
    const bool set[4] = {is_set(mask, i, j), is_set(mask, i + 1, j), is_set(mask, i + 1, j + 1),
                         is_set(mask, i, j + 1)};
    for (int from = 0; from < 4; from++) {
        if (!set[from] || set[(from + 1) % 4])
            continue;
        int to = (from + 1) % 4;
        while (!set[(to + 1) % 4])
            to = (to + 1) % 4;
        append_cell_segment(list, mask->grid, i + edge_midpoints[from][0],
                            j + edge_midpoints[from][1], i + edge_midpoints[to][0],
                            j + edge_midpoints[to][1]);
    }
}

// Adds midlines from a cell that is in no 2 x 2 block to its neighbours, and between cells that
// touch only at a corner.
static void add_links(SegmentList *list, const CellMask *mask, int i, int j) {
    static const int steps[5][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 0}};
    if (!is_set(mask, i, j))
        return;
    bool is_thin = true;
    for (int k = 0; k < 4; k++) {
        const int di = steps[k][0] + steps[k + 1][0], dj = steps[k][1] + steps[k + 1][1];
        const int neighbour_count = is_set(mask, i + di, j) + is_set(mask, i, j + dj);
        is_thin = is_thin && !(neighbour_count == 2 && is_set(mask, i + di, j + dj));
        if (neighbour_count == 0 && is_set(mask, i + di, j + dj))
            append_cell_segment(list, mask->grid, i, j, i + di, j + dj);
    }
    for (int k = 0; k < 4 && is_thin; k++) {
        const int length = is_set(mask, i + steps[k][0], j + steps[k][1]);
        append_cell_segment(list, mask->grid, i, j, i + length * steps[k][0],
                            j + length * steps[k][1]);
    }
}

// ---- Any shape ----

int rn_build_outline(const RnShape *shape, RnGrid grid, int periodic_axes, RnSegment *out) {
    SegmentList list = {out, 0};
    const CellMask mask = {shape->mask.values, grid, periodic_axes};
    for (int j = -2; shape->type == RN_SHAPE_MASK && j <= grid.ny; j++)
        for (int i = -2; i <= grid.nx; i++)
            add_contour(&list, &mask, i, j);
    for (int k = 0; k < get_vertex_count(shape); k++)
        append_segment(&list, get_edge(shape, k));
    return list.count;
}

int rn_build_midlines(const RnShape *shape, RnGrid grid, int periodic_axes, RnSegment *out) {
    SegmentList list = {out, 0};
    const CellMask mask = {shape->mask.values, grid, periodic_axes};
    const double *center = shape->center;
    for (int j = 0; shape->type == RN_SHAPE_MASK && j < grid.ny; j++)
        for (int i = 0; i < grid.nx; i++)
            add_links(&list, &mask, i, j);
    if (shape->type == RN_SHAPE_CIRCLE && shape->radius < fmax(grid.spacing[0], grid.spacing[1]))
        append_segment(&list, (RnSegment){{center[0], center[1]}, {center[0], center[1]}});
    if (get_vertex_count(shape))
        add_polygon_midlines(&list, shape, grid);
    return list.count;
}

static void add_cell(void *user, size_t cell) {
    double *sums = user; // The row length, the cell count, then the sums of i and j.
    const size_t nx = (size_t)sums[0], row = cell / nx;
    sums[1]++;
    sums[2] += (double)(cell % nx);
    sums[3] += (double)row;
}

void rn_compute_centroid(const RnShape *shape, RnGrid grid, double centroid[2]) {
    double sums[4] = {grid.nx};
    if (shape->type == RN_SHAPE_MASK)
        rn_visit_cells(shape, grid, add_cell, sums);
    for (int axis = 0; axis < 2; axis++)
        centroid[axis] = shape->type == RN_SHAPE_CIRCLE
                             ? shape->center[axis]
                             : grid.origin[axis] +
                                   (sums[2 + axis] / fmax(sums[1], 1) + 0.5) * grid.spacing[axis];
    if (get_vertex_count(shape))
        compute_area(shape, centroid);
}
