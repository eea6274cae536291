#include "support/scenes.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/float_mode.h"
#include "device/cpu/processor.h"
#include "portable/replay.h"

static void assert_golden_hashes(const RnContextDef *def) {
    for (const Replay *replay = REPLAYS; replay < REPLAYS + REPLAY_COUNT; replay++) {
        const uint64_t hash = compute_replay_hash(replay, def);
        if (hash != replay->golden_hash)
            fail_msg("the hash of %s is 0x%016" PRIx64 ", expected 0x%016" PRIx64, replay->model,
                     hash, replay->golden_hash);
    }
}

static void test_golden_hashes_hold_for_every_thread_count_and_lane_width(void **state) {
    (void)state;
    const int threads[] = {1, 2, 7};
    for (int lanes = 4; lanes <= rn_detect_lane_count(); lanes *= 2)
        for (int k = 0; k < COUNT(threads); k++)
            assert_golden_hashes(&(RnContextDef){.threads = threads[k], .lanes = lanes});
}

// Runs the tasks backwards, in a mode that flushes subnormals and rounds towards zero.
static void run_tasks_in_reverse(void *calls, int count, RnTask *task, void *job) {
#if defined(__x86_64__)
    const uint64_t mode = 0xffc0;
#else
    const uint64_t mode = 0x1c00000;
#endif
    const uint64_t before = rn_swap_float_mode(mode);
    while (count > 0)
        task(job, --count);
    assert_int_equal(rn_swap_float_mode(before), mode);
    ++*(int *)calls;
}

static void test_golden_hashes_hold_with_host_parallel_for_in_any_float_mode(void **state) {
    (void)state;
    int calls = 0;
    assert_golden_hashes(
        &(RnContextDef){.threads = 5, .parallel_for = {run_tasks_in_reverse, &calls}});
    assert_below(10, calls);
}

static void test_gpu_results_are_reproducible(void **state) {
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    uint64_t hashes[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim = create_flow(get_test_context(state), &def);
        assert_int_equal(rn_advance(sim, 1, nullptr), RN_OK);
        hashes[k] = get_state_hash(sim);
        rn_sim_destroy(sim);
    }
    assert_int_equal(hashes[0], hashes[1]);
}

static void test_gpu_matches_cpu_for_periodic_flow(void **state) {
    // test_flow_reference.c compares a step on each of test_grids with the f64 reference.
    const int grids[][2] = {{32, 32}, {96, 160}};
    for (int k = 0; k < COUNT(grids); k++) {
        const RnFlowDef def = make_undertow_def(grids[k][0], grids[k][1], 2);
        RnSim *gpu = create_flow(get_test_context(state), &def),
              *cpu = create_flow(get_context(RN_BACKEND_CPU), &def);
        assert_int_equal(rn_advance(gpu, 0.25, nullptr), RN_OK);
        assert_int_equal(rn_advance(cpu, 0.25, nullptr), RN_OK);
        assert_below(compute_velocity_difference(read_velocity(gpu), read_velocity(cpu)), 1e-6);
        assert_below(
            compute_max_difference(read_plane(gpu, "pressure", 0), read_plane(cpu, "pressure", 0)),
            1e-6);
        assert_below(compute_max_difference(read_plane(gpu, "dye", 1), read_plane(cpu, "dye", 1)),
                     1e-5);
        rn_sim_destroy(gpu);
        rn_sim_destroy(cpu);
    }
}

static void test_gpu_matches_cpu_for_flow_with_solids_and_scalars(void **state) {
    static const char *const fields[] = {"u",   "v",       "pressure", "temperature",
                                         "dye", "tracers", "leaves"};
    for (int variant = 0; variant < FULL_FLOW_COUNT; variant++) {
        const RnFlowDef def = make_full_flow_def(variant);
        RnSim *gpu = create_flow(get_test_context(state), &def),
              *cpu = create_flow(get_context(RN_BACKEND_CPU), &def);
        run_to(gpu, 0.05);
        run_to(cpu, 0.05);
        for (int k = 0; k < COUNT(fields); k++) {
            const Plane expected = read_array(cpu, fields[k]);
            assert_below(compute_max_difference(read_array(gpu, fields[k]), expected),
                         1e-3 * compute_max_abs_in_columns(expected, 0, expected.nx));
        }
        for (int k = 0; k < def.solids.count; k++)
            assert_near(get_load(gpu, k).force[0] / get_load(cpu, k).force[0], 1, 1e-3);
        assert_near(get_diagnostic(gpu, "heat_y_min") / get_diagnostic(cpu, "heat_y_min"), 1, 1e-4);
        rn_sim_destroy(gpu);
        rn_sim_destroy(cpu);
    }
}

