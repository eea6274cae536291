// The stage of arbitrary odd radix, computed as a direct DFT.
#pragma once

#include "solvers/fft/elements.kernel.h"

// Element k of a butterfly. The inverse transform applies the twiddle to the inputs, and the
// forward transform to the outputs.
KERNEL_FUNCTION Pair load_generic_input(FftPlan fft, Workgroup group, bool is_inverse, int offset,
                                        int span, int k) {
    const Pair x = swap_parts_if(is_inverse, load_element(fft, group, offset + k * span));
    if (is_inverse && k > 0)
        return multiply_complex(x, splat_pair(fft.table, offset + (k - 1) * span));
    return x;
}

KERNEL_FUNCTION void store_generic_output(FftPlan fft, Workgroup group, bool is_inverse, int offset,
                                          int span, int k, Pair value) {
    Pair x = value;
    if (!is_inverse && k > 0)
        x = multiply_complex(x, splat_pair(fft.table, offset + (k - 1) * span));
    store_element(fft, group, offset + k * span, swap_parts_if(is_inverse, x));
}

// Any odd radix r: X[k] and X[r - k] are x[0] + sum_n cos(a) (x[n] + x[r - n])
// -+ i sum_n sin(a) (x[n] - x[r - n]), with a = 2 pi k n / r and n from 1 to r / 2.
KERNEL_FUNCTION void run_generic_butterfly(FftPlan fft, Workgroup group, bool is_inverse,
                                           int offset, int span) {
    const int pair_count = fft.generic_radix / 2;
    const Pair first = load_generic_input(fft, group, is_inverse, offset, span, 0);
    Pair sums[MAX_GENERIC_PAIR_COUNT], differences[MAX_GENERIC_PAIR_COUNT];
    Pair total = first;
    for (int n = 0; n < pair_count; n++) {
        const Pair low = load_generic_input(fft, group, is_inverse, offset, span, n + 1);
        const Pair high =
            load_generic_input(fft, group, is_inverse, offset, span, fft.generic_radix - 1 - n);
        sums[n] = add_complex(low, high);
        differences[n] = subtract_complex(low, high);
        total = add_complex(total, sums[n]);
    }
    store_generic_output(fft, group, is_inverse, offset, span, 0, total);
    for (int k = 0; k < pair_count; k++) {
        Pair cosine = first, sine = {splat(0.0f), splat(0.0f)};
        for (int n = 0; n < pair_count; n++) {
            const Pair root = splat_pair(fft.table, fft.length + k * pair_count + n);
            cosine = add_complex(cosine, (Pair){sums[n].re * root.re, sums[n].im * root.re});
            sine =
                add_complex(sine, (Pair){differences[n].re * root.im, differences[n].im * root.im});
        }
        store_generic_output(fft, group, is_inverse, offset, span, k + 1,
                             subtract_times_i(cosine, sine));
        store_generic_output(fft, group, is_inverse, offset, span, fft.generic_radix - 1 - k,
                             add_times_i(cosine, sine));
    }
}

KERNEL_FUNCTION void run_generic_stage(FftPlan fft, Workgroup group, bool is_inverse) {
    if (LANES > 1 && fft.generic_radix > 1) { // a GPU has no such stage, and need not compile it
        const int span = fft.length / fft.generic_radix;
        for (int offset = group.invocation_index; offset < span; offset += WORKGROUP_SIZE)
            run_generic_butterfly(fft, group, is_inverse, offset, span);
        workgroup_barrier();
    }
}
