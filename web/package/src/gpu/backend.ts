// Executes the engine's launches, writes and readbacks on a GPUDevice. It implements the imports of
// src/device/browser/device.c.
import { engine, hostImports } from "../engine.js";
import { RunnelError } from "../errors.js";
import { getKernelWgsl } from "../loader.js";
import { Arena } from "../structs.js";
import { type Command, encodeCommands } from "./commands.js";
import { CompileQueue } from "./compile-queue.js";
import { type Kernel, clearKernelCache, getKernel } from "./kernel-cache.js";
import { ReadbackQueue } from "./readback-queue.js";

const BATCH_BYTES = 128 * 1024; // for kernel arguments and small uploads
const BINDING_TYPES = ["read-only-storage", "storage", "uniform"] as const;
const ERROR_FILTERS = ["validation", "out-of-memory", "internal"] as const;

const backendsByContext = new Map<number, GpuBackend>(); // keyed by the RnContext's address
const monitoredDevices = new WeakSet<GPUDevice>();
const lossReasons = new WeakMap<GPUDevice, string>();

// A promise callback cannot be removed, so register only one for each device.
function monitorDeviceLoss(device: GPUDevice): void {
  if (monitoredDevices.has(device)) return;
  monitoredDevices.add(device);
  void device.lost.then(({ message }) => {
    const reason = `the device was lost${message && `: ${message}`}`;
    lossReasons.set(device, reason);
    for (const backend of backendsByContext.values())
      if (backend.device === device) backend.markLost(reason);
  });
}

export class GpuBackend {
  readonly lost: Promise<RunnelError>;
  #resolveLost!: (error: RunnelError) => void;
  #isLost = false;
  #errorScopesDone: Promise<unknown> = Promise.resolve();

  readonly #buffers = new Map<number, GPUBuffer>();
  #lastBufferId = 0;
  readonly #kernels: Kernel[] = [];
  readonly #bindGroups = new Map<string, GPUBindGroup>();
  readonly #readbacks: ReadbackQueue;
  readonly compileQueue = new CompileQueue((error) => this.markLost(error.message));

  // The engine may answer a readback by queuing earlier work again; see src/device/speculation.h.
  #batchCount = 0;
  #replayCount = 0;

  // The batch being recorded.
  #commands: Command[] = [];
  readonly #batch = new Uint8Array(BATCH_BYTES);
  #batchBytes = 0;
  readonly #batchBuffer: GPUBuffer;
  readonly #alignment: number;

  constructor(
    private readonly context: number,
    readonly device: GPUDevice,
  ) {
    this.lost = new Promise((resolve) => (this.#resolveLost = resolve));
    this.#readbacks = new ReadbackQueue(device, (error) =>
      this.markLost(`readback failed: ${error.message}`),
    );
    this.#alignment = device.limits.minUniformBufferOffsetAlignment;
    this.#batchBuffer = this.getBuffer(this.allocateBuffer(BATCH_BYTES, GPUBufferUsage.UNIFORM));
    backendsByContext.set(context, this);
    monitorDeviceLoss(device);
  }

  markLost(reason: string): void {
    if (this.#isLost || backendsByContext.get(this.context) !== this) return;
    this.#isLost = true;
    clearKernelCache(this.device);
    using arena = new Arena();
    engine.call("rn_browser_lose", this.context, arena.copyString(reason));
    this.#resolveLost(new RunnelError("device-lost", `the GPU failed: ${reason}`));
  }

  /**
   * Runs `operation` in error scopes, so that its errors fail this simulation and not the host's
   * code.
   */
  captureErrors<T>(operation: () => T): T {
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
    try {
      return operation();
    } finally {
      const handleError = (error: { message: string } | null): void => {
        if (error) this.markLost(error.message);
      };
      const scopes = ERROR_FILTERS.map(() =>
        this.device.popErrorScope().then(handleError, handleError),
      );
      this.#errorScopesDone = Promise.all([this.#errorScopesDone, ...scopes]).then(() => {});
    }
  }

  // ---- Memory ----

  /** Writes the device limits and the adapter name to the engine's memory. */
  describeDevice(limitsAddress: number, nameAddress: number, nameBytes: number): void {
    const { limits, adapterInfo: info } = this.device;
    new Float64Array(engine.buffer, limitsAddress).set([
      Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize),
      limits.maxComputeWorkgroupStorageSize,
      Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
    ]);
    const text = info?.description || `WebGPU ${info?.vendor ?? ""} ${info?.architecture ?? ""}`;
    new TextEncoder().encodeInto(
      text.trim(),
      new Uint8Array(engine.buffer, nameAddress, nameBytes - 1),
    );
    const lossReason = lossReasons.get(this.device);
    if (lossReason) this.markLost(lossReason);
  }

  /** Returns the buffer's id. */
  allocateBuffer(size: number, extraUsage: number = GPUBufferUsage.STORAGE): number {
    const usage = extraUsage | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    this.#buffers.set(
      ++this.#lastBufferId,
      this.captureErrors(() => this.device.createBuffer({ size, usage })),
    );
    return this.#lastBufferId;
  }

