// Scenes. YAML text and objects are loaded into the engine's key tree, which does all validation.
import {
  type PublicFunction,
  RN_MAX_SCENE_BYTES,
  RN_NODE_LIST,
  RN_NODE_MAP,
  RN_NODE_NOTHING,
  RN_NODE_TEXT,
  RnNode,
  RnPlan,
} from "./bindings.js";
import { Context } from "./context.js";
import { engine, hostImports, loadEngine } from "./engine.js";
import { throwInvalid } from "./errors.js";
import { KEY_BUNDLES, MODELS, loadBodies, loadKernels, loadModel } from "./loader.js";
import { encodeNpy } from "./npy.js";
import { Arena, readArray, readNames, readQuantities, readStruct } from "./structs.js";
import type {
  Backend,
  Grid,
  Model,
  NumberArray,
  Plan,
  Scene,
  SceneObject,
  SceneOptions,
  SceneValue,
} from "./types.js";

declare const BUILT_IN_SCENES: Record<string, string>; // scenes/*.yaml; see web/scripts/build.mjs

/** The YAML text of each built-in scene, by name. Its first line is a descriptive comment. */
export const builtInScenes: Readonly<Record<string, string>> = BUILT_IN_SCENES;

export const MAX_SCENE_BYTES = RN_MAX_SCENE_BYTES;

let activeFiles: Map<string, Uint8Array> | undefined; // of the scene whose call is running

hostImports.read_file = (name, sizeOutput): number => {
  const bytes = activeFiles?.get(engine.readString(name));
  if (!bytes) return 0;
  engine.view.setUint32(sizeOutput, bytes.byteLength, true);
  return engine.allocateCopy(bytes);
};

function isGrid(value: object): value is Grid<NumberArray> {
  const { values, shape } = value as Partial<Grid<unknown>>;
  return ArrayBuffer.isView(values) && Array.isArray(shape);
}

function splitRows({ values, shape: [rowCount, width] }: Grid<NumberArray>): NumberArray[] {
  return Array.from({ length: rowCount }, (_, row) =>
    values.subarray(row * width, (row + 1) * width),
  );
}

function readNode(address: number): [key: string, value: SceneValue] {
  const { kind, key, text, isString, count, children } = readStruct(RnNode, address);
  if (kind !== RN_NODE_TEXT) {
    const entries = Array.from(readArray(Uint32Array, children, count), readNode);
    const isMap = kind === RN_NODE_MAP;
    return [key, isMap ? Object.fromEntries(entries) : entries.map(([, value]) => value)];
  }
  if (isString || key === "name") return [key, text];
  if (text === "true" || text === "false") return [key, text === "true"];
  return [key, text && Number.isFinite(Number(text)) ? Number(text) : text];
}

/** Wraps an RnScene. */
export class SceneTree {
  readonly address: number;
  readonly #context: Context;
  readonly #files: Map<string, Uint8Array>;
  #sourceName?: string;

  constructor(context: Context, files: SceneOptions["files"] = {}) {
    this.#context = context;
    this.#files = new Map(Object.entries(files));
    using arena = new Arena();
    const output = arena.allocate(4);
    this.call("rn_scene_load", context.address, 0, output);
    this.address = engine.readUint32(output);
  }

  /** Calls a function that may read the scene's files. Throws if it fails. */
  call(name: PublicFunction, ...args: number[]): void {
    activeFiles = this.#files;
    const status = engine.call(name, ...args);
    activeFiles = undefined;
    this.#context.checkStatus(status, this.#sourceName);
  }

  load(scene: Scene, { name, set = {} }: SceneOptions): void {
    if (typeof scene !== "string") this.setValue("", scene);
    else if (/^[\w./-]+$/.test(scene)) this.#loadBuiltIn(scene);
    else this.#loadYaml(scene, name ?? "scene");
    for (const [key, value] of Object.entries(set))
      if (value !== undefined) this.setValue(key, value);
  }

