// Rain from rasters and series, and the time steps of rain on dry ground.
#include <stdio.h>

#include "support/scenes.h"
#include "support/shallow.h"

enum { FRAME_COUNT = 6 };

static const double TIMES[FRAME_COUNT + 1] = {0, 1, 1.5, 1.75, 4, 6, 7};
static const double PEAKS[FRAME_COUNT] = {200, 3600, 0, 1000, 2500, 500}; // mm/h

typedef struct FrameSource {
    int read_count, reference_count;
    int failing_index; // or -1
    float first_value; // replaces that of cell 0, unless it is 0
} FrameSource;

static float get_intensity(int index, int cell) {
    return (float)(PEAKS[index] * ((cell % SIDE + 3 * index) % 16) / 15);
}

static RnStatus read_frame(void *user, int index, float *intensities, char *error, size_t size) {
    FrameSource *source = user;
    source->read_count++;
    if (index == source->failing_index) {
        snprintf(error, size, "the radar is offline");
        return RN_INVALID;
    }
    for (int cell = 0; cell < CELLS; cell++)
        intensities[cell] = get_intensity(index, cell);
    if (source->first_value != 0)
        intensities[0] = source->first_value;
    return RN_OK;
}

static void retain_source(void *user) {
    ((FrameSource *)user)->reference_count++;
}

static void release_source(void *user) {
    ((FrameSource *)user)->reference_count--;
}

static RnShallowDef make_series_def(FrameSource *source, bool is_stepwise) {
    RnShallowDef def = make_basin_def(NAN);
    *source = (FrameSource){.failing_index = -1};
    def.rain_series = (RnRainSeries){FRAME_COUNT,   TIMES,          is_stepwise, read_frame,
                                     retain_source, release_source, source};
    return def;
}

// The depth on a cell up to TIMES[interval_count].
static double integrate_series(int cell, bool is_stepwise, int interval_count) {
    double depth = 0;
    for (int k = 0; k < interval_count; k++)
        depth += (TIMES[k + 1] - TIMES[k]) / 3.6e6 * 0.5 *
                 ((double)get_intensity(k, cell) + get_intensity(k + !is_stepwise, cell));
    return depth;
}

// The water stays below the dry threshold, and so in the cell on which it fell.
static void test_series_gives_each_cell_its_depth_for_any_step(void **state) {
    static const double STEPS[] = {0.25, 6.0 / 7, 2, 6};
    for (int k = 0; k < 2 * COUNT(STEPS); k++) {
        FrameSource source;
        RnShallowDef def = make_series_def(&source, k % 2);
        def.step = STEPS[k / 2];
        def.minimum_depth = 1;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        assert_int_equal(source.read_count, 0);
        advance_by(sim, 6);
        const Plane depth = read_plane(sim, "depth", 0);
        for (int cell = 0; cell < CELLS; cell++)
            assert_near(depth.values[cell], integrate_series(cell, k % 2, 5), 2e-9);
        assert_near(get_diagnostic(sim, "volume_rain") / compute_basin_volume(sim), 1, 3e-7);
        assert_in_range(source.read_count, 1, 2 * FRAME_COUNT);
        assert_int_equal(source.reference_count, 1);
        rn_sim_destroy(sim);
        assert_int_equal(source.reference_count, 0);
    }
}

// Columns 10 to 18 are a roof, and the last 8 are NODATA.
static void test_gridded_rain_on_a_roof_reaches_its_edges(void **state) {
    float nodata[CELLS], raster[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        nodata[cell] = (float)(cell % SIDE >= 40);
        raster[cell] = (float)(integrate_series(cell, false, 5) * 3.6e6 / 6);
    }
    for (int has_series = 0; has_series < 2; has_series++) {
        FrameSource source;
        RnShallowDef def = has_series ? make_series_def(&source, false) : make_basin_def(NAN);
        def.rain_field = (RnFieldValue){.values = has_series ? nullptr : raster, .count = CELLS};
        def.nodata = nodata;
        def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {5, 0}, .max = {9.5, 24}}, 1};
        def.minimum_depth = 1;
        def.step = 6.0 / 7;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 6);
        double west = 0.5 * integrate_series(14, false, 5), total = 0;
        for (int i = 0; i < 40; i++) {
            west += i >= 9 && i < 14 ? integrate_series(i, false, 5) : 0;
            total += integrate_series(i, false, 5) * SIDE * 0.25;
        }
        assert_near(*get_periodic_cell(read_plane(sim, "depth", 0), 9, 20), west, 1e-8);
        assert_near(compute_basin_volume(sim) / total, 1, 3e-7);
        assert_near(get_diagnostic(sim, "volume_rain") / total, 1, 3e-7);
        rn_sim_destroy(sim);
    }
}

