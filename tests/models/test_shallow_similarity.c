// With default settings, a scene scaled by Froude similarity gives the scaled result.
#include "support/shallow.h"

// Lengths are multiplied by `scale`. Returns the depths and the boat's x, divided by it.
static Plane run_scaled_scene(RnContext *context, double scale, double *boat_x) {
    const double time_scale = sqrt(scale), frame = time_scale / 64;
    RnShallowDef def = make_basin_def(scale);
    def.size[0] = def.size[1] = 24 * scale;
    def.terrain.slope[0] = 0.0625;
    RnHull hull = {{6 * scale, 6 * scale},      0.7 * scale, 4 * scale, 2 * scale, scale,
                   .velocity = {time_scale, 0}, .drag = NAN};
    def.hulls = (RnHulls){&hull, 1};
    RnSim *sim = create_shallow(context, &def);
    assert_ok(context,
              rn_set_pointer(sim, &(RnPointer){{12 * scale, 16 * scale}, {time_scale, 0}, true}));
    for (int k = 0; k < 128; k++) {
        RnLoad load;
        assert_ok(context, rn_loads(sim, &load, 1));
        assert_ok(context,
                  rn_shallow_float_hull(sim, 0, &load, &(RnHelm){0.3 * scale, 1, 0}, frame));
        advance_by(sim, frame);
    }
    assert_ok(context, rn_shallow_get_hull(sim, 0, &hull));
    *boat_x = hull.center[0] / scale;
    const Plane depth = read_plane(sim, "depth", 0);
    FOR_EACH_CELL(depth, i, j)
        *get_periodic_cell(depth, i, j) /= scale;
    rn_sim_destroy(sim);
    return depth;
}

static void test_defaults_follow_froude_similarity(void **state) {
    double expected_x, actual_x;
    const Plane expected = run_scaled_scene(get_test_context(state), 1, &expected_x);
    assert_below(0.01,
                 *get_periodic_cell(expected, 32, 32)); // the pointer has pushed water up the beach
    for (int exponent = -10; exponent <= 6; exponent += 16) {
        const Plane actual =
            run_scaled_scene(get_test_context(state), ldexp(1, exponent), &actual_x);
        assert_below(compute_max_difference(actual, expected), 1e-4);
        assert_near(actual_x, expected_x, 1e-4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_defaults_follow_froude_similarity)};
    return RUN_TESTS(tests);
}
