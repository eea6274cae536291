// The liquid's meshes: their topology, attributes and volume.
#include "support/mesh.h"

#include "models/liquid/surface/mesh_cases.h"

// Triangulates two adjacent cubes with every combination of signs, and the air around them.
static void test_every_pair_of_cube_cases_is_watertight(void **) {
    enum { SIDE = 5, NODE_COUNT = SIDE * SIDE * SIDE };
    static RnCubeCase cases[RN_CUBE_CASE_COUNT];
    for (int inside = 0; inside < RN_CUBE_CASE_COUNT; inside++)
        cases[inside] = rn_compute_cube_case(inside);
    for (int signs = 1; signs < 1 << 12; signs++) {
        const int strides[3] = {1, SIDE, SIDE * SIDE}, axis = signs % 3;
        int corner_offsets[8];
        bool is_inside[2 * NODE_COUNT] = {};
        for (int k = 0; k < 8; k++)
            corner_offsets[k] = k % 2 + k / 2 % 2 * strides[1] + k / 4 * strides[2];
        for (int k = 0; k < 12; k++)
            is_inside[corner_offsets[7] + k / 4 * strides[axis] + k % 2 * strides[(axis + 1) % 3] +
                      k / 2 % 2 * strides[(axis + 2) % 3]] = signs >> k & 1;
        uint32_t triangles[3 * RN_MAX_CUBE_TRIANGLES * NODE_COUNT];
        size_t index_count = 0;
        for (int node = 0; node < NODE_COUNT; node++) {
            int inside = 0;
            for (int k = 0; k < 8; k++)
                inside |= is_inside[node + corner_offsets[k]] << k;
            for (int k = 0; k < 3 * cases[inside].count; k++) {
                const int edge = cases[inside].edges[k / 3][k % 3];
                triangles[index_count++] =
                    (uint32_t)(3 * (node + corner_offsets[edge / 3]) + edge % 3);
            }
        }
        const RnMesh mesh = {.vertex_count = (size_t)3 * NODE_COUNT,
                             .triangle_count = index_count / 3,
                             .triangles = triangles};
        assert_true(index_count >= 24);
        assert_int_equal(count_boundary_edges(&mesh), 0);
    }
}

static void test_sphere_mesh_has_volume_normals_and_velocity(void **state) {
    const double centre[3] = {2.5, -0.5, 0.5}, velocity[3] = {1, -2, 3}, radius = 0.35;
    RnSim *sim =
        start_liquid(get_test_context(state),
                     "domain: {size: [1, 1, 1], cells: [32, 28, 36], origin: [2, -1, 0]}\n"
                     "gravity: 0\ninitial: {liquid: [{shape: sphere, center: [2.5, -0.5, 0.5], "
                     "radius: 0.35, velocity: [1, -2, 3]}]}");
    RnMesh mesh = extract_closed_mesh(get_test_context(state), sim);
    assert_near(compute_mesh_volume(&mesh) / get_diagnostic(sim, "volume"), 1, 0.02);
    // Euler characteristic of one sphere.
    assert_int_equal(2 * mesh.vertex_count - mesh.triangle_count, 4);
    rn_sim_destroy(sim);
    for (size_t k = 0; k < 3 * mesh.vertex_count; k += 3) {
        double squared = 0, outward = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double offset = mesh.positions[k + axis] - centre[axis];
            squared += offset * offset;
            outward += offset / radius * mesh.normals[k + axis];
            assert_near(mesh.velocities[k + axis], velocity[axis], 1e-3);
        }
        assert_near(sqrt(squared), radius, 0.015);
        assert_near(outward, 1, 0.2);
    }
    rn_mesh_release(get_test_context(state), &mesh);
}

