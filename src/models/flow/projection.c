// The pressure projection: a direct FFT solve without solids, multigrid-preconditioned conjugate
// gradients with them.
#include "models/flow/flow.h"

#include <math.h>

#include "bodies/coupling.h"
#include "grid/fields.h"
#include "models/flow/projection_kernels.h"
#include "models/flow/solids/solids_kernels.h"

void rn_reserve_flow_multigrid(RnFlow *flow) {
    const RnExtent faces = rn_get_free_face_extent(flow);
    flow->has_multigrid = true;
    rn_reserve_multigrid(&flow->multigrid, (int[2]){faces.x, faces.y}, flow->grid.spacing,
                         flow->periodic_axes, &flow->model.storage);
}

bool rn_uses_fft_solver(const RnFlow *flow) {
    return flow->has_fft_solver && flow->model.body_count == 0;
}

bool rn_projects_twice(const RnFlow *flow) {
    return rn_is_fully_periodic(flow) && rn_uses_fft_solver(flow);
}

RnExtent rn_begin_linear_system(RnFlow *flow, RnExtent unknowns) {
    flow->has_pressure_matrix = false;
    rn_resize_multigrid(&flow->multigrid, (int[2]){unknowns.x, unknowns.y});
    return (RnExtent){.x = unknowns.x + !(flow->periodic_axes & PERIODIC_X),
                      .y = unknowns.y + !(flow->periodic_axes & PERIODIC_Y)};
}

RnPcgOptions rn_get_flow_solve_criteria(RnFlow *flow, RnFlowSolveKind kind) {
    return (RnPcgOptions){.results = flow->model.reduction.results,
                          .scale_slot = RN_SLOT_MAX_SPEED,
                          .iterations_slot = -1,
                          .error_flag = flow->model.error_flag,
                          .step_tag = rn_get_step_tag(&flow->model),
                          .kind = (int)kind};
}

static void assemble_pressure_matrix(RnFlow *flow) {
    const RnExtent faces = rn_begin_linear_system(flow, rn_get_field_extent(flow->pressure));
    const Walls walls = rn_get_walls(flow);
    AssemblePressure args = {.sdf = walls.sdf,
                             .matrix = flow->multigrid.matrix,
                             .weights = {flow->spacing_ratio[0] * flow->spacing_ratio[0],
                                         flow->spacing_ratio[1] * flow->spacing_ratio[1]},
                             .has_solids = walls.is_present};
    for (int side = 0; side < 4; side++)
        args.side_weights[side] =
            rn_is_open_side(flow, side) ? 2 : (float)rn_is_periodic_axis(flow, side / 2);
    launch_assemble_pressure(flow->model.device, faces, &args);
    rn_build_multigrid_levels(&flow->multigrid, false);
    flow->has_pressure_matrix = true;
}

// A step's potential changes slowly, so the last one is a good initial guess: it saves up to one
// iteration. Its constant in a sealed region is undetermined, and must decay.
static constexpr double GUESS_RETENTION = 0.98;

// The potential of a smooth flow is proportional to dt^2. That of a much shorter step is mostly
// the residual of the step before it.
static float compute_guess_factor(RnProjectionOptions options) {
    const double ratio = options.dt / options.previous_dt;
    return ratio < 2 ? (float)(GUESS_RETENTION * ratio * ratio) : 0;
}

static void solve_by_multigrid(RnFlow *flow, RnProjectionOptions options, bool has_guess) {
    const bool is_in_step = options.dt > 0 && !options.is_initial;
    RnModel *model = &flow->model;
    if (!flow->has_pressure_matrix)
        assemble_pressure_matrix(flow);
    const RnReduction speed = rn_begin_maximum_reduction(flow, 2);
    launch_compute_projection_rhs(
        model->device, speed.extent,
        &(ComputeProjectionRhs){.velocity = flow->unprojected,
                                .matrix = flow->multigrid.matrix,
                                .previous_potential = flow->stored_potential,
                                .rhs = flow->multigrid.rhs,
                                .guess = rn_get_channel(flow->stage, 0),
                                .solid_nodes = rn_get_walls(flow).solid_nodes,
                                .weight_x = flow->spacing_ratio[0],
                                .weight_y = flow->spacing_ratio[1],
                                .guess_factor = has_guess ? compute_guess_factor(options) : 0,
                                .has_guess = has_guess,
                                .partials = speed.partials});
    rn_all_reduce(&model->reduction, &speed, RN_SLOT_MAX_SPEED);
    rn_balance_sealed_regions(flow);

    // Even a small residual is reduced, or its smooth part would accumulate into pressure jumps.
    RnPcgOptions criteria = rn_get_flow_solve_criteria(flow, is_in_step ? RN_SOLVE_STEP_PRESSURE
                                                                        : RN_SOLVE_EDIT_PRESSURE);
    criteria.relative_tolerance = 0.5f;
    // A solve from a guess ends nearer its threshold, so half the tolerance gives the same
    // accuracy.
    criteria.absolute_tolerance = (float)((has_guess ? 0.5 : 1) * flow->def.pressure_tolerance);
    criteria.min_absolute_tolerance = 2e-7f;
    criteria.has_initial_guess = has_guess;
    criteria.iterations_slot = RN_SLOT_ITERATIONS;
    criteria.computes_mean = !rn_has_open_side(flow);
    if (options.is_coupled)
        criteria.term = rn_get_coupling_term(&model->bodies);
    rn_solve_multigrid(&flow->multigrid, &criteria);
}

