// Launches of the rain kernels, which follow the substeps of each step.
#include "models/shallow/shallow.h"

#include "core/table.h"

static RnRainIncrement advance_uniform_rain(RnShallow *shallow, double start_time, double dt) {
    RnShallowHostState *host_state = rn_get_shallow_host_state(shallow);
    const double depth =
        rn_integrate_table(&shallow->def.rain, start_time, start_time + dt) / RN_RAIN_UNITS_PER_M_S;
    const double cell_count =
        (double)(host_state->fluid_cell_count + shallow->runoff.roof_cell_count) -
        shallow->subgrid.missing_area;
    float before, after;
    rn_accumulate_source_depth(&host_state->accumulated_rain, depth, &before, &after);
    return (RnRainIncrement){
        {before}, {after}, .volume = depth * cell_count * rn_get_cell_area(shallow)};
}

// Uniform rain has no plane, unless some cells are partly NODATA: the fraction with data is one.
static Field get_direct_planes(const RnShallow *shallow) {
    return shallow->gridded_rain.planes.channels == 0 && shallow->subgrid.data_fractions
               ? rn_get_channel(shallow->subgrid.view.tables, TABLE_DATA_FRACTION)
               : shallow->gridded_rain.planes;
}

// A field without planes is not read, but must still be bound.
static Rain make_rain_arguments(const RnShallow *shallow, const RnRainIncrement *increment) {
    const Field direct = get_direct_planes(shallow), runoff = shallow->runoff.planes;
    const bool is_raining = increment->volume > 0,
               has_direct_planes = is_raining && direct.channels > 0,
               has_runoff = is_raining && shallow->runoff.roof_cell_count > 0;
    Rain rain = {.direct = has_direct_planes ? direct : shallow->ground,
                 .runoff = has_runoff ? runoff : shallow->ground,
                 .direct_plane_count = has_direct_planes ? direct.channels : 0,
                 .runoff_plane_count = has_runoff ? runoff.channels : 0};
    for (int plane = 0; plane < RAIN_PLANE_COUNT && is_raining; plane++) {
        rain.before[plane] = (float)increment->before[plane];
        rain.after[plane] = (float)increment->after[plane];
    }
    return rain;
}

// The launch includes the last faces of a periodic axis, which repeat the first.
static void dilute_velocities(RnShallow *shallow, Rain rain) {
    const bool is_periodic_x = rn_is_axis_periodic(shallow, 0),
               is_periodic_y = rn_is_axis_periodic(shallow, 1);
    if (!is_periodic_x && !is_periodic_y && !rain.direct_plane_count && !rain.runoff_plane_count) {
        launch_dilute_by_uniform_rain(
            shallow->model.device, rn_get_field_extent(shallow->water),
            &(DiluteByUniformRain){.water = shallow->water,
                                   .added_depth =
                                       fmaxf(2 * (rain.after[0] - rain.before[0]), 1e-20f)});
        return;
    }
    launch_dilute_by_rain(
        shallow->model.device,
        (RnExtent){.x = shallow->grid.nx + is_periodic_x, .y = shallow->grid.ny + is_periodic_y},
        &(DiluteByRain){.water = shallow->water,
                        .rain = rain,
                        .data = {shallow->geometry.data[0], shallow->geometry.data[1]},
                        .is_periodic_x = is_periodic_x,
                        .is_periodic_y = is_periodic_y});
}

void rn_apply_rain_and_infiltration(RnShallow *shallow, double start_time, double dt) {
    const bool is_uniform = shallow->gridded_rain.planes.channels == 0;
    const RnRainIncrement increment = is_uniform ? advance_uniform_rain(shallow, start_time, dt)
                                                 : shallow->gridded_rain.increment;
    const bool is_raining = increment.volume > 0;
    const AddRain args = {.water = shallow->water,
                          .flood_maps = shallow->flood_maps,
                          .flags = shallow->flags,
                          .blocks = shallow->blocks,
                          .rain = make_rain_arguments(shallow, &increment),
                          .time = (float)(start_time + dt)};
    if (is_raining)
        dilute_velocities(shallow, args.rain);
    const RnInfiltrationType type = shallow->def.infiltration.type;
    if (type == RN_INFILTRATION_NONE && is_raining) {
        launch_add_rain(shallow->model.device, rn_get_field_extent(shallow->water), &args);
        shallow->activates_all_blocks |= is_uniform;
    } else if (type != RN_INFILTRATION_NONE &&
               (is_raining || type != RN_INFILTRATION_CURVE_NUMBER)) {
        rn_infiltrate(shallow, &args, dt);
    }
    if (is_raining || type != RN_INFILTRATION_NONE)
        rn_update_peak_depth(shallow);
    rn_get_shallow_host_state(shallow)->balance.rain_volume += increment.volume;
}
