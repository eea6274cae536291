// Loads each model's host code and kernels on first use. web/scripts/split.mjs writes the files.
import { fetchEngineFile, engine, loadEngine } from "./engine.js";
import type { Backend, Model } from "./types.js";

// The URLs are literals so that bundlers can find the files.
const MODEL_URLS = {
  flow: new URL("./runnel-flow.wasm", import.meta.url),
  shallow: new URL("./runnel-shallow.wasm", import.meta.url),
  liquid: new URL("./runnel-liquid.wasm", import.meta.url),
};
const BODIES_URL = new URL("./runnel-bodies.wasm", import.meta.url);
const MESH_URL = new URL("./runnel-mesh.wasm", import.meta.url);
const KERNEL_URLS = {
  cpu: {
    shared: new URL("./runnel-shared-cpu.wasm", import.meta.url),
    flow: new URL("./runnel-flow-cpu.wasm", import.meta.url),
    shallow: new URL("./runnel-shallow-cpu.wasm", import.meta.url),
    liquid: new URL("./runnel-liquid-cpu.wasm", import.meta.url),
    viscosity: new URL("./runnel-viscosity-cpu.wasm", import.meta.url),
    tension: new URL("./runnel-tension-cpu.wasm", import.meta.url),
    momentum: new URL("./runnel-momentum-cpu.wasm", import.meta.url),
    mesh: new URL("./runnel-mesh-cpu.wasm", import.meta.url),
    loads: new URL("./runnel-loads-cpu.wasm", import.meta.url),
    foam: new URL("./runnel-foam-cpu.wasm", import.meta.url),
    structures: new URL("./runnel-structures-cpu.wasm", import.meta.url),
    audit: new URL("./runnel-audit-cpu.wasm", import.meta.url),
    bodies: new URL("./runnel-bodies-cpu.wasm", import.meta.url),
  },
  gpu: {
    shared: new URL("./runnel-shared-gpu.txt", import.meta.url),
    flow: new URL("./runnel-flow-gpu.txt", import.meta.url),
    shallow: new URL("./runnel-shallow-gpu.txt", import.meta.url),
    liquid: new URL("./runnel-liquid-gpu.txt", import.meta.url),
    viscosity: new URL("./runnel-viscosity-gpu.txt", import.meta.url),
    tension: new URL("./runnel-tension-gpu.txt", import.meta.url),
    momentum: new URL("./runnel-momentum-gpu.txt", import.meta.url),
    mesh: new URL("./runnel-mesh-gpu.txt", import.meta.url),
    loads: new URL("./runnel-loads-gpu.txt", import.meta.url),
    foam: new URL("./runnel-foam-gpu.txt", import.meta.url),
    structures: new URL("./runnel-structures-gpu.txt", import.meta.url),
    audit: new URL("./runnel-liquid-gpu.txt", import.meta.url), // WGSL is bundled by source file
    bodies: new URL("./runnel-bodies-gpu.txt", import.meta.url),
  },
};

export type KernelBundle = keyof typeof KERNEL_URLS.cpu;

/** The bundles that a model needs only if its scene has the key. */
export const KEY_BUNDLES: Record<Model, Record<string, KernelBundle[]>> = {
  flow: {},
  shallow: {
    "culverts.0": ["structures"],
    "cross_sections.0": ["structures"],
    "levees.0": ["structures"],
  },
  liquid: {
    "fluid.kinematic_viscosity": ["viscosity"],
    "fluid.surface_tension": ["tension", "momentum"],
    "foam.count": ["foam"],
    "adaptivity.audit": ["audit"],
  },
};

const loadPromises = new Map<URL, Promise<void>>();
const shaderFragments = new Map<string, string[]>();

async function installModule(bytes: BufferSource): Promise<void> {
  await loadEngine();
  await WebAssembly.instantiate(bytes, { primary: engine.exports }); // fills the function table
}

function installShaders(bytes: BufferSource): void {
  const [index, ...fragments] = new TextDecoder().decode(bytes).split("\f");
  for (const [name, indices] of Object.entries(JSON.parse(index) as Record<string, number[]>))
    shaderFragments.set(
      name,
      indices.map((fragmentIndex) => fragments[fragmentIndex]),
    );
}

async function loadOnce(file: URL, install: (bytes: BufferSource) => unknown): Promise<void> {
  if (!loadPromises.has(file))
    loadPromises.set(
      file,
      fetchEngineFile(file).then(async (bytes) => void (await install(bytes))),
    );
  await loadPromises.get(file)!.catch((error: unknown) => {
    loadPromises.delete(file);
    throw error;
  });
}

export const MODELS = Object.keys(MODEL_URLS) as Model[];

/** Loads the model's host code and data, which suffice to validate its scenes. */
export function loadModel(model: Model): Promise<void> {
  return loadOnce(MODEL_URLS[model], installModule);
}

export async function loadKernels(bundles: KernelBundle[], backend: Backend): Promise<void> {
  const install = backend === "cpu" ? installModule : installShaders;
  await Promise.all(bundles.map((bundle) => loadOnce(KERNEL_URLS[backend][bundle], install)));
}

/** Loads the host code of bodies and, with a `backend`, the kernels of dynamic ones. */
export async function loadBodies(backend?: Backend): Promise<void> {
  await Promise.all([
    loadOnce(BODIES_URL, installModule),
    backend && loadKernels(["bodies", "momentum"], backend),
  ]);
}

export async function loadMeshing(backend: Backend): Promise<void> {
  await Promise.all([loadOnce(MESH_URL, installModule), loadKernels(["mesh"], backend)]);
}

/** Fetches every model for both back ends, so that no later call needs the network. */
export async function preloadKernels(): Promise<void> {
  const bundles = Object.keys(KERNEL_URLS.cpu) as KernelBundle[];
  await Promise.all([
    ...MODELS.map(loadModel),
    loadBodies(),
    loadMeshing("cpu"),
    loadKernels(bundles, "cpu"),
    loadKernels(bundles, "gpu"),
  ]);
}

/**
 * Returns the kernel's WGSL without the constants and scratch declarations, which the engine adds.
 */
export function getKernelWgsl(kernelName: string): string {
  return [...shaderFragments.get("language")!, ...shaderFragments.get(kernelName)!].join("");
}
