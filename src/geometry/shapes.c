#include "geometry/shapes.h"

#include <math.h>
#include <string.h>

enum { MAX_SIMPLE_POINT_COUNT = 4096 }; // the test for self-intersection is quadratic

typedef const double Point[2];

// Twice the signed area of the triangle abc: positive if it is counterclockwise.
static double compute_orientation(Point a, Point b, Point c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static bool is_self_intersecting(RnPoints polygon) {
    Point *p = (Point *)polygon.coordinates;
    const int n = polygon.count;
    for (int a = 0; a < n; a++)
        for (int b = a + 2; b < n; b++)
            if (compute_orientation(p[a], p[a + 1], p[b]) *
                        compute_orientation(p[a], p[a + 1], p[(b + 1) % n]) <
                    0 &&
                compute_orientation(p[b], p[(b + 1) % n], p[a]) *
                        compute_orientation(p[b], p[(b + 1) % n], p[a + 1]) <
                    0)
                return true;
    return false;
}

static RnStatus check_mask(RnContext *context, const char *key, const RnFieldValue *mask,
                           RnGrid grid) {
    const size_t count = (size_t)grid.nx * (size_t)grid.ny;
    const bool has_crossings = mask->shape[0] == 2 && mask->shape[2] != 0;
    if (!mask->values || mask->count != count << has_crossings ||
        (mask->shape[0] && mask->shape[has_crossings] != grid.ny))
        return RN_INVALID_ARGUMENT(context, key,
                                   "the mask of \"%s\" has %zu values, expected a \"file\" with an "
                                   "array of shape [%d, %d]",
                                   key, mask->count, grid.ny, grid.nx);
    for (size_t k = 0; k < mask->count; k++)
        if (!isfinite(mask->values[k]))
            return RN_INVALID_ARGUMENT(
                context, key, "value %zu in the mask of \"%s\" is %g, expected a finite number", k,
                key, mask->values[k]);
    for (size_t k = count; k < mask->count; k++)
        if (mask->values[k] < 0 || mask->values[k] > 15)
            return RN_INVALID_ARGUMENT(
                context, key,
                "value %zu in the mask of \"%s\" is %g, expected side bits from 0 to 15", k, key,
                mask->values[k]);
    return RN_OK;
}

// An omitted key leaves its member at 0, so the two cases cannot be told apart.
static const char *describe_zero(double value) {
    return value == 0 ? "missing or " : "";
}

RnStatus rn_check_radius(RnContext *context, const char *key, double radius) {
    if (radius > 0)
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key, "\"%s.radius\" is %s%g, expected a positive radius",
                               key, describe_zero(radius), radius);
}

RnStatus rn_check_box_extent(RnContext *context, const char *key, int axis, double min,
                             double max) {
    if (min < max)
        return RN_OK;
    return RN_INVALID_ARGUMENT(
        context, key, "\"%s.min\" is %g along %c, expected less than \"max\", which is %s%g", key,
        min, "xyz"[axis], describe_zero(max), max);
}

static RnStatus check_rings(RnContext *context, const char *key, const RnShape *shape) {
    int64_t point_count = 0;
    for (int ring = 0; shape->ring_sizes && ring < shape->ring_count; ring++) {
        if (shape->ring_sizes[ring] < 2)
            return RN_INVALID_ARGUMENT(context, key,
                                       "ring %d of \"%s\" has %d points, expected at least 2", ring,
                                       key, shape->ring_sizes[ring]);
        point_count += shape->ring_sizes[ring];
    }
    if (point_count && point_count == shape->points.count)
        return RN_OK;
    return RN_INVALID_ARGUMENT(
        context, key, "the \"ring_sizes\" of \"%s\" add up to %lld, expected its %d points", key,
        (long long)point_count, shape->points.count);
}

static RnStatus check_simple_polygon(RnContext *context, const char *key, RnPoints points) {
    if (points.count < 3)
        return RN_INVALID_ARGUMENT(context, key, "\"%s.points\" has %d points, expected at least 3",
                                   key, points.count);
    if (points.count > MAX_SIMPLE_POINT_COUNT)
        return RN_INVALID_ARGUMENT(context, key, "\"%s.points\" takes up to %d points, not %d", key,
                                   MAX_SIMPLE_POINT_COUNT, points.count);
    if (is_self_intersecting(points))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.points\" is self-intersecting, expected a simple polygon", key);
    return RN_OK;
}

