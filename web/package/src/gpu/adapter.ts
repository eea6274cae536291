// The device that simulations share when the caller supplies none.
import { RunnelError } from "../errors.js";

let sharedDevice: Promise<{ device: GPUDevice; isSoftware: boolean }> | undefined;

const REQUESTED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
] as const;

async function requestDevice(): Promise<{ device: GPUDevice; isSoftware: boolean }> {
  const adapter = await globalThis.navigator?.gpu?.requestAdapter({
    powerPreference: "high-performance",
  });
  if (!adapter) throw new Error("no WebGPU adapter is available");
  const requiredLimits = Object.fromEntries(
    REQUESTED_LIMITS.map((name) => [name, adapter.limits[name]]),
  );
  const device = await adapter.requestDevice({ label: "runnel", requiredLimits });
  void device.lost.then(() => (sharedDevice = undefined));
  return { device, isSoftware: adapter.info?.isFallbackAdapter };
}

/** A software adapter is several times slower than WebAssembly, so it needs `acceptSoftware`. */
export async function getSharedDevice(acceptSoftware: boolean): Promise<GPUDevice> {
  const { device, isSoftware } = await (sharedDevice ??= requestDevice()).catch((error: Error) => {
    sharedDevice = undefined;
    throw new RunnelError("no-device", error.message);
  });
  if (isSoftware && !acceptSoftware)
    throw new RunnelError("no-device", "only a software WebGPU adapter is available");
  return device;
}
