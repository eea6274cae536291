// The thread-count autotuner, on synthetic timings.
#include "support/fixture.h"

#include "device/autotuner.h"

enum { MAX_THREADS = 16, STEP_COUNT = 50000 };

// In ns, on 1, 4 and 16 threads.
typedef struct StepTimes {
    int64_t one, four, all;
} StepTimes;

static double compute_mean_step_time(RnAutotuner *tuner, StepTimes times) {
    double total = 0;
    for (int step = 0; step < STEP_COUNT; step++) {
        const int threads = rn_get_tuned_thread_count(tuner, MAX_THREADS);
        const int64_t cost = threads == 1 ? times.one : threads == 4 ? times.four : times.all;
        rn_record_step_time(tuner, MAX_THREADS,
                            step % 11 == 0 ? 20 * cost : cost); // with preemptions
        total += (double)cost;
    }
    return total / STEP_COUNT;
}

static void test_autotuner_tracks_the_fastest_thread_count_within_3_percent(void **state) {
    (void)state;
    RnAutotuner tuner = {0};
    assert_true(compute_mean_step_time(&tuner, (StepTimes){30000, 40000, 60000}) < 1.03 * 30000);
    assert_true(compute_mean_step_time(&tuner, (StepTimes){30000, 20000, 25000}) < 1.03 * 20000);
    assert_true(compute_mean_step_time(&tuner, (StepTimes){400000, 110000, 40000}) < 1.03 * 40000);
}

static void test_long_steps_always_use_all_threads(void **state) {
    (void)state;
    assert_true(compute_mean_step_time(&(RnAutotuner){0},
                                       (StepTimes){90000000, 30000000, 9000000}) == 9000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_autotuner_tracks_the_fastest_thread_count_within_3_percent),
        ON_CPU(test_long_steps_always_use_all_threads)};
    return RUN_TESTS(tests);
}
