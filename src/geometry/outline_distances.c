// The narrow-band signed distance from grid nodes to an outline, in cells.
#include "geometry/outline.h"

#include <math.h>
#include <string.h>

enum { FILLET_SEGMENT_COUNT = 4 };
constexpr double FILLET_LENGTH = 2;         // cells
constexpr double MIN_STRAIGHT_LENGTH = 1.5; // cells

// A node on a domain boundary is tested this far inside it, in cells, so that a solid which ends on
// the boundary covers the node.
constexpr double BOUNDARY_INSET = 1e-3;

static double transform_point(const RnPosedOutline *outline, const double point[2], int axis) {
    return outline->pivot[axis] +
           (outline->axes[axis][0] * point[0] + outline->axes[axis][1] * point[1]);
}

typedef struct RasterPass {
    RnGrid grid;
    int periodic_axes;
    Box3 nodes;
    int width;
    float *distances;
    uint8_t *crossings;
} RasterPass;

static bool is_periodic(const RasterPass *pass, int axis) {
    return pass->periodic_axes >> axis & 1;
}

static ptrdiff_t get_row_offset(const RasterPass *pass, int j) {
    return (ptrdiff_t)(j - pass->nodes.first[1]) * pass->width - pass->nodes.first[0];
}

static RnSegment transform_segment(const RnPosedOutline *outline, int index) {
    const RnSegment *segment = &outline->segments[index];
    return (RnSegment){
        {transform_point(outline, segment->from, 0), transform_point(outline, segment->from, 1)},
        {transform_point(outline, segment->to, 0), transform_point(outline, segment->to, 1)}};
}

// Gets the range of rows within `margin` of a segment.
static void get_row_range(const RasterPass *pass, RnSegment s, double margin, int rows[2]) {
    rows[0] = rn_ceil_to_node(fmin(s.from[1], s.to[1]) - margin, pass->nodes.first[1],
                              pass->nodes.end[1]);
    rows[1] = rn_ceil_to_node(fmax(s.from[1], s.to[1]) + margin, pass->nodes.first[1],
                              pass->nodes.end[1]);
}

static void get_column_range(const RasterPass *pass, RnSegment s, int j, int columns[2]) {
    const double dy = s.to[1] - s.from[1];
    double x[2] = {s.from[0], s.to[0]};
    for (int end = 0; end < 2 && dy != 0; end++) {
        const double fraction =
            (j - s.from[1] + (end ? MAX_SOLID_DISTANCE : -MAX_SOLID_DISTANCE)) / dy;
        x[end] = s.from[0] + fmin(fmax(fraction, 0), 1) * (s.to[0] - s.from[0]);
    }
    columns[0] = rn_ceil_to_node(fmin(x[0], x[1]) - MAX_SOLID_DISTANCE, pass->nodes.first[0],
                                 pass->nodes.end[0]);
    columns[1] = rn_ceil_to_node(fmax(x[0], x[1]) + MAX_SOLID_DISTANCE, pass->nodes.first[0],
                                 pass->nodes.end[0]);
}

// An edge on or beyond a non-periodic boundary does not bound the fluid.
static bool is_outside_domain(const RasterPass *pass, RnSegment s) {
    for (int axis = 0; axis < 2; axis++)
        if (!is_periodic(pass, axis) &&
            (fmax(s.from[axis], s.to[axis]) < BOUNDARY_INSET ||
             fmin(s.from[axis], s.to[axis]) >
                 (axis ? pass->grid.ny : pass->grid.nx) - BOUNDARY_INSET))
            return true;
    return false;
}

// Even-odd rule: a node is inside if an odd number of edges cross its row to its left.
static void mark_crossings(const RasterPass *pass, RnSegment s) {

    int rows[2];
    get_row_range(pass, s, 1, rows);
    for (int j = rows[0]; j < rows[1]; j++) {
        const double y = is_periodic(pass, 1)
                             ? j
                             : fmin(fmax(j, BOUNDARY_INSET), pass->grid.ny - BOUNDARY_INSET);
        if ((s.from[1] > y) == (s.to[1] > y))
            continue;
        double x = s.from[0] + (y - s.from[1]) * (s.to[0] - s.from[0]) / (s.to[1] - s.from[1]);
        if (!is_periodic(pass, 0))
            x = x < BOUNDARY_INSET ? -1 : x > pass->grid.nx - BOUNDARY_INSET ? x + 1 : x;
        const int i = rn_ceil_to_node(x, pass->nodes.first[0], pass->nodes.end[0]);
        if (i < pass->nodes.end[0])
            pass->crossings[get_row_offset(pass, j) + i] ^= 1;
    }
}

