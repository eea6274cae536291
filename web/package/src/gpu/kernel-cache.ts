// An LRU cache of kernels for each device, so that a restart compiles nothing.

export interface Kernel {
  /** Absent until `compilation` resolves or `compileSync` is called. */
  pipeline?: GPUComputePipeline;
  compilation: Promise<unknown>;
  compileSync(): void;
  layout: GPUBindGroupLayout;
  bindings: number[];
  uniformBytes: number;
}

export interface Binding {
  binding: number;
  type: GPUBufferBindingType;
}

const MAX_CACHED_KERNELS = 256; // older entries are mostly specialized for scenes no longer in use
const cachesByDevice = new WeakMap<GPUDevice, Map<string, Kernel>>();

function createKernel(
  device: GPUDevice,
  label: string,
  code: string,
  uniformBytes: number,
  arrays: Binding[],
): Kernel {
  const visibility = GPUShaderStage.COMPUTE;
  const layout = device.createBindGroupLayout({
    entries: [
      { binding: 0, visibility, buffer: { hasDynamicOffset: true, minBindingSize: uniformBytes } },
      ...arrays.map(({ binding, type }): GPUBindGroupLayoutEntry => ({
        binding,
        visibility,
        buffer: { type, minBindingSize: 16 },
      })),
    ],
  });
  const descriptor = {
    label,
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ label, code }), entryPoint: "main" },
  };
  const kernel: Kernel = {
    compilation: device
      .createComputePipelineAsync(descriptor)
      .then((pipeline) => (kernel.pipeline ??= pipeline)),
    compileSync: () => void (kernel.pipeline ??= device.createComputePipeline(descriptor)),
    layout,
    uniformBytes,
    bindings: arrays.map(({ binding }) => binding),
  };
  return kernel;
}

/** The kernel's pipeline may still be compiling. */
export function getKernel(
  device: GPUDevice,
  label: string,
  code: string,
  uniformBytes: number,
  arrays: Binding[],
): Kernel {
  const cache = cachesByDevice.get(device) ?? new Map<string, Kernel>();
  const kernel = cache.get(code) ?? createKernel(device, label, code, uniformBytes, arrays);
  cachesByDevice.set(device, cache);
  cache.delete(code);
  cache.set(code, kernel);
  if (cache.size > MAX_CACHED_KERNELS) cache.delete(cache.keys().next().value!);
  return kernel;
}

/** Call after a device error, which may have left invalid pipelines in the cache. */
export function clearKernelCache(device: GPUDevice): void {
  cachesByDevice.delete(device);
}
