// Shape masks, with a second plane for features thinner than a cell: see RnShape.
#include <math.h>
#include <string.h>

#include "io/raster/resample.h"

enum { COVERS_CENTRE = 16 }; // after the bits of the four sides

typedef struct CrossingSearch {
    const RnPixelSource *pixels;
    const RnDomain *domain;
    float *bits;
} CrossingSearch;

// A pixel boundary in half cells, so that odd numbers are cell centres.
static double to_half_cells(const CrossingSearch *search, int axis, int pixel) {
    const RnDomain *domain = search->domain;
    const double position =
        search->pixels->corner[axis] - domain->origin[axis] + pixel * search->pixels->step[axis];
    return rn_snap_to_integer(2 * position * domain->cells[axis] / domain->size[axis]);
}

// Marks the half segments between centres and faces that the pixels [first, end) of a row touch.
static void mark_run(const CrossingSearch *search, int row, int first, int end) {
    const int *cells = search->domain->cells;
    int halves[2][2], centres[2][2]; // half-open ranges along each axis
    for (int axis = 0; axis < 2; axis++) {
        const double a = to_half_cells(search, axis, axis ? row : first),
                     b = to_half_cells(search, axis, axis ? row + 1 : end);
        const double low = fmin(fmax(fmin(a, b), 0), 2 * cells[axis]),
                     high = fmin(fmax(fmax(a, b), 0), 2 * cells[axis]);
        halves[axis][0] = (int)floor(low);
        halves[axis][1] = (int)ceil(high);
        centres[axis][0] = (int)ceil(0.5 * (low - 1));
        centres[axis][1] = (int)floor(0.5 * (high + 1));
    }
    for (int axis = 0; axis < 2; axis++) {
        for (int line = centres[!axis][0]; line < centres[!axis][1]; line++) {
            for (int half = halves[axis][0]; half < halves[axis][1]; half++) {
                const int index = half / 2, i = axis ? line : index, j = axis ? index : line;
                const bool covers = index >= centres[axis][0] && index < centres[axis][1];
                float *bits = &search->bits[(size_t)j * (size_t)cells[0] + (size_t)i];
                *bits = (float)((int)*bits | 1 << (2 * axis + half % 2) | covers * COVERS_CENTRE);
            }
        }
    }
}

static const float *read_and_mark_row(void *source, int row, int first, int count) {
    const CrossingSearch *search = source;
    const float *values = search->pixels->read_row(search->pixels->source, row, first, count);
    for (int start = 0, end; values && start < count; start = end + 1) {
        for (end = start; end < count && values[end] >= 0.5f;)
            end++;
        if (end > start)
            mark_run(search, row, first + start, first + end);
    }
    return values;
}

static bool has_pixels_finer_than_cells(const RnPixelSource *pixels, const RnDomain *domain) {
    return fabs(pixels->step[0]) * domain->cells[0] < 0.99999 * domain->size[0] ||
           fabs(pixels->step[1]) * domain->cells[1] < 0.99999 * domain->size[1];
}

RnStatus rn_resample_shape(RnContext *context, const char *path, const char *hint,
                           const RnPixelSource *pixels, const RnFileRequest *request,
                           RnLoadedArray *array) {
    const RnDomain *domain = &request->domain;
    const bool has_crossings =
        request->finds_crossings && has_pixels_finer_than_cells(pixels, domain);
    const size_t count = rn_count_cells_2d(domain);
    RN_TRY(rn_allocate_cells(context, path, domain, 1 + has_crossings, array));
    float *cells = (float *)array->values;

    CrossingSearch search = {pixels, domain, cells + count};
    RnPixelSource source = *pixels;
    if (has_crossings) {
        memset(search.bits, 0, count * sizeof *cells);
        source.read_row = read_and_mark_row;
        source.source = &search;
    }
    RN_TRY(rn_resample(context, &source, domain, cells));
    size_t inside_count = 0, touched_count = 0;
    for (size_t k = 0; k < count; k++) {
        const int bits = has_crossings ? (int)search.bits[k] : 0;
        cells[k] = cells[k] >= 0.5f || bits & COVERS_CENTRE ? 1 : 0;
        if (has_crossings)
            search.bits[k] = (float)(bits % COVERS_CENTRE);
        inside_count += cells[k] != 0;
        touched_count += cells[k] != 0 || bits;
    }
    if (touched_count == 0 || inside_count == count)
        return RN_FILE_FAIL(context, RN_INVALID, "%s covers %s cell; %s", path,
                            inside_count ? "every" : "no", hint);
    return RN_OK;
}
