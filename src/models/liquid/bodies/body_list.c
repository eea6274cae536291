#include "models/liquid/bodies/body_list.h"

#include <stdio.h>
#include <string.h>

void rn_initialize_liquid_bodies(RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    RnBodyWorld world = {.unit = liquid->max_spacing,
                         .density = def->density,
                         .wall_sides = RN_ALL_SIDES & ~liquid->grid.open_sides,
                         .has_coupling = true,
                         .has_velocity_lead = true};
    memcpy(world.origin, def->origin, sizeof world.origin);
    memcpy(world.size, def->size, sizeof world.size);
    memcpy(world.spacing, liquid->spacing, sizeof world.spacing);
    memcpy(world.gravity, def->gravity, sizeof world.gravity);
    rn_initialize_body_set(&liquid->model.bodies, &liquid->model.storage, &world,
                           liquid->model.body_key);
}

static RnRigidBodyDef describe_solid(const RnObjectDef *def) {
    return (RnRigidBodyDef){.name = def->name,
                            .dynamics = &def->solid.dynamics,
                            .is_hinged = def->solid.has_pivot && rn_is_object_dynamic(def),
                            .pivot = {def->pivot[0], def->pivot[1], def->pivot[2]},
                            .form = &def->solid.form};
}

void rn_get_liquid_body(const void *model, int index, RnRigidBodyDef *def) {
    const RnLiquidObject *solid = rn_get_object(model, index);
    *def = describe_solid(solid->def);
    def->body = &solid->body;
}

// The name of a key that prescribes the solid's motion, or null.
static const char *find_prescribed_motion(const RnObstacle *solid) {
    for (int axis = 0; axis < 3; axis++) {
        if (solid->path[axis].count || solid->path[axis].constant != 0)
            return "path";
        if (solid->velocity[axis].count)
            return "velocity";
        if (solid->spin_table[axis].count)
            return "spin";
    }
    return nullptr;
}

RnStatus rn_import_dynamic_solid(RnContext *context, const char *key, RnObjectDef *def) {
    enum { TRANSLATIONS = RN_LOCK_X | RN_LOCK_Y | RN_LOCK_Z };
    const RnObstacle *solid = &def->solid;
    const char *prescribed = find_prescribed_motion(solid);
    char member_key[RN_KEY_LENGTH];
    snprintf(member_key, sizeof member_key, "%s.%s", key, prescribed ? prescribed : "pivot");
    if (prescribed)
        return RN_INVALID_ARGUMENT(context, member_key,
                                   "\"%s\" prescribes the motion of a dynamic solid, which has a "
                                   "\"density\" or a \"mass\"; expected no table and no \"path\"",
                                   member_key);
    if (solid->has_pivot && (solid->dynamics.locked_axes & TRANSLATIONS) != TRANSLATIONS)
        return RN_INVALID_ARGUMENT(
            context, member_key,
            "\"%s\" is given, but a dynamic solid rotates about its center of mass; for a hinge, "
            "add x, y and z to \"locked_axes\"",
            member_key);
    const RnRigidBodyDef body = describe_solid(def);
    if (!solid->has_pivot)
        rn_find_center_of_mass(&body, def->pivot);
    return RN_OK;
}

RnStatus rn_assign_liquid_bodies(RnLiquid *liquid, int kept_count, bool checks_overlap) {
    RnBodySet *set = &liquid->model.bodies;
    return rn_assign_bodies(set, &(RnBodyList){.get_body = rn_get_liquid_body,
                                               .user = liquid,
                                               .count = liquid->def.solids.count,
                                               .kept_count = kept_count,
                                               .checks_overlap = checks_overlap});
}
