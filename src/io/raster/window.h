// The part of a raster that lies under a coarser grid, at the raster's own resolution.
#pragma once

#include "io/raster/resample.h"

// Returns whether the cells of `domain` are larger than the pixels along an axis. If so, `window`
// is the grid of the pixels that it overlaps; along any other axis it keeps the domain's cells.
bool rn_find_pixel_window(const RnPixelSource *pixels, const RnDomain *domain, RnDomain *window);

// Allocates `raster` on the grid `window`. The caller fills and frees its `values`.
[[nodiscard]] RnStatus rn_allocate_window(RnContext *context, const char *path,
                                          const RnDomain *window, RnElevationGrid *raster);

// `raster` must outlive the result.
RnPixelSource rn_get_window_pixels(RnElevationGrid *raster);
