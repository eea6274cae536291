// Surface tension: the Laplace pressure of a weightless drop, and the period of a capillary wave.
#include "validate.h"

static constexpr double TENSION = 0.0728; // N/m
static constexpr double DENSITY = 1000;   // kg/m3
static constexpr double SPACING = 1e-3;   // m

static RnSim *start_weightless_water(const int cells[3], RnForm form) {
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = SPACING * cells[axis];
    }
    def.gravity[1] = 0;
    def.surface_tension = TENSION;
    def.liquid = (RnPuddles){&(RnPuddle){.form = form}, 1};
    RnSim *sim = nullptr;
    check_status(rn_liquid_create(validation.context, &def, &sim));
    return sim;
}

// The drop is off every symmetry of the grid, and rests for several periods of its slowest mode.
static void validate_resting_drop(void) {
    enum { SIDE = 28, CENTER = SIDE / 2 * (1 + SIDE + SIDE * SIDE), SAMPLES_PER_PERIOD = 50 };
    const double radius = 10 * SPACING,
                 period = TAU * sqrt(DENSITY * radius * radius * radius / (8 * TENSION));
    RnSim *sim = start_weightless_water(
        (int[]){SIDE, SIDE, SIDE},
        (RnForm){.type = RN_FORM_SPHERE, .center = {0.0143, 0.01417, 0.01441}, .radius = radius});
    double max_speed = 0;
    for (int k = 1; k <= (validation.is_quick ? 1 : 5) * SAMPLES_PER_PERIOD; k++) {
        check_status(rn_advance_to(sim, k * period / SAMPLES_PER_PERIOD, nullptr));
        max_speed = fmax(max_speed, get_diagnostic(sim, "max_speed"));
    }
    check_relative_error("Laplace pressure, Pa", read_field(sim, "pressure")[CENTER],
                         2 * TENSION / radius, 3);
    check_magnitude("resting drop: largest speed, % of sqrt(sigma / (rho R))",
                    100 * max_speed / sqrt(TENSION / (DENSITY * radius)), 2);
    rn_sim_destroy(sim);
}

// The particles' moment of cos(wavenumber x), which is proportional to the wave's amplitude.
static double measure_wave(RnSim *sim, double wavenumber) {
    RnFieldInfo info;
    check_status(rn_find_field(sim, "position", &info));
    const float *positions = read_field(sim, "position");
    double sum = 0;
    for (size_t k = 0; k < info.count; k += 3)
        sum += cos(wavenumber * positions[k]);
    return sum;
}

// A standing wave half a cell high, in a tank of half its wavelength.
static void validate_capillary_wave(int cells_per_wavelength) {
    enum { SAMPLES_PER_PERIOD = 20 };
    const int nx = cells_per_wavelength / 2, ny = nx + 4, columns = 4 * nx + 1;
    const double wavenumber = TAU / (SPACING * cells_per_wavelength), depth = SPACING * (nx - 0.3),
                 height = SPACING * ny;
    const double period =
        TAU / sqrt(TENSION / DENSITY * pow(wavenumber, 3) * tanh(wavenumber * depth));
    const size_t count = 4 * (size_t)columns;
    float *distances = allocate_array(count, sizeof *distances);
    for (int k = 0; k < 4 * columns; k++)
        distances[k] = (float)((k / columns % 2 ? height : 0) - depth -
                               0.5 * SPACING * cos(0.25 * SPACING * wavenumber * (k % columns)));
    RnSim *sim = start_weightless_water(
        (int[]){nx, ny, 4},
        (RnForm){.type = RN_FORM_DISTANCES,
                 .max = {SPACING * nx, height, 4 * SPACING},
                 .distances = {.values = distances, .count = count, .shape = {2, 2, columns}}});
    double previous = measure_wave(sim, wavenumber), crossings[3] = {NAN, NAN, NAN};
    for (int k = 1, found_count = 0; k <= 2 * SAMPLES_PER_PERIOD && found_count < 3; k++) {
        check_status(rn_advance_to(sim, k * period / SAMPLES_PER_PERIOD, nullptr));
        const double amplitude = measure_wave(sim, wavenumber);
        if (amplitude * previous < 0)
            crossings[found_count++] =
                (k - amplitude / (amplitude - previous)) * period / SAMPLES_PER_PERIOD;
        previous = amplitude;
    }
    check_relative_error(format_text("capillary wave of %d cells: period, s", cells_per_wavelength),
                         crossings[2] - crossings[0], period, 3);
    rn_sim_destroy(sim);
}

void validate_surface_tension(void) {
    validate_resting_drop();
    validate_capillary_wave(16);
    validate_capillary_wave(32);
}
