// Gathers the 2 x 2 cells for bilinear interpolation, at a different position in each lane.
//
// Hardware gathers are slow, and neighbouring lanes nearly always have nearby positions. So AVX-512
// loads a window of rows around the middle lane and permutes it. Narrower vectors use plain loads
// if their lanes are consecutive. Scattered lanes load two cells at a time.
//
// A footprint holds its addresses as scalars. A strip kernel that locates footprints in one loop
// and gathers in the next therefore issues each load without waiting for the vector unit.
#pragma once

#include "device/cpu/memory.h"

// Cells (i, j), (i + 1, j), (i, j + 1) and (i + 1, j + 1).
typedef struct Corners {
    Real south_west, south_east, north_west, north_east;
} Corners;

static __attribute__((noinline, cold, const, unused)) int wrap_outer_index(int index, int period) {
    index %= period;
    return index < 0 ? index + period : index;
}

INLINE int wrap_index(int index, int period) {
    return __builtin_expect((unsigned)index < (unsigned)period, 1)
               ? index
               : wrap_outer_index(index, period);
}

static __attribute__((noinline, const, unused)) Ints wrap_indices(Ints indices, int period) {
    // Most indices are within one period of the grid.
    indices += (period & (indices < 0)) - (period & (indices >= period));
    if (any_lane((indices < 0) | (indices >= period)))
        for (int lane = 0; lane < LANES; lane++)
            indices[lane] = wrap_index(indices[lane], period);
    return indices;
}

// Whether index < -1 or index >= count, in one comparison.
INLINE Mask is_beyond_ghosts(Ints index, int count) {
    typedef unsigned Bits __attribute__((vector_size(4 * RN_LANES)));
    return (Ints)((Bits)index + 0x80000001u) > count + INT32_MIN;
}

// The offset of each lane's south-west cell from the field's origin. Indices within one ghost cell
// are not wrapped.
INLINE Ints get_word_offsets(Field field, Ints i, Ints j) {
    if (__builtin_expect(any_lane(is_beyond_ghosts(i, field.nx) | is_beyond_ghosts(j, field.ny)),
                         0))
        return wrap_indices(j, field.ny) * field.pitch + wrap_indices(i, field.nx);
    return j * field.pitch + i;
}

typedef double Doubles __attribute__((vector_size(4 * RN_LANES)));
typedef double UnalignedDouble __attribute__((aligned(4), may_alias));

// Each group of four lanes takes two cell pairs from each of two vectors, as `shufps` does.
#define LOAD_CELL_PAIR(k, half)                                                                    \
    *(const UnalignedDouble *)(row + offsets[(k) / 2 * 4 + (k) % 2 + 2 * (half)])
#define UNZIP(k, east) ((k) / 4 * 4 + (k) % 2 * 2 + (k) / 2 % 2 * RN_LANES + (east))
#if RN_LANES == 16
#define LOAD_CELL_PAIRS(half)                                                                      \
    FOUR_LANES(LOAD_CELL_PAIR, 0, half), FOUR_LANES(LOAD_CELL_PAIR, 4, half)
#elif RN_LANES == 8
#define LOAD_CELL_PAIRS(half) FOUR_LANES(LOAD_CELL_PAIR, 0, half)
#else
#define LOAD_CELL_PAIRS(half) LOAD_CELL_PAIR(0, half), LOAD_CELL_PAIR(1, half)
#endif

INLINE void gather_cell_pairs(const float *row, const int *offsets, Real *west, Real *east) {
    const Real first = (Real)(Doubles){LOAD_CELL_PAIRS(0)},
               second = (Real)(Doubles){LOAD_CELL_PAIRS(1)};
    *west = SHUFFLE(first, second, UNZIP, 0);
    *east = SHUFFLE(first, second, UNZIP, 1);
}

