// Bodies on a bed, and against its solid cells and thin walls. z is up.
#include "support/body_scene.h"

enum { NX = 48, NY = 24, CHANNEL_COUNT = 4 };
enum { BED_CHANNEL, DEPTH_CHANNEL, CREST_X_CHANNEL, CREST_Y_CHANNEL };

static constexpr double CELL_WIDTH = 0.5; // m
static constexpr double CELL_HEIGHT = 1;

typedef struct TerrainScene {
    BodyScene *scene;
    Field field;
    float values[CHANNEL_COUNT][NY][NX];
} TerrainScene;

// The bed descends along x by `slope`, from a height of 0.
static TerrainScene *create_terrain_scene(void **state, double slope) {
    TerrainScene *terrain = allocate_for_test(1, sizeof *terrain);
    terrain->scene = create_body_scene(state);
    terrain->scene->dt = 0.05;
    terrain->scene->world = (RnBodyWorld){.unit = CELL_WIDTH,
                                          .density = 1000,
                                          .size = {NX * CELL_WIDTH, NY * CELL_HEIGHT, 1},
                                          .spacing = {CELL_WIDTH, CELL_HEIGHT, 1},
                                          .gravity = {0, 0, -GRAVITY},
                                          .wall_sides = 15};
    for (int j = 0; j < NY; j++) {
        for (int i = 0; i < NX; i++) {
            terrain->values[BED_CHANNEL][j][i] = (float)(-slope * (i + 0.5) * CELL_WIDTH);
            terrain->values[CREST_X_CHANNEL][j][i] = terrain->values[CREST_Y_CHANNEL][j][i] =
                -1e30f;
        }
    }
    return terrain;
}

static void upload_terrain(TerrainScene *terrain) {
    BodyScene *scene = terrain->scene;
    const Field *field = &terrain->field;
    rn_reserve_field(&scene->storage, &terrain->field, NX, NY, CHANNEL_COUNT, 0);
    assert_ok(scene->context, assign_scene_bodies(scene));
    Field views[CHANNEL_COUNT];
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        views[channel] = *field;
        views[channel].origin += channel * field->channel_stride;
        views[channel].channels = channel == CREST_X_CHANNEL ? 2 : 1;
        scene->storage.device->ops->write(
            scene->storage.device, field->data,
            (RnRows){(size_t)views[channel].origin, NX, NY, field->pitch}, terrain->values[channel],
            NX);
    }
    scene->set.contacts.terrain =
        (RnContactTerrain){views[BED_CHANNEL], views[DEPTH_CHANNEL], views[CREST_X_CHANNEL]};
}

static void add_sliding_box(BodyScene *scene, RnForm box, double velocity_x, double velocity_y) {
    SceneBody *body = add_body(scene, box, 500);
    body->dynamics.has_friction = true;
    body->body.linear_velocity[0] = velocity_x;
    body->body.linear_velocity[1] = velocity_y;
}

static void test_boxes_hold_or_slide_on_a_sloping_bed(void **state) {
    const double angle = 0.3, sizes[] = {0.05, 1, 5};
    TerrainScene *terrain = create_terrain_scene(state, tan(angle));
    BodyScene *scene = terrain->scene;
    for (int k = 0; k < 6; k++) {
        const double size = sizes[k % 3], x = k < 3 ? 4 : 12;
        SceneBody *body =
            add_body(scene,
                     make_box(x, 3 + 7 * (k % 3), 0.2 * size / cos(angle) - x * tan(angle), size,
                              size, 0.4 * size),
                     500);
        body->form.rotation[1] = angle;
        body->dynamics.has_friction = true;
        body->dynamics.friction = k < 3 ? 0.35 : 0.2;
    }
    upload_terrain(terrain);
    advance_scene(scene, 20);
    for (int k = 0; k < 6; k++)
        assert_near(rn_get_length(read_scene_body(scene, k).velocity),
                    k < 3 ? 0 : GRAVITY * (sin(angle) - 0.2 * cos(angle)), 5e-3);
    destroy_body_scene(scene);
}

static void test_walls_and_piers_stop_bodies(void **state) {
    TerrainScene *terrain = create_terrain_scene(state, 0);
    BodyScene *scene = terrain->scene;
    terrain->values[DEPTH_CHANNEL][1][20] = terrain->values[DEPTH_CHANNEL][14][20] = -1;
    terrain->values[CREST_X_CHANNEL][3][20] = 1e30f;
    terrain->values[CREST_X_CHANNEL][5][20] = 0.5f;
    terrain->values[CREST_X_CHANNEL][7][20] = -0.1f;
    for (int k = 0; k < 4; k++)
        add_sliding_box(scene, make_cube(7 + 0.1 * k, 1.5 + 2 * k, 0.1, 0.2), 8, 0);
    add_sliding_box(scene, make_box(6, 14.5, 0.5, 3, 11, 1), 4, 0);
    upload_terrain(terrain);
    advance_scene(scene, 20);
    for (int k = 0; k < 3; k++)
        assert_near(read_scene_body(scene, k).position[0], 9.9, 5e-3);
    assert_near(read_scene_body(scene, 3).velocity[0], 8, 1e-3);
    assert_near(read_scene_body(scene, 4).position[0], 8.5, 1e-2);
    destroy_body_scene(scene);
}

static void test_box_slides_along_a_wall_without_catching(void **state) {
    TerrainScene *terrain = create_terrain_scene(state, 0);
    BodyScene *scene = terrain->scene;
    scene->world.gravity[1] = 2;
    for (int i = 0; i < NX; i++) {
        terrain->values[DEPTH_CHANNEL][5][i] = -1;
        terrain->values[CREST_Y_CHANNEL][15][i] = 1e30f;
    }
    add_sliding_box(scene, make_box(3, 4, 0.5, 3, 2, 1), 3, 0);
    add_sliding_box(scene, make_box(3, 14, 0.5, 3, 2, 1), 3, 0);
    upload_terrain(terrain);
    advance_scene(scene, 60);
    for (int k = 0; k < 2; k++) {
        assert_near(read_scene_body(scene, k).velocity[0], 3, 1e-2);
        assert_near(read_scene_body(scene, k).position[1], 4 + 10 * k, 5e-3);
    }
    destroy_body_scene(scene);
}

static void test_flat_bottom_rests_on_rocks_and_levees(void **state) {
    TerrainScene *terrain = create_terrain_scene(state, 0);
    BodyScene *scene = terrain->scene;
    for (int k = 0; k < 4; k++)
        terrain->values[BED_CHANNEL][4 + 3 * (k % 2)][k < 2 ? 8 : 14] = 1;
    for (int j = 0; j < NY; j++)
        terrain->values[CREST_X_CHANNEL][j][32] = terrain->values[CREST_X_CHANNEL][j][36] = 1;
    add_body(scene, make_box(5.7, 6, 1.7, 8, 8, 1), 500);
    add_body(scene, make_box(17, 6, 1.7, 5, 5, 1), 500);
    upload_terrain(terrain);
    advance_scene(scene, 40);
    for (int k = 0; k < 2; k++)
        assert_near(read_scene_body(scene, k).position[2], 1.5, 5e-3);
    destroy_body_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_boxes_hold_or_slide_on_a_sloping_bed),
        ON_BOTH(test_walls_and_piers_stop_bodies),
        ON_CPU(test_box_slides_along_a_wall_without_catching),
        ON_CPU(test_flat_bottom_rests_on_rocks_and_levees),
    };
    return RUN_TESTS(tests);
}
