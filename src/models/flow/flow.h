// Internal state and functions of the 2D incompressible flow model.
#pragma once

#include "grid/fields.h"
#include "models/flow/backflow_kernels.h"
#include "models/flow/dynamics/dynamics.h"
#include "models/flow/forces_kernels.h"
#include "models/flow/momentum_kernels.h"
#include "models/flow/solids/solids.h"
#include "models/flow/tracers.h"
#include "models/model.h"
#include "solvers/fft/poisson.h"
#include "solvers/multigrid/multigrid.h"

extern const RnModelType rn_flow_type;

// Independent random streams derived from the seed.
enum {
    RN_SEED_INITIAL,
    RN_SEED_FORCING,
    RN_SEED_DRIFT,
    RN_SEED_BANDS,
    RN_SEED_TRACERS,
    RN_SEED_LEAVES
};

// Reduction result slots whose values persist from one launch to a later one.
enum {
    RN_SLOT_BOUNDARY_FLUXES = RN_RESULT_SLOT_COUNT - 3 - 4 * SIDE_SUM_COUNT,
    RN_SLOT_MAX_SPEED = RN_RESULT_SLOT_COUNT - 3,
    RN_SLOT_MAX_DIVERGENCE,
    RN_SLOT_ITERATIONS
};

// Host state, which checkpoints store. The bodies follow it in the same allocation.
typedef struct RnFlowHostState {
    int64_t needs_projection;                 // the velocity was edited after the last projection
    double disturbance_time;                  // s: time of the start or of the last edit
    double last_dt;                           // s
    double side_pressures[4];                 // Pa: the boundary values in the stored pressure
    double pressure_datum, temperature_datum; // the fields store values relative to these
    double temperature_range[2];              // of all prescribed temperatures
    uint64_t definition_solids_hash;          // hash of the bodies in the definition
    int32_t body_count;
    RnTerms terms, definition_terms;
    uint8_t needs_pressure_update; // the terms changed after the last pressure solve
    uint8_t padding;
} RnFlowHostState;

// Kinds of linear solve. Each predicts its iteration count from the previous solve of its kind.
typedef enum RnFlowSolveKind {
    RN_SOLVE_STEP_PRESSURE,
    RN_SOLVE_EDIT_PRESSURE,
    RN_SOLVE_VISCOUS,
    RN_SOLVE_HEAT,
} RnFlowSolveKind;

// A table with rows that drives the flow, and its maximum minus its minimum.
typedef struct RnForcingTable {
    RnTable table;
    double span;
} RnForcingTable;

// Four for each side, and two for each wind and for the body force.
enum { RN_MAX_FORCING_TABLES = 4 * 4 + 2 * (RN_MAX_WINDS + 1) };

enum { RN_UNKNOWN_COUNT = 3 }; // of implicit diffusion: u, v and the temperature

struct RnFlow {
    RnModel model;
    RnFlowDef def; // its shapes and arrays are valid only until `initialize` returns
    RnGrid grid;
    int periodic_axes;
    double min_spacing;     // m: the length unit of differences, so that no scale overflows f32
    float spacing_ratio[2]; // min_spacing / spacing
    // Upper bounds for each axis, in m/s and m/s2.
    double max_boundary_speed[2], max_acceleration[2];
    RnForcingTable forcing_tables[RN_MAX_FORCING_TABLES];
    int forcing_table_count;

    Field velocity, pressure;
    // Work buffers of the velocity step. scratch.h lists their contents at other times.
    Field increment;          // velocity change in a step due to forces and the previous pressure
    Field stage, unprojected; // the output and the input of a projection
    Field derived;            // view of the first channel of `stage`
    Field placeholder;        // bound in place of a field that a kernel does not read
    Array profiles;           // for each side: the inflow profile, then the flux of moving solids
    float *host_profiles;     // host copy of `profiles`
    double open_length[4];    // unblocked length of each side, in faces
    Waves initial_waves, forcing_waves;

    bool has_fft_solver, has_multigrid, may_be_implicit;
    bool has_potential; // see rn_get_potential
    RnPoisson poisson;
    RnPoisson diffusion_solvers[RN_UNKNOWN_COUNT]; // direct, for the unknowns whose `device` is set
    // The view of the potential in snapshots, which is the one row of `absent_potential` if it is
    // not state.
    Field stored_potential, absent_potential;
    RnMultigrid multigrid;
    bool has_pressure_matrix;

