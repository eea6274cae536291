// The public functions of the flow model.
#include "models/flow/flow.h"
#include "simulation/sim.h"

RnFlowDef rn_flow_defaults(void) {
    RnFlowDef def = {0};
    rn_keys_set_defaults(rn_flow_keys, &def);
    return def;
}

RnStatus rn_flow_create(RnContext *context, const RnFlowDef *def, RnSim **sim) {
    return rn_create_sim(context, &rn_flow_type, def, sim);
}

RnStatus rn_flow_project(RnSim *sim) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_TRY(rn_get_status(sim));
    rn_finish_edits(sim);
    rn_project_velocity((RnFlow *)sim->model);
    return rn_invalidate_state(sim);
}

RnStatus rn_flow_get_terms(const RnSim *sim, RnTerms *terms) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE(sim, terms);
    *terms = rn_get_flow_host_state((const RnFlow *)sim->model)->terms;
    return RN_OK;
}

RnStatus rn_flow_set_terms(RnSim *sim, const RnTerms *terms) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE(sim, terms);
    RN_TRY(rn_get_status(sim));
    rn_set_terms((RnFlow *)sim->model, *terms);
    return rn_invalidate_state(sim);
}

RnStatus rn_flow_add_solid(RnSim *sim, const RnSolid *solid) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE(sim, solid);
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_add_solid((RnFlow *)sim->model, solid));
    return rn_invalidate_state(sim);
}

RnStatus rn_flow_remove_solid(RnSim *sim, int index) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE_BODY(sim, index);
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_remove_solid((RnFlow *)sim->model, index));
    return rn_invalidate_state(sim);
}

RnStatus rn_flow_get_motion(const RnSim *sim, int index, RnMotion *motion) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE(sim, motion);
    RN_REQUIRE_BODY(sim, index);
    return rn_get_solid_motion((const RnFlow *)sim->model, index, motion);
}

RnStatus rn_flow_set_motion(RnSim *sim, int index, const RnMotion *motion) {
    RN_REQUIRE_MODEL(sim, rn_flow_type);
    RN_REQUIRE(sim, motion);
    RN_REQUIRE_BODY(sim, index);
    RN_TRY(rn_keys_check(sim->context, rn_motion_keys, motion));
    RN_TRY(rn_get_status(sim));
    RN_TRY(rn_steer_solid((RnFlow *)sim->model, index, motion));
    return rn_defer_invalidation(sim);
}
