// Adding, moving and removing a liquid's solids, drains and inlets while it runs.
#include <stdio.h>

#include "support/liquid.h"

static const RnObstacle BALL = {
    .form = {.type = RN_FORM_SPHERE, .center = {0.5, 0.25, 0.5}, .radius = 0.2, .name = "ball"}};
static const RnForm DRAIN = {.type = RN_FORM_BOX, .min = {0, 0, 0}, .max = {0.2, 0.1, 0.2}};
static const RnInlet TAP = {.center = {0.5, 0.8, 0.5}, .radius = 0.1, .velocity = {0, -1, 0}};

static double get_time(const RnSim *sim) {
    return sim->model->time;
}

static int count_particles_in_ball(RnSim *sim, const double center[3], double radius) {
    const Plane positions = read_array(sim, "position");
    int count = 0;
    for (const double *point = positions.values;
         point < positions.values + (ptrdiff_t)positions.nx * positions.ny; point += 3)
        count +=
            hypot(hypot(point[0] - center[0], point[1] - center[1]), point[2] - center[2]) < radius;
    return count;
}

static void assert_names(RnSim *sim, RnLiquidList list, const char *expected) {
    char names[256] = "";
    int count;
    assert_ok(sim->context, rn_liquid_count_items(sim, list, &count));
    for (int k = 0; k < count; k++) {
        const char *name;
        assert_ok(sim->context, rn_liquid_get_name(sim, list, k, &name));
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", k ? " " : "", name);
    }
    assert_string_equal(names, expected);
}

// The level rises by the ball's volume, and the ball then feels its buoyancy.
static void test_solid_added_to_a_pool_displaces_its_volume_calmly(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, CUBIC_TANK(20) FILLED(0.6));
    run_to(sim, 0.05);
    const double volume = get_diagnostic(sim, "volume"), ball_volume = 2 * TAU / 3 * 0.008;
    assert_ok(context, rn_liquid_add_solid(sim, &BALL));
    run_to(sim, 0.06);
    assert_int_equal(count_particles_in_ball(sim, BALL.form.center, 0.195), 0);
    assert_below(find_max_speed(sim, 0.06, 1.5), 0.35);
    assert_true(get_diagnostic(sim, "volume") == volume);
    assert_near(get_diagnostic(sim, "level_volume"), volume, 0.25 * ball_volume);
    assert_near(get_load(sim, 0).force[1] / (9810 * ball_volume), 1, 0.15);
    rn_sim_destroy(sim);
}

// A cavity of this size would implode at over 5 m/s.
static void test_teleported_and_removed_solids_leave_no_imploding_cavity(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(
        context, CUBIC_TANK(20) FILLED(
                     0.7) "solids: [{shape: sphere, center: [0.25, 0.25, 0.5], radius: 0.2}]");
    const double volume = get_diagnostic(sim, "volume");
    assert_ok(context, rn_liquid_set_motion(sim, 0, &(RnLiquidMotion){.offset = {0.5, 0, 0}}));
    assert_below(find_max_speed(sim, 0, 0.6), 0.5);
    assert_int_equal(count_particles_in_ball(sim, (double[]){0.75, 0.25, 0.5}, 0.195), 0);
    assert_below(0.85 * 2 * TAU / 3 * 0.008 * 8 * 8000,
                 count_particles_in_ball(sim, (double[]){0.25, 0.25, 0.5}, 0.2));
    assert_ok(context, rn_liquid_remove_solid(sim, 0));
    assert_below(find_max_speed(sim, 0.6, 1.2), 0.5);
    assert_true(get_diagnostic(sim, "volume") == volume);
    assert_near(get_diagnostic(sim, "level_volume"), volume, 0.01);
    rn_sim_destroy(sim);
}

