#pragma once

#include "device/launch.h"

// Separable waves exp(i a(x)) exp(i b(y)). Each stores `padded_width` values of cos a, as many of
// sin a, and then (cos b, sin b) for every row.
typedef struct Waves {
    ArrayIn table;
    SpecConstant count;
    int padded_width, stride; // words
} Waves;
