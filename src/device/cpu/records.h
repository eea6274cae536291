// Records of consecutive words in workgroup memory, one for each lane.
//
// A scatter adds its lanes in ascending order, so the sums do not depend on the vector width. It is
// not atomic, and each record must start at a multiple of 8 words, or of 4 if it has 4 words.
#pragma once

#include "device/cpu/quads.h"

typedef float Vector4 __attribute__((vector_size(16), may_alias));

// Stores LANES records of four words from `first_word`.
INLINE void store_shared_quad(Workgroup group, int first_word, Quad value) {
    store_records(group.memory.words + first_word, value);
}

// Loads the first `count` rows, a multiple of 4, from word `base` plus each lane's offset.
INLINE Real16 gather_shared_records(Workgroup group, int base, Ints lane_offsets, int count) {
    const LaneArray offsets = spill_lanes(lane_offsets);
    Real16 values;
    _Pragma("GCC unroll 4") for (int row = 0; row < count; row += 4) {
        const Quad q = gather_records(group.memory.words + base + row, offsets.lane);
        values.row[row] = (Real)q.x;
        values.row[row + 1] = (Real)q.y;
        values.row[row + 2] = (Real)q.z;
        values.row[row + 3] = (Real)q.w;
    }
    return values;
}

// Four vectors after a 4 x 4 transpose: the record of lane l is group l / 4 of row l % 4, where a
// group is four lanes.
typedef struct TransposedQuad {
    Real row[4];
} TransposedQuad;

INLINE TransposedQuad transpose_rows(const Real *rows) {
    const Quad q =
        transpose_quad((Quad){(Ints)rows[0], (Ints)rows[1], (Ints)rows[2], (Ints)rows[3]});
    return (TransposedQuad){{(Real)q.x, (Real)q.y, (Real)q.z, (Real)q.w}};
}

INLINE Vector4 get_lane_record(TransposedQuad quad, int lane) {
    const Real row = quad.row[lane % 4];
    const int first = lane / 4 * 4;
    return (Vector4){row[first], row[first + 1], row[first + 2], row[first + 3]};
}

// Adds `scale` times a lane's records in `low` and `high` to eight words.
INLINE void add_lane_records(float *words, TransposedQuad low, TransposedQuad high, int lane,
                             float scale) {
    const Real a = low.row[lane % 4], b = high.row[lane % 4];
#if RN_LANES == 4
    *(Vector4 *)words += a * scale;
    *(Vector4 *)(words + 4) += b * scale;
#elif RN_LANES == 8
    *(__m256 *)words +=
        (lane < 4 ? _mm256_permute2f128_ps(a, b, 0x20) : _mm256_permute2f128_ps(a, b, 0x31)) *
        scale;
#else
    const Ints index = (Ints){0, 1, 2, 3, 16, 17, 18, 19} + lane / 4 * 4;
    *(__m256 *)words +=
        _mm512_castps512_ps256(_mm512_permutex2var_ps(a, (__m512i)index, b)) * scale;
#endif
}

// Adds the first `count` rows of `values`, which is 4 or 16.
INLINE void scatter_add_shared(Workgroup group, int base, Ints lane_offsets, Real16 values,
                               int count) {
    const LaneArray offsets = spill_lanes(lane_offsets);
    TransposedQuad quads[4];
    _Pragma("GCC unroll 4") for (ptrdiff_t k = 0; k < count / 4; k++) quads[k] =
        transpose_rows(values.row + 4 * k);
    _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) {
        float *words = group.memory.words + base + offsets.lane[lane];
        if (count == 4) {
            *(Vector4 *)words += get_lane_record(quads[0], lane);
        } else {
            add_lane_records(words, quads[0], quads[1], lane, 1);
            add_lane_records(words + 8, quads[2], quads[3], lane, 1);
        }
    }
}

// Adds 24 words: rows 0 to 7 of `factors` times row 8, then times row 9, then times row 10.
INLINE void scatter_add_outer_product(Workgroup group, int base, Ints lane_offsets,
                                      Real16 factors) {
    const LaneArray offsets = spill_lanes(lane_offsets);
    const TransposedQuad low = transpose_rows(factors.row), high = transpose_rows(factors.row + 4);
    float scales[3][LANES];
    memcpy(scales, factors.row + 8, sizeof scales);
#if RN_LANES > 4
    __asm__("" : "+m"(scales)); // a broadcast from memory needs no shuffle
#endif
    _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) {
        float *words = group.memory.words + base + offsets.lane[lane];
        _Pragma("GCC unroll 3") for (ptrdiff_t k = 0; k < 3; k++)
            add_lane_records(words + 8 * k, low, high, lane, scales[k][lane]);
    }
}
