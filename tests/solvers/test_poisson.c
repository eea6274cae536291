#include "support/device.h"
#include "support/reference.h"

#include "grid/fields.h"
#include "solvers/fft/poisson.h"

#define P RN_POISSON_PERIODIC
#define C RN_POISSON_NEUMANN
#define O RN_POISSON_DIRICHLET
static const RnPoissonBoundary AXIS_BOUNDARIES[5][2] = {{P, P}, {C, C}, {O, O}, {C, O}, {O, C}};
#undef P
#undef C
#undef O

enum { PERIODIC, NEUMANN, DIRICHLET, NEUMANN_DIRICHLET, DIRICHLET_NEUMANN, KIND_COUNT };

typedef struct Box {
    int cells[2], kinds[2];
    double spacing[2]; // the smaller is 1
} Box;

// Both components have one more entry than there are cells, along both axes.
static Velocity create_random_faces(Box box) {
    const int nx = box.cells[0], ny = box.cells[1];
    const Velocity w = {allocate_plane(nx + 1, ny + 1), allocate_plane(nx + 1, ny + 1),
                        box.spacing[0], box.spacing[1]};
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) = i == nx && box.kinds[0] == PERIODIC
                                            ? *get_periodic_cell(w.u, 0, j)
                                            : (float)generate_noise();
        *get_periodic_cell(w.v, i, j) = j == ny && box.kinds[1] == PERIODIC
                                            ? *get_periodic_cell(w.v, i, 0)
                                            : (float)generate_noise();
    }
    return w;
}

static void write_faces(RnDevice *device, Field field, int channel, Plane faces) {
    float *row = allocate_for_test((size_t)faces.nx, sizeof *row);
    for (int j = 0; j < faces.ny; j++) {
        for (int i = 0; i < faces.nx; i++)
            row[i] = (float)*get_periodic_cell(faces, i, j);
        const int first = field.origin + channel * field.channel_stride + j * field.pitch;
        rn_write_words(device, field.data, (size_t)first, row, faces.nx);
    }
}

typedef struct Readback {
    Field field;
    Plane cells;
} Readback;

static void copy_cells(void *user, const float *words) {
    const Readback *readback = user;
    assert_non_null(words);
    const Field field = readback->field;
    FOR_EACH_CELL(readback->cells, i, j) {
        // Reads the first cells of a periodic axis from their ghost copies, to check those too.
        const int column = i == 0 && (field.periodic_axes & PERIODIC_X) ? field.nx : i;
        const int row = j == 0 && (field.periodic_axes & PERIODIC_Y) ? field.ny : j;
        *get_periodic_cell(readback->cells, i, j) = rn_get_field_row(field, words, 0, row)[column];
    }
}

static Plane read_cells(RnDevice *device, Field field) {
    Readback readback = {field, allocate_plane(field.nx, field.ny)};
    device->ops->read(device, field.data, (size_t)field.origin, rn_count_field_words(field),
                      copy_cells, &readback);
    device->ops->poll(device, true);
    assert_ok(device->context, rn_get_device_status(device));
    return readback.cells;
}

static Plane solve_box(RnDevice *device, Box box, Velocity w) {
    const int nx = box.cells[0], ny = box.cells[1];
    const RnPoissonBoundary *x = AXIS_BOUNDARIES[box.kinds[0]], *y = AXIS_BOUNDARIES[box.kinds[1]];
    const int periodic_axes =
        (box.kinds[0] == PERIODIC) * PERIODIC_X | (box.kinds[1] == PERIODIC) * PERIODIC_Y;
    RnStorage storage = {.device = device};
    RnPoisson poisson;
    Field velocity, potential;
    rn_reserve_field(&storage, &velocity, nx, ny, 2, periodic_axes);
    rn_reserve_field(&storage, &potential, nx, ny, 1, periodic_axes);
    rn_reserve_poisson(&poisson, box.cells, box.spacing,
                       (RnPoissonBoundary[]){x[0], x[1], y[0], y[1]}, &storage);
    assert_ok(device->context, rn_storage_allocate(&storage));
    assert_ok(device->context, rn_upload_poisson_tables(&poisson));

    write_faces(device, velocity, 0, w.u);
    write_faces(device, velocity, 1, w.v);
    for (int repeat = 0; repeat < 2; repeat++) // a solve must not depend on the previous one
        rn_solve_poisson(&poisson, velocity, 0, potential);
    const Plane cells = read_cells(device, potential);
    rn_storage_release(&storage);
    return cells;
}

