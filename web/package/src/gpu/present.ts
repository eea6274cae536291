// Copies an image that the engine has drawn into a texture. A compute pass cannot write to a render
// target, so this is a render pass that only copies pixels.
import { throwInvalid } from "../errors.js";
import type { GpuBackend } from "./backend.js";

export interface Target {
  encoder: GPUCommandEncoder;
  targetView: GPUTextureView;
  width: number;
  height: number;
  /**
   * A float format receives unbounded linear radiance, and an 8-bit "unorm" format tone-mapped
   * sRGB.
   */
  format: GPUTextureFormat;
}

const ROW_ALIGNMENT = 16; // pixels; see rn_render_to_buffer

// A linear image is planar by row: red, then green, then blue.
const createBlitShader = (isLinear: boolean): string => `
@group(0) @binding(0) var<storage> pixels: array<u32>;
@group(0) @binding(1) var<uniform> pitch: u32;
@vertex fn vertex_main(@builtin(vertex_index) k: u32) -> @builtin(position) vec4f {
  return vec4f(f32(k & 1) * 4 - 1, f32(k & 2) * 2 - 1, 0, 1);
}
@fragment fn fragment_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
  let k = u32(pixel.y) * pitch * ${isLinear ? 3 : 1} + u32(pixel.x);
  return ${isLinear ? "vec4f(bitcast<vec3f>(vec3(pixels[k], pixels[k + pitch], pixels[k + 2 * pitch])), 1)" : "unpack4x8unorm(pixels[k])"};
}`;

function isLinearFormat(format: GPUTextureFormat): boolean {
  const isLinear = /^(rgba(16|32)float|rg11b10ufloat)$/.test(format);
  if (!isLinear && !/^(rgba|bgra)8unorm$/.test(format))
    throwInvalid(
      `"format" is ${format}, expected rgba16float, rgba32float, rg11b10ufloat, rgba8unorm or bgra8unorm`,
    );
  return isLinear;
}

type PipelineCache = Map<GPUTextureFormat, GPURenderPipeline>;
const cachesByDevice = new WeakMap<GPUDevice, PipelineCache>();

function getPipelineCache(device: GPUDevice): PipelineCache {
  if (!cachesByDevice.has(device)) cachesByDevice.set(device, new Map());
  return cachesByDevice.get(device)!;
}

function describePipeline(
  device: GPUDevice,
  format: GPUTextureFormat,
): GPURenderPipelineDescriptor {
  const code = createBlitShader(isLinearFormat(format));
  const module = device.createShaderModule({ label: "present", code });
  return { layout: "auto", vertex: { module }, fragment: { module, targets: [{ format }] } };
}

function getPipeline(device: GPUDevice, format: GPUTextureFormat): GPURenderPipeline {
  const pipelines = getPipelineCache(device);
  if (!pipelines.has(format))
    pipelines.set(format, device.createRenderPipeline(describePipeline(device, format)));
  return pipelines.get(format)!;
}

interface Framebuffer {
  key: string;
  pixels: number;
  pitch: number;
  pipeline: GPURenderPipeline;
  bindGroup: GPUBindGroup;
}

const framebuffers = new WeakMap<GpuBackend, Framebuffer>();

function getFramebuffer(
  gpu: GpuBackend,
  { width, height, format }: Target,
  isLinear: boolean,
): Framebuffer {
  const key = `${width} ${height} ${format}`;
  const cached = framebuffers.get(gpu);
  if (cached?.key === key) return cached;
  const { device } = gpu;
  const rowWordCount = Math.ceil(width / ROW_ALIGNMENT) * ROW_ALIGNMENT;
  const byteCount = 4 * rowWordCount * height * (isLinear ? 3 : 1);
  if (byteCount > Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize))
    throwInvalid(
      `a ${width} x ${height} target needs ${byteCount} bytes, more than the GPU's buffer limit`,
    );
  if (cached) for (const buffer of [cached.pixels, cached.pitch]) gpu.releaseBufferLater(buffer);
  const [pixels, pitch] = [
    gpu.allocateBuffer(byteCount),
    gpu.allocateBuffer(16, GPUBufferUsage.UNIFORM),
  ];
  return gpu.captureErrors(() => {
    device.queue.writeBuffer(gpu.getBuffer(pitch), 0, Uint32Array.of(rowWordCount));
    const pipeline = getPipeline(device, format);
    const entries = [pixels, pitch].map((buffer, binding) => ({
      binding,
      resource: { buffer: gpu.getBuffer(buffer) },
    }));
    const bindGroup = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    framebuffers.set(gpu, { key, pixels, pitch, pipeline, bindGroup });
    return framebuffers.get(gpu)!;
  });
}

type DrawImage = (pixels: number, isLinear: boolean) => void;

/** Compiles what `presentImage` will need, by drawing an image of one pixel. */
export async function prepareImage(
  gpu: GpuBackend,
  format: GPUTextureFormat,
  drawPixel: DrawImage,
): Promise<void> {
  const isLinear = isLinearFormat(format);
  const pixels = gpu.allocateBuffer(4 * 3 * ROW_ALIGNMENT);
  try {
    drawPixel(pixels, isLinear);
  } finally {
    gpu.releaseBufferLater(pixels);
  }
  const { device } = gpu;
  const pipelines = getPipelineCache(device);
  if (pipelines.has(format)) return;
  await device.createRenderPipelineAsync(describePipeline(device, format)).then(
    (pipeline) => pipelines.set(format, pipeline),
    (error: Error) => gpu.markLost(error.message),
  );
}

export function presentImage(gpu: GpuBackend, target: Target, drawImage: DrawImage): void {
  const isLinear = isLinearFormat(target.format);
  const { pixels, pipeline, bindGroup } = getFramebuffer(gpu, target, isLinear);
  drawImage(pixels, isLinear);
  gpu.submitSync(); // the caller's pass must follow the image's kernels
  const pass = target.encoder.beginRenderPass({
    colorAttachments: [{ view: target.targetView, loadOp: "clear", storeOp: "store" }],
  });
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, bindGroup);
  pass.draw(3);
  pass.end();
}
