// Dynamic solids in a flow: added mass, momentum, stability, contacts and edits.
#include "support/scenes.h"

#define PROTRUSION                                                                                 \
    "shape: polygon, points: [[0.35, 0.4], [0.55, 0.4], [0.55, 0.49], [0.75, 0.5], [0.55, 0.51], " \
    "[0.55, 0.6], [0.35, 0.6]]"

enum { MAX_BODY_COUNT = 4 };

static RnBodyState get_body(RnSim *sim, int index, int count) {
    RnBodyState states[MAX_BODY_COUNT];
    assert_int_equal(rn_bodies(sim, states, count), RN_OK);
    return states[index];
}

// The walls, 8 radii away, add 3% to the added mass.
static void test_circle_starts_with_its_added_mass(void **state) {
    static const double ratios[] = {0.01, 0.5, 2, 20};
    for (int k = 0; k < COUNT(ratios); k++) {
        const double ratio = ratios[k], expected = 9.81 * (1 - ratio) / (1 + ratio);
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [128, %d]}\nfluid: {density: 1000, kinematic_viscosity: "
            "1e-6}\nsolids: [{shape: circle, center: [0.503, 0.5], radius: 0.06, density: %g}]",
            k % 2 ? 96 : 128, 1000 * ratio);
        for (int step = 1; step <= 5; step++)
            run_to(sim, 0.002 * step);
        const RnBodyState body = get_body(sim, 0, 1);
        assert_near(body.velocity[1] / 0.01 / expected, 1, 0.03);
        assert_near((body.position[1] - 0.5) / (0.5 * 0.01 * 0.01) / expected, 1, 0.07);
        assert_near(get_load(sim, 0).force[1] /
                        (body.mass * expected - body.mass * 9.81 * (1 / ratio - 1)),
                    1, 0.06);
        assert_below(7, run_to(sim, 0.08)); // nothing but the body limits these steps
        rn_sim_destroy(sim);
    }
}

// In a periodic unit square of unit density. The mean velocity counts the bodies as fluid.
static double compute_momentum(RnSim *sim, int axis, const double *densities, int count) {
    double momentum = get_diagnostic(sim, axis ? "mean_v" : "mean_u");
    for (int k = 0; k < count; k++) {
        const RnBodyState body = get_body(sim, k, count);
        momentum += body.mass * (1 - 1 / densities[k]) * body.velocity[axis];
    }
    return momentum;
}

// Each body crosses a periodic side. The last viscosity is implicit.
static void test_fluid_and_body_conserve_momentum(void **state) {
    static const double viscosities[] = {0, 1e-3, 0.05}, densities[] = {0.01, 4};
    for (int k = 0; k < 2 * COUNT(viscosities) * COUNT(densities); k++) {
        const double *density = &densities[k % 2];
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [56, 48], origin: [-0.2, 0]}\nboundary: periodic\n"
            "gravity: 0\nfluid: {kinematic_viscosity: %g}\n"
            "solids: [{%s, density: %g, velocity: [1, 0.5], spin: 1}]",
            viscosities[k / 4],
            k / 2 % 2 ? PROTRUSION : "shape: circle, center: [0.6, 0.5], radius: 0.15", *density);
        const double start[2] = {compute_momentum(sim, 0, density, 1),
                                 compute_momentum(sim, 1, density, 1)};
        run_to(sim, 0.8);
        assert_below(get_body(sim, 0, 1).velocity[0], 0.92);
        assert_below(hypot(compute_momentum(sim, 0, density, 1) - start[0],
                           compute_momentum(sim, 1, density, 1) - start[1]),
                     0.005 * hypot(start[0], start[1]));
        rn_sim_destroy(sim);
    }
}

