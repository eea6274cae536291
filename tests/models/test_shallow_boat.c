// Dynamic hulls, and the periodic level boundary.
#include "support/shallow.h"

static const RnHull BOAT = {.center = {6, 12}, .length = 5, .beam = 2.4, .height = 1, .drag = 0.5};
static const double FRAME_TIME = 1.0 / 30, DRAFT = 0.5;

static RnShallowDef make_harbour_def(void) {
    RnShallowDef def = make_basin_def(0);
    def.bed.constant = -2;
    def.damping = 0.3;
    def.hulls = (RnHulls){&BOAT, 1};
    return def;
}

// Each load is applied two frames late, as with asynchronous readback from a GPU.
static RnHull run_boat(RnSim *sim, double duration, double thrust, double rudder) {
    RnLoad loads[3];
    for (int frame = 0; frame < duration / FRAME_TIME; frame++) {
        assert_int_equal(rn_loads(sim, &loads[frame % 3], 1), RN_OK);
        assert_int_equal(rn_shallow_float_hull(sim, 0, &loads[frame < 2 ? 0 : (frame - 2) % 3],
                                               &(RnHelm){DRAFT, thrust, rudder}, FRAME_TIME),
                         RN_OK);
        advance_by(sim, FRAME_TIME);
    }
    RnHull hull;
    assert_int_equal(rn_shallow_get_hull(sim, 0, &hull), RN_OK);
    return hull;
}

static void test_dropped_boat_comes_to_rest_at_its_draft(void **state) {
    const RnShallowDef def = make_harbour_def();
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const RnHull hull = run_boat(sim, 30, 0, 0);
    RnLoad load;
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    assert_near(load.level - hull.keel, DRAFT, 0.005);
    // Archimedes: the cap of an ellipsoid has the volume pi a b d^2 (3 c - d) / (3 c^2).
    const double weight = 9810 * TAU / 2 * 2.5 * 1.2 * DRAFT * DRAFT * (3 - DRAFT) / 3;
    assert_near(load.force[2] / weight, 1, 0.05);
    assert_below(hypot(hull.velocity[0], hull.velocity[1]), 0.1);
    rn_sim_destroy(sim);
}

static void test_boat_stops_at_a_solid_and_turns_with_its_rudder(void **state) {
    RnShallowDef def = make_harbour_def();
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {16, 0}, .max = {18, 24}}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const RnHull stopped = run_boat(sim, 8, 1.5, 0);
    assert_near(stopped.center[0], 16 - BOAT.length / 2, 0.6);
    assert_below(stopped.heading + 1, run_boat(sim, 4, -0.5, 1).heading);
    rn_sim_destroy(sim);
}

static void test_grounded_boat_stops_and_can_reverse(void **state) {
    RnShallowDef def = make_harbour_def();
    def.terrain.slope[0] = 0.125; // the keel touches at x = 12, and the shore is at 16
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const RnHull aground = run_boat(sim, 15, 1.5, 0);
    assert_near(aground.center[0], 16, BOAT.length / 2); // it lies across the shore
    assert_below(fabs(aground.velocity[0]), 0.1);
    assert_below(run_boat(sim, 12, -1.5, 0).center[0], 10);
    rn_sim_destroy(sim);
}

static void test_invalid_helm_or_load_leaves_the_hull_unchanged(void **state) {
    RnContext *context = get_test_context(state);
    const RnShallowDef def = make_harbour_def();
    RnSim *sim = create_shallow(context, &def);
    const RnLoad zero_load = {0}, nan_load = {.force = {NAN}};
    const RnHelm helm = {.draft = DRAFT};
    assert_error(context,
                 rn_shallow_float_hull(sim, 0, &zero_load, &(RnHelm){.draft = 2}, FRAME_TIME),
                 RN_INVALID, "draft");
    assert_error(context, rn_shallow_float_hull(sim, 0, &zero_load, &helm, 1), RN_INVALID,
                 "duration");
    assert_error(context, rn_shallow_float_hull(sim, 0, &nan_load, &helm, FRAME_TIME), RN_INVALID,
                 "velocity");
    RnHull hull;
    assert_ok(context, rn_shallow_get_hull(sim, 0, &hull));
    assert_memory_equal(&hull, &BOAT, sizeof hull);
    rn_sim_destroy(sim);
}

// A basin much shorter than the wave follows the level at its boundary.
static void test_long_wave_raises_the_whole_basin(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(4);
    def.damping = 0.2;
    def.boundary[RN_X_MIN] =
        (RnBoundary){RN_BOUNDARY_LEVEL, {.constant = 4}, .amplitude = 0.5, .period = 200};
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 50);
    assert_near(compute_basin_volume(sim) / (24 * 24), 4.5, 0.01);
    advance_by(sim, 100);
    assert_near(compute_basin_volume(sim) / (24 * 24), 3.5, 0.01);
    rn_sim_destroy(sim);

    def.boundary[RN_X_MIN].period = 0;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, "period");
    def.boundary[RN_X_MAX].amplitude = def.boundary[RN_X_MIN].period = 1;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, "takes no");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_dropped_boat_comes_to_rest_at_its_draft),
        ON_CPU(test_boat_stops_at_a_solid_and_turns_with_its_rudder),
        ON_CPU(test_grounded_boat_stops_and_can_reverse),
        ON_CPU(test_invalid_helm_or_load_leaves_the_hull_unchanged),
        ON_CPU(test_long_wave_raises_the_whole_basin),
    };
    return RUN_TESTS(tests);
}
