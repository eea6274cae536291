// Cut cells in a flow: order of accuracy, loads, stability and watertightness.
#include "support/scenes.h"

// Walls of slope 1/2 that meet their periodic images, 0.6 apart along y.
static void test_tilted_channel_converges_at_second_order(void **state) {
    double errors[3];
    for (int k = 0; k < 3; k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [2, 1], cells: [%d, %d]}\nboundary: periodic\n"
                                "fluid: {kinematic_viscosity: 0.1}\nbody_force: [0.2, 0.1]\n"
                                "solids: [{shape: polygon, points: [[-0.5, -0.237], [2.5, 1.263], "
                                "[2.5, 1.663], [-0.5, 0.163]]}]",
                                32 << k, 16 << k);
        run_to(sim, 6);
        const double gap = 0.6 * 2 / sqrt(5), flow = hypot(0.2, 0.1) * pow(gap, 3) / (12 * 0.1);
        errors[k] = fabs(get_diagnostic(sim, "mean_u") / flow - 1);
        assert_near(get_load(sim, 0).force[0], 0.2 * 1.2, 0.002 / (1 << k));
        rn_sim_destroy(sim);
    }
    assert_below(errors[2], 0.002);
    assert_below(1.9, log2(errors[0] / errors[2]) / 2);
}

// Circular Couette flow between radii a and b has the torque 4 pi mu spin a^2 b^2 / (b^2 - a^2).
static void test_spinning_cylinder_has_the_couette_torque(void **state) {
    enum { POINT_COUNT = 200 };
    double ring[POINT_COUNT + 7][2] = {{0.5, -0.1}, {-0.1, -0.1}, {-0.1, 1.1},
                                       {1.1, 1.1},  {1.1, -0.1},  {0.5001, -0.1}};
    for (int k = 0; k <= POINT_COUNT; k++) {
        const double angle = 2e-4 + (TAU - 2e-4) * k / POINT_COUNT;
        ring[6 + k][0] = 0.5 + 0.45 * sin(angle);
        ring[6 + k][1] = 0.5 - 0.45 * cos(angle);
    }
    const RnSolid solids[] = {{{.center = {0.5, 0.5}, .radius = 0.2}, .spin = {.constant = 2}},
                              {{RN_SHAPE_POLYGON, .points = {ring[0], COUNT(ring)}},
                               .has_pivot = true,
                               .pivot = {0.5, 0.5}}};
    RnFlowDef def = rn_flow_defaults();
    def.cells[0] = def.cells[1] = 96;
    def.size[0] = def.size[1] = 1;
    def.solids = (RnSolids){solids, 2};
    for (int k = 0; k < 2; k++) { // explicit, then implicit
        const double viscosity = def.kinematic_viscosity = k ? 1 : 0.004;
        RnSim *sim = create_flow(get_test_context(state), &def);
        run_to(sim, 0.06 / viscosity);
        const double torque = 2 * TAU * viscosity * 2 * 0.04 * 0.2025 / (0.2025 - 0.04);
        assert_near(get_load(sim, 0).torque[2] / torque, -1, 0.002);
        assert_near(get_load(sim, 1).torque[2] / torque, 1, 0.002);
        rn_sim_destroy(sim);
    }
}

static void test_load_on_a_wall_mounted_solid_uses_gauge_pressure(void **state) {
    for (int k = 0; k < 2; k++) {
        RnSim *sim = start_flow(get_test_context(state),
                                "domain: {size: [1, 1], cells: [16, 16]}\nbody_force: [0, -2]\n"
                                "boundary: {y_max: {type: pressure, value: %d}}\n"
                                "solids: [{shape: box, min: [0.25, 0], max: [0.75, 0.25]}]",
                                k * 101325);
        run_to(sim, 0.1);
        assert_near(get_load(sim, 0).force[1], -2 * 0.75 * 0.5, 1e-3);
        rn_sim_destroy(sim);
    }
}