static void test_colliding_bodies_conserve_momentum(void **state) {
    static const double densities[] = {10, 3};
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [1, 1], cells: [64, 64]}\nboundary: periodic\ngravity: 0\n"
        "fluid: {kinematic_viscosity: 1e-3}\nsolids:\n"
        "- {shape: circle, center: [0.2, 0.5], radius: 0.1, density: 10, velocity: [1, 0]}\n"
        "- {shape: circle, center: [0.5, 0.5], radius: 0.1, density: 3}");
    const double start = compute_momentum(sim, 0, densities, 2);
    for (int k = 1; k <= 20; k++) {
        run_to(sim, 0.02 * k);
        assert_below(0.195, get_body(sim, 1, 2).position[0] - get_body(sim, 0, 2).position[0]);
    }
    assert_below(0.4, get_body(sim, 1, 2).velocity[0]);
    assert_near(compute_momentum(sim, 0, densities, 2) / start, 1, 0.005);
    rn_sim_destroy(sim);
}

// Together they cannot gain more energy than gravity releases. The diagnostic counts a body as
// fluid.
static void test_light_and_heavy_bodies_are_stable(void **state) {
    static const double viscosities[] = {0, 1e-3, 3}, densities[] = {0.01, 20};
    for (int k = 0; k < COUNT(SCHEMES) * COUNT(viscosities) * COUNT(densities); k++) {
        const double density = densities[k % 2];
        RnSim *sim =
            start_flow(get_test_context(state),
                       "domain: {size: [1, 1], cells: [32, 32]}\ngravity: 1\nadvection: %s\n"
                       "fluid: {kinematic_viscosity: %g}\nsolids: [{" PROTRUSION ", density: %g}]",
                       SCHEMES[k / 6], viscosities[k / 2 % 3], density);
        run_to(sim, 0.6);
        const RnBodyState body = get_body(sim, 0, 1);
        assert_below(0, (1 - density) * body.velocity[1]);
        const double excess_mass = body.mass * (1 - 1 / density),
                     speed = hypot(body.velocity[0], body.velocity[1]);
        assert_below(get_diagnostic(sim, "kinetic_energy") + 0.5 * excess_mass * speed * speed,
                     excess_mass * (0.5 - body.position[1]));
        rn_sim_destroy(sim);
    }
}

// The body force is balanced by a pressure gradient, which must not move the body either.
static void test_neutrally_buoyant_body_stays_at_rest(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [1, 1], cells: [32, 32]}\nbody_force: [0, -1]\n"
                   "fluid: {density: 1000, kinematic_viscosity: 1e-6}\nsolids: [{shape: circle, "
                   "center: [0.41, 0.52], radius: 0.2, density: 1000}]");
    run_to(sim, 10);
    const RnBodyState body = get_body(sim, 0, 1);
    assert_below(hypot(body.position[0] - 0.41, body.position[1] - 0.52), 0.1 / 32);
    rn_sim_destroy(sim);
}

// Walls five radii away slow it by about 2%.
static void test_circle_in_shear_spins_at_half_the_shear_rate(void **state) {
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [2, 1], cells: [96, 48]}\ngravity: 0\nfluid: {kinematic_viscosity: 1}\n"
            "boundary: {x_min: periodic, x_max: periodic, y_min: {type: wall, velocity: [-0.5, "
            "0]}, "
            "y_max: {type: wall, velocity: [0.5, 0]}}\n"
            "solids: [{shape: circle, center: [1, 0.5], radius: 0.1, density: %g}]",
            k ? 1 : 0.01);
        run_to(sim, 0.3);
        assert_near(get_body(sim, 0, 1).spin[2], -0.49, 0.005);
        rn_sim_destroy(sim);
    }
}

// Faxen's drag on a cylinder midway between two walls, here in steps of up to 1e3 viscous times.
static void test_circle_settles_at_the_stokes_speed(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [1, 3], cells: [48, 144]}\ngravity: 1\n"
                   "fluid: {kinematic_viscosity: 1}\n"
                   "solids: [{shape: circle, center: [0.5, 1.5], radius: 0.15, density: 3}]");
    run_to(sim, 3);
    const double k = 0.3, series = -log(k) - 0.9157 + 1.7244 * pow(k, 2) - 1.7302 * pow(k, 4) +
                                   2.4056 * pow(k, 6) - 4.5913 * pow(k, 8);
    assert_near(get_body(sim, 0, 1).velocity[1] / (-2 * 0.15 * 0.15 * series / 4), 1, 0.02);
    rn_sim_destroy(sim);
}

