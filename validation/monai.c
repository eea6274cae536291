// The Monai valley tank (Matsuyama and Tanaka 2001; NTHMP benchmark 7; data of CRIEPI, Japan).
#include "validate.h"

enum { NX = 393, NY = 244, CELL_COUNT = NX * NY, ROW_COUNT = 501 };
static const double SPACING = 0.014, SAMPLE_INTERVAL = 0.05; // m; s between rows

static double find_arrival_time(const double *levels) {
    for (int row = 1; row < ROW_COUNT; row++)
        if (levels[row] > 0.025)
            return SAMPLE_INTERVAL *
                   (row - (levels[row] - 0.025) / (levels[row] - levels[row - 1]));
    return NAN;
}

static void compare_gauges(RnSim *sim, const double *gauges) {
    static const char *const names[] = {"Gauge 5: level, m", "Gauge 7: level, m",
                                        "Gauge 9: level, m"};
    const double points[] = {4.521, 1.196, 4.521, 1.696, 4.521, 2.196};
    // Rows 0 to 2 are the computed levels, 3 to 5 the measured levels, and 6 the times.
    double (*levels)[ROW_COUNT] = allocate_array(7, sizeof *levels);
    for (int row = 0; row < ROW_COUNT; row++) {
        float samples[3];
        check_status(rn_advance_to(sim, levels[6][row] = row * SAMPLE_INTERVAL, nullptr));
        check_status(rn_sample(
            sim, &(RnSamples){(const char *[]){"level"}, 1, points, 3, samples, nullptr}));
        for (int gauge = 0; gauge < 3; gauge++) {
            levels[gauge][row] = samples[gauge];
            levels[3 + gauge][row] = gauges[4 * row + 1 + gauge];
        }
    }
    Panel panels[3];
    for (int gauge = 0; gauge < 3; gauge++) {
        const double *computed = levels[gauge], *tank = levels[3 + gauge];
        check_magnitude(
            format_text("Monai, gauge %d: error of the highest level, %%", 5 + 2 * gauge),
            100 * (find_max(computed, ROW_COUNT) / find_max(tank, ROW_COUNT) - 1), 15);
        check_magnitude(
            format_text("Monai, gauge %d: error of the first rise past 25 mm, s", 5 + 2 * gauge),
            find_arrival_time(computed) - find_arrival_time(tank), 0.3);
        // The tank's series carry no licence, so the figure marks only their rise and their peak.
        double *marks = allocate_array(6, sizeof *marks);
        marks[0] = marks[1] = find_arrival_time(tank);
        marks[2] = levels[6][ROW_COUNT - 1];
        marks[4] = marks[5] = find_max(tank, ROW_COUNT);
        marks[3] = 0;
        panels[gauge] = (Panel){names[gauge],
                                "time, s",
                                {{"tank's peak", REFERENCE_LINE, 3, marks, marks + 3},
                                 {"Runnel", COMPUTED_LINE, ROW_COUNT, levels[6], computed}}};
    }
    write_plot("monai", panels, 3);
}

// The run-up is the highest bed elevation that had 1 mm of water, in the rows around a measured
// point. Its error is in units of the bed's rise over one cell there.
static void compare_run_up(const float *bed, const float *max_depth, const double *measurement) {
    const int row = (int)lround(measurement[1] / SPACING);
    int top = row * NX + 1;
    for (int k = (row - 1) * NX; k < (row + 2) * NX; k++)
        top = max_depth[k] > 0.001 && bed[k] > bed[top] ? k : top;
    double low = measurement[2], high = low;
    for (int run = 3; run < 8; run++) {
        low = fmin(low, measurement[run]);
        high = fmax(high, measurement[run]);
    }
    const double run_up = bed[top], error = run_up - fmax(low, fmin(run_up, high));
    check_magnitude(
        format_text("Monai, run-up %.4f m against %.4f to %.4f: error, cells", run_up, low, high),
        error / (error < 0 ? bed[top + 1] - run_up : run_up - bed[top - 1]), 1);
}

void validate_monai_valley(void) {
    int counts[4] = {0};
    const double *elevations = read_numbers("monai_bed.asc", &counts[0]),
                 *wave = read_numbers("monai_input_wave.csv", &counts[1]);
    const double *gauges = read_numbers("monai_gauges.csv", &counts[2]),
                 *run_ups = read_numbers("monai_runup.csv", &counts[3]);
    if (!elevations || !wave || !gauges || !run_ups) {
        skip_case("Monai valley");
        return;
    }
    float *bed = allocate_array(CELL_COUNT, sizeof *bed);
    for (int k = 0; k < CELL_COUNT; k++)
        bed[k] = (float)elevations[(NY - 1 - k / NX) * NX + k % NX];
    RnShallowDef def = make_shallow_def(NX, NY, NX * SPACING, NY * SPACING);
    def.origin[0] = def.origin[1] = -0.5 * SPACING;
    def.bed = (RnFieldValue){.values = bed, .count = CELL_COUNT};
    def.initial_level.constant = 0;
    def.boundary[RN_X_MIN] =
        (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.rows = wave, .count = counts[1] / 2}};
    RnSim *sim = start_shallow(&def);
    compare_gauges(sim, gauges);
    const float *max_depth = read_field(sim, "max_depth");
    rn_sim_destroy(sim);
    for (int k = 0; k + 8 <= counts[3]; k += 8)
        compare_run_up(bed, max_depth, run_ups + k);
}
