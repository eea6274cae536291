// Wall-clock timing.
#include "benchmark.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double get_median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static RnStatus time_once(Work *work, void *user, int repeat_count, double *seconds) {
    const double start_time = get_wall_seconds();
    TRY(work(user, repeat_count));
    *seconds = (get_wall_seconds() - start_time) / repeat_count;
    return RN_OK;
}

RnStatus time_work_with(Work *work, void *user, Timing *timing) {
    double seconds[SAMPLE_COUNT];
    const double start_time = get_wall_seconds();
    int batch_size = timing->repeat_count ? timing->repeat_count : 1;
    do { // warms up the caches and the processor's clock frequency
        TRY(time_once(work, user, batch_size, &seconds[0]));
        if (!timing->repeat_count)
            batch_size =
                (int)fmin(fmin(ceil(timing->seconds / seconds[0]), 10.0 * batch_size), 2000);
    } while (get_wall_seconds() - start_time < 3 * timing->seconds);
    timing->repeat_count = batch_size;
    const int sample_count = seconds[0] > 5 ? 1 : SAMPLE_COUNT;
    for (int k = 0; k < sample_count; k++)
        TRY(time_once(work, user, batch_size, &seconds[k]));
    timing->milliseconds = 1e3 * get_median(seconds, sample_count);
    return RN_OK;
}

RnStatus time_work(Work *work, void *user, int repeat_count, double *milliseconds) {
    Timing timing = {.repeat_count = repeat_count, .seconds = 0.1};
    TRY(time_work_with(work, user, &timing));
    *milliseconds = timing.milliseconds;
    return RN_OK;
}
