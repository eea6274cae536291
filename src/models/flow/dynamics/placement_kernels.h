#pragma once

#include "models/flow/solids/walls_kernels.h"

// The grid on which the table's bodies lie.
typedef struct BodyGrid {
    float scales[2];  // cells per unit of the table's length
    float periods[2]; // in cells; NON_PERIODIC_LENGTH along a non-periodic axis
    int node_counts[2];
} BodyGrid;

// The constant words of each body, in the array that the vertices of the paths follow.
enum {
    SHAPE_FIRST_VERTEX, // integers
    SHAPE_END_VERTEX,
    SHAPE_OWNER,
    SHAPE_CENTER,        // of a circle: x and y from the pivot, in the table's unit
    SHAPE_RADIUS = 5,    // in cell widths; 0 unless it is a circle
    SHAPE_PERIMETER,     // in the table's unit
    SHAPE_POLAR_MOMENT,  // the integral of the squared arm over the perimeter
    SHAPE_WORD_COUNT = 9 // a multiple of VERTEX_WORD_COUNT
};

// The grid is divided into blocks of columns and into blocks of rows. Each block has a bit for each
// body, which is set if the body's narrow band overlaps it.
enum { BODIES_PER_MASK = 30, ROWS_PER_BLOCK = 4 };

typedef struct BlockMasks {
    int mask_count;      // for each block
    int first_row_block; // the blocks of columns come first
    int columns_per_block;
} BlockMasks;

typedef struct BinBodies {
    ArrayIn table;
    ArrayOut masks;
    BodyGrid grid;
    BlockMasks layout;
    int body_count, block_count;
} BinBodies;

// Combines the dynamic bodies with the other solids, whose distances are `prescribed_sdf`.
typedef struct RasterizeBodies {
    ArrayIn table, shapes, masks;
    FieldIn prescribed_sdf;
    FieldOut sdf;
    BodyGrid grid;
    BlockMasks layout;
    int closed_sides; // a bit for each side that bodies cannot cross
} RasterizeBodies;

// Copies the pose and the velocity of each dynamic body to the solids' table. The velocity is the
// vector at `velocity_word`, plus `prediction` times BODY_VELOCITY_CHANGE.
typedef struct PublishBodies {
    ArrayIn table;
    ArrayOut solids;
    BodyGrid grid;
    int body_count, velocity_word;
    float prediction;
    float unit, spacing[2]; // m
} PublishBodies;

// Gives the closed part of each face the velocity that its solid now has in the solids' table.
typedef struct UpdateWallVelocity {
    FieldIn sdf;
    BodyTable solids;
    FieldOut motion, velocity;
} UpdateWallVelocity;

RN_KERNEL(bin_bodies, BinBodies);
RN_KERNEL(rasterize_bodies, RasterizeBodies);
RN_KERNEL(publish_bodies, PublishBodies);
RN_KERNEL(update_wall_velocity, UpdateWallVelocity);
