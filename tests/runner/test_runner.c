// The runner's public API. tests/cli covers the output directory through the command.
#include "support/fixture.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>

#include "runnel/files.h"
#include "runnel/runner.h"

static const char *const OVERRIDES[] = {"domain.cells=[32, 16]", "time={end: 0.5, step: 0.001}",
                                        "probes=[{name: p, at: [1, 0.2]}]", "tracers=null",
                                        "output={every: 0.1, report: false}"};

static RnRunDef make_run_def(void) {
    RnRunDef def = rn_run_defaults();
    def.scene = "cylinder";
    def.overrides = (RnNames){COUNT(OVERRIDES), OVERRIDES};
    return def;
}

static RnSim *start_simulation(RnContext *context, RnScene **scene, RnPlan *plan) {
    const RnRunDef def = make_run_def();
    RnSim *sim = nullptr;
    assert_ok(context, rn_plan_run(context, &def, scene, plan));
    assert_ok(context, rn_scene_start(*scene, plan, &sim));
    return sim;
}

static void test_next_output_time_is_the_first_unreached_multiple(void **) {
    assert_true(rn_get_next_output_time(0, 0.1, 0) == 0.1);
    assert_true(rn_get_next_output_time(0.2, 0.1, 0) == 0.3); // not 3 * 0.1
    assert_true(rn_get_next_output_time(0.25, 0.1, 0) == 0.3);
    assert_true(rn_get_next_output_time(0.29999, 0.1, 0.01) == 0.4); // within 1% of a step
    assert_true(rn_get_next_output_time(1, 0.001, 0.5) == 1.5);
    assert_true(rn_get_next_output_time(1e6, 1e-300, 0) > 1e6);
    assert_true(isinf(rn_get_next_output_time(1, 0, 0)));
    assert_true(isinf(rn_get_next_output_time(NAN, 0.1, 0)));
}

static void test_time_slices_do_not_change_the_state(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scenes[2];
    RnPlan plan;
    RnSim *reference = start_simulation(context, &scenes[0], &plan);
    RnSim *sliced = start_simulation(context, &scenes[1], &plan);
    assert_ok(context, rn_advance_to(reference, 0.05, nullptr));

    RnSlicer slicer = {};
    RnProgress progress;
    assert_error(context, rn_advance_slice(sliced, &slicer, 0.05, false, 0, &progress), RN_INVALID,
                 "\"max_step_count\" is 0");
    assert_error(context, rn_advance_slice(sliced, &slicer, -1, true, 1, &progress), RN_INVALID,
                 "rn_advance_slice: \"time\" is -1");
    int slice_count = 1;
    for (; rn_advance_slice(sliced, &slicer, 0.05, false, 7, &progress) == RN_WORK_LIMIT;
         slice_count++)
        assert_in_range(progress.steps, 1, 7);
    assert_true(slice_count >= 8);
    assert_true(get_state_hash(sliced) == get_state_hash(reference));
    rn_sim_destroy(reference);
    rn_sim_destroy(sliced);
    rn_scene_destroy(scenes[0]);
    rn_scene_destroy(scenes[1]);
}

static double find_column_value(RnNames columns, const double *row, const char *name) {
    for (int column = 0; column < columns.count; column++)
        if (strcmp(columns.names[column], name) == 0)
            return row[column];
    return NAN;
}

static void test_series_row_equals_separate_reads(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    RnPlan plan;
    RnSeries *series = nullptr;
    RnSim *sim = start_simulation(context, &scene, &plan);
    assert_error(context, rn_series_create(context, sim, plan.probes, (RnNames){}, &series),
                 RN_INVALID, "\"bodies\" has 0 names, expected 1");
    assert_ok(context, rn_series_create(context, sim, plan.probes, plan.bodies, &series));
    rn_scene_destroy(scene); // the series has copied the names and the points
    assert_ok(context, rn_advance_to(sim, 0.01, nullptr));

    const RnNames columns = rn_series_get_columns(series);
    double *row = allocate_for_test((size_t)columns.count, sizeof *row);
    RnDiagnostics diagnostics;
    RnLoad load;
    float u;
    assert_ok(context, rn_series_measure(series, sim, row));
    assert_ok(context, rn_diagnostics(sim, &diagnostics));
    assert_ok(context, rn_loads(sim, &load, 1));
    assert_ok(context, rn_sample(sim, &(RnSamples){.fields = (const char *[]){"u"},
                                                   .field_count = 1,
                                                   .points = (double[]){1, 0.2},
                                                   .point_count = 1,
                                                   .values = &u}));
    assert_true(find_column_value(columns, row, "time") == diagnostics.time);
    assert_true(find_column_value(columns, row, "max_speed") ==
                rn_diagnostic(&diagnostics, "max_speed"));
    assert_true(find_column_value(columns, row, "p.u") == u && u != 0);
    assert_true(find_column_value(columns, row, "cylinder.torque_z") == load.torque[2]);
    rn_series_destroy(series);
    rn_sim_destroy(sim);
}

