// Rain on planes with normal-depth outlets, against the kinematic wave and the equilibrium.
#include "validate.h"

enum { SAMPLE_COUNT = 45 };

static constexpr double CELL_SIZE = 20;       // m
static constexpr double PLANE_LENGTH = 800;   // m
static constexpr double VALLEY_LENGTH = 1000; // m
static constexpr double PLANE_SLOPE = 0.05;
static constexpr double PLANE_MANNING = 0.015;
static constexpr double RAIN_RATE = 3e-6;     // m/s
static constexpr double RAIN_DURATION = 5400; // s

static RnShallowDef make_rain_def(double width, double height) {
    RnShallowDef def =
        make_shallow_def((int)(width / CELL_SIZE), (int)(height / CELL_SIZE), width, height);
    def.manning = PLANE_MANNING;
    def.rain.constant = 3.6e6 * RAIN_RATE;
    return def;
}

// Until the wave from the top arrives, the depth at the outlet is the rain that has fallen.
static Panel validate_plane(void) {
    RnShallowDef def = make_rain_def(PLANE_LENGTH, CELL_SIZE);
    def.terrain.slope[0] = -PLANE_SLOPE;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_NORMAL_DEPTH;
    RnSim *sim = start_shallow(&def);
    double *minutes = allocate_array(SAMPLE_COUNT, sizeof *minutes),
           *computed = allocate_array(SAMPLE_COUNT, sizeof *computed),
           *exact = allocate_array(SAMPLE_COUNT, sizeof *exact), rising_error = 0, max_error = 0;
    const double equilibrium = RAIN_RATE * PLANE_LENGTH;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        minutes[k] = k + 1;
        check_status(rn_advance_to(sim, 60 * minutes[k], nullptr));
        computed[k] = -get_diagnostic(sim, "discharge_x_max") / CELL_SIZE / equilibrium;
        exact[k] = fmin(sqrt(PLANE_SLOPE) / PLANE_MANNING *
                            pow(RAIN_RATE * 60 * minutes[k], 5.0 / 3) / equilibrium,
                        1);
        max_error = fmax(max_error, fabs(computed[k] - exact[k]));
        if (exact[k] < 0.9)
            rising_error = max_error;
    }
    check_magnitude("Plane: worst error of the rising limb up to 90%, % of the equilibrium",
                    100 * rising_error, 2);
    check_magnitude("Plane: worst error of the whole hydrograph, % of the equilibrium",
                    100 * max_error, 5);
    rn_sim_destroy(sim);
    return (Panel){"Plane: outflow / equilibrium",
                   "time, min",
                   {{"kinematic wave", REFERENCE_LINE, SAMPLE_COUNT, minutes, exact},
                    {"Runnel", COMPUTED_DOTS, SAMPLE_COUNT, minutes, computed}}};
}

static RnSim *start_v_catchment(void) {
    const double width = 2 * PLANE_LENGTH + CELL_SIZE;
    RnShallowDef def = make_rain_def(width, VALLEY_LENGTH);
    const size_t nx = (size_t)def.cells[0], count = nx * (size_t)def.cells[1];
    float *bed = allocate_array(count, sizeof *bed);
    for (size_t cell = 0; cell < count; cell++) {
        const double x = CELL_SIZE * ((double)(cell % nx) + 0.5);
        bed[cell] = (float)(PLANE_SLOPE * fmax(fabs(x - 0.5 * width) - 0.5 * CELL_SIZE, 0));
    }
    def.bed = (RnFieldValue){.values = bed, .count = count};
    def.terrain.slope[1] = 0.02;
    const RnFrictionZone channel = {
        {RN_SHAPE_BOX, .min = {PLANE_LENGTH, 0}, .max = {PLANE_LENGTH + CELL_SIZE, VALLEY_LENGTH}},
        0.15};
    def.friction_zones = (RnFrictionZones){&channel, 1};
    const double storm[] = {0, def.rain.constant, RAIN_DURATION, def.rain.constant, RAIN_DURATION,
                            0};
    def.rain = (RnTable){.rows = storm, .count = 3};
    const RnBoundaryLine outlet = {"outlet",
                                   {(double[]){PLANE_LENGTH, 0, PLANE_LENGTH + CELL_SIZE, 0}, 2},
                                   .boundary.type = RN_BOUNDARY_NORMAL_DEPTH};
    def.boundary_lines = (RnBoundaryLines){&outlet, 1};
    return start_shallow(&def);
}

static Panel validate_v_catchment(void) {
    RnSim *sim = start_v_catchment();
    double *minutes = allocate_array(SAMPLE_COUNT, sizeof *minutes),
           *computed = allocate_array(SAMPLE_COUNT, sizeof *computed),
           *supply = allocate_array(SAMPLE_COUNT, sizeof *supply);
    RnGaugeReading outlet;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        minutes[k] = 3 * (k + 1);
        check_status(rn_advance_to(sim, 60 * minutes[k], nullptr));
        check_status(rn_read_gauges(sim, &outlet, 1));
        computed[k] = -outlet.discharge;
        supply[k] = 60 * minutes[k] <= RAIN_DURATION ? 4.86 : 0;
        if (60 * minutes[k] == RAIN_DURATION)
            check_relative_error("V-catchment: outflow after 90 min, m3/s", computed[k], 4.86, 1);
    }
    const double rain_volume = get_diagnostic(sim, "volume_rain");
    check_magnitude("V-catchment: (outflow + storage) / rain - 1",
                    (get_diagnostic(sim, "volume") - outlet.volume) / rain_volume - 1, 1e-6);
    rn_sim_destroy(sim);
    return (Panel){"V-catchment: discharge, m3/s",
                   "time, min",
                   {{"rain", REFERENCE_LINE, SAMPLE_COUNT, minutes, supply},
                    {"outflow", COMPUTED_DOTS, SAMPLE_COUNT, minutes, computed}}};
}

void validate_catchments(void) {
    Panel panels[2];
    panels[0] = validate_plane();
    panels[1] = validate_v_catchment();
    write_plot("catchment", panels, 2);
}
