// Pointer and stroke input.
#include "simulation/sim.h"

static RnStatus check_values(RnSim *sim, const char *name, const double *values, int count) {
    for (int k = 0; k < count; k++)
        RN_TRY(rn_key_check_number(sim->context, &(RnKeyInfo){name, RN_ANY}, values[k]));
    return RN_OK;
}

RnStatus rn_set_pointer(RnSim *sim, const RnPointer *pointer) {
    RN_REQUIRE(sim, pointer);
    RN_TRY(check_values(sim, "pointer.position", pointer->position, 3));
    RN_TRY(check_values(sim, "pointer.velocity", pointer->velocity, 3));
    RN_TRY(rn_get_status(sim));
    const bool was_down = sim->model->pointer.down;
    sim->model->pointer = *pointer;
    // Neither the lagged CFL speed nor the new pointer includes the last step's forcing.
    return was_down ? rn_invalidate_state(sim) : RN_OK;
}

RnStatus rn_stroke(RnSim *sim, const RnStroke *stroke) {
    RN_REQUIRE(sim, stroke);
    RN_TRY(check_values(sim, "stroke.from", stroke->from, 3));
    RN_TRY(check_values(sim, "stroke.to", stroke->to, 3));
    RN_TRY(check_values(sim, "stroke.radius", &stroke->radius, 1));
    RN_TRY(check_values(sim, "stroke.strength", &stroke->strength, 1));
    RN_TRY(check_values(sim, "stroke.dye", stroke->dye, 3));
    RN_TRY(rn_get_status(sim));
    rn_finish_edits(sim);
    RN_TRY(sim->model->type->apply_stroke(sim->model, stroke));
    return rn_invalidate_state(sim);
}