// The box covers the floor's width and pushes liquid into blocks of air that are not stored, out of
// coarse cells that have no particles.
static void test_solid_added_to_an_adaptive_sparse_liquid_loses_none(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(
        context, "domain: {size: [0.4, 4, 0.3], cells: [16, 160, 12]}\n"
                 "adaptive: on\nadaptivity: {audit: true}\n"
                 "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.4, 1, 0.3]}]}");
    run_to(sim, 0.03);
    const double volume = get_diagnostic(sim, "volume");
    assert_below(count_stored_particles(sim), 0.7 * get_diagnostic(sim, "particles"));
    assert_ok(context, rn_liquid_add_solid(sim, &(RnObstacle){.form = {.type = RN_FORM_BOX,
                                                                       .min = {-1, 0.3, -1},
                                                                       .max = {0.2, 0.5, 1}}}));
    assert_ok(context, rn_liquid_add_solid(sim, &(RnObstacle){.form = {.type = RN_FORM_BOX,
                                                                       .min = {0.1, 0.6, -1},
                                                                       .max = {1, 1.02, 1}}}));
    run_to(sim, 0.2);
    assert_near(get_diagnostic(sim, "volume") / volume, 1, 2e-3);
    assert_below(get_diagnostic(sim, "max_speed"), 3);
    rn_sim_destroy(sim);
}

static void test_added_inlet_raises_the_capacity_and_added_drain_removes_liquid(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, CUBIC_TANK(12) FILLED(0.1));
    run_to(sim, 0.1);
    assert_ok(context, rn_liquid_add_inlet(sim, &TAP));
    run_to(sim, 0.6);
    const double rate = TAU / 2 * 0.01;
    assert_near(get_diagnostic(sim, "volume"), 0.1 + 0.5 * rate, 1e-4);
    assert_ok(context,
              rn_liquid_set_inlet_motion(
                  sim, 0, &(RnInletMotion){.velocity = {0.5, 0, 0}, .jet_velocity = {0, -2, 0}}));
    run_to(sim, 0.8);
    RnInletMotion motion;
    assert_ok(context, rn_liquid_get_inlet_motion(sim, 0, &motion));
    assert_near(motion.offset[0], 0.1, 1e-12);
    assert_ok(context, rn_liquid_remove_inlet(sim, 0));
    run_to(sim, 0.9);
    const double volume = get_diagnostic(sim, "volume");
    assert_near(volume, 0.1 + 0.9 * rate, 1e-4);

    // The drain starts in the air, and descends into the pool.
    assert_ok(context,
              rn_liquid_add_drain(
                  sim, &(RnForm){.type = RN_FORM_BOX, .min = {0, 0.9, 0}, .max = {0.3, 1.2, 0.3}}));
    run_to(sim, 0.95);
    assert_true(get_diagnostic(sim, "volume") == volume);
    assert_ok(context,
              rn_liquid_set_drain_motion(
                  sim, 0, &(RnLiquidMotion){.offset = {0, -0.7, 0}, .velocity = {0, -2, 0}}));
    run_to(sim, 1.1);
    assert_below(get_diagnostic(sim, "volume"), volume - 0.005);
    rn_sim_destroy(sim);
}

static void test_motion_is_read_as_it_was_set_and_then_integrated(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(
        context, CUBIC_TANK(8) FILLED(0.1) "solids: [{shape: box, min: [0.4, 0.5, 0.4], max: [0.6, "
                                           "0.7, 0.6], velocity: [0, 1, 0]}]");
    const RnLiquidMotion expected = {{0.1, 0, -0.1}, {0, 0, -3}, {0.2, 0, 0}, {0, 0, -1}};
    RnLiquidMotion motion;
    assert_ok(context, rn_liquid_set_motion(sim, 0, &expected));
    run_to(sim, 0.5);
    assert_ok(context, rn_liquid_get_motion(sim, 0, &motion));
    assert_near(motion.offset[0], 0.2, 1e-14);
    assert_near(motion.offset[1], 0, 1e-14);
    assert_near(motion.rotation[2], TAU - 3.5, 1e-14);
    assert_memory_equal(motion.spin, expected.spin, sizeof motion.spin);
    const uint64_t hash = get_state_hash(sim);
    assert_ok(context, rn_liquid_set_motion(sim, 0, &motion));
    assert_true(get_state_hash(sim) == hash);
    motion.offset[1] = 0.01;
    assert_ok(context, rn_liquid_set_motion(sim, 0, &motion));
    assert_true(get_state_hash(sim) != hash);
    rn_sim_destroy(sim);
}