// On a hinge, the period is that of the inertia about the pivot. The added mass is 0.1% of it.
static void test_hinged_body_swings_as_a_pendulum(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [1, 1], cells: [40, 40]}\nsolids: [{shape: circle, center: "
        "[0.53, 0.4], radius: 0.1, density: 1000, pivot: [0.5, 0.8], locked_axes: [x, y]}]");
    const double length = hypot(0.03, 0.4), period = TAU * sqrt((length + 0.005 / length) / 9.81);
    run_to(sim, period / 4);
    assert_near(get_body(sim, 0, 1).position[0], 0.5, 0.001);
    run_to(sim, period / 2);
    assert_near(get_body(sim, 0, 1).position[0], 0.47, 0.001);
    rn_sim_destroy(sim);
}

static void test_heavy_bodies_come_to_rest_on_the_floor(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [1, 0.5], cells: [48, 24]}\nfluid: {kinematic_viscosity: 0.01}\n"
                   "solids:\n- {shape: box, min: [0.1, 0.2], max: [0.4, 0.35], density: 3}\n"
                   "- {shape: circle, center: [0.7, 0.3], radius: 0.1, density: 1.5}");
    run_to(sim, 6);
    assert_near(get_body(sim, 0, 2).position[1], 0.075, 0.1 / 48);
    assert_near(get_body(sim, 1, 2).position[1], 0.1, 0.1 / 48);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-3);
    rn_sim_destroy(sim);
}

static void test_light_body_rises_from_the_floor_to_the_ceiling(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [0.75, 0.5], cells: [36, 24]}\nfluid: {kinematic_viscosity: 0.005}\n"
        "solids: [{shape: box, min: [0.25, 0], max: [0.5, 0.125], density: 0.01}]");
    run_to(sim, 6);
    assert_near(get_body(sim, 0, 1).position[1], 0.5 - 0.0625, 0.1 / 48);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-3);
    rn_sim_destroy(sim);
}

static void test_body_leaves_through_an_open_side(void **state) {
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [1, 1], cells: [32, 32]}\ngravity: [%d, 0]\nfluid: "
                                "{kinematic_viscosity: 0.01}\n"
                                "boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open, "
                                "y_min: slip, y_max: slip}\n"
                                "solids: [{" PROTRUSION ", density: %g}]",
                                k ? 2 : -2, k ? 20 : 0.01);
        assert_below(run_to(sim, 4), 400);
        assert_below(2, get_body(sim, 0, 1).position[0]);
        assert_near(get_diagnostic(sim, "max_speed"), 1, 0.01);
        assert_near(get_load(sim, 0).force[0], 0, 1e-30);
        rn_sim_destroy(sim);
    }
}

static RnSim *start_mixed_scene(RnContext *context) {
    return start_flow(
        context,
        "domain: {size: [1, 1], cells: [45, 38]}\ngravity: 2\nfluid: {kinematic_viscosity: 2e-3}\n"
        "boundary: {x_min: periodic, x_max: periodic}\nheat: {diffusivity: 1e-3}\nsolids:\n"
        "- {name: disc, shape: circle, center: [0.93, 0.5], radius: 0.1, density: 0.2, velocity: "
        "[0.5, 0], temperature: 1}\n"
        "- {shape: box, min: [0.3, 0.31], max: [0.6, 0.45], density: 3, spin: 1}\n"
        "- {shape: box, min: [0.3, 0.1], max: [0.5, 0.28], velocity: [0.1, 0]}");
}

static void test_gpu_agrees_with_cpu(void **state) {
    RnSim *sims[2] = {start_mixed_scene(get_test_context(state)),
                      start_mixed_scene(get_context(RN_BACKEND_CPU))};
    for (int k = 0; k < 2; k++)
        run_to(sims[k], 0.25);
    for (int k = 0; k < 2; k++) {
        const RnBodyState actual = get_body(sims[0], k, 3), expected = get_body(sims[1], k, 3);
        for (int axis = 0; axis < 2; axis++)
            assert_near(actual.velocity[axis], expected.velocity[axis], 1e-3);
        assert_near(actual.spin[2], expected.spin[2], 1e-2);
    }
    assert_below(compute_velocity_difference(read_velocity(sims[0]), read_velocity(sims[1])), 3e-3);
    for (int k = 0; k < 2; k++)
        rn_sim_destroy(sims[k]);
}

