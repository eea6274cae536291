// Updates of the flood maps, which store only where a maximum rises.
#pragma once

#include "models/shallow/water.kernel.h"

// Records a cell's new depth in the maximum depth and the arrival time.
KERNEL_FUNCTION void record_depth(Field flood_maps, Index2 idx, Real depth, float time) {
    const Real max_depth = load_channel_at(flood_maps, MAP_MAX_DEPTH, idx);
    if (any_lane(depth > max_depth))
        store_channel_at(flood_maps, MAP_MAX_DEPTH, idx, max_real(depth, max_depth));
    if (flood_maps.channels > MAP_ARRIVAL) {
        const Real arrival = load_channel_at(flood_maps, MAP_ARRIVAL, idx);
        const Mask has_arrived = (arrival < 0.0f) & (depth > -arrival);
        if (any_lane(has_arrived))
            store_channel_at(flood_maps, MAP_ARRIVAL, idx,
                             select_real(has_arrived, splat(time), arrival));
    }
}

// (2 speed)^2 at the cell's centre, which takes the fewest operations; 0 unless `is_flooded`.
KERNEL_FUNCTION Real compute_speed_measure(Field water, Index2 idx, Mask is_flooded) {
    const Real u = load_channel_at(water, VELOCITY_X, idx) +
                   load_channel(water, VELOCITY_X, idx.i + 1, idx.j),
               v = load_channel_at(water, VELOCITY_Y, idx) +
                   load_channel(water, VELOCITY_Y, idx.i, idx.j + 1);
    return zero_unless(is_flooded, u * u + v * v);
}

// Records the speed and the hazard of a cell that is deeper than `flood_depth`.
KERNEL_FUNCTION void record_flow(Field flood_maps, Field water, Index2 idx, float flood_depth) {
    const Real depth = load_channel_at(water, DEPTH, idx);
    if (!any_lane(depth > flood_depth))
        return;
    const Real speed = compute_speed_measure(water, idx, depth > flood_depth),
               hazard = depth * depth * speed;
    const Real max_speed = load_channel_at(flood_maps, MAP_MAX_SPEED, idx),
               max_hazard = load_channel_at(flood_maps, MAP_MAX_HAZARD, idx);
    if (any_lane((speed > max_speed) | (hazard > max_hazard))) {
        store_channel_at(flood_maps, MAP_MAX_SPEED, idx, max_real(speed, max_speed));
        store_channel_at(flood_maps, MAP_MAX_HAZARD, idx, max_real(hazard, max_hazard));
    }
}
