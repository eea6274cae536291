// The forces between a liquid and its dynamic solids, against exact solutions.
#include "support/liquid.h"

// Cells of 5 cm, and water 0.5 m deep.
#define POOL                                                                                       \
    "domain: {size: [0.8, 0.9, 0.6], cells: [16, 18, 12]}\n"                                       \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.8, 0.5, 0.6]}]}\n"

static constexpr double GRAVITY = 9.81;
static constexpr double POOL_DEPTH = 0.5;
static constexpr double POOL_CELL = 0.05;

static RnBodyState get_body(RnSim *sim) {
    RnBodyState states[2];
    assert_ok(sim->context, rn_bodies(sim, states, sim->model->body_count));
    return states[0];
}

static RnBodyState run_body(RnSim *sim, double time) {
    run_to(sim, time);
    return get_body(sim);
}

static double get_mean_height(RnSim *sim, double start, double end) {
    double sum = 0;
    for (int k = 0; k < 20; k++)
        sum += run_body(sim, start + (end - start) * k / 20).position[1];
    return sum / 20;
}

static double compute_sphere_volume(double radius) {
    return 2 * TAU / 3 * radius * radius * radius;
}

// The added mass of a sphere is half that of the displaced liquid.
static void test_sphere_starts_with_its_added_mass(void **state) {
    const double ratios[] = {0.1, 0.01, 20};
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(ratios) : 1); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            CUBIC_TANK(24) FILLED(0.9) "solids: [{shape: sphere, center: [0.5, 0.45, 0.51], "
                                       "radius: 0.125, density: %g}]",
            1000 * ratios[k]);
        const double expected = GRAVITY * (1 - ratios[k]) / (ratios[k] + 0.5);
        assert_near(run_body(sim, 0.02).velocity[1] / 0.02 / expected, 1, 0.05);
        rn_sim_destroy(sim);
    }
}

static void test_velocity_in_free_fall_is_that_at_the_time_of_the_pose(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              POOL "solids: [{shape: sphere, center: [0.4, 0.8, 0.3], radius: "
                                   "0.06, density: 100}]");
    const RnBodyState body = run_body(sim, 0.12);
    assert_near(body.velocity[1], -GRAVITY * 0.12, 1e-4);
    assert_near(body.position[1], 0.8 - 0.5 * GRAVITY * 0.12 * 0.12, 2e-3);
    rn_sim_destroy(sim);
}

static void test_neutrally_buoyant_box_stays_in_place(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL
                              "solids: [{shape: box, min: [0.27, 0.16, 0.2], max: [0.55, 0.33, "
                              "0.41], rotation: [0.3, 0.2, 0.5], density: 1000}]");
    const RnBodyState initial = get_body(sim), final = run_body(sim, 10);
    for (int axis = 0; axis < 3; axis++)
        assert_near(final.position[axis], initial.position[axis], 0.1 * POOL_CELL);
    rn_sim_destroy(sim);
}

static void test_dropped_light_box_comes_to_rest_at_its_draft(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              POOL "solids: [{shape: box, min: [0.2, 0.55, 0.15], max: [0.6, 0.75, "
                                   "0.45], density: 50}]");
    const double draft = 0.01, level = POOL_DEPTH + draft * 0.12 / 0.48;
    assert_near(get_mean_height(sim, 6, 8), level - draft + 0.1, 0.03 * 0.2);
    assert_below(rn_get_length(get_body(sim).velocity), 0.03);
    rn_sim_destroy(sim);
}

// The liquid reaches under a box that lies on a wall or on a solid.
static void test_light_box_lifts_off_the_floor(void **state) {
    const double floors[] = {0, 0.12};
    for (int k = 0; k < COUNT(floors); k++) {
        RnSim *sim =
            start_liquid(get_test_context(state),
                         POOL "solids: [{shape: box, min: [0.25, %g, 0.2], max: [0.55, %g, "
                              "0.45], density: 500},\n"
                              "  {shape: box, min: [-1, -1, -1], max: [2, %g, 2]}]",
                         floors[k], floors[k] + 0.2, floors[k] - 1e-3);
        assert_below(0.4, run_body(sim, 1.5).position[1]);
        rn_sim_destroy(sim);
    }
}

