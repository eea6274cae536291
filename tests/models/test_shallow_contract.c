// The interactive API of the shallow-water model: edits, strokes, queries, errors, resets and
// snapshots.
#include "support/shallow.h"

#include "models/shallow/shallow.h"
#include "portable/replay.h"
#include "simulation/sim.h"

static const RnShape ROCK = {RN_SHAPE_BOX, .min = {10, 10}, .max = {12, 12}};

static void test_bed_and_mask_edits_conserve_volume(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    def.solids = (RnShapes){&(RnShape){RN_SHAPE_BOX, .min = {12, 0}, .max = {12.5, 24}}, 1};
    RnSim *sim = create_shallow(context, &def);
    const double volume = compute_basin_volume(sim);
    float mask[SIDE][SIDE], bed[SIDE][SIDE];
    for (int j = 0; j < SIDE; j++) {
        for (int i = 0; i < SIDE; i++) {
            mask[j][i] = (float)(i == 24 || (i > 15 && i < 24 && j > 8 && j < 20));
            bed[j][i] = i < 8 ? 1.5f : 0;
        }
    }
    assert_ok(context, rn_write_field(sim, "solid", &mask[0][0], CELLS));
    assert_ok(context, rn_write_field(sim, "bed", &bed[0][0], CELLS));
    advance_by(sim, 2);
    const Plane depth = read_plane(sim, "depth", 0);
    // No water crossed the wall.
    assert_true(*get_periodic_cell(depth, 20, 12) == 0 && *get_periodic_cell(depth, 25, 12) == 1);
    assert_near(compute_basin_volume(sim), volume, 2e-5);

    memset(mask, 0, sizeof mask);
    assert_ok(context, rn_write_field(sim, "solid", &mask[0][0], CELLS));
    advance_by(sim, 2);
    assert_below(0.5, *get_periodic_cell(read_plane(sim, "depth", 0), 20, 12));
    assert_near(compute_basin_volume(sim), volume, 2e-5);
    for (int k = 0; k < CELLS; k++)
        mask[k / SIDE][k % SIDE] = 1;
    assert_error(context, rn_write_field(sim, "solid", &mask[0][0], CELLS), RN_INVALID,
                 "no open cell can receive the water displaced from cell (0, 0)");
    assert_near(get_diagnostic(sim, "volume_error"), 0, 2e-4);
    rn_sim_destroy(sim);
}

// The tide never reaches the bed of the definition, so only the written bed limits the step.
static void test_tide_floods_bed_that_was_lowered_while_dry(void **state) {
    RnContext *context = get_test_context(state);
    static const double tide[] = {0, -0.5, 4, 1};
    static const float lowered_bed[CELLS];
    double volumes[2];
    for (int is_edited = 0; is_edited < 2; is_edited++) {
        RnShallowDef def = make_basin_def(-1);
        def.bed.constant = is_edited ? 2 : 0;
        def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {0, tide, 2}};
        RnSim *sim = create_shallow(context, &def);
        if (is_edited)
            assert_ok(context, rn_write_field(sim, "bed", lowered_bed, CELLS));
        advance_by(sim, 4);
        volumes[is_edited] = compute_basin_volume(sim);
        rn_sim_destroy(sim);
    }
    assert_below(10, volumes[0]);
    assert_near(volumes[1], volumes[0], 1e-3 * volumes[0]);
}

static void test_solid_or_dry_domain_takes_one_step(void **state) {
    for (int solid = 0; solid < 2; solid++) {
        RnShallowDef def = make_basin_def(solid ? 1 : -1);
        def.solids = (RnShapes){&(RnShape){.radius = 100}, solid};
        RnSim *sim = create_shallow(get_test_context(state), &def);
        double limit;
        RnProgress progress;
        assert_int_equal(rn_step_limit(sim, &limit), RN_OK);
        assert_int_equal(rn_advance(sim, 1000, &progress), RN_OK);
        assert_true(isinf(limit) && progress.steps == 1 && get_diagnostic(sim, "volume") == 0);
        rn_sim_destroy(sim);
    }
}

