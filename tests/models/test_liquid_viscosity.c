// The liquid's full-stress viscosity, against exact solutions of Stokes flow.
#include "support/liquid.h"

#define VISCOUS "fluid: {kinematic_viscosity: %g}\n"

// Two halves of a weightless block slide past each other.
#define SHEARED_BLOCK                                                                              \
    "domain: {size: [0.4, 0.4, 0.2], cells: [20, 20, 10]}\ngravity: 0\ninitial: {liquid: ["        \
    "{shape: box, min: [0.1, 0.1, 0.06], max: [0.2, 0.3, 0.14], velocity: [0, -0.05, 0]}, "        \
    "{shape: box, min: [0.2, 0.1, 0.06], max: [0.3, 0.3, 0.14], velocity: [0, 0.05, 0]}]}\n"

typedef struct Points {
    int count;
    float (*xyz)[3];
} Points;

static Points read_points(RnSim *sim, const char *name) {
    RnFieldInfo info;
    assert_ok(sim->context, rn_find_field(sim, name, &info));
    float (*xyz)[3] = allocate_for_test(info.count, sizeof(float));
    assert_ok(sim->context, rn_read_field(sim, name, xyz[0], info.count));
    return (Points){(int)info.shape[0], xyz};
}

// Per unit of mass, about the z axis through the center of SHEARED_BLOCK.
static double compute_angular_momentum(RnSim *sim) {
    const Points x = read_points(sim, "position"), v = read_points(sim, "velocity");
    double sum = 0;
    for (int k = 0; k < x.count; k++)
        sum += (x.xyz[k][0] - 0.2) * v.xyz[k][1] - (x.xyz[k][1] - 0.2) * v.xyz[k][0];
    return sum / x.count;
}

// A square of side a has the moment of inertia a^2 / 6 per unit of mass.
static void test_sheared_block_turns_rigidly_with_its_angular_momentum(void **state) {
    static const struct {
        double viscosity;
        const char *time;
    } cases[] = {{0.01, ""}, {100, ""}, {0.01, "time: {step: 0.02}"}};
    const double momentum = 0.05 * 0.05, spin = momentum / (0.2 * 0.2 / 6);
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(cases) : 1); k++) {
        RnSim *sim = start_liquid(get_test_context(state), SHEARED_BLOCK VISCOUS "%s",
                                  cases[k].viscosity, cases[k].time);
        run_to(sim, 1);
        assert_near(compute_angular_momentum(sim) / momentum, 1, 0.05);
        assert_near(sample_liquid(sim, "v", 0.26, 0.2, 0.1) / (0.06 * spin), 1, 0.08);
        rn_sim_destroy(sim);
    }
}

// Its weight stretches a thread of length L by g L^2 / (6 viscosity), which is at most 1.3% of the
// speed. In free fall it would reach 2 m/s.
static void test_thread_hangs_from_nozzle_at_its_speed(void **state) {
    static const double viscosities[] = {1, 100};
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(viscosities) : 1); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [0.12, 0.2, 0.12], cells: [12, 20, 12]}\n" VISCOUS
            "inlets: [{center: [0.06, 0.183, 0.06], radius: 0.02, velocity: [0, -0.2, 0]}]",
            viscosities[k]);
        run_to(sim, is_cpu_test(state) ? 0.2 : 0.05);
        assert_near(get_diagnostic(sim, "max_speed"), 0.2, 0.005);
        rn_sim_destroy(sim);
    }
}

// On a slip floor, a column of height H is in uniaxial compression with the Trouton viscosity, and
// its center sinks at g H^2 / (9 viscosity). That is a thousandth of one step's free fall, or less.
static void test_thick_block_slumps_at_stokes_rate_for_any_step(void **state) {
    static const struct {
        double cell_size, step, end;
    } cases[] = {{0.01, 0.016, 0.4}, {0.01, 0.002, 0.05}, {0.001, 0.005, 0.125}};
    for (int k = 0; k < COUNT(cases); k++) {
        const double h = cases[k].cell_size, expected_speed = 9.81 * 64 * h * h / (9 * 100);
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [%g, %g, %g], cells: [14, 14, 14]}\nboundary: {y_min: slip}\n" VISCOUS
            "time: {step: %g}\ninitial: {liquid: [{shape: box, min: [%g, 0, %g], max: [%g, %g, "
            "%g]}]}",
            14 * h, 14 * h, 14 * h, 100.0, cases[k].step, 4 * h, 4 * h, 10 * h, 8 * h, 10 * h);
        run_to(sim, cases[k].end);
        const double speed =
            -get_diagnostic(sim, "momentum_y") / (1000 * get_diagnostic(sim, "volume"));
        assert_near(speed / expected_speed, 1, 0.1);
        rn_sim_destroy(sim);
    }
}

