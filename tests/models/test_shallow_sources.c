// Rain, sources and runoff from solids: their momentum, their films, and the volume balance.
#include "support/shallow.h"

static const double RAIN = 3.6e5; // mm/h, which is 0.1 m/s

static void test_rain_and_sources_add_no_momentum(void **state) {
    for (int has_spring = 0; has_spring < 2; has_spring++) {
        RnShallowDef def = make_basin_def(0.1);
        def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
        def.initial_u.constant = 0.5;
        def.rain.constant = has_spring ? 0 : RAIN;
        def.sources = (RnSources){&(RnSource){{12, 12}, 8, {.constant = 57.6}}, has_spring};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 1);
        const Plane h = read_plane(sim, "depth", 0), u = read_plane(sim, "u", 0);
        double momentum = 0;
        FOR_EACH_CELL(h, i, j)
            momentum += *get_periodic_cell(u, i, j) *
                        (*get_periodic_cell(h, i - 1, j) + *get_periodic_cell(h, i, j)) /
                        (2 * CELLS);
        assert_near(compute_mean(h), 0.2, 1e-5);
        assert_near(momentum / (0.1 * 0.5), 1, 0.002);
        rn_sim_destroy(sim);
    }
}

static void test_film_without_friction_is_slower_than_free_fall(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    def.terrain =
        (RnTerrain){.slope = {0.033, 0.015}, .hills = 1.2, .hill_size = 6, .valley_width = 1};
    def.rain.constant = 12;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const Plane bed = read_plane(sim, "bed", 0);
    double lowest = INFINITY, highest = -INFINITY;
    FOR_EACH_CELL(bed, i, j) {
        lowest = fmin(lowest, *get_periodic_cell(bed, i, j));
        highest = fmax(highest, *get_periodic_cell(bed, i, j));
    }
    for (int k = 0; k < 3; k++) {
        advance_by(sim, 10);
        assert_below(get_diagnostic(sim, "max_speed"), sqrt(2 * 9.81 * (highest - lowest)));
    }
    assert_below(1, get_diagnostic(sim, "max_speed"));
    rn_sim_destroy(sim);
}

// A roof of 9 columns divides the basin, and NODATA takes the last 8.
static void test_rain_on_solids_reaches_the_nearest_cells_and_none_falls_on_nodata(void **state) {
    float nodata[CELLS];
    for (int k = 0; k < CELLS; k++)
        nodata[k] = (float)(k % SIDE >= 40);
    RnShallowDef def = make_basin_def(NAN);
    def.nodata = nodata;
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {5, 0}, .max = {9.5, 24}}, 1};
    def.rain.constant = RAIN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1);
    const Plane depth = read_plane(sim, "depth", 0);
    double west = 0;
    for (int i = 0; i < 10; i++)
        west += *get_periodic_cell(depth, i, 7);
    assert_near(west, 0.1 * (10 + 4.5), 1e-5);
    assert_near(compute_basin_volume(sim), 0.1 * 20 * 24, 1e-4);

    assert_ok(get_test_context(state), rn_write_field(sim, "solid", nodata, CELLS));
    advance_by(sim, 1);
    assert_near(compute_basin_volume(sim), 0.2 * 20 * 24, 1e-4);
    assert_near(get_diagnostic(sim, "volume_rain"), 0.2 * 20 * 24, 1e-9);
    rn_sim_destroy(sim);
}

static void test_volume_balance_closes_under_long_throughflow(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.cells[0] = def.cells[1] = 3;
    def.manning = 0.03;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 31}};
    def.boundary[RN_X_MAX] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = 1}};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    for (int sample = 0; sample < 4; sample++) {
        advance_by(sim, 5000);
        assert_near(get_diagnostic(sim, "volume_error"), 0, 1e-6 * compute_basin_volume(sim));
    }
    rn_sim_destroy(sim);
}

static void test_volume_balance_includes_rain_sources_and_sinks(void **state) {
    const double shower[] = {0, 0, 10, 720, 20, 0}; // 2 mm in all
    const RnSource sources[] = {{{6, 6}, 2, {.constant = 0.5}},
                                {{18, 18}, 0, {.constant = -100}},
                                {{3, 20}, 5, {.constant = 1e-5}}};
    RnShallowDef def = make_basin_def(NAN);
    def.rain = (RnTable){.rows = shower, .count = 3};
    def.sources = (RnSources){sources, 3};
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {6, 0}, .max = {8, 12}}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 40);
    const double rain = 0.002 * 24 * 24, drained = get_diagnostic(sim, "volume_drains");
    assert_near(get_diagnostic(sim, "volume_rain"), rain, 1e-9);
    assert_near(get_diagnostic(sim, "volume_springs"), 20.0004, 1e-5);
    assert_true(drained < -0.05 && drained > -10);
    assert_near(compute_basin_volume(sim), rain + 20.0004 + drained, 2e-5);
    assert_near(get_diagnostic(sim, "volume_error"), 0, 2e-5);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_rain_and_sources_add_no_momentum),
        ON_BOTH(test_film_without_friction_is_slower_than_free_fall),
        ON_BOTH(test_rain_on_solids_reaches_the_nearest_cells_and_none_falls_on_nodata),
        ON_CPU(test_volume_balance_closes_under_long_throughflow),
        ON_BOTH(test_volume_balance_includes_rain_sources_and_sinks),
    };
    return RUN_TESTS(tests);
}