static void apply_edits(RnSim *sim) {
    static const double spin[] = {0, 0, 0.3, 4}, profile[] = {0, 0, 0.15, 0, 0.2, 0.2};
    static const float distances[8] = {-0.05F, -0.05F, -0.05F, -0.05F, 0.1F, 0.1F, 0.1F, 0.1F};
    const RnObstacle bowl = {.form = {.type = RN_FORM_REVOLUTION,
                                      .center = {0.3, 0.4, 0.4},
                                      .points = {profile, 3},
                                      .thickness = 0.01},
                             .spin_table[0] = {.rows = spin, .count = 2},
                             .spin[2] = 1,
                             .has_pivot = true,
                             .pivot = {0.4, 0.4, 0.4}};
    const RnObstacle slab = {
        .form = {.type = RN_FORM_DISTANCES,
                 .min = {0.7, 0, 0.1},
                 .max = {0.9, 0.2, 0.4},
                 .distances = {.values = distances, .count = 8, .shape = {2, 2, 2}}}};
    RnContext *context = sim->context;
    assert_ok(context, rn_liquid_add_solid(sim, &bowl));
    assert_ok(context, rn_liquid_add_solid(sim, &slab));
    assert_ok(context, rn_liquid_add_drain(sim, &DRAIN));
    assert_ok(context, rn_liquid_add_inlet(sim, &TAP));
    run_to(sim, get_time(sim) + 0.05);
    assert_ok(context, rn_liquid_remove_solid(sim, 0));
    assert_ok(context, rn_liquid_set_motion(sim, 1, &(RnLiquidMotion){.spin = {0, 1, 0}}));
    assert_ok(context,
              rn_liquid_set_inlet_motion(
                  sim, 0, &(RnInletMotion){.velocity = {1, 0, 0}, .jet_velocity = {0, -1, 1}}));
    assert_ok(context, rn_liquid_add_solid(sim, &BALL));
}

static void test_snapshot_restores_edits_and_undoes_later_ones(void **state) {
    static const char scene[] =
        "domain: {size: [1, 3, 1], cells: [12, 36, 12]}\nadaptive: on\n" FILLED(
            0.5) "solids: [{name: post, shape: box, min: [0.1, 0, 0.7], max: [0.3, 0.6, 0.9]}]";
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, "%s", scene), *copy = start_liquid(context, "%s", scene),
          *unedited = start_liquid(context, "%s", scene);
    apply_edits(sim);
    copy_state(sim, copy);
    assert_names(copy, RN_LIQUID_SOLIDS, "solid_1 solid_2 ball");
    assert_names(copy, RN_LIQUID_DRAINS, "drain_0");
    assert_names(copy, RN_LIQUID_INLETS, "inlet_0");
    assert_true(get_state_hash(copy) == get_state_hash(sim));
    run_to(sim, 0.2);
    run_to(copy, 0.2);
    assert_true(get_state_hash(copy) == get_state_hash(sim));
    assert_true(get_load(copy, 0).torque[2] == get_load(sim, 0).torque[2]);

    copy_state(unedited, sim);
    assert_names(sim, RN_LIQUID_SOLIDS, "post");
    assert_names(sim, RN_LIQUID_INLETS, "");
    run_to(sim, 0.1);
    run_to(unedited, 0.1);
    assert_true(get_state_hash(unedited) == get_state_hash(sim));
    rn_sim_destroy(unedited);
    rn_sim_destroy(copy);
    rn_sim_destroy(sim);
}