RnStatus rn_check_shape(RnContext *context, const char *key, const RnShape *shape, RnGrid grid) {
    if (shape->type == RN_SHAPE_CIRCLE)
        return rn_check_radius(context, key, shape->radius);
    for (int axis = 0; axis < 2 && shape->type == RN_SHAPE_BOX; axis++)
        RN_TRY(rn_check_box_extent(context, key, axis, shape->min[axis], shape->max[axis]));
    if (shape->type == RN_SHAPE_POLYGON)
        return shape->ring_count ? check_rings(context, key, shape)
                                 : check_simple_polygon(context, key, shape->points);
    return shape->type == RN_SHAPE_MASK ? check_mask(context, key, &shape->mask, grid) : RN_OK;
}

RnStatus rn_copy_shape_to_arena(RnContext *context, RnArena **arena, RnShape *shape) {
    const bool is_mask = shape->type == RN_SHAPE_MASK;
    if (!is_mask && shape->type != RN_SHAPE_POLYGON)
        return RN_OK;
    const size_t value_bytes =
        is_mask ? shape->mask.count * sizeof(float) : (size_t)shape->points.count * sizeof(Point);
    const size_t ring_bytes = is_mask ? 0 : (size_t)shape->ring_count * sizeof(int);
    char *copy = rn_arena_allocate(context, arena, value_bytes + ring_bytes);
    if (!copy)
        return RN_NO_MEMORY;
    if (is_mask)
        shape->mask.values = memcpy(copy, shape->mask.values, value_bytes);
    else
        shape->points.coordinates = memcpy(copy, shape->points.coordinates, value_bytes);
    if (ring_bytes)
        shape->ring_sizes = memcpy(copy + value_bytes, shape->ring_sizes, ring_bytes);
    return RN_OK;
}

typedef struct Ring {
    Point *points;
    int first, count; // among the shape's points
    int index;
} Ring;

// Advances `ring`, which starts as zero, and returns false after the last.
static bool find_next_ring(const RnShape *shape, Ring *ring) {
    const int first = ring->first + ring->count;
    if (first == shape->points.count)
        return false;
    ring->index += first > 0;
    ring->first = first;
    ring->points = (Point *)shape->points.coordinates + first;
    ring->count = shape->ring_count ? shape->ring_sizes[ring->index] : shape->points.count;
    return true;
}

// Finds where the edge ab crosses the line along `axis` at the transverse `coordinate`. The result
// does not depend on the edge's direction, so adjacent polygons leave no gap.
static bool find_crossing(Point a, Point b, int axis, double coordinate, double *position) {
    const int across = 1 - axis;
    if ((a[across] > coordinate) == (b[across] > coordinate))
        return false;
    const double *low = a[across] < b[across] ? a : b, *high = low == a ? b : a;
    *position = low[axis] + (coordinate - low[across]) * (high[axis] - low[axis]) /
                                (high[across] - low[across]);
    return true;
}

// Even-odd rule, with a ray along +x.
static bool is_in_polygon(const RnShape *shape, double x, double y) {
    bool inside = false;
    double position;
    for (Ring ring = {}; find_next_ring(shape, &ring);)
        for (int a = 0, b = ring.count - 1; a < ring.count; b = a++)
            inside ^=
                find_crossing(ring.points[a], ring.points[b], 0, y, &position) && x < position;
    return inside;
}

static int get_cell_count(RnGrid grid, int axis) {
    return axis ? grid.ny : grid.nx;
}

static size_t get_cell_index(RnGrid grid, const double point[2], int axis) {
    return (size_t)fmin((point[axis] - grid.origin[axis]) / grid.spacing[axis],
                        get_cell_count(grid, axis) - 1);
}

