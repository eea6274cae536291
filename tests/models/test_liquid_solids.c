// The liquid against solids: at rest, in a wake, and squeezed.
#include "support/liquid.h"

// One grid for all, so that a GPU compiles its kernels once.
#define TANK CUBIC_TANK(20)
enum { CELL_COUNT = 20 };

// The software adapter runs a few steps per second.
static double get_duration(void **state, double on_cpu) {
    return *state == &cpu_backend ? on_cpu : 0.2;
}

// On a GPU it samples only the end, because each sample ends a step early.
static double run_for_max_speed(void **state, RnSim *sim, double on_cpu) {
    const double duration = get_duration(state, on_cpu);
    return find_max_speed(sim, *state == &cpu_backend ? 0 : duration, duration);
}

static void test_still_water_stays_still_on_shores_and_thin_walls(void **state) {
    static const char *const scenes[] = {
        FILLED(0.33) "solids: [{shape: box, min: [-2, -1.7, -2], max: [3, 0.3, 3], rotation: [0, "
                     "0, 0.09]}]",
        FILLED(0.41) "solids: [{shape: box, min: [-2, -1.7, -2], max: [3, 0.3, 3], rotation: [0.2, "
                     "0, 0.35]}]",
        FILLED(0.43) "solids: [{shape: box, min: [-2, 0.4, -2], max: [3, 0.45, 3], rotation: [0, "
                     "0, 0.8]}]",
        FILLED(0.5) "solids: [{shape: sphere, center: [0.5, 0.45, 0.5], radius: 0.2}]",
        // A wall at an angle, which is dry behind.
        "initial: {liquid: [{shape: box, min: [-1.5, 0, -2], max: [0.5, 0.47, 3], rotation: [0, "
        "0.3, 0]}]}\n"
        "solids: [{shape: box, min: [0.548, -1, -2], max: [0.598, 2, 3], rotation: [0, 0.3, 0]}]"};
    for (int k = 0; k < COUNT(scenes); k++) {
        RnSim *sim = start_liquid(get_test_context(state), TANK "%s", scenes[k]);
        assert_below(run_for_max_speed(state, sim, 1.5), 0.02);
        rn_sim_destroy(sim);
    }
}

// A hemispherical bowl of inner radius 0.35 or, with no thickness, the water in it.
static RnForm make_bowl(double thickness) {
    enum { SIDE = 2 * CELL_COUNT + 1, SAMPLE_COUNT = SIDE * SIDE * SIDE };
    float *distances = allocate_for_test(SAMPLE_COUNT, sizeof *distances);
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        const int index[3] = {k % SIDE, k / SIDE % SIDE, k / SIDE / SIDE};
        const double y = index[1] / (SIDE - 1.0) - 0.5,
                     outside =
                         hypot(hypot(index[0] / (SIDE - 1.0) - 0.5, index[2] / (SIDE - 1.0) - 0.5),
                               y) -
                         0.35;
        distances[k] =
            (float)(thickness > 0 ? fmax(fabs(outside - thickness / 2) - thickness / 2, y - 0.15)
                                  : fmax(outside, y + 0.03));
    }
    return (RnForm){
        RN_FORM_DISTANCES, .max = {1, 1, 1},
        .distances = {.values = distances, .count = SAMPLE_COUNT, .shape = {SIDE, SIDE, SIDE}}};
}

static void test_still_water_stays_in_a_thin_bowl(void **state) {
    static const double thicknesses[] = {1, 1.1, 1.5}; // cells
    for (int k = 0; k < COUNT(thicknesses); k++) {
        const RnObstacle bowl = {.form = make_bowl(thicknesses[k] / CELL_COUNT)};
        const RnPuddle water = {.form = make_bowl(0)};
        RnLiquidDef def = rn_liquid_defaults();
        for (int axis = 0; axis < 3; axis++) {
            def.cells[axis] = CELL_COUNT;
            def.size[axis] = 1;
        }
        def.liquid = (RnPuddles){&water, 1};
        def.solids = (RnObstacles){&bowl, 1};
        RnSim *sim;
        assert_ok(get_test_context(state), rn_liquid_create(get_test_context(state), &def, &sim));
        assert_below(run_for_max_speed(state, sim, 1.5), 0.02);
        rn_sim_destroy(sim);
    }
}

