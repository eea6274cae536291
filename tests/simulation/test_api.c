#include "support/reference.h"

static void test_work_limit_reports_partial_progress(void **state) {
    for (int fixed = 0; fixed < 2; fixed++) {
        RnFlowDef def = make_undertow_def(32, 32, 2);
        def.step *= fixed;
        def.courant = 0.25;
        RnSim *uninterrupted = create_flow(get_test_context(state), &def),
              *limited = create_flow(get_test_context(state), &def);
        assert_int_equal(rn_advance(uninterrupted, 0.5, nullptr), RN_OK);
        assert_int_equal(rn_set_work_limit(limited, 7), RN_OK);
        RnProgress progress;
        assert_int_equal(rn_advance(limited, 0.5, &progress), RN_WORK_LIMIT);
        assert_int_equal(progress.steps, 7);
        assert_near(progress.time + progress.remaining, 0.5, 1e-15);
        while (rn_advance(limited, progress.remaining, &progress) == RN_WORK_LIMIT) {
        }
        assert_near(progress.time, 0.5, 1e-15);
        assert_true(progress.remaining == 0);
        assert_int_equal(get_state_hash(limited), get_state_hash(uninterrupted));
        rn_sim_destroy(uninterrupted);
        rn_sim_destroy(limited);
    }
}

static void test_rejected_calls_leave_the_state_unchanged(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    RnSim *sim = create_flow(context, &def), *reference = create_flow(context, &def);
    enum { FACES = 33 * 32, DYE = 3 * 64 * 64 };
    float *values = allocate_for_test(DYE, sizeof *values);
    values[FACES - 2] = NAN;
    assert_error(context, rn_write_field(sim, "u", values, FACES), RN_INVALID, "value 1054 is nan");
    values[FACES - 2] = 1.5f;
    assert_error(context, rn_write_field(sim, "dye", values, DYE), RN_INVALID, "within 0 .. 1");
    assert_error(context, rn_write_field(sim, "v", values, FACES), RN_INVALID,
                 "last row must repeat");
    assert_error(context, rn_write_field(sim, "u", values, 1024), RN_INVALID, "[32, 33]");
    assert_error(context, rn_write_field(sim, "speed", values, 1024), RN_INVALID, "derived");
    assert_error(context, rn_read_field(sim, "presure", values, 1024), RN_INVALID, "\"pressure\"?");
    assert_error(context, rn_read_field(sim, "u", values, 5), RN_INVALID, "not 5");
    assert_error(context, rn_advance(sim, -1, nullptr), RN_INVALID,
                 "rn_advance: \"duration\" is -1, expected");
    assert_error(context, rn_advance_to(sim, NAN, nullptr), RN_INVALID, "finite");
    assert_error(context, rn_set_work_limit(sim, 0), RN_INVALID,
                 "rn_set_work_limit: \"steps\" is 0, expected at least 1");
    assert_error(context, rn_set_pointer(sim, &(RnPointer){{1, 1}, {INFINITY}, true}), RN_INVALID,
                 "finite");
    assert_error(context, rn_stroke(sim, &(RnStroke){.to = {1e6}, .radius = 0.1, .strength = 1}),
                 RN_INVALID, "domain widths long");
    assert_error(context, rn_stroke(sim, &(RnStroke){.to = {1}, .strength = 1}), RN_INVALID,
                 "radius");
    assert_error(context,
                 rn_render(sim, &(RnPicture){"dye", 0, 4, (uint8_t *)values, 0, .exposure = 0}),
                 RN_INVALID, "0 x 4");
    assert_int_equal(rn_advance(nullptr, 1, nullptr), RN_INVALID);
    assert_true(values[0] == 0 && values[FACES - 2] == 1.5f);

    assert_ok(context, rn_advance(sim, 0.1, nullptr));
    assert_ok(context, rn_advance(reference, 0.1, nullptr));
    assert_int_equal(get_state_hash(sim), get_state_hash(reference));
    rn_sim_destroy(sim);
    rn_sim_destroy(reference);
}

