// The layout of the spectrum between the passes of the Poisson solve.
#pragma once

#include "solvers/fft/axis.kernel.h"
#include "solvers/fft/poisson_kernels.h"

KERNEL_FUNCTION int get_spectrum_index(SpectrumShape shape, int column_group, int j) {
    const int interleaved_group = column_group >> shape.interleave_shift;
    return ((interleaved_group * shape.height + j - interleaved_group) << shape.interleave_shift) +
           column_group;
}

// With an odd row count, the last row shares its transform with the padding row, and would pick up
// its rounding error.
KERNEL_FUNCTION void clear_padding_row(Pairs spectrum, SpectrumShape shape, Workgroup group,
                                       int row_count) {
    if (group.invocation_index == 0)
        store_pair(spectrum, get_spectrum_index(shape, group.index, row_count),
                   (Pair){splat(0.0f), splat(0.0f)});
}
