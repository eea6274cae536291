// Validates what the key table cannot express in a definition, and copies what it points to.

#include <stdio.h>

#include "core/text.h"
#include "models/liquid/liquid.h"

static RnStatus validate_grid(const RnLiquid *liquid) {
    RnContext *context = liquid->model.device->context;
    const int *cells = liquid->def.cells;
    const double volume = (double)cells[0] * cells[1] * cells[2], *h = liquid->spacing;
    if (rn_max_int(cells[0], rn_max_int(cells[1], cells[2])) > RN_MAX_LIQUID_CELLS ||
        volume > RN_MAX_LIQUID_VOLUME)
        return RN_INVALID_ARGUMENT(
            context, "domain.cells",
            "\"domain.cells\" is %d x %d x %d (%s of memory when full), expected at "
            "most %d cells per axis, and %d in total",
            cells[0], cells[1], cells[2], rn_format_bytes(100 * volume).text, RN_MAX_LIQUID_CELLS,
            RN_MAX_LIQUID_VOLUME);
    if (liquid->max_spacing > 4.0001 * liquid->min_spacing)
        return RN_INVALID_ARGUMENT(
            context, "domain.size",
            "\"domain.size\" gives cells of %g x %g x %g m, expected an aspect ratio of at most 4",
            h[0], h[1], h[2]);
    return RN_OK;
}

// Each item of `list` begins with an RnForm.
static RnStatus import_forms(RnLiquid *liquid, const char *name, RnList *list, size_t item_size) {
    RnModel *model = &liquid->model;
    RnContext *context = model->device->context;
    RN_TRY(rn_copy_list_to_arena(model, list, item_size));
    for (int k = 0; k < list->count; k++) {
        RnForm *form = (RnForm *)((char *)list->items + (size_t)k * item_size);
        char key[32];
        snprintf(key, sizeof key, "%s.%d", name, k);
        RN_TRY(rn_import_form(context, &model->arena, key, form));
    }
    return RN_OK;
}

RnStatus rn_import_liquid_definition(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    RnContext *context = model->device->context;
    RnLiquidDef *def = &liquid->def;
    RN_TRY(validate_grid(liquid));
    RN_TRY(import_forms(liquid, "initial.liquid", (RnList *)&def->liquid, sizeof(RnPuddle)));
    RN_TRY(import_forms(liquid, "adaptivity.regions", (RnList *)&def->adaptivity.regions,
                        sizeof(RnForm)));
    RN_TRY(rn_create_scene_objects(liquid));
    if (!def->liquid.count && !def->inlets.count)
        return RN_INVALID_ARGUMENT(
            context, "initial.liquid",
            "\"initial.liquid\" and \"inlets\" are both empty, expected at least one item");
    return RN_OK;
}
