// Manning's n from arrays and zones.
#include "support/scenes.h"
#include "support/shallow.h"

static RnFieldValue make_uniform_array(float value) {
    float *values = allocate_for_test(CELLS, sizeof *values);
    for (int cell = 0; cell < CELLS; cell++)
        values[cell] = value;
    return (RnFieldValue){.values = values, .count = CELLS};
}

// The rain's films, the bed's steps and the river that replaces the lake all depend on n.
static void test_uniform_array_matches_the_constant(void **state) {
    float terraces[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        terraces[cell] = cell % 5 < 2 ? 0.05f : 0;
    Plane early_depths[2], depths[2];
    for (int has_array = 0; has_array < 2; has_array++) {
        RnShallowDef def = make_basin_def(-0.6);
        def.terrain = (RnTerrain){{-0.04}, .hills = 0.2, .hill_size = 4, .valley_width = 1};
        def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value.constant = 6};
        def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
        def.bed = (RnFieldValue){.values = terraces, .count = CELLS};
        def.rain.constant = 5000;
        def.manning = has_array ? 0 : 0.0625;
        if (has_array)
            def.manning_field = make_uniform_array(0.0625f);
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 5);
        early_depths[has_array] = read_plane(sim, "depth", 0);
        advance_by(sim, 35);
        depths[has_array] = read_plane(sim, "depth", 0);
        rn_sim_destroy(sim);
    }
    assert_below(compute_max_difference(early_depths[0], early_depths[1]), 2e-5);
    assert_below(compute_max_difference(depths[0], depths[1]), 2e-5);
}

static void test_each_zone_flows_at_its_normal_speed(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(NAN);
    def.size[0] = def.size[1] = 480;
    def.initial_depth.constant = 0.2;
    def.terrain.slope[0] = -0.002;
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.manning = 0.03;
    const RnFrictionZone zones[] = {{{RN_SHAPE_BOX, .min = {0, 160}, .max = {480, 480}}, 0.05},
                                    {{RN_SHAPE_BOX, .min = {0, 320}, .max = {480, 480}}, 0.1}};
    def.friction_zones = (RnFrictionZones){zones, 2};
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 100);
    const Plane manning = read_plane(sim, "manning", 0), u = read_plane(sim, "u", 0);
    static const float EXPECTED[] = {0.03f, 0.05f, 0.1f};
    for (int k = 0; k < 3; k++) {
        assert_near(*get_periodic_cell(manning, 30, 8 + 16 * k), EXPECTED[k], 1e-8);
        assert_near(*get_periodic_cell(u, 30, 8 + 16 * k) * EXPECTED[k] /
                        (pow(0.2, 2.0 / 3) * sqrt(0.002)),
                    1, 0.01);
    }

    assert_ok(context, rn_write_field(sim, "manning", make_uniform_array(0.2f).values, CELLS));
    RnSim *resumed = create_shallow(context, &def);
    copy_state(sim, resumed);
    advance_by(resumed, 20);
    assert_near(*get_periodic_cell(read_plane(resumed, "u", 0), 30, 8) * 0.2 /
                    (pow(0.2, 2.0 / 3) * sqrt(0.002)),
                1, 0.01);
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

static void test_invalid_roughness_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim;
    RnShallowDef def = make_basin_def(1);
    def.manning_field = make_uniform_array(-9999);
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "\"friction.manning\" must be finite and within 0 .. 10, but value 0 is -9999");
    def = make_basin_def(1);
    def.friction_zones = (RnFrictionZones){&(RnFrictionZone){{.type = RN_SHAPE_POLYGON}, 0.1}, 1};
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, "friction.zones.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_uniform_array_matches_the_constant),
        ON_BOTH(test_each_zone_flows_at_its_normal_speed),
        ON_CPU(test_invalid_roughness_is_rejected),
    };
    return RUN_TESTS(tests);
}