static void test_inviscid_flow_slips_along_a_tilted_wall(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [48, 24]}\nboundary: periodic\ninitial: {u: 2, v: 1}\n"
        "solids: [{shape: polygon, points: [[-0.5, -0.237], [2.5, 1.263], [2.5, 1.663], [-0.5, "
        "0.163]]}]");
    run_to(sim, 3);
    assert_near(get_diagnostic(sim, "mean_u"), 2 * 0.6, 0.005);
    rn_sim_destroy(sim);
}

// Potential flow has the added mass density pi radius^2; walls 10 radii away add 3%.
static void test_accelerating_cylinder_has_its_added_mass(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [4, 4], cells: [192, 192]}\nfluid: {density: 1000}\ntime: {step: 0.005}\n"
        "solids: [{shape: circle, center: [2, 2], radius: 0.2, velocity: {table: [[0, 0, 0], [1, "
        "0.6, 0.8]]}}]");
    for (int k = 2; k <= 12; k++) {
        run_to(sim, 0.025 * k);
        const RnLoad load = get_load(sim, 0);
        assert_near(load.force[0] / (-0.6 * 1000 * TAU / 2 * 0.04), 1.03, 0.04);
        assert_near(load.force[1] / (-0.8 * 1000 * TAU / 2 * 0.04), 1.03, 0.04);
    }
    rn_sim_destroy(sim);
}

static void test_hydrostatic_fluid_stays_at_rest_and_gives_exact_buoyancy(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [96, 64]}\nbody_force: [1, -10]\nfluid: "
        "{kinematic_viscosity: 0.01}\n"
        "solids: [{shape: circle, center: [0.4, 0.5], radius: 0.2, pivot: [0.3, 0.5]},\n"
        "  {shape: box, min: [0.81, 0.31], max: [1.13, 0.66]},\n"
        "  {shape: polygon, points: [[1.4, 0.3], [1.8, 0.35], [1.8, 0.6], [1.45, 0.7]]}]");
    run_to(sim, 1);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-4);
    const double areas[] = {TAU / 2 * 0.04, 0.32 * 0.35, 0.1225};
    for (int k = 0; k < 3; k++) {
        assert_near(get_load(sim, k).force[0] / areas[k], -1, 0.006);
        assert_near(get_load(sim, k).force[1] / areas[k], 10, 0.06);
        assert_near(get_load(sim, k).torque[2] / areas[k], k ? 0 : 0.1 * 10, 0.01);
    }
    rn_sim_destroy(sim);
}

static RnSim *start_towing_tank(RnContext *context, const char *shape, double viscosity,
                                double towed) {
    return start_flow(context,
                      "domain: {size: [4, 2], cells: [160, 80]}\ntime: {step: 0.008}\nfluid: "
                      "{kinematic_viscosity: %g}\n"
                      "boundary: {x_min: periodic, x_max: periodic, y_min: slip, y_max: slip}\n"
                      "initial: {u: %g}\nsolids: [{%s, velocity: [%g, 0]}]",
                      viscosity, 1 - towed, shape, -towed);
}

static void test_drag_is_galilean_invariant_and_smooth(void **state) {
    static const char *const shapes[] = {"shape: circle, center: [1, 1.003], radius: 0.25",
                                         "shape: box, min: [0.8, 0.81], max: [1.21, 1.2]",
                                         "shape: box, min: [1, 0.8], max: [1.002, 1.21]"};
    for (int k = 0; k < COUNT(shapes); k++) {
        RnSim *fixed = start_towing_tank(get_test_context(state), shapes[k], 0.01, 0),
              *towed = start_towing_tank(get_test_context(state), shapes[k], 0.01, 1);
        double mean = 0, jitter = 0;
        for (int step = 0; step < 50; step++) {
            run_to(fixed, 1.2 + 0.008 * step);
            run_to(towed, 1.2 + 0.008 * step);
            const double excess = get_load(towed, 0).force[0] / get_load(fixed, 0).force[0] - 1;
            mean += excess / 50;
            jitter += excess * excess / 50;
        }

        assert_near(mean, 0, k ? 0.04 : 0.015);
        assert_below(sqrt(jitter - mean * mean), k ? 0.04 : 0.01);
        rn_sim_destroy(fixed);
        rn_sim_destroy(towed);
    }
}

