// The Undertow scene for embedding in a host's renderer. The host owns the canvas, the frame loop
// and the device.
import { createSimulation } from "./create.js";
import { loadEngine } from "./engine.js";
import { throwInvalid } from "./errors.js";
import type { Flow } from "./models.js";
import type { Diagnostics, Grid, Pointer } from "./types.js";

const SCENES_BY_QUALITY = { low: "undertow-low", medium: "undertow", high: "undertow-high" };
const MAX_BACKLOG_SECONDS = 0.1; // a slower host slows the simulation; the time step stays fixed

export type Quality = keyof typeof SCENES_BY_QUALITY;

export const roomInfo = Object.freeze({
  apiVersion: 1,
  id: "undertow",
  title: "Undertow",
  qualities: Object.keys(SCENES_BY_QUALITY) as readonly Quality[],
  format: "rgba16float",
  /** The number of warm-up steps after which the vortices have developed. */
  openingSteps: 720,
} as const);

export interface RoomOptions {
  device: GPUDevice;
  quality?: Quality;
  /** 16 hexadecimal digits. */
  seed?: string;
  /** The directory of the engine's files, if they are not beside the package's script. */
  assetBaseURL?: string | URL;
}

export interface Size {
  width: number;
  height: number;
}

export interface Frame extends Partial<Size> {
  encoder: GPUCommandEncoder;
  /** A view of an rgba16float texture. */
  targetView: GPUTextureView;
  /** A linear multiplier of the radiance. */
  exposure?: number;
}

export interface RoomSnapshot extends Size {
  apiVersion: number;
  quality: Quality;
  seed: string;
  steps: number;
  time: number;
  memoryBytes: number;
  /** The latest result of `measure`. */
  measurements: Diagnostics | null;
}

export class Room {
  #size: Size = { width: 1, height: 1 };
  #backlogSeconds = 0;
  #pendingBatch: Promise<void> | null = null;
  #measurements: Diagnostics | null = null;

  constructor(
    readonly simulation: Flow,
    private readonly quality: Quality,
  ) {}

  /** Submits the steps that are due, unless the previous batch is still running on the GPU. */
  async step({ dtSeconds }: { dtSeconds: number }): Promise<void> {
    if (!(dtSeconds >= 0))
      throwInvalid(`"dtSeconds" is ${dtSeconds}, expected a non-negative number`);
    this.#backlogSeconds = Math.min(this.#backlogSeconds + dtSeconds, MAX_BACKLOG_SECONDS);
    if (this.#pendingBatch) return;
    const advancePromise = this.simulation.advance(this.#backlogSeconds);
    const clearBatch = (): void => void (this.#pendingBatch = null);
    this.#backlogSeconds = 0;
    this.#pendingBatch = this.simulation.waitForIdle().then(clearBatch, clearBatch);
    await advancePromise;
  }

  async advanceSteps(count: number): Promise<void> {
    await this.simulation.advanceSteps(count);
  }

  /** Sets the default size of later `render` calls. */
  resize({ width, height }: Size): void {
    this.#size = { width, height };
  }

  /** Records a pass that fills the target with linear radiance. The caller submits the encoder. */
  render({
    encoder,
    targetView,
    width = this.#size.width,
    height = this.#size.height,
    exposure = 1,
  }: Frame): void {
    if (!(exposure >= 0)) throwInvalid(`"exposure" is ${exposure}, expected a non-negative number`);
    this.simulation.record(
      { encoder, targetView, width, height, format: roomInfo.format },
      { field: "dye", exposure: Math.max(Math.log2(exposure), -20) },
    );
    this.resize({ width, height });
  }

  /** `pointer` is in domain coordinates: 2 wide and 1 high, with y up. */
  setPointer(pointer: Pointer): Promise<void> {
    return this.simulation.setPointer(pointer);
  }

  async measure(): Promise<Diagnostics> {
    return (this.#measurements = await this.simulation.diagnostics());
  }

  /** Returns the current status. `simulation.snapshot()` returns the full state. */
  snapshot(): RoomSnapshot {
    const { steps, time, memoryBytes } = this.simulation.info;
    const seed = this.simulation.plan.scene.seed as string;
    const { quality } = this;
    return {
      apiVersion: roomInfo.apiVersion,
      quality,
      seed,
      steps,
      time,
      memoryBytes,
      ...this.#size,
      measurements: this.#measurements,
    };
  }

  async debugReadback(): Promise<Record<"u" | "v" | "pressure" | "dye", Grid>> {
    const [u, v, pressure, dye] = await Promise.all(
      ["u", "v", "pressure", "dye"].map((name) => this.simulation.readField(name)),
    );
    return { u, v, pressure, dye };
  }

  waitForIdle(): Promise<void> {
    return this.simulation.waitForIdle();
  }

  /** Releases the GPU buffers after pending steps and measurements complete. */
  dispose(): Promise<void> {
    return this.simulation.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }
}

export async function createRoom({
  device,
  quality = "medium",
  seed,
  assetBaseURL,
}: RoomOptions): Promise<Room> {
  if (!device) throwInvalid('"device" is missing, expected a GPUDevice');
  if (!Object.hasOwn(SCENES_BY_QUALITY, quality))
    throwInvalid(`"quality" is "${quality}", expected low, medium or high`);
  await loadEngine(assetBaseURL);
  const simulation = await createSimulation(SCENES_BY_QUALITY[quality], { device, set: { seed } });
  await simulation
    .prepareDrawing({ field: "dye" }, roomInfo.format)
    .catch(async (error: unknown) => {
      await simulation.dispose();
      throw error;
    });
  return new Room(simulation as Flow, quality);
}