static void test_gpu_matches_cpu_for_liquid(void **state) {
    for (int variant = 0; variant < FULL_LIQUID_COUNT; variant++) {
        const RnLiquidDef def = make_full_liquid_def(variant);
        RnSim *sims[3];
        for (int k = 0; k < 3; k++) {
            RnContext *context = k ? get_test_context(state) : get_context(RN_BACKEND_CPU);
            assert_ok(context, rn_liquid_create(context, &def, &sims[k]));
            run_to(sims[k], 0.03);
        }
        assert_int_equal(get_state_hash(sims[1]), get_state_hash(sims[2]));
        assert_near(get_diagnostic(sims[1], "volume") / get_diagnostic(sims[0], "volume"), 1, 1e-6);
        const char *compared =
            def.adaptive == RN_ADAPTIVE_ON ? "height" : "position"; // rounding may change a count
        assert_below(
            compute_max_difference(read_array(sims[0], compared), read_array(sims[1], compared)),
            1e-4);
        assert_near(get_load(sims[1], 0).force[1] / get_load(sims[0], 0).force[1], 1, 1e-3);
        for (int k = 0; k < 3; k++)
            rn_sim_destroy(sims[k]);
    }
}

static void test_fixed_step_is_independent_of_call_rate(void **state) {
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    const int rates[] = {30, 60, 144, 240};
    uint64_t first = 0;
    for (int k = 0; k < COUNT(rates); k++) {
        RnSim *sim = create_flow(get_test_context(state), &def);
        RnProgress progress = {0};
        for (int call = 1, steps = 0; call <= 2 * rates[k]; call++) {
            assert_int_equal(rn_advance(sim, 1.0 / rates[k], &progress), RN_OK);
            assert_int_equal(steps += progress.steps, call * 60 / rates[k]);
        }
        assert_true(progress.time == 2);
        first = k ? first : get_state_hash(sim);
        assert_int_equal(get_state_hash(sim), first);
        rn_sim_destroy(sim);
    }
}

static void test_every_seed_bit_changes_state(void **state) {
    uint64_t hashes[65];
    for (int bit = 0; bit <= 64; bit++) {
        RnFlowDef def = make_undertow_def(16, 16, 0);
        def.seed = bit < 64 ? UINT64_C(1) << bit : 0;
        RnSim *sim = create_flow(get_test_context(state), &def);
        hashes[bit] = get_state_hash(sim);
        for (int earlier = 0; earlier < bit; earlier++)
            assert_int_not_equal(hashes[earlier], hashes[bit]);
        rn_sim_destroy(sim);
    }
}

static void test_forked_child_runs_without_thread_pool(void **state) {
    (void)state;
    RnContext *context;
    assert_int_equal(rn_context_create(&(RnContextDef){.threads = 3}, &context), RN_OK);
    const RnFlowDef def = make_undertow_def(128, 128, 2);
    RnSim *sim = create_flow(context, &def);
    const pid_t child = fork();
    assert_int_equal(rn_advance(sim, 0.1, nullptr), RN_OK);
    const int hash_bits = (int)(get_state_hash(sim) & 0xff);
    rn_sim_destroy(sim);
    rn_context_destroy(context);
    if (child == 0)
        _exit(hash_bits);
    int exit_status;
    assert_int_equal(waitpid(child, &exit_status, 0), child);
    assert_true(WIFEXITED(exit_status) && WEXITSTATUS(exit_status) == hash_bits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_golden_hashes_hold_for_every_thread_count_and_lane_width),
        ON_CPU(test_golden_hashes_hold_with_host_parallel_for_in_any_float_mode),
        ON_CPU(test_forked_child_runs_without_thread_pool),
        ON_CPU(test_every_seed_bit_changes_state),
        ON_BOTH(test_fixed_step_is_independent_of_call_rate),
        ON_GPU(test_gpu_results_are_reproducible),
        ON_GPU(test_gpu_matches_cpu_for_periodic_flow),
        ON_GPU(test_gpu_matches_cpu_for_flow_with_solids_and_scalars),
        ON_GPU(test_gpu_matches_cpu_for_liquid),
    };
    return RUN_TESTS(tests);
}
