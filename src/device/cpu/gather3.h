// Gathers the 2 x 2 x 2 cells for trilinear interpolation, at a different position in each lane.
//
// Sorted particles lie in a few cells of one or two rows and layers, so wide vectors load a window
// of three rows in each of three layers, and permute it.
#pragma once

#include "device/cpu/gather2.h"

// Two layers of four cells.
typedef struct Corners3 {
    Corners back, front;
} Corners3;

// The table at the start of a sparse field's array. The offset of row j of layer k, in the tile of
// column i, is in word first_word + (i >> tile_shift) tile_stride + k layer_stride + j.
typedef struct TileTable {
    int first_word, tile_stride, layer_stride, tile_shift;
} TileTable;

// The rows of one tile. Kept small so that it stays in registers.
typedef struct LayerRows {
    const float *cells;
    const int *row_offsets;
    int layer_stride;
} LayerRows;

INLINE LayerRows get_tile_rows(Field field, TileTable table, int i) {
    return (LayerRows){get_cell_address(field, 0, 0),
                       (const int *)field.data.words + table.first_word +
                           (ptrdiff_t)(i >> table.tile_shift) * table.tile_stride,
                       table.layer_stride};
}

// `words` are the offsets of the back corners; the front ones are `layer_stride` words later.
INLINE Corners3 gather_scattered_corners3(Field field, Ints words, int layer_stride) {
#if RN_LANES == 16
    // One masked load for each pair, and one address for each lane.
    unsigned offsets[LANES];
    memcpy(offsets, &words, sizeof offsets);
    __asm__("" : "+m"(offsets));
    __m512d pairs[4][2];
    _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) {
        const int half = lane / 2 % 2, k = lane / 4 * 2 + lane % 2;
        const float *first = field.data.words + field.origin + offsets[lane];
        __asm__("" : "+r"(first));
        _Pragma("GCC unroll 4") for (int row = 0; row < 4; row++) {
            const UnalignedDouble *pair =
                (const UnalignedDouble *)(first + (row % 2 * (ptrdiff_t)field.pitch +
                                                   row / 2 * (ptrdiff_t)layer_stride));
            if (k == 0)
                pairs[row][half] = _mm512_set1_pd(*pair);
            else
                __asm__("vbroadcastsd %1, %0%{%2%}"
                        : "+v"(pairs[row][half])
                        : "m"(*pair), "Yk"((__mmask8)(1 << k)));
        }
    }
    Real cells[8];
    _Pragma("GCC unroll 4") for (size_t row = 0; row < 4; row++) {
        cells[2 * row] = SHUFFLE((Real)pairs[row][0], (Real)pairs[row][1], UNZIP, 0);
        cells[2 * row + 1] = SHUFFLE((Real)pairs[row][0], (Real)pairs[row][1], UNZIP, 1);
    }
    return (Corners3){{cells[0], cells[1], cells[2], cells[3]},
                      {cells[4], cells[5], cells[6], cells[7]}};
#else
    return (Corners3){gather_scattered_corners(field, words),
                      gather_scattered_corners(field, words + layer_stride)};
#endif
}

INLINE Corners3 gather_sparse_corners3(LayerRows rows, Ints i, Ints row) {
    const Corners starts = gather_scattered_corners(
        (Field){.data.words = (float *)rows.row_offsets, .pitch = rows.layer_stride}, row);
    const LaneArray words[4] = {
        spill_lanes(to_bits(starts.south_west) + i), spill_lanes(to_bits(starts.south_east) + i),
        spill_lanes(to_bits(starts.north_west) + i), spill_lanes(to_bits(starts.north_east) + i)};

    Corners3 values;
    gather_cell_pairs(rows.cells, words[0].lane, &values.back.south_west, &values.back.south_east);
    gather_cell_pairs(rows.cells, words[1].lane, &values.back.north_west, &values.back.north_east);
    gather_cell_pairs(rows.cells, words[2].lane, &values.front.south_west,
                      &values.front.south_east);
    gather_cell_pairs(rows.cells, words[3].lane, &values.front.north_west,
                      &values.front.north_east);
    return values;
}

#if RN_LANES > 4
enum { SHORT_WINDOW = 8, LONG_WINDOW = 32 };

typedef struct Window3 {
    int first_i, first_row;
    Ints column, row, depth;
} Window3;

INLINE bool is_any_below_first(Ints x) {
#if RN_LANES == 16
    return _mm512_cmplt_epi32_mask((__m512i)x, (__m512i)splat_int(x[0])) != 0;
#else
    return any_lane(x < x[0]);
#endif
}

// The window starts `margin` cells before the middle lane's cell.
INLINE Window3 center_window(Ints i, Ints j, Ints k, int layer_stride, int margin) {
    const int first_i = i[LANES / 2] - margin, first_j = j[0] - is_any_below_first(j),
              first_k = k[0] - is_any_below_first(k);
    return (Window3){first_i, first_j + first_k * layer_stride, i - first_i, j - first_j,
                     k - first_k};
}

INLINE bool contains_all_lanes(Window3 w, int cells) {
#if RN_LANES == 16
    return are_all_within(w.column, cells - 1, w.row | w.depth, 2);
#else
    return !any_lane((w.column < 0) | (w.column >= cells - 1) | (((w.row | w.depth) & ~1) != 0));
#endif
}

