// A body set without a fluid, which steps as a model would step it.
#pragma once

#include <stdio.h>

#include "bodies/body_set.h"
#include "support/device.h"

enum { MAX_SCENE_BODIES = 1024, ALL_WALLS = 63, FLOOR_WALL = 4 };

static constexpr double GRAVITY = 9.81;

typedef struct SceneBody {
    char name[16];
    RnForm form;
    RnPlanarOutline outline; // in a plane; its coordinates are the domain's
    RnDynamics dynamics;
    RnBody body;
} SceneBody;

typedef struct BodyScene {
    RnContext *context;
    RnBodyWorld world;
    double dt;
    int count;
    SceneBody bodies[MAX_SCENE_BODIES];
    RnStorage storage;
    RnBodySet set;
    Array error_flag;
} BodyScene;

// A cube of 2 m with walls and cells of 5 cm, in which y is up.
static inline BodyScene *create_body_scene(void **state) {
    BodyScene *scene = allocate_for_test(1, sizeof *scene);
    scene->context = get_test_context(state);
    scene->storage.device = get_test_device(scene->context);
    scene->dt = 0.01;
    scene->world = (RnBodyWorld){.unit = 0.05,
                                 .density = 1000,
                                 .size = {2, 2, 2},
                                 .spacing = {0.05, 0.05, 0.05},
                                 .gravity = {0, -GRAVITY, 0},
                                 .wall_sides = ALL_WALLS};
    return scene;
}

static inline void destroy_body_scene(BodyScene *scene) {
    rn_release_body_set(&scene->set);
    rn_storage_release(&scene->storage);
}

// The body is static if `density` is 0.
static inline SceneBody *add_body(BodyScene *scene, RnForm form, double density) {
    SceneBody *added = &scene->bodies[scene->count];
    *added = (SceneBody){
        .form = form,
        .dynamics = {.density = density},
        .body = {.type = density > 0 ? RN_BODY_DYNAMIC : RN_BODY_STATIC, .orientation = {.w = 1}}};
    snprintf(added->name, sizeof added->name, "body_%d", scene->count++);
    return added;
}

static inline RnForm make_box(double x, double y, double z, double width, double height,
                              double depth) {
    return (RnForm){.type = RN_FORM_BOX,
                    .min = {x - width / 2, y - height / 2, z - depth / 2},
                    .max = {x + width / 2, y + height / 2, z + depth / 2}};
}

static inline RnForm make_cube(double x, double y, double z, double size) {
    return make_box(x, y, z, size, size, size);
}

static inline RnForm make_sphere(double x, double y, double z, double radius) {
    return (RnForm){.type = RN_FORM_SPHERE, .center = {x, y, z}, .radius = radius};
}

// The distances of `form` at `count` points along each axis, as a mesh would give them.
static inline RnForm sample_form(RnForm form, int count) {
    const RnPosedForm posed = rn_pose_static_form(&form);
    const int total = count * count * count;
    float *values = allocate_for_test((size_t)total, sizeof *values);
    RnForm sampled = {
        .type = RN_FORM_DISTANCES,
        .distances = {.values = values, .count = (size_t)total, .shape = {count, count, count}}};
    for (int axis = 0; axis < 3; axis++) {
        const double margin = 2.3 * (posed.high[axis] - posed.low[axis]) / count;
        sampled.min[axis] = posed.low[axis] - margin;
        sampled.max[axis] = posed.high[axis] + margin;
    }
    for (int k = 0; k < total; k++) {
        const int index[3] = {k % count, k / count % count, k / count / count};
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = sampled.min[axis] +
                          (sampled.max[axis] - sampled.min[axis]) * index[axis] / (count - 1);
        values[k] = (float)rn_get_form_distance(&posed, point);
    }
    return sampled;
}

// `vertices` are x and y in turn.
static inline RnPlanarOutline make_polygon(const double *vertices, ptrdiff_t count) {
    RnSegment *edges = allocate_for_test((size_t)count, sizeof *edges);
    for (ptrdiff_t k = 0; k < count; k++) {
        memcpy(edges[k].from, vertices + 2 * k, sizeof edges->from);
        memcpy(edges[k].to, vertices + 2 * ((k + 1) % count), sizeof edges->to);
    }
    return (RnPlanarOutline){.edges = edges, .edge_count = (int)count};
}

