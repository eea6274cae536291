// Culverts between two tanks. The ratings are in `make validate`.
#include "support/scenes.h"
#include "support/shallow.h"

static const double DIVIDE[] = {12, -1, 12, 25};
static const RnLevee LEVEE = {{DIVIDE, 2}, .crest_elevation = {.constant = 50}};
static const RnCulvert PIPE = {"pipe", {9, 12}, {15, 12}, .diameter = 0.8};

// Two tanks of 12 x 24 m on a grid of 2 m, on either side of a levee.
static RnShallowDef make_tanks_def(const RnPatch *west, double east_level,
                                   const RnCulvert *culverts, int count) {
    RnShallowDef def = make_basin_def(east_level);
    def.cells[0] = def.cells[1] = 12;
    def.patches = (RnPatches){west, 1};
    def.levees = (RnLevees){&LEVEE, 1};
    def.culverts = (RnCulverts){culverts, count};
    return def;
}

static RnPatch make_west_patch(double level) {
    return (RnPatch){{RN_SHAPE_BOX, .max = {12, 24}}, level};
}

static RnSim *create_tanks(void **state, double west_level, double east_level,
                           const RnCulvert *culverts, int count) {
    const RnPatch west = make_west_patch(west_level);
    const RnShallowDef def = make_tanks_def(&west, east_level, culverts, count);
    return create_shallow(get_test_context(state), &def);
}

static double compute_tank_depth(RnSim *sim, bool is_east) {
    const Plane depth = read_plane(sim, "depth", 0);
    double sum = 0;
    for (int cell = 0; cell < depth.nx * depth.ny; cell++)
        sum += (cell % depth.nx >= depth.nx / 2) == is_east ? depth.values[cell] : 0;
    return 2 * sum / (depth.nx * depth.ny);
}

static RnGaugeReading read_only_gauge(RnSim *sim) {
    RnGaugeReading gauge;
    assert_int_equal(rn_read_gauges(sim, &gauge, 1), RN_OK);
    return gauge;
}

// With Q = k sqrt(difference), the root of the difference falls linearly, by k / area per second.
static void test_drowned_culvert_levels_two_tanks_without_overshoot(void **state) {
    const double loss = 1.5 + 2 * 9.81 * 0.013 * 0.013 * 6 / pow(0.2, 4.0 / 3),
                 k = TAU / 8 * 0.8 * 0.8 * sqrt(2 * 9.81 / loss);
    for (int sign = -1; sign <= 1; sign += 2) {
        RnSim *sim = create_tanks(state, 2 + 0.125 * sign, 2 - 0.125 * sign, &PIPE, 1);
        advance_by(sim, 40);
        const double moved = 144 * (0.25 - pow(0.5 - 40 * k / 288, 2));
        assert_near(sign * read_only_gauge(sim).volume / moved, 1, 0.02);
        for (int interval = 0; interval < 10; interval++) {
            advance_by(sim, 10);
            assert_below(sign * (compute_tank_depth(sim, true) - 2), 1e-3);
        }
        assert_near(compute_tank_depth(sim, true), 2, 1e-3);
        assert_near(288 * (compute_tank_depth(sim, true) - (2 - 0.125 * sign)),
                    read_only_gauge(sim).volume, 1e-4);
        assert_near(compute_tank_depth(sim, false) + compute_tank_depth(sim, true), 4, 2e-7);
        rn_sim_destroy(sim);
    }
}

static void test_culvert_leaves_a_lake_exactly_at_rest(void **state) {
    const RnPatch west = make_west_patch(0.1);
    RnShallowDef def = make_tanks_def(&west, 0.1, &PIPE, 1);
    def.bed.constant = -0.4;
    def.terrain.hills = 0.5;
    def.terrain.hill_size = 5;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 5);
    assert_true(get_diagnostic(sim, "max_speed") == 0 && read_only_gauge(sim).volume == 0);
    rn_sim_destroy(sim);
}

static void test_flap_gate_stops_only_reverse_flow(void **state) {
    RnCulvert culvert = PIPE;
    culvert.flap_gate = true;
    for (int is_forward = 0; is_forward < 2; is_forward++) {
        RnSim *sim = create_tanks(state, 1 + is_forward, 1.5, &culvert, 1);
        advance_by(sim, 3);
        const double volume = read_only_gauge(sim).volume;
        assert_true(is_forward ? volume > 2 : volume == 0);
        rn_sim_destroy(sim);
    }
}

static void test_tank_drains_only_to_the_higher_invert(void **state) {
    for (int end = 0; end < 2; end++) {
        RnCulvert culvert = {"box", {9, 12}, {15, 12}, .width = 8, .height = 1};
        *(end ? &culvert.outlet_invert : &culvert.inlet_invert) = 1;
        *(end ? &culvert.has_outlet_invert : &culvert.has_inlet_invert) = true;
        RnSim *sim = create_tanks(state, 1.2, -1, &culvert, 1);
        advance_by(sim, 150);
        assert_near(compute_tank_depth(sim, false), 1.015, 0.015);
        rn_sim_destroy(sim);
    }
}

