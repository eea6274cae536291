// Sparse storage changes the liquid's memory use, and none of its results.
#include "support/liquid.h"

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/blocks.h"
#include "simulation/sim.h"

#define TALL                                                                                       \
    "domain: {size: [0.5, 3, 0.625], cells: [16, 96, 20]}\ntime: {step: 1/120}\n"                  \
    "adaptive: on\nadaptivity: {audit: true}\n"
#define DEEP "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 2, 1]}]}\n"
#define SINKING(z)                                                                                 \
    "solids: [{shape: sphere, center: [0.25, 2.2, " #z "], radius: 0.1, velocity: [0, -2, 0]}]\n"

static const char *const SCENES[] = {
    TALL DEEP SINKING(0.2) "foam: {count: 2000}\n",
    TALL DEEP "gravity: [1, -9.81, 2]\nfluid: {kinematic_viscosity: 1e-5}\n"
              "drains: [{shape: box, min: [0, 0, 0], max: [0.1, 0.05, 0.1]}]\n",
    "domain: {size: [0.53, 3, 1.5], cells: [17, 95, 47]}\ntime: {step: 1/60}\nadaptive: on\n"
    "initial: {liquid: [{shape: sphere, center: [0.3, 2.7, 0.3], radius: 0.15, "
    "velocity: [0, -3, 2]}]}\n"
    "inlets: [{center: [0.2, 0.5, 1.2], radius: 0.05, velocity: [0, 2, 0], start: 0.2}]\n"
    "solids: [{shape: box, min: [0, 1.5, 0.6], max: [0.3, 1.6, 1], spin: [3, 0, 0]}]\n",
    TALL "fluid: {surface_tension: 20, contact_angle: 60}\n" SINKING(
        0.2) "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.7, 1]}]}\n"
             "inlets: [{center: [0.25, 2.8, 0.3], radius: 0.06, velocity: [0, -0.5, 0]}]\n",
    // A dynamic solid that enters through the open top, and one that leaves the liquid.
    TALL
    "boundary: {y_max: open}\ninitial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.6, 1]}]}\n"
    "solids: [{shape: sphere, center: [0.15, 3.6, 0.15], radius: 0.08, velocity: [0, -2, 0], "
    "density: 700},"
    "{shape: box, min: [0.25, 0.5, 0.3], max: [0.4, 0.65, 0.5], velocity: [0, 4, 0], spin: [3, 2, "
    "0], density: 5000}]\n",
    // Several tiles along x, with two runs in a row: a deep pool behind a dam, and a fast drop.
    "domain: {size: [7, 1.5, 0.625], cells: [224, 48, 20]}\ntime: {step: 1/120}\n"
    "adaptive: on\nadaptivity: {audit: true}\nfoam: {count: 2000}\n"
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [2.4, 1.1, 1]},"
    "{shape: sphere, center: [6.3, 0.9, 0.3], radius: 0.15, velocity: [-5, 0, 0]}]}\n"
    "solids: [{shape: box, min: [2.4, 0, 0], max: [2.6, 1, 1]}]\n",
    "domain: {size: [5, 0.8, 0.6], cells: [159, 25, 19]}\ntime: {step: 1/90}\nadaptive: off\n"
    "fluid: {kinematic_viscosity: 1e-3}\nboundary: {x_max: open}\n"
    "initial: {liquid: [{shape: box, min: [3.1, 0, 0], max: [3.9, 0.5, 0.4]}]}\n"
    "inlets: [{center: [0.3, 0.5, 0.3], radius: 0.06, velocity: [3, 0, 0]}]\n"};

static RnLiquid *get_liquid(RnSim *sim) {
    return (RnLiquid *)sim->model;
}

static double get_allocated_fraction(RnSim *sim) {
    const RnBlockTable *blocks = &get_liquid(sim)->blocks;
    return (double)rn_count_blocks(&blocks->shape, blocks->stored_mask) /
           rn_count_all_blocks(&blocks->shape);
}

