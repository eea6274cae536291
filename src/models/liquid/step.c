// One step of APIC (Jiang and others 2015), with a pressure projection and a density correction.
#include "models/liquid/step.h"

#include <math.h>

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/blocks.h"
#include "models/liquid/bodies/dynamics.h"
#include "models/liquid/energy.h"
#include "models/liquid/feedback.h"
#include "models/liquid/foam.h"
#include "models/liquid/forces.h"
#include "models/liquid/inlets.h"
#include "models/liquid/momentum.h"
#include "models/liquid/objects/overlap.h"
#include "models/liquid/particles.h"
#include "models/liquid/pressure.h"
#include "models/liquid/tension/tension.h"
#include "models/liquid/time_step.h"

// Moves the particles, sorts them by cell and transfers their mass and momentum to the grid.
static void transport_particles(RnLiquid *liquid, int emitted_count, double dt) {
    RnModel *model = &liquid->model;
    rn_begin_phase(model, "advection");
    rn_advect_particles(liquid, emitted_count, dt);
    rn_begin_phase(model, "sort");
    rn_sort_particles(&liquid->particles, emitted_count);
    rn_begin_phase(model, "transfer");
    rn_transfer_particles_to_grid(liquid, dt);
    rn_begin_phase(model, "sort");
    rn_reorder_particles(&liquid->particles);
}

// Applies the forces, viscosity and pressure over `dt`, into `new_velocity`. The particles have
// moved for `advection_dt`.
static void accelerate_liquid(RnLiquid *liquid, double advection_dt, double dt,
                              RnClassifyOptions options) {
    RnModel *model = &liquid->model;
    rn_begin_phase(model, "forces");
    rn_apply_forces(liquid, dt);
    rn_begin_phase(model, "projection");
    rn_update_coarse_velocity(liquid, advection_dt, dt);
    options.time = model->time + advection_dt;
    rn_begin_viscous_step(liquid, options.is_initial ? 0 : dt);
    rn_classify_cells(liquid, dt, options);
    if (!options.is_initial)
        rn_accelerate_liquid_bodies(liquid, dt);
    rn_apply_liquid_viscosity(liquid, options.time, dt);
    rn_project_liquid(liquid, dt, !options.is_initial);
}

// Whether some initial liquid is too fast for gravity to keep it in contact with a wall.
static bool has_fast_initial_liquid(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    for (int k = 0; k < def->liquid.count; k++)
        if (rn_get_length(def->liquid.items[k].velocity) > liquid->wave_speed)
            return true;
    return false;
}

// Pass 0 projects the initial velocity. Pass 1 solves for the initial pressure, and pass 2 solves
// again with the separating wall condition. The particles do not move, so unless coarse cells
// exchange them, one transfer serves all three.
static void solve_initial_state(RnLiquid *liquid) {
    const bool has_coarse_cells = liquid->adaptive.has_coarse_cells;
    for (int pass = 0; pass < 3; pass++) {
        const double dt = pass ? fmin(rn_compute_liquid_time_step(&liquid->model, 0), 1) : 0;
        if (has_coarse_cells)
            rn_evaluate_refinement_criteria(liquid, 0);
        if (pass == 0 || has_coarse_cells)
            transport_particles(liquid, 0, 0);
        else
            rn_restore_momentum(liquid);
        accelerate_liquid(
            liquid, 0, dt,
            (RnClassifyOptions){.allow_separation = pass == 2 || has_fast_initial_liquid(liquid),
                                .keep_density_sums = pass < 2 && !has_coarse_cells,
                                .is_initial = true});
        if (pass == 0)
            rn_extrapolate_velocity(liquid, 0);
        else
            rn_restore_coarse_velocity(liquid);
        rn_clear_sparse_field(&liquid->blocks, &liquid->correction);
    }
}

RnStatus rn_initialize_liquid(RnModel *model) {
    RnLiquid *liquid = (RnLiquid *)model;
    RN_TRY(rn_initialize_feedback(liquid));
    rn_write_words(model->device, model->reduction.results, RN_LIQUID_SLOT_ONE, &(float){1}, 1);
    rn_reset_liquid_fields(liquid);
    rn_upload_bodies(&model->bodies);
    rn_rasterize_obstacles(liquid);
    rn_seed_particles(liquid);
    rn_upload_initial_coarse_cells(liquid);
    solve_initial_state(liquid);
    rn_couple_liquid_bodies(liquid);
    return RN_OK;
}

