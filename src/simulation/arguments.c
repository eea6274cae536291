// The argument checks that the public functions share.
#include "simulation/sim.h"

RnStatus rn_reject_null(const RnSim *sim, const char *function, const char *parameter) {
    if (sim)
        rn_set_error(sim->context, "", "%s: \"%s\" must not be NULL", function, parameter);
    return RN_INVALID;
}

RnStatus rn_check_model_type(const RnSim *sim, const char *function, const RnModelType *type) {
    if (sim->model->type == type)
        return RN_OK;
    return RN_FAIL(sim->context, RN_INVALID, "%s: \"sim\" has the model \"%s\", expected \"%s\"",
                   function, sim->model->type->name, type->name);
}

RnStatus rn_check_body_index(const RnSim *sim, const char *function, const char *parameter,
                             int index) {
    if (index >= 0 && index < sim->model->body_count)
        return RN_OK;
    return RN_FAIL(sim->context, RN_INVALID,
                   "%s: \"%s\" is %d, expected at least 0 and less than the body count %d",
                   function, parameter, index, sim->model->body_count);
}

RnStatus rn_check_body_count(const RnSim *sim, const char *function, int body_count) {
    if (body_count == sim->model->body_count)
        return RN_OK;
    return RN_FAIL(sim->context, RN_INVALID, "%s: \"body_count\" is %d, expected %d", function,
                   body_count, sim->model->body_count);
}
