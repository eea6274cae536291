import assert from "node:assert/strict";
import { test } from "node:test";
import { MAX_SCENE_BYTES, builtInScenes, checkScene, createSimulation } from "runnel-fluid";
import { flow, shallow } from "./scenes.js";

const SHALLOW_SCENE =
  "model: shallow\ndomain: {size: [3, 2], cells: [3, 2]}\ninitial: {level: 9}\n";

test("every built-in scene passes validation", async () => {
  assert.ok(Object.keys(builtInScenes).length >= 19);
  for (const name of Object.keys(builtInScenes))
    assert.ok((await checkScene(name)).memoryBytes > 0);
});

test("a scene gives the same state as a name, YAML, an object and JSON", async () => {
  const { scene } = await checkScene("undertow-low");
  const hashes = new Set();
  for (const source of [
    "undertow-low",
    builtInScenes["undertow-low"],
    scene,
    JSON.stringify(scene),
  ]) {
    const sim = await createSimulation(source);
    await sim.advanceSteps(2);
    hashes.add(await sim.stateHash());
  }
  assert.equal(hashes.size, 1);
});

test("a byte order mark, CRLF and non-ASCII comments do not change the plan", async () => {
  const plan = await checkScene(SHALLOW_SCENE);
  for (const text of [
    `\ufeff${SHALLOW_SCENE}`,
    SHALLOW_SCENE.replaceAll("\n", "\r\n"),
    `# é ☂\n---\n${SHALLOW_SCENE}`,
  ])
    assert.deepEqual(await checkScene(text), plan);
});

test("numbers are parsed as by the native strtod", async () => {
  const parseStep = async (step) =>
    (await checkScene(`${SHALLOW_SCENE}time: {step: "${step}"}`)).step;
  for (const text of ["0.02", "+.02", "2E-2", "2.e-2", "1/50", "0x1/5e1", "0.0200000000000000001"])
    assert.equal(await parseStep(text), 0.02);
  for (const text of ["", ".", "2e", "0,02", "0.02 s", "1/"])
    await assert.rejects(parseStep(text), { message: /must be a number/ });
  for (const text of ["inf", "NaN", "1e999"])
    await assert.rejects(parseStep(text), { message: /finite/ });
});

test("a scene error has a message, a line and a column", async () => {
  await assert.rejects(
    createSimulation(`${SHALLOW_SCENE}fluid:\n  densty: 3\n`, { name: "mine.yaml" }),
    {
      name: "RunnelError",
      status: "invalid",
      message: 'mine.yaml:5:3: unknown key "densty" in "fluid" (did you mean "density"?)',
      line: 5,
      column: 3,
    },
  );
  await assert.rejects(checkScene("model: flow\n\tdomain: 3"), { line: 2, message: /not tabs/ });
  await assert.rejects(checkScene({ ...flow, damping: NaN }), { message: /"damping"/ });
  await assert.rejects(checkScene("undertoe"), { message: /unknown built-in scene .*undertow/ });
  await assert.rejects(checkScene("constructor"), { message: /unknown built-in scene/ });
  for (const scene of [undefined, null, 3, [], ""])
    await assert.rejects(checkScene(scene), { status: "invalid" });
});

test("the set option can replace, add and remove values, and a seed keeps its digits", async () => {
  const set = { "solids.post.radius": 0.2, seed: "0000000000001e10", tracers: null };
  const { scene, bodies } = await checkScene(flow, { set });
  assert.deepEqual([scene.solids[0].radius, scene.seed, scene.tracers], [0.2, set.seed, []]);
  assert.deepEqual(bodies, ["post"]);
});

test("typed arrays and files are passed to the engine", async () => {
  const values = Float64Array.of(9, 0, 1, 2, 3, 4, 5).subarray(1);
  const sim = await createSimulation(SHALLOW_SCENE, {
    set: { bed: { values, shape: [2, 3] }, rain_mm_per_hour: { table: "rain.csv" } },
    files: { "rain.csv": new TextEncoder().encode("time,rain\n0,3600\n10,3600\n") },
  });
  assert.deepEqual(await sim.readField("bed"), {
    values: Float32Array.from(values),
    shape: [2, 3],
  });
  await sim.advance(2);
  assert.ok(Math.abs((await sim.diagnostics()).volume_rain - 6 * 0.002) < 1e-6);
  await assert.rejects(checkScene(SHALLOW_SCENE, { set: { bed: { values, shape: [3, 2] } } }), {
    message: /\[3, 2\]/,
  });
  await assert.rejects(checkScene(`${SHALLOW_SCENE}bed: hills.npy`), {
    line: 4,
    message: /is missing/,
  });
});

test("oversized and cyclic scenes are rejected", async () => {
  await assert.rejects(checkScene(SHALLOW_SCENE + "#".repeat(MAX_SCENE_BYTES)), {
    message: /exceeds the limit/,
  });
  await assert.rejects(createSimulation(shallow, { memoryLimit: 1000 }), { status: "no-memory" });
  await assert.rejects(createSimulation(shallow, { set: { "domain.cells": [16000, 16000] } }), {
    status: "no-memory",
  });
  const cyclicScene = { model: "flow" };
  cyclicScene.domain = cyclicScene;
  await assert.rejects(checkScene(cyclicScene), { status: "invalid" });
});

test("in Node, backend auto selects the CPU and backend gpu fails", async () => {
  assert.equal((await createSimulation(shallow)).backend, "cpu");
  await assert.rejects(createSimulation(shallow, { backend: "gpu" }), { status: "no-device" });
});
