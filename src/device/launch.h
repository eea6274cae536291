// Declarations shared by host code and kernels: arrays, fields, and kernel launches.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A buffer of 32-bit words in device memory. The handle is eight bytes on every platform, so
// argument structs have one layout.
#ifdef RN_LANES
// A CPU kernel sees no union, because GCC copies a struct that contains one through the stack
// instead of splitting it into registers. Every view of a Field would then stall a load.
typedef struct Array {
    alignas(8) float *words;
} Array;
#else
typedef union Array {
    float *words; // on the CPU
    void *buffer; // on the GPU
    alignas(8) uint64_t bits;
} Array;
#endif

// Complex numbers in blocks: `lanes` real parts, then `lanes` imaginary parts.
typedef Array Pairs;

// Records of four integers, loaded and stored as a unit.
typedef Array Quads;

// Integers that a kernel only increments atomically. Other kernels see a plain array.
typedef Array Counters;

// A specialization constant: the GPU compiles one pipeline for each value. It must not depend on
// the size of the grid.
typedef int SpecConstant;

// A 2D grid with ghost cells. Cell (i, j) of channel c is word origin + c * channel_stride + j *
// pitch + i. Along a periodic axis, storing a cell also stores its periodic images; the model fills
// the other ghost cells.
typedef struct Field {
    Array data;
    int nx, ny;
    SpecConstant channels;
    int origin, pitch, channel_stride;
    SpecConstant periodic_axes; // PERIODIC_X | PERIODIC_Y
    int ghost_rows;
} Field;

enum { PERIODIC_X = 1, PERIODIC_Y = 2 };

// Argument types declare the access mode. One array must not be bound as both In and Out.
typedef Array ArrayIn, ArrayOut;
typedef Pairs PairsIn, PairsOut;
typedef Quads QuadsIn, QuadsOut;
typedef Field FieldIn, FieldOut;

enum {
    RN_MAX_VECTOR_WIDTH = 16,     // lanes; the row padding and the ghost column count
    RN_GHOST_ROWS = 2,            // above and below
    RN_MAX_ARGUMENT_BYTES = 1024, // of a kernel's argument struct
};

// The size of a launch. A lane kernel covers x by y indices. A workgroup kernel has x workgroups,
// each with `shared_words` of workgroup memory and at most `workgroup_size` invocations.
typedef struct RnExtent {
    int x, y;
    int shared_words, workgroup_size;
    // A cost hint for CPU scheduling: the additional rows that each index processes, or the
    // additional multiples of `shared_words` that each workgroup processes.
    int extra_rows;
    bool prefers_8_lanes; // the kernel is slower with 16, so a CPU that has them uses 8
} RnExtent;

// Runs the rows or workgroups [first, last) on the CPU.
typedef void RnCpuEntry(const void *arguments, int width, int first, int last, float *scratch);

typedef struct RnKernel RnKernel;
typedef struct RnDevice RnDevice;

// Queues a kernel. The device records a failure, and its next poll reports it.
void rn_launch(RnDevice *device, const RnKernel *kernel, RnExtent extent, const void *arguments);

// Declares the kernel `name` and its typed launcher, launch_name(device, extent, arguments).
#define RN_KERNEL(name, Arguments)                                                                 \
    extern const RnKernel rn_kernel_##name;                                                        \
    static inline void launch_##name(RnDevice *device, RnExtent extent, const Arguments *args) {   \
        rn_launch(device, &rn_kernel_##name, extent, args);                                        \
    }                                                                                              \
    static_assert(sizeof(Arguments) <= RN_MAX_ARGUMENT_BYTES, "too many arguments")
