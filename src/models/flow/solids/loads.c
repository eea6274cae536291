// The force, torque and heat flow on each solid, and sampling near solids.
#include "models/flow/flow.h"

#include "models/flow/solids/loads_kernels.h"

static_assert((int)LOAD_WORD_COUNT == (int)RN_LOAD_WORDS && RN_LOAD_TORQUE_Z == 3,
              "the kernel fills the loads in order");

static bool has_normal_wall_motion(const RnFlow *flow) {
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        const RnBody *body = &solid->body;
        if (rn_get_length(body->linear_velocity) > 0 ||
            (body->angular_velocity[2] != 0 && !rn_is_axisymmetric(solid)))
            return true;
    }
    return false;
}

void rn_flow_measure_loads(RnModel *model) {
    RnFlow *flow = (RnFlow *)model;
    const RnFlowHostState *host_state = rn_get_flow_host_state(flow);
    const double dt = host_state->last_dt, *h = flow->grid.spacing, density = flow->def.density;
    rn_compute_force_increment(flow, host_state->terms, flow->temperature, model->time, dt,
                               flow->increment);
    MomentumEquation momentum = rn_get_momentum_equation(flow, host_state->terms, dt);
    const bool uses_fluxes =
        flow->solids.is_moving && host_state->terms.convection && rn_is_conservative(flow);
    momentum.has_convection =
        uses_fluxes && !rn_is_implicit(flow, rn_get_active_viscosity(flow), dt);
    if (uses_fluxes && has_normal_wall_motion(flow))
        momentum.velocity = rn_rewind_convection(flow, dt);
    const double pressure_scale = host_state->terms.pressure * dt / density;
    const RnReduction reduction =
        rn_begin_workgroup_reduction(model->loads, model->body_count, 4, 0);
    launch_measure_loads(
        model->device, reduction.extent,
        &(MeasureLoads){.momentum = momentum,
                        .pressure = flow->pressure,
                        .velocity_increment = flow->increment,
                        .bodies = rn_get_body_table(flow),
                        .pressure_scales = {rn_divide_by_spacing(flow, 0, pressure_scale),
                                            rn_divide_by_spacing(flow, 1, pressure_scale)},
                        .spacing_x = (float)h[0],
                        .spacing_y = (float)h[1],
                        .scale = (float)(density * h[0] * h[1] / dt),
                        .partials = reduction.partials});
    if (flow->has_heat)
        rn_measure_solid_heat_fluxes(flow);
}

void rn_sample_near_solids(RnFlow *flow, const SampleField *request, bool is_pressure,
                           RnExtent extent) {
    launch_sample_near_solids(flow->model.device, extent,
                              &(SampleNearSolids){.field = request->field,
                                                  .sdf = flow->solids.sdf,
                                                  .points = request->points,
                                                  .values = request->values,
                                                  .stride = request->stride,
                                                  .is_pressure = is_pressure,
                                                  .nan_bits = 0x7fc00000});
}