  getBuffer(bufferId: number): GPUBuffer {
    return this.#buffers.get(bufferId)!;
  }

  releaseBuffer(bufferId: number): void {
    if (!this.#buffers.has(bufferId)) return;
    this.submit();
    const buffer = this.getBuffer(bufferId);
    this.compileQueue.runInOrder(() => buffer.destroy());
    this.#buffers.delete(bufferId);
    this.#bindGroups.clear();
  }

  /** Defers the release: an unsubmitted encoder of the host, or a replay, may still use the buffer. */
  releaseBufferLater(bufferId: number): void {
    setTimeout(() => void this.waitForReadbacks().then(() => this.releaseBuffer(bufferId)), 1000);
  }

  // ---- Recording ----

  /** Returns the kernel's id. `arrays` points to (binding number, type) pairs. */
  compileKernel(
    name: number,
    source: number,
    uniformBytes: number,
    arrays: number,
    bindingCount: number,
  ): number {
    const words = new Int32Array(engine.buffer, arrays, 2 * bindingCount);
    const bindings = Array.from({ length: bindingCount }, (_, k) => ({
      binding: words[2 * k],
      type: BINDING_TYPES[words[2 * k + 1]],
    }));
    const kernel = this.captureErrors(() =>
      getKernel(
        this.device,
        engine.readString(name),
        engine.readString(source) + getKernelWgsl(engine.readString(name)),
        uniformBytes,
        bindings,
      ),
    );
    this.compileQueue.addKernel(kernel);
    return this.#kernels.push(kernel) - 1;
  }

  /** Appends bytes to the batch buffer, and returns their offset. */
  #stageBytes(address: number, byteCount: number): number {
    if (this.#batchBytes + byteCount > BATCH_BYTES) this.submit();
    const offset = this.#batchBytes;
    this.#batch.set(engine.bytes.subarray(address, address + byteCount), offset);
    this.#batchBytes += Math.ceil(byteCount / this.#alignment) * this.#alignment;
    return offset;
  }

  #getBindGroup(kernelId: number, arrays: number): GPUBindGroup {
    const { layout, bindings, uniformBytes } = this.#kernels[kernelId];
    const buffers = new Uint32Array(engine.buffer, arrays, bindings.length);
    const key = `${kernelId} ${buffers.join()}`;
    let bindGroup = this.#bindGroups.get(key);
    if (!bindGroup) {
      const entries = [
        { binding: 0, resource: { buffer: this.#batchBuffer, size: uniformBytes } },
        ...bindings.map((binding, k) => ({
          binding,
          resource: { buffer: this.getBuffer(buffers[k]) },
        })),
      ];
      bindGroup = this.captureErrors(() => this.device.createBindGroup({ layout, entries }));
      this.#bindGroups.set(key, bindGroup);
    }
    return bindGroup;
  }

  launchKernel(
    kernelId: number,
    uniforms: number,
    arrays: number,
    groupCountX: number,
    groupCountY: number,
  ): void {
    const kernel = this.#kernels[kernelId];
    const offset = this.#stageBytes(uniforms, kernel.uniformBytes);
    const bindGroup = this.#getBindGroup(kernelId, arrays);
    this.#commands.push({ kernel, bindGroup, offset, groupCountX, groupCountY });
  }

  /** Queues an upload, followed by `commands`. The caller may then overwrite `bytes`. */
  #uploadAndSubmit(
    buffer: GPUBuffer,
    offset: number,
    bytes: Uint8Array<ArrayBuffer>,
    commands?: Command[],
  ): void {
    const data = this.compileQueue.isCompiling ? bytes.slice() : bytes;
    this.compileQueue.runInOrder(() =>
      this.captureErrors(() => {
        this.device.queue.writeBuffer(buffer, offset, data);
        if (commands) this.device.queue.submit([encodeCommands(this.device, commands)]);
        this.#readbacks.mapRecorded();
      }),
    );
  }

  writeBuffer(bufferId: number, offset: number, source: number, byteCount: number): void {
    const buffer = this.getBuffer(bufferId);
    if (byteCount <= BATCH_BYTES) {
      const stagingOffset = this.#stageBytes(source, byteCount);
      this.#commands.push((encoder) =>
        encoder.copyBufferToBuffer(this.#batchBuffer, stagingOffset, buffer, offset, byteCount),
      );
    } else {
      this.submit();
      this.#uploadAndSubmit(buffer, offset, engine.bytes.subarray(source, source + byteCount));
    }
  }

  readBuffer(
    bufferId: number,
    offset: number,
    byteCount: number,
    callback: number,
    user: number,
  ): void {
    const buffer = this.getBuffer(bufferId);
    const deliverResult = (result: ArrayBuffer | null): void => {
      if (backendsByContext.get(this.context) !== this) return;
      const batchCount = this.#batchCount;
      const address = result && !this.#isLost ? engine.call("malloc", byteCount) : 0;
      if (address) engine.bytes.set(new Uint8Array(result!), address);
      else this.markLost(`out of memory for a readback of ${byteCount} bytes`);
      engine.call("rn_browser_deliver", callback, user, address);
      engine.call("free", address);
      if (this.#batchCount !== batchCount) this.#replayCount++;
    };
    this.#commands.push((encoder) =>
      this.#readbacks.record(encoder, buffer, offset, byteCount, deliverResult),
    );
  }

  /** The batch reaches the device when all requested pipelines are ready. */
  submit(): void {
    if (this.#commands.length === 0) return;
    const bytes = this.#batch.subarray(0, this.#batchBytes);
    this.#uploadAndSubmit(this.#batchBuffer, 0, bytes, this.#commands);
    this.#commands = [];
    this.#batchBytes = 0;
    this.#batchCount++;
  }

  /** Like `submit`, but the device has all batches on return. */
  submitSync(): void {
    this.submit();
    if (this.compileQueue.isCompiling) this.captureErrors(() => this.compileQueue.flushTasks());
  }

  // ---- Waiting. These never reject: the engine reports failures. ----

  async waitForNextReadback(): Promise<void> {
    this.submit();
    if (this.compileQueue.isCompiling) await this.compileQueue.waitForTasks();
    await this.#readbacks.oldest;
  }

  /** Resolves to true if the engine replayed work meanwhile, so that a picture may have been stale. */
  async waitForReadbacks(): Promise<boolean> {
    const replayCount = this.#replayCount;
    this.submit();
    if (this.compileQueue.isCompiling) await this.compileQueue.waitForTasks();
    await Promise.all([this.#readbacks.newest, this.#errorScopesDone]);
    if (this.#replayCount === replayCount) return false;
    await this.waitForReadbacks();
    return true;
  }

  async waitForIdle(): Promise<void> {
    const readbacksDone = this.waitForReadbacks();
    await this.compileQueue.waitForTasks();
    await this.device.queue
      .onSubmittedWorkDone()
      .catch((error: Error) => this.markLost(error.message));
    await readbacksDone;
  }

  close(): void {
    backendsByContext.delete(this.context);
    this.compileQueue.discardTasks();
    for (const buffer of this.#buffers.values()) buffer.destroy();
    this.#buffers.clear();
    this.#bindGroups.clear();
    this.#readbacks.close();
  }
}

const getBackend = (context: number): GpuBackend => backendsByContext.get(context)!;

hostImports.describe = (context, limits, name, byteCount) =>
  getBackend(context).describeDevice(limits, name, byteCount);
hostImports.allocate = (context, byteCount) =>
  getBackend(context).allocateBuffer(byteCount, GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM);
hostImports.release = (context, buffer) => getBackend(context).releaseBuffer(buffer);
hostImports.compile = (context, ...args) =>
  getBackend(context).compileKernel(...(args as Parameters<GpuBackend["compileKernel"]>));
hostImports.launch = (context, kernel, uniforms, arrays, groupCountX, groupCountY) =>
  getBackend(context).launchKernel(kernel, uniforms, arrays, groupCountX, groupCountY);
hostImports.write = (context, buffer, offset, source, byteCount) =>
  getBackend(context).writeBuffer(buffer, offset, source, byteCount);
hostImports.read = (context, buffer, offset, byteCount, callback, user) =>
  getBackend(context).readBuffer(buffer, offset, byteCount, callback, user);
hostImports.submit = (context) => getBackend(context).submit();
hostImports.wait = (context) => engine.suspend(() => getBackend(context).waitForNextReadback());
