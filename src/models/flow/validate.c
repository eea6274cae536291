// Validation of the rules that span several keys of a flow definition.
#include "models/flow/flow.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/table.h"

static bool is_nonzero(const RnTable *table) {
    return rn_get_table_max_abs(table) > 0;
}

static bool is_given(const RnTable *table) {
    return table->count || !isnan(table->constant);
}

static RnStatus validate_temperature(RnContext *context, const char *key, bool is_heated,
                                     const RnTable *temperature) {
    if (is_heated && !is_given(temperature))
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" is heated but has no \"temperature\", expected a number or a table", key);
    return RN_OK;
}

static RnStatus reject_missing_dye_grid(RnContext *context, const char *key) {
    return RN_INVALID_ARGUMENT(context, key,
                               "\"%s\" needs a dye grid, but \"dye.cells\" is not set", key);
}

static bool has_inflow_dye(const RnBoundary *boundary) {
    return boundary->dye[0] + boundary->dye[1] + boundary->dye[2] > 0;
}

static bool has_velocity(const RnBoundary *boundary) {
    return is_nonzero(&boundary->velocity[0]) || is_nonzero(&boundary->velocity[1]);
}

// The name of a key that is set although the boundary's type does not use it, or nullptr.
static const char *find_unsupported_key(const RnFlow *flow, int side) {
    const RnBoundary *boundary = &flow->def.boundary[side];
    const bool is_inflow = boundary->type == RN_BOUNDARY_INFLOW;
    if (is_nonzero(&boundary->value) && boundary->type != RN_BOUNDARY_PRESSURE)
        return "value";
    if (has_velocity(boundary) && boundary->type != RN_BOUNDARY_WALL && !is_inflow)
        return "velocity";
    if (boundary->profile != RN_PROFILE_PLUG && !is_inflow)
        return "profile";
    if (has_inflow_dye(boundary) && !is_inflow)
        return "dye";
    if (boundary->heated && (boundary->type == RN_BOUNDARY_PERIODIC || rn_is_open_side(flow, side)))
        return "temperature";
    return nullptr;
}

static RnStatus validate_boundary(const RnFlow *flow, int side) {
    RnContext *context = flow->model.device->context;
    const RnBoundary *boundary = &flow->def.boundary[side];
    const char *key = rn_side_keys[side];
    if (boundary->type == RN_BOUNDARY_PRESSURE && !is_given(&boundary->value))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s\" has type \"pressure\" and needs a \"value\", in Pa", key);
    if (boundary->type == RN_BOUNDARY_INFLOW && !has_velocity(boundary))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s\" has type \"inflow\" and needs a \"velocity\" that is not zero",
            key);
    const double normal_speed = rn_get_table_max_abs(&boundary->velocity[side / 2]);
    if (boundary->type == RN_BOUNDARY_WALL && normal_speed > 0)
        return RN_INVALID_ARGUMENT(context, key,
                                   "the wall \"%s\" has a normal \"velocity\" of %g m/s, expected "
                                   "0; use the type \"inflow\" to let fluid through",
                                   key, normal_speed);
    if (has_inflow_dye(boundary) && !rn_has_dye(flow))
        return reject_missing_dye_grid(context, key);
    const char *unsupported_key = find_unsupported_key(flow, side);
    if (unsupported_key)
        return RN_INVALID_ARGUMENT(context, key, "\"%s\" has type \"%s\", which takes no \"%s\"",
                                   key, rn_flow_boundary_names[boundary->type], unsupported_key);
    return validate_temperature(context, key, boundary->heated, &boundary->temperature);
}

static RnStatus validate_dynamic_solid(RnContext *context, const char *key, const RnSolid *solid) {
    const char *prescribed =
        is_nonzero(&solid->path[0]) || is_nonzero(&solid->path[1]) ? "a \"path\""
        : solid->velocity[0].count || solid->velocity[1].count     ? "a table for \"velocity\""
        : solid->spin.count                                        ? "a table for \"spin\""
                                                                   : nullptr;
    if (prescribed)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" is dynamic and has %s, expected only a constant initial "
                                   "\"velocity\" and \"spin\"",
                                   key, prescribed);
    const uint32_t translations = RN_LOCK_X | RN_LOCK_Y;
    if (solid->has_pivot && (solid->dynamics.locked_axes & translations) != translations)
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" is dynamic and has a \"pivot\", which is a hinge and needs "
            "\"locked_axes: [x, y]\"; a free body turns about its "
            "\"center_of_mass\"",
            key);
    return RN_OK;
}

RnStatus rn_validate_flow_solid(const RnFlow *flow, const char *key, const RnSolid *solid) {
    RnContext *context = flow->model.device->context;
    if (solid->heated && !flow->has_heat)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" is heated, but this flow has no temperature field; "
                                   "create it with \"heat.diffusivity\" or \"initial.temperature\"",
                                   key);
    RN_TRY(validate_temperature(context, key, solid->heated, &solid->temperature));
    if (solid->name &&
        (strlen(solid->name) > RN_MAX_SOLID_NAME_LENGTH || strpbrk(solid->name, "\r\n\t")))
        return RN_INVALID_ARGUMENT(
            context, key, "\"%s.name\" is \"%.20s\", expected one line of at most %d bytes", key,
            solid->name, RN_MAX_SOLID_NAME_LENGTH);
    if (rn_is_dynamic(&solid->dynamics))
        RN_TRY(validate_dynamic_solid(context, key, solid));
    if (solid->shape.ring_count)
        return RN_INVALID_ARGUMENT(context, key, "\"%s.ring_count\" is %d, expected 0 in a flow",
                                   key, solid->shape.ring_count);
    return rn_check_shape(context, key, &solid->shape, flow->grid);
}

static RnStatus validate_dye(RnContext *context, const RnDyeDef *dye) {
    RN_TRY(rn_check_grid_size(context, "dye.cells", dye->cells, RN_MAX_FLOW_CELLS, 9));
    if (!dye->cells[0] && (rn_is_value_set(&dye->initial) || dye->emitters.count ||
                           dye->source + dye->sharpening + dye->fade > 0))
        return reject_missing_dye_grid(context, "dye");
    return RN_OK;
}

RnStatus rn_validate_flow_def(const RnFlow *flow) {
    RnContext *context = flow->model.device->context;
    const RnFlowDef *def = &flow->def;
    RN_TRY(rn_check_grid_size(context, "domain.cells", def->cells, RN_MAX_FLOW_CELLS, 11));
    const double *spacing = flow->grid.spacing, aspect = spacing[0] / spacing[1];
    if (aspect > 1e4 || aspect < 1e-4)
        return RN_INVALID_ARGUMENT(context, "domain.size",
                                   "\"domain.size\" and \"domain.cells\" give cells of %g by %g m, "
                                   "expected an aspect ratio of at most 10000",
                                   spacing[0], spacing[1]);
    RN_TRY(rn_check_periodic_pairs(context, def->boundary));
    for (int side = 0; side < 4; side++)
        RN_TRY(validate_boundary(flow, side));
    for (int k = 0; k < def->solids.count; k++) {
        char key[32];
        snprintf(key, sizeof key, "solids.%d", k);
        RN_TRY(rn_validate_flow_solid(flow, key, &def->solids.items[k]));
    }
    return validate_dye(context, &def->dye);
}
