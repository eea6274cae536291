// Levees: watertightness, overtopping and drowned flow. The ratings are in `make validate`.
#include "support/scenes.h"
#include "support/shallow.h"

static RnLevee make_levee(const double *points, int point_count, double crest) {
    return (RnLevee){{points, point_count}, .crest_elevation = {.constant = crest}};
}

// Dry, except for water up to `level` inside the polygon.
static RnSim *create_pond(RnContext *context, RnShallowDef def, RnPoints outline, double level) {
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_POLYGON, .points = outline}, level}, 1};
    return create_shallow(context, &def);
}

static int count_wet_cells(RnSim *sim, const char *field) {
    const Plane depth = read_plane(sim, field, 0);
    int count = 0;
    for (int cell = 0; cell < depth.nx * depth.ny; cell++)
        count += depth.values[cell] > 0;
    return count;
}

// Three levees that cross or meet enclose a triangle. Two of its corners are cell centres.
static void test_levees_are_watertight_below_the_crest(void **state) {
    const double lines[3][4] = {
        {-7.75, -1.75, 32.25, 8.25}, {4.25, 1.25, 12.25, 21.25}, {12.25, 21.25, 23.1, -5}};
    const double dam[] = {9, 6, 14, 6, 12, 14};
    const RnLevee levees[] = {make_levee(lines[0], 2, 3), make_levee(lines[1], 2, 3),
                              make_levee(lines[2], 2, 3)};
    RnShallowDef def = make_basin_def(-1);
    def.levees = (RnLevees){levees, 3};
    RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){dam, 3}, 1.5);
    advance_by(sim, 6);
    const Plane max_depth = read_plane(sim, "max_depth", 0);
    for (int cell = 0; cell < CELLS; cell++) {
        const double x = 0.5 * (cell % SIDE) + 0.25, y = 0.5 * (cell - cell % SIDE) / SIDE + 0.25;
        double distance = INFINITY; // inside the nearest side, times its length
        for (int k = 0; k < 3; k++)
            distance =
                fmin(distance, (k ? -1 : 1) * ((lines[k][2] - lines[k][0]) * (y - lines[k][1]) -
                                               (lines[k][3] - lines[k][1]) * (x - lines[k][0])));
        if (distance != 0)
            assert_int_equal(max_depth.values[cell] > 0, distance > 0);
    }
    rn_sim_destroy(sim);
}

static void test_lakes_at_a_levee_stay_exactly_at_rest(void **state) {
    const double line[] = {7, 0, 19, 24}, west[] = {0, 0, 7, 0, 19, 24, 0, 24};
    // Two levels below the crest, and then one level above it.
    for (int is_drowned = 0; is_drowned < 2; is_drowned++) {
        const RnLevee levee = make_levee(line, 2, 1002.1 - is_drowned);
        RnShallowDef def = make_basin_def(1001.3 + 0.4 * is_drowned);
        def.bed.constant = 1000;
        def.terrain.hills = 0.4;
        def.terrain.hill_size = 6;
        def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_OPEN;
        def.levees = (RnLevees){&levee, 1};
        RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){west, 4}, 1001.7);
        advance_by(sim, 2);
        assert_true(get_diagnostic(sim, "max_speed") == 0);
        rn_sim_destroy(sim);
    }
}

static void test_levee_is_watertight_across_a_periodic_boundary(void **state) {
    const double lines[2][4] = {{0, -1, 0, 25}, {12, -1, 12, 25}}, dam[] = {1, 1, 6, 1, 6, 20};
    const RnLevee levees[] = {make_levee(lines[0], 2, 2), make_levee(lines[1], 2, 2)};
    RnShallowDef def = make_basin_def(-1);
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.levees = (RnLevees){levees, 2};
    RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){dam, 3}, 1);
    const double volume = compute_basin_volume(sim);
    advance_by(sim, 6);
    assert_int_equal(count_wet_cells(sim, "max_depth"), CELLS / 2);
    assert_near(compute_basin_volume(sim) / volume, 1, 1e-7);
    rn_sim_destroy(sim);
}

