// The liquid's fine surface, as its meshes show it: thin features, flatness, continuity and solids.
#include "support/liquid.h"
#include "support/mesh.h"

// Cells of 1 m, so that lengths are in cells. A particle is a cube of 0.5 m.
#define WEIGHTLESS "domain: {size: [16, 16, 16], cells: [16, 16, 16]}\ngravity: 0\n"
#define LONE_PARTICLE                                                                              \
    WEIGHTLESS "initial: {liquid: [{shape: box, min: [4, 4, 4], max: [4.5, 4.5, 4.5], "            \
               "velocity: [1, 0.618, 0.382]}]}\n"

typedef struct MeshSummary {
    double volume_ratio; // to the liquid's
    double center[3];    // of the bounding box
    double low[3], high[3];
    size_t component_count;
    long euler_characteristic;
} MeshSummary;

static MeshSummary summarize_mesh(RnContext *context, RnSim *sim) {
    RnMesh mesh = extract_closed_mesh(context, sim);
    MeshSummary summary = {
        .volume_ratio = compute_mesh_volume(&mesh) / get_diagnostic(sim, "volume"),
        .component_count = count_mesh_components(&mesh),
        .euler_characteristic = (long)mesh.vertex_count - (long)mesh.triangle_count / 2};
    for (int axis = 0; axis < 3; axis++) {
        summary.low[axis] = INFINITY;
        summary.high[axis] = -INFINITY;
        for (size_t k = 0; k < mesh.vertex_count; k++) {
            summary.low[axis] = fmin(summary.low[axis], mesh.positions[3 * k + axis]);
            summary.high[axis] = fmax(summary.high[axis], mesh.positions[3 * k + axis]);
        }
        summary.center[axis] = 0.5 * (summary.low[axis] + summary.high[axis]);
    }
    rn_mesh_release(context, &mesh);
    return summary;
}

static RnMesh extract_free_surface(RnContext *context, RnSim *sim) {
    RnMesh mesh;
    assert_ok(context, rn_liquid_free_surface_mesh(sim, &mesh));
    assert_true(mesh.triangle_count > 0);
    return mesh;
}

// It crosses several bricks, in steps of 1 / 50 cell along x.
static void test_lone_particle_is_a_drop_that_moves_continuously(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), LONE_PARTICLE "time: {step: 0.02}");
    assert_int_equal(get_diagnostic(sim, "particles"), 1);
    MeshSummary previous = summarize_mesh(get_test_context(state), sim);
    for (int frame = 1; frame <= 250; frame++) {
        run_to(sim, 0.02 * frame);
        const MeshSummary drop = summarize_mesh(get_test_context(state), sim);
        assert_int_equal(drop.component_count, 1);
        assert_near(drop.volume_ratio, 1.45, 0.5);
        assert_near(drop.volume_ratio, previous.volume_ratio, 0.15);
        assert_near(drop.center[0], get_diagnostic(sim, "center_x"), 0.03);
        previous = drop;
    }
    rn_sim_destroy(sim);
}

// The inlet emits 2.3 particles for each cell of the thread's length.
static void test_thread_of_few_particles_is_connected(void **state) {
    const char *const velocities[] = {"0, 1, 0", "0.6, 0.6, 0.6", "0.7, 0.7, 0", "0.2, 0.9, 0.4"};
    for (int k = 0; k < COUNT(velocities); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            WEIGHTLESS "inlets: [{center: [2.25, 2.25, 2.25], radius: 0.3, velocity: [%s]}]",
            velocities[k]);
        for (int frame = 1; frame <= 6; frame++) {
            run_to(sim, 2.0 * frame);
            const MeshSummary thread = summarize_mesh(get_test_context(state), sim);
            assert_int_equal(thread.component_count, 1);
            assert_near(thread.volume_ratio, 1, 0.1);
        }
        rn_sim_destroy(sim);
    }
}

// The run ends before a coil can enclose a bubble, which would be a second component.
static void test_honey_thread_is_one_mesh_from_nozzle_to_floor(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.06, 0.15, 0.06], cells: [16, 40, 16]}\n"
        "fluid: {kinematic_viscosity: 0.01, density: 1400}\n"
        "inlets: [{center: [0.03, 0.14, 0.03], radius: 0.006, velocity: [0, -0.2, 0]}]");
    for (int frame = 9; frame <= 12; frame++) {
        run_to(sim, 0.05 * frame);
        const MeshSummary honey = summarize_mesh(get_test_context(state), sim);
        assert_int_equal(honey.component_count, 1);
        assert_true(honey.low[1] == 0 && honey.high[1] > 0.138);
        assert_near(honey.volume_ratio, 1, 0.02);
    }
    rn_sim_destroy(sim);
}

