// The kernel arguments of preconditioned conjugate gradients that no operator changes.
#pragma once

#include "grid/reduction_kernels.h"
#include "solvers/pcg/scalars_kernels.h"

// The quantities that the start pass reduces, and those of the pass that ends the preconditioner.
// Only a singular matrix and the option computes_mean need the count and the plain sums.
enum { PCG_START_COUNT, PCG_START_SUM, PCG_START_NORM, PCG_START_QUANTITY_COUNT };
enum { PCG_R_DOT_Z, PCG_Z_DOT_AZ, PCG_R_SUM, PCG_Z_SUM, PCG_QUANTITY_COUNT };

typedef struct UpdatePcgScalars {
    Partials partials; // its array starts with the scalars
    ArrayOut results, error_flag;
    int workgroup_count; // of the pass that stored the partial results
    int is_start, max_iterations;
    float relative_tolerance, min_relative_tolerance, absolute_tolerance, min_absolute_tolerance;
    int scale_slot, has_initial_guess, iterations_slot, computes_mean, uses_energy_norm, step_tag;
} UpdatePcgScalars;

RN_KERNEL(update_pcg_scalars, UpdatePcgScalars);
