// Output times, and the tolerances with which a simulation reaches them.
#pragma once

#include "runnel/runner.h"

// Outputs at 0, interval, 2 interval, ...
typedef struct RnSchedule {
    double interval; // s; infinite if only time 0 is scheduled
    int64_t next_index;
} RnSchedule;

// Whether rn_advance_to(target_time) would take no step from `time`.
bool rn_has_reached_time(double time, double target_time, double fixed_step);

// Whether `time` is later than the step that first reached `target_time`.
bool rn_has_passed_time(double time, double target_time, double fixed_step);

// Its next output is the first that `time` has not passed. An `interval` of 0 stands for infinity.
RnSchedule rn_make_schedule(double time, double interval, double fixed_step);

double rn_get_scheduled_time(const RnSchedule *schedule);

// Skips every output that `time` has reached, and returns whether there was one.
bool rn_advance_schedule(RnSchedule *schedule, double time, double fixed_step);

double rn_get_wall_seconds(void); // of a monotonic clock
