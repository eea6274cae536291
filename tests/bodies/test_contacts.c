// The contact solver against exact solutions of rigid body mechanics.
#include "support/body_scene.h"

static double get_distance(const double a[3], const double b[3]) {
    return rn_get_length((double[3]){a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

// Lets the bodies settle, and returns the greatest distance that one then moves in 100 steps.
static double measure_creep(BodyScene *scene, int step_count) {
    advance_scene(scene, step_count);
    RnBodyState *states = allocate_for_test((size_t)scene->count, sizeof *states);
    for (int k = 0; k < scene->count; k++)
        states[k] = read_scene_body(scene, k);
    advance_scene(scene, 100);
    double creep = 0;
    for (int k = 0; k < scene->count; k++)
        creep = fmax(creep, get_distance(states[k].position, read_scene_body(scene, k).position));
    return creep;
}

static double measure_acceleration(BodyScene *scene, int index) {
    advance_scene(scene, 10);
    const double speed = rn_get_length(read_scene_body(scene, index).velocity);
    advance_scene(scene, 30);
    return (rn_get_length(read_scene_body(scene, index).velocity) - speed) / (30 * scene->dt);
}

static void tilt_gravity(BodyScene *scene, double angle, double azimuth) {
    scene->world.gravity[0] = GRAVITY * sin(angle) * cos(azimuth);
    scene->world.gravity[1] = -GRAVITY * cos(angle);
    scene->world.gravity[2] = GRAVITY * sin(angle) * sin(azimuth);
}

static void make_planar(BodyScene *scene) {
    scene->world.is_planar = true;
    scene->world.wall_sides = 15;
}

static void set_friction(SceneBody *body, double friction) {
    body->dynamics.has_friction = true;
    body->dynamics.friction = friction;
}

static RnForm make_revolution(double x, double y, double z, const double *points, int count,
                              double thickness) {
    return (RnForm){.type = RN_FORM_REVOLUTION,
                    .center = {x, y, z},
                    .points = {.coordinates = points, .count = count},
                    .thickness = thickness};
}

static const double CYLINDER[] = {0, -0.15, 0.1, -0.15, 0.1, 0.15, 0, 0.15};
static const double GLASS[] = {0, 0, 0.4, 0, 0.4, 0.6};

// ---- Rest and friction ----

static void test_dropped_shapes_come_to_rest_on_the_floor(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_body(scene, make_cube(0.5, 0.4, 0.5, 0.2), 500)->form.rotation[0] = 0.3;
    add_body(scene, make_sphere(1.5, 0.4, 0.5, 0.1), 500);
    add_body(scene, sample_form(make_cube(0.5, 0.4, 1.5, 0.2), 24), 500)->form.rotation[2] = 0.3;
    add_body(scene, make_revolution(1.5, 0.4, 1.5, CYLINDER, 4, 0), 500)->form.rotation[2] = 0.1;
    assert_below(measure_creep(scene, 150), 2e-5);
    assert_below(get_max_speed(scene), 1e-3);
    for (int k = 0; k < scene->count; k++)
        assert_near(read_scene_body(scene, k).position[1], k < 3 ? 0.1 : 0.15, 5e-4);
    destroy_body_scene(scene);
}

static void test_box_holds_below_its_friction_angle(void **state) {
    BodyScene *scene = create_body_scene(state);
    tilt_gravity(scene, atan(0.48), 0.5);
    add_body(scene, make_box(0.5, 0.05, 0.5, 0.3, 0.1, 0.2), 500);
    assert_below(measure_creep(scene, 20), 1e-6);
    assert_below(get_distance(read_scene_body(scene, 0).position, (double[3]){0.5, 0.05, 0.5}),
                 1e-4);
    destroy_body_scene(scene);
}

static void test_box_slides_with_the_geometric_mean_of_the_frictions(void **state) {
    for (int is_sampled = 0; is_sampled < 4; is_sampled++) {
        BodyScene *scene = create_body_scene(state);
        const RnForm floor = make_box(1, 0.1, 1, 2, 0.2, 2),
                     box = make_box(0.5, 0.25, 0.5, 0.3, 0.1, 0.2);
        tilt_gravity(scene, 0.6, 0.5);
        set_friction(add_body(scene, is_sampled & 1 ? sample_form(box, 24) : box, 500), 0.8);
        set_friction(add_body(scene, is_sampled & 2 ? sample_form(floor, 24) : floor, 0), 0.2);
        assert_near(measure_acceleration(scene, 0) / (GRAVITY * (sin(0.6) - 0.4 * cos(0.6))), 1,
                    2e-3);
        const RnBodyState body = read_scene_body(scene, 0);
        assert_near(body.velocity[2] / body.velocity[0], tan(0.5), 2e-3);
        destroy_body_scene(scene);
    }
}

static void test_round_shapes_roll_at_the_exact_acceleration(void **state) {
    BodyScene *scene = create_body_scene(state);
    tilt_gravity(scene, 0.3, 0);
    add_body(scene, make_sphere(0.3, 0.1, 0.5, 0.1), 500);
    assert_near(measure_acceleration(scene, 0) / (GRAVITY * sin(0.3)), 5.0 / 7, 1e-3);
    add_body(scene, make_revolution(0.3, 0.1, 1.5, CYLINDER, 4, 0), 500)->form.rotation[0] =
        TAU / 4;
    assert_near(measure_acceleration(scene, 1) / (GRAVITY * sin(0.3)), 2.0 / 3, 5e-3);
    destroy_body_scene(scene);

    scene = create_body_scene(state);
    make_planar(scene);
    add_body(scene, (RnForm){}, 500)->outline = (RnPlanarOutline){
        .center = {0.2 + 0.1 * sin(atan(0.25)), 0.45 + 0.1 * cos(atan(0.25))}, .radius = 0.1};
    add_body(scene, (RnForm){}, 0)->outline = make_polygon((double[]){0, 0, 2, 0, 0, 0.5}, 3);
    assert_near(measure_acceleration(scene, 0) / (GRAVITY * sin(atan(0.25))), 2.0 / 3, 2e-3);
    destroy_body_scene(scene);
}

static void test_floor_far_larger_than_the_domain_is_resolved(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_body(scene, make_cube(0.5, 0.5, 0.5, 0.2), 500);
    add_body(scene, make_sphere(1.5, 0.5, 0.5, 0.1), 500);
    add_body(scene,
             (RnForm){.type = RN_FORM_BOX, .min = {-1e6, -3e6, -2e6}, .max = {3e6, 0.3, 1e6}}, 0);
    advance_scene(scene, 60);
    for (int k = 0; k < 2; k++)
        assert_near(read_scene_body(scene, k).position[1], 0.4, 2e-4);
    destroy_body_scene(scene);
}

static void test_body_slides_over_the_seam_of_a_periodic_floor(void **state) {
    const double floor[] = {0, 0, 2, 0, 2, 0.2, 0, 0.2, 0, 0.1};
    for (int vertex_count = 4; vertex_count <= 5; vertex_count++) {
        BodyScene *scene = create_body_scene(state);
        make_planar(scene);
        scene->world.periodic_axes = 1;
        scene->world.wall_sides = FLOOR_WALL;
        SceneBody *box = add_body(scene, (RnForm){}, 500);
        box->outline = make_polygon((double[]){1.4, 0.2, 1.6, 0.2, 1.6, 0.4, 1.4, 0.4}, 4);
        box->body.linear_velocity[0] = 1;
        set_friction(box, 0);
        add_body(scene, (RnForm){}, 0)->outline = make_polygon(floor, vertex_count);
        advance_scene(scene, 100);
        assert_below(get_distance(read_scene_body(scene, 0).position, (double[3]){0.5, 0.3, 0}),
                     2e-3);
        destroy_body_scene(scene);
    }
}

// ---- Impacts ----

static void test_restitution_gives_the_height_of_a_bounce(void **state) {
    for (int is_box = 0; is_box < 2; is_box++) {
        BodyScene *scene = create_body_scene(state);
        scene->dt = 0.004;
        add_body(scene, is_box ? make_cube(1, 1.1, 1, 0.2) : make_sphere(1, 1.1, 1, 0.1), 500)
            ->dynamics.restitution = 0.7;
        advance_scene(scene, 120);
        double height = 0;
        for (int step = 0; step < 100; step++) {
            advance_scene(scene, 1);
            height = fmax(height, read_scene_body(scene, 0).position[1] - 0.1);
        }
        assert_near(height, 0.49, 0.01);
        assert_below(measure_creep(scene, 600), 1e-5);
        destroy_body_scene(scene);
    }
}

static void test_collisions_conserve_momentum_across_a_periodic_side(void **state) {
    BodyScene *scene = create_body_scene(state);
    scene->world.gravity[1] = scene->world.wall_sides = 0;
    scene->world.periodic_axes = 7;
    SceneBody *box = add_body(scene, make_box(1.7, 1, 1, 0.3, 0.2, 0.25), 2000);
    box->form.rotation[1] = 0.4;
    box->body.linear_velocity[0] = 2;
    add_body(scene, make_cube(0.2, 1.05, 1.03, 0.2), 100)->form.rotation[2] = 0.7;
    add_body(scene, make_sphere(0.5, 1.02, 1, 0.12), 900)->dynamics.restitution = 0.5;
    advance_scene(scene, 60);
    double momentum[3] = {}, energy = 0;
    for (int k = 0; k < scene->count; k++) {
        const RnBodyState body = read_scene_body(scene, k);
        assert_below(0.3, rn_get_length(body.velocity));
        energy += 0.5 * body.mass * pow(rn_get_length(body.velocity), 2);
        for (int axis = 0; axis < 3; axis++)
            momentum[axis] += body.mass * body.velocity[axis];
    }
    assert_below(get_distance(momentum, (double[3]){60, 0, 0}), 1e-3);
    assert_below(energy, 60);
    destroy_body_scene(scene);
}

static void test_bodies_at_a_cell_per_step_do_not_tunnel(void **state) {
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        BodyScene *scene = create_body_scene(state);
        const RnForm plate = make_box(1, 1, 1, 0.004, 2, 2);
        scene->world.gravity[1] = 0;
        add_body(scene, is_sampled ? sample_form(plate, 16) : plate, 0);
        for (int k = 0; k < 12; k++) {
            const double x = 0.7 + 0.004 * k, y = 0.3 + 0.1 * k;
            SceneBody *body = add_body(
                scene, k % 2 ? make_sphere(x, y, 1, 0.004) : make_cube(x, y, 1, 0.008), 500);
            body->form.rotation[1] = 0.1 * k;
            body->body.linear_velocity[0] = 5;
        }
        advance_scene(scene, 12);
        for (int k = 1; k < scene->count; k++)
            assert_below(read_scene_body(scene, k).position[0], 0.995);
        destroy_body_scene(scene);
    }
}

static void test_penetration_is_removed_without_velocity(void **state) {
    BodyScene *scene = create_body_scene(state);
    scene->world.gravity[1] = 0;
    add_body(scene, make_cube(1, 0.06, 1, 0.2), 500);
    add_body(scene, make_cube(1, 0.23, 1, 0.2), 500);
    advance_scene(scene, 40);
    assert_below(get_max_speed(scene), 1e-6);
    assert_near(read_scene_body(scene, 0).position[1], 0.1, 1e-3);
    assert_near(read_scene_body(scene, 1).position[1], 0.3, 5e-3);
    destroy_body_scene(scene);
}

// ---- Shapes on each other ----

static void test_equal_cubes_stack(void **state) {
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        BodyScene *scene = create_body_scene(state);
        for (int k = 0; k < 5; k++) {
            const RnForm cube = make_cube(1, 0.1 + 0.2 * k, 1, 0.2);
            add_body(scene, is_sampled ? sample_form(cube, 24) : cube, 500);
        }
        assert_below(measure_creep(scene, 150), 1e-3);
        assert_below(get_distance(read_scene_body(scene, 4).position, (double[3]){1, 0.9, 1}),
                     3e-3);
        destroy_body_scene(scene);
    }
}

static void test_crossing_edges_touch(void **state) {
    BodyScene *scene = create_body_scene(state);
    SceneBody *upper = add_body(scene, make_box(1.013, 0.8, 1.02, 0.1, 0.1, 1.5), 500);
    upper->form.rotation[2] = TAU / 8;
    upper->dynamics.locked_axes = RN_LOCK_ROTATION_X | RN_LOCK_ROTATION_Z;
    add_body(scene, make_box(1, 0.5, 1, 1.7, 0.1, 0.1), 0)->form.rotation[0] = TAU / 8;
    advance_scene(scene, 60);
    assert_near(read_scene_body(scene, 0).position[1], 0.5 + 0.1 * sqrt(2), 2e-4);
    destroy_body_scene(scene);
}

static void add_pile(BodyScene *scene, bool is_mixed) {
    scene->world.size[0] = scene->world.size[2] = 0.75;
    scene->world.wall_sides = ALL_WALLS - 8;
    for (int k = 0; k < 45; k++) {
        const int layer = k / 9;
        const double x = 0.135 + 0.24 * (k % 3), y = 0.2 + 0.3 * layer,
                     z = 0.135 + 0.24 * (k / 3 % 3);
        const RnForm box = make_box(x, y, z, 0.18, 0.12, 0.15);
        SceneBody *body = add_body(scene,
                                   !is_mixed || k % 4 > 1 ? box
                                   : k % 4                ? sample_form(box, 12)
                                                          : make_sphere(x, y, z, 0.09),
                                   300 + 200 * (k % 4));
        for (int axis = 0; axis < 3; axis++)
            body->form.rotation[axis] = sin(7 * k + 2 * axis);
    }
}

static void test_pile_settles(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_pile(scene, false);
    assert_below(measure_creep(scene, 400), 2e-3);
    assert_below(get_max_speed(scene), 5e-3);
    for (int k = 0; k < scene->count; k++)
        assert_below(0.059, read_scene_body(scene, k).position[1]);
    destroy_body_scene(scene);
}

static void test_pile_has_the_same_bits_at_any_vector_width(void **state) {
    RnContext *narrow;
    assert_int_equal(
        rn_context_create(&(RnContextDef){.backend = RN_BACKEND_CPU, .lanes = 4, .threads = 3},
                          &narrow),
        RN_OK);
    BodyScene *scenes[2] = {create_body_scene(state), create_body_scene(state)};
    scenes[1]->context = narrow;
    scenes[1]->storage.device = get_test_device(narrow);
    for (int k = 0; k < 2; k++) {
        add_pile(scenes[k], true);
        advance_scene(scenes[k], 70);
    }
    for (ptrdiff_t k = 0; k < scenes[0]->count; k++)
        assert_memory_equal(scenes[0]->set.table.words + k * BODY_WORD_COUNT,
                            scenes[1]->set.table.words + k * BODY_WORD_COUNT,
                            BODY_STATE_WORD_COUNT * sizeof(float));
    destroy_body_scene(scenes[0]);
    destroy_body_scene(scenes[1]);
    rn_context_destroy(narrow);
}

static void test_glass_holds_bodies_in_its_corner(void **state) {
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        BodyScene *scene = create_body_scene(state);
        const RnForm glass = make_revolution(1, 0.5, 1, GLASS, 3, 0.04);
        tilt_gravity(scene, 0.7, 0);
        add_body(scene, make_sphere(1, 0.7, 1, 0.1), 500);
        add_body(scene, is_sampled ? sample_form(glass, 64) : glass, 0);
        advance_scene(scene, 150);
        const RnBodyState body = read_scene_body(scene, 0);
        assert_near(body.position[1], 0.62, 1e-3);
        assert_near(hypot(body.position[0] - 1, body.position[2] - 1), 0.28, 1e-3);
        destroy_body_scene(scene);
    }
}

