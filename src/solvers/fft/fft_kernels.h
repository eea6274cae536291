// The kernel arguments of a transform along one axis.
#pragma once

#include "device/launch.h"

enum { RADIX_BITS = 3, RADIX_MASK = 7, MAX_GENERIC_RADIX = 63, MAX_GENERIC_PAIR_COUNT = 31 };

typedef struct FftPlan {
    // The twiddles of every stage, `length` in all. Then, with Bluestein's algorithm, the chirp
    // (point_count) and the spectrum of its filter (`length`); otherwise the roots of unity of the
    // generic stage.
    PairsIn table;
    SpecConstant uses_bluestein;
    int point_count;
    int length;                 // point_count, unless Bluestein's algorithm is used
    SpecConstant generic_radix; // the factor of `length` coprime to 2, 3 and 5: the first stage
    int radices; // radix - 1 of each stage in RADIX_BITS bits, the first stage lowest
    int stage_count;
    int padding_shift; // see get_element_slot
} FftPlan;
