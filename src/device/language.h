// The CPU implementation of the kernel language; device/webgpu/language.wgsl is the GPU's, and
// docs/kernels.md describes both. The build compiles each kernel once for each RN_LANES.
#pragma once

#include "device/cpu/lanes.h"
#include "device/cpu/memory.h"

#include "device/cpu/gather3.h"
#include "device/cpu/quads.h"
#include "device/cpu/records.h"

// A lane kernel runs once for every LANES consecutive indices of a row, starting at (i, j).
#define LANE_KERNEL INLINE void

typedef struct Index2 {
    int i, j;
} Index2;

// A strip kernel covers up to STRIP_LENGTH consecutive vectors of a row, with one loop for each
// stage and local arrays between the stages (loop fission):
//     FOR_EACH_VECTOR(k, strip) start[k] = first_stage(get_strip_index(strip, k));
// This overlaps the latencies of a long chain of dependent loads. The GPU hides latency with
// threads, so its strips have one vector.
#define STRIP_KERNEL INLINE void
// NOLINTNEXTLINE(bugprone-macro-parentheses): k is declared here
#define FOR_EACH_VECTOR(k, strip) for (int k = 0; (k) < (strip).vector_count; (k)++)
// An extended strip has one more vector, for next_lanes or previous_lanes.
enum { STRIP_LENGTH = 16, EXTENDED_STRIP_LENGTH = 17 };

// The position after the lowest run of set bits.
INLINE int find_run_end(int set) {
    return __builtin_ctz((unsigned)(set + (set & -set)));
}

// A set of a strip's vectors has bit k for vector k. This loop visits those in `set`. The GPU
// visits all `length` vectors, so the set may only omit work that would change nothing.
// NOLINTBEGIN(bugprone-macro-parentheses): k is declared here
#define FOR_EACH_MEMBER(k, set, length)                                                            \
    for (int k##_rest = (set); k##_rest != 0; k##_rest &= -(1 << find_run_end(k##_rest)))          \
        for (int k = __builtin_ctz((unsigned)k##_rest), k##_end = find_run_end(k##_rest);          \
             k < k##_end; k++)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct Strip {
    int i, j, vector_count;
} Strip;

INLINE Index2 get_strip_index(Strip strip, int vector) {
    return (Index2){strip.i + vector * LANES, strip.j};
}

// A workgroup kernel runs once for each invocation of each workgroup, in phases:
//     for (int item = group.invocation_index; item < count; item += WORKGROUP_SIZE) { ... }
//     workgroup_barrier();
// A CPU workgroup has one invocation, so the phases are successive loops.
#define WORKGROUP_KERNEL INLINE void

// A GPU invocation stalls on each load in a loop, unless it issues LOADS_IN_FLIGHT at a time.
enum { WORKGROUP_SIZE = 1, LOADS_IN_FLIGHT = 1 };

INLINE void workgroup_barrier(void) {}

// A barrier between phases that communicate through storage buffers instead of workgroup memory.
INLINE void storage_barrier(void) {}

// Marks a loaded value or condition as uniform across the workgroup. WGSL's uniformity analysis
// otherwise rejects a barrier in control flow that depends on it. Every invocation must call it,
// and it uses 16 bytes of workgroup memory.
INLINE int workgroup_uniform_load(int value) {
    return value;
}

INLINE bool workgroup_uniform_condition(bool condition) {
    return condition;
}

// Functions that kernels call. A phase is large, so the CPU does not inline it.
#define KERNEL_FUNCTION INLINE
#define KERNEL_PHASE static __attribute__((noinline, unused))

#ifdef __clang__ // which would otherwise merge the two identical calls below before it inlines them
#define NO_MERGE __attribute__((nomerge))
#else
#define NO_MERGE
#endif

// Executes `call` with loop unswitching: the CPU gets one copy for each value of `condition`. On
// the GPU a SpecConstant argument has the same effect.
#define SPECIALIZE_ON(condition, call)                                                             \
    do {                                                                                           \
        if (condition) /* NOLINT(bugprone-branch-clone) */                                         \
            (call);                                                                                \
        else                                                                                       \
            NO_MERGE(call);                                                                        \
    } while (0)

// Asks the C compiler to unroll the next loop. The GPU unrolls every loop with constant bounds.
#define UNROLLED _Pragma("GCC unroll 16")
