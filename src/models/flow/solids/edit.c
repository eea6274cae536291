// Adds, removes and steers solids between steps. Each edit is validated on a copy of the host
// state.
#include "models/flow/flow.h"

#include <string.h>

static size_t get_solid_offset(const RnFlow *flow, int index) {
    return index == flow->model.body_count
               ? flow->model.host_state_bytes
               : (size_t)((char *)rn_get_solid(flow, index) - (char *)flow->model.host_state);
}

// A change of the body type is rasterized again, because only moving solids have fillets.
typedef enum EditKind { EDIT_VELOCITY, EDIT_TYPE, EDIT_POSE } EditKind;

static RnStatus check_edit(RnFlow *flow, const RnFlowHostState *host_state, bool changes_geometry) {
    const RnFlowSolid *first = (const RnFlowSolid *)(host_state + 1);
    double speeds[2];
    rn_has_moving_solid(first, host_state->body_count, speeds);
    RN_TRY(rn_validate_flow_step(flow, speeds));
    if (changes_geometry)
        RN_TRY(rn_check_inflows(flow, first, host_state->body_count));
    RN_TRY(rn_allocate_solids(flow, first, host_state->body_count));
    const int old_count = flow->model.body_count;
    return host_state->body_count > old_count
               ? rn_assign_flow_bodies(flow, first, host_state->body_count, old_count, true)
               : RN_OK;
}

// A velocity-only edit is not projected until the next step, so that the load on the solid includes
// the added-mass impulse. `index` is that of the edited solid.
static RnStatus commit_edit(RnFlow *flow, RnFlowHostState *host_state, size_t size, int index,
                            EditKind edit) {
    const bool changes_geometry = edit == EDIT_POSE;
    const RnStatus status = check_edit(flow, host_state, changes_geometry);
    if (status != RN_OK) {
        rn_release(flow->model.device->context, host_state);
        return status;
    }
    rn_begin_body_update(flow);
    RnBodySet *bodies = &flow->model.bodies;
    const int old_count = flow->model.body_count;
    rn_replace_flow_host_state(flow, host_state, size);
    if (host_state->body_count < old_count)
        rn_remove_body(bodies, index);
    else if (host_state->body_count == old_count && bodies->count)
        rn_write_body_state(bodies, index, &rn_get_solid(flow, index)->body);
    rn_integrate_body_poses(bodies, 0);
    flow->solids.has_pending_states = false;
    flow->solids.are_profiles_dirty = true;
    rn_extend_temperature_range(flow);
    rn_mark_disturbed(flow);
    if (edit != EDIT_VELOCITY)
        rn_rasterize_solids(flow);
    rn_end_body_update(flow, flow->model.time, 0);
    if (!changes_geometry)
        return RN_OK;
    rn_rescale_field(flow->model.device, flow->stored_potential, 0, 0);
    rn_project_velocity(flow);
    return RN_OK;
}

// Returns a copy of the host state with `added_bytes` of extra capacity.
static RnFlowHostState *copy_host_state(const RnFlow *flow, size_t added_bytes) {
    void *copy =
        rn_allocate(flow->model.device->context, flow->model.host_state_bytes + added_bytes);
    return copy ? memcpy(copy, flow->model.host_state, flow->model.host_state_bytes) : nullptr;
}

static bool is_name_used(const RnFlow *flow, const char *name) {
    for (int k = 0; k < flow->model.body_count; k++)
        if (strcmp(rn_get_solid(flow, k)->name, name) == 0)
            return true;
    return false;
}

