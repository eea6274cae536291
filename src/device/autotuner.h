// Autotunes the thread count for a small scene. It cannot be predicted, because cache-line transfer
// latency varies severalfold with the cores on which the threads are scheduled.
#pragma once

#include <stdint.h>

// Zero-initialized.
typedef struct RnAutotuner {
    int choice, candidate;  // 0 for all the threads, 1 for a quarter of them and 2 for one
    int rounds_until_trial; // negative during a trial
    int step_count;         // in this round
    int64_t round_min_time; // ns
    int64_t baseline_time;  // ns, before the last trial; 1.5 times this triggers the next
} RnAutotuner;

// The thread count for the next step.
int rn_get_tuned_thread_count(const RnAutotuner *tuner, int max_threads);
void rn_record_step_time(RnAutotuner *tuner, int max_threads, int64_t step_nanoseconds);
