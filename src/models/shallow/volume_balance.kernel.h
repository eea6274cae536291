// Compensated running sums of the volume balance.
#pragma once

#include "models/shallow/boundary_kernels.h"
#include "models/shallow/water.kernel.h"

KERNEL_FUNCTION int get_boundary_word(Field boundary_state, int channel, int row, int column) {
    return get_word_index(get_channel(boundary_state, channel), column, row);
}

// Kahan summation.
KERNEL_FUNCTION void add_compensated(Array sums, int sum_word, int remainder_word, float amount,
                                     int zero) {
    const float total = load_float(sums, sum_word);
    const Real addend = force_rounding(splat(amount + load_float(sums, remainder_word)), zero);
    const Real sum = force_rounding(total + addend, zero);
    store_float(sums, sum_word, first_lane(sum));
    store_float(sums, remainder_word, first_lane(addend - force_rounding(sum - total, zero)));
}

KERNEL_FUNCTION void accumulate_volume(Field boundary_state, int row, int column, float amount,
                                       int zero) {
    add_compensated(boundary_state.data, get_boundary_word(boundary_state, VOLUME_SUM, row, column),
                    get_boundary_word(boundary_state, VOLUME_REMAINDER, row, column), amount, zero);
}
