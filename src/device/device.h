// A device executes kernels on arrays in its memory, in submission order.
#pragma once

#include "core/context.h"
#include "device/launch.h"

// A 2D region: `rows` rows of `width` words, `pitch` words apart, from word `first`.
typedef struct RnRows {
    size_t first;
    int width, rows, pitch;
} RnRows;

// Receives the words of a readback, valid only during the call, or null if the device was lost.
typedef void RnReadCallback(void *user, const float *words);

typedef struct RnDeviceOps {
    bool (*allocate)(RnDevice *device, size_t words, Array *array); // zeroed
    void (*release)(RnDevice *device, Array array);
    // Allocates workgroup memory for launches of this size, so that no launch allocates.
    bool (*reserve)(RnDevice *device, RnExtent extent);
    void (*launch)(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments);
    void (*write)(RnDevice *device, Array array, RnRows rows, const void *source, int source_pitch);
    // Readbacks complete in order, either immediately or in a later `poll`.
    void (*read)(RnDevice *device, Array array, size_t first, size_t words,
                 RnReadCallback *callback, void *user);
    // Submits all queued work and completes the readbacks that are ready. With `wait`, it blocks
    // until the oldest one completes.
    void (*poll)(RnDevice *device, bool wait);
    void (*destroy)(RnDevice *device);
} RnDeviceOps;

enum { RN_MAX_TIMESTAMPS = 256 };

// Measures queued work without waiting for it.
typedef struct RnTimestampOps {
    // Sets timestamp `index` when the work that is queued before it completes.
    void (*write)(RnDevice *device, int index);
    // Waits for the first `count` timestamps. Their origin is arbitrary.
    void (*read)(RnDevice *device, int count, int64_t nanoseconds[]);
} RnTimestampOps;

// What the layers above select their algorithms by, instead of by the back end.
typedef struct RnDeviceCapabilities {
    bool has_parallel_invocations;  // a workgroup has many invocations, and needs work for them all
    bool has_host_memory;           // the host can dereference Array.words
    bool has_synchronous_readback;  // a readback costs nothing
    bool has_high_readback_latency; // a readback crosses processes, so avoid one in each frame
} RnDeviceCapabilities;

typedef struct RnSpeculation RnSpeculation;

struct RnDevice {
    const RnDeviceOps *ops;
    const RnTimestampOps *timestamps; // null if the device has none
    RnContext *context;
    RnBackend backend;
    char name[128];
    int lanes, threads;
    int thread_limit;                       // the autotuner's limit for the current steps, or 0
    uint64_t memory_limit, max_array_bytes; // the total, and for one array, in bytes
    uint64_t workgroup_memory_bytes;        // allocated for workgroup kernels
    int max_shared_words; // beyond which a GPU replaces workgroup memory by a storage buffer
    RnDeviceCapabilities capabilities;
    // A GPU's kernels return at once unless word 0 of halt_flag is 0; see speculation.h. The kernel
    // that writes it tests clear_flag instead, which stays 0.
    Array halt_flag, clear_flag;
    RnSpeculation *speculation; // null until the first speculative loop
    bool is_dry_run;            // launches are compiled and not executed
    bool is_lost;
    char loss_reason[RN_ERROR_LENGTH / 2];
};

[[nodiscard]] RnStatus rn_cpu_open(RnContext *context, RnDevice **device);

// Without `accept_software`, a machine with only a software adapter gives RN_NO_DEVICE.
[[nodiscard]] RnStatus rn_gpu_open(RnContext *context, bool accept_software, RnDevice **device);
[[nodiscard]] RnStatus rn_gpu_list(RnContext *context, RnAdapterInfo *adapters, int capacity,
                                   int *count);

// RN_DEVICE_LOST, with the reason, once the device has failed.
[[nodiscard]] RnStatus rn_get_device_status(RnDevice *device);

// See RnDeviceOps.poll.
static inline void rn_poll_device(RnDevice *device, bool wait) {
    device->ops->poll(device, wait);
}

// A blocking readback. If the device is lost, `out` is unchanged.
void rn_read_words(RnDevice *device, Array array, size_t first, size_t words, void *out);

// Whether the host may block on a readback during a step.
static inline bool rn_can_wait(const RnDevice *device) {
    return device->capabilities.has_synchronous_readback || !device->context->def.never_wait;
}

// Writes `words` consecutive words from word `first`.
void rn_write_words(RnDevice *device, Array array, size_t first, const void *source, int words);
