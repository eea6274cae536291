// Dynamic solids in a liquid, apart from their forces: rasterization, edits, storage and pictures.
#include "support/liquid.h"

#define DRY_CORNER "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.05, 0.05, 0.05]}]}\n"
#define CRATE "shape: box, min: [0.35, 0.4, 0.35], max: [0.65, 0.6, 0.65]"

enum { SWARM_SIZE = 40 };

static RnLiquid *get_liquid(RnSim *sim) {
    return (RnLiquid *)sim->model;
}

// Cubes, spheres and thin plates, in two words of the bins. Some start outside the domain.
static RnObstacle make_swarm_solid(int index) {
    RnObstacle solid = {.form = {.type = index % 3 ? RN_FORM_BOX : RN_FORM_SPHERE, .radius = 0.07},
                        .dynamics = {.density = 500, .ignores_contacts = true}};
    const bool is_plate = index % 9 == 1;
    for (int axis = 0; axis < 3; axis++) {
        const double center = 0.65 + 0.45 * sin(index * (1.3 + axis) + axis),
                     half = is_plate && axis == 1 ? 0.004 : 0.06;
        solid.form.center[axis] = center;
        solid.form.min[axis] = center - half;
        solid.form.max[axis] = center + half;
        solid.form.rotation[axis] = cos(index * (2.1 + axis));
        solid.velocity[axis].constant = 2 * sin(index * 0.7 + 2 * axis);
        solid.spin[axis] = is_plate ? 0 : 5 * cos(index * 0.9 + axis);
    }
    return solid;
}

// Without gravity, and with a static solid, a kinematic one and a moving drain.
static RnSim *start_swarm(RnContext *context) {
    RnSim *sim = start_liquid(
        context,
        "domain: {size: [1, 1, 1], cells: [37, 21, 26]}\ngravity: [0, 0, 0]\n"
        "boundary: {x_max: open, y_max: open, z_max: open}\ntime: {step: 0.01}\n" DRY_CORNER
        "solids: [{shape: box, min: [0, 0.9, 0], max: [0.2, 1, 0.1]},\n"
        "  {shape: revolution, center: [0.8, 0.1, 0.2], points: [[0, 0], [0.1, 0], [0, 0.2]],\n"
        "   velocity: [-2, 1, 0], spin: [1, 2, 3]}]\n"
        "drains: [{shape: sphere, center: [0.5, 0.5, 0.5], radius: 0.1}]");
    assert_ok(context,
              rn_liquid_set_drain_motion(sim, 0, &(RnLiquidMotion){.velocity = {0, 0, 3}}));
    for (int k = 2; k < SWARM_SIZE; k++) {
        const RnObstacle solid = make_swarm_solid(k);
        assert_ok(context, rn_liquid_add_solid(sim, &solid));
    }
    return sim;
}

// All the words of a field whose blocks are all stored.
static float *read_field_words(RnSim *sim, Field field) {
    assert_true(rn_are_all_blocks_stored(&get_liquid(sim)->blocks));
    const size_t count = (size_t)field.ny * (size_t)field.pitch;
    float *words = allocate_for_test(count, sizeof *words);
    rn_read_words(sim->model->device, field.data, (size_t)field.origin, count, words);
    return words;
}

// The host's f64 form of each solid and then of the drain, at the pose that the API reports.
static void pose_swarm(RnSim *sim, const RnBodyState *states, RnPosedForm *forms) {
    const RnLiquid *liquid = get_liquid(sim);
    for (int k = 0; k <= SWARM_SIZE; k++) {
        forms[k] = rn_get_obstacle_form(liquid, k);
        if (k < 2 || k == SWARM_SIZE)
            continue;
        const double *q = states[k].orientation;
        const RnObstacle solid = make_swarm_solid(k);
        double translation[3];
        for (int axis = 0; axis < 3; axis++)
            translation[axis] = states[k].position[axis] - solid.form.center[axis];
        forms[k] =
            rn_pose_form(forms[k].form, translation, (RnQuaternion){{q[0], q[1], q[2]}, q[3]});
        rn_thicken_form(&forms[k], liquid->spacing);
    }
}

