// Moves cells into and out of a workgroup's transform, with the permutation and phase factors of
// their axis.
#pragma once

#include "solvers/fft/axis_kernels.h"
#include "solvers/fft/fft.kernel.h"

KERNEL_FUNCTION int get_element_index(AxisModes axis, int i) {
    if (axis.is_bounded == 0)
        return i;
    if ((i & 1) == 0)
        return i >> 1;
    return axis.fft.point_count - 1 - (i >> 1);
}

KERNEL_FUNCTION void store_axis_cell(AxisModes axis, Workgroup group, int i, Pair value) {
    Pair element = value;
    if (axis.has_dirichlet != 0)
        element = multiply_complex(value, splat_pair(axis.phases, axis.pair_count + i));
    store_element(axis.fft, group, get_element_index(axis, i), element);
}

KERNEL_FUNCTION Pair load_axis_cell(AxisModes axis, Workgroup group, int i) {
    const Pair element = load_element(axis.fft, group, get_element_index(axis, i));
    if (axis.has_dirichlet != 0)
        return multiply_conjugate(element, splat_pair(axis.phases, axis.pair_count + i));
    return element;
}

typedef struct ModePair {
    int position, mirror;
} ModePair;

KERNEL_FUNCTION ModePair load_mode_pair(AxisModes axis, int index) {
    const int positions = load_int(axis.positions, index);
    return (ModePair){positions & 0xffff, positions >> 16};
}
