// Adds, removes and moves objects between steps. An edit changes the state only once the storage
// fits the new objects. It leaves their rasterization to rn_rasterize_edited_obstacles.
#include "models/liquid/objects/edit.h"

#include <math.h>
#include <string.h>

#include "models/liquid/blocks.h"
#include "models/liquid/bodies/body_list.h"
#include "models/liquid/energy.h"
#include "models/liquid/inlets.h"
#include "models/liquid/objects/overlap.h"
#include "models/liquid/particles.h"

// In cells. Advection pushes particles out of a solid that has jumped by less.
static constexpr double MAX_SMALL_JUMP = 0.5;

// For this many steps a dynamic solid is assumed to keep the velocity with which it was set.
static constexpr double MAX_PREDICTED_STEPS = 8;

// The nodes among which the last rasterization has the obstacle.
static Box3 get_rasterized_box(const RnLiquid *liquid, int index) {
    const int *cells = liquid->grid.cells;
    return rn_get_object(liquid, index)->body.type == RN_BODY_DYNAMIC
               ? (Box3){.end = {cells[0] + 1, cells[1] + 1, cells[2] + 1}}
               : rn_get_obstacle_box(liquid, index, 0);
}

// ---- Adding and removing ----

// Copies the current objects, with `count_change` items inserted into `list` at `index`, or
// removed there.
static RnStatus copy_objects(const RnLiquid *liquid, RnLiquidList list, int index, int count_change,
                             RnObjectSet *set) {
    const RnObjectSet *current = &liquid->objects.current;
    *set = *current;
    set->counts[list] += count_change;
    RN_TRY(rn_allocate_object_set(liquid->model.device->context, set));
    const int first = rn_get_list_start(current, (int)list) + index;
    for (int k = 0; k < rn_count_objects(set); k++)
        if (k != first || count_change < 0)
            set->items[k] = current->items[k < first ? k : k - count_change];
    return RN_OK;
}

// For the last item of `list`, which is new.
static RnStatus fit_storage(RnLiquid *liquid, RnLiquidList list) {
    const RnObjectSet *current = &liquid->objects.current;
    if (list == RN_LIQUID_INLETS) {
        rn_get_liquid_host_state(liquid)->raised_particle_limit =
            rn_get_inflow_particle_limit(liquid, true);
        RN_TRY(rn_fit_particle_limit(liquid));
        return rn_resize_particle_buffers(liquid, liquid->particles.capacity);
    }
    RN_TRY(rn_fit_obstacle_storage(liquid));
    RN_TRY(rn_select_obstacle_blocks(liquid, rn_get_list_start(current, (int)list + 1) - 1));
    if (list == RN_LIQUID_SOLIDS)
        RN_TRY(rn_assign_liquid_bodies(liquid, current->counts[list] - 1, true));
    rn_update_and_prolong_blocks(liquid);
    return RN_OK;
}

static void record_list_change(RnLiquid *liquid, RnLiquidList list) {
    rn_reset_energy_limiter(liquid);
    rn_get_liquid_host_state(liquid)->is_feedback_outdated = true;
    liquid->obstacles.is_list_outdated |= list != RN_LIQUID_INLETS;
}

// Makes `set` current, and leaves the previous objects in it.
static RnStatus commit_addition(RnLiquid *liquid, RnLiquidList list, RnObjectSet *set) {
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    const RnLiquidHostState previous = *host_state;
    const int previous_limit = liquid->max_particle_count;
    rn_swap_objects(liquid, set);
    const RnStatus status = fit_storage(liquid, list);
    if (status != RN_OK) {
        rn_revert_objects(liquid, set, &previous, previous_limit);
        return status;
    }
    if (list == RN_LIQUID_SOLIDS)
        host_state->has_new_overlap = true;
    record_list_change(liquid, list);
    return RN_OK;
}

static bool is_name_used(const RnLiquid *liquid, RnLiquidList list, const char *name) {
    for (int k = 0; k < liquid->objects.current.counts[list]; k++)
        if (strcmp(rn_get_listed_object(liquid, list, k)->def->name, name) == 0)
            return true;
    return false;
}

static RnStatus assign_name(const RnLiquid *liquid, RnObjectDef *def) {
    if (*def->name && is_name_used(liquid, def->list, def->name))
        return RN_INVALID_ARGUMENT(liquid->model.device->context, "name",
                                   "there is already an item of \"%s\" named \"%s\"",
                                   rn_object_list_keys[def->list], def->name);
    for (int number = liquid->objects.current.counts[def->list];
         !*def->name || is_name_used(liquid, def->list, def->name); number++)
        rn_set_default_object_name(def, number);
    return RN_OK;
}

static RnStatus build_object(const RnLiquid *liquid, RnLiquidList list, const void *item,
                             RnLiquidObject *object) {
    RN_TRY(rn_create_object(liquid, list, item, -1, liquid->model.time, object));
    RN_TRY(assign_name(liquid, object->def));
    return rn_prepare_object(liquid, object);
}

