// The decay of a standing wave in a viscous liquid. The references are the first opposite extreme
// of the linearized initial-value problem.
#include "validate.h"

// The depth is 1 m, the wavelength 2 m, and gravity 1 m/s2.
static const double AMPLITUDE = 0.01, WAVENUMBER = TAU / 2; // m and 1/m

enum { CELLS_PER_METRE = 32, LAYER_COUNT = 2 };

// Gravity is tilted so that the level surface is a first mode of AMPLITUDE away from equilibrium.
// A surface that starts curved would be a staircase of particles.
static RnSim *start_wave(double viscosity) {
    RnLiquidDef def = rn_liquid_defaults();
    const int cells[3] = {CELLS_PER_METRE, 5 * CELLS_PER_METRE / 4, LAYER_COUNT};
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = (double)cells[axis] / CELLS_PER_METRE;
    }
    for (int side = 0; side < 6; side++)
        def.boundary[side] = RN_BOUNDARY_SLIP;
    def.gravity[0] = AMPLITUDE * WAVENUMBER * WAVENUMBER / 4;
    def.gravity[1] = -1;
    def.kinematic_viscosity = viscosity;
    def.liquid = (RnPuddles){&(RnPuddle){.form = {.type = RN_FORM_BOX, .max = {1, 1, 1}}}, 1};
    RnSim *sim = nullptr;
    check_status(rn_liquid_create(validation.context, &def, &sim));
    return sim;
}

// The particles' mean of a harmonic function that is cos(k x) at the surface gives that mode of the
// surface, relative to its initial distance from equilibrium.
static double measure_mode(RnSim *sim) {
    const size_t count = (size_t)get_diagnostic(sim, "particles");
    const float *positions = read_field(sim, "position");
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += cos(WAVENUMBER * positions[3 * k]) * cosh(WAVENUMBER * positions[3 * k + 1]);
    return 1 + 2 * sum / ((double)count * cosh(WAVENUMBER) * AMPLITUDE);
}

void validate_viscous_sloshing(void) {
    static const struct {
        double viscosity, time, extreme;
    } cases[] = {{0.05, 2.13, 0.348}, {0.005, 1.79, 0.862}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        RnSim *sim = start_wave(cases[k].viscosity);
        check_status(rn_advance_to(sim, cases[k].time, nullptr));
        check_relative_error(
            format_text("Viscous sloshing at %g m2/s: first opposite extreme", cases[k].viscosity),
            -measure_mode(sim), cases[k].extreme, 5);
        rn_sim_destroy(sim);
    }
}
