// Characteristic scales and dimensionless numbers of a flow scene.
#include "models/flow/stability.h"

#include <math.h>

static constexpr double MAX_CELL_REYNOLDS = 20; // `runnel check` warns above this

// The widest solid across the main flow direction, or else the shorter side of the domain.
static double estimate_length_scale(const RnFlow *flow, int cross_axis) {
    double max_width = 0;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid))
        max_width = fmax(max_width, solid->high[cross_axis] - solid->low[cross_axis]);
    return fmin(max_width > 0 ? max_width : INFINITY, rn_get_shorter_side_length(flow));
}

// The smaller of the free-fall speed across the domain and the viscous terminal speed. In an empty
// channel the fluid accelerates for the whole run, up to the mean Poiseuille speed.
static double estimate_forced_speed(const RnFlow *flow, int axis, double acceleration,
                                    double duration) {
    const RnFlowDef *def = &flow->def;
    const bool is_channel =
        rn_is_permeable_side(flow, 2 * axis) && rn_is_permeable_side(flow, 2 * axis + 1) &&
        rn_has_no_slip_condition(flow, 2 * !axis) &&
        rn_has_no_slip_condition(flow, 2 * !axis + 1) && !flow->model.body_count;
    const double width = is_channel ? def->size[!axis] : rn_get_shorter_side_length(flow);
    const double viscous_speed = acceleration * width * width / def->kinematic_viscosity;
    return is_channel ? fmin(acceleration * duration, viscous_speed / 12)
                      : fmin(sqrt(2 * acceleration * def->size[axis]), viscous_speed / 8);
}

static void add_number(RnPlan *plan, const char *name, double value) {
    plan->numbers[plan->number_count++] = (RnQuantity){name, value};
}

void rn_describe_flow(const RnModel *model, RnPlan *plan) {
    const RnFlow *flow = (const RnFlow *)model;
    const RnFlowDef *def = &flow->def;
    const double viscosity = def->kinematic_viscosity;
    double speeds[2], buoyancy[2];
    rn_bound_initial_speeds(flow, speeds);
    const double cell_rate = rn_sum_cell_rates(flow, speeds);
    const double dt =
        def->step > 0
            ? def->step
            : fmin(rn_compute_max_explicit_step(flow, cell_rate * flow->min_spacing), plan->end);
    for (int axis = 0; axis < 2; axis++) {
        speeds[axis] = fmax(speeds[axis], flow->dynamics.scales.speeds[axis]);
        buoyancy[axis] = rn_bound_buoyancy(flow, axis);
        const double acceleration = flow->max_acceleration[axis] + 0.1 * buoyancy[axis];
        if (acceleration > 0)
            speeds[axis] =
                fmax(speeds[axis], estimate_forced_speed(flow, axis, acceleration, plan->end));
        const RnBoundary *sides = &def->boundary[axis ? RN_Y_MIN : RN_X_MIN];
        if ((sides[0].profile == RN_PROFILE_PARABOLIC ||
             sides[1].profile == RN_PROFILE_PARABOLIC) &&
            speeds[axis] == flow->max_boundary_speed[axis])
            speeds[axis] /= 1.5; // the convention is the mean of a parabolic profile
    }
    const double speed = fmax(speeds[0], speeds[1]),
                 reynolds_per_length = speed > 0 ? speed / viscosity : 0;
    const double length = estimate_length_scale(flow, speeds[0] >= speeds[1]);
    const double cell_reynolds =
        reynolds_per_length * fmax(flow->grid.spacing[0], flow->grid.spacing[1]);
    add_number(plan, "speed scale", speed);
    add_number(plan, "length scale", length);
    add_number(plan, "time step", dt);
    add_number(plan, "Reynolds number", reynolds_per_length * length);
    add_number(plan, "cell Reynolds number", cell_reynolds);
    add_number(plan, "Courant number", cell_rate * dt);
    add_number(plan, "diffusion number", rn_compute_diffusive_decay_rate(flow, viscosity) * dt / 4);
    if (def->heat.diffusivity > 0) {
        const double height = def->size[buoyancy[1] >= buoyancy[0]];
        add_number(plan, "Prandtl number", viscosity / def->heat.diffusivity);
        add_number(plan, "Rayleigh number",
                   sqrt(buoyancy[0] * buoyancy[0] + buoyancy[1] * buoyancy[1]) * height * height *
                       height / (viscosity * def->heat.diffusivity + 1e-300));
    }
    if (viscosity > 0 && cell_reynolds > MAX_CELL_REYNOLDS)
        plan->advice =
            "the grid is too coarse for this Reynolds number: the run stays stable, but numerical "
            "diffusion replaces the viscosity. Refine the grid until the cell Reynolds number is "
            "under 20, or under 5 for accurate forces";
}
