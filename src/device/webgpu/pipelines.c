// Caches of compute pipelines and bind groups.
#include "device/webgpu/guard.h"

#include <string.h>

#include "core/thread_pool.h"

enum { MAX_PIPELINES = 1024 };

RnWorkgroupLimits rn_gpu_get_workgroup_limits(const RnGpu *gpu) {
    return (RnWorkgroupLimits){rn_min_int((int)gpu->limits.maxComputeInvocationsPerWorkgroup,
                                          (int)gpu->limits.maxComputeWorkgroupSizeX),
                               gpu->limits.maxComputeWorkgroupStorageSize};
}

static WGPUBindGroupLayout create_bind_group_layout(RnGpu *gpu, const RnVariant *variant) {
    const RnKernel *kernel = variant->kernel;
    WGPUBindGroupLayoutEntry entries[2 + RN_MAX_BINDINGS] = {
        {.visibility = WGPUShaderStage_Compute,
         .buffer = {.type = WGPUBufferBindingType_Uniform,
                    .hasDynamicOffset = true,
                    .minBindingSize = rn_count_uniform_bytes(kernel)}},
        {.binding = RN_HALT_BINDING,
         .visibility = WGPUShaderStage_Compute,
         .buffer = {.type = WGPUBufferBindingType_Uniform, .minBindingSize = 16}}};
    for (int k = 0; k < rn_count_bindings(variant); k++) {
        const bool is_writable = rn_is_binding_writable(variant, k);
        entries[2 + k] = (WGPUBindGroupLayoutEntry){
            .binding = rn_get_binding_number(variant, k),
            .visibility = WGPUShaderStage_Compute,
            .buffer = {.type = is_writable ? WGPUBufferBindingType_Storage
                                           : WGPUBufferBindingType_ReadOnlyStorage,
                       .minBindingSize = 16}};
    }
    return gpu->wgpu.DeviceCreateBindGroupLayout(
        gpu->handle, &(WGPUBindGroupLayoutDescriptor){
                         .entryCount = 2 + (size_t)rn_count_bindings(variant), .entries = entries});
}

static void compile_pipeline(RnGpu *gpu, RnPipeline *pipeline) {
    const RnWgpu *wgpu = &gpu->wgpu;
    const WGPUStringView label = rn_make_string_view(pipeline->variant.kernel->name);
    const WGPUShaderSourceWGSL wgsl = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                       .code = rn_make_string_view(pipeline->source)};
    WGPUShaderModule module = wgpu->DeviceCreateShaderModule(
        gpu->handle, &(WGPUShaderModuleDescriptor){.nextInChain = &wgsl.chain, .label = label});
    pipeline->layout = create_bind_group_layout(gpu, &pipeline->variant);
    WGPUPipelineLayout layout = wgpu->DeviceCreatePipelineLayout(
        gpu->handle, &(WGPUPipelineLayoutDescriptor){.bindGroupLayoutCount = 1,
                                                     .bindGroupLayouts = &pipeline->layout});
    pipeline->pipeline = wgpu->DeviceCreateComputePipeline(
        gpu->handle, &(WGPUComputePipelineDescriptor){
                         .label = label,
                         .layout = layout,
                         .compute = {.module = module, .entryPoint = rn_make_string_view("main")}});
    RN_WGPU_RELEASE(wgpu, PipelineLayout, layout);
    RN_WGPU_RELEASE(wgpu, ShaderModule, module);
}

static void compile_pipelines(void *job, int first, int end) {
    RnGpu *gpu = job;
    RnPipeline *pipeline = gpu->pipelines;
    for (int index = 0; index < end; index++, pipeline = pipeline->next)
        if (index >= first)
            compile_pipeline(gpu, pipeline);
}

// Serial if the host has its own parallel_for, whose stacks may be too small for a shader compiler.
void rn_gpu_compile_pipelines(RnGpu *gpu) {
    RnContext *context = gpu->device.context;
    rn_parallel_for(context, gpu->uncompiled_count,
                    context->def.parallel_for.run ? 1 : gpu->uncompiled_count, compile_pipelines,
                    gpu);
    for (RnPipeline *pipeline = gpu->pipelines; gpu->uncompiled_count; gpu->uncompiled_count--) {
        rn_release(context, pipeline->source);
        pipeline = pipeline->next;
    }
}

