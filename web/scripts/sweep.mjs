// Times one case of `runnel bench --json` in Node, for the sweep in benchmarks/scripts. Prints the
// median seconds per call.
import { createSimulation } from "../package/dist/index.js";

const { scene, activity, what, repeats, settlingSteps, pixels, pointCount } = JSON.parse(
  process.argv[2],
);
const createSim = () => createSimulation(scene, { backend: "cpu" });
const sim = await createSim();
const advanceSteps = (maxSteps) => sim.advance(1e6, { maxSteps });
await advanceSteps(settlingSteps);

const { size } = sim.plan;
const points = Float64Array.from(
  { length: pointCount * size.length },
  (_, k) => Math.random() * size[k % size.length],
);
const field = activity === "write" && (await sim.readField(what));
const state = await sim.snapshot();
const operation = {
  step: () => advanceSteps(repeats),
  start: async () => (await createSim()).dispose(),
  draw: () => sim.render({ field: what, width: pixels[0], height: pixels[1] }),
  mesh: () => sim.mesh(),
  sample: () => sim.sample([what], points),
  read: () => sim.readField(what),
  write: () => sim.writeField(what, field.values),
  stroke: () => sim.stroke({ from: [0.3, 0.4], to: [0.6, 0.5], radius: 0.1, strength: 1e-3 }),
  diagnostics: () => sim.diagnostics(),
  loads: () => sim.loads(),
  hash: () => sim.stateHash(),
  snapshot: () => sim.snapshot(),
  restore: () => sim.restore(state),
}[activity];

const seconds = [];
for (let run = 0; operation && run < 6; run++) {
  const startMs = performance.now();
  for (let k = 0; k < (activity === "step" ? 1 : repeats); k++) await operation();
  seconds.push((performance.now() - startMs) / 1000 / repeats);
}
console.log(seconds.slice(1).sort((a, b) => a - b)[2] ?? null);
await sim.dispose();