// Its inertia is 2e-6 of the stress between two cells. The ceiling and the floor must not hold it
// from a distance.
static void test_thick_drop_falls_freely_and_lands(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.016, 0.032, 0.016], cells: [16, 32, 16]}\n" VISCOUS
        "initial: {liquid: [{shape: box, min: [0.005, 0.024, 0.005], max: [0.011, 0.03, 0.011]}]}",
        100.0);
    run_to(sim, 0.05);
    assert_near((0.027 - get_diagnostic(sim, "center_y")) / (0.5 * 9.81 * 0.05 * 0.05), 1, 0.03);
    run_to(sim, 0.1);
    assert_near(get_diagnostic(sim, "center_y"), 0.003, 0.001);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-4);
    rn_sim_destroy(sim);
}

// The thread is about two cells thick. Above the pile, its center circles the nozzle's axis.
static void test_symmetric_thread_coils_without_breaking(void **state) {
    enum { LAYER_COUNT = 36, SAMPLE_COUNT = 30 };
    const double h = 0.00375;
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.06, 0.15, 0.06], cells: [16, 40, 16]}\n" VISCOUS
        "inlets: [{center: [0.03, 0.14, 0.03], radius: 0.006, velocity: [0, -0.2, 0]}]",
        0.04);
    double previous[2] = {}, swept_area = 0;
    for (int sample = 0; sample < SAMPLE_COUNT; sample++) {
        run_to(sim, 0.8 + 0.02 * sample);
        const Points x = read_points(sim, "position");
        int counts[LAYER_COUNT] = {};
        double center[2] = {};
        for (int k = 0; k < x.count; k++) {
            const int layer = (int)(x.xyz[k][1] / h);
            if (layer < LAYER_COUNT)
                counts[layer]++;
            for (size_t axis = 0; axis < 2 && layer == 11; axis++)
                center[axis] += x.xyz[k][2 * axis] - 0.03;
        }
        for (int layer = 0; layer < LAYER_COUNT; layer++)
            assert_below(4, counts[layer]);
        for (int axis = 0; axis < 2; axis++)
            center[axis] /= counts[11] * h;
        swept_area += 0.5 * (previous[0] * center[1] - previous[1] * center[0]);
        memcpy(previous, center, sizeof center);
    }
    assert_below(2, fabs(swept_area)); // in square cells; 0 for a straight or a folding thread
    rn_sim_destroy(sim);
}

// The diffusion number is beyond the limit of 1e6.
static void test_rigid_drop_keeps_its_momentum_in_flight(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.002, 0.002, 0.002], cells: [16, 16, 16]}\ntime: {step: 0.001}\n" VISCOUS
        "initial: {liquid: [{shape: sphere, center: [0.0008, 0.0015, 0.001], radius: 0.0003, "
        "velocity: [0.02, 0, 0]}]}",
        100.0);
    const double momentum = get_diagnostic(sim, "momentum_x");
    run_to(sim, 0.01);
    assert_near(get_diagnostic(sim, "momentum_x") / momentum, 1, 0.01);
    rn_sim_destroy(sim);
}

static void test_slab_flows_symmetrically_through_open_sides(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.2, 0.1, 0.02], cells: [20, 10, 2]}\n" VISCOUS
        "boundary: {x_min: open, x_max: open, z_min: slip, z_max: slip}\n" FILLED(0.06),
        0.1);
    run_to(sim, 0.5);
    const double speed = sample_liquid(sim, "u", 0.19, 0.03, 0.01);
    assert_below(0.005, speed);
    assert_near(sample_liquid(sim, "u", 0.01, 0.03, 0.01) / speed, -1, 0.005);
    rn_sim_destroy(sim);
}

// In unbounded liquid the torque is 8 pi mu R^3 spin. The tank's walls add about 3%. The error is
// of first order, and the radius is only four cells.
static void test_spinning_sphere_has_stokes_torque_and_buoyancy(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              CUBIC_TANK(24) FILLED(0.95) VISCOUS
                              "solids: [{shape: sphere, center: [0.5, 0.5, 0.5], radius: 0.17, "
                              "spin: [0, 0.5, 0]}]",
                              10.0);
    run_to(sim, 0.15);
    assert_near(get_load(sim, 0).torque[1] / (-4 * TAU * 1e4 * pow(0.17, 3) * 0.5), 1.03, 0.14);
    assert_near(get_load(sim, 0).force[1] / (9810 * 2 * TAU / 3 * pow(0.17, 3)), 1, 0.05);
    rn_sim_destroy(sim);
}