static void test_drag_is_galilean_invariant_with_implicit_viscosity(void **state) {
    double drags[2];
    for (int towed = 0; towed < 2; towed++) {
        RnSim *sim =
            start_towing_tank(get_test_context(state),
                              "shape: circle, center: [1, 1.003], radius: 0.25", 0.02, towed);
        run_to(sim, 0.8);
        drags[towed] = get_load(sim, 0).force[0];
        rn_sim_destroy(sim);
    }
    assert_near(drags[1] / drags[0], 1, 0.008);
}

// Faxen's Stokes drag on a cylinder that moves midway between two walls, where k is its diameter
// over their distance.
static void test_cylinder_towed_between_walls_has_faxens_drag(void **state) {
    const double k = 0.3, viscosity = 0.5, speed = 0.05;
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [3, 1], cells: [144, 48]}\ntime: {step: 0.02}\n"
                   "fluid: {kinematic_viscosity: %g}\n"
                   "solids: [{shape: circle, center: [1.48, 0.5], radius: %g, velocity: [%g, 0]}]",
                   viscosity, k / 2, speed);
    const double drag = 2 * TAU * viscosity * speed /
                        (-log(k) - 0.9157 + 1.7244 * pow(k, 2) - 1.7302 * pow(k, 4) +
                         2.4056 * pow(k, 6) - 4.5913 * pow(k, 8));
    for (int step = 25; step < 45; step++) { // It crosses one cell.
        run_to(sim, 0.02 * step);
        assert_near(get_load(sim, 0).force[0] / drag, -1, 0.015);
    }
    rn_sim_destroy(sim);
}

static void test_drag_is_independent_of_the_cell_cuts(void **state) {
    double minimum = INFINITY, maximum = 0;
    for (int k = 0; k < 8; k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [1, 1], cells: [%d, %d]}\nboundary: periodic\nbody_force: [0.2, 0]\n"
            "fluid: {kinematic_viscosity: 0.02}\nsolids: [{shape: circle, center: [%.9g, 0.5], "
            "radius: 0.25}]",
            40 + k, 40 + k, 0.5 + 1e-5 * pow(3, k));
        run_to(sim, 12);
        minimum = fmin(minimum, get_diagnostic(sim, "mean_u"));
        maximum = fmax(maximum, get_diagnostic(sim, "mean_u"));
        assert_near(get_load(sim, 0).force[0] / (0.2 * (1 - TAU / 32)), 1, 0.01);
        rn_sim_destroy(sim);
    }
    assert_below(maximum / minimum, 1.004);
}

static void test_every_scheme_is_stable_behind_a_sharp_box(void **state) {
    for (int k = 0; k < 2 * COUNT(SCHEMES); k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [4, 2], cells: [96, 48]}\nadvection: %s\ntime: {courant: 1.5}\n"
            "fluid: {kinematic_viscosity: %g}\nboundary: {x_min: {type: inflow, velocity: [1, 0]}, "
            "x_max: open}\n"
            "solids: [{shape: box, min: [1, 0.7509], max: [1.4991, 1.25]},\n"
            "  {shape: polygon, points: [[2.5, 0.4], [3.2, 0.9], [2.6, 0.6]], spin: 1}]",
            SCHEMES[k / 2], k % 2 * 1e-7);
        for (int time = 1; time <= 15; time++) {
            run_to(sim, time);
            assert_below(get_diagnostic(sim, "max_speed"), 6);
            assert_below(get_diagnostic(sim, "residual"), 3e-5);
        }
        rn_sim_destroy(sim);
    }
}