static void rasterize_edge(const RasterPass *pass, RnSegment s) {
    const double dx = s.to[0] - s.from[0], dy = s.to[1] - s.from[1];
    const double inverse_length_squared = 1 / (dx * dx + dy * dy + 1e-30);
    int rows[2], columns[2];
    get_row_range(pass, s, MAX_SOLID_DISTANCE, rows);
    for (int j = rows[0]; j < rows[1]; j++) {
        get_column_range(pass, s, j, columns);
        for (int i = columns[0]; i < columns[1]; i++) {
            const double x = i - s.from[0], y = j - s.from[1];
            double fraction = (x * dx + y * dy) * inverse_length_squared;
            fraction = fraction < 0 ? 0 : fraction > 1 ? 1 : fraction;
            const float distance_squared = (float)((x - fraction * dx) * (x - fraction * dx) +
                                                   (y - fraction * dy) * (y - fraction * dy));
            float *nearest = &pass->distances[get_row_offset(pass, j) + i];
            *nearest = distance_squared < *nearest ? distance_squared : *nearest;
        }
    }
}

static double get_segment_length(RnSegment s) {
    const double dx = s.to[0] - s.from[0], dy = s.to[1] - s.from[1];
    return sqrt(dx * dx + dy * dy);
}

// The length in cells that a fillet removes from each of two edges. Every edge keeps a straight
// part that can seal against a wall.
static double get_fillet_length(RnSegment a, RnSegment b) {
    const bool are_adjacent = a.to[0] == b.from[0] && a.to[1] == b.from[1];
    return are_adjacent ? fmin(FILLET_LENGTH,
                               fmax(0.5 * (fmin(get_segment_length(a), get_segment_length(b)) -
                                           MIN_STRAIGHT_LENGTH),
                                    0))
                        : 0;
}

// Evaluates the parabola that rounds the corner from `a` to `b`, at parameter `fraction`.
static void evaluate_fillet(RnSegment a, RnSegment b, double fraction, double point[2]) {
    const double fillet = get_fillet_length(a, b);
    for (int axis = 0; axis < 2; axis++) {
        point[axis] = fraction < 1 ? a.to[axis] : b.from[axis];
        if (fillet > 0)
            point[axis] += fillet * ((1 - fraction) * (1 - fraction) * (a.from[axis] - a.to[axis]) /
                                         get_segment_length(a) +
                                     fraction * fraction * (b.to[axis] - b.from[axis]) /
                                         get_segment_length(b));
    }
}

// The grid truncates a sharp corner by an amount that changes as the corner crosses a cell, which
// makes the pressure oscillate. A moving body therefore has filleted corners.
// Stores segment k in cell coordinates, followed by the fillet at its end. Returns the point count.
static int get_polyline(const RnPosedOutline *outline, int k,
                        double points[FILLET_SEGMENT_COUNT + 2][2]) {
    const RnSegment edge = transform_segment(outline, k);
    if (!outline->has_fillets || k >= outline->edge_count) {
        memcpy(points[0], edge.from, sizeof edge.from);
        memcpy(points[1], edge.to, sizeof edge.to);
        return 2;
    }
    const RnSegment previous = transform_segment(outline, (k + outline->edge_count - 1) %
                                                              outline->edge_count),
                    next = transform_segment(outline, (k + 1) % outline->edge_count);
    const int count = get_fillet_length(edge, next) > 0 ? FILLET_SEGMENT_COUNT + 2 : 2;
    evaluate_fillet(previous, edge, 1, points[0]);
    for (int n = 1; n < count; n++)
        evaluate_fillet(edge, next, (double)(n - 1) / FILLET_SEGMENT_COUNT, points[n]);
    return count;
}

static void rasterize_edges(const RasterPass *pass, const RnPosedOutline *outline) {
    float *distances = pass->distances;
    const int count = pass->width * (pass->nodes.end[1] - pass->nodes.first[1]);
    memset(pass->crossings, 0, (size_t)count);
    for (int k = 0; k < count; k++)
        distances[k] = MAX_SOLID_DISTANCE * MAX_SOLID_DISTANCE;
    for (int k = 0; k < outline->edge_count; k++) {
        double points[FILLET_SEGMENT_COUNT + 2][2];
        for (int n = 1, point_count = get_polyline(outline, k, points); n < point_count; n++) {
            const RnSegment piece = {{points[n - 1][0], points[n - 1][1]},
                                     {points[n][0], points[n][1]}};
            mark_crossings(pass, piece);
            if (!is_outside_domain(pass, piece))
                rasterize_edge(pass, piece);
        }
    }
    for (int first = 0; first < count; first += pass->width) {
        uint8_t inside = 0;
        for (int k = first; k < first + pass->width; k++) {
            inside ^= pass->crossings[k];
            distances[k] = inside ? -sqrtf(distances[k]) : sqrtf(distances[k]);
        }
    }
}

