// A tank drains through a sharp slot. Kirchhoff's free-streamline solution gives a discharge
// coefficient of pi / (pi + 2) = 0.611.
#include "validate.h"

static constexpr double TANK_WIDTH = 0.8;  // m
static constexpr double SLOT_WIDTH = 0.08; // m
static constexpr double FLOOR_LEVEL = 0.2; // m
static constexpr int GAUGE_COLUMN = 10;

static double measure_head(RnSim *sim, double time) {
    check_status(rn_advance_to(sim, time, nullptr));
    return read_field(sim, "height")[GAUGE_COLUMN] - FLOOR_LEVEL;
}

// By Torricelli's law, the square root of the head falls linearly with time.
static double measure_discharge_coefficient(double courant) {
    const Setting settings[] = {
        {"model", "liquid"},
        {"domain", "{size: [0.8, 0.8, 0.04], cells: [80, 80, 4]}"},
        {"boundary", "{y_min: open}"},
        {"solids", "[{shape: box, min: [-1, 0.19, -1], max: [0.36, 0.2, 1]},"
                   " {shape: box, min: [0.44, 0.19, -1], max: [2, 0.2, 1]}]"},
        {"initial.liquid", "[{shape: box, min: [0, 0.2, 0], max: [0.8, 0.76, 0.04]}]"},
        {"time", format_text("{end: 1.5, courant: %g}", courant)},
        {}};
    RnSim *sim = start_scene(nullptr, settings, nullptr);
    const double first_root = sqrt(measure_head(sim, 0.5)),
                 second_root = sqrt(measure_head(sim, 1.5));
    rn_sim_destroy(sim);
    return 2 * TANK_WIDTH / SLOT_WIDTH * (first_root - second_root) / sqrt(2 * 9.81);
}

void validate_orifice(void) {
    for (int k = 0; k < (validation.is_quick ? 1 : 4); k++) {
        const double courant = 2.0 / (1 << k);
        check_range(format_text("slot: discharge coefficient at a Courant number of %g", courant),
                    measure_discharge_coefficient(courant), 0.61, 0.67);
    }
}
