// The public functions that edit a liquid's solids, drains and inlets.
#include "models/liquid/objects/edit.h"
#include "simulation/sim.h"

#define MOTION_KEY(type, member, limit)                                                            \
    {{#member, .count = 3, .fallback = "0", RN_RANGE(-(limit), limit)},                            \
     .offset = offsetof(type, member)}

static const RnKey MOTION_KEYS[] = {
    MOTION_KEY(RnLiquidMotion, offset, 1e15), MOTION_KEY(RnLiquidMotion, rotation, 1e6),
    MOTION_KEY(RnLiquidMotion, velocity, 1e12), MOTION_KEY(RnLiquidMotion, spin, 1e12)};
static const RnKey INLET_MOTION_KEYS[] = {MOTION_KEY(RnInletMotion, offset, 1e15),
                                          MOTION_KEY(RnInletMotion, velocity, 1e12),
                                          MOTION_KEY(RnInletMotion, jet_velocity, 1e12)};

static RnLiquid *get_liquid(const RnSim *sim) {
    return (RnLiquid *)sim->model;
}

static RnStatus check_list(const RnSim *sim, const char *function, RnLiquidList list) {
    RN_TRY(sim ? rn_check_model_type(sim, function, &rn_liquid_type) : RN_INVALID);
    if ((unsigned)list < RN_OBJECT_LIST_COUNT)
        return RN_OK;
    return RN_FAIL(sim->context, RN_INVALID, "%s: \"list\" is %d, expected an RnLiquidList",
                   function, (int)list);
}

static RnStatus check_index(const RnSim *sim, const char *function, RnLiquidList list, int index) {
    RN_TRY(check_list(sim, function, list));
    const int count = get_liquid(sim)->objects.current.counts[list];
    if (index >= 0 && index < count)
        return RN_OK;
    return RN_FAIL(sim->context, RN_INVALID,
                   "%s: \"index\" is %d, expected at least 0 and less than the number of %s, %d",
                   function, index, rn_object_list_keys[list], count);
}

static RnStatus add_item(RnSim *sim, RnLiquidList list, const void *item) {
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_add_object(get_liquid(sim), list, item));
    return rn_defer_invalidation(sim);
}

static RnStatus remove_item(RnSim *sim, const char *function, RnLiquidList list, int index) {
    RN_TRY(check_index(sim, function, list, index));
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_remove_object(get_liquid(sim), list, index));
    return rn_defer_invalidation(sim);
}

static RnStatus get_motion(const RnSim *sim, const char *function, RnLiquidList list, int index,
                           RnLiquidMotion *motion) {
    RN_TRY(check_index(sim, function, list, index));
    if (!motion)
        return rn_reject_null(sim, function, "motion");
    return rn_get_obstacle_motion(get_liquid(sim), list, index, motion);
}

static RnStatus set_motion(RnSim *sim, const char *function, RnLiquidList list, int index,
                           const RnLiquidMotion *motion) {
    RN_TRY(check_index(sim, function, list, index));
    if (!motion)
        return rn_reject_null(sim, function, "motion");
    RN_TRY(rn_keys_check(sim->context, *RN_KEYS(MOTION_KEYS), motion));
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_set_obstacle_motion(get_liquid(sim), list, index, motion));
    return rn_defer_invalidation(sim);
}

RnStatus rn_liquid_count_items(const RnSim *sim, RnLiquidList list, int *count) {
    RN_TRY(check_list(sim, __func__, list));
    RN_REQUIRE(sim, count);
    *count = get_liquid(sim)->objects.current.counts[list];
    return RN_OK;
}

RnStatus rn_liquid_get_name(const RnSim *sim, RnLiquidList list, int index, const char **name) {
    RN_TRY(check_index(sim, __func__, list, index));
    RN_REQUIRE(sim, name);
    *name = rn_get_listed_object(get_liquid(sim), list, index)->def->name;
    return RN_OK;
}

RnStatus rn_liquid_add_solid(RnSim *sim, const RnObstacle *solid) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, solid);
    return add_item(sim, RN_LIQUID_SOLIDS, solid);
}

RnStatus rn_liquid_remove_solid(RnSim *sim, int index) {
    return remove_item(sim, __func__, RN_LIQUID_SOLIDS, index);
}

RnStatus rn_liquid_get_motion(const RnSim *sim, int index, RnLiquidMotion *motion) {
    return get_motion(sim, __func__, RN_LIQUID_SOLIDS, index, motion);
}

RnStatus rn_liquid_set_motion(RnSim *sim, int index, const RnLiquidMotion *motion) {
    return set_motion(sim, __func__, RN_LIQUID_SOLIDS, index, motion);
}

RnStatus rn_liquid_add_drain(RnSim *sim, const RnForm *drain) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, drain);
    return add_item(sim, RN_LIQUID_DRAINS, drain);
}

RnStatus rn_liquid_remove_drain(RnSim *sim, int index) {
    return remove_item(sim, __func__, RN_LIQUID_DRAINS, index);
}

RnStatus rn_liquid_get_drain_motion(const RnSim *sim, int index, RnLiquidMotion *motion) {
    return get_motion(sim, __func__, RN_LIQUID_DRAINS, index, motion);
}

RnStatus rn_liquid_set_drain_motion(RnSim *sim, int index, const RnLiquidMotion *motion) {
    return set_motion(sim, __func__, RN_LIQUID_DRAINS, index, motion);
}

RnStatus rn_liquid_add_inlet(RnSim *sim, const RnInlet *inlet) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, inlet);
    return add_item(sim, RN_LIQUID_INLETS, inlet);
}

RnStatus rn_liquid_remove_inlet(RnSim *sim, int index) {
    return remove_item(sim, __func__, RN_LIQUID_INLETS, index);
}

RnStatus rn_liquid_get_inlet_motion(const RnSim *sim, int index, RnInletMotion *motion) {
    RN_TRY(check_index(sim, __func__, RN_LIQUID_INLETS, index));
    RN_REQUIRE(sim, motion);
    *motion = rn_get_inlet_motion(get_liquid(sim), index);
    return RN_OK;
}

RnStatus rn_liquid_set_inlet_motion(RnSim *sim, int index, const RnInletMotion *motion) {
    RN_TRY(check_index(sim, __func__, RN_LIQUID_INLETS, index));
    RN_REQUIRE(sim, motion);
    RN_TRY(rn_keys_check(sim->context, *RN_KEYS(INLET_MOTION_KEYS), motion));
    RN_TRY(rn_get_status(sim));
    rn_set_inlet_motion(get_liquid(sim), index, motion);
    return rn_defer_invalidation(sim);
}