INLINE Corners select_corners(Ints is_second, Corners a, Corners b) {
#if RN_LANES == 16
    return blend_rows(a, (__mmask16)get_lane_bits(is_second), (Pair){b.south_west, b.south_east},
                      (Pair){b.north_west, b.north_east});
#else
    const Real second = (Real)(is_second << 31);
    return (Corners){_mm256_blendv_ps(a.south_west, b.south_west, second),
                     _mm256_blendv_ps(a.south_east, b.south_east, second),
                     _mm256_blendv_ps(a.north_west, b.north_west, second),
                     _mm256_blendv_ps(a.north_east, b.north_east, second)};
#endif
}

// From the window's three rows in one layer.
INLINE Corners gather_layer_corners(LayerRows rows, Window3 w, int cells, int first_row) {
    const float *starts[3];
    _Pragma("GCC unroll 3") for (ptrdiff_t row = 0; row < 3; row++) starts[row] =
        rows.cells + rows.row_offsets[first_row + row] + w.first_i;
#if RN_LANES == 16
    if (cells == SHORT_WINDOW) {
        const Ints index = w.row * SHORT_WINDOW + w.column;
        const __m512 low = load_two_half_rows(starts[0], starts[1] - starts[0]);
        const __m512 high = _mm512_castps256_ps512(_mm256_loadu_ps(starts[2]));
        return (Corners){permute(low, index), permute(low, index + 1),
                         _mm512_permutex2var_ps(low, (__m512i)(index + 8), high),
                         _mm512_permutex2var_ps(low, (__m512i)(index + 9), high)};
    }
#endif
    Pair pairs[3];
    _Pragma("GCC unroll 3") for (int row = 0; row < 3; row++) {
        const UnalignedReal *run = (const UnalignedReal *)starts[row];
#if RN_LANES == 16
        pairs[row] = (Pair){_mm512_permutex2var_ps(run[0], (__m512i)w.column, run[1]),
                            _mm512_permutex2var_ps(run[0], (__m512i)(w.column + 1), run[1])};
#else
        pairs[row] = (Pair){permute(*run, w.column), permute(*run, w.column + 1)};
#endif
    }
    (void)cells;
    return select_corners(w.row, (Corners){pairs[0].re, pairs[0].im, pairs[1].re, pairs[1].im},
                          (Corners){pairs[1].re, pairs[1].im, pairs[2].re, pairs[2].im});
}

INLINE Corners3 gather_window_corners3(LayerRows rows, Window3 w, int cells) {
    const Corners back = gather_layer_corners(rows, w, cells, w.first_row),
                  middle = gather_layer_corners(rows, w, cells, w.first_row + rows.layer_stride),
                  front = gather_layer_corners(rows, w, cells, w.first_row + 2 * rows.layer_stride);
    return (Corners3){select_corners(w.depth, back, middle),
                      select_corners(w.depth, middle, front)};
}
#endif

#if RN_LANES == 16
// Whether the window's rows have the same offsets in both tiles.
INLINE bool are_tiles_adjoining(LayerRows low, LayerRows high, Window3 w) {
    int difference = 0;
    _Pragma("GCC unroll 9") for (int n = 0; n < 9; n++) {
        const int row = w.first_row + n % 3 + n / 3 * low.layer_stride;
        difference |= low.row_offsets[row] ^ high.row_offsets[row];
    }
    return difference == 0;
}
#endif

// The table's members are separate parameters, so that they are passed in registers.
static __attribute__((noinline, unused)) Corners3
gather_distant_corners3(float *words, int origin, int pitch, int first_word, int tile_stride,
                        int layer_stride, int tile_shift, Ints i, Ints j, Ints k) {
    const Field field = {.data.words = words, .origin = origin, .pitch = pitch};
    const TileTable table = {first_word, tile_stride, layer_stride, tile_shift};
    const bool is_dense = load_int(field.data, 0) != 0;
#if RN_LANES == 16
    const Window3 window = center_window(i, j, k, layer_stride, LONG_WINDOW / 2 - 1);
    if (contains_all_lanes(window, LONG_WINDOW)) {
        const LayerRows low = get_tile_rows(field, table, _mm512_reduce_min_epi32((__m512i)i));
        if (is_dense ||
            are_tiles_adjoining(
                low, get_tile_rows(field, table, _mm512_reduce_max_epi32((__m512i)i)), window))
            return gather_window_corners3(low, window, LONG_WINDOW);
    }
#endif
    const Ints row = j + k * layer_stride;
    if (is_dense)
        return gather_scattered_corners3(field, i + row * pitch, layer_stride * pitch);
    return gather_sparse_corners3(get_tile_rows(field, table, 0), i,
                                  row + (i >> tile_shift) * tile_stride);
}

// Gathers from cell (i, j) of layer k of a sparse field. It may read 16 words beyond either end of
// a run, and the table's entries for two additional layers. Word 0 of the array is 1 if each row
// fills one row of the field.
INLINE Corners3 gather_corners3(Field field, TileTable table, Ints i, Ints j, Ints k) {
#if RN_LANES > 4
    const Window3 window = center_window(i, j, k, table.layer_stride, SHORT_WINDOW / 2 - 1);
    if (__builtin_expect(contains_all_lanes(window, SHORT_WINDOW), 1))
        return gather_window_corners3(get_tile_rows(field, table, i[LANES / 2]), window,
                                      SHORT_WINDOW);
#endif
    return gather_distant_corners3(field.data.words, field.origin, field.pitch, table.first_word,
                                   table.tile_stride, table.layer_stride, table.tile_shift, i, j,
                                   k);
}