bool rn_shape_contains(const RnShape *shape, RnGrid grid, const double point[2]) {
    const double x = point[0], y = point[1];
    const double dx = x - shape->center[0], dy = y - shape->center[1];
    switch (shape->type) {
    case RN_SHAPE_CIRCLE:
        return dx * dx + dy * dy <= shape->radius * shape->radius;
    case RN_SHAPE_BOX:
        return x >= shape->min[0] && x <= shape->max[0] && y >= shape->min[1] && y <= shape->max[1];
    case RN_SHAPE_POLYGON:
        return is_in_polygon(shape, x, y);
    default:
        return shape->mask.values[get_cell_index(grid, point, 1) * (size_t)grid.nx +
                                  get_cell_index(grid, point, 0)] != 0;
    }
}

static void get_axis_bounds(const RnShape *shape, RnGrid grid, int axis, double *from, double *to) {
    double low = -INFINITY, high = INFINITY;
    if (shape->type == RN_SHAPE_CIRCLE) {
        low = shape->center[axis] - shape->radius;
        high = shape->center[axis] + shape->radius;
    } else if (shape->type == RN_SHAPE_BOX) {
        low = shape->min[axis];
        high = shape->max[axis];
    }
    for (int k = 0; shape->type == RN_SHAPE_POLYGON && k < shape->points.count; k++) {
        const double value = ((Point *)shape->points.coordinates)[k][axis];
        low = k == 0 || value < low ? value : low;
        high = k == 0 || value > high ? value : high;
    }
    *from = fmax(low, grid.origin[axis]);
    *to = fmin(high, grid.origin[axis] + get_cell_count(grid, axis) * grid.spacing[axis]);
}

bool rn_get_shape_bounds(const RnShape *shape, RnGrid grid, double low[2], double high[2]) {
    for (int axis = 0; axis < 2; axis++)
        get_axis_bounds(shape, grid, axis, &low[axis], &high[axis]);
    return low[0] <= high[0] && low[1] <= high[1];
}

static double get_cell_centre(RnGrid grid, int axis, int index) {
    return grid.origin[axis] + (index + 0.5) * grid.spacing[axis];
}

static bool contains_cell_centre(const RnShape *shape, RnGrid grid, int i, int j) {
    return rn_shape_contains(shape, grid,
                             (double[]){get_cell_centre(grid, 0, i), get_cell_centre(grid, 1, j)});
}

// ---- Scan conversion of polygons ----

// A polygon is scanned a tile at a time, which needs no allocation, and takes time for each edge of
// each tile instead of each edge of each cell.
enum { TILE_WIDTH = 2048, TILE_HEIGHT = 64 };

typedef struct Tile {
    int first[2], end[2];             // cell indices, which may extend past the grid
    uint64_t columns[TILE_WIDTH + 1]; // one bit for each row, set where a centre is inside
} Tile;

// Returns the index of the first centre of the tile that is not below `coordinate`, or its end.
static int find_first_centre(const Tile *tile, RnGrid grid, int axis, double coordinate) {
    const double cells = (coordinate - grid.origin[axis]) / grid.spacing[axis];
    int index = cells < tile->first[axis] + 1 ? tile->first[axis]
                : cells > tile->end[axis]     ? tile->end[axis]
                                              : (int)cells - 1;
    while (index < tile->end[axis] && get_cell_centre(grid, axis, index) < coordinate)
        index++;
    return index;
}

// Gets the half-open range of the tile's lines of centres, along `axis`, that the edge ab crosses.
static void find_crossed_lines(const Tile *tile, RnGrid grid, int axis, Point a, Point b,
                               int lines[2]) {
    const int across = 1 - axis;
    const bool is_ascending = a[across] < b[across];
    const double low = (is_ascending ? a : b)[across], high = (is_ascending ? b : a)[across];
    lines[0] = lines[1] = 0;
    if (high < get_cell_centre(grid, across, tile->first[across]) ||
        low > get_cell_centre(grid, across, tile->end[across]))
        return;
    lines[0] = find_first_centre(tile, grid, across, low);
    lines[1] = find_first_centre(tile, grid, across, high);
}

