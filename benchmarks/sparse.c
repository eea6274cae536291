// The cost of a liquid in a tank that is mostly empty.
#include "benchmark.h"

#include <math.h>

static constexpr int TANK_STEP_COUNT = 20;
static constexpr int TANK_RUN_COUNT = 3;

typedef struct TankFigures {
    double milliseconds, megabytes; // for a step, and after the last
} TankFigures;

// The fastest of several runs from the start, as the first also compiles a GPU's kernels.
static RnStatus measure_tank(Run *run, const int cells[3], double spacing, const double corner[3],
                             TankFigures *figures) {
    const RnPuddle liquid = {.form = {RN_FORM_BOX, .max = {corner[0], corner[1], corner[2]}}};
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = spacing * cells[axis];
    }
    def.step = 0.5 * spacing;
    def.liquid = (RnPuddles){&liquid, 1};
    figures->milliseconds = INFINITY;
    for (int k = 0; k < TANK_RUN_COUNT; k++) {
        RnSimInfo info;
        destroy_simulation(run);
        TRY(rn_liquid_create(run->context, &def, &run->sim));
        TRY(rn_wait(run->sim));
        const double start_time = get_wall_seconds();
        TRY(run_steps(run->sim, TANK_STEP_COUNT));
        figures->milliseconds =
            fmin(figures->milliseconds, 1e3 * (get_wall_seconds() - start_time) / TANK_STEP_COUNT);
        TRY(rn_sim_info(run->sim, &info));
        figures->megabytes = 1e-6 * (double)info.memory_bytes;
    }
    return RN_OK;
}

// A collapsing column in a corner. The baseline is a cube with the tank's shortest side, whose far
// walls the liquid does not reach. The memory goes to the standard error.
RnStatus time_long_tank(Run *run) {
    static const double corner[3] = {0.4, 0.6, 0.5};
    const int *cells = run->benchmark->cells, side = cells[0] < cells[1] ? cells[0] : cells[1];
    TankFigures tank, cube;
    TRY(measure_tank(run, (int[3]){side, side, side}, 1.0 / side, corner, &cube));
    TRY(measure_tank(run, cells, 1.0 / side, corner, &tank));
    run->value = tank.milliseconds;
    run->baseline = cube.milliseconds;
    fprintf(stderr, "%s: %.1f MB against %.1f MB\n", run->benchmark->name, tank.megabytes,
            cube.megabytes);
    return RN_OK;
}

// A layer over the whole floor, which fills 2% of the tank.
RnStatus time_wide_tank(Run *run) {
    const int *cells = run->benchmark->cells;
    const double spacing = 0.01;
    TankFigures tank;
    TRY(measure_tank(run, cells, spacing,
                     (double[3]){spacing * cells[0], 0.02 * spacing * cells[1], spacing * cells[2]},
                     &tank));
    run->value = tank.milliseconds;
    fprintf(stderr, "%s: %.0f MB\n", run->benchmark->name, tank.megabytes);
    return RN_OK;
}
