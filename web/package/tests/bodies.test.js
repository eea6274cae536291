import assert from "node:assert/strict";
import { test } from "node:test";
import { createSimulation } from "../dist/index.js";

const POST = { name: "post", shape: "circle", center: [0.5, 0.5], radius: 0.15 };
const BALL = { name: "ball", shape: "circle", center: [1.5, 0.5], radius: 0.1, density: 4 };
const FLOW = { model: "flow", domain: { size: [2, 1], cells: [48, 24] }, solids: [POST] };
const RAFT = { name: "raft", shape: "box", center: [4, 4], keel: 2, length: 3, beam: 2, height: 1 };
const POND = { model: "shallow", domain: { size: [8, 8], cells: [16, 16] }, initial: { depth: 2 } };

function assertClose(actual, expected, tolerance = 1e-5) {
  assert.equal(actual.length, expected.length);
  assert.ok(
    expected.every((value, k) => Math.abs(actual[k] - value) <= tolerance),
    `${[...actual]} differs from ${expected}`,
  );
}

test("bodies returns an array for each member, of the state at the call", async () => {
  await using sim = await createSimulation(FLOW);
  void sim.addSolid(BALL);
  const [before, , after] = await Promise.all([sim.bodies(), sim.advance(0.05), sim.bodies()]);
  assert.deepEqual(await sim.bodyNames(), ["post", "ball"]);
  assertClose(before.position, [0.5, 0.5, 0, 1.5, 0.5, 0]);
  assertClose(before.orientation, [0, 0, 0, 1, 0, 0, 0, 1]);
  assertClose(before.mass, [0, 4 * Math.PI * 0.01], 1e-3);
  assert.ok(after.velocity[4] < -0.1 && after.impulse[4] > 0);
  assert.equal((await sim.getMotion("ball")).velocity[1], after.velocity[4]);
});

test("setBodies keeps the arrays that it is not given", async () => {
  await using sim = await createSimulation({ ...FLOW, solids: [POST, { ...BALL, spin: 2 }] });
  await sim.setBody("ball", { velocity: [0.5, 0] });
  await sim.setBodies({ position: [1.25, 0.5, 0.5, 0.6] }, ["ball", 0]);
  await sim.setBodies(await sim.bodies());
  const { position, velocity, spin } = await sim.bodies();
  assertClose(position, [0.5, 0.6, 0, 1.25, 0.5, 0]);
  assertClose([velocity[3], spin[5]], [0.5, 2]);
});

test("an invalid update of a body names its cause", async () => {
  await using sim = await createSimulation(FLOW);
  for (const [call, message] of [
    [() => sim.setBody(0, { spin: [1, 2] }), /"spin" has 2 values, expected 3 for each of 1/],
    [() => sim.setBody(0, { orientation: [0, 0, 0, 2] }), /"orientation" has length 2/],
    [() => sim.setBody(0, { speed: [1, 2] }), /unknown key "speed"/],
    [() => sim.setBody(-1, {}), /"index" is -1/],
    [() => sim.setBody("pots", {}), /did you mean "post"/],
    [() => sim.setBodies({}, "post"), /expected a list/],
    [() => sim.syncBodies({}, 0), /"duration" is 0/],
    [() => sim.addSolid({ ...BALL, density: 0 }), /"density" must be above 0/],
  ])
    await assert.rejects(call, { status: "invalid", message });
});

test("a hull is added, changed, steered and removed by its name", async () => {
  await using sim = await createSimulation(POND);
  await sim.addHull({ ...RAFT, density: 500 });
  await sim.setHull("raft", { ...(await sim.getHull("raft")), roll: 0.1 });
  assertClose((await sim.bodies()).rotation, [0.1, 0, 0]);
  await sim.steerHull("raft", { thrust: 2 });
  await sim.advance(0.5);
  const { shape, velocity } = await sim.getHull(0);
  assert.ok(shape === "box" && velocity[0] > 0.3);
  await sim.removeHull("raft");
  assert.equal((await sim.bodies()).position.length, 0);
});
