#include "grid/block_mask.h"

#include <assert.h>
#include <string.h>

static uint32_t get_low_bits(int count) {
    return count < 32 ? (1U << count) - 1 : UINT32_MAX;
}

RnMaskShape rn_get_mask_shape(Grid3 grid) {
    const int shift = grid.tile_shift - COARSE_TILE_SHIFT;
    int columns[3]; // of the coarse grid, with its high faces
    for (int axis = 0; axis < 3; axis++)
        columns[axis] = ((grid.cells[axis] + shift) >> shift) + 1;
    assert(columns[0] <= 32 * SEGMENT_WIDTH);
    return (RnMaskShape){.block_shift = shift,
                         .counts = {columns[1], columns[2]},
                         .count = columns[1] * columns[2],
                         .all_blocks = get_low_bits(rn_ceil_div(columns[0], SEGMENT_WIDTH))};
}

uint32_t rn_get_column_bits(const RnMaskShape *shape, int first, int end) {
    const int shift = COARSE_TILE_SHIFT + shape->block_shift;
    return shape->all_blocks & get_low_bits(((end - 1) >> shift) + 1) &
           ~get_low_bits(rn_max_int(first, 0) >> shift);
}

void rn_mark_blocks(const RnMaskShape *shape, uint32_t *mask, Box3 box) {
    const int shift = shape->block_shift;
    const uint32_t bits = rn_get_column_bits(shape, box.first[0], box.end[0]);
    for (int k = box.first[2] >> shift; k << shift < box.end[2]; k++)
        for (int j = box.first[1] >> shift; j << shift < box.end[1]; j++)
            mask[j + k * shape->counts[0]] |= bits;
}

void rn_fill_mask(const RnMaskShape *shape, uint32_t *mask, bool is_set) {
    for (int row = 0; row < shape->count; row++)
        mask[row] = is_set ? shape->all_blocks : 0;
}

void rn_copy_mask(const RnMaskShape *shape, uint32_t *target, const uint32_t *source) {
    memcpy(target, source, (size_t)shape->count * sizeof *target);
}

void rn_merge_masks(const RnMaskShape *shape, uint32_t *target, const uint32_t *source) {
    for (int row = 0; row < shape->count; row++)
        target[row] |= source[row];
}

// Merges each word with those `distance` before and after it.
static void spread_bits(uint32_t *words, int count, int distance) {
    for (int k = 0; k + distance < count; k++)
        words[k] |= words[k + distance];
    for (int k = count - 1; k >= distance; k--)
        words[k] |= words[k - distance];
}

// Each pass about doubles the radius that has been reached.
void rn_dilate_blocks(const RnMaskShape *shape, uint32_t *mask, int radius) {
    const int width = shape->counts[0];
    radius = rn_min_int(radius, rn_max_int(width, shape->counts[1]));
    for (int reached = 0; reached < radius;) {
        const int step = rn_min_int(reached + 1, radius - reached);
        for (int first = 0; first < shape->count; first += width)
            spread_bits(mask + first, width, step);
        spread_bits(mask, shape->count, step * width);
        reached += step;
    }
}

Box3 rn_find_mask_bounds(const RnMaskShape *shape, const uint32_t *mask) {
    Box3 box = {.first = {0, 2 * shape->counts[0], 2 * shape->counts[1]}};
    uint32_t columns = 0;
    for (int k = 0; k < shape->counts[1]; k++) {
        for (int j = 0; j < shape->counts[0]; j++) {
            const uint32_t row = mask[j + k * shape->counts[0]];
            if (!row)
                continue;
            columns |= row;
            box.first[1] = rn_min_int(box.first[1], 2 * j);
            box.first[2] = rn_min_int(box.first[2], 2 * k);
            box.end[1] = rn_max_int(box.end[1], 2 * j + 2);
            box.end[2] = 2 * k + 2;
        }
    }
    if (!columns)
        return (Box3){0};
    box.first[0] = __builtin_ctz(columns) << FINE_TILE_SHIFT;
    box.end[0] = (32 - __builtin_clz(columns)) << FINE_TILE_SHIFT;
    return box;
}

int rn_count_blocks(const RnMaskShape *shape, const uint32_t *mask) {
    int count = 0;
    for (int row = 0; row < shape->count; row++)
        if (mask[row]) // most rows of a large tank are empty
            count += __builtin_popcount(mask[row]);
    return count;
}

bool rn_is_subset(const RnMaskShape *shape, const uint32_t *subset, const uint32_t *mask) {
    uint32_t missing = 0;
    for (int row = 0; row < shape->count; row++)
        missing |= subset[row] & ~mask[row];
    return missing == 0;
}
