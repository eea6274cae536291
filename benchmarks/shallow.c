// Benchmarks of the shallow-water model.
#include "benchmark.h"

static RnShallowDef make_square_cell_def(const Benchmark *benchmark, double width, double level) {
    RnShallowDef def = rn_shallow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = benchmark->cells[axis];
        def.size[axis] = width * benchmark->cells[axis] / benchmark->cells[0];
    }
    def.initial_level.constant = level;
    return def;
}

// 5 m square, 2 m deep within 0.5 m of the centre and 1 m outside.
static RnShallowDef make_dam_break_def(const Benchmark *benchmark) {
    static const RnPatch column = {{.center = {2.5, 2.5}, .radius = 0.5}, 2};
    RnShallowDef def = make_square_cell_def(benchmark, 5, 1);
    def.patches = (RnPatches){&column, 1};
    return def;
}

static RnStatus run_dam_break(void *user, int repeat_count) {
    const Run *run = user;
    const RnShallowDef def = make_dam_break_def(run->benchmark);
    for (int k = 0; k < repeat_count; k++) {
        TRY(rn_shallow_reset(run->sim, &def));
        TRY(rn_advance(run->sim, 0.5, nullptr));
    }
    return rn_wait(run->sim);
}

// Seconds to reach t = 0.5 s, including the reset.
RnStatus time_radial_dam_break(Run *run) {
    const RnShallowDef def = make_dam_break_def(run->benchmark);
    TRY(rn_shallow_create(run->context, &def, &run->sim));
    TRY(time_work(run_dam_break, run, 1, &run->value));
    run->value /= 1000;
    return RN_OK;
}

// 64 m wide and 4 m deep, with three rocks, foam, the material map, and waves everywhere.
RnStatus start_basin(Run *run) {
    RnShallowDef def = make_square_cell_def(run->benchmark, 64, 4);
    const double height = def.size[1];
    const RnShape rocks[] = {{.center = {20, 0.3 * height}, .radius = 3},
                             {.center = {40, 0.75 * height}, .radius = 2},
                             {.center = {48, 0.25 * height}, .radius = 2.5}};
    def.solids = (RnShapes){rocks, 3};
    def.foam.on = def.material.on = true;
    def.damping = 0.06;
    def.initial_u.constant = 1;
    def.initial_v.constant = 0.5;
    return rn_shallow_create(run->context, &def, &run->sim);
}

static RnStatus start_lake(Run *run, double current, double hills) {
    RnShallowDef def = make_square_cell_def(run->benchmark, 1000, 4);
    def.initial_u.constant = current;
    def.initial_v.constant = 0.5 * current;
    def.terrain.hills = hills;
    def.manning = hills > 0 ? 0.03 : 0;
    return rn_shallow_create(run->context, &def, &run->sim);
}

// A current, so that every block is active.
RnStatus start_open_water(Run *run) {
    return start_lake(run, 1, 0);
}

// The same over an uneven bed, with friction.
RnStatus start_hilly_water(Run *run) {
    return start_lake(run, 1, 1.5);
}

RnStatus start_calm_water(Run *run) {
    return start_lake(run, 0, 0);
}
