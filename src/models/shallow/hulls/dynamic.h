// The sizes of the launches for dynamic hulls.
#pragma once

#include "models/shallow/hulls/dynamic_kernels.h"

// One workgroup for each band of `row_count` rows. `cost` is about the cells that each visits.
static inline RnExtent rn_get_band_extent(int row_count, int cost) {
    return (RnExtent){.x = (row_count + HULL_BAND_HEIGHT - 1) / HULL_BAND_HEIGHT,
                      .shared_words = BAND_MASK_COUNT + RN_MAX_VECTOR_WIDTH,
                      .workgroup_size = 256,
                      .extra_rows = cost / BAND_MASK_COUNT};
}