static void test_invalid_definition_error_names_the_key(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef valid = make_periodic_def(16, 16);
    RnFlowDef invalid[8] = {valid, valid, valid, valid, valid, valid, valid, rn_flow_defaults()};
    invalid[0].size[1] = -1;
    invalid[1].kinematic_viscosity = NAN;
    invalid[2].cells[0] = invalid[2].cells[1] = 100000;
    invalid[3].boundary[RN_Y_MAX].type = RN_BOUNDARY_WALL;
    invalid[4].step = invalid[4].damping = 2;
    invalid[5].forcing.wavenumbers.count = 17;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the invalid value under test
    invalid[6].advection = (RnAdvection)9;
    const char *const messages[] = {"domain.size",    "kinematic_viscosity", "409.8 GiB",
                                    "boundary.y_max", "at most 0.6",         "16 modes",
                                    "advection",      "must be given"};
    for (int k = 0; k < COUNT(invalid); k++) {
        RnSim *sim = nullptr;
        assert_error(context, rn_flow_create(context, &invalid[k], &sim), RN_INVALID, messages[k]);
        assert_null(sim);
    }
}

static void test_samples_interpolate_each_field_at_its_staggered_location(void **state) {
    RnFlowDef def = make_undertow_def(32, 32, 2);
    def.origin[0] = 5e6; // map coordinates, which f32 cannot resolve
    def.origin[1] = -3;
    RnSim *sim = create_flow(get_test_context(state), &def);
    const size_t count = 40000; // several chunks
    double *points = allocate_for_test(2 * count, sizeof *points);
    for (size_t k = 0; k < count; k++) {
        points[2 * k] = 5e6 + (k < 4 ? 2.0 * (double)(k % 2) : 1 + 1.05 * generate_noise());
        points[2 * k + 1] = -3 + (k < 4 ? k >= 2 : 0.5 + 0.5 * generate_noise());
    }
    points[11] = NAN;
    const char *const fields[] = {"u", "dye", "vorticity", "v"};
    RnSamples samples = {fields, 4, points, count, allocate_for_test(6 * count, sizeof(float)),
                         nullptr};
    assert_int_equal(rn_sample(sim, &samples), RN_OUTSIDE);
    assert_true(samples.values[0] == 0);
    samples.statuses = allocate_for_test(count, sizeof(RnStatus));
    assert_int_equal(rn_sample(sim, &samples), RN_OK);

    const Velocity w = read_velocity(sim);
    const Plane blue = read_plane(sim, "dye", 2), vorticity = read_plane(sim, "vorticity", 0);
    for (size_t k = 0; k < count; k++) {
        const double x = (points[2 * k] - 5e6) * 16, y = (points[2 * k + 1] + 3) * 32;
        const float *actual = samples.values + 6 * k;
        const bool inside = x >= 0 && x <= 32 && !isnan(y);
        assert_int_equal(samples.statuses[k], inside ? RN_OK : RN_OUTSIDE);
        assert_near(actual[0], inside ? interpolate_plane(w.u, x, y - 0.5) : 0, 1e-6);
        assert_near(actual[3], inside ? interpolate_plane(blue, 2 * x - 0.5, 2 * y - 0.5) : 0,
                    1e-6);
        assert_near(actual[4], inside ? interpolate_plane(vorticity, x - 0.5, y - 0.5) : 0, 1e-5);
        assert_near(actual[5], inside ? interpolate_plane(w.v, x - 0.5, y) : 0, 1e-6);
    }
    rn_sim_destroy(sim);
}

// The call sequence of a browser.
static void test_non_blocking_calls_match_blocking_calls(void **state) {
    RnFlowDef def = make_undertow_def(32, 32, 2);
    def.step = 0;
    RnSim *blocking = create_flow(get_test_context(state), &def);
    RnContext *context;
    assert_int_equal(
        rn_context_create(
            &(RnContextDef){.backend = *(const RnBackend *)*state, .never_wait = true}, &context),
        RN_OK);
    RnSim *sim = create_flow(context, &def);
    uint64_t hashes[3];
    RnDiagnostics diagnostics[3];
    for (int k = 0; k < 3; k++) {
        while (rn_advance_to(sim, k + 1, nullptr) == RN_PENDING) {
        }
        assert_ok(context, rn_request_state_hash(sim, &hashes[k]));
        assert_ok(context, rn_request_diagnostics(sim, &diagnostics[k]));
    }
    while (rn_poll(sim) == RN_PENDING) {
    }
    for (int k = 0; k < 3; k++) {
        RnSimInfo info;
        assert_int_equal(rn_advance_to(blocking, k + 1, nullptr), RN_OK);
        assert_int_equal(rn_sim_info(blocking, &info), RN_OK);
        assert_int_equal(hashes[k], get_state_hash(blocking));
        assert_int_equal(diagnostics[k].steps, info.steps);
        assert_true(diagnostics[k].time == k + 1);
        assert_true(rn_diagnostic(&diagnostics[k], "max_speed") ==
                    get_diagnostic(blocking, "max_speed"));
    }
    assert_ok(context, rn_request_state_hash(sim, &hashes[0])); // still pending at destruction
    rn_sim_destroy(sim);
    rn_sim_destroy(blocking);
    rn_context_destroy(context);
}

