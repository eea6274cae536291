#include "support/reference.h"

static Velocity create_random_velocity(const RnFlowDef *def) {
    const Velocity w = allocate_velocity(def);
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) = (float)(0.25 + 0.5 * generate_noise());
        *get_periodic_cell(w.v, i, j) = (float)(-0.125 + 0.5 * generate_noise());
    }
    return w;
}

static void check_projection(RnContext *context, int nx, int ny) {
    const RnFlowDef def = make_periodic_def(nx, ny);
    const Velocity initial = create_random_velocity(&def);
    RnSim *sim = create_flow(context, &def);
    write_velocity(sim, initial);
    assert_ok(context, rn_flow_project(sim));
    const Velocity projected_once = read_velocity(sim);
    assert_below(compute_velocity_difference(projected_once, project_velocity(initial)), 1e-6);
    assert_below(compute_rms(compute_reference_divergence(projected_once)),
                 3e-7 * compute_rms(compute_reference_divergence(initial)));
    assert_near(compute_mean(projected_once.u), compute_mean(initial.u), 3e-8);
    assert_near(compute_mean(projected_once.v), compute_mean(initial.v), 3e-8);

    assert_ok(context, rn_flow_project(sim));
    assert_below(compute_velocity_difference(read_velocity(sim), projected_once), 3e-7);
    rn_sim_destroy(sim);
}

static void test_projection_is_exact_idempotent_and_preserves_mean(void **state) {
    for (int k = 0; k < COUNT(test_grids); k++)
        check_projection(get_test_context(state), test_grids[k][0], test_grids[k][1]);
}

static void test_projection_is_exact_on_odd_prime_and_tiny_grids(void **state) {
    const int grids[][2] = {{4, 4}, {5, 7}, {45, 50}, {61, 33}};
    for (int k = 0; k < COUNT(grids); k++)
        check_projection(get_test_context(state), grids[k][0], grids[k][1]);
}

static void test_projection_is_exact_for_every_length_up_to_130(void **state) {
    for (int n = 4; n <= 130; n++) {
        check_projection(get_test_context(state), n, 6);
        check_projection(get_test_context(state), 5, n);
    }
}

// These exceed a GPU's workgroup memory. The cells are square.
static void test_projection_is_exact_on_longest_grids(void **state) {
    const int grids[][2] = {{8192, 4}, {4, 8191}, {6561, 4}};
    for (int k = 0; k < COUNT(grids); k++) {
        RnFlowDef def = make_periodic_def(grids[k][0], grids[k][1]);
        def.size[0] = grids[k][0];
        def.size[1] = grids[k][1];
        RnSim *sim = create_flow(get_test_context(state), &def);
        const Velocity w = allocate_velocity(&def), solenoidal = allocate_velocity(&def);
        const Plane psi = create_random_velocity(&def).u, phi = create_random_velocity(&def).u;
        FOR_EACH_CELL(psi, i, j) {
            *get_periodic_cell(solenoidal.u, i, j) =
                *get_periodic_cell(psi, i, j + 1) - *get_periodic_cell(psi, i, j);
            *get_periodic_cell(solenoidal.v, i, j) =
                *get_periodic_cell(psi, i, j) - *get_periodic_cell(psi, i + 1, j);
            *get_periodic_cell(w.u, i, j) = *get_periodic_cell(solenoidal.u, i, j) +
                                            *get_periodic_cell(phi, i, j) -
                                            *get_periodic_cell(phi, i - 1, j);
            *get_periodic_cell(w.v, i, j) = *get_periodic_cell(solenoidal.v, i, j) +
                                            *get_periodic_cell(phi, i, j) -
                                            *get_periodic_cell(phi, i, j - 1);
        }
        write_velocity(sim, w);
        assert_int_equal(rn_flow_project(sim), RN_OK);
        assert_below(compute_velocity_difference(read_velocity(sim), solenoidal), 2e-6);
        rn_sim_destroy(sim);
    }
}

static Velocity create_divergent_velocity(const RnFlowDef *def, int cycles,
                                          double noise_amplitude) {
    const Velocity w = allocate_velocity(def);
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) =
            sin(TAU * (cycles * i + 3 * j) / 256) + noise_amplitude * generate_noise();
        *get_periodic_cell(w.v, i, j) =
            cos(TAU * (2 * i - cycles * j) / 256) + noise_amplitude * generate_noise();
    }
    const double scale = 34 / compute_rms(compute_reference_divergence(w));
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(w.u, i, j) = (float)(scale * *get_periodic_cell(w.u, i, j));
        *get_periodic_cell(w.v, i, j) = (float)(scale * *get_periodic_cell(w.v, i, j));
    }
    return w;
}

static void test_projection_reduces_divergence_from_34_to_5e_5(void **state) {
    const RnFlowDef def = make_periodic_def(256, 256);
    RnSim *sim = create_flow(get_test_context(state), &def);
    for (int has_noise = 0; has_noise < 2; has_noise++) {
        const Velocity initial = create_divergent_velocity(&def, 5, has_noise);
        write_velocity(sim, initial);
        assert_near(get_diagnostic(sim, "divergence_rms"), 34, 1e-3);
        assert_int_equal(rn_flow_project(sim), RN_OK);
        assert_below(compute_rms(compute_reference_divergence(read_velocity(sim))), 5e-5);
        assert_below(compute_velocity_difference(read_velocity(sim), project_velocity(initial)),
                     2e-6);
    }
    rn_sim_destroy(sim);
}

// A step projects once, and is short enough here to change nothing else.
static void test_single_projection_removes_high_frequency_divergence(void **state) {
    RnFlowDef def = make_periodic_def(256, 256);
    def.advection = RN_ADVECTION_SEMI_LAGRANGIAN;
    def.step = 1e-12;
    RnSim *sim = create_flow(get_test_context(state), &def);
    const Velocity initial = create_divergent_velocity(&def, 40, 1);
    write_velocity(sim, initial);
    assert_int_equal(rn_advance(sim, def.step, nullptr), RN_OK);
    assert_below(compute_rms(compute_reference_divergence(read_velocity(sim))), 5e-5);
    assert_below(compute_velocity_difference(read_velocity(sim), project_velocity(initial)), 2e-6);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_projection_is_exact_idempotent_and_preserves_mean),
        ON_BOTH(test_projection_is_exact_on_odd_prime_and_tiny_grids),
        ON_CPU(test_projection_is_exact_for_every_length_up_to_130),
        ON_BOTH(test_projection_is_exact_on_longest_grids),
        ON_BOTH(test_projection_reduces_divergence_from_34_to_5e_5),
        ON_BOTH(test_single_projection_removes_high_frequency_divergence),
    };
    return RUN_TESTS(tests);
}
