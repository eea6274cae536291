// Dynamic hulls afloat: hydrostatics, oscillation, drift and momentum.
#include "support/hulls.h"

static const double BARGE[3] = {4, 3, 1};

// The level of the closed basin at rest, once it holds `displacement` m3 more.
static double compute_raised_level(double displacement) {
    return displacement / (24 * 24);
}

static void test_dropped_box_comes_to_rest_at_its_draft(void **state) {
    const double densities[] = {50, 500, 900};
    for (int k = 0; k < COUNT(densities); k++) {
        const RnHull box = make_box_hull(11, 12.3, 0.1, BARGE, densities[k]);
        const RnShallowDef def = make_pool_def(2, &box, 1);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        const double volume = get_diagnostic(sim, "volume"), draft = densities[k] / 1000;
        advance_by(sim, 90);
        const RnHull hull = get_hull(sim, 0);
        RnLoad load;
        assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
        assert_near(load.level - hull.keel, draft, 0.015);
        assert_below(get_hull_speed(&hull), 0.02);
        assert_below(get_tilt(&hull), DEGREE);
        assert_near(get_diagnostic(sim, "volume") / volume, 1, 1e-6);
        rn_sim_destroy(sim);
    }
}

// At a ratio of 1/4 the waterline passes through a corner, and tan(tilt) = 1/2.
static void test_square_bar_floats_at_its_stable_tilt(void **state) {
    const double ratios[] = {0.15, 0.25, 0.5}, tilts[] = {0, atan(0.5), TAU / 8};
    for (int k = 0; k < COUNT(ratios); k++) {
        RnHull bar = make_box_hull(12, 12, -ratios[k], (double[]){8, 1, 1}, 1000 * ratios[k]);
        bar.roll = 5 * DEGREE;
        bar.heading = 0.3;
        const RnShallowDef def = make_pool_def(3, &bar, 1);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 30);
        const RnHull hull = get_hull(sim, 0);
        assert_near(fabs(remainder(hull.roll, TAU / 4)), tilts[k], 0.5 * DEGREE);
        rn_sim_destroy(sim);
    }
}

// The cap of an ellipsoid holds the fraction f^2 (3 - f) / 2 of its lower half.
static void test_half_ellipsoid_floats_at_its_draft(void **state) {
    const double fraction = 0.4, ratio = fraction * fraction * (3 - fraction) / 2;
    RnHull boat = make_box_hull(12, 12, 0.05, (double[]){7, 2.6, 1}, 1000 * ratio);
    boat.shape = RN_HULL_HALF_ELLIPSOID;
    boat.roll = 0.3;
    boat.keel = 0.4;
    const RnShallowDef def = make_pool_def(2, &boat, 1);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 60);
    const RnHull hull = get_hull(sim, 0);
    assert_near(compute_raised_level(ratio * TAU / 12 * 7 * 2.6) - hull.keel, fraction, 0.01);
    assert_below(get_tilt(&hull), DEGREE);
    rn_sim_destroy(sim);
}

// Buoyancy and its moment in any pose, against the count of a lattice's points below the level.
static void test_loads_match_the_submerged_volume_in_any_pose(void **state) {
    enum { LATTICE = 60 };
    for (int k = 0; k < 8; k++) {
        RnHull hull = make_box_hull(12, 12, -0.15 * k - 0.2, (double[]){5, 3, 1.5}, 500);
        hull.shape = k % 2 ? RN_HULL_BOX : RN_HULL_HALF_ELLIPSOID;
        hull.roll = 0.3 + 0.5 * k;
        hull.pitch = 0.2;
        const RnShallowDef def = make_pool_def(6, &hull, 1);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        RnLoad load;
        RnBodyState body;
        assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
        assert_int_equal(rn_bodies(sim, &body, 1), RN_OK);
        double force = 0, torque[2] = {};
        for (int point = 0; point < LATTICE * LATTICE * LATTICE; point++) {
            const int index[3] = {point % LATTICE, point / LATTICE % LATTICE,
                                  point / (LATTICE * LATTICE)};
            const double a = (index[0] + 0.5) / LATTICE - 0.5, b = (index[1] + 0.5) / LATTICE - 0.5,
                         c = (index[2] + 0.5) / LATTICE - 0.5;
            const double y = 3 * b * cos(hull.roll) - 1.5 * c * sin(hull.roll),
                         rolled_z = 3 * b * sin(hull.roll) + 1.5 * c * cos(hull.roll),
                         x = 5 * a * cos(hull.pitch) + rolled_z * sin(hull.pitch),
                         z = rolled_z * cos(hull.pitch) - 5 * a * sin(hull.pitch);
            if (hull.keel + 0.75 + z > 0 ||
                (k % 2 == 0 && 4 * (a * a + b * b) + (c - 0.5) * (c - 0.5) > 1))
                continue;
            const double weight = 9810 * 22.5 / pow(LATTICE, 3);
            force += weight;
            torque[0] += weight * (12 + y - body.position[1]);
            torque[1] -= weight * (12 + x - body.position[0]);
        }
        assert_near(load.force[2] / force, 1, 0.005);
        assert_below(hypot(load.torque[0] - torque[0], load.torque[1] - torque[1]) / force, 0.01);
        assert_near(load.level, 0, 1e-4);
        rn_sim_destroy(sim);
    }
}

