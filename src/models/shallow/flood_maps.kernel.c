// Flood maps as fields, and their updates outside the main kernels.
#include "models/shallow/flood_maps.kernel.h"

#include "grid/reduction.kernel.h"
#include "models/shallow/flood_maps_kernels.h"
#include "models/shallow/subgrid.kernel.h"

KERNEL_FUNCTION Real compute_flood_level(Subgrid subgrid, Field ground, Index2 idx, Real depth) {
    return load_channel_at(ground, BED, idx) +
           look_up_storage(subgrid, ground, idx, depth).peak_depth;
}

// A step records the speeds at its start, so the stored maxima lack the current state.
LANE_KERNEL derive_flood_map(const DeriveFloodMap *args, Index2 idx) {
    const Real depth = positive_part(load_channel_at(args->water, DEPTH, idx)),
               max_depth = load_channel_at(args->flood_maps, MAP_MAX_DEPTH, idx);
    const Mask was_flooded = max_depth > args->flood_depth;
    Real value = zero_unless(was_flooded, splat(1.0f));
    if (args->quantity == DERIVED_MAX_LEVEL) {
        const Mask is_stored = was_flooded & (splat_int(args->has_levels) != 0);
        value = compute_flood_level(args->subgrid, args->ground, idx,
                                    select_real(is_stored, depth, max_depth));
        if (args->has_levels != 0)
            value = max_where(value, is_stored, load_cell_at(args->levels, idx));
    } else if (args->quantity != DERIVED_FLOODED) {
        Real current = compute_speed_measure(args->water, idx, depth > args->flood_depth);
        if (args->quantity == DERIVED_MAX_HAZARD)
            current = depth * depth * current;
        value = 0.5f *
                sqrt_real(max_real(current, load_channel_at(args->flood_maps,
                                                            MAP_MAX_SPEED + args->quantity, idx)));
    }
    store_cell_at(args->derived, idx, value);
}

LANE_KERNEL record_flood_flow(const RecordFloodFlow *args, Index2 idx) {
    record_flow(args->flood_maps, args->water, idx, args->flood_depth);
}

LANE_KERNEL record_flood_level(const RecordFloodLevel *args, Index2 idx) {
    const Real depth = load_cell_at(args->depth, idx);
    const Mask is_flooded = depth > args->flood_depth;
    if (args->restarts == 0 && !any_lane(is_flooded))
        return;
    Real level = splat(LOWEST_FLOAT);
    if (args->restarts == 0)
        level = load_cell_at(args->levels, idx);
    store_cell_at(
        args->levels, idx,
        max_where(level, is_flooded, compute_flood_level(args->subgrid, args->ground, idx, depth)));
}
