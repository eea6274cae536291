#include "core/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/float_mode.h"
#include "core/machine.h"

// About 0.1 ms of pauses: longer than the gap between two launches, shorter than a frame.
enum { MAX_SPINS = 5000, SPINS_PER_YIELD = 500, CACHE_LINE = 64 };
enum { IDLE, OFFERED, RUNNING, STOPPED };

// In ns. After losing more than MAX_TIME_LOST, the pool backs off for BACKOFF_FACTOR times the
// loss.
enum {
    MAX_TIME_SAVED = 20000000,
    MAX_TIME_LOST = 200000,
    BACKOFF_FACTOR = 30,
    MAX_BACKOFF = 250000000
};

typedef struct Worker {
    atomic_int state;
    int index;
    int64_t start_time, end_time; // of its last task
    RnPool *pool;
    pthread_t thread;
    char padding[2 * CACHE_LINE];
} Worker;

struct RnPool {
    RnContext *context;
    pid_t owner;
    RnTask *task;
    void *job;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_int sleeper_count;
    int started_count; // workers 1 .. started
    bool cannot_start;
    char padding[2 * CACHE_LINE];
    int64_t time_saved, backoff_end_time;
    char trailing_padding[2 * CACHE_LINE];
    Worker workers[];
};

static void pause_cpu(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static int wait_for_task(Worker *worker) {
    RnPool *pool = worker->pool;
    for (int spin = 0; spin < MAX_SPINS; spin++) {
        const int state = atomic_load(&worker->state);
        if (state != IDLE)
            return state;
        pause_cpu();
        // The caller may need this processor.
        if (spin % SPINS_PER_YIELD == SPINS_PER_YIELD - 1)
            sched_yield();
    }
    // Wait only once: after any wake-up the worker spins again, as more launches are likely.
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleeper_count, 1);
    if (atomic_load(&worker->state) == IDLE)
        pthread_cond_wait(&pool->wake, &pool->lock);
    atomic_fetch_sub(&pool->sleeper_count, 1);
    pthread_mutex_unlock(&pool->lock);
    return IDLE;
}

static void *run_worker(void *argument) {
    Worker *worker = argument;
    for (int state; (state = wait_for_task(worker)) != STOPPED;) {
        if (state == OFFERED && atomic_compare_exchange_strong(&worker->state, &state, RUNNING)) {
            worker->start_time = rn_get_nanoseconds();
            worker->pool->task(worker->pool->job, worker->index);
            worker->end_time = rn_get_nanoseconds();
            atomic_store_explicit(&worker->state, IDLE, memory_order_release);
        }
    }
    return nullptr;
}

// A forked child has the pool's memory without its threads, and must not touch their lock.
static bool is_forked(const RnPool *pool) {
    return getpid() != pool->owner;
}

