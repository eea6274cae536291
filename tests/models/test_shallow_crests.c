// Flow over a crest, against the critical discharge of the supply's energy head.
#include "support/channel.h"

static const double GRAVITY = 9.81, HEAD = 0.3;

typedef struct Crest {
    double height;
    double rise_up, rise_down; // m per cell on each flank; INFINITY is vertical
    double spacing, manning;
    int width; // cells
    RnAdvection advection;
} Crest;

// Returns the steady discharge per unit width, and in *energy_head the supply's above the crest.
static double measure_discharge(RnContext *context, Crest crest, int outlet, double *energy_head) {
    enum { LENGTH = 48, FIRST = 20 };
    const Channel channel = {outlet, LENGTH, 1, crest.spacing};
    const double supply = crest.height + HEAD;
    float bed[LENGTH], level[LENGTH];
    for (int k = 0; k < LENGTH; k++) {
        const int past = k + 1 - FIRST - crest.width, cell = get_channel_index(channel, k, 0);
        const double drop = k < FIRST  ? (FIRST - k) * crest.rise_up
                            : past > 0 ? past * crest.rise_down
                                       : 0;
        bed[cell] = (float)fmax(crest.height - drop, 0);
        level[cell] = k < FIRST ? (float)supply : -1;
    }
    RnShallowDef def = make_channel_def(channel, bed);
    def.initial_level = (RnFieldValue){.values = level, .count = LENGTH};
    def.boundary[outlet ^ 1] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = supply}};
    def.manning = crest.manning;
    def.advection = crest.advection;
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, (crest.height < 1 ? 150 : 70) * crest.spacing);
    const double speed = read_channel_value(sim, channel, "speed", 1, 0);
    *energy_head = HEAD + speed * speed / (2 * GRAVITY);
    assert_below(get_diagnostic(sim, "max_level"), crest.height + *energy_head + 0.01 * HEAD);
    const double discharge = speed * read_channel_value(sim, channel, "depth", 1, 0);
    rn_sim_destroy(sim);
    return discharge;
}

static void assert_critical_discharge(RnContext *context, Crest crest, int outlet) {
    double head;
    const double discharge = measure_discharge(context, crest, outlet, &head);
    assert_near(discharge / (sqrt(GRAVITY) * pow(2 * head / 3, 1.5)), 1, 0.07);
}

static void test_discharge_is_critical_for_any_width_slope_and_direction(void **state) {
    const double flanks[][2] = {
        {INFINITY, INFINITY}, {1, 1}, {0.15, 0.15}, {0.12, INFINITY}, {INFINITY, 0.12}};
    const int widths[] = {1, 2, 3, 10};
    for (int k = 0; k < 2 * COUNT(flanks); k++)
        for (int m = 0; m < COUNT(widths); m++)
            assert_critical_discharge(get_test_context(state),
                                      (Crest){k % 2 ? 2 : 0.3, flanks[k / 2][0], flanks[k / 2][1],
                                              .spacing = 2, .width = widths[m]},
                                      (k + m) % 4);
}

static void test_discharge_over_a_single_cell_is_critical(void **state) {
    assert_critical_discharge(get_test_context(state),
                              (Crest){1, INFINITY, INFINITY, .spacing = 2, .width = 1}, RN_Y_MIN);
}

static void test_semi_lagrangian_discharge_is_critical(void **state) {
    assert_critical_discharge(
        get_test_context(state),
        (Crest){2, 1, 1, 2, .width = 2, .advection = RN_ADVECTION_SEMI_LAGRANGIAN}, RN_X_MAX);
}

// The backwater curve over 2 to 4 m of crest gives 0.26 to 0.25 m2/s.
static void test_friction_acts_on_the_depth_over_the_crest(void **state) {
    const Crest crests[] = {{2, 1, 1, 2, .manning = 0.03, .width = 2},
                            {2, INFINITY, INFINITY, 2, .manning = 0.03, .width = 1},
                            {2, INFINITY, INFINITY, 2, .manning = 0.03, .width = 2},
                            {2, INFINITY, INFINITY, 1, .manning = 0.03, .width = 3}};
    for (int k = 0; k < COUNT(crests); k++)
        assert_near(measure_discharge(get_test_context(state), crests[k], k, &(double){0}), 0.25,
                    0.01);
}

// Dry soil absorbs a thin film in each step, so the bank floods only if the inflow is not a film.
static void test_river_spills_over_dry_pervious_bank(void **state) {
    enum { LENGTH = 20, BANK = 10 };
    const Channel channel = {RN_X_MAX, LENGTH, 1, 5};
    float bed[LENGTH] = {};
    for (int k = BANK; k < LENGTH; k++)
        bed[k] = 2;
    RnShallowDef def = make_channel_def(channel, bed);
    def.initial_level.constant = 1.9;
    def.boundary[RN_X_MIN] =
        (RnBoundary){RN_BOUNDARY_LEVEL, .value = {0, (double[]){0, 1.9, 600, 2.5}, 2}};
    def.manning = 0.05;
    def.infiltration.type = RN_INFILTRATION_GREEN_AMPT;
    def.infiltration.conductivity.constant = 10;
    def.infiltration.suction_head.constant = 0.1;
    def.infiltration.moisture_deficit.constant = 0.2;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 150); // the river is 0.05 m over the bank
    assert_near(read_channel_value(sim, channel, "depth", BANK, 0), 0.03, 0.015);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_discharge_is_critical_for_any_width_slope_and_direction),
        ON_BOTH(test_discharge_over_a_single_cell_is_critical),
        ON_CPU(test_semi_lagrangian_discharge_is_critical),
        ON_CPU(test_friction_acts_on_the_depth_over_the_crest),
        ON_CPU(test_river_spills_over_dry_pervious_bank),
    };
    return RUN_TESTS(tests);
}
