// Conservation of the liquid's energy, density and volume.
#include "support/liquid.h"

#define BLOCK_AND_POOL                                                                             \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.25, 1]}, {shape: box, min: [0.3, " \
    "0.5, 0.3], max: [0.7, 0.9, 0.7]}]}\n"

// ---- Energy ----

static void test_total_energy_does_not_increase(void **state) {
    static const char *const scenes[] = {
        BLOCK_AND_POOL, "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.4, 0.6, 1]}]}",
        FILLED(0.53) "gravity: [0.5, -9.81, 0]",
        BLOCK_AND_POOL "solids: [{shape: sphere, center: [0.7, 0.1, 0.4], radius: 0.2}]"};
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(scenes) : 1); k++) {
        RnSim *sim = start_liquid(get_test_context(state), CUBIC_TANK(12) "%s", scenes[k]);
        double min_total = INFINITY, max_increase = 0, max_kinetic = 0;
        for (int frame = 0; frame <= (is_cpu_test(state) ? 400 : 30); frame++) {
            run_to(sim, 0.025 * frame);
            const double kinetic = get_diagnostic(sim, "kinetic_energy"),
                         total = kinetic + get_diagnostic(sim, "potential_energy");
            min_total = fmin(min_total, total);
            max_increase = fmax(max_increase, total - min_total);
            max_kinetic = fmax(max_kinetic, kinetic);
        }
        assert_below(max_increase, 0.01 * max_kinetic);
        rn_sim_destroy(sim);
    }
}

// The energy limiter must not damp an exact solution.
static void test_free_fall_is_exact_and_conserves_energy(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              CUBIC_TANK(12) "initial: {liquid: [{shape: box, min: [0.25, 0.75, "
                                             "0.25], max: [0.75, 1, 0.75]}]}\ntime: {step: 0.01}");
    const double total = get_diagnostic(sim, "potential_energy");
    run_to(sim, 0.3);
    assert_near(get_diagnostic(sim, "center_y"), 0.875 - 0.5 * 9.81 * 0.09, 1e-4);
    assert_near(get_diagnostic(sim, "kinetic_energy") + get_diagnostic(sim, "potential_energy"),
                total, 5e-4 * total);
    rn_sim_destroy(sim);
}

static void test_energy_limiter_preserves_stroke_energy(void **state) {
    RnContext *context = get_test_context(state);
    double energies[2];
    for (int is_delayed = 0; is_delayed < 2; is_delayed++) {
        RnSim *sim = start_liquid(context, CUBIC_TANK(12) FILLED(0.75) "time: {step: 0.01}");
        run_to(sim, 0.1 * is_delayed);
        assert_ok(context,
                  rn_stroke(sim, &(RnStroke){{0.3, 0.3, 0.5}, {0.6, 0.3, 0.5}, 0.15, 2, {0}}));
        run_to(sim, 0.1 * is_delayed + 0.1);
        energies[is_delayed] = get_diagnostic(sim, "kinetic_energy");
        rn_sim_destroy(sim);
    }
    assert_near(energies[1] / energies[0], 1, 0.03);
}

static void test_viscous_splash_comes_to_rest(void **state) {
    static const char *const solids[] = {
        "",
        "solids: [{shape: box, min: [-2, -1.8, -2], max: [3, 0.2, 3], rotation: [0, 0, 0.35]}]"};
    for (int k = 0; k < COUNT(solids); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            CUBIC_TANK(12) BLOCK_AND_POOL "fluid: {kinematic_viscosity: 0.01}\n%s", solids[k]);
        assert_below(find_max_speed(sim, 14, 15), 0.01);
        rn_sim_destroy(sim);
    }
}

// Free fall through the whole tank gives 4.4 m/s.
static void test_speed_is_bounded_on_ledges_and_in_crevices(void **state) {
    static const char *const scenes[] = {
        "boundary: {y_min: open}\nsolids:\n"
        "  - {shape: box, min: [0.22, 0.11, 0.4], max: [0.59, 0.84, 1.03], rotation: [-0.95, 0.46, "
        "0.56]}\n"
        "  - {shape: sphere, center: [0.93, 0.29, 0.59], radius: 0.32}",
        "boundary: {y_min: open}\nsolids:\n"
        "  - {shape: box, min: [-0.21, 0.03, 0.87], max: [0.26, 0.24, 1.02], rotation: [0.64, "
        "-0.43, 0]}\n"
        "  - {shape: box, min: [0.3, 0.11, 0.67], max: [0.9, 0.65, 1.12], rotation: [-0.24, 0.38, "
        "-0.44]}",
        ("solids:\n"
         "  - {shape: box, min: [0.53, 0.23, -0.11], max: [1.04, 0.51, 0.48], rotation: [0, 0.95, "
         "0]}"),
    };
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(scenes) : 1); k++) {
        RnSim *sim =
            start_liquid(get_test_context(state),
                         CUBIC_TANK(12) "initial: {liquid: [{shape: box, min: [0, 0.6, 0], "
                                        "max: [1, 0.85, 1]}]}\n%s",
                         scenes[k]);
        assert_near(find_max_speed(sim, 0, is_cpu_test(state) ? 6 : 0.8), 5, 2);
        rn_sim_destroy(sim);
    }
}