static void test_edited_bodies_resume_with_the_same_bits(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_mixed_scene(context), *resumed = start_mixed_scene(context);
    run_to(sim, 0.1);
    const RnSolid added = {.shape = {.center = {0.5, 0.8}, .radius = 0.08}, .dynamics.density = 5};
    assert_ok(context, rn_flow_add_solid(sim, &added));
    assert_ok(context, rn_flow_remove_solid(sim, 0));
    run_to(sim, 0.2);
    for (int k = 0; k < 2; k++) {
        RnMotion motion;
        assert_ok(context, rn_flow_get_motion(sim, 2, &motion));
        motion.offset[0] += 0.01;
        if (k)
            assert_ok(context, rn_flow_set_motion(sim, 2, &motion));
        copy_state(sim, resumed);
        run_to(sim, 0.3 + 0.1 * k);
        run_to(resumed, 0.3 + 0.1 * k);
        assert_int_equal(get_state_hash(sim), get_state_hash(resumed));
    }
    const char *name;
    assert_ok(context, rn_get_body_name(resumed, 2, &name));
    assert_string_equal(name, "solid_3");
    assert_near(get_body(resumed, 2, 3).position[0], 0.51, 0.005);
    assert_below(get_body(resumed, 2, 3).velocity[1], -0.2);
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

static void test_resume_keeps_only_the_bodies_whose_shape_is_unchanged(void **state) {
    RnSim *sims[2];
    for (int k = 0; k < 2; k++)
        sims[k] = start_flow(get_test_context(state),
                             "domain: {size: [1, 1], cells: [32, 32]}\nsolids:\n"
                             "- {shape: circle, center: [0.25, 0.7], radius: 0.1, density: %d}\n"
                             "- {shape: circle, center: [%g, 0.7], radius: 0.1, density: 2}",
                             2 + k, 0.7 + 0.1 * k);
    run_to(sims[0], 0.3);
    copy_state(sims[0], sims[1]);
    assert_below(get_body(sims[1], 0, 2).position[1], 0.65);
    assert_near(get_body(sims[1], 0, 2).position[1], get_body(sims[0], 0, 2).position[1], 1e-9);
    assert_near(get_body(sims[1], 1, 2).position[0], 0.8, 1e-6);
    assert_near(get_body(sims[1], 1, 2).position[1], 0.7, 1e-6);
    for (int k = 0; k < 2; k++)
        rn_sim_destroy(sims[k]);
}

// A ring with a spike, as a mask, in a flow that starts without solids. One run sets its state in
// every frame, as a host engine does.
static void test_setting_the_current_state_leaves_the_motion_unchanged(void **state) {
    enum { SIZE = 40 };
    RnContext *context = get_test_context(state);
    float mask[SIZE][SIZE];
    for (int j = 0; j < SIZE; j++)
        for (int i = 0; i < SIZE; i++)
            mask[j][i] =
                (float)(fabs(hypot(i - 20, j - 14) - 6) < 2 || (j == 14 && i > 26 && i < 33));
    const RnSolid ring = {
        .shape = {RN_SHAPE_MASK, .mask = {.values = mask[0], .count = (size_t)SIZE * SIZE}},
        .dynamics.density = 0.05};
    RnBodyState bodies[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(context, "domain: {size: [1, 1], cells: [40, 40]}\ngravity: 1\n"
                                         "time: {step: 0.02}\nfluid: {kinematic_viscosity: 1e-3}");
        assert_ok(context, rn_flow_add_solid(sim, &ring));
        for (int frame = 1; frame <= 30; frame++) {
            run_to(sim, 0.02 * frame);
            bodies[k] = get_body(sim, 0, 1);
            if (k)
                assert_ok(context, rn_set_body(sim, 0, &bodies[k]));
        }
        assert_ok(context, rn_flow_remove_solid(sim, 0));
        run_to(sim, 0.7);
        assert_below(get_diagnostic(sim, "max_speed"), 1);
        rn_sim_destroy(sim);
    }
    assert_below(0.1, bodies[0].velocity[1]);
    assert_near(bodies[1].velocity[1] / bodies[0].velocity[1], 1, 1e-3);
    assert_near(bodies[1].rotation[2], bodies[0].rotation[2], 1e-3);
}

static void test_heat_and_tracers_follow_a_dynamic_body(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [1, 1], cells: [40, 40]}\ngravity: 1\nfluid: {kinematic_viscosity: 2e-3}\n"
        "heat: {diffusivity: 2e-3}\ntracers: [{shape: box, min: [0.2, 0.2], max: [0.8, 0.9], "
        "count: 500}]\n"
        "solids: [{shape: circle, center: [0.5, 0.7], radius: 0.15, density: 3, temperature: 1}]");
    for (int k = 0; k < 2; k++) {
        run_to(sim, 1.2 * k);
        const double height = get_body(sim, 0, 1).position[1];
        const Plane tracers = read_array(sim, "tracers");
        for (int row = 0; row < tracers.ny; row++)
            assert_below(0.14, hypot(*get_plane_cell(tracers, 0, row) - 0.5,
                                     *get_plane_cell(tracers, 1, row) - height));
        assert_near(*get_plane_cell(read_array(sim, "temperature"), 20, (int)(40 * height)), 1,
                    1e-6);
    }
    assert_below(get_body(sim, 0, 1).position[1], 0.5);
    assert_below(get_diagnostic(sim, "temperature_max"), 1.001);
    assert_below(0, get_load(sim, 0).heat);
    rn_sim_destroy(sim);
}

