// Subgrid tables: a grid coarser than the terrain keeps its crests, channels and storage.
#include "support/shallow.h"

// The terrain has pixels of 1 m.
enum { PIXELS = 120, PIXEL_COUNT = PIXELS * PIXELS };

static constexpr double MANNING = 0.03;

// A straight feature through `point`, whose direction is `angle` from +x, on a plane that falls
// along it.
typedef struct Feature {
    double point[2], angle, slope;
} Feature;

static double get_along(Feature feature, double x, double y) {
    return (x - feature.point[0]) * cos(feature.angle) +
           (y - feature.point[1]) * sin(feature.angle);
}

// Positive on the left.
static double get_across(Feature feature, double x, double y) {
    return (y - feature.point[1]) * cos(feature.angle) -
           (x - feature.point[0]) * sin(feature.angle);
}

static void get_point(Feature feature, double along, double across, double point[2]) {
    point[0] = feature.point[0] + along * cos(feature.angle) - across * sin(feature.angle);
    point[1] = feature.point[1] + along * sin(feature.angle) + across * cos(feature.angle);
}

typedef double Profile(double across);

// A wall 3 m thick and 2 m high, with lower ground on its right.
static double get_wall(double across) {
    return fabs(across) < 1.5 ? 2 : across > 0 ? 0 : -1;
}

// A trapezoid 4 m wide at the bottom, with 1:1 banks.
static double get_channel(double across) {
    return fmin(fmax(fabs(across) - 2, 0), 3);
}

static double get_plane(double) {
    return 0;
}

static float *make_pixels(Feature feature, Profile *profile) {
    float *pixels = allocate_for_test(PIXEL_COUNT, sizeof *pixels);
    for (int j = 0; j < PIXELS; j++)
        for (int i = 0; i < PIXELS; i++)
            pixels[j * PIXELS + i] = (float)(profile(get_across(feature, i + 0.5, j + 0.5)) -
                                             feature.slope * get_along(feature, i + 0.5, j + 0.5));
    return pixels;
}

// Hills with pits and noise on a slope towards +x.
static float *make_rough_pixels(void) {
    float *pixels = allocate_for_test(PIXEL_COUNT, sizeof *pixels);
    for (int j = 0; j < PIXELS; j++)
        for (int i = 0; i < PIXELS; i++)
            pixels[j * PIXELS + i] =
                (float)(0.04 * (PIXELS - i) + 0.3 * sin(0.21 * j + 2 * sin(0.06 * i)) +
                        0.05 * sin(0.5 * i + 0.3 * j) + 0.005 * generate_noise());
    return pixels;
}

static RnShallowDef make_coarse_def(const float *pixels, int nx, int ny) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = nx;
    def.cells[1] = ny;
    def.size[0] = def.size[1] = PIXELS;
    def.manning = MANNING;
    def.fine_bed = (RnElevationGrid){pixels, .pixels = {PIXELS, PIXELS}};
    return def;
}

static double sample_field(RnSim *sim, const char *field, const double point[2]) {
    float value;
    assert_int_equal(rn_sample(sim, &(RnSamples){&field, 1, point, 1, &value, nullptr}), RN_OK);
    return value;
}

static void assert_balanced(RnSim *sim, double volume) {
    assert_below(fabs(get_diagnostic(sim, "volume_error")), 1e-6 * volume);
    assert_true(get_diagnostic(sim, "min_depth") >= 0);
}

static void restore_snapshot(RnSim *source, RnSim *target) {
    size_t size;
    assert_int_equal(rn_snapshot_size(source, &size), RN_OK);
    void *bytes = allocate_for_test(size, 1);
    assert_int_equal(rn_snapshot(source, bytes, size), RN_OK);
    assert_int_equal(rn_restore(target, bytes, size), RN_OK);
}

// ---- Crests ----

