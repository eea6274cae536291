// The coarse cells' part of the projection and of the density correction.
#include "core/exact_math.h"
#include "models/liquid/adaptive/adaptive.h"

// Particle-free cells count whole particles, with an error of up to one layer in four. Correcting
// that error would move the free surface and excite waves.
static constexpr float COUNTING_NOISE = 0.3f;

// A drain causes a steady outflow from particle-free cells, whose accumulated deficit is real.
static float get_density_noise(const RnLiquidDef *def) {
    return def->adaptivity.keep_particles || def->drains.count > 0 ? 0 : COUNTING_NOISE;
}

void rn_update_coarse_velocity(RnLiquid *liquid, double advection_dt, double dt) {
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const RnLiquidDef *def = &liquid->def;
    if (!adaptive->has_coarse_cells)
        return;
    launch_update_coarse_velocity(
        liquid->model.device, rn_get_coarse_extent(liquid),
        &(UpdateCoarseVelocity){.grids = adaptive->grids,
                                .density_sums = liquid->density_sums,
                                .pressure = liquid->pressure,
                                .velocity = liquid->new_velocity,
                                .counts = liquid->particles.scan.counts,
                                .sort_layout = liquid->particles.sort_layout,
                                .rest_lattice = adaptive->rest_lattice,
                                .dt_over_dx = rn_get_dt_over_dx(liquid, advection_dt),
                                .decay_factor = (float)rn_exp_negative(def->damping * dt),
                                .gravity_kick = rn_scale_to_float3(def->gravity, dt),
                                .pressure_scale =
                                    (float)(dt / (def->density * liquid->max_spacing))});
}

static AssembleCoarsePressure make_assembly_args(const RnLiquid *liquid, float regularization) {
    return (AssembleCoarsePressure){.grids = liquid->adaptive.grids,
                                    .matrix = liquid->multigrid.matrix,
                                    .rhs = liquid->multigrid.rhs,
                                    .regularization = regularization,
                                    .density_noise = get_density_noise(&liquid->def)};
}

void rn_assemble_coarse_pressure(RnLiquid *liquid, float regularization) {
    const AssembleCoarsePressure args = make_assembly_args(liquid, regularization);
    if (liquid->adaptive.has_coarse_cells)
        launch_assemble_coarse_pressure(liquid->model.device, rn_get_coarse_extent(liquid), &args);
}

void rn_assemble_coarse_density_error(RnLiquid *liquid) {
    const AssembleCoarsePressure args = make_assembly_args(liquid, 0);
    if (liquid->adaptive.has_coarse_cells)
        launch_assemble_coarse_density_error(liquid->model.device, rn_get_coarse_extent(liquid),
                                             &args);
}

static SubtractCoarsePressure make_correction_args(const RnLiquid *liquid, Field faces,
                                                   float gain) {
    return (SubtractCoarsePressure){.grids = liquid->adaptive.grids,
                                    .matrix = liquid->multigrid.matrix,
                                    .potential = liquid->multigrid.solution,
                                    .pressure = liquid->pressure,
                                    .faces = faces,
                                    .gain = gain};
}

static Prolong make_prolong_args(const RnLiquid *liquid, Field faces, int first_channel,
                                 bool interior_only) {
    return (Prolong){.grids = liquid->adaptive.grids,
                     .faces = faces,
                     .pressure = liquid->pressure,
                     .density = liquid->density,
                     .first_channel = first_channel,
                     .interior_only = interior_only};
}

static void prolong_cells(const RnLiquid *liquid, bool interior_only) {
    const Prolong args = make_prolong_args(liquid, liquid->null_field, 0, interior_only);
    launch_prolong_cells(liquid->model.device, rn_get_coarse_extent(liquid), &args);
}

static void prolong_faces(const RnLiquid *liquid, Field faces, int first_channel,
                          bool interior_only) {
    Prolong args = make_prolong_args(liquid, faces, first_channel, interior_only);
    for (args.color = 0; args.color < 2; args.color++)
        launch_prolong_faces(liquid->model.device, rn_get_coarse_extent(liquid), &args);
}

void rn_subtract_coarse_pressure(RnLiquid *liquid, float gain) {
    if (!liquid->adaptive.has_coarse_cells)
        return;
    const SubtractCoarsePressure args = make_correction_args(liquid, liquid->new_velocity, gain);
    launch_subtract_coarse_pressure(liquid->model.device, rn_get_coarse_extent(liquid), &args);
    prolong_cells(liquid, false);
}

void rn_prolong_velocity(RnLiquid *liquid) {
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    if (!adaptive->has_coarse_cells)
        return;
    prolong_faces(liquid, liquid->velocity, COARSE_VELOCITY, false);

    if (liquid->def.adaptivity.audit)
        launch_audit_coarse_cells(
            liquid->model.device, rn_get_coarse_extent(liquid),
            &(AuditCoarseCells){.grids = adaptive->grids,
                                .velocity = liquid->velocity,
                                .solids = rn_get_liquid_solids(liquid),
                                .pcg_scalars = liquid->multigrid.pcg.scalars,
                                .error_flag = liquid->model.error_flag,

                                .speed_scale =
                                    (float)(liquid->wave_speed + rn_get_calm_speed(liquid)),
                                .step_tag = rn_get_step_tag(&liquid->model)});
}

void rn_compute_coarse_correction(RnLiquid *liquid) {
    if (!liquid->adaptive.has_coarse_cells)
        return;
    const SubtractCoarsePressure args =
        make_correction_args(liquid, liquid->correction, liquid->def.density_correction);
    launch_compute_coarse_correction(liquid->model.device, rn_get_coarse_extent(liquid), &args);
    prolong_faces(liquid, liquid->correction, COARSE_DISPLACEMENT, false);
}

void rn_prolong_interior(RnLiquid *liquid) {
    if (!rn_get_liquid_host_state(liquid)->is_coarsening)
        return;
    prolong_faces(liquid, liquid->velocity, COARSE_VELOCITY, true);
    prolong_faces(liquid, liquid->correction, COARSE_DISPLACEMENT, true);
    prolong_cells(liquid, true);
}

void rn_restore_coarse_velocity(RnLiquid *liquid) {
    if (liquid->adaptive.has_coarse_cells)
        launch_restore_coarse_velocity(liquid->model.device, rn_get_coarse_extent(liquid),
                                       &liquid->adaptive.grids);
}

void rn_write_interior_output(RnLiquid *liquid, int quantity) {
    const Prolong args = make_prolong_args(liquid, liquid->output, quantity, true);
    if (liquid->adaptive.is_enabled)
        launch_write_interior_output(liquid->model.device, rn_get_coarse_extent(liquid), &args);
}
