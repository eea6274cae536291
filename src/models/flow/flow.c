// The flow model: storage, initialization and the time step.
#include "models/flow/flow.h"

#include <math.h>

#include "grid/waves.h"

static void reserve_fft_solver(RnFlow *flow) {
    RnPoissonBoundary end_conditions[4];
    for (int side = 0; side < 4; side++)
        end_conditions[side] = rn_is_periodic_axis(flow, side / 2) ? RN_POISSON_PERIODIC
                               : rn_is_open_side(flow, side)       ? RN_POISSON_DIRICHLET
                                                                   : RN_POISSON_NEUMANN;
    flow->has_fft_solver =
        rn_reserve_poisson(&flow->poisson, flow->model.domain.local.cells, flow->grid.spacing,
                           end_conditions, &flow->model.storage);
}

static void reserve_storage(RnFlow *flow) {
    RnStorage *storage = &flow->model.storage;
    const RnFlowDef *def = &flow->def;
    const int nx = flow->grid.nx, ny = flow->grid.ny;
    const int *cells = flow->model.domain.local.cells;
    Field *vectors[] = {&flow->velocity, &flow->increment, &flow->stage, &flow->unprojected};
    for (int k = 0; k < RN_COUNT(vectors); k++)
        rn_reserve_field(storage, vectors[k], nx, ny, 2, flow->periodic_axes);
    flow->has_potential = !flow->solids.is_moving;
    rn_reserve_field(storage, &flow->pressure, nx, ny, 1 + flow->has_potential,
                     flow->periodic_axes);
    flow->pressure.channels = 1;
    rn_reserve_field_with_ghosts(storage, &flow->absent_potential, nx, 1, 1, 1);
    if (flow->has_heat)
        rn_reserve_field(storage, &flow->temperature, nx, ny, 1, flow->periodic_axes);
    Field *dyes[] = {&flow->dye, &flow->predicted_dye, &flow->next_dye};
    for (int k = 0; k < RN_COUNT(dyes) && rn_has_dye(flow); k++)
        rn_reserve_field(storage, dyes[k], def->dye.cells[0], def->dye.cells[1], 3,
                         flow->periodic_axes);
    flow->derived = rn_get_channel(flow->stage, 0);
    rn_reserve_array(storage, &flow->placeholder.data, 1);

    if (!def->solids.count)
        reserve_fft_solver(flow);
    if (flow->may_be_implicit)
        rn_reserve_diffusion_solvers(flow);
    rn_reserve_waves(&flow->initial_waves, def->initial_stream.wavenumbers.count, cells, storage);
    rn_reserve_waves(&flow->forcing_waves, def->forcing.wavenumbers.count, cells, storage);
    rn_reserve_waves(&flow->dye_bands, rn_has_dye(flow), def->dye.cells, storage);
    rn_reserve_reducer(&flow->model.reduction, rn_max_int(ny, def->dye.cells[1]), storage);
}

static void initialize_grid(RnFlow *flow) {
    const RnFlowDef *def = &flow->def;
    flow->model.domain = rn_make_domain(2, def->cells, def->size, def->origin);
    flow->grid = rn_make_plane_grid(&flow->model.domain);
    flow->min_spacing = fmin(flow->grid.spacing[0], flow->grid.spacing[1]);
    for (int axis = 0; axis < 2; axis++) {
        flow->spacing_ratio[axis] = rn_divide_by_spacing(flow, axis, flow->min_spacing);
        flow->periodic_axes |=
            (def->boundary[axis ? RN_Y_MIN : RN_X_MIN].type == RN_BOUNDARY_PERIODIC) << axis;
    }
}

static RnStatus plan_model(RnModel *model, const void *definition) {
    RnFlow *flow = (RnFlow *)model;
    RnFlowDef *def = &flow->def;
    *def = *(const RnFlowDef *)definition;
    initialize_grid(flow);
    flow->has_heat = rn_requires_temperature(def);
    model->seed = def->seed;
    model->fixed_step = model->nominal_step = def->step;
    model->body_key = "solids";
    model->main_picture = rn_has_dye(flow) ? "dye" : flow->has_heat ? "temperature" : "vorticity";
    rn_initialize_flow_bodies(flow);
    RN_TRY(rn_validate_flow_def(flow));
    RN_TRY(rn_copy_flow_tables(flow));
    RN_TRY(rn_create_flow_host_state(flow));
    rn_compute_forcing_bounds(flow);
    flow->may_be_implicit = rn_may_be_implicit(flow);
    reserve_storage(flow);
    RN_TRY(rn_reserve_boundary_profiles(flow));
    RN_TRY(rn_reserve_solids(flow, rn_get_first_solid(flow), model->body_count));
    RN_TRY(rn_assign_flow_bodies(flow, rn_get_first_solid(flow), model->body_count, 0, true));
    flow->tracers = (RnTracers){.key = "tracers", .swarms = def->tracers};
    flow->leaves = (RnTracers){.key = "leaves", .swarms = def->leaves, .are_leaves = true};
    RN_TRY(rn_reserve_tracers(flow, &flow->tracers));
    RN_TRY(rn_reserve_tracers(flow, &flow->leaves));
    rn_update_stored_potential(flow);
    rn_register_flow_fields(flow);
    RN_TRY(rn_check_initial_value(model, "u", "initial.u", &def->initial_u));
    RN_TRY(rn_check_initial_value(model, "v", "initial.v", &def->initial_v));
    RN_TRY(rn_check_initial_value(model, "temperature", "initial.temperature",
                                  &def->initial_temperature));
    RN_TRY(rn_check_initial_value(model, "dye", "dye.initial", &def->dye.initial));
    RN_TRY(rn_validate_flow_step(flow, flow->solids.max_speeds));
    return rn_check_inflows(flow, rn_get_first_solid(flow), model->body_count);
}

