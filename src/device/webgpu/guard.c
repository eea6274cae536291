// wgpu-native has no error path for a failed submission, poll or mapping: its `handle_error_fatal`
// panics, and a panic that reaches a C function calls abort(). That happens on the calling thread,
// after wgpu-core has returned and released its locks, so siglongjmp can abandon the call.
#include "device/webgpu/guard.h"

#include <pthread.h>

#include "device/webgpu/abort_handler.h"

typedef struct Call {
    RnGpu *gpu;
    void *object;
    void (*release)(void *object);
    size_t bytes;
    WGPUMapMode mode;
    WGPUSubmissionIndex submission;
    void *mapping;
} Call;

// Rust considers such a thread to be unwinding permanently, and wgpu-native frees nothing on it.
static _Thread_local bool has_panicked;

static void run_guarded(void (*function)(Call *call), Call *call) {
    sigjmp_buf jump;
    if (sigsetjmp(jump, false)) {
        has_panicked = call->gpu->has_aborted = true;
        rn_gpu_mark_lost(call->gpu, "the driver lost the device", rn_make_string_view(nullptr));
    } else {
        rn_set_abort_target(&jump);
        function(call);
    }
    rn_set_abort_target(nullptr);
}

static Call run_unless_lost(void (*function)(Call *call), Call call) {
    if (!call.gpu->device.is_lost)
        run_guarded(function, &call);
    return call;
}

static void submit(Call *call) {
    call->submission = call->gpu->wgpu.QueueSubmitForIndex(call->gpu->queue, 1,
                                                           &(WGPUCommandBuffer){call->object});
}

WGPUSubmissionIndex rn_guarded_submit(RnGpu *gpu, WGPUCommandBuffer commands) {
    return run_unless_lost(submit, (Call){gpu, .object = commands}).submission;
}

static void poll_device(Call *call) {
    call->gpu->wgpu.DevicePoll(call->gpu->handle, call->object != nullptr, call->object);
}

void rn_guarded_poll(RnGpu *gpu, const WGPUSubmissionIndex *submission) {
    run_unless_lost(poll_device, (Call){gpu, .object = (void *)submission});
}

static void get_mapping(Call *call) {
    const RnWgpu *wgpu = &call->gpu->wgpu;
    call->mapping = call->mode == WGPUMapMode_Read
                        ? (void *)wgpu->BufferGetConstMappedRange(call->object, 0, call->bytes)
                        : wgpu->BufferGetMappedRange(call->object, 0, call->bytes);
}

void *rn_guarded_get_mapping(RnGpu *gpu, WGPUBuffer buffer, size_t bytes, WGPUMapMode mode) {
    return run_unless_lost(get_mapping, (Call){gpu, buffer, .bytes = bytes, .mode = mode}).mapping;
}

// ---- Releasing ----

static void run_on_unpanicked_thread(void *(*function)(void *call), Call *call) {
    pthread_t thread;
    if (has_panicked && pthread_create(&thread, nullptr, function, call) == 0)
        pthread_join(thread, nullptr);
    else
        function(call);
}

static void *release_object(void *call) {
    ((Call *)call)->release(((Call *)call)->object);
    return nullptr;
}

void rn_wgpu_release(void (*release)(void *object), void *object) {
    run_on_unpanicked_thread(release_object, &(Call){.object = object, .release = release});
}

// Releasing a device polls it first, so one that has aborted would only do so again.
static void release_device(Call *call) {
    RnGpu *gpu = call->gpu;
    gpu->wgpu.QueueRelease(gpu->queue);
    if (!gpu->has_aborted)
        gpu->wgpu.DeviceRelease(gpu->handle);
}

static void *close_device(void *call) {
    run_guarded(release_device, call);
    return nullptr;
}

void rn_guarded_close(RnGpu *gpu) {
    run_on_unpanicked_thread(close_device, &(Call){.gpu = gpu});
}
