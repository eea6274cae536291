// Solids that are added, steered and removed while a flow runs, and snapshots after such edits.
#include "support/scenes.h"

#include "portable/replay.h"

static const RnSolid BALL = {.shape = {.center = {0.6, 0.52}, .radius = 0.15}};

static RnSim *start_channel(RnContext *context, const char *extra_yaml) {
    return start_flow(
        context,
        "domain: {size: [2, 1], cells: [48, 24]}\nfluid: {kinematic_viscosity: 0.05}\n"
        "boundary: {x_min: {type: inflow, velocity: [1, 0], profile: parabolic}, x_max: open}\n%s",
        extra_yaml);
}

static void test_added_or_removed_solid_gives_the_same_steady_flow(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_channel(context, "");
    RnSim *defined =
        start_channel(context, "solids: [{shape: circle, center: [0.6, 0.52], radius: 0.15}]");
    run_to(sim, 0.2);
    assert_ok(context, rn_flow_add_solid(sim, &BALL));
    assert_below(get_diagnostic(sim, "residual"), 2e-5);
    run_to(sim, 4);
    run_to(defined, 4);
    assert_near(get_load(sim, 0).force[0] / get_load(defined, 0).force[0], 1, 1e-3);
    assert_ok(context, rn_flow_remove_solid(sim, 0));
    run_to(sim, 8);
    assert_near(sample_field_at(sim, "u", 0.6, 0.5), 1.5, 0.005);
    rn_sim_destroy(sim);
    rn_sim_destroy(defined);
}

static void test_steered_solid_matches_prescribed_velocity(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *steered = start_channel(
        context, "time: {step: 0.004}\nsolids: [{shape: box, min: [0.5, 0.3], max: [0.8, 0.55]}]");
    RnSim *defined =
        start_channel(context, "time: {step: 0.004}\nsolids: [{shape: box, min: [0.5, 0.3], max: "
                               "[0.8, 0.55], velocity: [0.5, 0.1], spin: 1}]");
    assert_ok(context,
              rn_flow_set_motion(steered, 0, &(RnMotion){.velocity = {0.5, 0.1}, .spin = 1}));
    run_to(steered, 0.4);
    run_to(defined, 0.4);
    RnMotion motion;
    assert_ok(context, rn_flow_get_motion(steered, 0, &motion));
    assert_near(motion.offset[0], 0.2, 1e-9);
    assert_near(motion.angle, 0.4, 1e-9);
    assert_below(compute_max_difference(read_array(steered, "u"), read_array(defined, "u")), 0.01);
    rn_sim_destroy(steered);
    rn_sim_destroy(defined);
}

static void test_rejected_solid_edit_leaves_the_state_unchanged(void **state) {
    static const double bow_tie[] = {0, 0, 1, 1, 1, 0, 0, 1};
    RnContext *context = get_test_context(state);
    const char *const gate =
        "time: {step: 0.01}\nsolids: [{shape: box, min: [1, 0.8], max: [1.1, 2]}]";
    RnSim *sim = start_channel(context, gate), *reference = start_channel(context, gate);
    const struct {
        RnSolid solid;
        const char *message;
    } solids[] = {{{.shape = {RN_SHAPE_BOX, .min = {1, 0}, .max = {1.05, 0.9}}}, "sealed"},
                  {{.shape = {RN_SHAPE_POLYGON, .points = {bow_tie, 4}}}, "self-intersecting"},
                  {{.shape = {.radius = NAN}}, "radius"},
                  {{BALL.shape, .velocity = {{.constant = 99}}}, "time.step"},
                  {{BALL.shape, .heated = true}, "temperature"}};
    for (int k = 0; k < COUNT(solids); k++)
        assert_error(context, rn_flow_add_solid(sim, &solids[k].solid), RN_INVALID,
                     solids[k].message);
    assert_error(context, rn_flow_set_motion(sim, 0, &(RnMotion){.offset = {0, -0.9}}), RN_INVALID,
                 "sealed");
    assert_error(context, rn_flow_set_motion(sim, 0, &(RnMotion){.spin = INFINITY}), RN_INVALID,
                 "spin");
    assert_error(context, rn_flow_remove_solid(sim, 1), RN_INVALID, "solid");
    run_to(sim, 0.05);
    run_to(reference, 0.05);
    assert_int_equal(get_state_hash(sim), get_state_hash(reference));
    rn_sim_destroy(sim);
    rn_sim_destroy(reference);
}

static void edit_solids_and_terms(RnContext *context, RnSim *sim) {
    const RnSolid paddle = {.shape = {RN_SHAPE_BOX, .min = {0.2, 0.2}, .max = {0.35, 0.4}}};
    RnSimInfo info;
    assert_ok(context, rn_flow_add_solid(sim, &paddle));
    assert_ok(context, rn_sim_info(sim, &info));
    assert_ok(context,
              rn_flow_set_motion(sim, info.body_count - 1, &(RnMotion){.velocity = {0.1, 0.4}}));
    assert_ok(context, rn_flow_set_terms(sim, &(RnTerms){true, true, true, .force = true}));
}

static void test_restored_flow_continues_bit_identically(void **state) {
    RnContext *context = get_test_context(state);
    for (int k = 0; k < 3 * FULL_FLOW_COUNT; k++) {
        RnFlowDef def = make_full_flow_def(k / 3);
        def.step = k % 3 == 1 ? 0 : def.step;
        RnSim *sim = create_flow(context, &def), *restored = create_flow(context, &def);
        run_to(sim, 0.02);
        if (k % 3 == 2)
            edit_solids_and_terms(context, sim);
        run_to(sim, 0.05);
        copy_state(sim, restored);
        assert_true(get_diagnostic(restored, "viscosity_rms") ==
                    get_diagnostic(sim, "viscosity_rms"));
        run_to(sim, 0.1);
        run_to(restored, 0.1);
        assert_int_equal(get_state_hash(restored), get_state_hash(sim));
        rn_sim_destroy(sim);
        rn_sim_destroy(restored);
    }
}

static void test_reads_do_not_change_the_flow(void **state) {
    const RnFlowDef def = make_full_flow_def(0);
    RnSim *observed = create_flow(get_test_context(state), &def),
          *unobserved = create_flow(get_test_context(state), &def);
    for (int k = 1; k <= 10; k++) {
        run_to(observed, def.step * k);
        assert_true(isfinite(get_load(observed, 2).force[0] +
                             get_diagnostic(observed, "force_rms") +
                             sample_field_at(observed, "vorticity", 0.1, 0.1)));
    }
    run_to(unobserved, def.step * 10);
    assert_int_equal(get_state_hash(observed), get_state_hash(unobserved));
    rn_sim_destroy(observed);
    rn_sim_destroy(unobserved);
}

static void test_flow_uses_at_most_100_bytes_per_cell(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [4, 1], cells: [4096, 1024]}\nheat: {diffusivity: 1e-4}\n"
                   "boundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\n"
                   "solids: [{shape: circle, center: [1, 0.5], radius: 0.1, spin: 1}]");
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    assert_below((double)info.memory_bytes / (4096 * 1024), 100);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_added_or_removed_solid_gives_the_same_steady_flow),
        ON_BOTH(test_steered_solid_matches_prescribed_velocity),
        ON_BOTH(test_rejected_solid_edit_leaves_the_state_unchanged),
        ON_CPU(test_restored_flow_continues_bit_identically),
        ON_CPU(test_reads_do_not_change_the_flow),
        ON_CPU(test_flow_uses_at_most_100_bytes_per_cell),
    };
    return RUN_TESTS(tests);
}