// The boundary layer is thinner than a cell, so the drag is proportional to the viscosity. The
// thinner liquid diffuses once in 16 steps, and the other in every second step.
static void test_deferred_diffusion_keeps_wall_drag(void **state) {
    static const double viscosities[] = {0, 2e-4, 3.2e-3};
    double speeds[3];
    for (int k = 0; k < COUNT(viscosities); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [2, 1, 0.2], cells: [20, 10, 2]}\ngravity: 0\ntime: {step: 0.01}\n"
            "boundary: {x_min: open, x_max: open, z_min: slip, z_max: slip}\n" VISCOUS
            "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [2, 1, 1], velocity: [0.01, 0, "
            "0]}]}",
            viscosities[k]);
        run_to(sim, 0.32);
        speeds[k] = get_diagnostic(sim, "momentum_x");
        rn_sim_destroy(sim);
    }
    assert_near(16 * (speeds[0] - speeds[1]) / (speeds[0] - speeds[2]), 1, 0.2);
}

static void test_solve_takes_under_30_iterations(void **state) {
    static const char *const scenes[] = {
        // Free blobs
        "initial: {liquid: [{shape: sphere, center: [0.2, 0.7, 0.3], radius: 0.1, velocity: [1, 0, "
        "0]}, {shape: sphere, center: [0.3, 0.75, 0.3], radius: 0.1}, {shape: sphere, center: "
        "[0.7, "
        "0.5, 0.7], radius: 0.07}]}",
        // A thread that hangs from the ceiling, and one that sticks out of a wall
        "initial: {liquid: [{shape: box, min: [0.5, 0.2, 0.5], max: [0.55, 1, 0.55]}]}",
        "initial: {liquid: [{shape: box, min: [0, 0.5, 0.5], max: [0.8, 0.57, 0.57]}]}",
        // A block around a solid
        ("initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.3, 0.4, 0.4]}]}\n"
         "solids: [{shape: sphere, center: [0.3, 0.1, 0.2], radius: 0.1}]")};
    static const char *const grids[] = {"32, 32, 32", "19, 57, 31"};
    static const double viscosities[] = {0.01, 100};
    for (int k = 0; k < COUNT(scenes) * COUNT(grids) * COUNT(viscosities); k++) {
        RnSim *sim = start_liquid(get_test_context(state),
                                  "domain: {size: [1, 1, 1], cells: [%s]}\n" VISCOUS "%s",
                                  grids[k % 2], viscosities[k / 2 % 2], scenes[k / 4]);
        for (int step = 1; step <= 2; step++) {
            run_to(sim, 0.015 * step);
            assert_below(get_diagnostic(sim, "viscosity_iterations"), 29.5);
        }
        assert_below(0.5, get_diagnostic(sim, "viscosity_iterations"));
        rn_sim_destroy(sim);
    }
}

// The viscous suction under the sphere exceeds the hydrostatic pressure.
static void test_lifted_sphere_draws_a_filled_column(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state),
                     "domain: {size: [0.06, 0.12, 0.06], cells: [18, 36, 18]}\n"
                     "fluid: {kinematic_viscosity: 0.01}\n"
                     "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.04, 1]}]}\n"
                     "solids: [{shape: sphere, center: [0.03, 0.025, 0.03], radius: 0.012,"
                     " velocity: [0, 0.2, 0]}]");
    run_to(sim, 0.2); // the sphere's underside is at 53 mm, and its coating is still resolved
    for (int millimeters = 20; millimeters < 53; millimeters += 3)
        assert_below(0.6, sample_liquid(sim, "density", 0.03, 1e-3 * millimeters, 0.03));
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_sheared_block_turns_rigidly_with_its_angular_momentum),
        ON_BOTH(test_thread_hangs_from_nozzle_at_its_speed),
        ON_CPU(test_thick_block_slumps_at_stokes_rate_for_any_step),
        ON_CPU(test_thick_drop_falls_freely_and_lands),
        ON_CPU(test_rigid_drop_keeps_its_momentum_in_flight),
        ON_CPU_LONG(test_symmetric_thread_coils_without_breaking),
        ON_CPU(test_slab_flows_symmetrically_through_open_sides),
        ON_CPU(test_spinning_sphere_has_stokes_torque_and_buoyancy),
        ON_CPU(test_deferred_diffusion_keeps_wall_drag),
        ON_CPU_LONG(test_solve_takes_under_30_iterations),
        ON_CPU_LONG(test_lifted_sphere_draws_a_filled_column),
    };
    return RUN_TESTS(tests);
}