// ---- Density ----

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Recomputes the density from the positions with the quadratic B-spline, on a unit cube of
// `cell_count` cells per axis, and returns a quantile over the cells that are at least half full.
static double compute_density_quantile(RnSim *sim, int cell_count, double quantile) {
    const Plane position = read_array(sim, "position"),
                density = allocate_plane(cell_count * cell_count, cell_count);
    for (int k = 0; k < 27 * position.ny; k++) {
        double weight = 0.125;
        int cell = 0;
        for (int axis = 0, offsets = k % 27; axis < 3; axis++, offsets /= 3) {
            const double coordinate = *get_plane_cell(position, axis, k / 27) * cell_count;
            const double index = floor(coordinate) + offsets % 3 - 1;
            const double r = fabs(coordinate - index - 0.5);
            weight *= r < 0.5 ? 0.75 - r * r : 0.5 * (1.5 - r) * (1.5 - r);
            cell = cell * cell_count + (int)fmin(fmax(index, 0), cell_count - 1);
        }
        density.values[cell] += weight;
    }
    int count = 0;
    for (int k = 0; k < density.nx * density.ny; k++)
        if (density.values[k] > 0.5)
            density.values[count++] = density.values[k];
    qsort(density.values, (size_t)count, sizeof(double), compare_doubles);
    return density.values[(int)(quantile * (count - 1))];
}

static double compute_mean_height(RnSim *sim) {
    double sum = 0;
    for (int k = 0; k < 64; k++)
        sum += sample_liquid(sim, "height", (k % 8 + 0.5) / 8, 0, (floor(k / 8.0) + 0.5) / 8);
    return sum / 64;
}

static void test_impact_preserves_density_in_every_frame(void **state) {
    static const char *const scenes[] = {
        BLOCK_AND_POOL "adaptive: off", BLOCK_AND_POOL "adaptive: off\ntime: {step: 1/120}",
        "initial: {liquid: [{shape: box, min: [0.25, 0.5, 0.25], max: [0.75, 1, 0.75]}]}"};
    const bool is_cpu = is_cpu_test(state);
    for (int k = 0; k < (is_cpu ? COUNT(scenes) : 1); k++) {
        RnSim *sim = start_liquid(get_test_context(state), "%s%s",
                                  is_cpu ? CUBIC_TANK(32) : CUBIC_TANK(16), scenes[k]);
        for (int frame = 1; frame <= (is_cpu ? 40 : 20); frame++) {
            run_to(sim, frame / 40.0);
            assert_below(compute_density_quantile(sim, is_cpu ? 32 : 16, 0.99),
                         is_cpu ? 1.05 : 1.08);
        }
        rn_sim_destroy(sim);
    }
}

// On this coarse grid the 99th percentile lies in the tank's corners, where air pockets collapse.
static void test_level_after_impact_conserves_volume(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), CUBIC_TANK(20) BLOCK_AND_POOL
                              "adaptive: off\ntime: {step: 1/120}\ndamping: 0.5");
    int compressed_frame_count = 0;
    for (int frame = 1; frame <= 120; frame++) {
        run_to(sim, frame / 60.0);
        const double density = compute_density_quantile(sim, 20, 0.99);
        assert_below(density, 1.1);
        compressed_frame_count += density > 1.05;
    }
    assert_below(compressed_frame_count, 3);
    run_to(sim, 10);
    assert_near(compute_mean_height(sim) / (0.25 + 0.064), 1, 0.01);
    rn_sim_destroy(sim);
}

