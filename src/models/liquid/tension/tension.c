#include "models/liquid/tension/tension.h"

#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/forces.h"
#include "models/liquid/inlets.h"
#include "models/liquid/tension/tension_kernels.h"

// The Bond number of a cell, density g h^2 / surface_tension: the capillary length is a third of a
// cell.
static constexpr double MAX_RESOLVED_BOND_NUMBER = 9;

// Times the shortest side of a cell. It is that of a drop whose radius is one cell.
static constexpr double MAX_CURVATURE = 2;

static constexpr double RETRACTION_SPEED = 0.25; // of stray particles, in capillary speeds
static constexpr double NOZZLE_MARGIN = 4;       // cells: the reach of fill_nozzle

// The restoring force on a bump that the filters remove: this multiple of the gravity that would
// amplify it, and at most the surface tension's on a wave 6 cells long.
static constexpr double BUMP_GAIN = 3;
static constexpr double MAX_BUMP_STIFFNESS = 1;

static double compute_cell_bond_number(const RnLiquid *liquid) {
    return liquid->gravity * liquid->max_spacing /
           (liquid->capillary_speed * liquid->capillary_speed);
}

bool rn_is_surface_tension_resolved(const RnLiquid *liquid) {
    return MAX_RESOLVED_BOND_NUMBER * liquid->capillary_speed * liquid->capillary_speed >
           liquid->gravity * liquid->max_spacing;
}

double rn_get_max_capillary_pressure(const RnLiquid *liquid) {
    return MAX_CURVATURE * liquid->def.surface_tension / liquid->min_spacing;
}

void rn_reserve_surface_tension(RnLiquid *liquid) {
    if (liquid->def.surface_tension == 0)
        return;
    rn_add_sparse_field(&liquid->blocks, &liquid->tension_scratch, TENSION_FRACTION,
                        RN_SPARSE_SCRATCH, nullptr);
    rn_add_sparse_field(&liquid->blocks, &liquid->curvature, TENSION_CHANNEL_COUNT,
                        RN_SPARSE_SCRATCH, nullptr);
}

static TensionPass make_pass(const RnLiquid *liquid, Field source, Field target) {
    return (TensionPass){.grid = liquid->grid,
                         .coarsening = rn_get_coarsening(liquid),
                         .solids = rn_get_liquid_solids(liquid),
                         .source = source,
                         .target = target,
                         .contact_cosine =
                             (float)rn_sincos_turns((90 - liquid->def.contact_angle) / 360).im};
}

// Returns whether inlet `index` acts as a nozzle at `time`. In a dry run, every inlet does.
static bool find_nozzle(const RnLiquid *liquid, int index, double time, VelocityRegion *nozzle) {
    RnInletState state = rn_get_inlet_state(liquid, index, time);
    if (liquid->model.device->is_dry_run)
        state = (RnInletState){.is_active = true, .axis = {0, 0, 1}};
    if (!state.is_active || !rn_is_surface_tension_resolved(liquid))
        return false;
    const RnPosedForm disc = rn_make_jet_cylinder(&state, 0, 0, 0);
    *nozzle = rn_make_velocity_region(liquid, &disc, state.velocity, 0);
    nozzle->box = rn_compute_index_box(liquid, disc.low, disc.high, NOZZLE_MARGIN);
    return true;
}

void rn_compute_surface_curvature(RnLiquid *liquid, double time) {
    if (liquid->def.surface_tension == 0)
        return;
    RnDevice *device = liquid->model.device;
    const RnExtent extent = rn_get_fine_extent(liquid);
    const TensionPass from_indicator =
                          make_pass(liquid, liquid->indicator, liquid->tension_scratch),
                      from_scratch = make_pass(liquid, liquid->tension_scratch, liquid->curvature),
                      to_scratch = make_pass(liquid, liquid->curvature, liquid->tension_scratch);
    rn_begin_phase(&liquid->model, "surface_tension");
    launch_filter_liquid_fraction(device, extent, &from_indicator);
    FillNozzle fill = {.grid = liquid->grid, .fraction = liquid->tension_scratch};
    for (int k = 0; k < liquid->def.inlets.count; k++)
        if (find_nozzle(liquid, k, time, &fill.nozzle))
            launch_fill_nozzle(device, rn_get_box_extent(fill.nozzle.box), &fill);
    launch_compute_level_set(device, extent, &from_scratch);
    launch_compute_curvature(device, extent, &to_scratch);
    launch_filter_curvature(device, extent, &from_scratch);
    launch_sharpen_curvature(device, extent, &to_scratch);
    launch_extend_curvature(
        device, extent,
        &(ExtendCurvature){
            .pass = from_scratch,
            .indicator = liquid->indicator,
            .pressure = liquid->pressure,
            .max_curvature = (float)(MAX_CURVATURE * liquid->max_spacing / liquid->min_spacing),
            .up = liquid->up,
            .bump_stiffness =
                (float)fmin(BUMP_GAIN * compute_cell_bond_number(liquid), MAX_BUMP_STIFFNESS),
            .pressure_per_curvature = (float)(liquid->def.surface_tension / liquid->max_spacing)});
    rn_begin_phase(&liquid->model, "projection");
}

void rn_apply_surface_tension(RnLiquid *liquid, double time, double dt) {
    if (liquid->def.surface_tension == 0)
        return;
    RnDevice *device = liquid->model.device;
    const double speed = liquid->capillary_speed;
    rn_begin_phase(&liquid->model, "surface_tension");
    launch_apply_surface_tension(
        device, rn_get_fine_extent(liquid),
        &(ApplySurfaceTension){.grid = liquid->grid,
                               .indicator = liquid->indicator,
                               .conductances = liquid->conductances,
                               .curvature = liquid->curvature,
                               .velocity = liquid->new_velocity,
                               .old_velocity = liquid->velocity,
                               .inverse_capillary_speed = (float)fmin(1 / speed, 1e12),
                               .kick = (float)(speed * speed * dt / liquid->max_spacing)});
    PrescribeNozzleFlow flow = {.grid = liquid->grid,
                                .conductances = liquid->conductances,
                                .velocity = liquid->new_velocity};
    for (int k = 0; k < liquid->def.inlets.count; k++)
        if (find_nozzle(liquid, k, time, &flow.nozzle))
            launch_prescribe_nozzle_flow(device, rn_get_box_extent(flow.nozzle.box), &flow);
    rn_begin_phase(&liquid->model, "projection");
}

void rn_retract_stray_particles(RnLiquid *liquid, double dt) {
    if (liquid->def.surface_tension == 0)
        return;
    rn_begin_phase(&liquid->model, "surface_tension");
    launch_retract_stray_particles(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(RetractStrayParticles){.grid = liquid->grid,
                                 .solids = rn_get_liquid_solids(liquid),
                                 .density = liquid->density,
                                 .curvature = liquid->curvature,
                                 .displacement = liquid->correction,
                                 .distance = rn_get_dt_over_dx(
                                     liquid, RETRACTION_SPEED * liquid->capillary_speed * dt)});
    rn_begin_phase(&liquid->model, "density");
}
