// Moves the kinematic hulls, and launches the kernels that evaluate their shape from their pose.
#include "models/shallow/ellipse.h"
#include "models/shallow/hulls/kinematic_kernels.h"

static_assert((int)HULL_LEVEL == (int)RN_LOAD_LEVEL, "the kernel stores the level among the loads");

// A box's ring starts at the ellipse through its corners, once that has been widened by a cell.
static Hull get_hull_arguments(const RnShallow *shallow, int index) {
    const RnHullBody *hull = &shallow->hulls.items[index];
    const RnBody *body = &hull->body;
    const RnComplex heading = rn_get_body_heading(body);
    const bool is_box = hull->shape == RN_HULL_BOX;
    const double radii[2] = {0.5 * hull->length, 0.5 * hull->beam},
                 margin = fmax(shallow->grid.spacing[0], shallow->grid.spacing[1]);
    double inner_radii[2];
    for (int axis = 0; axis < 2; axis++)
        inner_radii[axis] = is_box ? sqrt(2) * (radii[axis] + margin) : radii[axis];
    const double bounding_radius = fmax(inner_radii[0], inner_radii[1]);
    return (Hull){
        .outline = rn_make_ellipse(shallow, body->translation, heading, radii, bounding_radius),
        .ring =
            rn_make_ellipse(shallow, body->translation, heading,
                            (double[]){RING_RADIUS * inner_radii[0], RING_RADIUS * inner_radii[1]},
                            RING_RADIUS * bounding_radius),
        .is_box = is_box,
        .load_offset = index * RN_LOAD_WORDS,
        .keel = (float)rn_to_stored_elevation(shallow, body->translation[2]),
        .height = (float)hull->height,
        .velocity_x = (float)body->linear_velocity[0],
        .velocity_y = (float)body->linear_velocity[1],
        .turn_rate = (float)body->angular_velocity[2],
        .drag = (float)hull->drag};
}

static MeasureHull get_measure_arguments(const RnShallow *shallow, int index, int first_word,
                                         int sum_count) {
    const Hull hull = get_hull_arguments(shallow, index);
    return (MeasureHull){.water = shallow->water,
                         .ground = shallow->ground,
                         .partials = {.values = shallow->model.loads,
                                      .first = hull.load_offset + first_word,
                                      .pitch = 1,
                                      .quantity_count = sum_count,
                                      .sum_count = sum_count},
                         .hull = hull,
                         .dx = (float)shallow->grid.spacing[0],
                         .dy = (float)shallow->grid.spacing[1],
                         .gravity = (float)shallow->def.gravity,
                         .minimum_depth = (float)shallow->def.minimum_depth,
                         .mass = (float)(shallow->def.density * rn_get_cell_area(shallow))};
}

static void reset_head_in_box(RnShallow *shallow, CellBox box, int displacement_channel) {
    if (!rn_is_cell_box_empty(box))
        launch_reset_head(shallow->model.device, rn_get_cell_box_extent(box),
                          &(ResetHead){.ground = shallow->ground,
                                       .flags = shallow->flags,
                                       .blocks = shallow->blocks,
                                       .box = box,
                                       .inverse_gravity = (float)(1 / shallow->def.gravity),
                                       .displacement_channel = displacement_channel});
}

// Moves each hull's pressure head to its current pose, and applies its drag over `dt`.
static void apply_hull_forcing(RnShallow *shallow, double dt) {
    RnHullBody *hulls = shallow->hulls.items;
    for (int k = 0; k < shallow->model.body_count; k++)
        reset_head_in_box(shallow, hulls[k].covered_cells, shallow->hulls.displacement_channel);
    for (int k = 0; k < shallow->model.body_count; k++) {
        if (rn_is_hull_dynamic(&hulls[k])) {
            hulls[k].covered_cells = (CellBox){};
            continue;
        }
        const MeasureHull ring = get_measure_arguments(shallow, k, RING_SUM, 2);
        launch_measure_ring_level(shallow->model.device, rn_get_single_workgroup(), &ring);
        const CellBox box = ring.hull.outline.box;
        if (!shallow->model.device->is_dry_run)
            hulls[k].covered_cells = box;
        if (!rn_is_cell_box_empty(box))
            launch_apply_hull_forcing(shallow->model.device, rn_get_cell_box_extent(box),
                                      &(ApplyHullForcing){.water = shallow->water,
                                                          .ground = shallow->ground,
                                                          .flags = shallow->flags,
                                                          .loads = shallow->model.loads,
                                                          .blocks = shallow->blocks,
                                                          .hull = ring.hull,
                                                          .dx = ring.dx,
                                                          .dy = ring.dy,
                                                          .dt = (float)dt});
    }
}

void rn_rebuild_head(RnShallow *shallow) {
    shallow->hulls.is_head_stale = false;
    if (shallow->has_pressure)
        reset_head_in_box(shallow, (CellBox){.right = shallow->grid.nx, .top = shallow->grid.ny},
                          0);
    rn_restore_displacement(shallow, true);
    apply_hull_forcing(shallow, 0);
}

// Moves along an arc: the velocity rotates by half the angle before and after a straight move.
static void advance_hull_pose(RnBody *body, double dt) {
    double *velocity = body->linear_velocity;
    const double angle = dt * body->angular_velocity[2];
    const RnQuaternion half_rotation = rn_make_quaternion((double[3]){0, 0, 0.5 * angle});
    rn_rotate_vector(half_rotation, velocity);
    rn_displace_body(body, (double[3]){dt * velocity[0], dt * velocity[1], dt * velocity[2]},
                     (double[3]){0, 0, angle});
    rn_rotate_vector(half_rotation, velocity);
}

// A dry run has a copy of the model, but not of its hulls.
static void advance_kinematic_hulls(RnShallow *shallow, double dt) {
    RnModel *model = &shallow->model;
    for (int k = 0; k < model->body_count && !model->device->is_dry_run; k++) {
        RnHullBody *hull = &shallow->hulls.items[k];
        if (rn_is_hull_dynamic(hull))
            continue;
        advance_hull_pose(&hull->body, dt);
        if (model->bodies.count)
            rn_write_body_state(&model->bodies, k, &hull->body);
    }
}

void rn_step_kinematic_hulls(RnShallow *shallow, double dt) {
    if (shallow->model.body_count == shallow->model.bodies.dynamic_count)
        return;
    advance_kinematic_hulls(shallow, 0.5 * dt);
    apply_hull_forcing(shallow, dt);
    advance_kinematic_hulls(shallow, 0.5 * dt);
}

void rn_measure_hull_loads(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    rn_measure_dynamic_hull_loads(shallow);
    for (int k = 0; k < model->body_count; k++) {
        if (rn_is_hull_dynamic(&shallow->hulls.items[k]))
            continue;
        const MeasureHull ring = get_measure_arguments(shallow, k, RING_SUM, 2),
                          loads = get_measure_arguments(shallow, k, RN_LOAD_FORCE_X, 4);
        launch_measure_ring_level(model->device, rn_get_single_workgroup(), &ring);
        launch_measure_hull_loads(model->device, rn_get_single_workgroup(), &loads);
    }
}
