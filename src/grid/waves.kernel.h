#pragma once

#include "grid/arithmetic.kernel.h"
#include "grid/waves_kernels.h"

KERNEL_FUNCTION Pair load_wave(Waves waves, int wave_index, Index2 idx) {
    const int column = wave_index * waves.stride + idx.i;
    const int row = wave_index * waves.stride + 2 * waves.padded_width + 2 * idx.j;
    return multiply_complex(
        (Pair){load(waves.table, column), load(waves.table, column + waves.padded_width)},
        (Pair){splat(load_float(waves.table, row)), splat(load_float(waves.table, row + 1))});
}
