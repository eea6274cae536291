// Adding, changing and removing hulls, and their snapshots.
#include "support/hulls.h"

static const double CRATE[3] = {3, 2, 1};

typedef struct Snapshot {
    void *bytes;
    size_t size;
} Snapshot;

static Snapshot take_snapshot(RnSim *sim) {
    Snapshot snapshot;
    assert_int_equal(rn_snapshot_size(sim, &snapshot.size), RN_OK);
    snapshot.bytes = allocate_for_test(snapshot.size, 1);
    assert_int_equal(rn_snapshot(sim, snapshot.bytes, snapshot.size), RN_OK);
    return snapshot;
}

// Restores `sim` into a new simulation of `def`, and advances both.
static void assert_resumes_exactly(RnContext *context, RnSim *sim, const RnShallowDef *def) {
    const Snapshot snapshot = take_snapshot(sim);
    RnSim *resumed = create_shallow(context, def);
    assert_ok(context, rn_restore(resumed, snapshot.bytes, snapshot.size));
    assert_int_equal(get_state_hash(resumed), get_state_hash(sim));
    advance_by(sim, 1);
    advance_by(resumed, 1);
    assert_int_equal(get_state_hash(resumed), get_state_hash(sim));
    rn_sim_destroy(resumed);
}

static const char *get_name(const RnSim *sim, int index) {
    const char *name = nullptr;
    assert_int_equal(rn_get_body_name(sim, index, &name), RN_OK);
    return name;
}

static void test_get_hull_returns_what_was_given(void **state) {
    RnHull given = make_box_hull(500010, 4000012, 1200.2, CRATE, 400);
    given.shape = RN_HULL_HALF_ELLIPSOID;
    given.heading = 9;
    given.pitch = -0.4;
    given.roll = 2.5;
    given.vertical_velocity = -1;
    given.spin[0] = 0.2;
    given.spin[2] = 0.1;
    given.turn_rate = 0.3;
    given.name = "dinghy";
    RnShallowDef def = make_pool_def(-1198, &given, 1);
    def.initial_level.constant = 1200;
    def.origin[0] = 500000;
    def.origin[1] = 4000000;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const RnHull hull = get_hull(sim, 0);
    const double actual[] = {hull.center[0],         hull.center[1], hull.keel,
                             hull.heading,           hull.pitch,     hull.roll,
                             hull.vertical_velocity, hull.spin[0],   hull.turn_rate},
                 expected[] = {500010, 4000012, 1200.2, 9, -0.4, 2.5, -1, 0.2, 0.4};
    for (int k = 0; k < COUNT(actual); k++)
        assert_near(actual[k], expected[k], 1e-5);
    assert_string_equal(get_name(sim, 0), "dinghy");
    rn_sim_destroy(sim);
}

// The definition has no hull, so the first one extends the fields of the roughness and the subgrid.
static void test_added_hull_floats_and_resumes(void **state) {
    RnContext *context = get_test_context(state);
    const size_t pixel_count = (size_t)4 * CELLS;
    float *bed = allocate_for_test(pixel_count, sizeof *bed);
    for (size_t k = 0; k < pixel_count; k++)
        bed[k] = -2 + 0.2f * (float)generate_noise();
    RnShallowDef def = make_basin_def(0);
    def.bed = (RnFieldValue){.values = bed, .count = pixel_count, .shape = {2 * SIDE, 2 * SIDE}};
    def.friction_zones = (RnFrictionZones){
        &(RnFrictionZone){{RN_SHAPE_CIRCLE, .center = {6, 6}, .radius = 5}, 0.05}, 1};
    def.damping = 0.5;
    RnSim *sim = create_shallow(context, &def);
    const uint64_t initial_hash = get_state_hash(sim);
    advance_by(sim, 0.5);
    const Plane old_bed = read_plane(sim, "bed", 0), old_manning = read_plane(sim, "manning", 0);
    const double volume = get_diagnostic(sim, "volume");
    const RnHull ferry = make_box_hull(5, 19, -0.2, CRATE, 0),
                 crate = make_box_hull(14, 9, 0.1, CRATE, 500);
    const uint64_t empty_hash = get_state_hash(sim);
    assert_ok(context, rn_shallow_add_hull(sim, &ferry));
    assert_int_not_equal(get_state_hash(sim), empty_hash);
    advance_by(sim, 0.2);
    assert_ok(context, rn_shallow_add_hull(sim, &crate));
    assert_below(compute_max_difference(old_bed, read_plane(sim, "bed", 0)), 1e-30);
    assert_below(compute_max_difference(old_manning, read_plane(sim, "manning", 0)), 1e-30);
    advance_by(sim, 0.5);
    assert_resumes_exactly(context, sim, &def);

    assert_ok(context, rn_shallow_remove_hull(sim, 0));
    assert_resumes_exactly(context, sim, &def);
    advance_by(sim, 25);
    assert_string_equal(get_name(sim, 0), "hull_1");
    assert_near(get_hull(sim, 0).keel, 3.0 / (24 * 24) - 0.5, 0.005);
    assert_near(get_diagnostic(sim, "volume") / volume, 1, 1e-6);

    assert_ok(context, rn_shallow_reset(sim, &def));
    assert_int_equal(get_state_hash(sim), initial_hash);
    rn_sim_destroy(sim);
}