// The first sloshing mode, in its fourth period (on a GPU, its first). Each wall is two cells of
// solid.
static void test_waves_last_in_a_tank_made_of_solids(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              "domain: {size: [1.125, 0.625, 0.3125], cells: [36, 20, 10], "
                              "origin: [-0.0625, 0, -0.0625]}\n"
                              "gravity: [0.6, -9.81, 0]\ninitial: {liquid: [{shape: box, "
                              "min: [0, 0, 0], max: [1, 0.4, 0.1875]}]}\n"
                              "solids: [{shape: box, min: [-1, -1, -1], max: [0, 2, 2]}, "
                              "{shape: box, min: [1, -1, -1], max: [2, 2, 2]},\n"
                              "  {shape: box, min: [-1, -1, -1], max: [2, 2, 0]}, {shape: "
                              "box, min: [-1, -1, 0.1875], max: [2, 2, 2]}]");
    const double period = TAU / sqrt(9.81 * TAU / 2 * tanh(TAU / 2 * 0.4)),
                 swing = 2 * (0.6 / 9.81) / (12 * 0.4);
    const double start = *state == &cpu_backend ? 3 * period : 0;
    run_to(sim, start);
    const double trough = get_diagnostic(sim, "center_x");
    run_to(sim, start + 0.5 * period);
    assert_near((get_diagnostic(sim, "center_x") - trough) / swing, 1, 0.12);
    rn_sim_destroy(sim);
}

// Without friction its centre travels g sin(angle) t^2 / 2.
static void test_thin_layer_slides_down_a_ramp_and_keeps_its_surface(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [2, 1, 0.2], cells: [40, 20, 4]}\n"
        "initial: {liquid: [{shape: box, min: [0.2574, 0.4769, -1], max: [0.7574, 0.5269, 1], "
        "rotation: [0, 0, -0.3]}]}\n"
        "solids: [{shape: box, min: [-1, -0.7, -1], max: [3, 0.3, 2], rotation: [0, 0, -0.3]}]");
    const double start = get_diagnostic(sim, "center_x");
    const double duration = get_duration(state, 0.6);
    run_to(sim, duration);
    assert_near((get_diagnostic(sim, "center_x") - start) /
                    (0.5 * 9.81 * sin(0.3) * cos(0.3) * duration * duration),
                1, 0.06);
    assert_near(get_diagnostic(sim, "level_volume") / get_diagnostic(sim, "volume"), 1, 0.15);
    rn_sim_destroy(sim);
}

// In potential flow the force on a solid at constant speed is its buoyancy alone.
static void test_towed_solid_causes_no_spike_in_speed_or_force(void **state) {
    static const char *const shapes[] = {
        "sphere, center: [0.2, 0.4, 0.5], radius: 0.12",
        "box, min: [0.1, 0.3, 0.4], max: [0.3, 0.5, 0.6], rotation: [0.4, 0.5, 0.3]"};
    for (int k = 0; k < COUNT(shapes); k++) {
        RnSim *sim = start_liquid(get_test_context(state),
                                  TANK FILLED(0.9) "solids: [{shape: %s, velocity: [0.3, 0, 0]}]",
                                  shapes[k]);
        const double buoyancy = get_load(sim, 0).force[1];
        for (int frame = 3; frame * 0.025 <= get_duration(state, 1.5); frame++) {
            run_to(sim, frame * 0.025);
            assert_below(get_diagnostic(sim, "max_speed"), 1.5 * 0.3);
            assert_near(get_load(sim, 0).force[0], 0, 0.06 * buoyancy);
            assert_near(get_load(sim, 0).force[1], buoyancy, 0.03 * buoyancy);
        }
        rn_sim_destroy(sim);
    }
}

// The piston carries the whole layer, so its force is the layer's mass times (g + acceleration).
static void test_accelerating_piston_carries_the_weight_and_inertia_of_its_layer(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     TANK FILLED(0.6) "solids: [{shape: box, min: [-1, -1, -1], max: [2, 0.2, 2], "
                                      "velocity: {table: [[0, 0, 0, 0], [1, 0, 4, 0]]}}]");
    for (int frame = 2; frame <= (*state == &cpu_backend ? 10 : 4); frame++) {
        run_to(sim, 0.02 * frame);
        assert_near(get_load(sim, 0).force[1] / (-1000 * 0.4 * (9.81 + 4)), 1, 0.03);
    }
    rn_sim_destroy(sim);
}

// In potential flow the added mass is half the displaced mass times (1 + 2 c) / (1 - c), where c is
// the sphere's fraction of a concentric spherical container. The tank counts as one of equal
// volume.
static void test_accelerating_sphere_has_its_added_mass(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     TANK FILLED(1) "solids: [{shape: sphere, center: [0.48, 0.5, 0.5], radius: "
                                    "0.2, velocity: {table: [[0, 0, 0, 0], [1, 2, 0, 0]]}}]");
    const double volume = 2 * TAU / 3 * pow(0.2, 3),
                 added_mass = 500 * volume * (1 + 2 * volume) / (1 - volume);
    for (int frame = 2; frame <= (*state == &cpu_backend ? 10 : 4); frame++) {
        run_to(sim, 0.02 * frame);
        assert_near(get_load(sim, 0).force[0] / (-2 * added_mass), 1, 0.045);
    }
    rn_sim_destroy(sim);
}

