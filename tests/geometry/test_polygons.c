// Scan conversion of polygons, against a point-in-polygon test of every cell.
#include "support/fixture.h"

#include "geometry/shapes.h"

// More than one tile along each axis.
enum { NX = 2100, NY = 135, POINT_COUNT = 12 };

static const RnGrid GRID = {NX, NY, {-3, 1000}, {0.5, 4}};

typedef struct Marks {
    bool cells[NY][NX], faces[2][NY + 1][NX + 1];
} Marks;

static void mark_cell(void *user, size_t cell) {
    bool *is_marked = &((Marks *)user)->cells[cell / NX][cell % NX];
    assert_false(*is_marked);
    *is_marked = true;
}

static void mark_face(void *user, int axis, int i, int j) {
    ((Marks *)user)->faces[axis][j][i] = true;
}

static void get_centre(int i, int j, double centre[2]) {
    centre[0] = GRID.origin[0] + (i + 0.5) * GRID.spacing[0];
    centre[1] = GRID.origin[1] + (j + 0.5) * GRID.spacing[1];
}

// Whether an edge of a ring of `count` points intersects the segment from a to b.
static bool crosses_ring(const double (*points)[2], int count, const double a[2],
                         const double b[2]) {
    for (int k = 0; k < count; k++) {
        const double *p = points[k], *q = points[(k + 1) % count];
        const double determinant = (b[0] - a[0]) * (q[1] - p[1]) - (b[1] - a[1]) * (q[0] - p[0]);
        const double s =
            ((p[0] - a[0]) * (q[1] - p[1]) - (p[1] - a[1]) * (q[0] - p[0])) / determinant;
        const double t =
            ((p[0] - a[0]) * (b[1] - a[1]) - (p[1] - a[1]) * (b[0] - a[0])) / determinant;
        if (s > 0 && s < 1 && t > 0 && t < 1)
            return true;
    }
    return false;
}

// The rings cross themselves and the edges of the domain, and the last one has no area.
static void test_scan_matches_point_queries(void **) {
    static const int ring_sizes[] = {7, 3, 2};
    double points[POINT_COUNT][2];
    for (int k = 0; k < POINT_COUNT; k++) {
        points[k][0] = 520 + 700 * generate_noise();
        points[k][1] = 1270 + 350 * generate_noise();
    }
    memcpy(points[10], (double[][2]){{-10.01, 1003.3}, {1100.02, 1533.1}}, 2 * sizeof *points);
    const RnShape shape = {RN_SHAPE_POLYGON, .points = {*points, POINT_COUNT},
                           .ring_sizes = ring_sizes, .ring_count = COUNT(ring_sizes)};
    Marks *marks = allocate_for_test(1, sizeof *marks);
    rn_visit_cells(&shape, GRID, mark_cell, marks);
    rn_visit_crossed_faces(&shape, GRID, mark_face, marks);
    int face_count = 0;
    for (int cell = 0; cell < NX * NY; cell++) {
        const int i = cell % NX, j = cell / NX;
        double centre[2], neighbour[2];
        get_centre(i, j, centre);
        assert_int_equal(marks->cells[j][i], rn_shape_contains(&shape, GRID, centre));
        for (int axis = 0; axis < 2 && i && j; axis++) {
            get_centre(i - !axis, j - axis, neighbour);
            const bool is_blocked = !marks->cells[j][i] && !marks->cells[j - axis][i - !axis] &&
                                    (crosses_ring(points, 7, neighbour, centre) ||
                                     crosses_ring(points + 7, 3, neighbour, centre) ||
                                     crosses_ring(points + 10, 2, neighbour, centre));
            assert_int_equal(marks->faces[axis][j][i], is_blocked);
            face_count += is_blocked;
        }
    }
    assert_true(face_count > NY);
}

static void test_ring_sizes_must_match_points(void **state) {
    RnContext *context = get_test_context(state);
    const RnShape shape = {RN_SHAPE_POLYGON, .points = {(double[8]){}, 4},
                           .ring_sizes = (int[]){3, 3}, .ring_count = 2};
    assert_error(context, rn_check_shape(context, "solids.0", &shape, GRID), RN_INVALID,
                 "add up to 6, expected its 4 points");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_scan_matches_point_queries),
        ON_CPU(test_ring_sizes_must_match_points),
    };
    return RUN_TESTS(tests);
}
