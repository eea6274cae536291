// The time step of foam and of the material displacement.
#include "models/shallow/shallow.h"

#include "core/exact_math.h"
#include "models/shallow/tracer_kernels.h"

// The integral of exp(-decay t) over the step: the effective duration of a constant source.
static float integrate_decay(double decay, double dt) {
    return (float)(decay * dt > 1e-6 ? (1 - rn_exp_negative(decay * dt)) / decay : dt);
}

void rn_advance_surface_tracers(RnShallow *shallow, double dt) {
    const RnShallowDef *def = &shallow->def;
    const Field advected = rn_get_channels(shallow->intermediate, RN_SCRATCH_TRACERS, 3);
    launch_advect_surface_tracers(
        shallow->model.device, rn_get_field_extent(shallow->water),
        &(AdvectSurfaceTracers){.water = shallow->water,
                                .ground = shallow->ground,
                                .tracers = shallow->tracers,
                                .advected = advected,
                                .flags = shallow->flags,
                                .blocks = shallow->blocks,
                                .barriers = shallow->geometry.barriers,
                                .has_foam = def->foam.on,
                                .has_material = def->material.on,
                                .dt = (float)dt,
                                .inverse_dx = (float)(1 / shallow->grid.spacing[0]),
                                .inverse_dy = (float)(1 / shallow->grid.spacing[1]),
                                .foam_decay = (float)rn_exp_negative(def->foam.decay * dt),
                                .foam_source_dt = integrate_decay(def->foam.decay, dt),
                                .material_decay = (float)rn_exp_negative(def->material.decay * dt),
                                .material_source_dt = integrate_decay(def->material.decay, dt),
                                .material_limit = (float)def->material.limit,
                                .minimum_depth = (float)def->minimum_depth});
    launch_commit_surface_tracers(shallow->model.device, rn_get_field_extent(shallow->water),
                                  &(CommitSurfaceTracers){.advected = advected,
                                                          .tracers = shallow->tracers,
                                                          .flags = shallow->flags,
                                                          .blocks = shallow->blocks});
}
