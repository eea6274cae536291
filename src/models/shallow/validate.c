// Validation of the rules that span several keys of a shallow-water definition.
#include "models/shallow/shallow.h"

#include <math.h>
#include <stdio.h>

static RnStatus validate_lists(const RnShallow *shallow) {
    RnContext *context = shallow->model.device->context;
    const RnShallowDef *def = &shallow->def;
    char key[64];
    for (int k = 0; k < def->solids.count; k++) {
        snprintf(key, sizeof key, "solids.%d", k);
        RN_TRY(rn_check_shape(context, key, &def->solids.items[k], shallow->grid));
    }
    for (int k = 0; k < def->patches.count; k++) {
        snprintf(key, sizeof key, "initial.patches.%d", k);
        RN_TRY(rn_check_shape(context, key, &def->patches.items[k].shape, shallow->grid));
    }
    for (int k = 0; k < def->sources.count; k++) {
        snprintf(key, sizeof key, "sources.%d", k);
        const double *center = def->sources.items[k].center;
        if (!rn_is_in_domain(&shallow->model, center))
            return RN_INVALID_ARGUMENT(
                context, key, "the \"center\" of \"%s\", (%.10g, %.10g), is outside the domain",
                key, center[0], center[1]);
    }
    return RN_OK;
}

RnStatus rn_validate_shallow_def(const RnShallow *shallow) {
    RnContext *context = shallow->model.device->context;
    RN_TRY(
        rn_check_grid_size(context, "domain.cells", shallow->def.cells, RN_MAX_SHALLOW_CELLS, 10));
    RN_TRY(rn_validate_boundary_conditions(shallow));
    return validate_lists(shallow);
}

RnStatus rn_check_cell_values(const RnShallow *shallow, const char *key, const RnFieldValue *value,
                              float max_value) {
    const RnModelField cells = {key, "", &shallow->water, .channels = 1, .max_value = max_value};
    return rn_check_defined_array(&shallow->model, &cells, key, value);
}

RnStatus rn_validate_initial_fields(const RnShallow *shallow) {
    const RnModel *model = &shallow->model;
    const RnShallowDef *def = &shallow->def;
    if (rn_is_value_set(&def->initial_level) && rn_is_value_set(&def->initial_depth))
        return RN_INVALID_ARGUMENT(
            model->device->context, "initial.depth",
            "\"initial.level\" and \"initial.depth\" are both set, expected at most one");
    RN_TRY(rn_check_initial_value(model, "bed", "bed", &def->bed));
    RN_TRY(rn_check_initial_value(model, "bed", "initial.level", &def->initial_level));
    RN_TRY(rn_check_initial_value(model, "depth", "initial.depth", &def->initial_depth));
    RN_TRY(rn_check_initial_value(model, "u", "initial.u", &def->initial_u));
    RN_TRY(rn_check_initial_value(model, "v", "initial.v", &def->initial_v));
    return rn_check_initial_value(model, "pressure", "pressure", &def->pressure);
}
