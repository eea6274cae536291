// The solids of a flow as the bodies of model.bodies.
#include "models/flow/stability.h"

#include <math.h>

#include "core/table.h"

// Of a slender body, over the mass of the fluid that it displaces.
static constexpr double MIN_ADDED_MASS = 0.25;

// An inflow is a wall to bodies, like the perforated floor of a fluidized bed.
void rn_initialize_flow_bodies(RnFlow *flow) {
    const RnFlowDef *def = &flow->def;
    RnBodyWorld world = {.is_planar = true,
                         .is_immersed = true,
                         .unit = flow->min_spacing,
                         .density = def->density,
                         .size[2] = flow->min_spacing,
                         .spacing[2] = flow->min_spacing,
                         .periodic_axes = flow->periodic_axes,
                         .has_coupling = true};
    for (int axis = 0; axis < 2; axis++) {
        world.origin[axis] = flow->grid.origin[axis];
        world.size[axis] = def->size[axis];
        world.spacing[axis] = flow->grid.spacing[axis];
        world.gravity[axis] = def->gravity[axis];
    }
    for (int side = 0; side < 4; side++)
        world.wall_sides |= !rn_is_permeable_side(flow, side) << side;
    rn_initialize_body_set(&flow->model.bodies, &flow->model.storage, &world, flow->model.body_key);
}

void rn_get_flow_body(const void *model, int index, RnRigidBodyDef *def) {
    *def = rn_describe_solid(rn_get_solid(model, index));
}

RnStatus rn_assign_flow_bodies(RnFlow *flow, const RnFlowSolid *first, int count, int kept_count,
                               bool checks_overlap) {
    RN_TRY(rn_fit_dynamic_solids(flow, first, count));
    rn_index_solids(flow, first, count);
    const RnStatus status =
        rn_assign_bodies(&flow->model.bodies, &(RnBodyList){.get_body = rn_get_flow_body,
                                                            .user = flow,
                                                            .count = count,
                                                            .kept_count = kept_count,
                                                            .checks_overlap = checks_overlap});
    rn_index_solids(flow, rn_get_first_solid(flow), flow->model.body_count);
    return status;
}

// The terminal speed is that of a circle, with a drag coefficient of 1 or in Stokes flow.
static void include_solid(const RnFlow *flow, const RnFlowSolid *solid, RnDynamicScales *scales) {
    const RnFlowDef *def = &flow->def;
    const RnDynamics *dynamics = &solid->dynamics;
    const RnPlanarOutline outline = rn_describe_solid(solid).outline;
    const double area = rn_compute_outline_moments(&outline).volume,
                 displaced = def->density * area;
    const double mass = dynamics->mass != 0 ? dynamics->mass : dynamics->density * area,
                 inertia = mass + MIN_ADDED_MASS * displaced;
    scales->min_area = fmin(scales->min_area, area);
    for (int axis = 0; axis < 2; axis++) {
        const double weight =
            fabs(mass - displaced) *
            (fabs(def->gravity[axis]) + rn_get_table_max_abs(&def->body_force[axis]));
        // The weight of a hinged body acts through its torque.
        if (!solid->is_hinged && dynamics->locked_axes >> axis & 1)
            continue;
        const double terminal_speed =
            fmin(sqrt(2 * weight / (def->density * sqrt(area))),
                 weight / (RN_TAU * def->density * def->kinematic_viscosity + 1e-300));
        scales->accelerations[axis] = fmax(scales->accelerations[axis], weight / inertia);
        scales->speeds[axis] = fmax(scales->speeds[axis],
                                    fmax(terminal_speed, fabs(solid->body.linear_velocity[axis])));
        scales->frequency = fmax(scales->frequency, sqrt(dynamics->spring.stiffness / inertia));
    }
}

RnDynamicScales rn_estimate_dynamic_scales(const RnFlow *flow) {
    RnDynamicScales scales = {.min_area = INFINITY};
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid))
        if (solid->body.type == RN_BODY_DYNAMIC)
            include_solid(flow, solid, &scales);
    return scales;
}
