// Benchmarks of the flow model.
#include "benchmark.h"

#include <stdlib.h>

// Conservative flow without dye, at a Courant number of about 1.
static RnFlowDef make_swirl_def(const int cells[2]) {
    RnFlowDef def = rn_flow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = 1;
    }
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.step = 1.0 / (cells[0] + cells[1]);
    def.kinematic_viscosity = 1e-5;
    def.initial_stream = (RnModes){{3, {{1, 2}, {3, -1}, {4, 3}}}, 0.06};
    return def;
}

RnStatus start_swirl(Run *run) {
    const RnFlowDef def = make_swirl_def(run->benchmark->cells);
    return rn_flow_create(run->context, &def, &run->sim);
}

// The wall time in which the fastest fluid moves half a cell, at the largest adaptive time step.
RnStatus time_periodic_flow(Run *run) {
    RnFlowDef def = make_swirl_def(run->benchmark->cells);
    def.step = 0;
    def.courant = 1.5;
    double step;
    RnDiagnostics diagnostics;
    TRY(rn_flow_create(run->context, &def, &run->sim));
    TRY(time_steps(run));
    TRY(rn_step_limit(run->sim, &step));
    TRY(rn_diagnostics(run->sim, &diagnostics));
    const double courant_number =
        rn_diagnostic(&diagnostics, "max_speed") * step * def.cells[0] / def.size[0];
    run->value *= 0.5 / courant_number;
    return RN_OK;
}

// The periodic Poisson solve, including the divergence of the velocity. A semi-Lagrangian step
// makes one solve, whose time the step profile gives.
RnStatus time_poisson(Run *run) {
    RnFlowDef def = make_swirl_def(run->benchmark->cells);
    def.advection = RN_ADVECTION_SEMI_LAGRANGIAN;
    TRY(rn_flow_create(run->context, &def, &run->sim));
    Timing warm_up = {.seconds = 0.05};
    TRY(time_work_with(run_steps, run->sim, &warm_up));
    double seconds[SAMPLE_COUNT];
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        TRY(rn_set_profiling(run->sim, true));
        TRY(run_steps(run->sim, warm_up.repeat_count));
        TRY(get_phase_seconds(run, "pressure_solve", &seconds[k]));
    }
    run->value = 1e3 * get_median(seconds, SAMPLE_COUNT) / warm_up.repeat_count;
    return RN_OK;
}

// A cylinder between two walls, with an inflow on the left and an open side on the right.
static RnFlowDef make_channel_def(const int cells[2], double spacing, double inflow,
                                  const RnSolid *cylinder) {
    RnFlowDef def = rn_flow_defaults();
    for (int axis = 0; axis < 2; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = spacing * cells[axis];
    }
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_INFLOW, .velocity = {{.constant = inflow}}};
    def.boundary[RN_X_MAX].type = RN_BOUNDARY_OPEN;
    def.solids = (RnSolids){cylinder, 1};
    return def;
}

// Lengths are in cells and times in steps. Vortex shedding is established before the timing.
RnStatus time_bfecc_cylinder(Run *run) {
    static const RnSolid cylinder = {.shape = {.center = {40, 44.5}, .radius = 8}};
    RnFlowDef def = make_channel_def(run->benchmark->cells, 1, 0.6, &cylinder);
    def.step = 1;
    def.advection = RN_ADVECTION_BFECC;
    def.kinematic_viscosity = 0.05;
    TRY(rn_flow_create(run->context, &def, &run->sim));
    TRY(run_until(run->sim, 3000));
    return time_work(run_steps, run->sim, TIMED_STEP_COUNT, &run->value);
}

// 4 m by 1 m, at a Reynolds number of 2000 on the diameter: convection, not viscosity, sets the
// step.
static RnStatus create_channel(RnContext *context, const int cells[2], RnSim **sim) {
    static const RnSolid cylinder = {.shape = {.center = {0.5, 0.48}, .radius = 0.125}};
    RnFlowDef def = make_channel_def(cells, 1.0 / cells[1], 1, &cylinder);
    def.kinematic_viscosity = 1.25e-4;
    return rn_flow_create(context, &def, sim);
}

RnStatus start_channel(Run *run) {
    return create_channel(run->context, run->benchmark->cells, &run->sim);
}

// Samples `coarse` on the faces of `fine`, a row at a time. Faces in the solid are left at rest.
static RnStatus refine_velocity(RnContext *context, RnSim *coarse, RnSim *fine, int axis) {
    const char *name = axis ? "v" : "u";
    RnFieldInfo field;
    TRY(rn_find_field(fine, name, &field));
    const size_t row_count = (size_t)field.shape[0], column_count = (size_t)field.shape[1];
    const double spacing = 1.0 / (double)(row_count - (size_t)axis);
    float *values = calloc(field.count, sizeof *values);
    double *points = malloc(2 * column_count * sizeof *points);
    RnStatus *statuses = malloc(column_count * sizeof *statuses);
    RnStatus status = values && points && statuses
                          ? RN_OK
                          : FAIL(context, RN_NO_MEMORY,
                                 "out of memory: failed to allocate %zu values of field \"%s\"",
                                 field.count, name);
    for (size_t j = 0; j < row_count && status == RN_OK; j++) {
        for (size_t i = 0; i < column_count; i++) {
            points[2 * i] = ((double)i + 0.5 * axis) * spacing;
            points[2 * i + 1] = ((double)j + 0.5 * !axis) * spacing;
        }
        status = rn_sample(coarse, &(RnSamples){&name, 1, points, column_count,
                                                values + j * column_count, statuses});
    }
    if (status == RN_OK)
        status = rn_write_field(fine, name, values, field.count);
    free(values);
    free(points);
    free(statuses);
    return status;
}

// A vortex street would take minutes to develop on a fine grid, so it is interpolated from a coarse
// grid, and the transient then decays for some steps.
RnStatus time_channel(Run *run) {
    RnSim *coarse;
    TRY(create_channel(run->context, (int[]){256, 64}, &coarse));
    RnStatus status = run_until(coarse, 6);
    for (int axis = 0; axis < 2 && status == RN_OK; axis++)
        status = refine_velocity(run->context, coarse, run->sim, axis);
    rn_sim_destroy(coarse);
    TRY(status);
    TRY(run_steps(run->sim, 2 * TIMED_STEP_COUNT));
    run->repeat_count = TIMED_STEP_COUNT / 2;
    return time_cell_steps(run);
}

RnStatus measure_channel_memory(Run *run) {
    TRY(run_steps(run->sim, 1));
    return measure_cell_memory(run);
}
