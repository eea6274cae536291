// The host side of PCG. The device tests for convergence; the host only queues enough iterations.
#include "solvers/pcg/pcg.h"

#include "device/speculation.h"

static constexpr int MAX_ITERATIONS = 300;

static_assert(PCG_REDUCED + PCG_QUANTITY_COUNT <= PCG_SCALAR_COUNT);

typedef struct Solve {
    RnPcg *pcg;
    const RnPcgOperator *passes;
    const void *user;
    const RnPcgOptions *options;
} Solve;

static int get_partials_pitch(const RnPcg *pcg) {
    return pcg->max_workgroup_count + RN_MAX_TERM_WORKGROUPS;
}

void rn_reserve_pcg(RnPcg *pcg, int max_workgroup_count, RnStorage *storage) {
    *pcg = (RnPcg){.device = storage->device, .max_workgroup_count = max_workgroup_count};
    rn_reserve_array(storage, &pcg->scalars,
                     PCG_SCALAR_COUNT + PCG_QUANTITY_COUNT * (uint64_t)get_partials_pitch(pcg));
    rn_reserve_workgroups(storage, rn_get_pcg_extent(1));
}

// Queues a pass, and then the all-reduce that updates the scalars from it.
static void queue_pass(const Solve *solve, bool is_start, int iteration) {
    const Partials partials = {
        .values = solve->pcg->scalars,
        .first = PCG_SCALAR_COUNT,
        .pitch = get_partials_pitch(solve->pcg),
        .quantity_count = is_start ? (int)PCG_START_QUANTITY_COUNT : (int)PCG_QUANTITY_COUNT,
        .sum_count = is_start ? (int)PCG_START_NORM : (int)PCG_QUANTITY_COUNT};
    RnPcgPass *queue = is_start ? solve->passes->start : solve->passes->precondition;
    int workgroup_count = queue(solve->user, partials, iteration);
    const RnPcgOptions *options = solve->options;
    if (options->term.measure && !is_start) {
        Partials remaining = partials;
        remaining.first += workgroup_count;
        workgroup_count +=
            options->term.measure(options->term.user, remaining, *solve->pcg->preconditioned);
    }
    launch_update_pcg_scalars(
        solve->pcg->device, rn_get_pcg_extent(1),
        &(UpdatePcgScalars){.partials = partials,
                            .results = options->results,
                            .error_flag = options->error_flag,
                            .workgroup_count = workgroup_count,
                            .is_start = is_start,
                            .max_iterations = MAX_ITERATIONS,
                            .relative_tolerance = options->relative_tolerance,
                            .min_relative_tolerance = options->min_relative_tolerance,
                            .absolute_tolerance = options->absolute_tolerance,
                            .min_absolute_tolerance = options->min_absolute_tolerance,
                            .scale_slot = options->scale_slot,
                            .has_initial_guess = options->has_initial_guess,
                            .iterations_slot = options->iterations_slot,
                            .computes_mean = options->computes_mean,
                            .uses_energy_norm = options->uses_energy_norm,
                            .step_tag = options->step_tag});
}

static void queue_iteration(const void *user, int iteration) {
    const Solve *solve = user;
    const RnPcgTerm *term = &solve->options->term;
    queue_pass(solve, false, iteration);
    if (term->update)
        term->update(term->user, solve->pcg->scalars, *solve->pcg->residual);
    solve->passes->update(solve->user, iteration);
}

static bool is_running(const RnPcg *pcg) {
    int flag;
    rn_read_words(pcg->device, pcg->scalars, PCG_RUNNING, 1, &flag);
    return flag;
}

void rn_solve_pcg(RnPcg *pcg, const RnPcgOperator *passes, const void *user,
                  const RnPcgOptions *options) {
    const Solve solve = {.pcg = pcg, .passes = passes, .user = user, .options = options};
    RnDevice *device = pcg->device;
    queue_pass(&solve, true, 0);
    if (options->fixed_iterations) {
        for (int iteration = 0; iteration < options->fixed_iterations; iteration++)
            queue_iteration(&solve, iteration);
    } else if (device->capabilities.has_synchronous_readback) {
        for (int iteration = 0; !device->is_dry_run && is_running(pcg); iteration++)
            queue_iteration(&solve, iteration);
    } else {
        rn_queue_loop(device, &(RnLoop){.queue_iteration = queue_iteration,
                                        .user = &solve,
                                        .state = pcg->scalars,
                                        .running_word = PCG_RUNNING,
                                        .iterations_word = PCG_ITERATIONS,
                                        .kind = options->kind});
    }
}
