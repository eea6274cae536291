// The WebGPU back end's state, shared by its files.
#pragma once

#include "device/webgpu/library.h"
#include "device/webgpu/variant.h"

enum {
    RN_BATCH_ARGUMENT_BYTES = 128 * 1024,
    RN_MAX_BATCH_LAUNCHES = 112,
    RN_BATCHES_IN_FLIGHT = 4,
    RN_READS_IN_FLIGHT = 4096,
    RN_MAX_CACHED_BIND_GROUPS = 64,
};

typedef struct RnBindGroup {
    WGPUBuffer buffers[RN_MAX_BINDINGS];
    WGPUBindGroup group;
} RnBindGroup;

// A compute pipeline and its cache of bind groups.
typedef struct RnPipeline {
    struct RnPipeline *next;
    RnVariant variant;
    WGPUBindGroupLayout layout;
    char *source; // until it is compiled
    WGPUComputePipeline pipeline;
    int bind_group_count;
    RnBindGroup bind_groups[RN_MAX_CACHED_BIND_GROUPS];
} RnPipeline;

// A launch whose uniforms are in the batch, and which is not recorded yet.
typedef struct RnLaunch {
    RnPipeline *pipeline;
    uint32_t offset;
    RnWorkgroupCount groups;
} RnLaunch;

typedef enum RnReadState { RN_READ_RECORDED, RN_READ_MAPPING, RN_READ_READY } RnReadState;

typedef struct RnRead {
    RnReadState state;

    WGPUBuffer staging; // reused by the slot's next readback
    size_t capacity, bytes;
    WGPUSubmissionIndex submission;
    RnReadCallback *callback;
    void *user;
} RnRead;

typedef struct RnGpu {
    RnDevice device;
    RnWgpu wgpu;
    WGPUDevice handle;
    WGPUQueue queue;
    WGPULimits limits;
    bool has_aborted; // wgpu-native called abort() for this device
    RnPipeline *pipelines;
    int pipeline_count, uncompiled_count; // the uncompiled ones head the list
    WGPUBuffer spill_buffer;              // workgroup memory that exceeds the limit

    // Created at their first use.
    WGPUQuerySet timestamp_queries;
    WGPUBuffer timestamp_buffer;

    // The batch being recorded.
    WGPUCommandEncoder encoder;
    WGPUComputePassEncoder pass;
    int launch_count, recorded_count, batch_limit;
    RnLaunch launches[RN_MAX_BATCH_LAUNCHES];
    bool is_reversed;
    uint32_t argument_bytes;
    WGPUBuffer argument_buffer;
    alignas(8) unsigned char arguments[RN_BATCH_ARGUMENT_BYTES];

    uint64_t batch_count;
    WGPUSubmissionIndex batches[RN_BATCHES_IN_FLIGHT];
    size_t staging_bytes;
    int oldest_read, read_count;
    RnRead reads[RN_READS_IN_FLIGHT];
} RnGpu;

// device.c
void rn_gpu_mark_lost(RnGpu *gpu, const char *reason, WGPUStringView detail);
// Returns null if the adapter is out of memory.
WGPUBuffer rn_gpu_create_buffer(RnGpu *gpu, size_t bytes, WGPUBufferUsage usage, bool is_mapped);

// pipelines.c
RnWorkgroupLimits rn_gpu_get_workgroup_limits(const RnGpu *gpu);
RnPipeline *rn_gpu_get_pipeline(RnGpu *gpu, const RnKernel *kernel, RnExtent extent,
                                const void *arguments);
void rn_gpu_compile_pipelines(RnGpu *gpu); // the uncompiled ones, in parallel
WGPUBindGroup rn_gpu_get_bind_group(RnGpu *gpu, RnPipeline *pipeline, const void *arguments);
void rn_gpu_clear_bind_groups(RnGpu *gpu);
void rn_gpu_release_pipelines(RnGpu *gpu);

// queue.c
void rn_gpu_launch(RnDevice *device, const RnKernel *kernel, RnExtent extent,
                   const void *arguments);
void rn_gpu_record_launches(RnGpu *gpu);        // before their arrays or pipelines are released
WGPUCommandEncoder rn_gpu_end_pass(RnGpu *gpu); // returns the encoder, after the queued launches
void rn_gpu_write(RnDevice *device, Array array, RnRows rows, const void *source, int source_pitch);
void rn_gpu_read(RnDevice *device, Array array, size_t first, size_t words,
                 RnReadCallback *callback, void *user);
void rn_gpu_poll(RnDevice *device, bool wait);

// timestamps.c
extern const RnTimestampOps rn_gpu_timestamp_ops;
