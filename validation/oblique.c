// A river at an angle to the grid, against Manning's normal depth.
#include "validate.h"

enum { NX = 100, NY = 100, SAMPLE_COUNT = 20 };
static const double SPACING = 5, WIDTH = 30, SLOPE = 0.004, MANNING = 0.03, DISCHARGE = 60;

// Manning's formula for each vertical of a trapezoid, solved for the depth.
static double solve_normal_depth(double bank_run) {
    double depth = 1;
    for (int k = 0; k < 20; k++)
        depth = pow(DISCHARGE * MANNING / ((WIDTH + 0.75 * bank_run * depth) * sqrt(SLOPE)), 0.6);
    return depth;
}

// The dry channel starts at the origin, where a source fills it.
static double measure_river_depth(double angle, double bank_run) {
    RnShallowDef def = make_shallow_def(NX, NY, NX * SPACING, NY * SPACING);
    def.origin[0] = def.origin[1] = -41.3;
    float *bed = allocate_array((size_t)NX * NY, sizeof *bed);
    for (int j = 0; j < NY; j++) {
        for (int i = 0; i < NX; i++) {
            const double x = def.origin[0] + (i + 0.5) * SPACING,
                         y = def.origin[1] + (j + 0.5) * SPACING,
                         station = x * cos(angle) + y * sin(angle),
                         outside =
                             fmax(fabs(y * cos(angle) - x * sin(angle)), -station) - WIDTH / 2;
            bed[j * NX + i] =
                (float)((outside > 0 ? fmin(outside / bank_run, 5) : 0) - SLOPE * station);
        }
    }
    def.bed = (RnFieldValue){.values = bed, .count = (size_t)NX * NY};
    def.manning = MANNING;
    def.sources = (RnSources){&(RnSource){.radius = 12, .discharge.constant = DISCHARGE}, 1};
    def.boundary[RN_X_MAX].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_OPEN;
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, 600, nullptr));
    const float *depth = read_field(sim, "depth");
    double sum = 0;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        const double station = 150 + 7.5 * k;
        sum += depth[(int)((station * sin(angle) - def.origin[1]) / SPACING) * NX +
                     (int)((station * cos(angle) - def.origin[0]) / SPACING)];
    }
    rn_sim_destroy(sim);
    return sum / SAMPLE_COUNT;
}

void validate_oblique_river(void) {
    for (int bank_run = 0; bank_run <= 2; bank_run += 2)
        for (int degrees = 15; degrees <= 45; degrees += 15)
            check_relative_error(format_text("River at %d degrees, %s banks: normal depth", degrees,
                                             bank_run ? "1:2" : "vertical"),
                                 measure_river_depth(TAU * degrees / 360, bank_run),
                                 solve_normal_depth(bank_run), 5);
}
