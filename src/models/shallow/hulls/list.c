// The list of hulls, and its edits.
#include "models/shallow/shallow.h"

#include <stdio.h>
#include <string.h>

#include "core/hash.h"
#include "models/shallow/hulls/placement.h"

static RnContext *get_context(const RnShallow *shallow) {
    return shallow->model.device->context;
}

void rn_name_hull(RnHullBody *hull, int number) {
    snprintf(hull->name, sizeof hull->name, "hull_%d", number);
}

static bool is_name_used(const RnHullBody *items, int count, const char *name) {
    for (int k = 0; k < count; k++)
        if (strcmp(items[k].name, name) == 0)
            return true;
    return false;
}

// `previous` is the hull that the new one replaces. Without one, the hull is placed on the terrain.
static RnStatus convert_hull(const RnShallow *shallow, int index, const RnHull *hull,
                             const RnHullBody *previous, RnHullBody *result) {
    char key[32];
    snprintf(key, sizeof key, "hulls.%d", index);
    RnHull placed = *hull;
    if (!previous && rn_is_dynamic(&hull->dynamics))
        RN_TRY(rn_place_hull(shallow, key, &placed));
    RN_TRY(rn_validate_hull(shallow, key, &placed));
    *result = rn_make_hull_body(&placed, shallow->def.gravity, previous);
    return RN_OK;
}

// Fills items[index], whose name must differ from those before it.
static RnStatus create_hull(const RnShallow *shallow, RnHullBody *items, int index,
                            const RnHull *hull) {
    RnHullBody *created = &items[index];
    RN_TRY(convert_hull(shallow, index, hull, nullptr, created));
    snprintf(created->name, sizeof created->name, "%s", hull->name ? hull->name : "");
    if (is_name_used(items, index, created->name))
        return RN_INVALID_ARGUMENT(get_context(shallow), "hulls",
                                   "there is already an item of \"hulls\" named \"%s\"",
                                   created->name);
    for (int number = index; !*created->name || is_name_used(items, index, created->name); number++)
        rn_name_hull(created, number);
    return RN_OK;
}

static RnStatus fit_capacity(RnShallow *shallow, int count) {
    RnHullList *list = &shallow->hulls;
    if (count <= list->capacity)
        return RN_OK;
    const int capacity = rn_max_int(count, 2 * list->capacity);
    RnHullBody *items = rn_allocate(get_context(shallow), (size_t)capacity * sizeof *items);
    if (!items)
        return RN_NO_MEMORY;
    if (list->items)
        memcpy(items, list->items, (size_t)shallow->model.body_count * sizeof *items);
    rn_release(get_context(shallow), list->items);
    list->items = items;
    list->capacity = capacity;
    return RN_OK;
}

RnStatus rn_plan_hulls(RnShallow *shallow) {
    RnHullList *list = &shallow->hulls;
    const int count = shallow->def.hulls.count;
    rn_initialize_hull_world(shallow);
    if (count == 0)
        return RN_OK;
    RN_TRY(fit_capacity(shallow, count));
    for (int k = 0; k < count; k++)
        RN_TRY(create_hull(shallow, list->items, k, &shallow->def.hulls.items[k]));
    list->scene_items =
        rn_copy_to_arena(&shallow->model, list->items, (size_t)count * sizeof *list->items);
    if (!list->scene_items)
        return RN_NO_MEMORY;
    shallow->model.body_count = count;
    list->are_records_stale = true;
    RN_TRY(rn_fit_hull_storage(shallow, list->items, count));
    return rn_assign_hull_bodies(shallow, list->items, count, 0, true);
}

RnStatus rn_replace_hulls(RnShallow *shallow, RnHullBody *items, int count) {
    RnHullList *list = &shallow->hulls;
    RN_TRY(rn_fit_hull_storage(shallow, items, count));
    RN_TRY(rn_assign_hull_bodies(shallow, items, count, 0, false));
    rn_release(get_context(shallow), list->items);
    list->items = items;
    list->capacity = shallow->model.body_count = count;
    list->are_records_stale = true;
    return RN_OK;
}

RnStatus rn_add_hull(RnShallow *shallow, const RnHull *hull) {
    RnHullList *list = &shallow->hulls;
    const int index = shallow->model.body_count;
    if (index == RN_MAX_HULLS)
        return RN_INVALID_ARGUMENT(get_context(shallow), "hulls",
                                   "cannot add a hull: there are %d, which is the maximum", index);
    RN_TRY(fit_capacity(shallow, index + 1));
    RN_TRY(create_hull(shallow, list->items, index, hull));
    RN_TRY(rn_fit_hull_storage(shallow, list->items, index + 1));
    RN_TRY(rn_assign_hull_bodies(shallow, list->items, index + 1, index, true));
    shallow->model.body_count++;
    list->are_records_stale = true;
    return RN_OK;
}

void rn_remove_hull(RnShallow *shallow, int index) {
    RnHullList *list = &shallow->hulls;
    rn_remove_body(&shallow->model.bodies, index);
    shallow->model.body_count--;
    memmove(&list->items[index], &list->items[index + 1],
            (size_t)(shallow->model.body_count - index) * sizeof *list->items);
    list->are_records_stale = list->is_head_stale = true;
}

static bool are_numbers_equal(const double *a, const double *b, int count) {
    bool are_equal = true;
    for (int k = 0; k < count; k++)
        are_equal = are_equal && a[k] == b[k];
    return are_equal;
}

