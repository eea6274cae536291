// The distance between the cell centres on either side of a face, which scales the coarse weights.
#pragma once

#include "grid/arithmetic.kernel.h"
#include "solvers/multigrid/matrix_kernels.h"

// Twice the distance across each face, in cells. At a Dirichlet boundary, x = 0 on the face itself.
KERNEL_FUNCTION Real get_centre_distance(LevelAxis axis, Ints face, bool is_periodic) {
    const Real last_width = splat(axis.last_width), one = splat(1.0f);
    Real low_width = select_real(face == axis.cells, last_width, one);
    if (is_periodic)
        low_width = select_real(face == 0, last_width, low_width);
    else
        low_width = zero_unless(face > 0, low_width);
    return low_width +
           zero_unless(face < axis.cells, select_real(face == axis.cells - 1, last_width, one));
}

KERNEL_FUNCTION Real get_distance_ratio(LevelAxis fine, LevelAxis coarse, Ints face,
                                        bool is_periodic) {
    if (is_periodic && coarse.cells == 1)
        return splat(0.0f); // the face joins a cell to itself
    if (fine.shift == 0)
        return splat(1.0f);
    const Ints fine_face = select_ints(face < coarse.cells, 2 * face, splat_int(fine.cells));
    return 0.5f * get_centre_distance(fine, fine_face, is_periodic) /
           get_centre_distance(coarse, face, is_periodic);
}
