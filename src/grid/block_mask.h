// Sets of blocks of a three-dimensional grid.
//
// A block is 16 x 1 x 1 cells of a coarse grid, or the 32 x 2 x 2 fine cells that those cover, so
// a mask serves both grids. A mask has one word for each row of blocks, with one bit for each
// block.
#pragma once

#include "core/context.h"
#include "grid/grid3_kernels.h"

typedef struct RnMaskShape {
    int block_shift;      // a block has 2^block_shift rows along y and along z
    int counts[2], count; // of rows of blocks: along y, along z and in total
    uint32_t all_blocks;  // the bits of a whole row
} RnMaskShape;

RnMaskShape rn_get_mask_shape(Grid3 grid);

// The bits of the blocks that contain any of the columns [first, end), which may exceed the grid.
uint32_t rn_get_column_bits(const RnMaskShape *shape, int first, int end);

void rn_mark_blocks(const RnMaskShape *shape, uint32_t *mask, Box3 box);
void rn_fill_mask(const RnMaskShape *shape, uint32_t *mask, bool is_set);
void rn_copy_mask(const RnMaskShape *shape, uint32_t *target, const uint32_t *source);
void rn_merge_masks(const RnMaskShape *shape, uint32_t *target, const uint32_t *source);

// Along y and z, by `radius` blocks. A margin along x is added when the blocks are marked, where it
// is known in columns.
void rn_dilate_blocks(const RnMaskShape *shape, uint32_t *mask, int radius);

// Encloses the blocks of `mask`, in cells of the fine grid. It may exceed the grid, or be empty.
Box3 rn_find_mask_bounds(const RnMaskShape *shape, const uint32_t *mask);

int rn_count_blocks(const RnMaskShape *shape, const uint32_t *mask);
bool rn_is_subset(const RnMaskShape *shape, const uint32_t *subset, const uint32_t *mask);

static inline int rn_count_all_blocks(const RnMaskShape *shape) {
    return shape->count * __builtin_popcount(shape->all_blocks);
}
