// Dynamic hulls. Lengths are in the unit of the table of bodies unless they are marked.
//
// A hull meets the grid in its footprint: a rectangle with the heading and the horizontal extents
// of its box, whose edges are blurred over two cells. The footprint's weights interpolate the water
// to the hull, and spread the hull's displacement and drag over the water.
#pragma once

#include "bodies/table_kernels.h"
#include "models/shallow/subgrid_kernels.h"
#include "render/picture_kernels.h"

// The words of a footprint.
enum {
    FOOTPRINT_CENTER = 0,       // x and y, in cells
    FOOTPRINT_DIRECTION = 2,    // the cosine and the sine
    FOOTPRINT_HALF_EXTENTS = 4, // at least half a cell
    FOOTPRINT_HEAD = 6,         // m, at a weight of 1
    FOOTPRINT_WORD_COUNT = 7
};

// A hull's state, from BODY_MODEL_STATE. It starts with the footprint that `ground` holds.
enum {
    HULL_DISPLACEMENT = 7,  // the volume of the next footprint
    HULL_MEAN_DISPLACEMENT, // its slowly varying part
    HULL_WEIGHT_AREA,       // the integral of the weights over the open cells
    HULL_SUBMERGED_VOLUME,
    HULL_DRAG_RATE,   // 1/s
    HULL_WATER_LEVEL, // m
    HULL_STATE_WORD_COUNT
};

// The planes of the array of records, each of RECORD_PITCH floats.
enum {
    // The host writes these.
    RECORD_IS_BOX,
    RECORD_HALF_EXTENTS,   // of the box around the shape
    RECORD_BOX_CENTER = 4, // local, from the body's position
    RECORD_MIN_DRAG_RATE = 7,
    RECORD_DRAG_COEFFICIENT,
    RECORD_IS_HEAVE_LOCKED,
    RECORD_THRUST,
    RECORD_RUDDER,
    RECORD_ROW_COUNT, // its range of the array of rows, which is empty unless it is dynamic
    RECORD_FIRST_ROW,
    RECORD_PARAMETER_COUNT,

    // locate_footprints writes these.
    RECORD_FOOTPRINT = 14,
    RECORD_TRUE_EXTENTS = 21, // without their lower limit
    RECORD_ARM = 23,          // x and y from the body's position to the center
    RECORD_DRAG = 25,         // m/s, at a weight of 1
    RECORD_DRAG_RATE,
    RECORD_CELLS,            // as in CellBox, which may exceed the grid
    RECORD_DIRTY_CELLS = 31, // the same, with those of the previous footprint

    // compute_hull_loads writes the height of the center of buoyancy over the body's position.
    RECORD_DRAG_HEIGHT = 35,
    RECORD_PLANE_COUNT
};
enum { RECORD_PITCH = 1040 };

// The planes of the array of rows, which has an item for each row of cells that a footprint can
// have. These are sums over the row, with the weight K, the depth h and the arm x from the body's
// position.
enum {
    SUM_WEIGHT,        // K
    SUM_TOTAL_DEPTH,   // K (h + displacement)
    SUM_FIT_WEIGHT,    // K h, and its products with x and x^2
    SUM_FIT_LEVEL = 5, // K h level, and its product with x
    SUM_INFLOW = 7,    // h (u - body velocity) . grad K
    SUM_SLIP,          // K (u - body velocity) on the x faces and the y faces
    // Over the x faces: the drag c, c u, and the head times the level's gradient.
    SUM_X_FACES = 10,
    // The same over the y faces, then their products with x, and then c x^2.
    SUM_Y_FACES = 13,
    SUM_COUNT = 20,
    ROW_HULL = 20, // its index, which the host writes
    HULL_ROW_PLANE_COUNT
};

enum { FOOTPRINT_ROWS_PER_LINE = 32 }; // the width of their launch

// A workgroup covers one band of rows, from row -1.
enum { HULL_BAND_HEIGHT = 8, BAND_MASK_COUNT = 64 };

typedef struct HullGrid {
    int cells[2];
    int is_periodic[2];
    int is_wall[4];
    float spacing[2];
    float inverse_unit;       // 1/m
    float minimum_depth;      // m
    int displacement_channel; // of `ground`: the part of HEAD that is due to dynamic hulls
    Barriers barriers;
} HullGrid;

typedef struct LocateFootprints {
    ArrayOut table, records;
    HullGrid grid;
    int hull_count;
    int loads_state;  // takes the stored footprints instead of those of the poses
    int stores_state; // for rasterize_hulls
} LocateFootprints;

typedef struct RasterizeHulls {
    FieldOut ground;
    ArrayOut flags;
    ArrayIn records;
    HullGrid grid;
    Blocks blocks;
    int hull_count;
    int updates_head;      // if 0, HEAD already includes the displacement
    float inverse_gravity; // s2/m
} RasterizeHulls;

typedef struct SubtractDisplacement {
    FieldOut water;
    FieldIn ground;
    Subgrid subgrid;
    int displacement_channel;
} SubtractDisplacement;

typedef struct SumFootprintRows {
    FieldIn water, ground;
    ArrayIn flags, table, records;
    ArrayOut rows;
    HullGrid grid;
    int row_count, row_pitch;
    float inverse_gravity; // s2/m
    float dt;
} SumFootprintRows;

// What compute_hull_loads does with its results.
enum {
    HULL_LOADS_STEP,       // stores BODY_LOAD and BODY_DRAG, and advances the state
    HULL_LOADS_INITIALIZE, // sets the state to that of a hull at rest
    HULL_LOADS_REPORT      // stores them in RnModel.loads
};

// Words of a hull in RnModel.loads.
enum { REPORT_TORQUE_Z = 3, REPORT_LEVEL = 4, REPORT_TORQUE_X = 6, REPORT_WORD_COUNT = 8 };

typedef struct ComputeHullLoads {
    ArrayOut table, records, loads;
    ArrayIn rows;
    HullGrid grid;
    int hull_count, row_pitch;
    int mode;
    float gravity, dt;
    float force_unit; // N
} ComputeHullLoads;

typedef struct ApplyHullDrag {
    FieldOut water, scratch;
    FieldIn ground;
    ArrayOut flags;
    ArrayIn table, records;
    HullGrid grid;
    Blocks blocks;
    int hull_count;
    float dt;
} ApplyHullDrag;

typedef struct DrawHulls {
    Canvas canvas;
    FieldIn water, ground;
    ArrayIn table, records;
    HullGrid grid;
    int hull_count, width, row_count;
    float inverse_attenuation_depth; // 1/m
    float brightness;
} DrawHulls;

RN_KERNEL(locate_footprints, LocateFootprints);
RN_KERNEL(rasterize_hulls, RasterizeHulls);
RN_KERNEL(subtract_displacement, SubtractDisplacement);
RN_KERNEL(sum_footprint_rows, SumFootprintRows);
RN_KERNEL(compute_hull_loads, ComputeHullLoads);
RN_KERNEL(apply_hull_drag, ApplyHullDrag);
RN_KERNEL(draw_hulls, DrawHulls);
