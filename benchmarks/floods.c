// Benchmarks of whole flood runs.
#include "benchmark.h"

#include <math.h>
#include <stdlib.h>

static RnShallowDef make_flood_def(const Benchmark *benchmark, double spacing) {
    RnShallowDef def = rn_shallow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = benchmark->cells[axis];
        def.size[axis] = spacing * benchmark->cells[axis];
    }
    return def;
}

// Seconds to reach `end_time`, in calls of at most `work_limit` steps.
static RnStatus time_flood(Run *run, double end_time, int work_limit) {
    TRY(rn_wait(run->sim));
    TRY(rn_set_work_limit(run->sim, work_limit));
    const double start_time = get_wall_seconds();
    RnStatus status;
    do
        status = rn_advance_to(run->sim, end_time, nullptr);
    while (status == RN_WORK_LIMIT);
    TRY(status);
    TRY(rn_wait(run->sim));
    run->value = get_wall_seconds() - start_time;
    return RN_OK;
}

// Half an hour of 50 mm/h on dry hills of 10 m, on a slope of 1%.
RnStatus time_rain_on_hills(Run *run) {
    RnShallowDef def = make_flood_def(run->benchmark, 5);
    def.terrain.slope[0] = 0.01;
    def.terrain.hills = 10;
    def.terrain.hill_size = 500;
    def.manning = 0.035;
    def.rain.constant = 50;
    TRY(rn_shallow_create(run->context, &def, &run->sim));
    return time_flood(run, 1800, INT_MAX);
}

// A meandering channel along x, 10 m deep and 120 m wide, in a plain under 0.2 m of water.
RnStatus start_flood_plain(Run *run) {
    RnShallowDef def = make_flood_def(run->benchmark, 10);
    const size_t nx = (size_t)def.cells[0], count = nx * (size_t)def.cells[1];
    float *bed = malloc(2 * count * sizeof *bed);
    if (!bed)
        return FAIL(run->context, RN_NO_MEMORY, "cannot allocate a bed of %zu cells", count);
    float *level = bed + count;
    for (size_t cell = 0; cell < count; cell++) {
        const size_t row = cell / nx;
        const double x = 10 * ((double)(cell % nx) + 0.5), y = 10 * ((double)row + 0.5);
        const double distance = fabs(y - 0.5 * def.size[1] - 200 * sin(x / 800));
        level[cell] = (float)(0.2 - 1e-4 * x);
        bed[cell] = (float)(-1e-4 * x + 0.05 * sin(x / 90) * cos(y / 130) -
                            10 * fmin(fmax((80 - distance) / 40, 0), 1));
    }
    def.bed = (RnFieldValue){.values = bed, .count = count};
    def.initial_level = (RnFieldValue){.values = level, .count = count};
    def.manning = 0.03;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value.constant = 2000};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    const RnStatus status = rn_shallow_create(run->context, &def, &run->sim);
    free(bed);
    return status;
}

RnStatus time_local_steps(Run *run) {
    return time_flood(run, 200, INT_MAX);
}

// A work limit of one step makes every cell take the channel's step.
RnStatus time_global_steps(Run *run) {
    return time_flood(run, 200, 1);
}