static void assert_distance(float actual, double expected) {
    expected = fmin(fmax(expected, -4), 4);
    assert_near(actual, expected, fabs(expected) < 0.0101 ? 0.012 : 5e-5);
}

static void test_nodes_have_the_distance_and_velocity_of_the_nearest_solid(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_swarm(context);
    RnBodyState states[SWARM_SIZE];
    RnPosedForm forms[SWARM_SIZE + 1];
    run_to(sim, 0.03);
    assert_ok(context, rn_bodies(sim, states, SWARM_SIZE));
    pose_swarm(sim, states, forms);
    const RnLiquid *liquid = get_liquid(sim);
    const Field sdf = liquid->sdf;
    const float *words = read_field_words(sim, sdf);
    const ptrdiff_t stride = sdf.channel_stride;
    for (int node = 0; node < 38 * 22 * 27; node++) {
        const int row = node / 38, index[3] = {node % 38, row % 22, row / 22};
        const float *values = words + (ptrdiff_t)row * sdf.pitch + index[0];
        double point[3], arm[3], nearest = INFINITY;
        for (int axis = 0; axis < 3; axis++)
            point[axis] = index[axis] * liquid->spacing[axis];
        for (int k = 0; k < SWARM_SIZE; k++)
            nearest = fmin(nearest, 21 * rn_get_form_distance(&forms[k], point));
        assert_distance(values[0], nearest);
        assert_distance(values[SDF_DRAIN_DISTANCE * stride],
                        21 * rn_get_form_distance(&forms[SWARM_SIZE], point));
        if (nearest > 3.99)
            continue;
        const int owner = (int)values[SDF_OWNER * stride];
        assert_near(21 * rn_get_form_distance(&forms[owner], point), nearest, 1e-4);
        for (int axis = 0; axis < 3; axis++)
            arm[axis] = point[axis] - states[owner].position[axis];
        for (int axis = 0; axis < 3; axis++)
            assert_near(values[(SDF_VELOCITY + axis) * stride],
                        states[owner].velocity[axis] +
                            rn_get_cross_component(states[owner].spin, arm, axis),
                        1e-4);
    }
    rn_sim_destroy(sim);
}

static void test_rasterization_does_not_depend_on_history(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_swarm(context);
    RnLiquid *liquid = get_liquid(sim);
    run_to(sim, 0.02);
    for (int k = 0; k < SWARM_SIZE; k += 2)
        assert_ok(context, rn_liquid_set_motion(sim, k,
                                                &(RnLiquidMotion){.offset = {-0.1, 0.2, 0.01 * k},
                                                                  .velocity = {0, 9, 0}}));
    run_to(sim, 0.05);
    const Field fields[] = {liquid->sdf, liquid->open_fractions};
    const float *stepped[] = {read_field_words(sim, fields[0]), read_field_words(sim, fields[1])};
    rn_rasterize_obstacles(liquid);
    for (int k = 0; k < COUNT(fields); k++) {
        const float *fresh = read_field_words(sim, fields[k]);
        for (int word = 0; word < fields[k].ny * fields[k].pitch; word++)
            if (word % fields[k].channel_stride < 37 && word / fields[k].pitch % 22 < 21)
                assert_true(fresh[word] == stepped[k][word]);
    }
    rn_sim_destroy(sim);
}

// ---- Edits ----

#define TALL_POOL                                                                                  \
    "domain: {size: [1, 4, 1], cells: [12, 48, 12]}\nadaptive: on\n" FILLED(                       \
        0.45) "solids: [{name: crate, " CRATE ", density: 400, spin: [1, 0, 2]}]"

