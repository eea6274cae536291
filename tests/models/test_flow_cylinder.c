// The built-in scene `cylinder`, on its own grid, against the benchmark 2D-2 of Schaefer and Turek
// (1996). The vortex street develops on a coarser grid, which saves 90% of the time. The
// peak is then 0.8% short of its final value, which validation/cylinder.c measures from rest.
#include "support/scenes.h"

#include "runnel/files.h"

// `cells` replaces the scene's, unless it is NULL.
static RnSim *create_cylinder_sim(RnContext *context, const char *cells) {
    RnScene *scene;
    RnSim *sim;
    assert_ok(context, rn_scene_load(context, "cylinder", &scene));
    if (cells)
        assert_ok(context, rn_scene_set_yaml(context, scene, "domain.cells", cells, "the test"));
    assert_ok(context, rn_scene_start(scene, nullptr, &sim));
    rn_scene_destroy(scene);
    return sim;
}

// Each face takes the coarse velocity at its centre, or 0 in the cylinder.
static void prolongate_velocity(RnContext *context, RnSim *coarse, RnSim *fine, int axis) {
    const char *name = axis ? "v" : "u";
    RnSimInfo info;
    RnFieldInfo field;
    assert_ok(context, rn_sim_info(fine, &info));
    assert_ok(context, rn_find_field(fine, name, &field));
    double *points = allocate_for_test(2 * field.count, sizeof *points);
    float *values = allocate_for_test(field.count, sizeof *values);
    for (int j = 0, index = 0; j < field.shape[0]; j++) {
        for (int i = 0; i < field.shape[1]; i++) {
            points[index++] = (i + 0.5 * axis) * info.size[0] / info.cells[0];
            points[index++] = (j + 0.5 * (1 - axis)) * info.size[1] / info.cells[1];
        }
    }
    assert_ok(context,
              rn_sample(coarse, &(RnSamples){&name, 1, points, field.count, values, nullptr}));
    for (size_t index = 0; index < field.count; index++)
        values[index] = isnan(values[index]) ? 0 : values[index];
    assert_ok(context, rn_write_field(fine, name, values, field.count));
}

static void test_peak_drag_is_within_one_percent(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *coarse = create_cylinder_sim(context, "[220, 41]"),
          *fine = create_cylinder_sim(context, nullptr);
    assert_ok(context, rn_advance_to(coarse, 5, nullptr));
    for (int axis = 0; axis < 2; axis++)
        prolongate_velocity(context, coarse, fine, axis);

    double max_drag = 0;
    for (int sample = 100; sample <= 140; sample++) { // over a period of the drag, from 0.5 s
        RnLoad load;
        assert_ok(context, rn_advance_to(fine, 0.005 * sample, nullptr));
        assert_ok(context, rn_loads(fine, &load, 1));
        max_drag = fmax(max_drag, 20 * load.force[0]);
    }
    assert_near(max_drag / 3.23, 1, 0.01);
    rn_sim_destroy(coarse);
    rn_sim_destroy(fine);
}

static void test_initial_guess_leaves_one_iteration_in_a_smooth_flow(void **state) {
    RnSim *sim = start_flow(
        get_test_context(state),
        "domain: {size: [2, 1], cells: [96, 48]}\nfluid: {kinematic_viscosity: 0.005}\n"
        "time: {step: 0.002}\nboundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\n"
        "solids: [{shape: circle, center: [0.5, 0.48], radius: 0.15}]");
    double iteration_count = 0;
    for (int k = 0; k < 10; k++) {
        run_to(sim, 0.3 + 0.002 * k);
        iteration_count += get_diagnostic(sim, "iterations");
        assert_below(get_diagnostic(sim, "max_divergence") / 48,
                     1e-5 * get_diagnostic(sim, "max_speed"));
    }
    assert_below(iteration_count, 13);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_initial_guess_leaves_one_iteration_in_a_smooth_flow),
        ON_CPU(test_peak_drag_is_within_one_percent)};
    return RUN_TESTS(tests);
}
