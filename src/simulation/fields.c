// Reading and writing whole fields.
#include "simulation/sim.h"

#include <string.h>

#include "grid/fields.h"

static RnFieldInfo describe_current_field(const RnSim *sim, const RnModelField *field) {
    RnFieldInfo info = rn_describe_field(field);
    info.doubles =
        (field->point_count || field->units_per_cell) && rn_needs_double_coordinates(sim->model);
    if (field->records) {
        info.shape[0] = field->count_records(sim->model);
        info.count *= (size_t)info.shape[0];
    }
    return info;
}

RnStatus rn_field_at(const RnSim *sim, int index, RnFieldInfo *info) {
    RN_REQUIRE(sim, info);
    int visible_count = 0;
    for (int k = 0; k < sim->model->field_count; k++) {
        const RnModelField *field = &sim->model->fields[k];
        if (!field->is_hidden && !field->is_picture_only && visible_count++ == index) {
            *info = describe_current_field(sim, field);
            return RN_OK;
        }
    }
    return RN_REJECT(sim, "\"index\" is %d, expected 0 to %d", index, visible_count - 1);
}

RnStatus rn_find_field(const RnSim *sim, const char *name, RnFieldInfo *info) {
    RN_REQUIRE(sim, info);
    const RnModelField *field = rn_find_model_field(sim->model, name, false);
    if (!field)
        return RN_INVALID;
    *info = describe_current_field(sim, field);
    return RN_OK;
}

RnStatus rn_write_field(RnSim *sim, const char *name, const float *values, size_t count) {
    RN_REQUIRE_SIM(sim);
    RnModel *model = sim->model;
    const RnModelField *field = rn_find_model_field(model, name, false);
    if (!field)
        return RN_INVALID;
    if (!rn_describe_field(field).writable)
        return RN_INVALID_ARGUMENT(sim->context, "", "\"%s\" is %s and cannot be written", name,
                                   field->point_count || field->records ? "a list of points"
                                                                        : "derived from the state");
    RN_TRY(rn_check_field_values(model, field, name, values, count));
    RN_TRY(rn_get_status(sim));
    rn_finish_edits(sim);
    if (field->write) {
        RN_TRY(field->write(model, field, values));
    } else {
        const Field view = rn_get_field_view(field);
        rn_upload_field(model->device, view, values, field->periodic_face);
        if (rn_get_datum(field) != 0)
            rn_rescale_field(model->device, view, 1, (float)-rn_get_datum(field));
    }
    if (model->type->on_field_written)
        model->type->on_field_written(model);
    return rn_invalidate_state(sim);
}

// A field that is stored relative to a datum is viewed through a copy, which the simulation keeps.
static RnStatus view_absolute_values(RnSim *sim, const RnModelField *field, RnFieldView *view) {
    const RnFieldInfo info = rn_describe_field(field);
    float **values = &sim->absolute_views[field - sim->model->fields];
    if (!*values && !(*values = rn_allocate(sim->context, info.count * sizeof **values)))
        return RN_NO_MEMORY;
    RN_TRY(rn_wait_if_ok(sim, rn_request_model_field(sim, field, *values, RN_VALUE_FLOAT)));
    *view = (RnFieldView){*values, {info.shape[1], 1}};
    return RN_OK;
}

RnStatus rn_view_field(RnSim *sim, const char *name, RnFieldView *view) {
    RN_REQUIRE(sim, view);
    const RnModelField *field = rn_find_model_field(sim->model, name, false);
    if (!field)
        return RN_INVALID;
    *view = (RnFieldView){0};
    if (!sim->model->device->capabilities.has_host_memory ||
        (field->derive && !field->is_viewable) || field->point_count || field->records ||
        field->blocks)
        return rn_get_status(sim);
    if (rn_get_datum(field) != 0)
        return field->is_viewable ? view_absolute_values(sim, field, view) : rn_get_status(sim);
    rn_finish_edits(sim);
    if (field->derive)
        field->derive(sim->model, field);
    RN_TRY(rn_wait(sim));
    const Field stored_view = rn_get_field_view(field);
    const float *values = stored_view.data.words + stored_view.origin;
    *view = stored_view.channels > 1
                ? (RnFieldView){values, {stored_view.channel_stride, stored_view.pitch, 1}}
                : (RnFieldView){values, {stored_view.pitch, 1}};
    return RN_OK;
}

