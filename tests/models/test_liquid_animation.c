// Tabled motion of the liquid's solids and inlets, and the loads on thin solids.
#include <stdio.h>

#include "support/liquid.h"

static const double WEIGHT_DENSITY = 9810; // N/m3

// ---- Tables ----

// A quarter turn about the pivot, from a table that starts at rest, takes the box's center from
// (0.7, 0.5) to (0.5, 0.7).
static void test_solid_follows_a_spin_table_about_its_pivot(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        CUBIC_TANK(12)
            FILLED(0.1) "solids: [{shape: box, min: [0.6, 0.4, 0.4], max: [0.8, 0.6, 0.6], pivot: "
                        "[0.5, 0.5, 0.5],\n"
                        "  spin: {table: [[0.1, 0, 0, 0], [0.2, 0, 0, %.17g], [0.3, 0, 0, 0]]}}]",
        TAU / 0.4);
    run_to(sim, 0.4);
    const RnPosedForm posed = rn_get_exact_obstacle_form((RnLiquid *)sim->model, 0);
    assert_near(posed.center[0], 0.5, 1e-14);
    assert_near(posed.center[1], 0.7, 1e-14);
    assert_true(isnan(sample_liquid(sim, "pressure", 0.5, 0.7, 0.5)));
    assert_false(isnan(sample_liquid(sim, "pressure", 0.7, 0.5, 0.5)));
    rn_sim_destroy(sim);
}

// Without gravity nothing else limits the step.
static void test_adaptive_step_foresees_tables_that_start_from_rest(void **state) {
    static const char *const items[] = {
        "solids: [{shape: sphere, center: [0.7, 0.7, 0.5], radius: 0.1, pivot: [0.5, 0.7, 0.5], "
        "spin: {table: [[1, 0, 0, 0], [1.1, 0, 10, 0], [1.2, 0, 0, 0]]}}]",
        "inlets: [{center: [0.2, 0.7, 0.5], radius: 0.1, velocity: {table: [[1, 0, 0, 0], [1.1, 3, "
        "0, 0], [1.2, 0, 0, 0]]}}]",
        "inlets: [{center: [0.2, 0.7, 0.5], radius: 0.1, velocity: [0, 0, 1e-9], path: {table: "
        "[[1, 0, 0, 0], [1.2, 0.6, 0, 0]]}}]"};
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(items); k++) {
        RnSim *sim = start_liquid(context, CUBIC_TANK(10) FILLED(0.1) "gravity: 0\n%s", items[k]);
        double step;
        assert_ok(context, rn_step_limit(sim, &step));
        assert_near(step, (k ? 2 : 1) * 0.1 / 3, 1e-8);
        rn_sim_destroy(sim);
    }
}

// The jet turns through a right angle, reverses through zero, and stops between two rows.
static void test_inlet_volume_is_the_integral_of_its_speed(void **state) {
    const double turning = 0.2 * (0.5 + sqrt(0.125) * asinh(1)), reversing = 0.2 * 0.5,
                 expected = TAU / 2 * 0.01 * (turning + reversing + 0.05);
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            CUBIC_TANK(16) "%s"
                           "inlets: [{center: [0.5, 0.7, 0.5], radius: 0.1, stop: 0.45,\n"
                           "  velocity: {table: [[0, 1, 0, 0], [0.2, 0, 0, 1], [0.4, 0, 0, -1]]}}]",
            is_fixed ? "time: {step: 0.0625}\n" : "");
        run_to(sim, 0.5);
        assert_near(get_diagnostic(sim, "volume"), expected, 0.51 / (8 * 4096));
        rn_sim_destroy(sim);
    }
}

// In the nozzle's frame the stream is straight and evenly filled, although the nozzle crosses six
// cells, or three diameters, in a step.
static void test_fast_inlet_leaves_a_continuous_stream_with_its_own_velocity(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [4, 1, 0.5], cells: [80, 20, 10]}\ngravity: 0\ntime: {step: 0.05}\n"
        "inlets: [{center: [0.2, 0.9, 0.25], radius: 0.1, velocity: [0, -1, 0], path: {table: [[0, "
        "0, 0, 0], [1, 6, 0, 0]]}}]");
    run_to(sim, 0.5);
    const double mass = 1000 * get_diagnostic(sim, "volume");
    assert_near(get_diagnostic(sim, "momentum_x") / mass, 6, 0.01);
    assert_near(get_diagnostic(sim, "momentum_y") / mass, -1, 0.01);
    const Plane positions = read_array(sim, "position");
    const int count = positions.nx * positions.ny / 3;
    int counts[10] = {};
    for (const double *point = positions.values; point < positions.values + 3 * (ptrdiff_t)count;
         point += 3) {
        assert_below(hypot(point[0] - 3.2, point[2] - 0.25), 0.125);
        counts[(int)fmin(fmax((0.9 - point[1]) / 0.05, 0), 9)]++;
    }
    for (int k = 0; k < COUNT(counts); k++)
        assert_near(counts[k], 0.1 * count, 0.015 * count);
    rn_sim_destroy(sim);
}

