// Adds an item that is described by scene keys to a running simulation.
#include "scene/scene.h"

#include <math.h>
#include <string.h>

#include "runnel/liquid.h"
#include "runnel/shallow.h"
#include "simulation/sim.h"

// The rest of the definition gives the domain on which a shape's file is rasterized.
static RnStatus read_list(RnScene *scene, const RnSimInfo *info, const char *name, void *def,
                          const void **item) {
    const size_t dimensions = (size_t)info->dimensions;
    memcpy(rn_get_key_member(rn_find_key(scene, "domain.cells"), def), info->cells,
           dimensions * sizeof *info->cells);
    memcpy(rn_get_key_member(rn_find_key(scene, "domain.size"), def), info->size,
           dimensions * sizeof *info->size);
    memcpy(rn_get_key_member(rn_find_key(scene, "domain.origin"), def), info->origin,
           dimensions * sizeof *info->origin);
    RnKey key = *rn_find_key(scene, name);
    key.info.required = true;
    RN_TRY(rn_read_keys(scene, &(RnKeys){&key, 1}, def));
    const RnList *list = rn_get_key_member(&key, def);
    *item = list->items;
    return list->count == 1
               ? rn_resolve_table_times(scene, INFINITY, &(double){0})
               : RN_INVALID_ARGUMENT(scene->context, name, "\"%s\" has %d items, expected 1", name,
                                     list->count);
}

// Gets the only item of the scene's list `name`, with the keys of the simulation's model.
static RnStatus read_item(RnScene *scene, const RnSim *sim, const char *name, const void **item) {
    RnSimInfo info;
    RN_TRY(rn_sim_info(sim, &info));
    union {
        RnFlowDef flow;
        RnShallowDef shallow;
        RnLiquidDef liquid;
    } def;
    memset(&def, 0, sizeof def);
    scene->type = sim->model->type;
    void *checked_def = scene->def;
    scene->def = &def;
    scene->tables = nullptr;
    const RnStatus status = read_list(scene, &info, name, &def, item);
    scene->def = checked_def;
    return status;
}

RnStatus rn_scene_add_solid(RnScene *scene, RnSim *sim) {
    RN_REQUIRE(sim, scene);
    const bool is_liquid = sim->model->type == &rn_liquid_type;
    if (!is_liquid)
        RN_REQUIRE_MODEL(sim, rn_flow_type);
    const void *solid;
    RN_TRY(read_item(scene, sim, "solids", &solid));
    return is_liquid ? rn_liquid_add_solid(sim, solid) : rn_flow_add_solid(sim, solid);
}

RnStatus rn_scene_add_drain(RnScene *scene, RnSim *sim) {
    RN_REQUIRE(sim, scene);
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    const void *drain;
    RN_TRY(read_item(scene, sim, "drains", &drain));
    return rn_liquid_add_drain(sim, drain);
}

RnStatus rn_scene_add_inlet(RnScene *scene, RnSim *sim) {
    RN_REQUIRE(sim, scene);
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    const void *inlet;
    RN_TRY(read_item(scene, sim, "inlets", &inlet));
    return rn_liquid_add_inlet(sim, inlet);
}

RnStatus rn_scene_add_hull(RnScene *scene, RnSim *sim) {
    RN_REQUIRE(sim, scene);
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    const void *hull;
    RN_TRY(read_item(scene, sim, "hulls", &hull));
    return rn_shallow_add_hull(sim, hull);
}