// The original keeps the storage of the removed items, and the copy never had it.
static void test_removed_items_leave_no_trace_in_a_resumed_run(void **state) {
    static const char scene[] =
        CUBIC_TANK(10) "foam: {count: 2000}\n"
                       "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.4, 0.9, 1]}]}";
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, "%s", scene), *copy = start_liquid(context, "%s", scene);
    assert_ok(context,
              rn_liquid_add_drain(
                  sim, &(RnForm){.type = RN_FORM_BOX, .min = {0.6, 0, 0}, .max = {1, 0.5, 1}}));
    assert_ok(context, rn_liquid_add_solid(sim, &BALL));
    run_to(sim, 0.1);
    assert_ok(context, rn_liquid_remove_solid(sim, 0));
    assert_ok(context, rn_liquid_remove_drain(sim, 0));
    copy_state(sim, copy);
    run_to(sim, 0.6);
    run_to(copy, 0.6);
    assert_true(get_state_hash(copy) == get_state_hash(sim));
    rn_sim_destroy(copy);
    rn_sim_destroy(sim);
}

static void test_rejected_edit_names_its_cause_and_changes_nothing(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, CUBIC_TANK(8) FILLED(0.3));
    assert_ok(context, rn_liquid_add_solid(sim, &BALL));
    const uint64_t hash = get_state_hash(sim);
    RnInlet outside = TAP, closed = TAP;
    outside.center[1] = 2;
    closed.velocity[1] = 0;
    const RnForm profile = {.type = RN_FORM_REVOLUTION,
                            .points = {(double[]){0, 0, -1, 0, 1, 1}, 3}};
    const RnObstacle jumping = {.form = DRAIN,
                                .path[1] = {.rows = (double[]){1, 0, 1, 2}, .count = 2}};
    assert_error(context, rn_liquid_add_solid(sim, &BALL), RN_INVALID, "named \"ball\"");
    assert_error(context, rn_liquid_add_solid(sim, &jumping), RN_INVALID,
                 "\"solid.path\" is discontinuous");
    assert_error(
        context,
        rn_liquid_add_solid(sim, &(RnObstacle){.form = DRAIN, .spin_table[0].constant = NAN}),
        RN_INVALID, "\"spin\"");
    assert_error(context, rn_liquid_add_drain(sim, &profile), RN_INVALID, "radius -1 at index 1");
    assert_error(context, rn_liquid_add_inlet(sim, &outside), RN_INVALID, "\"inlet.center\"");
    assert_error(context, rn_liquid_add_inlet(sim, &closed), RN_INVALID,
                 "\"inlet.velocity\" is zero");
    assert_error(context, rn_liquid_add_inlet(sim, nullptr), RN_INVALID, "inlet");
    assert_error(context, rn_liquid_remove_drain(sim, 0), RN_INVALID, "number of drains, 0");
    assert_error(context, rn_liquid_remove_solid(sim, -1), RN_INVALID, "\"index\" is -1");
    assert_error(context, rn_liquid_set_motion(sim, 0, &(RnLiquidMotion){.rotation = {NAN}}),
                 RN_INVALID, "\"rotation\"");
    assert_true(get_state_hash(sim) == hash);
    assert_names(sim, RN_LIQUID_SOLIDS, "ball");
    for (int k = 0; k < RN_MAX_INLETS; k++)
        assert_ok(context, rn_liquid_add_inlet(sim, &TAP));
    assert_error(context, rn_liquid_add_inlet(sim, &TAP), RN_INVALID, "which is the maximum");
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_solid_added_to_a_pool_displaces_its_volume_calmly),
        ON_CPU(test_teleported_and_removed_solids_leave_no_imploding_cavity),
        ON_BOTH(test_solid_added_to_an_adaptive_sparse_liquid_loses_none),
        ON_CPU(test_added_inlet_raises_the_capacity_and_added_drain_removes_liquid),
        ON_CPU(test_motion_is_read_as_it_was_set_and_then_integrated),
        ON_BOTH(test_snapshot_restores_edits_and_undoes_later_ones),
        ON_CPU(test_removed_items_leave_no_trace_in_a_resumed_run),
        ON_CPU(test_rejected_edit_names_its_cause_and_changes_nothing),
    };
    return RUN_TESTS(tests);
}
