// Boundary lines, normal-depth and rating-curve outlets, and the open edge along NODATA.
#include "support/scenes.h"
#include "support/shallow.h"

static constexpr double MANNING = 0.03;
static constexpr double SLOPE = 0.002;

static double compute_normal_depth(double unit_discharge, double manning, double slope) {
    return pow(unit_discharge * manning / sqrt(slope), 0.6);
}

static RnGaugeReading read_gauge(RnSim *sim, int index) {
    RnNames names;
    assert_int_equal(rn_get_gauge_names(sim, &names), RN_OK);
    RnGaugeReading *readings = allocate_for_test((size_t)names.count, sizeof *readings);
    assert_int_equal(rn_read_gauges(sim, readings, names.count), RN_OK);
    return readings[index];
}

static void assert_balanced(RnSim *sim) {
    assert_below(fabs(get_diagnostic(sim, "volume_error")), 1e-6 * get_diagnostic(sim, "volume"));
    assert_true(get_diagnostic(sim, "min_depth") >= 0);
}

// A dry channel along x, 100 m by 10 m, with 5 m3/s entering at x_min. Its last cell's bed is 0.
static RnShallowDef make_channel_def(void) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = 20;
    def.cells[1] = 3;
    def.size[0] = 100;
    def.size[1] = 10;
    def.terrain.slope[0] = -SLOPE;
    def.bed.constant = 97.5 * SLOPE;
    def.manning = MANNING;
    def.boundary[RN_X_MIN].type = RN_BOUNDARY_DISCHARGE;
    def.boundary[RN_X_MIN].value.constant = 5;
    return def;
}

static void test_normal_depth_side_follows_mannings_equation(void **state) {
    RnShallowDef def = make_channel_def();
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_NORMAL_DEPTH;
    const RnFrictionZone zone = {{RN_SHAPE_BOX, .min = {90, 0}, .max = {100, 10}}, 0.05};
    for (int variant = 0; variant < 3; variant++) {
        def.boundary[RN_X_MAX].slope = variant == 1 ? 0.0005 : 0;
        def.friction_zones = (RnFrictionZones){&zone, variant == 2};
        def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type =
            variant == 1 ? RN_BOUNDARY_PERIODIC : RN_BOUNDARY_WALL;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 1000);
        const double expected =
            compute_normal_depth(0.5, variant == 2 ? 0.05 : MANNING, variant == 1 ? 0.0005 : SLOPE);
        for (int j = 0; j < 3; j++)
            assert_near(sample_field_at(sim, "depth", 97.5, 5 * j), expected, 1e-3 * expected);
        if (variant == 0)
            assert_near(sample_field_at(sim, "depth", 77.5, 5), expected, 1e-3 * expected);
        assert_near(get_diagnostic(sim, "discharge_x_max"), -5, 0.01);
        assert_balanced(sim);
        rn_sim_destroy(sim);
    }
}

// The cases are within the table, on a nearly vertical segment, above it, and below its first row.
static void test_rating_curve_sets_the_outlet_level(void **state) {
    static const struct {
        double rows[6], level;
    } cases[] = {{{1000.2, 0, 1000.6, 3, 1001, 11}, 0.7},
                 {{1000.2, 0, 1000.8, 1, 1000.801, 1e4}, 0.8},
                 {{1000, 0, 1000.3, 1, 1000.5, 3}, 0.7},
                 {{1000.9, 20, 1001, 30, 1002, 99}, 0.9}};
    for (int k = 0; k < COUNT(cases); k++) {
        RnShallowDef def = make_channel_def();
        def.bed.constant += 1000;
        def.boundary[RN_X_MAX].type = RN_BOUNDARY_RATING_CURVE;
        def.boundary[RN_X_MAX].table = (RnTable){.rows = cases[k].rows, .count = 3};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 1500);
        assert_near(sample_field_at(sim, "depth", 97.5, 5), cases[k].level, 1e-3);
        assert_near(get_diagnostic(sim, "discharge_x_max"), -5, 0.05);
        assert_balanced(sim);
        rn_sim_destroy(sim);
    }
}