// The value at the cell after (i, j) along an axis, in `direction` -1 or 1, which may be a ghost.
static double get_neighbour_value(Box box, Plane phi, int i, int j, int axis, int direction) {
    const int next = (axis ? j : i) + direction;
    const RnPoissonBoundary boundary = AXIS_BOUNDARIES[box.kinds[axis]][direction > 0];
    if ((next >= 0 && next < box.cells[axis]) || boundary == RN_POISSON_PERIODIC)
        return axis ? *get_periodic_cell(phi, i, next) : *get_periodic_cell(phi, next, j);
    return boundary == RN_POISSON_DIRICHLET ? -*get_periodic_cell(phi, i, j)
                                            : *get_periodic_cell(phi, i, j);
}

static double apply_laplacian(Box box, Plane phi, int i, int j) {
    double sum = 0;
    for (int axis = 0; axis < 2; axis++)
        sum += (get_neighbour_value(box, phi, i, j, axis, -1) +
                get_neighbour_value(box, phi, i, j, axis, 1) - 2 * *get_periodic_cell(phi, i, j)) /
               (box.spacing[axis] * box.spacing[axis]);
    return sum;
}

static void check_box(RnDevice *device, Box box) {
    const Velocity w = create_random_faces(box);
    const Plane phi = solve_box(device, box, w), residual = allocate_plane(phi.nx, phi.ny);
    FOR_EACH_CELL(phi, i, j) {
        *get_periodic_cell(residual, i, j) =
            apply_laplacian(box, phi, i, j) -
            (*get_periodic_cell(w.u, i + 1, j) - *get_periodic_cell(w.u, i, j)) / w.hx -
            (*get_periodic_cell(w.v, i, j + 1) - *get_periodic_cell(w.v, i, j)) / w.hy;
    }
    // Without a Dirichlet boundary, no potential removes the mean of the divergence.
    const bool is_singular = box.kinds[0] <= NEUMANN && box.kinds[1] <= NEUMANN;
    const double mean_residual = is_singular ? compute_mean(residual) : 0;
    FOR_EACH_CELL(phi, i, j) {
        *get_periodic_cell(residual, i, j) -= mean_residual;
    }
    // The face values are of order 1, and the operator amplifies the rounding error of phi.
    const double error = compute_rms(residual) / (1 + compute_rms(phi));
    const double offset = is_singular ? fabs(compute_mean(phi)) / compute_rms(phi) : 0;
    if (!(error < 1.5e-6 && offset < 3e-7))
        fail_msg("%d x %d with ends %d and %d: residual %g, mean %g", phi.nx, phi.ny, box.kinds[0],
                 box.kinds[1], error, offset);
}

// The neighbour of index `own` in `direction`, as a combination of the values along its line.
static double get_helmholtz_neighbour(Plane x, RnPoissonBoundary boundary, int i, int j, int axis,
                                      int direction) {
    const int next = (axis ? j : i) + direction, count = axis ? x.ny : x.nx;
    const int di = direction * !axis, dj = direction * axis;
    const double own = *get_periodic_cell(x, i, j);
    if ((next >= 0 && next < count) || boundary == RN_POISSON_PERIODIC)
        return *get_periodic_cell(x, i + di, j + dj);
    if (boundary == RN_POISSON_QUADRATIC)
        return *get_periodic_cell(x, i - di, j - dj) / 3 - 2 * own;
    return boundary == RN_POISSON_FACE ? 0 : boundary == RN_POISSON_NEUMANN ? own : -own;
}

