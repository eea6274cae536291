// The GPU back end in a browser. It forwards each launch, with the generated WGSL, to the
// JavaScript package, which identifies a context by its address and a buffer by a handle.
#include "device/browser/device.h"

#include <stdio.h>

#include "core/host.h"
#include "device/webgpu/variant.h"

typedef struct Limits {
    double array_bytes, workgroup_memory_bytes, workgroup_size;
} Limits;

enum { UNIFORM_BINDING_TYPE = 2 };

typedef struct Binding {
    uint32_t number, type; // read-only storage, storage or uniform
} Binding;

RN_HOST(describe) void rn_host_describe(RnContext *, Limits *limits, char *name, size_t size);
RN_HOST(allocate) void *rn_host_allocate(RnContext *, size_t bytes);
RN_HOST(release) void rn_host_release(RnContext *, void *buffer);
RN_HOST(compile)
int rn_host_compile(RnContext *, const char *name, const char *wgsl, uint32_t uniform_bytes,
                    const Binding *bindings, int count);
RN_HOST(launch)
void rn_host_launch(RnContext *, int pipeline, const void *uniforms, void *const *buffers,
                    uint32_t group_count_x, uint32_t group_count_y);
RN_HOST(write)
void rn_host_write(RnContext *, void *buffer, size_t offset, const void *source, size_t bytes);
RN_HOST(read)
void rn_host_read(RnContext *, void *buffer, size_t offset, size_t bytes, RnReadCallback *callback,
                  void *user);
RN_HOST(submit) void rn_host_submit(RnContext *);
// Suspends the module until the oldest read has been delivered.
RN_HOST(wait) void rn_host_wait(RnContext *);

typedef struct Pipeline {
    struct Pipeline *next;
    RnVariant variant;
    int number;
} Pipeline;

typedef struct Browser {
    RnDevice device;
    RnWorkgroupLimits limits;
    RnArena *arena;
    Pipeline *pipelines;
    void *spill_buffer; // workgroup memory that exceeds the adapter's limit
    bool is_reversed;
} Browser;

void rn_browser_lose(RnContext *context, const char *reason) {
    RnDevice *device = context->gpu;
    if (!device || device->is_lost)
        return;
    device->is_lost = true;
    snprintf(device->loss_reason, sizeof device->loss_reason, "%s", reason);
}

void rn_browser_deliver(RnReadCallback *callback, void *user, const float *words) {
    callback(user, words);
}

static bool allocate(RnDevice *device, size_t words, Array *array) {
    *array = (Array){0};
    array->buffer = rn_host_allocate(device->context, (words + 3) / 4 * 16);
    return true; // a failed allocation is reported later, as a lost device
}

static void release(RnDevice *device, Array array) {
    if (array.buffer)
        rn_host_release(device->context, array.buffer);
}

static bool reserve(RnDevice *device, RnExtent extent) {
    Browser *browser = (Browser *)device;
    const uint64_t bytes = (uint64_t)extent.x * (uint64_t)extent.shared_words * sizeof(float);
    if (!rn_needs_spill(browser->limits, extent) || bytes <= device->workgroup_memory_bytes)
        return true;
    Array resized;
    if (bytes > device->max_array_bytes ||
        !allocate(device, (size_t)bytes / sizeof(float), &resized))
        return false;
    release(device, (Array){.buffer = browser->spill_buffer});
    browser->spill_buffer = resized.buffer;
    device->workgroup_memory_bytes = bytes;
    return true;
}

static Pipeline *compile(Browser *browser, const RnVariant *variant) {
    RnContext *context = browser->device.context;
    Pipeline *pipeline = rn_arena_allocate(context, &browser->arena, sizeof *pipeline);
    char *wgsl = pipeline ? rn_generate_wgsl(context, variant) : nullptr;
    if (!wgsl) {
        rn_browser_lose(context, "out of memory while compiling a kernel");
        return nullptr;
    }
    Binding bindings[1 + RN_MAX_BINDINGS] = {{RN_HALT_BINDING, UNIFORM_BINDING_TYPE}};
    for (int k = 0; k < rn_count_bindings(variant); k++)
        bindings[1 + k] =
            (Binding){rn_get_binding_number(variant, k), rn_is_binding_writable(variant, k)};
    *pipeline = (Pipeline){browser->pipelines, *variant,
                           rn_host_compile(context, variant->kernel->name, wgsl,
                                           rn_count_uniform_bytes(variant->kernel), bindings,
                                           1 + rn_count_bindings(variant))};
    rn_release(context, wgsl);
    return browser->pipelines = pipeline;
}

