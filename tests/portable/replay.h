// For each model, a replay that uses all its kernels, and the hash that every CPU build must give.
#pragma once

#include "runnel/runnel.h"

typedef struct Replay {
    const char *model;
    bool (*run)(RnContext *context, uint64_t *hash);
    uint64_t golden_hash;
} Replay;

enum { REPLAY_COUNT = 3 };
extern const Replay REPLAYS[REPLAY_COUNT];

// Hashes the state, loads, diagnostics, samples and pictures. Returns 0 if a call fails.
uint64_t compute_replay_hash(const Replay *replay, const RnContextDef *def);

// Flows that together use every boundary, solid, scheme, scalar and tracer.
enum { FULL_FLOW_COUNT = 5 };
RnFlowDef make_full_flow_def(int variant);

// Liquids that together use every feature.
enum { FULL_LIQUID_COUNT = 3 };
RnLiquidDef make_full_liquid_def(int variant);
RnLiquidDef make_undriven_liquid_def(void);

// A sequence of edits, for the undriven liquid, that leaves it with one solid.
enum { LIQUID_EDIT_COUNT = 6 };
RnStatus edit_liquid(RnSim *sim, int edit_index);

// Three shallow-water scenes that together use every feature, and 0.25 s of pointer input.
RnShallowDef make_full_shallow_def(int variant);
bool interact_with_shallow(RnSim *sim);
