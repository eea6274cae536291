// The pressure projection on the composite (two-resolution) grid, against an f64 assembly of A = D
// V^-1 D^T from a list of faces.
#include "support/scenes.h"
#include "support/sparse.h"

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/particles.h"
#include "models/liquid/pressure.h"
#include "simulation/sim.h"

enum {
    NX = 38,
    NY = 12,
    NZ = 14,
    ROW_COUNT = (NY + 1) * (NZ + 1),
    NODE_COUNT = (NX + 1) * ROW_COUNT
};
static const int CELLS[3] = {NX, NY, NZ}, STRIDES[3] = {1, NX + 1, (NX + 1) * (NY + 1)};
static const double SPACING[3] = {1, 0.8, 0.625};

// A fine face has one subface, and a coarse face has four.
typedef struct Face {
    int axis, subface_count, nodes[4];
    double area, volume; // the area of a subface, and the dual volume
} Face;

typedef struct Fixture {
    RnSim *sim;
    RnLiquid *liquid;
    int unknown[NODE_COUNT]; // per cell: its own node, or its coarse cell's first child
    bool is_coarse[NODE_COUNT];
    Face faces[3 * NODE_COUNT];
    int face_count, junction_count;
} Fixture;

typedef struct Velocity3 {
    float components[3][NODE_COUNT];
} Velocity3;

static int get_coordinate(int node, int axis) {
    return node / STRIDES[axis] % (CELLS[axis] + 1);
}

static bool is_cell(int node) {
    return get_coordinate(node, 0) < NX && get_coordinate(node, 1) < NY &&
           get_coordinate(node, 2) < NZ;
}

static void add_face(Fixture *fixture, int node, int axis) {
    const int previous = node - STRIDES[axis], u = (axis + 1) % 3, v = (axis + 2) % 3;
    const int coarse_count = fixture->is_coarse[node] + fixture->is_coarse[previous];
    if (fixture->unknown[node] == fixture->unknown[previous] ||
        (coarse_count && (get_coordinate(node, u) % 2 || get_coordinate(node, v) % 2)))
        return;
    const double area = SPACING[u] * SPACING[v];
    fixture->junction_count += coarse_count == 1;
    fixture->faces[fixture->face_count++] =
        (Face){axis,
               coarse_count ? 4 : 1,
               {node, node + STRIDES[u], node + STRIDES[v], node + STRIDES[u] + STRIDES[v]},
               area,
               area * SPACING[axis] * (coarse_count ? 4 + 2 * coarse_count : 1)};
}

// A sealed tank of coarse cells without gravity, with fine regions inside it and on its walls.
static Fixture *create_fixture(RnContext *context) {
    Fixture *fixture = allocate_for_test(1, sizeof *fixture);
    fixture->sim = start_liquid(
        context,
        "domain: {size: [38, 9.6, 8.75], cells: [38, 12, 14]}\ngravity: 0\ntime: {step: 1}\n"
        "pressure: {tolerance: 1e-6}\nadaptive: on\n"
        "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [38, 9.6, 8.75]}]}\n"
        "adaptivity: {keep_particles: true, regions: [{shape: sphere, center: [9, 5, 4], radius: "
        "1.2},"
        "{shape: sphere, center: [33, 0, 8], radius: 2}, {shape: sphere, center: [17, 7.2, 1.9], "
        "radius: 0.01}]}");
    fixture->liquid = (RnLiquid *)fixture->sim->model;
    const float *coarse_flags = read_dense_values(&fixture->liquid->coarse_blocks,
                                                  fixture->liquid->adaptive.grids.coarse_cells);
    for (int node = 0; node < NODE_COUNT; node++) {
        const int i = get_coordinate(node, 0) / 2, j = get_coordinate(node, 1) / 2,
                  k = get_coordinate(node, 2) / 2;
        fixture->is_coarse[node] =
            is_cell(node) && coarse_flags[i + (NX / 2 + 1) * (j + (NY / 2 + 1) * k)] != 0;
        fixture->unknown[node] =
            fixture->is_coarse[node] ? 2 * (i + j * STRIDES[1] + k * STRIDES[2]) : node;
    }
    for (int k = 0; k < 3 * NODE_COUNT; k++)
        if (is_cell(k / 3) && get_coordinate(k / 3, k % 3) > 0)
            add_face(fixture, k / 3, k % 3);
    assert_below(100, fixture->junction_count);
    assert_int_equal(get_diagnostic(fixture->sim, "junctions"), fixture->junction_count);
    return fixture;
}

