// A bed that is finer than the grid: its validation, its samples, and its mean over each cell.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/thread_pool.h"

enum { MIN_PIXELS_PER_THREAD = 65536 };

// A `bed` of shape [k ny, m nx] is a fine bed over the whole domain.
static bool is_bed_refined(const RnShallowDef *def) {
    const int *shape = def->bed.shape;
    return def->bed.values && shape[0] > 0 && shape[1] > 0 && shape[2] == 0 &&
           shape[0] % def->cells[1] == 0 && shape[1] % def->cells[0] == 0 &&
           (shape[0] > def->cells[1] || shape[1] > def->cells[0]) &&
           def->bed.count == (size_t)shape[0] * (size_t)shape[1];
}

static RnStatus validate_extent(const RnShallow *shallow, const char *key) {
    RnContext *context = shallow->model.device->context;
    const RnElevationGrid *bed = &shallow->def.fine_bed;
    for (int axis = 0; axis < 2; axis++) {
        if (bed->pixels[axis] < 1 || !(bed->size[axis] > 0) ||
            !isfinite(bed->size[axis] + bed->origin[axis] + bed->offset))
            return RN_INVALID_ARGUMENT(
                context, "bed",
                "along %c, \"%s\" has %d pixels over %g m from %g, and the offset %g; expected a "
                "positive count and size, and finite values",
                'x' + axis, key, bed->pixels[axis], bed->size[axis], bed->origin[axis],
                bed->offset);
        const double ratio = shallow->grid.spacing[axis] * bed->pixels[axis] / bed->size[axis];
        if (ratio > RN_MAX_SUBGRID_RATIO + 0.5)
            return RN_INVALID_ARGUMENT(context, "bed",
                                       "along %c, \"%s\" has %g pixels in each cell, expected at "
                                       "most %d; increase \"domain.cells\"",
                                       'x' + axis, key, ratio, RN_MAX_SUBGRID_RATIO);
    }
    return RN_OK;
}

// The position of a cell's low edge in pixels, without rounding error.
static double locate_edge(const RnShallow *shallow, int axis, int cell) {
    const RnElevationGrid *bed = &shallow->def.fine_bed;
    const double position =
        (shallow->grid.origin[axis] - bed->origin[axis] + cell * shallow->grid.spacing[axis]) *
        bed->pixels[axis] / bed->size[axis];
    const double nearest = floor(position + 0.5);
    return fmin(fmax(fabs(position - nearest) < 1e-5 ? nearest : position, -0x1p31), 0x1p31);
}

static RnStatus map_samples(RnShallow *shallow, int axis) {
    RnSampleAxis *samples = &shallow->subgrid.axes[axis];
    const int cell_count = rn_get_axis_cell_count(shallow, axis);
    samples->count = 1;
    for (int cell = 0; cell < cell_count; cell++)
        samples->count =
            rn_max_int(samples->count, (int)(ceil(locate_edge(shallow, axis, cell + 1)) -
                                             floor(locate_edge(shallow, axis, cell))));
    const size_t count = (size_t)cell_count * (size_t)samples->count;
    samples->pixels = rn_arena_allocate(shallow->model.device->context, &shallow->model.arena,
                                        count * (sizeof(int) + sizeof(float)));
    if (!samples->pixels)
        return RN_NO_MEMORY;
    samples->weights = (float *)(samples->pixels + count);
    for (int cell = 0, sample = 0; cell < cell_count; cell++) {
        const double from = locate_edge(shallow, axis, cell),
                     to = fmax(locate_edge(shallow, axis, cell + 1), from + 1e-6);
        for (int k = 0; k < samples->count; k++, sample++) {
            const double start = floor(from) + k, pixel = fmin(start, ceil(to) - 1);
            samples->pixels[sample] =
                pixel >= 0 && pixel < shallow->def.fine_bed.pixels[axis] ? (int)pixel : -1;
            samples->weights[sample] =
                (float)(fmax(fmin(start + 1, to) - fmax(start, from), 0) / (to - from));
        }
    }
    return RN_OK;
}

typedef struct MeanJob {
    const RnShallow *shallow;
    float *means, *fractions; // a mean is infinite if a pixel is out of range
} MeanJob;

static void average_cell(const MeanJob *job, int i, int j) {
    const RnElevationGrid *bed = &job->shallow->def.fine_bed;
    const RnSampleAxis *x = &job->shallow->subgrid.axes[0], *y = x + 1;
    double sum = 0, data_weight = 0, missing_weight = 0;
    for (int row = j * y->count; row < (j + 1) * y->count; row++) {
        for (int column = i * x->count; column < (i + 1) * x->count; column++) {
            const double weight = (double)x->weights[column] * y->weights[row];
            const double value = x->pixels[column] < 0 || y->pixels[row] < 0
                                     ? NAN
                                     : bed->values[(size_t)y->pixels[row] * (size_t)bed->pixels[0] +
                                                   (size_t)x->pixels[column]];
            if (isnan(value)) {
                missing_weight += weight;
                continue;
            }
            sum += fabs(value + bed->offset) <= 1e6 ? weight * value : INFINITY;
            data_weight += weight;
        }
    }
    const size_t cell = rn_get_cell_index(job->shallow, i, j);
    job->means[cell] = data_weight > 0 ? (float)(sum / data_weight) : -INFINITY;
    job->fractions[cell] = (float)(data_weight / (data_weight + missing_weight));
}

