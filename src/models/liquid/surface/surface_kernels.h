// The layout of the liquid's fine surface, shared by the host and the kernels.
//
// The surface is a level set at nodes half a cell apart, negative in the liquid. Along an axis of n
// cells, node 1 is on the low side of the domain and node 2 n + 1 on the high side. A voxel is the
// cube between eight nodes. Only the bricks near the surface are stored.
#pragma once

#include "models/liquid/state_kernels.h"

// Level brick b owns the nodes from 8 b to 8 b + 7 along each axis, and also stores a copy of node
// 8 b + 8, so that an interpolation reads one brick. Mass brick b holds the particles' mass at the
// nodes from 8 b - 4 to 8 b + 3, so the mass around a level brick is in 2 x 2 x 2 of them.
enum {
    BRICK_SHIFT = 3,
    BRICK_WIDTH = 8,
    BRICK_MASK = 7,
    BRICK_CELLS = 4,
    ROWS_PER_BRICK = 64,
    MASS_BRICK_WORDS = 512,
    LEVEL_ROW_WORDS = 9,
    LEVEL_LAYER_WORDS = 81,
    LEVEL_BRICK_WORDS = 736, // 9^3, rounded up to whole vectors
    LEVEL_PADDING = 16,      // words before the first level brick, which gather_corners may read
};

// The level set is approximately a distance in cells, clamped to this magnitude.
static const float MAX_LEVEL = 0.9f;

// A mesh may move the surface by this many cells. More would reach bricks that are not stored. The
// lowest bits of a node's level hold the largest inset that keeps the thinnest features.
static const float MAX_INSET = 0.25f;
enum { INSET_MASK = 255 };

// The box of bricks that the directory covers. Its outermost layers are always air.
typedef struct BrickBox {
    int first[3], counts[3];
    int pitch, entry_count; // of a row, and of one section of the directory
} BrickBox;

// The sections of the directory. The first two have each brick's slot in its array, or else one of
// the constants below. The list has the packed coordinates of each level slot and then of each mass
// slot, and takes two sections. The slot counts follow it.
enum { SECTION_LEVEL_SLOTS, SECTION_MASS_SLOTS, SECTION_LIST, SECTION_COUNTS = 4 };
constexpr int AIR_BRICK = -1;
constexpr int LIQUID_BRICK = -2;
enum { LEVEL_SLOT_COUNT, TOTAL_SLOT_COUNT, SLOT_COUNT_WORDS };
enum { BRICK_COORDINATE_BITS = 10, BRICK_COORDINATE_MASK = 0x3ff };

typedef struct LiquidSurface {
    BrickBox box;
    ArrayIn directory, levels;
} LiquidSurface;

// Channels of the cell field from which the surface is built. The second is an integer: 1 plus the
// index of the cell's first particle, or 0.
enum { CELL_DENSITY, CELL_FIRST_PARTICLE };

typedef struct PrepareSurfaceCells {
    Grid3 grid;
    CoarseInterior interior;
    FieldIn density;
    QuadsIn particles;
    ArrayIn counters;
    FieldOut cells;
} PrepareSurfaceCells;

// The marks are in SECTION_LIST until the list is written.
typedef struct SelectBricks {
    Grid3 grid;
    FieldIn cells;
    Solids solids;
    BrickBox box;
    ArrayOut directory, counts;
    ArrayIn offsets;
    int includes_sides; // the bricks in which the liquid touches the domain's sides are stored too
    int max_slot_counts[2]; // of level bricks and of mass bricks; further ones are not stored
} SelectBricks;

typedef struct DepositSurfaceMass {
    Grid3 grid;
    FieldIn cells;
    QuadsIn particles;
    ArrayIn counters, directory;
    ArrayOut masses;
    BrickBox box;
    float particle_volume; // in voxels
} DepositSurfaceMass;

// A tile of 16 x 16 x 15 nodes in workgroup memory, and the words that its filter reads beyond it.
enum { LEVEL_TILE_WORDS = 3840, LEVEL_SHARED_WORDS = 3856, LEVEL_WORKGROUP_SIZE = 256 };

typedef struct ComputeSurfaceLevels {
    Grid3 grid;
    FieldIn cells, sdf;
    SpecConstant has_solids;
    ArrayIn directory, masses;
    ArrayOut levels;
    BrickBox box;
    float particle_volume; // in voxels
} ComputeSurfaceLevels;

RN_KERNEL(copy_surface_density, PrepareSurfaceCells);
RN_KERNEL(find_first_particles, PrepareSurfaceCells);
RN_KERNEL(mark_surface_bricks, SelectBricks);
RN_KERNEL(classify_bricks, SelectBricks);
RN_KERNEL(assign_brick_slots, SelectBricks);
RN_KERNEL(deposit_surface_mass, DepositSurfaceMass);
RN_KERNEL(compute_surface_levels, ComputeSurfaceLevels);
