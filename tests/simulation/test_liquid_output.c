// Reading a liquid: lists, fields, samples, diagnostics and snapshots.
#include "support/liquid.h"

#include <stdio.h>

#include "models/liquid/liquid.h"
#include "simulation/sim.h"

// The cell size is 0.1 m, and all three extents differ.
#define TANK "domain: {size: [1.7, 1.2, 0.9], cells: [17, 12, 9], origin: [1, 2, -3]}\n"
#define POOL TANK "initial: {liquid: [{shape: box, min: [1, 2, -3], max: [2.7, 2.65, -2.1]}]}\n"
#define MOVING_BLOCK                                                                               \
    TANK "gravity: 0\ninitial: {liquid: [{shape: box, min: [1.4, 2.5, -2.7], "                     \
         "max: [1.9, 2.9, -2.4], velocity: [1, -0.5, 0.25]}]}\n"
#define FOUNTAIN                                                                                   \
    TANK "inlets: [{center: [1.5, 2.8, -2.5], radius: 0.2, velocity: [0, -3, 0]}]\n"               \
         "drains: [{shape: box, min: [1, 2, -3], max: [1.5, 2.2, -2.1]}]\n"

static const double BLOCK_VELOCITY[3] = {1, -0.5, 0.25};

typedef struct FieldValues {
    RnFieldInfo info;
    float *data;
} FieldValues;

static FieldValues read_values(RnSim *sim, const char *name) {
    FieldValues values;
    assert_ok(sim->context, rn_find_field(sim, name, &values.info));
    values.data = allocate_for_test(values.info.count + 1, sizeof(float));
    assert_ok(sim->context, rn_read_field(sim, name, values.data, values.info.count));
    return values;
}

static double get_value(FieldValues values, int i, int j, int k) {
    return values.data[(k * values.info.shape[1] + j) * values.info.shape[2] + i];
}

typedef struct Snapshot {
    void *bytes;
    size_t size;
} Snapshot;

static Snapshot take_snapshot(RnSim *sim) {
    Snapshot snapshot;
    assert_ok(sim->context, rn_snapshot_size(sim, &snapshot.size));
    snapshot.bytes = allocate_for_test(snapshot.size, 1);
    assert_ok(sim->context, rn_snapshot(sim, snapshot.bytes, snapshot.size));
    return snapshot;
}

static void test_grid_fields_have_expected_shapes_and_values(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), MOVING_BLOCK);
    for (int axis = 0; axis < 3; axis++) {
        const FieldValues faces = read_values(sim, (const char *[]){"u", "v", "w"}[axis]);
        const int shape[4] = {9 + (axis == 2), 12 + (axis == 1), 17 + (axis == 0)};
        assert_memory_equal(faces.info.shape, shape, sizeof shape);
        assert_near(get_value(faces, 6, 7, 4), BLOCK_VELOCITY[axis], 1e-4);
        assert_true(get_value(faces, 12, 7, 4) == 0 && get_value(faces, 6, 1, 4) == 0);
    }
    const FieldValues density = read_values(sim, "density"), surface = read_values(sim, "surface");
    assert_memory_equal(density.info.shape, ((int[4]){9, 12, 17}), sizeof(int[4]));
    assert_near(get_value(density, 6, 7, 4), 1, 0.1);
    assert_near(get_value(surface, 8, 7, 4), -0.05, 0.015);
    assert_near(get_value(surface, 9, 7, 4), 0.05, 0.015);
    assert_near(sample_liquid(sim, "surface", 1.65, 2.7, -2.4), 0, 0.01);

    const FieldValues height = read_values(sim, "height");
    assert_memory_equal(height.info.shape, ((int[4]){9, 17}), sizeof(int[4]));
    assert_near(height.data[4 * 17 + 6], 2.9, 0.01);
    assert_true(height.data[4 * 17 + 12] == 2 && height.data[8 * 17 + 6] == 2);
    assert_error(get_test_context(state),
                 rn_write_field(sim, "density", density.data, density.info.count), RN_INVALID,
                 "cannot be written");
    rn_sim_destroy(sim);
}

