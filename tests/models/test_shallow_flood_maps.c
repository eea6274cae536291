// The maps of maxima, the volume balance across edits, and the memory of a flood study.
#include "support/scenes.h"
#include "support/shallow.h"

static const char *const MAP_NAMES[] = {"max_depth", "max_level", "max_speed", "max_hazard"};

// A reservoir breaks over hills, in the rain.
static RnShallowDef make_flood_def(void) {
    static const RnPatch reservoir = {{RN_SHAPE_BOX, .min = {0, 0}, .max = {6, 24}}, 1};
    RnShallowDef def = make_basin_def(NAN);
    def.terrain = (RnTerrain){{0.03}, .hills = 0.2, .hill_size = 6, .valley_width = 1};
    def.patches = (RnPatches){&reservoir, 1};
    def.manning = 0.03;
    def.rain.constant = 300;
    def.infiltration.type = RN_INFILTRATION_CONSTANT;
    def.infiltration.rate.constant = 100;
    def.flood_depth = 0.0625;
    def.step = 0.04;
    return def;
}

static void write_offset_field(RnSim *sim, const char *name, double factor, double offset) {
    const Plane plane = read_plane(sim, name, 0);
    float values[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        values[cell] = (float)(factor * plane.values[cell] + offset);
    assert_int_equal(rn_write_field(sim, name, values, CELLS), RN_OK);
}

// Raises the expected maps, in the order of MAP_NAMES, to the current state.
static void record_state(RnSim *sim, const Plane expected[4]) {
    const Plane depth = read_plane(sim, "depth", 0), level = read_plane(sim, "level", 0),
                speed = read_plane(sim, "speed", 0);
    for (int cell = 0; cell < CELLS; cell++) {
        const double h = depth.values[cell], s = h > 0.0625 ? speed.values[cell] : 0;
        const double values[] = {h, h > 0.0625 ? level.values[cell] : 0, s, h * s};
        for (int k = 0; k < 4; k++)
            expected[k].values[cell] = fmax(expected[k].values[cell], values[k]);
    }
}

static void test_maps_are_the_maxima_over_the_steps_across_edits(void **state) {
    RnContext *context = get_test_context(state);
    const RnShallowDef def = make_flood_def();
    RnSim *sim = create_shallow(context, &def), *resumed = create_shallow(context, &def);
    Plane expected[4];
    for (int k = 0; k < 4; k++)
        expected[k] = allocate_plane(SIDE, SIDE);
    for (int step = 0; step < 60; step++) {
        record_state(sim, expected);
        if (step == 20)
            write_offset_field(sim, "depth", 0.75, 0);
        if (step == 30)
            write_offset_field(sim, "bed", 1, 0.125);
        if (step == 40)
            copy_state(sim, resumed);
        advance_by(sim, def.step);
    }
    record_state(sim, expected);
    advance_by(resumed, 20 * def.step);
    const Plane flooded = read_plane(sim, "flooded", 0), bed = read_plane(sim, "bed", 0);
    for (int k = 0; k < 4; k++) {
        const Plane map = read_plane(sim, MAP_NAMES[k], 0);
        assert_true(compute_max_difference(map, read_plane(resumed, MAP_NAMES[k], 0)) == 0);
        for (int cell = 0; cell < CELLS; cell++) {
            const double max_depth = expected[0].values[cell];
            assert_true(flooded.values[cell] == (max_depth > 0.0625));
            if (k == 1)
                expected[k].values[cell] = max_depth > 0.0625
                                               ? fmax(expected[k].values[cell], bed.values[cell])
                                               : bed.values[cell] + max_depth;
            assert_near(map.values[cell], expected[k].values[cell], 2e-6);
        }
    }
    assert_in_range(compute_mean(flooded) * 100, 30, 80);
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

static void test_writing_the_maximum_depth_restarts_the_maps(void **state) {
    const RnShallowDef def = make_flood_def();
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1);
    write_offset_field(sim, "bed", 1, -1);
    write_offset_field(sim, "depth", 0, 0);
    assert_below(0.1, compute_mean(read_plane(sim, "max_speed", 0)));
    write_offset_field(sim, "max_depth", 0, 0);
    assert_true(compute_mean(read_plane(sim, "max_speed", 0)) == 0);
    assert_true(compute_mean(read_plane(sim, "max_hazard", 0)) == 0);
    assert_true(
        compute_max_difference(read_plane(sim, "max_level", 0), read_plane(sim, "bed", 0)) == 0);
    rn_sim_destroy(sim);
}

static void test_maximum_level_beside_a_bank_is_that_of_the_water(void **state) {
    RnShallowDef def = make_basin_def(4005);
    def.bed.constant = 4000;
    def.terrain.slope[0] = 1;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    assert_near(sample_field_at(sim, "max_level", 4.95, 12), 4005, 1e-3);
    rn_sim_destroy(sim);
}

static void test_depth_edits_are_a_term_of_the_balance(void **state) {
    RnShallowDef def = make_flood_def();
    def.boundary[RN_X_MIN].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    double edits = 0;
    for (int k = 0; k < 10; k++) {
        advance_by(sim, 0.2);
        const double rain = get_diagnostic(sim, "volume_rain");
        edits -= compute_basin_volume(sim);
        write_offset_field(sim, "depth", k % 2 ? 0.5 : 1, k % 2 ? 0 : 0.01);
        edits += compute_basin_volume(sim);
        assert_true(get_diagnostic(sim, "volume_rain") == rain);
    }
    assert_near(get_diagnostic(sim, "volume_edits"), edits, 1e-10);
    assert_near(get_diagnostic(sim, "volume") / compute_basin_volume(sim), 1, 1e-12);
    assert_near(get_diagnostic(sim, "volume_error") / get_diagnostic(sim, "volume"), 0, 1e-6);
    rn_sim_destroy(sim);
}

static void test_flood_study_takes_at_most_72_bytes_a_cell(void **state) {
    enum { COUNT_1D = 1024, CELL_COUNT = COUNT_1D * COUNT_1D };
    RnShallowDef def = make_basin_def(NAN);
    def.cells[0] = def.cells[1] = COUNT_1D;
    const RnFieldValue raster = {.values = allocate_for_test(CELL_COUNT, sizeof(float)),
                                 .count = CELL_COUNT};
    def.manning_field = raster;
    def.infiltration = (RnInfiltrationDef){RN_INFILTRATION_GREEN_AMPT, .conductivity = raster,
                                           .suction_head = raster, .moisture_deficit = raster};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    assert_below((double)info.memory_bytes / CELL_COUNT, 72);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_maps_are_the_maxima_over_the_steps_across_edits),
        ON_CPU(test_writing_the_maximum_depth_restarts_the_maps),
        ON_BOTH(test_maximum_level_beside_a_bank_is_that_of_the_water),
        ON_BOTH(test_depth_edits_are_a_term_of_the_balance),
        ON_CPU(test_flood_study_takes_at_most_72_bytes_a_cell),
    };
    return RUN_TESTS(tests);
}
