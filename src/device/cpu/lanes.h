// Lane types and arithmetic. Every function gives the same bits on every instruction set.
#pragma once

#include <string.h>

#if defined(__x86_64__) && RN_LANES > 4
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h> // immintrin.h takes half a second to parse
#elif defined(__wasm__)
#include <wasm_simd128.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#ifndef RN_LANES
#define RN_LANES 4 // for editors and linters, which read a kernel file on its own
#endif
enum { LANES = RN_LANES };

typedef float Real __attribute__((vector_size(4 * RN_LANES)));
typedef int Ints __attribute__((vector_size(4 * RN_LANES)));
typedef Ints Mask; // from a comparison; combine with & and |

// EACH_LANE(f, x) is f(0, x), f(1, x), ... ; X86(f) is the intrinsic _mm*_f of this width.
#define FOUR_LANES(f, k, x) f((k), x), f((k) + 1, x), f((k) + 2, x), f((k) + 3, x)
#if RN_LANES == 16
#define EACH_LANE(f, x)                                                                            \
    FOUR_LANES(f, 0, x), FOUR_LANES(f, 4, x), FOUR_LANES(f, 8, x), FOUR_LANES(f, 12, x)
#define X86(f) _mm512_##f
#define X86_INTS __m512i
#elif RN_LANES == 8
#define EACH_LANE(f, x) FOUR_LANES(f, 0, x), FOUR_LANES(f, 4, x)
#define X86(f) _mm256_##f
#define X86_INTS __m256i
#else
#define EACH_LANE(f, x) FOUR_LANES(f, 0, x)
#define X86(f) _mm_##f
#endif

// Lane k of the result is lane f(k, x) of a followed by b.
#ifdef __clang__
#define SHUFFLE(a, b, f, x) __builtin_shufflevector(a, b, EACH_LANE(f, x))
#else
#define SHUFFLE(a, b, f, x) __builtin_shuffle(a, b, (Ints){EACH_LANE(f, x)})
#endif

#define LANE_CONSTANT(k, x) (x)
#define LANE_PLUS(k, x) ((k) + (x))

INLINE Real splat(float x) {
    return (Real){EACH_LANE(LANE_CONSTANT, x)};
}

INLINE Ints splat_int(int x) {
    return (Ints){EACH_LANE(LANE_CONSTANT, x)};
}

// first, first + 1, ...
INLINE Ints iota(int first) {
    return (Ints){EACH_LANE(LANE_PLUS, 0)} + first;
}

INLINE float first_lane(Real x) {
    return x[0];
}

INLINE Real to_real(Ints x) {
    return __builtin_convertvector(x, Real);
}

INLINE float to_float(int x) {
    return (float)x;
}

// Truncates towards zero.
INLINE int to_int(float x) {
    return (int)x;
}

INLINE Ints to_bits(Real x) {
    return (Ints)x;
}

INLINE Real from_bits(Ints x) {
    return (Real)x;
}

// An integer hash with full avalanche: the finalizer of Appleby's MurmurHash3.
INLINE Ints hash_ints(Ints seed) {
    typedef unsigned Bits __attribute__((vector_size(4 * RN_LANES)));
    Bits x = (Bits)seed;
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return (Ints)(x ^ x >> 16);
}

INLINE Ints select_ints(Mask mask, Ints if_true, Ints if_false) {
#ifdef __wasm__
    return wasm_v128_bitselect(if_true, if_false, mask);
#else
    return (if_true & mask) | (if_false & ~mask);
#endif
}

INLINE Real select_real(Mask mask, Real if_true, Real if_false) {
    return (Real)select_ints(mask, (Ints)if_true, (Ints)if_false);
}

