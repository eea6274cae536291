// The initial position of dynamic hulls, and hulls inside solid cells.
#include "support/hulls.h"

static const double CAR[3] = {4, 2, 1};
static const RnShape BUILDING = {RN_SHAPE_BOX, .min = {4, 4}, .max = {16, 16}};

// Both at creation and when the hull is added, which must not change the state.
static void assert_hull_is_rejected(RnContext *context, RnShallowDef def, RnHull hull,
                                    const char *message) {
    RnSim *sim = create_shallow(context, &def);
    const uint64_t hash = get_state_hash(sim);
    assert_error(context, rn_shallow_add_hull(sim, &hull), RN_INVALID, message);
    assert_int_equal(get_state_hash(sim), hash);
    rn_sim_destroy(sim);
    def.hulls = (RnHulls){&hull, 1};
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, message);
}

// Both at creation and when the hull is added.
static void assert_default_keel(RnContext *context, RnShallowDef def, RnHull hull, double expected,
                                double tolerance) {
    for (int is_added = 0; is_added < 2; is_added++) {
        def.hulls = (RnHulls){&hull, !is_added};
        RnSim *sim = create_shallow(context, &def);
        if (is_added)
            assert_ok(context, rn_shallow_add_hull(sim, &hull));
        assert_near(get_hull(sim, 0).keel, expected, tolerance);
        rn_sim_destroy(sim);
    }
}

static void test_hull_inside_solid_cells_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.solids = (RnShapes){&BUILDING, 1};
    assert_hull_is_rejected(context, def, make_box_hull(9, 10, -0.5, CAR, 500),
                            "starts inside solid cells at (9, 10)");
    assert_hull_is_rejected(context, def, make_box_hull(16.5, 10, -0.5, CAR, 500),
                            "starts inside solid cells at (14.5, 9)");
    assert_default_keel(context, def, make_box_hull(17.9, 10, NAN, CAR, 500), -0.5, 1e-5);

    float *nodata = allocate_for_test(CELLS, sizeof *nodata);
    nodata[40 * SIDE + 40] = 1;
    def.nodata = nodata;
    assert_hull_is_rejected(context, def, make_box_hull(20.25, 20.25, NAN, CAR, 500),
                            "starts inside NODATA cells");
}

// The first hull is moved into a building, and a written mask covers the second.
static void test_hull_inside_solid_cells_rests_on_the_bed(void **state) {
    RnContext *context = get_test_context(state);
    const RnHull hulls[] = {make_box_hull(20, 4, -0.5, CAR, 500),
                            make_box_hull(12, 20, -0.5, CAR, 500)};
    RnShallowDef def = make_pool_def(1, hulls, COUNT(hulls));
    def.solids = (RnShapes){&BUILDING, 1};
    RnSim *sim = create_shallow(context, &def);
    assert_ok(
        context,
        rn_set_body(sim, 0, &(RnBodyState){.position = {9, 10}, .orientation = {0, 0, 0, 1}}));
    float *mask = allocate_for_test(CELLS, sizeof *mask);
    for (int cell = 0; cell < CELLS; cell++)
        mask[cell] = cell % SIDE >= 8 && cell % SIDE < 32 && cell / SIDE >= 8 ? 1 : 0;
    assert_ok(context, rn_write_field(sim, "solid", mask, CELLS));
    advance_by(sim, 2);
    for (int k = 0; k < COUNT(hulls); k++)
        assert_near(get_hull(sim, k).keel, -1, 0.01);
    rn_sim_destroy(sim);
}

