// The velocity step: advection, viscosity and forces, then the pressure projection.
#include "models/flow/flow.h"

#include <math.h>

#include "grid/fields.h"
#include "models/flow/solids/solids_kernels.h"

double rn_get_active_viscosity(const RnFlow *flow) {
    return rn_get_flow_host_state(flow)->terms.viscosity ? flow->def.kinematic_viscosity : 0;
}

StepCoefficients rn_compute_transport_coefficients(const RnFlow *flow, double convection_dt,
                                                   double diffusivity, double dt) {
    StepCoefficients coefficients = {.max_stiffness = rn_get_max_stiffness(flow, diffusivity, dt)};
    for (int axis = 0; axis < 2; axis++) {
        coefficients.dt_over_spacing[axis] = rn_divide_by_spacing(flow, axis, convection_dt);
        coefficients.diffusion[axis] = rn_divide_by_spacing_squared(flow, axis, diffusivity * dt);
    }
    return coefficients;
}

static StepCoefficients compute_step_coefficients(const RnFlow *flow, RnTerms terms, double dt) {
    StepCoefficients coefficients = rn_compute_transport_coefficients(
        flow, terms.convection * dt, terms.viscosity * flow->def.kinematic_viscosity, dt);
    coefficients.damping = (float)(terms.force * flow->def.damping * dt);
    return coefficients;
}

MomentumEquation rn_get_momentum_equation(const RnFlow *flow, RnTerms terms, double dt) {
    return (MomentumEquation){.velocity = flow->velocity,
                              .walls = rn_get_walls(flow),
                              .coefficients = compute_step_coefficients(flow, terms, dt),
                              .has_convection = terms.convection,
                              .is_no_slip = rn_get_active_viscosity(flow) > 0};
}

// next = start_weight velocity + change_weight (the change of `state` over one step)
static void run_stage(RnFlow *flow, AdvanceVelocity args, Field state, float start_weight,
                      double change_weight, Field next) {
    args.momentum.velocity = state;
    args.start = flow->velocity;
    args.next = next;
    args.start_weight = start_weight;
    args.change_weight = (float)change_weight;
    const RnExtent faces = rn_get_free_face_extent(flow);
    launch_advance_velocity(flow->model.device, faces, &args);
    const int *end = args.momentum.walls.solid_nodes.end;
    if (args.momentum.walls.is_present)
        launch_advance_cut_velocity(flow->model.device,
                                    (RnExtent){.x = rn_max_int(1, rn_min_int(faces.x, end[0])),
                                               .y = rn_max_int(1, rn_min_int(faces.y, end[1]))},
                                    &args);
}

// The three-stage Runge-Kutta scheme of Wicker and Skamarock (2002). All stages use the previous
// pressure, so one projection per step keeps second order (Le and Moin 1991). Where it is cheap, a
// second projection makes the last stage conserve momentum exactly.
static void run_runge_kutta_stages(RnFlow *flow, AdvanceVelocity args, double dt) {
    const double time = flow->model.time;
    run_stage(flow, args, flow->velocity, 1, 1.0 / 3, flow->stage);
    rn_fill_velocity_ghosts(flow, flow->stage, time + dt / 3);
    run_stage(flow, args, flow->stage, 1, 0.5, flow->unprojected);
    rn_fill_velocity_ghosts(flow, flow->unprojected, time + dt / 2);
    if (rn_projects_twice(flow)) {
        rn_begin_phase(&flow->model, "pressure");
        rn_project_stage(flow, (RnProjectionOptions){0});
        rn_begin_phase(&flow->model, "momentum");
    } else {
        rn_swap_fields(&flow->stage, &flow->unprojected);
    }
    run_stage(flow, args, flow->stage, 1, 1, flow->unprojected);
}

// See implicit_diffusion.c. The first stage uses the boundary values at time + gamma dt.
static void run_rosenbrock_stages(RnFlow *flow, AdvanceVelocity args, double viscosity, double dt) {
    const double time = flow->model.time;
    RnImplicitStage stage = {.diffusivity = viscosity,
                             .dt = dt,
                             .start = flow->velocity,
                             .middle = flow->velocity,
                             .change = flow->unprojected,
                             .result = flow->stage};
    args.momentum.coefficients.max_stiffness = RN_UNLIMITED_STIFFNESS;
    rn_fill_velocity_ghosts(flow, flow->velocity, time + RN_ROSENBROCK_GAMMA * dt);
    run_stage(flow, args, flow->velocity, 0, 0.5, flow->unprojected);
    rn_fill_velocity_ghosts(flow, flow->velocity, time);
    rn_solve_implicit_stage(flow, &stage);
    rn_fill_velocity_ghosts(flow, flow->stage, time + dt / 2);

    run_stage(flow, args, flow->stage, 0, 1, flow->unprojected);
    stage.middle = flow->stage;
    stage.result = flow->unprojected;
    rn_solve_implicit_stage(flow, &stage);
}

// A step uses the solids' final positions, while the adjacent flow is still in transit. The
// pressure belongs to the midpoint of the step, so the viscous part of a load must too.
Field rn_rewind_convection(RnFlow *flow, double dt) {
    const RnTerms convection_only = {.convection = true};
    AdvanceVelocity args = {
        .momentum = rn_get_momentum_equation(flow, rn_get_flow_host_state(flow)->terms, dt),
        .increment = flow->unprojected,
        .pressure_force = {.pressure = flow->pressure}};
    args.momentum.coefficients = compute_step_coefficients(flow, convection_only, dt);
    rn_compute_force_increment(flow, convection_only, flow->temperature, flow->model.time, dt,
                               flow->unprojected);
    run_stage(flow, args, flow->velocity, 1, -0.5, flow->stage);
    rn_fill_velocity_ghosts(flow, flow->stage, flow->model.time);
    return flow->stage;
}

