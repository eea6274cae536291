// The fluid fractions of cut edges, triangles and squares. Signed distances are positive in the
// fluid.
#pragma once

#include "grid/arithmetic.kernel.h"

static const float MIN_FRACTION = 1e-5f; // Below any non-zero aperture or volume fraction.

// The fluid fraction of the edge between two nodes with signed distances a and b.
KERNEL_FUNCTION Real compute_edge_fraction(Real a, Real b) {
    const Real low = min_real(a, b), high = max_real(a, b);
    return select_real(
        high <= 0.0f, splat(0.0f),
        select_real(low >= 0.0f, splat(1.0f), high / max_real(high - low, splat(MIN_FRACTION))));
}

// The fraction of a triangle in which a linear signed distance is positive.
KERNEL_FUNCTION Real compute_triangle_fraction(Real a, Real b, Real c) {
    const Real low = min_real(min_real(a, b), c), high = max_real(max_real(a, b), c);
    const Real middle = max_real(min_real(a, b), min_real(max_real(a, b), c));
    const Real tip =
        select_real(middle > 0.0f, min_real(low, splat(0.0f)), max_real(high, splat(0.0f)));
    const Real fraction =
        tip * tip /
        max_real((high - low) * select_real(middle > 0.0f, middle - low, high - middle),
                 splat(1e-12f));
    return select_real(middle > 0.0f, 1.0f - fraction, fraction);
}

// The fluid fraction of a square that one straight line cuts, from the mean fractions of its two
// pairs of opposite edges.
KERNEL_FUNCTION Real compute_square_fraction(Real x, Real y) {
    return select_real(x + y <= 1.0f, 2.0f * (x * y), 1.0f - 2.0f * ((1.0f - x) * (1.0f - y)));
}
