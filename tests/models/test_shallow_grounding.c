// Dynamic hulls on the bed, and against solids, levees and each other.
#include "support/hulls.h"

static const double CAR[3] = {4.4, 1.8, 1.4};

// Rain raises the level by 5 mm/s. The cells are smaller than the box, and then larger.
static void test_box_floats_once_the_depth_exceeds_its_draft(void **state) {
    const double sizes[] = {24, 240};
    for (int k = 0; k < COUNT(sizes); k++) {
        const RnHull box =
            make_box_hull(0.5 * sizes[k], 0.45 * sizes[k], 0, (double[]){4, 3, 1}, 400);
        RnShallowDef def = make_pool_def(0, &box, 1);
        def.size[0] = def.size[1] = sizes[k];
        def.rain.constant = 0.005 * 3.6e6;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 72);
        RnLoad load;
        assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
        assert_near(load.level, 0.365, 0.02);
        assert_near(get_hull(sim, 0).keel, 0, 0.015);
        advance_by(sim, 28);
        assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
        assert_near(get_hull(sim, 0).keel, load.level - 0.4, 0.015);
        assert_below(0.08, get_hull(sim, 0).keel);
        rn_sim_destroy(sim);
    }
}

static void test_box_runs_aground_as_the_basin_drains(void **state) {
    const RnHull box = make_box_hull(12, 12, -0.4, (double[]){4, 3, 1}, 400);
    RnShallowDef def = make_pool_def(0.6, &box, 1);
    def.sources = (RnSources){&(RnSource){{4, 4}, 3, {.constant = -3}}, 1};
    def.manning = 0.02;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 90);
    RnLoad load;
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    assert_near(get_hull(sim, 0).keel, -0.6, 0.005);
    // The surface slopes towards the sink.
    assert_near(load.level, -0.6 + get_diagnostic(sim, "volume") / (24 * 24), 0.05);
    assert_near(load.force[2] / (9810 * 12), load.level + 0.6, 0.02);
    rn_sim_destroy(sim);
}

static void test_dense_box_sinks_to_the_bed(void **state) {
    const double densities[] = {1100, 20000};
    for (int k = 0; k < COUNT(densities); k++) {
        const RnHull box = make_box_hull(12, 12, 0.2, (double[]){3, 2, 1}, densities[k]);
        RnShallowDef def = make_pool_def(3, &box, 1);
        def.damping = 0.3;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 25);
        const RnHull hull = get_hull(sim, 0);
        RnLoad load;
        assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
        assert_near(hull.keel, -3, 0.01);
        assert_below(get_hull_speed(&hull), 1e-3);
        assert_near(load.force[2] / (9810 * 6), 1, 1e-3);
        assert_near(load.level, 6.0 / (24 * 24), 0.005);
        rn_sim_destroy(sim);
    }
}

// The box holds below a slope of its friction coefficient, and above it slides at g (sin - mu cos).
static void test_box_on_a_dry_slope_follows_coulomb_friction(void **state) {
    const double slopes[] = {0.25, 0.35};
    for (int k = 0; k < 4; k++) {
        const double slope = slopes[k % 2], size = k < 2 ? 48 : 240, angle = atan(slope);
        RnHull car = make_box_hull(0.3 * size, 0.5 * size,
                                   -0.3 * size * slope + 0.7 / cos(angle) - 0.7, CAR, 150);
        car.pitch = angle;
        car.dynamics.has_friction = true;
        car.dynamics.friction = 0.3;
        RnShallowDef def = make_pool_def(0, &car, 1);
        def.size[0] = def.size[1] = size;
        def.initial_level.constant = NAN;
        def.terrain.slope[0] = -slope;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 6);
        const RnHull hull = get_hull(sim, 0);
        const double speed = 6 * 9.81 * fmax(sin(angle) - 0.3 * cos(angle), 0);
        assert_near(get_hull_speed(&hull), speed, 0.01 + 0.15 * speed);
        assert_near(hull.pitch, angle, DEGREE);
        rn_sim_destroy(sim);
    }
}

// The distance is v^2 / (2 mu g), plus the first-order error v dt / 2 of the pose update.
static void test_sliding_distance_converges_with_the_step(void **state) {
    const double steps[] = {0.04, 0.01};
    for (int k = 0; k < COUNT(steps); k++) {
        RnHull box = make_box_hull(5, 12, 0, (double[]){4, 2, 1}, 500);
        box.velocity[0] = 5;
        box.dynamics.has_friction = true;
        box.dynamics.friction = 0.6;
        RnShallowDef def = make_pool_def(0, &box, 1);
        def.step = steps[k];
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 1.2);
        assert_near(get_hull(sim, 0).center[0] - 5, 25 / (2 * 0.6 * 9.81) + 2.5 * steps[k], 0.01);
        rn_sim_destroy(sim);
    }
}

