// The cost of dynamic solids in a flow.
#include "benchmark.h"

#include <stdlib.h>

enum { COLUMN_COUNT = 44, ROW_COUNT = 23 };

typedef enum SolidKind { SOLID_STATIC, SOLID_KINEMATIC, SOLID_DYNAMIC } SolidKind;

// Circles and squares of 12 cells, at evenly chosen sites of a lattice.
static RnSolid make_solid(const RnFlowDef *def, int site, SolidKind kind) {
    const int row = site / COLUMN_COUNT;
    const double x = (site % COLUMN_COUNT + 1.0) * def->size[0] / (COLUMN_COUNT + 1),
                 y = (row + 1.0) * def->size[1] / (ROW_COUNT + 1),
                 half = 6 * def->size[0] / def->cells[0];
    return (RnSolid){.shape = {.type = site / 2 % 2 ? RN_SHAPE_BOX : RN_SHAPE_CIRCLE,
                               .center = {x, y},
                               .radius = half,
                               .min = {x - half, y - half},
                               .max = {x + half, y + half}},
                     .velocity[1].constant = kind == SOLID_KINEMATIC ? 0.02 : 0,
                     .dynamics.density = kind == SOLID_DYNAMIC ? 0.5 + 0.25 * (site % 7) : 0};
}

// A swirl in a closed box.
static RnStatus start_with_solids(const Run *run, SolidKind kind, RnSim **sim) {
    const int count = (int)strtol(run->benchmark->operand, nullptr, 10);
    RnFlowDef def = rn_flow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = run->benchmark->cells[axis];
        def.size[axis] = def.cells[axis] / 512.0;
    }
    def.step = 1e-3;
    def.kinematic_viscosity = 1e-4;
    def.initial_stream = (RnModes){{3, {{1, 2}, {3, -1}, {4, 3}}}, 0.02};
    RnSolid *solids = calloc((size_t)count, sizeof *solids);
    if (!solids)
        return FAIL(run->context, RN_NO_MEMORY, "out of memory for %d solids", count);
    for (int k = 0; k < count; k++)
        solids[k] = make_solid(&def, (2 * k + 1) * COLUMN_COUNT * ROW_COUNT / (2 * count), kind);
    def.solids = (RnSolids){solids, count};
    const RnStatus status = rn_flow_create(run->context, &def, sim);
    free(solids);
    return status;
}

static RnStatus compare_solids(Run *run, SolidKind baseline_kind) {
    RnSim *baseline = nullptr;
    double milliseconds[2] = {};
    TRY(start_with_solids(run, SOLID_DYNAMIC, &run->sim));
    TRY(start_with_solids(run, baseline_kind, &baseline));
    const RnStatus status = time_pair((RnSim *[]){run->sim, baseline}, milliseconds);
    rn_sim_destroy(baseline);
    run->value = milliseconds[0];
    run->baseline = milliseconds[1];
    return status;
}

// A step with as many dynamic solids as the operand says.
RnStatus compare_with_static_solids(Run *run) {
    return compare_solids(run, SOLID_STATIC);
}

RnStatus compare_with_kinematic_solids(Run *run) {
    return compare_solids(run, SOLID_KINEMATIC);
}
