// The displacement in a word of the feedback.
#pragma once

#include "grid/arithmetic.kernel.h"
#include "models/liquid/feedback_kernels.h"

static const float MAX_REPORTED_DISPLACEMENT = 1000.0f; // cells

KERNEL_FUNCTION Ints encode_displacement(Real cells) {
    return -floor_to_ints(-to_float(DISPLACEMENT_UNITS) *
                          clamp_real(cells, 0.0f, MAX_REPORTED_DISPLACEMENT))
           << CELL_DISPLACEMENT_SHIFT;
}
