// The cost of surface tension.
#include "benchmark.h"

static constexpr double IMPACT_TIME = 0.02; // s: the droplet has spread into a disc
static constexpr int STEP_COUNT = 20;

// The percentage of a step of the scene droplet. The step's time goes to the standard error.
RnStatus measure_surface_tension_share(Run *run) {
    RnStepProfile profile;
    double seconds = 0;
    TRY(restart_scene(run, nullptr));
    TRY(run_until(run->sim, IMPACT_TIME));
    TRY(rn_set_profiling(run->sim, true));
    TRY(run_steps(run->sim, STEP_COUNT));
    TRY(rn_get_profile(run->sim, &profile));
    TRY(get_phase_seconds(run, "surface_tension", &seconds));
    run->value = 100 * seconds / profile.seconds;
    fprintf(stderr, "%s: %.2f ms of %.2f ms\n", run->benchmark->name, 1e3 * seconds / STEP_COUNT,
            1e3 * profile.seconds / STEP_COUNT);
    return RN_OK;
}
