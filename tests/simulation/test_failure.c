#include "support/fixture.h"

#include "simulation/sim.h"
#ifdef HAS_WEBGPU
#include "device/webgpu/gpu.h"
#endif

static void test_divergence_reports_its_step_until_a_restore(void **state) {
    RnContext *context = get_test_context(state);
    RnFlowDef def = make_undertow_def(32, 32, 2);
    def.advection = RN_ADVECTION_CONSERVATIVE;
    RnSim *sim = create_flow(context, &def);
    assert_ok(context, rn_advance(sim, 10 * def.step, nullptr));
    size_t size;
    assert_ok(context, rn_snapshot_size(sim, &size));
    void *snapshot = allocate_for_test(size, 1);
    assert_ok(context, rn_snapshot(sim, snapshot, size));
    const uint64_t expected_hash = get_state_hash(sim);

    assert_ok(context, rn_set_pointer(sim, &(RnPointer){{1, 0.5}, {1e14, 0}, true}));
    (void)rn_advance(sim, 1, nullptr); // a GPU reports the failure later
    float pressure[32 * 32] = {7};
    assert_error(context, rn_read_field(sim, "pressure", pressure, 1024), RN_DIVERGED,
                 "in step 11;");
    assert_true(pressure[0] == 7);
    assert_error(context, rn_advance(sim, 1, nullptr), RN_DIVERGED, "in step 11;");

    assert_ok(context, rn_restore(sim, snapshot, size));
    assert_int_equal(get_state_hash(sim), expected_hash);
    assert_ok(context, rn_advance(sim, 0.1, nullptr));
    assert_ok(context, rn_wait(sim));
    rn_sim_destroy(sim);
}

static void test_memory_limit_error_reports_the_required_size(void **state) {
    get_test_context(state);
    RnContext *context;
    const RnContextDef small = {.backend = *(const RnBackend *)*state, .memory_limit = 20 << 20};
    assert_int_equal(rn_context_create(&small, &context), RN_OK);
    const RnFlowDef def = make_undertow_def(256, 256, 4);
    RnSim *sim = nullptr;
    assert_error(context, rn_flow_create(context, &def, &sim), RN_NO_MEMORY, "requires 40.");
    rn_context_destroy(context);
}

static void test_buffer_limit_error_reports_the_buffer_size(void **state) {
    RnContext *context = get_test_context(state);
    RnFlowDef def = make_undertow_def(16, 16, 2);
    rn_sim_destroy(create_flow(context, &def));
    const uint64_t limit = context->gpu->max_array_bytes;
    context->gpu->max_array_bytes = 128 << 20; // the minimum that WebGPU allows
    def.dye.cells[0] = def.dye.cells[1] = 4096;
    RnSim *sim = nullptr;
    assert_error(context, rn_flow_create(context, &def, &sim), RN_NO_MEMORY,
                 "buffer size 193.7 MiB");
    context->gpu->max_array_bytes = limit;
}

static void test_destroyed_device_gives_device_lost(void **state) {
    get_test_context(state);
#ifdef HAS_WEBGPU
    RnContext *context;
    assert_int_equal(rn_context_create(&(RnContextDef){.backend = RN_BACKEND_GPU}, &context),
                     RN_OK);
    const RnFlowDef def = make_undertow_def(16, 16, 2);
    RnSim *sim = create_flow(context, &def), *another = nullptr;
    assert_ok(context, rn_wait(sim));
    const RnGpu *gpu = (const RnGpu *)context->gpu;
    gpu->wgpu.DeviceDestroy(gpu->handle);

    uint64_t hash = 7;
    assert_error(context, rn_advance(sim, 1, nullptr), RN_DEVICE_LOST, "the GPU failed");
    assert_int_equal(rn_state_hash(sim, &hash), RN_DEVICE_LOST);
    assert_int_equal(hash, 7);
    assert_int_equal(rn_flow_create(context, &def, &another), RN_DEVICE_LOST);
    rn_sim_destroy(sim);
    rn_context_destroy(context);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_divergence_reports_its_step_until_a_restore),
        ON_BOTH(test_memory_limit_error_reports_the_required_size),
        ON_GPU(test_buffer_limit_error_reports_the_buffer_size),
        ON_GPU(test_destroyed_device_gives_device_lost),
    };
    return RUN_TESTS(tests);
}