// As for a host that cannot block on a readback.
static RnSim *force_dense_storage(RnSim *sim) {
    get_liquid(sim)->selection.is_sparse = false;
    assert_int_equal(rn_select_restored_blocks(get_liquid(sim)), RN_OK);
    if (rn_update_blocks(get_liquid(sim)))
        rn_prolong_interior(get_liquid(sim));
    assert_true(get_allocated_fraction(sim) == 1);
    return sim;
}

static void assert_same_liquid(RnSim *a, RnSim *b) {
    static const char *const fields[] = {"position", "velocity", "u",       "v",     "w",
                                         "pressure", "density",  "surface", "height"};
    static const char *const diagnostics[] = {"volume",    "level_volume",   "kinetic_energy",
                                              "max_speed", "max_divergence", "coarse_leaves"};
    for (int k = 0; k < COUNT(fields); k++)
        if (compute_max_difference(read_array(a, fields[k]), read_array(b, fields[k])) != 0)
            fail_msg("\"%s\" differs", fields[k]);
    for (int k = 0; k < COUNT(diagnostics); k++)
        if (get_diagnostic(a, diagnostics[k]) != get_diagnostic(b, diagnostics[k]))
            fail_msg("\"%s\" differs", diagnostics[k]);
    if (get_liquid(a)->def.foam_count)
        assert_true(compute_max_difference(read_array(a, "foam"), read_array(b, "foam")) == 0);
}

static void test_sparse_storage_equals_dense(void **state) {
    const bool is_cpu = *state == &cpu_backend;
    for (int scene = 0; scene < (is_cpu ? COUNT(SCENES) : 1); scene++) {
        RnSim *sims[] = {
            start_liquid(get_test_context(state), "%s", SCENES[scene]),
            force_dense_storage(start_liquid(get_test_context(state), "%s", SCENES[scene]))};
        assert_below(get_allocated_fraction(sims[0]), 0.8);
        for (int tenth = 1; tenth <= (is_cpu ? 8 : 2); tenth++) {
            for (int k = 0; k < 2; k++) {
                run_to(sims[k], 0.1 * tenth);
                if (tenth % 4 == 1)
                    assert_int_equal(
                        rn_stroke(sims[k],
                                  &(RnStroke){{0.1, 0.9, 0.3}, {0.3, 1, 0.3}, 0.04, 2, {0}}),
                        RN_OK);
            }
            assert_same_liquid(sims[0], sims[1]);
        }
        rn_sim_destroy(sims[0]);
        rn_sim_destroy(sims[1]);
    }
}

static void test_allocated_rows_are_independent_of_depth(void **state) {
    int row_counts[2];
    for (int k = 0; k < 2; k++) {
        RnSim *sim =
            start_liquid(get_test_context(state),
                         "domain: {size: [1, %d, 1], cells: [32, %d, 32]}\ntime: {step: 1/120}\n"
                         "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, %d, 1]}]}\n",
                         2 + 6 * k, 64 + 192 * k, 1 + 3 * k);
        run_to(sim, 0.1);
        row_counts[k] = get_liquid(sim)->blocks.page_count;
        rn_sim_destroy(sim);
    }
    assert_int_equal(row_counts[0], row_counts[1]);
    assert_below(row_counts[0], 26 * 33);
}

static void test_coarsening_releases_memory(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), TALL DEEP);
    RnSimInfo info[3];
    for (int k = 0; k < 3; k++) {
        assert_int_equal(rn_liquid_force_fine(sim, k == 1), RN_OK);
        run_to(sim, 0.2 * (k + 1));
        assert_int_equal(rn_sim_info(sim, &info[k]), RN_OK);
    }
    assert_below(2 * (double)info[0].memory_bytes, (double)info[1].memory_bytes);
    assert_below((double)info[2].memory_bytes, 1.25 * (double)info[0].memory_bytes);
    rn_sim_destroy(sim);
}

