// The exchange of momentum between the fluid and the dynamic bodies.
//
// The force on a body is the momentum that the faces around it have lost in the predictor, beyond
// what the fluxes across the edge of that region explain. It is therefore exact whatever the cut
// cells do. The pressure increment then acts on the fluid and the bodies in one solve.
//
// The predictor takes a body's velocity as given, so the viscous force would be explicit, and
// unstable for a light body. Instead the walls move at an extrapolated velocity, and the body
// takes the force's response to the error of that guess implicitly, as a mass K:
//     (mass + K) change = impulse + previous K * previous change
// The added terms are of second order in dt, and cancel from one step to the next.
//
// In a step that is long against viscous diffusion, the pressure in a narrow gap lags by many
// steps, and the extrapolation would make a body oscillate. It then fades out, and K grows: the
// body relaxes towards its quasi-steady velocity.
#include "models/flow/flow.h"

#include <math.h>

#include "bodies/coupling.h"
#include "core/table.h"
#include "models/flow/dynamics/exchange_kernels.h"

// K must be at least the mass of fluid that a wall drags along in one step. That layer is about
// sqrt(viscosity dt) thick, or less if it is within the cut cells. In Stokes flow K must instead
// bound dt times the drag coefficient, which is 4 pi times the viscosity for a spinning circle.
static constexpr double LAYER_FACTOR = 2.5;
static constexpr double CUT_CELL_FACTOR = 8;
static constexpr double STOKES_FACTOR = 16;
static constexpr double GAP_FACTOR = 3; // for a perimeter that lies along a wall

// The largest diffusion number at which the extrapolation is stable in a gap, and the same for each
// cell of a small body's area.
static constexpr double MAX_DIFFUSION = 4;
static constexpr double MAX_DIFFUSION_PER_CELL = 0.05;

static double get_diffusion_number(const RnFlow *flow, double dt) {
    return rn_get_active_viscosity(flow) * dt / (flow->min_spacing * flow->min_spacing);
}

double rn_get_min_coupling_rate(const RnFlow *flow) {
    const double cell_count =
        flow->dynamics.scales.min_area / (flow->min_spacing * flow->min_spacing);
    return get_diffusion_number(flow, 1) /
           fmin(fmax(MAX_DIFFUSION_PER_CELL * cell_count, 1), MAX_DIFFUSION);
}

// From 0, for a step of second order, to 1 for relaxation. A lone body without walls has no gap.
static double get_relaxation(const RnFlow *flow, double dt) {
    if (flow->model.body_count == 1 && rn_is_fully_periodic(flow))
        return 0;
    return fmin(fmax(dt * rn_get_min_coupling_rate(flow) - 1, 0), 1);
}

static ViscousMass estimate_viscous_mass(const RnFlow *flow, double dt, double weight) {
    const double diffusion = get_diffusion_number(flow, dt);
    const double layer = fmin(CUT_CELL_FACTOR * diffusion, LAYER_FACTOR * sqrt(diffusion)),
                 gap = GAP_FACTOR * diffusion * get_relaxation(flow, dt);
    return (ViscousMass){.per_length = (float)(weight * (layer + gap)),
                         .per_body = (float)(weight * STOKES_FACTOR * diffusion)};
}

// The viscous fluxes belong to the midpoint of the step. The change in a much shorter step is
// mostly noise, and must not be amplified.
float rn_get_prediction_factor(const RnFlow *flow) {
    const double dt = rn_get_flow_host_state(flow)->last_dt,
                 previous_dt = flow->dynamics.previous_dt;
    return (float)(0.5 * fmin(dt / previous_dt, 1) *
                   (1 - get_relaxation(flow, fmax(dt, previous_dt))));
}

void rn_move_dynamic_solids(RnFlow *flow, double dt) {
    RnBodySet *bodies = &flow->model.bodies;
    rn_flush_body_states(bodies);
    launch_correct_poses(flow->model.device, rn_get_body_lane_extent(bodies->count),
                         &(CorrectPoses){.table = bodies->table, .body_count = bodies->count});
    rn_integrate_body_poses(bodies, dt);
}

void rn_begin_momentum_balance(RnFlow *flow) {
    if (rn_has_dynamic_bodies(flow))
        launch_copy_faces(flow->model.device, rn_get_face_extent(flow),
                          &(CopyFaces){.velocity = flow->velocity, .copy = flow->dynamics.deficit});
}