static void test_towed_sphere_neither_compresses_nor_contains_particles(void **state) {
    const bool is_cpu = is_cpu_test(state);
    RnSim *sim = start_liquid(
        get_test_context(state),
        "%s" FILLED(0.5) "time: {step: 1/120}\n"
                         "solids: [{shape: sphere, center: [0.25, 0.35, 0.5], radius: 0.15, "
                         "velocity: {table: [[0, 0, 0, 0], [0.2, 0.5, 0, 0]]}}]",
        is_cpu ? CUBIC_TANK(24) : CUBIC_TANK(16));
    for (int frame = 2; frame <= (is_cpu ? 10 : 2); frame++) {
        run_to(sim, 0.1 * frame);
        assert_below(compute_density_quantile(sim, is_cpu ? 24 : 16, 1), 1.05);
        const Plane position = read_array(sim, "position");
        double min_distance = INFINITY;
        for (const double *p = position.values; p < get_plane_cell(position, 0, position.ny);
             p += 3)
            min_distance = fmin(min_distance,
                                hypot(hypot(p[0] - (0.2 + 0.05 * frame), p[1] - 0.35), p[2] - 0.5));
        assert_below(0.145, min_distance);
    }
    // The drag coefficient at constant speed, which just under the surface is mostly wave drag.
    if (is_cpu)
        assert_near(-get_load(sim, 0).force[0] / (0.5 * 1000 * 0.25 * TAU / 2 * 0.0225), 1, 0.5);
    rn_sim_destroy(sim);
}

// ---- Volume ----

// A V-shaped trough of two plates, 1 mm thick, at rest and then moving sideways.
static void test_thin_tilted_plates_do_not_leak(void **state) {
    for (int is_moving = !is_cpu_test(state); is_moving < 2; is_moving++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            "domain: {size: [1, 1, 0.25], cells: [24, 24, 6]}\n"
            "initial: {liquid: [{shape: sphere, center: [0.5, 0.55, 0.125], radius: "
            "0.12}]}\nsolids:\n"
            "  - {shape: box, min: [0.07, 0.985, -1], max: [1.89, 0.986, 2], rotation: [0, 0, 1], "
            "path: &p {table: [[0.5, 0, 0, 0], [1, %g, 0, 0], [1.5, 0, 0, 0]]}}\n"
            "  - {shape: box, min: [-0.89, 0.985, -1], max: [0.93, 0.986, 2], rotation: [0, 0, "
            "-1], path: *p}",
            0.1 * is_moving);
        run_to(sim, is_cpu_test(state) ? 3 : 0.75);
        const Plane position = read_array(sim, "position");
        double min_height = INFINITY;
        for (int k = 0; k < position.ny; k++)
            min_height = fmin(min_height, *get_plane_cell(position, 1, k));
        assert_near(min_height, 0.3, 0.06);
        rn_sim_destroy(sim);
    }
}

static void test_flow_through_perforated_plate_conserves_volume(void **state) {
    enum { N = 41, SAMPLE_COUNT = N * N * N };
    float *distances = allocate_for_test(SAMPLE_COUNT, sizeof *distances);
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        const int j = k / N % N, layer = k / (N * N);
        const double hole_distance = 0.09 - hypot(fmod(k % N / 40.0, 1.0 / 3) - 1.0 / 6,
                                                  fmod(layer / 40.0, 1.0 / 3) - 1.0 / 6);
        distances[k] = (float)fmax(fabs(j / 40.0 - 0.5) - 0.04, hole_distance);
    }
    const RnObstacle plate = {
        .form = {RN_FORM_DISTANCES, .max = {1, 1, 1},
                 .distances = {.values = distances, .count = SAMPLE_COUNT, .shape = {N, N, N}}}};
    const RnPuddle layer = {.form = {RN_FORM_BOX, .min = {0, 0.6, 0}, .max = {1, 0.9, 1}}};
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = 20;
        def.size[axis] = 1;
    }
    def.damping = 0.5;
    def.liquid = (RnPuddles){&layer, 1};
    def.solids = (RnObstacles){&plate, 1};
    RnContext *context = get_test_context(state);
    RnSim *sim;
    assert_ok(context, rn_liquid_create(context, &def, &sim));
    run_to(sim, 12);
    const Plane position = read_array(sim, "position");
    double drained_fraction = 0;
    for (int k = 0; k < position.ny; k++)
        drained_fraction += (*get_plane_cell(position, 1, k) < 0.45) / (double)position.ny;
    assert_below(0.9, drained_fraction);
    assert_near(compute_mean_height(sim) / (0.3 * drained_fraction), 1, 0.01);
    rn_sim_destroy(sim);
}

