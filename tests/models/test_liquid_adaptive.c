// The adaptive liquid, compared with the uniform grid.
#include <stdio.h>

#include "support/liquid.h"

#define TANK "domain: {size: [1, 1, 0.625], cells: [32, 32, 20]}\ntime: {step: 1/120}\n"
#define AUDITED(options) "adaptive: on\nadaptivity: {audit: true" options "}\n"
#define BALL                                                                                       \
    "damping: 1\nsolids: [{shape: sphere, center: [0.2, 0.45, 0.3], radius: 0.1, velocity: "       \
    "{table: [[0, 0, 0, 0], [0.2, 0.8, 0, 0], [0.7, 0.8, 0, 0], [0.9, 0, 0, 0]]}}]\n"

static double get_rms_height_difference(RnSim *a, RnSim *b) {
    const Plane first = read_array(a, "height"), second = read_array(b, "height");
    double sum = 0;
    for (int k = 0; k < first.nx * first.ny; k++)
        sum += pow(first.values[k] - second.values[k], 2);
    return sqrt(sum / (first.nx * first.ny));
}

static void test_adaptive_rest_state_is_coarse_and_hydrostatic(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), TANK FILLED(0.77) AUDITED(""));
    const double initial_level_volume = get_diagnostic(sim, "level_volume");
    run_to(sim, *state == &cpu_backend ? 5 : 0.1);
    assert_below(0.75 * 16 * 12 * 10, get_diagnostic(sim, "coarse_leaves"));
    assert_below(count_stored_particles(sim), 0.5 * 8 * 32 * 24 * 20);
    assert_int_equal(get_diagnostic(sim, "junctions"), 16 * 10);
    assert_near(get_diagnostic(sim, "volume") / (0.77 * 0.625), 1, 1e-6);
    assert_near(get_diagnostic(sim, "level_volume") / initial_level_volume, 1, 2e-4);
    assert_near(get_diagnostic(sim, "center_y"), 0.385, 1e-3);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-3);
    const Plane pressure = read_array(sim, "pressure");
    for (int j = 0; j < 24; j++)
        assert_near(pressure.values[32 * j + 5], 9810 * (0.77 - (j + 0.5) / 32), 10);
    rn_sim_destroy(sim);
}

static void test_coarsening_takes_eight_steps_and_refinement_one(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state), TANK FILLED(0.75) AUDITED(", force_fine: true"));
    run_to(sim, 8 / 120.0);
    assert_int_equal(rn_liquid_force_fine(sim, false), RN_OK);
    run_to(sim, 15 / 120.0);
    assert_int_equal(get_diagnostic(sim, "coarse_leaves"), 0);
    run_to(sim, 16 / 120.0);
    const double coarse_cell_count = get_diagnostic(sim, "coarse_leaves");
    assert_int_equal(coarse_cell_count, 16 * 11 * 10);
    assert_int_equal(get_diagnostic(sim, "demotions"), coarse_cell_count);
    assert_int_equal(rn_liquid_force_fine(sim, true), RN_OK);
    run_to(sim, 17 / 120.0);
    assert_int_equal(get_diagnostic(sim, "coarse_leaves"), 0);
    assert_int_equal(get_diagnostic(sim, "promotions"), coarse_cell_count);
    assert_near(count_stored_particles(sim), 8 * 32 * 24 * 20, 5);
    rn_sim_destroy(sim);
}

