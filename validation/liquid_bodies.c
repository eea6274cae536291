// Dynamic solids in a liquid: Archimedes' draft, the tilt of a square bar, and a settling sphere.
#include "validate.h"

static constexpr double DEGREES = 360 / TAU;

static RnBodyState run_body(RnSim *sim, double time) {
    RnBodyState body;
    check_status(rn_advance_to(sim, time, nullptr));
    check_status(rn_bodies(sim, &body, 1));
    return body;
}

// A box of 0.3 x 0.2 x 0.3 m, 8 cells high, starts 2 cm above its equilibrium.
static void check_draft(double density) {
    const double height = 0.2, depth = 0.41, lift = 0.02, draft = height * density / 1000,
                 bottom = depth - draft + lift;
    const Setting settings[] = {
        {"model", "liquid"},
        {"domain", "{size: [0.65, 0.7, 0.65], cells: [26, 28, 26]}"},
        {"initial.liquid", "[{shape: box, min: [0, 0, 0], max: [0.65, 0.41, 0.65]}]"},
        {"solids", format_text("[{shape: box, min: [0.178, %g, 0.182], max: [0.478, %g, 0.482], "
                               "density: %g}]",
                               bottom, bottom + height, density)},
        {}};
    RnSim *sim = start_scene(nullptr, settings, nullptr);
    const RnBodyState body = run_body(sim, validation.is_quick ? 5 : 10);
    const double level = depth + fmin(lift, draft) * 0.09 / (0.65 * 0.65);
    check_magnitude(format_text("box of %g kg/m3: error of the draft, %% of its height", density),
                    100 * (level - (body.position[1] - 0.5 * height) - draft) / height, 3);
    check_magnitude(format_text("box of %g kg/m3: speed, m/s", density),
                    hypot(body.velocity[1], hypot(body.velocity[0], body.velocity[2])), 0.03);
    rn_sim_destroy(sim);
}

// The bar has a side of 12 cells, and starts at a tilt of 0.05 rad.
static void check_tilt(double ratio, double expected) {
    const double bottom = 0.315 - 0.24 * ratio;
    const Setting settings[] = {
        {"model", "liquid"},
        {"domain", "{size: [0.84, 0.6, 0.04], cells: [42, 30, 2]}"},
        {"initial.liquid", "[{shape: box, min: [0, 0, 0], max: [0.84, 0.315, 0.04]}]"},
        {"solids", format_text("[{shape: box, min: [0.303, %g, 0], max: [0.543, %g, 0.04], "
                               "rotation: [0, 0, 0.05], density: %g, "
                               "locked_axes: [z, rotation_x, rotation_y]}]",
                               bottom, bottom + 0.24, 1000 * ratio)},
        {}};
    RnSim *sim = start_scene(nullptr, settings, nullptr);
    const double angle = DEGREES * (run_body(sim, 12).rotation[2] + 0.05);
    check_range(format_text("square bar of density ratio %g: tilt, degrees", ratio),
                fabs(remainder(angle, 90)), expected - 3, expected + 3);
    rn_sim_destroy(sim);
}

void validate_floating_bodies(void) {
    const double densities[] = {900, 500, 50};
    for (int k = 0; k < (validation.is_quick ? 1 : 3); k++)
        check_draft(densities[k]);
    check_tilt(0.15, 0);
    check_tilt(0.25, 26.57);
    check_tilt(0.5, 45);
}

// Experiment E4 of ten Cate, Nieuwstad, Derksen and Van den Akker (2002).
static void check_settling_speed(int cell_count) {
    const int row_count = cell_count * 8 / 5 + 4;
    const Setting settings[] = {
        {"model", "liquid"},
        {"domain", format_text("{size: [0.1, %.9g, 0.1], cells: [%d, %d, %d]}",
                               0.1 * row_count / cell_count, cell_count, row_count, cell_count)},
        {"fluid", format_text("{density: 960, kinematic_viscosity: %.9g}", 0.058 / 960)},
        {"initial.liquid", "[{shape: box, min: [0, 0, 0], max: [0.1, 0.16, 0.1]}]"},
        {"solids",
         "[{shape: sphere, center: [0.05, 0.1275, 0.05], radius: 0.0075, density: 1120}]"},
        {}};
    RnSim *sim = start_scene(nullptr, settings, nullptr);
    double max_speed = 0;
    for (int k = 7; k <= 10; k++)
        max_speed = fmax(max_speed, -run_body(sim, 0.1 * k).velocity[1]);
    check_relative_error(format_text("sphere of %g cells: greatest speed", 0.15 * cell_count),
                         max_speed, 0.1232, 5);
    rn_sim_destroy(sim);
}

void validate_settling_sphere(void) {
    check_settling_speed(30);
    if (!validation.is_quick)
        check_settling_speed(60);
}
