#include "models/liquid/viscosity/viscosity.h"

#include <math.h>

#include "grid/fields.h"
#include "models/liquid/bodies/dynamics.h"
#include "models/liquid/forces.h"
#include "models/liquid/inlets.h"
#include "models/liquid/pressure.h"
#include "models/liquid/time_step.h"
#include "models/liquid/viscosity/viscosity_kernels.h"

// Beyond these, f32 cannot represent the inertia beside the stress, or the reverse.
static constexpr double MIN_DIFFUSION_NUMBER = 1e-12;
static constexpr double MAX_DIFFUSION_NUMBER = 1e6;

// Below this diffusion number, the surface and the pressure are those of an inviscid liquid.
static constexpr double MIN_STOKES_DIFFUSION = 0.1;

// This much above it, the stress and the inertia of a face at the surface are about equal.
static constexpr double SURFACE_DIFFUSION = 0.25;

// A thin liquid diffuses once in up to this many steps, while their diffusion number stays below
// the second value.
static constexpr int MAX_DIFFUSION_INTERVAL = 16;
static constexpr double MAX_DEFERRED_DIFFUSION = 0.01;

// In cells. With it, a nozzle of any size and direction contains faces of each component.
static constexpr double NOZZLE_MARGIN = 0.75;

// Above this, the old pressure fades from the initial guess. The rounding errors of the stresses
// that it causes there would change the momentum of a free body.
static constexpr double MAX_GUESS_DIFFUSION = 1e3;

// The reference step is at most this multiple of the actual one.
static constexpr double MAX_STEP_RATIO = 100;

// For the energy norm of the error, before the last iteration reduces it further: relative to the
// velocity, and the largest and smallest fraction of its initial value.
static constexpr float VELOCITY_TOLERANCE = 1e-3f;
static constexpr float MAX_RELATIVE_TOLERANCE = 0.1f;
static constexpr float MIN_RELATIVE_TOLERANCE = 1e-6f;

static double compute_diffusion_number(const RnLiquid *liquid, double dt) {
    const double h = liquid->max_spacing, aspect = liquid->min_spacing / h;
    return fmin(fmax(liquid->def.kinematic_viscosity * dt / (h * h), MIN_DIFFUSION_NUMBER),
                MAX_DIFFUSION_NUMBER * aspect * aspect);
}

// Surface waves limit the step, and forces act for up to 1.5 steps.
RnStatus rn_reserve_viscosity(RnLiquid *liquid) {
    if (liquid->def.kinematic_viscosity == 0)
        return RN_OK;
    const double max_dt = 1.5 * liquid->max_spacing / liquid->wave_speed;
    return rn_reserve_stress_solver(&liquid->viscosity.solver, &liquid->blocks,
                                    compute_diffusion_number(liquid, max_dt), &liquid->model.arena);
}

static const RnStressLevel *get_finest_level(const RnLiquid *liquid) {
    return liquid->viscosity.solver.levels;
}

// In steps. It is a power of two, so that a change of `dt` skips no step that is due.
static int choose_diffusion_interval(const RnLiquid *liquid, double dt) {
    const double h = liquid->min_spacing,
                 diffusion = liquid->def.kinematic_viscosity * dt / (h * h);
    int interval = 1;
    while (interval < MAX_DIFFUSION_INTERVAL && 2 * interval * diffusion <= MAX_DEFERRED_DIFFUSION)
        interval *= 2;
    return interval;
}

// The weights are those of the longest adaptive step, so that results converge as `dt` shrinks.
void rn_begin_viscous_step(RnLiquid *liquid, double dt) {
    RnLiquidViscosity *viscosity = &liquid->viscosity;
    viscosity->diffusion_number = 0;
    viscosity->stokes_weight = 0;
    if (liquid->def.kinematic_viscosity == 0 || dt == 0)
        return;
    viscosity->diffusion_number = compute_diffusion_number(liquid, dt);
    const double longest_dt = rn_compute_liquid_time_step(&liquid->model, 0);
    const double reference_dt = fmin(fmax(longest_dt, dt), MAX_STEP_RATIO * dt),
                 diffusion = compute_diffusion_number(liquid, reference_dt);
    if (diffusion <= MIN_STOKES_DIFFUSION) {
        const int interval = choose_diffusion_interval(liquid, dt);
        viscosity->diffusion_number *=
            (liquid->model.step_count + 1) % interval && !liquid->model.device->is_dry_run
                ? 0
                : interval;
        return;
    }
    const double ratio = (diffusion - MIN_STOKES_DIFFUSION) / SURFACE_DIFFUSION,
                 inertial_weight = 1 / (1 + ratio * ratio);
    viscosity->stokes_weight = (float)(1 - inertial_weight);
    viscosity->surface_retention = (float)(1 - inertial_weight * dt / reference_dt);
    launch_save_forced_velocity(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(SaveForcedVelocity){.grid = liquid->grid,
                              .velocity = liquid->new_velocity,
                              .vectors = get_finest_level(liquid)->vectors});
}

static void set_faces_in_region(const RnLiquid *liquid, VelocityRegion region, int first_channel) {
    launch_set_region_velocity(
        liquid->model.device, rn_get_box_extent(region.box),
        &(SetRegionVelocity){.grid = liquid->grid,
                             .velocity =
                                 rn_get_channel(get_finest_level(liquid)->vectors, first_channel),
                             .region = region});
}