// Returns whether the device supports the boundaries.
static bool check_helmholtz(RnDevice *device, const int cells[2],
                            const RnPoissonBoundary boundaries[4]) {
    const double spacing[2] = {0.5, 0.7}, diffusion = 3;
    RnStorage storage = {.device = device};
    RnPoisson poisson;
    if (!rn_reserve_poisson(&poisson, cells, spacing, boundaries, &storage))
        return false;
    Field field;
    rn_reserve_field(&storage, &field, cells[0], cells[1], 1, 0);
    assert_ok(device->context, rn_storage_allocate(&storage));
    assert_ok(device->context, rn_upload_poisson_tables(&poisson));
    const Plane source = allocate_plane(cells[0], cells[1]);
    FOR_EACH_CELL(source, i, j)
        *get_periodic_cell(source, i, j) = (float)(1 + generate_noise());
    write_faces(device, field, 0, source);
    rn_solve_helmholtz(&poisson, field, diffusion);
    const Plane x = read_cells(device, field);
    rn_storage_release(&storage);

    FOR_EACH_CELL(x, i, j) {
        const double own = *get_periodic_cell(x, i, j);
        double residual = own - *get_periodic_cell(source, i, j);
        for (int side = 0; side < 4; side++)
            residual -=
                diffusion / pow(spacing[side / 2], 2) *
                (get_helmholtz_neighbour(x, boundaries[side], i, j, side / 2, side % 2 * 2 - 1) -
                 own);
        const bool is_prescribed = (i == 0 && boundaries[0] == RN_POISSON_FACE) ||
                                   (j == 0 && boundaries[2] == RN_POISSON_FACE);
        assert_below(fabs(is_prescribed ? own : residual), 1e-4);
    }
    return true;
}

static void test_helmholtz_solves_every_supported_boundary_combination(void **state) {
    static const RnPoissonBoundary ends[][2] = {
        {RN_POISSON_PERIODIC, RN_POISSON_PERIODIC},   {RN_POISSON_DIRICHLET, RN_POISSON_NEUMANN},
        {RN_POISSON_FACE, RN_POISSON_FACE},           {RN_POISSON_QUADRATIC, RN_POISSON_NEUMANN},
        {RN_POISSON_DIRICHLET, RN_POISSON_QUADRATIC}, {RN_POISSON_NEUMANN, RN_POISSON_NEUMANN}};
    static const int grids[][2] = {{40, 27}, {67, 12}};
    RnDevice *device = get_test_device(get_test_context(state));
    const bool is_cpu = *state == &cpu_backend;
    for (int k = 0; k < (is_cpu ? COUNT(grids) : 1); k++) {
        for (int combination = 0; combination < (is_cpu ? 36 : 9); combination++) {
            const int x = combination % 6, y = combination / 6;
            const bool is_plain = x % 5 < 2 && y % 5 < 2,
                       has_conflict = (x == 2 && y == 2) || (x >= 3 && x < 5 && y >= 3 && y < 5);
            assert_int_equal(check_helmholtz(device, grids[k],
                                             (RnPoissonBoundary[]){ends[x][0], ends[x][1],
                                                                   ends[y][0], ends[y][1]}),
                             is_cpu ? !has_conflict : is_plain);
        }
    }
}

static void test_poisson_solves_every_boundary_combination(void **state) {
    const Box grids[] = {
        {{4, 4}, .spacing = {1, 1}},    {{5, 7}, .spacing = {1, 1}},
        {{64, 48}, .spacing = {1, 1}},  {{45, 50}, .spacing = {1, 3}},
        {{61, 37}, .spacing = {10, 1}}, {{88, 82}, .spacing = {1, 1.01}},
        {{67, 18}, .spacing = {1, 2}}, // transposed
    };
    for (int k = 0; k < COUNT(grids); k++) {
        Box box = grids[k];
        for (box.kinds[0] = 0; box.kinds[0] < KIND_COUNT; box.kinds[0]++)
            for (box.kinds[1] = 0; box.kinds[1] < KIND_COUNT; box.kinds[1]++)
                check_box(get_test_device(get_test_context(state)), box);
    }
}

