// The output schedule in simulated time, and stepping in slices of wall time.
#include "runner/schedule.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/machine.h"
#include "simulation/sim.h"

// The tolerances of rn_advance_to: a fraction of a fixed step, and a fraction of the time.
static constexpr double STEP_TOLERANCE = 0.01;
static constexpr double TIME_TOLERANCE = 1e-13;

static constexpr double SLICE_SECONDS = 0.05;
static constexpr int MAX_SLICE_GROWTH = 4;

// The cost of a step can jump, as when a dry valley floods, so a slice is also limited in steps. A
// GPU has longer slices because its queue is drained after each.
static constexpr int MAX_CPU_SLICE_STEP_COUNT = 256;
static constexpr int MAX_GPU_SLICE_STEP_COUNT = 4096;

bool rn_has_reached_time(double time, double target_time, double fixed_step) {
    return target_time - time <= fmax(STEP_TOLERANCE * fixed_step, TIME_TOLERANCE * time);
}

bool rn_has_passed_time(double time, double target_time, double fixed_step) {
    return time - target_time >=
           fmax((1 - STEP_TOLERANCE) * fixed_step, TIME_TOLERANCE * time + 1e-300);
}

double rn_get_scheduled_time(const RnSchedule *schedule) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g",
             schedule->next_index ? (double)schedule->next_index * schedule->interval : 0);
    return strtod(digits, nullptr);
}

RnSchedule rn_make_schedule(double time, double interval, double fixed_step) {
    // A shorter interval would not be resolved, and its index could overflow.
    const double min_interval = fmax(fixed_step, 0.1 * TIME_TOLERANCE * time);
    RnSchedule schedule = {.interval = interval > 0 ? fmax(interval, min_interval) : INFINITY};
    schedule.next_index = (int64_t)fmax(0, floor(time / schedule.interval) - 1);
    while (rn_has_passed_time(time, rn_get_scheduled_time(&schedule), fixed_step))
        schedule.next_index++;
    return schedule;
}

bool rn_advance_schedule(RnSchedule *schedule, double time, double fixed_step) {
    const int64_t first_index = schedule->next_index;
    while (rn_has_reached_time(time, rn_get_scheduled_time(schedule), fixed_step))
        schedule->next_index++;
    return schedule->next_index > first_index;
}

double rn_get_next_output_time(double time, double interval, double fixed_step) {
    if (!isfinite(time) || !isfinite(fixed_step))
        return INFINITY;
    RnSchedule schedule = rn_make_schedule(time, interval, fixed_step);
    rn_advance_schedule(&schedule, time, fixed_step);
    return rn_get_scheduled_time(&schedule);
}

double rn_get_wall_seconds(void) {
    return 1e-9 * (double)rn_get_nanoseconds();
}

RnStatus rn_advance_slice(RnSim *sim, RnSlicer *slicer, double time, bool is_duration,
                          int max_step_count, RnProgress *progress) {
    RN_REQUIRE(sim, slicer);
    if (max_step_count < 1)
        return RN_REJECT(sim, "\"max_step_count\" is %d, expected at least 1", max_step_count);
    if (!isfinite(time) || time < 0)
        return RN_REJECT(sim, "\"time\" is %g, expected a finite, non-negative value", time);
    // A shorter slice would shorten a cycle, and so change the result.
    const int min_step_count = sim->model->type->choose_cycle_length ? RN_MAX_CYCLE_LENGTH : 1;
    const int step_count =
        rn_min_int(rn_max_int(slicer->step_count, min_step_count), max_step_count);
    RN_TRY(rn_set_work_limit(sim, step_count));
    const double start_seconds = rn_get_wall_seconds();
    const RnStatus status = (is_duration ? rn_advance : rn_advance_to)(sim, time, progress);
    if (status != RN_WORK_LIMIT || step_count == max_step_count)
        return status;

    RnSimInfo info;
    RN_TRY(rn_wait(sim)); // bounds the GPU's queue, and makes the timing include it
    RN_TRY(rn_sim_info(sim, &info));
    const double scale = SLICE_SECONDS / (rn_get_wall_seconds() - start_seconds);
    slicer->step_count = (int)fmin(step_count * fmin(scale, MAX_SLICE_GROWTH),
                                   info.backend == RN_BACKEND_GPU ? MAX_GPU_SLICE_STEP_COUNT
                                                                  : MAX_CPU_SLICE_STEP_COUNT);
    return RN_WORK_LIMIT;
}
