#include "core/exact_math.h"

#include <math.h>

RnComplex rn_sincos_turns(double turns) {
    const double quarters = floor(4 * turns + 0.5);
    if (!isfinite(quarters))
        return (RnComplex){NAN, NAN};
    const double x = RN_TAU * (turns - 0.25 * quarters);

    // Taylor series in Horner form, for |x| <= pi/4.
    double cosine = 1, sine = 1;
    for (int n = 18; n >= 2; n -= 2) {
        cosine = 1 - cosine * x * x / (n * (n - 1));
        sine = 1 - sine * x * x / (n * (n + 1));
    }
    sine *= x;

    const RnComplex quadrants[4] = {
        {cosine, sine}, {-sine, cosine}, {-cosine, -sine}, {sine, -cosine}};
    return quadrants[(int)(quarters - 4 * floor(0.25 * quarters))];
}

double rn_exp_negative(double x) {
    if (x > 700)
        return 0;
    const double ln2 = 0.693147180559945309417;
    const double exponent = floor(x / ln2 + 0.5);
    const double reduced = exponent * ln2 - x;
    double sum = 1;
    for (int n = 14; n >= 1; n--)
        sum = 1 + sum * reduced / n;
    return ldexp(sum, -(int)exponent);
}

double rn_cube_root(double x) {
    int exponent;
    if (frexp(x, &exponent) == 0)
        return 0;
    double root = ldexp(1, exponent / 3);
    for (int k = 0; k < 8; k++)
        root = (2 * root + x / (root * root)) / 3;
    return root;
}

// The SplitMix64 finaliser (Steele, Lea and Flood 2014).
uint64_t rn_splitmix64(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

double rn_random_uniform(uint64_t seed, int stream, int index) {
    const uint64_t counter = ((uint64_t)stream << 32) + (uint64_t)index + 1;
    return (double)(rn_splitmix64(rn_splitmix64(seed) + counter * 0x9e3779b97f4a7c15u) >> 11) *
           0x1p-53;
}
