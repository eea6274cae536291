// Starting, stepping and profiling a benchmark's simulation.
#include "benchmark.h"

#include <string.h>

CellsText format_cells(const Benchmark *benchmark) {
    const int *cells = benchmark->cells;
    CellsText result;
    snprintf(result.text, sizeof result.text, cells[2] ? "[%d, %d, %d]" : "[%d, %d]", cells[0],
             cells[1], cells[2]);
    return result;
}

void destroy_simulation(Run *run) {
    rn_sim_destroy(run->sim);
    rn_scene_destroy(run->scene);
    run->sim = nullptr;
    run->scene = nullptr;
}

RnStatus restart_scene(Run *run, const char *adaptive) {
    const char *name = run->benchmark->scene;
    destroy_simulation(run);
    TRY(rn_scene_load(run->context, name, &run->scene));
    if (run->benchmark->cells[0])
        TRY(rn_scene_set_yaml(run->context, run->scene, "domain.cells",
                              format_cells(run->benchmark).text, name));
    if (adaptive)
        TRY(rn_scene_set_yaml(run->context, run->scene, "adaptive", adaptive, name));
    TRY(rn_scene_start(run->scene, &run->plan, &run->sim));
    return rn_wait(run->sim);
}

RnStatus run_steps(void *sim, int count) {
    for (RnProgress progress = {.remaining = 1}; count > 0 && progress.remaining > 0;
         count -= progress.steps) {
        TRY(rn_set_work_limit(sim, count)); // a call may stop short of the limit
        const RnStatus status = rn_advance(sim, 1e6, &progress);
        if (status != RN_WORK_LIMIT)
            TRY(status);
    }
    return rn_wait(sim);
}

RnStatus run_until(RnSim *sim, double time) {
    TRY(rn_set_work_limit(sim, INT_MAX));
    TRY(rn_advance_to(sim, time, nullptr));
    return rn_wait(sim);
}

RnStatus get_phase_seconds(const Run *run, const char *phase, double *seconds) {
    RnStepProfile profile;
    TRY(rn_get_profile(run->sim, &profile));
    for (int k = 0; k < profile.phase_count; k++) {
        if (strcmp(profile.phases[k].name, phase) == 0) {
            *seconds = profile.phases[k].value;
            return RN_OK;
        }
    }
    return FAIL(run->context, RN_INVALID, "the step profile has no phase \"%s\"", phase);
}