static void test_poisson_solves_each_boundary_kind_on_each_axis(void **state) {
    const Box boxes[] = {
        {{64, 48}, {NEUMANN, NEUMANN}, {1, 1}},
        {{22, 41}, {NEUMANN_DIRICHLET, DIRICHLET}, {1, 2}},
        {{45, 20}, {DIRICHLET_NEUMANN, PERIODIC}, {3, 1}},
        {{30, 7}, {PERIODIC, NEUMANN_DIRICHLET}, {1, 1}},
        {{13, 16}, {DIRICHLET, DIRICHLET_NEUMANN}, {1, 1}},
    };
    for (int k = 0; k < COUNT(boxes); k++)
        check_box(get_test_device(get_test_context(state)), boxes[k]);
}

static void test_poisson_solves_every_length_up_to_70(void **state) {
    for (int n = 4; n <= 70; n++) {
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            check_box(get_test_device(get_test_context(state)),
                      (Box){{n, 6}, {kind, NEUMANN}, {1, 1}});
            check_box(get_test_device(get_test_context(state)),
                      (Box){{5, n}, {NEUMANN, kind}, {1, 1}});
        }
    }
}

// These exceed a GPU's workgroup memory.
static void test_poisson_solves_longest_grids(void **state) {
    check_box(get_test_device(get_test_context(state)),
              (Box){{8192, 4}, {NEUMANN_DIRICHLET, NEUMANN}, {1, 1}});
    check_box(get_test_device(get_test_context(state)),
              (Box){{4, 8191}, {NEUMANN, NEUMANN}, {1, 1}});
}

// The CPU uses tridiagonal elimination along y, except for the flattest cells.
static void test_poisson_solves_any_aspect_ratio(void **state) {
    const double widths[] = {1e-4, 0.01, 100, 200, 1e4};
    for (int k = 0; k < COUNT(widths); k++) {
        const double unit = fmin(widths[k], 1);
        for (int combination = 0; combination < KIND_COUNT * KIND_COUNT; combination++)
            check_box(get_test_device(get_test_context(state)),
                      (Box){{96, 67 + combination % 2},
                            {combination / KIND_COUNT, combination % KIND_COUNT},
                            {widths[k] / unit, 1 / unit}});
    }
}

static void test_poisson_is_bitwise_independent_of_lanes_and_threads(void **state) {
    for (int combination = 0; combination < KIND_COUNT * KIND_COUNT; combination++) {
        const Box box = {{combination % 2 ? 150 : 131, 139 + combination % 3},
                         {combination / KIND_COUNT, combination % KIND_COUNT},
                         {1, 2}};
        const Velocity w = create_random_faces(box);
        const Plane expected = solve_box(get_test_device(get_test_context(state)), box, w);
        for (int lanes = 4; lanes <= get_test_device(get_test_context(state))->lanes; lanes *= 2) {
            const RnContextDef def = {.lanes = lanes, .threads = 1 + 8 / lanes};
            RnContext *context;
            assert_int_equal(rn_context_create(&def, &context), RN_OK);
            assert_memory_equal(solve_box(context->cpu, box, w).values, expected.values,
                                sizeof(double) * (size_t)expected.nx * (size_t)expected.ny);
            rn_context_destroy(context);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_poisson_solves_every_boundary_combination),
        ON_BOTH(test_poisson_solves_each_boundary_kind_on_each_axis),
        ON_CPU(test_poisson_solves_every_length_up_to_70),
        ON_BOTH(test_helmholtz_solves_every_supported_boundary_combination),
        ON_BOTH(test_poisson_solves_longest_grids),
        ON_CPU(test_poisson_solves_any_aspect_ratio),
        ON_CPU(test_poisson_is_bitwise_independent_of_lanes_and_threads),
    };
    return RUN_TESTS(tests);
}
