// Infiltration against its formulas in f64.
#include "support/shallow.h"

enum { ROW_COUNT = 12, CELL_COUNT = SIDE * ROW_COUNT };

static const double CONDUCTIVITY = 6.5 / 3.6e6, SUCTION_HEAD = 0.1668, DEFICIT = 0.186;

// A flat basin of large cells, which allow long steps.
static RnShallowDef make_soil_def(double level, RnInfiltrationType type) {
    RnShallowDef def = make_basin_def(level);
    def.cells[1] = ROW_COUNT;
    def.size[0] = def.size[1] = 12000;
    def.infiltration.type = type;
    if (type == RN_INFILTRATION_GREEN_AMPT) {
        def.infiltration.conductivity.constant = CONDUCTIVITY * 3.6e6;
        def.infiltration.suction_head.constant = SUCTION_HEAD;
        def.infiltration.moisture_deficit.constant = DEFICIT;
    }
    return def;
}

static double get_mean_infiltration(RnSim *sim) {
    return -get_diagnostic(sim, "volume_infiltration") / (12000.0 * 12000);
}

// Integrates dF/dt = K (1 + (suction + depth) deficit / F), limited by the water, in short steps.
static double integrate_green_ampt(double depth, double rain_rate, double duration) {
    enum { STEP_COUNT = 400000 };
    const double dt = duration / STEP_COUNT;
    double total = 0;
    for (int step = 0; step < STEP_COUNT; step++) {
        const double b = total + CONDUCTIVITY * dt,
                     c = CONDUCTIVITY * dt * (SUCTION_HEAD + depth) * DEFICIT;
        const double capacity = 0.5 * (b + sqrt(b * b + 4 * c)) - total; // backward Euler
        const double loss = fmin(capacity, depth + rain_rate * dt);
        depth += rain_rate * dt - loss;
        total += loss;
    }
    return total;
}

static void test_green_ampt_drains_a_pond_at_rest(void **state) {
    const RnShallowDef def = make_soil_def(0.4, RN_INFILTRATION_GREEN_AMPT);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 7200);
    const double expected = integrate_green_ampt(0.4, 0, 7200);
    assert_near(get_mean_infiltration(sim) / expected, 1, 0.002);
    assert_near(compute_mean(read_plane(sim, "infiltration", 0)) / get_mean_infiltration(sim), 1,
                1e-5);
    assert_near(compute_mean(read_plane(sim, "depth", 0)) + get_mean_infiltration(sim), 0.4, 1e-7);
    assert_true(get_diagnostic(sim, "max_speed") == 0);
    rn_sim_destroy(sim);
}

static void test_green_ampt_ponds_on_time_for_any_step(void **state) {
    const double rain_rate = 40 / 3.6e6, ponding_time = CONDUCTIVITY * SUCTION_HEAD * DEFICIT /
                                                        (rain_rate - CONDUCTIVITY) / rain_rate;
    for (int k = 0; k < 2; k++) {
        RnShallowDef def = make_soil_def(NAN, RN_INFILTRATION_GREEN_AMPT);
        def.rain.constant = 40;
        def.step = k ? 3 * ponding_time : ponding_time / 50;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        if (k == 0) {
            advance_by(sim, 49 * def.step);
            assert_true(get_diagnostic(sim, "max_depth") == 0);
            advance_by(sim, 2 * def.step);
            assert_below(0, get_diagnostic(sim, "min_depth"));
        }
        assert_ok(get_test_context(state), rn_advance_to(sim, 3 * ponding_time, nullptr));
        // A step keeps the ponded head of its start.
        assert_near(get_mean_infiltration(sim) /
                        integrate_green_ampt(0, rain_rate, 3 * ponding_time),
                    1, k ? 0.007 : 0.0003);
        rn_sim_destroy(sim);
    }
}

// The water stays below the dry threshold, so each cell is a separate experiment.
static void test_green_ampt_takes_each_value_from_a_raster(void **state) {
    float rasters[3][CELL_COUNT];
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        rasters[0][cell] = (float)(cell % 5);
        rasters[1][cell] = (float)(cell % 7 ? 100 * pow(0.2, cell % 7 - 1) : 0);
        rasters[2][cell] = (float)(cell % 11) / 10;
    }
    for (int has_deficits = 0; has_deficits < 2; has_deficits++) {
        RnShallowDef def = make_soil_def(2, RN_INFILTRATION_GREEN_AMPT);
        def.minimum_depth = 10;
        def.step = 30;
        def.infiltration.conductivity = (RnFieldValue){.values = rasters[0], .count = CELL_COUNT};
        def.infiltration.suction_head = (RnFieldValue){.values = rasters[1], .count = CELL_COUNT};
        if (has_deficits)
            def.infiltration.moisture_deficit =
                (RnFieldValue){.values = rasters[2], .count = CELL_COUNT};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 30);
        const Plane infiltration = read_plane(sim, "infiltration", 0);
        for (int cell = 0; cell < CELL_COUNT; cell++) {
            const double total = infiltration.values[cell],
                         potential =
                             (rasters[1][cell] + 2) * (has_deficits ? rasters[2][cell] : DEFICIT),
                         conducted = rasters[0][cell] / 3.6e6 * 30;
            assert_near(total - (potential > 0 ? potential * log1p(total / potential) : 0),
                        conducted, 0.01 * conducted + 1e-12 + (potential == 0) * 3e-7);
        }
        rn_sim_destroy(sim);
    }
}

