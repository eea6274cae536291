// Discharge and open boundaries of the shallow-water model, also behind a NODATA border.
#include "support/channel.h"

enum { LENGTH = 24, WIDTH = 7, CELL_COUNT = LENGTH * WIDTH };
static const double SPACING = 20, MANNING = 0.03, NORMAL_DEPTH = 1;

typedef enum InitialWater { DRY, SHALLOWER, DEEPER, LEVEL_POOL, START_COUNT } InitialWater;

// A V-shaped valley whose outer lines are dry at the normal depth.
static double get_bank_height(int line) {
    return 0.4 * abs(line - WIDTH / 2);
}

static float *make_valley(Channel channel, double slope) {
    float *bed = allocate_for_test(CELL_COUNT, sizeof *bed);
    for (int k = 0; k < CELL_COUNT; k++)
        bed[get_channel_index(channel, k / WIDTH, k % WIDTH)] =
            (float)(get_bank_height(k % WIDTH) + slope * SPACING * (LENGTH - 1 - (int)(k / WIDTH)));
    return bed;
}

static RnShallowDef make_river_def(Channel channel, double slope, InitialWater start) {
    RnShallowDef def = make_channel_def(channel, make_valley(channel, slope));
    float *depth = allocate_for_test(CELL_COUNT, sizeof *depth);
    double discharge = 0;
    for (int line = 0; line < WIDTH; line++) {
        const double bank = get_bank_height(line);
        discharge += SPACING * pow(fmax(NORMAL_DEPTH - bank, 0), 5.0 / 3) * sqrt(slope) / MANNING;
        for (int k = 0; k < LENGTH; k++)
            depth[get_channel_index(channel, k, line)] =
                (float)fmax((start == DEEPER ? 2 : 0.3) - bank, 0);
    }
    if (start == SHALLOWER || start == DEEPER)
        def.initial_depth = (RnFieldValue){.values = depth, .count = CELL_COUNT};
    if (start == LEVEL_POOL)
        def.initial_level.constant = 1.5;
    def.manning = MANNING;
    def.boundary[channel.outlet ^ 1] =
        (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = discharge}};
    return def;
}

static void assert_normal_depth(RnContext *context, int outlet, double slope, InitialWater start,
                                double duration) {
    const Channel channel = {outlet, LENGTH, WIDTH, SPACING};
    const RnShallowDef def = make_river_def(channel, slope, start);
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, duration);
    assert_near(read_channel_value(sim, channel, "depth", LENGTH - 1, WIDTH / 2), NORMAL_DEPTH,
                0.02);
    assert_near(read_channel_value(sim, channel, "depth", LENGTH - 6, WIDTH / 2), NORMAL_DEPTH,
                0.02);
    rn_sim_destroy(sim);
}

static void test_river_leaves_at_normal_depth_from_any_start(void **state) {
    for (InitialWater start = DRY; start < START_COUNT; start++) {
        assert_normal_depth(get_test_context(state), (int)start, 0.001, start, 8000);
        assert_normal_depth(get_test_context(state), 3 - (int)start, 0.02, start,
                            1000); // supercritical
    }
}

static void test_river_flushes_a_pool_and_takes_normal_depth(void **state) {
    assert_normal_depth(get_test_context(state), RN_X_MIN, 0.004, LEVEL_POOL, 1500);
}

static void test_sea_over_a_sloping_bed_radiates_a_wave_and_keeps_its_level(void **state) {
    const Channel channel = {RN_X_MAX, LENGTH, WIDTH, SPACING};
    RnShallowDef def = make_channel_def(channel, make_valley(channel, 0.001));
    def.manning = MANNING;
    def.initial_level.constant = 4;
    def.sources = (RnSources){&(RnSource){{30, 70}, 0, {.constant = 0.01}}, 1};
    def.patches =
        (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {300, 0}, .max = {420, 140}}, 4.1}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 300);
    const Plane level = read_plane(sim, "level", 0);
    FOR_EACH_CELL(level, i, j)
        assert_near(*get_periodic_cell(level, i, j), 4, 0.003);
    rn_sim_destroy(sim);
}

// The inlet's border is 1 to 3 cells thick, and the outlet's is 2.
static void test_river_crosses_nodata_border(void **state) {
    const Channel channel = {RN_Y_MAX, LENGTH, WIDTH, SPACING};
    RnShallowDef def = make_river_def(channel, 0.004, DRY);
    float nodata[CELL_COUNT];
    for (int k = 0; k < CELL_COUNT; k++)
        nodata[k] =
            (float)(k / WIDTH < 1 + k % WIDTH % 3 || k / WIDTH >= LENGTH - 2 || k % WIDTH == 0);
    def.nodata = nodata;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 50);
    assert_near(get_diagnostic(sim, "volume") / (50 * def.boundary[RN_Y_MIN].value.constant), 1,
                1e-5);
    advance_by(sim, 900);
    assert_near(read_channel_value(sim, channel, "depth", LENGTH - 3, WIDTH / 2), NORMAL_DEPTH,
                0.02);
    const Plane solid = read_plane(sim, "solid", 0), max_depth = read_plane(sim, "max_depth", 0);
    for (int k = 0; k < CELL_COUNT; k++)
        assert_true(solid.values[k] == nodata[k] && nodata[k] * max_depth.values[k] == 0);
    rn_sim_destroy(sim);
}