// The water on the wall's left starts at 1.9 m, and a level side then takes it to `level`.
static RnSim *create_walled_reservoir(RnContext *context, Feature wall, int cell_count,
                                      double level, bool has_tables) {
    RnShallowDef def = make_coarse_def(make_pixels(wall, get_wall), cell_count, cell_count);
    double corners[4][2];
    for (int k = 0; k < 4; k++)
        get_point(wall, k % 3 ? 300 : -300, k < 2 ? 0 : 300, corners[k]);
    const RnPatch patch = {{RN_SHAPE_POLYGON, .points = {corners[0], 4}}, 1.9};
    def.patches = (RnPatches){&patch, 1};
    def.subgrid = has_tables;
    def.manning = 0.01;
    def.boundary[RN_X_MIN] = (RnBoundary){
        RN_BOUNDARY_LEVEL, .value = {.rows = (double[]){0, 1.9, 100, level}, .count = 2}};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    return create_shallow(context, &def);
}

static void test_crest_holds_at_any_position_and_angle(void **state) {
    RnContext *context = get_test_context(state);
    const int case_count = *state == &cpu_backend ? 12 : 2;
    for (int k = 0; k < case_count; k++) {
        const Feature wall = {{57 + 0.83 * k, 60}, TAU / 4 + 0.06 * k, k % 2 * 0.0005};
        RnSim *sim = create_walled_reservoir(context, wall, k % 3 ? 12 : 17, 1.95, true);
        advance_by(sim, 150);
        double point[2];
        get_point(wall, 0, -25, point);
        assert_true(sample_field(sim, "max_depth", point) == 0);
        assert_true(get_diagnostic(sim, "discharge_x_max") == 0);
        get_point(wall, 0, 25, point);
        assert_near(sample_field(sim, "level", point), 1.95, 0.02);
        rn_sim_destroy(sim);
    }
}

static void test_mean_bed_loses_crest_without_tables(void **state) {
    RnSim *sim = create_walled_reservoir(get_test_context(state), (Feature){{57.2, 60}, TAU / 4, 0},
                                         12, 1.95, false);
    advance_by(sim, 60);
    assert_true(sample_field(sim, "depth", (double[]){85, 60}) > 0.1);
    assert_near(sample_field(sim, "bed", (double[]){55, 65}), (3 * 2.0 - 1) / 10, 1e-6);
    rn_sim_destroy(sim);
}

static void test_crest_overtops_as_weir(void **state) {
    const double angles[] = {0, 0.26, 0.52, 0.72};
    for (int k = 0; k < COUNT(angles); k++) {
        const Feature wall = {{61.3, 60}, TAU / 4 + angles[k], 0};
        RnSim *sim = create_walled_reservoir(get_test_context(state), wall, 12, 2.3, true);
        advance_by(sim, 400);
        const double volume = get_diagnostic(sim, "volume");
        double discharge = 0, head = 0;
        for (int sample = 0; sample < 40; sample++) { // averages a seiche
            advance_by(sim, 4);
            discharge -= get_diagnostic(sim, "discharge_x_max") / 40;
            head += (sample_field(sim, "level", (double[]){25, 30}) - 2) / 40;
        }
        assert_near(discharge / (1.705 * PIXELS / cos(angles[k]) * pow(head, 1.5)), 1, 0.08);
        assert_balanced(sim, volume);
        rn_sim_destroy(sim);
    }
}

// ---- Channels and runoff ----

// From the sum of depth^(5/3) over the section.
static double compute_normal_depth(double discharge, double slope) {
    for (int millimetres = 1;; millimetres++) {
        double conveyance = 0;
        for (int k = -500; k < 500; k++)
            conveyance +=
                0.01 * pow(fmax(1e-3 * millimetres - get_channel(0.01 * (k + 0.5)), 0), 5.0 / 3);
        if (conveyance * sqrt(slope) / MANNING >= discharge)
            return 1e-3 * millimetres;
    }
}

static double measure_channel_depth(RnSim *sim, Feature channel, double from, double to) {
    double depth = 0, point[2];
    for (int k = 0; k < 8; k++) {
        const double along = from + (to - from) * k / 7;
        get_point(channel, along, 0, point);
        depth += (sample_field(sim, "level", point) + channel.slope * along) / 8;
    }
    return depth;
}

