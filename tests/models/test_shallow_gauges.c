// Cross-sections, the discharges of the sides, and the chains of faces along polylines.
#include "geometry/polyline.h"
#include "support/scenes.h"
#include "support/shallow.h"

enum { MAX_GAUGE_COUNT = 8 };

typedef struct Readings {
    RnGaugeReading gauges[MAX_GAUGE_COUNT];
} Readings;

static Readings read_gauges(RnSim *sim, int count) {
    Readings readings;
    assert_int_equal(rn_read_gauges(sim, readings.gauges, count), RN_OK);
    return readings;
}

typedef struct Chain {
    int face_count, corner[2];
    double length, flux[2], distance; // flux: of a unit velocity along each axis
    const RnGrid *grid;
} Chain;

// The line runs along each face from one of its corners to the other.
static void extend_chain(void *user, const RnFaceCrossing *face) {
    Chain *chain = user;
    const int along = 1 - face->axis, direction = face->axis ? -face->sign : face->sign;
    int start[2] = {face->i, face->j};
    start[along] += direction < 0;
    if (chain->face_count++ > 0)
        assert_memory_equal(start, chain->corner, sizeof start);
    start[along] += direction;
    memcpy(chain->corner, start, sizeof start);
    assert_in_range(face->i, 0, chain->grid->nx - face->axis);
    assert_in_range(face->j, 0, chain->grid->ny - !face->axis);
    assert_true(face->distance >= chain->distance);
    chain->distance = face->distance;
    chain->length += face->length;
    chain->flux[face->axis] += face->sign * chain->grid->spacing[along];
}

static Chain trace_line(const RnGrid *grid, const double *coordinates, int count) {
    Chain chain = {.grid = grid};
    rn_visit_polyline_faces((RnPoints){coordinates, count}, *grid, extend_chain, &chain);
    return chain;
}

static void test_polyline_chain_is_watertight_and_has_the_line_length(void **) {
    const RnGrid grid = {400, 200, {5e5, 6e6}, {0.1, 0.2}};
    for (int degrees = 0; degrees < 360; degrees += 15) {
        const double dx = 15 * cos(TAU * degrees / 360), dy = 15 * sin(TAU * degrees / 360);
        const double x = 5e5 + 20.05, y = 6e6 + 20.1; // a cell centre
        const Chain chain =
            trace_line(&grid, (double[]){x - dx, y - dy, x, y, x, y, x + dx, y + dy}, 4);
        assert_near(chain.length, 30, 0.25);
        assert_near(chain.flux[0], 2 * dy, 0.21);
        assert_near(chain.flux[1], -2 * dx, 0.11);
    }
}

static void test_polyline_is_clipped_to_the_domain(void **) {
    const RnGrid grid = {10, 8, {0, 0}, {1, 1}};
    assert_int_equal(trace_line(&grid, (double[]){3, -1e15, 3, 1e15}, 2).face_count, 8);
    assert_int_equal(trace_line(&grid, (double[]){10, 0, 10, 8, 0, 8}, 3).face_count, 18);
    assert_int_equal(trace_line(&grid, (double[]){-5, -5, 20, 20}, 2).face_count, 16);
    assert_int_equal(trace_line(&grid, (double[]){11, 0, 11, 8}, 2).face_count, 0);
}

static void test_crossings_are_counted_from_left_to_right(void **) {
    const RnGrid grid = {10, 8, {0, 0}, {1, 1}};
    const RnPoints line = {(double[]){5, 0, 5.5, 2.5, 5, 4}, 3};
    const double west[] = {1.2, 2.7}, east[] = {8.1, 2.2};
    assert_int_equal(rn_count_polyline_crossings(line, grid, west, east), 1);
    assert_int_equal(rn_count_polyline_crossings(line, grid, east, west), -1);
    assert_int_equal(rn_count_polyline_crossings(line, grid, (double[]){1, 7}, (double[]){9, 7}),
                     0);
}

static const double SECTION_POINTS[][8] = {
    {0, 0, 0, 24}, {6, -50, 6, 50}, {18, 30, 18, -3}, {8, 0, 15.3, 9.1, 9.25, 16.25, 20, 24}};
static const RnCrossSection SECTIONS[] = {{"inlet", {SECTION_POINTS[0], 2}},
                                          {"upstream", {SECTION_POINTS[1], 2}},
                                          {"reversed", {SECTION_POINTS[2], 2}},
                                          {nullptr, {SECTION_POINTS[3], 4}}};

// 3 m3/s enter a dry slope at x_min.
static RnShallowDef make_river_def(void) {
    RnShallowDef def = make_basin_def(NAN);
    def.terrain.slope[0] = -0.01;
    def.manning = 0.03;
    def.boundary[RN_X_MIN].type = RN_BOUNDARY_DISCHARGE;
    def.boundary[RN_X_MIN].value.constant = 3;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.cross_sections = (RnCrossSections){SECTIONS, COUNT(SECTIONS)};
    return def;
}

