// The line is traced through the dual grid, whose nodes are the cell centres. In its coordinates
// the centre of cell (i, j) is at (i, j), and each dual edge that the line crosses is a face.
#include "geometry/polyline.h"

#include <math.h>

// In cells. Moves a line off the centres that it meets, by more than the rounding error of map
// coordinates. The ratio is irrational, so that no line through two centres moves along itself.
static const double PERTURBATION[2] = {1e-6, 2.718281828e-6};

static constexpr double CLIP_MARGIN = 1e-3; // cells: keeps a line that is drawn on the edge

typedef struct Tracer {
    RnGrid grid;
    RnCrossingVisitor *visit;
    void *user;
    int segment;
    double from[2], to[2];         // the segment, in dual coordinates
    double start_distance, length; // m
    int cell[2];                   // the dual cell that the trace has reached
} Tracer;

static void convert_point(RnPoints line, int index, RnGrid grid, double point[2]) {
    for (int axis = 0; axis < 2; axis++)
        point[axis] = (line.coordinates[2 * (size_t)index + (size_t)axis] - grid.origin[axis]) /
                          grid.spacing[axis] -
                      0.5 + PERTURBATION[axis];
}

// The other coordinate of the segment where coordinate `axis` is `value`.
static double intersect_segment(const double from[2], const double to[2], int axis, double value) {
    const int other = 1 - axis;
    return from[other] +
           (to[other] - from[other]) * ((value - from[axis]) / (to[axis] - from[axis]));
}

// Returns false if nothing remains. An end inside the domain keeps its bits, so that consecutive
// segments join.
static bool clip_segment(RnGrid grid, double from[2], double to[2]) {
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2, direction = side % 2 ? 1 : -1;
        const double limit =
            (side % 2 ? (axis ? grid.ny : grid.nx) : 0) - 0.5 + direction * CLIP_MARGIN;
        const bool is_from_outside = direction * (from[axis] - limit) > 0,
                   is_to_outside = direction * (to[axis] - limit) > 0;
        if (is_from_outside && is_to_outside)
            return false;
        if (!is_from_outside && !is_to_outside)
            continue;
        double *outside = is_from_outside ? from : to;
        outside[1 - axis] = intersect_segment(is_from_outside ? to : from, outside, axis, limit);
        outside[axis] = limit;
    }
    return true;
}

// Moves to the next dual cell along `axis`, which crosses a face of the other axis.
static void cross_face(Tracer *tracer, int axis, int direction) {
    int index[2] = {tracer->cell[0] + 1, tracer->cell[1] + 1};
    index[axis] -= direction < 0;
    tracer->cell[axis] += direction;
    const double extent = tracer->to[axis] - tracer->from[axis],
                 spacing = tracer->grid.spacing[axis];
    const double fraction = fmin(fmax((index[axis] - tracer->from[axis]) / extent, 0), 1);
    tracer->visit(tracer->user,
                  &(RnFaceCrossing){.axis = 1 - axis,
                                    .i = index[0],
                                    .j = index[1],
                                    .sign = axis ? direction : -direction,
                                    .segment = tracer->segment,
                                    .fraction = fraction,
                                    .distance = tracer->start_distance + fraction * tracer->length,
                                    .length = spacing * (fabs(extent) * spacing / tracer->length)});
}

static void advance_to_row(Tracer *tracer, int row) {
    while (tracer->cell[1] != row)
        cross_face(tracer, 1, row > tracer->cell[1] ? 1 : -1);
}

static void trace_segment(Tracer *tracer) {
    double from[2] = {tracer->from[0], tracer->from[1]}, to[2] = {tracer->to[0], tracer->to[1]};
    if (!clip_segment(tracer->grid, from, to))
        return;
    const int last_column = (int)floor(to[0]), direction = to[0] > from[0] ? 1 : -1;
    for (int axis = 0; axis < 2; axis++)
        tracer->cell[axis] = (int)floor(from[axis]);
    while (tracer->cell[0] != last_column) {
        const double y = intersect_segment(from, to, 0, tracer->cell[0] + (direction > 0));
        advance_to_row(tracer,
                       (int)floor(fmin(fmax(y, fmin(from[1], to[1])), fmax(from[1], to[1]))));
        cross_face(tracer, 0, direction);
    }
    advance_to_row(tracer, (int)floor(to[1]));
}

void rn_visit_polyline_faces(RnPoints line, RnGrid grid, RnCrossingVisitor *visit, void *user) {
    Tracer tracer = {.grid = grid, .visit = visit, .user = user};
    for (; tracer.segment < line.count - 1; tracer.segment++) {
        convert_point(line, tracer.segment, grid, tracer.from);
        convert_point(line, tracer.segment + 1, grid, tracer.to);
        const double dx = (tracer.to[0] - tracer.from[0]) * grid.spacing[0],
                     dy = (tracer.to[1] - tracer.from[1]) * grid.spacing[1];
        tracer.start_distance += tracer.length;
        tracer.length = sqrt(dx * dx + dy * dy);
        trace_segment(&tracer);
    }
}

static bool is_left_of(const double from[2], const double to[2], const double point[2]) {
    return (to[0] - from[0]) * (point[1] - from[1]) > (to[1] - from[1]) * (point[0] - from[0]);
}

// `start` and `end` are in dual coordinates.
static int count_crossings(RnPoints line, RnGrid grid, const double start[2], const double end[2]) {
    double low[2], high[2]; // m: a box around the two points, which most segments miss
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = grid.origin[axis] + fmin(start[axis], end[axis]) * grid.spacing[axis];
        high[axis] = grid.origin[axis] + (fmax(start[axis], end[axis]) + 1) * grid.spacing[axis];
    }
    int count = 0;
    for (int segment = 0; segment < line.count - 1; segment++) {
        const double *a = line.coordinates + 2 * (size_t)segment, *b = a + 2;
        if ((a[0] < low[0] && b[0] < low[0]) || (a[0] > high[0] && b[0] > high[0]) ||
            (a[1] < low[1] && b[1] < low[1]) || (a[1] > high[1] && b[1] > high[1]))
            continue;
        double first[2], second[2];
        convert_point(line, segment, grid, first);
        convert_point(line, segment + 1, grid, second);
        if (is_left_of(start, end, first) != is_left_of(start, end, second))
            count += is_left_of(first, second, start) - is_left_of(first, second, end);
    }
    return count;
}

int rn_count_polyline_crossings(RnPoints line, RnGrid grid, const double from[2],
                                const double to[2]) {
    double start[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        const int last = (axis ? grid.ny : grid.nx) - 1;
        start[axis] = fmin(floor((from[axis] - grid.origin[axis]) / grid.spacing[axis]), last);
        end[axis] = fmin(floor((to[axis] - grid.origin[axis]) / grid.spacing[axis]), last);
    }
    return count_crossings(line, grid, start, end);
}

bool rn_is_center_across_polyline(RnPoints line, RnGrid grid, const double point[2],
                                  const int cell[2]) {
    double start[2];
    convert_point((RnPoints){point, 1}, 0, grid, start);
    return count_crossings(line, grid, start, (double[]){cell[0], cell[1]}) != 0;
}