static void test_invalid_run_def_error_names_the_member(void **state) {
    RnContext *context = get_test_context(state);
    RnRunDef def = make_run_def();
    def.overrides = (RnNames){1, nullptr};
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID,
                 "\"overrides.count\" is 1, but");
    def.overrides.count = -1;
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID,
                 "\"overrides.count\" is -1");
    def.overrides = (RnNames){2, (const char *[]){"time.end=1", nullptr}};
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID,
                 "\"overrides.names[1]\"");
    def.checkpoint_interval = -1;
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID,
                 "\"checkpoint_interval\" is -1");
}

static void test_series_rejects_null_arrays_and_a_mismatched_simulation(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    RnPlan plan;
    RnSeries *series = nullptr;
    RnSim *sim = start_simulation(context, &scene, &plan), *shallow = nullptr;
    assert_error(context,
                 rn_series_create(context, sim, plan.probes, (RnNames){1, nullptr}, &series),
                 RN_INVALID, "\"bodies.count\"");
    assert_error(context,
                 rn_series_create(context, sim, (RnProbes){{1, nullptr}, plan.probes.points},
                                  plan.bodies, &series),
                 RN_INVALID, "\"probes.names.count\"");
    assert_error(context,
                 rn_series_create(context, sim, (RnProbes){plan.probes.names, nullptr}, plan.bodies,
                                  &series),
                 RN_INVALID, "\"probes.points\"");
    assert_ok(context, rn_series_create(context, sim, plan.probes, plan.bodies, &series));
    rn_scene_destroy(scene);

    double *row = allocate_for_test((size_t)rn_series_get_columns(series).count, sizeof *row);
    assert_error(context, rn_series_measure(series, sim, nullptr), RN_INVALID, "\"row\"");
    assert_ok(context, rn_flow_remove_solid(sim, 0));
    assert_error(context, rn_series_measure(series, sim, row), RN_INVALID, "create a new series");
    RnShallowDef def = rn_shallow_defaults();
    def.size[0] = def.size[1] = def.cells[0] = def.cells[1] = 8;
    assert_ok(context, rn_shallow_create(context, &def, &shallow));
    assert_error(context, rn_series_measure(series, shallow, row), RN_INVALID,
                 "rn_series_measure: \"sim\" has the model \"shallow\", expected \"flow\"");
    rn_series_destroy(series);
    rn_sim_destroy(shallow);
    rn_sim_destroy(sim);
}

static bool interrupt_after_first_output(void *, const RnRunProgress *progress) {
    return progress->time < 0.1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void test_interrupted_run_resumes_to_the_uninterrupted_state(void **state) {
    RnContext *context = get_test_context(state);
    char directory[] = "/tmp/runnel-test-XXXXXX", checkpoint_path[PATH_MAX];
    assert_non_null(mkdtemp(directory));
    RnRunDef def = make_run_def();
    def.output_directory = directory;
    def.on_progress = interrupt_after_first_output;
    RnRunResult result;
    assert_error(context, rn_run_scene(context, &def, &result), RN_WORK_LIMIT, "interrupted");
    assert_int_equal(result.step_count, 100);
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID, "--overwrite");

    def = rn_run_defaults();
    assert_error(context, rn_run_scene(context, &def, nullptr), RN_INVALID, "\"resume\"");
    def.resume = directory;
    RnContext *nonblocking_context;
    assert_ok(context, rn_context_create(&(RnContextDef){.threads = 1, .never_wait = true},
                                         &nonblocking_context));
    assert_error(nonblocking_context, rn_run_scene(nonblocking_context, &def, nullptr), RN_INVALID,
                 "never_wait");
    rn_context_destroy(nonblocking_context);
    assert_ok(context, rn_run_scene(context, &def, &result));
    assert_int_equal(result.step_count, 500);
    assert_string_equal(result.output_directory, directory);

    RnScene *scene;
    RnPlan plan;
    RnSim *sim = start_simulation(context, &scene, &plan);
    assert_ok(context, rn_advance_to(sim, plan.end, nullptr));
    const uint64_t expected_hash = get_state_hash(sim);
    snprintf(checkpoint_path, sizeof checkpoint_path, "%s/checkpoint.rnl", directory);
    assert_ok(context, rn_checkpoint_load(context, sim, checkpoint_path));
    assert_true(get_state_hash(sim) == expected_hash);
    rn_sim_destroy(sim);
    rn_scene_destroy(scene);
    assert_int_equal(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_next_output_time_is_the_first_unreached_multiple),
        ON_CPU(test_time_slices_do_not_change_the_state),
        ON_CPU(test_series_row_equals_separate_reads),
        ON_CPU(test_invalid_run_def_error_names_the_member),
        ON_CPU(test_series_rejects_null_arrays_and_a_mismatched_simulation),
        ON_CPU(test_interrupted_run_resumes_to_the_uninterrupted_state),
    };
    return RUN_TESTS(tests);
}