static void test_particle_rows_keep_their_identity(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), MOVING_BLOCK "density_correction: false");
    const FieldValues before = read_values(sim, "position");
    assert_int_equal(before.info.shape[0], 5 * 4 * 3 * 8);
    run_to(sim, 0.3);
    const FieldValues after = read_values(sim, "position"), velocity = read_values(sim, "velocity");
    const FieldValues id = read_values(sim, "id");
    assert_int_equal(id.info.rank, 1);
    for (size_t k = 0; k < before.info.count; k++) {
        assert_near(after.data[k] - before.data[k], 0.3 * BLOCK_VELOCITY[k % 3], 1e-3);
        assert_near(velocity.data[k], BLOCK_VELOCITY[k % 3], 1e-3);
        assert_int_equal(id.data[k / 3], k / 3);
    }
    rn_sim_destroy(sim);
}

static void test_diagnostics_match_sums_over_particles(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL
                              "gravity: [3, -9, 1]\nfluid: {density: 800}\ntime: {step: 0.02}\n"
                              "density_correction: false");
    run_to(sim, 0.2);
    const FieldValues position = read_values(sim, "position"),
                      velocity = read_values(sim, "velocity");
    const int count = position.info.shape[0];
    const double mass = 800 * 1e-3 / 8, gravity[3] = {3, -9, 1}, lowest_corner[3] = {2.7, 2, -2.1};
    double centre[3] = {0}, momentum[3] = {0}, kinetic = 0, potential = 0, max_speed = 0;
    for (int k = 0; k < 3 * count; k++) {
        const float *v = velocity.data + (k - k % 3);
        centre[k % 3] += (double)position.data[k] / count;
        momentum[k % 3] += mass * velocity.data[k];
        kinetic += 0.5 * mass * velocity.data[k] * velocity.data[k];
        potential += mass * gravity[k % 3] * (lowest_corner[k % 3] - position.data[k]);
        max_speed = fmax(max_speed, sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]));
    }
    assert_true(get_diagnostic(sim, "particles") == count && count > 2 * PARTICLES_PER_ROW);
    assert_near(get_diagnostic(sim, "volume"), 1.7 * 0.65 * 0.9, 1e-6);
    assert_near(get_diagnostic(sim, "level_volume") / get_diagnostic(sim, "volume"), 1, 0.01);
    assert_near(get_diagnostic(sim, "kinetic_energy") / kinetic, 1, 1e-5);
    const double velocity_time_offset =
        rn_get_liquid_host_state((RnLiquid *)sim->model)->velocity_lead;
    for (int axis = 0; axis < 3; axis++)
        potential -= velocity_time_offset * gravity[axis] * momentum[axis];
    assert_near(get_diagnostic(sim, "potential_energy") / potential, 1, 1e-5);
    assert_near(get_diagnostic(sim, "max_speed") / max_speed, 1, 1e-5);
    for (int axis = 0; axis < 3; axis++) {
        char name[16];
        snprintf(name, sizeof name, "center_%c", "xyz"[axis]);
        assert_near(get_diagnostic(sim, name), centre[axis], 1e-5);
        snprintf(name, sizeof name, "momentum_%c", "xyz"[axis]);
        assert_near(get_diagnostic(sim, name), momentum[axis], 0.01);
    }
    assert_near(get_diagnostic(sim, "max_density"),
                compute_max_abs_in_columns(read_array(sim, "density"), 0, 17), 1e-6);
    assert_below(get_diagnostic(sim, "max_divergence"), 0.01);
    assert_near(get_diagnostic(sim, "courant"),
                compute_max_abs_in_columns(read_array(sim, "velocity"), 0, 3) * 0.02 / 0.1, 1e-5);
    assert_in_range(get_diagnostic(sim, "iterations"), 1, 15);
    rn_sim_destroy(sim);
}

static void test_samples_give_height_pressure_and_solid_status(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              POOL "solids: [{shape: box, min: [2.2, 1, -4], max: [3, 4, -2.5]}]");
    run_to(sim, 0.1);
    assert_near(sample_liquid(sim, "height", 1.43, 3, -2.77), 2.65, 0.01);
    assert_near(sample_liquid(sim, "height", 1, 2, -3), 2.65, 0.01);
    assert_near(sample_liquid(sim, "pressure", 1.43, 2.27, -2.77) / (9810 * 0.38), 1, 0.02);
    assert_near(sample_liquid(sim, "pressure", 1, 2, -2.1) / (9810 * 0.65), 1, 0.02);
    assert_true(sample_liquid(sim, "pressure", 1.43, 3, -2.77) == 0);
    assert_true(isnan(sample_liquid(sim, "pressure", 2.5, 2.2, -2.8)));
    assert_true(sample_liquid(sim, "height", 2.5, 2.2, -2.8) == 2);
    assert_near(get_diagnostic(sim, "level_volume") / (0.65 * (1.7 * 0.9 - 0.25)), 1, 0.01);

    const double points[] = {1.5, 2.2, -2.5, 2.5, 2.2, -2.8, 1.5, 2.2, -2};
    RnStatus statuses[3];
    float values[3];
    RnSamples samples = {(const char *[]){"w"}, 1, points, 3, values, statuses};
    assert_ok(get_test_context(state), rn_sample(sim, &samples));
    assert_memory_equal(statuses, ((RnStatus[]){RN_OK, RN_SOLID, RN_OUTSIDE}), sizeof statuses);
    samples.statuses = nullptr;
    assert_error(get_test_context(state), rn_sample(sim, &samples), RN_OUTSIDE, "(1.5, 2.2, -2)");
    samples.fields = (const char *[]){"position"};
    assert_error(get_test_context(state), rn_sample(sim, &samples), RN_INVALID, "has no samples");
    rn_sim_destroy(sim);
}

