// The stencil matrix and the level shapes, shared by the multigrid kernels and the kernels that
// assemble a system.
#pragma once

#include "device/launch.h"
#include "solvers/pcg/scalars_kernels.h"

// (A x)[c] = sum over faces of weight (x[c] - x[neighbour]) + diagonal[c] x[c]
// Channels of a matrix. MATRIX_X is the weight of each cell's low-x face.
enum { MATRIX_DIAGONAL, MATRIX_X, MATRIX_Y, MATRIX_Z };

typedef struct LevelAxis {
    int cells;
    int shift;        // 1 if the next level is coarsened along this axis, otherwise 0
    float last_width; // width of the last cell, as a fraction of a full cell
} LevelAxis;

// Cell (i, j, k) is in row j + k (y.cells + 1).
typedef struct LevelShape {
    LevelAxis x, y, z;
    int row_count, face_row_count; // up to the last row of cells, and of faces
    int span; // invocations that a workgroup assigns to one row: a power of two
    float omega_small, omega_large; // Chebyshev weights of the two Jacobi sweeps
} LevelShape;

enum { LEVEL_AXIS_WORDS = 3 };

typedef struct MatrixForm {
    SpecConstant periodic_axes, is_3d, has_diagonal;
} MatrixForm;

typedef struct LevelMatrix {
    FieldIn weights;
    MatrixForm form;
    LevelShape shape;
} LevelMatrix;