static void scan_tile(const RnShape *shape, RnGrid grid, Tile *tile) {
    const int width = tile->end[0] - tile->first[0];
    memset(tile->columns, 0, (size_t)(width + 1) * sizeof *tile->columns);
    for (Ring ring = {}; find_next_ring(shape, &ring);) {
        for (int a = 0, b = ring.count - 1, rows[2]; a < ring.count; b = a++) {
            find_crossed_lines(tile, grid, 0, ring.points[a], ring.points[b], rows);
            double x;
            for (int j = rows[0]; j < rows[1]; j++)
                if (find_crossing(ring.points[a], ring.points[b], 0, get_cell_centre(grid, 1, j),
                                  &x))
                    tile->columns[find_first_centre(tile, grid, 0, x) - tile->first[0]] ^=
                        (uint64_t)1 << (j - tile->first[1]);
        }
    }
    for (int i = 1; i < width; i++)
        tile->columns[i] ^= tile->columns[i - 1];
}

static bool is_covered(const Tile *tile, int i, int j) {
    return tile->columns[i - tile->first[0]] >> (j - tile->first[1]) & 1;
}

// Gets the half-open index ranges of the cells that the shape's bounding box touches.
static bool find_cell_range(const RnShape *shape, RnGrid grid, int first[2], int end[2]) {
    double low[2], high[2];
    if (!rn_get_shape_bounds(shape, grid, low, high))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (int)get_cell_index(grid, low, axis);
        end[axis] = (int)get_cell_index(grid, high, axis) + 1;
    }
    return true;
}

static void set_tile_range(Tile *tile, int i, int j, const int end[2]) {
    tile->first[0] = i;
    tile->first[1] = j;
    tile->end[0] = rn_min_int(i + TILE_WIDTH, end[0]);
    tile->end[1] = rn_min_int(j + TILE_HEIGHT, end[1]);
}

void rn_visit_cells(const RnShape *shape, RnGrid grid, RnCellVisitor *visit, void *user) {
    const bool is_polygon = shape->type == RN_SHAPE_POLYGON;
    int first[2], end[2];
    if (!find_cell_range(shape, grid, first, end))
        return;
    Tile tile;
    for (int row = first[1]; row < end[1]; row += TILE_HEIGHT) {
        for (int column = first[0]; column < end[0]; column += TILE_WIDTH) {
            set_tile_range(&tile, column, row, end);
            if (is_polygon)
                scan_tile(shape, grid, &tile);
            for (int j = row; j < tile.end[1]; j++)
                for (int i = column; i < tile.end[0]; i++)
                    if (is_polygon ? is_covered(&tile, i, j)
                                   : contains_cell_centre(shape, grid, i, j))
                        visit(user, (size_t)j * (size_t)grid.nx + (size_t)i);
        }
    }
}

// ---- Crossed faces ----

typedef struct FaceSearch {
    const RnShape *shape;
    RnGrid grid;
    int axis; // Direction of the lines of cell centres that are searched.
    RnFaceVisitor *visit;
    void *user;
    const Tile *tile; // of a polygon: only faces with both cells in it are visited
} FaceSearch;

static bool covers_cell(const FaceSearch *search, int i, int j) {
    return search->tile ? is_covered(search->tile, i, j)
                        : contains_cell_centre(search->shape, search->grid, i, j);
}

static void visit_uncovered_face(const FaceSearch *search, int line, int face) {
    const int axis = search->axis, i = axis ? line : face, j = axis ? face : line;
    if (search->tile && (face <= search->tile->first[axis] || face >= search->tile->end[axis]))
        return;
    if ((face == 0 || !covers_cell(search, i - !axis, j - axis)) &&
        (face == get_cell_count(search->grid, axis) || !covers_cell(search, i, j)))
        search->visit(search->user, axis, i, j);
}

// The outline crosses a line of cell centres at `position`, and the interior lies in the direction
// `inward`, 1 or -1. `inward` breaks the tie for a crossing exactly on a centre or on the domain's
// edge.
static void visit_crossing(const FaceSearch *search, int line, double position, double inward) {
    const RnGrid grid = search->grid;
    const double cells =
        (position - grid.origin[search->axis]) / grid.spacing[search->axis] + 1e-6 * inward;
    if (cells > 0 && cells < get_cell_count(grid, search->axis))
        visit_uncovered_face(search, line, (int)(cells + 0.5));
}

