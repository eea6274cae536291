// Wraps an RnContext, which holds the last error and, on the GPU, the device.
import { RN_BACKEND_CPU, RN_BACKEND_GPU, RnContextDef, STATUSES } from "./bindings.js";
import { engine } from "./engine.js";
import { RunnelError, throwInvalid } from "./errors.js";
import { GpuBackend } from "./gpu/backend.js";
import { Arena } from "./structs.js";

export class Context {
  readonly address: number;
  readonly gpu: GpuBackend | null;

  constructor(device: GPUDevice | null, memoryLimit = 0) {
    if (!(memoryLimit >= 0 && memoryLimit <= Number.MAX_SAFE_INTEGER))
      throwInvalid(`"memoryLimit" is ${memoryLimit}, expected a non-negative number of bytes`);
    using arena = new Arena();
    const definition = arena.createStruct(RnContextDef, {
      backend: device ? RN_BACKEND_GPU : RN_BACKEND_CPU,
      memoryLimit: Math.ceil(memoryLimit),
      neverWait: true,
    });
    const output = arena.allocate(4);
    if (engine.call("rn_context_create", definition, output))
      throw new RunnelError("no-memory", "out of memory: failed to create a context");
    this.address = engine.readUint32(output);
    this.gpu = device && new GpuBackend(this.address, device);
  }

  /** Throws the context's last error unless `status` is RN_OK. `source` names the scene text. */
  checkStatus(status: number, source?: string): void {
    if (!status) return;
    const message = engine.readString(engine.call("rn_last_error", this.address));
    throw new RunnelError(STATUSES[status], message.replace(/^rn_\w+: /, ""), source);
  }

  [Symbol.dispose](): void {
    engine.call("rn_context_destroy", this.address);
    this.gpu?.close();
  }
}
