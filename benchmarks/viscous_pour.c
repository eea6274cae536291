// Honey poured into a pool. The baseline takes half a minute for each step, so the run is short,
// and starts with a square thread between the nozzle and the pool.
#include "viscous_pour.h"

#include <math.h>

const ViscousPour VISCOUS_POUR_VALUES = {.size = 0.24,
                                         .depth = 0.02,
                                         .height = 0.2,
                                         .radius = 0.012,
                                         .speed = 0.5,
                                         .viscosity = 0.01,
                                         .step = 0.004,
                                         .step_count = 3};

// Seconds, without the creation. It is the faster of two runs, because the first also compiles a
// GPU's kernels.
RnStatus time_viscous_pour(Run *run) {
    const ViscousPour *pour = &VISCOUS_POUR_VALUES;
    const double low = pour->size / 2 - pour->radius, high = pour->size / 2 + pour->radius;
    const RnPuddle liquid[] = {
        {.form = {RN_FORM_BOX, .max = {pour->size, pour->depth, pour->size}}},
        {.form = {RN_FORM_BOX, .min = {low, pour->depth, low}, .max = {high, pour->height, high}}}};
    const RnInlet inlet = {.center = {pour->size / 2, pour->height, pour->size / 2},
                           .radius = pour->radius,
                           .velocity = {0, -pour->speed, 0}};
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = run->benchmark->cells[axis];
        def.size[axis] = pour->size;
    }
    def.step = pour->step;
    def.kinematic_viscosity = pour->viscosity;
    def.liquid = (RnPuddles){liquid, 2};
    def.inlets = (RnInlets){&inlet, 1};
    run->value = INFINITY;
    for (int k = 0; k < 2; k++) {
        destroy_simulation(run);
        TRY(rn_liquid_create(run->context, &def, &run->sim));
        TRY(rn_wait(run->sim));
        const double start_time = get_wall_seconds();
        TRY(run_steps(run->sim, pour->step_count));
        run->value = fmin(run->value, get_wall_seconds() - start_time);
    }
    return RN_OK;
}
