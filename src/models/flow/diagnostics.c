// Reductions over the flow state, and the diagnostics computed from them.
#include "models/flow/flow.h"

#include <math.h>

#include "models/flow/diagnostics_kernels.h"
#include "models/flow/heat_kernels.h"
#include "models/flow/scratch.h"

enum {
    SLOT_DYE = FLOW_TOTAL_COUNT,
    SLOT_TERMS = SLOT_DYE + DYE_TOTAL_COUNT,
    SLOT_HEAT = SLOT_TERMS + TERM_COUNT
};
static_assert(SLOT_HEAT + HEAT_TOTAL_COUNT + 4 <= RN_SLOT_BOUNDARY_FLUXES,
              "the diagnostics fit in the result slots");

StaggeredVelocity rn_get_staggered_velocity(const RnFlow *flow) {
    return (StaggeredVelocity){.velocity = flow->velocity,
                               .weight_x = flow->spacing_ratio[0],
                               .weight_y = flow->spacing_ratio[1]};
}

// The bands do not affect a maximum, so a GPU takes a workgroup for each row.
RnReduction rn_begin_maximum_reduction(const RnFlow *flow, int maximum_count) {
    RnReduction maxima =
        rn_begin_reduction(&flow->model.reduction, flow->velocity, 0, maximum_count);
    if (flow->model.device->capabilities.has_parallel_invocations) {
        maxima.extent.x = flow->grid.ny;
        maxima.partials.rows_per_band = 1;
    }
    return maxima;
}

void rn_reduce_flow_cfl_speed(RnModel *model) {
    const RnFlow *flow = (const RnFlow *)model;
    const RnReduction speed = rn_begin_maximum_reduction(flow, 1);
    launch_reduce_flow_cfl_speed(
        model->device, speed.extent,
        &(MeasureFlow){.flow = rn_get_staggered_velocity(flow), .partials = speed.partials});
    rn_all_reduce(&model->reduction, &speed, 0);
}

// Measures the velocity change due to each term, for a step as long as the last.
static void measure_terms(RnFlow *flow) {
    RnModel *model = &flow->model;
    const RnTerms enabled = rn_get_flow_host_state(flow)->terms;
    const double dt = rn_get_flow_host_state(flow)->last_dt;
    const RnTermScratch increments = rn_get_term_scratch(flow);
    rn_compute_force_increment(flow, (RnTerms){.pressure = enabled.pressure}, flow->temperature,
                               model->time, dt, increments.pressure);
    const RnTerms buoyancy = {.buoyancy = enabled.buoyancy}, force = {.force = enabled.force};
    const bool has_buoyancy = flow->def.heat.expansion != 0,
               has_forcing = rn_has_body_forces(flow, force, model->time, dt);
    if (has_buoyancy)
        rn_compute_force_increment(flow, buoyancy, flow->temperature, model->time, dt,
                                   increments.buoyancy);
    if (has_forcing)
        rn_compute_force_increment(flow, force, flow->temperature, model->time, dt,
                                   increments.force);
    const RnReduction squares =
        rn_begin_reduction(&model->reduction, flow->velocity, TERM_COUNT, 0);
    launch_measure_terms(model->device, squares.extent,
                         &(MeasureTerms){.momentum = rn_get_momentum_equation(flow, enabled, dt),
                                         .pressure_increment = increments.pressure,
                                         .buoyancy_increment = increments.buoyancy,
                                         .force_increment = increments.force,
                                         .has_buoyancy = has_buoyancy,
                                         .has_forcing = has_forcing,
                                         .partials = squares.partials});
    rn_all_reduce(&model->reduction, &squares, SLOT_TERMS);
}

void rn_measure_flow(RnModel *model) {
    RnFlow *flow = (RnFlow *)model;
    const RnReduction motion = rn_begin_reduction(
        &model->reduction, flow->velocity, MAX_SPEED_SQUARED, FLOW_TOTAL_COUNT - MAX_SPEED_SQUARED);
    launch_measure_flow(
        model->device, motion.extent,
        &(MeasureFlow){.flow = rn_get_staggered_velocity(flow), .partials = motion.partials});
    rn_all_reduce(&model->reduction, &motion, 0);
    measure_terms(flow);
    rn_measure_boundary_fluxes(flow);
    if (flow->has_heat)
        rn_measure_heat(flow, SLOT_HEAT);
    if (!rn_has_dye(flow))
        return;
    const RnReduction dye =
        rn_begin_reduction(&model->reduction, flow->dye, MAX_DYE, DYE_TOTAL_COUNT - MAX_DYE);
    launch_measure_dye(model->device, dye.extent,
                       &(MeasureDye){.dye = flow->dye, .partials = dye.partials});
    rn_all_reduce(&model->reduction, &dye, SLOT_DYE);
}

