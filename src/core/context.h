// The context's services to every layer: memory, errors and logging.
#pragma once

#include "runnel/context.h"

#define RN_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define RN_PRINTF(format_index) __attribute__((format(RN_FORMAT, format_index, (format_index) + 1)))

// Exported from librunnel.so for librunnel_files.so alone. It is not part of the public API.
#define RN_PRIVATE_API RN_API

// Returns from the calling function unless the call succeeds.
#define RN_TRY(call)                                                                               \
    do {                                                                                           \
        const RnStatus tried = (call);                                                             \
        if (tried != RN_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

enum { RN_ERROR_LENGTH = 1024, RN_KEY_LENGTH = 256 };

typedef struct RnDevice RnDevice;
typedef struct RnPool RnPool;

struct RnContext {
    RnContextDef def;
    int thread_count;
    RnPool *pool;
    RnDevice *cpu;
    RnDevice *gpu; // opened on first use
    char error[RN_ERROR_LENGTH];
    char error_key[RN_KEY_LENGTH]; // the scene key that caused the error, or empty
};

// Zeroed memory from the context's allocator; on failure NULL, with the error set.
void *rn_allocate(RnContext *context, size_t bytes);
void rn_release(RnContext *context, void *memory);

// A list of allocations that are released together.
typedef struct RnArena {
    struct RnArena *next;
    alignas(8) char bytes[];
} RnArena;

void *rn_arena_allocate(RnContext *context, RnArena **arena, size_t bytes);
void rn_arena_release(RnContext *context, RnArena **arena);

RN_PRIVATE_API void rn_set_error(RnContext *context, const char *key, const char *format, ...)
    RN_PRINTF(3);

// Both set the error message and evaluate to the status. A scene adds the file and line of `key`.
#define RN_FAIL(context, status, ...) (rn_set_error(context, "", __VA_ARGS__), (status))
#define RN_INVALID_ARGUMENT(context, key, ...) (rn_set_error(context, key, __VA_ARGS__), RN_INVALID)

RN_PRIVATE_API void rn_log(RnContext *context, const char *format, ...) RN_PRINTF(2);

static inline int rn_ceil_div(int count, int divisor) {
    return (count + divisor - 1) / divisor;
}

static inline int rn_round_up(int count, int multiple) {
    return rn_ceil_div(count, multiple) * multiple;
}

static inline int rn_min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int rn_max_int(int a, int b) {
    return a > b ? a : b;
}
