#include "models/liquid/foam.h"

#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/foam_kernels.h"

static constexpr double EARTH_GRAVITY = 9.81; // m/s2; sets the speed scale if gravity is zero

void rn_reserve_foam(RnLiquid *liquid) {
    if (liquid->def.foam_count)
        rn_reserve_field_with_ghosts(&liquid->model.storage, &liquid->foam, POINTS_PER_ROW,
                                     rn_ceil_div(liquid->def.foam_count, POINTS_PER_ROW),
                                     FOAM_CHANNEL_COUNT, RN_GHOST_ROWS);
}

void rn_update_foam(RnLiquid *liquid, double dt) {
    const RnModel *model = &liquid->model;
    const RnLiquidDef *def = &liquid->def;
    if (!def->foam_count)
        return;
    const UpdateFoam args = {
        .grid = liquid->grid,
        .coarse = liquid->adaptive.grids.coarse,
        .coarse_state = rn_get_coarse_interior(liquid).coarse_state,
        .foam = liquid->foam,
        .velocity = liquid->velocity,
        .density = liquid->density,
        .sdf = rn_get_liquid_sdf(liquid),
        .particles = liquid->particles.records.data,
        .counters = liquid->particles.counters.data,

        .has_coarse_cells = liquid->adaptive.has_coarse_cells,
        .count = def->foam_count,
        .total_particle_count =
            liquid->adaptive.has_coarse_cells ? (int)rn_estimate_particle_count(liquid) : 0,
        .seed =
            (int)(rn_splitmix64(rn_splitmix64(model->seed) + (uint64_t)model->step_count) >> 33),
        .dt = (float)dt,
        .dt_over_dx = rn_get_dt_over_dx(liquid, dt),
        .lifetime = (float)fmin(def->foam_lifetime, 1e30),
        .wave_speed = (float)sqrt((liquid->gravity > 0 ? liquid->gravity : EARTH_GRAVITY) *
                                  liquid->max_spacing),
        .gravity = rn_scale_to_float3(def->gravity, 1),
        .up = liquid->up};
    launch_update_foam(model->device, rn_get_field_extent(liquid->foam), &args);
}