// A car lies across a current of 0.15 m. It slides once rho Cd A u^2 / 2 exceeds mu (weight -
// buoyancy), with the default Cd of 1 on a coarse grid.
static void test_grounded_car_slides_when_drag_exceeds_friction(void **state) {
    const double depth = 0.15, density = 125;
    const double friction = 0.3 * 9.81 * CAR[0] * CAR[1] * (density * CAR[2] - 1000 * depth),
                 threshold = sqrt(2 * friction / (1000 * CAR[0] * depth));
    for (int is_fast = 0; is_fast < 2; is_fast++) {
        RnHull car = make_box_hull(100, 120, -depth, CAR, density);
        car.heading = TAU / 4;
        car.dynamics.has_friction = true;
        car.dynamics.friction = 0.3;
        RnShallowDef def = make_pool_def(depth, &car, 1);
        def.size[0] = def.size[1] = 240;
        make_periodic(&def);
        def.initial_u.constant = threshold * (is_fast ? 1.2 : 0.75);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 40);
        const double distance = get_hull(sim, 0).center[0] - 100;
        assert_below(is_fast ? 1 : distance, is_fast ? distance : 0.05);
        rn_sim_destroy(sim);
    }
}

// A wall, a building, a thin wall and a levee, each at x = 18.
static void test_hull_stops_at_each_kind_of_obstacle(void **state) {
    for (int k = 0; k < 4; k++) {
        RnHull box = make_box_hull(12, 12, -0.4, (double[]){3, 2, 1}, 400);
        box.thrust = 0.4;
        RnShallowDef def = make_pool_def(1.5, &box, 1);
        const RnShape solid = {RN_SHAPE_BOX, .min = {k == 1 ? 18 : 17.95, 6},
                               .max = {k == 1 ? 21 : 18.05, 18}};
        const RnLevee levee = {.points = {(double[]){18, 0, 18, 24}, 2},
                               .crest_elevation.constant = 1};
        def.origin[0] = k == 0 ? -6 : 0;
        def.solids = (RnShapes){&solid, k == 1 || k == 2};
        def.levees = (RnLevees){&levee, k == 3};
        def.damping = 0.2;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 14);
        const RnHull hull = get_hull(sim, 0);
        assert_near(hull.center[0], 16.5, 0.1);
        assert_near(hull.keel, -0.4, 0.05);
        rn_sim_destroy(sim);
    }
}

static void test_high_water_behind_a_levee_does_not_lift_a_car(void **state) {
    const RnHull car = make_box_hull(122.3, 120, 0, CAR, 100);
    RnShallowDef def = make_pool_def(0, &car, 1);
    def.size[0] = def.size[1] = 240;
    def.levees = (RnLevees){
        &(RnLevee){.points = {(double[]){120, 0, 120, 240}, 2}, .crest_elevation.constant = 3}, 1};
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {0, 0}, .max = {120, 240}}, 2}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 20);
    const RnHull hull = get_hull(sim, 0);
    assert_near(hull.keel, 0, 0.01);
    assert_near(hull.center[0], 122.3, 0.01);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-6);
    rn_sim_destroy(sim);
}

static void test_kinematic_hull_pushes_dynamic_ones_ahead(void **state) {
    RnHull hulls[] = {make_box_hull(3, 12, -0.5, (double[]){3, 6, 1.5}, 0),
                      make_box_hull(7, 12, -0.4, (double[]){2, 3, 1}, 400),
                      make_box_hull(10, 12, -0.4, (double[]){2, 3, 1}, 400)};
    hulls[0].velocity[0] = 0.5;
    const RnShallowDef def = make_pool_def(3, hulls, COUNT(hulls));
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 16);
    assert_near(get_hull(sim, 0).center[0], 11, 1e-9);
    assert_near(get_hull(sim, 1).center[0], 13.5, 0.3);
    assert_near(get_hull(sim, 2).center[0], 15.5, 0.4);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_box_floats_once_the_depth_exceeds_its_draft),
                                       ON_CPU(test_box_runs_aground_as_the_basin_drains),
                                       ON_CPU(test_dense_box_sinks_to_the_bed),
                                       ON_CPU(test_box_on_a_dry_slope_follows_coulomb_friction),
                                       ON_CPU(test_sliding_distance_converges_with_the_step),
                                       ON_CPU(test_grounded_car_slides_when_drag_exceeds_friction),
                                       ON_CPU(test_hull_stops_at_each_kind_of_obstacle),
                                       ON_CPU(test_high_water_behind_a_levee_does_not_lift_a_car),
                                       ON_CPU(test_kinematic_hull_pushes_dynamic_ones_ahead)};
    return RUN_TESTS(tests);
}
