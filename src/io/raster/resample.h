// Area-weighted resampling from raster or image pixels to grid cells.
#pragma once

#include "io/io.h"

typedef struct RnPixelSource {
    int count[2];
    double corner[2]; // m: the outer corner of the first pixel of the first row
    double step[2];   // m: the signed spacing of columns and of rows

    // Returns `count` pixels of `row` from column `first`, with NaN for NODATA; or nullptr, with
    // the error set. Rows are requested in order, always with the same column range.
    const float *(*read_row)(void *source, int row, int first, int count);
    void *source;
    bool is_piecewise_constant; // the filter is as wide as a cell, even where pixels are larger
} RnPixelSource;

static inline size_t rn_count_cells_2d(const RnDomain *domain) {
    return (size_t)domain->cells[0] * (size_t)domain->cells[1];
}

// Maps an image onto the whole domain, with its first row at the top.
void rn_fit_pixels_to_domain(RnPixelSource *pixels, const RnDomain *domain);

// Allocates the `values` of `array`, and sets its shape: [ny, nx], or [channel_count, ny, nx] for
// several channels.
[[nodiscard]] RnStatus rn_allocate_cells(RnContext *context, const char *path,
                                         const RnDomain *domain, int channel_count,
                                         RnLoadedArray *array);

// Removes the rounding error from a position that is within 1e-5 of an integer.
double rn_snap_to_integer(double position);

// Box filter whose width is the larger of a cell and a pixel. Downsampling therefore conserves
// volume, upsampling is bilinear, and equal grids are copied exactly. A cell is NaN if its centre
// is outside the raster, or if over half of the filter's area is NODATA.
[[nodiscard]] RnStatus rn_resample(RnContext *context, const RnPixelSource *pixels,
                                   const RnDomain *domain, float *cells);

// Allocates and fills a shape mask, which is 1 where at least half of a cell is covered. A shape
// that covers no cell or every cell is an error, to which `hint` is appended.
[[nodiscard]] RnStatus rn_resample_shape(RnContext *context, const char *path, const char *hint,
                                         const RnPixelSource *pixels, const RnFileRequest *request,
                                         RnLoadedArray *array);
