// The calls that all models share: include/runnel/sim.h.
import {
  type PublicFunction,
  RN_PENDING,
  RN_WORK_LIMIT,
  RnBodyState,
  RnDiagnostics,
  RnFieldInfo,
  RnGaugeReading,
  RnLoad,
  RnNames,
  RnPointer,
  RnProgress,
  RnSamples,
  RnSimInfo,
  RnStepProfile,
  RnStroke,
  STATUSES,
} from "./bindings.js";
import { copyBodyUpdates, hasEveryMember, readBodyStates, writeBodyStates } from "./bodies.js";
import { type Canvas, Renderer } from "./drawing.js";
import { engine } from "./engine.js";
import { type RunnelError, throwInvalid } from "./errors.js";
import type { Target } from "./gpu/present.js";
import type { SimulationHandle } from "./handle.js";
import { loadBodies, loadKernels } from "./loader.js";
import { SceneTree } from "./scene.js";
import {
  Arena,
  type StructType,
  type TypedArray,
  type TypedArrayType,
  checkInteger,
  checkNumber,
  checkOutput,
  readArray,
  readMember,
  readNames,
  readQuantities,
  readStruct,
} from "./structs.js";
import type {
  AdvanceOptions,
  Backend,
  BodyId,
  BodyStates,
  BodyUpdates,
  Diagnostics,
  FieldInfo,
  GaugeReading,
  Grid,
  Info,
  Load,
  Look,
  Model,
  Picture,
  PictureOptions,
  Plan,
  Pointer,
  Profile,
  Progress,
  ReadOptions,
  Samples,
  SceneObject,
  Stroke,
  Vector,
} from "./types.js";

const MAX_INT32 = 2 ** 31 - 1;

function readShape(fieldInfo: number): number[] {
  return readMember(RnFieldInfo, fieldInfo, "shape").slice(
    0,
    readMember(RnFieldInfo, fieldInfo, "rank"),
  );
}

function readFieldInfo(address: number): FieldInfo {
  const { rank, shape, ...info } = readStruct(RnFieldInfo, address);
  return { ...info, shape: shape.slice(0, rank) };
}

// This loop is many times faster than Array.prototype.flat.
function copyPoints(arena: Arena, points: readonly Vector[], dimensions: number): number {
  const address = arena.allocate(8 * dimensions * points.length);
  const coordinates = new Float64Array(engine.buffer, address, dimensions * points.length);
  for (let k = 0; k < points.length; k++)
    for (let axis = 0; axis < dimensions; axis++)
      coordinates[dimensions * k + axis] = points[k][axis];
  return address;
}

function readStatuses(address: number, pointCount: number): Samples["statuses"] {
  const codes = new Uint32Array(engine.buffer, address, pointCount);
  const statuses = new Array<string>(pointCount).fill(STATUSES[0]);
  for (let k = 0; k < pointCount; k++) if (codes[k]) statuses[k] = STATUSES[codes[k]];
  return statuses as Samples["statuses"];
}

/**
 * Methods that return a promise take effect in call order, on either back end. The others act
 * immediately on the current state.
 */
export abstract class SimulationBase {
  abstract readonly model: Model;
  readonly backend: Backend;
  /** The GPU device, or null on the CPU. */
  readonly device: GPUDevice | null;
  /** Resolves if the GPU fails. Every call then rejects; create a new simulation. */
  readonly lost: Promise<RunnelError>;
  readonly #renderer: Renderer;

  constructor(
    protected readonly handle: SimulationHandle,
    public plan: Plan,
  ) {
    const { gpu } = handle.context;
    this.backend = gpu ? "gpu" : "cpu";
    this.device = gpu?.device ?? null;
    this.lost = gpu?.lost ?? new Promise(() => {});
    this.#renderer = new Renderer(handle, () => this.plan);
  }

