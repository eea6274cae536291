// The liquid against analytic solutions: hydrostatics, waves, free fall and viscous flow.
#include "support/liquid.h"

#define DAM_BREAK "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.4, 0.6, 1]}]}\n"

// ---- Hydrostatics ----

static void test_rest_state_is_hydrostatic(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [1, 1, 0.4], cells: [13, 16, 4]}\ntime: {step: 1/120}\n" FILLED(0.53));
    for (int k = 0; k <= 4; k++) {
        run_to(sim, k * (is_cpu_test(state) ? 5 : 0.05));
        assert_near(sample_liquid(sim, "pressure", 0.3, 0.1, 0.2) / (9810 * 0.43), 1, 0.003);
        assert_below(get_diagnostic(sim, "max_speed"), 1e-3);
        assert_near(get_diagnostic(sim, "max_density"), 1, 0.005);
    }
    rn_sim_destroy(sim);
}

static void test_full_sealed_tank_is_hydrostatic(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), CUBIC_TANK(12) FILLED(1));
    run_to(sim, 1);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-3);
    assert_near(sample_liquid(sim, "pressure", 0.5, 0.2, 0.5) -
                    sample_liquid(sim, "pressure", 0.5, 0.8, 0.5),
                0.6 * 9810, 10);
    rn_sim_destroy(sim);
}

static void test_buoyancy_equals_displaced_weight(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "%s" FILLED(0.8) "solids: [{shape: sphere, center: [0.47, 0.41, 0.5], radius: 0.2}]",
        is_cpu_test(state) ? CUBIC_TANK(32) : CUBIC_TANK(20));
    for (int k = 0; k < 2; k++) {
        run_to(sim, 0.1 * k);
        const RnLoad load = get_load(sim, 0);
        assert_near(load.force[1] / (9810 * 2 * TAU / 3 * 0.008), 1,
                    is_cpu_test(state) ? 0.02 : 0.05);
        assert_below(hypot(load.force[0], load.force[2]) + fabs(load.torque[2]), 1);
    }
    assert_below(get_diagnostic(sim, "max_speed"), 0.02);
    rn_sim_destroy(sim);
}

static void test_box_on_floor_has_hydrostatic_force_and_torque(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        CUBIC_TANK(20) FILLED(0.8) "solids: [{shape: box, min: [0, 0, 0], max: [0.3, 0.4, 1]}]");
    const RnLoad load = get_load(sim, 0);
    assert_near(load.force[1] / (-9810 * 0.4 * 0.3), 1, 0.02);
    assert_near(load.force[0] / (-9810 * 0.6 * 0.4), 1, 0.02);
    assert_near(load.torque[2] / (-9810 * 0.064 / 12), 1, 0.05);
    rn_sim_destroy(sim);
}

// ---- Inviscid motion ----

// Tilted gravity excites the first mode, whose angular frequency is sqrt(g k tanh(k depth)). It
// holds 96 / pi^4 of the initial potential energy, rho g slope^2 width length^3 / 24, all of which
// is kinetic at odd quarter periods.
static void test_sloshing_has_linear_period_and_conserves_energy(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [1, 0.75, 0.0625], cells: [32, 24, 2]}\ngravity: [0.2, -9.81, 0]\n" FILLED(
            0.5));
    const double period = TAU / sqrt(9.81 * TAU / 2 * tanh(TAU / 4)), slope = 0.2 / 9.81;
    const double center_range = 2 * slope / (12 * 0.5);
    const double mode_energy = 96 / pow(TAU / 2, 4) * 9810 * slope * slope * 0.0625 / 24;
    static const double period_counts[] = {0.25, 2.5, 2.75, 3};
    for (int k = 0; k < COUNT(period_counts); k++) {
        const double phase = TAU * period_counts[k];
        run_to(sim, period_counts[k] * period);
        assert_near((get_diagnostic(sim, "center_x") - 0.5) / center_range, 0.5 - 0.5 * cos(phase),
                    0.06);
        assert_near(get_diagnostic(sim, "kinetic_energy") / mode_energy, pow(sin(phase), 2), 0.06);
    }
    rn_sim_destroy(sim);
}

static void test_liquid_separates_from_ceiling_in_free_fall(void **state) {
    static const char *const solids[] = {
        "", "solids: [{shape: box, min: [0, 0.9, 0], max: [1, 1, 1]}]"};
    for (int k = 0; k < COUNT(solids); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            CUBIC_TANK(
                16) "initial: {liquid: [{shape: box, min: [0, 0.7, 0], max: [1, 1, 1]}]}\n%s",
            solids[k]);
        const double initial_height = get_diagnostic(sim, "center_y");
        run_to(sim, 0.3);
        assert_near((initial_height - get_diagnostic(sim, "center_y")) / (0.5 * 9.81 * 0.09), 1,
                    0.03);
        rn_sim_destroy(sim);
    }
}