static void test_concave_outlines_interlock(void **state) {
    BodyScene *scene = create_body_scene(state);
    make_planar(scene);
    const double arch[] = {0.7, 0.6, 0.8, 0.6, 0.8, 0.9, 1.2, 0.9,
                           1.2, 0.6, 1.3, 0.6, 1.3, 1.0, 0.7, 1.0},
                 block[] = {0.85, 0, 1.15, 0, 1.15, 0.5, 0.85, 0.5},
                 wedge[] = {0.9, 1.1, 1.1, 1.1, 1, 1.2};
    add_body(scene, (RnForm){}, 500)->outline = make_polygon(arch, 8);
    add_body(scene, (RnForm){}, 500)->outline = make_polygon(block, 4);
    add_body(scene, (RnForm){}, 500)->outline = make_polygon(wedge, 3);
    assert_below(measure_creep(scene, 100), 2e-5);
    assert_near(read_scene_body(scene, 0).position[1], 0.85 - 0.4, 5e-4);
    assert_near(read_scene_body(scene, 2).position[1], 0.6 + 0.1 / 3, 5e-4);
    destroy_body_scene(scene);
}

// ---- Moving solids and locks ----

static void test_kinematic_solids_carry_and_push(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_body(scene, make_cube(0.8, 0.25, 0.5, 0.1), 500);
    add_body(scene, make_cube(0.5, 0.05, 1.6, 0.1), 500);
    RnBody *turntable = &add_body(scene, make_box(0.6, 0.1, 0.5, 0.7, 0.2, 0.7), 0)->body,
           *paddle = &add_body(scene, make_box(0.3, 0.2, 1.6, 0.02, 0.4, 0.4), 0)->body;
    turntable->type = paddle->type = RN_BODY_KINEMATIC;
    turntable->angular_velocity[1] = 2;
    paddle->linear_velocity[0] = 1;
    advance_scene(scene, 80);
    const RnBodyState carried = read_scene_body(scene, 0), pushed = read_scene_body(scene, 1);
    assert_near(carried.spin[1], 2, 1e-3);
    assert_near(rn_get_length(carried.velocity), 0.4, 0.015);
    assert_near(pushed.position[0], 1.16, 3e-4);
    assert_near(pushed.velocity[0], 1, 1e-3);
    destroy_body_scene(scene);
}

