#include "device/webgpu/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/device.h"
#include "device/webgpu/guard.h"

// The headers carry no version, and their structs change size between patch releases. So the
// library must be the release that the build found with them: RN_WGPU_VERSION, a byte per
// component.
static RnStatus check_version(RnContext *context, void *library, const char *path) {
    const typeof(&wgpuGetVersion) get_version =
        (typeof(&wgpuGetVersion))dlsym(library, "wgpuGetVersion");
    if (!get_version)
        return RN_FAIL(context, RN_NO_DEVICE, "%s is not wgpu-native: it lacks wgpuGetVersion",
                       path);
    const uint32_t actual = get_version(), expected = RN_WGPU_VERSION;
#define COMPONENTS(version)                                                                        \
    (version) >> 24, (version) >> 16 & 255, (version) >> 8 & 255, (version) & 255
    if (actual != expected)
        return RN_FAIL(context, RN_NO_DEVICE,
                       "%s is wgpu-native %u.%u.%u.%u, expected %u.%u.%u.%u, which this build was "
                       "compiled for; set RUNNEL_WGPU to that release, or rebuild",
                       path, COMPONENTS(actual), COMPONENTS(expected));
    return RN_OK;
}

// The library is never unloaded: drivers leave threads and exit handlers behind.
static RnStatus load_functions(RnContext *context, RnWgpu *wgpu) {
    const char *override_path = getenv("RUNNEL_WGPU");
    const char *path = override_path ? override_path : RN_WGPU_NAME;
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return RN_FAIL(context, RN_NO_DEVICE,
                       "wgpu-native did not load (%s); set RUNNEL_WGPU to its path", dlerror());
    RN_TRY(check_version(context, library, path));
#define LOAD(name)                                                                                 \
    if (!(wgpu->name = (typeof(wgpu->name))dlsym(library, "wgpu" #name)))                          \
        return RN_FAIL(context, RN_NO_DEVICE, "%s lacks the function wgpu%s", path, #name);
    RN_WGPU_FUNCTIONS(LOAD)
    return RN_OK;
}

static int rank_adapter(const RnWgpu *wgpu, WGPUAdapter adapter) {
    WGPUAdapterInfo info = {.adapterType = WGPUAdapterType_Unknown};
    wgpu->AdapterGetInfo(adapter, &info);
    const WGPUAdapterType type = info.adapterType;
    wgpu->AdapterInfoFreeMembers(info);
    return type == WGPUAdapterType_DiscreteGPU     ? 0
           : type == WGPUAdapterType_IntegratedGPU ? 1
           : type == WGPUAdapterType_CPU           ? 3
                                                   : 2;
}

static RnStatus find_adapters(RnContext *context, RnWgpu *wgpu) {
    WGPUAdapter found[RN_MAX_ADAPTERS];
    const size_t count = wgpu->InstanceEnumerateAdapters(wgpu->instance, nullptr, nullptr);
    if (count == 0 || count > RN_MAX_ADAPTERS)
        return RN_FAIL(context, RN_NO_DEVICE, "no Vulkan, Metal or D3D12 adapter was found");
    wgpu->InstanceEnumerateAdapters(wgpu->instance, nullptr, found);
    for (int rank = 0; rank <= 3; rank++)
        for (size_t k = 0; k < count; k++)
            if (rank_adapter(wgpu, found[k]) == rank)
                wgpu->adapters[wgpu->adapter_count++] = found[k];
    return RN_OK;
}

RnStatus rn_wgpu_open(RnContext *context, RnWgpu *wgpu) {
    *wgpu = (RnWgpu){0};
    RN_TRY(load_functions(context, wgpu));
    const WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                       .backends = WGPUInstanceBackend_Primary,
                                       .flags = WGPUInstanceFlag_DiscardHalLabels};
    wgpu->instance = wgpu->CreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    const RnStatus status = find_adapters(context, wgpu);
    if (status != RN_OK)
        rn_wgpu_close(wgpu);
    return status;
}

void rn_wgpu_close(RnWgpu *wgpu) {
    while (wgpu->adapter_count > 0)
        RN_WGPU_RELEASE(wgpu, Adapter, wgpu->adapters[--wgpu->adapter_count]);
    // One instance is never released. Without one the Vulkan loader unloads the driver, and
    // NVIDIA's can be loaded only about thirty times in a process.
    static _Atomic(WGPUInstance) retained_instance;
    WGPUInstance none = nullptr;
    if (wgpu->instance &&
        !atomic_compare_exchange_strong(&retained_instance, &none, wgpu->instance))
        RN_WGPU_RELEASE(wgpu, Instance, wgpu->instance);
    wgpu->instance = nullptr;
}

RnAdapterInfo rn_wgpu_describe_adapter(const RnWgpu *wgpu, WGPUAdapter adapter) {
    WGPUAdapterInfo info = {.adapterType = WGPUAdapterType_Unknown};
    WGPULimits limits = {0};
    wgpu->AdapterGetInfo(adapter, &info);
    wgpu->AdapterGetLimits(adapter, &limits);
    RnAdapterInfo result = {.api = info.backendType == WGPUBackendType_Metal   ? "Metal"
                                   : info.backendType == WGPUBackendType_D3D12 ? "D3D12"
                                                                               : "Vulkan",
                            .software = info.adapterType == WGPUAdapterType_CPU,
                            .largest_array_bytes =
                                limits.maxBufferSize < limits.maxStorageBufferBindingSize
                                    ? limits.maxBufferSize
                                    : limits.maxStorageBufferBindingSize};
    snprintf(result.name, sizeof result.name, "%.*s", (int)info.device.length,
             info.device.data ? info.device.data : "");
    wgpu->AdapterInfoFreeMembers(info);
    return result;
}

RnStatus rn_gpu_list(RnContext *context, RnAdapterInfo *adapters, int capacity, int *count) {
    RnWgpu wgpu;
    RN_TRY(rn_wgpu_open(context, &wgpu));
    *count = rn_min_int(capacity, wgpu.adapter_count);
    for (int k = 0; k < *count; k++)
        adapters[k] = rn_wgpu_describe_adapter(&wgpu, wgpu.adapters[k]);
    rn_wgpu_close(&wgpu);
    return RN_OK;
}