static void test_edited_dynamic_solids_resume_bit_for_bit(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, TALL_POOL), *restored = start_liquid(context, TALL_POOL);
    RnObstacle ball = {.form = {.type = RN_FORM_SPHERE, .center = {0.3, 3, 0.3}, .radius = 0.15},
                       .velocity[1].constant = -4,
                       .dynamics = {.density = 2000, .spring = {30, 2}, .restitution = 0.3}};
    for (int edit = 0; edit < 4; edit++) {
        if (edit == 0)
            assert_ok(context, rn_liquid_add_solid(sim, &ball));
        else if (edit == 1)
            assert_ok(context, rn_liquid_set_motion(sim, 0, &(RnLiquidMotion){.offset[1] = 1}));
        else
            assert_ok(context, rn_liquid_remove_solid(sim, 0));
        for (int half = 1; half <= 2; half++) {
            copy_state(sim, restored);
            run_to(sim, 0.04 * (2 * edit + half));
            run_to(restored, 0.04 * (2 * edit + half));
            assert_int_equal(get_state_hash(sim), get_state_hash(restored));
        }
    }

    assert_ok(context, rn_liquid_add_solid(sim, &ball));
    ball.dynamics.density = 2001;
    assert_ok(context, rn_liquid_add_solid(restored, &ball));
    assert_int_not_equal(get_state_hash(sim), get_state_hash(restored));
    rn_sim_destroy(sim);
    rn_sim_destroy(restored);
}

static void test_set_solid_stays_dynamic(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, TALL_POOL);
    RnLiquidMotion motion = {.offset = {0, 2, 0}, .velocity = {0.1, 0, 0}};
    assert_ok(context, rn_liquid_set_motion(sim, 0, &motion));
    run_to(sim, 0.1);
    assert_ok(context, rn_liquid_steer(sim, 0, (double[]){0, 1, 0}));
    run_to(sim, 0.3);
    assert_ok(context, rn_liquid_get_motion(sim, 0, &motion));
    assert_near(motion.offset[0], 0.01, 1e-5);
    assert_near(motion.offset[1], 2 + 0.2 - 0.5 * 9.81 * (0.01 + 0.04), 0.01);
    assert_near(motion.velocity[1], 1 - 9.81 * 0.2, 0.01);
    rn_sim_destroy(sim);
}

static const RnDeviceOps *device_ops;
static int launch_count;

static void count_launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                         const void *arguments) {
    launch_count++;
    device_ops->launch(device, kernel, extent, arguments);
}

// Of setting each solid as a host engine does, and of rasterizing the result.
static int count_frame_launches(RnContext *context, int solid_count) {
    RnSim *sim = start_liquid(context, CUBIC_TANK(12) DRY_CORNER "boundary: {x_max: open}");
    RnDevice *device = sim->model->device;
    for (int k = 0; k < solid_count; k++) {
        const RnObstacle solid = make_swarm_solid(k);
        assert_ok(context, rn_liquid_add_solid(sim, &solid));
    }
    get_state_hash(sim);
    device_ops = device->ops;
    RnDeviceOps counting_ops = *device_ops;
    counting_ops.launch = count_launch;
    device->ops = &counting_ops;
    launch_count = 0;
    RnStatus status = RN_OK;
    for (int k = 0; k < solid_count && status == RN_OK; k++)
        status = rn_liquid_set_motion(sim, k, &(RnLiquidMotion){.offset = {0.01}});
    rn_finish_edits(sim);
    device->ops = device_ops;
    assert_int_equal(status, RN_OK);
    rn_sim_destroy(sim);
    return launch_count;
}

static void test_launch_count_does_not_depend_on_the_solid_count(void **state) {
    RnContext *context = get_test_context(state);
    assert_int_equal(count_frame_launches(context, 2), count_frame_launches(context, 100));
}