static void test_field_view_matches_readback(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(20, 12, 2);
    RnSim *sim = create_flow(context, &def);
    assert_ok(context, rn_advance(sim, 0.1, nullptr));
    RnFieldView view;
    assert_ok(context, rn_view_field(sim, "speed", &view));
    assert_null(view.values);
    assert_ok(context, rn_view_field(sim, "dye", &view));
    assert_int_equal(view.values != nullptr, *state == &cpu_backend);
    float dye[3][24][40];
    assert_ok(context, rn_read_field(sim, "dye", **dye, sizeof dye / sizeof(float)));
    for (int k = 0; view.values && k < 3 * 24; k++)
        assert_memory_equal(&view.values[k / 24 * view.strides[0] + k % 24 * view.strides[1]],
                            dye[k / 24][k % 24], sizeof **dye);
    rn_sim_destroy(sim);
}

static void test_argument_errors_name_the_function_and_parameter(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_periodic_def(8, 8);
    RnSim *sim = create_flow(context, &def);
    assert_error(context, rn_diagnostics(sim, nullptr), RN_INVALID,
                 "rn_diagnostics: \"diagnostics\" must not be NULL");
    assert_error(context, rn_read_field(sim, "u", nullptr, 72), RN_INVALID,
                 "rn_read_field: \"values\" must not be NULL");
    assert_error(context, rn_liquid_force_fine(sim, true), RN_INVALID,
                 "rn_liquid_force_fine: \"sim\" has the model \"flow\", expected \"liquid\"");
    assert_error(context, rn_flow_remove_solid(sim, 5), RN_INVALID,
                 "rn_flow_remove_solid: \"index\" is 5, expected");
    assert_error(context, rn_loads(sim, &(RnLoad){}, 1), RN_INVALID,
                 "rn_loads: \"body_count\" is 1, expected 0");
    rn_sim_destroy(sim);
    assert_error(context, rn_flow_create(context, nullptr, &sim), RN_INVALID,
                 "rn_flow_create: \"def\" must not be NULL");
    RnFlowDef without_items = def;
    without_items.solids.count = 2;
    assert_error(context, rn_flow_create(context, &without_items, &sim), RN_INVALID,
                 "\"solids\" has 2 items, but their array is NULL");
}

static void test_only_close_names_are_suggested(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(8, 8, 1);
    RnSim *sim = create_flow(context, &def);
    RnFieldInfo info;
    assert_error(context, rn_find_field(sim, "dey", &info), RN_INVALID, "(did you mean \"dye\"?)");
    assert_error(context, rn_find_field(sim, "Presure", &info), RN_INVALID,
                 "(did you mean \"pressure\"?)");
    assert_error(context, rn_find_field(sim, "ice", &info), RN_INVALID, "(expected one of: u, v, ");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_work_limit_reports_partial_progress),
        ON_BOTH(test_rejected_calls_leave_the_state_unchanged),
        ON_BOTH(test_invalid_definition_error_names_the_key),
        ON_BOTH(test_samples_interpolate_each_field_at_its_staggered_location),
        ON_BOTH(test_non_blocking_calls_match_blocking_calls),
        ON_BOTH(test_field_view_matches_readback),
        ON_CPU(test_argument_errors_name_the_function_and_parameter),
        ON_CPU(test_only_close_names_are_suggested),
    };
    return RUN_TESTS(tests);
}
