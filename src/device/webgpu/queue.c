// Recording launches, writes and reads into batches, and submitting them.
#include "device/webgpu/guard.h"

#include <string.h>

enum {
    // A submission costs as much as several dispatches, but after a wait the GPU idles until the
    // first one. So batches start at this length, and double.
    MIN_BATCH_LAUNCHES = 14,
    // In total. Creating a buffer costs more than filling it.
    MAX_CACHED_STAGING_BYTES = 32 * 1024 * 1024,
    // For the same reason, a write up to this size is uploaded with the batch's uniforms.
    MAX_BATCHED_WRITE_BYTES = RN_BATCH_ARGUMENT_BYTES / 4,
};

static WGPUCommandEncoder get_encoder(RnGpu *gpu) {
    if (!gpu->encoder)
        gpu->encoder = gpu->wgpu.DeviceCreateCommandEncoder(gpu->handle, nullptr);
    return gpu->encoder;
}

// Recording is deferred so that a step's new kernels compile in parallel.
void rn_gpu_record_launches(RnGpu *gpu) {
    const RnWgpu *wgpu = &gpu->wgpu;
    rn_gpu_compile_pipelines(gpu);
    for (; gpu->recorded_count < gpu->launch_count && !gpu->device.is_lost; gpu->recorded_count++) {
        const RnLaunch *launch = &gpu->launches[gpu->recorded_count];
        if (!gpu->pass)
            gpu->pass = wgpu->CommandEncoderBeginComputePass(get_encoder(gpu), nullptr);
        wgpu->ComputePassEncoderSetPipeline(gpu->pass, launch->pipeline->pipeline);
        wgpu->ComputePassEncoderSetBindGroup(
            gpu->pass, 0,
            rn_gpu_get_bind_group(gpu, launch->pipeline, gpu->arguments + launch->offset), 1,
            &launch->offset);
        wgpu->ComputePassEncoderDispatchWorkgroups(gpu->pass, launch->groups.x, launch->groups.y,
                                                   1);
    }
}

static void end_pass(RnGpu *gpu) {
    rn_gpu_record_launches(gpu);
    if (!gpu->pass)
        return;
    gpu->wgpu.ComputePassEncoderEnd(gpu->pass);
    RN_WGPU_RELEASE(&gpu->wgpu, ComputePassEncoder, gpu->pass);
    gpu->pass = nullptr;
}

WGPUCommandEncoder rn_gpu_end_pass(RnGpu *gpu) {
    end_pass(gpu);
    return get_encoder(gpu);
}

static RnRead *get_pending_read(RnGpu *gpu, int index) {
    return &gpu->reads[(gpu->oldest_read + index) % RN_READS_IN_FLIGHT];
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *user, void *gpu) {
    RnRead *read = user;
    read->state = RN_READ_READY;
    if (status != WGPUMapAsyncStatus_Success)
        rn_gpu_mark_lost(gpu, "a readback buffer could not be mapped", message);
}

static void map_recorded_reads(RnGpu *gpu, WGPUSubmissionIndex submission) {
    for (int index = 0; index < gpu->read_count && !gpu->device.is_lost; index++) {
        RnRead *read = get_pending_read(gpu, index);
        if (read->state != RN_READ_RECORDED)
            continue;
        read->state = RN_READ_MAPPING;
        read->submission = submission;
        gpu->wgpu.BufferMapAsync(
            read->staging, WGPUMapMode_Read, 0, read->bytes,
            (WGPUBufferMapCallbackInfo){.mode = WGPUCallbackMode_AllowProcessEvents,
                                        .callback = on_mapped,
                                        .userdata1 = read,
                                        .userdata2 = gpu});
    }
}