static void test_light_box_lifts_out_of_a_corner(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state), POOL
                     "solids: [{shape: box, min: [0, 0, 0], max: [0.4, 0.2, 0.35], density: 300}]");
    assert_below(0.3, run_body(sim, 2).position[1]);
    rn_sim_destroy(sim);
}

// The surface and the underside are both just below a cell's center.
static void test_light_box_feeds_no_waves(void **state) {
    const double densities[] = {10, 50};
    for (int k = 0; k < COUNT(densities); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [0.65, 0.7, 0.05], cells: [26, 28, 2]}\n"
            "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.65, 0.41, 0.05]}]}\n"
            "solids: [{shape: box, min: [0.178, 0.425, 0], max: [0.478, 0.625, 0.05], density: %g, "
            "locked_axes: [z, rotation_x, rotation_y]}]",
            densities[k]);
        run_to(sim, 12);
        assert_below(get_diagnostic(sim, "kinetic_energy"), 5e-5);
        rn_sim_destroy(sim);
    }
}

// It falls at 1.3 m/s, and is 0.6 cells wide.
static void test_sphere_smaller_than_a_cell_floats(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        POOL "solids: [{shape: sphere, center: [0.41, 0.6, 0.29], radius: 0.015, density: 100}]");
    for (int k = 1; k <= 40; k++)
        assert_below(rn_get_length(run_body(sim, 0.05 * k).velocity), 1.5);
    assert_near(get_body(sim).position[1], POOL_DEPTH, 1.2 * POOL_CELL);
    rn_sim_destroy(sim);
}

static void test_heavy_box_on_the_floor_leaves_the_liquid_at_rest(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              POOL "solids: [{shape: box, min: [0.25, 0, 0.2], max: [0.55, 0.2, "
                                   "0.45], density: 20000}]");
    assert_below(find_max_speed(sim, 1, 2), 0.01);
    assert_near(get_body(sim).position[1], 0.1, 1e-3);
    assert_near(get_load(sim, 0).force[1] / (1000 * GRAVITY * 0.3 * 0.2 * 0.25), 1, 0.01);
    rn_sim_destroy(sim);
}

// The wall is a fifth of a cell thick. The grid widens it, and the cargo's patch stays dry.
static void test_thin_boat_carries_its_cargo(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        POOL "solids: [{shape: revolution, center: [0.4, 0.53, 0.3], points: [[0, 0], [0.2, 0], "
             "[0.2, 0.25]], thickness: 0.01, mass: 6, locked_axes: [rotation_x, rotation_z]},\n"
             "  {shape: box, min: [0.33, 0.536, 0.23], max: [0.47, 0.636, 0.37], mass: 3}]");
    const double area = TAU / 2 * 0.205 * 0.205, draft = 0.009 / area,
                 bottom = POOL_DEPTH + 0.009 / 0.48 - draft;
    const double center_height = get_body(sim).position[1] - 0.525;
    assert_near(get_mean_height(sim, 3, 5) - center_height, bottom, 0.3 * POOL_CELL);
    rn_sim_destroy(sim);
}