// The cells are 12 or 17 m wide, and the water 5 m.
static void test_narrow_channel_runs_at_normal_depth_at_any_angle(void **state) {
    const double normal_depth = compute_normal_depth(3, 0.004);
    for (int k = 0; k < 8; k++) {
        const Feature channel = {{8, 9.3}, 0.47 + 0.157 * (k - 3), 0.004};
        RnShallowDef def = make_coarse_def(make_pixels(channel, get_channel), k % 2 ? 7 : 10, 10);
        const RnSource source = {{8, 9.3}, 0, {.constant = 3}};
        def.sources = (RnSources){&source, 1};
        def.boundary[RN_X_MAX].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_OPEN;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 600);
        assert_near(measure_channel_depth(sim, channel, 35, 85) / normal_depth, 1, 0.05);
        assert_balanced(sim, 3 * 600);
        rn_sim_destroy(sim);
    }
}

static void test_boundaries_use_section_of_narrow_channel(void **state) {
    const Feature channel = {{0, 64}, 0, 0.002};
    const double normal_depth = compute_normal_depth(3, channel.slope),
                 outlet_level = normal_depth - channel.slope * 114;
    const double rating[] = {outlet_level - normal_depth, 0, outlet_level, 3, outlet_level + 1, 12};
    const RnBoundary outlets[] = {
        {RN_BOUNDARY_NORMAL_DEPTH, .value.constant = NAN},
        {RN_BOUNDARY_OPEN, .value.constant = NAN},
        {RN_BOUNDARY_LEVEL, .value.constant = outlet_level},
        {RN_BOUNDARY_RATING_CURVE, .value.constant = NAN, .table = {0, rating, 3}}};
    const RnBoundary inlet = {RN_BOUNDARY_DISCHARGE, .value.constant = 3};
    for (int k = 0; k < 2 * COUNT(outlets); k += *state == &cpu_backend ? 1 : 7) {
        RnShallowDef def = make_coarse_def(make_pixels(channel, get_channel), 10, 10);
        const RnBoundaryLine lines[] = {
            {"inlet", {(double[]){0, 0, 0, PIXELS}, 2}, inlet, 0},
            {"outlet", {(double[]){PIXELS, 0, PIXELS, PIXELS}, 2}, outlets[k / 2], 0}};
        if (k % 2) {
            def.boundary_lines = (RnBoundaryLines){lines, 2};
        } else {
            def.boundary[RN_X_MIN] = inlet;
            def.boundary[RN_X_MAX] = outlets[k / 2];
        }
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 900);
        assert_near(measure_channel_depth(sim, channel, 6, 114) / normal_depth, 1, 0.05);
        const double volume = get_diagnostic(sim, "volume");
        advance_by(sim, 50);
        assert_near(get_diagnostic(sim, "volume"), volume, 0.005 * 3 * 50);
        assert_balanced(sim, 3 * 900);
        rn_sim_destroy(sim);
    }
}

// The data ends across the channel. Some of these ends leave only a corner of data in a cell.
static void test_oblique_edge_of_data_does_not_constrict_outlet(void **state) {
    const double normal_depth = compute_normal_depth(3, 0.002);
    for (int k = 0; k < 9; k += *state == &cpu_backend ? 1 : 5) {
        const Feature channel = {{6, 6}, atan(1), 0.002};
        const double length = 111 + 2 * k, level = normal_depth - channel.slope * length;
        const double rating[] = {level - normal_depth, 0, level, 3, level + 1, 12};
        const RnBoundary conditions[] = {
            {RN_BOUNDARY_LEVEL, .value.constant = level},
            {RN_BOUNDARY_NORMAL_DEPTH, .value.constant = NAN},
            {RN_BOUNDARY_RATING_CURVE, .value.constant = NAN, .table = {0, rating, 3}}};
        float *pixels = make_pixels(channel, get_channel);
        for (int j = 0; j < PIXELS; j++)
            for (int i = 0; i < PIXELS; i++)
                if (get_along(channel, i + 0.5, j + 0.5) > length)
                    pixels[j * PIXELS + i] = NAN;
        RnShallowDef def = make_coarse_def(pixels, 20, 20);
        double points[2][2];
        get_point(channel, length, -20, points[0]);
        get_point(channel, length, 20, points[1]);
        const RnBoundaryLine outlet = {"outlet", {*points, 2}, conditions[k % 3], 0};
        const RnSource source = {{6, 6}, 4, {.constant = 3}};
        def.boundary_lines = (RnBoundaryLines){&outlet, 1};
        def.sources = (RnSources){&source, 1};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 900);
        assert_near(measure_channel_depth(sim, channel, 60, 100) / normal_depth, 1, 0.05);
        assert_balanced(sim, 3 * 900);
        rn_sim_destroy(sim);
    }
}