// A reach at an angle to the grid, in NODATA: 80 m long, with a level bed 24 m wide between banks.
typedef struct Reach {
    RnShallowDef def;
    double direction[2], points[2][4];
    RnBoundaryLine lines[2];
} Reach;

static void locate_in_reach(const Reach *reach, double along, double across, double point[2]) {
    point[0] = 48 + along * reach->direction[0] - across * reach->direction[1];
    point[1] = 48 + along * reach->direction[1] + across * reach->direction[0];
}

static double sample_reach(RnSim *sim, const Reach *reach, double along, double across) {
    double point[2];
    locate_in_reach(reach, along, across, point);
    return sample_field_at(sim, "depth", point[0], point[1]);
}

// The lines are drawn roughly: askew, off the edge, and past the banks.
static Reach *make_reach(double degrees, int row_count, RnBoundary outlet) {
    Reach *reach = allocate_for_test(1, sizeof *reach);
    RnShallowDef *def = &reach->def;
    *def = make_basin_def(NAN);
    def->cells[1] = row_count;
    def->size[0] = def->size[1] = 96;
    def->manning = MANNING;
    reach->direction[0] = cos(TAU * degrees / 360);
    reach->direction[1] = sin(TAU * degrees / 360);
    const int count = SIDE * row_count;
    float *bed = allocate_for_test(2 * (size_t)count, sizeof *bed), *nodata = bed + count;
    for (int cell = 0; cell < count; cell++) {
        const int i = cell % SIDE, j = cell / SIDE;
        const double x = 2 * i + 1 - 48, y = (j + 0.5) * 96 / row_count - 48;
        const double along = x * reach->direction[0] + y * reach->direction[1],
                     across = fabs(y * reach->direction[0] - x * reach->direction[1]);
        bed[cell] = (float)(-SLOPE * along + 0.5 * fmax(across - 12, 0));
        nodata[cell] = (float)(fabs(along) > 40 || across > 20);
    }
    def->bed = (RnFieldValue){.values = bed, .count = (size_t)count};
    def->nodata = nodata;
    for (int end = 0; end < 2; end++) {
        locate_in_reach(reach, end ? 37 : -43, -24, reach->points[end]);
        locate_in_reach(reach, end ? 42 : -38, 24, reach->points[end] + 2);
        reach->lines[end] = (RnBoundaryLine){nullptr, {reach->points[end], 2}, .boundary = outlet};
    }
    reach->lines[0].boundary = (RnBoundary){.type = RN_BOUNDARY_DISCHARGE, .value.constant = 12};
    def->boundary_lines = (RnBoundaryLines){reach->lines, 2};
    return reach;
}

static double compute_reach_normal_depth(void) {
    double depth = 0.5;
    for (int k = 0; k < 20; k++) // each bank conveys as 0.75 depth of the bed's width does
        depth = compute_normal_depth(12 / (24 + 1.5 * depth), MANNING, SLOPE);
    return depth;
}

static void test_reach_runs_at_normal_depth_at_any_angle(void **state) {
    static const struct {
        double degrees;
        int row_count;
    } cases[] = {{30, 48}, {0, 48}, {8, 48}, {135, 48}, {250, 48}, {200, 64}};
    const double expected = compute_reach_normal_depth();
    for (int k = 0; k < COUNT(cases); k++) {
        const Reach *reach = make_reach(cases[k].degrees, cases[k].row_count,
                                        (RnBoundary){.type = RN_BOUNDARY_NORMAL_DEPTH});
        RnSim *sim = create_shallow(get_test_context(state), &reach->def);
        advance_by(sim, 500);
        assert_near(read_gauge(sim, 0).discharge, 12, 1e-4);
        assert_near(read_gauge(sim, 0).volume, 6000, 6e-3);
        assert_near(read_gauge(sim, 1).discharge, -12, 0.06);
        for (int along = -37; along <= 37; along += 37)
            assert_near(sample_reach(sim, reach, along, 0), expected, 0.07 * expected);
        assert_balanced(sim);
        rn_sim_destroy(sim);
    }
}

