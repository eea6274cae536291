// Scenes from keys and from YAML, and the errors that they give.
#include "support/fixture.h"

#include "io/yaml_read.h"

#define FLOW "model: flow\nboundary: periodic\ndomain: {size: [2, 1], cells: [16, 16]}\n"

#define SHALLOW "model: shallow\ndomain: {size: [8, 8], cells: [8, 8]}\n"

#define LIQUID "model: liquid\ndomain: {size: [8, 8, 4], cells: [8, 8, 4]}\n"
#define FILLED_LIQUID LIQUID "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [4, 4, 4]}]}\n"

static RnStatus start_yaml(RnContext *context, const char *text, RnPlan *plan, RnSim **sim) {
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    RnStatus status = rn_read_yaml(context, scene, "", text, strlen(text), "s.yaml");
    if (status == RN_OK)
        status = rn_scene_start(scene, plan, sim);
    rn_scene_destroy(scene);
    return status;
}

static uint64_t advance_and_hash(RnSim *sim) {
    assert_int_equal(rn_advance(sim, 0.1, nullptr), RN_OK);
    const uint64_t hash = get_state_hash(sim);
    rn_sim_destroy(sim);
    return hash;
}

static uint64_t run_and_hash_yaml(RnContext *context, const char *text) {
    RnSim *sim = nullptr;
    assert_ok(context, start_yaml(context, text, nullptr, &sim));
    return advance_and_hash(sim);
}

