// Sums over fields to about 48 bits, for the volume balance.
#pragma once

#include "grid/reduction.h"

// Two consecutive words of `array`: a sum and its remainder.
typedef struct RnSumTarget {
    Array array;
    int first;
    int sign; // 0 stores the sum; 1 adds it to the target's, and -1 subtracts it
} RnSumTarget;

// Sums every channel of `field`, with values below `min_value` raised to it.
void rn_sum_field(const RnReducer *reducer, Field field, float min_value, RnSumTarget target);
