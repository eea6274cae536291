// A quadrature rule for integrals over a form's surface, however thin the form is.
#pragma once

#include "geometry/forms.h"

typedef struct RnSurfaceElements {
    float *values; // the planes of forms_kernels.h, each of `count` values
    int count;     // a multiple of 16, with elements of no area at the end
} RnSurfaceElements;

// The elements form a closed polyhedron whose vertices lie on the surface, so their vector areas
// sum to zero. They are about half of `cell_size` wide, and their lengths are in `unit` metres. A
// form that is too large for that gets none. The values are allocated in `arena`.
[[nodiscard]] RnStatus rn_build_surface_elements(RnContext *context, RnArena **arena,
                                                 const RnForm *form, double cell_size, double unit,
                                                 RnSurfaceElements *elements);