static void test_adaptive_without_coarse_cells_equals_uniform(void **state) {
#define SHALLOW                                                                                    \
    TANK FILLED(0.07) "inlets: [{center: [0.1, 0.3, 0.3], radius: 0.05, velocity: [1, 0, 0]}]\n"
    RnSim *sims[] = {start_liquid(get_test_context(state), SHALLOW "adaptive: off"),
                     start_liquid(get_test_context(state), SHALLOW AUDITED(""))};
    static const char *const names[] = {"position", "velocity", "pressure", "density"};
    for (int k = 0; k < 2; k++)
        run_to(sims[k], 0.4);
    for (int k = 0; k < COUNT(names); k++)
        assert_true(compute_max_difference(read_array(sims[0], names[k]),
                                           read_array(sims[1], names[k])) == 0);
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

// The last run toggles force_fine throughout.
static void test_sphere_wake_refines_and_conserves_volume(void **state) {
    static const char *const settings[] = {"adaptive: off", AUDITED(", keep_particles: true"),
                                           AUDITED(""), AUDITED("")};
    RnSim *sims[4];
    for (int k = 0; k < 4; k++) {
        sims[k] = start_liquid(get_test_context(state), TANK FILLED(0.75) BALL "%s", settings[k]);
        for (int tenth = 1; tenth <= 20; tenth++) {
            assert_int_equal(rn_liquid_force_fine(sims[k], k == 3 && tenth % 3 == 0), RN_OK);
            run_to(sims[k], 0.1 * tenth);
        }
    }
    for (int k = 1; k < 4; k++) {
        assert_below(100, get_diagnostic(sims[k], "promotions"));
        assert_below(500, get_diagnostic(sims[k], "coarse_leaves"));
        assert_near(get_diagnostic(sims[k], "volume") / get_diagnostic(sims[0], "volume"), 1, 1e-6);
        assert_near(get_diagnostic(sims[k], "level_volume") /
                        get_diagnostic(sims[0], "level_volume"),
                    1, k == 1 ? 2e-4 : 2e-3);
        assert_below(get_rms_height_difference(sims[k], sims[0]), 0.1 / 32);
    }
    for (int k = 0; k < 4; k++)
        rn_sim_destroy(sims[k]);
}

// Tilted gravity excites the first sloshing mode, most of whose energy is in coarse cells.
static void test_adaptive_sloshing_matches_uniform_grid(void **state) {
#define SLOSHING                                                                                   \
    "domain: {size: [1, 0.75, 0.125], cells: [48, 36, 6]}\ngravity: [0.4, -9.81, 0]\n" FILLED(0.6)
    RnSim *uniform = start_liquid(get_test_context(state), SLOSHING "adaptive: off"),
          *adaptive = start_liquid(get_test_context(state), SLOSHING AUDITED(""));
    const double center_range = 2 * (0.4 / 9.81) / (12 * 0.6);
    for (int k = 1; k <= 12; k++) {
        run_to(uniform, 0.3 * k);
        run_to(adaptive, 0.3 * k);
        assert_near(get_diagnostic(adaptive, "center_x"), get_diagnostic(uniform, "center_x"),
                    0.04 * center_range);
        assert_below(get_rms_height_difference(uniform, adaptive), 0.1 / 48);
        assert_below(count_stored_particles(adaptive), 0.5 * count_stored_particles(uniform));
    }
    rn_sim_destroy(uniform);
    rn_sim_destroy(adaptive);
}

// A tank of side `scale` under Earth's gravity, with a small wave and a submerged jet.
static RnSim *start_scaled_tank(RnContext *context, double scale, double jet_speed,
                                const char *adaptive_setting) {
    char inlets[160] = "";
    if (jet_speed > 0)
        snprintf(inlets, sizeof inlets,
                 "inlets: [{center: [%g, %g, %g], radius: %g, velocity: [%.17g, 0, 0]}]",
                 0.1 * scale, 0.3 * scale, 0.125 * scale, 0.06 * scale, jet_speed * sqrt(scale));
    return start_liquid(
        context,
        "domain: {size: [%g, %g, %g], cells: [32, 32, 8]}\ngravity: [0.3, -9.81, 0]\nadaptive: %s\n"
        "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [%g, %g, %g]}]}\n%s",
        scale, scale, 0.25 * scale, adaptive_setting, scale, 0.7 * scale, scale, inlets);
}

static void test_adaptive_kinetic_energy_matches_uniform_grid(void **state) {
    for (int has_jet = 0; has_jet < 2; has_jet++) {
        RnSim *uniform = start_scaled_tank(get_test_context(state), 1, 0.3 * has_jet, "off"),
              *adaptive = start_scaled_tank(get_test_context(state), 1, 0.3 * has_jet, "on");
        double peak = 0, max_difference = 0, min_total = INFINITY, max_rise = 0;
        for (int frame = 1; frame <= 48; frame++) {
            run_to(uniform, 0.025 * frame);
            run_to(adaptive, 0.025 * frame);
            const double expected = get_diagnostic(uniform, "kinetic_energy");
            const double total = get_diagnostic(adaptive, "kinetic_energy") +
                                 get_diagnostic(adaptive, "potential_energy");
            min_total = fmin(min_total, total);
            max_rise = fmax(max_rise, total - min_total);
            peak = fmax(peak, expected);
            max_difference =
                fmax(max_difference, fabs(get_diagnostic(adaptive, "kinetic_energy") - expected));
        }
        assert_below(max_difference, 0.03 * peak);
        if (!has_jet)
            assert_below(max_rise, 0.06 * peak);
        assert_below(100, get_diagnostic(adaptive, "coarse_leaves"));
        rn_sim_destroy(uniform);
        rn_sim_destroy(adaptive);
    }
}

// Energy scales with the fourth power of length under Froude similarity.
static void test_default_calm_speed_follows_froude_scaling(void **state) {
    double energies[2], coarse_cell_counts[2];
    for (int k = 0; k < 2; k++) {
        const double scale = k ? 1.0 / 16 : 1;
        RnSim *sim = start_scaled_tank(get_test_context(state), scale, 0.3, "on");
        run_to(sim, sqrt(scale));
        energies[k] = get_diagnostic(sim, "kinetic_energy") / pow(scale, 4);
        coarse_cell_counts[k] = get_diagnostic(sim, "coarse_leaves");
        rn_sim_destroy(sim);
    }
    assert_near(energies[1] / energies[0], 1, 0.005);
    assert_near(coarse_cell_counts[1], coarse_cell_counts[0], 5);
}

static void test_particle_output_covers_coarse_cells(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              TANK FILLED(0.75) AUDITED("") "gravity: [1, -9.81, 0]");
    run_to(sim, *state == &cpu_backend ? 0.3 : 0.025);
    const Plane position = read_array(sim, "position"), velocity = read_array(sim, "velocity");
    const int count = position.ny;
    assert_int_equal(count, 8 * 32 * 24 * 20);
    assert_int_equal(get_diagnostic(sim, "particles"), count);
    assert_below(count_stored_particles(sim), 0.7 * count);

    uint32_t *ids = allocate_for_test((size_t)count, sizeof *ids);
    assert_ok(get_test_context(state), rn_read_integers(sim, "id", ids, (size_t)count));
    double layer_counts[5] = {0}, energy = 0;
    for (int k = 0; k < count; k++) {
        assert_true(k == 0 || ids[k] > ids[k - 1]);
        if (*get_plane_cell(position, 1, k) < 0.625)
            layer_counts[(int)(*get_plane_cell(position, 1, k) * 8)]++;
        for (int axis = 0; axis < 3; axis++)
            energy +=
                0.5 * (1000 * 0.75 * 0.625 / count) * pow(*get_plane_cell(velocity, axis, k), 2);
    }
    for (int layer = 0; layer < COUNT(layer_counts); layer++)
        assert_near(layer_counts[layer] / (count / 6.0), 1, 0.03);
    assert_near(energy / get_diagnostic(sim, "kinetic_energy"), 1, 0.01);
    rn_sim_destroy(sim);
}

