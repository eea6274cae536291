// Arithmetic shared by all kernels. It uses only exactly rounded primitives, so every CPU gives the
// same bits.
#pragma once

#include "device/language.h"

// Returns `low` if x is NaN.
KERNEL_FUNCTION Real clamp_real(Real x, float low, float high) {
    return min_real(max_real(x, splat(low)), splat(high));
}

// Clamps `index` to [0, last].
KERNEL_FUNCTION int clamp_index(int index, int last) {
    return -min_int(-min_int(index, last), 0);
}

KERNEL_FUNCTION Real zero_unless(Mask mask, Real value) {
    return select_real(mask, value, splat(0.0f));
}

KERNEL_FUNCTION Real positive_part(Real x) {
    return max_real(x, splat(0.0f));
}

KERNEL_FUNCTION float select_axis(float x, float y, int is_x) {
    if (is_x != 0)
        return x;
    return y;
}

KERNEL_FUNCTION Real lerp(Real a, Real b, Real fraction) {
    return a + (b - a) * fraction;
}

// Flushes |x| < 1e-18 to zero. Subnormals are slow on some processors and WebAssembly has no
// flush-to-zero mode. The threshold keeps the product of two flushed values normal.
KERNEL_FUNCTION Real flush_tiny(Real x) {
    return select_real(abs_real(x) < 1e-18f, splat(0.0f), x);
}

// Tests the exponent bits, because a GPU compiler may assume that no float is NaN.
KERNEL_FUNCTION Mask is_not_finite(Real x) {
    return (to_bits(x) & 0x7f800000) == 0x7f800000;
}

// 2^x with a relative error of 3e-7. x is clamped to [-60, 60].
KERNEL_FUNCTION Real exp2_real(Real x) {
    const Real bounded = clamp_real(x, -60.0f, 60.0f);
    const Ints exponent = floor_to_ints(bounded + 0.5f);
    const Real r = (bounded - to_real(exponent)) * 0.69314718f;
    const Real tail = 0.041666668f + r * (0.0083333338f + r * 0.0013888889f);
    const Real series = 1.0f + r * (1.0f + r * (0.5f + r * (0.16666667f + r * tail)));
    return series * from_bits((exponent + 127) << 23);
}

// log2 x for x > 0, from log m = 2 atanh((m - 1) / (m + 1)) with m in [0.71, 1.41).
KERNEL_FUNCTION Real log2_real(Real x) {
    const Ints exponent = (to_bits(x) - 0x3f3504f3) >> 23;
    const Real mantissa = from_bits(to_bits(x) - exponent * 0x800000);
    const Real s = (mantissa - 1.0f) / (mantissa + 1.0f);
    const Real s2 = s * s;
    return to_real(exponent) +
           s * (2.8853901f + s2 * (0.96179669f + s2 * (0.57707802f + s2 * 0.41219858f)));
}

// x^y for x >= 0, clamped to [2^-60, 2^60].
KERNEL_FUNCTION Real pow_real(Real x, float y) {
    return exp2_real(log2_real(max_real(x, splat(1e-30f))) * y);
}

// exp(-x)
KERNEL_FUNCTION Real exp_negative(Real x) {
    return exp2_real(x * -1.4426950f);
}

// Abramowitz and Stegun 7.1.26, with an absolute error of 1.5e-7.
KERNEL_FUNCTION Real erf_real(Real x) {
    const Real t = 1.0f / (1.0f + 0.3275911f * abs_real(x));
    const Real tail = 1.4214137f + t * (-1.4531520f + t * 1.0614054f);
    const Real abs_erf =
        1.0f - t * (0.25482959f + t * (-0.28449674f + t * tail)) * exp_negative(x * x);
    return select_real(x < 0.0f, -abs_erf, abs_erf);
}

KERNEL_FUNCTION Pair multiply_complex(Pair a, Pair b) {
    return (Pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