// The tide fills and drains the bay with about 1 m2/s, so twice as much is a spurious jet.
static void test_tide_enters_oblique_edge_without_jet(void **state) {
    enum { BAY_PIXELS = 2 * PIXELS, BAY_CELLS = 60 };
    float *pixels = allocate_for_test((size_t)BAY_PIXELS * BAY_PIXELS, sizeof *pixels);
    for (int j = 0; j < BAY_PIXELS; j++) {
        for (int i = 0; i < BAY_PIXELS; i++) {
            const double x = i + 0.5, y = j + 0.5,
                         bed = 0.02 * (x + y) - 5 + 0.5 * sin(x / 7) * sin(y / 5);
            pixels[j * BAY_PIXELS + i] = x + 0.7 * y < 101 ? NAN : (float)bed;
        }
    }
    RnShallowDef def = make_coarse_def(pixels, BAY_CELLS, BAY_CELLS);
    def.size[0] = def.size[1] = def.fine_bed.pixels[0] = def.fine_bed.pixels[1] = BAY_PIXELS;
    const RnBoundary tide = {RN_BOUNDARY_LEVEL, .value.constant = 0, .amplitude = 0.5,
                             .period = 1200};
    const RnBoundaryLine sea = {"sea", {(double[]){101, 0, 0, 144}, 2}, tide, 0};
    def.boundary_lines = (RnBoundaryLines){&sea, 1};
    def.initial_level.constant = 0;
    def.manning = 0.02;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1500);
    const Plane hazard = read_plane(sim, "max_hazard", 0);
    for (int cell = 0; cell < BAY_CELLS * BAY_CELLS; cell++)
        assert_below(hazard.values[cell], 2);
    rn_sim_destroy(sim);
}

// A weir 1 m high across the channel, which is 6 pixels wide from 0.5 to 1.5 m.
static void test_levee_across_narrow_channel_has_its_width(void **state) {
    RnShallowDef def = make_coarse_def(make_pixels((Feature){{0, 64}, 0, 0}, get_channel), 10, 10);
    const RnLevee levee = {{(double[]){84, 0, 84, PIXELS}, 2}, .crest_elevation.constant = 1};
    def.levees = (RnLevees){&levee, 1};
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value.constant = 1.5};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 900);
    const double head = sample_field(sim, "level", (double[]){78, 64}) - 1;
    assert_near(1.5 / (1.705 * 6 * pow(head, 1.5)), 1, 0.05);
    rn_sim_destroy(sim);
}

static void test_culvert_levels_narrow_channel_across_embankment(void **state) {
    float *pixels = make_pixels((Feature){{0, 64}, 0, 0}, get_channel);
    for (int j = 0; j < PIXELS; j++)
        pixels[j * PIXELS + 59] = pixels[j * PIXELS + 60] = 3;
    RnShallowDef def = make_coarse_def(pixels, 10, 10);
    const RnPatch patch = {{RN_SHAPE_BOX, .max = {60, PIXELS}}, 0.4};
    const RnCulvert culvert = {.inlet = {54, 64}, .outlet = {66, 64}, .diameter = 1};
    def.patches = (RnPatches){&patch, 1};
    def.culverts = (RnCulverts){&culvert, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1500);
    assert_near(sample_field(sim, "level", (double[]){30, 64}), 0.2, 0.01);
    assert_near(sample_field(sim, "level", (double[]){90, 64}), 0.2, 0.01);
    assert_balanced(sim, get_diagnostic(sim, "volume"));
    rn_sim_destroy(sim);
}

