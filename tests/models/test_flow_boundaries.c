// Inflow, open and pressure boundaries of the flow model.
#include "support/scenes.h"

static void test_boundary_values_follow_time_tables(void **state) {
    RnSim *lid =
        start_flow(get_test_context(state),
                   "domain: {size: [1, 1], cells: [16, 16]}\nfluid: {kinematic_viscosity: 1000}\n"
                   "boundary: {y_min: periodic, y_max: periodic,\n"
                   "  x_max: {type: wall, velocity: {table: [[1, 0, 0], [2, 0, 4], [2, 0, -1]]}}}");
    const double times[] = {0.9, 1.25, 1.9, 2.01}, speeds[] = {0, 1, 3.6, -1};
    for (int k = 0; k < COUNT(times); k++) {
        run_to(lid, times[k]);
        assert_near(sample_field_at(lid, "v", 0.25, 0.5), speeds[k] / 4, 0.002);
    }
    rn_sim_destroy(lid);

    // Without friction, density * length * du/dt equals the pressure difference.
    static const char *const inlets[] = {
        "{type: inflow, velocity: {table: [[0, 0, 0], [2, 1, 0]]}}",
        "{type: pressure, value: {table: [[0, 0], [2, 4]]}}"};
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [2, 1], cells: [32, 16]}\ntime: {step: "
                                "0.02}\nboundary: {x_min: %s, x_max: open}",
                                inlets[k]);
        run_to(sim, 1);
        assert_near(sample_field_at(sim, "u", 1.3, 0.01), 0.5, 1e-4);
        assert_near(sample_field_at(sim, "pressure", 0, 0.5), 1 + k, 0.03);
        rn_sim_destroy(sim);
    }
}

static void test_inflow_mean_applies_to_unblocked_length(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [40, 20]}\nfluid: {kinematic_viscosity: 0.1}\n"
        "boundary: {x_min: {type: inflow, velocity: [2, 0], profile: parabolic}, x_max: open}\n"
        "solids: [{shape: box, min: [0, 0], max: [0.5, 0.33]}]");
    run_to(sim, 0.1);
    assert_near(get_diagnostic(sim, "flow_x_min"), 2 * 0.67, 1e-5);
    assert_near(get_diagnostic(sim, "flow_x_max"), -2 * 0.67, 1e-4);
    assert_near(sample_field_at(sim, "u", 0, 0.665), 3, 0.03);
    rn_sim_destroy(sim);
}

static void test_uniform_flow_passes_open_sides_unchanged(void **state) {
    for (int scheme = 0; scheme < COUNT(SCHEMES); scheme++) {
        RnSim *sim =
            start_flow(get_test_context(state),
                       "domain: {size: [2, 1], cells: [32, 20]}\nadvection: %s\nboundary: open\n"
                       "fluid: {kinematic_viscosity: 0.001}\ninitial: {u: -1, v: 0.5}",
                       SCHEMES[scheme]);
        run_to(sim, 5);
        assert_near(get_diagnostic(sim, "kinetic_energy"), 0.625, 1e-4);
        assert_near(get_diagnostic(sim, "mean_u"), -1, 1e-4);
        assert_near(get_diagnostic(sim, "mean_v"), 0.5, 1e-4);
        assert_near(get_diagnostic(sim, "flow_x_max"), 1, 1e-4);
        assert_below(get_diagnostic(sim, "enstrophy"), 1e-6);
        rn_sim_destroy(sim);
    }
}

static void test_vortex_exits_through_open_side(void **state) {
    static const char *const sides[] = {
        ("{x_min: {type: inflow, velocity: [0.3, 0]}, x_max: open, y_min: slip, y_max: slip}\n"
         "initial: {u: 0.3}"),
        "{x_max: open}", "open",
        "{x_min: {type: pressure, value: 0.02}, x_max: {type: pressure, value: 0}}"};
    for (int k = 0; k < 2 * COUNT(sides); k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [2, 1], cells: [96, 48]}\nadvection: %s\n"
                                "fluid: {kinematic_viscosity: 1e-5}\nboundary: %s",
                                k % 2 ? "bfecc" : "conservative", sides[k / 2]);
        assert_int_equal(rn_stroke(sim, &(RnStroke){{1, 0.4}, {1.4, 0.55}, 0.1, 30, {0}}), RN_OK);
        run_to(sim, 0.01);
        const double energy = get_diagnostic(sim, "kinetic_energy"),
                     enstrophy = get_diagnostic(sim, "enstrophy");
        for (int time = 1; time <= 20; time++) {
            run_to(sim, time);
            assert_below(get_diagnostic(sim, "kinetic_energy"), 0.3 * energy);
        }
        assert_below(get_diagnostic(sim, "enstrophy"), 0.3 * enstrophy);

        rn_sim_destroy(sim);
    }
}

static void test_backflow_through_cut_face_is_stabilized(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [0.9, 1], cells: [50, 9]}\nfluid: {kinematic_viscosity: 1e-4}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0.5], profile: parabolic},\n"
        "  x_max: open, y_min: {type: wall, velocity: [1, 0]}}\n"
        "solids: [{shape: polygon, points: [[0.9, 0.122], [1.122, 0.196], [0.789, 0.343]]}]");
    run_to(sim, 6);
    assert_below(get_diagnostic(sim, "max_speed"), 2.5);
    rn_sim_destroy(sim);
}

static void test_adaptive_steps_resolve_jet_at_open_corner(void **state) {
    double flows[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [2, 1], cells: [64, 64]}\ntime: {courant: %g}\n"
                                "boundary: {x_min: {type: pressure, value: -0.03}, y_max: open}",
                                k ? 0.2 : 1);
        run_to(sim, 6);
        flows[k] = get_diagnostic(sim, "flow_y_max");
        rn_sim_destroy(sim);
    }
    assert_near(flows[0] / flows[1], 1, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_boundary_values_follow_time_tables),
        ON_BOTH(test_inflow_mean_applies_to_unblocked_length),
        ON_CPU(test_uniform_flow_passes_open_sides_unchanged),
        ON_CPU(test_vortex_exits_through_open_side),
        ON_BOTH(test_backflow_through_cut_face_is_stabilized),
        ON_CPU(test_adaptive_steps_resolve_jet_at_open_corner),
    };
    return RUN_TESTS(tests);
}
