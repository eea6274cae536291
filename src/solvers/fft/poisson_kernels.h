#pragma once

#include "solvers/fft/axis_kernels.h"

// The rows are real, so each mode pair along x is one complex column of the spectrum. Adjacent
// columns occupy the lanes of a vector, and each such group is contiguous along y.
typedef struct SpectrumShape {
    int height; // rows, with padding
    // 2^this groups are interleaved, so that two rows fill a 32-byte GPU sector.
    SpecConstant interleave_shift;
} SpectrumShape;

// How the solver's rows map to a field.
typedef struct RowForm {
    SpecConstant is_transposed; // they are its columns
    // They have RN_POISSON_FACE boundaries. Their differences satisfy the same equation with
    // Neumann boundaries, so the solver transforms those and sums the result. It needs a CPU.
    SpecConstant has_faces;
} RowForm;

typedef struct TransformRows {
    FieldIn source; // a scalar, or a velocity whose divergence is the source
    RowForm form;
    PairsOut spectrum;
    AxisModes x;
    SpectrumShape shape;
    float weight_x, weight_y;
} TransformRows;

typedef struct SolveColumns {
    PairsOut spectrum;
    ArrayIn eigenvalues_x; // by column; those of the imaginary parts from imaginary_offset
    ArrayIn eigenvalues_y; // by position
    AxisModes y;
    SpectrumShape shape;
    int imaginary_offset;
    SpecConstant is_periodic; // along both axes
    float scale, smoothing;
    float shift; // subtracted from every eigenvalue
} SolveColumns;

typedef struct SolveTridiagonalColumns {
    PairsOut spectrum;
    ArrayIn eigenvalues_x;
    SpectrumShape shape;
    int imaginary_offset, row_count;
    SpecConstant is_periodic;  // along y
    float low, high;           // 2 at a Dirichlet boundary, otherwise 0
    float low_mass, high_mass; // factors on the shift and the source of the end rows
    float shift_gain, shift_offset, source_gain, smoothing;
} SolveTridiagonalColumns;

typedef struct RestorePotentialRows {
    FieldOut potential;
    RowForm form;
    PairsIn spectrum;
    AxisModes x;
    SpectrumShape shape;
} RestorePotentialRows;

RN_KERNEL(transform_rows, TransformRows);
RN_KERNEL(solve_columns, SolveColumns);
RN_KERNEL(solve_tridiagonal_columns, SolveTridiagonalColumns);
RN_KERNEL(restore_potential_rows, RestorePotentialRows);