// The channel runs at 45 degrees to the side. Its banks slope at 1 in 5, so each conveys as a strip
// of its bed that is 15/8 of the depth wide.
static void test_normal_depth_holds_where_a_channel_meets_the_side_obliquely(void **state) {
    enum { NX = 24, NY = 50 };
    static float bed[NX * NY];
    for (int cell = 0; cell < NX * NY; cell++) {
        const int i = cell % NX, j = cell / NX;
        const double x = 2.5 * (i + 0.5) - 30, y = 2.5 * (j + 0.5) - 62.5;
        bed[cell] = (float)(-SLOPE * (x + y) / sqrt(2) + 0.2 * fmax(fabs(y - x) / sqrt(2) - 10, 0));
    }
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = NX;
    def.cells[1] = NY;
    def.size[0] = 60;
    def.size[1] = 125;
    def.bed = (RnFieldValue){.values = bed, .count = COUNT(bed)};
    def.manning = MANNING;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_NORMAL_DEPTH;
    const RnBoundaryLine inlet = {"inlet",
                                  {(double[]){0, 0, 0, 125}, 2},
                                  .boundary = {RN_BOUNDARY_DISCHARGE, .value.constant = 30}};
    def.boundary_lines = (RnBoundaryLines){&inlet, 1};
    double expected = 1;
    for (int k = 0; k < 20; k++)
        expected = compute_normal_depth(30 / (20 + 3.75 * expected), MANNING, SLOPE);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 400);
    assert_near(sample_field_at(sim, "depth", 58, 90.5), expected, 0.02 * expected);
    rn_sim_destroy(sim);
}

static void test_inflow_enters_a_dry_channel_near_critical_speed_below_its_banks(void **state) {
    const Reach *reach = make_reach(30, SIDE, (RnBoundary){.type = RN_BOUNDARY_WALL});
    RnSim *sim = create_shallow(get_test_context(state), &reach->def);
    advance_by(sim, 10);
    const Plane max_depth = read_plane(sim, "max_depth", 0);
    for (int cell = 0; cell < CELLS; cell++) {
        assert_below(max_depth.values[cell], 0.5);
        if (reach->def.bed.values[cell] > 0.6)
            assert_true(max_depth.values[cell] == 0);
    }
    const double critical_speed = cbrt(9.81 * 0.5);
    assert_near(get_diagnostic(sim, "max_speed"), critical_speed, 0.5 * critical_speed);
    assert_near(get_diagnostic(sim, "volume"), 120, 1e-4);
    rn_sim_destroy(sim);
}

static void test_level_and_open_lines_act_on_a_staircase(void **state) {
    const double normal_depth = compute_reach_normal_depth();
    for (int is_open = 0; is_open < 2; is_open++) {
        const Reach *reach =
            make_reach(30, SIDE,
                       is_open ? (RnBoundary){.type = RN_BOUNDARY_OPEN}
                               : (RnBoundary){.type = RN_BOUNDARY_LEVEL, .value.constant = 1});
        RnSim *sim = create_shallow(get_test_context(state), &reach->def);
        advance_by(sim, 500);
        assert_near(sample_reach(sim, reach, 37, 0), is_open ? normal_depth : 1 + 37 * SLOPE,
                    0.015);
        assert_near(read_gauge(sim, 1).discharge, -12, 0.4); // both ends reflect a seiche
        assert_balanced(sim);
        rn_sim_destroy(sim);
    }
}

