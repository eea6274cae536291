// Archimedes' principle for solids that are thinner than a cell.
#include "validate.h"

static constexpr double WEIGHT_DENSITY = 9810; // N/m3

static RnLoad measure_load(const char *solid) {
    RnSim *sim = start_scene(
        nullptr,
        (Setting[]){{"model", "liquid"},
                    {"domain", "{size: [0.5, 0.6, 0.5], cells: [25, 30, 25]}"},
                    {"initial.liquid", "[{shape: box, min: [0, 0, 0], max: [0.5, 0.4, 0.5]}]"},
                    {"solids", format_text("[{%s}]", solid)},
                    {}},
        nullptr);
    RnLoad load;
    check_status(rn_advance(sim, 0.3, nullptr));
    check_status(rn_loads(sim, &load, 1));
    rn_sim_destroy(sim);
    return load;
}

void validate_thin_solids(void) {
    static const struct {
        const char *label, *solid;
        double volume; // m3
    } cases[] = {
        {"plate of 0.5 cells, N",
         "shape: box, min: [0.1, 0.195, 0.1], max: [0.4, 0.205, 0.4], rotation: [0, 0, 0.5]", 9e-4},
        {"rod of 0.3 cells, N",
         "shape: box, min: [0.247, 0.05, 0.247], max: [0.253, 0.35, 0.253], rotation: [1, 0, 0.4]",
         1.08e-5},
        {"sphere of 0.6 cells, N", "shape: sphere, center: [0.243, 0.21, 0.25], radius: 0.006",
         2 * TAU / 3 * 2.16e-7},
        {"cup of 0.25 cells, N",
         "shape: revolution, center: [0.25, 0.15, 0.25], rotation: [0.5, 0, 0.2], "
         "points: [[0, 0], [0.1, 0], [0.1, 0.15], [0.095, 0.15], [0.095, 0.005], [0, 0.005]]",
         TAU / 2 * (0.01 * 0.15 - 0.095 * 0.095 * 0.145)}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        check_relative_error(cases[k].label, measure_load(cases[k].solid).force[1],
                             WEIGHT_DENSITY * cases[k].volume, 2);

    // The waterline halves the plate.
    const RnLoad load = measure_load(
        "shape: box, min: [0.05, 0.395, 0.1], max: [0.45, 0.405, 0.4], rotation: [0, 0, 0.5]");
    const double buoyancy = WEIGHT_DENSITY * 0.2 * 0.01 * 0.3;
    check_relative_error("half-submerged plate, N", load.force[1], buoyancy, 2);
    check_relative_error("its torque, N m", -load.torque[2], 0.1 * cos(0.5) * buoyancy, 2);
}
