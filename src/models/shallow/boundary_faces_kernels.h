#pragma once

#include "models/shallow/boundary_kernels.h"

// The words of a face of a listed boundary.
enum {
    FACE_COLUMN,
    FACE_ROW,
    FACE_SIDE, // of that cell
    FACE_METER,
    FACE_LISTED_SIDES, // a mask of the cell's sides whose fluxes the lists write
    FACE_LENGTH,       // m of the boundary that the face stands for; 0 if a solid closes it
    FACE_CELL_LENGTH,  // the sum of those lengths over the boundary's faces at this cell
    FACE_NORMAL_X,     // the boundary's outward unit normal
    FACE_NORMAL_Y,
    FACE_SLOPE, // the component of the friction slope along that normal; 0 for a free outfall
    BOUNDARY_FACE_WORDS
};

// A workgroup's task is a range of one boundary's faces: all of them, if they share a discharge.
// The rows of the rating curves follow the tasks, in the same array.
enum {
    TASK_CONDITION, // the index in the launch's conditions
    TASK_FIRST_FACE,
    TASK_END_FACE,
    TASK_LOWEST_FACE,
    TASK_LENGTH,    // m
    TASK_FIRST_ROW, // the word of the first (level, discharge)
    TASK_ROW_COUNT,
    TASK_WORDS
};

// The state in a face's meter. FACE_OUTSIDE_DEPTH is that of a lake or sea beyond an open face, -1
// for a river outlet, and 0 until the face is classified. Velocities are outward.
enum {
    FACE_VELOCITY = METER_STATE,
    FACE_PENDING_INFLOW,
    FACE_OUTSIDE_DEPTH,
    FACE_OUTSIDE_VELOCITY
};

enum { CONDITIONS_PER_LAUNCH = 32 };

// The sums over a boundary lie this far apart in workgroup memory.
enum { SECTION_SUM_COUNT = 3, SECTION_SUM_PITCH = 272 };

typedef struct BoundaryFaces {
    ArrayIn records;
    Meters meters;
    Span periods[2]; // the cells of each periodic axis; a count of 0 for another
} BoundaryFaces;

typedef struct ApplyBoundaryFaces {
    FieldIn water, ground;
    FieldOut intermediate;
    ArrayIn tasks;
    BoundaryFaces faces;
    Subgrid subgrid;
    SpecConstant roughness_channel;
    int first_task;
    int is_start; // classifies the open faces again
    SideCondition conditions[CONDITIONS_PER_LAUNCH];
    float spacing[2];
    float dt, gravity, squared_manning, minimum_depth;
    int zero;
} ApplyBoundaryFaces;

typedef struct RestoreBoundaryVelocities {
    FieldOut water;
    BoundaryFaces faces;
    int face_count;
} RestoreBoundaryVelocities;

RN_KERNEL(apply_boundary_faces, ApplyBoundaryFaces);
RN_KERNEL(restore_boundary_velocities, RestoreBoundaryVelocities);
