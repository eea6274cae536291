// NumPy's .npy format, versions 1 to 3.
#pragma once

#include "runnel/files.h"

// Reads floats or integers, in either memory order and byte order, as f32 in C order. Elevations in
// f64 are made relative to `array->offset`. The caller frees `array->values`.
[[nodiscard]] RnStatus rn_npy_load(RnContext *context, const char *path, bool is_elevation,
                                   RnLoadedArray *array);