static void test_step_limit_is_cfl_condition(void **state) {
    const RnShallowDef def = make_basin_def(4);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    double limit;
    assert_int_equal(rn_step_limit(sim, &limit), RN_OK);
    assert_near(limit, 0.9 * 0.5 / ((0.3 + sqrt(2.09)) * sqrt(9.81 * 4)), 1e-8);
    RnProgress progress;
    assert_int_equal(rn_set_work_limit(sim, 3), RN_OK);
    assert_int_equal(rn_advance(sim, 9.5 * limit, &progress), RN_WORK_LIMIT);
    assert_near(progress.remaining, 0.7 * 9.5 * limit, 1e-12);
    rn_sim_destroy(sim);
}

static void test_reversed_segmented_stroke_cancels_stroke(void **state) {
    const RnShallowDef def = make_basin_def(4);
    RnSim *sim = create_shallow(get_test_context(state), &def);
    assert_int_equal(rn_stroke(sim, &(RnStroke){{6, 7}, {18, 16}, 4, 1.8, {0}}), RN_OK);
    const double brush_area = TAU / 2 * 16 / 3;
    assert_near(compute_mean(read_plane(sim, "u", 0)) * 24.5 * 24 / (1.8 * 12 * brush_area), 1,
                1e-4);
    for (int k = 0; k < 7; k++) {
        const double from = k / 7.0, to = (k + 1) / 7.0;
        assert_int_equal(rn_stroke(sim, &(RnStroke){{18 - 12 * from, 16 - 9 * from},
                                                    {18 - 12 * to, 16 - 9 * to},
                                                    4,
                                                    1.8,
                                                    {0}}),
                         RN_OK);
    }
    assert_below(get_diagnostic(sim, "max_speed"), 1e-5);
    rn_sim_destroy(sim);
}

static void test_invalid_input_leaves_state_unchanged(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    def.solids = (RnShapes){&ROCK, 1};
    RnSim *sim = create_shallow(context, &def);
    const uint64_t before = get_state_hash(sim);
    float values[CELLS] = {0};
    values[CELLS - 1] = -0.5f;
    assert_error(context, rn_write_field(sim, "depth", values, CELLS), RN_INVALID, "is -0.5");
    values[CELLS - 1] = NAN;
    assert_error(context, rn_write_field(sim, "bed", values, CELLS), RN_INVALID, "is nan");
    assert_error(context, rn_write_field(sim, "solid", values, CELLS), RN_INVALID, "is nan");
    assert_error(context, rn_write_field(sim, "u", values, CELLS), RN_INVALID, "[48, 49]");
    assert_error(context, rn_write_field(sim, "pressure", values, CELLS), RN_INVALID, "no field");
    assert_error(context, rn_stroke(sim, &(RnStroke){{1, 1}, {1e12, 1}, 4, 1, {0}}), RN_OUTSIDE,
                 "leaves the domain");
    assert_error(context, rn_stroke(sim, &(RnStroke){{11.9, 12.09}, {12.09, 11.9}, 4, 1, {0}}),
                 RN_SOLID, "crosses a solid");
    assert_error(context, rn_shallow_set_hull(sim, 0, &(RnHull){0}), RN_INVALID, "index");
    def.cells[0] = 47;
    assert_error(context, rn_shallow_reset(sim, &def), RN_INVALID,
                 "is [47, 48], expected [48, 48]");
    def.cells[0] = 16385;
    assert_error(context, rn_shallow_reset(sim, &def), RN_INVALID, "expected at most 16384");
    assert_int_equal(get_state_hash(sim), before);
    assert_ok(context, rn_stroke(sim, &(RnStroke){{11.9, 12.11}, {12.11, 11.9}, 4, 1, {0}}));
    rn_sim_destroy(sim);
}

