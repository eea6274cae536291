// The cost model of RN_BACKEND_AUTO. The results do not depend on whether a GPU is present.
#include "support/fixture.h"

#include "runnel/files.h"

static void record_cpu_choice(void *user, const char *line) {
    *(bool *)user = strstr(line, "too small or too short") != nullptr;
}

static bool prefers_cpu(const char *name, const char *key, const char *value, int threads) {
    bool is_cpu_preferred = false;
    RnContext *context;
    RnScene *scene;
    RnSim *sim;
    const RnContextDef def = {.backend = RN_BACKEND_AUTO,
                              .threads = threads,
                              .lanes = 4,
                              .logger = {record_cpu_choice, &is_cpu_preferred}};
    assert_int_equal(rn_context_create(&def, &context), RN_OK);
    assert_ok(context, rn_scene_load(context, name, &scene));
    assert_ok(context, rn_scene_set_yaml(context, scene, key, value, "the test"));
    assert_ok(context, rn_scene_start(scene, nullptr, &sim));
    rn_sim_destroy(sim);
    rn_scene_destroy(scene);
    rn_context_destroy(context);
    return is_cpu_preferred;
}

static void test_auto_prefers_cpu_for_short_runs_and_small_grids(void **state) {
    (void)state;
    assert_true(prefers_cpu("undertow-high", "time.end", "0", 1));
    assert_true(prefers_cpu("harbour", "time.end", "0.5", 4));
    assert_true(prefers_cpu("cavity", "domain.cells", "[48, 48]", 1));
    assert_true(prefers_cpu("liquid-dam-break", "domain.cells", "[24, 24, 24]", 16));
}

static void test_auto_prefers_gpu_for_long_runs(void **state) {
    (void)state;
    assert_false(prefers_cpu("undertow-high", "time.end", "100", 16));
    assert_false(prefers_cpu("cavity", "domain.cells", "[384, 384]", 16));
    assert_false(prefers_cpu("river", "time.end", "1200", 16)); // which starts dry
    assert_false(prefers_cpu("room", "time.end", "20", 4));
    assert_false(prefers_cpu("liquid-dam-break", "time.end", "100", 1));
    assert_false(prefers_cpu("liquid-dam-break", "time.end", "1", 4));
    assert_false(prefers_cpu("cylinder", "time.end", "8", 16));
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_auto_prefers_cpu_for_short_runs_and_small_grids),
                                       ON_CPU(test_auto_prefers_gpu_for_long_runs)};
    return RUN_TESTS(tests);
}