static void test_bodies_that_pierce_a_thin_tank_move_freely(void **state) {
    BodyScene *scene = create_body_scene(state);
    scene->world.size[2] = 0.1;
    for (int k = 0; k < 3; k++)
        add_body(scene,
                 k == 2 ? make_sphere(1, 0.9, 0.05, 0.1) : make_cube(1, 0.3 + 0.3 * k, 0.05, 0.2),
                 500)
            ->dynamics.locked_axes = RN_LOCK_Z | RN_LOCK_ROTATION_X | RN_LOCK_ROTATION_Y;
    advance_scene(scene, 11);
    assert_near(read_scene_body(scene, 0).velocity[1], -GRAVITY * 0.11, 1e-5);
    advance_scene(scene, 60);
    assert_near(read_scene_body(scene, 2).position[1], 0.5, 1e-3);
    destroy_body_scene(scene);
}

static void test_body_that_ignores_contacts_passes_through(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_body(scene, make_cube(1, 0.1, 1, 0.2), 500);
    add_body(scene, make_cube(1, 0.15, 1, 0.2), 500)->dynamics.ignores_contacts = true;
    advance_scene(scene, 40);
    assert_near(read_scene_body(scene, 0).position[1], 0.1, 1e-5);
    assert_near(read_scene_body(scene, 1).velocity[1], -GRAVITY * 0.4, 1e-4);
    destroy_body_scene(scene);
}