  #loadBuiltIn(name: string): void {
    if (!Object.hasOwn(builtInScenes, name))
      throwInvalid(
        `unknown built-in scene "${name.slice(0, 80)}", expected one of ${Object.keys(builtInScenes).join(", ")}`,
      );
    this.#loadYaml(builtInScenes[name], name);
  }

  #loadYaml(text: string, sourceName: string): void {
    this.#sourceName = sourceName;
    if (new TextEncoder().encode(text.slice(0, MAX_SCENE_BYTES + 1)).length > MAX_SCENE_BYTES)
      throwInvalid(`${sourceName}: the scene text exceeds the limit of ${MAX_SCENE_BYTES} bytes`);
    using arena = new Arena();
    const strings = ["", text, sourceName].map((string) => arena.copyString(string));
    this.call("rn_scene_set_yaml", this.#context.address, this.address, ...strings);
  }

  #setNode(key: string, kind: number, text = ""): void {
    using arena = new Arena();
    this.call("rn_scene_put", this.address, arena.copyString(key), kind, arena.copyString(text), 0);
  }

  // The engine's depth and size limits also terminate the recursion for a cyclic object.
  setValue(key: string, value: SceneValue): void {
    if (value === null || value === undefined) return this.#setNode(key, RN_NODE_NOTHING);
    if (typeof value !== "object") return this.#setNode(key, RN_NODE_TEXT, String(value));
    if (value instanceof Date)
      return this.#setNode(key, RN_NODE_TEXT, value.toJSON() ?? "Invalid Date");
    if (isGrid(value) && /\.(points|table)$/.test(key)) return this.setValue(key, splitRows(value));
    if (isGrid(value)) {
      this.#files.set(`${key}.npy`, encodeNpy(value));
      return this.#setNode(key, RN_NODE_TEXT, `${key}.npy`);
    }
    const isList = Symbol.iterator in value;
    this.#setNode(key, isList ? RN_NODE_LIST : RN_NODE_MAP);
    let index = 0;
    if (isList) for (const item of value) this.setValue(`${key}.${index++}`, item ?? "null");
    else
      for (const [name, item] of Object.entries(value))
        this.setValue(key ? `${key}.${name}` : name, item);
  }

  /** Unlike `check`, this does not need the model's code to be loaded. */
  hasKey(key: string): boolean {
    using arena = new Arena();
    return engine.call("rn_scene_find", this.address, arena.copyString(key)) !== 0;
  }

  #hasDynamicBodies(): boolean {
    for (const list of ["solids", "hulls"])
      for (let index = 0; this.hasKey(`${list}.${index}`); index++)
        if (["density", "mass"].some((key) => this.hasKey(`${list}.${index}.${key}`))) return true;
    return this.hasKey("debris.0");
  }

  /** Loads the optional code that the keys need. It reads the tree only before it first yields. */
  async loadFeatures(model: Model, backend?: Backend): Promise<void> {
    const bundles = Object.entries(KEY_BUNDLES[model]).flatMap(([key, names]) =>
      this.hasKey(key) ? names : [],
    );
    await Promise.all([
      this.#hasDynamicBodies() && loadBodies(backend),
      backend && loadKernels(bundles, backend),
    ]);
  }

  getModel(): Model {
    using arena = new Arena();
    const output = arena.allocate(4);
    this.call("rn_scene_get_model", this.address, output);
    return engine.readString(engine.readUint32(output)) as Model;
  }

  check(): Plan {
    using arena = new Arena();
    const output = arena.createStruct(RnPlan);
    this.call("rn_scene_check", this.address, output);
    return this.readPlan(output);
  }

  /** Converts the RnPlan that rn_scene_check or rn_scene_start wrote. */
  readPlan(address: number): Plan {
    using arena = new Arena();
    const plan = readStruct(RnPlan, address);
    const { dimensions, memoryBytes, advice, step, end, startDate, exposure } = plan;
    const images = readNames(plan.images);
    const ranges = readArray(Float64Array, plan.ranges, images.length);
    const [, scene] = readNode(engine.call("rn_scene_find", this.address, arena.copyString("")));
    return {
      ...{ memoryBytes, advice, step, end, startDate, exposure, images },
      model: plan.model as Model,
      cells: plan.cells.slice(0, dimensions),
      size: plan.size.slice(0, dimensions),
      numbers: readQuantities(RnPlan, address, "numbers", "numberCount"),
      ranges: Object.fromEntries(
        images.flatMap((name, index) => (ranges[index] > 0 ? [[name, ranges[index]]] : [])),
      ),
      bodies: readNames(plan.bodies),
      scene: scene as SceneObject,
    };
  }

  [Symbol.dispose](): void {
    engine.call("rn_scene_destroy", this.address);
  }
}

async function queryScene<T>(
  scene: Scene,
  options: SceneOptions,
  query: (tree: SceneTree) => T,
): Promise<T> {
  await loadEngine();
  using context = new Context(null, options.memoryLimit);
  using tree = new SceneTree(context, options.files);
  tree.load(scene, options);
  return query(tree);
}

export function findSceneModel(scene: Scene, options: SceneOptions): Promise<Model> {
  return queryScene(scene, options, (tree) => tree.getModel()).catch(async () => {
    // A full check gives the better error: it finds a misspelt "model" among all models' keys.
    await Promise.all(MODELS.map(loadModel));
    return queryScene(scene, options, (tree) => tree.check().model);
  });
}

/** Loads the code that checks the scene and, with a `backend`, the kernels that step and draw it. */
export async function loadSceneCode(
  model: Model,
  scene: Scene,
  options: SceneOptions,
  backend?: Backend,
): Promise<void> {
  await Promise.all([
    loadModel(model),
    backend && loadKernels(["shared", model], backend),
    queryScene(scene, options, (tree) => tree.loadFeatures(model, backend)),
  ]);
}

/** Validates the scene and returns its plan, without allocating the simulation. */
export async function checkScene(scene: Scene, options: SceneOptions = {}): Promise<Plan> {
  await loadSceneCode(await findSceneModel(scene, options), scene, options);
  return queryScene(scene, options, (tree) => tree.check());
}
