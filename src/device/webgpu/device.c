// Opening and closing the GPU, and its memory.
#include "device/webgpu/guard.h"

#include <stdio.h>
#include <string.h>

#include "core/machine.h"
#include "device/webgpu/abort_handler.h"

void rn_gpu_mark_lost(RnGpu *gpu, const char *reason, WGPUStringView detail) {
    // Atomic, because several threads compile pipelines.
    if (__atomic_exchange_n(&gpu->device.is_lost, true, __ATOMIC_RELAXED))
        return;
    const size_t length = !detail.data                   ? 0
                          : detail.length == WGPU_STRLEN ? strlen(detail.data)
                                                         : detail.length;
    snprintf(gpu->device.loss_reason, sizeof gpu->device.loss_reason, "%s%s%.*s", reason,
             length ? ": " : "", (int)length, length ? detail.data : "");
}

static void on_lost(const WGPUDevice *, WGPUDeviceLostReason, WGPUStringView message, void *gpu,
                    void *) {
    rn_gpu_mark_lost(gpu, "the device was lost", message);
}

static void on_error(const WGPUDevice *, WGPUErrorType, WGPUStringView message, void *gpu, void *) {
    rn_gpu_mark_lost(gpu, "the driver reported an error", message);
}

static void on_scope_end(WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView, void *failed,
                         void *) {
    *(bool *)failed = type != WGPUErrorType_NoError;
}

// wgpu-native runs the error scope's callback, like the device request's, before returning.
WGPUBuffer rn_gpu_create_buffer(RnGpu *gpu, size_t bytes, WGPUBufferUsage usage, bool is_mapped) {
    const RnWgpu *wgpu = &gpu->wgpu;
    bool failed = false;
    wgpu->DevicePushErrorScope(gpu->handle, WGPUErrorFilter_OutOfMemory);
    WGPUBuffer buffer = wgpu->DeviceCreateBuffer(
        gpu->handle,
        &(WGPUBufferDescriptor){.usage = usage, .size = bytes, .mappedAtCreation = is_mapped});
    wgpu->DevicePopErrorScope(
        gpu->handle, (WGPUPopErrorScopeCallbackInfo){.mode = WGPUCallbackMode_AllowSpontaneous,
                                                     .callback = on_scope_end,
                                                     .userdata1 = &failed});
    if (!failed && !gpu->device.is_lost)
        return buffer;
    RN_WGPU_RELEASE(wgpu, Buffer, buffer);
    return nullptr;
}

static bool allocate(RnDevice *device, size_t words, Array *array) {
    const WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                                  WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    *array = (Array){.buffer =
                         rn_gpu_create_buffer((RnGpu *)device, (words + 3) / 4 * 16, usage, false)};
    return array->buffer;
}

// Queued work keeps the buffer alive until it is done.
static void release(RnDevice *device, Array array) {
    RnGpu *gpu = (RnGpu *)device;
    if (!array.buffer)
        return;
    rn_gpu_record_launches(gpu);
    rn_gpu_clear_bind_groups(gpu);
    RN_WGPU_RELEASE(&gpu->wgpu, Buffer, array.buffer);
}

static bool reserve(RnDevice *device, RnExtent extent) {
    RnGpu *gpu = (RnGpu *)device;
    const uint64_t words = (uint64_t)extent.x * (uint64_t)extent.shared_words;
    if (!rn_needs_spill(rn_gpu_get_workgroup_limits(gpu), extent) ||
        words * sizeof(float) <= device->workgroup_memory_bytes)
        return true;
    Array resized;
    if (words * sizeof(float) > device->max_array_bytes ||
        !allocate(device, (size_t)words, &resized))
        return false;
    release(device, (Array){.buffer = gpu->spill_buffer});
    gpu->spill_buffer = resized.buffer;
    device->workgroup_memory_bytes = words * sizeof(float);
    return true;
}