    RnFlowSolids solids;
    RnFlowDynamics dynamics;
    bool has_heat;
    Field temperature;
    Field dye, predicted_dye, next_dye, dye_mask;
    Waves dye_bands;
    RnTracers tracers, leaves;
};

static inline RnFlowHostState *rn_get_flow_host_state(const RnFlow *flow) {
    return flow->model.host_state;
}

static inline RnFlowSolid *rn_get_first_solid(const RnFlow *flow) {
    return (RnFlowSolid *)(rn_get_flow_host_state(flow) + 1);
}

static inline RnFlowSolid *rn_get_solid(const RnFlow *flow, int index) {
    return (RnFlowSolid *)flow->solids.items[index];
}

static inline bool rn_has_dynamic_bodies(const RnFlow *flow) {
    return flow->model.bodies.count > 0;
}

// The result of a direct solve. With static solids it is state instead: the potential of the last
// step, from which the next solve starts. It shares the pressure's array, so that one binding has
// both. A flow that is defined with moving solids has none.
static inline Field rn_get_potential(const RnFlow *flow) {
    return rn_get_channel(flow->pressure, 1);
}

static inline Field rn_get_pressure_and_potential(const RnFlow *flow) {
    Field both = flow->pressure;
    both.channels += flow->has_potential;
    return both;
}

static inline bool rn_has_dye(const RnFlow *flow) {
    return flow->def.dye.cells[0] > 0;
}

static inline bool rn_is_conservative(const RnFlow *flow) {
    return flow->def.advection == RN_ADVECTION_CONSERVATIVE;
}

static inline bool rn_is_periodic_axis(const RnFlow *flow, int axis) {
    return flow->periodic_axes >> axis & 1;
}

static inline bool rn_is_fully_periodic(const RnFlow *flow) {
    return flow->periodic_axes == (PERIODIC_X | PERIODIC_Y);
}

static inline bool rn_is_open_side(const RnFlow *flow, int side) {
    const RnBoundaryType type = flow->def.boundary[side].type;
    return type == RN_BOUNDARY_OPEN || type == RN_BOUNDARY_PRESSURE;
}

static inline bool rn_has_open_side(const RnFlow *flow) {
    return rn_is_open_side(flow, 0) || rn_is_open_side(flow, 1) || rn_is_open_side(flow, 2) ||
           rn_is_open_side(flow, 3);
}

// The launch extent of the faces whose velocity is an unknown.
static inline RnExtent rn_get_free_face_extent(const RnFlow *flow) {
    return (RnExtent){.x = flow->grid.nx + rn_is_open_side(flow, RN_X_MAX),
                      .y = flow->grid.ny + rn_is_open_side(flow, RN_Y_MAX)};
}

// The launch extent of all faces, including those that a boundary condition prescribes.
static inline RnExtent rn_get_face_extent(const RnFlow *flow) {
    return (RnExtent){.x = flow->grid.nx + !(flow->periodic_axes & PERIODIC_X),
                      .y = flow->grid.ny + !(flow->periodic_axes & PERIODIC_Y)};
}

static inline float rn_divide_by_spacing(const RnFlow *flow, int axis, double value) {
    return (float)(value / flow->grid.spacing[axis]);
}

static inline float rn_divide_by_spacing_squared(const RnFlow *flow, int axis, double value) {
    return rn_divide_by_spacing(flow, axis, value / flow->grid.spacing[axis]);
}

static inline void rn_swap_fields(Field *a, Field *b) {
    const Field old_a = *a;
    *a = *b;
    *b = old_a;
}

// keys.c and validate.c
extern const RnKeys rn_flow_keys, rn_solid_keys, rn_motion_keys;
extern const char *const rn_flow_boundary_names[]; // by RnBoundaryType
[[nodiscard]] RnStatus rn_validate_flow_def(const RnFlow *flow);
[[nodiscard]] RnStatus rn_validate_flow_solid(const RnFlow *flow, const char *key,
                                              const RnSolid *solid);

// host_state.c
[[nodiscard]] RnStatus rn_create_flow_host_state(RnFlow *flow);
void rn_replace_flow_host_state(RnFlow *flow, RnFlowHostState *host_state, size_t size);
extern const RnHostStateCodec rn_flow_codec;
void rn_update_stored_potential(RnFlow *flow);
void rn_set_terms(RnFlow *flow, RnTerms terms);
void rn_mark_disturbed(RnFlow *flow);
void rn_mark_velocity_edited(RnFlow *flow);

