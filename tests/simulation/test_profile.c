// These check the structure of a profile, and no duration.
#include "support/scenes.h"

#include "core/context.h"

static RnSim *start_small_scene(RnContext *context, int model) {
    static const char *const scenes[][2] = {
        {"flow", "domain: {size: [1, 1], cells: [8, 8]}\nboundary: periodic\ninitial: {u: 1}"},
        {"shallow", "domain: {size: [8, 8], cells: [8, 8]}\ninitial: {level: 1, u: 1}"},
        {"liquid", "domain: {size: [1, 1, 1], cells: [6, 6, 6]}\n"
                   "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.5, 0.5, 1]}]}"}};
    return start_model(context, scenes[model][0], "%s\ntime: {step: 0.01}", scenes[model][1]);
}

static void test_profile_covers_the_enabled_steps_without_changing_them(void **state) {
    RnContext *context = get_test_context(state);
    // The software GPU takes seconds to compile a model, and the profiler is the same for each.
    for (int model = 0; model < (*state == &cpu_backend ? 3 : 1); model++) {
        RnSim *profiled = start_small_scene(context, model),
              *reference = start_small_scene(context, model);
        RnStepProfile profile, later;
        run_to(profiled, 0.02);
        assert_ok(context, rn_get_profile(profiled, &profile));
        assert_true(profile.steps == 0 && profile.phase_count == 0 && profile.seconds == 0);

        assert_ok(context, rn_set_profiling(profiled, true));
        run_to(profiled, 0.03);
        run_to(profiled, 0.05);
        assert_ok(context, rn_get_profile(profiled, &profile));
        assert_int_equal(profile.steps, 3);
        assert_true(profile.phase_count >= 4); // two are the simulation layer's
        assert_string_equal(profile.phases[0].name, "prepare");
        double sum = 0;
        for (int k = 0; k < profile.phase_count; k++) {
            sum += profile.phases[k].value;
            for (int earlier = 0; earlier < k; earlier++)
                assert_string_not_equal(profile.phases[earlier].name, profile.phases[k].name);
        }
        assert_near(sum / profile.seconds, 1, 1e-9);

        assert_ok(context, rn_set_profiling(profiled, false));
        run_to(profiled, 0.06);
        assert_ok(context, rn_get_profile(profiled, &later));
        assert_true(later.steps == 3 && later.seconds == profile.seconds);
        assert_ok(context, rn_set_profiling(profiled, true));
        assert_ok(context, rn_get_profile(profiled, &later));
        assert_true(later.steps == 0 && later.phase_count == 0);

        run_to(reference, 0.06);
        assert_int_equal(get_state_hash(profiled), get_state_hash(reference));
        rn_sim_destroy(profiled);
        rn_sim_destroy(reference);
    }
}

static void test_gpu_profiling_is_rejected_with_never_wait(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_small_scene(context, 0);
    context->def.never_wait = true; // a new context would compile the kernels again
    const RnStatus status = rn_set_profiling(sim, true);
    context->def.never_wait = false;
    assert_error(context, status, RN_INVALID, "never_wait");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_profile_covers_the_enabled_steps_without_changing_them),
        ON_GPU(test_gpu_profiling_is_rejected_with_never_wait),
    };
    return RUN_TESTS(tests);
}
