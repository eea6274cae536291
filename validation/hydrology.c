// Infiltration against its closed forms.
#include "validate.h"

enum { SIDE = 8, SAMPLE_COUNT = 48 };

static constexpr double SIZE = 800; // m

static double get_infiltration_mm(RnSim *sim) {
    return -1000 * get_diagnostic(sim, "volume_infiltration") / (SIZE * SIZE);
}

// The root F of F - M ln(1 + F / M) = K t, by fixed-point iteration.
static double solve_green_ampt(double potential, double conducted) {
    double total = conducted;
    for (int iteration = 0; iteration < 1000; iteration++)
        total = conducted + potential * log1p(total / potential);
    return total;
}

// The sides hold the pond at its depth.
static Panel validate_green_ampt(void) {
    RnShallowDef def = make_shallow_def(SIDE, SIDE, SIZE, SIZE);
    def.initial_level.constant = 0.4;
    def.manning = 0.03;
    for (int side = 0; side < 4; side++)
        def.boundary[side] = (RnBoundary){RN_BOUNDARY_LEVEL, .value.constant = 0.4};
    def.infiltration.type = RN_INFILTRATION_GREEN_AMPT;
    def.infiltration.conductivity.constant = 6.5;
    def.infiltration.suction_head.constant = 0.1668;
    def.infiltration.moisture_deficit.constant = 0.186;
    RnSim *sim = start_shallow(&def);
    double *hours = allocate_array(SAMPLE_COUNT, sizeof *hours),
           *computed = allocate_array(SAMPLE_COUNT, sizeof *computed),
           *exact = allocate_array(SAMPLE_COUNT, sizeof *exact);
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        hours[k] = 0.5 * (k + 1);
        check_status(rn_advance_to(sim, 3600 * hours[k], nullptr));
        computed[k] = get_infiltration_mm(sim);
        exact[k] = solve_green_ampt((166.8 + 400) * 0.186, 6.5 * hours[k]);
    }
    check_relative_error("Ponded Green-Ampt: infiltration after 1 h, mm", computed[1], 41.47, 1);
    check_relative_error("Ponded Green-Ampt: infiltration after 24 h, mm",
                         computed[SAMPLE_COUNT - 1], 297.29, 1);
    rn_sim_destroy(sim);
    return (Panel){"Ponded Green-Ampt: infiltration, mm",
                   "time, h",
                   {{"exact", REFERENCE_LINE, SAMPLE_COUNT, hours, exact},
                    {"Runnel", COMPUTED_DOTS, SAMPLE_COUNT, hours, computed}}};
}

static Panel validate_curve_number(void) {
    RnShallowDef def = make_shallow_def(SIDE, SIDE, SIZE, SIZE);
    def.rain.constant = 25;
    def.infiltration.type = RN_INFILTRATION_CURVE_NUMBER;
    def.infiltration.curve_number.constant = 75;
    RnSim *sim = start_shallow(&def);
    double *rain = allocate_array(SAMPLE_COUNT, sizeof *rain),
           *computed = allocate_array(SAMPLE_COUNT, sizeof *computed),
           *exact = allocate_array(SAMPLE_COUNT, sizeof *exact), max_error = 0;
    const double retention = 25400 / 75.0 - 254;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        rain[k] = 2.5 * (k + 1);
        check_status(rn_advance_to(sim, 3600 * rain[k] / 25, nullptr));
        computed[k] = 1000 * get_diagnostic(sim, "volume") / (SIZE * SIZE);
        const double excess = fmax(rain[k] - 0.2 * retention, 0);
        exact[k] = excess * excess / (excess + retention);
        max_error = fmax(max_error, fabs(computed[k] - exact[k]));
    }
    check_magnitude("Curve number 75, 120 mm of rain: worst error of the runoff, mm", max_error,
                    0.01);
    rn_sim_destroy(sim);
    return (Panel){"Curve number 75: runoff, mm",
                   "rain, mm",
                   {{"formula", REFERENCE_LINE, SAMPLE_COUNT, rain, exact},
                    {"Runnel", COMPUTED_DOTS, SAMPLE_COUNT, rain, computed}}};
}

void validate_infiltration(void) {
    Panel panels[2];
    panels[0] = validate_green_ampt();
    panels[1] = validate_curve_number();
    write_plot("infiltration", panels, 2);
}
