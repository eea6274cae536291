// Reading, setting and naming bodies, and their columns in a series, in every model.
#include "support/scenes.h"

#include "runnel/runner.h"

// Each scene has a static body "post", and then a dynamic one "crate" that falls freely at first.
typedef struct Model {
    const char *name, *scene;
    double center[3]; // of the crate
    double mass;
    RnStatus (*remove_body)(RnSim *sim, int index);
} Model;

static const Model MODELS[] = {
    {"flow",
     "domain: {size: [4, 4], cells: [32, 32]}\nsolids:\n"
     "- {name: post, shape: circle, center: [0.75, 1], radius: 0.3}\n"
     "- {name: crate, shape: box, min: [2, 2], max: [3, 2.5], density: 8, %s}",
     {2.5, 2.25, 0},
     4,
     rn_flow_remove_solid},
    {"shallow",
     "domain: {size: [8, 8], cells: [16, 16]}\ninitial: {depth: 1}\nhulls:\n"
     "- {name: post, center: [1.5, 2], keel: 0.8, length: 1, beam: 1, height: 1}\n"
     "- {name: crate, shape: box, center: [5, 4], keel: 2, length: 2, beam: 1, height: 1, "
     "density: 500, %s}",
     {5, 4, 2.5},
     1000,
     rn_shallow_remove_hull},
    {"liquid",
     "domain: {size: [4, 4, 2], cells: [16, 16, 8]}\n"
     "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [4, 1, 2]}]}\nsolids:\n"
     "- {name: post, shape: sphere, center: [0.75, 1, 1], radius: 0.4}\n"
     "- {name: crate, shape: box, min: [2, 2, 0.5], max: [3, 2.5, 1.5], density: 500, %s}",
     {2.5, 2.25, 1},
     250,
     rn_liquid_remove_solid},
};

enum { FLOW, SHALLOW, LIQUID };
enum { POST, CRATE, BODY_COUNT };

static RnSim *start_scene(RnContext *context, int model, const char *crate_keys) {
    return start_model(context, MODELS[model].name, MODELS[model].scene, crate_keys);
}

static RnBodyState read_body(RnContext *context, RnSim *sim, int index) {
    RnBodyState states[BODY_COUNT];
    assert_ok(context, rn_bodies(sim, states, BODY_COUNT));
    return states[index];
}

static void assert_vector_near(const double *actual, const double *expected, int count) {
    for (int k = 0; k < count; k++)
        assert_near(actual[k], expected[k], 1e-5);
}

static void test_initial_state_has_center_and_mass(void **state) {
    RnContext *context = get_test_context(state);
    for (int model = 0; model < COUNT(MODELS); model++) {
        RnSim *sim = start_scene(context, model, "");
        const RnBodyState crate = read_body(context, sim, CRATE);
        assert_vector_near(crate.position, MODELS[model].center, 3);
        assert_near(crate.mass, MODELS[model].mass, 1e-6);
        assert_true(crate.orientation[3] == 1 && read_body(context, sim, POST).mass == 0);
        rn_sim_destroy(sim);
    }
}

static void test_set_state_reads_back(void **state) {
    RnContext *context = get_test_context(state);
    for (int model = 0; model < COUNT(MODELS); model++) {
        RnSim *sim = start_scene(context, model, "");
        RnBodyState states[BODY_COUNT];
        run_to(sim, 0.02);
        assert_ok(context, rn_bodies(sim, states, BODY_COUNT));
        for (int body = 0; body < BODY_COUNT; body++) {
            states[body].position[1] += 0.25;
            memcpy(states[body].orientation, (double[]){0, 0, sin(0.2), cos(0.2)},
                   sizeof(double[4]));
            states[body].velocity[0] = 0.5;
            states[body].spin[2] = -1;
        }
        assert_ok(context, rn_set_bodies(sim, nullptr, states, BODY_COUNT));
        for (int body = 0; body < BODY_COUNT; body++) {
            const RnBodyState actual = read_body(context, sim, body);
            assert_vector_near(actual.position, states[body].position, 3);
            assert_vector_near(actual.rotation, (double[]){0, 0, 0.4}, 3);
            assert_vector_near(actual.velocity, states[body].velocity, 3);
            assert_vector_near(actual.spin, states[body].spin, 3);
            assert_vector_near(actual.impulse, (double[3]){}, 3);
        }
        run_to(sim, 0.12);
        assert_near(read_body(context, sim, POST).position[0], states[POST].position[0] + 0.05,
                    1e-3);
        rn_sim_destroy(sim);
    }
}

