// Adaptive time step selection.
#include "models/flow/stability.h"

#include <math.h>

static constexpr double IMPLICIT_COST = 6; // of one implicit step, in explicit steps

// The fluid beside a body moves about twice as fast as the body.
static constexpr double BODY_SPEED_FACTOR = 2;
static constexpr double MAX_SPRING_PHASE = 0.15; // rad in one step
static constexpr double RELAXATION_STEPS = 5;

// An upper bound on the acceleration by all forces, in cells/s2.
static double bound_cell_acceleration(const RnFlow *flow) {
    const RnPointer *pointer = &flow->model.pointer;
    double accelerations[2];
    for (int axis = 0; axis < 2; axis++)
        accelerations[axis] =
            flow->max_acceleration[axis] + rn_bound_buoyancy(flow, axis) +
            BODY_SPEED_FACTOR * flow->dynamics.scales.accelerations[axis] +
            (pointer->down ? flow->def.pointer.strength * fabs(pointer->velocity[axis]) : 0);
    return rn_sum_cell_rates(flow, accelerations);
}

// The pressure difference that forces build across the domain can drop within one cell: in a gap
// between solids, or at the corner of two open sides. Returns that jet's speed in cells/s.
static double bound_jet_rate(const RnFlow *flow) {
    const bool has_open_corner =
        (rn_is_open_side(flow, RN_X_MIN) || rn_is_open_side(flow, RN_X_MAX)) &&
        (rn_is_open_side(flow, RN_Y_MIN) || rn_is_open_side(flow, RN_Y_MAX));
    if (!has_open_corner && !flow->model.body_count)
        return 0;
    double head = 0;
    for (int axis = 0; axis < 2; axis++)
        head = fmax(head, (flow->max_acceleration[axis] + rn_bound_buoyancy(flow, axis)) *
                              flow->def.size[axis]);
    return sqrt(2 * head) / flow->min_spacing;
}

// In longer steps a dynamic body only relaxes towards its velocity, over several steps, and its
// momentum is not conserved. That suits creeping flow between walls.
static double bound_coupling_rate(const RnFlow *flow, double accurate_rate) {
    const RnBodySet *bodies = &flow->model.bodies;
    if (!rn_has_dynamic_bodies(flow))
        return 0;
    const bool has_walls =
        rn_estimate_wall_drag(flow, 1) > 0 || bodies->count > bodies->dynamic_count;
    return fmin(rn_get_min_coupling_rate(flow),
                has_walls ? RELAXATION_STEPS * accurate_rate : INFINITY);
}

typedef struct StepRates {
    double explicit, implicit; // steps per second
} StepRates;

static StepRates compute_step_rates(const RnFlow *flow, double cfl_speed) {
    const RnFlowDef *def = &flow->def;
    const double courant = rn_get_target_courant(flow), decay = rn_get_max_decay_rate(flow);

    // Solves dt (cell_rate + 2 acceleration dt) = courant: forces act in this step and in the
    // previous one, whose speed is not yet measured.
    const double cell_rate = fmax(cfl_speed / flow->min_spacing,
                                  fmax(0.8 * rn_sum_cell_rates(flow, flow->max_boundary_speed),
                                       rn_sum_cell_rates(flow, flow->solids.max_speeds)));
    const double acceleration = bound_cell_acceleration(flow);
    double convective_rate =
        (cell_rate + sqrt(cell_rate * cell_rate + 8 * acceleration * courant)) / (2 * courant);

    // Between walls, forces cannot exceed the terminal speed.
    const double drag = rn_estimate_wall_drag(flow, rn_get_active_viscosity(flow));
    if (drag > 0)
        convective_rate = fmin(convective_rate, (cell_rate + 2 * acceleration / drag) / courant);

    // A jet accelerates faster than that bound, so steps grow only as its speed is measured.
    const double jet_rate = bound_jet_rate(flow) / courant;
    if (jet_rate > convective_rate)
        convective_rate =
            fmax(convective_rate,
                 fmin(jet_rate, 1 / rn_limit_step_to_transients(flow, 2 / convective_rate)));

    // Damping, forcing drift and springs limit the step for accuracy, not only for stability.
    const double drift = def->forcing.wavenumbers.count
                             ? fmax(fabs(def->forcing_drift[0]), fabs(def->forcing_drift[1]))
                             : 0;
    const double min_rate =
        fmax(fmax(convective_rate, flow->dynamics.scales.frequency / MAX_SPRING_PHASE),
             (rn_is_conservative(flow) ? 10 : 100) * fmax(def->damping, drift));
    const double stable_rate = rn_compute_explicit_step_rate(flow, convective_rate);
    const double transient_rate =
        decay > min_rate ? fmin(1 / rn_limit_step_to_transients(flow, 2 / convective_rate), decay)
                         : 0;
    const double accurate_rate = fmax(min_rate, transient_rate);
    return (StepRates){fmax(accurate_rate, stable_rate),
                       fmax(accurate_rate, bound_coupling_rate(flow, accurate_rate))};
}

// Returns infinity for a fluid at rest without forces.
double rn_compute_flow_time_step(const RnModel *model, double cfl_speed) {
    const RnFlow *flow = (const RnFlow *)model;
    const StepRates rates = compute_step_rates(flow, cfl_speed);
    const bool is_implicit_cheaper =
        flow->may_be_implicit && IMPLICIT_COST * rates.implicit < rates.explicit;
    return 1 / (is_implicit_cheaper ? rates.implicit : rates.explicit);
}

// A finite dt for computations outside a step.
double rn_get_nominal_time_step(const RnFlow *flow) {
    return flow->def.step > 0 ? flow->def.step
                              : fmin(rn_compute_flow_time_step(&flow->model, 0), flow->min_spacing);
}

double rn_compute_max_explicit_step(const RnFlow *flow, double cfl_speed) {
    return 1 / compute_step_rates(flow, cfl_speed).explicit;
}
