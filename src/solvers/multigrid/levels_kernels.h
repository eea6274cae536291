#pragma once

#include "solvers/multigrid/matrix_kernels.h"

typedef struct CoarsenMatrix {
    LevelMatrix fine;
    FieldOut coarse;
    LevelShape shape;
} CoarsenMatrix;

typedef struct SmoothStep {
    LevelMatrix matrix;
    FieldIn rhs, input;
    FieldOut output;
    float omega;
} SmoothStep;

typedef struct RestrictStep {
    LevelMatrix fine, coarse;
    FieldIn rhs, x;
    FieldOut coarse_rhs, coarse_x_scratch;
} RestrictStep;

typedef struct ProlongStep {
    LevelMatrix fine;
    FieldIn rhs, x, correction;
    FieldOut x_scratch;
    LevelShape coarse;
} ProlongStep;

typedef struct SmoothLevel {
    ArrayIn scalars;
    SmoothStep step;
} SmoothLevel;

typedef struct RestrictLevel {
    ArrayIn scalars;
    RestrictStep step;
} RestrictLevel;

typedef struct ProlongLevel {
    ArrayIn scalars;
    ProlongStep step;
} ProlongLevel;

RN_KERNEL(coarsen_matrix, CoarsenMatrix);
RN_KERNEL(smooth_level, SmoothLevel);
RN_KERNEL(restrict_level, RestrictLevel);
RN_KERNEL(prolong_level, ProlongLevel);
