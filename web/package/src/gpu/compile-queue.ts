// Holds back a simulation's GPU work while its pipelines compile, and then runs it in order.
import type { Kernel } from "./kernel-cache.js";

export class CompileQueue {
  readonly #compilations = new Map<Kernel, Promise<void>>();
  #deferredTasks: (() => void)[] = [];

  constructor(private readonly onFailure: (error: Error) => void) {}

  get isCompiling(): boolean {
    return this.#compilations.size > 0;
  }

  /** Defers later tasks until the kernel's compilation has succeeded or failed. */
  addKernel(kernel: Kernel): void {
    if (kernel.pipeline || this.#compilations.has(kernel)) return;
    const compilation = kernel.compilation.catch(this.onFailure).then(() => {
      this.#compilations.delete(kernel);
      if (!this.isCompiling) this.#runDeferredTasks();
    });
    this.#compilations.set(kernel, compilation);
  }

  runInOrder(task: () => void): void {
    if (this.isCompiling) this.#deferredTasks.push(task);
    else task();
  }

  #runDeferredTasks(): void {
    for (const task of this.#deferredTasks.splice(0)) task();
  }

  /** Resolves when every task has run. It never rejects. */
  async waitForTasks(): Promise<void> {
    while (this.isCompiling) await Promise.all(this.#compilations.values());
  }

  /** Runs every task now, with blocking compilation of the pipelines that are not ready. */
  flushTasks(): void {
    for (const kernel of this.#compilations.keys()) kernel.compileSync();
    this.#compilations.clear();
    this.#runDeferredTasks();
  }

  discardTasks(): void {
    this.#deferredTasks = [];
  }
}