static void test_levee_below_the_ground_changes_nothing(void **state) {
    const double line[] = {5, -1, 19, 25}, dam[] = {0, 0, 8, 0, 8, 24, 0, 24};
    const RnLevee levee = make_levee(line, 2, -3);
    Plane depths[2];
    for (int count = 0; count < 2; count++) {
        RnShallowDef def = make_basin_def(-9);
        def.terrain.slope[0] = -0.1;
        def.levees = (RnLevees){&levee, count};
        RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){dam, 4}, 0.5);
        advance_by(sim, 4);
        depths[count] = read_plane(sim, "depth", 0);
        rn_sim_destroy(sim);
    }
    assert_true(compute_max_difference(depths[0], depths[1]) == 0);
}

// A reservoir overtops a ring levee from the outside. Its crest has the given coefficient.
static void test_ring_levee_passes_the_weir_discharge_per_metre(void **state) {
    enum { POINT_COUNT = 65 };
    const double radius = 5, head = 0.1;
    double ring[2 * POINT_COUNT];
    for (size_t k = 0; k < POINT_COUNT; k++) {
        ring[2 * k] = 12 + radius * cos(TAU * (double)(k % 64) / 64);
        ring[2 * k + 1] = 12 + radius * sin(TAU * (double)(k % 64) / 64);
    }
    RnLevee levee = make_levee(ring, POINT_COUNT, 4);
    levee.weir_coefficient = 1.44;
    RnShallowDef def = make_basin_def(4 + head);
    def.cells[1] = 32; // the cells are not square
    def.levees = (RnLevees){&levee, 1};
    def.cross_sections = (RnCrossSections){&(RnCrossSection){"ring", levee.points}, 1};
    RnContext *context = get_test_context(state);
    RnSim *sim = create_pond(context, def, levee.points, 0);
    advance_by(sim, 4);
    RnGaugeReading gauge;
    assert_ok(context, rn_read_gauges(sim, &gauge, 1));
    // dH/dt = -C L H^1.5 / area
    const double area = 24 * 24 - TAU / 2 * radius * radius;
    const double final_head = pow(pow(head, -0.5) + 0.5 * 1.44 * TAU * radius * 4 / area, -2);
    assert_near(-gauge.volume / (area * (head - final_head)), 1, 0.04);
    assert_true(get_diagnostic(sim, "max_speed") > 0.3);
    assert_below(fabs(get_diagnostic(sim, "volume_error")), 1e-7 * get_diagnostic(sim, "volume"));
    rn_sim_destroy(sim);
}

// The crest falls below the level in the northern half only.
static void test_crest_is_linear_between_points(void **state) {
    const double line[] = {12, 0, 12, 24}, west[] = {0, 0, 12, 0, 12, 24, 0, 24};
    const RnLevee levee = {{line, 2},
                           .crest_elevation = {.values = (double[]){2.5, 1.5}, .count = 2}};
    RnShallowDef def = make_basin_def(-1);
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){west, 4}, 2);
    advance_by(sim, 0.01);
    const Plane depth = read_plane(sim, "depth", 0);
    for (int j = 0; j < SIDE; j++)
        assert_int_equal(depth.values[j * SIDE + SIDE / 2] > 0, j >= SIDE / 2);
    rn_sim_destroy(sim);
}

static void test_samples_do_not_interpolate_across_a_levee(void **state) {
    const double line[] = {12, 0, 12, 24}, west[] = {0, 0, 12, 0, 12, 24, 0, 24};
    const RnLevee levee = make_levee(line, 2, 3);
    RnShallowDef def = make_basin_def(1);
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){west, 4}, 2);
    assert_near(sample_field_at(sim, "level", 11.9, 7), 2, 1e-6);
    assert_near(sample_field_at(sim, "level", 12.1, 7), 1, 1e-6);
    rn_sim_destroy(sim);
}