// The left region is forced, heated and dyed. The right region must stay unchanged.
static void test_wall_thinner_than_a_cell_does_not_leak(void **state) {
    static const char *const walls[] = {
        "{shape: box, min: [1.007, 0], max: [1.008, 1]}",
        "{shape: polygon, points: [[0.7, 0], [0.701, 0], [1.301, 1], [1.3, 1]]}",
        "{shape: polygon, points: [[0.51, 0], [0.5101, 0], [1.5101, 1], [1.51, 1]]}",
        ("{shape: box, min: [0.9, 0], max: [0.902, 0.49]}, {shape: box, min: [0.9, 0.49], max: "
         "[1.2, 0.492]},"
         "{shape: box, min: [1.2, 0.49], max: [1.202, 1]}")};
    for (int k = 0; k < 2 * COUNT(walls); k++) {
        RnSim *sim = start_flow(
            get_test_context(state),
            "domain: {size: [2, 1], cells: [64, 32]}\nadvection: %s\nfluid: {kinematic_viscosity: "
            "0.001}\n"
            "heat: {diffusivity: 0.01}\nboundary: {x_min: {type: wall, temperature: 1}}\n"
            "winds: [{center: [0.25, 0.3], radius: 0.06, acceleration: [8, 2]}]\n"
            "dye: {cells: [128, 64], initial: 0, emitters: [{center: [0.25, 0.3], radius: 0.05, "
            "dye: [1, 1, 1]}]}\n"
            "tracers: [{shape: circle, center: [0.3, 0.5], radius: 0.1, count: 500, diffusivity: "
            "0.02}]\n"
            "solids: [%s]",
            k % 2 ? "bfecc" : "conservative", walls[k / 2]);
        run_to(sim, 6);
        const double speed = get_diagnostic(sim, "max_speed");
        assert_below(0.2, speed);
        assert_below(compute_max_abs_in_columns(read_array(sim, "speed"), 51, 64), 1e-4 * speed);
        assert_below(compute_max_abs_in_columns(read_array(sim, "temperature"), 51, 64), 1e-9);
        assert_below(compute_max_abs_in_columns(read_array(sim, "dye"), 102, 128), 1e-9);
        assert_below(compute_max_abs_in_columns(read_array(sim, "tracers"), 0, 1), 1.52);
        rn_sim_destroy(sim);
    }
}

static void test_mask_matches_its_shape_and_thin_lines_do_not_leak(void **state) {
    RnContext *context = get_test_context(state);
    float *disc = allocate_for_test((size_t)64 * 64, sizeof *disc),
          *line = allocate_for_test((size_t)64 * 64, sizeof *line);
    for (int k = 0; k < 64 * 64; k++) {
        const int i = k % 64, j = k / 64;
        disc[k] = (float)(hypot(i - 31.5, j - 31.5) < 16);
        line[k] = (float)(i == 20 + j / 3);
    }
    double flows[3];
    for (int k = 0; k < 3; k++) {
        RnFlowDef def = make_periodic_def(64, 64);
        def.size[0] = 1;
        def.kinematic_viscosity = 0.02;
        def.body_force[0].constant = 0.2;
        if (k == 2)
            def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_WALL;
        const RnSolid solid = {
            .shape = {k ? RN_SHAPE_MASK : RN_SHAPE_CIRCLE,
                      {0.5, 0.5},
                      0.25,
                      .mask = {.values = k == 2 ? line : disc, .count = (size_t)64 * 64}}};
        def.solids = (RnSolids){&solid, 1};
        RnSim *sim = create_flow(context, &def);
        run_to(sim, 4);
        flows[k] = get_diagnostic(sim, "mean_u");
        rn_sim_destroy(sim);
    }
    assert_near(flows[1] / flows[0], 1, 0.03);
    assert_near(flows[2], 0, 1e-6);
}

static void test_sealed_region_stays_hydrostatic_beside_a_stream(void **state) {
    RnSim *sim = start_flow(get_test_context(state),
                            "domain: {size: [2, 1], cells: [83, 41]}\nfluid: {kinematic_viscosity: "
                            "0.002}\nbody_force: [0, -3]\n"
                            "boundary: {x_min: {type: inflow, velocity: [1, 0]}, y_max: open}\n"
                            "solids: [{shape: polygon, points: [[1.4, 0], [1.5, 0], [1.5, 0.4], "
                            "[2, 0.4], [2, 0.5], [1.4, 0.5]]}]");
    run_to(sim, 3);
    assert_below(sample_field_at(sim, "speed", 1.75, 0.2), 1e-4);
    assert_near(sample_field_at(sim, "pressure", 1.75, 0.1) -
                    sample_field_at(sim, "pressure", 1.75, 0.3),
                0.6, 1e-3);
    assert_true(isnan(sample_field_at(sim, "pressure", 1.45, 0.2)));
    rn_sim_destroy(sim);
}