static void test_level_line_makes_the_swell_of_a_level_side(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.cells[1] = 2;
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    const RnBoundary swell = {
        .type = RN_BOUNDARY_LEVEL, .value.constant = 1, .amplitude = 0.01, .period = 8};
    const RnBoundaryLine lines[] = {
        {"sea", {(double[]){0, 0, 0, 24}, 2}, .boundary = swell},
        {"far", {(double[]){24, 0, 24, 24}, 2}, .boundary = {.type = RN_BOUNDARY_OPEN}}};
    Plane depths[2];
    for (int uses_lines = 0; uses_lines < 2; uses_lines++) {
        def.boundary[RN_X_MIN] = uses_lines ? def.boundary[RN_X_MAX] : swell;
        def.boundary_lines = (RnBoundaryLines){lines, 2 * uses_lines};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 30);
        depths[uses_lines] = read_plane(sim, "depth", 0);
        assert_true(uses_lines == (get_diagnostic(sim, "discharge_x_max") == 0));
        rn_sim_destroy(sim);
    }
    assert_below(compute_max_difference(depths[0], depths[1]), 0.0015); // a phase shift of a cell
}

static void test_lines_replace_their_part_of_an_open_side(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    def.boundary[RN_Y_MAX].type = RN_BOUNDARY_OPEN;
    const RnBoundaryLine lines[] = {
        {"wall", {(double[]){-3, 24.7, 20, 23.5}, 2}, .boundary = {.type = RN_BOUNDARY_WALL}},
        {"inflow",
         {(double[]){8, 24, 4, 24}, 2},
         .boundary = {.type = RN_BOUNDARY_DISCHARGE, .value.constant = 2}}};
    const RnCrossSection sections[] = {{"wall", {(double[]){8, 24, 20, 24}, 2}},
                                       {"side", {(double[]){0, 24, 24, 24}, 2}}};
    def.boundary_lines = (RnBoundaryLines){lines, 2};
    def.cross_sections = (RnCrossSections){sections, 2};
    assert_error(get_test_context(state),
                 rn_shallow_create(get_test_context(state), &def, &(RnSim *){}), RN_INVALID,
                 "are both named \"wall\"");
    def.cross_sections.items = (RnCrossSection[]){{"closed", sections[0].points}, sections[1]};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 40);
    assert_true(read_gauge(sim, 0).volume == 0 && read_gauge(sim, 2).volume == 0);
    assert_near(read_gauge(sim, 1).volume, 80, 1e-4);
    assert_below(get_diagnostic(sim, "discharge_y_max"), -0.05);
    assert_near(read_gauge(sim, 3).discharge, 2 + get_diagnostic(sim, "discharge_y_max"), 1e-5);
    assert_near(read_gauge(sim, 3).volume, get_diagnostic(sim, "volume"), 1e-4);
    assert_balanced(sim);
    rn_sim_destroy(sim);
}

static void test_open_nodata_edge_is_a_river_outlet(void **state) {
    Reach *reach = make_reach(30, SIDE, (RnBoundary){});
    reach->def.boundary_lines.count = 1;
    reach->def.nodata_boundary = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(get_test_context(state), &reach->def);
    advance_by(sim, 500);
    assert_near(sample_reach(sim, reach, 37, 0), compute_reach_normal_depth(), 0.015);
    assert_near(get_diagnostic(sim, "discharge_nodata"), -12, 0.06);
    assert_balanced(sim);
    rn_sim_destroy(sim);
}

static void test_hole_in_level_ground_takes_the_critical_discharge(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    static float nodata[CELLS];
    nodata[20 * SIDE + 20] = 1;
    def.nodata = nodata;
    def.nodata_boundary = RN_BOUNDARY_OPEN;
    def.step = 1e-3;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 1e-3); // the edge is dry at the start
    static float depth[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        depth[cell] = 0.2f;
    assert_int_equal(rn_write_field(sim, "depth", depth, CELLS), RN_OK);
    advance_by(sim, 1e-3);
    assert_near(get_diagnostic(sim, "discharge_nodata"), -2 * 0.2 * sqrt(9.81 * 0.2), 1e-4);
    rn_sim_destroy(sim);
}