static const Velocity3 *project_velocity(Fixture *fixture, const Velocity3 *velocity) {
    RnLiquid *liquid = fixture->liquid;
    rn_clear_sparse_field(&liquid->blocks, &liquid->pressure);
    rn_clear_sparse_field(&liquid->blocks, &liquid->displacement);
    rn_evaluate_refinement_criteria(liquid, 0);
    rn_advect_particles(liquid, 0, 0);
    rn_sort_particles(&liquid->particles, 0);
    rn_transfer_particles_to_grid(liquid, 0);
    rn_reorder_particles(&liquid->particles);
    write_dense_values(&liquid->blocks, &liquid->new_velocity, velocity);
    rn_update_coarse_velocity(liquid, 0, 1);
    rn_classify_cells(liquid, 1, (RnClassifyOptions){0});
    rn_project_liquid(liquid, 1, false);
    rn_extrapolate_velocity(liquid, 1);
    return read_dense_values(&liquid->blocks, liquid->velocity);
}

// The subfaces of a coarse face get the same velocity.
static const Velocity3 *create_random_velocity(const Fixture *fixture) {
    Velocity3 *velocity = allocate_for_test(1, sizeof *velocity);
    for (int k = 0; k < 3 * NODE_COUNT; k++)
        velocity->components[k % 3][k / 3] = (float)generate_noise();
    for (const Face *face = fixture->faces; face < fixture->faces + fixture->face_count; face++)
        for (int subface = 1; subface < face->subface_count; subface++)
            velocity->components[face->axis][face->nodes[subface]] =
                velocity->components[face->axis][face->nodes[0]];
    return velocity;
}

static double *restrict_to_faces(const Fixture *fixture, const Velocity3 *velocity) {
    double *u = allocate_for_test((size_t)fixture->face_count, sizeof *u);
    for (int f = 0; f < fixture->face_count; f++)
        for (int subface = 0; subface < fixture->faces[f].subface_count; subface++)
            u[f] += velocity->components[fixture->faces[f].axis][fixture->faces[f].nodes[subface]] /
                    (double)fixture->faces[f].subface_count;
    return u;
}

// D u: the net volume flux out of each unknown.
static void compute_outflow(const Fixture *fixture, const double *u, double *outflow) {
    memset(outflow, 0, NODE_COUNT * sizeof *outflow);
    for (const Face *face = fixture->faces; face < fixture->faces + fixture->face_count; face++)
        for (int subface = 0; subface < face->subface_count; subface++) {
            outflow[fixture->unknown[face->nodes[subface]]] -=
                face->area * u[face - fixture->faces];
            outflow[fixture->unknown[face->nodes[subface] - STRIDES[face->axis]]] +=
                face->area * u[face - fixture->faces];
        }
}

// -V^-1 D^T p
static void compute_gradient(const Fixture *fixture, const double *p, double *gradient) {
    for (const Face *face = fixture->faces; face < fixture->faces + fixture->face_count; face++) {
        double sum = 0;
        for (int subface = 0; subface < face->subface_count; subface++)
            sum += p[fixture->unknown[face->nodes[subface]]] -
                   p[fixture->unknown[face->nodes[subface] - STRIDES[face->axis]]];
        gradient[face - fixture->faces] = face->area * sum / face->volume;
    }
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int k = 0; k < NODE_COUNT; k++)
        sum += a[k] * b[k];
    return sum;
}

// Unpreconditioned conjugate gradients, in place.
static void project_in_f64(const Fixture *fixture, double *u) {
    double *r = allocate_for_test(NODE_COUNT, sizeof *r),
           *p = allocate_for_test(NODE_COUNT, sizeof *p),
           *operator_result = allocate_for_test(NODE_COUNT, sizeof *p);
    double *gradient = allocate_for_test((size_t)fixture->face_count, sizeof *gradient),
           previous_square = INFINITY;
    for (compute_outflow(fixture, u, r); dot(r, r) > 1e-20; compute_outflow(fixture, u, r)) {
        const double square = dot(r, r);
        for (int k = 0; k < NODE_COUNT; k++)
            p[k] = r[k] + square / previous_square * p[k];
        compute_gradient(fixture, p, gradient);
        compute_outflow(fixture, gradient, operator_result);
        const double alpha = square / dot(p, operator_result);
        for (int f = 0; f < fixture->face_count; f++)
            u[f] -= alpha * gradient[f];
        previous_square = square;
    }
}

static double compute_inner_product(const Fixture *fixture, const Velocity3 *a,
                                    const Velocity3 *b) {
    const double *u = restrict_to_faces(fixture, a), *v = restrict_to_faces(fixture, b);
    double sum = 0;
    for (int f = 0; f < fixture->face_count; f++)
        sum += fixture->faces[f].volume * u[f] * v[f];
    return sum;
}