static void submit_commands(RnGpu *gpu) {
    const RnWgpu *wgpu = &gpu->wgpu;
    WGPUCommandBuffer commands = wgpu->CommandEncoderFinish(gpu->encoder, nullptr);
    if (gpu->argument_bytes && !gpu->device.is_lost)
        wgpu->QueueWriteBuffer(gpu->queue, gpu->argument_buffer, 0, gpu->arguments,
                               gpu->argument_bytes);
    // Waiting for an old batch bounds the queue, and so the latency of Ctrl-C.
    WGPUSubmissionIndex *batch = &gpu->batches[gpu->batch_count % RN_BATCHES_IN_FLIGHT];
    if (gpu->batch_count++ >= RN_BATCHES_IN_FLIGHT && !gpu->device.context->def.never_wait)
        rn_guarded_poll(gpu, batch);
    *batch = rn_guarded_submit(gpu, commands);
    map_recorded_reads(gpu, *batch);
    RN_WGPU_RELEASE(wgpu, CommandBuffer, commands);
    RN_WGPU_RELEASE(wgpu, CommandEncoder, gpu->encoder);
    gpu->encoder = nullptr;
    gpu->batch_limit = rn_min_int(2 * gpu->batch_limit, RN_MAX_BATCH_LAUNCHES);
}

static void submit(RnGpu *gpu) {
    end_pass(gpu);
    if (gpu->encoder)
        submit_commands(gpu);
    gpu->launch_count = gpu->recorded_count = 0;
    gpu->argument_bytes = 0;
}

// Returns their offset in `arguments`. It submits the batch if that is full.
static uint32_t reserve_batch_bytes(RnGpu *gpu, size_t bytes) {
    if (gpu->argument_bytes + bytes > RN_BATCH_ARGUMENT_BYTES)
        submit(gpu);
    const uint32_t offset = gpu->argument_bytes;
    gpu->argument_bytes +=
        (uint32_t)rn_round_up((int)bytes, (int)gpu->limits.minUniformBufferOffsetAlignment);
    return offset;
}

static void queue_dispatch(RnGpu *gpu, const RnKernel *kernel, RnExtent extent, int dispatch_index,
                           const void *arguments) {
    if (gpu->launch_count >= (gpu->uncompiled_count ? RN_MAX_BATCH_LAUNCHES : gpu->batch_limit))
        submit(gpu);
    RnPipeline *pipeline = rn_gpu_get_pipeline(gpu, kernel, extent, arguments);
    if (!pipeline || gpu->device.is_dry_run)
        return;

    const uint32_t offset = reserve_batch_bytes(gpu, rn_count_uniform_bytes(kernel));
    const RnWorkgroupCount groups = rn_fill_uniforms(kernel, extent, dispatch_index, arguments,
                                                     &gpu->is_reversed, gpu->arguments + offset);
    gpu->launches[gpu->launch_count++] = (RnLaunch){pipeline, offset, groups};
}

void rn_gpu_launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments) {
    const int dispatch_count = rn_count_dispatches(kernel, extent);
    for (int index = 0; index < dispatch_count; index++)
        queue_dispatch((RnGpu *)device, kernel, extent, index, arguments);
}

static void copy_buffer(RnGpu *gpu, WGPUBuffer from, size_t from_word, WGPUBuffer to,
                        size_t to_word, size_t bytes) {
    gpu->wgpu.CommandEncoderCopyBufferToBuffer(
        rn_gpu_end_pass(gpu), from, from_word * sizeof(float), to, to_word * sizeof(float), bytes);
}

static void pack_rows(void *packed, RnRows rows, const void *source, int source_pitch) {
    const size_t row_bytes = (size_t)rows.width * sizeof(float);
    for (size_t row = 0; packed && row < (size_t)rows.rows; row++)
        memcpy((char *)packed + row * row_bytes,
               (const char *)source + row * (size_t)source_pitch * sizeof(float), row_bytes);
}

static void unpack_rows(RnGpu *gpu, WGPUBuffer packed, size_t first_word, Array array,
                        RnRows rows) {
    for (size_t row = 0; row < (size_t)rows.rows; row++)
        copy_buffer(gpu, packed, first_word + row * (size_t)rows.width, array.buffer,
                    rows.first + row * (size_t)rows.pitch, (size_t)rows.width * sizeof(float));
}