static void test_flow_body_keeps_whole_turns(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_scene(context, FLOW, "");
    RnBodyState crate = read_body(context, sim, CRATE);
    memcpy(crate.orientation, (double[]){0, 0, sin(7), cos(7)}, sizeof crate.orientation);
    crate.rotation[2] = 13;
    assert_ok(context, rn_set_body(sim, CRATE, &crate));
    assert_near(read_body(context, sim, CRATE).rotation[2], 14, 1e-5);
    rn_sim_destroy(sim);
}

static void test_hinged_body_is_set_by_its_center_of_mass(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_scene(context, FLOW, "pivot: [2, 2.25], locked_axes: [x, y], spin: 2");
    run_to(sim, 0.1);
    const RnBodyState before = read_body(context, sim, CRATE);
    assert_ok(context, rn_set_body(sim, CRATE, &before));
    const RnBodyState after = read_body(context, sim, CRATE);
    assert_below(0.1, fabs(before.velocity[1]));
    assert_vector_near(after.position, before.position, 3);
    assert_vector_near(after.velocity, before.velocity, 3);
    rn_sim_destroy(sim);
}

static void test_request_keeps_state_from_before_an_edit(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_scene(context, SHALLOW, "");
    RnBodyState states[BODY_COUNT];
    assert_ok(context, rn_request_bodies(sim, states, BODY_COUNT));
    assert_ok(context, rn_shallow_remove_hull(sim, POST));
    assert_ok(context, rn_wait(sim));
    assert_vector_near(states[CRATE].position, MODELS[SHALLOW].center, 3);
    assert_near(states[POST].position[0], 1.5, 1e-9);
    rn_sim_destroy(sim);
}

static void test_names_follow_removals_and_restores(void **state) {
    RnContext *context = get_test_context(state);
    for (int model = 0; model < COUNT(MODELS); model++) {
        RnSim *sim = start_scene(context, model, ""), *copy = start_scene(context, model, "");
        assert_ok(context, MODELS[model].remove_body(sim, POST));
        copy_state(sim, copy);
        const char *name;
        int index;
        assert_ok(context, rn_get_body_name(copy, 0, &name));
        assert_string_equal(name, "crate");
        assert_ok(context, rn_find_body(copy, "crate", &index));
        assert_int_equal(index, 0);
        assert_error(context, rn_find_body(copy, "crat", &index), RN_INVALID,
                     "no body is named \"crat\" (did you mean \"crate\"?)");
        assert_error(context, rn_get_body_name(copy, 1, &name), RN_INVALID, "\"index\" is 1");
        rn_sim_destroy(sim);
        rn_sim_destroy(copy);
    }
}