// A level surface in each cell would gather the sheet at its low side, and drain it too fast.
static void test_sheet_flow_follows_kinematic_wave(void **state) {
    const Feature plane = {{0, 0}, 0, 0.05};
    RnShallowDef def = make_coarse_def(make_pixels(plane, get_plane), 20, 4);
    def.rain.constant = 100;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 200);
    const double discharge = PIXELS * sqrt(plane.slope) / MANNING * pow(200 * 0.1 / 3600, 5.0 / 3);
    assert_near(-get_diagnostic(sim, "discharge_x_max") / discharge, 1, 0.1);
    rn_sim_destroy(sim);
}

static void test_rough_ground_retains_as_much_rain_as_its_pixels(void **state) {
    const float *pixels = make_rough_pixels();
    const int cell_counts[] = {PIXELS, 40, 23, 12};
    double volumes[COUNT(cell_counts)];
    for (int k = 0; k < COUNT(cell_counts); k++) {
        RnShallowDef def = make_coarse_def(pixels, cell_counts[k], cell_counts[k]);
        def.subgrid = k > 0;
        def.rain = (RnTable){.rows = (double[]){0, 300, 200, 300, 200, 0}, .count = 3};
        def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 500);
        volumes[k] = get_diagnostic(sim, "volume") / get_diagnostic(sim, "volume_rain");
        assert_balanced(sim, get_diagnostic(sim, "volume_rain"));
        assert_near(volumes[k], volumes[0], 0.1);
        rn_sim_destroy(sim);
    }
    assert_below(volumes[0], 0.5);
}

// ---- Storage ----

// Cuts a disc of NODATA, and returns the area that remains.
static double cut_nodata(float *pixels) {
    int count = 0;
    for (int j = 0; j < PIXELS; j++) {
        for (int i = 0; i < PIXELS; i++) {
            const bool is_missing = hypot(i - 90, j - 50) < 23;
            pixels[j * PIXELS + i] = is_missing ? NAN : pixels[j * PIXELS + i];
            count += !is_missing;
        }
    }
    return count;
}

static void test_lake_rests_with_volume_of_its_pixels(void **state) {
    const int grids[][2] = {{12, 12}, {37, 23}, {120, 15}, {5, 7}};
    float *pixels = make_rough_pixels();
    cut_nodata(pixels);
    double volume = 0, area = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        volume += pixels[pixel] < 2.5 ? 2.5 - pixels[pixel] : 0;
        area += pixels[pixel] < 2.5;
    }
    for (int k = 0; k < (*state == &cpu_backend ? COUNT(grids) : 1); k++) {
        RnShallowDef def = make_coarse_def(pixels, grids[k][0], grids[k][1]);
        def.fine_bed.offset = k % 2 * 4012.3457;
        def.initial_level.constant = def.fine_bed.offset + 2.5;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        assert_near(get_diagnostic(sim, "volume") / volume, 1, 0.01);
        assert_near(get_diagnostic(sim, "wet_area") / area, 1, 0.03);
        const Plane depths = read_plane(sim, "depth", 0);
        advance_by(sim, 30);
        assert_true(get_diagnostic(sim, "max_speed") == 0);
        assert_true(compute_max_difference(depths, read_plane(sim, "depth", 0)) == 0);
        assert_near(get_diagnostic(sim, "max_level"), def.initial_level.constant, 1e-5);
        assert_true(sample_field(sim, "depth", (double[]){10, 60}) == 0);
        rn_sim_destroy(sim);
    }
}

static void test_partial_cells_catch_rain_by_their_area(void **state) {
    for (int is_gridded = 0; is_gridded < 2; is_gridded++) {
        float *pixels = make_pixels((Feature){}, get_plane), intensities[12 * 12];
        const double area = cut_nodata(pixels);
        RnShallowDef def = make_coarse_def(pixels, 12, 12);
        for (int cell = 0; cell < COUNT(intensities); cell++)
            intensities[cell] = 360;
        if (is_gridded)
            def.rain_field = (RnFieldValue){.values = intensities, .count = COUNT(intensities)};
        else
            def.rain.constant = 360;
        def.infiltration.type = RN_INFILTRATION_CONSTANT;
        def.infiltration.rate.constant = 90;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 400);
        assert_near(get_diagnostic(sim, "volume_rain") / area, 0.04, 1e-7);
        assert_near(get_diagnostic(sim, "volume") / area, 0.03, 1e-4);
        assert_near(sample_field(sim, "level", (double[]){90, 75}), 0.03, 0.002);
        assert_balanced(sim, 0.04 * area);
        rn_sim_destroy(sim);
    }
}