// Semi-Lagrangian flow on a fully periodic grid needs only one kernel and the projection.
static bool can_fuse_step(const RnFlow *flow, RnTerms terms) {
    return flow->def.advection == RN_ADVECTION_SEMI_LAGRANGIAN && rn_is_fully_periodic(flow) &&
           rn_uses_fft_solver(flow) && !flow->has_heat && terms.pressure;
}

static void integrate_momentum(RnFlow *flow, RnTerms terms, bool is_implicit, double dt) {
    const double time = flow->model.time;
    rn_update_boundary_pressures(flow, time + dt / 2);
    AdvanceVelocity args = rn_prepare_force_increment(flow, terms, rn_predict_temperature(flow, dt),
                                                      time + dt / 2, dt);
    if (terms.convection && !rn_is_conservative(flow)) {
        rn_advect_flow_velocity(flow, dt);
        rn_begin_momentum_balance(flow); // which cannot account for these schemes
        terms.convection = false;
    }
    args.momentum = rn_get_momentum_equation(flow, terms, dt);
    if (is_implicit)
        run_rosenbrock_stages(flow, args, rn_get_active_viscosity(flow), dt);
    else if (rn_is_conservative(flow))
        run_runge_kutta_stages(flow, args, dt);
    else
        run_stage(flow, args, flow->velocity, 1, 1, flow->unprojected);
    rn_fill_velocity_ghosts(flow, flow->unprojected, time + dt);
    if (rn_has_dynamic_bodies(flow))
        rn_load_dynamic_solids(
            flow, &args, is_implicit || rn_is_conservative(flow) ? flow->stage : flow->velocity,
            is_implicit, dt);
}

RnProjectionOptions rn_predict_velocity(RnFlow *flow, double dt) {
    const RnTerms terms = rn_get_flow_host_state(flow)->terms;
    const double viscosity = rn_get_active_viscosity(flow);
    const bool is_implicit = rn_is_implicit(flow, viscosity, dt);
    RnProjectionOptions projection = {.dt = dt,
                                      .implicit_viscosity = is_implicit ? viscosity : 0,
                                      .is_coupled = rn_has_dynamic_bodies(flow)};
    if (can_fuse_step(flow, terms) && !is_implicit) {
        rn_advance_periodic_velocity(flow, dt);
        projection.fused_viscosity = viscosity * dt;
    } else {
        integrate_momentum(flow, terms, is_implicit, dt);
    }
    return projection;
}

// Leaves the previous contents of `velocity` in `stage`.
void rn_correct_velocity(RnFlow *flow, RnProjectionOptions projection) {
    if (projection.is_coupled)
        rn_couple_dynamic_solids(flow, projection.dt);
    rn_project_stage(flow, projection);
    if (projection.is_coupled)
        rn_finish_dynamic_solids(flow, flow->stage, projection.dt);
    rn_swap_fields(&flow->velocity, &flow->stage);
    rn_fill_velocity_and_pressure_ghosts(flow, flow->model.time + projection.dt);
}

RnStatus rn_write_velocity(RnModel *model, const RnModelField *field, const float *values) {
    RnFlow *flow = (RnFlow *)model;
    rn_upload_field(model->device, rn_get_field_view(field), values, field->periodic_face);
    const double max_written = rn_find_max_abs(values, rn_describe_field(field).count);
    rn_convert_cut_faces(flow, CONVERT_CLAMP_SPEED, 1 << field->first_channel, 4 * max_written);
    rn_mark_velocity_edited(flow);
    return RN_OK;
}

// Solves for the pressure that makes the current acceleration divergence-free. The viscous part of
// that pressure can decay within an implicit step, and must not push a dynamic solid for all of it.
void rn_solve_initial_pressure(RnFlow *flow, double dt) {
    RnTerms terms = rn_get_flow_host_state(flow)->terms;
    if (rn_has_dynamic_bodies(flow) && rn_is_implicit(flow, rn_get_active_viscosity(flow), dt))
        terms.viscosity = false;
    rn_get_flow_host_state(flow)->needs_pressure_update = false;
    rn_fill_pressure_ghosts(flow);
    AdvanceVelocity args =
        rn_prepare_force_increment(flow, terms, flow->temperature, flow->model.time, dt);
    args.momentum = rn_get_momentum_equation(flow, terms, dt);
    run_stage(flow, args, flow->velocity, 0, 1, flow->unprojected);
    rn_fill_acceleration_ghosts(flow, flow->unprojected);
    rn_project_stage(flow, (RnProjectionOptions){.dt = dt, .is_initial = true});
    rn_fill_pressure_ghosts(flow);
}

RnStatus rn_initialize_velocity(RnFlow *flow) {
    RN_TRY(rn_tabulate_modes(flow, &flow->initial_waves, &flow->def.initial_stream));
    RN_TRY(rn_tabulate_modes(flow, &flow->forcing_waves, &flow->def.forcing));
    rn_set_initial_value(&flow->model, "u", &flow->def.initial_u);
    rn_set_initial_value(&flow->model, "v", &flow->def.initial_v);
    if (flow->initial_waves.count)
        launch_add_curl(
            flow->model.device, rn_get_face_extent(flow),
            &(AddCurl){.velocity = flow->velocity, .curl = rn_compute_curl(flow, false, 0, 1)});
    rn_convert_cut_faces(flow, CONVERT_TO_MEANS, RN_BOTH_COMPONENTS, 0);
    rn_project_velocity(flow);
    rn_get_flow_host_state(flow)->last_dt = rn_get_nominal_time_step(flow);
    rn_update_boundary_pressures(flow, 0);
    rn_solve_initial_pressure(flow, rn_get_flow_host_state(flow)->last_dt);
    return RN_OK;
}