// The NODATA cells have a bed of 100 m, which must not lift the hull.
static void test_hull_inside_nodata_keeps_its_elevation(void **state) {
    RnContext *context = get_test_context(state);
    float *nodata = allocate_for_test(CELLS, sizeof *nodata),
          *bed = allocate_for_test(CELLS, sizeof *bed);
    for (int cell = 0; cell < CELLS; cell++) {
        nodata[cell] = cell % SIDE < 24 && cell / SIDE < 24 ? 1 : 0;
        bed[cell] = nodata[cell] != 0 ? 100 : -1;
    }
    for (int is_box = 0; is_box < 2; is_box++) {
        RnHull hull = make_box_hull(18, 18, -0.5, CAR, 500);
        hull.shape = is_box ? RN_HULL_BOX : RN_HULL_HALF_ELLIPSOID;
        RnShallowDef def = make_pool_def(1, &hull, 1);
        def.bed = (RnFieldValue){.values = bed, .count = CELLS, .shape = {SIDE, SIDE}};
        def.nodata = nodata;
        RnSim *sim = create_shallow(context, &def);
        assert_ok(
            context,
            rn_set_body(sim, 0, &(RnBodyState){.position = {6, 6}, .orientation = {0, 0, 0, 1}}));
        const double keel = get_hull(sim, 0).keel;
        advance_by(sim, 5);
        assert_near(get_hull(sim, 0).keel, keel, 1e-3);
        rn_sim_destroy(sim);
    }
}

static void test_invalid_keel_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    const RnShallowDef def = make_pool_def(-50, nullptr, 0);
    assert_hull_is_rejected(context, def, make_box_hull(12, 12, 0, CAR, 500),
                            "starts 50 m below the bed, whose elevation at (10, 11) is 50 m");
    assert_hull_is_rejected(context, def, make_box_hull(12, 12, 49.4, CAR, 500), "below the bed");
    assert_default_keel(context, def, make_box_hull(12, 12, 49.6, CAR, 500), 49.6, 1e-5);
    RnHull hull = make_box_hull(12, 12, NAN, CAR, 0);
    assert_hull_is_rejected(context, def, hull, "\"keel\" of \"hulls.0\" must be given");
    hull.dynamics = (RnDynamics){.density = 500, .has_center_of_mass = true};
    assert_hull_is_rejected(context, def, hull, "its \"keel\" must be given");
}

static void test_default_keel_is_on_the_bed_or_at_the_draft(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_pool_def(-1200, nullptr, 0);
    def.initial_level.constant = 1200.5;
    make_periodic(&def);
    assert_default_keel(context, def, make_box_hull(12, 0.2, NAN, CAR, 300), 1200.2, 1e-4);
    assert_default_keel(context, def, make_box_hull(12, 12, NAN, CAR, 700), 1200, 1e-4);

    // The cap of an ellipsoid holds the fraction f^2 (3 - f) / 2 of its lower half.
    def = make_pool_def(3, nullptr, 0);
    def.patches = (RnPatches){&(RnPatch){BUILDING, 2}, 1};
    RnHull hull = make_box_hull(10, 10, NAN, CAR, 1000 * 0.4 * 0.4 * 2.6 / 2);
    hull.shape = RN_HULL_HALF_ELLIPSOID;
    assert_default_keel(context, def, hull, 2 - 0.4, 0.002);
    assert_default_keel(context, def, make_box_hull(10, 10, NAN, CAR, 2000), -3, 1e-5);

    // An upright box touches a slope with its uphill edge, and a pitched one with its bottom.
    def = make_pool_def(-10, nullptr, 0);
    def.terrain.slope[0] = -0.2;
    hull = make_box_hull(12, 12, NAN, CAR, 500);
    assert_default_keel(context, def, hull, 10 - 0.2 * 10, 1e-5);
    hull.pitch = atan(0.2);
    assert_default_keel(context, def, hull, 10 - 0.2 * 12 + 0.5 / cos(hull.pitch) - 0.5, 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_hull_inside_solid_cells_is_rejected),
                                       ON_BOTH(test_hull_inside_solid_cells_rests_on_the_bed),
                                       ON_CPU(test_hull_inside_nodata_keeps_its_elevation),
                                       ON_CPU(test_invalid_keel_is_rejected),
                                       ON_BOTH(test_default_keel_is_on_the_bed_or_at_the_draft)};
    return RUN_TESTS(tests);
}
