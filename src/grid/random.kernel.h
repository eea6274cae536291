// Counter-based random numbers.
#pragma once

#include "grid/arithmetic.kernel.h"

// Uniform in [-1, 1). `draw` is from 0 to 7.
KERNEL_FUNCTION Real draw_signed_uniform(Ints key, int draw) {
    return to_real(hash_ints(key ^ (draw << 28)) >> 8) * 1.1920929e-7f;
}
