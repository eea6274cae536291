// Conservation, positivity and well-balancedness of shallow water over long runs.
#include "validate.h"

static double sum_in_f64(const float *values, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += values[k];
    return sum;
}

// The surface pressure dries part of the basin, and takes five patterns in turn.
void validate_closed_basin(void) {
    enum { N = 48, CELL_COUNT = N * N };
    RnShallowDef def = make_shallow_def(N, N, 48, 48);
    def.initial_level.constant = 4;
    def.pressure.constant = 0;
    def.solids = (RnShapes){&(RnShape){.center = {30, 20}, .radius = 4}, 1};
    RnSim *sim = start_shallow(&def);
    const double initial_volume = sum_in_f64(read_field(sim, "depth"), CELL_COUNT);
    float pressure[N][N];
    check_status(rn_set_work_limit(sim, 20000));
    for (int pattern = 0; pattern < 5; pattern++) {
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                pressure[j][i] = (float)(60 * sin(0.2 * i + 2 * pattern) * cos(0.15 * j));
        check_status(rn_write_field(sim, "pressure", &pressure[0][0], CELL_COUNT));
        const RnStatus status = rn_advance(sim, 1e6, nullptr);
        if (status != RN_WORK_LIMIT)
            check_status(status);
    }
    check_magnitude("Closed basin, 100,000 steps: relative change of volume",
                    sum_in_f64(read_field(sim, "depth"), CELL_COUNT) / initial_volume - 1, 1e-6);
    rn_sim_destroy(sim);
}

// A negative depth marks a solid cell, so counting solid cells detects one.
void validate_waterfall(void) {
    enum { N = 64, CELL_COUNT = N * N };
    float bed[N][N], depth[N][N];
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            bed[j][i] = (float)((i + j < 40 ? 50 : 0) + sin(1.7 * i) * sin(2.3 * j));
            depth[j][i] = i + j < 25 ? 3 : 0;
        }
    }
    RnShallowDef def = make_shallow_def(N, N, 64, 64);
    def.bed = (RnFieldValue){.values = &bed[0][0], .count = CELL_COUNT};
    def.initial_depth = (RnFieldValue){.values = &depth[0][0], .count = CELL_COUNT};
    RnSim *sim = start_shallow(&def);
    const double energy = get_diagnostic(sim, "energy");
    double gain = 0;
    for (int second = 0; second < 60; second++) {
        check_status(rn_advance(sim, 1, nullptr));
        gain = fmax(gain, get_diagnostic(sim, "energy") - energy);
    }
    check_magnitude("Fall from a 50 m cliff: cells ever below zero depth",
                    sum_in_f64(read_field(sim, "solid"), CELL_COUNT), 0);
    check_magnitude(
        "Fall from a 50 m cliff: relative change of volume",
        sum_in_f64(read_field(sim, "depth"), CELL_COUNT) / sum_in_f64(&depth[0][0], CELL_COUNT) - 1,
        1e-6);
    check_magnitude("Fall from a 50 m cliff: energy gained, J", gain, 0);
    rn_sim_destroy(sim);
}

void validate_still_lakes(void) {
    enum { N = 96, CELL_COUNT = N * N };
    for (int altitude = 0; altitude <= 3000; altitude += 3000) {
        const double level = altitude + 0.3;
        float bed[N][N];
        for (int j = 0; j < N; j++) // islands, with every seventh column awash
            for (int i = 0; i < N; i++)
                bed[j][i] = (float)(level + (i % 7 ? 4 * sin(0.21 * i) * sin(0.17 * j) - 1.3
                                                   : -pow(10, -6.0 * j / N)));
        RnShallowDef def = make_shallow_def(N, N, 200, 150);
        def.bed = (RnFieldValue){.values = &bed[0][0], .count = CELL_COUNT};
        def.initial_level.constant = level;
        def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
        def.boundary[RN_Y_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = level}};
        RnSim *sim = start_shallow(&def);
        check_status(rn_advance(sim, 600, nullptr));
        check_magnitude(altitude ? "Still lake at 3,000 m, 10 minutes: max speed, m/s"
                                 : "Still lake at sea level, 10 minutes: max speed, m/s",
                        get_diagnostic(sim, "max_speed"), 1e-5);
        rn_sim_destroy(sim);
    }
}

void validate_rain(void) {
    RnShallowDef def = make_shallow_def(16, 16, 16, 16);
    def.initial_level.constant = 4;
    def.rain.constant = 10;
    def.step = 0.05;
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, 3600, nullptr));
    check_magnitude("An hour of 10 mm/h on a 4 m lake: error of the rise, %",
                    100 * ((sum_in_f64(read_field(sim, "depth"), 256) / 256 - 4) / 0.01 - 1), 0.1);
    rn_sim_destroy(sim);
}

static double compute_l1_percent(const float *a, const float *b, int count) {
    double difference = 0, size = 0;
    for (int k = 0; k < count; k++) {
        difference += fabs((double)a[k] - b[k]);
        size += fabs((double)b[k]);
    }
    return 100 * difference / size;
}

// Each call ends on a step boundary, so the time steps depend on the call rate.
void validate_call_rates(void) {
    enum { N = 256, CELL_COUNT = N * N };
    const int rates[] = {240, 60, 30};
    const float *levels[3], *foams[3];
    for (int k = 0; k < 3; k++) {
        RnShallowDef def = make_shallow_def(N, N, 64, 64);
        def.bed.constant = -4;
        def.initial_level.constant = 0;
        def.foam.on = true;
        RnSim *sim = start_shallow(&def);
        check_status(rn_stroke(
            sim, &(RnStroke){.from = {20, 30}, .to = {36, 34}, .radius = 4, .strength = 0.9}));
        for (int call = 0; call < 2 * rates[k]; call++)
            check_status(rn_advance(sim, 1.0 / rates[k], nullptr));
        levels[k] = read_field(sim, "level");
        foams[k] = read_field(sim, "foam");
        rn_sim_destroy(sim);
    }
    check_magnitude("Waves at 30 and 60 against 240 calls per second: L1, %",
                    fmax(compute_l1_percent(levels[1], levels[0], CELL_COUNT),
                         compute_l1_percent(levels[2], levels[0], CELL_COUNT)),
                    2);
    check_magnitude("Foam at 30 and 60 against 240 calls per second: L1, %",
                    fmax(compute_l1_percent(foams[1], foams[0], CELL_COUNT),
                         compute_l1_percent(foams[2], foams[0], CELL_COUNT)),
                    5);
}