INLINE Corners gather_listed_corners(Field field, LaneArray offsets) {
    const float *south = field.data.words + field.origin;
    Corners corners;
    gather_cell_pairs(south, offsets.lane, &corners.south_west, &corners.south_east);
    gather_cell_pairs(south + field.pitch, offsets.lane, &corners.north_west, &corners.north_east);
    return corners;
}

INLINE Corners gather_scattered_corners(Field field, Ints offsets) {
    return gather_listed_corners(field, spill_lanes(offsets));
}

INLINE int get_wrapped_offset(Field field, int i, int j) {
    return wrap_index(j, field.ny) * field.pitch + wrap_index(i, field.nx);
}

// For lanes whose south-west cells are consecutive, from word `offset`.
INLINE Corners load_corners(Field field, int offset) {
    const float *south = field.data.words + field.origin + offset, *north = south + field.pitch;
    return (Corners){*(const UnalignedReal *)south, *(const UnalignedReal *)(south + 1),
                     *(const UnalignedReal *)north, *(const UnalignedReal *)(north + 1)};
}

#if RN_LANES > 4
INLINE Real permute(Real values, Ints index) {
#if RN_LANES == 16
    return _mm512_permutexvar_ps((__m512i)index, values);
#else
    return _mm256_permutevar8x32_ps(values, (__m256i)index);
#endif
}

// For lanes whose south-west cells are `west` words after word `offset`, with 0 <= west < LANES.
INLINE Corners gather_window_corners(Field field, int offset, Ints west) {
    const Corners window = load_corners(field, offset);
    return (Corners){permute(window.south_west, west), permute(window.south_east, west),
                     permute(window.north_west, west), permute(window.north_east, west)};
}
#endif

#if RN_LANES == 8
// Like load_corners, with four cells repeated in both halves of each vector.
INLINE Corners load_narrow_corners(Field field, int offset) {
    const float *south = field.data.words + field.origin + offset, *north = south + field.pitch;
    return (Corners){
        _mm256_broadcast_ps((const void *)south), _mm256_broadcast_ps((const void *)(south + 1)),
        _mm256_broadcast_ps((const void *)north), _mm256_broadcast_ps((const void *)(north + 1))};
}

// A permutation within 128 bits is several times as fast as `permute` on Zen 3.
INLINE Real permute_narrow(Real cells, Ints index) {
    return _mm256_permutevar_ps(cells, (__m256i)index);
}

// Like gather_window_corners, for west < 4.
INLINE Corners gather_narrow_corners(Field field, int offset, Ints west) {
    const Corners window = load_narrow_corners(field, offset);
    return (Corners){
        permute_narrow(window.south_west, west), permute_narrow(window.south_east, west),
        permute_narrow(window.north_west, west), permute_narrow(window.north_east, west)};
}
#endif

#if RN_LANES == 16

enum { MIDDLE_LANE = 8 };

INLINE bool are_all_within(Ints column, int columns, Ints row, int rows) {
    const __mmask16 column_mask =
        _mm512_cmplt_epu32_mask((__m512i)column, _mm512_set1_epi32(columns));
    return _mm512_mask_cmplt_epu32_mask(column_mask, (__m512i)row, _mm512_set1_epi32(rows)) ==
           0xffff;
}

// The addresses of the lanes, computed once and reused for each channel.
typedef struct Footprint {
    bool in_window;
    int window;                      // offset of the window, whose rows have 24 cells
    __mmask16 second_row, third_row; // the lanes whose south cells are in those rows
    Ints offsets;                    // columns in the window, or else word offsets
} Footprint;

