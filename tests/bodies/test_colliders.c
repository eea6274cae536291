// The overlap check, and the storage of colliders.
#include "support/body_scene.h"

static void assert_last_body_is_refused(BodyScene *scene, const char *message) {
    assert_error(scene->context, assign_scene_bodies(scene), RN_INVALID, message);
    scene->count--;
}

static void test_deep_overlap_is_refused_with_its_depth(void **state) {
    BodyScene *scene = create_body_scene(state);
    const RnForm cube = make_cube(1, 0.2, 1, 0.4);
    add_body(scene, cube, 500);
    assert_ok(scene->context, assign_scene_bodies(scene));
    add_body(scene, make_cube(1.3, 0.2, 1, 0.4), 500);
    assert_last_body_is_refused(scene, "\"body_1\" starts 0.1 m inside \"body_0\"");
    add_body(scene, make_sphere(1, 0.52, 1, 0.2), 0);
    assert_last_body_is_refused(scene, "\"body_1\" starts 0.08 m inside \"body_0\"");
    add_body(scene, sample_form(cube, 16), 500);
    assert_last_body_is_refused(scene, "inside \"body_0\"");
    add_body(scene, make_cube(1, 0.2, 1, 0.01), 500);
    assert_last_body_is_refused(scene, "inside \"body_0\"");
    add_body(scene, make_sphere(1.9, 1, 1, 0.2), 500);
    assert_last_body_is_refused(scene, "starts 0.1 m inside the wall \"x_max\"");
    assert_int_equal(scene->set.count, 1);
    destroy_body_scene(scene);
}

static void test_touching_and_nested_bodies_are_accepted(void **state) {
    BodyScene *scene = create_body_scene(state);
    add_body(scene, make_cube(0.2, 0.2, 0.2, 0.4), 500);
    add_body(scene, sample_form(make_cube(0.6, 0.2, 0.2, 0.4), 16), 500);
    add_body(scene, make_sphere(0.2, 0.59, 0.2, 0.2), 500);
    add_body(scene,
             (RnForm){.type = RN_FORM_REVOLUTION,
                      .center = {1.4, 1, 1.4},
                      .points = {.coordinates = (double[]){0, 0, 0.3, 0, 0.3, 0.5}, .count = 3},
                      .thickness = 0.02},
             500);
    add_body(scene, make_cube(1.4, 1.2, 1.4, 0.3), 500);
    add_body(scene, make_cube(1, 1.7, 0, 0.4), 500)->dynamics.locked_axes = RN_LOCK_Z;
    add_body(scene, make_cube(0.2, 0.2, 0.2, 0.4), 500)->dynamics.ignores_contacts = true;
    assert_ok(scene->context, assign_scene_bodies(scene));
    destroy_body_scene(scene);
}

static void test_copies_of_a_mesh_share_their_geometry(void **state) {
    BodyScene *scene = create_body_scene(state);
    const RnForm mesh = sample_form(make_cube(0, 0, 0, 0.1), 32);
    for (int k = 0; k < 100; k++) {
        const int row = k / 10;
        const double center[3] = {0.1 + 0.19 * (k % 10), 1, 0.1 + 0.19 * row};
        RnForm *copy = &add_body(scene, mesh, 500)->form;
        for (int axis = 0; axis < 3; axis++) {
            copy->min[axis] += center[axis];
            copy->max[axis] += center[axis];
        }
    }
    assert_ok(scene->context, assign_scene_bodies(scene));
    assert_below(scene->set.contacts.geometry_capacity, 2 * 32 * 32 * 32);
    destroy_body_scene(scene);
}

static void test_bodies_stay_at_rest_while_others_come_and_go(void **state) {
    BodyScene *scene = create_body_scene(state);
    for (int k = 0; k < 8; k++) {
        add_body(scene, sample_form(make_cube(0.15 + 0.24 * k, 0.1, 1, 0.2), 12 + 2 * k), 500);
        advance_scene(scene, 4);
        if (k % 3 == 2) {
            rn_remove_body(&scene->set, 0);
            memmove(scene->bodies, scene->bodies + 1, (size_t)--scene->count * sizeof(SceneBody));
        }
    }
    advance_scene(scene, 4);
    for (int k = 0; k < scene->count; k++)
        assert_near(read_scene_body(scene, k).position[1], 0.1, 1e-3);
    destroy_body_scene(scene);
}

// Enough bodies that a GPU launches each phase of the solver on its own.
static void test_many_bodies_rest_in_pairs(void **state) {
    BodyScene *scene = create_body_scene(state);
    for (int k = 0; k < 450; k++) {
        const int row = k / 30;
        add_body(scene,
                 make_cube(0.1 + 0.11 * (k / 2 % 15), 0.05 + 0.1 * (k % 2), 0.1 + 0.11 * row, 0.1),
                 500);
    }
    advance_scene(scene, 6);
    for (int k = 0; k < scene->count; k += 7)
        assert_near(read_scene_body(scene, k).position[1], 0.05 + 0.1 * (k % 2), 3e-4);
    destroy_body_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_deep_overlap_is_refused_with_its_depth),
        ON_CPU(test_touching_and_nested_bodies_are_accepted),
        ON_CPU(test_copies_of_a_mesh_share_their_geometry),
        ON_CPU(test_bodies_stay_at_rest_while_others_come_and_go),
        ON_BOTH(test_many_bodies_rest_in_pairs),
    };
    return RUN_TESTS(tests);
}