static void test_dynamic_solid_rejects_prescribed_motion(void **state) {
    static const char *const cases[][2] = {
        {"path: {table: [[0, 0, 0], [1, 1, 0]]}", "is dynamic and has a \"path\""},
        {"spin: {table: [[0, 0], [1, 1]]}", "a table for \"spin\""},
        {"velocity: {table: [[0, 0, 0], [1, 1, 0]]}", "a table for \"velocity\""},
        {"pivot: [0.5, 0.6], locked_axes: [x]", "needs \"locked_axes: [x, y]\""}};
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnSim *sim = nullptr;
        assert_error(
            context,
            try_start_flow(context, &sim,
                           "domain: {size: [1, 1], cells: [16, 16]}\nsolids: [{shape: circle, "
                           "center: [0.5, 0.5], radius: 0.2, density: 2, %s}]",
                           cases[k][0]),
            RN_INVALID, cases[k][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_circle_starts_with_its_added_mass),
        ON_CPU(test_fluid_and_body_conserve_momentum),
        ON_CPU(test_colliding_bodies_conserve_momentum),
        ON_CPU(test_light_and_heavy_bodies_are_stable),
        ON_CPU(test_neutrally_buoyant_body_stays_at_rest),
        ON_CPU_LONG(test_circle_in_shear_spins_at_half_the_shear_rate),
        ON_CPU_LONG(test_circle_settles_at_the_stokes_speed),
        ON_CPU(test_hinged_body_swings_as_a_pendulum),
        ON_CPU(test_heavy_bodies_come_to_rest_on_the_floor),
        ON_CPU(test_light_body_rises_from_the_floor_to_the_ceiling),
        ON_CPU(test_body_leaves_through_an_open_side),
        ON_GPU(test_gpu_agrees_with_cpu),
        ON_CPU(test_edited_bodies_resume_with_the_same_bits),
        ON_CPU(test_resume_keeps_only_the_bodies_whose_shape_is_unchanged),
        ON_CPU(test_setting_the_current_state_leaves_the_motion_unchanged),
        ON_CPU(test_heat_and_tracers_follow_a_dynamic_body),
        ON_CPU(test_dynamic_solid_rejects_prescribed_motion),
    };
    return RUN_TESTS(tests);
}
