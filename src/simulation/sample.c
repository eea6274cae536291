// Point sampling of fields, in chunks.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

#include "core/text.h"
#include "grid/fields_kernels.h"

enum { POINTS_PER_CHUNK = 16384 };

typedef struct SampleRequest {
    RnStatus *statuses;
    int column_count;
    bool *inside;
    float words[]; // the upload buffer, followed by `inside`
} SampleRequest;

// `first` and `count` are the chunk's points; the field's channels go to `column` onwards.
static void complete_samples(const RnReadbackChunk *chunk, const float *words) {
    const SampleRequest *request = chunk->request;
    const int padded_count = rn_round_up(chunk->count, POINTS_PER_ROW);
    const size_t stride = (size_t)request->column_count;
    const bool *inside = request->inside + chunk->first;
    RnStatus *statuses = request->statuses ? request->statuses + chunk->first : nullptr;
    const double datum = chunk->datum;
    const bool is_double = chunk->out_type == RN_VALUE_DOUBLE;
    for (int channel = 0; channel < chunk->field->channels; channel++) {
        const float *values = words + (size_t)channel * (size_t)padded_count;
        size_t index = chunk->first * stride + chunk->column + channel;
        for (int k = 0, count = chunk->count; k < count; k++, index += stride) {
            const RnStatus status = !inside[k] ? RN_OUTSIDE : isnan(words[k]) ? RN_SOLID : RN_OK;
            if (statuses)
                statuses[k] = status;
            if (statuses && status != RN_OK)
                continue;
            const double value = status == RN_OK ? values[k] + datum : NAN;
            if (is_double)
                ((double *)chunk->out)[index] = value;
            else
                ((float *)chunk->out)[index] = (float)value;
        }
    }
}

// Splits each coordinate into a cell index and a fraction. Points outside and padding are at 0.
static int upload_points(RnSim *sim, const double *points, const bool *inside, int count,
                         float *words) {
    const RnGridDomain *domain = &sim->model->domain;
    const int padded_count = rn_round_up(count, POINTS_PER_ROW), dimensions = domain->dimensions;
    for (int axis = 0; axis < dimensions; axis++) {
        const double inverse_spacing = domain->global.cells[axis] / domain->size[axis],
                     origin = domain->origin[axis];
        const double *coordinate = points + axis;
        float *indices = words + 2 * (size_t)axis * (size_t)padded_count,
              *fractions = indices + padded_count;
        for (int k = 0; k < count; k++, coordinate += dimensions) {
            const double cells = inside[k] ? (*coordinate - origin) * inverse_spacing : 0;
            const double cell_index = (int)cells;
            indices[k] = (float)cell_index;
            fractions[k] = (float)(cells - cell_index);
        }
        for (int k = count; k < padded_count; k++)
            indices[k] = fractions[k] = 0;
    }
    rn_write_words(sim->model->device, sim->point_staging, 0, words, 2 * dimensions * padded_count);
    return padded_count;
}

static void sample_chunk(RnSim *sim, RnReadbackChunk *chunk, int padded_count) {
    RnModel *model = sim->model;
    const RnModelField *field = chunk->field;
    const RnExtent extent = {.x = POINTS_PER_ROW, .y = padded_count / POINTS_PER_ROW};
    const SampleField sampler = {
        .field = rn_get_field_view(field),
        .points = sim->point_staging,
        .values = sim->output_staging,
        .stride = padded_count,
        .ratio_x = (float)((double)field->source->nx / model->domain.global.cells[0]),
        .ratio_y = (float)((double)field->source->ny / model->domain.global.cells[1]),
        .offset_x = (float)field->offset[0],
        .offset_y = (float)field->offset[1]};
    if (model->type->sample)
        model->type->sample(model, field, &sampler, extent);
    else
        launch_sample_field(model->device, extent, &sampler);

    rn_read_chunk(chunk, sim->output_staging, 0, (size_t)padded_count * (size_t)field->channels);
}

// Returns the index of the first point outside the domain, or else the point count. Unless `inside`
// is null, it clears the flags of all such points.
static size_t find_outside_points(const RnGridDomain *domain, const RnSamples *samples,
                                  bool *inside) {
    const size_t count = samples->point_count, dimensions = (size_t)domain->dimensions;
    size_t first_outside = count;
    for (size_t axis = 0; axis < dimensions; axis++) {
        const double origin = domain->origin[axis], size = domain->size[axis];
        const double *coordinate = samples->points + axis;
        for (size_t k = 0; k < count; k++, coordinate += dimensions) {
            if (rn_is_in_interval(origin, size, *coordinate))
                continue;
            first_outside = k < first_outside ? k : first_outside;
            if (inside)
                inside[k] = false;
        }
    }
    return first_outside;
}

