/// <reference lib="esnext.disposable" preserve="true" />
export { createSimulation } from "./create.js";
export { engineBytesInUse, engineMemoryBytes, loadEngine } from "./engine.js";
export { RunnelError, type Status } from "./errors.js";
export type { Target } from "./gpu/present.js";
export { Flow, Liquid, Shallow, type Simulation } from "./models.js";
export { preloadKernels } from "./loader.js";
export { MAX_SCENE_BYTES, builtInScenes, checkScene } from "./scene.js";
export type * from "./types.js";
export * from "./room.js";
