#pragma once

#include "models/shallow/face_list_kernels.h"
#include "models/shallow/subgrid_kernels.h"

// The values of RnBoundaryType, and the open edge along NODATA.
enum {
    BOUNDARY_WALL,
    BOUNDARY_PERIODIC,
    BOUNDARY_SLIP,
    BOUNDARY_OPEN,
    BOUNDARY_LEVEL,
    BOUNDARY_DISCHARGE,
    BOUNDARY_NORMAL_DEPTH = 8,
    BOUNDARY_RATING_CURVE,
    BOUNDARY_OPEN_NODATA
};

enum { GHOST_LAYER_COUNT = 3 };

// Channels of `boundary_state`, which has one row for each side and a last row for the volumes of
// the sources. Volumes are compensated sums. PENDING_INFLOW is inflow below the last place of the
// depth, deferred to the next step. An open side has none, and uses that channel for the bed change
// per cell outwards, where the bed falls. At a river outlet OUTSIDE_DEPTH is 0 and OUTSIDE_SPEED is
// the last wave speed.
enum {
    OUTSIDE_DEPTH,
    OUTSIDE_SPEED,
    VOLUME_SUM,
    VOLUME_REMAINDER,
    PENDING_INFLOW,
    BOUNDARY_CHANNEL_COUNT
};
enum { BED_CHANGE = PENDING_INFLOW };
enum { SOURCE_ROW = 4 };

typedef struct SideCondition {
    int type;
    float value,
        remainder; // a level as a sum of two floats, or a discharge (of a side: / face length)
} SideCondition;

// A boundary condition applies at the first cell with data in each line of cells that meets the
// side. `flags` holds one word for each line: the count of NODATA cells before that cell, times
// LINE_OFFSET_UNIT, plus the count of ghost cells, which is 0 if the line is closed.
enum { LINE_OFFSET_UNIT = 8, LINE_GHOST_MASK = 3 };

// Cells [first, first + count) of an axis.
typedef struct Span {
    int first, count;
} Span;

// The two sides of an axis. Workgroup 0 handles the low side, and workgroup 1 the high side.
typedef struct SidePair {
    SpecConstant axis;
    SpecConstant is_periodic_along; // the other axis is periodic
    int line_origin, line_pitch;    // of the line words in `flags`, by RnSide
    int cell_count, line_count;     // of the domain, along the axis and along the sides
    Span data, data_along;          // bounding box of the cells with data
    SideCondition low, high;
} SidePair;

typedef struct FillShallowGhosts {
    FieldOut water, ground, tracers, boundary_state;
    Subgrid subgrid;
    ArrayOut flags;
    Blocks blocks;
    SidePair sides;
    SpecConstant has_tracers;
    int has_friction;
    float gravity;
    int zero;
} FillShallowGhosts;

typedef struct AccumulateBoundaryFluxes {
    FieldIn water;
    FieldOut intermediate, boundary_state;
    ArrayIn flags;
    Meters meters;
    SidePair sides;
    int first_meter[2]; // of the low and the high side; -1 if its ghost cells pass no water
    float dt_over_spacing;
    int zero;
} AccumulateBoundaryFluxes;

typedef struct ClearBorderGhosts {
    FieldOut water, flood_maps, tracers;
    ArrayIn flags;
    SidePair sides;
    SpecConstant has_tracers;
    float arrival_depth;
} ClearBorderGhosts;

typedef struct ClassifyOpenSides {
    FieldIn water, ground;
    FieldOut boundary_state;
    ArrayIn flags;
    SidePair sides;
    int is_start;   // records the current boundary water as the outside state
    int fit_length; // cells over which the slope is measured
    float gravity;
    float spacing;
    int roughness_channel; // of `ground`, or 0 for a uniform `squared_manning`
    float squared_manning;
} ClassifyOpenSides;

RN_KERNEL(fill_shallow_ghosts, FillShallowGhosts);
RN_KERNEL(accumulate_boundary_fluxes, AccumulateBoundaryFluxes);
RN_KERNEL(clear_border_ghosts, ClearBorderGhosts);
RN_KERNEL(classify_open_sides, ClassifyOpenSides);
