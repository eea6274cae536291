// The kernels that rasterize moving bodies, against f64 references.
#include "models/flow/flow.h"
#include "support/liquid.h"

// Of a field's array, from word 0 to the end of row `row_count` - 1.
static float *read_words(RnSim *sim, Field field, int row_count) {
    const size_t count = (size_t)field.origin + (size_t)row_count * (size_t)field.pitch;
    float *words = allocate_for_test(count, sizeof *words);
    rn_read_words(sim->model->device, field.data, 0, count, words);
    return words;
}

// ---- Liquid ----

// Rodrigues' formula.
static void rotate_point(const double rotation[3], double sign, double v[3]) {
    const double angle = rn_get_length(rotation), before[3] = {v[0], v[1], v[2]};
    const double along =
        (rotation[0] * v[0] + rotation[1] * v[1] + rotation[2] * v[2]) / (angle * angle);
    for (int axis = 0; axis < 3; axis++)
        v[axis] = before[axis] * cos(angle) + rotation[axis] * along * (1 - cos(angle)) +
                  sign * sin(angle) / angle * rn_get_cross_component(rotation, before, axis);
}

// Trilinear interpolation reproduces this plane exactly.
static double evaluate_plane(const double local[3]) {
    return 0.6 * local[0] - 0.48 * local[1] + 0.64 * local[2] - 0.02;
}

static double compute_expected_distance(const RnForm *form, const double local[3]) {
    if (form->type == RN_FORM_SPHERE)
        return rn_get_length(local) - form->radius;
    double outside[3], nearest[3], max_excess = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double half = 0.5 * (form->max[axis] - form->min[axis]);
        nearest[axis] = fmin(fmax(local[axis], -half), half);
        outside[axis] = local[axis] - nearest[axis];
        max_excess = fmax(max_excess, fabs(local[axis]) - half);
    }
    const double to_box = rn_get_length(outside) + fmin(max_excess, 0);
    return form->type == RN_FORM_BOX
               ? to_box
               : fmax(to_box, evaluate_plane(nearest) + rn_get_length(outside));
}

// The solid is turned by its own rotation, then by an orientation, and then by its spin.
static void check_liquid_solid(RnContext *context, RnForm form) {
    const double orientation[3] = {0.9, -0.4, 0.7}, duration = 0.05;
    const RnObstacle solid = {form, .velocity = {{.constant = 0.4}, {.constant = -0.2}},
                              .spin = {1, 2, -3}};
    RnLiquidDef def = rn_liquid_defaults();
    memcpy(def.cells, (int[3]){21, 24, 18}, sizeof def.cells);
    memcpy(def.size, (double[3]){1, 1, 1}, sizeof def.size);
    def.solids = (RnObstacles){&solid, 1};
    def.liquid = (RnPuddles){&(RnPuddle){.form = {RN_FORM_BOX, .max = {0.1, 0.1, 0.1}}}, 1};
    RnSim *sim;
    assert_ok(context, rn_liquid_create(context, &def, &sim));
    RnLiquid *liquid = (RnLiquid *)sim->model;
    if (form.distances.count) // Undoes the widening of thin walls.
        memcpy((float *)rn_get_obstacle_form(liquid, 0).form->distances.values,
               form.distances.values, form.distances.count * sizeof(float));
    rn_get_object(liquid, 0)->body.orientation = rn_make_quaternion(orientation);
    rn_rasterize_obstacles(liquid);
    rn_move_obstacles(liquid, duration);

    const Field sdf = liquid->sdf;
    const float *words = read_words(sim, sdf, sdf.ny);
    int inside_count = 0;
    for (int node = 0; node < sdf.nx * sdf.ny; node++) {
        const int row = node / sdf.nx,
                  index[3] = {node % sdf.nx, row % (def.cells[1] + 1), row / (def.cells[1] + 1)};
        const float *values = words + sdf.origin + (ptrdiff_t)row * sdf.pitch + index[0];
        double arm[3], local[3];
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = local[axis] = (double)index[axis] / def.cells[axis] - 0.5 -
                                      solid.velocity[axis].constant * duration;
        rotate_point((double[3]){duration, 2 * duration, -3 * duration}, -1, local);
        rotate_point(orientation, -1, local);
        rotate_point(form.rotation, -1, local);
        const double expected = fmin(fmax(18 * compute_expected_distance(&form, local), -4), 4);
        assert_near(values[0], expected, fabs(expected) < 0.0101 ? 0.012 : 2e-5);
        inside_count += expected < 0;
        if (expected > 3.99)
            continue;
        assert_true(values[(ptrdiff_t)SDF_OWNER * sdf.channel_stride] == 0);
        for (int axis = 0; axis < 3; axis++)
            assert_near(values[(ptrdiff_t)(SDF_VELOCITY + axis) * sdf.channel_stride],
                        solid.velocity[axis].constant +
                            rn_get_cross_component(solid.spin, arm, axis),
                        2e-6);
    }
    assert_below(100, inside_count);
    rn_sim_destroy(sim);
}

