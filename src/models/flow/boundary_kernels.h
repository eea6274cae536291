#pragma once

#include "device/launch.h"

// The boundary condition of one channel on one side. With `own` the outermost value and `next` its
// inner neighbour,
//     ghost = own_weight own + next_weight next + offset,
// and the second ghost is extrapolated linearly. If the side prescribes its faces, `own` is first
// set to value * inflow profile + solid_weight * solid flux.
typedef struct GhostRule {
    // The word of `own` at position 0, and the strides.
    int first_word, tangent_stride, inward_stride;
    int begin, end;     // range of positions along the side
    int profile_offset; // of position 0 in `profiles`, or 0 if the faces are not prescribed
    float value, solid_weight;
    float own_weight, next_weight, offset;
} GhostRule;

enum { MAX_GHOST_RULES = 12 }; // four for each channel; the last two also fill the corners

typedef struct FillBoundaryGhosts {
    ArrayOut data;
    ArrayOut pressure; // with has_pressure, the array of the third channel
    SpecConstant has_pressure;
    ArrayIn profiles;
    int profile_stride; // from an inflow profile to its solid flux
    GhostRule rules[MAX_GHOST_RULES];
    int channel_count, block_rows, last_block; // the last block includes the remaining rows
} FillBoundaryGhosts;

RN_KERNEL(fill_boundary_ghosts, FillBoundaryGhosts);
