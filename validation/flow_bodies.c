// Dynamic solids in a flow. The reference values were read in other projects' files, and not in the
// papers.
#include "validate.h"

enum { SAMPLE_COUNT = 201 };

typedef struct Trajectory {
    double times[SAMPLE_COUNT], heights[SAMPLE_COUNT], falling_speeds[SAMPLE_COUNT];
} Trajectory;

// Samples the first body from `start` to `end`, and destroys the simulation.
static void sample_trajectory(RnSim *sim, double start, double end, Trajectory *trajectory) {
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        RnBodyState state;
        trajectory->times[k] = start + (end - start) * k / (SAMPLE_COUNT - 1);
        check_status(rn_advance_to(sim, trajectory->times[k], nullptr));
        check_status(rn_bodies(sim, &state, 1));
        trajectory->heights[k] = state.position[1];
        trajectory->falling_speeds[k] = -state.velocity[1];
    }
    rn_sim_destroy(sim);
}

// The scene `falling-cylinder`: Namkoong, Yoo and Choi (2008). The domain is 16 by 40 diameters.
void validate_falling_cylinder(void) {
    const double terminal_speed = 0.025;
    const int cells = validation.is_quick ? 10 : 20, first_averaged = SAMPLE_COUNT / 2;
    Trajectory fall;
    sample_trajectory(start_scene("falling-cylinder",
                                  (Setting[]){make_grid_setting(16 * cells, 40 * cells), {}},
                                  nullptr),
                      0, 6, &fall);
    const double speed = (fall.heights[first_averaged] - fall.heights[SAMPLE_COUNT - 1]) /
                         (fall.times[SAMPLE_COUNT - 1] - fall.times[first_averaged]);
    check_relative_error(format_text("Falling cylinder, %d cells: terminal speed", cells), speed,
                         terminal_speed, 5);
    const Panel panel = make_reference_panel(
        "Falling cylinder: speed, m/s", "time, s", "Namkoong and others", terminal_speed,
        (Curve){"Runnel", COMPUTED_LINE, SAMPLE_COUNT, fall.times, fall.falling_speeds});
    write_plot("falling-cylinder", &panel, 1);
}

// Shiels, Leonard and Roshko (2001): Reynolds number 100, with m / (rho D^2 / 2) = 5 and
// k / (rho U^2 / 2) = 9.88. An initial velocity shortens the transient.
void validate_vortex_induced_vibration(void) {
    const double amplitude = 0.57, frequency = 0.198;
    const int cells = validation.is_quick ? 12 : 20, width = 24;
    const Setting settings[] = {
        {"model", "flow"},
        {"domain", format_text("{size: [20, %d], origin: [-10, %d]}", width, -width / 2)},
        make_grid_setting(20 * cells, width * cells),
        {"gravity", "0"},
        {"initial.u", "1"},
        {"fluid.kinematic_viscosity", "0.01"},
        {"boundary", "{x_min: {type: inflow, velocity: [1, 0]}, x_max: open, y_min: slip, "
                     "y_max: slip}"},
        {"solids", "[{shape: circle, center: [0, 0], radius: 0.5, mass: 2.5, velocity: [0, 0.7], "
                   "locked_axes: [x, rotation_z], spring: {stiffness: 4.94}}]"},
        {}};
    const double start = validation.is_quick ? 24 : 30;
    Trajectory vibration;
    sample_trajectory(start_scene(nullptr, settings, nullptr), start, start + 12, &vibration);
    const Curve curve = {"Runnel", COMPUTED_LINE, SAMPLE_COUNT, vibration.times, vibration.heights};
    const char *label = format_text("Vortex-induced vibration, %d cells", cells);
    check_relative_error(format_text("%s: amplitude", label),
                         find_max(vibration.heights, SAMPLE_COUNT), amplitude, 7);
    check_relative_error(format_text("%s: frequency", label), compute_frequency(curve), frequency,
                         7);
    const Panel panel = make_reference_panel("Vibration: displacement in diameters", "time",
                                             "Shiels and others", amplitude, curve);
    write_plot("vortex-induced-vibration", &panel, 1);
}
