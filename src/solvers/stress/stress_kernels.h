// The matrix of an implicit viscous step on a staggered grid, and the kernels of its solver.
//
// u . A u = sum over faces of diagonal u^2
//         + sum over cells of (sum over axes of normal (du/dx)^2) + bulk (div u)^2
//         + sum over edges of shear (du/dy + dv/dx)^2
#pragma once

#include "grid/grid3_kernels.h"
#include "grid/reduction_kernels.h"

// Channels of a matrix; most are the first of three. An edge's channel is the axis along it, and
// its weight must be zero on the domain's boundary.
enum {
    STRESS_DIAGONAL = 0, // the inertia plus the drag of boundaries
    STRESS_NORMAL = 3,
    STRESS_BULK = 6,
    STRESS_SHEAR = 7,
    // The solver computes these two.
    STRESS_INVERSE = 10, // of the smoother's diagonal; zero unless the face is an unknown
    STRESS_ACTIVE = 13,  // positive if a low face of the cell is part of the system
    // Only the finest level has it. A face without inertia keeps its initial value.
    STRESS_INERTIA = 14,
    STRESS_MATRIX_CHANNEL_COUNT = 17
};

// The first channels of a level's vectors. Only the finest level has those from the solution on.
enum {
    STRESS_RHS = 0,
    STRESS_SCRATCH = 3,
    STRESS_SOLUTION = 6,
    STRESS_CORRECTION = 9,
    STRESS_DIRECTION = 12,
    STRESS_APPLIED_DIRECTION = 15,
    STRESS_VECTOR_CHANNEL_COUNT = 18
};

// Coarse levels have no fixed faces. They get a drag instead: the face's diagonal entry, which is
// about this fraction of its row's l1 norm.
static const float FIXED_FACE_DRAG = 0.3f;

typedef struct StressLevel {
    Grid3 grid;
    FieldIn matrix, activity; // see is_stored_vector_active
    FieldOut vectors;
    int correction; // the first channel of the V-cycle's result
} StressLevel;

typedef struct PrepareStressLevel {
    Grid3 grid;
    FieldOut matrix, activity, vectors;
    int is_finest, is_explicit;
} PrepareStressLevel;

enum { SWEEP_RELAX, SWEEP_RESIDUAL, SWEEP_PRODUCT };

// Stores x + omega inverse (rhs - A x), rhs - A x, or A x, where x is `source`.
typedef struct SweepStressLevel {
    StressLevel level;
    ArrayIn scalars;
    int is_iteration; // if so, it does nothing once the solve has ended
    int mode, source, target;
    float omega;
} SweepStressLevel;

typedef struct StressGrids {
    Grid3 fine, coarse;
    int shifts[3]; // 1 along each axis that is coarsened, otherwise 0
} StressGrids;

typedef struct CoarsenStressMatrix {
    StressGrids grids;
    FieldIn fine;
    FieldOut coarse;
} CoarsenStressMatrix;

// Between the vectors of two levels. `matrix`, `activity` and `to` are those of the level that is
// written.
typedef struct TransferStress {
    StressGrids grids;
    ArrayIn scalars;
    FieldIn matrix, activity, from;
    FieldOut to;
    int correction; // the fine level's
    float omega;    // of the coarse level's first sweep
} TransferStress;

typedef struct ReduceStress {
    StressLevel level;
    Partials partials;
    float omega, min_speed;
} ReduceStress;

typedef struct UpdateStress {
    StressLevel level;
    ArrayIn scalars;
    float omega;
} UpdateStress;

RN_KERNEL(prepare_stress_level, PrepareStressLevel);
RN_KERNEL(sweep_stress_level, SweepStressLevel);
RN_KERNEL(coarsen_stress_matrix, CoarsenStressMatrix);
RN_KERNEL(restrict_stress, TransferStress);
RN_KERNEL(prolong_stress, TransferStress);
RN_KERNEL(start_stress, ReduceStress);
RN_KERNEL(measure_stress, ReduceStress);
RN_KERNEL(update_stress, UpdateStress);