static void assert_hulls_stay_at_rest(RnContext *context, RnFieldValue bed) {
    RnHull hulls[] = {make_box_hull(6, 6, -0.5, BARGE, 500),
                      make_box_hull(17, 8, -1.5, (double[]){2, 1.5, 1}, 1000),
                      make_box_hull(12, 18, -0.03, (double[]){0.3, 0.2, 0.1}, 300),
                      make_box_hull(18, 18, -1.2, (double[]){3, 2, 1}, 1000)};
    hulls[0].heading = 0.7;
    hulls[3].shape = RN_HULL_HALF_ELLIPSOID;
    RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    def.bed = bed;
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 10);
    for (int k = 0; k < COUNT(hulls); k++) {
        const RnHull hull = get_hull(sim, k);
        assert_below(
            hypot(hypot(hull.center[0] - hulls[k].center[0], hull.center[1] - hulls[k].center[1]),
                  hull.keel - hulls[k].keel),
            1e-3);
    }
    assert_below(get_diagnostic(sim, "max_speed"), 1e-4);
    assert_below(fabs(get_diagnostic(sim, "volume_error")), 1e-3);
    rn_sim_destroy(sim);
}

// Two of them are neutrally buoyant. The second bed has subgrid tables.
static void test_hulls_in_equilibrium_make_no_waves(void **state) {
    const size_t count = (size_t)4 * CELLS;
    float *pixels = allocate_for_test(count, sizeof *pixels);
    for (size_t k = 0; k < count; k++)
        pixels[k] = -2 + 0.3f * (float)generate_noise();
    assert_hulls_stay_at_rest(get_test_context(state), (RnFieldValue){.constant = -2});
    assert_hulls_stay_at_rest(
        get_test_context(state),
        (RnFieldValue){.values = pixels, .count = count, .shape = {2 * SIDE, 2 * SIDE}});
}

// Twice the time between the first two zeros of the heave or of the roll.
static double measure_period(RnSim *sim, bool is_roll, double rest_keel) {
    double zeros[2] = {}, previous = 1;
    for (int frame = 1, count = 0; count < 2 && frame < 400; frame++) {
        advance_by(sim, 0.025);
        const RnHull hull = get_hull(sim, 0);
        const double value = is_roll ? hull.roll : hull.keel - rest_keel;
        if (value * previous < 0)
            zeros[count++] = 0.025 * (frame - value / (value - previous));
        previous = value;
    }
    return 2 * (zeros[1] - zeros[0]);
}

// The water that moves with a barge lengthens its heave most. Its added mass is about that of half
// a cylinder under the beam, and its added roll inertia is less than its own.
static void test_heave_and_roll_periods_include_the_added_mass(void **state) {
    const double beam = 3, draft = 0.5, metacentric_height = beam * beam / (12 * draft) - 0.25;
    for (int is_roll = 0; is_roll < 2; is_roll++) {
        RnHull barge = make_box_hull(12, 12, is_roll ? -0.5 : -0.4, (double[]){9, beam, 1}, 500);
        barge.roll = is_roll ? 0.1 : 0;
        const RnShallowDef def = make_pool_def(3, &barge, 1);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        const double period = measure_period(sim, is_roll, -0.5);
        if (is_roll)
            assert_near(period / (TAU * sqrt((beam * beam + 1) / 12 / (9.81 * metacentric_height))),
                        1.4, 0.2);
        else
            assert_near(period / (TAU * sqrt((draft + TAU / 16 * beam) / 9.81)), 1.1, 0.15);
        rn_sim_destroy(sim);
    }
}