// tables.c. Replaces the lists and tables of `def` with copies.
[[nodiscard]] RnStatus rn_copy_flow_tables(RnFlow *flow);

// stream_function.c
[[nodiscard]] RnStatus rn_tabulate_modes(RnFlow *flow, const Waves *waves, const RnModes *modes);
// The curl of the forcing or of the initial stream function at `time`, multiplied by `scale`.
Curl rn_compute_curl(const RnFlow *flow, bool is_forcing, double time, double scale);
// Writes an upper bound on the magnitude of each velocity component of the modes.
void rn_bound_mode_velocity(const RnFlow *flow, const RnModes *modes, double max_velocity[2]);

// boundary_profiles.c
[[nodiscard]] RnStatus rn_reserve_boundary_profiles(RnFlow *flow);
int rn_get_profile_stride(const RnFlow *flow);
void rn_update_boundary_profiles(RnFlow *flow);
// Writes one `profile` value for each face of the side. Returns the unblocked length in faces.
double rn_compute_inflow_profile(const RnFlow *flow, const RnRaster *raster, int side,
                                 float *profile);

// boundary.c
bool rn_has_quadratic_closure(const RnFlow *flow, int side);
bool rn_has_no_slip_condition(const RnFlow *flow, int side); // prescribes the tangential velocity
double rn_estimate_wall_drag(const RnFlow *flow, double viscosity);
void rn_fill_velocity_ghosts(RnFlow *flow, Field velocity, double time);
void rn_fill_acceleration_ghosts(RnFlow *flow, Field acceleration); // for steady boundaries
void rn_fill_pressure_ghosts(RnFlow *flow);
void rn_fill_velocity_and_pressure_ghosts(RnFlow *flow, double time); // in one launch
void rn_fill_temperature_ghosts(RnFlow *flow, Field temperature, double time);
void rn_fill_advected_temperature_ghosts(RnFlow *flow, Field temperature);
void rn_fill_dye_ghosts(RnFlow *flow, Field dye);
void rn_fill_zero_gradient_ghosts(RnFlow *flow, Field field);
void rn_fill_state_ghosts(RnFlow *flow, double time);

// forces.c
Forces rn_evaluate_forces(const RnFlow *flow, RnTerms terms, double time, double dt);
bool rn_has_body_forces(const RnFlow *flow, RnTerms terms, double time, double dt);
void rn_compute_force_increment(RnFlow *flow, RnTerms terms, Field temperature, double time,
                                double dt, Field increment);
// Returns stage arguments in which only the members for the force increment are set.
AdvanceVelocity rn_prepare_force_increment(RnFlow *flow, RnTerms terms, Field temperature,
                                           double time, double dt);
void rn_update_boundary_pressures(RnFlow *flow, double time);

// backflow.c
void rn_measure_boundary_fluxes(RnFlow *flow);
void rn_add_backflow_increment(RnFlow *flow, double dt, Field increment);
// The same force, through the ghost cells of the pressure, until they are next filled.
void rn_add_backflow_pressure(RnFlow *flow, double dt);

// projection.c
typedef struct RnProjectionOptions {
    double dt;              // s; 0 leaves the pressure unchanged
    double fused_viscosity; // viscosity * dt of an explicit step fused into the periodic FFT solve
    double implicit_viscosity;
    double previous_dt; // s, of the step that left the potential; 0 outside a step
    bool is_coupled;    // the dynamic solids are unknowns too
    bool is_initial;    // `unprojected` is a velocity increment, which yields the initial pressure
} RnProjectionOptions;

void rn_reserve_flow_multigrid(RnFlow *flow);
bool rn_uses_fft_solver(const RnFlow *flow);
bool rn_projects_twice(const RnFlow *flow);
RnExtent rn_begin_linear_system(RnFlow *flow, RnExtent unknowns); // returns the matrix extent
RnPcgOptions rn_get_flow_solve_criteria(RnFlow *flow, RnFlowSolveKind kind);
void rn_project_stage(RnFlow *flow, RnProjectionOptions options); // from `unprojected` to `stage`
void rn_project_velocity(RnFlow *flow);

// momentum.c
double rn_get_active_viscosity(const RnFlow *flow); // 0 if its term is disabled
StepCoefficients rn_compute_transport_coefficients(const RnFlow *flow, double convection_dt,
                                                   double diffusivity, double dt);