static void test_inlet_emits_nothing_outside_the_domain(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     CUBIC_TANK(12) "time: {step: 0.025}\n"
                                    "inlets: [{center: [-0.5, 0.8, 0.5], radius: 0.1, velocity: "
                                    "[0, -1, 0], path: {table: [[0, 0, 0, 0], [0.4, 1, 0, 0]]}}]");
    run_to(sim, 0.4);
    assert_near(get_diagnostic(sim, "volume"), TAU / 2 * 0.01 * 0.2, 1e-4);
    rn_sim_destroy(sim);
}

// A cup without thickness tips about its rim, into a glass that stands beside it.
static void test_poured_liquid_arrives_whole_and_comes_to_rest(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              "domain: {size: [0.31, 0.3, 0.16], cells: [31, 30, 16]}\ndamping: 2\n"
                              "initial: {liquid: [{shape: revolution, center: [0.15, 0.13, 0.08], "
                              "points: [[0, 0], [0.045, 0], [0.045, 0.045], [0, 0.045]]}]}\n"
                              "solids:\n"
                              "- {shape: revolution, center: [0.15, 0.13, 0.08], points: [[0, 0], "
                              "[0.045, 0], [0.045, 0.07]], thickness: 0.001,\n"
                              "   pivot: [0.195, 0.2, 0.08], spin: {table: [[0, 0, 0, 0], [0.2, 0, "
                              "0, -1.6], [1.3, 0, 0, -1.6], [1.5, 0, 0, 0]]}}\n"
                              "- {shape: revolution, center: [0.225, 0.01, 0.08], points: [[0, 0], "
                              "[0.05, 0], [0.07, 0.115]], thickness: 0.001}\n");
    const double volume = get_diagnostic(sim, "volume");
    run_to(sim, 5);
    assert_below(sqrt(2 * get_diagnostic(sim, "kinetic_energy") / (1000 * volume)), 0.02);
    const Plane positions = read_array(sim, "position");
    const int count = positions.nx * positions.ny / 3;
    int splashed_count = 0;
    for (const double *point = positions.values; point < positions.values + 3 * (ptrdiff_t)count;
         point += 3) {
        splashed_count += point[1] < 0.005;
        if (point[1] < 0.005)
            continue;
        assert_near(point[1], 0.0325, 0.0175);
        assert_below(hypot(point[0] - 0.225, point[2] - 0.08), 0.045 + 0.174 * (point[1] - 0.01));
    }
    assert_below(splashed_count, 0.03 * count);
    assert_true(get_diagnostic(sim, "volume") == volume);
    assert_near(get_load(sim, 0).force[1], 0, 1e-6);
    assert_near(get_load(sim, 1).force[1] / (-WEIGHT_DENSITY * volume), 1, 0.15);
    rn_sim_destroy(sim);
}

// ---- Thin solids ----

#define POOL                                                                                       \
    "domain: {size: [0.5, 0.6, 0.5], cells: [25, 30, 25]}\n"                                       \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.5, 0.4, 0.5]}]}\n"

static RnLoad measure_load(RnContext *context, const char *scene, const char *solid) {
    RnSim *sim = start_liquid(context, "%ssolids: [{%s}]", scene, solid);
    run_to(sim, 0.04);
    const RnLoad load = get_load(sim, 0);
    rn_sim_destroy(sim);
    return load;
}

