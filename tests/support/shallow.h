// What the shallow-water tests share.
#pragma once

#include "support/reference.h"

// A flat basin with walls. Most tests use this grid, so that a GPU compiles the kernels once.
static inline RnShallowDef make_basin_def(double level) {
    RnShallowDef def = rn_shallow_defaults();
    def.cells[0] = def.cells[1] = 48;
    def.size[0] = def.size[1] = 24;
    def.initial_level.constant = level;
    return def;
}

enum { SIDE = 48, CELLS = SIDE * SIDE };

static inline RnSim *create_shallow(RnContext *context, const RnShallowDef *def) {
    RnSim *sim = nullptr;
    assert_ok(context, rn_shallow_create(context, def, &sim));
    assert_ok(context, rn_set_work_limit(sim, 1000000));
    return sim;
}

static inline double compute_basin_volume(RnSim *sim) {
    return 24 * 24 * compute_mean(read_plane(sim, "depth", 0));
}

static inline void advance_by(RnSim *sim, double seconds) {
    assert_int_equal(rn_advance(sim, seconds, nullptr), RN_OK);
}
