// The processor's floating-point mode.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

// Sets the floating-point control register and returns its previous value. RN_DEFAULT_FLOAT_MODE
// rounds to nearest, keeps subnormals and masks all exceptions, which is WebAssembly's only mode.
#if defined(__x86_64__)
enum { RN_DEFAULT_FLOAT_MODE = 0x1f80 };

static inline uint64_t rn_swap_float_mode(uint64_t mode) {
    const uint64_t previous = _mm_getcsr();
    _mm_setcsr((unsigned)mode);
    return previous;
}
#else
enum { RN_DEFAULT_FLOAT_MODE = 0 };

static inline uint64_t rn_swap_float_mode(uint64_t mode) {
    uint64_t previous = mode;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(previous) : "r"(mode));
#endif
    return previous;
}
#endif
