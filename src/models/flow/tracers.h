// Passive Lagrangian particles: tracers and leaves.
#pragma once

#include "device/storage.h"
#include "models/flow/tracers_kernels.h"
#include "runnel/flow.h"

typedef struct RnTracers {
    const char *key; // of the list in a scene
    RnSwarms swarms; // valid until `initialize` returns
    bool are_leaves;
    int count;
    Field state, origins; // in rows of POINTS_PER_ROW
    Array parameters;     // SWARM_WORDS for each swarm
} RnTracers;

typedef struct RnFlow RnFlow;

[[nodiscard]] RnStatus rn_reserve_tracers(RnFlow *flow, RnTracers *tracers);
[[nodiscard]] RnStatus rn_seed_tracers(RnFlow *flow, const RnTracers *tracers);
void rn_advect_tracers(RnFlow *flow, const RnTracers *tracers, double dt);
