// Mixed-radix fast Fourier transforms in workgroup memory, one in each lane.
//
// The forward transform decimates in frequency and the inverse in time, both in place. The spectrum
// is therefore in digit-reversed order, and is never sorted: the tables that index it are permuted
// instead. The inverse is not normalized.
#pragma once

#include "solvers/fft/fixed_radix.kernel.h"
#include "solvers/fft/generic_radix.kernel.h"

KERNEL_FUNCTION int get_stage_radix(FftPlan fft, int stage) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): a plan has at most 10 stages
    return ((fft.radices >> (RADIX_BITS * stage)) & RADIX_MASK) + 1;
}

KERNEL_PHASE void run_forward_stages(FftPlan fft, Workgroup group) {
    run_generic_stage(fft, group, false);
    int span = fft.length / fft.generic_radix;
    for (int stage = 0; stage < fft.stage_count; stage++) {
        span /= get_stage_radix(fft, stage);
        run_fixed_stage(fft, group, get_stage_radix(fft, stage), false, span);
    }
}

KERNEL_PHASE void run_inverse_stages(FftPlan fft, Workgroup group) {
    int span = 1;
    for (int stage = fft.stage_count - 1; stage >= 0; stage--) {
        run_fixed_stage(fft, group, get_stage_radix(fft, stage), true, span);
        span *= get_stage_radix(fft, stage);
    }
    run_generic_stage(fft, group, true);
}

// Multiplies `count` elements by table entries from `first`, or by their conjugates, and clears
// the elements from there to `end`.
KERNEL_PHASE void multiply_by_table(FftPlan fft, Workgroup group, int first, int count, int end,
                                    bool is_inverse) {
    for (int element = group.invocation_index; element < end; element += WORKGROUP_SIZE) {
        Pair value = {splat(0.0f), splat(0.0f)};
        if (element < count)
            value = multiply_complex(swap_parts_if(is_inverse, load_element(fft, group, element)),
                                     splat_pair(fft.table, first + element));
        store_element(fft, group, element, swap_parts_if(is_inverse, value));
    }
    workgroup_barrier();
}

// Lengths with other factors become a convolution with a chirp (Bluestein 1970), whose output is in
// natural order.
KERNEL_FUNCTION void run_fft(FftPlan fft, Workgroup group, bool is_inverse) {
    const bool uses_bluestein = fft.uses_bluestein != 0;
    if (uses_bluestein)
        multiply_by_table(fft, group, fft.length, fft.point_count, fft.length, is_inverse);
    if (uses_bluestein || !is_inverse)
        run_forward_stages(fft, group);
    if (uses_bluestein)
        multiply_by_table(fft, group, fft.length + fft.point_count, fft.length, fft.length,
                          is_inverse);
    if (uses_bluestein || is_inverse)
        run_inverse_stages(fft, group);
    if (uses_bluestein)
        multiply_by_table(fft, group, fft.length, fft.point_count, fft.point_count, is_inverse);
}