static void test_removed_hull_leaves_no_pressure(void **state) {
    RnContext *context = get_test_context(state);
    const RnHull hulls[] = {make_box_hull(6, 6, -0.5, CRATE, 500),
                            make_box_hull(16, 16, -0.3, CRATE, 0)};
    RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    def.damping = 1.5;
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 1);
    assert_ok(context, rn_shallow_remove_hull(sim, 1));
    assert_ok(context, rn_shallow_remove_hull(sim, 0));
    assert_resumes_exactly(context, sim, &def);
    advance_by(sim, 25);
    assert_below(get_diagnostic(sim, "max_depth") - get_diagnostic(sim, "min_depth"), 1e-3);
    rn_sim_destroy(sim);
}

static void test_set_hull_changes_the_density_and_the_kind(void **state) {
    RnContext *context = get_test_context(state);
    const RnHull hulls[] = {make_box_hull(6, 6, -0.2, CRATE, 200),
                            make_box_hull(16, 16, -0.3, CRATE, 300)};
    RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    def.damping = 1;
    RnSim *sim = create_shallow(context, &def);
    RnHull loaded = get_hull(sim, 0);
    loaded.dynamics.density = 700;
    assert_ok(context, rn_shallow_set_hull(sim, 0, &loaded));
    assert_resumes_exactly(context, sim, &def);
    advance_by(sim, 12);
    assert_near(get_hull(sim, 0).keel, -0.695, 0.005);
    assert_near(get_hull(sim, 1).keel, -0.295, 0.005);

    const RnHull moored = make_box_hull(6, 6, -0.1, CRATE, 0);
    assert_ok(context, rn_shallow_set_hull(sim, 0, &moored));
    assert_resumes_exactly(context, sim, &def);
    assert_near(get_hull(sim, 0).keel, -0.1, 1e-12);
    rn_sim_destroy(sim);
}

static void test_set_body_moves_both_kinds_of_hull(void **state) {
    RnContext *context = get_test_context(state);
    const RnHull hulls[] = {make_box_hull(6, 6, -0.5, CRATE, 500),
                            make_box_hull(16, 16, -0.3, CRATE, 0)};
    const RnShallowDef def = make_pool_def(2, hulls, COUNT(hulls));
    RnSim *sim = create_shallow(context, &def);
    for (int k = 0; k < COUNT(hulls); k++) {
        const RnBodyState moved = {.position = {10, 5 + 10 * k, k ? -0.3 : 0},
                                   .orientation = {0, 0, sin(0.5), cos(0.5)},
                                   .velocity = {0.5}};
        assert_ok(context, rn_set_body(sim, k, &moved));
    }
    assert_resumes_exactly(context, sim, &def);
    for (int k = 0; k < COUNT(hulls); k++) {
        const RnHull hull = get_hull(sim, k);
        assert_near(hull.center[0], 10.5, k ? 1e-9 : 0.2);
        assert_near(hull.heading, 1, k ? 1e-9 : 0.1);
    }
    assert_error(context, rn_set_body(sim, 1, &(RnBodyState){.orientation = {0.6, 0, 0, 0.8}}),
                 RN_INVALID, "must stay upright");
    rn_sim_destroy(sim);
}

