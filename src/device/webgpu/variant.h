// WGSL generation and launch uniforms, shared by the native and browser back ends.
#pragma once

#include "device/device.h"
#include "device/kernel.h"
#include "device/speculation_kernels.h"

enum {
    // Invocations. With fewer, the rate at which a GPU starts workgroups limits its bandwidth.
    RN_LANE_WORKGROUP_SIZE = 256,
    RN_SPILL_BINDING = 8,
    RN_HALT_BINDING = 9,       // a uniform buffer
    RN_MAX_WORKGROUPS = 65535, // per dimension of a dispatch: WebGPU's guaranteed limit
};

typedef struct RnWorkgroupLimits {
    int workgroup_size;
    size_t memory_bytes;
} RnWorkgroupLimits;

// A kernel specialized for one workgroup size and one set of SpecConstant values.
typedef struct RnVariant {
    const RnKernel *kernel;
    int workgroup_size, shared_words;
    bool is_spilled; // its workgroup memory exceeds the limit, and is an additional storage buffer
    int spec_constants[RN_MAX_SPEC_CONSTANTS];
} RnVariant;

static inline bool rn_needs_spill(RnWorkgroupLimits limits, RnExtent extent) {
    return (size_t)extent.shared_words * sizeof(float) > limits.memory_bytes;
}

void rn_choose_variant(RnWorkgroupLimits limits, const RnKernel *kernel, RnExtent extent,
                       const void *arguments, RnVariant *variant);
bool rn_is_same_variant(const RnVariant *a, const RnVariant *b);

// Allocated from the context; null on failure.
char *rn_generate_wgsl(RnContext *context, const RnVariant *variant);

static inline int rn_count_bindings(const RnVariant *variant) {
    return variant->kernel->binding_count + variant->is_spilled;
}

static inline uint32_t rn_get_binding_number(const RnVariant *variant, int array) {
    return array < variant->kernel->binding_count ? (uint32_t)array + 1 : RN_SPILL_BINDING;
}

static inline bool rn_is_binding_writable(const RnVariant *variant, int array) {
    return array == variant->kernel->binding_count || variant->kernel->bindings[array].is_writable;
}

static inline void *rn_get_bound_buffer(const RnKernel *kernel, const void *arguments, int array) {
    return ((const Array *)((const char *)arguments + kernel->bindings[array].offset))->buffer;
}

// For RN_HALT_BINDING. One dispatch cannot bind a buffer both as storage and as uniforms.
static inline void *rn_get_halt_buffer(const RnDevice *device, const RnKernel *kernel,
                                       const void *arguments) {
    for (int k = 0; k < kernel->binding_count; k++)
        if (rn_get_bound_buffer(kernel, arguments, k) == device->halt_flag.buffer)
            return device->clear_flag.buffer;
    return device->halt_flag.buffer;
}

static inline bool rn_allocate_halt_flags(RnDevice *device) {
    return device->ops->allocate(device, HALT_FLAG_WORDS, &device->halt_flag) &&
           device->ops->allocate(device, HALT_FLAG_WORDS, &device->clear_flag);
}

// The uniforms that follow a kernel's arguments. Workgroup (x, y) of a lane kernel covers a tile
// from column first_x + x 2^width_shift and row first_y + y tile_step, which may be negative.
typedef struct RnDispatchUniforms {
    int first_x, first_y, end_x, end_y;
    int width_shift, tile_step, rows_per_invocation, padding;
} RnDispatchUniforms;

static inline uint32_t rn_count_uniform_bytes(const RnKernel *kernel) {
    return (uint32_t)rn_round_up(kernel->argument_bytes, 16) + sizeof(RnDispatchUniforms);
}

typedef struct RnWorkgroupCount {
    uint32_t x, y;
} RnWorkgroupCount;

// A launch is one dispatch, or several where it exceeds RN_MAX_WORKGROUPS along an axis.
int rn_count_dispatches(const RnKernel *kernel, RnExtent extent);

// Fills the uniform block and returns the workgroups to dispatch. Successive launches traverse the
// rows in opposite directions, so each starts on data that is still cached.
RnWorkgroupCount rn_fill_uniforms(const RnKernel *kernel, RnExtent extent, int dispatch_index,
                                  const void *arguments, bool *is_reversed, unsigned char *block);
