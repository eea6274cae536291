// The scalars of preconditioned conjugate gradients: the first words of one array on the device.
#pragma once

// Dot products are divided by the square of the initial max |r|, so that they cannot overflow.
enum {
    PCG_MEAN,                 // of the solution, if the options ask for it
    PCG_RUNNING,              // an integer: 1 if r needs another iteration, otherwise 0
    PCG_ITERATIONS,           // an integer
    PCG_THRESHOLD,            // for max |r| or, with the energy norm, for r . z
    PCG_INVERSE_INITIAL_NORM, // 1 / the initial max |r|
    PCG_UNKNOWN_COUNT,
    PCG_RHO, // r . z
    PCG_INITIAL_RHO,
    PCG_ALPHA, // 0 if the update that follows has nothing to do
    PCG_BETA,
    PCG_DIRECTION_MEAN,
    PCG_IS_SINGULAR,   // the operator sets this to 1 if constants are in its null space
    PCG_RHS_MEAN,      // of a singular system, until the first update removes it from r
    PCG_MEAN_RESIDUAL, // of a singular system: the part of r that the update must subtract
    PCG_REDUCED,       // the reduced quantities of the latest pass
    PCG_SCALAR_COUNT = 32
};
