// What the kernels that rasterize obstacles share: the stored distance, and the indexing of tiles.
#pragma once

#include "grid/grid3.kernel.h"
#include "models/liquid/obstacles_kernels.h"

KERNEL_FUNCTION Real snap_distance(Real distance) {
    return select_real(abs_real(distance) < SNAP_DISTANCE, splat(-0.1f * SNAP_DISTANCE),
                       max_real(distance, splat(-MAX_SDF_DISTANCE)));
}

// A workgroup's tile. Only the rows from `first_row` to `end_row`, relative to the origin, may have
// changed; there are none if the two are equal.
typedef struct Tile {
    Index3 index, origin;
    int first_row, end_row, layer_count;
} Tile;

// The obstacles of one word that reach the tile's slabs along x and z, and `slab` along `axis`.
KERNEL_FUNCTION int load_bin_bits(ObstacleBins bins, int set, int word, Index3 tile, int axis,
                                  int slab) {
    const int first = BINS_AXIS_COUNT * (set * bins.word_count + word) * bins.pitch;
    return load_int(bins.values, first + tile.i) &
           load_int(bins.values, first + axis * bins.pitch + slab) &
           load_int(bins.values, first + 2 * bins.pitch + tile.k);
}

KERNEL_FUNCTION bool is_slab_changed(ObstacleBins bins, Index3 tile, int axis, int slab) {
    int bits = bool_to_int(bins.word_count == 0);
    for (int word = 0; word < bins.word_count && (bits == 0 || LANES == 1); word++)
        bits = bits | load_bin_bits(bins, BINS_CHANGED, word, tile, axis, slab);
    return bits != 0;
}

// A GPU takes all the rows of a tile at once.
KERNEL_FUNCTION Tile get_tile(Grid3 grid, TileRange tiles, ObstacleBins bins, Workgroup group) {
    const int row = group.index / tiles.counts[0];
    const Index3 index = {tiles.first[0] + group.index % tiles.counts[0],
                          tiles.first[1] + row % tiles.counts[1],
                          tiles.first[2] + row / tiles.counts[1]};
    const Index3 origin = {TILE_WIDTH * index.i, TILE_HEIGHT * index.j, TILE_DEPTH * index.k};
    int first = 0, end = bool_to_int(is_slab_changed(bins, index, 1, index.j)) *
                         min_int(TILE_HEIGHT, grid.cells[1] + 1 - origin.j);
    while (LANES > 1 && first < end &&
           !is_slab_changed(bins, index, BINS_ROW_AXIS, origin.j + first))
        first++;
    while (LANES > 1 && first < end &&
           !is_slab_changed(bins, index, BINS_ROW_AXIS, origin.j + end - 1))
        end--;
    return (Tile){index, origin, first, end, min_int(TILE_DEPTH, grid.cells[2] + 1 - origin.k)};
}

// `item` counts the tile's nodes. x varies fastest.
KERNEL_FUNCTION Index3 get_tile_node(Tile tile, int item) {
    return add_indices(
        tile.origin, (Index3){item & (TILE_WIDTH - 1), (item >> 4) & (TILE_HEIGHT - 1), item >> 7});
}

// Whether the item's vector is in a changed row, and stored.
KERNEL_FUNCTION bool is_tile_item_used(Grid3 grid, Field field, Tile tile, int item) {
    const Index3 p = get_tile_node(tile, item);
    if (p.i > grid.cells[0] || p.j - tile.origin.j < tile.first_row ||
        p.j - tile.origin.j >= tile.end_row)
        return false;
    return is_row_stored(grid, field, p);
}

// A tile's rows are too short for a hardware prefetcher.
KERNEL_FUNCTION void prefetch_tile(Grid3 grid, Field field, int first_channel, Tile tile) {
    for (int layer = 0; LANES > 1 && layer < tile.layer_count; layer++) {
        for (int row = tile.first_row; row < tile.end_row; row++) {
            const Index3 p = add_indices(tile.origin, (Index3){0, row, layer});
            for (int channel = first_channel; channel < field.channels; channel++)
                prefetch(get_row_view(grid, field, channel, p), p.i, 0);
        }
    }
}