// At several offsets from the nodes, and at two angles to them.
static void test_sheet_of_one_layer_has_no_holes(void **state) {
    for (int k = 0; k < 6; k++) {
        RnSim *sim =
            start_liquid(get_test_context(state),
                         WEIGHTLESS "initial: {liquid: [{shape: box, min: [3, %g, 3], max: [13, "
                                    "%g, 13], rotation: [%g, 0, %g]}]}",
                         7 + 0.125 * k, 7.5 + 0.125 * k, k < 4 ? 0 : 0.1 * k, k < 4 ? 0 : 0.3);
        const MeshSummary sheet = summarize_mesh(get_test_context(state), sim);
        assert_int_equal(sheet.component_count, 1);
        assert_int_equal(sheet.euler_characteristic, 2);
        assert_near(sheet.volume_ratio, 1, 0.02);
        rn_sim_destroy(sim);
    }
}

static void test_mesh_keeps_the_volume_of_a_splash(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [1, 1, 0.6], cells: [20, 20, 12]}\n"
        "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.3, 0.8, 0.6]}]}\n"
        "solids: [{shape: box, min: [0.65, 0, 0.2], max: [0.8, 0.3, 0.4], rotation: [0, 0.5, 0]}]");
    double min_level_ratio = 1;
    for (int frame = 0; frame <= 12; frame++) {
        run_to(sim, 0.1 * frame);
        assert_near(summarize_mesh(get_test_context(state), sim).volume_ratio, 1, 0.02);
        min_level_ratio = fmin(min_level_ratio,
                               get_diagnostic(sim, "level_volume") / get_diagnostic(sim, "volume"));
    }
    assert_below(min_level_ratio, 0.97); // the simulation's own level set loses the spray
    rn_sim_destroy(sim);
}

// The drop spreads into a film that is thinner than one layer of particles.
static void test_landing_drop_keeps_its_volume(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.024, 0.02, 0.024], cells: [24, 20, 24]}\n"
        "initial: {liquid: [{shape: sphere, center: [0.012, 0.015, 0.012], radius: 0.003}]}");
    for (int frame = 0; frame <= 8; frame++) {
        run_to(sim, 0.0125 * frame);
        assert_near(summarize_mesh(get_test_context(state), sim).volume_ratio, 1, 0.03);
    }
    rn_sim_destroy(sim);
}

// Of a nearly horizontal surface, in cells of 1 m.
typedef struct Flatness {
    double mean_height, rms_height, max_height; // the last two about the mean
    double rms_slope, max_slope;                // from the normals
} Flatness;

static Flatness measure_flatness(RnContext *context, RnSim *sim) {
    RnMesh mesh = extract_free_surface(context, sim);
    const double count = (double)mesh.vertex_count;
    Flatness result = {};
    for (size_t k = 0; k < mesh.vertex_count; k++)
        result.mean_height += mesh.positions[3 * k + 1] / count;
    for (size_t k = 0; k < mesh.vertex_count; k++) {
        const double height = mesh.positions[3 * k + 1] - result.mean_height,
                     slope = hypotf(mesh.normals[3 * k], mesh.normals[3 * k + 2]);
        result.rms_height += height * height / count;
        result.rms_slope += slope * slope / count;
        result.max_height = fmax(result.max_height, fabs(height));
        result.max_slope = fmax(result.max_slope, slope);
    }
    result.rms_height = sqrt(result.rms_height);
    result.rms_slope = sqrt(result.rms_slope);
    rn_mesh_release(context, &mesh);
    return result;
}

#define POOL "domain: {size: [14, 12, 12], cells: [14, 12, 12]}\n"

static void test_still_water_is_flat_up_to_walls_and_solids(void **state) {
    const char *const solids[] = {
        "", "{shape: box, min: [5, -1, 4], max: [8.3, 11, 7.6], rotation: [0, 0.5, 0]}",
        "{shape: sphere, center: [7, 4, 6], radius: 3.3}",
        "{shape: box, min: [6.3, -1, -1], max: [7.3, 11, 13]}"};
    for (int k = 0; k < COUNT(solids); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            POOL
            "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [14, 5.3, 12]}]}\nsolids: [%s]",
            solids[k]);
        run_to(sim, 2);
        const Flatness flatness = measure_flatness(get_test_context(state), sim);
        assert_near(flatness.mean_height, 5.3, 0.05);
        assert_below(flatness.max_height, 0.02);
        assert_below(flatness.rms_slope, 0.015);
        rn_sim_destroy(sim);
    }
}

