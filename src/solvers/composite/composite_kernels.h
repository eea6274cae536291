// The composite (two-resolution) finest level, shared by the multigrid kernels and the kernels that
// assemble a system.
//
// Each cell of the next level is either one coarse unknown or eight fine children. A field is a
// sparse field of the coarse grid, with a channel for each quantity of the coarse unknowns. The
// children are in the same array, with eight channels for each quantity and their own planes of the
// table, as they are stored in fewer blocks. So no pass shuffles lanes, and a vector without
// children reads none. Blocks that are not stored read as zeros.
#pragma once

#include "solvers/multigrid/levels_kernels.h"
#include "solvers/pcg/pcg_kernels.h"

// Slot x + 2 y + 4 z is a child, and the last slot is the coarse cell.
enum { CHILD_COUNT = 8, COARSE_SLOT = 8, GROUP_SLOT_COUNT = 9 };

// The caller assembles the children's weights, which are zero on the domain boundary and on the
// faces of coarse unknowns, and a positive diagonal for every unknown. prepare_composite computes
// the coarse weights and these channels.
// Only the coarse slot has COMPOSITE_FLAGS.
enum {
    COMPOSITE_INVERSE_DIAGONAL = 4,
    COMPOSITE_QUANTITY_COUNT,
    COMPOSITE_FLAGS = COMPOSITE_QUANTITY_COUNT
};

// A coarse unknown has the bit COMPOSITE_FINE_NEIGHBOUR << side for each of its T-junctions.
enum {
    COMPOSITE_HAS_CHILDREN = 1,
    COMPOSITE_IS_COARSE = 2,
    COMPOSITE_HAS_COARSE_NEIGHBOUR = 4,
    COMPOSITE_FINE_NEIGHBOUR = 8,
    COMPOSITE_IS_UNIFORM = 512 // all its children have the same diagonal term and face weights
};

// A coarse face has one velocity, whose pressure gradient is the difference of the mean pressures
// on its two sides over their distance (Ando and Batty 2020). Its weight is area^2 / dual volume,
// relative to a fine face.
static const float COARSE_FACE_WEIGHT = 2.0f, JUNCTION_FACE_WEIGHT = 2.6666667f;

typedef struct PrepareComposite {
    FieldOut matrix, coarse;
    LevelShape fine, shape;
    float scale[3]; // the weight of a fully open fine face
    int has_coarse_cells;
} PrepareComposite;

// The passes of PCG. Those that write r also make the V-cycle's first sweep, into x_scratch.
typedef struct StartComposite {
    Partials partials;
    LevelMatrix matrix;
    FieldOut solution, residual, x_scratch;
} StartComposite;

typedef struct MeasureComposite {
    Partials partials;
    LevelMatrix matrix;
    FieldIn residual, preconditioned;
    FieldOut applied; // A z
} MeasureComposite;

// The quantities of `direction`.
enum { COMPOSITE_DIRECTION, COMPOSITE_APPLIED_DIRECTION, COMPOSITE_DIRECTION_COUNT };

typedef struct UpdateComposite {
    ArrayOut scalars;
    LevelMatrix matrix;
    FieldIn preconditioned;
    FieldOut direction, solution, residual;
    FieldOut x_scratch; // holds A z before
} UpdateComposite;

// In these kernels the finest matrix has the shape of the coarse cells.
RN_KERNEL(prepare_composite, PrepareComposite);
RN_KERNEL(smooth_composite, SmoothLevel);
RN_KERNEL(restrict_composite, RestrictLevel);
RN_KERNEL(prolong_composite, ProlongLevel);
RN_KERNEL(start_composite, StartComposite);
RN_KERNEL(measure_composite, MeasureComposite);
RN_KERNEL(update_composite, UpdateComposite);