static bool are_dynamics_equal(const RnDynamics *a, const RnDynamics *b) {
    return a->density == b->density && a->mass == b->mass &&
           are_numbers_equal(a->inertia, b->inertia, 3) &&
           are_numbers_equal(a->inertia_products, b->inertia_products, 3) &&
           a->locked_axes == b->locked_axes && a->spring.stiffness == b->spring.stiffness &&
           a->spring.damping == b->spring.damping && a->has_friction == b->has_friction &&
           a->friction == b->friction && a->restitution == b->restitution &&
           a->ignores_contacts == b->ignores_contacts;
}

static bool are_rigid_bodies_equal(const RnHullBody *a, const RnHullBody *b) {
    return a->shape == b->shape && a->length == b->length && a->beam == b->beam &&
           a->height == b->height && are_numbers_equal(a->box_center, b->box_center, 3) &&
           are_dynamics_equal(&a->dynamics, &b->dynamics);
}

static RnStatus apply_new_properties(RnShallow *shallow, int index) {
    RN_TRY(rn_fit_hull_storage(shallow, shallow->hulls.items, shallow->model.body_count));
    return rn_replace_hull_body(shallow, index);
}

RnStatus rn_set_hull(RnShallow *shallow, int index, const RnHull *hull) {
    RnHullList *list = &shallow->hulls;
    RnHullBody *item = &list->items[index], converted;
    const RnHullBody previous = *item;
    RN_TRY(convert_hull(shallow, index, hull, &previous, &converted));
    memcpy(converted.name, previous.name, sizeof converted.name);
    *item = converted;
    if (!shallow->model.bodies.count && !rn_is_hull_dynamic(item))
        return RN_OK;
    if (are_rigid_bodies_equal(item, &previous)) {
        rn_write_body_state(&shallow->model.bodies, index, &item->body);
    } else {
        const RnStatus status = apply_new_properties(shallow, index);
        if (status != RN_OK) {
            *item = previous;
            return status;
        }
    }
    list->are_records_stale = true;
    list->is_head_stale |= rn_is_hull_dynamic(item) != rn_is_hull_dynamic(&previous);
    return RN_OK;
}

void rn_get_hull_body(const void *model, int index, RnRigidBodyDef *def) {
    const RnHullBody *hull = &((const RnShallow *)model)->hulls.items[index];
    *def = (RnRigidBodyDef){.name = hull->name, .body = &hull->body, .dynamics = &hull->dynamics};
    memcpy(def->pivot, hull->pivot, sizeof def->pivot);
}

RnStatus rn_set_hull_body(RnModel *model, int index, const RnBody *body) {
    RnShallow *shallow = (RnShallow *)model;
    RnHullBody moved = shallow->hulls.items[index];
    moved.body = *body;
    moved.body.type = shallow->hulls.items[index].body.type;
    const double tilt = 2 * rn_get_length(
                                (double[3]){body->orientation.xyz[0], body->orientation.xyz[1]}),
                 tilt_rate = rn_get_length(
                     (double[3]){body->angular_velocity[0], body->angular_velocity[1]});
    if (!rn_is_hull_dynamic(&moved)) {
        if (fmax(tilt, tilt_rate) > 1e-6)
            return RN_INVALID_ARGUMENT(get_context(shallow), "hulls",
                                       "the hull \"%s\" is not dynamic, so it must stay upright, "
                                       "but its tilt is %g rad and changes at %g rad/s",
                                       moved.name, tilt, tilt_rate);
        const RnQuaternion old = shallow->hulls.items[index].body.orientation;
        if (body->orientation.xyz[2] != old.xyz[2] || body->orientation.w != old.w)
            moved.body.angle = rn_get_nearest_angle(body->orientation, body->angle);
        const RnHull state = rn_get_hull_state(&moved);
        RN_TRY(rn_keys_check(get_context(shallow), rn_hull_keys, &state));
        RN_TRY(rn_validate_hull(shallow, moved.name, &state));
    }
    shallow->hulls.items[index].body = moved.body;
    if (model->bodies.count)
        rn_write_body_state(&model->bodies, index, &moved.body);
    return RN_OK;
}

// The field "head" covers a scene's own kinematic hulls, and the table a dynamic hull's motion.
uint64_t rn_hash_hulls(const RnModel *model) {
    const RnShallow *shallow = (const RnShallow *)model;
    uint64_t hash = 0;
    if (!model->bodies.count && model->body_count == shallow->def.hulls.count)
        return hash;
    for (int k = 0; k < model->body_count; k++) {
        const RnHullBody *hull = &shallow->hulls.items[k];
        const RnBody *body = &hull->body;
        const double properties[] = {hull->shape,        hull->length,
                                     hull->beam,         hull->height,
                                     hull->drag,         hull->thrust,
                                     hull->rudder,       hull->dynamics.density,
                                     hull->dynamics.mass},
                     motion[] = {body->translation[0],     body->translation[1],
                                 body->translation[2],     body->angle,
                                 body->linear_velocity[0], body->linear_velocity[1],
                                 body->linear_velocity[2], body->angular_velocity[2]};
        hash = rn_hash(hash, properties, sizeof properties);
        if (!rn_is_hull_dynamic(hull))
            hash = rn_hash(hash, motion, sizeof motion);
    }
    return hash;
}
