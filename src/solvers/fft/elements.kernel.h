// The complex elements of a transform: their addresses in workgroup memory, and their arithmetic.
#pragma once

#include "grid/arithmetic.kernel.h"
#include "solvers/fft/fft_kernels.h"

// If the length is a multiple of 16, one slot of padding after every 16 elements avoids cache-set
// and bank conflicts at power-of-two strides.
KERNEL_FUNCTION int get_element_slot(FftPlan fft, int element) {
    return element + (element >> fft.padding_shift);
}

KERNEL_FUNCTION Pair load_element(FftPlan fft, Workgroup group, int element) {
    return load_shared_pair(group, get_element_slot(fft, element));
}

KERNEL_FUNCTION void store_element(FftPlan fft, Workgroup group, int element, Pair value) {
    store_shared_pair(group, get_element_slot(fft, element), value);
}

KERNEL_FUNCTION Pair add_complex(Pair a, Pair b) {
    return (Pair){a.re + b.re, a.im + b.im};
}

KERNEL_FUNCTION Pair subtract_complex(Pair a, Pair b) {
    return (Pair){a.re - b.re, a.im - b.im};
}

KERNEL_FUNCTION Pair scale_complex(Pair a, float factor) {
    return (Pair){a.re * factor, a.im * factor};
}

// a conj(b)
KERNEL_FUNCTION Pair multiply_conjugate(Pair a, Pair b) {
    return (Pair){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

// a + i b and a - i b
KERNEL_FUNCTION Pair add_times_i(Pair a, Pair b) {
    return (Pair){a.re - b.im, a.im + b.re};
}

KERNEL_FUNCTION Pair subtract_times_i(Pair a, Pair b) {
    return (Pair){a.re + b.im, a.im - b.re};
}

// Swapping the real and imaginary parts before and after a forward transform gives the inverse
// transform.
KERNEL_FUNCTION Pair swap_parts_if(bool is_inverse, Pair a) {
    if (is_inverse)
        return (Pair){a.im, a.re};
    return a;
}