static void test_particle_lists_grow_from_empty_in_id_order(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), FOUNTAIN);
    RnMesh mesh;
    assert_int_equal(read_values(sim, "position").info.count, 0);
    assert_ok(get_test_context(state), rn_read_field(sim, "velocity", nullptr, 0));
    assert_ok(get_test_context(state), rn_liquid_mesh(sim, &mesh));
    assert_true(mesh.triangle_count == 0 && get_diagnostic(sim, "courant") == 0);
    assert_near(get_diagnostic(sim, "center_y"), 2.6, 1e-9);

    run_to(sim, 0.5);
    const FieldValues id = read_values(sim, "id");
    const size_t count = id.info.count;
    assert_true(count > 100 && get_diagnostic(sim, "particles") == (double)count);
    assert_true(id.data[count - 1] > (float)count); // some have drained
    for (size_t k = 1; k < count; k++)
        assert_true(id.data[k] > id.data[k - 1]);
    assert_error(get_test_context(state), rn_read_field(sim, "id", id.data, count + 1), RN_INVALID,
                 "shape");
    rn_sim_destroy(sim);
}

static void test_large_particle_ids_are_exact(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), FOUNTAIN);
    const uint32_t first_id = 0x7f800001 - 20; // as floats, the later ones would be NaN
    rn_get_liquid_host_state((RnLiquid *)sim->model)->next_particle_id = first_id;
    run_to(sim, 0.05);
    const Snapshot snapshot = take_snapshot(sim);
    assert_ok(get_test_context(state), rn_restore(sim, snapshot.bytes, snapshot.size));

    const size_t count = (size_t)get_diagnostic(sim, "particles");
    uint32_t *ids = allocate_for_test(count, sizeof *ids);
    assert_true(count > 40);
    assert_ok(get_test_context(state), rn_read_integers(sim, "id", ids, count));
    for (size_t k = 0; k < count; k++)
        assert_int_equal(ids[k], first_id + k);
    assert_error(get_test_context(state),
                 rn_read_field(sim, "id", allocate_for_test(count, sizeof(float)), count),
                 RN_INVALID, "rn_read_integers");
    assert_error(get_test_context(state), rn_read_integers(sim, "height", ids, count), RN_INVALID,
                 "is an array of floats");
    rn_sim_destroy(sim);
}

static void test_reads_and_restore_do_not_change_trajectory(void **state) {
    static const char scene[] =
        FOUNTAIN "solids: [{shape: sphere, center: [2, 2.2, -2.5], radius: 0.2, "
                 "velocity: [-1, 0, 0]}]";
    RnSim *observed = start_liquid(get_test_context(state), "%s", scene);
    RnSim *resumed = start_liquid(get_test_context(state), "%s", scene);
    run_to(observed, 0.3);
    const Snapshot snapshot = take_snapshot(observed);
    assert_int_not_equal(get_state_hash(resumed), get_state_hash(observed));
    assert_ok(get_test_context(state), rn_restore(resumed, snapshot.bytes, snapshot.size));
    assert_int_equal(get_state_hash(resumed), get_state_hash(observed));

    RnFieldInfo info;
    for (int k = 0; rn_field_at(observed, k, &info) == RN_OK; k++)
        read_values(observed, info.name);
    assert_true(get_diagnostic(observed, "particles") > 0);
    run_to(observed, 0.5);
    run_to(resumed, 0.5);
    assert_int_equal(get_state_hash(resumed), get_state_hash(observed));
    rn_sim_destroy(observed);
    rn_sim_destroy(resumed);
}