INLINE Footprint locate_footprint(Field field, Ints i, Ints j) {
    const Ints column = i - i[MIDDLE_LANE] + 12, row = j - j[MIDDLE_LANE] + 1;
    if (__builtin_expect(!are_all_within(column, 23, row, 3), 0))
        return (Footprint){.offsets = get_word_offsets(field, i, j)};
    const __mmask16 same_row = _mm512_cmpeq_epi32_mask((__m512i)row, _mm512_set1_epi32(1));
    const __mmask16 above = _mm512_cmpeq_epi32_mask((__m512i)row, _mm512_set1_epi32(2));
    const bool any_below = (same_row | above) != 0xffff;
    return (Footprint){.in_window = true,
                       .window = (wrap_index(j[MIDDLE_LANE], field.ny) - any_below) * field.pitch +
                                 wrap_index(i[MIDDLE_LANE], field.nx) - 12,
                       .second_row = any_below ? same_row : above,
                       .third_row = any_below ? above : 0,
                       .offsets = column};
}

// Each lane's west and east cell in one row of the window.
INLINE Pair gather_window_row(Field field, Footprint footprint, int row) {
    const float *cells =
        field.data.words + field.origin + footprint.window + (ptrdiff_t)row * field.pitch;
    __m512 first = _mm512_loadu_ps(cells);
    __asm__("" : "+v"(first)); // it straddles two cache lines, so do not load it twice
    const __m512 rest = _mm512_castps256_ps512(_mm256_loadu_ps(cells + 16));
    return (Pair){_mm512_permutex2var_ps(first, (__m512i)footprint.offsets, rest),
                  _mm512_permutex2var_ps(first, (__m512i)(footprint.offsets + 1), rest)};
}

INLINE Corners blend_rows(Corners c, __mmask16 lanes, Pair south, Pair north) {
    return (Corners){_mm512_mask_blend_ps(lanes, c.south_west, south.re),
                     _mm512_mask_blend_ps(lanes, c.south_east, south.im),
                     _mm512_mask_blend_ps(lanes, c.north_west, north.re),
                     _mm512_mask_blend_ps(lanes, c.north_east, north.im)};
}

INLINE Corners gather_corners(Field field, Footprint footprint) {
    if (__builtin_expect(!footprint.in_window, 0))
        return gather_scattered_corners(field, footprint.offsets);
    const Pair a = gather_window_row(field, footprint, 0),
               b = gather_window_row(field, footprint, 1),
               c = gather_window_row(field, footprint, 2);
    const Corners corners =
        blend_rows((Corners){a.re, a.im, b.re, b.im}, footprint.second_row, b, c);
    return footprint.third_row
               ? blend_rows(corners, footprint.third_row, c, gather_window_row(field, footprint, 3))
               : corners;
}

INLINE __m512 load_two_half_rows(const float *cells, ptrdiff_t pitch) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(cells)),
                              _mm256_loadu_ps(cells + pitch), 1);
}

// For a field about three or more times coarser than the lanes: 4 rows of 8 cells fill two vectors.
INLINE Corners gather_coarse_corners(Field field, Ints i, Ints j) {
    const Ints column = i - i[MIDDLE_LANE] + 3, row = j - j[MIDDLE_LANE] + 1;
    if (__builtin_expect(!are_all_within(column, 7, row, 3), 0))
        return gather_corners(field, locate_footprint(field, i, j));
    const float *cells = field.data.words + field.origin +
                         (ptrdiff_t)(wrap_index(j[MIDDLE_LANE], field.ny) - 1) * field.pitch +
                         wrap_index(i[MIDDLE_LANE], field.nx) - 3;
    const __m512 low = load_two_half_rows(cells, field.pitch);
    const __m512 high = load_two_half_rows(cells + 2 * (ptrdiff_t)field.pitch, field.pitch);
    const Ints index = row * 8 + column;
    return (Corners){_mm512_permutex2var_ps(low, (__m512i)index, high),
                     _mm512_permutex2var_ps(low, (__m512i)(index + 1), high),
                     _mm512_permutex2var_ps(low, (__m512i)(index + 8), high),
                     _mm512_permutex2var_ps(low, (__m512i)(index + 9), high)};
}

#else

// Lanes displaced by the same number of whole cells are still contiguous.
typedef struct Footprint {
    LaneArray offsets;
    bool is_contiguous;
} Footprint;

