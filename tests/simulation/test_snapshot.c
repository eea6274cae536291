#include "support/fixture.h"

typedef struct Snapshot {
    char *bytes;
    size_t size;
} Snapshot;

static Snapshot request_snapshot(RnSim *sim) {
    Snapshot snapshot;
    assert_int_equal(rn_snapshot_size(sim, &snapshot.size), RN_OK);
    snapshot.bytes = allocate_for_test(snapshot.size + 1, 1);
    assert_int_equal(rn_request_snapshot(sim, snapshot.bytes, snapshot.size), RN_OK);
    return snapshot;
}

// The snapshot is pending during the next steps, and has a pressed pointer and a time remainder.
static void test_restored_run_is_bit_identical(void **state) {
    for (int fixed = 0; fixed < 2; fixed++) {
        RnFlowDef def = make_undertow_def(32, 32, 2);
        def.step *= fixed;
        def.advection = fixed ? RN_ADVECTION_SEMI_LAGRANGIAN : RN_ADVECTION_CONSERVATIVE;
        RnSim *uninterrupted = create_flow(get_test_context(state), &def),
              *resumed = create_flow(get_test_context(state), &def);
        assert_int_equal(rn_set_pointer(uninterrupted, &(RnPointer){{1, 0.5}, {0.5, 0.2}, true}),
                         RN_OK);
        assert_int_equal(rn_advance(uninterrupted, 0.31, nullptr), RN_OK);
        const Snapshot snapshot = request_snapshot(uninterrupted);
        assert_int_equal(rn_advance(uninterrupted, 0.295, nullptr), RN_OK);
        const uint64_t expected = get_state_hash(uninterrupted);

        assert_int_equal(rn_advance(resumed, 0.1, nullptr), RN_OK);
        assert_int_equal(rn_restore(resumed, snapshot.bytes, snapshot.size), RN_OK);
        assert_int_equal(rn_advance(resumed, 0.295, nullptr), RN_OK);
        assert_int_equal(get_state_hash(resumed), expected);
        rn_sim_destroy(uninterrupted);
        rn_sim_destroy(resumed);
    }
}

static void test_snapshot_restores_on_the_other_back_end(void **state) {
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    RnSim *sims[2] = {create_flow(get_test_context(state), &def),
                      create_flow(get_context(RN_BACKEND_CPU), &def)};
    for (int from = 0; from < 2; from++) {
        assert_int_equal(rn_advance(sims[from], 0.2, nullptr), RN_OK);
        const Snapshot snapshot = request_snapshot(sims[from]);
        assert_int_equal(rn_wait(sims[from]), RN_OK);
        assert_int_equal(rn_restore(sims[!from], snapshot.bytes, snapshot.size), RN_OK);
        assert_int_equal(get_state_hash(sims[0]), get_state_hash(sims[1]));
        for (int k = 0; k < 2; k++)
            assert_int_equal(rn_advance(sims[k], 0.1, nullptr), RN_OK);
        assert_below(compute_velocity_difference(read_velocity(sims[0]), read_velocity(sims[1])),
                     1e-6);
    }
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static void test_every_truncation_and_bit_flip_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(4, 5, 1);
    RnSim *sim = create_flow(context, &def);
    const Snapshot snapshot = request_snapshot(sim);
    assert_ok(context, rn_advance(sim, 0.1, nullptr));
    const uint64_t before = get_state_hash(sim);
    for (size_t size = 1; size < snapshot.size; size++)
        assert_error(context, rn_restore(sim, snapshot.bytes, size), RN_INVALID, "truncated");
    unsigned char *bytes = (unsigned char *)snapshot.bytes;
    for (size_t bit = 0; bit < 8 * snapshot.size; bit++) {
        bytes[bit / 8] ^= 1u << bit % 8;
        assert_int_equal(rn_restore(sim, bytes, snapshot.size), RN_INVALID);
        bytes[bit / 8] ^= 1u << bit % 8;
    }
    assert_error(context, rn_restore(sim, bytes, snapshot.size + 1), RN_INVALID, "damaged");
    assert_error(context, rn_restore(sim, "model: flow", 11), RN_INVALID,
                 "not a Runnel checkpoint");
    bytes[8] = 3;
    assert_error(context, rn_restore(sim, bytes, snapshot.size), RN_INVALID,
                 "format version 3, expected 1 to 2");
    assert_int_equal(get_state_hash(sim), before);
    rn_sim_destroy(sim);
}

static void test_restore_rejects_another_domain_and_accepts_another_step(void **state) {
    RnContext *context = get_test_context(state);
    const RnFlowDef def = make_undertow_def(16, 16, 2);
    RnFlowDef others[] = {make_undertow_def(16, 8, 2),
                          make_undertow_def(16, 16, 3),
                          make_undertow_def(16, 16, 0),
                          def,
                          def,
                          def};
    others[3].size[0] = 3;
    others[4].seed ^= UINT64_C(1) << 63;
    others[5].step = 0.01;
    const char *const messages[] = {"[16, 16], expected [16, 8]",
                                    "[3, 32, 32], expected f4 [3, 48, 48]",
                                    "additional field \"dye\"", "along x", "seed"};
    RnSim *sim = create_flow(context, &def);
    assert_ok(context, rn_advance(sim, 0.5, nullptr));
    const Snapshot snapshot = request_snapshot(sim);
    for (int k = 0; k < COUNT(others); k++) {
        RnSim *other = create_flow(context, &others[k]);
        RnProgress progress = {0};
        if (k < COUNT(messages)) {
            assert_error(context, rn_restore(other, snapshot.bytes, snapshot.size), RN_INVALID,
                         messages[k]);
        } else {
            assert_ok(context, rn_restore(other, snapshot.bytes, snapshot.size));
            assert_ok(context, rn_advance_to(other, 0.6, &progress));
            assert_int_equal(progress.steps, 10);
            assert_near(progress.time, 0.6, 1e-15);
        }
        rn_sim_destroy(other);
    }
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_restored_run_is_bit_identical),
        ON_GPU(test_snapshot_restores_on_the_other_back_end),
        ON_CPU(test_every_truncation_and_bit_flip_is_rejected),

        ON_CPU(test_restore_rejects_another_domain_and_accepts_another_step),
    };
    return RUN_TESTS(tests);
}