static void test_scene_errors_give_location_and_cause(void **state) {
    static const char *const cases[][2] = {
        {FLOW "fluid:\n  densty: 2",
         "s.yaml:5:3: unknown key \"densty\" in \"fluid\" (did you mean \"density\"?)"},
        {FLOW "viscosity: 2",
         "s.yaml:4:1: unknown key \"viscosity\" (did you mean \"fluid.kinematic_viscosity\"?)"},
        {"modle: flow", "s.yaml:1:1: unknown key \"modle\" (did you mean \"model\"?)"},
        {"model: flwo",
         "s.yaml:1:1: unknown value \"flwo\" for \"model\" (did you mean \"flow\"?)"},
        {FLOW "advection: semi_lagrangian", "did you mean \"semi-lagrangian\""},
        {FLOW "damping: fast", "s.yaml:4:1: \"damping\" must be a number, not \"fast\""},
        {FLOW "damping: 0,5", "decimals with a point"},
        {FLOW "damping: ''", "must be a number, not \"\""},
        {FLOW "damping: .nan", "s.yaml:4:1: \"damping\" must be a finite number"},
        {FLOW "damping: 1e999", "must be a finite number"},
        {FLOW "damping: [1]", "must be a scalar, not a list"},
        {FLOW "time: 4", "\"time\" must be a map"},
        {FLOW "time: {step: 0}", "s.yaml:4:8: \"time.step\" must be at least"},
        {FLOW "time: {step: 1}\ndamping: 2",
         "s.yaml:4:8: \"time.step\" is 1 s, expected at most 0.6 s"},
        {FLOW "seed: 12345", "16 hexadecimal digits"},
        {FLOW "version: 2", "\"version\" must be at most 1"},
        {FLOW "model: flow", "s.yaml:4:1: duplicate key: model"},
        {FLOW "dye: {cells: [8.5, 8]}", "s.yaml:4:15: \"dye.cells\" must be a whole number"},
        {FLOW "dye: {fade: 1}", "needs a dye grid"},
        {FLOW "forcing: {modes: [[0, 0]]}", "s.yaml:4:11: \"forcing.modes\" cannot have"},
        {FLOW "output: {images: [vorticty]}",
         "s.yaml:4:19: this simulation has no picture \"vorticty\" (did you mean \"vorticity\"?)"},
        {FLOW "output: {ranges: {speed: -1}}", "must be above 0"},
        {FLOW "output: {every: 1e-12}\ntime: {end: 1}", "outputs; the limit"},
        {FLOW "probes: [{name: a, at: [2.1, 0]}]", "\"a\" is outside the domain"},
        {FLOW "probes: [{name: a, ta: [0, 0]}]", "unknown key \"ta\" in \"probes.0\""},
        {FLOW "probes: [{name: a, at: [0, 0]}, {at: [1, 1]}]", "\"probes.1\" requires \"name\""},
        {SHALLOW "rain: 1", "did you mean \"rain_mm_per_hour\""},
        {SHALLOW "depth: 1", "did you mean \"initial.depth\""},
        {FILLED_LIQUID "density: 1", "did you mean \"fluid.density\""},
        {SHALLOW "initial: {speed: 1}", "(expected one of: level, depth"},
        {FLOW "probes: [{name: a, at: [0, 0]}, {name: a, at: [1, 1]}]", "two probes"},
        {"model: flow\ndomain: {size: [2, -1], cells: [16, 16]}",
         "s.yaml:2:20: \"domain.size\" must be at least"},
        {"model: flow\ndomain: {size: [2, 1], cells: [16, 16, 16]}", "a list of 2 numbers, not 3"},
        {"model: flow\ndomain: {size: [2, 1]}", "s.yaml:2:1: \"domain.cells\" is required"},

        {"model: flow\ndomain:\n\tsize: [2, 1]",
         "s.yaml:3:1: found character that cannot start any token (YAML is indented"},
        {"model: flow\ndomain: {size: [2, 1}", "s.yaml:2:"},
        {"model: flow\n# caf\xe9\n", "s.yaml:2:"},
        {FLOW "---\nmodel: flow", "a second YAML document"},
        {SHALLOW "solids: [{shape: circle, center: [1, 1], raduis: 1}]",
         "s.yaml:3:42: unknown key \"raduis\" in \"solids.0\" (did you mean \"radius\"?)"},
        {SHALLOW "solids: [{shape: circle, center: [1, 1]}]",
         "s.yaml:3:10: \"solids.0.radius\" is missing or 0, expected a positive radius"},
        {SHALLOW "solids: [{shape: box, min: [1, 1]}]", "\"max\", which is missing or 0"},
        {SHALLOW "solids: [{shape: polygon, points: [[0, 0], [1, 1], [1, 0], [0, 1]]}]",
         "self-intersecting"},
        {SHALLOW "boundary: {x_min: periodic}", "\"boundary.x_max\" must be too"},
        {SHALLOW "boundary: {x_min: level}", "needs a \"value\""},
        {SHALLOW "boundary: {x_min: {type: level, value: {table: [[1, 0], [0, 1]]}}}",
         "the time 0 at row index 1 after 1"},
        {SHALLOW "initial: {depth: -1}", "at least 0"},
        {SHALLOW "initial: {depth: 1, level: 1}", "are both set"},
        {SHALLOW "initial: {depth: 4}\ntime: {step: 0.1}", "expected at most 0.0914"},
        {SHALLOW "sources: [{center: [9, 1], discharge: 1}]", "outside the domain"},
        {SHALLOW "dye: {cells: [8, 8]}", "unknown key \"dye\""},
        {"model: liquid\ndomain: {size: [8, 8], cells: [8, 8]}", "a list of 3 numbers, not 2"},
        {FILLED_LIQUID "adaptivity: {regions: [{shape: box}]}", "adaptivity.regions.0"},
        {FILLED_LIQUID "adaptive: 2", "unknown value \"2\" for \"adaptive\""},
        {FILLED_LIQUID "boundary: {z_max: periodic}",
         "unknown value \"periodic\" for \"boundary.z_max\""},
        {FILLED_LIQUID "boundary: {z_max: {type: wall, value: 1}}", "unknown key \"value\""},
        {FILLED_LIQUID "time: {courant: 9}", "must be at most 8"},
        {FILLED_LIQUID "particles_per_cell: 65", "must be at most 64"},
        {FILLED_LIQUID "solids: [{shape: circle}]", "unknown value \"circle\" for \"shape\""},
        {FILLED_LIQUID "solids: [{shape: box, path: {table: [[0, 1, 2]]}}]",
         "row index 0 of the table \"path\" must be a list of the time and 3 values"},
        {FILLED_LIQUID "inlets: [{center: [1, 1, 1], radius: 1}]", "requires \"velocity\""},
        {FILLED_LIQUID "probes: [{name: a, at: [1, 5]}]", "spans 0 .. 8 by 0 .. 8 by 0 .. 4"},
        {FILLED_LIQUID "probes: [{name: a, at: [1]}]", "a list of 3 numbers, not 1"},
        {FILLED_LIQUID "output: {fields: [postion]}", "did you mean \"position\""},
        {FILLED_LIQUID "output: {mesh: stl}", "unknown value \"stl\" for \"output.mesh\""},
        {"model:\u00a0liquid\ntime: {end: 1}", "the non-breaking space"},
        {"```yaml\nmodel: flow", "Markdown"},
        {"{\n  // a note\n  \"model\": \"flow\"}", "a comment starts with #"},
        {"# nothing\n", "the document is empty"},
        {"- flow", "the root of a scene must be a map"},
        {"a: [[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]", "nested too deeply"},
        {"a: &a [*a]", "nested too deeply"},
        {"a: &a {<<: *a}", "nested too deeply"},
        {"a: {<<: 1}", "the alias of a map"},
        {"a: &a {b: 1}\nc: {<<: *a, b: null}", "cannot remove a merged key"},
        {"a: &a [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]\nb: &b "
         "[*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
         "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: "
         "[*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c]",
         "50000"},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnSim *sim = nullptr;
        assert_error(context, start_yaml(context, cases[k][0], nullptr, &sim), RN_INVALID,
                     cases[k][1]);
    }
}