// The thalweg ends before the banks beside it, so their last cells cannot descend to it.
static void test_river_passes_an_uneven_outlet_at_normal_depth(void **state) {
    static const int border_thickness[WIDTH] = {1, 0, 0, 2, 1, 0, 1};
    const Channel channel = {RN_Y_MIN, LENGTH, WIDTH, SPACING};
    RnShallowDef def = make_river_def(channel, 0.004, LEVEL_POOL);
    float nodata[CELL_COUNT];
    for (int k = 0; k < CELL_COUNT; k++)
        nodata[get_channel_index(channel, k / WIDTH, k % WIDTH)] =
            (float)(k / WIDTH >= LENGTH - border_thickness[k % WIDTH]);
    def.nodata = nodata;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1500);
    assert_near(read_channel_value(sim, channel, "depth", LENGTH - 3, WIDTH / 2), NORMAL_DEPTH,
                0.02);
    rn_sim_destroy(sim);
}

// A channel runs diagonally from x_min. Its banks face that side too, but are not part of its
// border.
static void test_banks_of_a_clipped_channel_stay_walls(void **state) {
    float nodata[SIDE][SIDE];
    for (int k = 0; k < CELLS; k++)
        nodata[k / SIDE][k % SIDE] = (float)(abs(k / SIDE - k % SIDE) > 3);
    RnShallowDef def = make_basin_def(NAN);
    def.nodata = &nodata[0][0];
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = 1}};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 0.2);
    const Plane depth = read_plane(sim, "depth", 0);
    assert_true(*get_periodic_cell(depth, 0, 2) > 0.5 && *get_periodic_cell(depth, 9, 12) == 0);
    rn_sim_destroy(sim);
}

static void test_blocked_inflow_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    RnSim *sim = nullptr;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 1}};
    const RnShape walls[] = {{RN_SHAPE_BOX, .min = {0.1, 0}, .max = {0.2, 24}},
                             {RN_SHAPE_BOX, .min = {0, 0}, .max = {3, 24}}};
    for (int k = 0; k < COUNT(walls); k++) {
        def.solids = (RnShapes){&walls[k], 1};
        assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                     "\"boundary.x_min\" can reach no cell");
    }
    def.boundary[RN_X_MIN].value.constant = 0;
    def.sources = (RnSources){&(RnSource){{1, 5}, 1, {.constant = 1}}, 1};
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "\"sources.0\" can reach no cell");
}

static void test_river_reaches_manning_normal_depth(void **state) {
    const double slope = 0.02, n = 0.08, q = 0.05, normal = pow(q * n / sqrt(slope), 0.6);
    RnShallowDef def = make_basin_def(NAN);
    def.terrain.slope[0] = -slope;
    def.manning = n;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 24 * q}};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 20);
    assert_near(get_diagnostic(sim, "volume_boundary"), 20 * 24 * q, 1e-4);
    advance_by(sim, 130);
    assert_near(*get_periodic_cell(read_plane(sim, "depth", 0), 20, 9) / normal, 1, 0.005);
    assert_near(*get_periodic_cell(read_plane(sim, "u", 0), 20, 9) * normal / q, 1, 0.005);
    assert_near(get_diagnostic(sim, "volume_error"), 0, 1e-4);
    rn_sim_destroy(sim);
}

static void test_discharge_enters_only_through_valley(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    def.terrain = (RnTerrain){{-0.02, 0}, 0, 1, 4, 6, 0};
    def.manning = 0.04;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 2}};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 10);
    assert_near(compute_basin_volume(sim), 20, 1e-4);
    assert_true(*get_periodic_cell(read_plane(sim, "max_depth", 0), 0, 10) == 0);
    rn_sim_destroy(sim);
}

static void test_open_side_radiates_waves_and_keeps_lake_volume(void **state) {
    RnShallowDef def = make_basin_def(2);
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {9, 0}, .max = {15, 24}}, 2.1}, 1};
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const double energy = get_diagnostic(sim, "energy");
    assert_below(0, energy);
    advance_by(sim, 4.5);
    assert_below(get_diagnostic(sim, "max_speed"), 0.03 * 0.05 * sqrt(9.81 / 2));
    assert_near(compute_basin_volume(sim), 24 * 24 * 2, 0.2);
    rn_sim_destroy(sim);
}

static void test_depth_written_before_first_step_sets_outside_level(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    float depths[SIDE * SIDE];
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        depths[cell] = 2;
    assert_ok(get_test_context(state), rn_write_field(sim, "depth", depths, (size_t)SIDE * SIDE));
    advance_by(sim, 2);
    assert_near(compute_basin_volume(sim), 24 * 24 * 2, 1e-4);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_river_leaves_at_normal_depth_from_any_start),
        ON_BOTH(test_river_flushes_a_pool_and_takes_normal_depth),
        ON_CPU(test_sea_over_a_sloping_bed_radiates_a_wave_and_keeps_its_level),
        ON_BOTH(test_river_crosses_nodata_border),
        ON_CPU(test_river_passes_an_uneven_outlet_at_normal_depth),
        ON_CPU(test_banks_of_a_clipped_channel_stay_walls),
        ON_CPU(test_blocked_inflow_is_rejected),
        ON_CPU(test_river_reaches_manning_normal_depth),
        ON_BOTH(test_discharge_enters_only_through_valley),
        ON_BOTH(test_open_side_radiates_waves_and_keeps_lake_volume),
        ON_BOTH(test_depth_written_before_first_step_sets_outside_level),
    };
    return RUN_TESTS(tests);
}
