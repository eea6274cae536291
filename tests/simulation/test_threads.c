// Contexts share nothing. CI also runs this under ThreadSanitizer.
#include "support/fixture.h"

#include <pthread.h>

#include "portable/replay.h"
#include "runnel/files.h"

typedef struct HostThread {
    int lanes; // ThreadSanitizer sees no access that is wider than four
    pthread_t thread;
    uint64_t replay_hashes[REPLAY_COUNT], scene_hash;
} HostThread;

// Grids that are large enough for every thread of the pool to take part. 0 if a call fails.
static uint64_t run_scenes(const RnContextDef *def) {
    static const char *const names[] = {"undertow-low", "cylinder", "harbour", "moving-ball"};
    RnContext *context;
    uint64_t combined_hash = 0;
    bool ok = rn_context_create(def, &context) == RN_OK;
    for (int k = 0; k < COUNT(names) && ok; k++) {
        RnScene *scene = nullptr;
        RnSim *sim = nullptr;
        uint64_t hash = 0;
        ok = rn_scene_load(context, names[k], &scene) == RN_OK &&
             rn_scene_start(scene, nullptr, &sim) == RN_OK && rn_set_work_limit(sim, 2) == RN_OK &&
             rn_advance(sim, 10, nullptr) == RN_WORK_LIMIT && rn_state_hash(sim, &hash) == RN_OK;
        combined_hash ^= hash;
        rn_sim_destroy(sim);
        rn_scene_destroy(scene);
    }
    rn_context_destroy(context);
    return ok ? combined_hash : 0;
}

static void *run_host_thread(void *argument) {
    HostThread *host = argument;
    const RnContextDef def = {.threads = 3, .lanes = host->lanes};
    for (int k = 0; k < REPLAY_COUNT; k++)
        host->replay_hashes[k] = compute_replay_hash(&REPLAYS[k], &def);
    host->scene_hash = run_scenes(&def);
    return nullptr;
}

static void test_concurrent_contexts_match_a_single_context(void **state) {
    (void)state;
    HostThread hosts[] = {{.lanes = 4}, {.lanes = 0}};
    for (int k = 0; k < COUNT(hosts); k++)
        assert_int_equal(pthread_create(&hosts[k].thread, nullptr, run_host_thread, &hosts[k]), 0);
    for (int k = 0; k < COUNT(hosts); k++)
        assert_int_equal(pthread_join(hosts[k].thread, nullptr), 0);
    const uint64_t expected = run_scenes(&(RnContextDef){.threads = 1});
    assert_int_not_equal(expected, 0);
    for (int k = 0; k < COUNT(hosts); k++) {
        for (int model = 0; model < REPLAY_COUNT; model++)
            assert_int_equal(hosts[k].replay_hashes[model], REPLAYS[model].golden_hash);
        assert_int_equal(hosts[k].scene_hash, expected);
    }
}

// These kernels write some channels of a sparse field and load others one column to the side. At
// the end of a row, one lane of such a load is a word of the adjacent channel. The lane is outside
// the grid, so it affects no result, but ThreadSanitizer reports it.
[[gnu::visibility("default")]] const char *__tsan_default_suppressions(void); // NOLINT
const char *__tsan_default_suppressions(void) {                               // NOLINT
    return "race:^update_mass_balance$\n"
           "race:^select_particle_free_cells$\n"
           "race:^update_density_error$\n"
           "race:^prolong_faces$\n"
           "race:^extend_curvature$\n"
           "race:^load_nearby$\n" // in the viscous solve's kernels
           "race:^prepare_composite$\n";
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_concurrent_contexts_match_a_single_context)};
    return RUN_TESTS(tests);
}
