// The scene keys of dynamic bodies.
#include "support/fixture.h"

#include "io/yaml_read.h"

#define FLOW(keys)                                                                                 \
    "model: flow\ndomain: {size: [4, 4], cells: [16, 16]}\n"                                       \
    "solids: [{shape: circle, center: [2, 2], radius: 0.5, " keys "}]"
#define LIQUID(keys)                                                                               \
    "model: liquid\ndomain: {size: [4, 4, 4], cells: [8, 8, 8]}\n"                                 \
    "solids: [{shape: sphere, center: [2, 2, 2], radius: 1, " keys "}]\n"                          \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [4, 1, 4]}]}"
#define SHALLOW(keys)                                                                              \
    "model: shallow\ndomain: {size: [8, 8], cells: [8, 8]}\n"                                      \
    "hulls: [{center: [4, 4], keel: 1, length: 3, beam: 2, height: 1, " keys "}]\n"                \
    "initial: {depth: 2}"

static RnStatus check_yaml(RnContext *context, const char *text, RnScene **scene) {
    assert_ok(context, rn_scene_create(context, scene));
    assert_ok(context, rn_read_yaml(context, *scene, "", text, strlen(text), "s.yaml"));
    return rn_scene_check(*scene, nullptr);
}

static void test_liquid_solid_takes_every_key(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context,
              check_yaml(context,
                         LIQUID("density: 500, mass: 7, center_of_mass: [2, 1.5, 2.25], "
                                "inertia: [3, 4, 5], inertia_products: [0.1, -0.2, 0.3], "
                                "locked_axes: [z, rotation_x], spring: {stiffness: 8, damping: 2}, "
                                "friction: 0, restitution: 0.25, ignores_contacts: true"),
                         &scene));
    const RnLiquidDef *def = rn_scene_definition(scene);
    const RnDynamics *dynamics = &def->solids.items[0].dynamics;
    assert_true(dynamics->density == 500 && dynamics->mass == 7 && dynamics->has_center_of_mass);
    assert_memory_equal(dynamics->center_of_mass, ((double[]){2, 1.5, 2.25}), 3 * sizeof(double));
    assert_memory_equal(dynamics->inertia, ((double[]){3, 4, 5}), 3 * sizeof(double));
    assert_memory_equal(dynamics->inertia_products, ((double[]){0.1, -0.2, 0.3}),
                        3 * sizeof(double));
    assert_int_equal(dynamics->locked_axes, RN_LOCK_Z | RN_LOCK_ROTATION_X);
    assert_true(dynamics->spring.stiffness == 8 && dynamics->spring.damping == 2);
    assert_true(dynamics->has_friction && dynamics->friction == 0);
    assert_true(dynamics->restitution == 0.25 && dynamics->ignores_contacts);
    rn_scene_destroy(scene);
}

static void test_flow_solid_has_planar_inertia(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context, check_yaml(context,
                                  FLOW("name: disc, mass: 2, inertia: 0.5, locked_axes: x, "
                                       "center_of_mass: [2, 2.25]"),
                                  &scene));
    const RnSolid *solid = ((const RnFlowDef *)rn_scene_definition(scene))->solids.items;
    assert_string_equal(solid->name, "disc");
    assert_memory_equal(solid->dynamics.inertia, ((double[]){0, 0, 0.5}), 3 * sizeof(double));
    assert_true(solid->dynamics.center_of_mass[1] == 2.25 && !solid->dynamics.has_friction);
    assert_int_equal(solid->dynamics.locked_axes, RN_LOCK_X);
    rn_scene_destroy(scene);
}

static void test_one_inertia_applies_to_all_axes(void **state) {
    RnContext *context = get_test_context(state);
    RnScene *scene;
    assert_ok(context,
              check_yaml(context, SHALLOW("name: raft, density: 500, inertia: 900"), &scene));
    const RnHull *hull = ((const RnShallowDef *)rn_scene_definition(scene))->hulls.items;
    assert_string_equal(hull->name, "raft");
    assert_memory_equal(hull->dynamics.inertia, ((double[]){900, 900, 900}), 3 * sizeof(double));
    rn_scene_destroy(scene);
}

