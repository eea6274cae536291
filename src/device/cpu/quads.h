// Records of four integers, one for each lane. A lane's record is a single load or store.
#pragma once

#include "device/cpu/memory.h"

typedef struct Quad {
    Ints x, y, z, w;
} Quad;

typedef float Record __attribute__((vector_size(16), aligned(4), may_alias));

// Within each group of four lanes, as `unpcklps`, `unpckhps` and `shufps` do.
#define ZIP(k, high) ((k) / 4 * 4 + (k) % 4 / 2 + 2 * (high) + (k) % 2 * RN_LANES)
#define HALVES(k, high) ((k) / 4 * 4 + (k) % 2 + 2 * (high) + (k) % 4 / 2 * RN_LANES)

INLINE Quad transpose_quad(Quad q) {
    const Ints a = SHUFFLE(q.x, q.y, ZIP, 0), b = SHUFFLE(q.z, q.w, ZIP, 0);
    const Ints c = SHUFFLE(q.x, q.y, ZIP, 1), d = SHUFFLE(q.z, q.w, ZIP, 1);
    return (Quad){SHUFFLE(a, b, HALVES, 0), SHUFFLE(a, b, HALVES, 1), SHUFFLE(c, d, HALVES, 0),
                  SHUFFLE(c, d, HALVES, 1)};
}

// The records of every fourth lane from index[0].
INLINE Ints load_records(const float *words, const int *index) {
#if RN_LANES == 16
    Real all = _mm512_broadcast_f32x4(*(const Record *)(words + index[0]));
    all = _mm512_mask_broadcast_f32x4(all, 0x00f0, *(const Record *)(words + index[4]));
    all = _mm512_mask_broadcast_f32x4(all, 0x0f00, *(const Record *)(words + index[8]));
    return (Ints)_mm512_mask_broadcast_f32x4(all, 0xf000, *(const Record *)(words + index[12]));
#elif RN_LANES == 8
    return (Ints)_mm256_set_m128(*(const Record *)(words + index[4]),
                                 *(const Record *)(words + index[0]));
#else
    return (Ints) * (const Record *)(words + index[0]);
#endif
}

// Lane k's record starts at word index[k].
INLINE Quad gather_records(const float *words, const int *index) {
    return transpose_quad((Quad){load_records(words, index), load_records(words, index + 1),
                                 load_records(words, index + 2), load_records(words, index + 3)});
}

INLINE Quad gather_quad(Quads array, Ints lane_index) {
    const LaneArray first_words = spill_lanes(4 * lane_index);
    return gather_records(array.words, first_words.lane);
}

// Swaps a lane's index within its group of four with the index of the group.
#define REGROUPED(k, unused) ((k) % 4 * (RN_LANES / 4) + (k) / 4)
#define UNGROUPED(k, unused) ((k) % (RN_LANES / 4) * 4 + (k) / (RN_LANES / 4))

// Loads LANES records from index `first`.
INLINE Quad load_quad(Quads array, int first) {
#if RN_LANES == 16
    const int word = 4 * first;
    const Quad q = transpose_quad((Quad){load_ints(array, word), load_ints(array, word + LANES),
                                         load_ints(array, word + 2 * LANES),
                                         load_ints(array, word + 3 * LANES)});
    return (Quad){SHUFFLE(q.x, q.x, UNGROUPED, 0), SHUFFLE(q.y, q.y, UNGROUPED, 0),
                  SHUFFLE(q.z, q.z, UNGROUPED, 0), SHUFFLE(q.w, q.w, UNGROUPED, 0)};
#else
    return gather_records(array.words + 4 * (ptrdiff_t)first,
                          (const int[]){0, 4, 8, 12, 16, 20, 24, 28});
#endif
}

INLINE void prefetch_quad(Quads array, int index) {
    __builtin_prefetch((const Record *)array.words + index);
}

// Stores the records of all lanes in consecutive words.
INLINE void store_records(float *words, Quad value) {
#if RN_LANES == 16
    value =
        (Quad){SHUFFLE(value.x, value.x, REGROUPED, 0), SHUFFLE(value.y, value.y, REGROUPED, 0),
               SHUFFLE(value.z, value.z, REGROUPED, 0), SHUFFLE(value.w, value.w, REGROUPED, 0)};
#endif
    const Quad q = transpose_quad(value);
    const Real rows[4] = {(Real)q.x, (Real)q.y, (Real)q.z, (Real)q.w};
    _Pragma("GCC unroll 4") for (ptrdiff_t k = 0; k < 4; k++) {
#if RN_LANES == 8
        const Real a = rows[k % 2 * 2], b = rows[k % 2 * 2 + 1];
        *(UnalignedReal *)(words + k * LANES) =
            k < 2 ? _mm256_permute2f128_ps(a, b, 0x20) : _mm256_permute2f128_ps(a, b, 0x31);
#else
        *(UnalignedReal *)(words + k * LANES) = rows[k];
#endif
    }
}

// Stores LANES records from index `first`, skipping those at or after `end`.
INLINE void store_quad(Quads array, int first, int end, Quad value) {
    float *words = array.words + 4 * (ptrdiff_t)first;
    if (first + LANES <= end) {
        store_records(words, value);
    } else if (first < end) {
        float all[4 * LANES];
        store_records(all, value);
        memcpy(words, all, (size_t)(end - first) * sizeof(Record));
    }
}