static void wake_sleepers(RnPool *pool) {
    // A read-modify-write is ordered after the offers, which a plain load might not be.
    if (atomic_fetch_add(&pool->sleeper_count, 0) == 0 || is_forked(pool))
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

static void start_workers(RnPool *pool, int required_count) {
    while (pool->started_count < required_count && !pool->cannot_start) {
        Worker *worker = &pool->workers[pool->started_count + 1];
        worker->index = pool->started_count + 1;
        worker->pool = pool;
        pool->cannot_start =
            is_forked(pool) || pthread_create(&worker->thread, nullptr, run_worker, worker);
        pool->started_count += !pool->cannot_start;
    }
}

static void cancel_or_join_task(Worker *worker) {
    int state = OFFERED;
    if (atomic_load(&worker->state) == OFFERED &&
        atomic_compare_exchange_strong(&worker->state, &state, IDLE))
        return;
    for (int spin = 0; atomic_load(&worker->state) == RUNNING; spin += spin < MAX_SPINS) {
        if (spin < MAX_SPINS)
            pause_cpu();
        else
            sched_yield();
    }
}

// Thread time is useful until the first thread runs out of work. The time after that is mostly
// spent waiting for a preempted thread.
static int64_t compute_useful_time(const RnPool *pool, int worker_count, int64_t dispatch_time) {
    int64_t first_end_time = INT64_MAX, useful_time = 0;
    for (const Worker *worker = pool->workers; worker <= pool->workers + worker_count; worker++)
        if (worker->start_time >= dispatch_time && worker->end_time < first_end_time)
            first_end_time = worker->end_time;
    for (const Worker *worker = pool->workers; worker <= pool->workers + worker_count; worker++)
        if (worker->start_time >= dispatch_time && worker->start_time < first_end_time)
            useful_time += first_end_time - worker->start_time;
    return useful_time;
}

static void update_backoff(RnPool *pool, int worker_count, int64_t dispatch_time) {
    const int64_t now = rn_get_nanoseconds();
    pool->time_saved +=
        compute_useful_time(pool, worker_count, dispatch_time) - (now - dispatch_time);
    if (pool->time_saved > MAX_TIME_SAVED)
        pool->time_saved = MAX_TIME_SAVED;
    if (pool->time_saved < -MAX_TIME_LOST) {
        const int64_t backoff = -BACKOFF_FACTOR * pool->time_saved;
        pool->backoff_end_time = now + (backoff < MAX_BACKOFF ? backoff : MAX_BACKOFF);
        pool->time_saved = 0;
    }
}

bool rn_is_pool_backing_off(const RnPool *pool) {
    return rn_get_nanoseconds() < pool->backoff_end_time;
}

static void dispatch(RnContext *context, int count, RnTask *task, void *job, bool updates_backoff) {
    const RnParallelFor *host = &context->def.parallel_for;
    if (count <= 1) {
        task(job, 0);
        return;
    }
    if (host->run) {
        host->run(host->user, count, task, job);
        return;
    }
    RnPool *pool = context->pool;
    start_workers(pool, count - 1);
    const int worker_count = rn_min_int(count - 1, pool->started_count);
    const int64_t dispatch_time = rn_get_nanoseconds();
    pool->task = task;
    pool->job = job;
    for (int k = 1; k <= worker_count; k++)
        atomic_store_explicit(&pool->workers[k].state, OFFERED, memory_order_release);
    wake_sleepers(pool);
    pool->workers[0].start_time = rn_get_nanoseconds();
    task(job, 0);
    pool->workers[0].end_time = rn_get_nanoseconds();
    for (int k = 1; k <= worker_count; k++)
        cancel_or_join_task(&pool->workers[k]);
    if (updates_backoff)
        update_backoff(pool, worker_count, dispatch_time);
}

void rn_run_tasks(RnContext *context, int count, RnTask *task, void *job) {
    dispatch(context, count, task, job, true);
}

typedef struct RangeJob {
    RnRangeTask *task;
    void *job;
    int64_t count;
    int partition_count;
    atomic_int claimed_count;
} RangeJob;

static void run_partitions(void *data, int) {
    RangeJob *range = data;
    const uint64_t host_mode = rn_swap_float_mode(RN_DEFAULT_FLOAT_MODE);
    for (int index; (index = atomic_fetch_add(&range->claimed_count, 1)) < range->partition_count;)
        range->task(range->job, (int)(range->count * index / range->partition_count),
                    (int)(range->count * (index + 1) / range->partition_count));
    rn_swap_float_mode(host_mode);
}

// The load imbalance of these long jobs says nothing about contention, so it causes no backoff.
void rn_parallel_for(RnContext *context, int count, int partition_count, RnRangeTask *task,
                     void *job) {
    RangeJob range = {task, job, count, .partition_count = rn_min_int(partition_count, count)};
    dispatch(context, rn_min_int(context->thread_count, range.partition_count), run_partitions,
             &range, false);
}

RnPool *rn_pool_create(RnContext *context) {
    RnPool *pool =
        rn_allocate(context, sizeof *pool + (size_t)context->thread_count * sizeof(Worker));
    if (!pool)
        return nullptr;
    pool->context = context;
    pool->owner = getpid();
    pthread_mutex_init(&pool->lock, nullptr);
    pthread_cond_init(&pool->wake, nullptr);
    return pool;
}

void rn_pool_destroy(RnPool *pool) {
    if (!is_forked(pool)) {
        for (int k = 1; k <= pool->started_count; k++)
            atomic_store(&pool->workers[k].state, STOPPED);
        wake_sleepers(pool);
        for (int k = 1; k <= pool->started_count; k++)
            pthread_join(pool->workers[k].thread, nullptr);
        pthread_cond_destroy(&pool->wake);
        pthread_mutex_destroy(&pool->lock);
    }
    rn_release(pool->context, pool);
}