// Behind the nozzle the particles thin out, and a false bubble would implode at 3 m/s.
static void test_submerged_inlet_causes_no_speed_spike(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        TANK FILLED(
            0.8) "inlets: [{center: [0.15, 0.3, 0.5], radius: 0.12, velocity: [0.3, 0, 0]}]");
    assert_below(run_for_max_speed(state, sim, 3), 2 * 0.3);
    rn_sim_destroy(sim);
}

// An orifice of 0.2 by 0.2 m passes at least 0.6 of its area times sqrt(2 g depth).
static void test_submerged_drain_flows_under_its_head(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        TANK FILLED(0.8) "drains: [{shape: box, min: [0.4, 0, 0.4], max: [0.6, 0.05, 0.6]}]");
    const double duration = get_duration(state, 0.5);
    run_to(sim, duration);
    const double before = get_diagnostic(sim, "volume");
    run_to(sim, 2 * duration);
    const double discharge = (before - get_diagnostic(sim, "volume")) / duration;
    assert_below(0.6 * 0.04 * sqrt(2 * 9.81 * get_diagnostic(sim, "volume")), discharge);
    rn_sim_destroy(sim);
}

static void test_squeezed_liquid_is_an_error(void **state) {
    static const char *const scenes[] = {
        FILLED(0.5) "solids: [{shape: box, min: [-1, 0.52, -1], max: [2, 2, 2], velocity: [0, "
                    "-0.2, 0]}]",
        FILLED(0.5) "solids: [{shape: box, min: [-1, 0.5, -1], max: [2, 2, 2], velocity: [0, "
                    "-0.005, 0]}]",
        // Only one of two compartments is sealed.
        FILLED(0.5) "solids: [{shape: box, min: [0.45, -1, -1], max: [0.55, 2, 2]}, {shape: box, "
                    "min: [-1, 0.55, -1], max: [0.5, 2, 2], velocity: [0, -0.2, 0]}]",
        FILLED(0.5) "solids: [{shape: box, min: [-1, 0.5, -1], max: [2, 0.6, 2]}]\n"
                    "inlets: [{center: [0.5, 0.25, 0.5], radius: 0.15, velocity: [1, 0, 0]}]"};
    RnContext *context = get_test_context(state);
    for (int k = 0; k < (*state == &cpu_backend ? COUNT(scenes) : 1); k++) {
        RnSim *sim = start_liquid(context, TANK "%s", scenes[k]);
        const RnStatus status = rn_advance_to(sim, *state == &cpu_backend ? 2 : 0.4, nullptr);
        assert_error(context, status == RN_OK ? rn_wait(sim) : status, RN_DIVERGED,
                     "compresses a sealed volume");
        rn_sim_destroy(sim);
    }
}

static void test_solid_that_squeezes_nothing_is_no_error(void **state) {
    static const char *const scenes[] = {
        // A lid that stops half a cell above the water.
        FILLED(0.5) "solids: [{shape: box, min: [-1, 0.7, -1], max: [2, 2, 2], path: {table: [[0, "
                    "0, 0, 0], [0.8, 0, -0.175, 0]]}}]",
        FILLED(1) "solids: [{shape: box, min: [0.2, 0.3, 0.45], max: [0.8, 0.7, 0.55], spin: [0, "
                  "3, 0]}]",
        FILLED(0.5) "solids: [{shape: box, min: [0.3, 0.1, 0.3], max: [0.7, 0.6, 0.7], velocity: "
                    "[0, -0.2, 0]}]"};
    for (int k = 0; k < COUNT(scenes); k++) {
        RnSim *sim = start_liquid(get_test_context(state), TANK "%s", scenes[k]);
        assert_below(run_for_max_speed(state, sim, 1), 3);
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_still_water_stays_still_on_shores_and_thin_walls),
        ON_BOTH(test_still_water_stays_in_a_thin_bowl),
        ON_BOTH(test_waves_last_in_a_tank_made_of_solids),
        ON_BOTH(test_thin_layer_slides_down_a_ramp_and_keeps_its_surface),
        ON_BOTH(test_towed_solid_causes_no_spike_in_speed_or_force),
        ON_BOTH(test_accelerating_piston_carries_the_weight_and_inertia_of_its_layer),
        ON_BOTH(test_accelerating_sphere_has_its_added_mass),
        ON_BOTH(test_submerged_inlet_causes_no_speed_spike),
        ON_BOTH(test_submerged_drain_flows_under_its_head),
        ON_BOTH(test_squeezed_liquid_is_an_error),
        ON_BOTH(test_solid_that_squeezes_nothing_is_no_error),
    };
    return RUN_TESTS(tests);
}