MomentumEquation rn_get_momentum_equation(const RnFlow *flow, RnTerms terms, double dt);
void rn_solve_initial_pressure(RnFlow *flow, double dt);
[[nodiscard]] RnStatus rn_initialize_velocity(RnFlow *flow);

// The predictor writes `unprojected`, and returns the options that the corrector needs.
RnProjectionOptions rn_predict_velocity(RnFlow *flow, double dt);
void rn_correct_velocity(RnFlow *flow, RnProjectionOptions projection);
Field rn_rewind_convection(RnFlow *flow, double dt); // by half a step, into `stage`
[[nodiscard]] RnStatus rn_write_velocity(RnModel *model, const RnModelField *field,
                                         const float *values);

// implicit_diffusion.c
typedef struct RnImplicitStage {
    bool is_heat;
    double diffusivity, dt;
    Field start, middle, change, result;
} RnImplicitStage;

static constexpr double RN_ROSENBROCK_GAMMA = 0.29289321881345248; // 1 - 1 / sqrt(2)
void rn_reserve_diffusion_solvers(RnFlow *flow);
[[nodiscard]] RnStatus rn_upload_diffusion_tables(RnFlow *flow);
void rn_solve_implicit_stage(RnFlow *flow, const RnImplicitStage *stage);

static constexpr float RN_UNLIMITED_STIFFNESS = 1e30f;

// semi_lagrangian.c
void rn_advect_flow_velocity(RnFlow *flow, double dt);
void rn_advect_temperature(RnFlow *flow, double dt);
void rn_advance_periodic_velocity(RnFlow *flow, double dt);

// heat.c
bool rn_requires_temperature(const RnFlowDef *def);
void rn_set_temperature_range(RnFlow *flow, double low, double high);
void rn_extend_temperature_range(RnFlow *flow); // to those of the boundaries and solids
void rn_set_temperature(RnFlow *flow, const RnFieldValue *value);
[[nodiscard]] RnStatus rn_write_temperature(RnModel *model, const RnModelField *field,
                                            const float *values);
void rn_impose_solid_temperatures(RnFlow *flow);
Field rn_predict_temperature(RnFlow *flow, double dt); // at the midpoint of the step
void rn_step_temperature(RnFlow *flow, double dt);
double rn_get_heat_flux_scale(const RnFlow *flow);
void rn_measure_heat(RnFlow *flow, int first_slot);
void rn_measure_solid_heat_fluxes(RnFlow *flow);

// dye.c
[[nodiscard]] RnStatus rn_initialize_dye(RnFlow *flow);
void rn_step_dye(RnFlow *flow, double dt);

// brush.c
Brush rn_make_flow_brush(const RnFlow *flow, Field field, const double position[2], double radius);
double rn_get_shorter_side_length(const RnFlow *flow);
[[nodiscard]] RnStatus rn_apply_flow_stroke(RnModel *model, const RnStroke *stroke);

// speed_bounds.c
void rn_compute_forcing_bounds(RnFlow *flow);

// stability.c
bool rn_may_be_implicit(const RnFlow *flow);
[[nodiscard]] RnStatus rn_validate_flow_step(const RnFlow *flow, const double solid_speeds[2]);
bool rn_is_implicit(const RnFlow *flow, double diffusivity, double dt);
float rn_get_max_stiffness(const RnFlow *flow, double diffusivity, double dt);

// time_step.c
double rn_compute_flow_time_step(const RnModel *model, double cfl_speed);
double rn_get_nominal_time_step(const RnFlow *flow);

// describe.c
void rn_describe_flow(const RnModel *model, RnPlan *plan);

// fields.c
void rn_register_flow_fields(RnFlow *flow);
void rn_sample_flow_field(RnModel *model, const RnModelField *field, const SampleField *sampling,
                          RnExtent extent);

// diagnostics.c
struct StaggeredVelocity rn_get_staggered_velocity(const RnFlow *flow); // see diagnostics_kernels.h
RnReduction rn_begin_maximum_reduction(const RnFlow *flow, int maximum_count); // over the cells
void rn_reduce_flow_cfl_speed(RnModel *model);
void rn_measure_flow(RnModel *model);
void rn_compute_flow_diagnostics(const RnModel *model, const void *host_state, const float *totals,
                                 RnDiagnostics *diagnostics);
