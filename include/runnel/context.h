// Status codes, and the context that owns the threads, the GPU and the last error.
//
// A context and the objects created from it must be used by one thread at a time. Separate contexts
// share nothing and may run concurrently.
#ifndef RUNNEL_CONTEXT_H
#define RUNNEL_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RN_LINKAGE extern "C"
#define RN_HAS_ATTRIBUTES (__cplusplus >= 201703L)
#else
#define RN_LINKAGE
#define RN_HAS_ATTRIBUTES (__STDC_VERSION__ > 201710L)
#endif

// RN_NODISCARD warns of an ignored status, from C23 and C++17; a cast to void silences it.
#if RN_HAS_ATTRIBUTES
#define RN_API RN_LINKAGE [[gnu::visibility("default")]]
#define RN_NODISCARD [[nodiscard]]
#else
#define RN_API RN_LINKAGE __attribute__((visibility("default")))
#define RN_NODISCARD
#endif

#ifdef __MINGW32__ // whose plain printf is Microsoft's, without %zu
#define RN_FORMAT gnu_printf
#else
#define RN_FORMAT printf
#endif

// A call that returns RN_INVALID, RN_NO_MEMORY or RN_NO_DEVICE has changed nothing.
typedef enum RnStatus {
    RN_OK,
    RN_PENDING,      // the GPU has not finished; poll again
    RN_WORK_LIMIT,   // rn_advance stopped early; RnProgress has the remainder
    RN_OUTSIDE,      // a sample point lies outside the domain
    RN_SOLID,        // a sample point or a stroke lies in a solid
    RN_INVALID,      // a bad argument, key, file or checkpoint
    RN_NO_MEMORY,    // the simulation does not fit in host or GPU memory
    RN_NO_DEVICE,    // the GPU was requested and none is available
    RN_DIVERGED,     // the state is non-finite or unstable; rn_restore recovers
    RN_DEVICE_LOST,  // the GPU failed; create a new context
    RN_CANNOT_WRITE, // a file could not be written
} RnStatus;

typedef enum RnBackend {
    RN_BACKEND_CPU,
    RN_BACKEND_GPU,  // the best adapter, even a software one
    RN_BACKEND_AUTO, // a hardware adapter, if the simulation fits and is estimated faster
} RnBackend;

enum { RN_MAX_THREADS = 256 };

typedef struct RnAllocator {
    void *(*allocate)(void *user, size_t bytes); // aligned as malloc aligns; NULL on failure
    void (*release)(void *user, void *memory);
    void *user;
} RnAllocator;

typedef struct RnLogger {
    void (*write)(void *user, const char *line);
    void *user;
} RnLogger;

typedef void RnTask(void *job, int index);

// The host's own job system. `run` calls task(job, i) once for each i in [0, count), on any
// threads and in any order, and returns when all have. `count` is at most the context's `threads`.
typedef struct RnParallelFor {
    void (*run)(void *user, int count, RnTask *task, void *job);
    void *user;
} RnParallelFor;

typedef struct RnContextDef {
    RnBackend backend;
    int threads;                // 0: one for each processor that this process may use
    int lanes;                  // 4, 8 or 16 floats per vector; 0: the widest supported
    uint64_t memory_limit;      // bytes per simulation; 0: the machine's memory
    bool never_wait;            // rn_advance returns RN_PENDING where it would wait for the GPU
    RnAllocator allocator;      // all zero: malloc and free
    RnLogger logger;            // all zero: no logging
    RnParallelFor parallel_for; // all zero: Runnel's own pool
} RnContextDef;

typedef struct RnContext RnContext;

typedef struct RnProcessorInfo {
    const char *instruction_set; // "AVX-512", "AVX2", "SSE2", "NEON" or "WebAssembly SIMD"
    int lanes;
    int threads;
} RnProcessorInfo;

typedef struct RnAdapterInfo {
    char name[128];
    const char *api; // "Vulkan", "Metal" or "D3D12"
    bool software;
    uint64_t largest_array_bytes;
} RnAdapterInfo;

RN_API const char *rn_version(void);
RN_API const char *rn_status_name(RnStatus status);

RN_API RnContextDef rn_context_defaults(void);

// On failure *context is NULL. RN_INVALID means that `threads` is outside 0..RN_MAX_THREADS, that
// the processor does not support `lanes`, or that only one of the allocator's functions is set.
RN_API RN_NODISCARD RnStatus rn_context_create(const RnContextDef *def, RnContext **context);

// Destroy the context's simulations and scenes first.
RN_API void rn_context_destroy(RnContext *context);

// The message of the last failed call. Valid until the next call on this context.
RN_API const char *rn_last_error(const RnContext *context);

// Sets the last error from a printf format, for libraries built on the core such as file readers.
RN_API void rn_set_last_error(RnContext *context, const char *format, ...)
    __attribute__((format(RN_FORMAT, 2, 3)));

RN_API RN_NODISCARD RnStatus rn_processor_info(const RnContext *context, RnProcessorInfo *info);

// Lists up to `capacity` GPU adapters, best first. With RN_NO_DEVICE, the last error has the
// reason.
RN_API RN_NODISCARD RnStatus rn_list_adapters(RnContext *context, RnAdapterInfo *adapters,
                                              int capacity, int *count);

#endif