// The distance is divided by the length of its gradient in cell coordinates, which accounts for
// non-square cells.
static void rasterize_circle(const RasterPass *pass, const RnPosedOutline *outline) {
    const double hx = pass->grid.spacing[0], hy = pass->grid.spacing[1];
    const double center[2] = {transform_point(outline, outline->center, 0),
                              transform_point(outline, outline->center, 1)};
    for (int j = pass->nodes.first[1]; j < pass->nodes.end[1]; j++) {
        for (int i = pass->nodes.first[0]; i < pass->nodes.end[0]; i++) {
            const double x = (i - center[0]) * hx + 1e-9 * hx, y = (j - center[1]) * hy;
            const double distance_squared = x * x + y * y;
            pass->distances[get_row_offset(pass, j) + i] =
                (float)((sqrt(distance_squared) - outline->radius) *
                        sqrt(distance_squared / (x * x * hx * hx + y * y * hy * hy + 1e-300)));
        }
    }
}

// Distance to the segment swept by a square of one cell, which covers a 4-connected chain of nodes.
static double get_swept_square_distance(double x, double y, double dx, double dy) {
    const double half = 0.51, length = sqrt(dx * dx + dy * dy);
    const double ends = fmax(fabs(x) - 0.5 * fabs(dx), fabs(y) - 0.5 * fabs(dy)) - half;
    return length > 1e-6
               ? fmax(ends, (fabs(x * dy - y * dx) - half * (fabs(dx) + fabs(dy))) / length)
               : ends;
}

static double get_capsule_distance(double x, double y, double dx, double dy) {
    const double fraction = fmin(fmax((x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), -0.5), 0.5);
    return sqrt((x - fraction * dx) * (x - fraction * dx) +
                (y - fraction * dy) * (y - fraction * dy)) -
           1;
}

static void rasterize_midline(const RasterPass *pass, RnSegment s, bool has_fillets) {
    const double dx = s.to[0] - s.from[0], dy = s.to[1] - s.from[1];
    int rows[2], columns[2];
    get_row_range(pass, s, MAX_SOLID_DISTANCE, rows);
    for (int j = rows[0]; j < rows[1]; j++) {
        get_column_range(pass, s, j, columns);
        for (int i = columns[0]; i < columns[1]; i++) {
            const double x = i - (s.from[0] + 0.5 * dx), y = j - (s.from[1] + 0.5 * dy);
            float *nearest = &pass->distances[get_row_offset(pass, j) + i];
            *nearest =
                fminf(*nearest, (float)(has_fillets ? get_capsule_distance(x, y, dx, dy)
                                                    : get_swept_square_distance(x, y, dx, dy)));
        }
    }
}

void rn_rasterize_outline(const RnPosedOutline *outline, RnGrid grid, int periodic_axes, Box3 nodes,
                          float *distances, uint8_t *crossings) {
    const RasterPass pass = {grid,      periodic_axes, nodes, nodes.end[0] - nodes.first[0],
                             distances, crossings};
    if (outline->radius > 0)
        rasterize_circle(&pass, outline);
    else
        rasterize_edges(&pass, outline);
    for (int k = outline->edge_count; k < outline->edge_count + outline->midline_count; k++)
        rasterize_midline(&pass, transform_segment(outline, k), outline->has_fillets);
}

// ---- For kernels ----

int rn_build_outline_path(const RnPosedOutline *outline, RnGrid grid, int capacity, float *words) {
    const RnPosedOutline unrotated = {.segments = outline->segments,
                                      .edge_count = outline->edge_count,
                                      .has_fillets = true,
                                      .axes = {{1 / grid.spacing[0], 0}, {0, 1 / grid.spacing[1]}}};
    int count = 0;
    double end[2] = {NAN, NAN};
    for (int k = 0; k < outline->edge_count + outline->midline_count; k++) {
        double points[FILLET_SEGMENT_COUNT + 2][2];
        const int point_count = get_polyline(&unrotated, k, points);
        const bool is_connected = points[0][0] == end[0] && points[0][1] == end[1];
        for (int n = is_connected ? 1 : 0; n < point_count; n++, count++) {
            const int link = n == 0                    ? LINK_NONE
                             : k < outline->edge_count ? LINK_EDGE
                                                       : LINK_MIDLINE;
            const float vertex[VERTEX_WORD_COUNT] = {(float)points[n][0], (float)points[n][1],
                                                     (float)link};
            memcpy(end, points[n], sizeof end);
            if (count < capacity)
                memcpy(words + (ptrdiff_t)count * VERTEX_WORD_COUNT, vertex, sizeof vertex);
        }
    }
    return count;
}

OutlineSdf rn_make_outline_sdf(const RnPosedOutline *outline, RnGrid grid, const int reference[2]) {
    OutlineSdf sdf = {.radius = (float)(outline->radius / grid.spacing[0]),
                      .aspect_ratio = (float)(grid.spacing[1] / grid.spacing[0])};
    for (int axis = 0; axis < 2; axis++) {
        sdf.pivot[axis] = (float)(outline->pivot[axis] - reference[axis]);
        sdf.center[axis] =
            (float)(transform_point(outline, outline->center, axis) - reference[axis]);
        for (int k = 0; k < 2; k++)
            sdf.axes[2 * axis + k] = (float)(outline->axes[axis][k] * grid.spacing[k]);
    }
    return sdf;
}