RnStatus rn_add_solid(RnFlow *flow, const RnSolid *definition) {
    const RnModel *model = &flow->model;
    RN_TRY(rn_keys_check(model->device->context, rn_solid_keys, definition));
    RN_TRY(rn_validate_flow_solid(flow, "solid", definition));
    if (model->body_count == RN_MAX_SOLIDS)
        return RN_INVALID_ARGUMENT(model->device->context, "",
                                   "cannot add a solid: the flow has %d, which is the maximum",
                                   RN_MAX_SOLIDS);
    if (definition->name && is_name_used(flow, definition->name))
        return RN_INVALID_ARGUMENT(model->device->context, "name",
                                   "there is already an item of \"solids\" named \"%s\"",
                                   definition->name);
    const size_t added_bytes =
        rn_build_solid(definition, flow->grid, flow->periodic_axes, model->time, nullptr);
    RnFlowHostState *host_state = copy_host_state(flow, added_bytes);
    if (!host_state)
        return RN_NO_MEMORY;
    RnFlowSolid *solid = (RnFlowSolid *)((char *)host_state + model->host_state_bytes);
    rn_build_solid(definition, flow->grid, flow->periodic_axes, model->time, solid);
    for (int number = model->body_count; !*solid->name || is_name_used(flow, solid->name); number++)
        rn_set_default_solid_name(solid, number);
    host_state->body_count++;
    return commit_edit(flow, host_state, model->host_state_bytes + added_bytes, model->body_count,
                       EDIT_POSE);
}

RnStatus rn_remove_solid(RnFlow *flow, int index) {
    const size_t from = get_solid_offset(flow, index), to = get_solid_offset(flow, index + 1);
    RnFlowHostState *host_state = copy_host_state(flow, 0);
    if (!host_state)
        return RN_NO_MEMORY;
    memmove((char *)host_state + from, (char *)host_state + to, flow->model.host_state_bytes - to);
    host_state->body_count--;
    return commit_edit(flow, host_state, flow->model.host_state_bytes - (to - from), index,
                       EDIT_POSE);
}

// A host engine may set every dynamic solid in every frame, so this only records the state. The
// next step's pressure solve gives the fluid its share of the change.
static void set_dynamic_solid(RnFlow *flow, int index, const RnMotion *motion) {
    RnFlowSolid *solid = rn_get_solid(flow, index);
    rn_set_solid_motion(solid, motion);
    rn_write_body_state(&flow->model.bodies, index, &solid->body);
    rn_mark_disturbed(flow);
    flow->solids.has_pending_states = true;
}

void rn_finish_solid_edits(RnModel *model) {
    RnFlow *flow = (RnFlow *)model;
    if (!flow->solids.has_pending_states)
        return;
    flow->solids.has_pending_states = false;
    rn_begin_body_update(flow);
    rn_integrate_body_poses(&model->bodies, 0);
    rn_end_body_update(flow, model->time, 0);
}

RnStatus rn_steer_solid(RnFlow *flow, int index, const RnMotion *motion) {
    if (rn_get_solid(flow, index)->body.type == RN_BODY_DYNAMIC) {
        set_dynamic_solid(flow, index, motion);
        return RN_OK;
    }
    RnFlowHostState *host_state = copy_host_state(flow, 0);
    if (!host_state)
        return RN_NO_MEMORY;
    RnFlowSolid *solid = (RnFlowSolid *)((char *)host_state + get_solid_offset(flow, index));
    const RnBody before = solid->body;
    rn_set_solid_motion(solid, motion);
    const bool changes_pose = motion->offset[0] != before.translation[0] ||
                              motion->offset[1] != before.translation[1] ||
                              motion->angle != before.angle;
    const bool starts_moving = solid->body.type != before.type;
    return commit_edit(flow, host_state, flow->model.host_state_bytes, index,
                       changes_pose    ? EDIT_POSE
                       : starts_moving ? EDIT_TYPE
                                       : EDIT_VELOCITY);
}

RnStatus rn_set_flow_body(RnModel *model, int index, const RnBody *body) {
    const RnMotion motion = rn_get_body_motion(body);
    return rn_steer_solid((RnFlow *)model, index, &motion);
}

RnStatus rn_get_solid_motion(const RnFlow *flow, int index, RnMotion *motion) {
    RnBody body = rn_get_solid(flow, index)->body;
    if (body.type == RN_BODY_DYNAMIC)
        RN_TRY(rn_read_body(&flow->model.bodies, index, &body));
    *motion = rn_get_body_motion(&body);
    return RN_OK;
}
