// Profiling: the time of each phase of a step, and the bandwidth to compare it with.
#include <math.h>

#include "core/machine.h"
#include "grid/fields.h"
#include "grid/laplacian_kernels.h"
#include "simulation/sim.h"

static constexpr int SAMPLE_COUNT = 4; // the first also maps the pages and compiles the kernel
static constexpr int64_t MIN_SAMPLE_NANOSECONDS = 10'000'000;

RnStatus rn_set_profiling(RnSim *sim, bool enabled) {
    RN_REQUIRE_SIM(sim);
    if (enabled && !rn_can_wait(sim->model->device))
        return RN_REJECT(sim, "profiling must wait for %s, and \"never_wait\" is set",
                         sim->model->device->name);
    if (enabled)
        sim->profiler = (RnProfiler){};
    sim->is_profiling = enabled;
    return RN_OK;
}

RnStatus rn_get_profile(const RnSim *sim, RnStepProfile *profile) {
    RN_REQUIRE(sim, profile);
    *profile = sim->profiler.totals;
    return RN_OK;
}

typedef void Pass(RnDevice *device, Field source, Field target);

static void apply_cube_laplacian(RnDevice *device, Field source, Field target) {
    launch_apply_laplacian(
        device, rn_get_field_extent(target),
        &(ApplyLaplacian){.source = source, .target = target, .side = target.nx});
}

static int64_t time_passes(RnDevice *device, Pass *pass, Field source, Field target, int count) {
    const int64_t start_time = rn_get_nanoseconds();
    for (int k = 0; k < count; k++)
        pass(device, source, target);
    rn_read_words(device, target.data, 0, 1, &(float){0});
    return rn_get_nanoseconds() - start_time;
}

// The target has nx by ny cells, and the source `extra_rows` more rows.
static RnStatus measure_bandwidth(RnDevice *device, Pass *pass, int nx, int ny, int extra_rows,
                                  double *bytes_per_second) {
    RnStorage storage = {.device = device};
    Field source, target;
    rn_reserve_field(&storage, &source, nx, ny + extra_rows, 1, 0);
    rn_reserve_field(&storage, &target, nx, ny, 1, 0);
    RN_TRY(rn_storage_allocate(&storage));
    double best = 0;
    for (int sample = 0, count = 1; sample < SAMPLE_COUNT; sample++) {
        const int64_t nanoseconds = time_passes(device, pass, source, target, count);
        best = fmax(best, 2e9 * sizeof(float) * nx * ny * count / (double)nanoseconds);
        if (nanoseconds < MIN_SAMPLE_NANOSECONDS)
            count *= 8;
    }
    rn_storage_release(&storage);
    RN_TRY(rn_get_device_status(device));
    *bytes_per_second = best;
    return RN_OK;
}

RnStatus rn_measure_copy_bandwidth(RnSim *sim, double *bytes_per_second) {
    RN_REQUIRE(sim, bytes_per_second);
    RnDevice *device = sim->model->device;
    const int side = device->max_array_bytes > (512 << 20) ? 8192 : 4096;
    return measure_bandwidth(device, rn_copy_field, side, side, 0, bytes_per_second);
}

RnStatus rn_measure_stencil_bandwidth(RnSim *sim, double *bytes_per_second) {
    RN_REQUIRE(sim, bytes_per_second);
    RnDevice *device = sim->model->device;
    const int side = device->max_array_bytes > (1 << 30) ? 512 : 256;
    return measure_bandwidth(device, apply_cube_laplacian, side, side * side, 2 * side,
                             bytes_per_second);
}