static RnStatus check_samples(RnSim *sim, const RnSamples *samples, int *column_count) {
    for (int k = 0; k < samples->field_count; k++) {
        const RnModelField *field = rn_find_model_field(sim->model, samples->fields[k], false);
        if (!field)
            return RN_INVALID;
        if (field->point_count || field->records)
            return RN_INVALID_ARGUMENT(
                sim->context, "", "\"%s\" is a list of points, and has no samples", field->name);
        *column_count += field->channels;
    }
    const RnGridDomain *domain = &sim->model->domain;
    const size_t index =
        samples->statuses ? samples->point_count : find_outside_points(domain, samples, nullptr);
    if (index == samples->point_count)
        return RN_OK;
    const double *point = samples->points + (size_t)domain->dimensions * index;
    return RN_FAIL(sim->context, RN_OUTSIDE, "point %zu, at (%s), is outside the domain", index,
                   rn_format_numbers(point, domain->dimensions, ", ").text);
}

// The last chunk releases the request, immediately on the CPU.
static void sample_all(RnSim *sim, const RnSamples *samples, RnReadbackChunk *chunk) {
    SampleRequest *request = chunk->request;
    const size_t dimensions = (size_t)sim->model->domain.dimensions;
    memset(request->inside, true, samples->point_count);
    if (samples->statuses) // otherwise check_samples has rejected any point outside
        find_outside_points(&sim->model->domain, samples, request->inside);
    for (int k = 0, column = 0, padded_count = 0; k < samples->field_count; k++) {
        const RnModelField *field = rn_find_model_field(sim->model, samples->fields[k], false);
        if (field->derive && !field->is_sampled_directly)
            field->derive(sim->model, field);
        for (size_t first = 0; first < samples->point_count; first += POINTS_PER_CHUNK, chunk++) {
            const size_t remaining = samples->point_count - first;
            chunk->field = field;
            chunk->datum = rn_get_datum(field);
            chunk->first = first;
            chunk->count = remaining < POINTS_PER_CHUNK ? (int)remaining : POINTS_PER_CHUNK;
            chunk->column = column;
            if (k == 0 || samples->point_count > POINTS_PER_CHUNK)
                padded_count = upload_points(sim, samples->points + dimensions * first,
                                             request->inside + first, chunk->count, request->words);
            sample_chunk(sim, chunk, padded_count);
        }
        column += field->channels;
    }
}

RnStatus rn_request_points(RnSim *sim, const RnSamples *samples, double *doubles) {
    if (samples->point_count == 0)
        return rn_get_status(sim);
    const int words_per_point = 2 * sim->model->domain.dimensions;
    int column_count = 0;
    RN_TRY(check_samples(sim, samples, &column_count));
    RN_TRY(rn_allocate_staging(sim, &sim->output_staging, RN_STAGING_WORDS));
    RN_TRY(rn_allocate_staging(sim, &sim->point_staging, words_per_point * POINTS_PER_CHUNK));

    const size_t chunk_count = (samples->point_count - 1) / POINTS_PER_CHUNK + 1;
    const size_t word_count =
        (size_t)words_per_point *
        (chunk_count > 1 ? POINTS_PER_CHUNK : samples->point_count + POINTS_PER_ROW);
    RnReadbackChunk *chunks;
    RN_TRY(rn_begin_request(
        sim,
        (RnReadbackChunk){complete_samples, .out = doubles ? (void *)doubles : samples->values,
                          .out_type = doubles ? RN_VALUE_DOUBLE : RN_VALUE_FLOAT},
        chunk_count * (size_t)samples->field_count,
        sizeof(SampleRequest) + word_count * sizeof(float) + samples->point_count, &chunks));
    SampleRequest *request = chunks->request;
    *request =
        (SampleRequest){samples->statuses, column_count, (bool *)(request->words + word_count)};
    sample_all(sim, samples, chunks);
    return RN_OK;
}

static RnStatus request_samples(RnSim *sim, const char *function, const RnSamples *samples) {
    if (!sim || !samples || !samples->fields)
        return rn_reject_null(sim, function, samples ? "fields" : "samples");
    if (samples->point_count && (!samples->points || !samples->values))
        return rn_reject_null(sim, function, samples->points ? "values" : "points");
    if (samples->field_count < 1)
        return RN_FAIL(sim->context, RN_INVALID, "%s: \"field_count\" is %d, expected at least 1",
                       function, samples->field_count);
    return rn_request_points(sim, samples, nullptr);
}

RnStatus rn_request_samples(RnSim *sim, const RnSamples *samples) {
    return request_samples(sim, __func__, samples);
}

RnStatus rn_sample(RnSim *sim, const RnSamples *samples) {
    return rn_wait_if_ok(sim, request_samples(sim, __func__, samples));
}
