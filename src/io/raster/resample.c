#include "io/raster/resample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runnel/shallow.h"

// The pixels that a cell covers along one axis, with the covered fractions of the first and the
// last.
typedef struct Span {
    int first, count; // `count` is 0 outside the raster
    double end_weights[2];
} Span;

typedef struct Sum {
    double weighted_sum, weight; // over pixels that have data
} Sum;

void rn_fit_pixels_to_domain(RnPixelSource *pixels, const RnDomain *domain) {
    pixels->corner[0] = domain->origin[0];
    pixels->corner[1] = domain->origin[1] + domain->size[1];
    pixels->step[0] = domain->size[0] / pixels->count[0];
    pixels->step[1] = -domain->size[1] / pixels->count[1];
}

RnStatus rn_allocate_cells(RnContext *context, const char *path, const RnDomain *domain,
                           int channel_count, RnLoadedArray *array) {
    const int *cells = domain->cells;
    if (cells[0] > RN_MAX_SHALLOW_CELLS || cells[1] > RN_MAX_SHALLOW_CELLS)
        return RN_FILE_FAIL(
            context, RN_INVALID,
            "%s requires %d x %d cells; the limit is %d per axis, so reduce \"domain.cells\"", path,
            cells[0], cells[1], RN_MAX_SHALLOW_CELLS);
    array->rank = channel_count > 1 ? 3 : 2;
    array->shape[0] = channel_count;
    array->shape[array->rank - 2] = cells[1];
    array->shape[array->rank - 1] = cells[0];
    array->values =
        rn_malloc_huge_pages((size_t)channel_count * rn_count_cells_2d(domain) * sizeof(float));
    return array->values ? RN_OK : RN_OUT_OF_MEMORY(context, path);
}

double rn_snap_to_integer(double position) {
    return fabs(position - round(position)) < 1e-5 ? round(position) : position;
}

static Span get_span(const RnPixelSource *pixels, const RnDomain *domain, int axis, int cell) {
    const double spacing = domain->size[axis] / domain->cells[axis], step = pixels->step[axis];
    const double centre =
        (domain->origin[axis] - pixels->corner[axis] + (cell + 0.5) * spacing) / step;
    if (!(centre >= 0 && centre <= pixels->count[axis]))
        return (Span){0};
    const double half_width =
        0.5 * fmax(pixels->is_piecewise_constant ? 1e-4 : 1, spacing / fabs(step));
    const double from = fmax(rn_snap_to_integer(centre - half_width), 0);
    const double to = fmin(rn_snap_to_integer(centre + half_width), pixels->count[axis]);
    const int first = (int)from, count = (int)ceil(to) - first;
    if (count == 1)
        return (Span){first, 1, {1, 1}};
    return (Span){first, count, {first + 1 - from, to - (first + count - 1)}};
}

static double get_weight(const Span *span, int k) {
    return k == 0 ? span->end_weights[0] : k == span->count - 1 ? span->end_weights[1] : 1;
}

static double get_total_weight(const Span *span) {
    return span->count < 2 ? 1 : span->count - 2 + span->end_weights[0] + span->end_weights[1];
}

typedef struct Resampler {
    const RnPixelSource *pixels;
    int nx;
    Span *columns;
    int first, count; // the column range that the cells cover
    bool is_copy;     // cells and pixels coincide along x

    Sum *sums; // [3, nx]: the totals of a cell row, then horizontal sums of the latest even and odd
               // rows
    int cached_rows[2];
} Resampler;

static void compute_column_spans(Resampler *resampler, const RnDomain *domain) {
    int end = 0;
    resampler->first = resampler->pixels->count[0];
    resampler->is_copy = true;
    for (int i = 0; i < resampler->nx; i++) {
        const Span span = resampler->columns[i] = get_span(resampler->pixels, domain, 0, i);
        resampler->is_copy &= span.count == 1 && span.first == resampler->columns[0].first + i;
        resampler->first = span.count ? rn_min_int(resampler->first, span.first) : resampler->first;
        end = rn_max_int(end, span.first + span.count);
    }
    resampler->count = end - resampler->first;
}

static const float *read_source_row(const Resampler *resampler, int row) {
    return resampler->pixels->read_row(resampler->pixels->source, row, resampler->first,
                                       resampler->count);
}

static const Sum *get_row_sums(Resampler *resampler, int row) {
    Sum *sums = resampler->sums + (size_t)resampler->nx * (1 + row % 2);
    if (resampler->cached_rows[row % 2] == row)
        return sums;
    const float *values = read_source_row(resampler, row);
    for (int i = 0; values && i < resampler->nx; i++) {
        const Span *span = &resampler->columns[i];
        Sum sum = {0};
        for (int k = 0; k < span->count; k++) {
            const float value = values[span->first - resampler->first + k];
            if (!isnan(value))
                sum = (Sum){sum.weighted_sum + get_weight(span, k) * value,
                            sum.weight + get_weight(span, k)};
        }
        sums[i] = sum;
    }
    resampler->cached_rows[row % 2] = row;
    return values ? sums : nullptr;
}

static bool resample_row(Resampler *resampler, const Span *rows, float *cells) {
    if (resampler->is_copy && rows->count == 1) {
        const float *values = read_source_row(resampler, rows->first);
        return values && memcpy(cells, values, (size_t)resampler->nx * sizeof *cells);
    }
    Sum *totals = memset(resampler->sums, 0, (size_t)resampler->nx * sizeof *totals);
    for (int k = 0; k < rows->count && resampler->count > 0; k++) {
        const Sum *sums = get_row_sums(resampler, rows->first + k);
        if (!sums)
            return false;
        const double row_weight = get_weight(rows, k);
        for (int i = 0; i < resampler->nx; i++) {
            totals[i].weighted_sum += row_weight * sums[i].weighted_sum;
            totals[i].weight += row_weight * sums[i].weight;
        }
    }
    const double min_weight = 0.499999 * get_total_weight(rows);
    for (int i = 0; i < resampler->nx; i++)
        cells[i] = totals[i].weight > min_weight * get_total_weight(&resampler->columns[i])
                       ? (float)(totals[i].weighted_sum / totals[i].weight)
                       : NAN;
    return true;
}

RnStatus rn_resample(RnContext *context, const RnPixelSource *pixels, const RnDomain *domain,
                     float *cells) {
    const size_t nx = (size_t)domain->cells[0];
    const int ny = domain->cells[1];
    Span *columns = calloc(nx, sizeof *columns);
    Sum *sums = calloc(3 * nx, sizeof *sums);
    RnStatus status = columns && sums ? RN_OK : RN_OUT_OF_MEMORY(context, "resampling");
    Resampler resampler = {pixels, (int)nx, columns, .sums = sums, .cached_rows = {-1, -1}};
    if (status == RN_OK)
        compute_column_spans(&resampler, domain);
    for (int k = 0; k < ny && status == RN_OK; k++) {
        const int j = pixels->step[1] < 0 ? ny - 1 - k : k; // in file order
        const Span rows = get_span(pixels, domain, 1, j);
        status = resample_row(&resampler, &rows, cells + (size_t)j * nx) ? RN_OK : RN_INVALID;
    }
    free(columns);
    free(sums);
    return status;
}