static void test_dynamic_solid_rejects_prescribed_motion(void **state) {
    static const char *const cases[][2] = {
        {"path: {table: [[0, 0, 0, 0], [1, 1, 0, 0]]}", "\"solids.0.path\" prescribes"},
        {"velocity: {table: [[0, 0, 0, 0], [1, 1, 0, 0]]}", "\"solids.0.velocity\" prescribes"},
        {"spin: {table: [[0, 0, 0, 0], [1, 1, 0, 0]]}", "\"solids.0.spin\" prescribes"},
        {"pivot: [0.4, 0.4, 0.4], locked_axes: [x, y]", "\"solids.0.pivot\" is given"}};
    RnContext *context = get_test_context(state);
    RnSim *sim = nullptr;
    for (int k = 0; k < COUNT(cases); k++)
        assert_error(context,
                     try_start_model(context, &sim, "liquid",
                                     CUBIC_TANK(8) DRY_CORNER "solids: [{" CRATE
                                                              ", density: 5, %s}]",
                                     cases[k][0]),
                     RN_INVALID, cases[k][1]);
}

// ---- Steps and pictures ----

static void test_solid_that_has_left_does_not_shorten_the_step(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim =
        start_liquid(context, CUBIC_TANK(8) FILLED(0.2) "boundary: {y_max: open}\n"
                                                        "solids: [{" CRATE
                                                        ", density: 500, velocity: [0, 50, 0]}]");
    double step = 0;
    assert_ok(context, rn_step_limit(sim, &step));
    assert_near(step, 0.125 / 50, 1e-6);
    run_to(sim, 0.1);
    assert_ok(context, rn_step_limit(sim, &step));
    assert_near(step, 0.5 * sqrt(0.125 / 9.81), 1e-6);
    rn_sim_destroy(sim);
}

static void test_sunken_solid_displaces_its_volume(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        CUBIC_TANK(16)
            FILLED(0.5) "damping: 2\n"
                        "solids: [{shape: sphere, center: [0.5, 0.75, 0.5], radius: 0.2, "
                        "density: 3000}]");
    const double volume = get_diagnostic(sim, "level_volume"),
                 particle_count = count_stored_particles(sim);
    run_to(sim, 2.5);
    assert_true(count_stored_particles(sim) == particle_count);
    assert_near(get_diagnostic(sim, "level_volume"), volume, 0.01 * volume);
    rn_sim_destroy(sim);
}

// The cube is three cells wide, far from any liquid, and turned about the line of sight.
static void test_picture_shows_a_falling_cube_with_its_corners(void **state) {
    enum { SIZE = 64 };
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(
        context,
        "domain: {size: [1, 8, 1], cells: [12, 96, 12]}\nadaptive: on\n" FILLED(
            0.2) "camera: {position: [0.5, 5.774, 20.625], target: [0.5, 5.774, 0], field_of_view: "
                 "1.2}\n"
                 "solids: [{shape: box, min: [0.375, 6.875, 0.375], max: [0.625, 7.125, 0.625],\n"
                 "  rotation: [0, 0, 0.5], density: 500, color: [1, 0, 0]}]");
    run_to(sim, 0.5);
    assert_false(rn_are_all_blocks_stored(&get_liquid(sim)->blocks));
    uint8_t pixels[SIZE * SIZE][4];
    assert_ok(context, rn_render(sim, &(RnPicture){"liquid", SIZE, SIZE, .pixels = pixels[0]}));
    int red_count = 0;
    for (int k = 0; k < SIZE * SIZE; k++)
        red_count += pixels[k][0] > 1.5 * pixels[k][2];
    const double side = 0.25 * SIZE / (2 * 20 * tan(0.6 * M_PI / 180));
    assert_near(red_count, side * side, 0.02 * side * side);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_nodes_have_the_distance_and_velocity_of_the_nearest_solid),
        ON_CPU(test_rasterization_does_not_depend_on_history),
        ON_BOTH(test_edited_dynamic_solids_resume_bit_for_bit),
        ON_CPU(test_set_solid_stays_dynamic),
        ON_CPU(test_launch_count_does_not_depend_on_the_solid_count),
        ON_CPU(test_dynamic_solid_rejects_prescribed_motion),
        ON_CPU(test_solid_that_has_left_does_not_shorten_the_step),
        ON_CPU(test_sunken_solid_displaces_its_volume),
        ON_CPU(test_picture_shows_a_falling_cube_with_its_corners),
    };
    return RUN_TESTS(tests);
}
