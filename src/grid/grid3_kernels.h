// The layout of three-dimensional fields, shared by the host and the kernels.
#pragma once

#include "device/launch.h"

// A staggered (MAC) grid. Cell (i, j, k), its three low faces and its low node are at column i of
// row j + k (ny + 1). Every field has nx + 1 columns and (ny + 1) (nz + 1) rows, of which it stores
// only some tiles.
typedef struct Grid3 {
    int cells[3];
    SpecConstant open_sides;  // bit 2 axis for the low side, and the next bit for the high side
    float inverse_spacing[3]; // relative to the largest spacing, which is the unit of distance
    int tile_shift;           // a tile is 2^tile_shift columns of one row
} Grid3;

// A uniform vector, for kernel arguments.
typedef struct Float3 {
    float xyz[3];
} Float3;

// Indices [first, end). Along x it spans whole vectors, or extends to the end of the row.
typedef struct Box3 {
    int first[3], end[3];
} Box3;

// Positions are fixed-point numbers of cells, so their precision is uniform over the domain.
enum { FRACTION_BITS = 21, UNITS_PER_CELL = 0x200000 };

// A launch over a sparse field has one row for each stored segment: this many aligned columns.
enum { SEGMENT_SHIFT = 4, SEGMENT_WIDTH = 16 };

// The tile of a coarse grid is one segment. That of a fine grid has the same extent in space.
enum { COARSE_TILE_SHIFT = 4, FINE_TILE_SHIFT = 5 };

// The array of a sparse field holds, in this order:
//   the table: planes with one word for each row, from layer -2 to layer nz + 4;
//   the background, which is page -1, and which tiles that are not stored read;
//   from the origin, `ny` pages: the rows of a Field, into which runs of adjoining tiles are
//   packed; after a spare page, the list of stored segments, ordered by row and then by column.
// The first two planes have the column span of each row's stored tiles. Each further plane is for
// one tile, and has the offset from the origin at which the row's column 0 would be. Word 0 is 1 if
// every tile is stored, and then each row fills one page.
//
// A run that begins or ends inside the domain has a gap there: one segment of background values.
enum { TABLE_LAYER_OFFSET = 2, TABLE_EXTRA_LAYERS = 7 };
enum { PLANE_SPAN_FIRST, PLANE_SPAN_END, PLANE_FIRST_TILE };

// An entry of the list is i / SEGMENT_WIDTH, j and k in these bit fields.
enum { LIST_J_SHIFT = 8, LIST_K_SHIFT = 20, LIST_I_MASK = 0xff, LIST_J_MASK = 0xfff };

// A numbering is a table whose entries count the stored cells, without gaps: cell i of segment s
// has the number s SEGMENT_WIDTH + i % SEGMENT_WIDTH. A cell that is not stored has a negative one.
constexpr int UNSTORED_NUMBER = -0x40000000;

// See gather_sparse_stencil.
enum { GATHER_MARGIN = 4 };
