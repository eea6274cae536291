// Heat conduction, advection and buoyancy, against exact solutions and conservation.
#include "support/scenes.h"

static void test_conduction_is_exact_at_any_diffusivity_and_offset(void **state) {
    for (int power = -3; power <= 5; power += 4) {
        const double diffusivity = pow(10, power);
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 0.5], cells: [64, 8]}\nfluid: {density: 2}\nheat: {diffusivity: "
            "%g, capacity: 5}\n"
            "initial: {temperature: 300}\nboundary: {x_min: {type: wall, temperature: 300.01},\n"
            "  x_max: {type: wall, temperature: 300}}",
            diffusivity);
        run_to(sim, 0.01 / diffusivity);
        assert_near(sample_field_at(sim, "temperature", 0.1, 0.2), 300 + 0.01 * erfc(0.5), 6e-5);
        run_to(sim, 2 / diffusivity);
        const double expected_flux = 2 * 5 * diffusivity * 0.01 * 0.5;
        assert_near(get_diagnostic(sim, "heat_x_min") / expected_flux, 1, 1e-4);
        assert_near(get_diagnostic(sim, "heat_x_max") / expected_flux, -1, 1e-4);
        assert_true(get_diagnostic(sim, "heat_y_min") == 0);
        rn_sim_destroy(sim);
    }
}

// A circle of diameter d in a square of side w has the conduction shape factor 2 pi / log(1.0787 w
// / d), from the square's conformal radius.
static void test_heated_circle_matches_conduction_shape_factor(void **state) {
    double errors[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [%d, %d]}\nheat: {diffusivity: 1}\nboundary: {\n"
            "  x_min: {type: wall, temperature: 0}, x_max: {type: wall, temperature: 0},\n"
            "  y_min: {type: wall, temperature: 0}, y_max: {type: wall, temperature: 0}}\n"
            "solids: [{shape: circle, center: [0.5, 0.5], radius: 0.15, temperature: 1}]",
            27 << 2 * k, 27 << 2 * k);
        run_to(sim, 1);
        errors[k] = fabs(get_load(sim, 0).heat * log(1.07871 / 0.3) / TAU - 1);
        assert_near(4 * get_diagnostic(sim, "heat_y_max") / get_load(sim, 0).heat, -1, 1e-3);
        rn_sim_destroy(sim);
    }
    assert_below(errors[0], 0.01);
    assert_below(errors[1], 0.001);
}

static void test_heat_balances_for_solid_touching_boundary(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [2, 1], cells: [32, 16]}\nheat: {diffusivity: 1}\n"
                   "boundary: {x_min: {type: wall, temperature: 0}}\n"
                   "solids: [{shape: circle, center: [0, 0.53], radius: 0.06, temperature: 1}]");
    run_to(sim, 50);
    assert_near(get_diagnostic(sim, "heat_x_min") / get_load(sim, 0).heat, -1, 1e-4);
    assert_below(0, get_diagnostic(sim, "temperature_min"));
    rn_sim_destroy(sim);
}

static void test_solid_spinning_through_boundary_keeps_temperature_bounded(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [1.4, 1], cells: [33, 4]}\nheat: {diffusivity: 0.01}\n"
                            "boundary: {y_min: open, y_max: {type: wall, temperature: 1}}\n"
                            "solids: [{shape: circle, center: [0.32, 0], radius: 0.227, spin: 1}]");
    run_to(sim, 6);
    assert_below(0, get_diagnostic(sim, "temperature_min"));
    assert_below(get_diagnostic(sim, "temperature_max"), 1);
    rn_sim_destroy(sim);
}

static void test_grid_scale_temperature_mode_decays_at_any_diffusivity(void **state) {
    const Plane stripes = allocate_plane(128, 4);
    for (int k = 0; k < 128 * 4; k++)
        stripes.values[k] = k % 2;
    for (int k = 0; k < 16; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [4, 1], cells: [128, 4]}\ntime: {courant: %g}\nboundary: periodic\n"
            "heat: {diffusivity: %g}\ninitial: {u: 1}",
            k % 2 ? 1.5 : 1, 1e-4 * pow(2, k));
        write_array(sim, "temperature", stripes);
        run_to(sim, 2);
        assert_near(get_diagnostic(sim, "temperature_max"), 0.5, 1e-3);
        rn_sim_destroy(sim);
    }
}

