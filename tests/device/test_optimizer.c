// The C compiler is the reference for kernelc's optimizer.
#include "support/fixture.h"

#include "device/control_flow_kernels.h"
#include "device/storage.h"

enum { RESULT_COUNT = INPUT_COUNT * CASE_COUNT };

static void run_cases(RnDevice *device, int results[RESULT_COUNT]) {
    const RnExtent extent = {.x = INPUT_COUNT, .shared_words = 1, .workgroup_size = 1};
    RnStorage storage = {.device = device};
    EvaluateCases arguments = {.table = {3, 1, 4, 15, 9}};
    rn_reserve_array(&storage, &arguments.results, RESULT_COUNT);
    rn_reserve_workgroups(&storage, extent);
    assert_ok(device->context, rn_storage_allocate(&storage));
    launch_evaluate_cases(device, extent, &arguments);
    rn_read_words(device, arguments.results, 0, RESULT_COUNT, results);
    assert_ok(device->context, rn_get_device_status(device));
    rn_storage_release(&storage);
}

static void test_optimized_control_flow_matches_the_cpu(void **state) {
    RnContext *context = get_test_context(state);
    if (!context->gpu)
        assert_ok(context, rn_gpu_open(context, true, &context->gpu));
    int expected[RESULT_COUNT], actual[RESULT_COUNT];
    run_cases(context->cpu, expected);
    run_cases(context->gpu, actual);
    assert_memory_equal(actual, expected, sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_GPU(test_optimized_control_flow_matches_the_cpu)};
    return RUN_TESTS(tests);
}
