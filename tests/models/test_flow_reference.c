// Seeded modes, semi-Lagrangian velocity and dye, against the f64 reference.
#include "support/reference.h"

#include "core/exact_math.h"
#include "models/flow/flow.h"

static Velocity compute_reference_step(const RnFlowDef *def, Velocity before, double time) {
    const double dt = def->step;
    Velocity w = advect_semi_lagrangian(before, dt);
    double phases[RN_MAX_MODES];
    for (int m = 0; m < def->forcing.wavenumbers.count; m++)
        phases[m] = TAU * rn_random_uniform(def->seed, RN_SEED_FORCING, m) +
                    time * (0.12 + 0.24 * rn_random_uniform(def->seed, RN_SEED_DRIFT, m));
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) *= 1 - def->damping * dt;
        *get_periodic_cell(w.v, i, j) *= 1 - def->damping * dt;
    }
    add_stream_function_curl(w, &def->forcing, phases, dt);
    w.u = diffuse_plane(w.u, w.hx, w.hy, def->kinematic_viscosity * dt);
    w.v = diffuse_plane(w.v, w.hx, w.hy, def->kinematic_viscosity * dt);
    return project_velocity(w);
}

static void test_initial_velocity_is_divergence_free_curl(void **state) {
    for (int k = 0; k < COUNT(test_grids); k++) {
        const RnFlowDef def = make_undertow_def(test_grids[k][0], test_grids[k][1], 2);
        const Velocity expected = allocate_velocity(&def);
        double phases[6];
        for (int m = 0; m < 6; m++)
            phases[m] = TAU * rn_random_uniform(def.seed, RN_SEED_INITIAL, m);
        add_stream_function_curl(expected, &def.initial_stream, phases, 1);
        assert_below(compute_rms(compute_reference_divergence(expected)), 1e-12);

        RnSim *sim = create_flow(get_test_context(state), &def);
        assert_below(compute_velocity_difference(read_velocity(sim), expected), 2e-7);
        assert_below(compute_rms(compute_reference_divergence(read_velocity(sim))), 5e-6);
        rn_sim_destroy(sim);
    }
}

static void assert_dye_step(const RnFlowDef *def, Plane actual, Plane before, Plane bands,
                            Velocity w, double tolerance) {
    const Plane expected = advect_bounded_maccormack(before, w, def->step);
    int ambiguous_count = 0;
    FOR_EACH_CELL(expected, i, j) {
        double *value = get_periodic_cell(expected, i, j);
        *value +=
            (1 - exp(-def->dye.source * def->step)) * (*get_periodic_cell(bands, i, j) - *value);
        *value *= exp(-def->dye.fade * def->step);
        ambiguous_count += isnan(*value) != 0;
        *value = isnan(*value) ? *get_periodic_cell(actual, i, j) : *value;
    }
    assert_below(ambiguous_count, 0.01 * actual.nx * actual.ny + 1);
    assert_below(compute_max_difference(actual, expected), tolerance);
}

// Checks one step after `warmup_steps`, with random dye: the hardest case for the limiter and the
// periodic boundaries.
static void assert_step_matches_reference(RnContext *context, const RnFlowDef *def,
                                          int warmup_steps, double tolerance) {
    RnSim *sim = create_flow(context, def);
    Plane bands[3], dye[3];
    for (int c = 0; c < 3; c++)
        bands[c] = read_plane(sim, "dye", c);
    assert_ok(context, rn_advance(sim, warmup_steps * def->step, nullptr));
    const size_t count = 3 * (size_t)def->dye.cells[0] * (size_t)def->dye.cells[1];
    float *random_dye = allocate_for_test(count, sizeof *random_dye);
    for (size_t k = 0; k < count; k++)
        random_dye[k] = (float)fabs(generate_noise());
    assert_ok(context, rn_write_field(sim, "dye", random_dye, count));
    for (int c = 0; c < 3; c++)
        dye[c] = read_plane(sim, "dye", c);
    const Velocity before = read_velocity(sim);

    assert_ok(context, rn_advance(sim, def->step, nullptr));
    const Velocity after = read_velocity(sim);
    assert_below(compute_velocity_difference(
                     after, compute_reference_step(def, before, warmup_steps * def->step)),
                 tolerance);
    for (int c = 0; c < 3; c++)
        assert_dye_step(def, read_plane(sim, "dye", c), dye[c], bands[c], after, 30 * tolerance);
    rn_sim_destroy(sim);
}

