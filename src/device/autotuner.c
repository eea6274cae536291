#include "device/autotuner.h"

enum {
    STEPS_PER_ROUND = 8,  // enough for threads to wake and caches to fill
    MIN_ROUNDS = 16,      // between trials
    BACKOFF_ROUNDS = 100, // added for each round's worth of time that the last trial lost
    MAX_ROUNDS = 2000,
    MAX_TUNED_STEP_TIME = 2000000, // ns; longer steps always gain from all the threads
    CHOICE_COUNT = 3,
};

static int get_thread_count(int choice, int max_threads) {
    return choice == 0 ? max_threads : choice == 1 && max_threads >= 8 ? max_threads / 4 : 1;
}

int rn_get_tuned_thread_count(const RnAutotuner *tuner, int max_threads) {
    return get_thread_count(tuner->rounds_until_trial < 0 ? tuner->candidate : tuner->choice,
                            max_threads);
}

static void start_trial(RnAutotuner *tuner, int max_threads) {
    do
        tuner->candidate = (tuner->candidate + 1) % CHOICE_COUNT;
    while (get_thread_count(tuner->candidate, max_threads) ==
           get_thread_count(tuner->choice, max_threads));
    tuner->rounds_until_trial = -1;
    tuner->baseline_time = tuner->round_min_time;
}

static void end_trial(RnAutotuner *tuner) {
    const double ratio = (double)tuner->round_min_time / (double)tuner->baseline_time;
    const double rounds = MIN_ROUNDS + (ratio > 1 ? BACKOFF_ROUNDS * (ratio - 1) : 0);
    // Fewer threads must be clearly faster, as the scene may grow.
    if (ratio < (tuner->candidate < tuner->choice ? 1 : 0.95))
        tuner->choice = tuner->candidate;
    else if (tuner->choice == 0 && ratio > 1.5) // so one thread needs no trial
        tuner->candidate = CHOICE_COUNT - 1;
    tuner->rounds_until_trial = rounds < MAX_ROUNDS ? (int)rounds : MAX_ROUNDS;
}

void rn_record_step_time(RnAutotuner *tuner, int max_threads, int64_t step_nanoseconds) {
    if (max_threads == 1 || step_nanoseconds <= 0)
        return;
    if (tuner->step_count++ == 0 || step_nanoseconds < tuner->round_min_time)
        tuner->round_min_time = step_nanoseconds;
    const bool is_trial = tuner->rounds_until_trial < 0;
    const bool can_stop_early = is_trial && tuner->candidate > tuner->choice &&
                                tuner->step_count > 1 &&
                                tuner->round_min_time > 2 * tuner->baseline_time;
    if (tuner->step_count < STEPS_PER_ROUND && !can_stop_early)
        return;
    tuner->step_count = 0;
    if (is_trial) {
        end_trial(tuner);
        return;
    }
    const bool has_slowed = 2 * tuner->round_min_time > 3 * tuner->baseline_time;
    if (has_slowed) // try more threads next
        tuner->candidate = CHOICE_COUNT - 1;
    if (tuner->round_min_time > MAX_TUNED_STEP_TIME)
        tuner->choice = 0;
    else if (tuner->rounds_until_trial-- == 0 || has_slowed)
        start_trial(tuner, max_threads);
}
