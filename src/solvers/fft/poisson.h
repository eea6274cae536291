// A direct (FFT-based) solver for the five-point Poisson and Helmholtz equations on a rectangular
// staggered grid.
#pragma once

#include "solvers/fft/axis.h"
#include "solvers/fft/poisson_kernels.h"

typedef struct RnPoisson {
    RnDevice *device;
    double length_unit; // the smaller spacing, so that no domain size overflows f32
    float weight[2];    // length_unit / spacing, along x and y
    RowForm row_form;
    RnPoissonAxis axes[2]; // along the solver's rows, and along its columns
    bool uses_tridiagonal; // along the columns, instead of transforms
    float end_masses[2];   // of a column's first and last cells
    SpectrumShape shape;
    RnExtent row_extent, column_extent;
    Pairs spectrum;
    Array eigenvalues[2];
} RnPoisson;

// `boundaries` lists x_min, x_max, y_min and y_max. Periodic boundaries come in pairs. Returns
// false, and reserves nothing, if the device or the grid does not allow its quadratic or face
// boundaries. Those need a CPU, and each kind an axis of its own.
bool rn_reserve_poisson(RnPoisson *poisson, const int cells[2], const double spacing[2],
                        const RnPoissonBoundary boundaries[4], RnStorage *storage);
[[nodiscard]] RnStatus rn_upload_poisson_tables(RnPoisson *poisson);

// Solves L phi = (1 + smoothing L) D velocity, where L = D G, lengths are in length_unit, and D and
// G are the staggered divergence and gradient. Without a Dirichlet boundary, the mean of the
// divergence is ignored and the mean of phi is zero. `smoothing` requires two periodic axes. Along
// a non-periodic axis, the last velocity face is in the first ghost cell, and the caller fills the
// ghost cells of the potential.
void rn_solve_poisson(const RnPoisson *poisson, Field velocity, double smoothing, Field potential);

// Replaces the one channel f of `field` by the solution of (1 - diffusion L) x = f. Here
// `diffusion` is positive, and it and L have the units of the spacing.
void rn_solve_helmholtz(const RnPoisson *poisson, Field field, double diffusion);
