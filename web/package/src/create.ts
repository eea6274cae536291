// Selects a back end and creates a simulation on it.
import { RnPlan } from "./bindings.js";
import { Context } from "./context.js";
import { engine } from "./engine.js";
import { RunnelError, throwInvalid } from "./errors.js";
import { getSharedDevice } from "./gpu/adapter.js";
import { SimulationHandle } from "./handle.js";
import { Flow, Liquid, Shallow, type Simulation } from "./models.js";
import { SceneTree, findSceneModel, loadSceneCode } from "./scene.js";
import { Arena } from "./structs.js";
import type { Model, Scene, SimulationOptions } from "./types.js";

const MODEL_CLASSES = { flow: Flow, shallow: Shallow, liquid: Liquid };

function createInContext(context: Context, scene: Scene, options: SimulationOptions): Simulation {
  using tree = new SceneTree(context, options.files);
  using arena = new Arena();
  const [planOutput, simOutput] = [arena.createStruct(RnPlan), arena.allocate(4)];
  tree.load(scene, options);
  tree.call("rn_scene_start", tree.address, planOutput, simOutput);
  const plan = tree.readPlan(planOutput);
  const handle = new SimulationHandle(context, engine.readUint32(simOutput));
  return new MODEL_CLASSES[plan.model](handle, plan);
}

async function createOnDevice(
  device: GPUDevice | null,
  model: Model,
  scene: Scene,
  options: SimulationOptions,
): Promise<Simulation> {
  await loadSceneCode(model, scene, options, device ? "gpu" : "cpu");
  const context = new Context(device, options.memoryLimit);
  let simulation: Simulation | undefined;
  try {
    simulation = createInContext(context, scene, options);
    await simulation.prepareDrawing();
    await simulation.waitForIdle(); // WebGPU reports allocation and compile errors asynchronously
    return simulation;
  } catch (error) {
    if (simulation) await simulation.dispose();
    else context[Symbol.dispose]();
    throw error;
  }
}

/** Rejects with a RunnelError, which has the line and column of an error in the scene text. */
export async function createSimulation(
  scene: Scene,
  options: SimulationOptions = {},
): Promise<Simulation> {
  const { backend = "auto" } = options;
  if (!["auto", "cpu", "gpu"].includes(backend))
    throwInvalid(`"backend" is "${backend}", expected auto, cpu or gpu`);
  const model = await findSceneModel(scene, options);
  if (backend === "cpu") return createOnDevice(null, model, scene, options);
  if (options.device) return createOnDevice(options.device, model, scene, options);
  try {
    return await createOnDevice(await getSharedDevice(backend === "gpu"), model, scene, options);
  } catch (error) {
    if (backend === "gpu" || !(error instanceof RunnelError) || error.status === "invalid")
      throw error;
    return createOnDevice(null, model, scene, options);
  }
}