static void test_invalid_definitions_are_rejected_with_cause(void **state) {
    RnContext *context = get_test_context(state);
    const RnTable unset = {.constant = NAN}, one = {.constant = 1};
    const char *const messages[] = {
        "\"boundary.x_min\" has type \"level\", which needs a \"value\"",
        "\"boundary.x_min\" has type \"open\", which takes no \"value\"",
        "has type \"discharge\", which takes no \"amplitude\"",
        "needs a \"period\" of at least 1e-9 s, not 0",
        "\"sources.0\", (25, 3), is outside the domain",
        "\"initial.level\" and \"initial.depth\" are both set",
        "\"time.step\" is 1 s, expected at most 0.0457236 s"};
    RnShallowDef defs[COUNT(messages)];
    for (int k = 0; k < COUNT(defs); k++)
        defs[k] = make_basin_def(4);
    defs[0].boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = unset};
    defs[1].boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_OPEN, .value = one};
    defs[2].boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = one, .amplitude = 1};
    defs[3].boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = one, .amplitude = 1};
    defs[4].sources = (RnSources){&(RnSource){{25, 3}, 1, one}, 1};
    defs[5].initial_depth.constant = 1;
    defs[6].step = 1;
    for (int k = 0; k < COUNT(defs); k++) {
        RnSim *sim = nullptr;
        assert_error(context, rn_shallow_create(context, &defs[k], &sim), RN_INVALID, messages[k]);
    }
}

static void test_unstable_fixed_step_reports_divergence(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    def.step = 0.07;
    RnSim *sim = create_shallow(context, &def);
    assert_ok(context, rn_stroke(sim, &(RnStroke){{6, 7}, {18, 16}, 4, 5, {0}}));
    (void)rn_advance(sim, 1, nullptr);
    assert_error(context, rn_wait(sim), RN_DIVERGED, "in step 1;");
    assert_ok(context, rn_shallow_reset(sim, &def));
    advance_by(sim, 1);
    assert_ok(context, rn_wait(sim));
    rn_sim_destroy(sim);
}

static void test_each_sample_has_its_own_status(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.solids = (RnShapes){&ROCK, 1};
    def.terrain.slope[0] = 0.05; // the shore is at x = 20
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const double points[][2] = {{3.1, 4.2}, {9.9, 11}, {11, 11}, {25, 1}, {19.95, 0}, {23, 24}};
    const RnStatus expected[] = {RN_OK, RN_OK, RN_SOLID, RN_OUTSIDE, RN_OK, RN_OK};
    const double levels[] = {1, 1, 0, 0, 1, 1.15}, depths[] = {0.845, 0.5125, 0, 0, 0.0075, 0};
    float values[6][3] = {{0}};
    RnStatus statuses[6];
    assert_int_equal(rn_sample(sim, &(RnSamples){(const char *[]){"level", "depth", "u"}, 3,
                                                 &points[0][0], 6, &values[0][0], statuses}),
                     RN_OK);
    for (int k = 0; k < 6; k++) {
        assert_int_equal(statuses[k], expected[k]);
        assert_near(values[k][0], levels[k], 1e-6);
        assert_near(values[k][1], depths[k], 1e-6);
    }
    rn_sim_destroy(sim);
}

static void test_views_of_depth_and_level_outlast_other_reads(void **state) {
    RnContext *context = get_test_context(state);
    RnShallowDef def = make_basin_def(1);
    def.solids = (RnShapes){&ROCK, 1};
    def.terrain.slope[0] = 0.05;
    RnSim *sim = create_shallow(context, &def);
    const char *const names[] = {"depth", "level", "bed", "max_depth", "u", "v"};
    RnFieldView views[COUNT(names)];
    for (int k = 0; k < COUNT(names); k++)
        assert_ok(context, rn_view_field(sim, names[k], &views[k]));
    for (int k = 0; k < COUNT(names); k++) {
        const Plane expected = read_plane(sim, names[k], 0);
        read_plane(sim, "speed", 0);
        assert_true(views[k].values != nullptr);
        FOR_EACH_CELL(expected, i, j)
            assert_true(views[k].values[j * views[k].strides[0] + i] ==
                        *get_periodic_cell(expected, i, j));
    }
    rn_sim_destroy(sim);
}

static void test_reset_matches_new_simulation_and_reuses_storage(void **state) {
    RnShallowDef def = make_full_shallow_def(1);
    RnSim *used = create_shallow(get_test_context(state), &def);
    assert_true(interact_with_shallow(used));
    const void *storage = ((RnShallow *)used->model)->water.data.buffer;
    def.initial_level.constant = 0.01;
    assert_int_equal(rn_shallow_reset(used, &def), RN_OK);
    assert_ptr_equal(((RnShallow *)used->model)->water.data.buffer, storage);
    RnSim *fresh = create_shallow(get_test_context(state), &def);
    assert_true(interact_with_shallow(used) && interact_with_shallow(fresh));
    assert_int_equal(get_state_hash(used), get_state_hash(fresh));
    rn_sim_destroy(used);
    rn_sim_destroy(fresh);
}

