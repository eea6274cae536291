// Wrappers of the calls in which wgpu-native aborts the process when the driver reports a lost
// device. They mark the RnGpu as lost instead, and do nothing once it is.
#pragma once

#include "device/webgpu/gpu.h"

WGPUSubmissionIndex rn_guarded_submit(RnGpu *gpu, WGPUCommandBuffer commands);
void rn_guarded_poll(RnGpu *gpu, const WGPUSubmissionIndex *submission); // NULL does not wait
void *rn_guarded_get_mapping(RnGpu *gpu, WGPUBuffer buffer, size_t bytes,
                             WGPUMapMode mode); // or NULL
void rn_guarded_close(RnGpu *gpu);              // releases the queue and the device, even if lost

// Every other object is released through this, as in RN_WGPU_RELEASE(wgpu, Buffer, staging).
#define RN_WGPU_RELEASE(wgpu, Kind, object)                                                        \
    rn_wgpu_release((void (*)(void *))(wgpu)->Kind##Release, (WGPU##Kind){object})
void rn_wgpu_release(void (*release)(void *object), void *object);
