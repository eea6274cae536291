// The eigenmodes of the second difference along one axis, for each boundary condition.
#pragma once

#include "device/storage.h"
#include "solvers/fft/axis_kernels.h"

// The conditions are homogeneous. An axis takes the first three; the others are for
// rn_solve_helmholtz.
typedef enum RnPoissonBoundary {
    RN_POISSON_PERIODIC,
    RN_POISSON_NEUMANN,   // ghost = interior
    RN_POISSON_DIRICHLET, // ghost = -interior
    RN_POISSON_QUADRATIC, // the parabola through two interior values is zero on the boundary
    RN_POISSON_FACE       // on both sides: the values are on faces, and faces 0 and n are zero
} RnPoissonBoundary;

typedef struct RnPoissonAxis {
    AxisModes modes;
    RnPoissonBoundary boundaries[2];
    float weight; // 1 / spacing
} RnPoissonAxis;

// With packs_nyquist, the wavenumbers 0 and n / 2 form one mode pair. For allows_generic_radix, see
// rn_plan_fft.
void rn_reserve_poisson_axis(RnPoissonAxis *axis, int cells, const RnPoissonBoundary boundaries[2],
                             float weight, bool packs_nyquist, bool allows_generic_radix,
                             RnStorage *storage);

// Call after the storage is allocated. Also writes the positions of the mode pairs to `positions`.
[[nodiscard]] RnStatus rn_upload_axis_tables(const RnPoissonAxis *axis, RnDevice *device,
                                             int *positions);

// The eigenvalue of the mode at `position` in the spectrum.
float rn_get_axis_eigenvalue(const RnPoissonAxis *axis, int position);
