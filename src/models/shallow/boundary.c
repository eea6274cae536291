// Launches of the boundary kernels.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/exact_math.h"
#include "core/table.h"

enum { CLASSIFICATION_INTERVAL = 32 }; // steps

static const RnExtent BOTH_SIDES = {
    .x = 2, .shared_words = 2 * VIRTUAL_LANES, .workgroup_size = VIRTUAL_LANES};

static double evaluate_swell(const RnBoundary *side, double time) {
    return side->amplitude > 0 ? side->amplitude * rn_sincos_turns(time / side->period).im : 0;
}

SideCondition rn_evaluate_boundary(const RnShallow *shallow, const RnBoundary *boundary,
                                   double width, double dt) {
    const double time = shallow->model.time;
    double value = 0;
    if (boundary->type == RN_BOUNDARY_LEVEL)
        value = rn_quantize_level(shallow, rn_interpolate_table(&boundary->value, time) +
                                               evaluate_swell(boundary, time));
    if (boundary->type == RN_BOUNDARY_DISCHARGE)
        value = (dt > 0 ? rn_integrate_table(&boundary->value, time, time + dt) / dt
                        : rn_interpolate_table(&boundary->value, time)) /
                width;
    return (SideCondition){.type = (int)boundary->type,
                           .value = (float)value,
                           .remainder = (float)(value - (float)value)};
}

static SidePair make_side_pair(const RnShallow *shallow, int axis, double dt) {
    const RnShallowGeometry *geometry = &shallow->geometry;
    const RnBoundary *sides = shallow->def.boundary + (axis ? RN_Y_MIN : RN_X_MIN);
    const double width = shallow->grid.spacing[1 - axis];
    return (SidePair){.axis = axis,
                      .is_periodic_along = rn_is_axis_periodic(shallow, 1 - axis),
                      .line_origin = geometry->line_origin,
                      .line_pitch = geometry->line_pitch,
                      .cell_count = rn_get_axis_cell_count(shallow, axis),
                      .line_count = rn_get_axis_cell_count(shallow, 1 - axis),
                      .data = geometry->data[axis],
                      .data_along = geometry->data[1 - axis],
                      .low = rn_evaluate_boundary(shallow, &sides[0], width, dt),
                      .high = rn_evaluate_boundary(shallow, &sides[1], width, dt)};
}

void rn_fill_shallow_ghosts(RnShallow *shallow, int axis, double dt) {
    launch_fill_shallow_ghosts(
        shallow->model.device, BOTH_SIDES,
        &(FillShallowGhosts){.water = shallow->water,
                             .ground = shallow->ground,
                             .tracers = shallow->tracers,
                             .subgrid = rn_get_subgrid_view(shallow),
                             .boundary_state = shallow->boundary_state,
                             .flags = shallow->flags,
                             .blocks = shallow->blocks,
                             .sides = make_side_pair(shallow, axis, dt),
                             .has_tracers = rn_has_tracers(shallow),
                             .has_friction = rn_has_friction(shallow) || shallow->def.damping > 0,
                             .gravity = (float)shallow->def.gravity});
}

static int get_first_meter(const RnShallow *shallow, int side) {
    return rn_is_wall(shallow, side)
               ? -1
               : rn_get_gauge(&shallow->gauges, RN_GAUGE_FIRST_SIDE + side)->first_meter;
}

void rn_accumulate_boundary_fluxes(RnShallow *shallow, double dt) {
    for (int axis = 0; axis < 2; axis++)
        if (!rn_is_axis_closed(shallow, axis) && !rn_is_axis_periodic(shallow, axis))
            launch_accumulate_boundary_fluxes(
                shallow->model.device, BOTH_SIDES,
                &(AccumulateBoundaryFluxes){.water = shallow->water,
                                            .intermediate = shallow->intermediate,
                                            .boundary_state = shallow->boundary_state,
                                            .flags = shallow->flags,
                                            .meters = shallow->gauges.meters,
                                            .sides = make_side_pair(shallow, axis, dt),
                                            .first_meter = {get_first_meter(shallow, 2 * axis),
                                                            get_first_meter(shallow, 2 * axis + 1)},
                                            .dt_over_spacing =
                                                (float)(dt / shallow->grid.spacing[axis])});
}

void rn_clear_border_ghosts(RnShallow *shallow) {
    for (int axis = 0; axis < 2; axis++)
        if (shallow->geometry.has_nodata_border[axis])
            launch_clear_border_ghosts(
                shallow->model.device, BOTH_SIDES,
                &(ClearBorderGhosts){.water = shallow->water,
                                     .flood_maps = shallow->flood_maps,
                                     .tracers = shallow->tracers,
                                     .flags = shallow->flags,
                                     .sides = make_side_pair(shallow, axis, 0),
                                     .has_tracers = rn_has_tracers(shallow),
                                     .arrival_depth = (float)shallow->def.arrival_depth});
}

// Only a prescribed discharge turns a lake into a river; tides and swell do not.
static bool can_lake_become_river(const RnShallow *shallow, int axis) {
    const RnShallowDef *def = &shallow->def;
    bool has_inflow = def->sources.count > 0, has_open_side = false;
    for (int side = 0; side < 4; side++) {
        has_inflow |= def->boundary[side].type == RN_BOUNDARY_DISCHARGE;
        has_open_side |= side / 2 == axis && def->boundary[side].type == RN_BOUNDARY_OPEN;
    }
    for (int k = 0; k < shallow->listed_boundaries.boundaries.count; k++)
        has_inflow |= rn_get_listed_boundary(&shallow->listed_boundaries, k)->condition.type ==
                      RN_BOUNDARY_DISCHARGE;
    return has_inflow && has_open_side && rn_has_friction(shallow);
}

void rn_classify_open_sides(RnShallow *shallow, bool is_start) {
    const bool is_due = shallow->model.step_count % CLASSIFICATION_INTERVAL == 0;
    for (int axis = 0; axis < 2; axis++)
        if (is_start || (is_due && can_lake_become_river(shallow, axis)))
            launch_classify_open_sides(
                shallow->model.device, BOTH_SIDES,
                &(ClassifyOpenSides){
                    .water = shallow->water,
                    .ground = shallow->ground,
                    .boundary_state = shallow->boundary_state,
                    .flags = shallow->flags,
                    .sides = make_side_pair(shallow, axis, 0),
                    .is_start = is_start,
                    .fit_length = rn_get_outlet_fit_length(shallow->geometry.data[axis].count),
                    .gravity = (float)shallow->def.gravity,
                    .spacing = (float)shallow->grid.spacing[axis],
                    .roughness_channel = shallow->roughness_channel,
                    .squared_manning = (float)(shallow->def.manning * shallow->def.manning)});
}
