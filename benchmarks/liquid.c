// Benchmarks of the liquid model.
#include "benchmark.h"

#include <math.h>

static constexpr int STEPS_PER_FRAME = 2;

// Seconds to reach `time.end`, without the creation. It is the faster of two runs, because the
// first also compiles a GPU's kernels.
RnStatus time_liquid_run(Run *run) {
    run->value = INFINITY;
    for (int k = 0; k < 2; k++) {
        TRY(start_scene(run));
        const double start_time = get_wall_seconds();
        TRY(run_until(run->sim, run->plan.end));
        run->value = fmin(run->value, get_wall_seconds() - start_time);
    }
    return RN_OK;
}

RnStatus time_liquid_steps(Run *run) {
    TRY(time_liquid_run(run));
    run->value *= 1e3 * run->plan.step / run->plan.end;
    return RN_OK;
}

RnStatus time_liquid_frames(Run *run) {
    TRY(time_liquid_steps(run));
    run->value *= STEPS_PER_FRAME;
    return RN_OK;
}

// The total memory divided by the particle count.
RnStatus measure_particle_memory(Run *run) {
    RnSimInfo info;
    RnFieldInfo positions;
    TRY(rn_sim_info(run->sim, &info));
    TRY(rn_find_field(run->sim, "position", &positions));
    run->value = (double)info.memory_bytes / positions.shape[0];
    return RN_OK;
}