static void test_step_matches_reference(void **state) {
    for (int k = 0; k < COUNT(test_grids); k++) {
        const RnFlowDef def = make_undertow_def(test_grids[k][0], test_grids[k][1], 2);
        assert_step_matches_reference(get_test_context(state), &def, 5, 3e-7);
    }
}

static void test_viscous_step_matches_reference_at_any_dye_resolution(void **state) {
    const int dye_cells[][2] = {{180, 132}, {77, 19}, {5, 4}};
    for (int k = 0; k < COUNT(dye_cells); k++) {
        RnFlowDef def = make_undertow_def(30, 22, 1);
        memcpy(def.dye.cells, dye_cells[k], sizeof def.dye.cells);
        def.kinematic_viscosity = 0.02;
        def.dye.source = 3;
        def.dye.fade = 2;
        assert_step_matches_reference(get_test_context(state), &def, 2, 3e-7);
    }
}

static void test_step_across_several_periods_matches_reference(void **state) {
    RnFlowDef def = make_undertow_def(32, 32, 2);
    def.step = 1;
    def.damping = 0.001;
    def.initial_u.constant = 5;
    def.initial_v.constant = -3;
    assert_step_matches_reference(get_test_context(state), &def, 0, 3e-5);
}

static void test_dye_in_fluid_at_rest_is_unchanged(void **state) {
    for (int k = 0; k < COUNT(test_grids); k++) {
        RnFlowDef def = make_undertow_def(test_grids[k][0], test_grids[k][1], 2);
        def.initial_stream.amplitude = def.forcing.amplitude = def.dye.source = def.dye.fade = 0;
        RnSim *sim = create_flow(get_test_context(state), &def);
        const Plane before[3] = {read_plane(sim, "dye", 0), read_plane(sim, "dye", 1),
                                 read_plane(sim, "dye", 2)};
        assert_int_equal(rn_advance(sim, 3 * def.step, nullptr), RN_OK);
        for (int c = 0; c < 3; c++) {
            assert_below(0.3, compute_rms(before[c]));
            assert_true(compute_max_difference(read_plane(sim, "dye", c), before[c]) == 0);
        }
        rn_sim_destroy(sim);
    }
}

// Returns the dye contrast at `end_time` relative to that at time 12. The pointer drags at times 20
// and 50.
static double run_with_drags(RnContext *context, RnFlowDef def, int end_time) {
    RnSim *sim = create_flow(context, &def);
    double early_contrast = 0;
    for (int time = 1; time <= end_time; time++) {
        const RnPointer drag = {{0.03 * time, 0.5}, {1, 0.5}, time % 30 == 20};
        assert_ok(context, rn_set_pointer(sim, &drag));
        assert_ok(context, rn_advance_to(sim, time, nullptr));
        assert_true(get_diagnostic(sim, "dye_min") >= 0 && get_diagnostic(sim, "dye_max") <= 1);
        assert_below(get_diagnostic(sim, "divergence_rms"), 5e-5);
        early_contrast = time == 12 ? get_diagnostic(sim, "dye_contrast") : early_contrast;
    }
    const double contrast_ratio = get_diagnostic(sim, "dye_contrast") / early_contrast;
    rn_sim_destroy(sim);
    return contrast_ratio;
}

static void test_dye_stays_bounded_in_long_run(void **state) {
    const bool is_cpu = *state == &cpu_backend; // a software adapter takes minutes for all grids
    for (int k = 0; k < (is_cpu ? COUNT(test_grids) : 2); k++) {
        const bool is_small = k < 2;
        RnFlowDef def = make_undertow_def(test_grids[k][0], test_grids[k][1], is_small ? 2 : 1);
        def.dye.sharpening = k % 2;
        run_with_drags(get_test_context(state), def, is_cpu && is_small ? 72 : 22);
    }
}

static void test_sharpening_preserves_dye_contrast(void **state) {
    RnFlowDef def = make_undertow_def(64, 64, 4);
    assert_below(run_with_drags(get_test_context(state), def, 72), 0.5);
    def.dye.sharpening = 0.6;
    assert_below(0.9, run_with_drags(get_test_context(state), def, 72));
}

