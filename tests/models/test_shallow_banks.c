// Banks, crests and buildings at an angle to the grid.
#include "support/oblique_channel.h"

static const double GRAVITY = 9.81;

static void assert_normal_depth(RnContext *context, ObliqueChannel channel) {
    RnSim *sim = create_oblique_channel(context, &channel);
    advance_by(sim, estimate_settling_time(&channel));
    const double depth = measure_centreline_depth(context, sim, &channel, 0.35, 0.65);
    if (!(fabs(depth / channel.depth - 1) < 0.05))
        fail_msg("at %g degrees, with bank type %d and run %g, the depth is %g m, expected %g m",
                 channel.degrees, (int)channel.bank, channel.bank_run, depth, channel.depth);
    rn_sim_destroy(sim);
}

static void test_oblique_channel_runs_at_normal_depth(void **state) {
    ObliqueChannel channel = make_oblique_channel(30, BANK_GROUND, 2);
    assert_normal_depth(get_test_context(state), channel);
    channel.spacing[0] = 7.5;
    assert_normal_depth(get_test_context(state), channel);
}

static void test_depth_is_normal_for_every_angle_and_bank(void **state) {
    const double angles[] = {8, 22, 37, 45, 120, 200, 285};
    for (int k = 0; k < COUNT(angles); k++) {
        for (BankType bank = BANK_GROUND; bank <= BANK_THIN_WALL; bank++)
            assert_normal_depth(get_test_context(state), make_oblique_channel(angles[k], bank, 0));
        assert_normal_depth(get_test_context(state),
                            make_oblique_channel(angles[k], BANK_GROUND, k % 2 ? 2 : 5));
    }
}

static void test_depth_is_normal_for_other_cells_slopes_and_advection(void **state) {
    ObliqueChannel channels[5];
    for (int k = 0; k < COUNT(channels); k++)
        channels[k] = make_oblique_channel(30, BANK_SOLID, 0);
    channels[0].spacing[1] = 2.5;
    channels[1].advection = RN_ADVECTION_SEMI_LAGRANGIAN;
    channels[2].curvature = 1.0 / 200;
    channels[3].slope = 0.03; // supercritical
    channels[4].slope = 0.001;
    channels[4].depth = 2;
    channels[4].length = 900;
    for (int k = 0; k < COUNT(channels); k++)
        assert_normal_depth(get_test_context(state), channels[k]);
}

// The wet width is under four long spacings, and a bank rises by more than the depth across one.
static void test_depth_is_normal_between_sloping_banks_on_elongated_cells(void **state) {
    for (int long_axis = 0; long_axis < 2; long_axis++) {
        ObliqueChannel channel = make_oblique_channel(long_axis ? 36 : 63, BANK_GROUND, 2);
        channel.spacing[long_axis] = 6;
        channel.spacing[1 - long_axis] = 3;
        channel.width = 16;
        channel.depth = 1.65;
        channel.slope = 0.001;
        channel.length = 900;
        assert_normal_depth(get_test_context(state), channel);
    }
}

// A square of `side` cells of 1 m, with walls and no water.
static RnShallowDef make_square_def(int side) {
    RnShallowDef def = make_basin_def(NAN);
    def.cells[0] = def.cells[1] = side;
    def.size[0] = def.size[1] = side;
    return def;
}

// Stoker's solution for 1 m onto 0.2 m has a bore of 0.5079 m at 2.969 m/s.
static void test_bore_keeps_its_speed_in_a_diagonal_channel(void **state) {
    enum { N = 96 };
    float *depth = allocate_for_test((size_t)2 * N * N, sizeof *depth),
          *outside = depth + (size_t)N * N;
    for (int cell = 0; cell < N * N; cell++) {
        depth[cell] = cell % N + cell / N < N - 1 ? 1 : cell % N + cell / N == N - 1 ? 0.6f : 0.2f;
        outside[cell] = abs(cell % N - cell / N) > 5 ? 1.0f : 0.0f;
    }
    RnShallowDef def = make_square_def(N);
    def.manning = 0.001;
    def.initial_depth = (RnFieldValue){.values = depth, .count = (size_t)N * N};
    def.solids = (RnShapes){
        &(RnShape){RN_SHAPE_MASK, .mask = {.values = outside, .count = (size_t)N * N}}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 16);
    const Plane result = read_plane(sim, "depth", 0);
    int front = N - 1;
    while (*get_periodic_cell(result, front, front) < 0.35)
        front--;
    assert_near((front + 1 - N / 2.0) * sqrt(2) / (16 * 2.969), 1, 0.04);
    assert_near(*get_periodic_cell(result, front - 10, front - 10), 0.5079, 0.015);
    rn_sim_destroy(sim);
}

// Potential flow would close behind the building, with no reverse flow.
static void test_flow_separates_behind_a_building_at_any_angle(void **state) {
    for (int degrees = 0; degrees <= 45; degrees += 15) {
        double corners[4][2];
        for (int k = 0; k < 4; k++) {
            corners[k][0] = 16.2 + 7 * cos(TAU * (degrees + 45 + 90 * k) / 360);
            corners[k][1] = 32.1 + 7 * sin(TAU * (degrees + 45 + 90 * k) / 360);
        }
        RnShallowDef def = make_square_def(64);
        def.initial_level.constant = 1;
        def.manning = 0.015;
        def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value.constant = 48};
        def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
        def.initial_u.constant = 0.75;
        def.solids = (RnShapes){&(RnShape){RN_SHAPE_POLYGON, .points = {corners[0], 4}}, 1};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 60);
        const Plane u = read_plane(sim, "u", 0);
        double min_u = 0;
        FOR_EACH_CELL(u, i, j)
            min_u = i > 23 ? fmin(min_u, *get_periodic_cell(u, i, j)) : min_u;
        assert_below(min_u, -0.5);
        rn_sim_destroy(sim);
    }
}