static double compute_scs_runoff(double curve_number, double rain_depth) {
    const double retention = curve_number > 0 ? 0.0254 * (1000 / curve_number - 10) : 0,
                 excess = fmax(rain_depth - 0.2 * retention, 0);
    return excess * excess / (excess + retention);
}

static void test_curve_number_follows_the_cumulative_rain(void **state) {
    float curve_numbers[CELL_COUNT];
    for (int cell = 0; cell < CELL_COUNT; cell++)
        curve_numbers[cell] = (float)(cell % 101);
    RnShallowDef def = make_soil_def(NAN, RN_INFILTRATION_CURVE_NUMBER);
    def.infiltration.curve_number = (RnFieldValue){.values = curve_numbers, .count = CELL_COUNT};
    def.manning = 0.05;
    def.rain = (RnTable){.rows = (double[]){0, 0, 1800, 240, 3600, 0}, .count = 3};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 5000);
    const Plane infiltration = read_plane(sim, "infiltration", 0);
    for (int cell = 0; cell < CELL_COUNT; cell++)
        assert_near(infiltration.values[cell], 0.12 - compute_scs_runoff(curve_numbers[cell], 0.12),
                    2e-7);
    rn_sim_destroy(sim);
}

static void test_curve_number_leaves_the_runoff_of_roofs(void **state) {
    RnShallowDef def = make_soil_def(NAN, RN_INFILTRATION_CURVE_NUMBER);
    def.infiltration.curve_number.constant = 70;
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {3000, 0}, .max = {6000, 12000}}, 1};
    def.rain.constant = 50;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 3600);
    assert_near(compute_mean(read_plane(sim, "depth", 0)),
                0.25 * 0.05 + 0.75 * compute_scs_runoff(70, 0.05), 1e-7);
    rn_sim_destroy(sim);
}

static void test_rain_below_the_capacity_does_not_run_off(void **state) {
    float rates[CELL_COUNT];
    for (int cell = 0; cell < CELL_COUNT; cell++)
        rates[cell] = cell % SIDE < 8 ? 0 : 30; // impervious at the foot of the slope
    RnShallowDef def = make_soil_def(NAN, RN_INFILTRATION_CONSTANT);
    def.infiltration.rate = (RnFieldValue){.values = rates, .count = CELL_COUNT};
    def.terrain.slope[0] = 0.01;
    def.manning = 0.03;
    def.rain.constant = 29;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 7200);
    const Plane max_depth = read_plane(sim, "max_depth", 0);
    FOR_EACH_CELL(max_depth, i, j)
        assert_true((*get_periodic_cell(max_depth, i, j) > 0) == (i < 8));
    assert_near(get_mean_infiltration(sim), 0.058 * 40 / 48, 1e-8);
    rn_sim_destroy(sim);
}

// Each step removes a twentieth of the last place of the depth.
static void test_infiltration_below_the_depth_precision_adds_up(void **state) {
    RnShallowDef def = make_soil_def(100, RN_INFILTRATION_CONSTANT);
    const double last_place = 0x1p-17;
    def.step = 1;
    def.infiltration.rate.constant = last_place / 20 * 3.6e6;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1000);
    assert_near(100 - compute_mean(read_plane(sim, "depth", 0)), 50 * last_place, 2.5 * last_place);
    assert_near(get_diagnostic(sim, "volume_error") / get_diagnostic(sim, "volume"), 0, 1e-12);
    rn_sim_destroy(sim);
}

static void test_infiltration_keeps_the_velocity_and_empties_the_cells(void **state) {
    RnShallowDef def = make_soil_def(0.1, RN_INFILTRATION_CONSTANT);
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
    def.initial_u.constant = 0.5;
    def.infiltration.rate.constant = 100;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1800);
    assert_near(compute_mean(read_plane(sim, "depth", 0)), 0.05, 1e-6);
    assert_near(compute_mean(read_plane(sim, "u", 0)), 0.5, 1e-6);
    advance_by(sim, 2000);
    assert_true(get_diagnostic(sim, "volume") == 0);
    assert_near(get_mean_infiltration(sim), 0.1, 1e-7);
    rn_sim_destroy(sim);
}

static void test_invalid_soil_values_are_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim;
    RnShallowDef def = make_soil_def(NAN, RN_INFILTRATION_GREEN_AMPT);
    def.infiltration.suction_head.constant = NAN;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "which needs \"infiltration.suction_head\"");
    def = make_soil_def(NAN, RN_INFILTRATION_NONE);
    def.infiltration.rate.constant = 5;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "\"infiltration.type\" is \"none\", expected \"constant\"");
    float values[CELL_COUNT] = {[7] = 101};
    def = make_soil_def(NAN, RN_INFILTRATION_CURVE_NUMBER);
    def.infiltration.curve_number = (RnFieldValue){.values = values, .count = CELL_COUNT};
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "within 0 .. 100, but value 7 is 101");
    def.infiltration.curve_number.count = 5;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "infiltration.curve_number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_green_ampt_drains_a_pond_at_rest),
        ON_BOTH(test_green_ampt_ponds_on_time_for_any_step),
        ON_BOTH(test_green_ampt_takes_each_value_from_a_raster),
        ON_CPU(test_curve_number_follows_the_cumulative_rain),
        ON_BOTH(test_curve_number_leaves_the_runoff_of_roofs),
        ON_BOTH(test_rain_below_the_capacity_does_not_run_off),
        ON_BOTH(test_infiltration_below_the_depth_precision_adds_up),
        ON_CPU(test_infiltration_keeps_the_velocity_and_empties_the_cells),
        ON_CPU(test_invalid_soil_values_are_rejected),
    };
    return RUN_TESTS(tests);
}
