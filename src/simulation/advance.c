// Time stepping: divides a duration into fixed or CFL-limited steps.
#include "simulation/sim.h"

#include <math.h>

#include "core/machine.h"

// As fractions of a step. Durations such as 1 / 144 are inexact, and must still sum to whole steps.
constexpr double REMAINDER_TOLERANCE = 1e-6;
constexpr double END_TIME_TOLERANCE = 1e-2;

enum { ERROR_CHECK_INTERVAL = 16 }; // steps; also at the end of each call
enum { HIGH_LATENCY_CHECK_INTERVAL = 256 };

static void on_cfl_speed(void *user, const float *words) {
    RnSim *sim = user;
    sim->cfl.values[sim->cfl.received_count++ % RN_CFL_HISTORY_LENGTH] = words ? words[0] : 0;
    sim->pending_read_count--;
}

// Only adaptive steps need it.
static void request_cfl_speed(RnSim *sim) {
    RnModel *model = sim->model;
    if (model->fixed_step > 0)
        return;
    model->type->reduce_cfl_speed(model);
    sim->cfl.requested_count++;
    rn_request_words(sim, model->reduction.results, 0, 1, on_cfl_speed, sim);
}

RnStatus rn_invalidate_state(RnSim *sim) {
    rn_flush_body_states(&sim->model->bodies);
    sim->has_pending_edits = false;
    if (sim->model->type->finish_edits)
        sim->model->type->finish_edits(sim->model);
    sim->is_error_flag_stale = true;
    sim->cfl.required_index = sim->cfl.requested_count;
    request_cfl_speed(sim);
    return rn_get_status(sim);
}

RnStatus rn_defer_invalidation(RnSim *sim) {
    sim->has_pending_edits = true;
    return rn_get_status(sim);
}

void rn_finish_edits(RnSim *sim) {
    if (sim->has_pending_edits)
        rn_invalidate_state(sim);
}

void rn_restore_cfl_speed(RnSim *sim, double speed) {
    RnCflHistory *cfl = &sim->cfl;
    sim->has_pending_edits = false;
    cfl->required_index = cfl->requested_count++;
    cfl->values[cfl->received_count++ % RN_CFL_HISTORY_LENGTH] = speed;
    request_cfl_speed(sim);
}

// Adaptive steps read the CFL speed back anyway. Every request also checks the error flag.
static void check_for_failure(RnSim *sim) {
    const RnModel *model = sim->model;
    const bool can_defer =
        model->device->capabilities.has_high_readback_latency && model->fixed_step > 0 &&
        (uint64_t)(model->step_count - sim->error_read_step) < HIGH_LATENCY_CHECK_INTERVAL;
    if (!sim->is_error_read_pending && !can_defer)
        rn_request_error_flag(sim);
}

static RnStatus take_cycle(RnSim *sim, int step_count, double dt, double time_after) {
    RnModel *model = sim->model;
    model->profiler = sim->is_profiling ? &sim->profiler : nullptr;
    model->cycle_length = step_count;
    rn_begin_phase(model, "prepare");
    if (model->type->prepare_step)
        RN_TRY(model->type->prepare_step(model, step_count * dt));
    RnDevice *device = model->device;
    device->thread_limit = rn_get_tuned_thread_count(&sim->autotuner, device->threads);
    const int64_t start_time = rn_get_nanoseconds();
    for (int k = 0; k < step_count; k++) {
        model->cycle_index = k;
        model->type->step(model, dt);
        model->step_count++;
        model->time = k + 1 == step_count ? time_after : model->time + dt;
    }
    rn_record_step_time(&sim->autotuner, device->threads,
                        (rn_get_nanoseconds() - start_time) / step_count);
    rn_begin_phase(model, "time_step");
    sim->profiler.totals.steps += sim->is_profiling ? step_count : 0;
    sim->is_error_flag_stale = true;
    if (model->step_count % ERROR_CHECK_INTERVAL < step_count)
        check_for_failure(sim);
    return RN_OK;
}

static RnStatus take_fixed_steps(RnSim *sim, double step_count, int *completed_count) {
    const RnModel *model = sim->model;
    const RnClock *clock = &sim->clock;
    for (; *completed_count < step_count; ++*completed_count) {
        RN_TRY(rn_get_status(sim));
        if (*completed_count == sim->work_limit)
            return RN_WORK_LIMIT;
        const double whole_steps = (double)(model->step_count + 1 - clock->base_step_count);
        RN_TRY(take_cycle(sim, 1, model->fixed_step,
                          clock->base_time + whole_steps * model->fixed_step));
    }
    return RN_OK;
}

static RnStatus wait_for_cfl_speed(RnSim *sim) {
    RnDevice *device = sim->model->device;
    const RnCflHistory *cfl = &sim->cfl;
    const bool wait = !sim->context->def.never_wait;
    do
        rn_poll_device(device, wait && cfl->received_count <= cfl->required_index);
    while (wait && cfl->received_count <= cfl->required_index);
    RN_TRY(rn_get_status(sim));
    return cfl->received_count <= cfl->required_index ? RN_PENDING : RN_OK;
}