// The discharge over a crest across a basin, over the critical one for the head in the supply.
static double measure_crest_coefficient(RnContext *context, double degrees, double width) {
    const double discharge = 6, normal[2] = {cos(TAU * degrees / 360), sin(TAU * degrees / 360)};
    float *bed = allocate_for_test((size_t)2 * CELLS, sizeof *bed), *level = bed + CELLS;
    for (int cell = 0; cell < CELLS; cell++) {
        const int i = cell % SIDE, j = cell / SIDE;
        const double distance = (i - 23.4) * normal[0] + (j - 23.4) * normal[1];
        bed[cell] = distance >= 0 && distance < width ? 2.0f : 0.0f;
        level[cell] = distance < 0 ? 2.15f : -1;
    }
    RnShallowDef def = make_square_def(SIDE);
    def.bed = (RnFieldValue){.values = bed, .count = CELLS};
    def.initial_level = (RnFieldValue){.values = level, .count = CELLS};
    def.sources = (RnSources){&(RnSource){{8, 12}, 7, .discharge.constant = discharge}, 1};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.manning = 0.003;
    RnSim *sim = create_shallow(context, &def);
    advance_by(sim, 100);
    const double head = *get_periodic_cell(read_plane(sim, "level", 0), 12, 20) - 2,
                 length = SIDE / normal[0];
    rn_sim_destroy(sim);
    return discharge / (length * sqrt(GRAVITY) * pow(2 * head / 3, 1.5));
}

static void test_oblique_crest_passes_the_critical_discharge(void **state) {
    for (int degrees = 0; degrees <= 45; degrees += 15) {
        for (int k = 0; k < 2; k++)
            assert_near(measure_crest_coefficient(get_test_context(state), degrees, k ? 6 : 1.5), 1,
                        0.09);
    }
}

// A reservoir collapses over a diagonal cliff onto rough ground, round a pier, with little
// friction.
static void test_violent_flow_along_banks_gains_no_energy(void **state) {
    float *bed = allocate_for_test((size_t)2 * CELLS, sizeof *bed), *depth = bed + CELLS;
    for (int variant = 0; variant < 6; variant++) {
        const int cliff = 10 * (variant % 3), aspect_ratio = 1 + variant / 3;
        for (int cell = 0; cell < CELLS; cell++) {
            const int i = cell % SIDE, j = cell / SIDE;
            bed[cell] = (float)((2 * i + j < 50 ? cliff : 0) +
                                sin(1.7 * i) * sin(2.3 * j) * cliff / 20 + 0.05 * abs(i - j));
            depth[cell] = i + j < 25 ? 5 : 0;
        }
        RnShallowDef def = make_square_def(SIDE);
        def.size[1] *= aspect_ratio;
        def.manning = 0.005;
        def.bed = (RnFieldValue){.values = bed, .count = CELLS};
        def.initial_depth = (RnFieldValue){.values = depth, .count = CELLS};
        def.solids = (RnShapes){&(RnShape){RN_SHAPE_CIRCLE, .center = {30, 28}, .radius = 6}, 1};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        double energy = get_diagnostic(sim, "energy");
        for (int k = 0; k < 10; k++) {
            advance_by(sim, 10);
            assert_below(get_diagnostic(sim, "energy"), energy);
            energy = get_diagnostic(sim, "energy");
        }
        rn_sim_destroy(sim);
    }
}

// The grid is large enough for time levels, and the checkpoint falls between two classifications.
static void test_resumed_channel_has_the_same_bits_at_another_lane_width(void **state) {
    RnContext *contexts[2] = {get_test_context(state)};
    assert_int_equal(
        rn_context_create(&(RnContextDef){.backend = RN_BACKEND_CPU, .threads = 2, .lanes = 4},
                          &contexts[1]),
        RN_OK);
    ObliqueChannel channel = make_oblique_channel(33, BANK_GROUND, 2);
    channel.spacing[0] = channel.spacing[1] = 2.5;
    RnSim *sims[2];
    for (int k = 0; k < 2; k++)
        sims[k] = create_oblique_channel(contexts[k], &channel);
    advance_by(sims[0], 41);
    size_t size;
    assert_ok(contexts[0], rn_snapshot_size(sims[0], &size));
    void *bytes = allocate_for_test(size, 1);
    assert_ok(contexts[0], rn_snapshot(sims[0], bytes, size));
    assert_ok(contexts[1], rn_restore(sims[1], bytes, size));
    for (int k = 0; k < 2; k++)
        advance_by(sims[k], 30);
    assert_int_equal(get_state_hash(sims[0]), get_state_hash(sims[1]));
    assert_below(fabs(get_diagnostic(sims[0], "volume_error")),
                 1e-6 * get_diagnostic(sims[0], "volume"));
    for (int k = 0; k < 2; k++)
        rn_sim_destroy(sims[k]);
    rn_context_destroy(contexts[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_oblique_channel_runs_at_normal_depth),
        ON_CPU_LONG(test_depth_is_normal_for_every_angle_and_bank),
        ON_CPU(test_depth_is_normal_for_other_cells_slopes_and_advection),
        ON_CPU_LONG(test_depth_is_normal_between_sloping_banks_on_elongated_cells),
        ON_CPU(test_bore_keeps_its_speed_in_a_diagonal_channel),
        ON_CPU(test_flow_separates_behind_a_building_at_any_angle),
        ON_CPU(test_oblique_crest_passes_the_critical_discharge),
        ON_CPU(test_violent_flow_along_banks_gains_no_energy),
        ON_CPU(test_resumed_channel_has_the_same_bits_at_another_lane_width),
    };
    return RUN_TESTS(tests);
}