// ---- The fluid's added mass ----

// A step in which a fluid of `ratio` times the body's mass shares each change of its vertical
// velocity. Returns the velocity that the fluid has then seen.
static double step_with_added_mass(BodyScene *scene, double ratio, double fluid_velocity) {
    begin_scene_step(scene);
    const double shared =
        (read_scene_body(scene, 0).velocity[1] + ratio * fluid_velocity) / (1 + ratio);
    const float word = (float)(shared / scene->world.unit);
    rn_write_words(scene->storage.device, scene->set.table, BODY_VELOCITY + 1, &word, 1);
    rn_resolve_contacts(&scene->set, scene->dt);
    return shared;
}

static void test_sustained_force_converges_under_added_mass(void **state) {
    const double ratios[] = {0, 0.3, 1, 10, 100};
    for (int k = 0; k < COUNT(ratios); k++) {
        BodyScene *scene = create_body_scene(state);
        add_body(scene, make_cube(1, 0.1, 1, 0.2), 500);
        double fluid_velocity = 0;
        for (int step = 0; step < 20 + 10 * ratios[k]; step++) {
            fluid_velocity = step_with_added_mass(scene, ratios[k], fluid_velocity);
            assert_below(get_max_speed(scene), 1e-3);
        }
        assert_below(fabs(fluid_velocity), 2e-3 * GRAVITY * scene->dt);
        destroy_body_scene(scene);
    }
}

