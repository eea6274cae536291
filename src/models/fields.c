// Looks up and describes a model's fields, and validates values for them.
#include "models/model.h"

#include <math.h>
#include <string.h>

#include "core/text.h"

static bool is_visible(const RnModelField *field, bool as_picture) {
    return !field->is_hidden &&
           (as_picture ? field->style != RN_STYLE_NONE : !field->is_picture_only);
}

const RnModelField *rn_find_model_field(const RnModel *model, const char *name, bool as_picture) {
    const RnModelField *end = model->fields + model->field_count;
    for (const RnModelField *field = model->fields; name && field < end; field++)
        if (is_visible(field, as_picture) && strcmp(field->name, name) == 0)
            return field;
    RnSuggestion suggestion = rn_begin_suggestion(name ? name : "");
    for (const RnModelField *field = model->fields; field < end; field++)
        if (is_visible(field, as_picture))
            rn_add_candidate(&suggestion, field->name, strlen(field->name));
    rn_set_error(model->device->context, "", "this simulation has no %s \"%.80s\" (%s)",
                 as_picture ? "picture" : "field", suggestion.word,
                 rn_format_suggestion(&suggestion).text);
    return nullptr;
}

RnFieldInfo rn_describe_field(const RnModelField *field) {
    const Field view = rn_get_field_view(field);
    const bool is_grid = !field->point_count && !field->records;
    RnFieldInfo info = {.name = field->name,
                        .unit = field->unit,
                        .count = 1,
                        .channels = field->channels,
                        .writable = !field->derive || field->write,
                        .primary = field->is_primary,
                        .probed = field->is_probed || (field->is_primary && is_grid),
                        .picture = field->style != RN_STYLE_NONE};
    if (!is_grid) {
        info.shape[info.rank++] = field->records ? 1 : field->point_count;
        if (field->channels)
            info.shape[info.rank++] = field->channels;
        info.integers = !field->channels;
        info.channels = info.writable = false;
    } else if (field->blocks) {
        for (int axis = 2; axis >= 0; axis--)
            if (field->shape[axis] > 1)
                info.shape[info.rank++] = field->shape[axis];
    } else {
        if (field->channels > 1)
            info.shape[info.rank++] = field->channels;
        info.shape[info.rank++] = view.ny + field->periodic_face[1];
        info.shape[info.rank++] = view.nx + field->periodic_face[0];
    }
    for (int axis = 0; axis < info.rank; axis++)
        info.count *= (size_t)info.shape[axis];
    return info;
}

// Without a branch, so that the loop vectorizes.
static bool are_values_in_range(const RnModelField *field, const void *values, size_t count) {
    int is_in_range = 1;
    for (size_t k = 0; k < count; k++) {
        float value;
        memcpy(&value, (const char *)values + k * sizeof value, sizeof value);
        is_in_range &= (value >= field->min_value) & (value <= field->max_value);
    }
    return is_in_range;
}

bool rn_find_invalid_value(const RnModelField *field, const void *values, size_t count,
                           size_t *index) {
    if (field->is_integer || are_values_in_range(field, values, count))
        return false;
    for (*index = 0; are_values_in_range(field, (const char *)values + *index * sizeof(float), 1);)
        ++*index;
    return true;
}

float rn_find_max_abs(const float *values, size_t count) {
    float max_abs = 0;
    for (size_t k = 0; k < count; k++)
        max_abs = fabsf(values[k]) > max_abs ? fabsf(values[k]) : max_abs;
    return max_abs;
}

// The last column of u and the last row of v are the same faces as the first.
static RnStatus check_periodic_faces(const RnModel *model, const RnModelField *field,
                                     const char *key, const float *values, size_t count) {
    const size_t nx = (size_t)field->source->nx, ny = (size_t)field->source->ny;
    const bool is_along_x = field->periodic_face[0] || field->extra_face[0];
    float max_abs = 0; // found at the first inexact copy
    for (size_t k = 0; k < (is_along_x ? ny : nx); k++) {
        const size_t first = is_along_x ? k * (nx + 1) : k,
                     last = first + (is_along_x ? nx : ny * nx);
        if (max_abs == 0 && values[last] != values[first])
            max_abs = rn_find_max_abs(values, count);
        if (fabsf(values[last] - values[first]) > 1e-4f * max_abs + 1e-12f)
            return RN_INVALID_ARGUMENT(
                model->device->context, key,
                "\"%s\" is periodic, so its last %s must repeat its first, but at "
                "index %zu they hold %g and %g",
                key, is_along_x ? "column" : "row", k, values[last], values[first]);
    }
    return RN_OK;
}

RnStatus rn_check_value_count(RnContext *context, const char *key, RnFieldInfo info, size_t count) {
    if (count == info.count)
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key, "\"%s\" has shape %s, which is %zu values, not %zu",
                               key, rn_format_shape(info.shape, info.rank).text, info.count, count);
}

RnStatus rn_check_field_values(const RnModel *model, const RnModelField *field, const char *key,
                               const float *values, size_t count) {
    RnContext *context = model->device->context;
    RN_TRY(rn_check_value_count(context, key, rn_describe_field(field), values ? count : 0));
    size_t index;
    if (rn_find_invalid_value(field, values, count, &index))
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" must be finite and within %g .. %g, but value %zu is %g",
                                   key, field->min_value, field->max_value, index, values[index]);
    return field->periodic_face[0] || field->periodic_face[1] || field->has_periodic_copy
               ? check_periodic_faces(model, field, key, values, count)
               : RN_OK;
}
