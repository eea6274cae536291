// A scene's text and files, and the calls that validate and start it.
import {
  type Backend,
  type Plan,
  type Simulation,
  checkScene,
  createSimulation,
} from "runnel-fluid";

export interface SceneSource {
  /** The name used in error messages and for saved files. */
  name: string;
  text: string;
  files?: Record<string, Uint8Array>;
}

const memoryLimit = 512 * 2 ** 20; // two simulations exist during an edit

// The newline prevents a single word from being read as the name of a built-in scene.
const toYamlDocument = (text: string): string => `${text}\n`;

export function checkSource({ text, name, files }: SceneSource): Promise<Plan> {
  return checkScene(toYamlDocument(text), { name, files, memoryLimit });
}

export function startSimulation(
  { text, name, files }: SceneSource,
  backend: Backend | "auto",
): Promise<Simulation> {
  return createSimulation(toYamlDocument(text), { name, files, memoryLimit, backend });
}

/** Creates a simulation of `edited` with the state of `previous`, which is not modified. */
export async function restartWithState(
  previous: Simulation,
  edited: SceneSource,
): Promise<Simulation> {
  const sim = await startSimulation(edited, previous.backend);
  try {
    // A shallow-water snapshot includes the solid mask, so an edited mask is written again.
    const serializeSolids = ({ plan }: Simulation): string => JSON.stringify(plan.scene.solids);
    const mask =
      sim.model === "shallow" &&
      serializeSolids(sim) !== serializeSolids(previous) &&
      (await sim.readField("solid"));
    await sim.restore(await previous.snapshot());
    if (mask) await sim.writeField("solid", mask.values);
    return sim;
  } catch (error) {
    await sim.dispose();
    throw error;
  }
}

async function fetchServedFile(path: string): Promise<Response> {
  const response = await fetch(`scene/${path}`);
  if (!response.ok)
    throw new Error(
      `No scene is served here (HTTP ${response.status}). Open the URL that "runnel view SCENE" prints.`,
    );
  return response;
}

/** Fetches the scene that `runnel view` serves. */
export async function fetchServedSource(): Promise<SceneSource> {
  const { name, files } = (await (await fetchServedFile("about")).json()) as {
    name: string;
    files: string[];
  };
  const entries = files.map(async (file, index) => {
    const response = await fetchServedFile(String(index));
    return [file, new Uint8Array(await response.arrayBuffer())] as const;
  });
  return {
    name,
    files: Object.fromEntries(await Promise.all(entries)),
    text: await (await fetchServedFile("text")).text(),
  };
}
