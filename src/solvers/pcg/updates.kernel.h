// What the kernels of an operator read from the scalars of conjugate gradients, and how they report
// the residual.
#pragma once

#include "grid/arithmetic.kernel.h"
#include "solvers/pcg/scalars_kernels.h"

KERNEL_FUNCTION bool is_solver_running(Array scalars) {
    return load_int(scalars, PCG_RUNNING) != 0;
}

// p = z + beta p; x += alpha p; r -= alpha A p + mean_residual. Nothing may change if alpha is 0.
typedef struct PcgUpdate {
    float alpha, beta, mean_residual, threshold;
    bool is_first; // then beta and x are 0, and p is stale
} PcgUpdate;

KERNEL_FUNCTION PcgUpdate load_pcg_update(Array scalars) {
    return (PcgUpdate){load_float(scalars, PCG_ALPHA), load_float(scalars, PCG_BETA),
                       load_float(scalars, PCG_MEAN_RESIDUAL), load_float(scalars, PCG_THRESHOLD),
                       load_int(scalars, PCG_ITERATIONS) == 1};
}

// The convergence test needs no reduction: any updated |r| above the threshold continues the solve.
KERNEL_FUNCTION void report_residual(Array scalars, PcgUpdate update, Real abs_residual) {
    if (any_lane(abs_residual > update.threshold))
        set_if_zero(scalars, PCG_RUNNING, 1);
}