// A set error flag takes precedence, as it names the cause.
static RnStatus report_step_underflow(RnSim *sim, double dt, double end_time) {
    if (!sim->context->def.never_wait)
        RN_TRY(rn_wait(sim));
    const RnModel *model = sim->model;
    return RN_FAIL(sim->context, RN_DIVERGED,
                   "time step underflow after step %lld (t=%g s): the stable step %g s is too "
                   "short to reach t=%g s; %s",
                   (long long)model->step_count, model->time, dt, end_time,
                   model->step_count
                       ? "the velocity grows without bound, so check for an unbalanced body force "
                         "or \"pressure\" boundary (an \"inflow\" fixes the speed)"
                       : "a speed, force or viscosity is too large for this grid");
}

// The remaining steps have equal length and depend only on the CFL speed, so stopping between two
// cycles does not change the result. Only a work limit below a cycle's length shortens the cycle.
static RnStatus take_adaptive_steps(RnSim *sim, double end_time, int *completed_count) {
    RnModel *model = sim->model;
    const double tolerance = 1e-13 * end_time; // sums of durations have rounding errors
    while (end_time - model->time > tolerance) {
        if (*completed_count == sim->work_limit)
            return RN_WORK_LIMIT;
        RN_TRY(wait_for_cfl_speed(sim));
        const double remaining = end_time - model->time,
                     cfl_speed = sim->cfl.values[sim->cfl.required_index % RN_CFL_HISTORY_LENGTH];
        model->nominal_step = model->type->compute_stable_step(model, cfl_speed);
        const double steps = fmax(1, ceil(remaining / model->nominal_step));
        const double dt = remaining / steps;
        if (!(dt > 0.1 * tolerance))
            return report_step_underflow(sim, dt, end_time);
        int length = model->type->choose_cycle_length
                         ? model->type->choose_cycle_length(model, cfl_speed)
                         : 1;
        while (length > 1 && length > fmin(steps, sim->work_limit))
            length /= 2;
        if (length > sim->work_limit - *completed_count)
            return RN_WORK_LIMIT;
        model->cfl_speed = cfl_speed;
        RN_TRY(take_cycle(sim, length, dt, steps == length ? end_time : model->time + length * dt));
        *completed_count += length;
        sim->cfl.required_index = sim->cfl.requested_count - 1;
        request_cfl_speed(sim);
    }
    return RN_OK;
}

static RnStatus finish_advance(RnSim *sim, RnStatus status, double remaining, int steps,
                               RnProgress *progress) {
    RnModel *model = sim->model;
    rn_begin_phase(model, nullptr);
    model->profiler = nullptr;
    model->device->thread_limit = 0;
    check_for_failure(sim);
    rn_poll_device(model->device, false);
    if (progress)
        *progress = (RnProgress){status == RN_OK ? 0 : remaining, model->time, steps};
    RN_TRY(rn_get_status(sim));
    if (status == RN_WORK_LIMIT)
        return RN_FAIL(sim->context, status,
                       "stopped at the work limit of %d steps, with %g s remaining", steps,
                       remaining);
    return status;
}

static RnStatus check_time(RnSim *sim, const char *function, const char *name, double value) {
    if (!isfinite(value) || value < 0)
        return RN_FAIL(sim->context, RN_INVALID,
                       "%s: \"%s\" is %g, expected a finite, non-negative value", function, name,
                       value);
    return rn_get_status(sim);
}

RnStatus rn_advance_to(RnSim *sim, double time, RnProgress *progress) {
    RN_REQUIRE_SIM(sim);
    RN_TRY(check_time(sim, __func__, "time", time));
    rn_finish_edits(sim);
    const RnModel *model = sim->model;
    int steps = 0;
    RnStatus status;
    if (model->fixed_step > 0) {
        status = take_fixed_steps(
            sim, ceil((time - model->time) / model->fixed_step - END_TIME_TOLERANCE), &steps);
        sim->clock.remainder = steps ? 0 : sim->clock.remainder;
    } else {
        status = take_adaptive_steps(sim, time, &steps);
    }
    return finish_advance(sim, status, time - model->time, steps, progress);
}

RnStatus rn_advance(RnSim *sim, double duration, RnProgress *progress) {
    RN_REQUIRE_SIM(sim);
    RN_TRY(check_time(sim, __func__, "duration", duration));
    rn_finish_edits(sim);
    const double step = sim->model->fixed_step;
    if (step == 0)
        return rn_advance_to(sim, sim->model->time + duration, progress);

    const double requested = sim->clock.remainder + duration;
    int steps = 0;
    const RnStatus status =
        take_fixed_steps(sim, floor(requested / step + REMAINDER_TOLERANCE), &steps);
    const double remaining = requested - steps * step;
    sim->clock.remainder = status == RN_OK ? remaining : 0;
    return finish_advance(sim, status, remaining, steps, progress);
}

RnStatus rn_set_work_limit(RnSim *sim, int steps) {
    RN_REQUIRE_SIM(sim);
    if (steps < 1)
        return RN_REJECT(sim, "\"steps\" is %d, expected at least 1", steps);
    sim->work_limit = steps;
    return RN_OK;
}

static void complete_step_limit(const RnReadbackChunk *chunk, const float *words) {
    const RnModel *model = chunk->sim->model;
    *(double *)chunk->out = model->type->compute_stable_step(model, words[0]);
}

RnStatus rn_step_limit(RnSim *sim, double *step) {
    RN_REQUIRE(sim, step);
    RnReadbackChunk *chunk;
    RN_TRY(
        rn_begin_request(sim, (RnReadbackChunk){complete_step_limit, .out = step}, 1, 0, &chunk));
    sim->model->type->reduce_cfl_speed(sim->model);
    rn_read_chunk(chunk, sim->model->reduction.results, 0, 1);
    return rn_wait(sim);
}