static void test_yaml_merge_prefers_explicit_then_earlier_keys(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    assert_ok(context, rn_scene_set_yaml(context, scene, "",
                                         "a: &a {x: 1, y: 2}\nb: &b {<<: *a, y: 3, z: 4}\n"
                                         "c: {<<: [*b, {z: 5, w: 6}], x: 7}",
                                         "test"));
    static const char *const values[][2] = {{"c.x", "7"}, {"c.y", "3"}, {"c.z", "4"}, {"c.w", "6"}};
    for (int k = 0; k < COUNT(values); k++)
        assert_string_equal(rn_scene_find(scene, values[k][0])->text, values[k][1]);
    assert_int_equal(rn_scene_find(scene, "c")->count, COUNT(values));
    rn_scene_destroy(scene);
}

static void test_equivalent_liquid_scenes_match_definition(void **state) {
    RnContext *context = get_test_context(state);
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.size[axis] = def.cells[axis] = axis < 2 ? 8 : 4;
        def.boundary[axis] = def.boundary[3 + axis] = RN_BOUNDARY_OPEN;
    }
    def.liquid = (RnPuddles){&(RnPuddle){.form = {RN_FORM_BOX, .max = {4, 4, 4}}}, 1};
    RnSim *sim = nullptr;
    assert_ok(context, rn_liquid_create(context, &def, &sim));
    const uint64_t expected_hash = advance_and_hash(sim);
    static const char *const spellings[] = {
        FILLED_LIQUID "boundary: open\nadaptive: false\ngravity: [0, -9.81, 0]", FILLED_LIQUID
        "boundary: {x_min: &o {type: open}, x_max: *o, y_min: *o, y_max: open, z_min: open, "
        "z_max: *o}\nadaptive: off\ngravity: 9.81"};
    for (int k = 0; k < COUNT(spellings); k++)
        assert_int_equal(run_and_hash_yaml(context, spellings[k]), expected_hash);
    assert_int_not_equal(run_and_hash_yaml(context, FILLED_LIQUID), expected_hash);
}

static void test_equivalent_yaml_gives_same_state(void **state) {
    RnContext *context = get_test_context(state);
    const uint64_t expected_hash =
        run_and_hash_yaml(context, FLOW "damping: 0.25\ninitial: {u: 1}");
    static const char *const spellings[] = {
        "\xef\xbb\xbfmodel: flow\r\nboundary: periodic\r\ndomain:\r\n  size: [2, 1]\r\n  cells: "
        "[16, 16]\r\ndamping: 0.25\r\ninitial:\r\n  u: 1\r\n",
        "---\n" FLOW
        "damping: 2.5E-01   # per second\ninitial.u: +1.\noutput:\nprobes:\nseed: null\n...\n",
        FLOW "damping: 1/4\ninitial: {u: '1'}\nseed: 0000000000000000\ngravity: [0, -9.81]",
        "{\"model\": \"Flow\", \"damping\": 0.25, \"initial\": {\"u\": 1},\n\t\"domain\": "
        "{\"size\": [2, 1], \"cells\": [16.0, 16]},\n"
        "\t\"boundary\": {\"x_min\": &p {\"type\": \"periodic\"}, \"x_max\": *p, \"y_min\": *p, "
        "\"y_max\": \"periodic\"}}",
    };
    for (int k = 0; k < COUNT(spellings); k++)
        assert_int_equal(run_and_hash_yaml(context, spellings[k]), expected_hash);
    assert_int_not_equal(run_and_hash_yaml(context, FLOW "damping: 0.26\ninitial: {u: 1}"),
                         expected_hash);
}