static void test_invalid_state_changes_no_body(void **state) {
    static const struct {
        size_t offset;
        double value;
        const char *message;
    } cases[] = {
        {offsetof(RnBodyState, position[1]), NAN, "body \"crate\", \"position[1]\" is nan"},
        {offsetof(RnBodyState, position[2]), 1, "\"position[2]\" is 1, expected 0 in the xy plane"},
        {offsetof(RnBodyState, orientation[3]), 0, "\"orientation\" has length 0"},
        {offsetof(RnBodyState, orientation[0]), 0.01, "\"orientation[0]\" is 0.01, expected 0"},
        {offsetof(RnBodyState, velocity[1]), INFINITY, "\"velocity[1]\" is inf"},
        {offsetof(RnBodyState, velocity[0]), 2, "expected 0 because of \"locked_axes\""},
        {offsetof(RnBodyState, spin[1]), 1, "\"spin[1]\" is 1, expected 0 in the xy plane"},
    };
    RnContext *context = get_test_context(state);
    RnSim *sim = start_scene(context, FLOW, "locked_axes: x");
    const uint64_t hash = get_state_hash(sim);
    RnBodyState states[BODY_COUNT];
    for (int k = 0; k < COUNT(cases); k++) {
        assert_ok(context, rn_bodies(sim, states, BODY_COUNT));
        states[POST].position[0] += 0.5;
        memcpy((char *)&states[CRATE] + cases[k].offset, &cases[k].value, sizeof(double));
        assert_error(context, rn_set_bodies(sim, nullptr, states, BODY_COUNT), RN_INVALID,
                     cases[k].message);
    }
    assert_ok(context, rn_bodies(sim, states, BODY_COUNT));
    assert_error(context, rn_bodies(sim, states, 1), RN_INVALID, "\"body_count\" is 1, expected 2");
    assert_error(context, rn_set_body(sim, 2, states), RN_INVALID, "rn_set_body: \"index\" is 2");
    assert_error(context, rn_set_body(sim, 0, nullptr), RN_INVALID, "\"state\" must not be NULL");
    assert_error(context, rn_set_bodies(sim, (int[]){1, 1}, states, 2), RN_INVALID, "has 1 twice");
    assert_error(context, rn_set_bodies(sim, nullptr, states, -1), RN_INVALID, "\"count\" is -1");
    assert_error(context, rn_sync_bodies(sim, nullptr, states, 2, 0), RN_INVALID,
                 "\"duration\" is 0");
    assert_error(context, rn_sync_bodies(sim, nullptr, states, 2, 0.1), RN_INVALID,
                 "\"ignores_contacts\" is false");
    assert_int_equal(get_state_hash(sim), hash);
    rn_sim_destroy(sim);
}

// Returns NaN if there is no such column.
static double find_value(const RnSeries *series, const double *row, const char *name) {
    const RnNames columns = rn_series_get_columns(series);
    for (int k = 0; k < columns.count; k++)
        if (strcmp(columns.names[k], name) == 0)
            return row[k];
    return NAN;
}

static void test_series_has_the_state_of_dynamic_bodies(void **state) {
    RnContext *context = get_test_context(state);
    for (int model = 0; model < COUNT(MODELS); model++) {
        RnSim *sim = start_scene(context, model, model == FLOW ? "spin: 1" : "spin: [0.5, 0, 1]");
        RnSeries *series;
        const RnNames names = {BODY_COUNT, (const char *[]){"post", "crate"}};
        assert_ok(context, rn_series_create(context, sim, (RnProbes){}, names, &series));
        double *row = allocate_for_test((size_t)rn_series_get_columns(series).count, sizeof *row);
        run_to(sim, 0.1);
        assert_ok(context, rn_series_measure(series, sim, row));
        const RnBodyState crate = read_body(context, sim, CRATE);
        assert_true(find_value(series, row, "crate.position_y") == crate.position[1]);
        assert_true(find_value(series, row, "crate.velocity_y") == crate.velocity[1]);
        assert_true(find_value(series, row, "crate.rotation_z") == crate.rotation[2]);
        assert_true(find_value(series, row, "crate.spin_z") == crate.spin[2]);
        assert_near(crate.rotation[2], 0.1, 0.02);
        assert_int_equal(isnan(find_value(series, row, "crate.position_z")) != 0, model == FLOW);
        assert_int_equal(isnan(find_value(series, row, "crate.rotation_x")) != 0, model == FLOW);
        assert_true(isnan(find_value(series, row, "post.position_x")));
        rn_series_destroy(series);
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_initial_state_has_center_and_mass),
        ON_CPU(test_set_state_reads_back),
        ON_CPU(test_flow_body_keeps_whole_turns),
        ON_CPU(test_hinged_body_is_set_by_its_center_of_mass),
        ON_BOTH(test_request_keeps_state_from_before_an_edit),
        ON_CPU(test_names_follow_removals_and_restores),
        ON_CPU(test_invalid_state_changes_no_body),
        ON_CPU(test_series_has_the_state_of_dynamic_bodies),
    };
    return RUN_TESTS(tests);
}
