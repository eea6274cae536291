// The kernel arguments that diagonalize the second difference along one axis.
//
// On a non-periodic axis the modes are cosines or sines, which one FFT of the same length gives
// (Makhoul 1980). The cells are permuted, the even ones ascending and then the odd ones descending,
// and each element of the spectrum V of a real sequence then holds two coefficients:
//     exp(-i pi k / 2n) V[k] = C[k] - i C[n - k].
#pragma once

#include "solvers/fft/fft_kernels.h"

typedef struct AxisModes {
    FftPlan fft;
    // A mode pair is a wavenumber k and its mirror n - k. Each word holds their two output
    // positions, 16 bits each.
    ArrayIn positions;
    PairsIn phases; // exp(-i pi k / 2n) for each pair, then a factor for each cell
    int pair_count;
    SpecConstant is_bounded;    // not periodic
    SpecConstant has_dirichlet; // so the cells' factors are not 1
    int packs_nyquist;          // the first pair is k = 0 and n / 2, which are their own mirrors
} AxisModes;
