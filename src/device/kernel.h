// What a back end needs to launch a kernel. tools/kernelc generates an RnKernel for each kernel.
#pragma once

#include "device/launch.h"

enum {
    RN_MAX_BINDINGS = 8, // storage buffers per kernel: the minimum among browsers
    RN_MAX_SPEC_CONSTANTS = 32,
};

typedef struct RnBinding {
    int offset; // of the array in the arguments
    bool is_writable;
} RnBinding;

struct RnKernel {
    const char *name;
    bool uses_workgroups;
    int argument_bytes;
    RnCpuEntry *cpu[3]; // for 4, 8 and 16 lanes
    int binding_count;
    RnBinding bindings[RN_MAX_BINDINGS];
    int spec_constant_count;
    uint8_t spec_constant_words[RN_MAX_SPEC_CONSTANTS]; // their word offsets in the arguments
    int rows_per_invocation;                            // of a large launch on a GPU
    const char *wgsl; // without the specialization constants and the workgroup memory
};

#if !defined(__x86_64__) || RN_MAX_LANES == 4
#define RN_CPU_ENTRIES(name) rn_cpu_##name##_4
#elif RN_MAX_LANES == 8
#define RN_CPU_ENTRIES(name) rn_cpu_##name##_4, rn_cpu_##name##_8
#else
#define RN_CPU_ENTRIES(name) rn_cpu_##name##_4, rn_cpu_##name##_8, rn_cpu_##name##_16
#endif

// The JavaScript package keeps the WGSL in a file of its own, unoptimized and for one row.
#ifdef RN_EXTERNAL_WGSL
#define RN_WGSL(row_count, text) .rows_per_invocation = 1, .wgsl = ""
#else
#define RN_WGSL(row_count, text) .rows_per_invocation = (row_count), .wgsl = (text)
#endif
