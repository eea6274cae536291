// Explicit and implicit viscosity at any value, against exact solutions.
#include "support/scenes.h"

// The fraction of its steady flux that a channel of height 1 carries at viscosity * time after an
// impulsive start.
static double compute_startup_flux_fraction(double diffusion_time) {
    double fraction = 1;
    for (int n = 1; n < 99; n += 2)
        fraction -= 96 / pow(n * TAU / 2, 4) * exp(-pow(n * TAU / 2, 2) * diffusion_time);
    return fraction;
}

static void test_pressure_difference_drives_poiseuille_flow_at_any_viscosity(void **state) {
    for (int power = -2; power <= 8; power += 2) {
        const double viscosity = pow(10, power);
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [3, 1], cells: [48, 32]}\n"
                                "fluid: {kinematic_viscosity: %g, density: 2}\n"
                                "boundary: {x_min: {type: pressure, value: %.12g}, x_max: {type: "
                                "pressure, value: 101325}}",
                                viscosity, 101325 + 72 * viscosity);
        run_to(sim, 0.1 / viscosity);
        assert_near(get_diagnostic(sim, "flow_x_min"), compute_startup_flux_fraction(0.1), 0.003);
        const int64_t steps = run_to(sim, fmax(2 / viscosity, 1));
        assert_near(get_diagnostic(sim, "flow_x_max"), -1, 0.001);
        assert_near((sample_field_at(sim, "pressure", 1, 0.3) - 101325) / (48 * viscosity), 1,
                    0.02);
        assert_true(viscosity != 1e2 || steps < 600);
        rn_sim_destroy(sim);
    }
}

static void test_long_fixed_step_converges_to_stokes_flow(void **state) {
    for (int scheme = 0; scheme < COUNT(SCHEMES); scheme++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [12, 1], cells: [96, 24]}\nadvection: %s\n"
                                "time: {step: 0.05}\nfluid: {kinematic_viscosity: 1e5}\n"
                                "boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}",
                                SCHEMES[scheme]);
        run_to(sim, 1.5);
        assert_near(sample_field_at(sim, "u", 6, 0.5), 1.5, 0.005);
        assert_near(
            (sample_field_at(sim, "pressure", 4, 0.5) - sample_field_at(sim, "pressure", 8, 0.5)) /
                48e5,
            1, 0.005);
        rn_sim_destroy(sim);
    }
}

// A sine between two walls decays as exp(-viscosity pi^2 t).
static void test_implicit_viscosity_is_second_order(void **state) {
    double errors[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [0.0625, 1], cells: [16, 256]}\ntime: {step: %g}\n"
            "fluid: {kinematic_viscosity: 1}\nboundary: {x_min: periodic, x_max: periodic}",
            0.04 / (1 + k));
        const Plane u = allocate_plane(17, 256);
        for (int n = 0; n < 17 * 256; n++)
            u.values[n] = 1e-3 * sin(TAU / 2 * (floor(n / 17.0) + 0.5) / 256);
        write_array(sim, "u", u);
        run_to(sim, 0.2);
        errors[k] =
            fabs(sample_field_at(sim, "u", 0, 0.5) / (1e-3 * exp(-0.2 * TAU * TAU / 4)) - 1);
        rn_sim_destroy(sim);
    }
    assert_below(errors[0], 0.02);
    assert_below(3.6, errors[0] / errors[1]);
}

// The viscosities span the step sizes at which the implicit pressure update overshoots most.
static void test_couette_pressure_converges_at_any_viscosity(void **state) {
    for (int viscosity = 3; viscosity < 100; viscosity *= 2) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [8, 16]}\nfluid: {kinematic_viscosity: %d}\n"
            "body_force: {table: [[0, 0, 0], [1, 1, 0]]}\n"
            "boundary: {x_min: {type: wall, velocity: [0, 1]}, y_min: periodic, y_max: periodic}",
            viscosity);
        run_to(sim, 20);
        assert_near(sample_field_at(sim, "pressure", 0.75, 0.5), 0.25, 1e-4);
        assert_near(sample_field_at(sim, "v", 0.75, 0.5), 0.25, 1e-4);
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_pressure_difference_drives_poiseuille_flow_at_any_viscosity),
        ON_CPU(test_long_fixed_step_converges_to_stokes_flow),
        ON_BOTH(test_implicit_viscosity_is_second_order),
        ON_CPU(test_couette_pressure_converges_at_any_viscosity),
    };
    return RUN_TESTS(tests);
}