// Gets the closed index range of the lines of cell centres that may lie between the transverse
// coordinates a and b.
static void find_lines(const FaceSearch *search, double a, double b, int lines[2]) {
    const RnGrid grid = search->grid;
    const int across = 1 - search->axis;
    for (int k = 0; k < 2; k++) {
        const double cells =
            ((k ? fmax(a, b) : fmin(a, b)) - grid.origin[across]) / grid.spacing[across];
        lines[k] = (int)fmin(fmax(cells, 0), get_cell_count(grid, across) - 1);
    }
}

static void search_ring(const FaceSearch *search, Ring ring) {
    Point *p = ring.points;
    const int along = search->axis, across = 1 - along;
    double area = 0;
    for (int k = 1; k < ring.count - 1; k++)
        area += compute_orientation(p[0], p[k], p[k + 1]);
    const bool is_interior_on_left = (area >= 0) == (ring.index == 0);
    for (int a = 0, b = ring.count - 1, lines[2]; a < ring.count; b = a++) {
        const bool is_entry =
            (p[a][across] < p[b][across]) == (is_interior_on_left == (along == 0));
        find_crossed_lines(search->tile, search->grid, along, p[a], p[b], lines);
        const int end = rn_min_int(lines[1], get_cell_count(search->grid, across));
        double position;
        for (int line = rn_max_int(lines[0], 0); line < end; line++)
            if (find_crossing(p[a], p[b], along, get_cell_centre(search->grid, across, line),
                              &position))
                visit_crossing(search, line, position, is_entry ? 1 : -1);
    }
}

// The tiles overlap by one cell, so that each face has both of its cells in some tile.
static void search_polygon(FaceSearch search) {
    int first[2], last[2];
    if (!find_cell_range(search.shape, search.grid, first, last))
        return;
    Tile tile;
    search.tile = &tile;
    for (int row = first[1] - 1; row < last[1]; row += TILE_HEIGHT - 1) {
        for (int column = first[0] - 1; column < last[0]; column += TILE_WIDTH - 1) {
            set_tile_range(&tile, column, row, (int[]){last[0] + 1, last[1] + 1});
            scan_tile(search.shape, search.grid, &tile);
            for (search.axis = 0; search.axis < 2; search.axis++)
                for (Ring ring = {}; find_next_ring(search.shape, &ring);)
                    search_ring(&search, ring);
        }
    }
}

static void search_box_or_circle(const FaceSearch *search) {
    const RnShape *shape = search->shape;
    const int along = search->axis, across = 1 - along;
    double low, high;
    int lines[2];
    get_axis_bounds(shape, search->grid, across, &low, &high);
    find_lines(search, low, high, lines);
    for (int line = lines[0]; line <= lines[1]; line++) {
        const double coordinate = get_cell_centre(search->grid, across, line);
        double from = shape->min[along], to = shape->max[along];
        if (coordinate < low || coordinate > high)
            continue;
        if (shape->type == RN_SHAPE_CIRCLE) {
            const double offset = coordinate - shape->center[across];
            const double half_chord =
                sqrt(fmax(shape->radius * shape->radius - offset * offset, 0));
            if (half_chord == 0)
                continue;
            from = shape->center[along] - half_chord;
            to = shape->center[along] + half_chord;
        }
        visit_crossing(search, line, from, 1);
        visit_crossing(search, line, to, -1);
    }
}

static void search_mask(const FaceSearch *search) {
    const size_t nx = (size_t)search->grid.nx, count = nx * (size_t)search->grid.ny;
    const int axis = search->axis;
    for (size_t cell = 0; search->shape->mask.count > count && cell < count; cell++) {
        const int index[2] = {(int)(cell % nx), (int)(cell / nx)};
        for (int high = 0; high < 2; high++)
            if ((int)search->shape->mask.values[count + cell] >> (2 * axis + high) & 1)
                visit_uncovered_face(search, index[1 - axis], index[axis] + high);
    }
}

void rn_visit_crossed_faces(const RnShape *shape, RnGrid grid, RnFaceVisitor *visit, void *user) {
    if (shape->type == RN_SHAPE_POLYGON) {
        search_polygon((FaceSearch){shape, grid, .visit = visit, .user = user});
        return;
    }
    for (int axis = 0; axis < 2; axis++) {
        const FaceSearch search = {shape, grid, axis, visit, .user = user};
        if (shape->type == RN_SHAPE_MASK)
            search_mask(&search);
        else
            search_box_or_circle(&search);
    }
}