static void test_pointer_is_gaussian_force_and_dye_source(void **state) {
    RnFlowDef def = make_undertow_def(128, 128, 2);
    def.initial_stream.amplitude = def.forcing.amplitude = def.dye.source = def.dye.fade = 0;
    def.kinematic_viscosity = def.dye.initial.constant = 0;
    RnSim *sim = create_flow(get_test_context(state), &def);
    const RnPointer pointer = {{1.99, 0.02}, {0.5, -1}, true}; // overlaps both periodic boundaries
    assert_int_equal(rn_set_pointer(sim, &pointer), RN_OK);
    assert_int_equal(rn_advance(sim, def.step, nullptr), RN_OK);

    const Velocity increment = allocate_velocity(&def);
    FOR_EACH_CELL(increment.u, i, j) {
        const double x = remainder(i * increment.hx - 1.99, 2),
                     y = remainder(j * increment.hy - 0.02, 1);
        *get_periodic_cell(increment.u, i, j) =
            def.step * 18 * 0.5 * exp(-pow(hypot(x, y + increment.hy / 2) / 0.05, 2));
        *get_periodic_cell(increment.v, i, j) =
            def.step * 18 * -1 * exp(-pow(hypot(x + increment.hx / 2, y) / 0.05, 2));
    }
    assert_below(compute_velocity_difference(read_velocity(sim), project_velocity(increment)),
                 2e-6);

    const Plane expected_dye = allocate_plane(256, 256); // the pointer's channel at time 0
    FOR_EACH_CELL(expected_dye, i, j) {
        const double distance =
            hypot(remainder((i + 0.5) / 128 - 1.99, 2), remainder((j + 0.5) / 256 - 0.02, 1));
        *get_periodic_cell(expected_dye, i, j) = def.step * 25 * exp(-pow(distance / 0.028, 2));
    }
    assert_below(compute_max_difference(read_plane(sim, "dye", 0), expected_dye), 1e-5);
    assert_true(compute_rms(read_plane(sim, "dye", 1)) == 0);
    rn_sim_destroy(sim);
}

static void test_stroke_is_independent_of_segmentation(void **state) {
    RnFlowDef def = make_undertow_def(128, 128, 2);
    def.initial_stream.amplitude = def.dye.initial.constant = 0;
    RnSim *whole = create_flow(get_test_context(state), &def),
          *segmented = create_flow(get_test_context(state), &def);
    RnStroke stroke = {{1.5, 0.3}, {2.3, 0.9}, 0.04, 3, {0, 0.2, 0}};
    assert_int_equal(rn_stroke(whole, &stroke), RN_OK);
    for (int k = 0; k < 13; k++) {
        stroke = (RnStroke){{1.5 + 0.8 * k / 13, 0.3 + 0.6 * k / 13},
                            {1.5 + 0.8 * (k + 1) / 13, 0.3 + 0.6 * (k + 1) / 13},
                            0.04,
                            3,
                            {0, 0.2, 0}};
        assert_int_equal(rn_stroke(segmented, &stroke), RN_OK);
    }
    assert_below(compute_velocity_difference(read_velocity(whole), read_velocity(segmented)), 3e-6);
    assert_below(
        compute_max_difference(read_plane(whole, "dye", 1), read_plane(segmented, "dye", 1)), 5e-6);

    const double brush_fraction = TAU / 2 * 0.04 * 0.04 / 2; // of the domain's area
    assert_near(get_diagnostic(whole, "mean_u"), 3 * 0.8 * brush_fraction, 1e-7);
    assert_near(get_diagnostic(whole, "mean_v"), 3 * 0.6 * brush_fraction, 1e-7);
    assert_near(get_diagnostic(whole, "dye_mean_1"), 0.2 / 0.04 * brush_fraction, 1e-7);
    rn_sim_destroy(whole);
    rn_sim_destroy(segmented);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_initial_velocity_is_divergence_free_curl),
        ON_BOTH(test_step_matches_reference),
        ON_BOTH(test_viscous_step_matches_reference_at_any_dye_resolution),
        ON_BOTH(test_step_across_several_periods_matches_reference),
        ON_BOTH(test_dye_in_fluid_at_rest_is_unchanged),
        ON_CPU_LONG(test_dye_stays_bounded_in_long_run),
        ON_GPU(test_dye_stays_bounded_in_long_run),
        ON_CPU_LONG(test_sharpening_preserves_dye_contrast),
        ON_BOTH(test_pointer_is_gaussian_force_and_dye_source),
        ON_BOTH(test_stroke_is_independent_of_segmentation),
    };
    return RUN_TESTS(tests);
}
