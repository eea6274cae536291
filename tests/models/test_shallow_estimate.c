// The step count that a scene's check estimates, against that of the run.
#include "runnel/files.h"
#include "support/fixture.h"

#include <stdio.h>

#define HILLS "domain: {size: [1280, 1280], cells: [64, 64]}, friction: {manning: 0.04}, "
#define VALLEY                                                                                     \
    "domain: {size: [1200, 400], cells: [120, 40]}, friction: {manning: 0.035}, terrain: {slope: " \
    "[-0.006, 0], hills: 2, valley_depth: 10, valley_width: 70, meander: 60}, "
#define PLAIN "domain: {size: [200, 200], cells: [50, 50]}, friction: {manning: 0.03}, "

// None of these starts with a level lake.
static const char *const SCENES[] = {
    HILLS "terrain: {hills: 10, hill_size: 300}, rain_mm_per_hour: 50, time: {end: 3600}",
    HILLS "terrain: {slope: [0.03, 0.01], hills: 3, hill_size: 300}, boundary: {x_min: open, "
          "y_min: open}, rain_mm_per_hour: {table: [[0, 0], [900, 120], [1800, 0]]}, "
          "time: {end: 3600}",
    HILLS "terrain: {hills: 1, hill_size: 400}, rain_mm_per_hour: 40, time: {end: 7200}, "
          "infiltration: {type: curve_number, curve_number: 70}",
    VALLEY "boundary: {x_min: {type: discharge, value: {table: [[0, 0], [600, 200]]}}, "
           "x_max: open}, time: {end: 900}",
    VALLEY "sources: [{center: [100, 200], radius: 20, discharge: 20}], time: {end: 1800}",
    VALLEY "initial: {patches: [{shape: box, min: [0, 0], max: [300, 400], level: -2}]}, "
           "boundary: {x_max: open}, time: {end: 400}",
    PLAIN "sources: [{center: [100, 100], radius: 10, discharge: 10}], time: {end: 1200}",
    PLAIN "terrain: {slope: [-0.002, 0]}, boundary: {x_min: {type: discharge, value: 100}, "
          "x_max: open}, time: {end: 600}",
    PLAIN "bed: 4000, terrain: {slope: [0.01, 0]}, boundary: {x_min: {type: level, value: "
          "{table: [[0, 4000], [900, 4001.5]]}}}, time: {end: 900}",
    PLAIN "rain_mm_per_hour: 100, time: {end: 3600}",
};

static double get_number(const RnPlan *plan, const char *name) {
    for (int k = 0; k < plan->number_count; k++)
        if (strcmp(plan->numbers[k].name, name) == 0)
            return plan->numbers[k].value;
    return NAN;
}

static void test_estimated_step_count_is_within_a_factor_of_two(void **state) {
    RnContext *context = get_test_context(state);
    for (int k = 0; k < COUNT(SCENES); k++) {
        char yaml[512];
        snprintf(yaml, sizeof yaml, "{model: shallow, %s}", SCENES[k]);
        RnScene *scene;
        RnPlan plan;
        RnSim *sim;
        RnSimInfo info;
        assert_ok(context, rn_scene_create(context, &scene));
        assert_ok(context, rn_scene_set_yaml(context, scene, "", yaml, "test"));
        assert_ok(context, rn_scene_start(scene, &plan, &sim));
        assert_ok(context, rn_set_work_limit(sim, 1000000));
        assert_ok(context, rn_advance(sim, plan.end, nullptr));
        assert_ok(context, rn_sim_info(sim, &info));
        assert_near(log2(get_number(&plan, "steps") / (double)info.steps), 0, 1);
        assert_near(get_number(&plan, "time step") * get_number(&plan, "steps") / plan.end, 1,
                    0.02);
        assert_true(plan.run_time > 0);
        rn_sim_destroy(sim);
        rn_scene_destroy(scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_estimated_step_count_is_within_a_factor_of_two)};
    return RUN_TESTS(tests);
}