static RnShallowDef make_surge_def(RnHull hulls[3], RnDebrisGroup *debris) {
    static const RnPatch reservoir = {{RN_SHAPE_BOX, .min = {0, 0}, .max = {5, 24}}, 0.4};
    hulls[0] = make_box_hull(9, 0.4, -0.5, CRATE, 500);
    hulls[1] = make_box_hull(10, 16, -0.4, (double[]){5, 2, 1}, 200);
    hulls[1].shape = RN_HULL_HALF_ELLIPSOID;
    hulls[1].heading = 1;
    hulls[2] = make_box_hull(16, 11, -0.05, (double[]){0.4, 0.3, 0.1}, 500);
    *debris = (RnDebrisGroup){{RN_SHAPE_CIRCLE, .center = {12, 12}, .radius = 8},
                              100,
                              .response_time = 0.3,
                              .diffusivity = 0.01};
    RnShallowDef def = make_pool_def(2, hulls, 3);
    def.patches = (RnPatches){&reservoir, 1};
    def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_PERIODIC;
    def.debris = (RnDebrisGroups){debris, 1};
    return def;
}

static void test_hulls_and_debris_resume_exactly(void **state) {
    RnHull hulls[3];
    RnDebrisGroup debris;
    const RnShallowDef def = make_surge_def(hulls, &debris);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1.3);
    assert_resumes_exactly(get_test_context(state), sim, &def);
    rn_sim_destroy(sim);
}

static void test_gpu_agrees_with_cpu(void **state) {
    RnHull hulls[3];
    RnDebrisGroup debris;
    RnShallowDef def = make_surge_def(hulls, &debris);
    def.step = 0.04;
    RnBodyState bodies[2][3];
    float points[2][300];
    uint8_t pixels[2][96 * 96 * 4];
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        RnContext *context = is_gpu ? get_test_context(state) : get_context(RN_BACKEND_CPU);
        RnSim *sim = create_shallow(context, &def);
        advance_by(sim, 2.4);
        assert_ok(context, rn_bodies(sim, bodies[is_gpu], 3));
        assert_ok(context, rn_read_field(sim, "debris", points[is_gpu], 300));
        assert_ok(context, rn_render(sim, &(RnPicture){.field = "water",
                                                       .width = 96,
                                                       .height = 96,
                                                       .pixels = pixels[is_gpu]}));
        rn_sim_destroy(sim);
    }
    double body_error = 0, point_error = 0, pixel_error = 0;
    for (int k = 0; k < 9; k++)
        body_error =
            fmax(body_error,
                 fabs(bodies[0][k / 3].position[k % 3] - bodies[1][k / 3].position[k % 3]) +
                     fabs(bodies[0][k / 3].rotation[k % 3] - bodies[1][k / 3].rotation[k % 3]));
    for (int k = 0; k < 300; k++)
        point_error += fabsf(points[0][k] - points[1][k]) / 300;
    for (int k = 0; k < COUNT(pixels[0]); k++)
        pixel_error += abs(pixels[0][k] - pixels[1][k]) / (double)COUNT(pixels[0]);
    assert_below(0.3, bodies[0][0].position[0] - 9);
    assert_below(body_error, 1e-3);
    assert_below(point_error, 1e-4);
    assert_below(pixel_error, 0.05);
}