static RnPipeline *create_pipeline(RnGpu *gpu, const RnVariant *variant) {
    RnContext *context = gpu->device.context;
    if (gpu->pipeline_count == MAX_PIPELINES) // most belong to destroyed simulations
        rn_gpu_release_pipelines(gpu);
    char *source = rn_generate_wgsl(context, variant);
    RnPipeline *pipeline = source ? rn_allocate(context, sizeof *pipeline) : nullptr;
    if (!pipeline) {
        rn_release(context, source);
        return nullptr;
    }
    // The longest source compiles first, so that the threads finish together.
    RnPipeline **link = &gpu->pipelines;
    for (int k = 0; k < gpu->uncompiled_count && *link && strlen((*link)->source) > strlen(source);
         k++)
        link = &(*link)->next;
    *pipeline = (RnPipeline){.next = *link, .variant = *variant, .source = source};
    *link = pipeline;
    gpu->pipeline_count++;
    gpu->uncompiled_count++;
    return pipeline;
}

// NULL once the device is lost.
RnPipeline *rn_gpu_get_pipeline(RnGpu *gpu, const RnKernel *kernel, RnExtent extent,
                                const void *arguments) {
    RnVariant variant;
    rn_choose_variant(rn_gpu_get_workgroup_limits(gpu), kernel, extent, arguments, &variant);
    RnPipeline *found = gpu->pipelines;
    while (found && !rn_is_same_variant(&found->variant, &variant))
        found = found->next;
    if (!found && !gpu->device.is_lost && !(found = create_pipeline(gpu, &variant)))
        rn_gpu_mark_lost(gpu, "out of memory while compiling a kernel",
                         rn_make_string_view(kernel->name));
    return gpu->device.is_lost ? nullptr : found;
}

static void clear_bind_groups(RnGpu *gpu, RnPipeline *pipeline) {
    while (pipeline->bind_group_count > 0)
        RN_WGPU_RELEASE(&gpu->wgpu, BindGroup,
                        pipeline->bind_groups[--pipeline->bind_group_count].group);
}

WGPUBindGroup rn_gpu_get_bind_group(RnGpu *gpu, RnPipeline *pipeline, const void *arguments) {
    const RnVariant *variant = &pipeline->variant;
    const RnKernel *kernel = variant->kernel;
    RnBindGroup requested = {0};
    for (int k = 0; k < kernel->binding_count; k++)
        requested.buffers[k] = rn_get_bound_buffer(kernel, arguments, k);
    if (variant->is_spilled)
        requested.buffers[kernel->binding_count] = gpu->spill_buffer;
    for (int k = 0; k < pipeline->bind_group_count; k++)
        if (memcmp(pipeline->bind_groups[k].buffers, requested.buffers, sizeof requested.buffers) ==
            0)
            return pipeline->bind_groups[k].group;

    WGPUBindGroupEntry entries[2 + RN_MAX_BINDINGS] = {
        {.buffer = gpu->argument_buffer, .size = rn_count_uniform_bytes(kernel)},
        {.binding = RN_HALT_BINDING,
         .buffer = rn_get_halt_buffer(&gpu->device, kernel, arguments),
         .size = 16}};
    for (int k = 0; k < rn_count_bindings(variant); k++)
        entries[2 + k] = (WGPUBindGroupEntry){.binding = rn_get_binding_number(variant, k),
                                              .buffer = requested.buffers[k],
                                              .size = WGPU_WHOLE_SIZE};
    requested.group = gpu->wgpu.DeviceCreateBindGroup(
        gpu->handle,
        &(WGPUBindGroupDescriptor){.layout = pipeline->layout,
                                   .entryCount = 2 + (size_t)rn_count_bindings(variant),
                                   .entries = entries});
    if (pipeline->bind_group_count == RN_MAX_CACHED_BIND_GROUPS)
        clear_bind_groups(gpu, pipeline);
    pipeline->bind_groups[pipeline->bind_group_count++] = requested;
    return requested.group;
}

void rn_gpu_clear_bind_groups(RnGpu *gpu) {
    for (RnPipeline *pipeline = gpu->pipelines; pipeline; pipeline = pipeline->next)
        clear_bind_groups(gpu, pipeline);
}

void rn_gpu_release_pipelines(RnGpu *gpu) {
    rn_gpu_record_launches(gpu);
    rn_gpu_clear_bind_groups(gpu);
    while (gpu->pipelines) {
        RnPipeline *pipeline = gpu->pipelines;
        gpu->pipelines = pipeline->next;
        gpu->pipeline_count--;
        RN_WGPU_RELEASE(&gpu->wgpu, ComputePipeline, pipeline->pipeline);
        RN_WGPU_RELEASE(&gpu->wgpu, BindGroupLayout, pipeline->layout);
        rn_release(gpu->device.context, pipeline);
    }
}