static void test_lake_stays_against_open_edges_and_a_sheet_drains(void **state) {
    Reach *reach =
        make_reach(30, SIDE, (RnBoundary){.type = RN_BOUNDARY_LEVEL, .value.constant = 1.5});
    reach->lines[0].boundary = (RnBoundary){.type = RN_BOUNDARY_OPEN};
    reach->def.nodata_boundary = RN_BOUNDARY_OPEN;
    reach->def.initial_level.constant = 1.5;
    for (int line_count = 0; line_count <= 2; line_count += 2) {
        reach->def.boundary_lines.count = line_count;
        RnSim *sim = create_shallow(get_test_context(state), &reach->def);
        advance_by(sim, 10);
        assert_true(get_diagnostic(sim, "volume_boundary") == 0);
        assert_true(get_diagnostic(sim, "max_speed") == 0);
        rn_sim_destroy(sim);
    }
    reach->def.boundary_lines.count = 0;
    reach->def.initial_level.constant = NAN;
    reach->def.initial_depth.constant = 0.2;
    RnSim *sim = create_shallow(get_test_context(state), &reach->def);
    const double initial_volume = get_diagnostic(sim, "volume");
    advance_by(sim, 300);
    assert_below(get_diagnostic(sim, "volume"), 0.15 * initial_volume);
    rn_sim_destroy(sim);
}

static void test_lines_resume_exactly_after_edits_of_solids_and_the_bed(void **state) {
    RnContext *context = get_test_context(state);
    Reach *reach = make_reach(30, SIDE, (RnBoundary){.type = RN_BOUNDARY_NORMAL_DEPTH});
    reach->def.nodata_boundary = RN_BOUNDARY_OPEN;
    RnSim *sim = create_shallow(context, &reach->def),
          *resumed = create_shallow(context, &reach->def);
    advance_by(sim, 20);
    static float solid[CELLS], bed[CELLS];
    for (int cell = 0; cell < CELLS; cell++) { // covers part of the inlet, and opens NODATA
        solid[cell] = cell / SIDE == 14 ? 1 : cell / SIDE == 16 ? 0 : reach->def.nodata[cell];
        bed[cell] = 2 * reach->def.bed.values[cell];
    }
    assert_ok(context, rn_write_field(sim, "bed", bed, CELLS));
    assert_ok(context, rn_write_field(sim, "solid", solid, CELLS));
    advance_by(sim, 30);
    copy_state(sim, resumed);
    advance_by(sim, 20);
    advance_by(resumed, 20);
    assert_int_equal(get_state_hash(resumed), get_state_hash(sim));
    assert_near(read_gauge(resumed, 0).volume, 12 * 70, 1e-3);
    assert_below(read_gauge(resumed, 1).discharge, -0.1);
    assert_balanced(resumed);

    reach->def.boundary_lines.count = 0; // the balance keeps the volume of the removed lines
    assert_ok(context, rn_shallow_reset(resumed, &reach->def));
    copy_state(sim, resumed);
    assert_balanced(resumed);
    rn_sim_destroy(sim);
    rn_sim_destroy(resumed);
}

