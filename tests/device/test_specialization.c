// A GPU reads the sizes of a grid from uniforms, so grids share their pipelines.
#include "support/scenes.h"

#ifdef HAS_WEBGPU
#include "device/webgpu/gpu.h"
#endif

// `settings` follow the domain. Both grids must run with the pipelines of the first.
static void check_shared_pipelines(RnContext *context, const char *model, const char *first_domain,
                                   const char *second_domain, const char *settings) {
    int pipeline_counts[2] = {};
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_model(context, model, "domain: {%s}\ntime: {step: 0.01}\n%s",
                                 k ? second_domain : first_domain, settings);
        run_to(sim, 0.01);
        rn_sim_destroy(sim);
#ifdef HAS_WEBGPU
        pipeline_counts[k] = ((const RnGpu *)context->gpu)->pipeline_count;
#endif
    }
    assert_int_equal(pipeline_counts[1], pipeline_counts[0]);
}

static void test_shallow_water_grids_share_pipelines(void **state) {
    check_shared_pipelines(get_test_context(state), "shallow", "size: [24, 16], cells: [48, 32]",
                           "size: [24, 16], cells: [19, 8]", "initial: {level: 1}");
}

static void test_flow_grids_share_pipelines(void **state) {
    check_shared_pipelines(get_test_context(state), "flow", "size: [2, 1], cells: [64, 32]",
                           "size: [2, 1], cells: [45, 10]", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_GPU(test_shallow_water_grids_share_pipelines),
        ON_GPU(test_flow_grids_share_pipelines),
    };
    return RUN_TESTS(tests);
}