static void test_submerged_thin_solid_feels_the_buoyancy_of_its_true_volume(void **state) {
    const struct {
        const char *solid;
        double volume;
    } cases[] = {
        {"shape: box, min: [0.1, 0.195, 0.1], max: [0.4, 0.205, 0.4], rotation: [0, 0, 0.5]", 9e-4},
        {"shape: box, min: [0.1, 0.199, 0.1], max: [0.4, 0.201, 0.4], rotation: [0.5, 0.7, 0.3]",
         1.8e-4},
        {"shape: box, min: [0.247, 0.05, 0.247], max: [0.253, 0.35, 0.253], rotation: [1, 0, 0.4]",
         1.08e-5},
        {"shape: sphere, center: [0.243, 0.21, 0.25], radius: 0.006", 2 * TAU / 3 * 2.16e-7},
        {"shape: box, min: [0.1, 0.188, 0.1], max: [0.4, 0.212, 0.4]", 2.16e-3},
        // An open tube, with the rounded ends of its wall.
        {"shape: revolution, center: [0.25, 0.2, 0.25], points: [[0.1, -0.08], [0.1, 0.08]], "
         "thickness: 0.005, rotation: [0.4, 0, 0.3]",
         TAU * 0.1 * (0.16 * 0.005 + TAU / 8 * 2.5e-5)}};
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(cases) : 1); k++) {
        const RnLoad load = measure_load(get_test_context(state), POOL, cases[k].solid);
        const double buoyancy = WEIGHT_DENSITY * cases[k].volume;
        assert_near(load.force[1] / buoyancy, 1, 0.03);
        assert_below(hypot(load.force[0], load.force[2]) / buoyancy, 0.03);
    }
}

// The waterline passes through the plate's center. The submerged half has its centroid a quarter of
// the length from there.
static void test_half_submerged_thin_plate_feels_the_force_and_torque_of_that_half(void **state) {
    for (int k = 1; k <= 3; k++) {
        char solid[128];
        snprintf(
            solid, sizeof solid,
            "shape: box, min: [0.05, 0.395, 0.1], max: [0.45, 0.405, 0.4], rotation: [0, 0, %g]",
            0.4 * k);
        const RnLoad load = measure_load(get_test_context(state), POOL, solid);
        const double buoyancy = WEIGHT_DENSITY * 0.2 * 0.01 * 0.3;
        assert_near(load.force[1] / buoyancy, 1, 0.05);
        assert_near(load.torque[2] / (-0.1 * cos(0.4 * k) * buoyancy), 1, 0.05);
    }
}

static void test_thin_wall_feels_the_full_thrust_of_the_liquid_behind_it(void **state) {
    const RnLoad load = measure_load(
        get_test_context(state),
        "domain: {size: [0.5, 0.6, 0.2], cells: [25, 30, 10]}\n"
        "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.25, 0.4, 0.2]}]}\n",
        "shape: box, min: [0.249, 0, 0], max: [0.251, 0.5, 0.2], pivot: [0.25, 0, 0.1]");
    const double thrust = 0.5 * WEIGHT_DENSITY * 0.16 * 0.2;
    assert_near(load.force[0] / thrust, 1, 0.02);
    assert_near(load.force[1] / thrust, 0, 0.005);
    assert_near(load.torque[2] / (-thrust * 0.4 / 3), 1, 0.02);
}

static void test_thin_glass_feels_the_weight_of_its_liquid(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              "domain: {size: [0.5, 0.5, 0.5], cells: [25, 25, 25]}\n"
                              "initial: {liquid: [{shape: revolution, center: [0.25, 0.1, 0.25], "
                              "points: [[0, 0], [0.17, 0], [0.17, 0.24], [0, 0.24]]}]}\n"
                              "solids: [{shape: revolution, center: [0.25, 0.1, 0.25], points: "
                              "[[0, 0], [0.17, 0], [0.17, 0.35]], thickness: 0.002}]");
    const double volume = get_diagnostic(sim, "volume");
    assert_below(find_max_speed(sim, 0.2, 0.5), 0.03);
    assert_near(get_load(sim, 0).force[1] / (-WEIGHT_DENSITY * volume), 1, 0.02);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_solid_follows_a_spin_table_about_its_pivot),
        ON_CPU(test_adaptive_step_foresees_tables_that_start_from_rest),
        ON_CPU(test_inlet_volume_is_the_integral_of_its_speed),
        ON_CPU(test_fast_inlet_leaves_a_continuous_stream_with_its_own_velocity),
        ON_CPU(test_inlet_emits_nothing_outside_the_domain),
        ON_CPU_LONG(test_poured_liquid_arrives_whole_and_comes_to_rest),
        ON_BOTH(test_submerged_thin_solid_feels_the_buoyancy_of_its_true_volume),
        ON_CPU(test_half_submerged_thin_plate_feels_the_force_and_torque_of_that_half),
        ON_CPU(test_thin_wall_feels_the_full_thrust_of_the_liquid_behind_it),
        ON_CPU(test_thin_glass_feels_the_weight_of_its_liquid),
    };
    return RUN_TESTS(tests);
}
