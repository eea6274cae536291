// The public functions of the liquid model.
#include <string.h>

#include "models/liquid/objects/edit.h"
#include "simulation/sim.h"

RnLiquidDef rn_liquid_defaults(void) {
    RnLiquidDef def = {0};
    rn_keys_set_defaults(rn_liquid_keys, &def);
    return def;
}

RnStatus rn_liquid_create(RnContext *context, const RnLiquidDef *def, RnSim **sim) {
    return rn_create_sim(context, &rn_liquid_type, def, sim);
}

RnStatus rn_liquid_set_camera(RnSim *sim, const RnCamera *camera) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, camera);
    RnLiquid *liquid = (RnLiquid *)sim->model;
    const RnLiquidDef def = {.camera = *camera};
    for (const RnKey *key = rn_liquid_keys.keys; key < rn_liquid_keys.keys + rn_liquid_keys.count;
         key++)
        if (strncmp(key->info.name, "camera.", strlen("camera.")) == 0)
            RN_TRY(rn_keys_check(sim->context, (RnKeys){key, 1}, &def));
    liquid->def.camera = *camera;
    return RN_OK;
}

RnStatus rn_liquid_force_fine(RnSim *sim, bool forced) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    ((RnLiquid *)sim->model)->def.adaptivity.force_fine = forced;
    return RN_OK;
}

RnStatus rn_liquid_freeze_importance(RnSim *sim, bool frozen) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    ((RnLiquid *)sim->model)->def.adaptivity.freeze_importance = frozen;
    return RN_OK;
}

RnStatus rn_liquid_steer(RnSim *sim, int solid, const double velocity[3]) {
    static const RnKeyInfo speed = {"velocity", RN_RANGE(-1e12, 1e12)};
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, velocity);
    RN_REQUIRE_BODY(sim, solid);
    for (int axis = 0; axis < 3; axis++)
        RN_TRY(rn_key_check_number(sim->context, &speed, velocity[axis]));
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_steer_obstacle((RnLiquid *)sim->model, solid, velocity));
    return rn_defer_invalidation(sim);
}