INLINE Footprint locate_footprint(Field field, Ints i, Ints j) {
    const Ints offsets = get_word_offsets(field, i, j);
    return (Footprint){spill_lanes(offsets), !any_lane(offsets != iota(offsets[0]))};
}

INLINE Corners gather_corners(Field field, Footprint footprint) {
    return footprint.is_contiguous ? load_corners(field, footprint.offsets.lane[0])
                                   : gather_listed_corners(field, footprint.offsets);
}

// AVX2 has a window for lanes that share a row, as most do in a coarse field. Four lanes are rarely
// contiguous there, so they skip that test.
INLINE Corners gather_coarse_corners(Field field, Ints i, Ints j) {
#if RN_LANES == 8
    const Ints west = (i - i[0]) | (j != j[0]);
    if (__builtin_expect(_mm256_testz_si256((__m256i)west, _mm256_set1_epi32(-4)), 1))
        return gather_narrow_corners(field, get_wrapped_offset(field, i[0], j[0]), west);
    if (_mm256_testz_si256((__m256i)west, _mm256_set1_epi32(-8)))
        return gather_window_corners(field, get_wrapped_offset(field, i[0], j[0]), west);
#endif
    return gather_scattered_corners(field, get_word_offsets(field, i, j));
}

#endif

// The cells of lanes in one row with increasing i. A window is a vector of consecutive cells that
// covers all lanes; without one, the cells are gathered. Arithmetic that is the same in all lanes
// can run on the result of load_row_window, so that fewer vectors pass through permute_row_window.
typedef struct RowWindow {
    int width; // 4 or LANES cells, or 0 without a window
    int i, j;
    Ints columns; // the permutation, or without a window each lane's column
} RowWindow;

INLINE RowWindow locate_row_window(Field field, Ints i, Ints j) {
    const int row = wrap_index(j[0], field.ny);
#if RN_LANES > 4
    const int span = i[LANES - 1] - i[0];
    if (__builtin_expect(span < LANES, 1))
        return (RowWindow){LANES == 8 && span < 4 ? 4 : LANES, wrap_index(i[0], field.nx), row,
                           i - i[0]};
#elif defined(__wasm__)
    if (__builtin_expect(i[LANES - 1] - i[0] < LANES, 1))
        return (RowWindow){LANES, wrap_index(i[0], field.nx), row,
                           (i - i[0]) * 0x04040404 + 0x03020100}; // byte indices
#endif
    const bool is_inside = i[0] >= -1 && i[LANES - 1] < field.nx;
    return (RowWindow){0, 0, row, __builtin_expect(is_inside, 1) ? i : wrap_indices(i, field.nx)};
}

INLINE Corners load_row_window(Field field, RowWindow window) {
    const int offset = window.j * field.pitch + window.i;
#if RN_LANES == 8
    if (window.width == 4)
        return load_narrow_corners(field, offset);
#endif
    if (window.width)
        return load_corners(field, offset);
    field.origin += offset;
    return gather_scattered_corners(field, window.columns);
}

INLINE Real permute_row_window([[maybe_unused]] RowWindow window, Real cells) {
#if RN_LANES == 8
    if (window.width == 4)
        return permute_narrow(cells, window.columns);
#endif
#if RN_LANES > 4
    if (window.width)
        return permute(cells, window.columns);
#elif defined(__wasm__)
    if (window.width)
        return (Real)wasm_i8x16_swizzle((Ints)cells, window.columns);
#endif
    return cells;
}

INLINE Corners gather_row_corners(Field field, Ints i, Ints j) {
    const RowWindow window = locate_row_window(field, i, j);
    const Corners c = load_row_window(field, window);
    return (Corners){
        permute_row_window(window, c.south_west), permute_row_window(window, c.south_east),
        permute_row_window(window, c.north_west), permute_row_window(window, c.north_east)};
}
