// Draws a simulation's pictures into pixels, a GPU texture or a canvas.
import { RnPicture } from "./bindings.js";
import { engine } from "./engine.js";
import { throwInvalid } from "./errors.js";
import { type Target, prepareImage, presentImage } from "./gpu/present.js";
import type { SimulationHandle } from "./handle.js";
import { Arena } from "./structs.js";
import type { Look, PictureOptions, Plan } from "./types.js";

export type Canvas = HTMLCanvasElement | OffscreenCanvas;

const latestDrawRequests = new WeakMap<Canvas, object>();
const canvasDevices = new WeakMap<GPUCanvasContext, GPUDevice>();

// A host outside a browser may have a GPUDevice and no `navigator.gpu`.
const getCanvasFormat = (): GPUTextureFormat =>
  globalThis.navigator?.gpu?.getPreferredCanvasFormat() ?? "rgba8unorm";

export class Renderer {
  readonly #preparedPictures = new Set<string>();

  constructor(
    private readonly handle: SimulationHandle,
    private readonly getPlan: () => Plan,
  ) {}

  #createPicture(arena: Arena, options: PictureOptions): number {
    const { images, ranges, exposure } = this.getPlan();
    const field = options.field ?? images[0] ?? this.handle.readInfoMember("mainPicture");
    return arena.createStruct(RnPicture, {
      ...options,
      field,
      range: options.range ?? (Object.hasOwn(ranges, field) ? ranges[field] : 0),
      exposure: options.exposure ?? exposure,
    });
  }

  /** Returns a function that gives a view of the pixels, once the readback is complete. */
  requestPixels(arena: Arena, options: PictureOptions): () => Uint8ClampedArray<ArrayBuffer> {
    const picture = this.#createPicture(arena, options);
    this.handle.call("rn_check_picture", picture);
    const bytes = 4 * options.width * options.height;
    const pixels = arena.allocate(bytes);
    arena.writeStruct(RnPicture, picture, { pixels });
    this.handle.call("rn_request_picture", picture);
    return () => new Uint8ClampedArray(engine.buffer, pixels, bytes);
  }

  async preparePipelines(arena: Arena, look: Look, format = getCanvasFormat()): Promise<void> {
    const { gpu } = this.handle.context;
    if (!gpu) return;
    const key = [
      look.field,
      look.range && 1,
      format,
      this.handle.readInfoMember("bodyCount"),
    ].join();
    if (this.#preparedPictures.has(key)) return;
    const picture = this.#createPicture(arena, { ...look, width: 1, height: 1 });
    await prepareImage(gpu, format, (bufferId, isLinear) =>
      this.handle.call("rn_render_to_buffer", picture, bufferId, Number(isLinear)),
    );
    this.#preparedPictures.add(key);
  }

  recordPass(target: Target, look: Look): void {
    this.handle.checkNotDisposed();
    const gpu =
      this.handle.context.gpu ?? throwInvalid('the simulation has backend "cpu", expected "gpu"');
    using arena = new Arena();
    const { width, height } = target;
    const picture = this.#createPicture(arena, { ...look, width, height });
    this.handle.call("rn_check_picture", picture);
    presentImage(gpu, target, (bufferId, isLinear) =>
      this.handle.call("rn_render_to_buffer", picture, bufferId, Number(isLinear)),
    );
  }

  drawCanvas(canvas: Canvas, look: Look): void {
    this.handle.checkNotDisposed();
    const { width, height } = canvas;
    if (!width || !height) return;
    const { gpu } = this.handle.context;
    const context =
      (canvas as OffscreenCanvas).getContext(gpu ? "webgpu" : "2d") ??
      throwInvalid(
        `"canvas" already has a context of another type, expected one for backend "${gpu ? "gpu" : "cpu"}"`,
      );
    if (gpu) {
      const gpuContext = context as unknown as GPUCanvasContext;
      this.#drawOnGpu(gpu.device, gpuContext, { ...look, width, height });
      return this.#redrawAfterReplay(canvas, look);
    }
    using arena = new Arena();
    const pixels = this.requestPixels(arena, { ...look, width, height })();
    (context as OffscreenCanvasRenderingContext2D).putImageData(
      new ImageData(pixels, width, height),
      0,
      0,
    );
  }

  #drawOnGpu(
    device: GPUDevice,
    context: GPUCanvasContext,
    { width, height, ...look }: PictureOptions,
  ): void {
    const format = getCanvasFormat();
    if (canvasDevices.get(context) !== device) context.configure({ device, format });
    canvasDevices.set(context, device);
    const encoder = device.createCommandEncoder();
    this.recordPass(
      { encoder, targetView: context.getCurrentTexture().createView(), width, height, format },
      look,
    );
    device.queue.submit([encoder.finish()]);
  }

  /** A picture is skipped if a solve before it turns out to need more iterations. */
  #redrawAfterReplay(canvas: Canvas, look: Look): void {
    const request = {};
    latestDrawRequests.set(canvas, request);
    void this.handle.context.gpu?.waitForReadbacks().then((wasReplayed) => {
      if (wasReplayed && latestDrawRequests.get(canvas) === request && !this.handle.isDisposed)
        this.drawCanvas(canvas, look);
    });
  }
}
