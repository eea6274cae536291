// The small levels of a hierarchy, in 2D or 3D. One workgroup runs their whole V-cycle.
#pragma once

#include "solvers/multigrid/matrix_kernels.h"

// The cells of all small levels are numbered consecutively, with x fastest. Each level starts a new
// block of SMALL_BLOCK_CELLS. Block 0 has no level: its cells hold zeros, and are the neighbours
// beyond a boundary.
typedef struct SmallLevel {
    LevelAxis axes[3];
    int first_cell, end_cell;
    float omega_small, omega_large;
} SmallLevel;

enum { MAX_SMALL_LEVELS = 15, SMALL_LEVEL_WORDS = 13, SMALL_BLOCK_CELLS = 32 };

// A table holds each SmallLevel, and then these channels of each block.
enum {
    SMALL_WEIGHTS, // of the six faces: low x, high x, low y, ...
    SMALL_DIAGONAL = 6,
    SMALL_INVERSE_DIAGONAL, // 1 / the diagonal entry, or 0 in an inactive cell
    SMALL_NEIGHBOURS,       // for each axis, low + (high << 16)
    SMALL_PARENT = 11,
    SMALL_SOURCE,      // the first child; on the first level, the cell's word in a dense field
    SMALL_CHILD_STEPS, // to the second child along each axis, or 0: x + (y << 1) + (z << 16)
    SMALL_CHANNEL_COUNT
};

enum { SMALL_HEADER_WORDS = 224 };

typedef struct BuildSmallLevels {
    ArrayOut table, scalars;
    FieldIn matrix; // of the first small level
    MatrixForm form;
    int vector_pitch; // of that level's rhs and x
    int level_count;
    SmallLevel levels[MAX_SMALL_LEVELS];
} BuildSmallLevels;

typedef struct CycleSmallLevels {
    ArrayIn table, scalars;
    ArrayOut all_rhs; // for each cell
    FieldIn rhs;
    FieldOut x;
    MatrixForm form;
    int level_count;
    int cell_count; // workgroup memory holds two iterates of this many
} CycleSmallLevels;

RN_KERNEL(build_small_levels, BuildSmallLevels);
RN_KERNEL(cycle_small_levels, CycleSmallLevels);