static void test_rain_raster_adds_no_momentum_across_periodic_sides(void **state) {
    RnContext *context = get_test_context(state);
    float raster[CELLS];
    Plane speeds[2];
    for (int shift = 0; shift < 2; shift++) {
        for (int cell = 0; cell < CELLS; cell++)
            raster[cell] = (float)(1.8e4 * (2 + sin(TAU * (cell % SIDE + 12 * shift) / SIDE) +
                                            cos(TAU * (floor(cell / 48.0) + 12 * shift) / SIDE)));
        RnShallowDef def = make_basin_def(0.1);
        for (int side = 0; side < 4; side++)
            def.boundary[side].type = RN_BOUNDARY_PERIODIC;
        def.initial_u.constant = def.initial_v.constant = 0.5;
        def.rain_field = (RnFieldValue){.values = raster, .count = CELLS};
        RnSim *sim = create_shallow(context, &def);
        advance_by(sim, 2);
        const Plane h = read_plane(sim, "depth", 0), v = read_plane(sim, "v", 0);
        double momentum = 0;
        FOR_EACH_CELL(h, i, j)
            momentum += *get_periodic_cell(v, i, j) * 0.5 *
                        (*get_periodic_cell(h, i, j - 1) + *get_periodic_cell(h, i, j));
        assert_near(compute_mean(h), 0.12, 1e-6);
        assert_near(momentum / (CELLS * 0.1 * 0.5), 1, 1e-4);
        speeds[shift] = read_plane(sim, "speed", 0);
        rn_sim_destroy(sim);
    }
    FOR_EACH_CELL(speeds[0], i, j)
        assert_near(*get_periodic_cell(speeds[0], i + 12, j + 12),
                    *get_periodic_cell(speeds[1], i, j), 1e-6);
}

static void test_series_resumes_exactly(void **state) {
    RnContext *context = get_test_context(state);
    FrameSource source;
    RnShallowDef def = make_series_def(&source, false);
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_CIRCLE, .center = {9, 9}, .radius = 3}, 1};
    def.terrain.slope[0] = 0.05;
    def.manning = 0.03;
    def.infiltration.type = RN_INFILTRATION_CONSTANT;
    def.infiltration.rate.constant = 700;
    RnSim *sim = create_shallow(context, &def), *resumed = create_shallow(context, &def);
    advance_by(sim, 2.2);
    advance_by(resumed, 5);
    copy_state(sim, resumed);
    advance_by(sim, 3.8);
    advance_by(resumed, 3.8);
    assert_int_equal(get_state_hash(resumed), get_state_hash(sim));
    assert_true(get_diagnostic(resumed, "volume_infiltration") ==
                get_diagnostic(sim, "volume_infiltration"));
    assert_near(get_diagnostic(resumed, "volume_error") / get_diagnostic(sim, "volume_rain"), 0,
                3e-7);
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

static void test_failed_frame_cancels_the_step(void **state) {
    RnContext *context = get_test_context(state);
    FrameSource source;
    RnShallowDef def = make_series_def(&source, false);
    def.step = 0.4;
    RnSim *sim = create_shallow(context, &def), *reference = create_shallow(context, &def);
    advance_by(reference, 6);
    source.failing_index = 4;
    assert_error(context, rn_advance_to(sim, 6, nullptr), RN_INVALID,
                 "cannot read frame 4 of \"rain_mm_per_hour\", at 4 s: the radar is offline");
    source = (FrameSource){.failing_index = -1, .first_value = -1};
    assert_error(context, rn_advance_to(sim, 6, nullptr), RN_INVALID,
                 "the value -1 in cell (0, 0)");
    source.first_value = 0;
    assert_ok(context, rn_advance_to(sim, 6, nullptr));
    assert_int_equal(get_state_hash(sim), get_state_hash(reference));
    assert_error(context, rn_advance(sim, 1, nullptr), RN_INVALID,
                 "covers 0 to 6 s, but not the step from 6 to 6.4 s");
    rn_sim_destroy(sim);
    rn_sim_destroy(reference);

    def.rain_series.times = (double[]){0, 1, 1, 2, 3, 4};
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "the time 1 at index 2");
}

static RnStatus read_storm_frame(void *, int index, float *intensities, char *, size_t) {
    for (int cell = 0; cell < SIDE * 4; cell++)
        intensities[cell] = index == 1 ? 60 : 0;
    return RN_OK;
}

// A storm of ten minutes after five dry hours, on a slope that drains through x_min.
static double compute_late_storm_outflow(RnContext *context, int interval_count, bool has_series) {
    RnShallowDef def = make_basin_def(NAN);
    def.cells[1] = 4;
    def.size[0] = def.size[1] = 480;
    def.boundary[RN_X_MIN].type = RN_BOUNDARY_OPEN;
    def.terrain.slope[0] = 0.05;
    def.manning = 0.03;
    def.rain = (RnTable){.rows = (double[]){18000, 0, 18000, 60, 18600, 60, 18600, 0}, .count = 4};
    def.rain_series = (RnRainSeries){3 * has_series, (double[]){0, 18000, 18600, 20000}, true,
                                     .read_frame = read_storm_frame};
    RnSim *sim = create_shallow(context, &def);
    for (int k = 1; k <= interval_count; k++)
        assert_ok(context, rn_advance_to(sim, 18900 - 1.0 * (interval_count - k), nullptr));
    assert_near(get_diagnostic(sim, "volume_rain"), 0.01 * 480 * 480, 1e-5);
    const double outflow = -get_diagnostic(sim, "volume_boundary");
    rn_sim_destroy(sim);
    return outflow;
}

static void test_late_storm_does_not_depend_on_the_output_interval(void **state) {
    RnContext *context = get_test_context(state);
    const double expected = compute_late_storm_outflow(context, 1000, false);
    for (int has_series = 0; has_series < 2; has_series++)
        assert_near(compute_late_storm_outflow(context, 1, has_series) / expected, 1, 0.005);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_series_gives_each_cell_its_depth_for_any_step),
        ON_BOTH(test_gridded_rain_on_a_roof_reaches_its_edges),
        ON_BOTH(test_rain_raster_adds_no_momentum_across_periodic_sides),
        ON_CPU(test_series_resumes_exactly),
        ON_CPU(test_failed_frame_cancels_the_step),
        ON_CPU(test_late_storm_does_not_depend_on_the_output_interval),
    };
    return RUN_TESTS(tests);
}