static void test_checkpoint_restores_between_sparse_and_dense(void **state) {
    for (int is_source_dense = 0; is_source_dense < 2; is_source_dense++) {
        RnSim *sims[2] = {start_liquid(get_test_context(state), "%s", SCENES[0]),
                          start_liquid(get_test_context(state), "%s", SCENES[0])};
        force_dense_storage(sims[!is_source_dense]);
        run_to(sims[0], 0.3);
        copy_state(sims[0], sims[1]);
        assert_same_liquid(sims[0], sims[1]);
        for (int k = 0; k < 2; k++)
            run_to(sims[k], 0.4);
        assert_same_liquid(sims[0], sims[1]);
        assert_below(get_allocated_fraction(sims[is_source_dense]), 0.7);
        rn_sim_destroy(sims[0]);
        rn_sim_destroy(sims[1]);
    }
}

// The restoring scene has its solid in the air, in rows that the checkpoint does not store.
static void test_restore_allocates_rows_for_relocated_solid(void **state) {
#define BALL_AT(y) "solids: [{shape: sphere, center: [0.25, " #y ", 0.3], radius: 0.1}]\n"
    RnSim *before = start_liquid(get_test_context(state), TALL DEEP BALL_AT(2)),
          *after = start_liquid(get_test_context(state), TALL DEEP BALL_AT(2.8));
    copy_state(before, after);
    float value;
    assert_int_equal(
        rn_sample(after, &(RnSamples){(const char *[]){"pressure"}, 1, (double[3]){0.25, 2.8, 0.3},
                                      1, &value, nullptr}),
        RN_OK);
    assert_true(isnan(value));
    rn_sim_destroy(before);
    rn_sim_destroy(after);
}

// A slow, wide stroke causes no refinement, so coarse cells without fine storage must receive its
// momentum.
static void test_stroke_in_unallocated_cells_matches_uniform_grid(void **state) {
    RnSim *sims[2];
    for (int k = 0; k < 2; k++) {
        sims[k] =
            start_liquid(get_test_context(state),
                         "domain: {size: [1, 2, 1], cells: [32, 64, 32]}\n"
                         "time: {step: 1/120}\nadaptive: %s\n"
                         "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 1.8, 1]}]}",
                         k ? "on" : "off");
        assert_int_equal(
            rn_stroke(sims[k], &(RnStroke){{0.4, 0.6, 0.5}, {0.6, 0.6, 0.5}, 0.2, 0.2, {0}}),
            RN_OK);
        run_to(sims[k], 0.05);
    }
    assert_below(count_stored_particles(sims[1]), 0.3 * count_stored_particles(sims[0]));
    assert_near(get_diagnostic(sims[1], "kinetic_energy") /
                    get_diagnostic(sims[0], "kinetic_energy"),
                1, 0.05);
    assert_below(compute_max_difference(read_array(sims[0], "u"), read_array(sims[1], "u")),
                 0.1 * get_diagnostic(sims[0], "max_speed"));
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static double get_memory(RnSim *sim) {
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    return (double)info.memory_bytes;
}

// A dam break that does not reach the far walls.
static RnSim *start_tank(void **state, const int lengths[3], const char *adaptive) {
    return start_liquid(get_test_context(state),
                        "domain: {size: [%d, %d, %d], cells: [%d, %d, %d]}\nadaptive: %s\n"
                        "time: {step: 1/120}\n"
                        "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.4, 0.5, 0.5]}]}\n",
                        lengths[0], lengths[1], lengths[2], 40 * lengths[0], 40 * lengths[1],
                        40 * lengths[2], adaptive);
}

static void test_storage_follows_liquid_along_every_axis(void **state) {
    for (int is_adaptive = 0; is_adaptive < 2; is_adaptive++) {
        RnSim *cube = start_tank(state, (int[3]){1, 1, 1}, is_adaptive ? "on" : "off");
        run_to(cube, 0.05);
        for (int axis = 0; axis < 3; axis++) {
            int lengths[3] = {1, 1, 1};
            lengths[axis] = 8;
            RnSim *sim = start_tank(state, lengths, is_adaptive ? "on" : "off");
            run_to(sim, 0.05);
            assert_below(get_memory(sim), 1.5 * get_memory(cube));
            assert_below(get_liquid(sim)->blocks.segment_count,
                         1.1 * get_liquid(cube)->blocks.segment_count);
            assert_near(get_diagnostic(sim, "kinetic_energy") /
                            get_diagnostic(cube, "kinetic_energy"),
                        1, 1e-3);
            rn_sim_destroy(sim);
        }
        rn_sim_destroy(cube);
    }
}

// Two drops in opposite corners. Dense storage would take over 20 GB.
static void test_largest_tank_stores_only_its_liquid(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              "domain: {size: [10, 2, 10], cells: [1000, 200, 1000]}\n"
                              "time: {step: 0.005}\ninitial: {liquid: ["
                              "{shape: sphere, center: [0.2, 1, 0.2], radius: 0.06},"
                              "{shape: sphere, center: [9.92, 1.93, 9.92], radius: 0.06}]}\n");
    const double volume = get_diagnostic(sim, "volume"), height = get_diagnostic(sim, "center_y");
    run_to(sim, 0.1);
    assert_near(get_diagnostic(sim, "volume") / volume, 1, 1e-6);
    assert_near(height - get_diagnostic(sim, "center_y"), 0.5 * 9.81 * 0.1 * 0.1, 1e-3);
    assert_below(get_memory(sim), 6e8);
    rn_sim_destroy(sim);
}