static void test_liquid_launched_from_floor_is_ballistic(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              CUBIC_TANK(16) "initial: {liquid: [{shape: box, min: [0, 0, 0], max: "
                                             "[1, 0.3, 1], velocity: [0, 3, 0]}]}");
    run_to(sim, 0.2);
    assert_near(get_diagnostic(sim, "center_y"), 0.15 + 3 * 0.2 - 0.5 * 9.81 * 0.04, 0.01);
    rn_sim_destroy(sim);
}

static void test_centered_drop_spreads_symmetrically(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "%sinitial: {liquid: [{shape: sphere, center: [0.5, 0.35, 0.5], radius: 0.2}]}",
        is_cpu_test(state) ? CUBIC_TANK(24) : CUBIC_TANK(16));
    run_to(sim, 0.35);
    const Plane position = read_array(sim, "position");
    double variances[3] = {0};
    for (int k = 0; k < 3 * position.ny; k++)
        variances[k % 3] += pow(position.values[k] - 0.5, 2) / position.ny;
    assert_below(0.03, variances[0]);
    assert_near(variances[0] / variances[2], 1, 1e-3);
    assert_near(get_diagnostic(sim, "center_x"), 0.5, 1e-4);
    assert_near(get_diagnostic(sim, "center_z"), 0.5, 1e-4);
    rn_sim_destroy(sim);
}

static void test_tiny_time_step_preserves_pressure(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), CUBIC_TANK(16) DAM_BREAK);
    run_to(sim, 0.2);
    const double expected = sample_liquid(sim, "pressure", 0.2, 0.1, 0.2);
    run_to(sim, 0.2 + 1e-7);
    assert_near(sample_liquid(sim, "pressure", 0.2, 0.1, 0.2) / expected, 1, 0.01);
    rn_sim_destroy(sim);
}

// Both surfaces move tangentially, and the liquid is inviscid.
static void test_tangential_solid_motion_does_not_move_liquid(void **state) {
    static const char *const solids[] = {
        "shape: box, min: [-5, 0.21, 0.33], max: [5, 0.43, 0.64], velocity: [1, 0, 0]",
        "shape: sphere, center: [0.5, 0, 0.5], radius: 0.3, spin: [0, 0, 5]"};
    for (int k = 0; k < COUNT(solids); k++) {
        RnSim *sim = start_liquid(get_test_context(state),
                                  CUBIC_TANK(16) FILLED(0.6) "solids: [{%s}]", solids[k]);
        assert_below(find_max_speed(sim, 0, 0.5), 0.1);
        rn_sim_destroy(sim);
    }
}

static void test_stroke_pointer_and_steered_solid_move_liquid(void **state) {
    RnContext *context = get_test_context(state);
    for (int k = 0; k < 3; k++) {
        RnSim *sim = start_liquid(
            context,
            CUBIC_TANK(16) "%ssolids: [{shape: sphere, center: [0.5, 0.25, 0.2], radius: 0.15}]",
            FILLED(0.5));
        assert_ok(
            context,
            k == 0   ? rn_stroke(sim, &(RnStroke){{0.5, 0.25, 0.5}, {0.5, 0.25, 0.7}, 0.15, 8, {0}})
            : k == 1 ? rn_set_pointer(sim, &(RnPointer){{0.5, 0.25, 0.6}, {0, 0, 1}, true})
                     : rn_liquid_steer(sim, 0, (double[3]){0, 0, 1}));
        run_to(sim, 0.15);
        assert_below(0.25, sample_liquid(sim, "w", 0.5, 0.25, 0.56));
        assert_near(sample_liquid(sim, "u", 0.5, 0.25, 0.56), 0, 1e-3);
        rn_sim_destroy(sim);
    }
}

// ---- Viscous flow ----