// Bit k is set if lane k of `mask` is true.
INLINE unsigned get_lane_bits(Mask mask) {
#if RN_LANES == 16
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif defined(__x86_64__)
    return (unsigned)X86(movemask_ps)((Real)mask);
#elif defined(__wasm__)
    return wasm_i32x4_bitmask(mask);
#elif defined(__aarch64__)
    return vaddvq_u32((uint32x4_t)(mask & (Ints){1, 2, 4, 8}));
#else
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

INLINE bool any_lane(Mask mask) {
#ifdef __wasm__
    return wasm_v128_any_true(mask);
#elif defined(__aarch64__)
    return vmaxvq_u32((uint32x4_t)mask) != 0;
#else
    return get_lane_bits(mask) != 0;
#endif
}

INLINE int min_int(int a, int b) {
    return a < b ? a : b;
}

INLINE Ints min_ints(Ints a, Ints b) {
#if RN_LANES > 4
    return (Ints)X86(min_epi32)((X86_INTS)a, (X86_INTS)b);
#else
    return select_ints(a < b, a, b);
#endif
}

INLINE Ints max_ints(Ints a, Ints b) {
#if RN_LANES > 4
    return (Ints)X86(max_epi32)((X86_INTS)a, (X86_INTS)b);
#else
    return select_ints(a > b, a, b);
#endif
}

// Both return b if the operands are equal or either is NaN, as on x86.
INLINE Real min_real(Real a, Real b) {
#if defined(__x86_64__)
    return X86(min_ps)(a, b);
#elif defined(__wasm__)
    return __builtin_wasm_pmin_f32x4(b, a);
#else
    return select_real(a < b, a, b);
#endif
}

INLINE Real max_real(Real a, Real b) {
#if defined(__x86_64__)
    return X86(max_ps)(a, b);
#elif defined(__wasm__)
    return __builtin_wasm_pmax_f32x4(b, a);
#else
    return select_real(a > b, a, b);
#endif
}

INLINE Real abs_real(Real x) {
    return (Real)((Ints)x & 0x7fffffff);
}

// min(|a|, |b|), with the sign of a.
INLINE Real min_magnitude(Real a, Real b) {
#if RN_LANES == 16
    return _mm512_range_ps(a, b, 2);
#else
    return (Real)((Ints)min_real(abs_real(a), abs_real(b)) | ((Ints)a & ~0x7fffffff));
#endif
}

// The operand of smaller magnitude if the signs agree, and otherwise zero.
INLINE Real minmod(Real a, Real b) {
#if RN_LANES == 16
    return _mm512_maskz_range_ps(
        _mm512_cmpge_epi32_mask((__m512i)((Ints)a ^ (Ints)b), _mm512_setzero_si512()), a, b, 2);
#else
    return (Real)((Ints)min_magnitude(a, b) & ~(((Ints)a ^ (Ints)b) >> 31));
#endif
}

INLINE Real sqrt_real(Real x) {
#if defined(__x86_64__)
    return X86(sqrt_ps)(x);
#elif defined(__wasm__)
    return __builtin_wasm_sqrt_f32x4(x);
#elif defined(__aarch64__)
    return vsqrtq_f32(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = __builtin_sqrtf(x[lane]);
    return x;
#endif
}

// Clamp x first: back ends agree only for |x| < 2^22.
INLINE Ints floor_to_ints(Real x) {
#if RN_LANES == 16
    return (Ints)_mm512_cvt_roundps_epi32(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif RN_LANES == 8
    return __builtin_convertvector(_mm256_floor_ps(x), Ints);
#elif defined(__wasm__)
    // Adding 1.5 * 2^23 leaves the integer in the low mantissa bits, faster than a saturating
    // conversion.
    return (Ints)(__builtin_wasm_floor_f32x4(x) + 12582912.0f) - 0x4b400000;
#elif defined(__aarch64__)
    return vcvtmq_s32_f32(x);
#else
    const Ints truncated = __builtin_convertvector(x, Ints);
    return truncated + (to_real(truncated) > x);
#endif
}

// x - floor(x), for the range of floor_to_ints.
INLINE Real fraction_real(Real x) {
#if RN_LANES == 16
    return x - _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif RN_LANES == 8
    return x - _mm256_floor_ps(x);
#elif defined(__wasm__)
    return x - __builtin_wasm_floor_f32x4(x);
#elif defined(__aarch64__)
    return x - vrndmq_f32(x);
#else
    const Real truncated = to_real(__builtin_convertvector(x, Ints));
    return (x - truncated) + (Real)((truncated > x) & (Ints)splat(1.0f));
#endif
}

// Rounds to nearest, with ties away from zero, so the result is symmetric in the sign of x.
INLINE Ints round_to_ints(Real x) {
    return __builtin_convertvector(x + from_bits((to_bits(x) & ~0x7fffffff) | 0x3f000000), Ints);
}

// The even and the odd lanes of a followed by b.
#define EVERY_SECOND(k, first) (2 * (k) + (first))

INLINE Real even_lanes(Real a, Real b) {
    return SHUFFLE(a, b, EVERY_SECOND, 0);
}

INLINE Real odd_lanes(Real a, Real b) {
    return SHUFFLE(a, b, EVERY_SECOND, 1);
}

// For consecutive vectors a and b: the lane after each of a, and the lane before each of b.
INLINE Real next_lanes(Real a, Real b) {
    return SHUFFLE(a, b, LANE_PLUS, 1);
}

INLINE Real previous_lanes(Real a, Real b) {
    return SHUFFLE(a, b, LANE_PLUS, RN_LANES - 1);
}

// Repeats each lane of the lower half twice.
#define HALVED(k, unused) ((k) / 2)

INLINE Real duplicate_low_lanes(Real x) {
    return SHUFFLE(x, x, HALVED, 0);
}

typedef struct Pair {
    Real re, im;
} Pair;

// Exchanges bit `bit` of the row number with the same bit of the lane number.
#define KEEP_LOW(k, bit) ((k) & (bit) ? (k) - (bit) + RN_LANES : (k))
#define KEEP_HIGH(k, bit) ((k) & (bit) ? (k) + RN_LANES : (k) + (bit))
#define EXCHANGE_BIT(rows, bit)                                                                    \
    _Pragma("GCC unroll 16") for (int row = 0; row < LANES; row++) if (!(row & (bit))) {           \
        const Real low = (rows)[row], high = (rows)[row | (bit)];                                  \
        (rows)[row] = SHUFFLE(low, high, KEEP_LOW, bit);                                           \
        (rows)[row | (bit)] = SHUFFLE(low, high, KEEP_HIGH, bit);                                  \
    }

// Transposes a LANES x LANES matrix whose rows are `stride` vectors apart.
INLINE void transpose_square(Real *first, size_t stride) {
    Real rows[LANES];
    _Pragma("GCC unroll 16") for (size_t row = 0; row < LANES; row++) rows[row] =
        first[stride * row];
    EXCHANGE_BIT(rows, 1)
    EXCHANGE_BIT(rows, 2)
#if RN_LANES >= 8
    EXCHANGE_BIT(rows, 4)
#endif
#if RN_LANES == 16
    EXCHANGE_BIT(rows, 8)
#endif
    _Pragma("GCC unroll 16") for (size_t row = 0; row < LANES; row++) first[stride * row] =
        rows[row];
}

// A LANES x LANES matrix of pairs.
typedef struct PairBlock {
    Pair row[LANES];
} PairBlock;

INLINE void transpose_block(PairBlock *block) {
    transpose_square((Real *)block, 2);
    transpose_square((Real *)block + 1, 2);
}

typedef struct Real16 {
    Real row[16];
} Real16;

INLINE int get_min_lane(Ints x) {
    int lowest = x[0];
    for (int lane = 1; lane < LANES; lane++)
        lowest = min_int(lowest, x[lane]);
    return lowest;
}

// For operands from 0 to 32767. SSE2 has no 32-bit multiplication, and AVX2's is slow on Intel.
INLINE Ints multiply_short_ints(Ints x, int factor) {
#if defined(__x86_64__) && RN_LANES == 4
    return (Ints)_mm_madd_epi16((__m128i)x, (__m128i)splat_int(factor));
#elif RN_LANES == 8
    return (Ints)_mm256_madd_epi16((__m256i)x, (__m256i)splat_int(factor));
#else
    return x * factor;
#endif
}

// A vector spilled to memory: loading its lanes is faster than extracting them.
typedef struct LaneArray {
    int lane[LANES];
} LaneArray;

INLINE LaneArray spill_lanes(Ints x) {
    LaneArray list;
    memcpy(&list, &x, sizeof list);
#if RN_LANES > 4
    __asm__("" : "+m"(list));
#endif
    return list;
}