// A box enters a weightless blob.
static void test_liquid_and_body_conserve_their_momentum(void **state) {
    const double viscosities[] = {0, 0.1};
    for (int k = 0; k < COUNT(viscosities); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            CUBIC_TANK(24) "gravity: [0, 0, 0]\nfluid: {kinematic_viscosity: %g}\n"
                           "initial: {liquid: [{shape: sphere, center: [0.5, 0.5, 0.5], radius: "
                           "0.22}]}\n"
                           "solids: [{shape: box, min: [0.08, 0.42, 0.4], max: [0.24, 0.6, 0.57], "
                           "rotation: [0.2, 0.3, 0.1], density: 1500, velocity: [1, 0, 0]}]",
            viscosities[k]);
        for (int sample = 1; sample <= 3; sample++) {
            const RnBodyState body = run_body(sim, 0.1 * sample);
            assert_near(get_diagnostic(sim, "momentum_x") / body.mass + body.velocity[0], 1, 0.005);
            assert_near(body.impulse[0] / body.mass, body.velocity[0] - 1, 1e-4);
        }
        assert_below(get_body(sim).velocity[0], 0.8);
        rn_sim_destroy(sim);
    }
}

// The container slows the sphere by Faxen's factor for a cylinder, about 1 - 2.1 radius /
// half-width. The spin of a light sphere has no added inertia, so only the implicit coupling can
// damp it.
static void test_light_sphere_rises_through_honey_at_the_stokes_speed(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [1, 1.5, 1], cells: [20, 30, 20]}\nfluid: {kinematic_viscosity: "
        "0.5}\n" FILLED(
            1.4) "solids: [{shape: sphere, center: [0.5, 0.7, 0.5], radius: 0.15, density: 10, "
                 "spin: [0, 0, 3]}]");
    const double ratio = 0.15 / 0.55, // of the radii of the sphere and of the equivalent cylinder
        expected = 990 * compute_sphere_volume(0.15) * GRAVITY / (3 * TAU * 500 * 0.15) *
                   (1 - 2.104 * ratio + 2.09 * ratio * ratio * ratio);
    const RnBodyState body = run_body(sim, is_cpu_test(state) ? 1 : 0.4);
    assert_near(body.velocity[1] / expected, 1, 0.2);
    assert_below(rn_get_length(body.spin), 0.05);
    rn_sim_destroy(sim);
}

// The square of the frequency is the stiffness over the mass and the added mass.
static void test_sphere_on_a_spring_has_its_natural_period(void **state) {
    const double inertia = 1500 * compute_sphere_volume(0.125), period = 0.8;
    RnSim *sim = start_liquid(
        get_test_context(state),
        CUBIC_TANK(24) FILLED(0.9) "solids: [{shape: sphere, center: [0.5, 0.45, "
                                   "0.5], radius: 0.125, density: 1000, velocity: [0.05, 0, 0], "
                                   "spring: {stiffness: %g}}]",
        inertia * (TAU / period) * (TAU / period));
    const double amplitude = run_body(sim, period / 4).position[0] - 0.5;
    assert_near(amplitude / (0.05 * period / TAU), 1, 0.1);
    assert_below(fabs(run_body(sim, period / 2).position[0] - 0.5), 0.1 * amplitude);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_sphere_starts_with_its_added_mass),
        ON_CPU(test_velocity_in_free_fall_is_that_at_the_time_of_the_pose),
        ON_CPU_LONG(test_neutrally_buoyant_box_stays_in_place),
        ON_CPU_LONG(test_dropped_light_box_comes_to_rest_at_its_draft),
        ON_CPU(test_light_box_lifts_off_the_floor),
        ON_CPU_LONG(test_light_box_lifts_out_of_a_corner),
        ON_CPU_LONG(test_light_box_feeds_no_waves),
        ON_CPU(test_sphere_smaller_than_a_cell_floats),
        ON_CPU_LONG(test_heavy_box_on_the_floor_leaves_the_liquid_at_rest),
        ON_CPU_LONG(test_thin_boat_carries_its_cargo),
        ON_CPU(test_liquid_and_body_conserve_their_momentum),
        ON_CPU_LONG(test_light_sphere_rises_through_honey_at_the_stokes_speed),
        ON_GPU(test_light_sphere_rises_through_honey_at_the_stokes_speed),
        ON_CPU_LONG(test_sphere_on_a_spring_has_its_natural_period),
    };
    return RUN_TESTS(tests);
}
