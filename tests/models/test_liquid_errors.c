// Invalid liquid scenes are rejected, with the cause.
#include "support/liquid.h"

static void test_invalid_liquid_scene_is_rejected_with_cause(void **state) {
    static const char *const cases[][2] = {
        {"", "are both empty"},
        {"initial: {liquid: [{shape: sphere, center: [2, 0, 0], radius: 0.5}]}",
         "\"initial.liquid.0\" holds no liquid: it is outside the domain"},
        {FILLED(0.2) "solids: [{shape: box, min: [0, 0, 0], max: [1, 0.3, 1]}]", "inside a solid"},
        {"initial: {liquid: [{shape: box, min: [0, 1, 0], max: [1, 0, 1]}]}",
         "along y, expected less than \"max\""},
        {"initial: {liquid: [{shape: sphere}]}", "\"initial.liquid.0.radius\" is missing or 0"},
        {FILLED(0.5) "solids: [{shape: sphere, radius: 0.1, path: {table: [[1, 0, 0, 0], [1, 0, 1, "
                     "0]]}}]",
         "\"solids.0.path\" is discontinuous at t=1 s"},
        {FILLED(0.5) "particle_capacity: 100", "initial particle count, 2048"},
        {FILLED(0.5) "time: {step: 0.5}", "surface waves"},
        {"inlets: [{center: [0, 2, 0], radius: 0.1, velocity: [1, 0, 0]}]",
         "\"inlets.0.center\" is [0, 2, 0]"},
        {"inlets: [{center: [0, 1, 0], radius: 0.1, velocity: [0, 0, 0]}]",
         "\"inlets.0.velocity\" is zero"},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnSim *sim = nullptr;
        assert_error(context,
                     try_start_model(context, &sim, "liquid", CUBIC_TANK(8) "%s", cases[k][0]),
                     RN_INVALID, cases[k][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_invalid_liquid_scene_is_rejected_with_cause)};
    return RUN_TESTS(tests);
}
