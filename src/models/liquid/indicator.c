// Classifies cells as liquid or air, for the projection.
#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/indicator_kernels.h"
#include "models/liquid/pressure.h"
#include "models/liquid/tension/tension.h"

static constexpr double REST_FRACTION = 0.015; // of sqrt(g h)

// The contact line feeds waves of a few tenths of a cell, which would keep a floating body in
// motion. So with dynamic solids its friction reaches higher vertical speeds.
static constexpr double FLOATING_REST_FRACTION = 0.15;

// Leaving a wall creates surface, which takes about the capillary speed. It counts in proportion to
// the share of surface tension in the shortest wave's restoring force.
static double get_separation_speed(const RnLiquid *liquid, double dt) {
    const double ratio =
        liquid->capillary_speed > 0 ? liquid->capillary_speed / liquid->wave_speed : 0;
    return 0.5 * liquid->gravity * dt + ratio * ratio * liquid->capillary_speed;
}

// Enough to cross the largest dynamic solid.
static int count_moving_search_steps(const RnLiquid *liquid) {
    const double diameter = 2 * liquid->objects.max_dynamic_radius / liquid->max_spacing;
    return rn_has_dynamic_solids(liquid) ? (int)fmin(fmax(diameter, 3), MAX_SEARCH_STEPS)
                                         : MAX_SEARCH_STEPS;
}

// The conductances are not yet in use, and hold the estimates.
static void fill_uncovered_pressure(const RnLiquid *liquid) {
    FillUncoveredPressure args = {.grid = liquid->grid,
                                  .solids = rn_get_liquid_solids(liquid),
                                  .indicator = liquid->indicator,
                                  .pressure = liquid->pressure,
                                  .estimates = liquid->conductances};
    for (int axis = 0; axis < 3; axis++)
        args.hydrostatic_step.xyz[axis] =
            (float)(liquid->def.density * liquid->def.gravity[axis] * liquid->spacing[axis]);
    for (args.is_first_pass = 1; args.is_first_pass >= 0; args.is_first_pass--)
        launch_fill_uncovered_pressure(liquid->model.device, rn_get_fine_extent(liquid), &args);
}

void rn_classify_cells(RnLiquid *liquid, double dt, RnClassifyOptions options) {
    RnDevice *device = liquid->model.device;
    const RnLiquidDef *def = &liquid->def;
    const Solids solids = rn_get_liquid_solids(liquid);
    const double density_per_particle =
        rn_get_liquid_host_state(liquid)->particle_volume / liquid->cell_volume;
    const double *g = def->gravity, horizontal[3] = {g[1], -g[0] - g[2], g[1]},
                 horizontal_length = rn_get_length(horizontal);
    const Float3 gravity_kick = rn_scale_to_float3(g, dt);
    const ComputeIndicator indicator = {
        .grid = liquid->grid,
        .coarsening = rn_get_coarsening(liquid),
        .solids = solids,
        .density_sums = liquid->density_sums,
        .velocity = liquid->new_velocity,
        .indicator = liquid->indicator,
        .pressure = liquid->pressure,
        .has_drains = def->drains.count > 0,
        .density_per_particle = (float)density_per_particle,
        .separation_speed = options.allow_separation && !rn_is_liquid_thick(liquid)
                                ? (float)get_separation_speed(liquid, dt)
                                : MAX_KNOWN_SPEED,
        .separation_pressure = rn_get_hydrostatic_pressure(liquid, RN_SEPARATION_DEPTH),
        .submerged_pressure = rn_get_hydrostatic_pressure(liquid, RN_SUBMERGED_DEPTH) +
                              (float)rn_get_max_capillary_pressure(liquid),
        .has_meniscus = rn_is_surface_tension_resolved(liquid),
        .is_thick = rn_is_liquid_thick(liquid),
        .gravity_kick = gravity_kick,
        .inverse_wave_speed = (float)fmin(1 / liquid->wave_speed, 1e12),
        .particle_spacing = (float)rn_cube_root(density_per_particle),
        .moving_search_steps = count_moving_search_steps(liquid),
        .cell_pressure = rn_get_hydrostatic_pressure(liquid, rn_has_dynamic_solids(liquid)),
        .down_side = rn_find_down_side(def->gravity),
        .up = liquid->up,
        .horizontal =
            rn_scale_to_float3(horizontal, horizontal_length > 0 ? 1 / horizontal_length : 0)};
    ComputeConductances conductances = {
        .grid = liquid->grid,
        .coarsening = rn_get_coarsening(liquid),
        .open_fractions = solids.open_fractions,
        .indicator = liquid->indicator,
        .pressure = liquid->pressure,
        .conductances = liquid->conductances,
        .velocity = liquid->new_velocity,
        .density = liquid->density,
        .has_solids = solids.is_present,
        .keep_density_sums = options.keep_density_sums,
        .pressure_scale = (float)(dt / (def->density * liquid->max_spacing)),
        .gravity_kick = gravity_kick,
        .friction = rn_get_relaxation_fraction(liquid, dt),
        .rest_speed = (float)(REST_FRACTION * liquid->wave_speed),
        .submerged_pressure = rn_get_hydrostatic_pressure(liquid, RN_SUBMERGED_DEPTH + 1)};
    for (int axis = 0; axis < 3 && rn_has_dynamic_solids(liquid); axis++)
        conductances.surface_rest_speeds.xyz[axis] =
            (float)(FLOATING_REST_FRACTION * liquid->wave_speed) * fabsf(liquid->up.xyz[axis]);

    launch_compute_indicator(device, rn_get_fine_extent(liquid), &indicator);
    if (options.have_solids_moved && def->kinematic_viscosity > 0)
        fill_uncovered_pressure(liquid);
    rn_compute_surface_curvature(liquid, options.time);
    launch_compute_conductances(device, rn_get_fine_extent(liquid), &conductances);
    rn_apply_surface_tension(liquid, options.time, dt);
}