// On 24 cells, the jet crosses 12 cells per step.
static void test_fast_jet_conserves_volume_and_does_not_tunnel(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "%stime: {step: 0.01}\nsolids: [{shape: box, min: [0.7, 0, 0], max: [0.701, 1, 1]}]\n"
        "inlets: [{center: [0.05, 0.5, 0.5], radius: 0.08, velocity: [50, 0, 0], stop: 0.1}]",
        is_cpu_test(state) ? CUBIC_TANK(24) : CUBIC_TANK(16));
    run_to(sim, is_cpu_test(state) ? 1 : 0.2);
    assert_near(get_diagnostic(sim, "volume") / (TAU / 2 * 0.0064 * 50 * 0.1), 1, 0.005);
    assert_below(compute_max_abs_in_columns(read_array(sim, "position"), 0, 1), 0.7);
    rn_sim_destroy(sim);
}

static void test_inlet_at_particle_capacity_fails_and_preserves_state(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(
        context,
        CUBIC_TANK(12) "time: {step: 0.01}\nparticle_capacity: 500\ninlets: [{center: [0.5, "
                       "0.8, 0.5], radius: 0.15, velocity: [0, -2, 0]}]");
    assert_error(context, rn_advance_to(sim, 1, nullptr), RN_NO_MEMORY,
                 "\"particle_capacity\" is 500");
    const uint64_t expected_hash = get_state_hash(sim);
    assert_in_range(get_diagnostic(sim, "particles"), 450, 500);
    assert_int_equal(rn_advance_to(sim, 1, nullptr), RN_NO_MEMORY);
    assert_int_equal(get_state_hash(sim), expected_hash);
    rn_sim_destroy(sim);
}

// In the steady state, the volume is the inflow rate times the fall time.
static void test_drains_and_open_boundaries_remove_particles(void **state) {
    static const char *const outlets[] = {
        "boundary: {y_min: open}", "drains: [{shape: box, min: [0, 0, 0], max: [1, 0.1, 1]}]"};
    const double stop_time = is_cpu_test(state) ? 1.5 : 0.5; // the front leaves at 0.3 s
    for (int k = 0; k < COUNT(outlets); k++) {
        RnSim *sim = start_liquid(get_test_context(state),
                                  CUBIC_TANK(12) "particle_capacity: 1500\ntime: {step: 0.01}\n%s\n"
                                                 "inlets: [{center: [0.5, 0.9, 0.5], radius: 0.15, "
                                                 "velocity: [0, -2, 0], stop: %g}]",
                                  outlets[k], stop_time);
        run_to(sim, stop_time - 0.1);
        const double fall_time = (sqrt(4 + 2 * 9.81 * (0.9 - 0.1 * k)) - 2) / 9.81;
        assert_near(get_diagnostic(sim, "volume") / (TAU / 2 * 0.0225 * 2 * fall_time), 1, 0.1);
        run_to(sim, stop_time + 0.5);
        assert_true(get_diagnostic(sim, "particles") == 0);
        rn_sim_destroy(sim);
    }
}

// The inlet adds 0.126 m3/s to 0.9 m3. Later, its waves also throw liquid over the rim.
static void test_open_top_overflows_at_tank_volume(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        CUBIC_TANK(12) "%sboundary: {y_max: open}\n"
                       "inlets: [{center: [0.5, 0.1, 0.5], radius: 0.2, velocity: [0, 1, 0]}]",
        FILLED(0.9));
    run_to(sim, is_cpu_test(state) ? 2 : 1.5);
    assert_near(get_diagnostic(sim, "volume"), 1, 0.03);
    run_to(sim, is_cpu_test(state) ? 3 : 1.5);
    assert_near(get_diagnostic(sim, "level_volume") / get_diagnostic(sim, "volume"), 1, 0.02);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_total_energy_does_not_increase),
        ON_BOTH(test_free_fall_is_exact_and_conserves_energy),
        ON_BOTH(test_energy_limiter_preserves_stroke_energy),
        ON_CPU(test_viscous_splash_comes_to_rest),
        ON_BOTH(test_speed_is_bounded_on_ledges_and_in_crevices),
        ON_BOTH(test_impact_preserves_density_in_every_frame),
        ON_CPU(test_level_after_impact_conserves_volume),
        ON_BOTH(test_towed_sphere_neither_compresses_nor_contains_particles),
        ON_BOTH(test_thin_tilted_plates_do_not_leak),
        ON_CPU(test_flow_through_perforated_plate_conserves_volume),
        ON_BOTH(test_fast_jet_conserves_volume_and_does_not_tunnel),
        ON_BOTH(test_inlet_at_particle_capacity_fails_and_preserves_state),
        ON_BOTH(test_drains_and_open_boundaries_remove_particles),
        ON_BOTH(test_open_top_overflows_at_tank_volume),
    };
    return RUN_TESTS(tests);
}
