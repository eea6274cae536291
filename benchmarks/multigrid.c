// Benchmarks of the multigrid solver.
#include "benchmark.h"

// A whole solve, with its right-hand side: the time that the pressure term adds to a step. A
// profile would add a wait of similar length on a GPU.
RnStatus time_planar_multigrid(Run *run) {
    TRY(time_bfecc_cylinder(run));
    RnTerms terms;
    TRY(rn_flow_get_terms(run->sim, &terms));
    terms.pressure = false;
    TRY(rn_flow_set_terms(run->sim, &terms));
    double milliseconds;
    TRY(time_work(run_steps, run->sim, TIMED_STEP_COUNT, &milliseconds));
    run->value -= milliseconds;
    return RN_OK;
}

// A sphere stirs a nearly full tank. There is no gravity, so each solve must reduce its own initial
// residual by the tolerance.
static RnStatus create_stirred_tank(Run *run) {
    static const RnPuddle liquid = {.form = {RN_FORM_BOX, .max = {1, 0.99, 1}}};
    static const RnObstacle sphere = {
        .form = {RN_FORM_SPHERE, .center = {0.4, 0.45, 0.5}, .radius = 0.15},
        .velocity = {{.constant = 1}}};
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = run->benchmark->cells[axis];
        def.size[axis] = 1;
        def.gravity[axis] = 0;
    }
    def.step = 0.25 / def.cells[0];
    def.particles_per_cell = 1;
    def.pressure_tolerance = 1e-4;
    def.density_correction = false;
    def.adaptive = RN_ADAPTIVE_OFF;
    def.liquid = (RnPuddles){&liquid, 1};
    def.solids = (RnObstacles){&sphere, 1};
    return rn_liquid_create(run->context, &def, &run->sim);
}

// The phase that builds the coarse levels and solves.
RnStatus time_liquid_multigrid(Run *run) {
    TRY(create_stirred_tank(run));
    TRY(run_steps(run->sim, 2 * SAMPLE_COUNT));
    double seconds[SAMPLE_COUNT];
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        TRY(rn_set_profiling(run->sim, true));
        TRY(run_steps(run->sim, 1));
        TRY(get_phase_seconds(run, "pressure_solve", &seconds[k]));
    }
    run->value = 1e3 * get_median(seconds, SAMPLE_COUNT);
    return RN_OK;
}
