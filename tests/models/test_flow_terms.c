// The terms of the momentum equation: advection schemes, forces, and disabling each.
#include "support/scenes.h"

static void test_unresolved_cavity_stays_bounded(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [1, 1], cells: [48, 48]}\ntime: {courant: 1.5}\n"
                            "fluid: {kinematic_viscosity: 1e-8}\ninitial: {stream: {modes: "
                            "[[1, 2], [7, 5]], amplitude: 0.1}}\n"
                            "boundary: {y_max: {type: wall, velocity: [1, 0]}}");
    const double energy = get_diagnostic(sim, "kinetic_energy");
    for (int time = 5; time <= 200; time += 5) {
        run_to(sim, time);
        assert_below(get_diagnostic(sim, "kinetic_energy"), 0.5 * energy);
    }
    rn_sim_destroy(sim);
}

// A shear wave advected twice across the domain at a Courant number of 2.5.
static void test_corrected_schemes_dissipate_less_than_semi_lagrangian(void **state) {
    double retained[4];
    for (int scheme = 1; scheme < COUNT(SCHEMES); scheme++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [40, 8]}\nadvection: %s\ntime: {step: 0.0625}\n"
            "boundary: periodic\ninitial: {u: 1, stream: {modes: [[1, 0]], amplitude: 0.001}}",
            SCHEMES[scheme]);
        const Plane before = read_array(sim, "v");
        run_to(sim, 2);
        const Plane after = read_array(sim, "v");
        retained[scheme] =
            1 - compute_max_difference(before, after) / compute_max_abs_in_columns(before, 0, 40);
        assert_below(compute_max_abs_in_columns(after, 0, 40),
                     1.000001 * compute_max_abs_in_columns(before, 0, 40));
        rn_sim_destroy(sim);
    }
    assert_near(retained[1], pow(cos(TAU / 80), 32), 0.002);
    assert_below(1 - fmin(retained[2], retained[3]), 0.5 * (1 - retained[1]));
}

static void test_terms_report_magnitudes_and_can_be_disabled(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_flow(
        context, "domain: {size: [1, 1], cells: [16, 32]}\nfluid: {kinematic_viscosity: 0.5}\n"
                 "boundary: {x_min: periodic, x_max: periodic}\nbody_force: [3, 0]\ngravity: 10\n"
                 "heat: {expansion: 0.1, reference: 300}\ninitial: {temperature: 302}");
    run_to(sim, 4);
    const double inner = sqrt(31.0 / 32); // the wall faces are excluded
    const RnQuantity expected[] = {{"convection_rms", 0},
                                   {"viscosity_rms", 3},
                                   {"pressure_rms", 2 * inner},
                                   {"buoyancy_rms", 2 * inner},
                                   {"force_rms", 3},
                                   {"acceleration_rms", 0},
                                   {"mean_u", 0.5}};
    for (int k = 0; k < COUNT(expected); k++)
        assert_near(get_diagnostic(sim, expected[k].name), expected[k].value, 0.003);

    assert_ok(context, rn_flow_set_terms(
                           sim, &(RnTerms){.convection = true, .pressure = true, .force = true}));
    run_to(sim, 4.5);
    assert_near(get_diagnostic(sim, "mean_u"), 0.5 + 3 * 0.5, 0.003);
    assert_true(get_diagnostic(sim, "viscosity_rms") == 0 &&
                get_diagnostic(sim, "buoyancy_rms") == 0);
    assert_ok(context, rn_flow_set_terms(sim, &(RnTerms){.buoyancy = true}));
    run_to(sim, 4.6);
    assert_near(get_diagnostic(sim, "mean_u"), 2, 0.003);
    assert_near(sample_field_at(sim, "v", 0.5, 0.5), 2 * 0.1, 1e-4);
    assert_ok(context, rn_flow_set_terms(sim, &(RnTerms){.pressure = true}));
    run_to(sim, 4.7);
    assert_near(sample_field_at(sim, "v", 0.5, 0.5), 0, 1e-5);
    rn_sim_destroy(sim);
}

// Without viscosity any parallel profile is steady, once its driving pressure is removed.
static void test_disabling_viscosity_removes_its_pressure_gradient(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_flow(
        context,
        "domain: {size: [2, 1], cells: [48, 24]}\nfluid: {kinematic_viscosity: 1}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0], profile: parabolic}, x_max: open}");
    run_to(sim, 0.5);
    assert_near(sample_field_at(sim, "pressure", 1, 0.5), 12, 0.1);
    assert_ok(context, rn_flow_set_terms(sim, &(RnTerms){.convection = true, .pressure = true}));
    run_to(sim, 0.55);
    assert_near(sample_field_at(sim, "pressure", 1, 0.5), 0, 0.01);
    assert_near(get_diagnostic(sim, "max_speed"), 1.5, 0.01);
    rn_sim_destroy(sim);
}

// The Gaussian's integral is pi radius^2.
static void test_wind_adds_integrated_momentum(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [1, 1], cells: [48, 48]}\nboundary: periodic\n"
                            "winds: [{center: [0.02, 0.5], radius: 0.1, acceleration: "
                            "{table: [[0, 0, 0], [1, 4, -2]]}}]");
    run_to(sim, 1);
    assert_near(get_diagnostic(sim, "mean_u"), 2 * TAU / 2 * 0.01, 1e-5);
    assert_near(get_diagnostic(sim, "mean_v"), -1 * TAU / 2 * 0.01, 1e-5);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_unresolved_cavity_stays_bounded),
        ON_CPU(test_corrected_schemes_dissipate_less_than_semi_lagrangian),
        ON_BOTH(test_terms_report_magnitudes_and_can_be_disabled),
        ON_BOTH(test_disabling_viscosity_removes_its_pressure_gradient),
        ON_BOTH(test_wind_adds_integrated_momentum),
    };
    return RUN_TESTS(tests);
}
