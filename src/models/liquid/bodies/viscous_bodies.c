// Dynamic solids as an extension of the viscous solve; see viscous_loads.kernel.c.
#include "bodies/coupling.h"
#include "models/liquid/bodies/dynamics.h"
#include "models/liquid/bodies/dynamics_kernels.h"
#include "models/liquid/viscosity/viscosity_kernels.h"

static_assert((int)VISCOUS_CHANGE == BODY_SCRATCH && (int)VISCOUS_END == FRICTION_AREA &&
              (int)ENTRAINED_MASS < BODY_LOAD);

static ViscousBodies get_arguments(const RnLiquid *liquid) {
    const CoupledBodies bodies = rn_get_coupled_bodies(&liquid->model.bodies);
    return (ViscousBodies){
        .grid = liquid->grid,
        .table = bodies.table,
        .count = bodies.count,
        .workgroup_count = bodies.workgroup_count,
        .dt = (float)liquid->model.bodies.contacts.interval,
        .unit = (float)liquid->max_spacing,
        .inertia = (float)(1 / (liquid->viscosity.diffusion_number * bodies.cell_volume))};
}

static int reduce_bodies(const void *user, Partials partials, bool is_start) {
    const RnLiquid *liquid = user;
    const RnStressLevel *level = liquid->viscosity.solver.levels;
    if (!partials.quantity_count)
        partials.values = liquid->model.reduction.results; // which is not written
    const RnExtent extent = rn_get_body_partials_extent(&liquid->model.bodies, VISCOUS_SUM_COUNT);
    launch_reduce_viscous_bodies(
        liquid->model.device, extent,
        &(ReduceViscousBodies){.bodies = get_arguments(liquid),
                               .sdf = liquid->sdf,
                               .matrix = level->matrix,
                               .vectors = level->vectors,
                               .partials = partials,
                               .is_start = is_start,
                               .no_slip_sides = rn_get_boundary_mask(liquid, RN_BOUNDARY_WALL)});
    return extent.x;
}

static void expand_motion(const RnLiquid *liquid, int word, Field target, int channel,
                          double gain) {
    launch_expand_viscous_bodies(liquid->model.device,
                                 rn_get_body_workgroup_extent(&liquid->model.bodies, 1),
                                 &(ExpandViscousBodies){.bodies = get_arguments(liquid),
                                                        .sdf = liquid->sdf,
                                                        .target = target,
                                                        .channel = channel,
                                                        .word = word,
                                                        .gain = (float)gain});
}

static void expand_bodies(const void *user) {
    const RnLiquid *liquid = user;
    expand_motion(liquid, VISCOUS_PRECONDITIONED, liquid->viscosity.solver.levels->vectors,
                  STRESS_CORRECTION, 0);
}

static void launch_update(const RnLiquid *liquid, int mode) {
    launch_update_viscous_bodies(
        liquid->model.device,
        (RnExtent){.x = liquid->model.bodies.count, .shared_words = 1, .workgroup_size = 1},
        &(UpdateViscousBodies){.bodies = get_arguments(liquid),
                               .scalars = mode == BODIES_UPDATE
                                              ? liquid->viscosity.solver.pcg.scalars
                                              : liquid->model.reduction.results,
                               .mode = mode});
}

static void update_bodies(const void *user) {
    launch_update(user, BODIES_UPDATE);
}

RnStressExtension rn_get_viscous_bodies(const RnLiquid *liquid) {
    return (RnStressExtension){reduce_bodies, expand_bodies, update_bodies,
                               liquid->model.bodies.count ? liquid : nullptr};
}

// The cut faces inside a solid have relaxed to its old velocity, and now follow the change.
void rn_apply_viscous_bodies(const RnLiquid *liquid) {
    const double drag = CUT_FACE_DRAG * liquid->viscosity.diffusion_number;
    if (!liquid->model.bodies.count)
        return;
    launch_update(liquid, liquid->viscosity.result == STRESS_SOLUTION ? BODIES_FINISH
                                                                      : BODIES_STEP_EXPLICITLY);
    expand_motion(liquid, VISCOUS_CHANGE, liquid->new_velocity, 0, drag / (1 + drag));
}
