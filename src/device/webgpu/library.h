// wgpu-native, loaded at run time so that one binary serves machines with and without it.
#pragma once

#include <wgpu.h>

#include "core/context.h"

// clang-format off
#define RN_WGPU_FUNCTIONS(f)                                                                       \
    f(AdapterGetInfo) f(AdapterGetLimits) f(AdapterInfoFreeMembers) f(AdapterRelease)              \
    f(AdapterRequestDevice) f(BindGroupLayoutRelease) f(BindGroupRelease)                          \
    f(BufferGetConstMappedRange) f(BufferGetMappedRange) f(BufferMapAsync) f(BufferRelease)        \
    f(BufferUnmap) f(CommandBufferRelease) f(CommandEncoderBeginComputePass)                       \
    f(CommandEncoderCopyBufferToBuffer) f(CommandEncoderFinish) f(CommandEncoderRelease)           \
    f(ComputePassEncoderDispatchWorkgroups) f(ComputePassEncoderEnd) f(ComputePassEncoderRelease)  \
    f(ComputePassEncoderSetBindGroup) f(ComputePassEncoderSetPipeline) f(ComputePipelineRelease)   \
    f(CreateInstance) f(DeviceCreateBindGroup) f(DeviceCreateBindGroupLayout)                      \
    f(DeviceCreateBuffer) f(DeviceCreateCommandEncoder) f(DeviceCreateComputePipeline)             \
    f(DeviceCreatePipelineLayout) f(DeviceCreateShaderModule) f(DeviceDestroy) f(DeviceGetQueue)   \
    f(DevicePoll) f(DevicePopErrorScope) f(DevicePushErrorScope) f(DeviceRelease)                  \
    f(InstanceEnumerateAdapters) f(InstanceRelease) f(PipelineLayoutRelease) f(QueueRelease)       \
    f(QueueSubmitForIndex) f(QueueWriteBuffer) f(ShaderModuleRelease)                              \
    f(AdapterHasFeature) f(CommandEncoderResolveQuerySet) f(DeviceCreateQuerySet)                  \
    f(QuerySetRelease) f(QueueGetTimestampPeriod)
// clang-format on

enum { RN_MAX_ADAPTERS = 32 };

typedef struct RnWgpu {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared
#define RN_WGPU_POINTER(name) typeof(&wgpu##name) name;
    RN_WGPU_FUNCTIONS(RN_WGPU_POINTER)
    WGPUInstance instance;
    int adapter_count;
    WGPUAdapter adapters[RN_MAX_ADAPTERS]; // best first
} RnWgpu;

// Loads the library and finds at least one adapter, or gives RN_NO_DEVICE with the reason.
[[nodiscard]] RnStatus rn_wgpu_open(RnContext *context, RnWgpu *wgpu);
void rn_wgpu_close(RnWgpu *wgpu);

RnAdapterInfo rn_wgpu_describe_adapter(const RnWgpu *wgpu, WGPUAdapter adapter);

static inline WGPUStringView rn_make_string_view(const char *text) {
    return (WGPUStringView){text, WGPU_STRLEN};
}