static void measure_momentum(RnSim *sim, int hull_count, double momentum[2]) {
    const Plane depth = read_plane(sim, "depth", 0), u = read_plane(sim, "u", 0),
                v = read_plane(sim, "v", 0);
    RnBodyState bodies[4];
    assert_int_equal(rn_bodies(sim, bodies, hull_count), RN_OK);
    for (int axis = 0; axis < 2; axis++) {
        const Plane velocity = axis ? v : u;
        momentum[axis] = 0;
        for (int k = 0; k < hull_count; k++)
            momentum[axis] += bodies[k].mass * bodies[k].velocity[axis];
        for (int j = 0; j < SIDE; j++) {
            for (int i = 0; i < SIDE; i++) {
                const int low = (j + SIDE - axis) % SIDE * SIDE + (i + SIDE - 1 + axis) % SIDE;
                momentum[axis] += 1000 * 0.25 * velocity.values[j * velocity.nx + i] * 0.5 *
                                  (depth.values[j * SIDE + i] + depth.values[low]);
            }
        }
    }
}

// The hulls cross the periodic sides, and the last is smaller than a cell.
static void test_momentum_of_water_and_hulls_is_conserved(void **state) {
    RnHull hulls[] = {make_box_hull(20, 21, -0.7, BARGE, 700),
                      make_box_hull(8, 14, -0.3, (double[]){4, 2, 1}, 200),
                      make_box_hull(14, 7, -0.1, (double[]){0.4, 0.3, 0.2}, 500)};
    hulls[1].shape = RN_HULL_HALF_ELLIPSOID;
    for (int k = 0; k < COUNT(hulls); k++) {
        hulls[k].velocity[0] = 2;
        hulls[k].velocity[1] = 1.5;
        hulls[k].turn_rate = 0.3;
    }
    RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    make_periodic(&def);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    double initial[2], current[2];
    measure_momentum(sim, COUNT(hulls), initial);
    for (int second = 0; second < 4; second++) {
        advance_by(sim, 2);
        measure_momentum(sim, COUNT(hulls), current);
        assert_below(hypot(current[0] - initial[0], current[1] - initial[1]) /
                         hypot(initial[0], initial[1]),
                     0.005);
    }
    assert_below(get_hull(sim, 0).velocity[0], 1);
    rn_sim_destroy(sim);
}

static void test_hulls_take_up_the_speed_of_the_current(void **state) {
    const RnHull hulls[] = {make_box_hull(6, 6, -0.5, (double[]){2, 2, 1}, 500),
                            make_box_hull(6, 18, -0.005, (double[]){0.2, 0.2, 0.1}, 50)};
    RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    make_periodic(&def);
    def.initial_u.constant = 1;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 60);
    for (int k = 0; k < COUNT(hulls); k++)
        assert_near(get_hull(sim, k).velocity[0], 1, 0.05);
    rn_sim_destroy(sim);
}

// With cells of 40 m the step is several seconds, and longer than every period.
static void test_draft_is_exact_for_any_density_and_cell_size(void **state) {
    const double densities[] = {10, 300, 980}, cell_sizes[] = {0.2, 5, 40};
    for (int k = 0; k < 9; k++) {
        const double size = 48 * cell_sizes[k / 3], ratio = densities[k % 3] / 1000;
        RnHull car =
            make_box_hull(0.5 * size, 0.45 * size, 0.3, (double[]){4.4, 2.4, 1}, 1000 * ratio);
        car.roll = 0.1;
        RnShallowDef def = make_pool_def(2.5, &car, 1);
        def.size[0] = def.size[1] = size;
        def.damping = 0.5;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, k < 3 ? 25 : 120);
        const RnHull hull = get_hull(sim, 0);
        assert_near(4.4 * 2.4 * ratio / (size * size) - hull.keel, ratio, 0.01);
        assert_below(get_hull_speed(&hull), 0.01);
        assert_below(fabs(remainder(get_tilt(&hull), TAU / 2)), DEGREE);
        rn_sim_destroy(sim);
    }
}

