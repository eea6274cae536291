// Debris: drift, release, grounding, obstacles and open boundaries.
#include "support/hulls.h"

enum { POINT_COUNT = 1000 };

typedef struct Point {
    double x, y, status;
} Point;

static const Point *read_debris(RnSim *sim, int count) {
    double *values = allocate_for_test((size_t)count, sizeof(Point));
    assert_int_equal(rn_read_doubles(sim, "debris", values, 3 * (size_t)count), RN_OK);
    return (const Point *)values;
}

static RnDebrisGroup make_group(double x, double y, double radius) {
    return (RnDebrisGroup){{RN_SHAPE_CIRCLE, .center = {x, y}, .radius = radius},
                           .count = POINT_COUNT};
}

static int count_status(const Point *points, RnDebrisStatus status) {
    int count = 0;
    for (int k = 0; k < POINT_COUNT; k++)
        count += points[k].status == status;
    return count;
}

// In a uniform current u, x = (u + wind) (t - tau (1 - exp(-t / tau))) from the release. The grid
// is large enough for local time steps.
static void test_debris_follows_its_release_lag_and_wind(void **state) {
    RnDebrisGroup groups[] = {make_group(20, 12, 3), make_group(20, 12, 3), make_group(20, 12, 3)};
    groups[0].response_time = 2;
    groups[1].release_time = 3.3;
    groups[1].wind_drift[1] = 0.5;
    groups[2].release_time = 100;
    RnShallowDef def = make_pool_def(0.2, nullptr, 0);
    make_periodic(&def);
    def.cells[0] = def.cells[1] = 96;
    def.initial_u.constant = 1;
    def.debris = (RnDebrisGroups){groups, COUNT(groups)};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const Point *start = read_debris(sim, 3 * POINT_COUNT);
    advance_by(sim, 8);
    const Point *end = read_debris(sim, 3 * POINT_COUNT);
    const double expected[3][2] = {{8 - 2 * (1 - exp(-4))}, {4.7, 2.35}, {0}};
    for (int group = 0; group < 3; group++) {
        double error = 0;
        for (int k = group * POINT_COUNT; k < (group + 1) * POINT_COUNT; k++)
            error = fmax(error, hypot(remainder(end[k].x - start[k].x - expected[group][0], 24),
                                      end[k].y - start[k].y - expected[group][1]));
        assert_below(error, group < 2 ? 0.1 : 1e-12);
        assert_int_equal(count_status(end + (ptrdiff_t)group * POINT_COUNT,
                                      group < 2 ? RN_DEBRIS_AFLOAT : RN_DEBRIS_UNRELEASED),
                         POINT_COUNT);
    }
    rn_sim_destroy(sim);
}

static void test_random_walk_has_the_variance_of_diffusion(void **state) {
    RnDebrisGroup group = make_group(12, 12, 0.01);
    group.diffusivity = 0.1;
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.debris = (RnDebrisGroups){&group, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 10);
    const Point *points = read_debris(sim, POINT_COUNT);
    double variance = 0;
    for (int k = 0; k < POINT_COUNT; k++)
        variance += (pow(points[k].x - 12, 2) + pow(points[k].y - 12, 2)) / POINT_COUNT;
    assert_near(variance / (4 * 0.1 * 10), 1, 0.1);
    rn_sim_destroy(sim);
}

// The wind drives it up a beach whose depth is 1 - x / 20, and rain then floats it further.
static void test_debris_grounds_at_its_draft_and_refloats(void **state) {
    RnDebrisGroup group = make_group(5, 12, 3);
    group.draft = 0.3;
    group.wind_drift[0] = 1;
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.terrain.slope[0] = 0.05;
    def.damping = 1;
    def.rain =
        (RnTable){.rows = (double[]){0, 0, 15, 0, 15.01, 72000, 20, 72000, 20.01, 0}, .count = 5};
    def.debris = (RnDebrisGroups){&group, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    for (int stage = 0; stage < 2; stage++) {
        advance_by(sim, 15 + 15 * stage);
        const Point *points = read_debris(sim, POINT_COUNT);
        assert_int_equal(count_status(points, RN_DEBRIS_AGROUND), POINT_COUNT);
        assert_near(points[0].x, stage ? 16.3 : 14, 0.55);
    }
    rn_sim_destroy(sim);
}

// The wind and a strong random walk press it against a building, a thin wall, a levee and the
// sides.
static void test_debris_crosses_no_obstacle(void **state) {
    RnDebrisGroup group = make_group(6, 12, 6);
    group.wind_drift[0] = 4;
    group.response_time = 0.5;
    group.diffusivity = 3;
    const RnShape solids[] = {{RN_SHAPE_BOX, .min = {4, 9}, .max = {8, 15}},
                              {RN_SHAPE_BOX, .min = {15.95, -1}, .max = {16.05, 12}}};
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.solids = (RnShapes){solids, COUNT(solids)};
    def.levees = (RnLevees){
        &(RnLevee){.points = {(double[]){16, 11, 16, 24}, 2}, .crest_elevation.constant = 1}, 1};
    def.debris = (RnDebrisGroups){&group, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    for (int second = 0; second < 6; second++) {
        const Point *points = read_debris(sim, POINT_COUNT);
        for (int k = 0; k < POINT_COUNT; k++) {
            assert_false(fabs(points[k].x - 6) < 2 && fabs(points[k].y - 12) < 3);
            assert_true(fabs(points[k].x - 8) <= 8 && fabs(points[k].y - 12) <= 12);
        }
        assert_int_equal(count_status(points, RN_DEBRIS_EXITED), 0);
        advance_by(sim, 1);
    }
    rn_sim_destroy(sim);
}

static void test_debris_leaves_through_an_open_side(void **state) {
    const RnDebrisGroup group = make_group(18, 12, 3);
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value.constant = 24};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.initial_u.constant = 1;
    def.debris = (RnDebrisGroups){&group, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 14);
    const Point *points = read_debris(sim, POINT_COUNT);
    assert_int_equal(count_status(points, RN_DEBRIS_EXITED), POINT_COUNT);
    assert_near(points[0].x, 24.25, 0.25);
    rn_sim_destroy(sim);
}

static void test_debris_inside_a_solid_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    const RnDebrisGroup group = make_group(12, 12, 1);
    RnShallowDef def = make_pool_def(1, nullptr, 0);
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_CIRCLE, .center = {12, 12}, .radius = 3}, 1};
    def.debris = (RnDebrisGroups){&group, 1};
    RnSim *sim = nullptr;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "the shape of \"debris.0\" covers no open cell");
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_CPU(test_debris_follows_its_release_lag_and_wind),
                                       ON_CPU(test_random_walk_has_the_variance_of_diffusion),
                                       ON_CPU(test_debris_grounds_at_its_draft_and_refloats),
                                       ON_CPU(test_debris_crosses_no_obstacle),
                                       ON_CPU(test_debris_leaves_through_an_open_side),
                                       ON_CPU(test_debris_inside_a_solid_is_rejected)};
    return RUN_TESTS(tests);
}