static void test_refinement_conserves_volume_and_momentum(void **state) {
    RnSim *sims[2];
    for (int k = 0; k < 2; k++) {
        sims[k] = start_liquid(get_test_context(state),
                               TANK "gravity: [1, -9.81, 0]\n" FILLED(0.7) AUDITED(""));
        run_to(sims[k], 0.3);
        assert_int_equal(rn_liquid_force_fine(sims[k], k), RN_OK);
        run_to(sims[k], 0.3 + 1 / 120.0);
    }
    assert_below(1.5 * count_stored_particles(sims[0]), count_stored_particles(sims[1]));
    assert_near(get_diagnostic(sims[1], "volume") / get_diagnostic(sims[0], "volume"), 1, 1e-6);
    assert_near(get_diagnostic(sims[1], "momentum_x") / get_diagnostic(sims[0], "momentum_x"), 1,
                0.005);
    assert_below(get_rms_height_difference(sims[0], sims[1]), 0.01 / 32);
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

// The surface moves through cells that were coarse.
static void test_fine_band_follows_filling_and_draining(void **state) {
#define FILLING                                                                                    \
    TANK FILLED(0.3) "damping: 1\ninlets: [{center: [0.2, 0.1, 0.3], radius: 0.15, velocity: [0, " \
                     "0.8, 0], stop: 2}]\n"
#define DRAINING TANK FILLED(0.9) "drains: [{shape: box, min: [0, 0, 0], max: [0.1, 0.05, 0.2]}]\n"
    static const char *const scenes[] = {FILLING, DRAINING};
    for (int k = 0; k < 2; k++) {
        RnSim *uniform = start_liquid(get_test_context(state), "%sadaptive: off", scenes[k]),
              *adaptive = start_liquid(get_test_context(state), "%s" AUDITED(""), scenes[k]);
        run_to(uniform, 3);
        run_to(adaptive, 3);
        assert_below(100, get_diagnostic(adaptive, "coarse_leaves"));
        assert_near(get_diagnostic(adaptive, "volume") / get_diagnostic(uniform, "volume"), 1,
                    k ? 0.02 : 1e-5);
        assert_near(get_diagnostic(adaptive, "level_volume") / get_diagnostic(adaptive, "volume"),
                    get_diagnostic(uniform, "level_volume") / get_diagnostic(uniform, "volume"),
                    0.005);
        rn_sim_destroy(uniform);
        rn_sim_destroy(adaptive);
    }
}

static void test_stroke_refines_despite_frozen_importance(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        TANK FILLED(0.75)
            AUDITED(", band: 6, regions: [{shape: box, min: [0, 0, 0], max: [0.44, 1, 1]}]"));
    run_to(sim, 0.2);
    const double coarse_cell_count = get_diagnostic(sim, "coarse_leaves");
    assert_int_equal(coarse_cell_count, 8 * 9 * 10);
    assert_int_equal(rn_liquid_freeze_importance(sim, true), RN_OK);
    assert_int_equal(rn_stroke(sim, &(RnStroke){{0.7, 0.2, 0.3}, {0.8, 0.2, 0.3}, 0.05, 20, {0}}),
                     RN_OK);
    run_to(sim, 0.2 + 1 / 120.0);
    assert_below(get_diagnostic(sim, "coarse_leaves"), coarse_cell_count - 20);
    rn_sim_destroy(sim);

    // Importance is frozen at zero, so only the mandatory buffer of fine cells remains.
    sim = start_liquid(get_test_context(state),
                       TANK FILLED(0.75) AUDITED(", band: 6, freeze_importance: true"));
    run_to(sim, 0.2);
    assert_int_equal(get_diagnostic(sim, "coarse_leaves"), 16 * 11 * 10);
    rn_sim_destroy(sim);
}

