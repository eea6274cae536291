// The stages of radix 2, 3, 4, 5 and 8.
#pragma once

#include "solvers/fft/elements.kernel.h"

typedef struct Dft4 {
    Pair a, b, c, d;
} Dft4;

KERNEL_FUNCTION Dft4 compute_dft4(Pair a, Pair b, Pair c, Pair d) {
    const Pair even_sum = add_complex(a, c), even_difference = subtract_complex(a, c);
    const Pair odd_sum = add_complex(b, d), odd_difference = subtract_complex(b, d);
    return (Dft4){add_complex(even_sum, odd_sum), subtract_times_i(even_difference, odd_difference),
                  subtract_complex(even_sum, odd_sum),
                  add_times_i(even_difference, odd_difference)};
}

// Transforms `radix` elements with stride `span` from `first`. Twiddle k is table entry twiddle + k
// * span. Odd radices come first, so the padding is the same in all butterflies of a stage.
KERNEL_FUNCTION void run_butterfly(FftPlan fft, Workgroup group, int radix, bool is_inverse,
                                   int first, int span, int twiddle) {
    const int slot = get_element_slot(fft, first);
    Pair x[8];
    UNROLLED
    for (int k = 0; k < 8; k++) {
        if (k < radix) {
            x[k] = swap_parts_if(is_inverse,
                                 load_shared_pair(group, slot + get_element_slot(fft, k * span)));
            if (is_inverse && k > 0 && span > 1)
                x[k] = multiply_complex(x[k], splat_pair(fft.table, twiddle + k * span));
        }
    }

    if (radix == 2) {
        const Pair difference = subtract_complex(x[0], x[1]);
        x[0] = add_complex(x[0], x[1]);
        x[1] = difference;
    } else if (radix == 3) {
        const Pair sum = add_complex(x[1], x[2]),
                   sine = scale_complex(subtract_complex(x[1], x[2]), 0.86602540f);
        const Pair cosine = subtract_complex(x[0], scale_complex(sum, 0.5f));
        x[0] = add_complex(x[0], sum);
        x[1] = subtract_times_i(cosine, sine);
        x[2] = add_times_i(cosine, sine);
    } else if (radix == 4) {
        const Dft4 y = compute_dft4(x[0], x[1], x[2], x[3]);
        x[0] = y.a;
        x[1] = y.b;
        x[2] = y.c;
        x[3] = y.d;
    } else if (radix == 5) {
        const Pair sum_1 = add_complex(x[1], x[4]), difference_1 = subtract_complex(x[1], x[4]);
        const Pair sum_2 = add_complex(x[2], x[3]), difference_2 = subtract_complex(x[2], x[3]);
        const Pair cosine_1 =
            add_complex(x[0], subtract_complex(scale_complex(sum_1, 0.30901699f),
                                               scale_complex(sum_2, 0.80901699f)));
        const Pair cosine_2 =
            add_complex(x[0], subtract_complex(scale_complex(sum_2, 0.30901699f),
                                               scale_complex(sum_1, 0.80901699f)));
        const Pair sine_1 = add_complex(scale_complex(difference_1, 0.95105652f),
                                        scale_complex(difference_2, 0.58778525f));
        const Pair sine_2 = subtract_complex(scale_complex(difference_1, 0.58778525f),
                                             scale_complex(difference_2, 0.95105652f));
        x[0] = add_complex(x[0], add_complex(sum_1, sum_2));
        x[1] = subtract_times_i(cosine_1, sine_1);
        x[2] = subtract_times_i(cosine_2, sine_2);
        x[3] = add_times_i(cosine_2, sine_2);
        x[4] = add_times_i(cosine_1, sine_1);
    } else {
        const Dft4 even = compute_dft4(x[0], x[2], x[4], x[6]);
        const Dft4 odd = compute_dft4(x[1], x[3], x[5], x[7]);
        // Times exp(-i pi / 4).
        const Pair b = scale_complex(subtract_times_i(odd.b, odd.b), 0.70710678f);
        const Pair d = scale_complex(subtract_times_i(odd.d, odd.d), 0.70710678f);
        x[0] = add_complex(even.a, odd.a);
        x[1] = add_complex(even.b, b);
        x[2] = subtract_times_i(even.c, odd.c);
        x[3] = subtract_times_i(even.d, d);
        x[4] = subtract_complex(even.a, odd.a);
        x[5] = subtract_complex(even.b, b);
        x[6] = add_times_i(even.c, odd.c);
        x[7] = add_times_i(even.d, d);
    }

    UNROLLED
    for (int k = 0; k < 8; k++) {
        if (k < radix) {
            if (!is_inverse && k > 0 && span > 1)
                x[k] = multiply_complex(x[k], splat_pair(fft.table, twiddle + k * span));
            store_shared_pair(group, slot + get_element_slot(fft, k * span),
                              swap_parts_if(is_inverse, x[k]));
        }
    }
}

// One stage over blocks of radix * span elements.
KERNEL_FUNCTION void run_butterflies(FftPlan fft, Workgroup group, int radix, bool is_inverse,
                                     int span) {
    const int twiddles = fft.length - radix * span - span;
    int block = 0, offset = 0;
    for (int item = group.invocation_index; item * radix < fft.length; item += WORKGROUP_SIZE) {
        if (WORKGROUP_SIZE > 1) { // a single invocation increments instead
            const float inverse_span = 1.0f / to_float(span); // integer division is slow
            block = to_int((to_float(item) + 0.5f) * inverse_span);
            offset = item - block * span;
        }
        run_butterfly(fft, group, radix, is_inverse, block * span * radix + offset, span,
                      twiddles + offset);
        offset++;
        if (offset == span) {
            offset = 0;
            block++;
        }
    }
}

KERNEL_FUNCTION void run_fixed_stage(FftPlan fft, Workgroup group, int radix, bool is_inverse,
                                     int span) {
    if (radix == 8 && span == 1)
        run_butterflies(fft, group, 8, is_inverse, 1);
    else if (radix == 8)
        run_butterflies(fft, group, 8, is_inverse, span);
    else if (radix == 4)
        run_butterflies(fft, group, 4, is_inverse, span);
    else if (radix == 2)
        run_butterflies(fft, group, 2, is_inverse, span);
    else if (radix == 3)
        run_butterflies(fft, group, 3, is_inverse, span);
    else
        run_butterflies(fft, group, 5, is_inverse, span);
    workgroup_barrier();
}
