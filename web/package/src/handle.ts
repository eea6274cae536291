// Wraps an RnSim, and serializes the asynchronous operations on it.
import { type PublicFunction, RnSimInfo } from "./bindings.js";
import type { Context } from "./context.js";
import { engine } from "./engine.js";
import { throwInvalid } from "./errors.js";
import { Arena, readMember } from "./structs.js";

export class SimulationHandle {
  #queueTail: Promise<unknown> = Promise.resolve();
  #disposal: Promise<void> | null = null;

  constructor(
    readonly context: Context,
    readonly address: number,
  ) {}

  get isDisposed(): boolean {
    return this.#disposal !== null;
  }

  checkNotDisposed(): void {
    if (this.isDisposed) throwInvalid("the simulation is disposed");
  }

  /** Calls `name(sim, ...args)`, which must not block on the GPU. Throws if it fails. */
  call(name: PublicFunction, ...args: number[]): void {
    this.context.checkStatus(engine.call(name, this.address, ...args));
  }

  /** Like `call`, for a function that may block on the GPU. */
  async callAsync(name: PublicFunction, ...args: number[]): Promise<void> {
    this.context.checkStatus(await engine.callAsync(name, this.address, ...args));
  }

  readInfoMember<Name extends keyof RnSimInfo>(name: Name): RnSimInfo[Name] {
    using arena = new Arena();
    const output = arena.allocate(RnSimInfo.size);
    this.call("rn_sim_info", output);
    return readMember(RnSimInfo, output, name);
  }

  #appendToQueue<T>(operation: () => T | Promise<T>): Promise<T> {
    const result = this.#queueTail.then(operation);
    this.#queueTail = result.catch(() => {});
    return result;
  }

  /**
   * Runs `operation` after all earlier ones have completed. It completes once its kernels are
   * compiled, so that a synchronous `draw` after it need not block on them.
   */
  async enqueue<T>(operation: (arena: Arena) => T | Promise<T>): Promise<T> {
    this.checkNotDisposed();
    return this.#appendToQueue(async () => {
      using arena = new Arena();
      const result = await operation(arena);
      const compileQueue = this.context.gpu?.compileQueue;
      if (compileQueue?.isCompiling) {
        await compileQueue.waitForTasks();
        this.call("rn_get_status");
      }
      return result;
    });
  }

  /**
   * Enqueues `request`, which starts a readback and returns a function that decodes its result.
   * Later operations do not wait for the readback.
   */
  async enqueueReadback<T>(request: (arena: Arena) => (() => T) | Promise<() => T>): Promise<T> {
    this.checkNotDisposed();
    using arena = new Arena();
    const { decodeResult, completion } = await this.#appendToQueue(async () => ({
      decodeResult: await request(arena),
      completion: this.#waitForReadbacks(),
    }));
    await completion;
    return decodeResult();
  }

  async #waitForReadbacks(): Promise<void> {
    await this.context.gpu?.waitForReadbacks();
    this.call("rn_get_status");
  }

  dispose(): Promise<void> {
    return (this.#disposal ??= this.#appendToQueue(async () => {
      await this.context.gpu?.waitForIdle();
      engine.call("rn_sim_destroy", this.address);
      this.context[Symbol.dispose]();
    }));
  }
}
