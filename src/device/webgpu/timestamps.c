// Timestamp queries, an optional feature of WebGPU.
#include "device/webgpu/guard.h"

static bool create_queries(RnGpu *gpu) {
    if (!gpu->timestamp_buffer && !gpu->device.is_lost) {
        gpu->timestamp_buffer =
            rn_gpu_create_buffer(gpu, RN_MAX_TIMESTAMPS * sizeof(int64_t),
                                 WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, false);
        if (gpu->timestamp_buffer)
            gpu->timestamp_queries = gpu->wgpu.DeviceCreateQuerySet(
                gpu->handle, &(WGPUQuerySetDescriptor){.type = WGPUQueryType_Timestamp,
                                                       .count = RN_MAX_TIMESTAMPS});
        else
            rn_gpu_mark_lost(gpu, "out of memory for timestamps", rn_make_string_view(nullptr));
    }
    return !gpu->device.is_lost;
}

// Only a pass can write a timestamp on every adapter.
static void write_timestamp(RnDevice *device, int index) {
    RnGpu *gpu = (RnGpu *)device;
    if (!create_queries(gpu))
        return;
    const WGPUComputePassTimestampWrites writes = {.querySet = gpu->timestamp_queries,
                                                   .beginningOfPassWriteIndex = (uint32_t)index,
                                                   .endOfPassWriteIndex =
                                                       WGPU_QUERY_SET_INDEX_UNDEFINED};
    WGPUCommandEncoder encoder = rn_gpu_end_pass(gpu);
    gpu->pass = gpu->wgpu.CommandEncoderBeginComputePass(
        encoder, &(WGPUComputePassDescriptor){.timestampWrites = &writes});
}

static void read_timestamps(RnDevice *device, int count, int64_t nanoseconds[]) {
    RnGpu *gpu = (RnGpu *)device;
    if (!create_queries(gpu))
        return;
    gpu->wgpu.CommandEncoderResolveQuerySet(rn_gpu_end_pass(gpu), gpu->timestamp_queries, 0,
                                            (uint32_t)count, gpu->timestamp_buffer, 0);
    rn_read_words(device, (Array){.buffer = gpu->timestamp_buffer}, 0, 2 * (size_t)count,
                  nanoseconds);
    const double period = gpu->wgpu.QueueGetTimestampPeriod(gpu->queue);
    for (int index = count - 1; index >= 0; index--)
        nanoseconds[index] = (int64_t)(period * (double)(nanoseconds[index] - nanoseconds[0]));
}

const RnTimestampOps rn_gpu_timestamp_ops = {write_timestamp, read_timestamps};