static void test_only_wet_ground_infiltrates(void **state) {
    RnShallowDef def = make_coarse_def(make_pixels((Feature){{0, 64}, 0, 0}, get_channel), 10, 10);
    def.initial_level.constant = 0.4; // 4 pixels wide
    def.infiltration.type = RN_INFILTRATION_CONSTANT;
    def.infiltration.rate.constant = 3600;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 100);
    assert_near(sample_field(sim, "level", (double[]){60, 64}), 0.3, 0.002);
    assert_near(sample_field(sim, "max_level", (double[]){60, 64}), 0.4, 0.002);
    rn_sim_destroy(sim);
}

// A channel at 45 degrees leaves slivers of water in the cells whose corners it cuts.
static void test_waves_decay_in_slivers_at_full_time_step(void **state) {
    RnShallowDef def =
        make_coarse_def(make_pixels((Feature){{0, 1.7}, TAU / 8, 0}, get_channel), 6, 6);
    const RnPatch patch = {{RN_SHAPE_CIRCLE, .center = {50, 50}, .radius = 15}, 1.2};
    def.initial_level.constant = 1;
    def.patches = (RnPatches){&patch, 1};
    def.manning = 0;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 2000);
    assert_below(get_diagnostic(sim, "max_level"), 1.15);
    double step;
    assert_int_equal(rn_step_limit(sim, &step), RN_OK);
    assert_true(step > 0.35 * 20 / sqrt(9.81 * 1.2));
    assert_balanced(sim, get_diagnostic(sim, "volume"));
    rn_sim_destroy(sim);
}

// The grid is large enough for time levels.
static void test_periodic_flow_conserves_volume_with_time_levels(void **state) {
    float *pixels = make_pixels((Feature){{0, 30}, 0, 0}, get_channel);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        pixels[pixel] += (float)(0.02 * generate_noise());
    RnShallowDef def = make_coarse_def(pixels, 96, 96);
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
    def.initial_level.constant = 3.03;
    def.initial_u.constant = 0.3;
    def.rain.constant = 50;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, *state == &cpu_backend ? 30 : 4);
    assert_true(sample_field(sim, "u", (double[]){0, 30}) > 0.2);
    assert_near(sample_field(sim, "level", (double[]){60, 30}), 3.03, 0.02);
    assert_balanced(sim, get_diagnostic(sim, "volume"));
    rn_sim_destroy(sim);
}

// ---- Edits, checkpoints and definitions ----

static void write_bed(RnSim *sim, int cell, float elevation) {
    float bed[12 * 12];
    assert_int_equal(rn_read_field(sim, "bed", bed, COUNT(bed)), RN_OK);
    bed[cell] = isnan(elevation) ? bed[cell] : elevation;
    assert_int_equal(rn_write_field(sim, "bed", bed, COUNT(bed)), RN_OK);
}

static void test_written_bed_opens_breach_and_resumes_exactly(void **state) {
    RnContext *context = get_test_context(state);
    const Feature wall = {{55, 60}, TAU / 4, 0};
    RnSim *sim = create_walled_reservoir(context, wall, 12, 1.95, true),
          *resumed = create_walled_reservoir(context, wall, 12, 1.95, true),
          *intact = create_walled_reservoir(context, wall, 12, 1.95, true);
    write_bed(sim, 0, NAN);
    advance_by(sim, 20);
    assert_true(sample_field(sim, "depth", (double[]){75, 65}) == 0);
    write_bed(sim, 6 * 12 + 5, 0.5f);
    advance_by(sim, 20);
    assert_true(sample_field(sim, "depth", (double[]){75, 65}) > 0.03);

    restore_snapshot(sim, resumed);
    advance_by(sim, 20);
    advance_by(resumed, 20);
    assert_true(get_state_hash(sim) == get_state_hash(resumed));

    restore_snapshot(intact, sim);
    advance_by(sim, 20);
    advance_by(intact, 20);
    assert_true(get_state_hash(sim) == get_state_hash(intact));
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
    rn_sim_destroy(intact);
}