// A sheet of water makes each boundary act from the start.
static void test_gpu_agrees_with_cpu_on_every_boundary_type(void **state) {
    const RnBoundary outlets[] = {
        {.type = RN_BOUNDARY_NORMAL_DEPTH},
        {.type = RN_BOUNDARY_OPEN},
        {.type = RN_BOUNDARY_LEVEL, .value.constant = 0.4},
        {.type = RN_BOUNDARY_RATING_CURVE, .table = {0, (double[]){0, 0, 0.2, 3, 1, 20}, 3}}};
    for (int k = 0; k < COUNT(outlets); k++) {
        Reach *reach = make_reach(30, SIDE, outlets[k]);
        reach->def.initial_depth.constant = 0.3;
        reach->def.nodata_boundary = RN_BOUNDARY_OPEN;
        reach->def.step = 0.1;
        RnSim *gpu = create_shallow(get_test_context(state), &reach->def),
              *cpu = create_shallow(get_context(RN_BACKEND_CPU), &reach->def);
        advance_by(gpu, 2);
        advance_by(cpu, 2);
        assert_below(
            compute_max_difference(read_plane(gpu, "depth", 0), read_plane(cpu, "depth", 0)), 1e-4);
        assert_near(read_gauge(gpu, 1).volume, read_gauge(cpu, 1).volume, 1e-3);
        assert_balanced(gpu);
        rn_sim_destroy(gpu);
        rn_sim_destroy(cpu);
    }
}

// A deep trench lets the other blocks take longer steps. The hole is next to the periodic side.
static void test_volumes_balance_with_local_time_steps(void **state) {
    enum { SIZE = 96 };
    static float bed[SIZE * SIZE], nodata[SIZE * SIZE];
    for (int cell = 0; cell < SIZE * SIZE; cell++) {
        bed[cell] = cell % SIZE >= 90 ? -60 : 0;
        nodata[cell] = (float)(cell / SIZE == 1 && cell % SIZE >= 20 && cell % SIZE < 30);
    }
    RnShallowDef def = make_basin_def(0.5);
    def.cells[0] = def.cells[1] = SIZE;
    def.size[0] = def.size[1] = SIZE;
    def.bed = (RnFieldValue){.values = bed, .count = COUNT(bed)};
    def.nodata = nodata;
    def.boundary[RN_Y_MIN].type = def.boundary[RN_Y_MAX].type = RN_BOUNDARY_PERIODIC;
    const RnBoundaryLine line = {"hole",
                                 {(double[]){19, 0.9, 31, 0.9}, 2},
                                 .boundary = {RN_BOUNDARY_DISCHARGE, .value.constant = 2}};
    const RnCrossSection section = {"section", {(double[]){34, 0, 34, SIZE}, 2}};
    def.boundary_lines = (RnBoundaryLines){&line, 1};
    def.cross_sections = (RnCrossSections){&section, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 6);
    const Plane depth = read_plane(sim, "depth", 0);
    double gain = 0;
    for (int cell = 0; cell < SIZE * SIZE; cell++)
        gain += cell % SIZE < 34 && nodata[cell] == 0 ? depth.values[cell] - 0.5 : 0;
    assert_near(read_gauge(sim, 0).discharge, 2, 1e-4);
    assert_below(0.5, read_gauge(sim, 1).volume);
    assert_near(read_gauge(sim, 0).volume - read_gauge(sim, 1).volume, gain, 1e-4);
    rn_sim_destroy(sim);
}

static void test_many_short_lines_each_deliver_their_discharge(void **state) {
    enum { LINE_COUNT = 40 };
    RnBoundaryLine lines[LINE_COUNT];
    double points[LINE_COUNT][4];
    for (int k = 0; k < LINE_COUNT; k++) { // none covers the midpoint of its face
        memcpy(points[k], (double[]){0.5 * k + 0.3, 0, 0.5 * k + 0.4, 0}, sizeof points[k]);
        lines[k] = (RnBoundaryLine){
            nullptr,
            {points[k], 2},
            .boundary = {.type = RN_BOUNDARY_DISCHARGE, .value.constant = 1e-9 * pow(1.5, k)}};
    }
    RnShallowDef def = make_basin_def(0.01);
    def.boundary_lines = (RnBoundaryLines){lines, LINE_COUNT};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 10);
    for (int k = 0; k < LINE_COUNT; k++)
        assert_near(read_gauge(sim, k).volume, 1e-8 * pow(1.5, k), 1e-14 * pow(1.5, k) + 1e-9);
    rn_sim_destroy(sim);
}