static double measure_wave_energy(RnSim *sim) {
    double sum = 0;
    for (int sample = 0; sample < 20; sample++) {
        advance_by(sim, 0.37);
        sum += pow(get_diagnostic(sim, "max_speed"), 2);
    }
    return sum;
}

// Nothing but the hull damps this basin, so a coupling that added energy would show.
static void test_hull_damps_the_waves_of_a_small_basin(void **state) {
    for (int is_locked = 0; is_locked < 2; is_locked++) {
        RnHull box = make_box_hull(2.2, 2.6, -0.55, (double[]){2, 1.5, 1}, 600);
        box.dynamics.locked_axes = RN_LOCK_X | RN_LOCK_Y | (is_locked ? RN_LOCK_Z : 0);
        RnShallowDef def = make_pool_def(1.5, &box, 1);
        def.cells[0] = def.cells[1] = 24;
        def.size[0] = def.size[1] = 6;
        def.initial_u.constant = 0.01;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        const double initial = measure_wave_energy(sim);
        advance_by(sim, 150);
        assert_below(measure_wave_energy(sim) / initial, 0.2);
        rn_sim_destroy(sim);
    }
}

static void test_high_center_of_mass_capsizes_a_boat(void **state) {
    RnHull boat = make_box_hull(12, 12, -0.4, (double[]){7, 2, 1}, 200);
    boat.shape = RN_HULL_HALF_ELLIPSOID;
    boat.roll = 0.02;
    for (int is_high = 0; is_high < 2; is_high++) {
        boat.dynamics.has_center_of_mass = true;
        memcpy(boat.dynamics.center_of_mass, (double[]){12, 12, is_high ? 0.9 : 0},
               sizeof(double[3]));
        const RnShallowDef def = make_pool_def(3, &boat, 1);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 15);
        const RnHull hull = get_hull(sim, 0);
        assert_true(is_high ? get_tilt(&hull) > 80 * DEGREE : get_tilt(&hull) < DEGREE);
        rn_sim_destroy(sim);
    }
}

static void test_thrust_and_rudder_drive_a_boat(void **state) {
    RnContext *context = get_test_context(state);
    RnHull boat = make_box_hull(4, 12, -0.4, (double[]){5, 2, 1}, 200);
    boat.shape = RN_HULL_HALF_ELLIPSOID;
    boat.thrust = 0.3;
    const RnShallowDef def = make_pool_def(2, &boat, 1);
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 6);
    const RnHull straight = get_hull(sim, 0);
    assert_near(straight.velocity[0], 1, 0.5);
    assert_below(fabs(straight.heading), 0.05);
    assert_ok(context, rn_shallow_steer_hull(sim, 0, 0.3, 0.15));
    advance_by(sim, 4);
    const RnHull turned = get_hull(sim, 0);
    assert_below(0.3, turned.heading);
    assert_below(0.05, turned.velocity[1]);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_dropped_box_comes_to_rest_at_its_draft),
                                       ON_CPU(test_square_bar_floats_at_its_stable_tilt),
                                       ON_CPU(test_half_ellipsoid_floats_at_its_draft),
                                       ON_CPU(test_loads_match_the_submerged_volume_in_any_pose),
                                       ON_CPU(test_hulls_in_equilibrium_make_no_waves),
                                       ON_CPU(test_heave_and_roll_periods_include_the_added_mass),
                                       ON_CPU(test_momentum_of_water_and_hulls_is_conserved),
                                       ON_CPU(test_hulls_take_up_the_speed_of_the_current),
                                       ON_CPU(test_draft_is_exact_for_any_density_and_cell_size),
                                       ON_CPU_LONG(test_hull_damps_the_waves_of_a_small_basin),
                                       ON_CPU(test_high_center_of_mass_capsizes_a_boat),
                                       ON_CPU(test_thrust_and_rudder_drive_a_boat)};
    return RUN_TESTS(tests);
}