static void test_mesh_excludes_solids_and_preserves_volume(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     "domain: {size: [1, 1, 0.75], cells: [24, 24, 18]}\n"
                     "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.7, 0.7, 0.75]}]}\n"
                     "solids: [{shape: sphere, center: [0.35, 0.3, 0.375], radius: 0.2}]");
    for (int k = 0; k < 3; k++) {
        run_to(sim, 0.15 * k);
        const double max_speed = get_diagnostic(sim, "max_speed");
        RnMesh mesh = extract_closed_mesh(get_test_context(state), sim);
        assert_near(compute_mesh_volume(&mesh) / get_diagnostic(sim, "volume"), 1, 0.02);
        for (size_t index = 0; index < 3 * mesh.vertex_count; index += 3) {
            const float *p = mesh.positions + index, *v = mesh.velocities + index;
            assert_below(0.19, hypot(hypot(p[0] - 0.35, p[1] - 0.3), p[2] - 0.375));
            assert_below(hypotf(hypotf(v[0], v[1]), v[2]), 1.25 * max_speed + 1e-6);
        }
        rn_mesh_release(get_test_context(state), &mesh);
    }
    rn_sim_destroy(sim);
}

#define DEEP_POOL                                                                                  \
    "domain: {size: [12, 40, 10], cells: [12, 40, 10]}\nadaptive: on\n"                            \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [12, 34, 10]}]}\n"                       \
    "solids: [{shape: sphere, center: [6, 34, 5], radius: 2.5}]\n"

static void test_mesh_encloses_particle_free_cells(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), DEEP_POOL);
    run_to(sim, 0.3);
    assert_true(get_diagnostic(sim, "coarse_leaves") > 200);
    RnMesh mesh = extract_closed_mesh(get_test_context(state), sim);
    assert_int_equal(2 * mesh.vertex_count - mesh.triangle_count, 4);
    assert_near(compute_mesh_volume(&mesh) / get_diagnostic(sim, "volume"), 1, 0.005);
    for (size_t k = 0; k < 3 * mesh.vertex_count; k++)
        assert_below(fabsf(mesh.velocities[k]), 0.5);
    rn_mesh_release(get_test_context(state), &mesh);
    rn_sim_destroy(sim);
}

static void test_free_surface_omits_walls_and_solids(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), DEEP_POOL);
    RnMesh mesh;
    assert_ok(get_test_context(state), rn_liquid_free_surface_mesh(sim, &mesh));
    // An annulus, which has no vertex that its triangles do not use.
    assert_int_equal(count_mesh_components(&mesh), 1);
    assert_int_equal(2 * mesh.vertex_count, mesh.triangle_count + count_boundary_edges(&mesh));
    // The volume is that of the cone from the origin.
    const double area = 12 * 10 - 0.5 * TAU * 2.5 * 2.5;
    assert_near(3 * compute_mesh_volume(&mesh) / 34, area + 0.8, 1);
    for (size_t k = 0; k < 3 * mesh.vertex_count; k += 3) {
        assert_near(mesh.positions[k + 1], 34.0, 0.05);
        assert_near(mesh.normals[k + 1], 1.0, 0.02);
    }
    rn_mesh_release(get_test_context(state), &mesh);
    rn_sim_destroy(sim);
}

static void test_mesh_of_flow_model_is_rejected(void **state) {
    RnSim *sim = start_flow(get_test_context(state), "domain: {size: [1, 1], cells: [8, 8]}");
    assert_error(get_test_context(state), rn_liquid_mesh(sim, &(RnMesh){0}), RN_INVALID, "liquid");
    assert_error(get_test_context(state), rn_liquid_free_surface_mesh(sim, &(RnMesh){0}),
                 RN_INVALID, "liquid");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_every_pair_of_cube_cases_is_watertight),
        ON_BOTH(test_sphere_mesh_has_volume_normals_and_velocity),
        ON_CPU(test_mesh_excludes_solids_and_preserves_volume),
        ON_CPU(test_mesh_encloses_particle_free_cells),
        ON_BOTH(test_free_surface_omits_walls_and_solids),
        ON_CPU(test_mesh_of_flow_model_is_rejected),
    };
    return RUN_TESTS(tests);
}