static void test_built_in_scene_matches_definition(void **state) {
    RnContext *context = get_test_context(state);
    const int grids[][2] = {{64, 384}, {128, 512}, {256, 1024}};
    for (int k = 0; k < COUNT(grids); k++) {
        RnFlowDef def = make_undertow_def(grids[k][0], grids[k][0], grids[k][1] / grids[k][0]);
        def.dye.sharpening = 0.6;
        def.dye.bands[0] = 3;
        def.dye.bands[1] = -2;
        RnSim *sim = nullptr;
        RnPlan plan = {0};
        assert_ok(context, start_yaml(context, rn_built_in_scene(k)->yaml, &plan, &sim));
        assert_near(plan.end / plan.step, 720, 1e-9);
        assert_below((double)plan.memory_bytes, 41 << 20);
        assert_int_equal(advance_and_hash(sim), advance_and_hash(create_flow(context, &def)));
    }
}

static void test_paths_address_list_items_by_index_and_name(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, rn_scene_load(context, "undertow-low", &scene));
    assert_ok(context,
              rn_scene_set_yaml(context, scene, "probes", "[{name: wake, at: [1, 0.5]}]", "test"));
    assert_ok(context,
              rn_scene_set_yaml(context, scene, "probes.1", "{name: far, at: [2, 1]}", "test"));
    assert_ok(context, rn_scene_set(scene, "probes.wake.at.0", "0.25"));
    assert_ok(context, rn_scene_set_yaml(context, scene, "time.step", "null", "test"));
    assert_error(context, rn_scene_set(scene, "probes.near.at.0", "1"), RN_INVALID,
                 "none has the index or name \"near\"");
    assert_error(context, rn_scene_set(scene, "damping.x", "1"), RN_INVALID, "is the scalar");
    assert_error(context, rn_scene_set_yaml(context, scene, "domain", "{size: 1, size: 2}", "test"),
                 RN_INVALID, "duplicate key");

    RnPlan plan;
    assert_ok(context, rn_scene_check(scene, &plan));
    const double points[] = {0.25, 0.5, 2, 1};
    assert_int_equal(plan.probes.names.count, 2);
    assert_memory_equal(plan.probes.points, points, sizeof points);
    assert_true(plan.step == 0 && plan.cells[0] == 64);
    assert_string_equal(rn_scene_find(scene, "fluid.density")->text, "1");
    rn_scene_destroy(scene);
}

static void test_borrowed_array_is_not_copied(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    assert_ok(context, rn_read_yaml(context, scene, "", SHALLOW, strlen(SHALLOW), "s.yaml"));
    const float bed[64] = {0};
    RnLoadedArray array = {.values = bed, .rank = 2, .shape = {0, 8}};
    assert_error(context, rn_scene_put_array(scene, "bed", &array), RN_INVALID, "empty");
    array.shape[0] = 4;
    assert_ok(context, rn_scene_put_array(scene, "bed", &array));
    assert_error(context, rn_scene_check(scene, nullptr), RN_INVALID, "[8, 8], not [4, 8]");
    array.shape[0] = 8;
    assert_ok(context, rn_scene_put_array(scene, "bed", &array));
    assert_ok(context, rn_scene_check(scene, nullptr));
    assert_ptr_equal(((const RnShallowDef *)rn_scene_definition(scene))->bed.values, bed);
    rn_scene_destroy(scene);
}

static RnScene *create_scene(RnContext *context, const char *text) {
    RnScene *scene;
    assert_ok(context, rn_scene_create(context, &scene));
    assert_ok(context, rn_read_yaml(context, scene, "", text, strlen(text), "s.yaml"));
    return scene;
}