static void test_restored_run_is_bit_identical_and_backends_agree(void **state) {
    for (int variant = *state == &cpu_backend ? 0 : 1; variant < 3; variant++) {
        const RnShallowDef def = make_full_shallow_def(variant);
        RnSim *sims[] = {create_shallow(get_test_context(state), &def),
                         create_shallow(get_test_context(state), &def),
                         create_shallow(get_context(RN_BACKEND_CPU), &def)};
        assert_true(interact_with_shallow(sims[0]));
        size_t size;
        assert_int_equal(rn_snapshot_size(sims[0], &size), RN_OK);
        void *bytes = allocate_for_test(size, 1);
        assert_int_equal(rn_snapshot(sims[0], bytes, size), RN_OK);
        for (int k = 0; k < 3; k++) {
            assert_int_equal(k ? rn_restore(sims[k], bytes, size) : RN_OK, RN_OK);
            advance_by(sims[k], 0.05);
        }
        assert_int_equal(get_state_hash(sims[1]), get_state_hash(sims[0]));
        assert_below(compute_max_difference(read_plane(sims[2], "depth", 0),
                                            read_plane(sims[0], "depth", 0)),
                     2e-5);
        assert_near(get_diagnostic(sims[2], "volume_error"), 0, 1e-7);
        for (int k = 0; k < 3; k++)
            rn_sim_destroy(sims[k]);
    }
}

static void test_skipping_inactive_blocks_is_bit_identical(void **state) {
    RnShallowDef def = make_basin_def(0.5);
    def.cells[0] = 330;
    def.cells[1] = 90;
    def.terrain.slope[1] = 0.03;
    def.foam.on = true;
    def.patches = (RnPatches){&(RnPatch){{.center = {1, 15}, .radius = 0.7}, 1.5}, 1};
    def.sources = (RnSources){&(RnSource){{20, 22}, 0.2, {.constant = 0.1}}, 1};
    def.boundary[RN_X_MIN].type = def.boundary[RN_X_MAX].type = RN_BOUNDARY_PERIODIC;
    RnSim *sims[] = {create_shallow(get_test_context(state), &def),
                     create_shallow(get_test_context(state), &def)};
    for (int k = 0; k < 2; k++) {
        assert_int_equal(rn_set_work_limit(sims[k], 1), RN_OK);
        do
            ((RnShallow *)sims[k]->model)->activates_all_blocks |= k;
        while (rn_advance_to(sims[k], 0.6, nullptr) == RN_WORK_LIMIT);
    }
    assert_int_equal(get_state_hash(sims[0]), get_state_hash(sims[1]));
    const RnShallow *shallow = (RnShallow *)sims[0]->model;
    if (*state == &cpu_backend) // the middle block of the south side was inactive
        assert_int_equal(
            ((int *)shallow->flags.buffer)[BLOCK_RING * shallow->blocks.pitch + BLOCK_RING + 5],
            BLOCK_INACTIVE);
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_bed_and_mask_edits_conserve_volume),
        ON_BOTH(test_tide_floods_bed_that_was_lowered_while_dry),
        ON_BOTH(test_solid_or_dry_domain_takes_one_step),
        ON_BOTH(test_step_limit_is_cfl_condition),
        ON_BOTH(test_reversed_segmented_stroke_cancels_stroke),
        ON_BOTH(test_invalid_input_leaves_state_unchanged),
        ON_CPU(test_invalid_definitions_are_rejected_with_cause),
        ON_BOTH(test_unstable_fixed_step_reports_divergence),
        ON_BOTH(test_each_sample_has_its_own_status),
        ON_CPU(test_views_of_depth_and_level_outlast_other_reads),
        ON_BOTH(test_reset_matches_new_simulation_and_reuses_storage),
        ON_BOTH(test_restored_run_is_bit_identical_and_backends_agree),
        ON_BOTH(test_skipping_inactive_blocks_is_bit_identical),
    };
    return RUN_TESTS(tests);
}
