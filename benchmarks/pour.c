// The scene pour, whose bottle is rasterized again in every step.
#include "benchmark.h"

static constexpr double START_TIME = 0.2; // s: the bottle is rotating
static constexpr int STEP_COUNT = 60;

// Milliseconds for a step. The share of the phase "solids" goes to the standard error.
RnStatus time_pour_steps(Run *run) {
    TRY(restart_scene(run, nullptr));
    TRY(run_until(run->sim, START_TIME));
    const double start_time = get_wall_seconds();
    TRY(run_steps(run->sim, STEP_COUNT));
    run->value = 1e3 * (get_wall_seconds() - start_time) / STEP_COUNT;

    double seconds;
    TRY(rn_set_profiling(run->sim, true));
    TRY(run_steps(run->sim, STEP_COUNT));
    TRY(get_phase_seconds(run, "solids", &seconds));
    fprintf(stderr, "%s: the solids take %.3g ms a step\n", run->benchmark->name,
            1e3 * seconds / STEP_COUNT);
    return RN_OK;
}
