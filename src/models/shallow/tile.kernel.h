// Traversal of the blocks. A pass marches up the rows of each block, so that each row reuses values
// from the one below.
#pragma once

#include "models/shallow/water.kernel.h"

// Consecutive vectors of a strip whose blocks have the same time level, over the rows of those
// blocks.
typedef struct Tile {
    int left, vector_count;
    int bottom, top;
    int level; // from load_due_level
} Tile;

// The cells of a launch's strip. Its rows lie in one row of blocks.
KERNEL_FUNCTION CellBox get_strip_box(PassRegion region, Strip strip) {
    const int left = region.box.left + strip.i,
              bottom = (region.box.bottom & -region.row_count) + strip.j * region.row_count;
    return (CellBox){left, left + strip.vector_count * LANES, -min_int(-bottom, -region.box.bottom),
                     min_int(bottom + region.row_count, region.box.top)};
}

// The time level of the faces of a cell's block, or -1 if this step skips them.
KERNEL_FUNCTION int load_due_level(Array flags, StepParameters step, Index2 cell,
                                   int min_activity) {
    const int state = load_int(flags, get_block_index(step.blocks, cell)),
              level = get_time_level(state, FACE_LEVEL_SHIFT);
    if (state < min_activity || level > step.due_level)
        return -1;
    return level;
}

// The tile that starts at vector number `first` of a launch's strip.
KERNEL_FUNCTION Tile select_tile(Array flags, StepParameters step, Strip strip, int first,
                                 int min_activity) {
    const CellBox box = get_strip_box(step.region, strip);
    const int left = box.left + first * LANES, bottom = box.bottom;
    const int level = load_due_level(flags, step, (Index2){left, bottom}, min_activity);
    int count = 1;
    if (LANES > 1)
        while (first + count < strip.vector_count &&
               load_due_level(flags, step, (Index2){left + count * LANES, bottom}, min_activity) ==
                   level)
            count++;
    return (Tile){left, count, bottom, box.top, level};
}

KERNEL_FUNCTION Strip get_tile_row(Tile tile, int j) {
    if (LANES == 1)
        return (Strip){tile.left, j, 1};
    return (Strip){tile.left, j, tile.vector_count};
}

// The parameters for a step of 2^level times the length.
KERNEL_FUNCTION StepParameters scale_time_step(StepParameters step, int level) {
    StepParameters scaled = step;
    scaled.period = to_float(1 << level);
    for (int axis = 0; axis < 2; axis++) {
        scaled.dt_over_spacing[axis] *= scaled.period;
        scaled.kick.gravity[axis] *= scaled.period;
    }
    scaled.kick.friction *= scaled.period;
    for (int k = 0; k < MAX_TIME_LEVEL; k++)
        if (k < level)
            scaled.kick.decay_factor *= scaled.kick.decay_factor;
    return scaled;
}

// Adds vector k to a set of vectors, if any lane of `mask` is true.
KERNEL_FUNCTION int add_member_if(int set, int k, Mask mask) {
    int bit = 0;
    if (any_lane(mask))
        bit = 1;
    return set | (bit << k);
}

// Prefetches the continuation of a row, which is too short for hardware prefetch.
KERNEL_FUNCTION void prefetch_next_strip(Field field, int channel, Strip row) {
    if (LANES == 1 || field.nx * field.ny < 100000) // small fields stay in cache
        return;
    for (int i = 0; i < row.vector_count * LANES; i += 32) {
        prefetch(get_channel(field, channel), row.i + STRIP_LENGTH * LANES + i, row.j);
        prefetch(get_channel(field, channel), row.i + STRIP_LENGTH * LANES + i + 16, row.j);
    }
}