  get info(): Info {
    this.handle.checkNotDisposed();
    using arena = new Arena();
    const output = arena.allocate(RnSimInfo.size);
    this.handle.call("rn_sim_info", output);
    const info = readStruct(RnSimInfo, output);
    info.cells.length = info.size.length = info.origin.length = info.dimensions;
    return { ...info, model: this.model, backend: this.backend };
  }

  get time(): number {
    this.handle.checkNotDisposed();
    return this.handle.readInfoMember("time");
  }

  get steps(): number {
    this.handle.checkNotDisposed();
    return this.handle.readInfoMember("steps");
  }

  // ---- Time ----

  async #advanceTime(
    arena: Arena,
    name: "rn_advance" | "rn_advance_to",
    seconds: number,
    maxSteps = MAX_INT32,
  ): Promise<Progress> {
    const { address, context } = this.handle;
    const output = arena.createStruct(RnProgress);
    const targetTime =
      name === "rn_advance" ? this.handle.readInfoMember("time") + seconds : seconds;
    for (let steps = 0; ;) {
      this.handle.call("rn_set_work_limit", checkInteger("maxSteps", maxSteps) - steps);
      const status = await engine.callAsync(name, address, seconds, output);
      const progress = readStruct(RnProgress, output);
      steps += progress.steps;
      if (status !== RN_PENDING) {
        if (status !== RN_WORK_LIMIT) context.checkStatus(status);
        return { ...progress, steps };
      }
      await context.gpu?.waitForNextReadback(); // the maximum speed, for the next CFL limit
      [name, seconds] = ["rn_advance_to", targetTime];
    }
  }

  /** With a fixed step, a remainder shorter than one step carries over to the next call. */
  advance(duration: number, { maxSteps }: AdvanceOptions = {}): Promise<Progress> {
    return this.handle.enqueue((arena) =>
      this.#advanceTime(arena, "rn_advance", checkNumber("duration", duration), maxSteps),
    );
  }

  advanceTo(time: number, { maxSteps }: AdvanceOptions = {}): Promise<Progress> {
    return this.handle.enqueue((arena) =>
      this.#advanceTime(arena, "rn_advance_to", checkNumber("time", time), maxSteps),
    );
  }

  /** Requires a fixed `time.step`. */
  advanceSteps(count: number): Promise<Progress> {
    return this.handle.enqueue((arena) => {
      if (!this.plan.step)
        throwInvalid('the scene has adaptive steps, expected a fixed "time.step"');
      if (checkInteger("count", count) < 0)
        throwInvalid(`"count" is ${count}, expected a non-negative integer`);
      return this.#advanceTime(
        arena,
        "rn_advance_to",
        this.handle.readInfoMember("time") + count * this.plan.step,
      );
    });
  }

  /** The time step that the solver would select for the current state. */
  stepLimit(): Promise<number> {
    return this.handle.enqueue(async (arena) => {
      const step = arena.allocate(8);
      await this.handle.callAsync("rn_step_limit", step);
      return engine.view.getFloat64(step, true);
    });
  }

  /** Resolves when all queued work is complete. It reads nothing back. */
  waitForIdle(): Promise<void> {
    return this.handle.enqueue(async () => {
      await this.handle.context.gpu?.waitForIdle();
      this.handle.call("rn_get_status");
    });
  }

  /** Starts or stops timing the phases of each step, on the CPU. Starting resets the totals. */
  setProfiling(enabled: boolean): Promise<void> {
    return this.handle.enqueue(() => this.handle.call("rn_set_profiling", enabled ? 1 : 0));
  }

  getProfile(): Promise<Profile> {
    return this.handle.enqueue((arena) => {
      const address = arena.createStruct(RnStepProfile);
      this.handle.call("rn_get_profile", address);
      return {
        steps: readMember(RnStepProfile, address, "steps"),
        seconds: readMember(RnStepProfile, address, "seconds"),
        phases: readQuantities(RnStepProfile, address, "phases", "phaseCount"),
      };
    });
  }

  // ---- Modifying the state ----

  /** Enqueues `setter(sim, &struct)`, with a copy of `values`. */
  protected async setStruct<T>(
    setter: PublicFunction,
    type: StructType<T>,
    values: object,
  ): Promise<void> {
    const copy = structuredClone(values);
    return this.handle.enqueue((arena) =>
      this.handle.callAsync(setter, arena.createStruct(type, copy)),
    );
  }

  /** Enqueues `getter(sim, ...indices, &struct)`, and returns the struct. */
  protected getStruct<T>(
    getter: PublicFunction,
    type: StructType<T>,
    ...items: BodyId[]
  ): Promise<T> {
    return this.handle.enqueue(async (arena) => {
      const address = arena.createStruct(type);
      await this.handle.callAsync(
        getter,
        ...items.map((item) => this.findBody(arena, item)),
        address,
      );
      return readStruct(type, address);
    });
  }

  /** Enqueues a call that adds `item`, as the only one of a scene's list `key`. */
  protected async addItem(adder: PublicFunction, key: string, item: SceneObject): Promise<void> {
    const copy = structuredClone(item);
    return this.handle.enqueue(async () => {
      using tree = new SceneTree(this.handle.context);
      tree.setValue(key, [copy]);
      tree.setValue("time.start", (this.plan.scene.time as SceneObject | undefined)?.start);
      await Promise.all([
        key === "hulls" && loadBodies(),
        tree.loadFeatures(this.model, this.backend),
      ]);
      tree.call(adder, tree.address, this.handle.address);
    });
  }

  protected removeItem(remover: PublicFunction, item: BodyId): Promise<void> {
    return this.handle.enqueue((arena) =>
      this.handle.callAsync(remover, this.findBody(arena, item)),
    );
  }

  /** Enqueues a read-modify-write of the struct's members that `values` contains. */
  protected async updateStruct<T>(
    getter: PublicFunction,
    setter: PublicFunction,
    type: StructType<T>,
    values: object,
    ...items: BodyId[]
  ): Promise<void> {
    const copy = structuredClone(values);
    return this.handle.enqueue(async (arena) => {
      const [address, indices] = [
        arena.createStruct(type),
        items.map((item) => this.findBody(arena, item)),
      ];
      await this.handle.callAsync(getter, ...indices, address);
      arena.writeStruct(type, address, copy);
      await this.handle.callAsync(setter, ...indices, address);
    });
  }

  /** While it is down, the pointer pushes the fluid and adds dye in every step. */
  setPointer(pointer: Pointer): Promise<void> {
    return this.setStruct("rn_set_pointer", RnPointer, pointer);
  }

  /** Applies one impulse along a line segment. */
  stroke(stroke: Stroke): Promise<void> {
    return this.setStruct("rn_stroke", RnStroke, stroke);
  }

  async writeField(name: string, values: ArrayLike<number>): Promise<void> {
    if (typeof values?.length !== "number")
      throwInvalid(
        `the values of "${name}" have type ${typeof values}, expected an array of numbers`,
      );
    using inputs = new Arena();
    const [copy, count] = [inputs.copyArray(Float32Array, values), values.length];
    await this.handle.enqueue((arena) =>
      this.handle.callAsync("rn_write_field", arena.copyString(name), copy, count),
    );
  }

  // ---- Bodies ----

  /** Returns the index of a body's name. An index, of any list, is returned as it is. */
  protected findBody(arena: Arena, body: BodyId): number {
    if (typeof body !== "string") return checkInteger("index", body);
    const output = arena.allocate(4);
    this.handle.call("rn_find_body", arena.copyString(body), output);
    return engine.readUint32(output);
  }

  /** The names of the solids or hulls, in the order of their indices. */
  bodyNames(): Promise<string[]> {
    return this.handle.enqueue((arena) => {
      const output = arena.allocate(4);
      return Array.from({ length: this.handle.readInfoMember("bodyCount") }, (_, index) => {
        this.handle.call("rn_get_body_name", index, output);
        return engine.readString(engine.readUint32(output));
      });
    });
  }

  /** The state of every solid or hull. */
  bodies(): Promise<BodyStates> {
    return this.handle.enqueueReadback(async (arena) => {
      await loadBodies();
      const count = this.handle.readInfoMember("bodyCount");
      const states = arena.allocate(count * RnBodyState.size);
      this.handle.call("rn_request_bodies", states, count);
      return () => readBodyStates(states, count);
    });
  }

  /** As `setBodies`, for one body. */
  setBody(body: BodyId, state: Partial<BodyUpdates>): Promise<void> {
    return this.setBodies(state, [body]);
  }

  /**
   * Sets the poses and velocities of `bodies`, by default all, and zeroes their impulses. An omitted
   * array keeps its values, for which later calls wait until a GPU has finished its queued steps.
   */
  setBodies(states: Partial<BodyUpdates>, bodies?: ArrayLike<BodyId>): Promise<void> {
    return this.#updateBodies("rn_set_bodies", states, bodies);
  }

  /**
   * As `setBodies`, after a host engine has stepped by `duration` with their impulses. The force with
   * which the host's contacts and joints hold a body then acts in the fluid.
   */
  async syncBodies(
    states: BodyUpdates,
    duration: number,
    bodies?: ArrayLike<BodyId>,
  ): Promise<void> {
    return this.#updateBodies("rn_sync_bodies", states, bodies, checkNumber("duration", duration));
  }

  async #updateBodies(
    setter: PublicFunction,
    states: Partial<BodyUpdates>,
    bodies?: ArrayLike<BodyId>,
    ...args: number[]
  ): Promise<void> {
    if (typeof bodies === "string") throwInvalid(`"bodies" is "${bodies}", expected a list`);
    const [updates, ids] = [copyBodyUpdates(states), bodies && Array.from(bodies)];
    return this.handle.enqueue(async (arena) => {
      await loadBodies();
      const { size } = RnBodyState;
      const bodyCount = this.handle.readInfoMember("bodyCount");
      const indices = ids?.map((body) => this.findBody(arena, body));
      const count = indices?.length ?? bodyCount;
      const address = arena.allocate(count * size);
      engine.bytes.fill(0, address, address + count * size);
      if (!hasEveryMember(updates)) {
        const current = indices ? arena.allocate(bodyCount * size) : address;
        await this.handle.callAsync("rn_bodies", current, bodyCount);
        indices?.forEach((index, k) => {
          const first = current + index * size; // the engine rejects an index that is out of range
          engine.bytes.copyWithin(address + k * size, first, first + size);
        });
      }
      writeBodyStates(address, count, updates);
      const indexArray = indices ? arena.copyArray(Uint32Array, indices) : 0;
      await this.handle.callAsync(setter, indexArray, address, count, ...args);
    });
  }

  // ---- Reading ----

  /** `name` is the address of a C string. */
  async #findField(
    arena: Arena,
    name: number,
  ): Promise<Pick<FieldInfo, "shape" | "count" | "channels">> {
    const address = arena.allocate(RnFieldInfo.size);
    await this.handle.callAsync("rn_find_field", name, address);
    return {
      shape: readShape(address),
      count: readMember(RnFieldInfo, address, "count"),
      channels: readMember(RnFieldInfo, address, "channels"),
    };
  }

  fields(): Promise<FieldInfo[]> {
    return this.handle.enqueue(async (arena) => {
      const fields: FieldInfo[] = [];
      const address = arena.createStruct(RnFieldInfo);
      while (!(await engine.callAsync("rn_field_at", this.handle.address, fields.length, address)))
        fields.push(readFieldInfo(address));
      return fields;
    });
  }

  /** Enqueues `reader(sim, name, values, count)`, and returns the values. */
  #readValues<T extends TypedArray>(
    reader: PublicFunction,
    Type: TypedArrayType<T>,
    name: string,
    out?: T,
  ): Promise<Grid<T>> {
    return this.handle.enqueueReadback(async (arena) => {
      const nameAddress = arena.copyString(name);
      const { shape, count } = await this.#findField(arena, nameAddress);
      checkOutput(Type, out, count);
      const values = arena.allocate(Type.BYTES_PER_ELEMENT * count);
      await this.handle.callAsync(reader, nameAddress, values, count);
      return () => ({ values: readArray(Type, values, count, out), shape });
    });
  }

  readField(name: string, { out }: ReadOptions<Float32Array> = {}): Promise<Grid> {
    return this.#readValues<Float32Array>("rn_request_field", Float32Array, name, out);
  }

  /** Reads an integer field, such as a liquid's "id", without rounding. */
  readIntegers(name: string, { out }: ReadOptions<Uint32Array> = {}): Promise<Grid<Uint32Array>> {
    return this.#readValues<Uint32Array>("rn_read_integers", Uint32Array, name, out);
  }

  /** Reads a list of points, such as a liquid's "position", in f64 for map coordinates. */
  readDoubles(name: string, { out }: ReadOptions<Float64Array> = {}): Promise<Grid<Float64Array>> {
    return this.#readValues<Float64Array>("rn_read_doubles", Float64Array, name, out);
  }

  /** Returns one row for each point, with the channels of `fields` in order. */
  async sample(
    fields: readonly string[],
    points: readonly Vector[] | Float32Array | Float64Array,
  ): Promise<Samples> {
    const dimensions = this.plan.cells.length;
    const names = [...fields];
    const isFlat = ArrayBuffer.isView(points);
    if (isFlat ? points.length % dimensions : points.some((point) => point.length !== dimensions))
      throwInvalid(
        `"points" has the wrong shape, expected ${dimensions} coordinates for each point`,
      );
    using inputs = new Arena();
    const pointCount = isFlat ? points.length / dimensions : points.length;
    const coordinates = isFlat
      ? inputs.copyArray(Float64Array, points)
      : copyPoints(inputs, points, dimensions);
    return await this.handle.enqueueReadback(async (arena) => {
      const nameAddresses = names.map((name) => arena.copyString(name));
      let columnCount = 0;
      for (const name of nameAddresses)
        columnCount += (await this.#findField(arena, name)).channels;
      const valueCount = pointCount * columnCount;
      const [values, statuses] = [arena.allocate(4 * valueCount), arena.allocate(4 * pointCount)];
      new Float32Array(engine.buffer, values, valueCount).fill(NaN);
      const request = arena.createStruct(RnSamples, {
        fields: arena.copyArray(Uint32Array, nameAddresses),
        fieldCount: names.length,
        points: coordinates,
        pointCount,
        values,
        statuses,
      });
      await this.handle.callAsync("rn_request_samples", request);
      return () => ({
        values: readArray(Float32Array, values, valueCount),
        shape: [pointCount, columnCount],
        statuses: readStatuses(statuses, pointCount),
      });
    });
  }

  diagnostics(): Promise<Diagnostics> {
    return this.handle.enqueueReadback((arena) => {
      const address = arena.createStruct(RnDiagnostics);
      this.handle.call("rn_request_diagnostics", address);
      return () => ({
        time: readMember(RnDiagnostics, address, "time"),
        steps: readMember(RnDiagnostics, address, "steps"),
        ...readQuantities(RnDiagnostics, address, "quantities", "count"),
      });
    });
  }

  /** The fluid's force and torque on each solid or hull, in scene order. */
  loads(): Promise<Load[]> {
    return this.handle.enqueueReadback(async (arena) => {
      if (this.model === "liquid") await loadKernels(["loads"], this.backend);
      const bodyCount = this.handle.readInfoMember("bodyCount");
      const loads = arena.allocate(bodyCount * RnLoad.size);
      this.handle.call("rn_request_loads", loads, bodyCount);
      return () =>
        Array.from({ length: bodyCount }, (_, index) =>
          readStruct(RnLoad, loads + index * RnLoad.size),
        );
    });
  }

  /** The flow through each boundary line, culvert and cross-section, by its name. */
  gauges(): Promise<Record<string, GaugeReading>> {
    return this.handle.enqueueReadback((arena) => {
      const address = arena.createStruct(RnNames);
      this.handle.call("rn_get_gauge_names", address);
      const names = readNames(readStruct(RnNames, address));
      const readings = arena.allocate(names.length * RnGaugeReading.size);
      this.handle.call("rn_request_gauges", readings, names.length);
      return () =>
        Object.fromEntries(
          names.map((name, index) => [
            name,
            readStruct(RnGaugeReading, readings + index * RnGaugeReading.size),
          ]),
        );
    });
  }

  /** The state hash as 16 hexadecimal digits, as in the command's summary. */
  stateHash(): Promise<string> {
    return this.handle.enqueueReadback(async (arena) => {
      const hash = arena.allocate(8);
      await this.handle.callAsync("rn_request_state_hash", hash);
      return () => engine.view.getBigUint64(hash, true).toString(16).padStart(16, "0");
    });
  }

  /** Serializes the complete state, in the format of a checkpoint file. */
  snapshot({ out }: ReadOptions<Uint8Array<ArrayBuffer>> = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.handle.enqueueReadback(async (arena) => {
      const sizeAddress = arena.allocate(4);
      await this.handle.callAsync("rn_snapshot_size", sizeAddress);
      const size = engine.readUint32(sizeAddress);
      checkOutput(Uint8Array, out, size);
      const bytes = arena.allocate(size);
      await this.handle.callAsync("rn_request_snapshot", bytes, size);
      return () => readArray(Uint8Array, bytes, size, out);
    });
  }

  async restore(snapshot: Uint8Array): Promise<void> {
    const bytes = snapshot instanceof Uint8Array ? snapshot : new Uint8Array(snapshot);
    using inputs = new Arena();
    const [copy, size] = [inputs.copyArray(Uint8Array, bytes), bytes.length];
    await this.handle.enqueue(async () => {
      if (engine.call("rn_wasm_has_dynamic_bodies", this.handle.context.address, copy, size))
        await loadBodies(this.backend);
      await this.handle.callAsync("rn_restore", copy, size);
    });
  }

  // ---- Pictures ----

  /** Renders a picture and reads its pixels back. For display, `draw` is faster. */
  render({ ...options }: PictureOptions): Promise<Picture> {
    return this.handle.enqueueReadback((arena) => {
      const pixels = this.#renderer.requestPixels(arena, options);
      return () => ({ width: options.width, height: options.height, pixels: pixels().slice() });
    });
  }

  /**
   * Compiles the GPU's pipelines for `draw` with this look, or for `record` into `format`, without
   * blocking the page. A repeated call, or one on the CPU, does nothing.
   */
  prepareDrawing({ ...look }: Look = {}, format?: GPUTextureFormat): Promise<void> {
    return this.handle.enqueue((arena) => this.#renderer.preparePipelines(arena, look, format));
  }

  /** Records a GPU pass that fills `target` with a picture. The caller submits the encoder. */
  record(target: Target, look: Look = {}): void {
    this.#renderer.recordPass(target, look);
  }

  /** Fills the canvas at its current size. On the GPU, this needs no readback. */
  draw(canvas: Canvas, look: Look = {}): void {
    this.#renderer.drawCanvas(canvas, look);
  }

  /** Frees the simulation after all queued calls have completed. */
  dispose(): Promise<void> {
    return this.handle.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }
}