static void test_hot_wall_transfers_no_heat_without_conduction(void **state) {
    for (int scheme = 0; scheme < COUNT(SCHEMES); scheme++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [1, 1], cells: [16, 16]}\nadvection: %s\n"
                                "initial: {stream: {modes: [[1, 1]], amplitude: 0.2}}\n"
                                "boundary: {x_min: {type: wall, temperature: 1}}",
                                SCHEMES[scheme]);
        run_to(sim, 3);
        assert_below(get_diagnostic(sim, "temperature_max"), 1e-6);
        assert_below(-1e-6, get_diagnostic(sim, "temperature_min"));
        assert_near(get_diagnostic(sim, "heat_x_min"), 0, 1e-9);
        rn_sim_destroy(sim);
    }
}

static void test_adiabatic_domain_conserves_heat_and_bounds(void **state) {
    for (int scheme = 0; scheme < COUNT(SCHEMES); scheme++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [1, 1], cells: [64, 64]}\nadvection: %s\nfluid: "
                                "{kinematic_viscosity: 1e-4}\n"
                                "heat: {diffusivity: 1e-5, expansion: 0.01, reference: 290}\n"
                                "solids: [{shape: circle, center: [0.47, 0.6], radius: 0.13}]",
                                SCHEMES[scheme]);
        const Plane blob = allocate_plane(64, 64);
        for (int j = 0; j < 64; j++)
            for (int i = 0; i < 64; i++)
                *get_plane_cell(blob, i, j) = hypot(i - 30, j - 12) < 9 ? 300 : 290;
        write_array(sim, "temperature", blob);
        const double excess = get_diagnostic(sim, "temperature_mean") - 290;
        for (int time = 1; time <= 10; time++) {
            run_to(sim, time);
            assert_below(290 - 0.02, get_diagnostic(sim, "temperature_min"));
            assert_below(get_diagnostic(sim, "temperature_max"), 300 + 0.02);
        }
        if (scheme == 0)
            assert_near((get_diagnostic(sim, "temperature_mean") - 290) / excess, 1, 1e-3);
        assert_below(sample_field_at(sim, "temperature", 0.5, 0.05),
                     sample_field_at(sim, "temperature", 0.5, 0.95));
        rn_sim_destroy(sim);
    }
}

static void test_outflow_heat_equals_solid_heat(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [3, 1], cells: [96, 32]}\nfluid: {kinematic_viscosity: 0.02}\n"
        "heat: {diffusivity: 0.01, reference: 20, capacity: 3}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0], temperature: 20}, x_max: open}\n"
        "solids: [{shape: circle, center: [1, 0.5], radius: 0.15, temperature: {table: [[0, 20], "
        "[1, 30]]}}]");
    run_to(sim, 20);
    assert_below(1, get_load(sim, 0).heat);
    assert_near(get_diagnostic(sim, "heat_x_max") / get_load(sim, 0).heat, -1, 0.005);
    rn_sim_destroy(sim);
}

// Below a Rayleigh number of 1708, perturbations of a layer heated from below decay.
static void test_convection_starts_at_critical_rayleigh_number(void **state) {
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [2.016, 1], cells: [64, 32]}\nfluid: {kinematic_viscosity: "
            "1}\ngravity: %d\n"
            "heat: {diffusivity: 1, expansion: 1}\ninitial: {stream: {modes: [[1, 0]], amplitude: "
            "0.001}}\n"
            "boundary: {x_min: periodic, x_max: periodic, y_min: {type: wall, temperature: 0.5},\n"
            "  y_max: {type: wall, temperature: -0.5}}",
            k ? 1740 : 1680);
        run_to(sim, 1.5);
        const double speed = get_diagnostic(sim, "max_speed");
        run_to(sim, 3);
        assert_int_equal(get_diagnostic(sim, "max_speed") > speed, k);
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_conduction_is_exact_at_any_diffusivity_and_offset),
        ON_CPU(test_heated_circle_matches_conduction_shape_factor),
        ON_BOTH(test_heat_balances_for_solid_touching_boundary),
        ON_BOTH(test_solid_spinning_through_boundary_keeps_temperature_bounded),
        ON_CPU(test_grid_scale_temperature_mode_decays_at_any_diffusivity),
        ON_CPU(test_hot_wall_transfers_no_heat_without_conduction),
        ON_CPU(test_adiabatic_domain_conserves_heat_and_bounds),
        ON_CPU(test_outflow_heat_equals_solid_heat),
        ON_CPU(test_convection_starts_at_critical_rayleigh_number),
    };
    return RUN_TESTS(tests);
}