static void average_rows(void *user, int first_row, int end_row) {
    const MeanJob *job = user;
    for (int j = first_row; j < end_row; j++)
        for (int i = 0; i < job->shallow->grid.nx; i++)
            average_cell(job, i, j);
}

// A cell with partial data may convey an adjacent channel, and so includes its neighbours' pixels.
static float find_lowest_pixel(const RnShallow *shallow, int i, int j) {
    const RnElevationGrid *bed = &shallow->def.fine_bed;
    const RnSampleAxis *x = &shallow->subgrid.axes[0], *y = x + 1;
    const size_t cell = rn_get_cell_index(shallow, i, j);
    const float *fractions = shallow->subgrid.data_fractions;
    const int margin = fractions && fractions[cell] > 0 && fractions[cell] < 1,
              end_column = rn_min_int(i + 1 + margin, shallow->grid.nx) * x->count,
              end_row = rn_min_int(j + 1 + margin, shallow->grid.ny) * y->count;
    float lowest = shallow->def.bed.values[cell]; // the mean
    for (int row = rn_max_int(j - margin, 0) * y->count; row < end_row; row++) {
        for (int column = rn_max_int(i - margin, 0) * x->count; column < end_column; column++) {
            if (x->pixels[column] < 0 || y->pixels[row] < 0)
                continue;
            const float value = bed->values[(size_t)y->pixels[row] * (size_t)bed->pixels[0] +
                                            (size_t)x->pixels[column]];
            lowest = value < lowest ? value : lowest;
        }
    }
    return lowest;
}

void rn_generate_lowest_bed(const RnShallow *shallow, float *bed) {
    RnFieldValue base = shallow->def.bed;
    if (shallow->subgrid.is_present) {
        for (int j = 0; j < shallow->grid.ny; j++)
            for (int i = 0; i < shallow->grid.nx; i++)
                bed[rn_get_cell_index(shallow, i, j)] = find_lowest_pixel(shallow, i, j);
        base.values = bed;
    }
    rn_generate_bed(shallow, shallow->grid, &base, bed);
}

// A cell without data takes the highest mean. `nodata` is a further mask, or nullptr.
static RnStatus replace_bed(RnShallow *shallow, const char *key, const float *nodata) {
    RnContext *context = shallow->model.device->context;
    RnShallowDef *def = &shallow->def;
    const size_t count = rn_get_cell_count(shallow);
    float *means = rn_arena_allocate(context, &shallow->model.arena, 3 * count * sizeof(float));
    if (!means)
        return RN_NO_MEMORY;
    float *fractions = means + count, *mask = fractions + count, max_mean = -INFINITY;
    const double pixel_count = (double)def->fine_bed.pixels[0] * def->fine_bed.pixels[1];
    rn_parallel_for(context, shallow->grid.ny,
                    (int)fmin(1 + pixel_count / MIN_PIXELS_PER_THREAD, context->thread_count),
                    average_rows, &(MeanJob){shallow, means, fractions});
    for (size_t cell = 0; cell < count; cell++) {
        if (means[cell] == INFINITY)
            return RN_INVALID_ARGUMENT(
                context, "bed", "\"%s\" has a value in cell (%zu, %zu) outside -1e6 to 1e6 m", key,
                cell % (size_t)shallow->grid.nx, cell / (size_t)shallow->grid.nx);
        max_mean = means[cell] > max_mean ? means[cell] : max_mean;
    }
    if (max_mean == -INFINITY)
        return RN_INVALID_ARGUMENT(context, "bed", "\"%s\" has no data in the domain", key);
    def->nodata = nullptr;
    for (size_t cell = 0; cell < count; cell++) {
        const bool is_missing = (def->subgrid ? fractions[cell] == 0 : fractions[cell] < 0.5f) ||
                                (nodata && nodata[cell] != 0);
        mask[cell] = is_missing ? 1 : 0;
        means[cell] = fractions[cell] > 0 ? means[cell] : max_mean;
        if (is_missing)
            def->nodata = mask;
        else if (def->subgrid && fractions[cell] < 1)
            shallow->subgrid.data_fractions = fractions;
    }
    def->bed = (RnFieldValue){.values = means, .count = count, .offset = def->fine_bed.offset};
    return RN_OK;
}

RnStatus rn_plan_fine_bed(RnShallow *shallow) {
    RnShallowDef *def = &shallow->def;
    RnElevationGrid *bed = &def->fine_bed;
    const bool is_from_bed = !bed->values;
    if (is_from_bed && !is_bed_refined(def))
        return RN_OK;
    if (is_from_bed)
        *bed = (RnElevationGrid){
            def->bed.values, {def->bed.shape[1], def->bed.shape[0]}, .offset = def->bed.offset};
    for (int axis = 0; axis < 2; axis++) {
        if (bed->size[axis] == 0) {
            bed->size[axis] = def->size[axis];
            bed->origin[axis] = def->origin[axis];
        }
    }
    const char *key = is_from_bed ? "bed" : "fine_bed";
    RN_TRY(validate_extent(shallow, key));
    RN_TRY(map_samples(shallow, 0));
    RN_TRY(map_samples(shallow, 1));
    shallow->subgrid.is_present = def->subgrid;
    return replace_bed(shallow, key, is_from_bed ? def->nodata : nullptr);
}
