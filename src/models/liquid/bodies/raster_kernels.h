// Rasterization of all solids and drains, if any solid is dynamic. The drains' indices follow the
// solids'.
#pragma once

#include "bodies/table_kernels.h"
#include "models/liquid/obstacles_kernels.h"

enum { OBSTACLE_STATIC, OBSTACLE_KINEMATIC, OBSTACLE_DYNAMIC }; // as RnBodyType

// What the host uploads for each obstacle. The form of a dynamic one is at the pose of its
// definition, relative to the pivot, and it has no band.
typedef struct ObstacleShape {
    FormSdf form; // relative to the band's first node
    Box3 band;    // the nodes that may be within MAX_SDF_DISTANCE of it
    int type;
} ObstacleShape;

// Its words.
enum {
    SHAPE_FORM_TYPE = 0,
    SHAPE_AXES = 1,
    SHAPE_LOW = 10,
    SHAPE_HIGH = 13,
    SHAPE_SAMPLE_COUNTS = 16,
    SHAPE_FIRST_SAMPLE = 19,
    SHAPE_SAMPLE_SCALE = 20,
    SHAPE_BAND = 21,
    SHAPE_TYPE = 27,
    SHAPE_WORD_COUNT = 28
};

// The planes of the placements: the form's pose and its band, for every obstacle. The second band
// also contains the previous one, and is empty unless the obstacle may have moved.
enum {
    PLACEMENT_AXES = 0,
    PLACEMENT_LOW = 9,
    PLACEMENT_HIGH = 12,
    PLACEMENT_BAND = 15,
    PLACEMENT_CHANGED_BAND = 21,
    PLACEMENT_PLANE_COUNT = 27
};

// An empty band has this first node and an end of 0, so that it does not affect a union.
enum { EMPTY_BAND_FIRST = 4096 };

typedef struct PlaceObstacles {
    Grid3 grid;
    ArrayIn shapes, table;
    ArrayOut placements;
    int pitch; // of the placements
    int solid_count, count;
    int is_first; // there are no previous placements, and every obstacle counts as moved
} PlaceObstacles;

// One lane for each slab, and one row for each set, word and axis.
typedef struct BinObstacles {
    ArrayIn placements;
    ArrayOut bins;
    int placement_pitch, bin_pitch;
    int count, word_count;
} BinObstacles;

typedef struct SolidVelocities {
    ArrayIn table;
    float unit; // m
} SolidVelocities;

// The workgroup memory has the key of the least distance at each node, and then its obstacle.
typedef struct RasterizeTiles {
    Grid3 grid;
    TileRange tiles;
    ObstacleBins bins;
    SolidVelocities velocities;
    ArrayIn shapes, placements, samples;
    FieldOut sdf;
    int placement_pitch, solid_count;
} RasterizeTiles;

typedef struct UpdateSolidVelocities {
    Grid3 grid;
    TileRange tiles;
    ObstacleBins bins;
    SolidVelocities velocities;
    FieldOut sdf;
} UpdateSolidVelocities;

// One lane for each solid; see feedback_kernels.h.
typedef struct ReportSolids {
    Grid3 grid;
    ArrayIn table;
    ArrayOut feedback;
    int first_record, count;
    float dt;
} ReportSolids;

typedef struct StorePictureBoxes {
    Grid3 grid;
    ArrayIn shapes, placements;
    ArrayOut materials;
    int pitch, count, first_word;
} StorePictureBoxes;

RN_KERNEL(store_picture_boxes, StorePictureBoxes);
RN_KERNEL(report_solids, ReportSolids);
RN_KERNEL(place_obstacles, PlaceObstacles);
RN_KERNEL(bin_obstacles, BinObstacles);
RN_KERNEL(rasterize_tiles, RasterizeTiles);
RN_KERNEL(update_solid_velocities, UpdateSolidVelocities);