static double sum_volume(RnSim *sim, int first_column, int end_column) {
    const Plane depth = read_plane(sim, "depth", 0);
    double volume = 0;
    for (int j = 0; j < SIDE; j++)
        for (int i = first_column; i < end_column; i++)
            volume += 0.25 * depth.values[j * SIDE + i];
    return volume;
}

static void test_sections_balance_the_volume_between_them(void **state) {
    const RnShallowDef def = make_river_def();
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 18);
    const Readings readings = read_gauges(sim, COUNT(SECTIONS));
    const RnGaugeReading *gauges = readings.gauges;
    assert_near(gauges[0].volume, 54, 1e-4);
    assert_near(gauges[0].volume - gauges[1].volume, sum_volume(sim, 0, 12), 2e-5);
    assert_below(gauges[2].volume, -1);
    assert_near(gauges[1].volume + gauges[2].volume, sum_volume(sim, 12, 36), 2e-5);
    rn_sim_destroy(sim);
}

static void test_steady_discharge_is_equal_everywhere_and_after_a_short_step(void **state) {
    const RnShallowDef def = make_river_def();
    RnSim *sim = create_shallow(get_test_context(state), &def);
    for (int k = 0; k < 2; k++) {
        advance_by(sim, k ? 1e-8 : 70);
        const Readings readings = read_gauges(sim, COUNT(SECTIONS));
        for (int gauge = 0; gauge < COUNT(SECTIONS); gauge++)
            assert_near(readings.gauges[gauge].discharge, gauge == 2 ? -3 : 3, 0.01);
        assert_near(get_diagnostic(sim, "discharge_x_min"), 3, 1e-4);
        assert_near(get_diagnostic(sim, "discharge_x_max"), -3, 0.01);
        assert_true(get_diagnostic(sim, "discharge_y_min") == 0);
    }
    rn_sim_destroy(sim);
}

static void test_checkpoint_restores_gauges_by_name(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_river_def();
    RnSim *original = create_shallow(context, &def), *sim = create_shallow(context, &def);
    advance_by(original, 10);
    advance_by(sim, 10);
    const Readings expected = read_gauges(original, COUNT(SECTIONS));

    const RnCrossSection sections[] = {
        {"added", SECTIONS[3].points}, SECTIONS[1], {"inlet", SECTIONS[3].points}};
    def.cross_sections = (RnCrossSections){sections, COUNT(sections)};
    assert_ok(context, rn_shallow_reset(sim, &def));
    assert_true(read_gauges(sim, 3).gauges[1].volume == 0);
    copy_state(original, sim);
    const Readings actual = read_gauges(sim, 3);
    assert_true(actual.gauges[0].volume == 0);
    assert_memory_equal(&actual.gauges[1], &expected.gauges[1], sizeof(RnGaugeReading));
    assert_near(actual.gauges[2].volume, expected.gauges[0].volume, 1e-9);
    assert_near(get_diagnostic(sim, "discharge_x_min"), 3, 1e-4);
    rn_sim_destroy(original);
    rn_sim_destroy(sim);
}

static void test_gauges_are_named_and_validated(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_river_def();
    RnSim *sim = create_shallow(context, &def);
    RnNames names;
    assert_ok(context, rn_get_gauge_names(sim, &names));
    assert_int_equal(names.count, 4);
    assert_string_equal(names.names[1], "upstream");
    assert_string_equal(names.names[3], "cross_section_3");
    assert_error(context, rn_read_gauges(sim, &(RnGaugeReading){}, 1), RN_INVALID,
                 "\"gauge_count\" is 1, expected 4");

    def.cross_sections = (RnCrossSections){(RnCrossSection[]){SECTIONS[0], SECTIONS[0]}, 2};
    assert_error(context, rn_shallow_reset(sim, &def), RN_INVALID,
                 "\"cross_sections.0\" and \"cross_sections.1\" are both named \"inlet\"");
    def.cross_sections = (RnCrossSections){&(RnCrossSection){"a", {(double[]){1, 2, 1, 2}, 2}}, 1};
    assert_error(context, rn_shallow_reset(sim, &def), RN_INVALID, "has 1 distinct \"points\"");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_polyline_chain_is_watertight_and_has_the_line_length),
        ON_CPU(test_polyline_is_clipped_to_the_domain),
        ON_CPU(test_crossings_are_counted_from_left_to_right),
        ON_BOTH(test_sections_balance_the_volume_between_them),
        ON_CPU(test_steady_discharge_is_equal_everywhere_and_after_a_short_step),
        ON_BOTH(test_checkpoint_restores_gauges_by_name),
        ON_CPU(test_gauges_are_named_and_validated),
    };
    return RUN_TESTS(tests);
}