static void compute_loads(RnFlow *flow, const MomentumEquation *momentum, PressureForce force,
                          double dt) {
    const RnBodySet *bodies = &flow->model.bodies;
    const RnTerms terms = rn_get_flow_host_state(flow)->terms;
    const double previous_dt = flow->dynamics.previous_dt;
    ComputeBodyLoads args = {
        .momentum = *momentum,
        .deficit = flow->dynamics.deficit,
        .pressure_force = force,
        .shapes = flow->dynamics.shapes,
        .table = bodies->table,
        .grid = rn_get_body_grid(flow),
        .viscous_mass = estimate_viscous_mass(flow, dt, 1),
        .previous_viscous_mass = estimate_viscous_mass(
            flow, previous_dt, 1 - get_relaxation(flow, fmax(dt, previous_dt))),
        .prediction = rn_get_prediction_factor(flow),
        .includes_advection = rn_is_conservative(flow) || !terms.convection,
        .gravity = {(float)(flow->def.gravity[0] / flow->min_spacing),
                    (float)(flow->def.gravity[1] / flow->min_spacing)},
        .dt = (float)dt,
        .inverse_unit = (float)(1 / flow->min_spacing),
        .cell_volume = 1 / (flow->spacing_ratio[0] * flow->spacing_ratio[1])};
    for (int side = 0; side < 4; side++)
        args.side_weights[side] =
            rn_is_open_side(flow, side) ? 0.5f : (float)rn_is_periodic_axis(flow, side / 2);
    for (int axis = 0; axis < 2 && terms.force; axis++)
        args.acceleration[axis] =
            (float)(rn_interpolate_table(&flow->def.body_force[axis], flow->model.time + dt / 2) /
                    flow->min_spacing);
    launch_compute_body_loads(flow->model.device,
                              rn_get_body_workgroup_extent(bodies, LOAD_SUM_COUNT), &args);
}

void rn_load_dynamic_solids(RnFlow *flow, const AdvanceVelocity *step, Field stage,
                            bool is_implicit, double dt) {
    RnDevice *device = flow->model.device;
    MomentumEquation momentum = step->momentum;
    momentum.velocity = stage;
    rn_begin_phase(&flow->model, "bodies");
    if (is_implicit) {
        launch_blend_implicit_stages(device, rn_get_free_face_extent(flow),
                                     &(BlendImplicitStages){.start = flow->velocity,
                                                            .end = flow->unprojected,
                                                            .middle = stage,
                                                            .gamma = (float)RN_ROSENBROCK_GAMMA});
        rn_fill_velocity_ghosts(flow, stage, flow->model.time + dt / 2);
        momentum.coefficients.max_stiffness = RN_UNLIMITED_STIFFNESS;
    }
    launch_measure_momentum_deficit(
        device, rn_get_free_face_extent(flow),
        &(MeasureMomentumDeficit){.momentum = momentum,
                                  .predicted = flow->unprojected,
                                  .increment = step->increment,
                                  .deficit = flow->dynamics.deficit,
                                  .pressure_force = step->pressure_force,
                                  .is_pressure_only = step->is_pressure_only});
    compute_loads(flow, &momentum, step->pressure_force, dt);
}

void rn_couple_dynamic_solids(RnFlow *flow, double dt) {
    RnModel *model = &flow->model;
    rn_begin_phase(model, "bodies");
    rn_accelerate_bodies(&model->bodies, dt, model->error_flag, rn_get_step_tag(model));
    launch_build_coupling_rows(model->device, rn_get_body_workgroup_extent(&model->bodies, 1),
                               &(BuildCouplingRows){.sdf = flow->solids.sdf,
                                                    .bodies = rn_get_coupled_bodies(&model->bodies),
                                                    .grid = rn_get_body_grid(flow),
                                                    .cells = {flow->grid.nx, flow->grid.ny},
                                                    .pitch = flow->multigrid.rhs.pitch});
    rn_publish_dynamic_solids(flow, BODY_VELOCITY, 0);
    rn_update_wall_velocity(flow, flow->unprojected);
}

void rn_restore_predicted_walls(RnFlow *flow) {
    rn_publish_dynamic_solids(flow, BODY_DRIFT_VELOCITY, rn_get_prediction_factor(flow));
    rn_update_wall_velocity(flow, flow->unprojected);
}

static void store_velocity_changes(RnFlow *flow, bool follows_contacts, double dt) {
    const RnBodySet *bodies = &flow->model.bodies;
    launch_store_velocity_changes(flow->model.device, rn_get_body_lane_extent(bodies->count),
                                  &(StoreVelocityChanges){.table = bodies->table,
                                                          .body_count = bodies->count,
                                                          .follows_contacts = follows_contacts,
                                                          .dt = (float)dt});
}

// The divergence that a contact leaves is removed by the next step's solve, which so also gives the
// contact the added mass.
void rn_finish_dynamic_solids(RnFlow *flow, Field velocity, double dt) {
    RnModel *model = &flow->model;
    RnBodySet *bodies = &model->bodies;
    rn_begin_phase(model, "bodies");
    rn_apply_body_pressure(bodies, flow->multigrid.solution, dt);
    store_velocity_changes(flow, false, dt);
    rn_begin_phase(model, "contacts");
    rn_resolve_contacts(bodies, fmax(dt, model->nominal_step));
    rn_begin_phase(model, "bodies");
    store_velocity_changes(flow, true, dt);
    rn_publish_dynamic_solids(flow, BODY_VELOCITY, 0);
    rn_update_wall_velocity(flow, velocity);
    rn_fill_zero_gradient_ghosts(flow, flow->solids.motion);
}