static void test_delayed_feedback_continues_from_checkpoint(void **state) {
    RnSim *sims[2] = {start_liquid(get_test_context(state), "%s", SCENES[2]),
                      start_liquid(get_test_context(state), "%s", SCENES[2])};
    run_to(sims[0], 0.05);
    copy_state(sims[0], sims[1]);
    for (int step = 4; step < 9; step++) {
        for (int k = 0; k < 2; k++) {
            run_to(sims[k], step / 60.0);
            assert_true(get_liquid(sims[k])->feedback.is_delayed);
        }
        assert_true(get_state_hash(sims[0]) == get_state_hash(sims[1]));
    }
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

// A pointer that is pressed deep in the interior refines cells that have no fine storage yet.
static void test_rejected_proposal_is_repeated_and_conserves_volume(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), TALL DEEP);
    run_to(sim, 2.0 / 120);
    const double volume = get_diagnostic(sim, "volume"), count = count_stored_particles(sim);
    assert_int_equal(rn_set_pointer(sim, &(RnPointer){.down = true, .position = {0.25, 0.5, 0.3}}),
                     RN_OK);
    run_to(sim, 3.0 / 120);
    assert_true(get_liquid(sim)->feedback.is_delayed);
    assert_true(count_stored_particles(sim) == count);
    assert_near(get_diagnostic(sim, "volume") / volume, 1, 1e-6);
    run_to(sim, 4.0 / 120);
    assert_false(get_liquid(sim)->feedback.is_delayed);
    assert_below(count + 1000, count_stored_particles(sim));
    assert_near(get_diagnostic(sim, "volume") / volume, 1, 1e-6);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_sparse_storage_equals_dense),
        ON_CPU(test_allocated_rows_are_independent_of_depth),
        ON_CPU(test_coarsening_releases_memory),
        ON_CPU(test_storage_follows_liquid_along_every_axis),
        ON_CPU(test_largest_tank_stores_only_its_liquid),
        ON_GPU(test_delayed_feedback_continues_from_checkpoint),
        ON_GPU(test_rejected_proposal_is_repeated_and_conserves_volume),
        ON_CPU(test_checkpoint_restores_between_sparse_and_dense),
        ON_CPU(test_restore_allocates_rows_for_relocated_solid),
        ON_CPU(test_stroke_in_unallocated_cells_matches_uniform_grid),
    };
    return RUN_TESTS(tests);
}