// Such a checkpoint has each cell's mean bed, rounded for its lake.
static void test_checkpoint_without_tables_continues_with_them(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def =
        make_coarse_def(make_pixels((Feature){{55, 60}, TAU / 4, 0}, get_wall), 12, 12);
    const RnPatch patch = {{RN_SHAPE_BOX, .max = {50, PIXELS}}, 101.9};
    def.fine_bed.offset = 100;
    def.patches = (RnPatches){&patch, 1};
    RnSim *sim = create_shallow(context, &def);
    def.subgrid = false;
    RnSim *plain = create_shallow(context, &def);
    restore_snapshot(plain, sim);
    advance_by(sim, 60);
    assert_near(get_diagnostic(sim, "volume"), 1.9 * 50 * PIXELS, 0.01);
    assert_true(sample_field(sim, "max_depth", (double[]){75, 65}) == 0);
    rn_sim_destroy(sim);
    rn_sim_destroy(plain);
}

static void test_bed_array_of_multiple_shape_is_fine_bed(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_coarse_def(make_rough_pixels(), 12, 30);
    def.initial_level.constant = 2;
    def.rain.constant = 100;
    RnSim *expected = create_shallow(context, &def);
    def.bed = (RnFieldValue){
        .values = def.fine_bed.values, .count = PIXEL_COUNT, .shape = {PIXELS, PIXELS}};
    def.fine_bed = (RnElevationGrid){};
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 10);
    assert_ok(context, rn_shallow_reset(sim, &def));
    advance_by(sim, 20);
    advance_by(expected, 20);
    assert_true(get_state_hash(sim) == get_state_hash(expected));
    rn_sim_destroy(sim);
    rn_sim_destroy(expected);
}

static void test_invalid_fine_bed_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    float *pixels = make_rough_pixels();
    RnSim *sim;
    RnShallowDef def = make_coarse_def(pixels, 12, 12);
    def.fine_bed.pixels[1] = 0;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "along y, \"fine_bed\" has 0 pixels");
    def = make_coarse_def(pixels, 12, 12);
    def.fine_bed.size[0] = 1;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "has 1200 pixels in each cell, expected at most 128");
    def.fine_bed.size[0] = PIXELS;
    def.fine_bed.origin[0] = 1e300;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "no data in the domain");
    def = make_coarse_def(pixels, 12, 12);
    pixels[25 * PIXELS + 37] = -INFINITY;
    assert_error(context, rn_shallow_create(context, &def, &sim), RN_INVALID,
                 "has a value in cell (3, 2) outside -1e6 to 1e6 m");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_crest_holds_at_any_position_and_angle),
        ON_CPU(test_mean_bed_loses_crest_without_tables),
        ON_CPU(test_crest_overtops_as_weir),
        ON_CPU(test_narrow_channel_runs_at_normal_depth_at_any_angle),
        ON_BOTH(test_boundaries_use_section_of_narrow_channel),
        ON_BOTH(test_oblique_edge_of_data_does_not_constrict_outlet),
        ON_CPU_LONG(test_tide_enters_oblique_edge_without_jet),
        ON_BOTH(test_levee_across_narrow_channel_has_its_width),
        ON_CPU(test_culvert_levels_narrow_channel_across_embankment),
        ON_CPU(test_sheet_flow_follows_kinematic_wave),
        ON_CPU_LONG(test_rough_ground_retains_as_much_rain_as_its_pixels),
        ON_BOTH(test_lake_rests_with_volume_of_its_pixels),
        ON_BOTH(test_partial_cells_catch_rain_by_their_area),
        ON_CPU(test_only_wet_ground_infiltrates),
        ON_CPU(test_waves_decay_in_slivers_at_full_time_step),
        ON_BOTH(test_periodic_flow_conserves_volume_with_time_levels),
        ON_BOTH(test_written_bed_opens_breach_and_resumes_exactly),
        ON_CPU(test_checkpoint_without_tables_continues_with_them),
        ON_CPU(test_bed_array_of_multiple_shape_is_fine_bed),
        ON_CPU(test_invalid_fine_bed_is_rejected)};
    return RUN_TESTS(tests);
}
