#pragma once

#include "grid/reduction_kernels.h"

// Sums every channel of a band of rows in each workgroup. The sum and its remainder are the two
// quantities of `partials`.
typedef struct SumField {
    FieldIn field;
    Partials partials;
    float min_value; // lower values count as this
    float sign;      // 1 or -1: multiplies the sum
    int accumulates; // adds the sum to the one that `partials` holds
    int zero;
} SumField;

RN_KERNEL(sum_field, SumField);
