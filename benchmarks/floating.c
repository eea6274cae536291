// The cost of dynamic hulls and of debris in shallow water. The operand is their number.
#include "benchmark.h"

#include <math.h>
#include <stdlib.h>

// Cells of 1 m, and a periodic current over an uneven bed, so that every block is active.
static RnShallowDef make_river_def(const Benchmark *benchmark) {
    RnShallowDef def = rn_shallow_defaults();
    for (int axis = 0; axis < 2; axis++)
        def.size[axis] = def.cells[axis] = benchmark->cells[axis];
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.initial_level.constant = 2;
    def.initial_u.constant = 1;
    def.initial_v.constant = 0.5;
    def.terrain.hills = 0.3;
    def.manning = 0.02;
    return def;
}

// The baseline is the same river with nothing in it.
static RnStatus time_against_empty_river(Run *run, const RnShallowDef *def) {
    const RnShallowDef empty = make_river_def(run->benchmark);
    RnSim *sim = nullptr;
    double milliseconds[2] = {};
    TRY(rn_shallow_create(run->context, &empty, &run->sim));
    TRY(rn_shallow_create(run->context, def, &sim));
    const RnStatus status = time_pair((RnSim *[]){sim, run->sim}, milliseconds);
    rn_sim_destroy(sim);
    run->value = milliseconds[0];
    run->baseline = milliseconds[1];
    return status;
}

// Cars on a square lattice.
RnStatus time_hulls(Run *run) {
    const int count = (int)strtol(run->benchmark->operand, nullptr, 10),
              column_count = (int)ceil(sqrt(count));
    RnShallowDef def = make_river_def(run->benchmark);
    RnHull *hulls = calloc((size_t)count, sizeof *hulls);
    if (!hulls)
        return FAIL(run->context, RN_NO_MEMORY, "out of memory for %d hulls", count);
    for (int k = 0; k < count; k++) {
        const int row = k / column_count;
        hulls[k] = (RnHull){.center = {(k % column_count + 0.5) * def.size[0] / column_count,
                                       (row + 0.5) * def.size[1] / column_count},
                            .keel = 1.8,
                            .length = 4.4,
                            .beam = 1.8,
                            .height = 1.4,
                            .heading = k,
                            .drag = NAN,
                            .dynamics.mass = 1400,
                            .shape = RN_HULL_BOX};
    }
    def.hulls = (RnHulls){hulls, count};
    const RnStatus status = time_against_empty_river(run, &def);
    free(hulls);
    return status;
}

RnStatus time_debris(Run *run) {
    RnShallowDef def = make_river_def(run->benchmark);
    const RnDebrisGroup group = {.shape = {RN_SHAPE_BOX, .max = {def.size[0], def.size[1]}},
                                 .count = (int)strtol(run->benchmark->operand, nullptr, 10),
                                 .draft = 0.1,
                                 .response_time = 1};
    def.debris = (RnDebrisGroups){&group, 1};
    return time_against_empty_river(run, &def);
}
