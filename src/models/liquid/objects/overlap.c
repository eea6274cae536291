#include "models/liquid/objects/overlap.h"

void rn_fill_vacated_cells(RnLiquid *liquid, const RnLiquidObject *solid, Box3 box) {
    if (solid->raster_index < 0)
        return;
    const FillVacatedCells args = {
        .grid = liquid->grid,
        .sdf = liquid->sdf,
        .density = liquid->density,
        .pressure = liquid->pressure,
        .box = box,
        .owner = (float)solid->raster_index,
        .up = liquid->up,
        .weight_gradient = (float)(liquid->def.density * liquid->gravity * liquid->max_spacing)};
    launch_fill_vacated_cells(liquid->model.device, rn_get_box_extent(args.box), &args);
}

// The feedback of this step does not show where the particles go.
void rn_resolve_overlap(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    if (!host_state->has_new_overlap)
        return;
    host_state->has_new_overlap = false;
    host_state->is_feedback_outdated = true;
    if (!liquid->def.solids.count)
        return;
    launch_evict_particles(device, rn_get_particle_extent(liquid->particles.count_bound),
                           &(EvictParticles){.grid = liquid->grid,
                                             .sdf = liquid->sdf,
                                             .counters = liquid->particles.counters.data,
                                             .particles = liquid->particles.records.data,
                                             .up = liquid->up});
    launch_reset_evicted_cells(device, rn_get_fine_extent(liquid),
                               &(ResetEvictedCells){.grid = liquid->grid,
                                                    .sdf = liquid->sdf,
                                                    .velocity = liquid->velocity,
                                                    .pressure = liquid->pressure});
}
