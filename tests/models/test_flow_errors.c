// Error messages for invalid flow scenes.
#include "support/scenes.h"

static void test_invalid_flow_scenes_are_rejected_with_cause(void **state) {
    static const char *const cases[][2] = {
        {"boundary: {x_min: {type: inflow, velocity: [1, 0]}}",
         "flow.yaml:3:12: the inflow \"boundary.x_min\" drives 1 m2/s into a sealed domain"},
        {"boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\nsolids: [{shape: box, "
         "min: [1, -1], max: [1.001, 2]}]",
         "sealed domain"},
        {"boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: {type: inflow, velocity: "
         "{table: [[1, 1, 0], [2, 3, 0]]}}}",
         "sealed domain"},
        {"boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\n"
         "solids: [{shape: box, min: [-1, -1], max: [0.2, 2]}]",
         "cover all of the inflow"},
        {"boundary: periodic\ninitial: {u: 1, temperature: 1}\ntime: {step: 0.16}",
         "expected at most 0.15 s"},
        {"boundary: {y_max: periodic}", "\"boundary.y_min\" must be too"},
        {"boundary: {y_max: {type: wall, velocity: [1, 0]}}\ntime: {step: 0.2}",
         "expected at most 0.1875 s"},
        {"solids: [{shape: circle, center: [1, 0.5], radius: 0.2, spin: 100}]\ntime: {step: 0.1}",
         "advection: bfecc"},
        {"solids: [{shape: polygon, points: [[0, 0], [1, 1], [1, 0], [0, 1]]}]",
         "self-intersecting"},
        {"probes: [{name: far, at: [1, 1.5]}]", "outside the domain"},
        {"boundary: {y_max: {type: wall, velocity: [0, 1]}}",
         "normal \"velocity\" of 1 m/s, expected 0"},
        {"boundary: {x_min: inflow, x_max: open}", "needs a \"velocity\""},
        {"boundary: {x_min: pressure}", "needs a \"value\""},
        {"boundary: {x_min: {type: slip, velocity: [0, 1]}}",
         "type \"slip\", which takes no \"velocity\""},
        {"boundary: {x_min: {type: open, temperature: 3}}", "takes no \"temperature\""},
        {"boundary: {x_min: level}", "unknown value \"level\""},
        {"body_force: {table: [[0, 1], [1, 2]]}", "the time and 2 values"},
        {"body_force: 3", "a list of 2 numbers"},
        {"solids: [{name: a, shape: circle, radius: 1}, {name: a, shape: circle, radius: 1}]",
         "two solids"},
        {"tracers: [{shape: circle, center: [5, 5], radius: 1, count: 9}]", "outside the domain"},
        {"solids: [{shape: circle, radius: 1}]\ntracers: [{shape: circle, radius: 0.5, count: 9}]",
         "no seed point"},
        {"dye: {emitters: [{center: [1, 1], radius: 1, dye: [1, 0, 0]}]}", "\"dye.cells\""},
    };
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(cases); k++) {
        RnSim *sim = nullptr;
        assert_error(context,
                     try_start_flow(context, &sim, "domain: {size: [2, 1], cells: [16, 16]}\n%s",
                                    cases[k][0]),
                     RN_INVALID, cases[k][1]);
        assert_null(sim);
    }
    rn_sim_destroy(start_flow(
        context, "domain: {size: [2, 1], cells: [16, 16]}\nboundary: {x_min: {type: inflow, "
                 "velocity: [1, 0]}, y_max: {type: inflow, velocity: [0, 0.5]}}"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_invalid_flow_scenes_are_rejected_with_cause),
    };
    return RUN_TESTS(tests);
}