// The factor from potential to pressure. Wall drag reduces an implicit step's response to pressure.
// A wall-normal gradient meets no drag, so in a closed domain more than half of the drag term would
// overshoot. In a very short step the potential is mostly rounding error, so the update is
// under-relaxed.
static float compute_potential_scale(const RnFlow *flow, RnProjectionOptions options) {
    const double dt =
        options.is_initial ? options.dt : fmax(options.dt, 0.01 * flow->model.nominal_step);
    const double drag = (rn_has_open_side(flow) ? 1 : 0.5) *
                        rn_estimate_wall_drag(flow, options.implicit_viscosity);
    return options.dt > 0 ? (float)(flow->def.density * flow->min_spacing * (1 / dt + drag)) : 0;
}

// At an open corner a pressure causes over four times the divergence that it does between walls, so
// the full rotational term would overshoot (Guermond, Minev and Shen 2005).
static float compute_rotational_scale(const RnFlow *flow, RnProjectionOptions options) {
    const double fraction = rn_has_open_side(flow) ? 1.0 / 3 : 1;
    return (float)(fraction * flow->def.density * options.implicit_viscosity / flow->min_spacing);
}

void rn_project_stage(RnFlow *flow, RnProjectionOptions options) {
    const bool is_direct = rn_uses_fft_solver(flow),
               has_pressure = rn_get_flow_host_state(flow)->terms.pressure;
    const Walls walls = rn_get_walls(flow);
    // Faces are updated in place unless they need their neighbours, which saves memory traffic.
    const bool in_place = options.fused_viscosity == 0 && options.implicit_viscosity == 0;
    const bool has_guess = has_pressure && in_place && options.previous_dt > 0 &&
                           walls.is_present && !walls.is_moving && flow->has_potential;
    rn_begin_phase(&flow->model, "pressure_solve");
    if (!has_pressure)
        rn_rescale_field(flow->model.device,
                         is_direct ? rn_get_potential(flow) : flow->multigrid.solution, 0, 0);
    else if (is_direct)
        rn_solve_poisson(&flow->poisson, flow->unprojected,
                         options.fused_viscosity / (flow->min_spacing * flow->min_spacing),
                         rn_get_potential(flow));
    else
        solve_by_multigrid(flow, options, has_guess);
    rn_begin_phase(&flow->model, "pressure");
    // The rotational form takes the divergence that the viscous step has seen.
    if (options.is_coupled && options.implicit_viscosity > 0)
        rn_restore_predicted_walls(flow);
    if (in_place)
        rn_swap_fields(&flow->unprojected, &flow->stage);
    launch_subtract_gradient(
        flow->model.device, rn_get_free_face_extent(flow),
        &(SubtractGradient){
            .unprojected = flow->unprojected,
            .solution = is_direct ? flow->placeholder : flow->multigrid.solution,
            .sdf = walls.sdf,
            .velocity = flow->stage,
            .pressure = walls.is_present ? rn_get_pressure_and_potential(flow) : flow->pressure,
            .error_flag = flow->model.error_flag,
            .solver_state = is_direct ? flow->placeholder.data : flow->multigrid.pcg.scalars,
            .solid_nodes = walls.solid_nodes,
            .has_solids = walls.is_present,
            .is_direct = is_direct,
            .has_guess = has_guess,
            .step_tag = rn_get_step_tag(&flow->model),
            .in_place = in_place,
            .weight_x = flow->spacing_ratio[0],
            .weight_y = flow->spacing_ratio[1],
            .diffusion_x = rn_divide_by_spacing_squared(flow, 0, options.fused_viscosity),
            .diffusion_y = rn_divide_by_spacing_squared(flow, 1, options.fused_viscosity),
            .potential_scale = has_pressure ? compute_potential_scale(flow, options) : 0,
            .rotational_scale = has_pressure ? compute_rotational_scale(flow, options) : 0});
}

// The second pass removes the divergence left by rounding the first potential to f32.
void rn_project_velocity(RnFlow *flow) {
    rn_get_flow_host_state(flow)->needs_projection = false;
    rn_convert_cut_faces(flow, CONVERT_CLAMP_SPEED, RN_BOTH_COMPONENTS, 1e30);
    for (int pass = 0; pass < 2; pass++) {
        rn_fill_velocity_ghosts(flow, flow->velocity, flow->model.time);
        rn_swap_fields(&flow->velocity, &flow->unprojected);
        rn_project_stage(flow, (RnProjectionOptions){0});
        rn_swap_fields(&flow->velocity, &flow->stage);
    }
    rn_fill_velocity_and_pressure_ghosts(flow, flow->model.time);
}
