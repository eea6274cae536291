// The cost of dynamic solids in a liquid, and of a thin tank.
#include "benchmark.h"

#include <math.h>
#include <stdlib.h>

enum { WARM_UP_STEPS = 60, STEPS_PER_SAMPLE = 8, PAIR_COUNT = 9 };

// The horizontal distance from a point to the nearest sphere or box of the scene, or less.
static double get_clearance(const RnLiquidDef *def, double x, double z) {
    double clearance = INFINITY;
    for (int k = 0; k < def->solids.count; k++) {
        const RnForm *form = &def->solids.items[k].form;
        const double *min = form->min, *max = form->max;
        clearance =
            fmin(clearance, form->type == RN_FORM_SPHERE
                                ? hypot(x - form->center[0], z - form->center[2]) - form->radius
                                : hypot(x - 0.5 * (min[0] + max[0]), z - 0.5 * (min[2] + max[2])) -
                                      0.5 * hypot(max[0] - min[0], max[2] - min[2]));
    }
    return clearance;
}

// Floating cubes of 2 to 3 cells on a square lattice, as far as they fit. Returns their number.
static int place_crates(const RnLiquidDef *def, double pitch, int count, RnObstacle *crates) {
    const double cell = def->size[0] / def->cells[0], level = def->liquid.items[0].form.max[1];
    const int columns = (int)(def->size[0] / pitch), rows = (int)(def->size[2] / pitch);
    int placed_count = 0;
    for (int site = 0; site < columns * rows && placed_count < count; site++) {
        const int row = site / columns;
        const double x = (site % columns + 0.5) * def->size[0] / columns,
                     z = (row + 0.5) * def->size[2] / rows,
                     half = fmin(cell * (1 + site % 5 / 8.0), fmax(0.35 * pitch, cell)),
                     yaw = fmin(0.4 * pitch / half - 0.4, 1) * (site % 7 - 3) / 3;
        if (get_clearance(def, x, z) > 1.5 * half)
            crates[placed_count++] =
                (RnObstacle){.form = {.type = RN_FORM_BOX,
                                      .min = {x - half, level - half, z - half},
                                      .max = {x + half, level + half, z + half},
                                      .rotation = {0, yaw, 0}},
                             .dynamics = {.density = 400 + 50 * (site % 4)}};
    }
    return placed_count;
}

static RnStatus start_with_crates(const Run *run, int count, RnSim **sim) {
    RnLiquidDef def = *(const RnLiquidDef *)rn_scene_definition(run->scene);
    const int scene_count = def.solids.count;
    RnObstacle *solids = calloc((size_t)scene_count + (size_t)count, sizeof *solids);
    if (!solids)
        return FAIL(run->context, RN_NO_MEMORY, "out of memory for %d solids", count);
    for (int k = 0; k < scene_count; k++)
        solids[k] = def.solids.items[k];
    double pitch = sqrt(def.size[0] * def.size[2] / count);
    while (place_crates(&def, pitch, count, solids + scene_count) < count)
        pitch *= 0.99;
    def.solids = (RnObstacles){solids, scene_count + count};
    const RnStatus status = rn_liquid_create(run->context, &def, sim);
    free(solids);
    return status;
}

RnStatus time_pair(RnSim *const sims[2], double milliseconds[2]) {
    double samples[2][PAIR_COUNT];
    for (int k = 0; k < 2; k++)
        TRY(run_steps(sims[k], WARM_UP_STEPS));
    for (int k = 0; k < 2 * PAIR_COUNT; k++) {
        const double start = get_wall_seconds();
        TRY(run_steps(sims[k % 2], STEPS_PER_SAMPLE));
        samples[k % 2][k / 2] = 1e3 * (get_wall_seconds() - start) / STEPS_PER_SAMPLE;
    }
    for (int k = 0; k < 2; k++) {
        RnStepProfile profile;
        milliseconds[k] = get_median(samples[k], PAIR_COUNT);
        TRY(rn_set_profiling(sims[k], true));
        TRY(run_steps(sims[k], STEPS_PER_SAMPLE));
        TRY(rn_get_profile(sims[k], &profile));
        for (int phase = 0; phase < profile.phase_count; phase++)
            fprintf(stderr, "%s %.3f ms%s", profile.phases[phase].name,
                    1e3 * profile.phases[phase].value / STEPS_PER_SAMPLE,
                    phase + 1 < profile.phase_count ? ", " : "\n");
    }
    return RN_OK;
}

// A step of the scene with as many crates as the operand says. The baseline has none.
RnStatus time_crates(Run *run) {
    RnSim *sim = nullptr;
    double milliseconds[2] = {};
    TRY(restart_scene(run, nullptr));
    TRY(start_with_crates(run, (int)strtol(run->benchmark->operand, nullptr, 10), &sim));
    const RnStatus status = time_pair((RnSim *[]){sim, run->sim}, milliseconds);
    rn_sim_destroy(sim);
    run->value = milliseconds[0];
    run->baseline = milliseconds[1];
    return status;
}

// A half-full tank whose liquid starts to slosh, with cells of 1 cm.
static RnStatus start_tank(RnContext *context, const int cells[3], RnSim **sim) {
    RnLiquidDef def = rn_liquid_defaults();
    RnPuddle puddle = {.form = {.type = RN_FORM_BOX}, .velocity = {0.3}};
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = cells[axis];
        puddle.form.max[axis] = def.size[axis] = 0.01 * cells[axis];
    }
    puddle.form.max[1] /= 2;
    def.liquid = (RnPuddles){&puddle, 1};
    def.boundary[4] = def.boundary[5] = RN_BOUNDARY_SLIP;
    def.adaptive = RN_ADAPTIVE_OFF;
    def.step = 0.004;
    return rn_liquid_create(context, &def, sim);
}

// In ns for each cell and step. The baseline is a cube of about as many cells.
RnStatus time_thin_tank(Run *run) {
    const int *cells = run->benchmark->cells;
    const double cell_count = (double)cells[0] * cells[1] * cells[2];
    const int side = (int)lround(cbrt(cell_count));
    RnSim *cube = nullptr;
    double milliseconds[2] = {};
    TRY(start_tank(run->context, cells, &run->sim));
    TRY(start_tank(run->context, (int[3]){side, side, side}, &cube));
    const RnStatus status = time_pair((RnSim *[]){run->sim, cube}, milliseconds);
    rn_sim_destroy(cube);
    run->value = 1e6 * milliseconds[0] / cell_count;
    run->baseline = 1e6 * milliseconds[1] / side / side / side;
    return status;
}