// The faces in a nozzle have its velocity, and hold the thread that hangs from it.
static void fix_inlet_faces(const RnLiquid *liquid, double time) {
    for (int k = 0; k < liquid->def.inlets.count; k++) {
        const RnInletState inlet = rn_get_inlet_state(liquid, k, time);
        if (!inlet.is_active)
            continue;
        const double h = liquid->max_spacing;
        const RnPosedForm nozzle = rn_make_jet_cylinder(&inlet, 0, -0.8 * h, -0.3 * h);
        VelocityRegion region =
            rn_make_velocity_region(liquid, &nozzle, inlet.velocity, NOZZLE_MARGIN);
        region.round_axis_count = 2;
        set_faces_in_region(liquid, region, STRESS_SOLUTION);
        region.velocity = (Float3){{INLET_FILL, INLET_FILL, INLET_FILL}};
        set_faces_in_region(liquid, region, VISCOUS_FILL);
    }
}

static void assemble_system(RnLiquid *liquid, double time, float gravity_kick) {
    const RnLiquidViscosity *viscosity = &liquid->viscosity;
    const RnStressLevel *level = get_finest_level(liquid);
    launch_assemble_viscous_faces(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(AssembleViscousFaces){
            .grid = liquid->grid,
            .sdf = rn_get_liquid_sdf(liquid),
            .mass = liquid->mass,
            .indicator = liquid->indicator,
            .conductances = liquid->conductances,
            .velocity = liquid->new_velocity,
            .matrix = level->matrix,
            .vectors = level->vectors,
            .has_solids = rn_get_liquid_solids(liquid).is_present,
            .no_slip_sides = rn_get_boundary_mask(liquid, RN_BOUNDARY_WALL),
            .density_per_particle =
                (float)(rn_get_liquid_host_state(liquid)->particle_volume / liquid->cell_volume),
            .inertia = (float)(1 / viscosity->diffusion_number),
            .stokes_weight = viscosity->stokes_weight,
            .max_kick =
                (float)(gravity_kick / (1 + viscosity->diffusion_number / MAX_GUESS_DIFFUSION))});
    if (viscosity->stokes_weight > 0)
        fix_inlet_faces(liquid, time);
    launch_assemble_viscous_stresses(liquid->model.device, rn_get_fine_extent(liquid),
                                     &(AssembleViscousStresses){.grid = liquid->grid,
                                                                .indicator = liquid->indicator,
                                                                .vectors = level->vectors,
                                                                .matrix = level->matrix,
                                                                .velocity = liquid->new_velocity});
}

static ApplyViscosity make_apply_arguments(const RnLiquid *liquid, Field velocity) {
    return (ApplyViscosity){.grid = liquid->grid,
                            .matrix = get_finest_level(liquid)->matrix,
                            .conductances = liquid->conductances,
                            .vectors = get_finest_level(liquid)->vectors,
                            .velocity = velocity,
                            .result = liquid->viscosity.result,
                            .retention = liquid->viscosity.surface_retention};
}

// The initial guess includes gravity, so a free body falls correctly at any tolerance.
void rn_apply_liquid_viscosity(RnLiquid *liquid, double time, double dt) {
    RnLiquidViscosity *viscosity = &liquid->viscosity;
    if (viscosity->diffusion_number == 0)
        return;
    rn_begin_phase(&liquid->model, "viscosity");
    const float gravity_kick = (float)(liquid->gravity * dt);
    assemble_system(liquid, time, gravity_kick);
    RnPcgOptions options = rn_get_liquid_pcg_options(liquid, RN_LIQUID_VISCOSITY);
    options.iterations_slot = RN_LIQUID_SLOT_VISCOUS_ITERATIONS;
    options.absolute_tolerance = VELOCITY_TOLERANCE;
    options.relative_tolerance = MAX_RELATIVE_TOLERANCE;
    options.min_relative_tolerance = MIN_RELATIVE_TOLERANCE;
    const RnStressExtension bodies = rn_get_viscous_bodies(liquid);
    viscosity->result = rn_solve_stress(&viscosity->solver, viscosity->diffusion_number,
                                        gravity_kick, options, bodies.user ? &bodies : nullptr);
    const ApplyViscosity args = make_apply_arguments(liquid, liquid->new_velocity);
    launch_apply_viscous_velocity(liquid->model.device, rn_get_fine_extent(liquid), &args);
    rn_apply_viscous_bodies(liquid);
    rn_begin_phase(&liquid->model, "projection");
}

void rn_add_viscous_pressure(RnLiquid *liquid, double dt) {
    const RnLiquidDef *def = &liquid->def;
    if (liquid->viscosity.stokes_weight == 0)
        return;
    launch_add_viscous_pressure(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(AddViscousPressure){.grid = liquid->grid,
                              .solids = rn_get_liquid_solids(liquid),
                              .stress_matrix = get_finest_level(liquid)->matrix,
                              .rhs = liquid->multigrid.rhs,
                              .pressure = liquid->pressure,
                              .gain = (float)(def->density * liquid->viscosity.diffusion_number *
                                              liquid->max_spacing / dt)});
}

void rn_extend_viscous_velocity(RnLiquid *liquid) {
    if (liquid->viscosity.stokes_weight == 0)
        return;
    const ApplyViscosity args = make_apply_arguments(liquid, liquid->new_velocity);
    launch_extend_viscous_velocity(liquid->model.device, rn_get_fine_extent(liquid), &args);
}

void rn_restore_viscous_velocity(RnLiquid *liquid) {
    if (liquid->viscosity.stokes_weight == 0)
        return;
    const ApplyViscosity args = make_apply_arguments(liquid, liquid->velocity);
    launch_restore_viscous_velocity(liquid->model.device, rn_get_fine_extent(liquid), &args);
}
