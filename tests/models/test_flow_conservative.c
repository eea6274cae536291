// The default scheme against exact solutions, and the diagnostics against f64 sums.
#include "support/reference.h"

static const double VISCOSITY = 0.01, DENSITY = 1000, DRIFT_X = 0.5, DRIFT_Y = -0.25;

// The Taylor-Green vortex on a square of side 2 pi, advected by a uniform flow.
static Velocity evaluate_taylor_green(const RnFlowDef *def, double time) {
    const Velocity w = allocate_velocity(def);
    const double decay = exp(-2 * VISCOSITY * time);
    FOR_EACH_CELL(w.u, i, j) {
        const double x = i * w.hx - DRIFT_X * time, y = j * w.hy - DRIFT_Y * time;
        *get_periodic_cell(w.u, i, j) = DRIFT_X + decay * sin(x) * cos(y + w.hy / 2);
        *get_periodic_cell(w.v, i, j) = DRIFT_Y - decay * cos(x + w.hx / 2) * sin(y);
    }
    return w;
}

static double measure_pressure_error(RnSim *sim, const RnFlowDef *def, double time) {
    const Plane exact = allocate_plane(def->cells[0], def->cells[1]);
    FOR_EACH_CELL(exact, i, j) {
        const double x = (i + 0.5) * TAU / exact.nx - DRIFT_X * time,
                     y = (j + 0.5) * TAU / exact.ny - DRIFT_Y * time;
        *get_periodic_cell(exact, i, j) =
            DENSITY / 4 * (cos(2 * x) + cos(2 * y)) * exp(-4 * VISCOSITY * time);
    }
    return compute_max_difference(read_plane(sim, "pressure", 0), exact) / (DENSITY / 2);
}

static RnSim *create_taylor_green(RnContext *context, RnFlowDef *def, int n) {
    *def = make_periodic_def(n, 3 * n / 2);
    def->size[0] = def->size[1] = TAU;
    def->kinematic_viscosity = VISCOSITY;
    def->density = DENSITY;
    RnSim *blank = create_flow(context, def);
    write_velocity(blank, evaluate_taylor_green(def, 0));
    RnFieldValue *initial[2] = {&def->initial_u, &def->initial_v};
    for (int axis = 0; axis < 2; axis++) {
        const size_t count = (size_t)(def->cells[0] + !axis) * (size_t)(def->cells[1] + axis);
        float *values = allocate_for_test(count, sizeof *values);
        assert_ok(context, rn_read_field(blank, axis ? "v" : "u", values, count));
        *initial[axis] = (RnFieldValue){.values = values, .count = count};
    }
    rn_sim_destroy(blank);
    return create_flow(context, def);
}

static void test_taylor_green_converges_at_second_order(void **state) {
    double errors[3];
    for (int k = 0; k < 3; k++) {
        RnFlowDef def;
        RnSim *sim = create_taylor_green(get_test_context(state), &def, 16 << k);
        assert_below(measure_pressure_error(sim, &def, 0), 0.08 / (1 << 2 * k));
        RnProgress progress;
        assert_int_equal(rn_advance_to(sim, 2, &progress), RN_OK);
        assert_true(progress.time == 2);
        errors[k] = compute_velocity_difference(read_velocity(sim), evaluate_taylor_green(&def, 2));
        assert_below(measure_pressure_error(sim, &def, 2), 0.16 / (1 << k));
        assert_near(get_diagnostic(sim, "mean_u"), DRIFT_X, 1e-6);
        assert_near(get_diagnostic(sim, "mean_v"), DRIFT_Y, 1e-6);
        rn_sim_destroy(sim);
    }
    assert_below(1.9, log2(errors[0] / errors[1]));
    assert_below(1.9, log2(errors[1] / errors[2]));
    assert_below(errors[2], 2e-3);
}

