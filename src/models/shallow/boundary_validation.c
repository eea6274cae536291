// Checks that each boundary has the values that its type needs, and no others.
#include "models/shallow/shallow.h"

#include <stdio.h>

#include "models/shallow/boundary_keys.h"

static constexpr double MAX_LEVEL = 1e6; // m, as for the bed

static RnStatus validate_rating_curve(RnContext *context, const char *key, const RnTable *table) {
    if (table->count < 2)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has type \"rating_curve\", which needs a \"table\" with "
                                   "at least 2 rows of level and discharge, not %d",
                                   key, table->count);
    for (int k = 0; k < table->count; k++) {
        const double *row = table->rows + 2 * (size_t)k;
        if (fabs(row[0]) > MAX_LEVEL)
            return RN_INVALID_ARGUMENT(
                context, key, "the \"table\" of \"%s\" has the level %.10g m, expected %g to %g",
                key, row[0], -MAX_LEVEL, MAX_LEVEL);
        if (k > 0 && (row[0] <= row[-2] || row[1] < row[-1]))
            return RN_INVALID_ARGUMENT(
                context, key,
                "the \"table\" of \"%s\" has %.10g m3/s at %.10g m after %.10g m3/s at %.10g m, "
                "expected levels that increase and discharges that do not decrease",
                key, row[1], row[0], row[-1], row[-2]);
    }
    return RN_OK;
}

// The name of a member that is set although the boundary's type does not use it, or nullptr.
static const char *find_unused_member(const RnBoundary *boundary, bool has_unused_value) {
    if (has_unused_value)
        return "value";
    if (boundary->amplitude > 0 && boundary->type != RN_BOUNDARY_LEVEL)
        return "amplitude";
    if (boundary->slope > 0 && boundary->type != RN_BOUNDARY_NORMAL_DEPTH)
        return "slope";
    return boundary->table.count && boundary->type != RN_BOUNDARY_RATING_CURVE ? "table" : nullptr;
}

// A line has no defaults to start from in C, so its unused `value` may also be 0.
static RnStatus validate_boundary(const RnShallow *shallow, const char *key,
                                  const RnBoundary *boundary, bool is_line) {
    RnContext *context = shallow->model.device->context;
    const char *type = rn_shallow_boundary_names[boundary->type];
    const bool takes_value =
        boundary->type == RN_BOUNDARY_LEVEL || boundary->type == RN_BOUNDARY_DISCHARGE;
    const bool has_value = boundary->value.count || !isnan(boundary->value.constant);
    const bool is_zeroed = is_line && !boundary->value.count && boundary->value.constant == 0;
    if (takes_value && !has_value)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has type \"%s\", which needs a \"value\"%s", key, type,
                                   boundary->table.count ? "; write a time series as "
                                                           "\"value: {table: ...}\""
                                                         : "");
    const char *unused_member =
        find_unused_member(boundary, has_value && !takes_value && !is_zeroed);
    if (unused_member)
        return RN_INVALID_ARGUMENT(context, key, "\"%s\" has type \"%s\", which takes no \"%s\"",
                                   key, type, unused_member);
    if (boundary->amplitude > 0 && boundary->period < 1e-9)
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" has an \"amplitude\" and needs a \"period\" of at least 1e-9 s, not %g", key,
            boundary->period);
    if (boundary->type == RN_BOUNDARY_NORMAL_DEPTH && !rn_has_friction(shallow))
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" has type \"normal_depth\", but without friction there is "
            "no normal depth; set \"friction.manning\", or use \"open\"",
            key);
    if (boundary->type == RN_BOUNDARY_PERIODIC && is_line)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has type \"periodic\", which only a side can have", key);
    return boundary->type == RN_BOUNDARY_RATING_CURVE
               ? validate_rating_curve(context, key, &boundary->table)
               : RN_OK;
}

RnStatus rn_validate_boundary_conditions(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    RN_TRY(rn_check_periodic_pairs(shallow->model.device->context, def->boundary));
    for (int side = 0; side < 4; side++)
        RN_TRY(validate_boundary(shallow, rn_side_keys[side], &def->boundary[side], false));
    for (int k = 0; k < def->boundary_lines.count; k++) {
        char key[RN_KEY_LENGTH];
        snprintf(key, sizeof key, "boundary_lines.%d", k);
        RN_TRY(validate_boundary(shallow, key, &def->boundary_lines.items[k].boundary, true));
    }
    return RN_OK;
}
