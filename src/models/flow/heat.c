// Time step and diagnostics of the temperature.
#include "models/flow/flow.h"

#include <math.h>

#include "core/table.h"
#include "grid/fields.h"
#include "models/flow/heat_kernels.h"
#include "models/flow/scratch.h"

bool rn_requires_temperature(const RnFlowDef *def) {
    bool is_required = rn_is_value_set(&def->initial_temperature) || def->heat.diffusivity > 0 ||
                       def->heat.expansion != 0;
    for (int side = 0; side < 4; side++)
        is_required = is_required || def->boundary[side].heated;
    for (int k = 0; k < def->solids.count; k++)
        is_required = is_required || def->solids.items[k].heated;
    return is_required;
}

void rn_extend_temperature_range(RnFlow *flow) {
    double *range = rn_get_flow_host_state(flow)->temperature_range;
    for (int side = 0; side < 4; side++)
        if (flow->def.boundary[side].heated)
            rn_extend_table_range(&flow->def.boundary[side].temperature, range);
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        const RnTable temperature = rn_get_track(solid, RN_TRACK_TEMPERATURE);
        if (solid->is_heated)
            rn_extend_table_range(&temperature, range);
    }
}

// At 300 K, f32 would round away the small changes near a steady state. The field therefore stores
// the temperature relative to a datum inside its range.
void rn_set_temperature_range(RnFlow *flow, double low, double high) {
    RnFlowHostState *host_state = rn_get_flow_host_state(flow);
    double *range = host_state->temperature_range;
    range[0] = low;
    range[1] = high;
    rn_extend_temperature_range(flow);
    host_state->temperature_datum = (float)fmin(fmax(flow->def.heat.reference, range[0]), range[1]);
}

void rn_impose_solid_temperatures(RnFlow *flow) {
    if (flow->has_heat && flow->model.body_count)
        launch_impose_solid_temperatures(
            flow->model.device, rn_get_field_extent(flow->temperature),
            &(ImposeSolidTemperatures){.sdf = flow->solids.sdf,
                                       .bodies = rn_get_body_table(flow),
                                       .temperature = flow->temperature});
}

void rn_set_temperature(RnFlow *flow, const RnFieldValue *value) {
    RnDevice *device = flow->model.device;
    double range[2];
    rn_get_value_range(value, flow->def.heat.reference, range);
    rn_set_temperature_range(flow, range[0], range[1]);
    const double datum = rn_get_flow_host_state(flow)->temperature_datum;
    if (value->values)
        rn_upload_field(device, flow->temperature, value->values, RN_NO_DUPLICATE_FACES);
    rn_rescale_field(device, flow->temperature, value->values ? 1 : 0,
                     (float)((value->values ? 0 : range[0]) - datum));
    rn_upload_body_table(flow, flow->model.time);
    rn_impose_solid_temperatures(flow);
    rn_fill_temperature_ghosts(flow, flow->temperature, flow->model.time);
}

RnStatus rn_write_temperature(RnModel *model, const RnModelField *field, const float *values) {
    rn_set_temperature((RnFlow *)model,
                       &(RnFieldValue){.values = values, .count = rn_describe_field(field).count});
    return RN_OK;
}

static HeatEquation make_heat_equation(const RnFlow *flow, Field old_velocity, double convection_dt,
                                       double dt) {
    const double diffusivity = flow->def.heat.diffusivity;
    StepCoefficients coefficients =
        rn_compute_transport_coefficients(flow, convection_dt, diffusivity, dt);
    if (rn_is_implicit(flow, diffusivity, dt))
        coefficients.max_stiffness = RN_UNLIMITED_STIFFNESS;
    return (HeatEquation){.temperature = flow->temperature,
                          .old_velocity = old_velocity,
                          .new_velocity = flow->velocity,
                          .walls = rn_get_walls(flow),
                          .coefficients = coefficients};
}

// next = start_weight temperature + change_weight (the change of `state` over one step)
static void run_stage(RnFlow *flow, HeatEquation heat, Field state, float start_weight,
                      double change_weight, Field next) {
    heat.temperature = state;
    launch_advance_temperature(flow->model.device, rn_get_field_extent(state),
                               &(AdvanceTemperature){.heat = heat,
                                                     .start = flow->temperature,
                                                     .next = next,
                                                     .start_weight = start_weight,
                                                     .change_weight = (float)change_weight});
}

static RnImplicitStage make_implicit_stage(const RnFlow *flow, Field middle, Field result,
                                           double dt) {
    return (RnImplicitStage){.is_heat = true,
                             .diffusivity = flow->def.heat.diffusivity,
                             .dt = dt,
                             .start = flow->temperature,
                             .middle = middle,
                             .change = rn_get_heat_scratch(flow).next,
                             .result = result};
}

