// Accumulates the wall-clock time of each named phase of a step.
#include "models/model.h"

#include <string.h>

#include "core/machine.h"

// Null if there are too many phases.
static RnQuantity *find_phase(RnStepProfile *totals, const char *name) {
    int index = 0;
    while (index < totals->phase_count && strcmp(totals->phases[index].name, name) != 0)
        index++;
    if (index == RN_MAX_PHASES)
        return nullptr;
    totals->phase_count += index == totals->phase_count;
    totals->phases[index].name = name;
    return &totals->phases[index];
}

static void record_boundary(RnModel *model, RnQuantity *next_phase) {
    RnProfiler *profiler = model->profiler;
    RnDevice *device = model->device;
    if (device->timestamps) {
        device->timestamps->write(device, profiler->boundary_count);
    } else {
        // A readback completes after all the work that is queued before it.
        rn_read_words(device, model->error_flag, 0, 1, &(int){0});
        profiler->times[profiler->boundary_count] = rn_get_nanoseconds();
    }
    profiler->phases[profiler->boundary_count++] = next_phase;
}

static void accumulate_phases(RnProfiler *profiler, RnDevice *device) {
    if (device->timestamps)
        device->timestamps->read(device, profiler->boundary_count, profiler->times);
    for (int k = 0; k + 1 < profiler->boundary_count; k++) {
        if (profiler->phases[k] && profiler->times[k + 1] > profiler->times[k]) {
            const double seconds = 1e-9 * (double)(profiler->times[k + 1] - profiler->times[k]);
            profiler->phases[k]->value += seconds;
            profiler->totals.seconds += seconds;
        }
    }
    profiler->boundary_count = 0;
}

void rn_switch_phase(RnModel *model, const char *name) {
    RnProfiler *profiler = model->profiler;
    RnQuantity *phase = name ? find_phase(&profiler->totals, name) : nullptr;
    record_boundary(model, phase);
    if (name && profiler->boundary_count < RN_MAX_TIMESTAMPS)
        return;
    accumulate_phases(profiler, model->device);
    if (name)
        record_boundary(model, phase);
}