static void test_high_viscosity_disables_coarsening(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              TANK FILLED(0.75) AUDITED("") "fluid: {kinematic_viscosity: 0.01}");
    run_to(sim, 0.15);
    assert_int_equal(get_diagnostic(sim, "demotions") + get_diagnostic(sim, "coarse_leaves"), 0);
    rn_sim_destroy(sim);
}

static void test_viscosity_of_water_allows_coarsening(void **state) {
    RnSim *sims[2];
    for (int k = 0; k < 2; k++) {
        sims[k] = start_liquid(
            get_test_context(state),
            TANK FILLED(0.75) BALL AUDITED("") "fluid: {kinematic_viscosity: %g}", k * 1e-6);
        run_to(sims[k], 0.7);
    }
    assert_below(500, get_diagnostic(sims[1], "coarse_leaves"));
    assert_near(get_diagnostic(sims[1], "kinetic_energy") /
                    get_diagnostic(sims[0], "kinetic_energy"),
                1, 0.01);
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static void test_adaptive_restore_is_exact_for_any_capacity(void **state) {
    RnSim *sims[3];
    for (int k = 0; k < 3; k++)
        sims[k] = start_liquid(get_test_context(state),
                               TANK FILLED(0.75) BALL AUDITED(", force_fine: %s"),
                               k == 2 ? "true" : "false");
    run_to(sims[0], 0.4);
    assert_int_equal(rn_liquid_force_fine(sims[2], false), RN_OK);
    for (int k = 2; k >= 0; k--) {
        if (k)
            copy_state(sims[0], sims[k]);
        if (k == 1)
            read_array(sims[k], "position");
        run_to(sims[k], 0.7);
    }
    for (int k = 2; k >= 0; k--) {
        assert_true(get_state_hash(sims[k]) == get_state_hash(sims[0]));
        rn_sim_destroy(sims[k]);
    }
}

static void test_failed_particle_allocation_preserves_state(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), TANK FILLED(0.75) AUDITED(""));
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    rn_sim_destroy(sim);
    RnContextDef def = rn_context_defaults();
    def.memory_limit = info.memory_bytes + 1000000;
    RnContext *context;
    assert_int_equal(rn_context_create(&def, &context), RN_OK);
    sim = start_liquid(context, TANK FILLED(0.75) AUDITED(""));
    const uint64_t initial_hash = get_state_hash(sim);
    assert_int_equal(rn_liquid_force_fine(sim, true), RN_OK);
    assert_error(context, rn_advance(sim, 0.1, nullptr), RN_NO_MEMORY, "the limit is");
    assert_true(get_state_hash(sim) == initial_hash);
    assert_int_equal(rn_liquid_force_fine(sim, false), RN_OK);
    run_to(sim, 0.05);
    rn_sim_destroy(sim);
    rn_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_adaptive_rest_state_is_coarse_and_hydrostatic),
        ON_BOTH(test_coarsening_takes_eight_steps_and_refinement_one),
        ON_CPU(test_adaptive_without_coarse_cells_equals_uniform),
        ON_CPU(test_sphere_wake_refines_and_conserves_volume),
        ON_CPU(test_adaptive_sloshing_matches_uniform_grid),
        ON_CPU(test_adaptive_kinetic_energy_matches_uniform_grid),
        ON_CPU(test_default_calm_speed_follows_froude_scaling),
        ON_BOTH(test_particle_output_covers_coarse_cells),
        ON_CPU(test_refinement_conserves_volume_and_momentum),
        ON_CPU(test_fine_band_follows_filling_and_draining),
        ON_CPU(test_stroke_refines_despite_frozen_importance),
        ON_CPU(test_high_viscosity_disables_coarsening),
        ON_CPU(test_viscosity_of_water_allows_coarsening),
        ON_CPU(test_adaptive_restore_is_exact_for_any_capacity),
        ON_CPU(test_failed_particle_allocation_preserves_state),
    };
    return RUN_TESTS(tests);
}
