// The sets of objects, and the ownership of their definitions.
#include <math.h>
#include <string.h>

#include "models/liquid/liquid.h"

RnStatus rn_allocate_object_set(RnContext *context, RnObjectSet *set) {
    set->items = rn_allocate(context, ((size_t)rn_count_objects(set) + 1) * sizeof *set->items);
    return set->items ? RN_OK : RN_NO_MEMORY;
}

void rn_swap_objects(RnLiquid *liquid, RnObjectSet *set) {
    RnLiquidObjects *objects = &liquid->objects;
    const RnObjectSet next = *set;
    *set = objects->current;
    objects->current = next;
    liquid->def.solids = (RnObstacles){.count = next.counts[RN_LIQUID_SOLIDS]};
    liquid->def.drains = (RnForms){.count = next.counts[RN_LIQUID_DRAINS]};
    liquid->def.inlets = (RnInlets){.count = next.counts[RN_LIQUID_INLETS]};
    liquid->model.body_count = liquid->def.solids.count;
    objects->max_dynamic_radius = 0;
    objects->has_widened_dynamic_solid = false;
    for (int k = 0; k < liquid->def.solids.count; k++) {
        const RnObjectDef *def = next.items[k].def;
        if (next.items[k].body.type != RN_BODY_DYNAMIC)
            continue;
        objects->max_dynamic_radius = fmax(objects->max_dynamic_radius, def->radius);
        objects->has_widened_dynamic_solid |= def->may_be_widened;
    }
}

void rn_revert_objects(RnLiquid *liquid, RnObjectSet *set, const RnLiquidHostState *host_state,
                       int particle_limit) {
    *rn_get_liquid_host_state(liquid) = *host_state;
    rn_get_liquid_host_state(liquid)->particle_capacity = liquid->particles.capacity;
    liquid->max_particle_count = particle_limit;
    rn_swap_objects(liquid, set);
    rn_rasterize_obstacles(liquid);
}

// An edit keeps the order, so the search starts beside the same index.
static bool is_current(const RnLiquid *liquid, const RnObjectDef *def, int index) {
    const RnObjectSet *current = &liquid->objects.current;
    const int count = rn_count_objects(current);
    for (int k = 0; k < count; k++)
        if (current->items[(index + count - 1 + k) % count].def == def)
            return true;
    return false;
}

void rn_release_object_set(RnLiquid *liquid, RnObjectSet *set) {
    RnContext *context = liquid->model.device->context;
    for (int k = 0; set->items && k < rn_count_objects(set); k++) {
        RnObjectDef *def = set->items[k].def;
        if (def && def->scene_index < 0 && !is_current(liquid, def, k))
            rn_destroy_object_def(context, def);
    }
    rn_release(context, set->items);
    *set = (RnObjectSet){};
}

RnStatus rn_create_scene_objects(RnLiquid *liquid) {
    static const size_t item_sizes[] = {sizeof(RnObstacle), sizeof(RnForm), sizeof(RnInlet)};
    RnContext *context = liquid->model.device->context;
    const RnLiquidDef *def = &liquid->def;
    const void *const items[] = {def->solids.items, def->drains.items, def->inlets.items};
    RnObjectSet *scene = &liquid->objects.scene;
    *scene = (RnObjectSet){.counts = {def->solids.count, def->drains.count, def->inlets.count}};
    RnObjectSet copy = *scene;
    RN_TRY(rn_allocate_object_set(context, scene));
    RnLiquidObject *object = scene->items;
    for (int list = 0; list < RN_OBJECT_LIST_COUNT; list++) {
        for (int k = 0; k < scene->counts[list]; k++, object++) {
            RN_TRY(rn_create_object(liquid, (RnLiquidList)list,
                                    (const char *)items[list] + (size_t)k * item_sizes[list], k, 0,
                                    object));
            RN_TRY(rn_prepare_object(liquid, object));
            if (!*object->def->name)
                rn_set_default_object_name(object->def, k);
        }
    }
    RN_TRY(rn_allocate_object_set(context, &copy));
    memcpy(copy.items, scene->items, (size_t)rn_count_objects(scene) * sizeof *copy.items);
    rn_swap_objects(liquid, &copy);
    return RN_OK;
}

void rn_release_objects(RnLiquid *liquid) {
    RnContext *context = liquid->model.device->context;
    RnLiquidObjects *objects = &liquid->objects;
    RnObjectSet last = objects->current;
    objects->current = (RnObjectSet){};
    rn_release_object_set(liquid, &last);
    for (int k = 0; objects->scene.items && k < rn_count_objects(&objects->scene); k++)
        rn_destroy_object_def(context, objects->scene.items[k].def);
    rn_release(context, objects->scene.items);
}