static void advance_to_midpoint(RnFlow *flow, HeatEquation heat, Field middle, double dt) {
    const double time = flow->model.time;
    if (rn_is_implicit(flow, flow->def.heat.diffusivity, dt)) {
        const RnImplicitStage stage = make_implicit_stage(flow, flow->temperature, middle, dt);
        rn_fill_temperature_ghosts(flow, flow->temperature, time + RN_ROSENBROCK_GAMMA * dt);
        run_stage(flow, heat, flow->temperature, 0, 0.5, stage.change);
        rn_solve_implicit_stage(flow, &stage);
    } else {
        run_stage(flow, heat, flow->temperature, 1, 0.5, middle);
    }
    rn_fill_temperature_ghosts(flow, middle, time + dt / 2);
}

// Buoyancy uses the temperature at the midpoint of the step, which makes the coupling a leapfrog.
Field rn_predict_temperature(RnFlow *flow, double dt) {
    if (flow->def.heat.expansion == 0 || !rn_is_conservative(flow))
        return flow->temperature;
    const Field predicted = rn_get_heat_scratch(flow).predicted;
    advance_to_midpoint(flow, make_heat_equation(flow, flow->velocity, dt, dt), predicted, dt);
    return predicted;
}

void rn_step_temperature(RnFlow *flow, double dt) {
    const double time = flow->model.time;
    const RnHeatScratch scratch = rn_get_heat_scratch(flow);
    const Field middle = scratch.midpoint, next = scratch.next;
    if (!rn_is_conservative(flow)) {
        rn_advect_temperature(flow, dt);
        rn_impose_solid_temperatures(flow);
        rn_fill_temperature_ghosts(flow, flow->temperature, time);
    }
    const HeatEquation heat =
        make_heat_equation(flow, scratch.old_velocity, rn_is_conservative(flow) ? dt : 0, dt);
    if (rn_is_implicit(flow, flow->def.heat.diffusivity, dt)) {
        const RnImplicitStage stage = make_implicit_stage(flow, middle, next, dt);
        advance_to_midpoint(flow, heat, middle, dt);
        run_stage(flow, heat, middle, 0, 1, stage.change);
        rn_solve_implicit_stage(flow, &stage);
    } else if (rn_is_conservative(flow)) {
        run_stage(flow, heat, flow->temperature, 1, 1.0 / 3, next);
        rn_fill_temperature_ghosts(flow, next, time + dt / 3);
        run_stage(flow, heat, next, 1, 0.5, middle);
        rn_fill_temperature_ghosts(flow, middle, time + dt / 2);
        run_stage(flow, heat, middle, 1, 1, next);
    } else {
        run_stage(flow, heat, flow->temperature, 1, 1, next);
    }
    rn_copy_field(flow->model.device, next, flow->temperature);
    rn_fill_temperature_ghosts(flow, flow->temperature, time + dt);
}

// Heat fluxes are reduced for a step of min_spacing seconds, so that they fit in f32. This factor
// converts them to W/m.
double rn_get_heat_flux_scale(const RnFlow *flow) {
    return flow->def.density * flow->def.heat.capacity * flow->grid.spacing[0] *
           flow->grid.spacing[1] / flow->min_spacing;
}

static HeatEquation make_diagnostic_equation(const RnFlow *flow) {
    return make_heat_equation(flow, flow->velocity, flow->min_spacing, flow->min_spacing);
}

void rn_measure_heat(RnFlow *flow, int first_slot) {
    RnModel *model = &flow->model;
    const RnReduction interior = rn_begin_reduction(
        &model->reduction, flow->temperature, MAX_TEMPERATURE, HEAT_TOTAL_COUNT - MAX_TEMPERATURE);
    launch_measure_temperature(
        model->device, interior.extent,
        &(MeasureHeat){.heat = make_diagnostic_equation(flow), .partials = interior.partials});
    rn_all_reduce(&model->reduction, &interior, first_slot);
    const RnReduction sides =
        rn_begin_workgroup_reduction(model->reduction.results, 4, 1, first_slot + HEAT_TOTAL_COUNT);
    launch_measure_boundary_heat(
        model->device, sides.extent,
        &(MeasureHeat){.heat = make_diagnostic_equation(flow), .partials = sides.partials});
}

void rn_measure_solid_heat_fluxes(RnFlow *flow) {
    RnModel *model = &flow->model;
    const RnReduction bodies =
        rn_begin_workgroup_reduction(model->loads, model->body_count, 1, RN_LOAD_HEAT);
    launch_measure_body_heat(model->device, bodies.extent,
                             &(MeasureBodyHeat){.heat = make_diagnostic_equation(flow),
                                                .bodies = rn_get_body_table(flow),
                                                .scale = (float)rn_get_heat_flux_scale(flow),
                                                .partials = bodies.partials});
}