RnStatus rn_add_object(RnLiquid *liquid, RnLiquidList list, const void *item) {
    RnContext *context = liquid->model.device->context;
    const int count = liquid->objects.current.counts[list];
    RN_TRY(rn_keys_check(context, rn_liquid_object_keys[list], item));
    if (count >= (list == RN_LIQUID_INLETS ? RN_MAX_INLETS : RN_MAX_LIQUID_SHAPES))
        return RN_INVALID_ARGUMENT(context, "",
                                   "cannot add to \"%s\": it has %d items, which is the maximum",
                                   rn_object_list_keys[list], count);
    RnObjectSet set;
    RN_TRY(copy_objects(liquid, list, count, 1, &set));
    RnStatus status =
        build_object(liquid, list, item, &set.items[rn_get_list_start(&set, (int)list) + count]);
    if (status == RN_OK)
        status = commit_addition(liquid, list, &set);
    rn_release_object_set(liquid, &set);
    return status;
}

RnStatus rn_remove_object(RnLiquid *liquid, RnLiquidList list, int index) {
    RnObjectSet set;
    RN_TRY(copy_objects(liquid, list, index, -1, &set));
    if (list == RN_LIQUID_SOLIDS) {
        rn_fill_vacated_cells(liquid, rn_get_object(liquid, index),
                              get_rasterized_box(liquid, index));
        rn_remove_body(&liquid->model.bodies, index);
    }
    rn_swap_objects(liquid, &set);
    record_list_change(liquid, list);
    rn_release_object_set(liquid, &set);
    return RN_OK;
}

// ---- Motion ----

// `index` counts the solids and then the drains.
static RnStatus read_body(const RnLiquid *liquid, int index, RnBody *body) {
    *body = rn_get_object(liquid, index)->body;
    return body->type == RN_BODY_DYNAMIC ? rn_read_body(&liquid->model.bodies, index, body) : RN_OK;
}

static RnLiquidMotion get_motion(const RnBody *body) {
    RnLiquidMotion motion;
    memcpy(motion.offset, body->translation, sizeof motion.offset);
    rn_get_rotation_vector(body->orientation, motion.rotation);
    memcpy(motion.velocity,
           body->is_steered && body->type != RN_BODY_DYNAMIC ? body->target_velocity
                                                             : body->linear_velocity,
           sizeof motion.velocity);
    memcpy(motion.spin, body->angular_velocity, sizeof motion.spin);
    return motion;
}

RnStatus rn_get_obstacle_motion(const RnLiquid *liquid, RnLiquidList list, int index,
                                RnLiquidMotion *motion) {
    RnBody body;
    RN_TRY(
        read_body(liquid, rn_get_list_start(&liquid->objects.current, (int)list) + index, &body));
    *motion = get_motion(&body);
    return RN_OK;
}

// Returns false if the host cannot tell, without waiting, where a dynamic solid is.
static bool estimate_pose(const RnLiquid *liquid, int index, RnBody *body) {
    const RnLiquidObject *object = rn_get_object(liquid, index);
    if (object->body.type != RN_BODY_DYNAMIC ||
        liquid->model.device->capabilities.has_synchronous_readback)
        return read_body(liquid, index, body) == RN_OK;
    const double elapsed = liquid->model.time - object->steer_time,
                 last_step = 2 * rn_get_liquid_host_state(liquid)->velocity_lead;
    *body = object->body;
    rn_advance_body(body, &object->def->script, 0, elapsed);
    return elapsed <= MAX_PREDICTED_STEPS * last_step;
}

// Whether a point of the solid may move by more than MAX_SMALL_JUMP to the pose of `next`.
static bool is_large_jump(const RnLiquid *liquid, int index, const RnBody *next) {
    RnBody body;
    if (!estimate_pose(liquid, index, &body))
        return true;
    body.orientation.w = -body.orientation.w;
    const RnQuaternion change = rn_compose_rotations(body.orientation, next->orientation);
    double offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = next->translation[axis] - body.translation[axis];
    return rn_get_length(offset) +
               2 * rn_get_object(liquid, index)->def->radius * rn_get_length(change.xyz) >
           MAX_SMALL_JUMP * liquid->min_spacing;
}

// Once an obstacle has its new state. `previous` has the old one.
static RnStatus fit_moved_obstacle(RnLiquid *liquid, int index, const RnLiquidObject *previous) {
    RnLiquidObject *object = rn_get_object(liquid, index);
    RN_TRY(rn_prepare_object(liquid, object));
    if (object->may_rotate != previous->may_rotate || !liquid->obstacles.are_on_device)
        liquid->obstacles.is_list_outdated = true;
    if (object->may_rotate != previous->may_rotate)
        RN_TRY(rn_fit_obstacle_storage(liquid));
    return rn_select_obstacle_blocks(liquid, index);
}

