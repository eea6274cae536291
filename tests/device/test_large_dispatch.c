// Launches of more than 65,535 workgroups along an axis, which a GPU gets as several dispatches.
#include "support/fixture.h"

#include "device/webgpu/variant.h"
#include "grid/fields.h"
#include "grid/fields_kernels.h"
#include "grid/reduction.h"

static RnDevice *open_device(void **state) {
    RnContext *context = get_test_context(state);
    if (!context->gpu)
        assert_ok(context, rn_gpu_open(context, true, &context->gpu));
    return context->gpu;
}

// Every cell starts at its row number and is incremented in place, so a skipped or repeated index
// shows. Successive launches sweep in opposite directions.
static void check_lane_launch(RnDevice *device, const RnKernel *rescale, int nx, int ny) {
    RnStorage storage = {.device = device};
    Field field = {.nx = nx, .ny = ny, .channels = 1, .pitch = nx}; // without padding
    const size_t word_count = (size_t)nx * (size_t)ny;
    rn_reserve_array(&storage, &field.data, word_count);
    assert_ok(device->context, rn_storage_allocate(&storage));
    float *words = allocate_for_test(word_count, sizeof *words);
    for (size_t index = 0; index < word_count; index++)
        words[index] = (float)(int)(index / (size_t)field.pitch);
    rn_write_words(device, field.data, (size_t)field.origin, words, (int)word_count);
    for (int increment = 1; increment <= 2; increment++)
        rn_launch(device, rescale, rn_get_field_extent(field),
                  &(RescaleField){.field = field, .factor = 1, .offset = (float)increment});
    rn_read_words(device, field.data, (size_t)field.origin, word_count, words);
    assert_ok(device->context, rn_get_device_status(device));
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            assert_true(rn_get_field_row(field, words, 0, j)[i] == (float)(j + 3));
    rn_storage_release(&storage);
}

static void test_tall_launch_visits_each_index_once(void **state) {
    // With several rows for each invocation, the field would exceed a software adapter's limit.
    static RnKernel single_row_kernel;
    single_row_kernel = rn_kernel_rescale_field;
    single_row_kernel.rows_per_invocation = 1;
    check_lane_launch(open_device(state), &single_row_kernel, 17, RN_MAX_WORKGROUPS * 8 + 5);
}

static void test_wide_launch_visits_each_index_once(void **state) {
    check_lane_launch(open_device(state), &rn_kernel_rescale_field, RN_MAX_WORKGROUPS * 32 + 70, 5);
}

static void test_invocations_of_several_rows_visit_each_index_once(void **state) {
    assert_true(rn_kernel_rescale_field.rows_per_invocation > 1);
    check_lane_launch(open_device(state), &rn_kernel_rescale_field, 1030, 1027);
}

static void test_workgroup_launch_runs_every_workgroup(void **state) {
    enum { WORKGROUP_COUNT = RN_MAX_WORKGROUPS + 3 };
    RnDevice *device = open_device(state);
    RnStorage storage = {.device = device};
    Field field;
    Array maxima;
    rn_reserve_field(&storage, &field, 1, WORKGROUP_COUNT, 1, 0);
    rn_reserve_array(&storage, &maxima, WORKGROUP_COUNT);
    const RnExtent extent = {
        .x = WORKGROUP_COUNT, .shared_words = 2 * VIRTUAL_LANES, .workgroup_size = 16};
    rn_reserve_workgroups(&storage, extent);
    assert_ok(device->context, rn_storage_allocate(&storage));
    float *values = allocate_for_test(WORKGROUP_COUNT, sizeof *values),
          *actual = allocate_for_test(WORKGROUP_COUNT, sizeof *actual);
    for (int row = 0; row < WORKGROUP_COUNT; row++)
        values[row] = (float)(row + 1);
    rn_upload_field(device, field, values, RN_NO_DUPLICATE_FACES);
    const Partials rows = {
        .values = maxima, .pitch = WORKGROUP_COUNT, .rows_per_band = 1, .quantity_count = 1};
    launch_reduce_max_abs(device, extent, &(ReduceMaxAbs){.field = field, .partials = rows});
    rn_read_words(device, maxima, 0, WORKGROUP_COUNT, actual);
    assert_ok(device->context, rn_get_device_status(device));
    assert_memory_equal(actual, values, WORKGROUP_COUNT * sizeof *values);
    rn_storage_release(&storage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_GPU(test_tall_launch_visits_each_index_once),
        ON_GPU(test_wide_launch_visits_each_index_once),
        ON_GPU(test_invocations_of_several_rows_visit_each_index_once),
        ON_GPU(test_workgroup_launch_runs_every_workgroup),
    };
    return RUN_TESTS(tests);
}
