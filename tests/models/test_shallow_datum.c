// Elevations are stored from a datum: depths do not depend on the altitude, and every interface
// still has absolute elevations.
#include "support/shallow.h"

// No multiple of a datum, and no f32 number.
static constexpr double ALTITUDE = 4012.3457;

static double get_bed(int i, int j) {
    return 0.013 * i + 0.2 * sin(0.3 * i) * cos(0.2 * j);
}

// A beach with a tide, a reservoir that collapses, and a moving hull.
static RnSim *create_beach(RnContext *context, double altitude, bool is_flowing) {
    RnShallowDef def = make_basin_def(altitude + 0.5);
    def.bed.constant = altitude;
    def.terrain = (RnTerrain){.slope = {0.03, 0}, .hills = 0.1, .hill_size = 6, .valley_width = 1};
    def.manning = 0.03;
    const RnPatch patch = {{RN_SHAPE_CIRCLE, .center = {6, 6}, .radius = 3}, altitude + 0.55};
    const RnHull hull = {{6, 16}, altitude + 0.45, 4, 2, 1, .velocity = {0.2, 0}, .drag = NAN};
    if (is_flowing) {
        def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value.constant = altitude + 0.5,
                                              .amplitude = 0.02, .period = 8};
        def.patches = (RnPatches){&patch, 1};
        def.hulls = (RnHulls){&hull, 1};
    }
    return create_shallow(context, &def);
}

static void test_depths_do_not_depend_on_altitude(void **state) {
    RnContext *context = get_test_context(state);
    const double altitudes[] = {4000, ALTITUDE, -430.1};
    for (int is_flowing = 0; is_flowing < 2; is_flowing++) {
        RnSim *low = create_beach(context, 0, is_flowing);
        advance_by(low, 2);
        assert_int_equal(get_diagnostic(low, "max_speed") > 0.05, is_flowing);
        for (int k = 0; k < COUNT(altitudes); k++) {
            RnSim *high = create_beach(context, altitudes[k], is_flowing);
            advance_by(high, 2);
            assert_below(
                compute_max_difference(read_plane(low, "depth", 0), read_plane(high, "depth", 0)),
                1e-5);
            assert_near(get_diagnostic(high, "max_level") - altitudes[k],
                        get_diagnostic(low, "max_level"), 1e-5);
            RnLoad loads[2] = {{.level = 0}, {.level = altitudes[k]}};
            assert_ok(context, rn_loads(low, &loads[0], is_flowing));
            assert_ok(context, rn_loads(high, &loads[1], is_flowing));
            assert_near(loads[1].level - altitudes[k], loads[0].level, 1e-5);
            rn_sim_destroy(high);
        }
        rn_sim_destroy(low);
    }
}

static void test_fields_have_absolute_elevations(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(4001);
    def.bed.constant = 4000;
    RnSim *sim = create_shallow(context, &def);
    float *bed = allocate_for_test(CELLS, sizeof *bed), level;
    for (int cell = 0; cell < CELLS; cell++)
        bed[cell] = (float)(4000 + get_bed(cell % SIDE, cell / SIDE));
    assert_ok(context, rn_write_field(sim, "bed", bed, CELLS));
    RnFieldView views[2];
    assert_ok(context, rn_view_field(sim, "bed", &views[0]));
    assert_ok(context, rn_view_field(sim, "level", &views[1]));
    const Plane beds = read_plane(sim, "bed", 0), levels = read_plane(sim, "level", 0);
    for (int cell = 0; cell < CELLS; cell++) {
        assert_true(beds.values[cell] == bed[cell] && levels.values[cell] == bed[cell] + 1);
        for (int k = 0; k < 2 && *state == &cpu_backend; k++)
            assert_true(views[k].values[cell / SIDE * views[k].strides[0] + cell % SIDE] ==
                        bed[cell] + (float)k);
    }
    assert_ok(context, rn_sample(sim, &(RnSamples){.fields = (const char *[]){"level"},
                                                   .field_count = 1,
                                                   .points = (double[]){0.25, 0.25},
                                                   .point_count = 1,
                                                   .values = &level}));
    assert_true(level == 4001);
    rn_sim_destroy(sim);
}

static void test_checkpoint_keeps_its_datum(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *high = create_beach(context, ALTITUDE, false), *low = create_beach(context, 0, false);
    size_t size;
    assert_ok(context, rn_snapshot_size(high, &size));
    void *bytes = allocate_for_test(size, 1);
    assert_ok(context, rn_snapshot(high, bytes, size));
    assert_ok(context, rn_restore(low, bytes, size));
    assert_int_equal(get_state_hash(low), get_state_hash(high));
    assert_near(get_diagnostic(low, "max_level"), ALTITUDE + 0.5, 1e-5);
    rn_sim_destroy(high);
    rn_sim_destroy(low);
}

static void test_f64_array_keeps_its_precision(void **state) {
    RnContext *context = get_test_context(state);
    double *bed = allocate_for_test(CELLS, sizeof *bed);
    for (int cell = 0; cell < CELLS; cell++)
        bed[cell] = ALTITUDE + get_bed(cell % SIDE, cell / SIDE);
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    const char *const keys[][2] = {{"model", "shallow"},     {"domain.size.0", "24"},
                                   {"domain.size.1", "24"},  {"domain.cells.0", "48"},
                                   {"domain.cells.1", "48"}, {"initial.level", "4013.5"}};
    for (int k = 0; k < COUNT(keys); k++)
        assert_ok(context, rn_scene_set(scene, keys[k][0], keys[k][1]));
    assert_ok(context, rn_scene_put_array(
                           scene, "bed",
                           &(RnLoadedArray){.precise = bed, .rank = 2, .shape = {SIDE, SIDE}}));
    RnSim *sim;
    assert_ok(context, rn_scene_start(scene, &(RnPlan){}, &sim));
    const Plane depth = read_plane(sim, "depth", 0);
    for (int cell = 0; cell < CELLS; cell++)
        assert_near(depth.values[cell], 4013.5 - bed[cell], 2e-6);
    rn_sim_destroy(sim);
    rn_scene_destroy(scene);
}

static void test_offset_is_rejected_unless_values_are_elevations(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(NAN);
    def.initial_depth = (RnFieldValue){
        .values = allocate_for_test(CELLS, sizeof(float)), .count = CELLS, .offset = 1};
    RnSim *sim;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "\"initial.depth\" has values offset by 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_depths_do_not_depend_on_altitude),
        ON_BOTH(test_fields_have_absolute_elevations), ON_CPU(test_checkpoint_keeps_its_datum),
        ON_CPU(test_f64_array_keeps_its_precision),
        ON_CPU(test_offset_is_rejected_unless_values_are_elevations)};
    return RUN_TESTS(tests);
}
