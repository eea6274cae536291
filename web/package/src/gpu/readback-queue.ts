// Asynchronous GPU readbacks, which complete in submission order as the engine requires.

/** `data` is null if the device was lost. */
export type ReadbackCallback = (data: ArrayBuffer | null) => void;

interface Readback {
  staging: GPUBuffer;
  byteCount: number;
  onComplete: ReadbackCallback;
}

const MAX_POOL_BYTES = 4 * 1024 * 1024; // creating a small buffer costs more than filling it

export class ReadbackQueue {
  #recorded: Readback[] = [];
  readonly #inFlight: Promise<void>[] = [];
  readonly #stagingPool: GPUBuffer[] = [];

  constructor(
    private readonly device: GPUDevice,
    private readonly onFailure: (error: Error) => void,
  ) {}

  record(
    encoder: GPUCommandEncoder,
    source: GPUBuffer,
    offset: number,
    byteCount: number,
    onComplete: ReadbackCallback,
  ): void {
    const size = 2 ** Math.ceil(Math.log2(Math.max(byteCount, 256)));
    const poolIndex = this.#stagingPool.findIndex((buffer) => buffer.size === size);
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const staging =
      poolIndex >= 0
        ? this.#stagingPool.splice(poolIndex, 1)[0]
        : this.device.createBuffer({ size: size > MAX_POOL_BYTES ? byteCount : size, usage });
    encoder.copyBufferToBuffer(source, offset, staging, 0, byteCount);
    this.#recorded.push({ staging, byteCount, onComplete });
  }

  /** Call after the recorded copies have been submitted. */
  mapRecorded(): void {
    for (const readback of this.#recorded)
      this.#inFlight.push(this.#completeReadback(readback, this.newest));
    this.#recorded = [];
  }

  async #completeReadback(
    { staging, byteCount, onComplete }: Readback,
    previous?: Promise<void>,
  ): Promise<void> {
    await staging.mapAsync(GPUMapMode.READ, 0, byteCount).catch(this.onFailure);
    await previous;
    void this.#inFlight.shift();
    const isMapped = staging.mapState === "mapped";
    onComplete(isMapped ? staging.getMappedRange(0, byteCount) : null);
    if (isMapped) staging.unmap();
    const poolBytes = this.#stagingPool.reduce((sum, { size }) => sum + size, staging.size);
    if (poolBytes <= MAX_POOL_BYTES) this.#stagingPool.push(staging);
    else staging.destroy();
  }

  get oldest(): Promise<void> | undefined {
    return this.#inFlight[0];
  }

  get newest(): Promise<void> | undefined {
    return this.#inFlight.at(-1);
  }

  close(): void {
    for (const buffer of this.#stagingPool.splice(0)) buffer.destroy();
  }
}
