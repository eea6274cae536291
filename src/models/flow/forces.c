// The velocity increment of a step due to forces, buoyancy and the previous pressure.
#include "models/flow/flow.h"

#include "core/table.h"

static_assert(MAX_LOCAL_FORCES == 1 + RN_MAX_WINDS, "the kernels take the pointer and every wind");

static void add_local_force(const RnFlow *flow, const double center[2], double radius,
                            const double increment[2], Forces *forces) {
    if (increment[0] == 0 && increment[1] == 0)
        return;
    Brush *force = &forces->local_forces[forces->local_force_count++];
    *force = rn_make_flow_brush(flow, flow->velocity, center, radius);
    force->amount[0] = (float)increment[0];
    force->amount[1] = (float)increment[1];
}

static void add_local_forces(const RnFlow *flow, double time, double dt, Forces *forces) {
    const RnFlowDef *def = &flow->def;
    const RnPointer *pointer = &flow->model.pointer;
    const double strength = pointer->down * dt * def->pointer.strength;
    add_local_force(flow, pointer->position, def->pointer.radius * rn_get_shorter_side_length(flow),
                    (double[2]){strength * pointer->velocity[0], strength * pointer->velocity[1]},
                    forces);
    for (int k = 0; k < def->winds.count; k++) {
        const RnWind *wind = &def->winds.items[k];
        add_local_force(flow, wind->center, wind->radius,
                        (double[2]){dt * rn_interpolate_table(&wind->acceleration[0], time),
                                    dt * rn_interpolate_table(&wind->acceleration[1], time)},
                        forces);
    }
}

// Buoyant acceleration per kelvin.
static double get_buoyancy_coefficient(const RnFlow *flow, RnTerms terms, int axis) {
    return terms.buoyancy ? -flow->def.gravity[axis] * flow->def.heat.expansion : 0;
}

Forces rn_evaluate_forces(const RnFlow *flow, RnTerms terms, double time, double dt) {
    const RnFlowDef *def = &flow->def;
    const double pressure_scale = terms.pressure ? dt / def->density : 0,
                 force_dt = terms.force ? dt : 0;
    const double datum_excess =
        rn_get_flow_host_state(flow)->temperature_datum - def->heat.reference;
    float uniform[2];
    for (int axis = 0; axis < 2; axis++)
        uniform[axis] = (float)(force_dt * rn_interpolate_table(&def->body_force[axis], time) +
                                dt * datum_excess * get_buoyancy_coefficient(flow, terms, axis));
    Forces forces = {
        .pressure_force = {.pressure = flow->pressure,
                           .gradient_scales = {rn_divide_by_spacing(flow, 0, pressure_scale),
                                               rn_divide_by_spacing(flow, 1, pressure_scale)},
                           .uniform = {uniform[0], uniform[1]}},
        .forcing = rn_compute_curl(flow, true, time, force_dt),
        .local_force_capacity = 1 + def->winds.count};
    add_local_forces(flow, time, force_dt, &forces);
    return forces;
}

static bool has_nonuniform_forces(const Forces *forces) {
    return forces->forcing.waves.count || forces->local_force_count;
}

bool rn_has_body_forces(const RnFlow *flow, RnTerms terms, double time, double dt) {
    const Forces forces = rn_evaluate_forces(flow, terms, time, dt);
    const float *uniform = forces.pressure_force.uniform;
    return has_nonuniform_forces(&forces) || uniform[0] != 0 || uniform[1] != 0;
}

void rn_compute_force_increment(RnFlow *flow, RnTerms terms, Field temperature, double time,
                                double dt, Field increment) {
    launch_accumulate_forces(
        flow->model.device, rn_get_free_face_extent(flow),
        &(AccumulateForces){.forces = rn_evaluate_forces(flow, terms, time, dt),
                            .temperature = flow->has_heat ? temperature : flow->placeholder,
                            .increment = increment,
                            .has_buoyancy = flow->def.heat.expansion != 0,
                            .buoyancy_x = (float)(dt * get_buoyancy_coefficient(flow, terms, 0)),
                            .buoyancy_y = (float)(dt * get_buoyancy_coefficient(flow, terms, 1))});
    if (terms.pressure)
        rn_add_backflow_increment(flow, dt, increment);
}

// If the only force is the pressure gradient, the stages evaluate it: that is cheaper than a
// separate pass.
AdvanceVelocity rn_prepare_force_increment(RnFlow *flow, RnTerms terms, Field temperature,
                                           double time, double dt) {
    const Forces forces = rn_evaluate_forces(flow, terms, time, dt);
    const bool is_pressure_only = !has_nonuniform_forces(&forces) && flow->def.heat.expansion == 0;
    if (!is_pressure_only)
        rn_compute_force_increment(flow, terms, temperature, time, dt, flow->increment);
    else if (terms.pressure)
        rn_add_backflow_pressure(flow, dt);
    return (AdvanceVelocity){.increment = flow->increment,
                             .pressure_force = forces.pressure_force,
                             .is_pressure_only = is_pressure_only};
}

// Spreads a change of the boundary pressures over the domain. Otherwise the whole change would act
// on the outermost faces.
void rn_update_boundary_pressures(RnFlow *flow, double time) {
    double *stored = rn_get_flow_host_state(flow)->side_pressures;
    OffsetBoundaryPressure args = {.pressure = flow->pressure};
    bool has_changed = false;
    for (int side = 0; side < 4; side++) {
        if (!rn_is_open_side(flow, side))
            continue;
        const double value = rn_interpolate_table(&flow->def.boundary[side].value, time);
        has_changed = has_changed || value != stored[side];
        args.changes[side] = (float)(value - stored[side]);
        args.weights[side] = flow->spacing_ratio[side / 2];
        stored[side] = value;
    }
    if (!has_changed)
        return;
    launch_offset_boundary_pressure(flow->model.device, rn_get_field_extent(flow->pressure), &args);
    rn_fill_pressure_ghosts(flow);
}