static void test_impact_is_not_replayed(void **state) {
    const double ratios[] = {0, 0.3, 1, 10, 100};
    for (int k = 0; k < COUNT(ratios); k++) {
        BodyScene *scene = create_body_scene(state);
        add_body(scene, make_cube(1, 0.15, 1, 0.2), 500)->body.linear_velocity[1] = -2;
        double fluid_velocity = -2, rebound = 0;
        for (int step = 0; step < 200; step++) {
            fluid_velocity = step_with_added_mass(scene, ratios[k], fluid_velocity);
            rebound = fmax(rebound, fluid_velocity);
        }
        assert_below(rebound / 2, ratios[k] > 0 ? 0.15 : 1e-4);
        destroy_body_scene(scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_dropped_shapes_come_to_rest_on_the_floor),
        ON_CPU(test_box_holds_below_its_friction_angle),
        ON_CPU(test_box_slides_with_the_geometric_mean_of_the_frictions),
        ON_CPU(test_round_shapes_roll_at_the_exact_acceleration),
        ON_CPU(test_floor_far_larger_than_the_domain_is_resolved),
        ON_CPU(test_body_slides_over_the_seam_of_a_periodic_floor),
        ON_CPU(test_restitution_gives_the_height_of_a_bounce),
        ON_BOTH(test_collisions_conserve_momentum_across_a_periodic_side),
        ON_CPU(test_bodies_at_a_cell_per_step_do_not_tunnel),
        ON_CPU(test_penetration_is_removed_without_velocity),
        ON_CPU(test_equal_cubes_stack),
        ON_CPU(test_crossing_edges_touch),
        ON_CPU(test_pile_settles),
        ON_CPU(test_pile_has_the_same_bits_at_any_vector_width),
        ON_CPU(test_glass_holds_bodies_in_its_corner),
        ON_CPU(test_concave_outlines_interlock),
        ON_CPU(test_kinematic_solids_carry_and_push),
        ON_CPU(test_bodies_that_pierce_a_thin_tank_move_freely),
        ON_CPU(test_body_that_ignores_contacts_passes_through),
        ON_CPU(test_sustained_force_converges_under_added_mass),
        ON_CPU(test_impact_is_not_replayed),
    };
    return RUN_TESTS(tests);
}
