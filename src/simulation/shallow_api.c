// The public functions of the shallow-water model.
#include "models/shallow/shallow.h"
#include "simulation/sim.h"

RnShallowDef rn_shallow_defaults(void) {
    RnShallowDef def = {0};
    rn_keys_set_defaults(rn_shallow_keys, &def);
    return def;
}

RnStatus rn_shallow_create(RnContext *context, const RnShallowDef *def, RnSim **sim) {
    return rn_create_sim(context, &rn_shallow_type, def, sim);
}

RnStatus rn_shallow_reset(RnSim *sim, const RnShallowDef *def) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE(sim, def);
    return rn_reset_sim(sim, def);
}

static RnShallow *get_shallow(const RnSim *sim) {
    return (RnShallow *)sim->model;
}

RnStatus rn_shallow_add_hull(RnSim *sim, const RnHull *hull) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE(sim, hull);
    RN_TRY(rn_keys_check(sim->context, rn_hull_keys, hull));
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_add_hull(get_shallow(sim), hull));
    return rn_defer_invalidation(sim);
}

RnStatus rn_shallow_remove_hull(RnSim *sim, int index) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE_BODY(sim, index);
    RN_TRY(rn_get_status(sim));
    rn_remove_hull(get_shallow(sim), index);
    return rn_defer_invalidation(sim);
}

RnStatus rn_shallow_get_hull(const RnSim *sim, int index, RnHull *hull) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE(sim, hull);
    RN_REQUIRE_BODY(sim, index);
    const RnHullBody *stored = &get_shallow(sim)->hulls.items[index];
    RnHullBody current = *stored;
    if (rn_is_hull_dynamic(stored))
        RN_TRY(rn_read_body(&sim->model->bodies, index, &current.body));
    *hull = rn_get_hull_state(&current);
    return RN_OK;
}

// Without a dynamic hull, the next step takes all that it needs from the host.
static RnStatus finish_hull_edit(RnSim *sim) {
    return sim->model->bodies.count || get_shallow(sim)->hulls.is_head_stale
               ? rn_defer_invalidation(sim)
               : RN_OK;
}

RnStatus rn_shallow_set_hull(RnSim *sim, int index, const RnHull *hull) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE(sim, hull);
    RN_REQUIRE_BODY(sim, index);
    RN_TRY(rn_keys_check(sim->context, rn_hull_keys, hull));
    RN_TRY(rn_set_hull(get_shallow(sim), index, hull));
    return finish_hull_edit(sim);
}

RnStatus rn_shallow_steer_hull(RnSim *sim, int index, double thrust, double rudder) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE_BODY(sim, index);
    RnHullBody *stored = &get_shallow(sim)->hulls.items[index];
    if (!rn_is_hull_dynamic(stored))
        return RN_REJECT(sim, "the hull \"%s\" is not dynamic; use rn_shallow_float_hull",
                         stored->name);
    RN_TRY(rn_keys_check(
        sim->context, rn_hull_keys,
        &(RnHull){.length = 1, .beam = 1, .height = 1, .thrust = thrust, .rudder = rudder}));
    stored->thrust = thrust;
    stored->rudder = rudder;
    get_shallow(sim)->hulls.are_records_stale = true;
    return finish_hull_edit(sim);
}

RnStatus rn_shallow_float_hull(RnSim *sim, int index, const RnLoad *load, const RnHelm *helm,
                               double duration) {
    RN_REQUIRE_MODEL(sim, rn_shallow_type);
    RN_REQUIRE_BODY(sim, index);
    RnHullBody boat = get_shallow(sim)->hulls.items[index];
    if (rn_is_hull_dynamic(&boat))
        return RN_REJECT(sim, "the hull \"%s\" is dynamic; use rn_shallow_steer_hull", boat.name);
    RN_REQUIRE(sim, load);
    RN_REQUIRE(sim, helm);
    if (!(helm->draft > 0 && helm->draft <= boat.height))
        return RN_REJECT(sim, "\"draft\" is %g, expected above 0 and at most the hull's height %g",
                         helm->draft, boat.height);
    if (!(duration >= 0 && duration <= 0.25))
        return RN_REJECT(sim, "\"duration\" is %g, expected 0 to 0.25", duration);
    rn_integrate_free_hull(get_shallow(sim), load, helm, duration, &boat);
    RN_TRY(rn_set_hull_body(sim->model, index, &boat.body));
    return finish_hull_edit(sim);
}
