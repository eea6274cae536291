// Local time steps, against runs in which every block takes every step.
#include "support/scenes.h"
#include "support/shallow.h"

#include "models/shallow/shallow.h"
#include "simulation/sim.h"

enum { NX = 160, NY = 56, COUNT = NX * NY };

// A channel, 8 m deep, along the south side of a rough plain that slopes along x.
static RnShallowDef make_plain_def(double level) {
    float *bed = allocate_for_test(COUNT, sizeof *bed);
    for (int cell = 0; cell < COUNT; cell++) {
        const int i = cell % NX, j = cell / NX;
        bed[cell] = (float)(0.03 * sin(0.3 * i) * cos(0.4 * j) - 0.001 * i - (j < 5 ? 8 : 0));
    }
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = NX;
    def.cells[1] = NY;
    def.size[0] = 5 * NX;
    def.size[1] = 5 * NY;
    def.bed = (RnFieldValue){.values = bed, .count = COUNT};
    def.initial_level.constant = level;
    def.manning = 0.03;
    return def;
}

typedef struct PlainRun {
    Plane depth;
    int max_level; // of any block's faces, on the CPU
} PlainRun;

static int find_max_time_level(const RnSim *sim) {
    const RnShallow *shallow = (const RnShallow *)sim->model;
    int max_level = 0;
    for (int k = 0; k < rn_count_block_words(shallow); k++)
        max_level = rn_max_int(max_level, ((const int *)shallow->flags.buffer)[k] & MAX_TIME_LEVEL);
    return max_level;
}

// A work limit of 1 turns the time levels off.
static PlainRun run_plain(void **state, const RnShallowDef *def, double end_time, int work_limit) {
    RnSim *sim = create_shallow(get_test_context(state), def);
    assert_int_equal(rn_set_work_limit(sim, work_limit), RN_OK);
    PlainRun run = {};
    RnStatus status;
    do {
        status = rn_advance_to(sim, end_time, nullptr);
        if (*state == &cpu_backend)
            run.max_level = rn_max_int(run.max_level, find_max_time_level(sim));
    } while (status == RN_WORK_LIMIT);
    assert_int_equal(status, RN_OK);
    assert_below(fabs(get_diagnostic(sim, "volume_error") / get_diagnostic(sim, "volume")), 1e-7);
    run.depth = read_plane(sim, "depth", 0);
    assert_true(compute_mean(read_plane(sim, "solid", 0)) == 0); // a negative depth reads as solid
    rn_sim_destroy(sim);
    return run;
}

static void test_local_steps_match_global_steps_on_a_flood_plain(void **state) {
    RnShallowDef def = make_plain_def(0.1);
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.sources = (RnSources){&(RnSource){{100, 12}, 10, {.constant = 60}}, 1};
    def.rain.constant = 20;
    const PlainRun local = run_plain(state, &def, 60, 16), global = run_plain(state, &def, 60, 1);
    assert_below(compute_max_difference(local.depth, global.depth), 0.002);
    assert_below(1e-6, compute_max_difference(local.depth, global.depth));
    if (*state == &cpu_backend)
        assert_true(local.max_level >= 2 && global.max_level == 0);
}

static void test_front_crosses_slow_blocks_without_reflection(void **state) {
    RnShallowDef def = make_plain_def(-0.5);
    def.patches = (RnPatches){&(RnPatch){{.center = {300, 180}, .radius = 30}, 2}, 1};
    const PlainRun local = run_plain(state, &def, 50, 16), global = run_plain(state, &def, 50, 1);
    assert_below(compute_max_difference(local.depth, global.depth), 0.01);
    assert_int_equal(local.max_level, MAX_TIME_LEVEL);
}

// Without friction, a film on a steep slope takes all that a cell holds.
static void test_draining_films_stay_positive_between_time_levels(void **state) {
    RnShallowDef def = make_plain_def(NAN);
    def.manning = 0;
    def.terrain = (RnTerrain){.hills = 3, .hill_size = 60, .valley_width = 1};
    def.initial_depth.constant = 0.02;
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {0, 0}, .max = {800, 25}}, -3}, 1};
    assert_true(run_plain(state, &def, 120, 16).max_level > 0);
}

static void test_cycles_do_not_depend_on_calls_or_on_a_restore(void **state) {
    RnShallowDef def = make_plain_def(0.1);
    def.rain.constant = 20;
    RnSim *sims[3];
    for (int k = 0; k < 3; k++)
        sims[k] = create_shallow(get_test_context(state), &def);
    assert_int_equal(rn_advance_to(sims[0], 20, nullptr), RN_OK);
    assert_int_equal(rn_set_work_limit(sims[1], 11), RN_OK);
    RnProgress progress;
    for (int call = 0; call < 3; call++) {
        assert_int_equal(rn_advance_to(sims[1], 20, &progress), RN_WORK_LIMIT);
        assert_true(progress.steps <= 11);
    }
    assert_int_equal(progress.steps, 8); // one whole cycle
    copy_state(sims[1], sims[2]);
    assert_int_equal(rn_advance_to(sims[2], 20, nullptr), RN_OK);
    assert_int_equal(get_state_hash(sims[2]), get_state_hash(sims[0]));
    for (int k = 0; k < 3; k++)
        rn_sim_destroy(sims[k]);
}

// The bore viscosity limits the Courant number along one axis to 0.74.
static void test_long_cells_are_stable_at_the_default_step(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.cells[1] = 2;
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {0, 0}, .max = {5, 24}}, 1.01}, 1};
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 30);
    assert_below(get_diagnostic(sim, "max_depth"), 1.011);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_local_steps_match_global_steps_on_a_flood_plain),
        ON_CPU(test_front_crosses_slow_blocks_without_reflection),
        ON_CPU(test_draining_films_stay_positive_between_time_levels),
        ON_CPU(test_cycles_do_not_depend_on_calls_or_on_a_restore),
        ON_CPU(test_long_cells_are_stable_at_the_default_step),
    };
    return RUN_TESTS(tests);
}