static void test_restore_validates_capacity_solids_and_host_state(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *small_capacity = start_liquid(context, FOUNTAIN "particle_capacity: 2000");
    RnSim *large_capacity = start_liquid(context, FOUNTAIN);
    RnSim *with_solid = start_liquid(
        context, FOUNTAIN "solids: [{shape: sphere, center: [2, 2.2, -2.5], radius: 0.2}]");
    run_to(small_capacity, 0.2);
    Snapshot snapshot = take_snapshot(small_capacity);
    assert_ok(context, rn_restore(large_capacity, snapshot.bytes, snapshot.size));
    run_to(small_capacity, 0.3);
    run_to(large_capacity, 0.3);
    const FieldValues expected = read_values(small_capacity, "position"),
                      actual = read_values(large_capacity, "position");
    assert_int_equal(actual.info.count, expected.info.count);
    assert_memory_equal(actual.data, expected.data, actual.info.count * sizeof(float));

    assert_error(context, rn_restore(with_solid, snapshot.bytes, snapshot.size), RN_INVALID,
                 "it has 0 solids, expected 1");
    RnSim *filled = start_liquid(
        context, FOUNTAIN "initial: {liquid: [{shape: box, min: [1, 2, -3], max: [3, 2.5, 0]}]}");
    assert_below(4096, get_diagnostic(filled, "particles"));
    snapshot = take_snapshot(filled);
    rn_sim_destroy(filled);
    assert_error(context, rn_restore(small_capacity, snapshot.bytes, snapshot.size), RN_INVALID,
                 "particles");
    rn_get_liquid_host_state((RnLiquid *)small_capacity->model)->particle_volume = 0;
    snapshot = take_snapshot(small_capacity);
    assert_error(context, rn_restore(large_capacity, snapshot.bytes, snapshot.size), RN_INVALID,
                 "\"liquid.particle_volume\" has the value 0");
    rn_sim_destroy(small_capacity);
    rn_sim_destroy(large_capacity);
    rn_sim_destroy(with_solid);
}

static void test_diagnostics_are_equal_for_any_threads_and_lanes(void **state) {
    (void)state;
    RnDiagnostics actual[2];
    for (int k = 0; k < 2; k++) {
        RnContext *context;
        const RnContextDef def = {.threads = 1 + 2 * k, .lanes = k ? 0 : 4};
        assert_int_equal(rn_context_create(&def, &context), RN_OK);
        RnSim *sim = start_liquid(context, POOL "gravity: [3, -9, 1]");
        run_to(sim, 0.1);
        assert_ok(context, rn_diagnostics(sim, &actual[k]));
        rn_sim_destroy(sim);
        rn_context_destroy(context);
    }
    for (int k = 0; k < actual[0].count; k++)
        assert_true(actual[0].quantities[k].value == actual[1].quantities[k].value);
}

static void test_steering_validates_arguments_and_moves_solid(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, POOL
                              "solids: [{shape: sphere, center: [1.5, 2.3, -2.5], radius: 0.2}]");
    assert_error(context, rn_liquid_steer(sim, 1, BLOCK_VELOCITY), RN_INVALID, "\"solid\" is 1");
    assert_error(context, rn_liquid_steer(sim, 0, (double[]){0, NAN, 0}), RN_INVALID, "finite");
    assert_ok(context, rn_liquid_steer(sim, 0, (double[]){1, 0, 0}));
    run_to(sim, 0.5);
    assert_true(isnan(sample_liquid(sim, "u", 2, 2.3, -2.5)) &&
                !isnan(sample_liquid(sim, "u", 1.5, 2.3, -2.5)));
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_grid_fields_have_expected_shapes_and_values),
        ON_BOTH(test_particle_rows_keep_their_identity),
        ON_BOTH(test_diagnostics_match_sums_over_particles),
        ON_BOTH(test_samples_give_height_pressure_and_solid_status),
        ON_BOTH(test_particle_lists_grow_from_empty_in_id_order),
        ON_BOTH(test_large_particle_ids_are_exact),
        ON_BOTH(test_reads_and_restore_do_not_change_trajectory),
        ON_CPU(test_restore_validates_capacity_solids_and_host_state),
        ON_CPU(test_diagnostics_are_equal_for_any_threads_and_lanes),
        ON_CPU(test_steering_validates_arguments_and_moves_solid),
    };
    return RUN_TESTS(tests);
}