void rn_gpu_write(RnDevice *device, Array array, RnRows rows, const void *source,
                  int source_pitch) {
    RnGpu *gpu = (RnGpu *)device;
    const size_t bytes = (size_t)rows.width * (size_t)rows.rows * sizeof(float);
    if (device->is_lost)
        return;
    if (bytes <= MAX_BATCHED_WRITE_BYTES) {
        const uint32_t offset = reserve_batch_bytes(gpu, bytes);
        pack_rows(gpu->arguments + offset, rows, source, source_pitch);
        unpack_rows(gpu, gpu->argument_buffer, offset / sizeof(float), array, rows);
        return;
    }
    WGPUBuffer staging = rn_gpu_create_buffer(gpu, bytes, WGPUBufferUsage_CopySrc, true);
    if (!staging) {
        rn_gpu_mark_lost(gpu, "out of memory for an upload buffer", rn_make_string_view(nullptr));
        return;
    }
    pack_rows(rn_guarded_get_mapping(gpu, staging, bytes, WGPUMapMode_Write), rows, source,
              source_pitch);
    gpu->wgpu.BufferUnmap(staging);
    unpack_rows(gpu, staging, 0, array, rows);
    RN_WGPU_RELEASE(&gpu->wgpu, Buffer, staging);
}

static void release_staging(RnGpu *gpu, RnRead *read) {
    if (read->staging)
        RN_WGPU_RELEASE(&gpu->wgpu, Buffer, read->staging);
    gpu->staging_bytes -= read->capacity;
    read->staging = nullptr;
    read->capacity = 0;
}

void rn_gpu_read(RnDevice *device, Array array, size_t first, size_t words,
                 RnReadCallback *callback, void *user) {
    RnGpu *gpu = (RnGpu *)device;
    while (gpu->read_count == RN_READS_IN_FLIGHT)
        rn_gpu_poll(device, true);
    if (gpu->read_count == 0)
        gpu->oldest_read = 0; // the first slots already have staging buffers
    RnRead *read = get_pending_read(gpu, gpu->read_count++);
    read->state = RN_READ_RECORDED;
    read->bytes = words * sizeof(float);
    read->callback = callback;
    read->user = user;
    if (read->capacity < read->bytes && !device->is_lost) {
        release_staging(gpu, read);
        read->staging = rn_gpu_create_buffer(
            gpu, read->bytes, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, false);
        read->capacity = read->bytes;
        gpu->staging_bytes += read->capacity;
        if (!read->staging)
            rn_gpu_mark_lost(gpu, "out of memory for a readback buffer",
                             rn_make_string_view(nullptr));
    }
    if (!device->is_lost)
        copy_buffer(gpu, array.buffer, first, read->staging, 0, read->bytes);
}

static void finish_oldest_read(RnGpu *gpu) {
    RnRead *read = get_pending_read(gpu, 0);
    const float *words = rn_guarded_get_mapping(gpu, read->staging, read->bytes, WGPUMapMode_Read);
    read->callback(read->user, words);
    if (words)
        gpu->wgpu.BufferUnmap(read->staging);
    if (gpu->staging_bytes > MAX_CACHED_STAGING_BYTES)
        release_staging(gpu, read);
    gpu->oldest_read = (gpu->oldest_read + 1) % RN_READS_IN_FLIGHT;
    gpu->read_count--;
}

void rn_gpu_poll(RnDevice *device, bool wait) {
    RnGpu *gpu = (RnGpu *)device;
    submit(gpu);
    if (wait)
        gpu->batch_limit = MIN_BATCH_LAUNCHES;
    if (gpu->read_count && get_pending_read(gpu, 0)->state != RN_READ_READY)
        rn_guarded_poll(gpu, wait ? &get_pending_read(gpu, 0)->submission : nullptr);
    while (gpu->read_count && (device->is_lost || get_pending_read(gpu, 0)->state == RN_READ_READY))
        finish_oldest_read(gpu);
}
