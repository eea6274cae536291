// Sums of about 48 bits, as pairs of floats.
#pragma once

#include "models/shallow/water.kernel.h"

typedef struct CompensatedSum {
    Real value, remainder;
} CompensatedSum;

// Knuth's two-sum: a + b, and exactly its rounding error.
KERNEL_FUNCTION CompensatedSum add_exactly(Real a, Real b, int zero) {
    const Real sum = force_rounding(a + b, zero), b_part = force_rounding(sum - a, zero),
               a_part = force_rounding(sum - b_part, zero);
    return (CompensatedSum){sum,
                            force_rounding(a - a_part, zero) + force_rounding(b - b_part, zero)};
}

// The remainder of the result is below the last place of its value.
KERNEL_FUNCTION CompensatedSum add_compensated(CompensatedSum a, CompensatedSum b, int zero) {
    const CompensatedSum sum = add_exactly(a.value, b.value, zero);
    return add_exactly(sum.value, force_rounding(sum.remainder + (a.remainder + b.remainder), zero),
                       zero);
}
