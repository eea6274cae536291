// The liquid's numerical dissipation: the contraction of a jet, and convergence in the time step.
#include "support/liquid.h"

// Kirchhoff's coefficient for a sharp slot is pi / (pi + 2) = 0.611.
static void test_jet_from_slot_contracts_at_any_time_step(void **state) {
    const double courant_numbers[] = {2, 0.5};
    for (int k = 0; k < RN_COUNT(courant_numbers); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [0.02, 0.64, 0.32], cells: [2, 64, 32]}\nboundary: {y_min: open}\n"
            "solids: [{shape: box, min: [-1, 0.11, 0.04], max: [1, 0.12, 1]}]\n"
            "initial: {liquid: [{shape: box, min: [0, 0.12, 0], max: [1, 0.62, 1]}]}\n"
            "time: {courant: %g}",
            courant_numbers[k]); // half of a slot 0.08 wide, beside a wall as its mirror plane
        double roots[2];
        for (int sample = 0; sample < 2; sample++) {
            run_to(sim, 0.3 + 0.4 * sample);
            roots[sample] = sqrt(sample_liquid(sim, "height", 0.01, 0.28, 0) - 0.12);
        }
        assert_near(2 * (0.32 / 0.04) * (roots[0] - roots[1]) / (0.4 * sqrt(2 * 9.81)), 0.64, 0.03);
        rn_sim_destroy(sim);
    }
}

// Without viscosity, the exact flow keeps all its energy.
static void test_vortex_energy_converges_as_time_step_shrinks(void **state) {
    double energies[4];
    for (int k = 0; k < RN_COUNT(energies); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [1, 1, 0.125], cells: [16, 16, 2]}\ngravity: 0\ntime: {step: %g}\n"
            "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.5, 1, 1], velocity: [0, 1, "
            "0]},"
            " {shape: box, min: [0.5, 0, 0], max: [1, 1, 1], velocity: [0, -1, 0]}]}",
            0.025 / pow(4, k));
        const double initial_energy = get_diagnostic(sim, "kinetic_energy");
        run_to(sim, 0.5);
        energies[k] = get_diagnostic(sim, "kinetic_energy") / initial_energy;
        rn_sim_destroy(sim);
    }
    assert_below(energies[0], energies[1]);
    assert_below(energies[1], energies[2]);
    assert_near(energies[3], energies[2], 0.5 * (energies[2] - energies[1]));
    assert_below(energies[3], 1);
}

// The floor is a solid one cell thick. Its faces are in the stencil of the particles above it.
static void test_velocity_on_solid_floor_has_no_normal_component(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     "domain: {size: [1, 1, 0.125], cells: [16, 16, 2]}\n"
                     "solids: [{shape: box, min: [-1, 0.125, -1], max: [2, 0.1875, 1]}]\n"
                     "initial: {liquid: [{shape: box, min: [0, 0.1875, 0], max: [0.4, 0.9, 1]}]}");
    run_to(sim, 0.15);
    const Plane v = read_array(sim, "v");
    const double above = *get_plane_cell(v, 2, 4);
    assert_below(above, -0.05);
    assert_near(*get_plane_cell(v, 2, 3), 0, -0.02 * above);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU_LONG(test_jet_from_slot_contracts_at_any_time_step),
        ON_CPU(test_vortex_energy_converges_as_time_step_shrinks),
        ON_BOTH(test_velocity_on_solid_floor_has_no_normal_component),
    };
    return RUN_TESTS(tests);
}