static void test_adaptive_steps_resolve_damping_and_viscous_decay(void **state) {
    for (int scheme = 0; scheme < 2; scheme++) {
        RnFlowDef def = make_periodic_def(32, 32);
        def.advection = (RnAdvection)scheme;
        def.initial_stream = (RnModes){{1, {{0, 1}}}, 0.001};
        def.damping = 2;
        for (int viscous = 0; viscous < 2; viscous++) {
            def.kinematic_viscosity = 0.05 * viscous;
            RnSim *sim = create_flow(get_test_context(state), &def);
            const double before = compute_rms(read_velocity(sim).u);
            assert_int_equal(rn_advance(sim, 0.5, nullptr), RN_OK);
            const double rate = def.damping + def.kinematic_viscosity * pow(64 * sin(TAU / 64), 2);
            assert_near(compute_rms(read_velocity(sim).u) / before / exp(-0.5 * rate), 1,
                        scheme ? 0.01 : 1e-4);
            rn_sim_destroy(sim);
        }
    }
}

static void test_unresolved_inviscid_flow_never_gains_energy(void **state) {
    RnFlowDef def = make_periodic_def(32, 32);
    def.courant = 1.5;
    def.initial_stream = (RnModes){{3, {{1, 2}, {9, -5}, {13, 11}}}, 1};
    RnSim *sim = create_flow(get_test_context(state), &def);
    double energy = get_diagnostic(sim, "kinetic_energy");
    for (int k = 0; k < 20; k++) {
        assert_int_equal(rn_advance(sim, 0.05, nullptr), RN_OK);
        assert_below(get_diagnostic(sim, "kinetic_energy"), energy);
        energy = get_diagnostic(sim, "kinetic_energy");
    }
    rn_sim_destroy(sim);
}

// One long call from rest, where the measured speed alone would allow any step.
static void test_adaptive_steps_account_for_forces(void **state) {
    RnFlowDef def = make_periodic_def(32, 32);
    def.forcing = (RnModes){{2, {{1, 2}, {3, -1}}}, 0.1};
    RnSim *adaptive = create_flow(get_test_context(state), &def);
    def.step = 1.0 / 256;
    RnSim *fine = create_flow(get_test_context(state), &def);
    RnSim *sims[] = {adaptive, fine};
    for (int k = 0; k < 2; k++) {
        assert_int_equal(rn_advance(sims[k], 0.5, nullptr), RN_OK);
        assert_int_equal(rn_set_pointer(sims[k], &(RnPointer){{1, 0.5}, {2, 0}, true}), RN_OK);
        assert_int_equal(rn_advance(sims[k], 0.125, nullptr), RN_OK);
        assert_int_equal(rn_set_pointer(sims[k], &(RnPointer){.down = false}), RN_OK);
        assert_int_equal(rn_advance(sims[k], 0.375, nullptr), RN_OK);
    }
    assert_below(compute_velocity_difference(read_velocity(adaptive), read_velocity(fine)),
                 0.01 * get_diagnostic(fine, "max_speed"));
    rn_sim_destroy(adaptive);
    rn_sim_destroy(fine);
}