// The duplicated periodic face is the first ghost column or row.
static void complete_field(const RnReadbackChunk *chunk, const float *words) {
    const Field view = rn_get_field_view(chunk->field);
    const int *periodic_face = chunk->field->periodic_face;
    const int width = view.nx + periodic_face[0];
    float *out = chunk->out;
    for (int channel = 0; channel < view.channels; channel++)
        for (int j = 0; j < view.ny + periodic_face[1]; j++, out += width)
            memcpy(out, rn_get_field_row(view, words, channel, j), (size_t)width * sizeof *out);
    for (float *value = chunk->out; chunk->datum != 0 && value < out; value++)
        *value += (float)chunk->datum;
}

static void complete_field3(const RnReadbackChunk *chunk, const float *words) {
    rn_expand_sparse_values(&chunk->sparse, words, chunk->field->shape, chunk->out);
}

static void complete_points(const RnReadbackChunk *chunk, const float *words) {
    const RnModel *model = chunk->sim->model;
    const Field view = rn_get_field_view(chunk->field);
    size_t index = 0;
    for (int point = 0; point < chunk->field->point_count; point++) {
        for (int channel = 0; channel < view.channels; channel++) {
            const float value =
                rn_get_field_row(view, words, channel, point / view.nx)[point % view.nx];
            rn_store_value(chunk, index++,
                           channel < model->domain.dimensions
                               ? rn_get_domain_coordinate(&model->domain, channel, value)
                               : value);
        }
    }
}

// Only a point list may be read into an array of another type than float.
RnStatus rn_request_model_field(RnSim *sim, const RnModelField *field, void *values,
                                RnValueType type) {
    const RnReadbackChunk prototype = {field->point_count ? complete_points
                                       : field->blocks    ? complete_field3
                                                          : complete_field,
                                       values, .out_type = type};
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim, prototype, 1, 0, &chunk));
    rn_read_field_chunk(chunk, field);
    return RN_OK;
}

static RnStatus request_by_name(RnSim *sim, const char *function, const char *name, void *values,
                                size_t count, RnValueType type) {
    if (!sim || (!values && count))
        return rn_reject_null(sim, function, "values");
    const RnModelField *field = rn_find_model_field(sim->model, name, false);
    if (!field)
        return RN_INVALID;
    const RnFieldInfo info = describe_current_field(sim, field);
    if ((type == RN_VALUE_INTEGER && !info.integers) || (type == RN_VALUE_DOUBLE && info.channels))
        return RN_FAIL(sim->context, RN_INVALID,
                       "%s: field \"%s\" is an array of floats, expected a list of %s", function,
                       name, type == RN_VALUE_INTEGER ? "integers" : "points");
    RN_TRY(rn_check_value_count(sim->context, name, info, count));
    return field->records ? rn_request_records(sim, field, info.shape[0], values, type)
                          : rn_request_model_field(sim, field, values, type);
}

RnStatus rn_request_field(RnSim *sim, const char *name, float *values, size_t count) {
    return request_by_name(sim, __func__, name, values, count, RN_VALUE_FLOAT);
}

RnStatus rn_read_field(RnSim *sim, const char *name, float *values, size_t count) {
    return rn_wait_if_ok(sim, request_by_name(sim, __func__, name, values, count, RN_VALUE_FLOAT));
}

RnStatus rn_read_integers(RnSim *sim, const char *name, uint32_t *values, size_t count) {
    return rn_wait_if_ok(sim,
                         request_by_name(sim, __func__, name, values, count, RN_VALUE_INTEGER));
}

RnStatus rn_read_doubles(RnSim *sim, const char *name, double *values, size_t count) {
    return rn_wait_if_ok(sim, request_by_name(sim, __func__, name, values, count, RN_VALUE_DOUBLE));
}