static void test_invalid_hulls_are_rejected_with_cause(void **state) {
    RnContext *context = get_test_context(state);
    RnHull first = make_box_hull(6, 6, -0.5, CRATE, 500);
    first.name = "crate";
    const RnShallowDef def = make_pool_def(2, &first, 1);
    RnSim *sim = create_shallow(context, &def);
    const uint64_t hash = get_state_hash(sim);
    const char *const messages[] = {"has a \"roll\" of 0.1 but is not dynamic",
                                    "already an item of \"hulls\" named \"crate\"",
                                    "the diagonal of the dynamic hull \"hulls.1\"",
                                    "the \"center_of_mass\" of \"hulls.1\" is",
                                    "is impossible",
                                    "crate"};
    RnHull hulls[COUNT(messages)];
    for (int k = 0; k < COUNT(hulls); k++)
        hulls[k] = make_box_hull(16, 16, -0.5, CRATE, k ? 500 : 0);
    hulls[0].roll = 0.1;
    hulls[1].name = "crate";
    hulls[2].length = 200;
    hulls[3].dynamics.has_center_of_mass = true;
    memcpy(hulls[4].dynamics.inertia, (double[]){1, 1, 5}, sizeof(double[3]));
    hulls[5].center[0] = hulls[5].center[1] = 6.2;
    for (int k = 0; k < COUNT(hulls); k++)
        assert_error(context, rn_shallow_add_hull(sim, &hulls[k]), RN_INVALID, messages[k]);
    assert_error(context, rn_shallow_set_hull(sim, 0, &hulls[4]), RN_INVALID, "is impossible");
    assert_error(context, rn_shallow_remove_hull(sim, 1), RN_INVALID, "index");
    assert_error(context, rn_shallow_steer_hull(sim, 0, NAN, 0), RN_INVALID, "thrust");
    assert_error(context, rn_shallow_float_hull(sim, 0, &(RnLoad){}, &(RnHelm){.draft = 0.5}, 0.1),
                 RN_INVALID, "use rn_shallow_steer_hull");
    assert_int_equal(get_state_hash(sim), hash);
    rn_sim_destroy(sim);
}

static void test_list_holds_its_maximum_of_hulls(void **state) {
    RnContext *context = get_test_context(state);
    const RnShallowDef def = make_pool_def(1, nullptr, 0);
    RnSim *sim = create_shallow(context, &def);
    RnHull crate = make_box_hull(0, 0, -0.1, (double[]){0.4, 0.4, 0.2}, 500);
    for (int k = 0; k < RN_MAX_HULLS; k++) {
        const int row = k / 32;
        crate.center[0] = 0.75 * (k % 32 + 0.5);
        crate.center[1] = 0.75 * (row + 0.5);
        assert_ok(context, rn_shallow_add_hull(sim, &crate));
    }
    assert_error(context, rn_shallow_add_hull(sim, &crate), RN_INVALID, "maximum");
    advance_by(sim, 8);
    RnLoad *loads = allocate_for_test(RN_MAX_HULLS, sizeof *loads);
    assert_ok(context, rn_loads(sim, loads, RN_MAX_HULLS));
    assert_near(loads[RN_MAX_HULLS - 1].level, RN_MAX_HULLS * 0.016 / (24 * 24), 0.002);
    assert_near(loads[RN_MAX_HULLS - 1].force[2] / (9810 * 0.016), 1, 0.01);
    rn_sim_destroy(sim);
}

static void test_kinematic_box_displaces_its_volume(void **state) {
    RnHull box = make_box_hull(12.1, 11.8, -0.2, (double[]){4, 3, 1}, 0);
    box.heading = 0.4;
    box.vertical_velocity = -0.02;
    RnShallowDef def = make_pool_def(2, &box, 1);
    def.damping = 1;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 15);
    RnLoad load;
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    assert_near(get_hull(sim, 0).keel, -0.5, 1e-9);
    assert_near(load.force[2] / (9810 * 12 * (load.level + 0.5)), 1, 0.02);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_get_hull_returns_what_was_given),
                                       ON_CPU(test_added_hull_floats_and_resumes),
                                       ON_CPU(test_removed_hull_leaves_no_pressure),
                                       ON_CPU(test_set_hull_changes_the_density_and_the_kind),
                                       ON_CPU(test_set_body_moves_both_kinds_of_hull),
                                       ON_BOTH(test_hulls_and_debris_resume_exactly),
                                       ON_GPU(test_gpu_agrees_with_cpu),
                                       ON_CPU(test_invalid_hulls_are_rejected_with_cause),
                                       ON_CPU_LONG(test_list_holds_its_maximum_of_hulls),
                                       ON_CPU(test_kinematic_box_displaces_its_volume)};
    return RUN_TESTS(tests);
}
