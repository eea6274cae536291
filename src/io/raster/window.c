#include "io/raster/window.h"

#include <math.h>

#include "runnel/shallow.h"

// Cells that exceed the pixels by less than this ratio differ only by rounding.
static constexpr double MIN_RATIO = 1.001;
// A larger window is averaged down, so that it takes at most 4 GiB.
static constexpr double MAX_WINDOW_PIXELS = 0x1p30;

bool rn_find_pixel_window(const RnPixelSource *pixels, const RnDomain *domain, RnDomain *window) {
    *window = *domain;
    bool is_coarser = false;
    for (int axis = 0; axis < 2; axis++) {
        const double step = fabs(pixels->step[axis]),
                     spacing = domain->size[axis] / domain->cells[axis];
        if (spacing < MIN_RATIO * step)
            continue;
        const double low = pixels->corner[axis] + fmin(pixels->count[axis] * pixels->step[axis], 0),
                     from = (domain->origin[axis] - low) / step,
                     to = from + domain->size[axis] / step;
        const double first = fmax(floor(rn_snap_to_integer(from)), 0),
                     end = fmin(ceil(rn_snap_to_integer(to)), pixels->count[axis]);
        if (end <= first)
            return false;
        window->origin[axis] = low + first * step;
        window->size[axis] = (end - first) * step;
        window->cells[axis] = (int)fmax(
            fmin(end - first, floor(RN_MAX_SUBGRID_RATIO * window->size[axis] / spacing)), 1);
        is_coarser = true;
    }
    const double reduction = sqrt((double)rn_count_cells_2d(window) / MAX_WINDOW_PIXELS);
    for (int axis = 0; axis < 2 && reduction > 1; axis++)
        window->cells[axis] = (int)ceil(window->cells[axis] / reduction);
    return is_coarser;
}

RnStatus rn_allocate_window(RnContext *context, const char *path, const RnDomain *window,
                            RnElevationGrid *raster) {
    *raster =
        (RnElevationGrid){.values = rn_malloc_huge_pages(rn_count_cells_2d(window) * sizeof(float)),
                          .pixels = {window->cells[0], window->cells[1]},
                          .size = {window->size[0], window->size[1]},
                          .origin = {window->origin[0], window->origin[1]}};
    return raster->values ? RN_OK : RN_OUT_OF_MEMORY(context, path);
}

static const float *read_raster_row(void *source, int row, int first, int) {
    const RnElevationGrid *raster = source;
    return raster->values + (size_t)row * (size_t)raster->pixels[0] + first;
}

RnPixelSource rn_get_window_pixels(RnElevationGrid *raster) {
    return (RnPixelSource){
        .count = {raster->pixels[0], raster->pixels[1]},
        .corner = {raster->origin[0], raster->origin[1]},
        .step = {raster->size[0] / raster->pixels[0], raster->size[1] / raster->pixels[1]},
        .read_row = read_raster_row,
        .source = raster};
}
