// The scene `cylinder`: the benchmarks of Schaefer and Turek (1996), Notes Numer. Fluid Mech. 52,
// 547-566.
#include "validate.h"

static const double DIAMETER = 0.1;

// The channel is 22 by 4.1 diameters, so `cells` across the cylinder is a multiple of 10.
static RnSim *start_channel(int cells, double mean_speed) {
    const Setting settings[] = {make_grid_setting(22 * cells, 41 * cells / 10),
                                {"boundary.x_min.velocity", format_text("[%g, 0]", mean_speed)},
                                {}};
    return start_scene("cylinder", settings, nullptr);
}

typedef struct Coefficients {
    double drag, lift;
} Coefficients;

// 2 force / (density speed^2 diameter), at a density of 1.
static Coefficients compute_coefficients(RnSim *sim, double mean_speed) {
    RnLoad load;
    check_status(rn_loads(sim, &load, 1));
    const double scale = 2 / (mean_speed * mean_speed * DIAMETER);
    return (Coefficients){scale * load.force[0], scale * load.force[1]};
}

// From the cylinder's front to its back.
static double sample_pressure_drop(RnSim *sim) {
    const double points[] = {0.15, 0.2, 0.25, 0.2};
    float pressures[2];
    check_status(rn_sample(
        sim, &(RnSamples){(const char *[]){"pressure"}, 1, points, 2, pressures, nullptr}));
    return (double)pressures[0] - pressures[1];
}

Panel make_reference_panel(const char *title, const char *x_label, const char *source, double level,
                           Curve computed) {
    double *ends = allocate_array(4, sizeof *ends);
    ends[0] = computed.x[0];
    ends[1] = computed.x[computed.count - 1];
    ends[2] = ends[3] = level;
    return (Panel){title, x_label, {{source, REFERENCE_LINE, 2, ends, ends + 2}, computed}};
}

// 2D-1, at Reynolds number 20. The precise values are those of Nabh (1998).
void validate_steady_cylinder(void) {
    enum { MAX_GRID_COUNT = 5 };
    const double speed = 0.2, drag = 5.57953523384, drop = 0.11752016697;
    const int grid_count = validation.is_quick ? 2 : MAX_GRID_COUNT, last = grid_count - 1;
    double cells[MAX_GRID_COUNT], drags[MAX_GRID_COUNT], drops[MAX_GRID_COUNT];
    Coefficients finest = {0};
    for (int k = 0; k < grid_count; k++) {
        cells[k] = 10 * (k + 1);
        RnSim *sim = start_channel((int)cells[k], speed);
        check_status(rn_advance_to(sim, 12, nullptr));
        finest = compute_coefficients(sim, speed);
        drags[k] = finest.drag;
        drops[k] = sample_pressure_drop(sim);
        rn_sim_destroy(sim);
    }
    const char *label = format_text("Cylinder 2D-1, %g cells", cells[last]),
               *x_label = "cells per diameter";
    const double percent = validation.is_quick ? 2 : 0.5;
    check_relative_error(format_text("%s: Cd", label), drags[last], drag, percent);
    check_relative_error(format_text("%s: pressure drop", label), drops[last], drop, percent);
    check_range(format_text("%s: Cl", label), finest.lift, validation.is_quick ? 0.009 : 0.0104,
                0.011);
    const Panel panels[] = {
        make_reference_panel("2D-1: drag coefficient", x_label, "Nabh", drag,
                             (Curve){"Runnel", COMPUTED_DOTS, grid_count, cells, drags}),
        make_reference_panel("2D-1: pressure drop, Pa", x_label, "Nabh", drop,
                             (Curve){"Runnel", COMPUTED_DOTS, grid_count, cells, drops})};
    write_plot("steady-cylinder", panels, 2);
}

double compute_frequency(Curve curve) {
    double first = NAN, last = NAN;
    int period_count = -1;
    for (int k = 1; k < curve.count; k++) {
        if (curve.y[k - 1] < 0 && curve.y[k] >= 0) {
            last = curve.x[k] -
                   (curve.x[k] - curve.x[k - 1]) * curve.y[k] / (curve.y[k] - curve.y[k - 1]);
            first = ++period_count ? first : last;
        }
    }
    return period_count > 0 ? period_count / (last - first) : NAN;
}

enum { SAMPLE_COUNT = 201 };

// Samples the coefficients from 7 s to 8 s after the start, and destroys the simulation.
static void sample_shedding(RnSim *sim, double *times, double *drags, double *lifts) {
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        times[k] = 7 + k / (SAMPLE_COUNT - 1.0);
        check_status(rn_advance_to(sim, times[k], nullptr));
        const Coefficients coefficients = compute_coefficients(sim, 1);
        drags[k] = coefficients.drag;
        lifts[k] = coefficients.lift;
    }
    rn_sim_destroy(sim);
}

// 2D-2, at Reynolds number 100. The reference lines are the midpoints of the published ranges.
void validate_shedding_cylinder(void) {
    const double speed = 1, max_drag = 3.23, max_lift = 1;
    const int cells = validation.is_quick ? 20 : 50;
    double times[SAMPLE_COUNT], drags[SAMPLE_COUNT], lifts[SAMPLE_COUNT];
    if (!validation.is_quick) {
        sample_shedding(start_scene("cylinder", &(Setting){}, nullptr), times, drags, lifts);
        check_relative_error("Cylinder 2D-2, as built in: max Cd", find_max(drags, SAMPLE_COUNT),
                             max_drag, 1);
    }
    sample_shedding(start_channel(cells, speed), times, drags, lifts);

    const Curve drag = {"Runnel", COMPUTED_LINE, SAMPLE_COUNT, times, drags},
                lift = {"Runnel", COMPUTED_LINE, SAMPLE_COUNT, times, lifts};
    const char *label = format_text("Cylinder 2D-2, %d cells", cells),
               *source = "published maximum";
    check_relative_error(format_text("%s: max Cd", label), find_max(drags, SAMPLE_COUNT), max_drag,
                         validation.is_quick ? 6 : 1);
    check_range(format_text("%s: max Cl", label), find_max(lifts, SAMPLE_COUNT), 0.96,
                validation.is_quick ? 1.15 : 1.03);
    check_range(format_text("%s: Strouhal number", label),
                compute_frequency(lift) * DIAMETER / speed, 0.295, 0.305);
    const Panel panels[] = {
        make_reference_panel("2D-2: drag coefficient", "time, s", source, max_drag, drag),
        make_reference_panel("2D-2: lift coefficient", "time, s", source, max_lift, lift)};
    write_plot("shedding-cylinder", panels, 2);
}
