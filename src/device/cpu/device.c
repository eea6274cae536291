// The CPU back end: a launch runs synchronously, in chunks distributed by work stealing.
#include "device/device.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "core/float_mode.h"
#include "core/machine.h"
#include "core/thread_pool.h"
#include "device/cpu/processor.h"
#include "device/kernel.h"

enum {
    ALIGNMENT = 64,
    MIN_WORDS_PER_THREAD = 2048, // below this, dispatch overhead exceeds the gain
    WORDS_PER_CHUNK = 4096,
    ALWAYS_PARALLEL_WORDS = 1 << 20, // such a launch may outlast the pool's backoff
};

// Each thread starts on its own partition, which stays in its cache between launches, and then
// steals from the others.
typedef struct Partition {
    atomic_int claimed_count;
    char padding[2 * ALIGNMENT];
} Partition;

typedef struct Cpu {
    RnDevice device;

    Array scratch;
    size_t scratch_words; // for each thread
    Partition partitions[];
} Cpu;

typedef struct Job {
    Cpu *cpu;
    RnCpuEntry *entry;
    const void *arguments;
    int width, item_count, chunk_size, task_count;
} Job;

static void run_partition(const Job *job, int index, float *scratch) {
    atomic_int *counter = &job->cpu->partitions[index].claimed_count;
    const int first = (int)((int64_t)job->item_count * index / job->task_count);
    const int count = (int)((int64_t)job->item_count * (index + 1) / job->task_count) - first;
    // Loading first avoids taking exclusive ownership of a finished partition's cache line.
    while (atomic_load_explicit(counter, memory_order_relaxed) < count) {
        const int claimed_count =
            atomic_fetch_add_explicit(counter, job->chunk_size, memory_order_relaxed);
        if (claimed_count < count)
            job->entry(job->arguments, job->width, first + claimed_count,
                       first + rn_min_int(claimed_count + job->chunk_size, count), scratch);
    }
}

static void run_task(void *data, int index) {
    const Job *job = data;
    float *scratch = job->cpu->scratch.words + (size_t)index * job->cpu->scratch_words;
    const uint64_t host_mode = rn_swap_float_mode(RN_DEFAULT_FLOAT_MODE);
    for (int step = 0; step < job->task_count; step++)
        run_partition(job, (index + step) % job->task_count, scratch);
    rn_swap_float_mode(host_mode);
}

static void launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments) {
    Cpu *cpu = (Cpu *)device;
    if (device->is_dry_run)
        return;
    const int item_count = kernel->uses_workgroups ? extent.x : extent.y;
    const int item_words = (kernel->uses_workgroups ? extent.shared_words
                                                    : rn_round_up(extent.x, RN_MAX_VECTOR_WIDTH)) *
                           (1 + extent.extra_rows);
    const int64_t words = (int64_t)item_count * item_words;
    const int threads = device->thread_limit ? device->thread_limit : device->threads;
    int task_count = rn_max_int(
        1, rn_min_int(rn_min_int(threads, item_count), (int)(words / MIN_WORDS_PER_THREAD)));
    if (task_count > 1 && words < ALWAYS_PARALLEL_WORDS &&
        rn_is_pool_backing_off(device->context->pool))
        task_count = 1;
    Job job = {.cpu = cpu,
               .entry = kernel->cpu[rn_min_int(device->lanes / 8, extent.prefers_8_lanes ? 1 : 2)],
               .arguments = arguments,
               .width = extent.x,
               .item_count = item_count,
               .chunk_size = rn_ceil_div(WORDS_PER_CHUNK, item_words),
               .task_count = task_count};
    for (int task = 0; task < task_count; task++)
        atomic_store_explicit(&cpu->partitions[task].claimed_count, 0, memory_order_relaxed);
    rn_run_tasks(device->context, task_count, run_task, &job);
}

// The allocator's pointer is stored just before the aligned words.
static bool allocate(RnDevice *device, size_t words, Array *array) {
    char *block = rn_allocate(device->context, words * sizeof(float) + ALIGNMENT);
    if (!block)
        return false;
    void *aligned = block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    ((void **)aligned)[-1] = block;
    *array = (Array){.words = aligned};
    return true;
}

static void release(RnDevice *device, Array array) {
    if (array.words)
        rn_release(device->context, ((void **)array.buffer)[-1]);
}

static bool reserve(RnDevice *device, RnExtent extent) {
    Cpu *cpu = (Cpu *)device;
    const size_t words =
        (size_t)rn_round_up(rn_max_int(extent.shared_words, 1), 2 * RN_MAX_VECTOR_WIDTH);
    if (words <= cpu->scratch_words)
        return true;
    Array resized;
    if (!allocate(device, words * (size_t)device->threads, &resized))
        return false;
    release(device, cpu->scratch);
    cpu->scratch = resized;
    cpu->scratch_words = words;
    device->workgroup_memory_bytes = words * (size_t)device->threads * sizeof(float);
    return true;
}

static void write_rows(RnDevice *, Array array, RnRows rows, const void *source, int source_pitch) {
    for (size_t row = 0; row < (size_t)rows.rows; row++)
        memcpy(array.words + rows.first + row * (size_t)rows.pitch,
               (const char *)source + row * (size_t)source_pitch * sizeof(float),
               (size_t)rows.width * sizeof(float));
}

static void read_words(RnDevice *, Array array, size_t first, size_t, RnReadCallback *callback,
                       void *user) {
    callback(user, array.words + first);
}

static void poll(RnDevice *, bool) { // nothing is ever outstanding
}

static void destroy(RnDevice *device) {
    release(device, ((Cpu *)device)->scratch);
    rn_release(device->context, device);
}

static const RnDeviceOps ops = {allocate,   release,    reserve, launch,
                                write_rows, read_words, poll,    destroy};

RnStatus rn_cpu_open(RnContext *context, RnDevice **device) {
    const RnContextDef *def = &context->def;
    const int lanes = def->lanes ? def->lanes : rn_detect_lane_count();
    const int threads = context->thread_count;
    if ((lanes != 4 && lanes != 8 && lanes != 16) || lanes > rn_detect_lane_count())
        return RN_INVALID;

    Cpu *cpu = rn_allocate(context, sizeof *cpu + (size_t)threads * sizeof(Partition));
    if (!cpu)
        return RN_NO_MEMORY;
    cpu->device = (RnDevice){
        .ops = &ops,
        .context = context,
        .backend = RN_BACKEND_CPU,
        .lanes = lanes,
        .threads = threads,
        .capabilities = {.has_host_memory = true, .has_synchronous_readback = true},
        .memory_limit = def->memory_limit ? def->memory_limit : rn_get_usable_memory(),
        .max_array_bytes = SIZE_MAX / 2,
    };
    snprintf(cpu->device.name, sizeof cpu->device.name, "%s", rn_get_instruction_set(lanes));
    *device = &cpu->device;
    return RN_OK;
}