// Tracers avoid the dynamic solids too, whose poses the host knows only now.
static RnStatus seed_all_tracers(RnFlow *flow) {
    RnRaster *raster = &flow->solids.raster;
    raster->includes_dynamic_solids = true;
    if (flow->model.body_count && (flow->tracers.count || flow->leaves.count))
        rn_find_solid_nodes(raster, rn_get_first_solid(flow), flow->model.body_count);
    raster->includes_dynamic_solids = false;
    RN_TRY(rn_seed_tracers(flow, &flow->tracers));
    return rn_seed_tracers(flow, &flow->leaves);
}

static RnStatus initialize_state(RnModel *model) {
    RnFlow *flow = (RnFlow *)model;
    rn_update_stored_potential(flow);
    if (flow->has_fft_solver)
        RN_TRY(rn_upload_poisson_tables(&flow->poisson));
    RN_TRY(rn_upload_diffusion_tables(flow));
    RN_TRY(seed_all_tracers(flow));
    rn_upload_bodies(&model->bodies);
    rn_rebuild_solids(flow);
    if (flow->has_heat)
        rn_set_temperature(flow, &flow->def.initial_temperature);
    RN_TRY(rn_initialize_velocity(flow));
    return rn_has_dye(flow) ? rn_initialize_dye(flow) : RN_OK;
}

// Restores the invariants that edits broke: a divergence-free velocity, whose divergence would
// otherwise enter the pressure, and a pressure that matches the enabled terms.
static void apply_pending_edits(RnFlow *flow, double dt) {
    if (rn_get_flow_host_state(flow)->needs_projection)
        rn_project_velocity(flow);
    if (rn_get_flow_host_state(flow)->needs_pressure_update)
        rn_solve_initial_pressure(flow, dt);
    if (flow->model.pointer.down)
        rn_mark_disturbed(flow);
}

// One step of the incremental projection method, followed by the transported quantities.
static void step_model(RnModel *model, double dt) {
    RnFlow *flow = (RnFlow *)model;
    rn_begin_phase(model, "pressure");
    apply_pending_edits(flow, dt);
    const double previous_dt = rn_get_flow_host_state(flow)->last_dt;
    rn_get_flow_host_state(flow)->last_dt = dt;
    flow->dynamics.previous_dt = previous_dt;

    rn_begin_phase(model, "solids");
    rn_move_solids(flow, dt);
    rn_begin_phase(model, "momentum");
    RnProjectionOptions projection = rn_predict_velocity(flow, dt);
    projection.previous_dt = previous_dt;
    rn_begin_phase(model, "pressure");
    rn_correct_velocity(flow, projection);

    if (flow->has_heat) {
        rn_begin_phase(model, "heat");
        rn_step_temperature(flow, dt);
    }
    if (rn_has_dye(flow)) {
        rn_begin_phase(model, "dye");
        rn_step_dye(flow, dt);
    }
    if (flow->tracers.count || flow->leaves.count) {
        rn_begin_phase(model, "tracers");
        rn_advect_tracers(flow, &flow->tracers, dt);
        rn_advect_tracers(flow, &flow->leaves, dt);
    }
}

static void handle_field_write(RnModel *model) {
    rn_mark_disturbed((RnFlow *)model);
    rn_fill_state_ghosts((RnFlow *)model, model->time);
}

static void handle_restore(RnModel *model) {
    rn_exchange_halo(model->device, rn_get_pressure_and_potential((RnFlow *)model));
    rn_rebuild_solids((RnFlow *)model);
    rn_fill_state_ghosts((RnFlow *)model, model->time);
}

static void release_model(RnModel *model) {
    rn_release_solids((RnFlow *)model);
    rn_release(model->device->context, model->host_state);
}

static RnStepCost estimate_cost(const RnModel *model, double cell_count) {
    const RnFlow *flow = (const RnFlow *)model;
    const double dye_count = (double)flow->def.dye.cells[0] * flow->def.dye.cells[1];
    const bool has_solids = model->body_count > 0;
    const bool is_periodic = flow->periodic_axes == (PERIODIC_X | PERIODIC_Y);
    return (RnStepCost){.cpu = (has_solids ? 13e-9 : 6.5e-9) * cell_count + 6e-9 * dye_count,
                        .synchronization = has_solids ? 210e-6 : 70e-6,
                        .gpu = (has_solids ? 0.28e-9 : 0.09e-9) * cell_count + 0.04e-9 * dye_count,
                        .launch_overhead = has_solids    ? 220e-6
                                           : is_periodic ? 35e-6
                                                         : 100e-6,
                        .gpu_start = 0.5};
}

const RnModelType rn_flow_type = {
    .name = "flow",
    .keys = &rn_flow_keys,
    .def_size = sizeof(RnFlowDef),
    .size = sizeof(RnFlow),
    .dimensions = 2,
    .estimate_cost = estimate_cost,
    .plan = plan_model,
    .describe = rn_describe_flow,
    .initialize = initialize_state,
    .step = step_model,
    .reduce_cfl_speed = rn_reduce_flow_cfl_speed,
    .compute_stable_step = rn_compute_flow_time_step,
    .reduce_diagnostics = rn_measure_flow,
    .compute_diagnostics = rn_compute_flow_diagnostics,
    .apply_stroke = rn_apply_flow_stroke,
    .on_field_written = handle_field_write,
    .finish_edits = rn_finish_solid_edits,
    .host_state_codec = &rn_flow_codec,
    .on_restored = handle_restore,
    .release = release_model,
    .sample = rn_sample_flow_field,
    .compute_loads = rn_flow_measure_loads,
    .get_body = rn_get_flow_body,
    .set_body = rn_set_flow_body,
};
