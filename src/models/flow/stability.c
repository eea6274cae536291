// Stability limits of the explicit schemes.
#include "models/flow/stability.h"

#include <math.h>

// Third-order upwind fluxes with three Runge-Kutta stages are stable up to a Courant number of
// 1.62, or 1.38 if the stages share one pressure. They damp the shortest wavelength by 4/3 of the
// Courant number.
static constexpr double MAX_COURANT = 1.5;
static constexpr double MAX_SHARED_PRESSURE_COURANT = 1.3;
static constexpr double UPWIND_DAMPING = 4.0 / 3;

// The temperature limiter falls back to first-order fluxes, which damp it by twice the Courant
// number.
static constexpr double MAX_LIMITER_COURANT = 1.2;
static constexpr double LIMITER_DAMPING = 2;

// Limits on decay rate * dt for the shortest wavelength. The stability limits are 2.51 for three
// stages and 2 for forward Euler.
static constexpr double MAX_RUNGE_KUTTA_DECAY = 2.4;
static constexpr double MAX_EULER_DECAY = 2;

// The decay rate of the shortest wavelength. The boundary mode of a quadratic closure decays 16%
// faster.
double rn_compute_diffusive_decay_rate(const RnFlow *flow, double diffusivity) {
    double rate = 0;
    for (int axis = 0; axis < 2; axis++) {
        const double h = flow->grid.spacing[axis];
        const bool is_quadratic = rn_has_quadratic_closure(flow, 2 * axis) ||
                                  rn_has_quadratic_closure(flow, 2 * axis + 1);
        rate += diffusivity * (is_quadratic ? 4.62 : 4) / (h * h);
    }
    return rate;
}

double rn_get_max_decay_rate(const RnFlow *flow) {
    return rn_compute_diffusive_decay_rate(
        flow, fmax(rn_get_active_viscosity(flow), flow->def.heat.diffusivity));
}

static double get_upwind_damping(const RnFlow *flow) {
    return flow->has_heat ? LIMITER_DAMPING : UPWIND_DAMPING;
}

double rn_get_target_courant(const RnFlow *flow) {
    if (!rn_is_conservative(flow))
        return flow->def.courant;
    return fmin(flow->def.courant, flow->has_heat            ? MAX_LIMITER_COURANT
                                   : rn_projects_twice(flow) ? MAX_COURANT
                                                             : MAX_SHARED_PRESSURE_COURANT);
}

// The part of the explicit stability limit that convection leaves for diffusion. A fixed step is
// assumed to have a Courant number of 1.
static double get_max_explicit_decay(const RnFlow *flow, double dt) {
    const double courant =
        flow->def.step > 0 ? 1 : rn_get_target_courant(flow) * dt / flow->model.nominal_step;
    return rn_is_conservative(flow) ? MAX_RUNGE_KUTTA_DECAY - get_upwind_damping(flow) * courant
                                    : MAX_EULER_DECAY;
}

bool rn_is_implicit(const RnFlow *flow, double diffusivity, double dt) {
    const bool is_explicit_step =
        flow->def.step == 0 &&
        rn_get_max_decay_rate(flow) * flow->model.nominal_step <= 1.01 * MAX_RUNGE_KUTTA_DECAY;
    return flow->may_be_implicit && !is_explicit_step &&
           rn_compute_diffusive_decay_rate(flow, diffusivity) * dt >
               get_max_explicit_decay(flow, dt);
}

float rn_get_max_stiffness(const RnFlow *flow, double diffusivity, double dt) {
    return (float)fmax(0.5 * rn_compute_diffusive_decay_rate(flow, diffusivity) * dt, 0.5);
}

// If convection dominates diffusion from the start, implicit steps never pay and get no storage.
bool rn_may_be_implicit(const RnFlow *flow) {
    const RnFlowDef *def = &flow->def;
    double speeds[2];
    rn_bound_initial_speeds(flow, speeds);
    const double decay = 1.16 * rn_compute_diffusive_decay_rate(
                                    flow, fmax(def->kinematic_viscosity, def->heat.diffusivity));
    return def->step > 0 ? decay * def->step > get_max_explicit_decay(flow, def->step)
                         : decay > 0.1 * rn_sum_cell_rates(flow, speeds);
}

// The steps per second that explicit diffusion needs, given those that convection needs.
double rn_compute_explicit_step_rate(const RnFlow *flow, double convective_rate) {
    const double decay = rn_get_max_decay_rate(flow);
    return rn_is_conservative(flow)
               ? (get_upwind_damping(flow) * rn_get_target_courant(flow) * convective_rate +
                  decay) /
                     MAX_RUNGE_KUTTA_DECAY
               : decay;
}

RnStatus rn_validate_flow_step(const RnFlow *flow, const double solid_speeds[2]) {
    RnContext *context = flow->model.device->context;
    const RnFlowDef *def = &flow->def;
    if (rn_is_conservative(flow) && def->courant > MAX_COURANT)
        return RN_INVALID_ARGUMENT(
            context, "time.courant",
            "\"time.courant\" is %g, expected at most %g with conservative advection", def->courant,
            MAX_COURANT);
    const double max_damped_step = (rn_is_conservative(flow) ? 1.2 : 1) / def->damping;
    if (def->step > max_damped_step)
        return RN_INVALID_ARGUMENT(context, "time.step",
                                   "\"time.step\" is %g s, expected at most %g s for \"damping\" "
                                   "of %g/s; omit it to use adaptive steps",
                                   def->step, max_damped_step, def->damping);

    // Check only the speeds that are certain to occur.
    const double max_courant = flow->has_heat ? MAX_LIMITER_COURANT : MAX_COURANT;
    for (int axis = 0; axis < 2 && rn_is_conservative(flow); axis++) {
        const double speed = fmax(rn_get_value_max_abs(axis ? &def->initial_v : &def->initial_u),
                                  fmax(flow->max_boundary_speed[axis], solid_speeds[axis]));
        const double max_step = max_courant * flow->grid.spacing[axis] / speed;
        if (def->step > max_step)
            return RN_INVALID_ARGUMENT(
                context, "time.step",
                "\"time.step\" is %g s, expected at most %g s, the CFL limit of conservative "
                "advection at %g m/s; omit it to use adaptive steps, or set \"advection: bfecc\"",
                def->step, max_step, speed);
    }
    return RN_OK;
}
