#include "models/liquid/bodies/dynamics.h"

#include <math.h>

#include "bodies/coupling.h"
#include "models/liquid/bodies/dynamics_kernels.h"
#include "models/liquid/bodies/raster.h"
#include "models/liquid/pressure.h"

void rn_couple_liquid_bodies(RnLiquid *liquid) {
    const RnBodySet *set = &liquid->model.bodies;
    const double unit = liquid->max_spacing;
    if (!set->count)
        return;
    launch_couple_solids(
        liquid->model.device, rn_get_body_workgroup_extent(set, COUPLING_SUM_COUNT),
        &(CoupleSolids){.grid = liquid->grid,
                        .bodies = rn_get_coupled_bodies(set),
                        .sdf = liquid->sdf,
                        .open_fractions = liquid->open_fractions,
                        .indicator = liquid->indicator,
                        .pressure = liquid->pressure,
                        .unknowns = liquid->multigrid.rhs,
                        .gravity = rn_scale_to_float3(liquid->def.gravity, 1 / unit),
                        .up = liquid->up,
                        .weight = (float)(liquid->gravity / unit),
                        .down_side = rn_find_down_side(liquid->def.gravity),
                        .may_be_widened = liquid->objects.has_widened_dynamic_solid,
                        .pressure_scale = (float)(1 / (liquid->def.density * unit * unit))});
}

static void add_floating_friction(const RnLiquid *liquid, double dt) {
    const RnBodySet *set = &liquid->model.bodies;
    if (liquid->gravity > 0)
        launch_add_floating_friction(
            liquid->model.device, rn_get_body_lane_extent(set->count),
            &(AddFloatingFriction){.grid = liquid->grid,
                                   .table = set->table,
                                   .velocity = liquid->velocity,
                                   .count = set->count,
                                   .up = liquid->up,
                                   .wave_speed = (float)sqrt(liquid->gravity / set->world.unit),
                                   .inverse_dt = (float)(1 / dt),
                                   .inverse_unit = (float)(1 / set->world.unit)});
}

void rn_accelerate_liquid_bodies(RnLiquid *liquid, double dt) {
    RnModel *model = &liquid->model;
    if (!model->bodies.count)
        return;
    rn_begin_phase(model, "bodies");
    rn_couple_liquid_bodies(liquid);
    add_floating_friction(liquid, dt);
    rn_accelerate_bodies(&model->bodies, dt, model->error_flag, rn_get_step_tag(model));
    rn_begin_phase(model, "projection");
}

void rn_finish_liquid_bodies(RnLiquid *liquid, double dt, double lead_fraction) {
    RnBodySet *set = &liquid->model.bodies;
    if (!set->count)
        return;
    rn_begin_phase(&liquid->model, "bodies");
    rn_update_body_lead(set, 0, set->count, LEAD_MEASURE, lead_fraction);
    rn_resolve_contacts(set, dt);
    rn_update_body_lead(set, 0, set->count, LEAD_LIMIT, lead_fraction);
    rn_update_solid_velocities(liquid);
    rn_begin_phase(&liquid->model, "projection");
}

// The lead of the impulse is the last step's load times the lead of the velocities. Before the
// first step, the load is that of the initial pressure.
void rn_measure_liquid_body_loads(const RnLiquid *liquid) {
    const RnBodySet *set = &liquid->model.bodies;
    const double lead = rn_get_liquid_host_state(liquid)->velocity_lead, unit = set->world.unit;
    if (!set->count)
        return;
    const double scale = rn_get_mass_unit(&set->world) * unit / (lead > 0 ? lead : 1);
    launch_store_dynamic_loads(
        liquid->model.device, rn_get_body_lane_extent(set->count),
        &(StoreDynamicLoads){.table = set->table,
                             .loads = liquid->model.loads,
                             .count = set->count,
                             .source = lead > 0 ? BODY_LEAD + DOF_COUNT : BODY_LOAD,
                             .force_scale = (float)scale,
                             .torque_scale = (float)(scale * unit),
                             .words = {RN_LOAD_FORCE_X, RN_LOAD_FORCE_Y, RN_LOAD_FORCE_Z,
                                       RN_LOAD_TORQUE_X, RN_LOAD_TORQUE_Y, RN_LOAD_TORQUE_Z},
                             .record_size = RN_LOAD_WORDS});
}