static void test_invalid_body_keys_give_location_and_cause(void **state) {
    static const char *const cases[][2] = {
        {FLOW("density: 0"), "s.yaml:3:55: \"density\" must be above 0, not 0"},
        {LIQUID("mass: -1"), "\"mass\" must be above 0, not -1"},
        {SHALLOW("mass: 1, inertia: 0"), "\"inertia\" must be above 0, not 0"},
        {LIQUID("mass: 1, inertia: [1, 1]"), "\"inertia\" must be a list of 3 numbers, not 2"},
        {FLOW("mass: 1, inertia: [1, 1, 1]"), "\"inertia\" must be a scalar, not a list"},
        {FLOW("mass: 1, locked_axes: [rotaton_z]"), "did you mean \"rotation_z\""},
        {FLOW("mass: 1, locked_axes: {x: true}"), "\"locked_axes\" must be a scalar, not a map"},
        {FLOW("mass: 1, spring: 4"), "\"spring\" must be a map with keys such as \"stiffness\""},
        {FLOW("mass: 1, spring: {stifness: 4}"), "did you mean \"stiffness\""},
        {FLOW("mass: 1, spring: {damping: -4}"), "\"damping\" must be at least 0, not -4"},
        {SHALLOW("restitution: 1.5"), "\"restitution\" must be at most 1, not 1.5"},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnScene *scene;
        assert_error(context, check_yaml(context, cases[k][0], &scene), RN_INVALID, cases[k][1]);
        rn_scene_destroy(scene);
    }
}

// The bounding radii are 0.5 m, 1 m and 1.87 m. A hinged body has no limit.
static void test_center_of_mass_is_within_two_bounding_radii(void **state) {
    static const char *const cases[][2] = {
        {FLOW("mass: 1, center_of_mass: [2.9, 2]"), nullptr},
        {FLOW("mass: 1, center_of_mass: [3.1, 2]"),
         "is 1.1 m from its shape's center, expected at most 1 m"},
        {FLOW("mass: 1, center_of_mass: [3.1, 2], pivot: [2, 3.5], locked_axes: [x, y]"), nullptr},
        {LIQUID("mass: 1, center_of_mass: [2, 2, 3.9]"), nullptr},
        {LIQUID("mass: 1, center_of_mass: [2, 2, 4.1]"),
         "is 2.1 m from its shape's center, expected at most 2 m"},
        {SHALLOW("shape: box, mass: 1, center_of_mass: [4, 4, 5.2]"), nullptr},
        {SHALLOW("shape: box, mass: 1, center_of_mass: [4, 4, 5.3]"),
         "is 3.8 m from its shape's center"},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnScene *scene;
        const RnStatus status = check_yaml(context, cases[k][0], &scene);
        if (cases[k][1])
            assert_error(context, status, RN_INVALID, cases[k][1]);
        else
            assert_ok(context, status);
        rn_scene_destroy(scene);
    }
}

static void test_unknown_lock_bit_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnFlowDef def = rn_flow_defaults();
    def.size[0] = def.size[1] = def.cells[0] = def.cells[1] = 16;
    const RnSolid solid = {.shape = {.type = RN_SHAPE_CIRCLE, .center = {8, 8}, .radius = 2},
                           .dynamics = {.density = 1, .locked_axes = 64}};
    def.solids = (RnSolids){&solid, 1};
    assert_error(context, rn_flow_create(context, &def, &(RnSim *){}), RN_INVALID,
                 "\"locked_axes\" is 0x40, expected only the bits 0x3f");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_liquid_solid_takes_every_key),
        ON_CPU(test_flow_solid_has_planar_inertia),
        ON_CPU(test_one_inertia_applies_to_all_axes),
        ON_CPU(test_invalid_body_keys_give_location_and_cause),
        ON_CPU(test_center_of_mass_is_within_two_bounding_radii),
        ON_CPU(test_unknown_lock_bit_is_rejected),
    };
    return RUN_TESTS(tests);
}