// The culverts share all of their cells, and could take far more than those hold.
static void test_culverts_that_share_cells_keep_depth_positive_and_volume_exact(void **state) {
    RnCulvert culverts[5];
    for (int k = 0; k < COUNT(culverts); k++)
        culverts[k] = (RnCulvert){
            nullptr, {9, 12}, {15, 12}, .diameter = 3, .inlet_invert = -9, .outlet_invert = -9,
            true,    true};
    culverts[4].outlet[0] = 9.1; // both ends in one cell
    RnSim *sim = create_tanks(state, 0.3, -1, culverts, COUNT(culverts));
    advance_by(sim, 60);
    assert_true(compute_mean(read_plane(sim, "solid", 0)) == 0);
    assert_near(compute_tank_depth(sim, true), 0.15, 0.01);
    assert_near(compute_basin_volume(sim) / (288 * (double)0.3f), 1, 2e-7);
    rn_sim_destroy(sim);
}

static void test_barrels_pass_as_much_as_separate_culverts(void **state) {
    RnCulvert culverts[] = {PIPE, PIPE};
    culverts[1].name = "twin";
    RnSim *separate = create_tanks(state, 1.5, -1, culverts, 2);
    culverts[0].barrel_count = 2;
    RnSim *joint = create_tanks(state, 1.5, -1, culverts, 1);
    advance_by(separate, 20);
    advance_by(joint, 20);
    assert_near(compute_tank_depth(separate, true) / compute_tank_depth(joint, true), 1, 0.02);
    rn_sim_destroy(separate);
    rn_sim_destroy(joint);
}

// Both points are in the cell from x = 12 to 14, whose centre is east of the levee.
static void test_culvert_end_takes_a_cell_on_its_side_of_a_levee(void **state) {
    const double line[] = {12.6, -1, 12.6, 25};
    const RnPatch west = make_west_patch(2);
    const RnCulvert culvert = {"short", {12.2, 11}, {12.9, 11}, .diameter = 0.5};
    RnShallowDef def = make_tanks_def(&west, 1, &culvert, 1);
    def.levees = (RnLevees){&(RnLevee){{line, 2}, .crest_elevation = LEVEE.crest_elevation}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 5);
    assert_near(read_only_gauge(sim).discharge, TAU / 32 * sqrt(2 * 9.81 / 1.54), 0.03);
    rn_sim_destroy(sim);
}

static void test_solid_over_an_end_closes_the_culvert_until_it_is_cleared(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = create_tanks(state, 2, 1, &PIPE, 1);
    float solid[12 * 12] = {};
    for (int is_covered = 1; is_covered >= 0; is_covered--) {
        solid[6 * 12 + 7] = (float)is_covered;
        assert_ok(context, rn_write_field(sim, "solid", solid, COUNT(solid)));
        advance_by(sim, 2);
        assert_int_equal(read_only_gauge(sim).volume == 0, is_covered);
    }
    assert_below(fabs(get_diagnostic(sim, "volume_error")), 1e-4);
    rn_sim_destroy(sim);
}

static void test_culvert_resumes_exactly_from_a_snapshot(void **state) {
    RnSim *sim = create_tanks(state, 2, 1.9, &PIPE, 1),
          *resumed = create_tanks(state, 1, 1, &PIPE, 1);
    advance_by(sim, 3);
    copy_state(sim, resumed);
    advance_by(sim, 3);
    advance_by(resumed, 3);
    assert_true(get_state_hash(sim) == get_state_hash(resumed));
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

static void test_invalid_culverts_are_rejected_with_the_cause(void **state) {
    static const struct {
        RnCulvert culvert;
        const char *message;
    } cases[] = {{{"a", {5, 5}, {15, 12}, .diameter = 1},
                  "\"inlet\" of \"culverts.0\", (5, 5), is in a solid"},
                 {{"a", {9, 12}, {1, 1}, .diameter = 1},
                  "\"outlet\" of \"culverts.0\", (1, 1), is in a NODATA"},
                 {{"a", {9, 12}, {25, 12}, .diameter = 1}, "is outside the domain"},
                 {{"a", {9, 12}, {9, 12}, .diameter = 1}, "expected two different points"},
                 {{"a", {9, 12}, {15, 12}, .width = 1},
                  "expected either a diameter, or a width and a height"},
                 {{"a", {9, 12}, {15, 12}, 1, 1, .height = 1}, "expected either a diameter"},
                 {{"a", {9, 12}, {15, 12}, .diameter = -1}, "\"diameter\" must be at least"}};
    RnContext *context = get_test_context(state);
    const RnPatch west = make_west_patch(1);
    for (int k = 0; k < COUNT(cases); k++) {
        RnShallowDef def = make_tanks_def(&west, 1, &cases[k].culvert, 1);
        def.solids = (RnShapes){&(RnShape){.center = {5, 5}, .radius = 1}, 1};
        def.nodata = (float[12 * 12]){1};
        RnSim *sim;
        assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID, cases[k].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_drowned_culvert_levels_two_tanks_without_overshoot),
        ON_BOTH(test_culvert_leaves_a_lake_exactly_at_rest),
        ON_BOTH(test_flap_gate_stops_only_reverse_flow),
        ON_BOTH(test_tank_drains_only_to_the_higher_invert),
        ON_BOTH(test_culverts_that_share_cells_keep_depth_positive_and_volume_exact),
        ON_CPU(test_barrels_pass_as_much_as_separate_culverts),
        ON_CPU(test_culvert_end_takes_a_cell_on_its_side_of_a_levee),
        ON_BOTH(test_solid_over_an_end_closes_the_culvert_until_it_is_cleared),
        ON_BOTH(test_culvert_resumes_exactly_from_a_snapshot),
        ON_CPU(test_invalid_culverts_are_rejected_with_the_cause),
    };
    return RUN_TESTS(tests);
}