static void test_solids_can_move_through_walls_and_each_other(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [64, 32]}\nfluid: {kinematic_viscosity: 0.001}\n"
        "solids: [{shape: circle, center: [0.3, 0.45], radius: 0.2, velocity: [1, 0.1]},\n"
        "  {shape: box, min: [0.95, 0], max: [1.05, 1]},\n"
        "  {shape: box, min: [1.2, 0.45], max: [1.8, 0.46], spin: -2, path: {table: [[0, 0, 0], "
        "[2, 0, -0.6]]}}]");
    for (int k = 1; k <= 25; k++) {
        run_to(sim, 0.1 * k);
        assert_below(get_diagnostic(sim, "max_speed"), 12);
    }
    rn_sim_destroy(sim);
}

static void test_solid_that_seals_an_inflow_is_an_error(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_flow(
        context, "domain: {size: [2, 1], cells: [32, 16]}\nfluid: {kinematic_viscosity: 0.01}\n"
                 "boundary: {x_min: {type: inflow, velocity: [0.1, 0]}, x_max: open}\n"
                 "solids: [{shape: box, min: [1, -2], max: [1.2, 0.5], velocity: [0, 1]}]");
    assert_ok(context, rn_set_work_limit(sim, 100000));
    assert_error(context, rn_advance_to(sim, 1, nullptr), RN_DIVERGED, "did not converge");
    rn_sim_destroy(sim);
}

static int count_max_iterations(RnContext *context, int scale) {
    RnSim *sim = start_flow(
        context,
        "domain: {size: [2.2, 0.41], cells: [%d, %d]}\nfluid: {kinematic_viscosity: 0.001}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\n"
        "solids: [{shape: circle, center: [0.2, 0.2], radius: 0.05}]",
        110 * scale + 1, 21 * scale);
    double maximum = 0;
    for (int k = 1; k <= 10; k++) {
        run_to(sim, 0.005 * k / scale);
        maximum = fmax(maximum, get_diagnostic(sim, "iterations"));
        assert_below(get_diagnostic(sim, "residual"), 1.5e-5);
    }
    rn_sim_destroy(sim);
    return (int)maximum;
}

static void test_pressure_iterations_do_not_grow_with_resolution(void **state) {
    const int coarse = count_max_iterations(get_test_context(state), 1);
    assert_in_range(coarse, 1, 7);
    assert_in_range(count_max_iterations(get_test_context(state), 9), 1, coarse + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_tilted_channel_converges_at_second_order),
        ON_CPU(test_spinning_cylinder_has_the_couette_torque),
        ON_CPU(test_load_on_a_wall_mounted_solid_uses_gauge_pressure),
        ON_CPU(test_inviscid_flow_slips_along_a_tilted_wall),
        ON_BOTH(test_accelerating_cylinder_has_its_added_mass),
        ON_BOTH(test_hydrostatic_fluid_stays_at_rest_and_gives_exact_buoyancy),
        ON_CPU(test_drag_is_galilean_invariant_and_smooth),
        ON_CPU(test_drag_is_galilean_invariant_with_implicit_viscosity),
        ON_BOTH(test_cylinder_towed_between_walls_has_faxens_drag),
        ON_CPU(test_drag_is_independent_of_the_cell_cuts),
        ON_CPU(test_every_scheme_is_stable_behind_a_sharp_box),
        ON_CPU(test_wall_thinner_than_a_cell_does_not_leak),
        ON_CPU(test_mask_matches_its_shape_and_thin_lines_do_not_leak),
        ON_CPU(test_sealed_region_stays_hydrostatic_beside_a_stream),
        ON_CPU(test_solids_can_move_through_walls_and_each_other),
        ON_BOTH(test_solid_that_seals_an_inflow_is_an_error),
        ON_BOTH(test_pressure_iterations_do_not_grow_with_resolution),
    };
    return RUN_TESTS(tests);
}