// A dam break mixes the particles, and then comes to rest.
static void test_settled_water_is_flat_and_does_not_flicker(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        POOL "damping: 0.2\ninitial: {liquid: [{shape: box, min: [0, 0, 0], max: [8, 11, 9]}]}");
    run_to(sim, 60);
    Flatness previous = measure_flatness(get_test_context(state), sim);
    for (int frame = 1; frame <= 4; frame++) {
        run_to(sim, 60 + 0.2 * frame);
        const Flatness flatness = measure_flatness(get_test_context(state), sim);
        assert_below(flatness.max_height, 0.05);
        assert_below(flatness.max_slope, 0.04);
        assert_near(flatness.mean_height, previous.mean_height, 1e-3);
        assert_near(flatness.rms_height, previous.rms_height, 3e-3);
        previous = flatness;
    }
    rn_sim_destroy(sim);
}

// Four walls of one cell enclose the liquid, at several offsets from the cells.
static void test_mesh_enters_a_thin_wall_without_crossing_it(void **state) {
    for (int k = 0; k < 4; k++) {
        const double low = 3 + 0.25 * k, high = 10 + 0.25 * k;
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [14, 8, 14], cells: [14, 8, 14]}\n"
            "initial: {liquid: [{shape: box, min: [%1$g, 0, %1$g], max: [%2$g, 4, %2$g]}]}\n"
            "solids:\n"
            "- {shape: box, min: [%3$g, -1, %3$g], max: [%1$g, 7, %4$g]}\n"
            "- {shape: box, min: [%2$g, -1, %3$g], max: [%4$g, 7, %4$g]}\n"
            "- {shape: box, min: [%3$g, -1, %3$g], max: [%4$g, 7, %1$g]}\n"
            "- {shape: box, min: [%3$g, -1, %2$g], max: [%4$g, 7, %4$g]}",
            low, high, low - 1, high + 1);
        run_to(sim, 1);
        const MeshSummary pool = summarize_mesh(get_test_context(state), sim);
        assert_int_equal(pool.component_count, 1);
        for (int axis = 0; axis < 3; axis += 2) {
            assert_near(pool.low[axis], low - 0.5, 0.48);
            assert_near(pool.high[axis], high + 0.5, 0.48);
        }
        rn_sim_destroy(sim);
    }
}

// The simulation thickens the glass's wall of 0.6 cells, which keeps the particles off it.
static void test_mesh_reaches_a_glass_thinner_than_a_cell(void **state) {
    const double inner_radius = 5.2, outer_radius = 5.8;
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [16, 10, 16], cells: [16, 10, 16], origin: [-8, 0, -8]}\n"
        "solids: [{shape: revolution, points: [[5.5, -2], [5.5, 9]], thickness: 0.6}]\n"
        "inlets: [{center: [0, 7, 0], radius: 2, velocity: [0, -4, 0], stop: 7}]\ndamping: 1");
    run_to(sim, 12);
    RnMesh mesh = extract_closed_mesh(get_test_context(state), sim);
    int wall_vertex_count = 0;
    for (size_t k = 0; k < 3 * mesh.vertex_count; k += 3) {
        const float *point = mesh.positions + k;
        const double radius = hypotf(point[0], point[2]);
        assert_below(radius, outer_radius);
        if (point[1] > 0.2 && point[1] < 3) {
            assert_below(inner_radius, radius);
            wall_vertex_count++;
        }
    }
    assert_true(wall_vertex_count > 300);
    rn_mesh_release(get_test_context(state), &mesh);
    rn_sim_destroy(sim);
}

// The plate is 0.24 cells thick, and the domain's floor is close behind it.
static void test_mesh_does_not_cross_a_thin_plate_near_the_floor(void **state) {
    for (int k = 0; k < 4; k++) {
        const double height = 0.7 + 0.25 * k;
        RnSim *sim = start_liquid(
            get_test_context(state),
            POOL "solids: [{shape: box, min: [-1, %g, -1], max: [15, %g, 13]}]\n"
                 "initial: {liquid: [{shape: box, min: [0, %g, 0], max: [14, 6, 12]}]}",
            height, height + 0.24, height + 0.24);
        assert_near(summarize_mesh(get_test_context(state), sim).low[1], height + 0.15, 0.15);
        rn_sim_destroy(sim);
    }
}

