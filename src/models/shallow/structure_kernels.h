#pragma once

#include "models/shallow/face_list_kernels.h"
#include "models/shallow/subgrid_kernels.h"

// What the structures need to find the water level. The elevations in their tables are relative to
// the datum at creation, and a restored checkpoint may have another.
typedef struct StructureTerrain {
    FieldIn ground;
    float elevation_shift; // m: added to the elevations in the tables
} StructureTerrain;

// The words of a levee's face. The width is the length of levee per unit width of the face, and the
// efficiency the weir coefficient over that of critical flow. LEVEE_IS_LIMITED passes from the
// first kernel of a step to the second.
enum {
    LEVEE_COLUMN,
    LEVEE_ROW,
    LEVEE_AXIS,
    LEVEE_CREST,
    LEVEE_WIDTH,
    LEVEE_EFFICIENCY,
    LEVEE_TANGENT_ALONG, // the levee's unit tangent, along the face's normal and across it
    LEVEE_TANGENT_ACROSS,
    LEVEE_IS_LIMITED,
    LEVEE_WORDS
};

typedef struct LimitLeveeFlow {
    StructureTerrain terrain;
    FieldOut water, intermediate;
    ArrayOut faces;
    Subgrid subgrid;
    int face_count;
    float dt_over_spacing[2];
    float loss_fraction; // of the step: as much as the preceding kick had
    float gravity;
    int zero;
} LimitLeveeFlow;

// The words of one end of a culvert. Its footprint is a range of the table of cells, and starts
// with the cell of the end itself.
enum { END_FIRST_CELL, END_CELL_COUNT, END_HAS_INVERT, END_INVERT, END_WORDS };

// The words of a culvert, after those of its inlet and its outlet. With the barrel's height D:
enum {
    CULVERT_HAS_FLAP_GATE = 8,
    CULVERT_HEIGHT,
    CULVERT_ASPECT, // a box's width / D, or 0 for a pipe
    CULVERT_LENGTH,
    CULVERT_DISCHARGE_SCALE, // A sqrt(g D) / cell area, with the area A of all barrels
    CULVERT_FRICTION,        // 2 g n^2 length / D^(4/3)
    CULVERT_ENTRANCE_LOSS,
    CULVERT_INLET_K, // the four constants of inlet control
    CULVERT_INLET_M,
    CULVERT_INLET_C,
    CULVERT_INLET_Y,
    CULVERT_WORDS
};

// The words of a footprint's cell. The records of one cell of the grid form a linked list, which
// ends with -1, and each has the fraction 1 / length of it. The transfer is the depth to add.
enum {
    FOOTPRINT_COLUMN,
    FOOTPRINT_ROW,
    FOOTPRINT_FRACTION,
    FOOTPRINT_IS_FIRST,
    FOOTPRINT_NEXT,
    FOOTPRINT_TRANSFER,
    FOOTPRINT_WORDS
};

typedef struct ComputeCulvertTransfers {
    StructureTerrain terrain;
    FieldIn water, intermediate;
    ArrayIn culverts;
    ArrayOut cells;
    Meters meters;
    int culvert_count, first_meter;
    float dt;
} ComputeCulvertTransfers;

typedef struct ApplyCulvertTransfers {
    FieldOut water;
    ArrayIn cells;
    int cell_count;
} ApplyCulvertTransfers;

RN_KERNEL(limit_levee_fluxes, LimitLeveeFlow);
RN_KERNEL(limit_levee_velocities, LimitLeveeFlow);
RN_KERNEL(compute_culvert_transfers, ComputeCulvertTransfers);
RN_KERNEL(apply_culvert_transfers, ApplyCulvertTransfers);
