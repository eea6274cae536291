// Validates, copies and applies the parts of a definition that the models share.
#include "models/model.h"

#include <math.h>
#include <string.h>

#include "core/text.h"
#include "grid/fields.h"

RnStatus rn_check_defined_array(const RnModel *model, const RnModelField *field, const char *key,
                                const RnFieldValue *value) {
    if (!value->values)
        return RN_OK;
    const RnFieldInfo info = rn_describe_field(field);
    const double max_offset = field->datum && strcmp(field->unit, "m") == 0 ? field->max_value : 0;
    if (!(fabs(value->offset) <= max_offset))
        return RN_INVALID_ARGUMENT(model->device->context, key,
                                   "\"%s\" has values offset by %g, expected a magnitude of at "
                                   "most %g",
                                   key, value->offset, max_offset);
    // A matching count is not sufficient: a transposed array often has it.
    if (value->shape[0] && memcmp(value->shape, info.shape, sizeof info.shape) != 0) {
        int rank = 0;
        while (rank < RN_COUNT(value->shape) && value->shape[rank])
            rank++;
        return RN_INVALID_ARGUMENT(model->device->context, key, "\"%s\" must have shape %s, not %s",
                                   key, rn_format_shape(info.shape, info.rank).text,
                                   rn_format_shape(value->shape, rank).text);
    }
    return rn_check_field_values(model, field, key, value->values, value->count);
}

RnStatus rn_check_initial_value(const RnModel *model, const char *name, const char *key,
                                const RnFieldValue *value) {
    return value->values
               ? rn_check_defined_array(model, rn_find_model_field(model, name, false), key, value)
               : RN_OK;
}

void rn_set_initial_value(RnModel *model, const char *name, const RnFieldValue *value) {
    const RnModelField *field = rn_find_model_field(model, name, false);
    if (value->values)
        rn_upload_field(model->device, rn_get_field_view(field), value->values,
                        field->periodic_face);
    else
        rn_rescale_field(model->device, rn_get_field_view(field), 0,
                         rn_is_value_set(value) ? (float)value->constant : 0);
}

RnStatus rn_check_grid_size(RnContext *context, const char *key, const int cells[2], int max_cells,
                            int floats_per_cell) {
    if (cells[0] <= max_cells && cells[1] <= max_cells)
        return RN_OK;
    return RN_INVALID_ARGUMENT(
        context, key,
        "\"%s\" is %d x %d, expected at most %d cells per axis; it would require %s of memory", key,
        cells[0], cells[1], max_cells,
        rn_format_bytes((double)cells[0] * cells[1] * floats_per_cell * sizeof(float)).text);
}

RnStatus rn_check_periodic_pairs(RnContext *context, const RnBoundary boundary[4]) {
    for (int side = 0; side < 4; side++)
        if (boundary[side].type == RN_BOUNDARY_PERIODIC &&
            boundary[side ^ 1].type != RN_BOUNDARY_PERIODIC)
            return RN_INVALID_ARGUMENT(context, rn_side_keys[side],
                                       "\"%s\" is periodic, so \"%s\" must be too",
                                       rn_side_keys[side], rn_side_keys[side ^ 1]);
    return RN_OK;
}

const void *rn_copy_to_arena(RnModel *model, const void *bytes, size_t size) {
    void *copy = rn_arena_allocate(model->device->context, &model->arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

RnStatus rn_copy_list_to_arena(RnModel *model, RnList *list, size_t item_size) {
    list->items = rn_copy_to_arena(model, list->items, (size_t)list->count * item_size);
    return list->items ? RN_OK : RN_NO_MEMORY;
}

void rn_get_value_range(const RnFieldValue *value, double fallback, double range[2]) {
    range[0] = range[1] = value->values && value->count ? value->values[0]
                          : rn_is_value_set(value)      ? value->constant
                                                        : fallback;
    for (size_t k = 0; value->values && k < value->count; k++) {
        range[0] = value->values[k] < range[0] ? value->values[k] : range[0];
        range[1] = value->values[k] > range[1] ? value->values[k] : range[1];
    }
}

double rn_get_value_max_abs(const RnFieldValue *value) {
    return value->values ? rn_find_max_abs(value->values, value->count) : fabs(value->constant);
}