static void test_get_model_validates_only_the_model_key(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene = create_scene(context, "model: shallow\nunknown_key: 1");
    const char *name;
    assert_ok(context, rn_scene_get_model(scene, &name));
    assert_string_equal(name, "shallow");
    assert_int_equal(rn_scene_get_model(scene, nullptr), RN_INVALID);
    assert_int_equal(rn_scene_get_model(nullptr, &name), RN_INVALID);
    assert_ok(context, rn_scene_set(scene, "model", "flwo"));
    assert_error(context, rn_scene_get_model(scene, &name), RN_INVALID, "did you mean \"flow\"");
    assert_ok(context, rn_scene_put(scene, "model", RN_NODE_NOTHING, nullptr, nullptr));
    assert_error(context, rn_scene_get_model(scene, &name), RN_INVALID, "\"model\" is required");
    rn_scene_destroy(scene);
}

#define CIRCLE "{shape: circle, center: [1, 0.5], radius: 0.3}"

static void test_added_solid_covers_same_cells_as_initial_solid(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = nullptr, *expected_sim = nullptr;
    RnScene *scene = create_scene(context, FLOW "solids: [" CIRCLE "]");
    assert_ok(context, rn_scene_start(scene, nullptr, &expected_sim));
    const void *definition = rn_scene_definition(scene);
    assert_ok(context, start_yaml(context, FLOW, nullptr, &sim));
    assert_ok(context, rn_scene_add_solid(scene, sim));
    assert_ptr_equal(rn_scene_definition(scene), definition);

    float solid[16 * 16], expected[16 * 16];
    assert_ok(context, rn_read_field(sim, "solid", solid, COUNT(solid)));
    assert_ok(context, rn_read_field(expected_sim, "solid", expected, COUNT(expected)));
    assert_true(solid[8 * 16 + 8] == 1 && solid[0] == 0);
    assert_memory_equal(solid, expected, sizeof solid);
    rn_scene_destroy(scene);
    rn_sim_destroy(sim);
    rn_sim_destroy(expected_sim);
}

static void test_add_solid_requires_one_valid_solid(void **state) {
    static const char *const cases[][2] = {
        {"{}", "\"solids\" is required"},
        {"solids: []", "has 0 items, expected 1"},
        {"solids: [" CIRCLE ", " CIRCLE "]", "has 2 items, expected 1"},
        {"solids: [{shape: circle, raduis: 1}]", "did you mean \"radius\""},
    };
    RnContext *context = get_test_context(state);
    RnSim *sim = nullptr;
    assert_ok(context, start_yaml(context, FLOW, nullptr, &sim));
    assert_int_equal(rn_scene_add_solid(nullptr, sim), RN_INVALID);
    for (int k = 0; k < COUNT(cases); k++) {
        RnScene *scene = create_scene(context, cases[k][0]);
        assert_error(context, rn_scene_add_solid(scene, sim), RN_INVALID, cases[k][1]);
        rn_scene_destroy(scene);
    }
    rn_sim_destroy(sim);

    RnScene *scene = create_scene(context, "solids: [" CIRCLE "]");
    assert_ok(context, start_yaml(context, SHALLOW, nullptr, &sim));
    assert_error(context, rn_scene_add_solid(scene, sim), RN_INVALID,
                 "rn_scene_add_solid: \"sim\" has the model \"shallow\"");
    rn_scene_destroy(scene);
    rn_sim_destroy(sim);
}

static void test_invalid_enumerator_error_lists_accepted_values(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = rn_shallow_defaults();
    def.size[0] = def.size[1] = def.cells[0] = def.cells[1] = 8;
    def.boundary[0].type = RN_BOUNDARY_INFLOW;
    assert_error(context, rn_shallow_create(context, &def, &(RnSim *){}), RN_INVALID,
                 "expected the enumerator for one of: wall, ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_get_model_validates_only_the_model_key),
        ON_CPU(test_added_solid_covers_same_cells_as_initial_solid),
        ON_CPU(test_add_solid_requires_one_valid_solid),
        ON_CPU(test_invalid_enumerator_error_lists_accepted_values),
        ON_CPU(test_scene_errors_give_location_and_cause),
        ON_CPU(test_yaml_merge_prefers_explicit_then_earlier_keys),
        ON_CPU(test_equivalent_liquid_scenes_match_definition),
        ON_CPU(test_equivalent_yaml_gives_same_state),
        ON_CPU(test_built_in_scene_matches_definition),
        ON_CPU(test_borrowed_array_is_not_copied),
        ON_CPU(test_paths_address_list_items_by_index_and_name),
    };
    return RUN_TESTS(tests);
}
