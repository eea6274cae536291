// A dense matrix as a PCG operator, with a diagonal preconditioner.
#pragma once

#include "solvers/pcg/pcg_kernels.h"

// A vector has DENSE_ROW_COUNT rows, and each is the band of one workgroup.
enum { DENSE_ROW_LENGTH = 32, DENSE_ROW_COUNT = 3, DENSE_SIZE = 96 };

typedef struct StartDense {
    Partials partials;
    ArrayIn rhs;
    ArrayOut solution, residual;
} StartDense;

typedef struct PreconditionDense {
    Partials partials;
    ArrayIn matrix, inverse_diagonal, residual;
    ArrayOut preconditioned, applied;
} PreconditionDense;

typedef struct UpdateDense {
    ArrayOut scalars;
    ArrayIn preconditioned, applied;
    ArrayOut direction, applied_direction, solution, residual;
} UpdateDense;

RN_KERNEL(start_dense, StartDense);
RN_KERNEL(precondition_dense, PreconditionDense);
RN_KERNEL(update_dense, UpdateDense);