static RnStatus set_body(RnLiquid *liquid, int index, const RnBody *body) {
    RnLiquidHostState *host_state = rn_get_liquid_host_state(liquid);
    RnLiquidObject *object = rn_get_object(liquid, index);
    const RnLiquidObject previous = *object;
    const Box3 previous_box = get_rasterized_box(liquid, index);
    const bool is_solid = index < liquid->def.solids.count,
               has_jumped = is_solid && is_large_jump(liquid, index, body);
    object->body = *body;
    object->body.type = RN_BODY_KINEMATIC;
    object->body.is_steered = true;
    memcpy(object->body.target_velocity, body->linear_velocity, sizeof body->linear_velocity);
    if (rn_is_object_dynamic(object->def))
        object->steer_time = liquid->model.time;
    const RnStatus status = fit_moved_obstacle(liquid, index, &previous);
    if (status != RN_OK) {
        *object = previous;
        rn_rasterize_obstacles(liquid);
        return status;
    }
    rn_update_and_prolong_blocks(liquid);
    if (!rn_has_dynamic_solids(liquid)) // which disable it
        rn_reset_energy_limiter(liquid);
    if (has_jumped) {
        rn_fill_vacated_cells(liquid, object, previous_box);
        object->raster_index = -1;
        host_state->has_new_overlap = host_state->is_feedback_outdated = true;
    }
    liquid->obstacles.are_poses_outdated = true;
    if (!rn_has_dynamic_solids(liquid))
        rn_add_dirty_box(&liquid->obstacles.moved_region,
                         rn_merge_boxes(previous_box, rn_get_obstacle_box(liquid, index, 0)));
    else if (is_solid)
        rn_write_body_state(&liquid->model.bodies, index, &object->body);
    return RN_OK;
}

RnStatus rn_set_solid_body(RnModel *model, int index, const RnBody *body) {
    return set_body((RnLiquid *)model, index, body);
}

// Setting the current rotation again leaves the orientation unchanged to the bit.
RnStatus rn_set_obstacle_motion(RnLiquid *liquid, RnLiquidList list, int index,
                                const RnLiquidMotion *motion) {
    index += rn_get_list_start(&liquid->objects.current, (int)list);
    RnBody body = rn_get_object(liquid, index)->body;
    const RnLiquidMotion current = get_motion(&body);
    for (int axis = 0; axis < 3; axis++) {
        body.translation[axis] = motion->offset[axis];
        body.linear_velocity[axis] = motion->velocity[axis];
        body.angular_velocity[axis] = motion->spin[axis];
        if (motion->rotation[axis] != current.rotation[axis])
            body.orientation = rn_make_quaternion(motion->rotation);
    }
    return set_body(liquid, index, &body);
}

// A dynamic solid only starts with the velocity.
RnStatus rn_steer_obstacle(RnLiquid *liquid, int index, const double velocity[3]) {
    RnBody *body = &rn_get_object(liquid, index)->body;
    if (body->type == RN_BODY_DYNAMIC) {
        RnBody current;
        RN_TRY(read_body(liquid, index, &current));
        memcpy(current.linear_velocity, velocity, sizeof current.linear_velocity);
        return set_body(liquid, index, &current);
    }
    body->type = RN_BODY_KINEMATIC;
    body->is_steered = true;
    memcpy(body->target_velocity, velocity, sizeof body->target_velocity);
    liquid->obstacles.is_list_outdated |= !liquid->obstacles.are_on_device;
    return RN_OK;
}

RnInletMotion rn_get_inlet_motion(const RnLiquid *liquid, int index) {
    const RnInletState state = rn_get_inlet_state(liquid, index, liquid->model.time);
    RnInletMotion motion;
    memcpy(motion.offset, state.offset, sizeof motion.offset);
    memcpy(motion.velocity, state.nozzle_velocity, sizeof motion.velocity);
    memcpy(motion.jet_velocity, state.jet_velocity, sizeof motion.jet_velocity);
    return motion;
}

// The next step selects the inlet's blocks from its new state, so no storage changes here.
void rn_set_inlet_motion(RnLiquid *liquid, int index, const RnInletMotion *motion) {
    RnLiquidObject *inlet = rn_get_listed_object(liquid, RN_LIQUID_INLETS, index);
    const RnInletMotion current = rn_get_inlet_motion(liquid, index);
    for (int axis = 0; axis < 3; axis++)
        if (fabs(motion->offset[axis] - current.offset[axis]) >
            MAX_SMALL_JUMP * liquid->min_spacing)
            rn_get_liquid_host_state(liquid)->is_feedback_outdated = true;
    inlet->body.type = RN_BODY_KINEMATIC;
    inlet->body.is_steered = true;
    inlet->steer_time = liquid->model.time;
    memcpy(inlet->body.translation, motion->offset, sizeof motion->offset);
    memcpy(inlet->body.target_velocity, motion->velocity, sizeof motion->velocity);
    memcpy(inlet->jet_velocity, motion->jet_velocity, sizeof motion->jet_velocity);
}