static inline void get_scene_body(const void *user, int index, RnRigidBodyDef *def) {
    const BodyScene *scene = user;
    const SceneBody *body = &scene->bodies[index];
    *def = (RnRigidBodyDef){.name = body->name,
                            .body = &body->body,
                            .dynamics = &body->dynamics,
                            .form = scene->world.is_planar ? nullptr : &body->form,
                            .outline = body->outline};
    double pivot[3];
    if (def->form && !rn_is_dynamic(def->dynamics))
        rn_get_form_center(def->form, pivot);
    else
        rn_find_center_of_mass(def, pivot);
    memcpy(def->pivot, pivot, sizeof pivot);
    RnSegment *edges = allocate_for_test((size_t)body->outline.edge_count + 1, sizeof *edges);
    for (int axis = 0; axis < 2; axis++) {
        def->outline.center[axis] -= pivot[axis];
        for (int k = 0; k < body->outline.edge_count; k++) {
            edges[k].from[axis] = body->outline.edges[k].from[axis] - pivot[axis];
            edges[k].to[axis] = body->outline.edges[k].to[axis] - pivot[axis];
        }
    }
    def->outline.edges = edges;
}

// Gives the set the bodies that were added since the last call.
static inline RnStatus assign_scene_bodies(BodyScene *scene) {
    const bool is_first = !scene->set.storage;
    if (is_first)
        rn_initialize_body_set(&scene->set, &scene->storage, &scene->world, "solids");
    RN_TRY(rn_assign_bodies(&scene->set, &(RnBodyList){.get_body = get_scene_body,
                                                       .user = scene,
                                                       .count = scene->count,
                                                       .kept_count = scene->set.count,
                                                       .checks_overlap = true}));
    if (scene->storage.allocated_count)
        return RN_OK;
    rn_reserve_array(&scene->storage, &scene->error_flag, 1);
    RN_TRY(rn_storage_allocate(&scene->storage));
    rn_upload_bodies(&scene->set);
    return RN_OK;
}

// The part of a step before the pressure solve.
static inline void begin_scene_step(BodyScene *scene) {
    if (scene->set.count != scene->count)
        assert_ok(scene->context, assign_scene_bodies(scene));
    for (int k = 0; k < scene->count; k++) {
        RnBody *body = &scene->bodies[k].body;
        if (body->type != RN_BODY_KINEMATIC)
            continue;
        double displacement[3], rotation[3];
        for (int axis = 0; axis < 3; axis++) {
            displacement[axis] = scene->dt * body->linear_velocity[axis];
            rotation[axis] = scene->dt * body->angular_velocity[axis];
        }
        rn_displace_body(body, displacement, rotation);
        rn_write_body_state(&scene->set, k, body);
    }
    rn_integrate_body_poses(&scene->set, scene->dt);
    rn_accelerate_bodies(&scene->set, scene->dt, scene->error_flag, 1);
}

static inline void advance_scene(BodyScene *scene, int step_count) {
    for (int step = 0; step < step_count; step++) {
        begin_scene_step(scene);
        rn_resolve_contacts(&scene->set, scene->dt);
    }
}

static inline RnBodyState read_scene_body(BodyScene *scene, int index) {
    float words[BODY_STATE_WORD_COUNT];
    rn_read_words(scene->storage.device, scene->set.table, (size_t)index * BODY_WORD_COUNT,
                  BODY_STATE_WORD_COUNT, words);
    RnBodyState state;
    rn_decode_body_state(&scene->set, index, words, &state);
    return state;
}

static inline double get_max_speed(BodyScene *scene) {
    double max_speed = 0;
    for (int k = 0; k < scene->count; k++) {
        if (rn_is_dynamic(&scene->bodies[k].dynamics)) {
            const RnBodyState state = read_scene_body(scene, k);
            const double speed = rn_get_length(state.velocity);
            max_speed = speed <= max_speed ? max_speed : speed;
        }
    }
    return max_speed;
}
