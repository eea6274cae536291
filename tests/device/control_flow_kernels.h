#pragma once

#include "device/launch.h"

enum { CASE_COUNT = 8, INPUT_COUNT = 64 };

// Row `n` of `results` holds the result of each case for the input `n`.
typedef struct EvaluateCases {
    ArrayOut results;
    int table[5];
} EvaluateCases;

RN_KERNEL(evaluate_cases, EvaluateCases);