static void test_composite_projection_matches_f64_reference(void **state) {
    Fixture *fixture = create_fixture(get_test_context(state));
    const Velocity3 *before = create_random_velocity(fixture),
                    *after = project_velocity(fixture, before);
    double *expected = restrict_to_faces(fixture, before);
    project_in_f64(fixture, expected);
    const double *actual = restrict_to_faces(fixture, after);
    for (int f = 0; f < fixture->face_count; f++)
        assert_near(actual[f], expected[f], 1e-4);
    assert_below(get_diagnostic(fixture->sim, "iterations"), 15);

    // So prolongation has preserved each coarse face's flux. It must also be divergence-free in
    // every fine cell.
    for (int node = 0; node < NODE_COUNT; node++) {
        double divergence = 0;
        for (int axis = 0; axis < 3 && is_cell(node); axis++)
            divergence +=
                (after->components[axis][node + STRIDES[axis]] - after->components[axis][node]) /
                SPACING[axis];
        assert_near(divergence, 0, 2e-5);
    }
    rn_sim_destroy(fixture->sim);
}

// P = 1 - G A^-1 D is self-adjoint only if G is the adjoint of D and A is symmetric, and it reduces
// the energy only if A is positive definite.
static void test_composite_projection_is_orthogonal(void **state) {
    Fixture *fixture = create_fixture(get_test_context(state));
    const Velocity3 *a = create_random_velocity(fixture), *b = create_random_velocity(fixture),
                    *pa = project_velocity(fixture, a), *pb = project_velocity(fixture, b);
    const double scale = compute_inner_product(fixture, a, a);
    assert_near(compute_inner_product(fixture, pa, b) / scale,
                compute_inner_product(fixture, a, pb) / scale, 1e-6);
    assert_near(compute_inner_product(fixture, pa, pa) / scale,
                compute_inner_product(fixture, a, pa) / scale, 1e-5);
    assert_below(compute_inner_product(fixture, pa, pa), 0.8 * scale);
    const Velocity3 *reprojected = project_velocity(fixture, pa);
    assert_near(compute_inner_product(fixture, reprojected, reprojected) /
                    compute_inner_product(fixture, pa, pa),
                1, 1e-6);
    rn_sim_destroy(fixture->sim);
}

static void test_uniform_acceleration_gives_affine_pressure(void **state) {
    static const double acceleration[3] = {0.3, -1, 0.6};
    Fixture *fixture = create_fixture(get_test_context(state));
    Velocity3 *velocity = allocate_for_test(1, sizeof *velocity);
    for (int k = 0; k < 3 * NODE_COUNT; k++)
        velocity->components[k % 3][k / 3] = (float)acceleration[k % 3];
    const Velocity3 *after = project_velocity(fixture, velocity);
    const float *pressure = read_dense_values(&fixture->liquid->blocks, fixture->liquid->pressure);
    for (int node = 0; node < NODE_COUNT; node++) {
        double expected_difference = 0;
        for (int axis = 0; axis < 3 && is_cell(node); axis++) {
            assert_near(after->components[axis][node], 0.0, 1e-4);
            expected_difference += acceleration[axis] * SPACING[axis] * get_coordinate(node, axis);
        }
        if (is_cell(node))
            assert_near((pressure[node] - pressure[0]) / 1000, expected_difference, 1e-3);
    }
    rn_sim_destroy(fixture->sim);
}

static const double VELOCITY_GRADIENT[3][3] = {
    {0.1, -0.7, 0.2}, {0.5, 0.3, -0.4}, {-0.1, 0.9, -0.4}};

// Uploads it to the fine faces, and restricts it to the coarse faces' old velocity.
static const Velocity3 *set_affine_velocity(RnLiquid *liquid) {
    Velocity3 *velocity = allocate_for_test(1, sizeof *velocity);
    for (int k = 0; k < 9 * NODE_COUNT; k++)
        velocity->components[k % 3][k / 9] +=
            (float)(VELOCITY_GRADIENT[k % 3][k / 3 % 3] * SPACING[k / 3 % 3] *
                    (get_coordinate(k / 9, k / 3 % 3) + 0.5 * (k % 3 != k / 3 % 3)));
    write_dense_values(&liquid->blocks, &liquid->velocity, velocity);
    rn_evaluate_refinement_criteria(liquid, 0);
    return velocity;
}

