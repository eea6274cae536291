#pragma once

#include "device/launch.h"

// Every device sums over the same number of virtual lanes, in the same order.
enum { VIRTUAL_LANES = 256, REDUCTION_RADIX = 16 };

// Word 0 of a model's sticky error flag is the tag of the first step that failed, and word 1 is one
// of these codes.
enum { FAILURE_STATE, FAILURE_SOLVE, FAILURE_AUDIT, FAILURE_COMPRESSION };

// The partial results of a reducing kernel. Each workgroup covers one band of rows.
typedef struct Partials {
    ArrayOut values; // quantity q of band b is word first + q * pitch + b
    int first, pitch;
    int rows_per_band;
    int quantity_count;
    int sum_count; // the first so many quantities are sums, and the others are maxima
} Partials;

typedef struct FinishReduction {
    ArrayIn partials;
    int first, pitch, band_count;
    Partials result;
} FinishReduction;

typedef struct ReduceMaxAbs {
    FieldIn field;
    Partials partials;
} ReduceMaxAbs;

RN_KERNEL(finish_reduction, FinishReduction);
RN_KERNEL(reduce_max_abs, ReduceMaxAbs);