// Does all that may allocate or fail, and changes no state.
RnStatus rn_prepare_liquid_step(RnModel *model, double dt) {
    RnLiquid *liquid = (RnLiquid *)model;
    int emitted_count = 0;
    RN_TRY(rn_check_inflow(liquid, dt, &emitted_count));
    RN_TRY(rn_obtain_feedback(liquid, dt));
    RN_TRY(rn_select_active_blocks(liquid, dt));
    RN_TRY(rn_fit_particle_buffers(liquid, emitted_count));
    return rn_finish_feedback(liquid, dt, emitted_count);
}

// Unless the feedback is delayed, the proposal precedes the step, and its blocks follow from it. A
// dry run launches the kernels of every case.
static void adapt_grid(RnLiquid *liquid, double dt) {
    RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const bool is_dry_run = liquid->model.device->is_dry_run;
    if (is_dry_run)
        adaptive->max_reseed_count = adaptive->has_proposal = adaptive->has_coarse_cells =
            adaptive->is_enabled;
    if (liquid->feedback.is_delayed || is_dry_run) {
        rn_update_and_prolong_blocks(liquid);
        rn_request_feedback(liquid, dt);
    }
    rn_reseed_coarse_cells(liquid);
    rn_update_and_prolong_blocks(liquid);
    rn_commit_coarse_cells(liquid);
}

// The initial velocity is synchronous with the positions, so the first step adds a half kick.
static void stagger_velocity(RnLiquid *liquid, double dt) {
    transport_particles(liquid, 0, 0);
    rn_record_initial_momentum(liquid, 0.5 * dt);
    accelerate_liquid(liquid, 0, 0.5 * dt, (RnClassifyOptions){.allow_separation = true});
    rn_finish_liquid_bodies(liquid, dt, 1);
    rn_extrapolate_velocity(liquid, 0.5 * dt);
    rn_clear_sparse_field(&liquid->blocks, &liquid->correction);
    if (liquid->adaptive.has_coarse_cells)
        rn_evaluate_refinement_criteria(liquid, 0);
    rn_get_liquid_host_state(liquid)->velocity_lead = 0.5 * dt;
}

// Returns the interval over which forces act, chosen to keep the velocity half a step ahead of the
// positions, as in the leapfrog method.
static double advance_velocity_lead(RnLiquidHostState *host_state, double dt) {
    const double kick = fmin(fmax(1.5 * dt - host_state->velocity_lead, 0.5 * dt), 1.5 * dt);
    host_state->velocity_lead += kick - dt;
    return kick;
}

void rn_step_liquid(RnModel *model, double dt) {
    RnLiquid *liquid = (RnLiquid *)model;
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);

    rn_begin_phase(model, "adaptivity");
    adapt_grid(liquid, dt);
    rn_resolve_overlap(liquid);
    if (model->step_count == 0)
        stagger_velocity(liquid, dt);

    rn_begin_phase(model, "advection");
    rn_compute_displacement(liquid, dt);
    rn_begin_phase(model, "solids");
    const bool have_solids_moved = rn_move_obstacles(liquid, dt);
    rn_begin_phase(model, "inlets");
    const int emitted_count = rn_emit_particles(liquid, dt);
    transport_particles(liquid, emitted_count, dt);

    const double kick_dt = advance_velocity_lead(host_state, dt);
    accelerate_liquid(
        liquid, dt, kick_dt,
        (RnClassifyOptions){.allow_separation = true, .have_solids_moved = have_solids_moved});
    rn_finish_liquid_bodies(liquid, dt, host_state->velocity_lead / kick_dt);
    rn_extrapolate_velocity(liquid, dt);

    rn_begin_phase(model, "density");
    rn_correct_density(liquid);
    rn_retract_stray_particles(liquid, dt);
    if (have_solids_moved || emitted_count > 0) {
        rn_detect_compression(liquid, dt, emitted_count > 0);
    }
    const bool is_unforced =
        emitted_count == 0 && !model->pointer.down && !liquid->def.drains.count;
    if (is_unforced && rn_needs_momentum_correction(liquid)) {
        rn_begin_phase(model, rn_has_dynamic_solids(liquid) ? "bodies" : "surface_tension");
        rn_conserve_momentum(liquid, kick_dt);
    } else if (is_unforced && !have_solids_moved && !liquid->grid.open_sides) {
        rn_begin_phase(model, "energy");
        rn_limit_energy(liquid);
    }

    rn_begin_phase(model, "foam");
    rn_update_foam(liquid, dt);
    host_state->step_end_time = model->time + dt;
}