static void launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments) {
    Browser *browser = (Browser *)device;
    RnVariant variant;
    rn_choose_variant(browser->limits, kernel, extent, arguments, &variant);
    const Pipeline *pipeline = browser->pipelines;
    while (pipeline && !rn_is_same_variant(&pipeline->variant, &variant))
        pipeline = pipeline->next;
    if (!pipeline && !device->is_lost)
        pipeline = compile(browser, &variant);
    if (!pipeline || device->is_lost || device->is_dry_run)
        return;

    void *buffers[1 + RN_MAX_BINDINGS] = {rn_get_halt_buffer(device, kernel, arguments)};
    for (int k = 0; k < rn_count_bindings(&variant); k++)
        buffers[1 + k] = k < kernel->binding_count ? rn_get_bound_buffer(kernel, arguments, k)
                                                   : browser->spill_buffer;
    const int dispatch_count = rn_count_dispatches(kernel, extent);
    for (int index = 0; index < dispatch_count; index++) {
        unsigned char uniforms[RN_MAX_ARGUMENT_BYTES + sizeof(RnDispatchUniforms)];
        const RnWorkgroupCount groups =
            rn_fill_uniforms(kernel, extent, index, arguments, &browser->is_reversed, uniforms);
        if (groups.x && groups.y)
            rn_host_launch(device->context, pipeline->number, uniforms, buffers, groups.x,
                           groups.y);
    }
}

static void write_rows(RnDevice *device, Array array, RnRows rows, const void *source,
                       int source_pitch) {
    for (size_t row = 0; row < (size_t)rows.rows; row++)
        rn_host_write(device->context, array.buffer,
                      (rows.first + row * (size_t)rows.pitch) * sizeof(float),
                      (const char *)source + row * (size_t)source_pitch * sizeof(float),
                      (size_t)rows.width * sizeof(float));
}

static void read_words(RnDevice *device, Array array, size_t first, size_t words,
                       RnReadCallback *callback, void *user) {
    rn_host_read(device->context, array.buffer, first * sizeof(float), words * sizeof(float),
                 callback, user);
}

// Reads are delivered as they arrive, while the module is idle or suspended.
static void poll(RnDevice *device, bool wait) {
    if (wait)
        rn_host_wait(device->context);
    else
        rn_host_submit(device->context);
}

static void destroy(RnDevice *device) {
    rn_arena_release(device->context, &((Browser *)device)->arena);
    rn_release(device->context, device);
}

static const RnDeviceOps ops = {allocate,   release,    reserve, launch,
                                write_rows, read_words, poll,    destroy};

// The host has chosen the adapter.
RnStatus rn_gpu_open(RnContext *context, bool accept_software, RnDevice **device) {
    (void)accept_software;
    Browser *browser = rn_allocate(context, sizeof *browser);
    if (!browser)
        return RN_NO_MEMORY;
    *device = &browser->device;
    browser->device = (RnDevice){
        .ops = &ops,
        .context = context,
        .backend = RN_BACKEND_GPU,
        .lanes = 1,
        .threads = 1,
        .capabilities = {.has_parallel_invocations = true, .has_high_readback_latency = true},
        .memory_limit = context->def.memory_limit ? context->def.memory_limit : UINT64_MAX};
    Limits limits;
    rn_host_describe(context, &limits, browser->device.name, sizeof browser->device.name);
    browser->device.max_array_bytes =
        limits.array_bytes < INT32_MAX ? (uint64_t)limits.array_bytes : INT32_MAX;
    browser->limits =
        (RnWorkgroupLimits){(int)limits.workgroup_size, (size_t)limits.workgroup_memory_bytes};
    browser->device.max_shared_words = (int)(browser->limits.memory_bytes / sizeof(float));
    rn_allocate_halt_flags(*device);
    return RN_OK;
}

RnStatus rn_gpu_list(RnContext *context, RnAdapterInfo *adapters, int capacity, int *count) {
    (void)adapters, (void)capacity;
    *count = 0;
    return RN_FAIL(context, RN_NO_DEVICE, "in a browser, navigator.gpu gives the adapters");
}
