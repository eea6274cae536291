// The context's thread pool, whose workers spin briefly and then sleep.
#pragma once

#include "core/context.h"

// Threads start when first needed. Null if memory ran out.
RnPool *rn_pool_create(RnContext *context);
void rn_pool_destroy(RnPool *pool);

// Runs task(job, 0) on the calling thread and offers indices 1 .. count - 1 to the workers. Offers
// not accepted when index 0 returns are cancelled, so each index must be able to finish the whole
// job. CPU contention, or a fork without the workers, therefore never stalls the caller.
// The host's parallel_for replaces the pool if the context has one.
void rn_run_tasks(RnContext *context, int count, RnTask *task, void *job);

// True for a period after the workers' overhead exceeded their speedup, as under CPU contention.
// The caller should then run single-threaded.
bool rn_is_pool_backing_off(const RnPool *pool);

typedef void RnRangeTask(void *job, int first, int end);

// Divides [0, count) into at most `partition_count` ranges, and returns once `task` has run on
// each. It uses the host's parallel_for if the context has one, and otherwise the pool.
RN_PRIVATE_API void rn_parallel_for(RnContext *context, int count, int partition_count,
                                    RnRangeTask *task, void *job);