static void test_mesh_does_not_depend_on_history(void **state) {
    static const char scene[] =
        POOL "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [5, 10, 8]}]}";
    RnContext *context = get_test_context(state);
    RnSim *observed = start_liquid(context, "%s", scene),
          *restored = start_liquid(context, "%s", scene);
    for (int frame = 1; frame <= 4; frame++) {
        run_to(observed, 0.6 * frame);
        summarize_mesh(context, observed);
    }
    copy_state(observed, restored);
    RnMesh expected = extract_closed_mesh(context, observed),
           actual = extract_closed_mesh(context, restored);
    assert_int_equal(actual.vertex_count, expected.vertex_count);
    assert_memory_equal(actual.positions, expected.positions,
                        9 * expected.vertex_count * sizeof(float));
    rn_mesh_release(context, &expected);
    rn_mesh_release(context, &actual);
    rn_sim_destroy(observed);
    rn_sim_destroy(restored);
}

static double measure_mesh_memory(RnContext *context, int side) {
    RnSim *sim =
        start_liquid(context,
                     "domain: {size: [64, %1$d, %1$d], cells: [64, %1$d, %1$d]}\nadaptive: off\n"
                     "initial: {liquid: [{shape: sphere, center: [16, 16, 16], radius: 5}]}",
                     side);
    RnSimInfo before, after;
    assert_ok(context, rn_sim_info(sim, &before));
    summarize_mesh(context, sim);
    assert_ok(context, rn_sim_info(sim, &after));
    rn_sim_destroy(sim);
    return (double)(after.memory_bytes - before.memory_bytes);
}

static void test_mesh_memory_does_not_grow_with_the_tank(void **state) {
    const double small_tank_bytes = measure_mesh_memory(get_test_context(state), 48);
    assert_true(small_tank_bytes > 0);
    assert_below(measure_mesh_memory(get_test_context(state), 200), 1.05 * small_tank_bytes);
}

// Six slabs leave a void of 2 x 2 x 2 cells in a block.
static void test_small_enclosed_void_has_no_surface(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim =
        start_liquid(context, "domain: {size: [12, 12, 12], cells: [12, 12, 12]}\ngravity: 0\n"
                              "initial: {liquid: [{shape: box, min: [2, 2, 2], max: [5, 10, 10]},"
                              " {shape: box, min: [7, 2, 2], max: [10, 10, 10]},"
                              " {shape: box, min: [5, 2, 2], max: [7, 5, 10]},"
                              " {shape: box, min: [5, 7, 2], max: [7, 10, 10]},"
                              " {shape: box, min: [5, 5, 2], max: [7, 7, 5]},"
                              " {shape: box, min: [5, 5, 7], max: [7, 7, 10]}]}");
    assert_below(sample_liquid(sim, "density", 6, 6, 6), 0.45);
    RnMesh mesh = extract_closed_mesh(context, sim);
    assert_int_equal(count_mesh_components(&mesh), 1);
    rn_mesh_release(context, &mesh);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_lone_particle_is_a_drop_that_moves_continuously),
        ON_CPU(test_thread_of_few_particles_is_connected),
        ON_CPU_LONG(test_honey_thread_is_one_mesh_from_nozzle_to_floor),
        ON_CPU(test_sheet_of_one_layer_has_no_holes),
        ON_CPU(test_mesh_keeps_the_volume_of_a_splash),
        ON_CPU(test_landing_drop_keeps_its_volume),
        ON_CPU(test_still_water_is_flat_up_to_walls_and_solids),
        ON_CPU(test_settled_water_is_flat_and_does_not_flicker),
        ON_CPU(test_mesh_enters_a_thin_wall_without_crossing_it),
        ON_CPU(test_mesh_reaches_a_glass_thinner_than_a_cell),
        ON_CPU(test_mesh_does_not_cross_a_thin_plate_near_the_floor),
        ON_CPU(test_mesh_does_not_depend_on_history),
        ON_CPU(test_mesh_memory_does_not_grow_with_the_tank),
        ON_BOTH(test_small_enclosed_void_has_no_surface),
    };
    return RUN_TESTS(tests);
}
