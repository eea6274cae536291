// Processor feature detection.
#pragma once

#ifndef RN_MAX_LANES
#define RN_MAX_LANES 16 // the build defines it only if it omits the wider kernels
#endif

static inline int rn_detect_lane_count(void) {
#if defined(__x86_64__)
    if (RN_MAX_LANES >= 16 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return 16;
    if (RN_MAX_LANES >= 8 && __builtin_cpu_supports("avx2"))
        return 8;
#endif
    return 4;
}

static inline const char *rn_get_instruction_set(int lanes) {
#if defined(__x86_64__)
    const char *narrowest = "SSE2";
#elif defined(__aarch64__)
    const char *narrowest = "NEON";
#elif defined(__wasm_simd128__)
    const char *narrowest = "WebAssembly SIMD";
#else
    const char *narrowest = "portable C";
#endif
    return lanes == 16 ? "AVX-512" : lanes == 8 ? "AVX2" : narrowest;
}
