#include "core/bulk_memory.h"

#include <string.h>

#include "core/thread_pool.h"

static constexpr size_t CHUNK_BYTES = 1 << 20;

typedef struct CopyJob {
    char *target;
    const char *source;
    size_t bytes;
} CopyJob;

static void copy_chunks(void *data, int first, int end) {
    const CopyJob *job = data;
    const size_t start = (size_t)first * CHUNK_BYTES, length = (size_t)(end - first) * CHUNK_BYTES;
    memcpy(job->target + start, job->source + start,
           length < job->bytes - start ? length : job->bytes - start);
}

void rn_copy_in_parallel(RnContext *context, void *target, const void *source, size_t bytes) {
    const int chunk_count = (int)((bytes + CHUNK_BYTES - 1) / CHUNK_BYTES);
    rn_parallel_for(context, chunk_count, rn_min_int(chunk_count, context->thread_count),
                    copy_chunks, &(CopyJob){target, source, bytes});
}