static void add_velocity_diagnostics(const RnFlow *flow, const float *totals,
                                     RnDiagnostics *diagnostics) {
    const RnModel *model = &flow->model;
    const double cell_count = (double)model->domain.global.cells[0] * model->domain.global.cells[1],
                 min_spacing = flow->min_spacing;
    const double speed = sqrt((double)totals[MAX_SPEED_SQUARED]);
    rn_add_diagnostic(diagnostics, "kinetic_energy",
                      0.5 * flow->def.density * totals[SUM_ENERGY] / cell_count);
    rn_add_diagnostic(diagnostics, "enstrophy",
                      0.5 * totals[SUM_ENSTROPHY] / cell_count / (min_spacing * min_spacing));
    rn_add_diagnostic(diagnostics, "max_speed", speed);
    rn_add_diagnostic(diagnostics, "mean_u", totals[SUM_U] / cell_count);
    rn_add_diagnostic(diagnostics, "mean_v", totals[SUM_V] / cell_count);
    rn_add_diagnostic(diagnostics, "divergence_rms",
                      sqrt(totals[SUM_DIVERGENCE] / cell_count) / min_spacing);
    rn_add_diagnostic(diagnostics, "max_divergence", totals[MAX_DIVERGENCE] / min_spacing);
    const double dt = model->fixed_step > 0
                          ? model->fixed_step
                          : rn_compute_flow_time_step(model, totals[MAX_CFL_SPEED]);
    rn_add_diagnostic(diagnostics, "courant",
                      totals[MAX_CFL_SPEED] > 0 ? totals[MAX_CFL_SPEED] / min_spacing * dt : 0);
    rn_add_diagnostic(diagnostics, "residual", speed > 0 ? totals[MAX_DIVERGENCE] / speed : 0);
    rn_add_diagnostic(diagnostics, "iterations",
                      rn_uses_fft_solver(flow) ? 0 : totals[RN_SLOT_ITERATIONS]);
}

static void add_term_diagnostics(const RnFlow *flow, const RnFlowHostState *host_state,
                                 const float *totals, RnDiagnostics *diagnostics) {
    static const char *const names[TERM_COUNT] = {"convection_rms", "viscosity_rms",
                                                  "pressure_rms",   "buoyancy_rms",
                                                  "force_rms",      "acceleration_rms"};
    const double cell_count = (double)flow->grid.nx * flow->grid.ny;
    for (int term = 0; term < TERM_COUNT; term++)
        rn_add_diagnostic(diagnostics, names[term],
                          sqrt(totals[SLOT_TERMS + term] / cell_count) / host_state->last_dt);
}

static double get_boundary_flux(const RnFlow *flow, const float *totals, int side) {
    return totals[RN_SLOT_BOUNDARY_FLUXES + side * SIDE_SUM_COUNT + SIDE_VOLUME_FLUX] *
           flow->grid.spacing[side < 2];
}

// Advected heat is relative to the reference temperature.
static void add_heat_diagnostics(const RnFlow *flow, const RnFlowHostState *host_state,
                                 const float *totals, RnDiagnostics *diagnostics) {
    static const char *const names[] = {"heat_x_min", "heat_x_max", "heat_y_min", "heat_y_max"};
    const float *heat = totals + SLOT_HEAT;
    const double datum = host_state->temperature_datum,
                 volumetric_capacity = flow->def.density * flow->def.heat.capacity;
    const bool has_fluid = heat[SUM_FLUID_VOLUME] > 0;
    rn_add_diagnostic(diagnostics, "temperature_min",
                      has_fluid ? datum - heat[MAX_NEGATED_TEMPERATURE] : datum);
    rn_add_diagnostic(diagnostics, "temperature_max",
                      has_fluid ? datum + heat[MAX_TEMPERATURE] : datum);
    rn_add_diagnostic(diagnostics, "temperature_mean",
                      has_fluid ? datum + (double)heat[SUM_TEMPERATURE] / heat[SUM_FLUID_VOLUME]
                                : datum);
    for (int side = 0; side < 4; side++)
        if (!rn_is_periodic_axis(flow, side / 2))
            rn_add_diagnostic(diagnostics, names[side],
                              rn_get_heat_flux_scale(flow) * heat[HEAT_TOTAL_COUNT + side] +
                                  volumetric_capacity * (datum - flow->def.heat.reference) *
                                      get_boundary_flux(flow, totals, side));
}

static void add_dye_diagnostics(const RnFlow *flow, const float *dye, RnDiagnostics *diagnostics) {
    static const char *const mean_names[] = {"dye_mean_0", "dye_mean_1", "dye_mean_2"};
    const double cell_count = (double)flow->dye.nx * flow->dye.ny;
    rn_add_diagnostic(diagnostics, "dye_min", 0.0 - dye[MAX_NEGATED_DYE]);
    rn_add_diagnostic(diagnostics, "dye_max", dye[MAX_DYE]);
    for (int channel = 0; channel < 3; channel++)
        rn_add_diagnostic(diagnostics, mean_names[channel], dye[channel] / cell_count);
    rn_add_diagnostic(diagnostics, "dye_contrast", dye[SUM_CONTRAST] / cell_count);
}

void rn_compute_flow_diagnostics(const RnModel *model, const void *host_state, const float *totals,
                                 RnDiagnostics *diagnostics) {
    static const char *const flux_names[] = {"flow_x_min", "flow_x_max", "flow_y_min",
                                             "flow_y_max"};
    const RnFlow *flow = (const RnFlow *)model;
    add_velocity_diagnostics(flow, totals, diagnostics);
    add_term_diagnostics(flow, host_state, totals, diagnostics);
    for (int side = 0; side < 4; side++)
        if (rn_is_open_side(flow, side) || flow->def.boundary[side].type == RN_BOUNDARY_INFLOW)
            rn_add_diagnostic(diagnostics, flux_names[side], get_boundary_flux(flow, totals, side));
    if (flow->has_heat)
        add_heat_diagnostics(flow, host_state, totals, diagnostics);
    if (rn_has_dye(flow))
        add_dye_diagnostics(flow, totals + SLOT_DYE, diagnostics);
}