static void assert_line_rejected(RnContext *context, RnShallowDef def, const double points[4],
                                 RnBoundary boundary, const char *message) {
    def.boundary_lines =
        (RnBoundaryLines){&(RnBoundaryLine){"line", {points, 2}, .boundary = boundary}, 1};
    assert_error(context, rn_shallow_create(context, &def, &(RnSim *){}), RN_INVALID, message);
}

static void test_invalid_boundaries_are_rejected_with_the_cause(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    const RnBoundary open = {.type = RN_BOUNDARY_OPEN},
                     normal_depth = {.type = RN_BOUNDARY_NORMAL_DEPTH};
    const double x_min[] = {0, 4, 0, 8};
    assert_line_rejected(context, def, (double[]){5, 8, 5, 14}, open,
                         "touches no edge of the domain or of its data: the nearest is 5 m away");
    assert_line_rejected(context, def, (double[]){12, 0, 12, 24}, open, "only runs across it");
    assert_line_rejected(context, def, x_min, normal_depth, "without friction");
    def.manning = MANNING;
    def.terrain.slope[0] = -0.01;
    assert_line_rejected(context, def, x_min, normal_depth, "the bed does not fall towards it");
    assert_line_rejected(context, def, x_min, (RnBoundary){.type = RN_BOUNDARY_PERIODIC},
                         "only a side");
    assert_line_rejected(context, def, x_min, (RnBoundary){.type = RN_BOUNDARY_OPEN, .slope = 0.1},
                         "takes no \"slope\"");
    assert_line_rejected(context, def, x_min, (RnBoundary){.type = RN_BOUNDARY_RATING_CURVE},
                         "at least 2 rows");
    assert_line_rejected(
        context, def, x_min,
        (RnBoundary){.type = RN_BOUNDARY_RATING_CURVE, .table = {0, (double[]){1, 5, 2, 4}, 2}},
        "has 4 m3/s at 2 m after 5 m3/s at 1 m");
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {0, 2}, .max = {1, 10}}, 1};
    assert_line_rejected(context, def, x_min,
                         (RnBoundary){.type = RN_BOUNDARY_DISCHARGE, .value.constant = 1},
                         "can reach no cell");
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
    assert_line_rejected(context, def, x_min, open, "from a periodic side");

    RnFlowDef flow = make_periodic_def(16, 16);
    flow.boundary[RN_X_MIN].type = flow.boundary[RN_X_MAX].type = RN_BOUNDARY_NORMAL_DEPTH;
    assert_error(context, rn_flow_create(context, &flow, &(RnSim *){}), RN_INVALID, "is 8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_normal_depth_side_follows_mannings_equation),
        ON_CPU(test_rating_curve_sets_the_outlet_level),
        ON_CPU(test_reach_runs_at_normal_depth_at_any_angle),
        ON_CPU(test_normal_depth_holds_where_a_channel_meets_the_side_obliquely),
        ON_BOTH(test_inflow_enters_a_dry_channel_near_critical_speed_below_its_banks),
        ON_CPU(test_level_and_open_lines_act_on_a_staircase),
        ON_CPU(test_level_line_makes_the_swell_of_a_level_side),
        ON_CPU(test_lines_replace_their_part_of_an_open_side),
        ON_CPU(test_open_nodata_edge_is_a_river_outlet),
        ON_BOTH(test_hole_in_level_ground_takes_the_critical_discharge),
        ON_CPU(test_lake_stays_against_open_edges_and_a_sheet_drains),
        ON_CPU(test_lines_resume_exactly_after_edits_of_solids_and_the_bed),
        ON_GPU(test_gpu_agrees_with_cpu_on_every_boundary_type),
        ON_CPU(test_volumes_balance_with_local_time_steps),
        ON_BOTH(test_many_short_lines_each_deliver_their_discharge),
        ON_CPU(test_invalid_boundaries_are_rejected_with_the_cause),
    };
    return RUN_TESTS(tests);
}