static void test_liquid_solid_has_the_distance_and_velocity_of_its_pose(void **state) {
    RnForm form = {.center = {0.5, 0.5, 0.5},
                   .radius = 0.2,
                   .min = {0.2, 0.35, 0.3},
                   .max = {0.8, 0.65, 0.7},
                   .rotation = {0.3, 0.2, -0.5}};
    check_liquid_solid(get_test_context(state), form);
    form.type = RN_FORM_BOX;
    check_liquid_solid(get_test_context(state), form);

    float samples[3][4][5];
    for (int k = 0; k < 3 * 4 * 5; k++) {
        const int i = k % 5, j = k / 5 % 4, layer = k / 20;
        samples[layer][j][i] =
            (float)evaluate_plane((double[3]){0.15 * i - 0.3, 0.1 * j - 0.15, 0.2 * layer - 0.2});
    }
    form.type = RN_FORM_DISTANCES;
    form.distances = (RnFieldValue){.values = samples[0][0], .count = 60, .shape = {3, 4, 5}};
    check_liquid_solid(get_test_context(state), form);
}

// ---- Flow ----

static const char *const FLOW_SOLIDS[] = {
    "shape: circle, center: [1, 0.75], radius: 0.2, pivot: [0.95, 0.7]",
    "shape: box, min: [0.75, 0.625], max: [1.25, 0.875]", // starts on grid lines
    "shape: box, min: [0.8, 0.75], max: [1.2, 0.752]",
    "shape: polygon, points: [[0.8, 0.6], [1.2, 0.6], [1, 0.7], [1.2, 0.9], [0.8, 0.95]]"};

static RnSim *start_stirred_flow(RnContext *context, const char *solid, int row_count,
                                 double spin) {
    return start_flow(context,
                      "domain: {size: [2, 1.5], cells: [64, %d]}\ntime: {step: 0.01}\n"
                      "solids: [{shape: circle, center: [0.1, 0.1], radius: 0.1},\n"
                      "  {%s, velocity: [0.5, 0.1], spin: %g}]",
                      row_count, solid, spin);
}

// A capsule's distance is cut off differently beyond 3 cells, where no stencil reads it.
static void assert_flow_matches_host(RnSim *sim) {
    RnFlow *flow = (RnFlow *)sim->model;
    RnRaster *raster = &flow->solids.raster;
    assert_true(flow->solids.is_on_device);
    const Field sdf = flow->solids.sdf;
    const float *words = read_words(sim, sdf, sdf.ny + 1);
    const ptrdiff_t width = raster->node_counts[0];
    const Box3 nodes =
        rn_rasterize_bodies(raster, rn_get_first_solid(flow), 2, rn_get_all_nodes(raster));
    assert_int_equal(nodes.end[1], sdf.ny + 1);
    for (ptrdiff_t j = 0; j <= sdf.ny; j++) {
        for (ptrdiff_t i = 0; i < width; i++) {
            const float *actual = words + sdf.origin + j * sdf.pitch + i,
                        *expected = raster->band_values + 2 * width * j + i;
            assert_near((double)fminf(*actual, 3), fminf(*expected, 3), 2e-5);
            if (*expected < 3 || (*expected == 4 && *actual > 3.99))
                assert_true(actual[sdf.channel_stride] == expected[width]);
        }
    }
}

static void test_flow_kernel_agrees_with_the_host_rasterizer(void **state) {
    for (int k = 0; k < COUNT(FLOW_SOLIDS) + 2; k++) {
        const bool is_square = k < COUNT(FLOW_SOLIDS);
        RnSim *sim =
            start_stirred_flow(get_test_context(state), FLOW_SOLIDS[k % COUNT(FLOW_SOLIDS)],
                               is_square ? 48 : 60, is_square ? 2 : 0);
        assert_flow_matches_host(sim);
        for (int step = 0; step < 30; step++)
            rn_move_solids((RnFlow *)sim->model, 0.01);
        assert_flow_matches_host(sim);
        rn_sim_destroy(sim);
    }
}