static void test_tiny_step_and_stroke_do_not_corrupt_pressure(void **state) {
    RnFlowDef def = make_periodic_def(32, 32);
    RnSim *sims[2] = {create_flow(get_test_context(state), &def),
                      create_flow(get_test_context(state), &def)};
    for (int k = 0; k < 2; k++) {
        assert_int_equal(rn_stroke(sims[k], &(RnStroke){{0.5, 0.5}, {1, 0.5}, 0.1, 5, {0}}), RN_OK);
        assert_int_equal(rn_advance(sims[k], 1e-3, nullptr), RN_OK);
    }
    assert_int_equal(rn_advance(sims[1], 1e-12, nullptr), RN_OK);
    const Plane pressure = read_plane(sims[0], "pressure", 0);
    assert_below(compute_rms(pressure), pow(get_diagnostic(sims[0], "max_speed"), 2));
    assert_below(compute_max_difference(read_plane(sims[1], "pressure", 0), pressure),
                 1e-2 * compute_rms(pressure));
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static void test_diagnostics_and_derived_fields_match_f64(void **state) {
    RnFlowDef def = make_undertow_def(300, 45, 2);
    def.density = 3;
    RnSim *sim = create_flow(get_test_context(state), &def);
    const Velocity w = allocate_velocity(&def);
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) = (float)(generate_noise() + 0.5);
        *get_periodic_cell(w.v, i, j) = (float)(generate_noise() - 0.25);
    }
    write_velocity(sim, w);
    const Plane speed = allocate_plane(300, 45), corner = allocate_plane(300, 45),
                centre = allocate_plane(300, 45), zero = allocate_plane(300, 45);
    FOR_EACH_CELL(speed, i, j) {
        *get_periodic_cell(speed, i, j) =
            hypot(interpolate_plane(w.u, i + 0.5, j), interpolate_plane(w.v, i, j + 0.5));
        *get_periodic_cell(corner, i, j) =
            (*get_periodic_cell(w.v, i, j) - *get_periodic_cell(w.v, i - 1, j)) / w.hx -
            (*get_periodic_cell(w.u, i, j) - *get_periodic_cell(w.u, i, j - 1)) / w.hy;
    }
    FOR_EACH_CELL(speed, i, j)
        *get_periodic_cell(centre, i, j) = interpolate_plane(corner, i + 0.5, j + 0.5);
    assert_below(compute_max_difference(read_plane(sim, "speed", 0), speed), 1e-6);
    assert_below(compute_max_difference(read_plane(sim, "vorticity", 0), centre), 1e-4);
    assert_below(
        compute_max_difference(read_plane(sim, "divergence", 0), compute_reference_divergence(w)),
        1e-4);

    const RnQuantity expected[] = {
        {"kinetic_energy", 1.5 * (pow(compute_rms(w.u), 2) + pow(compute_rms(w.v), 2))},
        {"enstrophy", 0.5 * pow(compute_rms(corner), 2)},
        {"max_speed", compute_max_difference(speed, zero)},
        {"mean_u", compute_mean(w.u)},
        {"mean_v", compute_mean(w.v)},
        {"divergence_rms", compute_rms(compute_reference_divergence(w))},
        {"max_divergence", compute_max_difference(compute_reference_divergence(w), zero)},
        {"dye_mean_0", compute_mean(read_plane(sim, "dye", 0))},
        {"dye_mean_2", compute_mean(read_plane(sim, "dye", 2))},
        {"dye_max", 1},
    };
    for (int k = 0; k < COUNT(expected); k++)
        assert_near(get_diagnostic(sim, expected[k].name) / expected[k].value, 1, 2e-6);
    rn_sim_destroy(sim);
}

static void test_results_are_independent_of_units(void **state) {
    Velocity results[2];
    for (int k = 0; k < 2; k++) {
        const double length = k ? 0x1p-20 : 1, time = k ? 0x1p-30 : 1;
        RnFlowDef def = make_periodic_def(32, 32);
        def.size[0] *= length;
        def.size[1] *= length;
        def.kinematic_viscosity = 1e-3 * length * length / time;
        def.initial_stream = (RnModes){{2, {{1, 2}, {3, -1}}}, 0.1 * length * length / time};
        RnSim *sim = create_flow(get_test_context(state), &def);
        assert_int_equal(rn_advance(sim, 0.5 * time, nullptr), RN_OK);
        results[k] = read_velocity(sim);
        FOR_EACH_CELL(results[k].u, i, j)
            *get_periodic_cell(results[k].u, i, j) *= time / length;
        rn_sim_destroy(sim);
    }
    assert_below(compute_max_difference(results[0].u, results[1].u), 2e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_taylor_green_converges_at_second_order),
        ON_BOTH(test_adaptive_steps_resolve_damping_and_viscous_decay),
        ON_BOTH(test_unresolved_inviscid_flow_never_gains_energy),
        ON_BOTH(test_adaptive_steps_account_for_forces),
        ON_BOTH(test_tiny_step_and_stroke_do_not_corrupt_pressure),
        ON_BOTH(test_diagnostics_and_derived_fields_match_f64),
        ON_BOTH(test_results_are_independent_of_units),
    };
    return RUN_TESTS(tests);
}
