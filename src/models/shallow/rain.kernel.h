// The depth that rain adds to a cell in a step.
#pragma once

#include "models/shallow/flood_maps.kernel.h"
#include "models/shallow/rain_kernels.h"

// The increment of `depth` from one or two planes. It is never negative, even where a GPU rounds
// the two sums differently.
KERNEL_FUNCTION Real compute_plane_increment(const AddRain *args, Field planes, int plane_count,
                                             Index2 idx, Real depth) {
    const Real first = load_channel_at(planes, 0, idx);
    Real before = first * args->rain.before[0], after = first * args->rain.after[0];
    if (plane_count > 1) {
        const Real second = load_channel_at(planes, 1, idx);
        before += second * args->rain.before[1];
        after += second * args->rain.after[1];
    }
    return positive_part(quantize_source_increment(depth, before, after, args->zero));
}

KERNEL_FUNCTION Real compute_direct_rain(const AddRain *args, Index2 idx, Real depth) {
    if (args->rain.direct_plane_count == 0)
        return quantize_source_increment(depth, splat(args->rain.before[0]),
                                         splat(args->rain.after[0]), args->zero);
    return compute_plane_increment(args, args->rain.direct, args->rain.direct_plane_count, idx,
                                   depth);
}

KERNEL_FUNCTION Real add_runoff(const AddRain *args, Index2 idx, Real depth) {
    if (args->rain.runoff_plane_count == 0)
        return depth;
    return depth + compute_plane_increment(args, args->rain.runoff, args->rain.runoff_plane_count,
                                           idx, depth);
}
