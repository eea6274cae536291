// Bodies as unknowns of a pressure solve (Batty, Bertails and Bridson 2007).
//
// The solve is for a potential x, in m/s, whose difference across one unit of length is a change of
// the fluid's velocity. A body receives the impulse J x, and its velocity v gives the cells the net
// outflow J^T v. J has one row for each cell on the body's surface. Its weights are the vector area
// of the surface in that cell, which points into the body, and the moment of that area. With W as
// BODY_RESPONSE, the matrix of the solve gains the term J^T W J.
#pragma once

#include "bodies/table_kernels.h"

// The array of rows has blocks of ROW_BLOCK_SIZE rows, each with these planes, so that a small
// body's rows are contiguous. A body owns BODY_ROW_CAPACITY rows from BODY_FIRST_ROW. A cell has a
// row in at most two bodies, and the first of them updates its residual. D is the diagonal of the
// term if the solver's matrix includes that, and otherwise zero.
enum {
    ROW_UNKNOWN,              // an integer: the cell's word in a solver's vector, from the origin
    ROW_WEIGHTS,              // generalized
    ROW_DIAGONAL = 7,         // D, in the row of the cell's first body
    ROW_SCALED_VECTOR,        // D z
    ROW_SCALED_DIRECTION,     // D p
    ROW_PARTNER,              // an integer: the cell's second body, or ROW_*
    ROW_PARTNER_WEIGHTS,      // of the second body
    ROW_MATRIX_DIAGONAL = 17, // the matrix's element without D
    ROW_PLANE_COUNT
};
enum { ROW_BLOCK_SIZE = 16 };
constexpr int ROW_NO_PARTNER = -1;
constexpr int ROW_IS_SECOND = -2;

typedef struct CouplingRows {
    ArrayOut values;
    int capacity;
} CouplingRows;

// An extended velocity is a generalized one, followed by its product with BODY_CLOSURE.
enum { EXTENDED_COUNT = 7 };

// measure_coupling also sums z . D z.
enum { MEASURED_SUM_COUNT = 8 };

// A body's words from BODY_COUPLING on.
enum {
    BODY_ROW_COUNT = 208, // an integer
    // Generalized: it is added to the weights of each row. It stands for the part of the surface
    // that has no row, such as a patch in contact with a wall, which so takes the mean pressure.
    BODY_CLOSURE,
    BODY_PRECONDITIONED = 215,   // extended: W J z
    BODY_DIRECTION = 222,        // extended: W J p of the previous iteration
    BODY_PRESSURE_IMPULSE = 229, // generalized: J x of the last solve
};

// The sums over a workgroup of rows.kernel.h use this many virtual lanes on a CPU.
enum { CPU_SUM_LANES = 16 };

typedef struct CoupledBodies {
    ArrayOut table;
    CouplingRows rows;
    int count, workgroup_count;
    float cell_volume; // by which the weights have been divided
} CoupledBodies;

typedef struct MeasureCoupling {
    CoupledBodies bodies;
    ArrayIn preconditioned;
    int origin;
    Partials partials;
} MeasureCoupling;

typedef struct UpdateCoupling {
    CoupledBodies bodies;
    ArrayIn scalars;
    ArrayOut residual;
    int origin;
} UpdateCoupling;

typedef struct AddBodyOutflow {
    CoupledBodies bodies;
    ArrayOut rhs;
    int origin;
    float velocity_scale, drift_scale;
} AddBodyOutflow;

// The vectors and the matrix have their cells in the same order, in pages of different pitches.
typedef struct ChangeMatrixDiagonal {
    CoupledBodies bodies;
    ArrayOut matrix;
    int vector_page_offset, vector_pitch; // the first page is this far from a vector's origin
    int matrix_page_origin, matrix_pitch;
    int is_removed;
} ChangeMatrixDiagonal;

typedef struct ApplyBodyPressure {
    CoupledBodies bodies;
    ArrayIn solution;
    int origin;
    float inverse_unit, dt;
} ApplyBodyPressure;

RN_KERNEL(measure_coupling, MeasureCoupling);
RN_KERNEL(update_coupling, UpdateCoupling);
RN_KERNEL(add_body_outflow, AddBodyOutflow);
RN_KERNEL(change_matrix_diagonal, ChangeMatrixDiagonal);
RN_KERNEL(apply_body_pressure, ApplyBodyPressure);
