// The cost model by which RN_BACKEND_AUTO selects a back end.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

// Most GPUs are slower than the one that was measured.
constexpr double GPU_MARGIN = 1.25;

RnCostEstimate rn_estimate_step_cost(const RnModel *model, double step_count) {
    const RnDevice *cpu = model->device;
    const RnStepCost cost = model->type->estimate_cost(
        model, (double)model->domain.global.cells[0] * model->domain.global.cells[1] *
                   rn_max_int(model->domain.global.cells[2], 1));
    const double serial_time = cost.cpu * 16 / cpu->lanes;
    const double parallel_time =
        serial_time / cpu->threads + cost.synchronization * fmin(cpu->threads / 16.0, 1);
    return (RnCostEstimate){.cpu = fmin(serial_time, parallel_time),
                            .gpu = GPU_MARGIN * (cost.launch_overhead + cost.gpu) +
                                   cost.gpu_start / step_count};
}

double rn_get_plan_number(const RnPlan *plan, const char *name) {
    for (int k = 0; k < plan->number_count; k++)
        if (strcmp(plan->numbers[k].name, name) == 0)
            return plan->numbers[k].value;
    return NAN;
}

// Unless the model estimates the whole run, adaptive steps shorten as the fluid accelerates. An
// unlimited initial step gives no estimate.
double rn_estimate_step_count(const RnPlan *plan) {
    if (plan->end == 0 || plan->step > 0)
        return plan->end == 0 ? 0 : plan->end / plan->step;
    const double step = rn_get_plan_number(plan, "time step"),
                 step_count = rn_get_plan_number(plan, "steps");
    if (!(step < plan->end))
        return INFINITY;
    return isnan(step_count) ? 2 * plan->end / step : step_count;
}