// In a periodic channel the levee's head loss is the only force, so du/dt = -K u^2 / (2 length).
static void test_drowned_levee_loses_the_head_of_an_expansion(void **state) {
    const double line[] = {12, -1, 12, 25}, crests[] = {0.02, 1};
    for (int k = 0; k < COUNT(crests); k++) {
        const RnLevee levee = make_levee(line, 2, crests[k]);
        RnShallowDef def = make_basin_def(2);
        def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
        def.initial_u.constant = 0.5;
        def.levees = (RnLevees){&levee, 1};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 20);
        const double loss_coefficient = pow(crests[k] / (2 - crests[k]), 2),
                     expected = 0.5 - 1 / (1 / 0.5 + loss_coefficient * 20 / (2 * 24));
        assert_near(0.5 - compute_mean(read_plane(sim, "u", 0)), expected, 0.05 * expected + 1e-5);
        rn_sim_destroy(sim);
    }
}

static void test_current_along_a_drowned_oblique_levee_keeps_its_speed(void **state) {
    const double line[] = {0, 0, 24, 24};
    const RnLevee levee = make_levee(line, 2, 1.5);
    RnShallowDef def = make_basin_def(2);
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.initial_u.constant = def.initial_v.constant = 0.7;
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 4);
    assert_near(compute_mean(read_plane(sim, "u", 0)), 0.7, 1e-4);
    rn_sim_destroy(sim);
}

static void test_supercritical_stream_clears_a_low_levee(void **state) {
    const double line[] = {12, -1, 12, 25};
    const RnLevee levee = make_levee(line, 2, 0.04);
    RnShallowDef def = make_basin_def(0.2);
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
    def.initial_u.constant = 4;
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 2);
    assert_below(get_diagnostic(sim, "max_depth"), 0.22);
    rn_sim_destroy(sim);
}

static void test_drowned_levee_does_not_chatter(void **state) {
    const double line[] = {5, 0, 19, 24}, west[] = {0, 0, 5, 0, 19, 24, 0, 24};
    const RnLevee levee = make_levee(line, 2, 1);
    RnShallowDef def = make_basin_def(1.2);
    def.damping = 0.8;
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim = create_pond(get_test_context(state), def, (RnPoints){west, 4}, 1.3);
    advance_by(sim, 40);
    assert_below(get_diagnostic(sim, "max_speed"), 1e-4);
    assert_below(get_diagnostic(sim, "max_depth") - get_diagnostic(sim, "min_depth"), 1e-4);
    rn_sim_destroy(sim);
}

static void test_invalid_levees_are_rejected(void **state) {
    RnContext *context = get_test_context(state);
    const double line[] = {1, 1, 5, 5, 9, 2};
    RnLevee levee = {{line, 3}, .crest_elevation = {.values = line, .count = 2}};
    RnShallowDef def = make_basin_def(1);
    def.levees = (RnLevees){&levee, 1};
    RnSim *sim;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "\"levees.0\" has 2 values of \"crest_elevation\"");
    levee = make_levee(line, 1, 2);
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "expected at least 2");
    levee = make_levee(line, 3, NAN);
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, "crest_elevation");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_levees_are_watertight_below_the_crest),
        ON_BOTH(test_lakes_at_a_levee_stay_exactly_at_rest),
        ON_BOTH(test_levee_is_watertight_across_a_periodic_boundary),
        ON_BOTH(test_levee_below_the_ground_changes_nothing),
        ON_BOTH(test_ring_levee_passes_the_weir_discharge_per_metre),
        ON_BOTH(test_crest_is_linear_between_points),
        ON_BOTH(test_samples_do_not_interpolate_across_a_levee),
        ON_BOTH(test_drowned_levee_loses_the_head_of_an_expansion),
        ON_BOTH(test_current_along_a_drowned_oblique_levee_keeps_its_speed),
        ON_BOTH(test_supercritical_stream_clears_a_low_levee),
        ON_CPU(test_drowned_levee_does_not_chatter),
        ON_CPU(test_invalid_levees_are_rejected),
    };
    return RUN_TESTS(tests);
}
