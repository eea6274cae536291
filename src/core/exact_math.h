// Elementary functions that give the same bits on every platform, which libm does not guarantee.
#pragma once

#include <stdint.h>

#define RN_TAU 6.283185307179586476925

typedef struct RnComplex {
    double re, im;
} RnComplex;

// exp(2 pi i turns), accurate to about 2e-16.
RnComplex rn_sincos_turns(double turns);

// exp(-x) for x >= 0.
double rn_exp_negative(double x);

double rn_cube_root(double x); // for x >= 0

static inline RnComplex rn_complex_multiply(RnComplex a, RnComplex b) {
    return (RnComplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// A 64-bit bijection with full avalanche.
uint64_t rn_splitmix64(uint64_t bits);

// A counter-based random number in [0, 1): element `index` of the sequence (seed, stream).
double rn_random_uniform(uint64_t seed, int stream, int index);