// Plane Poiseuille flow: the mean speed is g width^2 / (12 viscosity), and the maximum 1.5 times
// that. The walls are the domain's boundaries, or solids, which each carry half of the weight.
static void test_slab_between_walls_has_poiseuille_speed(void **state) {
    static const char *const walls[] = {
        "domain: {size: [0.1, 0.8, 0.0125], cells: [16, 128, 2]}",
        "domain: {size: [0.125, 0.8, 0.0125], cells: [20, 128, 2], origin: [-0.0111, 0, "
        "0]}\nsolids: [{shape: box, min: [-1, -1, -1], max: [0, 1, 1]}, {shape: box, min: [0.1, "
        "-1, -1], max: [1, 1, 1]}]"};
    for (int k = is_cpu_test(state) ? 0 : 3; k < 4; k++) {
        const double viscosity = k / 2 ? 5 : 0.05, mean_speed = 9.81 * 0.01 / (12 * viscosity);
        RnSim *sim = start_liquid(
            get_test_context(state),
            "%s\nboundary: {z_min: slip, z_max: slip}\nfluid: {kinematic_viscosity: %g}\ninitial: "
            "{liquid: [{shape: box, min: [0, 0.1, 0], max: [0.1, 0.75, 1]}]}",
            walls[k % 2], viscosity);
        run_to(sim, is_cpu_test(state) ? 0.2 : 0.05);
        assert_near(sample_liquid(sim, "v", 0.05, 0.4, 0.005) / (-1.5 * mean_speed), 1, 0.06);
        if (k % 2)
            assert_near(get_load(sim, 0).force[1] / (-0.5 * 9810 * get_diagnostic(sim, "volume")),
                        1, 0.15);
        rn_sim_destroy(sim);
    }
}

// The creep speed is about g height^2 / (8 viscosity), which is 0.044 m/s.
static void test_viscous_block_creeps_at_small_time_steps(void **state) {
    const double end_time = is_cpu_test(state) ? 0.5 : 0.04;
    RnSim *sim = start_liquid(get_test_context(state), CUBIC_TANK(16) DAM_BREAK
                              "time: {step: 0.002}\nfluid: {kinematic_viscosity: 10}");
    const double initial_height = get_diagnostic(sim, "center_y");
    assert_near(find_max_speed(sim, 0, end_time), 0.044, 0.015);
    assert_below(get_diagnostic(sim, "center_y"), initial_height - 0.006 * end_time);
    rn_sim_destroy(sim);
}

// A viscous slab flows out through one open boundary, for each of the six in turn.
static void test_viscous_outflow_is_equal_at_all_boundaries(void **state) {
    const double max_film_speed = 9.81 * 0.05 * 0.05 / (2 * 0.02); // on a vertical wall
    double expected_volume = 0, expected_speed = 0;
    for (int side = 0; side < (is_cpu_test(state) ? 6 : 2); side++) {
        const int up = (side / 2 + 1) % 3;
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [0.1, 0.1, 0.1], cells: [12, 12, 12]}\nboundary: {%c_%s: "
            "open}\ngravity: [%g, %g, %g]\nfluid: {kinematic_viscosity: 0.02}\ninitial: {liquid: "
            "[{shape: box, min: [0, 0, 0], max: [%g, %g, %g]}]}",
            "xyz"[side / 2], side % 2 ? "max" : "min", -9.81 * (up == 0), -9.81 * (up == 1),
            -9.81 * (up == 2), up == 0 ? 0.05 : 0.1, up == 1 ? 0.05 : 0.1, up == 2 ? 0.05 : 0.1);
        const double speed = find_max_speed(sim, 0, 0.2), volume = get_diagnostic(sim, "volume");
        expected_speed = side ? expected_speed : speed;
        expected_volume = side ? expected_volume : volume;
        assert_near(speed / expected_speed, 1, 0.01);
        assert_near(volume / expected_volume, 1, 0.002);
        assert_below(volume, 0.99 * 5e-4);
        assert_below(speed, max_film_speed);
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_rest_state_is_hydrostatic),
        ON_BOTH(test_full_sealed_tank_is_hydrostatic),
        ON_BOTH(test_buoyancy_equals_displaced_weight),
        ON_BOTH(test_box_on_floor_has_hydrostatic_force_and_torque),
        ON_BOTH(test_sloshing_has_linear_period_and_conserves_energy),

        ON_BOTH(test_liquid_separates_from_ceiling_in_free_fall),
        ON_BOTH(test_liquid_launched_from_floor_is_ballistic),
        ON_BOTH(test_centered_drop_spreads_symmetrically),
        ON_BOTH(test_tiny_time_step_preserves_pressure),
        ON_BOTH(test_tangential_solid_motion_does_not_move_liquid),
        ON_BOTH(test_stroke_pointer_and_steered_solid_move_liquid),
        ON_BOTH(test_slab_between_walls_has_poiseuille_speed),
        ON_BOTH(test_viscous_block_creeps_at_small_time_steps),
        ON_BOTH(test_viscous_outflow_is_equal_at_all_boundaries),
    };
    return RUN_TESTS(tests);
}
