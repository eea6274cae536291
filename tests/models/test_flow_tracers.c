// Passive tracers in the flow model: dye, particles and leaves.
#include "support/scenes.h"

static void test_dye_enters_by_inflow_and_emitter_and_exits_open_side(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [32, 16]}\ninitial: {u: 1}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0], dye: [0.5, 0, 0]}, x_max: open}\n"
        "dye: {cells: [128, 64], initial: 1, emitters: [{center: [0.5, 0.5], radius: 0.1, dye: "
        "[0.5, 1, 0], rate: 4}]}");
    run_to(sim, 3);
    const Plane dye = read_array(sim, "dye");
    assert_near(*get_plane_cell(dye, 120, 3), 0.5, 1e-3);
    assert_near(*get_plane_cell(dye, 120, 64 + 32), 1 - exp(-4 * 0.1 * sqrt(TAU / 2)), 0.015);
    assert_near(*get_plane_cell(dye, 120, 64 + 3), 0, 1e-3);
    assert_near(get_diagnostic(sim, "dye_mean_2"), 0, 1e-3);
    rn_sim_destroy(sim);
}

static void test_uniform_dye_stays_uniform_around_moving_solid(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [2, 1], cells: [48, 24]}\nfluid: {kinematic_viscosity: "
                   "0.001}\ndye: {cells: [96, 48], initial: 0.7}\n"
                   "solids: [{shape: circle, center: [0.4, 0.5], radius: 0.2, velocity: [1, 0]}]");
    run_to(sim, 1);
    assert_near(get_diagnostic(sim, "dye_min"), 0.7, 1e-5);
    assert_near(get_diagnostic(sim, "dye_max"), 0.7, 1e-5);
    rn_sim_destroy(sim);
}

typedef struct Moments {
    double mean, variance;
} Moments;

static Moments compute_moments(Plane points, int axis) {
    Moments moments = {0};
    for (int k = 0; k < points.ny; k++)
        moments.mean += *get_plane_cell(points, axis, k) / points.ny;
    for (int k = 0; k < points.ny; k++)
        moments.variance += pow(*get_plane_cell(points, axis, k) - moments.mean, 2) / points.ny;
    return moments;
}

static void test_tracers_advect_settle_and_diffuse(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [4, 4], cells: [32, 24], origin: [10, "
                            "-2]}\nboundary: periodic\ninitial: {u: 0.5}\n"
                            "tracers: [{shape: circle, center: [11, 1], radius: 0.001, "
                            "count: 20000, settling: 0.25, diffusivity: 0.005}]");
    run_to(sim, 2);
    const Plane tracers = read_array(sim, "tracers");
    for (int axis = 0; axis < 2; axis++) {
        assert_near(compute_moments(tracers, axis).mean, axis ? 0.5 : 12, 0.004);
        assert_near(compute_moments(tracers, axis).variance / (2 * 0.005 * 2), 1, 0.04);
    }
    rn_sim_destroy(sim);
}

static void test_settling_tracers_stop_on_solids_and_walls(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [1, 1], cells: [32, 32]}\nsolids: [{shape: box, min: [0, 0.4], max: [0.5, "
        "0.41]}]\n"
        "tracers: [{shape: box, min: [0.1, 0.8], max: [0.4, 0.9], count: 50, settling: 1},\n"
        "  {shape: box, min: [0.6, 0.8], max: [0.9, 0.9], count: 50, settling: 1}]");
    run_to(sim, 2);
    const Plane tracers = read_array(sim, "tracers");
    for (int k = 0; k < 100; k++)
        assert_near(*get_plane_cell(tracers, 1, k), k < 50 ? 0.42 : 0, 0.01);
    rn_sim_destroy(sim);
}

// The inflow speed is 0.5, except 2 for 1 < t < 1.2 and for t > 2.
static void test_leaves_detach_only_after_hold_time(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [20, 4], cells: [80, 16]}\ntime: {step: "
                            "0.02}\nboundary: {x_max: open, x_min: {type: inflow,\n"
                            "  velocity: {table: [[1, 0.5, 0], [1, 2, 0], [1.2, 2, 0], "
                            "[1.2, 0.5, 0], [2, 0.5, 0], [2, 2, 0]]}}}\n"
                            "leaves: [{shape: circle, center: [1, 3], radius: 0.001, count: "
                            "400, grip: 1, hold: 0.3, settling: 1, flutter: 1}]");
    const Plane attached = read_array(sim, "leaves");
    run_to(sim, 2.2);
    assert_true(compute_moments(read_array(sim, "leaves"), 0).mean ==
                compute_moments(attached, 0).mean);
    run_to(sim, 3.3);
    const Plane falling = read_array(sim, "leaves");
    assert_near(compute_moments(falling, 0).mean, 1 + 2, 0.06);
    assert_near(compute_moments(falling, 1).mean, 3 - 1, 0.03);
    assert_below(1e-3, compute_moments(falling, 0).variance);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_dye_enters_by_inflow_and_emitter_and_exits_open_side),
        ON_CPU(test_uniform_dye_stays_uniform_around_moving_solid),
        ON_BOTH(test_tracers_advect_settle_and_diffuse),
        ON_CPU(test_settling_tracers_stop_on_solids_and_walls),
        ON_BOTH(test_leaves_detach_only_after_hold_time),
    };
    return RUN_TESTS(tests);
}