// An affine field, checked away from the walls that it would cross. Particles sample the fine
// faces.
static void test_prolongation_preserves_affine_velocity(void **state) {

    Fixture *fixture = create_fixture(get_test_context(state));
    RnLiquid *liquid = fixture->liquid;
    const Velocity3 *velocity = set_affine_velocity(liquid);
    rn_restore_coarse_velocity(liquid); // restricts it to the coarse faces
    Velocity3 *masked = allocate_for_test(1, sizeof *masked);
    for (int k = 3 * STRIDES[2]; k < 3 * NODE_COUNT; k++)
        if (!fixture->is_coarse[k / 3] || !fixture->is_coarse[k / 3 - STRIDES[k % 3]])
            masked->components[k % 3][k / 3] = velocity->components[k % 3][k / 3];
    write_dense_values(&liquid->blocks, &liquid->velocity, masked);
    rn_prolong_velocity(liquid);
    const Velocity3 *actual = read_dense_values(&liquid->blocks, liquid->velocity);
    for (int k = 0; k < 3 * NODE_COUNT; k++) {
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++)
            is_inside = is_inside && get_coordinate(k / 3, axis) >= 2 &&
                        get_coordinate(k / 3, axis) < CELLS[axis] - 2;
        if (is_inside)
            assert_near((double)actual->components[k % 3][k / 3],
                        velocity->components[k % 3][k / 3], 2e-5);
    }
    rn_sim_destroy(fixture->sim);
}

// With u = G x, the velocity at the departure point x - dt u is G x - dt G G x.
static void test_coarse_advection_is_exact_for_affine_velocity(void **state) {
    enum { COARSE_NODE_COUNT = (NX / 2 + 1) * (NY / 2 + 1) * (NZ / 2 + 1) };
    const double dt = 0.02;
    Fixture *fixture = create_fixture(get_test_context(state));
    RnLiquid *liquid = fixture->liquid;
    set_affine_velocity(liquid);
    rn_clear_sparse_field(&liquid->blocks, &liquid->new_velocity); // no particles
    rn_update_coarse_velocity(liquid, dt, 0);
    const float *actual =
        read_dense_values(&liquid->coarse_blocks, liquid->adaptive.grids.coarse_state);
    int checked_count = 0;
    for (int k = 0; k < 3 * COARSE_NODE_COUNT; k++) {
        const int component = k / COARSE_NODE_COUNT;
        double position[3], expected = 0;
        bool is_inside = true;
        int node = 0;
        for (int axis = 0, rest = k; axis < 3; rest /= CELLS[axis++] / 2 + 1) {
            const int index = 2 * (rest % (CELLS[axis] / 2 + 1));
            is_inside = is_inside && index >= 2 && index < CELLS[axis] - 2;
            position[axis] = SPACING[axis] * (index + (axis != component));
            node += index * STRIDES[axis];
        }
        if (!is_inside || !fixture->is_coarse[node])
            continue;
        for (int axis = 0; axis < 3; axis++) {
            const double *row = VELOCITY_GRADIENT[axis];
            const double speed = row[0] * position[0] + row[1] * position[1] + row[2] * position[2];
            expected += VELOCITY_GRADIENT[component][axis] * (position[axis] - dt * speed);
        }
        assert_near((double)actual[COARSE_VELOCITY * COARSE_NODE_COUNT + k], expected, 2e-5);
        checked_count++;
    }
    assert_true(checked_count > 100);
    rn_sim_destroy(fixture->sim);
}

static void test_audit_detects_inconsistent_coarse_flux(void **state) {
    RnContext *context = get_test_context(state);
    Fixture *fixture = create_fixture(context);
    fixture->liquid->def.adaptivity.audit = true;
    project_velocity(fixture, create_random_velocity(fixture));
    rn_invalidate_state(fixture->sim);
    assert_ok(context, rn_wait(fixture->sim));
    const Field coarse_fields = fixture->liquid->adaptive.grids.coarse_state;
    const int word = coarse_fields.origin + COARSE_VELOCITY * coarse_fields.channel_stride + 12 +
                     (2 + 3 * (NY / 2 + 1)) * coarse_fields.pitch;
    rn_write_words(fixture->liquid->model.device, coarse_fields.data, (size_t)word, &(float){3}, 1);
    rn_prolong_velocity(fixture->liquid);
    rn_invalidate_state(fixture->sim);
    assert_error(context, rn_wait(fixture->sim), RN_DIVERGED, "step 1; \"adaptivity.audit\"");
    rn_sim_destroy(fixture->sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_composite_projection_matches_f64_reference),
        ON_CPU(test_composite_projection_is_orthogonal),
        ON_CPU(test_uniform_acceleration_gives_affine_pressure),
        ON_BOTH(test_prolongation_preserves_affine_velocity),
        ON_CPU(test_coarse_advection_is_exact_for_affine_velocity),
        ON_CPU(test_audit_detects_inconsistent_coarse_flux),
    };
    return RUN_TESTS(tests);
}
