// Boundary fluxes, and backflow stabilization at open boundaries.
#include "models/flow/flow.h"

void rn_measure_boundary_fluxes(RnFlow *flow) {
    const RnReduction sides = rn_begin_workgroup_reduction(flow->model.reduction.results, 4,
                                                           SIDE_SUM_COUNT, RN_SLOT_BOUNDARY_FLUXES);
    launch_measure_boundary_fluxes(flow->model.device, sides.extent,
                                   &(MeasureBoundaryFluxes){.walls = rn_get_walls(flow),
                                                            .velocity = flow->velocity,
                                                            .partials = sides.partials});
}

// The arguments name the target. This adds the rest, and launches.
static void stabilize_backflow(RnFlow *flow, double dt, StabilizeBackflow args) {
    if (!rn_has_open_side(flow))
        return;
    const RnReduction sides = rn_begin_workgroup_reduction(flow->model.reduction.results, 1,
                                                           SIDE_SUM_COUNT, RN_SLOT_BOUNDARY_FLUXES);
    args.walls = rn_get_walls(flow);
    args.velocity = flow->velocity;
    args.totals = sides.partials;
    for (int side = 0; side < 4; side++) {
        if (rn_is_open_side(flow, side) && flow->open_length[side] > 0) {
            args.inverse_length[side] = (float)(1 / flow->open_length[side]);
            args.dt_over_spacing[side] = rn_divide_by_spacing(flow, side / 2, dt);
            args.outlet_face_length[side] = 1 / flow->spacing_ratio[side < 2];
            args.ambient_face_length[side] = flow->def.boundary[side].type == RN_BOUNDARY_OPEN
                                                 ? args.outlet_face_length[side]
                                                 : 0;
        }
    }
    launch_stabilize_backflow(flow->model.device, sides.extent, &args);
}

void rn_add_backflow_increment(RnFlow *flow, double dt, Field increment) {
    const int v_origin = increment.origin + increment.channel_stride;
    stabilize_backflow(flow, dt,
                       (StabilizeBackflow){.target = increment.data,
                                           .target_pitch = increment.pitch,
                                           .target_origins = {increment.origin, increment.origin,
                                                              v_origin, v_origin},
                                           .gains = {-1, 1, -1, 1}});
}

void rn_add_backflow_pressure(RnFlow *flow, double dt) {
    const Field pressure = flow->pressure;
    StabilizeBackflow args = {.target = pressure.data,
                              .target_pitch = pressure.pitch,
                              .target_origins = {pressure.origin - 1, pressure.origin,
                                                 pressure.origin - pressure.pitch,
                                                 pressure.origin}};
    for (int side = 0; side < 4; side++)
        args.gains[side] = (float)(-flow->def.density * flow->grid.spacing[side / 2] / dt);
    stabilize_backflow(flow, dt, args);
}
