// Passes of the semi-Lagrangian, MacCormack and BFECC advection schemes.
#include "models/flow/flow.h"

#include "models/flow/scratch.h"
#include "models/flow/semi_lagrangian_kernels.h"
#include "models/flow/solids/solids_kernels.h"

void rn_advance_periodic_velocity(RnFlow *flow, double dt) {
    const RnTerms terms = rn_get_flow_host_state(flow)->terms;
    launch_advance_periodic_velocity(
        flow->model.device, rn_get_field_extent(flow->velocity),
        &(AdvancePeriodicVelocity){
            .velocity = flow->velocity,
            .next = flow->unprojected,
            .forces = rn_evaluate_forces(flow, terms, flow->model.time, dt),
            .dt_over_dx = rn_divide_by_spacing(flow, 0, terms.convection * dt),
            .dt_over_dy = rn_divide_by_spacing(flow, 1, terms.convection * dt),
            .decay_factor = (float)(1 - terms.force * flow->def.damping * dt)});
}

static void run_pass(RnFlow *flow, AdvectionPass args, int pass, Field source, Field result) {
    args.pass = pass;
    args.source = source;
    args.result = result;
    if (source.channels == 2) {
        launch_advect_face_velocity(flow->model.device, rn_get_free_face_extent(flow), &args);
        rn_fill_velocity_ghosts(flow, result, flow->model.time);
    } else {
        launch_advect_cell_scalar(flow->model.device, rn_get_field_extent(result), &args);
        rn_fill_advected_temperature_ghosts(flow, result);
    }
}

static void run_passes(RnFlow *flow, AdvectionPass args, Field intermediate, Field result,
                       double dt) {
    args.velocity = flow->velocity;
    args.dt_over_dx = rn_divide_by_spacing(flow, 0, dt);
    args.dt_over_dy = rn_divide_by_spacing(flow, 1, dt);
    if (flow->def.advection == RN_ADVECTION_BFECC) {
        run_pass(flow, args, ADVECT_FORWARD, args.original, result);
        run_pass(flow, args, ADVECT_COMPENSATE, result, intermediate);
        run_pass(flow, args, ADVECT_LIMITED, intermediate, result);
    } else if (flow->def.advection == RN_ADVECTION_MACCORMACK) {
        run_pass(flow, args, ADVECT_FORWARD, args.original, intermediate);
        run_pass(flow, args, ADVECT_CORRECT, intermediate, result);
    } else {
        run_pass(flow, args, ADVECT_MIDPOINT, args.original, result);
    }
}

// In cut cells the advected quantity is the fluid's velocity, not the face mean.
static void convert_cut_velocity(RnFlow *flow, int mode) {
    if (!flow->model.body_count)
        return;
    rn_convert_cut_faces(flow, mode, RN_BOTH_COMPONENTS, 0);
    rn_fill_velocity_ghosts(flow, flow->velocity, flow->model.time);
}

void rn_advect_flow_velocity(RnFlow *flow, double dt) {
    convert_cut_velocity(flow, CONVERT_TO_VELOCITIES);
    run_passes(flow, (AdvectionPass){.original = flow->velocity, .mask = flow->placeholder},
               flow->unprojected, flow->stage, dt);
    rn_swap_fields(&flow->velocity, &flow->stage);
    convert_cut_velocity(flow, CONVERT_TO_MEANS);
}

void rn_advect_temperature(RnFlow *flow, double dt) {
    const RnHeatScratch scratch = rn_get_heat_scratch(flow);
    const AdvectionPass args = {.original = flow->temperature,
                                .mask = scratch.fluid_mask,
                                .is_masked = flow->model.body_count > 0};
    if (args.is_masked)
        rn_compute_fluid_mask(flow, args.mask, true);
    rn_fill_advected_temperature_ghosts(flow, flow->temperature);
    run_passes(flow, args, scratch.intermediate, scratch.advected, dt);
    rn_copy_field(flow->model.device, scratch.advected, flow->temperature);
}
