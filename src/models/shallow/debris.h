// Debris: small floating objects that drift with the water.
#pragma once

#include "core/context.h"
#include "device/launch.h"

typedef struct RnShallow RnShallow;

typedef struct RnDebris {
    int count;
    Field state;  // see debris_kernels.h
    Array groups; // GROUP_WORD_COUNT words for each
} RnDebris;

// Validates the groups, reserves the storage and registers the fields, after the geometry is built.
[[nodiscard]] RnStatus rn_plan_debris(RnShallow *shallow);
[[nodiscard]] RnStatus rn_seed_debris(RnShallow *shallow);
void rn_advect_debris(RnShallow *shallow, double end_time, double dt);