// A ring with a thin spoke, added to a running flow.
static void test_flow_kernel_rasterizes_a_mask_with_a_hole(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_stirred_flow(context, FLOW_SOLIDS[0], 48, 0);
    float mask[48][64];
    for (int j = 0; j < 48; j++)
        for (int i = 0; i < 64; i++)
            mask[j][i] =
                (float)(fabs(hypot(i - 32, j - 24) - 8) < 2 || (j == 24 && abs(i - 32) < 8));
    const RnSolid solid = {
        {RN_SHAPE_MASK, .mask = {.values = mask[0], .count = sizeof mask / sizeof(float)}},
        .spin = {.constant = 2}};
    assert_ok(context, rn_flow_remove_solid(sim, 1));
    assert_ok(context, rn_flow_add_solid(sim, &solid));
    assert_flow_matches_host(sim);
    rn_move_solids((RnFlow *)sim->model, 0.3);
    assert_flow_matches_host(sim);
    rn_sim_destroy(sim);
}

// The solid leaves the kernel for the host near the wall, and returns.
static void test_restored_flow_continues_exactly_on_either_rasterizer(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_stirred_flow(context, FLOW_SOLIDS[3], 48, 2),
          *restored = start_stirred_flow(context, FLOW_SOLIDS[3], 48, 2);
    const RnFlowSolids *solids = &((RnFlow *)sim->model)->solids;
    const double velocities[] = {0.5, 0.5, -0.5};
    for (int k = 0; k < COUNT(velocities); k++) {
        RnMotion motion;
        assert_ok(context, rn_flow_get_motion(sim, 1, &motion));
        motion.velocity[0] = 0;
        motion.velocity[1] = velocities[k];
        assert_ok(context, rn_flow_set_motion(sim, 1, &motion));
        copy_state(sim, restored);
        const double time = (double[]){0.2, 0.9, 1.6}[k];
        run_to(sim, time);
        run_to(restored, time);
        assert_int_equal(solids->is_on_device, k != 1);
        assert_int_equal(get_state_hash(sim), get_state_hash(restored));
    }
    rn_sim_destroy(sim);
    rn_sim_destroy(restored);
}

// ---- Uploads ----

static const RnDeviceOps *device_ops;
static int uploaded_word_count;

static void count_upload(RnDevice *device, Array array, RnRows rows, const void *source,
                         int pitch) {
    uploaded_word_count += rows.width * rows.rows;
    device_ops->write(device, array, rows, source, pitch);
}

// Runs one step, and destroys the simulation.
static int count_words_uploaded_in_a_step(RnSim *sim) {
    RnDevice *device = sim->model->device;
    run_to(sim, 0.02);
    device_ops = device->ops;
    RnDeviceOps counting_ops = *device_ops;
    counting_ops.write = count_upload;
    device->ops = &counting_ops;
    uploaded_word_count = 0;
    const RnStatus status = rn_advance_to(sim, 0.03, nullptr);
    device->ops = device_ops;
    assert_int_equal(status, RN_OK);
    rn_sim_destroy(sim);
    return uploaded_word_count;
}

// The flow uploads only its table of poses; one narrow band would be over 1000 words.
static void test_step_uploads_no_distances(void **state) {
    RnContext *context = get_test_context(state);
    assert_below(count_words_uploaded_in_a_step(start_stirred_flow(context, FLOW_SOLIDS[3], 48, 2)),
                 90);
    assert_int_equal(
        count_words_uploaded_in_a_step(start_liquid(
            context, CUBIC_TANK(12) FILLED(0.5) "time: {step: 0.01}\n"
                                                "solids: [{shape: sphere, center: [0.5, 0.5, 0.5], "
                                                "radius: 0.2, velocity: [0.3, 0, 0]}]")),
        0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_liquid_solid_has_the_distance_and_velocity_of_its_pose),
        ON_BOTH(test_flow_kernel_agrees_with_the_host_rasterizer),
        ON_BOTH(test_flow_kernel_rasterizes_a_mask_with_a_hole),
        ON_CPU(test_restored_flow_continues_exactly_on_either_rasterizer),
        ON_CPU(test_step_uploads_no_distances),
    };
    return RUN_TESTS(tests);
}
