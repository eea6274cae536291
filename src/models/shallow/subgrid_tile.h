// The connectivity of a tile of the fine terrain: which cell each pixel drains to, and the level
// from which it joins the two cells of a face.
//
// Each cell has an anchor, the lowest opening in its perimeter. A pixel's access level from a cell
// is the highest point on the lowest path from that anchor, within the 3 x 3 cells around it. Water
// crosses a face only above the access levels from both of its cells. So it never passes from one
// anchor to another below the terrain's own lowest pass, wherever a crest lies.
#pragma once

#include "models/shallow/shallow.h"

// Cells around a tile: access levels are found for two rings, and read a third.
enum { RN_TILE_HALO = 3 };

// Coordinates are relative to the low corner of the halo. Infinity is NODATA, or no access.
typedef struct RnSubgridTile {
    const RnShallow *shallow;
    const float *pixels;
    double pixel_offset; // m: from `pixels` to stored elevations
    // [ny, nx]: the outward direction of the listed boundaries around each cell, or nullptr.
    float (*boundary_normals)[2];
    float min_barrier; // m: a lower barrier moves no pixel to another cell or face

    int first_cell[2], cell_counts[2]; // with the halo
    int sample_counts[2];              // in a cell
    int strides[2];                    // of the arrays of samples

    float *weights[2]; // of each column and row of samples
    float *elevations;
    uint8_t *is_extended; // a NODATA sample that conveys water to a boundary, but stores none
    // The cell of the lowest rank stores the water over a sample. These are the rank of its own
    // cell; the lowest of a neighbour; and the own cell's index among the 3 x 3 around that one.
    float *own_ranks, *other_ranks;
    uint8_t *other_cells;
    // For the lines of faces along each axis: the level from which a sample joins the cells of the
    // previous face on the line, those of its own face, and those of the next.
    float *face_access[2];
    RnAnchor *anchors; // for each cell

    float *window_elevations, *window_access; // of 3 x 3 cells
    void *memory;
} RnSubgridTile;

static inline float rn_min_float(float a, float b) {
    return a < b ? a : b;
}

static inline float rn_max_float(float a, float b) {
    return a > b ? a : b;
}

static inline RnAnchor *rn_get_anchor(const RnSubgridTile *tile, const int cell[2]) {
    return &tile->anchors[cell[1] * tile->cell_counts[0] + cell[0]];
}

// The three levels of a sample on the line of the low faces of the cells with index `line`.
static inline float *rn_get_face_access(const RnSubgridTile *tile, int axis, int line, int sample) {
    const int line_length = tile->cell_counts[1 - axis] * tile->sample_counts[1 - axis];
    return tile->face_access[axis] + 3 * ((ptrdiff_t)line * line_length + sample);
}

// Sets the sizes for `cell_counts` cells without the halo, and returns the bytes that they need.
// If `memory` is set, it also divides that among the arrays.
size_t rn_lay_out_tile(RnSubgridTile *tile, const int cell_counts[2]);

// Fills the arrays for the tile whose first cell, without the halo, is (i, j).
void rn_analyze_tile(RnSubgridTile *tile, int i, int j);

// subgrid_extension.c. Adds each listed face's normal to the 3 x 3 cells around it.
void rn_sum_boundary_normals(const RnShallow *shallow, float (*normals)[2]);
// For a NODATA pixel, the first with data against `normal` within 1.5 cells, or else NaN.
float rn_extend_pixel(const RnSubgridTile *tile, const float normal[2], int column, int row);
