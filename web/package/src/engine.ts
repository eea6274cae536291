// The WebAssembly module. All simulations share one instance.
import type { PublicFunction } from "./bindings.js";
import { RunnelError } from "./errors.js";

type WasmFunction = (...args: number[]) => number;

/** The exports besides the public API: libc, Asyncify, the GPU back end and bindings/wasm. */
type RuntimeFunction =
  | `asyncify_${"start" | "stop"}_${"unwind" | "rewind"}`
  | "_initialize"
  | "malloc"
  | "free"
  | "rn_browser_lose"
  | "rn_browser_deliver"
  | "rn_wasm_get_heap_bytes"
  | "rn_wasm_has_dynamic_bodies";

// For browsers without `using`. Compilers that lower it look for the same registered symbols.
for (const name of ["dispose", "asyncDispose"] as const)
  (Symbol as Record<typeof name, symbol>)[name] ??= Symbol.for(`Symbol.${name}`);

const decoder = new TextDecoder();
const encoder = new TextEncoder();

// The syntax of C's strtod, except hexadecimal fractions. An infinity is parsed as NaN.
const NUMBER_PATTERN = /^(\s*[-+]?(0x[\da-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan))?/i;

/** The functions that C declares with RN_HOST. Other modules add their own. */
export const hostImports: Record<string, WasmFunction | ((...args: number[]) => void)> = {
  read_number(text, length): number {
    const [number] = NUMBER_PATTERN.exec(engine.readString(text))!;
    engine.view.setInt32(length, number.length, true);
    return Number(number);
  },
  exp2: (x): number => 2 ** x,
  log2: Math.log2,
  get_milliseconds: (): number => performance.now(),
};

const ASYNCIFY_BUFFER_BYTES = 64 * 1024; // holds the locals of a suspended call

export class Engine {
  readonly exports: Record<string, WasmFunction>;
  readonly #memory: WebAssembly.Memory;
  #bytes = new Uint8Array();
  #view!: DataView<ArrayBuffer>;
  readonly #asyncifyBuffer: number;
  #pendingWait: Promise<void> | null = null;
  #suspension: Promise<unknown> | null = null;
  #canSuspend = false;

  constructor(instance: WebAssembly.Instance) {
    this.exports = instance.exports as Record<string, WasmFunction>;
    this.#memory = instance.exports.memory as WebAssembly.Memory;
    this.call("_initialize");
    this.#asyncifyBuffer = this.allocate(ASYNCIFY_BUFFER_BYTES);
  }

  // Growing the memory detaches its buffer. Testing for that is faster than `memory.buffer`.
  #updateViews(): void {
    if (this.#bytes.length > 0) return;
    this.#bytes = new Uint8Array(this.#memory.buffer);
    this.#view = new DataView(this.#memory.buffer);
  }

  /** Like `buffer` and `view`, this is valid until the next call, which may grow the memory. */
  get bytes(): Uint8Array<ArrayBuffer> {
    this.#updateViews();
    return this.#bytes;
  }

  get buffer(): ArrayBuffer {
    return this.bytes.buffer;
  }

  get view(): DataView {
    this.#updateViews();
    return this.#view;
  }

  readUint32(address: number): number {
    return this.view.getUint32(address, true);
  }

  readString(address: number): string {
    const { bytes } = this;
    return decoder.decode(bytes.subarray(address, bytes.indexOf(0, address)));
  }

  /** The memory is not initialized. */
  allocate(byteCount: number): number {
    const address = byteCount < 2 ** 31 ? this.call("malloc", byteCount) : 0;
    if (!address)
      throw new RunnelError("no-memory", `out of memory: failed to allocate ${byteCount} bytes`);
    return address;
  }

  /** Copies the bytes into the module's memory, followed by a zero byte. */
  allocateCopy({ buffer, byteOffset, byteLength }: ArrayBufferView): number {
    const address = this.allocate(byteLength + 1);
    this.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address);
    this.bytes[address + byteLength] = 0;
    return address;
  }

  /** Copies the text into the module's memory, as a C string in UTF-8. */
  allocateString(text: string): number {
    const address = this.allocate(3 * text.length + 1);
    this.bytes[address + encoder.encodeInto(text, this.bytes.subarray(address)).written] = 0;
    return address;
  }

  call(name: PublicFunction | RuntimeFunction, ...args: number[]): number {
    return this.exports[name](...args);
  }

  /**
   * Calls a function that may block on the GPU. Binaryen's Asyncify unwinds the call, and rewinds
   * it after the wait. Its C stack stays in place, so only one call can be suspended at a time.
   */
  async callAsync(name: PublicFunction, ...args: number[]): Promise<number> {
    while (this.#suspension) await this.#suspension;
    for (;;) {
      this.#canSuspend = true;
      const result = this.call(name, ...args);
      this.#canSuspend = false;
      if (!this.#pendingWait) return result;
      this.call("asyncify_stop_unwind");
      await (this.#suspension = this.#pendingWait);
      this.#suspension = null;
      this.call("asyncify_start_rewind", this.#asyncifyBuffer);
    }
  }

  /**
   * Called by an import: suspends the running call until the promise resolves. It must not reject.
   */
  suspend(startWait: () => Promise<void>): void {
    if (!this.#canSuspend) throw new Error("internal error: a synchronous call blocked on the GPU");
    if (this.#pendingWait) {
      this.#pendingWait = null;
      this.call("asyncify_stop_rewind");
      return;
    }
    this.#pendingWait = startWait();
    this.view.setUint32(this.#asyncifyBuffer, this.#asyncifyBuffer + 8, true);
    this.view.setUint32(
      this.#asyncifyBuffer + 4,
      this.#asyncifyBuffer + ASYNCIFY_BUFFER_BYTES,
      true,
    );
    this.call("asyncify_start_unwind", this.#asyncifyBuffer);
  }
}

/** Assigned by `loadEngine`, before any object that uses it can exist. */
export let engine: Engine;

let loadPromise: Promise<void> | undefined;

let baseUrl: URL | undefined;

/** Fetches an engine file from `file`, or from the directory passed to `loadEngine`. */
export async function fetchEngineFile(file: URL): Promise<BufferSource> {
  const url = baseUrl ? new URL(file.pathname.split("/").at(-1)!, baseUrl) : file;
  if (url.protocol === "file:") return process.getBuiltinModule("node:fs").readFileSync(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}

function createStubImport(moduleName: string, name: string): () => number {
  return () => {
    if (name.startsWith("environ_")) return 1; // there is no environment
    throw new Error(`internal error: call to unresolved import ${moduleName}.${name}`);
  };
}

// The remaining imports are libc's abort path, and placeholders for modules that are not loaded.
async function instantiateEngine(): Promise<void> {
  const module = await WebAssembly.compile(
    await fetchEngineFile(new URL("./runnel.wasm", import.meta.url)),
  );
  const imports: WebAssembly.Imports = {
    host: hostImports,
    env: { emscripten_notify_memory_growth() {} },
  };
  for (const { module: moduleName, name } of WebAssembly.Module.imports(module))
    (imports[moduleName] ??= {})[name] ??= createStubImport(moduleName, name);
  engine = new Engine(await WebAssembly.instantiate(module, imports));
}

/**
 * Loads the core module. The first simulation calls it; call it earlier to set the `directory` that
 * holds the engine's files.
 */
export function loadEngine(directory?: string | URL): Promise<void> {
  if (directory && !loadPromise)
    baseUrl = new URL(String(directory).replace(/\/?$/, "/"), globalThis.location?.href);
  return (loadPromise ??= instantiateEngine().catch((error: unknown) => {
    loadPromise = undefined;
    throw error;
  }));
}

/** The size of the module's linear memory, which is reused and never shrinks. */
export function engineMemoryBytes(): number {
  return engine?.buffer.byteLength ?? 0;
}

/** The number of bytes allocated in that memory. */
export function engineBytesInUse(): number {
  return engine?.call("rn_wasm_get_heap_bytes") ?? 0;
}