static void destroy(RnDevice *device) {
    RnGpu *gpu = (RnGpu *)device;
    if (gpu->handle) {
        rn_gpu_poll(device, false);
        rn_gpu_release_pipelines(gpu);
        for (int k = 0; k < RN_READS_IN_FLIGHT; k++)
            release(device, (Array){.buffer = gpu->reads[k].staging});
        release(device, (Array){.buffer = gpu->spill_buffer});
        release(device, (Array){.buffer = gpu->argument_buffer});
        release(device, device->halt_flag);
        release(device, device->clear_flag);
        release(device, (Array){.buffer = gpu->timestamp_buffer});
        if (gpu->timestamp_queries)
            RN_WGPU_RELEASE(&gpu->wgpu, QuerySet, gpu->timestamp_queries);
        rn_guarded_close(gpu);
        rn_release_abort_handler();
    }
    rn_wgpu_close(&gpu->wgpu);
    rn_release(device->context, gpu);
}

static const RnDeviceOps ops = {allocate,     release,     reserve,     rn_gpu_launch,
                                rn_gpu_write, rn_gpu_read, rn_gpu_poll, destroy};

static void on_device(WGPURequestDeviceStatus status, WGPUDevice handle, WGPUStringView message,
                      void *user, void *) {
    RnGpu *gpu = user;
    if (status == WGPURequestDeviceStatus_Success)
        gpu->handle = handle;
    else
        rn_gpu_mark_lost(gpu, "the device request failed", message);
}

static RnStatus open_best_adapter(RnGpu *gpu, bool accept_software) {
    RnDevice *device = &gpu->device;
    RnContext *context = device->context;
    RnWgpu *wgpu = &gpu->wgpu;
    RN_TRY(rn_wgpu_open(context, wgpu));
    const RnAdapterInfo info = rn_wgpu_describe_adapter(wgpu, wgpu->adapters[0]);
    if (info.software && !accept_software)
        return RN_FAIL(context, RN_NO_DEVICE, "the only adapter, %s, is software", info.name);

    memcpy(device->name, info.name, sizeof device->name);
    device->max_array_bytes = info.largest_array_bytes;
    device->memory_limit = context->def.memory_limit ? context->def.memory_limit
                           : info.software           ? rn_get_usable_memory()
                                                     : UINT64_MAX; // WebGPU does not report it

    wgpu->AdapterGetLimits(wgpu->adapters[0], &gpu->limits);
    device->max_shared_words = (int)(gpu->limits.maxComputeWorkgroupStorageSize / sizeof(float));
    const WGPUFeatureName timestamp_feature = WGPUFeatureName_TimestampQuery;
    if (wgpu->AdapterHasFeature(wgpu->adapters[0], timestamp_feature))
        device->timestamps = &rn_gpu_timestamp_ops;
    const WGPUDeviceDescriptor descriptor = {
        .requiredFeatureCount = device->timestamps != nullptr,
        .requiredFeatures = &timestamp_feature,
        .requiredLimits = &gpu->limits,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                   .callback = on_lost,
                                   .userdata1 = gpu},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = gpu}};
    wgpu->AdapterRequestDevice(
        wgpu->adapters[0], &descriptor,
        (WGPURequestDeviceCallbackInfo){
            .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = gpu});
    if (!gpu->handle)
        return RN_FAIL(context, RN_NO_DEVICE, "%s: %s", info.name, device->loss_reason);
    rn_retain_abort_handler((const void *)wgpu->CreateInstance);
    gpu->queue = wgpu->DeviceGetQueue(gpu->handle);
    gpu->argument_buffer = rn_gpu_create_buffer(
        gpu, RN_BATCH_ARGUMENT_BYTES,
        WGPUBufferUsage_Uniform | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst, false);
    if (!gpu->argument_buffer || !rn_allocate_halt_flags(device))
        return RN_FAIL(context, RN_NO_DEVICE,
                       "out of memory: failed to allocate the uniform buffer on %s", info.name);
    return RN_OK;
}

RnStatus rn_gpu_open(RnContext *context, bool accept_software, RnDevice **device) {
    RnGpu *gpu = rn_allocate(context, sizeof *gpu);
    if (!gpu)
        return RN_NO_MEMORY;
    gpu->device = (RnDevice){.ops = &ops,
                             .context = context,
                             .backend = RN_BACKEND_GPU,
                             .lanes = 1,
                             .threads = 1,
                             .capabilities.has_parallel_invocations = true};
    gpu->batch_limit = RN_MAX_BATCH_LAUNCHES;
    const RnStatus status = open_best_adapter(gpu, accept_software);
    if (status == RN_OK)
        *device = &gpu->device;
    else
        destroy(&gpu->device);
    return status;
}
