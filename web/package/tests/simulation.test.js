import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { createSimulation, engineBytesInUse, engineMemoryBytes } from "runnel-fluid";
import * as scenes from "./scenes.js";

const BUILD_DIRECTORY = process.env.BUILD ?? path.join(import.meta.dirname, "../../../build");

function assertNear(value, expected, tolerance) {
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not ${expected}`);
}

const sum = (values) => values.reduce((a, b) => a + b, 0);

for (const [model, scene] of Object.entries(scenes)) {
  test(`${model} matches the native state hash, and resumes a native checkpoint`, async () => {
    using temporary = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "runnel-"));
    const directory = temporary.path;
    fs.writeFileSync(`${directory}/scene.json`, JSON.stringify(scene));
    const options = "--out out --backend cpu --quiet --set time.end=0.5".split(" ");
    execFileSync(path.join(BUILD_DIRECTORY, "runnel"), ["run", "scene.json", ...options], {
      cwd: directory,
    });
    const native = JSON.parse(fs.readFileSync(`${directory}/out/summary.json`));

    const [sim, resumed] = [await createSimulation(scene), await createSimulation(scene)];
    await sim.advanceTo(0.5);
    assert.deepEqual([await sim.stateHash(), sim.steps], [native.state_hash, native.steps]);
    await resumed.restore(fs.readFileSync(`${directory}/out/checkpoint.rnl`));
    await Promise.all([sim.advance(0.1), resumed.advance(0.1)]);
    assert.deepEqual(await resumed.snapshot(), await sim.snapshot());
  });

  test(`${model} leaks no memory over 50 restarts with failing calls`, async () => {
    const sizes = [];
    for (let restart = 0; restart < 50; restart++) {
      const sim = await createSimulation(scene);
      await sim.advance(0.02);
      await Promise.all([
        sim.render({ width: 32, height: 16 }),
        sim.diagnostics(),
        sim.fields(),
        sim.mesh?.(),
      ]);
      await sim.restore(await sim.snapshot());
      await assert.rejects(sim.readField("nothing"));
      await assert.rejects(createSimulation(scene, { set: { gravity: "up" } }));
      await sim.dispose();
      sizes.push([engineBytesInUse(), engineMemoryBytes()]);
    }
    assert.equal(sizes.at(-1)[1], sizes[1][1]);
    assertNear(sizes.at(-1)[0], sizes[1][0], 64); // allocator padding
  });
}

test("a shear wave decays at the viscous rate", async () => {
  const sim = await createSimulation({
    model: "flow",
    boundary: "periodic",
    domain: { size: [1, 1], cells: [8, 64] },
    fluid: { kinematic_viscosity: 0.01 },
    time: { step: 0.002 },
  });
  const getWaveValue = (_, k) => Math.sin((2 * Math.PI * (Math.floor(k / 9) + 0.5)) / 64);
  await sim.writeField("u", Array.from({ length: 64 * 9 }, getWaveValue));
  await sim.advance(1);
  const { values, shape } = await sim.sample(["u", "v"], [[0.5, 0.25]]);
  assert.deepEqual(shape, [1, 2]);
  assertNear(values[0], Math.exp(-0.01 * 4 * Math.PI ** 2), 2e-3);
});

test("calls take effect in order, with their arguments copied at call time", async () => {
  const [awaited, queued] = [
    await createSimulation(scenes.shallow),
    await createSimulation(scenes.shallow),
  ];
  const stroke = { from: [2, 2], to: [6, 3], radius: 2, strength: 1 };
  await awaited.advance(0.1);
  await awaited.stroke(stroke);
  const hash = await awaited.stateHash();
  const calls = [
    queued.advance(0.1),
    queued.stroke(stroke),
    queued.stateHash(),
    queued.advance(1),
    queued.dispose(),
  ];
  stroke.to[0] = 9;
  assert.equal((await Promise.all(calls))[2], hash);
  await assert.rejects(queued.advance(1), { message: /disposed/ });
  assert.throws(() => queued.info, { message: /disposed/ });
});

test("reads fill the start of an out array, and reject one that does not fit", async () => {
  await using sim = await createSimulation(scenes.shallow);
  await sim.advance(0.1);
  const [{ values: depth }, snapshot] = [await sim.readField("depth"), await sim.snapshot()];
  const floats = new Float32Array(depth.length + 1).fill(-7);
  const { values } = await sim.readField("depth", { out: floats });
  assert.deepEqual([values, floats.at(-1)], [depth, -7]);
  assert.equal(values.buffer, floats.buffer);
  const bytes = new Uint8Array(snapshot.length + 9).fill(255);
  assert.equal((await sim.snapshot({ out: bytes })).length, snapshot.length);
  assert.deepEqual(bytes.subarray(0, -9), snapshot);

  await assert.rejects(sim.readField("depth", { out: floats.subarray(2) }), /at least 1536/);
  await assert.rejects(sim.readField("depth", { out: bytes }), /expected a Float32Array/);
  await assert.rejects(sim.snapshot({ out: new Uint8Array(8) }), /"out" has length 8/);
});

test("await using frees a simulation after its queued calls, also on an exception", async () => {
  await createSimulation(scenes.shallow).then((sim) => sim.dispose()); // loads the engine
  const initialBytes = engineBytesInUse();
  let progress;
  await assert.rejects(async () => {
    await using sim = await createSimulation(scenes.shallow);
    progress = sim.advance(0.1);
    throw new RangeError();
  }, RangeError);
  assertNear(engineBytesInUse(), initialBytes, 64);
  assert.equal((await progress).time, 0.1);
});

test("the profile counts the steps since it was enabled, and does not change the state", async () => {
  await using sim = await createSimulation(scenes.liquid);
  await using reference = await createSimulation(scenes.liquid);
  await sim.advanceSteps(1);
  await sim.setProfiling(true);
  await Promise.all([sim.advanceSteps(3), reference.advanceSteps(4)]);
  const { steps, seconds, phases } = await sim.getProfile();
  assert.equal(steps, 3);
  assert.ok(seconds > 0 && Object.keys(phases).length > 1);
  assertNear(sum(Object.values(phases)), seconds, 1e-9);
  assert.equal(await sim.stateHash(), await reference.stateHash());
});

test("addSolid rejects a shape whose file is missing", async () => {
  await using sim = await createSimulation(scenes.flow);
  await assert.rejects(sim.addSolid({ shape: "file", file: "wing.npy" }), { message: /wing.npy/ });
  assert.equal(sim.info.bodyCount, 1);
});

test("advance completes its duration unless maxSteps is set", async () => {
  const sim = await createSimulation(scenes.shallow, {
    set: { "domain.cells": [4, 4], "time.step": 0.001 },
  });
  assert.equal((await sim.advance(5)).steps, 5000);
  const { steps, remaining } = await sim.advance(0.01, { maxSteps: 4 });
  assert.equal(steps, 4);
  assertNear(remaining, 0.006, 1e-9);
});

test("invalid arguments are rejected and leave the state unchanged", async () => {
  const sim = await createSimulation(scenes.flow);
  const hash = await sim.stateHash();
  const stroke = { from: [1, 0.5], to: [1.2, 0.5], radius: 0.1, strength: 1 };
  for (const [call, message] of [
    [() => sim.advance("1"), /"duration" is 1 \(string\)/],
    [() => sim.advance(-1), /^"\w+" is -1/],
    [() => sim.advanceSteps(3), /time.step/],
    [() => sim.stroke({ ...stroke, raduis: 1 }), /unknown key "raduis"/],
    [() => sim.stroke({ ...stroke, to: 3 }), /"to" has 0 items/],
    [() => sim.stroke({ ...stroke, strength: NaN }), /finite/],
    [() => sim.writeField("u", [1, 2]), /\[16, 33\]/],
    [() => sim.readField("presure"), /did you mean "pressure"/],
    [() => sim.sample(["u"], [[1]]), /2 coordinates/],
    [() => sim.render({ width: 1e6, height: 1e6 }), /pixels per side/],
    [() => sim.render({ width: 10.5, height: 10 }), /"width" is 10.5/],
    [() => sim.removeSolid(2 ** 32), /"index" is 4294967296/],
    [() => sim.addSolid({ shape: "circle", center: [1, 0.5], raduis: 1 }), /did you mean "radius"/],
    [() => sim.restore(new Uint8Array(500)), /checkpoint/],
  ])
    await assert.rejects(call, { name: "RunnelError", message });
  assert.equal(await sim.stateHash(), hash);
});

test("a flow's terms and solids can be changed", async () => {
  const sim = await createSimulation(scenes.flow);
  await sim.setTerms({ viscosity: false });
  assert.deepEqual(await sim.getTerms(), {
    convection: true,
    viscosity: false,
    pressure: true,
    buoyancy: true,
    force: true,
  });
  await sim.addSolid({
    shape: "polygon",
    points: [
      [1.2, 0.3],
      [1.6, 0.3],
      [1.2, 0.7],
    ],
  });
  await sim.setMotion(1, { velocity: [0, 0.2] });
  await sim.advance(0.5);
  assertNear((await sim.getMotion(1)).offset[1], 0.1, 1e-9);
  assert.ok((await sim.loads()).every(({ force }) => force[0] > 0));
  const points = [
    [0.6, 0.45],
    [1.3, 0.55],
    [3, 0],
    [0.1, 0.5],
  ];
  assert.deepEqual((await sim.sample(["u"], points)).statuses, ["solid", "solid", "outside", "ok"]);
  await sim.removeSolid(0);
  assert.deepEqual((await sim.sample(["u"], points)).statuses, ["ok", "solid", "outside", "ok"]);
  assert.deepEqual((await sim.readField("tracers")).shape[0], 20);
});

test("a hull can be steered and floated, and reset restores the initial state", async () => {
  const hulls = [{ center: [18, 6], keel: 0.7, length: 4, beam: 2, height: 0.6 }];
  const sim = await createSimulation(scenes.shallow, { set: { hulls } });
  const initialHash = await sim.stateHash();
  await sim.setHull(0, { turnRate: 0.5 });
  await sim.advance(0.2);
  assertNear((await sim.getHull(0)).heading, 0.1, 1e-9);
  await sim.floatHull(0, (await sim.loads())[0], { draft: 0.3, thrust: 5 }, 0.1);
  assert.ok((await sim.getHull(0)).velocity[0] > 0.2);
  await assert.rejects(sim.reset(scenes.flow), { message: /model "flow", expected "shallow"/ });
  await sim.reset(scenes.shallow, { set: { hulls } });
  assert.equal(await sim.stateHash(), initialHash);
});

test("gauges are read by name", async () => {
  await using sim = await createSimulation({
    model: "shallow",
    domain: { size: [8, 4], cells: [8, 4] },
    boundary_lines: [
      {
        name: "inlet",
        points: [
          [0, 1],
          [0, 3],
        ],
        type: "discharge",
        value: 0.5,
      },
    ],
    cross_sections: [
      {
        points: [
          [4, 0],
          [4, 4],
        ],
      },
    ],
  });
  await sim.advance(10);
  const gauges = await sim.gauges();
  assert.deepEqual(Object.keys(gauges), ["inlet", "cross_section_0"]);
  assert.ok(Math.abs(gauges.inlet.discharge - 0.5) < 1e-5);
  assert.ok(Math.abs(gauges.inlet.volume - 5) < 1e-4);
  assert.ok(gauges.cross_section_0.volume > 1);
});

test("a liquid exposes its particles, surface mesh, camera and steerable solids", async () => {
  const solids = [{ shape: "sphere", center: [0.75, 0.15, 0.25], radius: 0.1 }];
  const sim = await createSimulation(scenes.liquid, { set: { solids } });
  const { shape } = await sim.readField("position");
  assert.equal(new Set((await sim.readIntegers("id")).values).size, shape[0]);
  const { positions, triangles } = await sim.mesh();
  const tripleProducts = Array.from({ length: triangles.length / 3 }, (_, k) => {
    const [a, b, c] = [0, 1, 2].map((corner) => positions.subarray(3 * triangles[3 * k + corner]));
    return sum(
      [0, 1, 2].map(
        (i) => a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]),
      ),
    );
  });
  assertNear(sum(tripleProducts) / 6, 0.0625, 0.006);
  const freeSurface = await sim.freeSurfaceMesh();
  assert.ok(freeSurface.triangles.length > 0 && freeSurface.triangles.length < triangles.length);

  const size = { width: 32, height: 16 };
  const overview = await sim.render(size);
  sim.setCamera({ position: [0.5, 2, 1], target: [0.5, 0, 0.25] });
  assert.notDeepEqual(await sim.render(size), overview);
  await sim.steer(0, [-2, 0, 0]);
  await sim.advance(0.15);
  assert.ok((await sim.loads())[0].force[0] > 0);
});

test("a liquid's solids, drains and inlets can be added, moved and removed", async () => {
  await using sim = await createSimulation(scenes.liquid);
  const ball = { shape: "sphere", center: [0.5, 0.2, 0.25], radius: 0.1 };
  await sim.addSolid({ ...ball, name: "ball" });
  await sim.addDrain({ ...ball, center: [0, 0, 0] });
  await sim.addInlet({ center: [0.5, 0.4, 0.25], radius: 0.05, velocity: [0, -1, 0] });
  await sim.setMotion(0, { spin: [0, 2, 0] });
  await sim.setDrainMotion(0, { offset: [0.1, 0, 0] });
  await sim.setInletMotion(0, { velocity: [1, 0, 0] });
  await sim.advance(0.1);
  assertNear((await sim.getMotion(0)).rotation[1], 0.2, 1e-9);
  assertNear((await sim.getDrainMotion(0)).offset[0], 0.1, 1e-9);
  assertNear((await sim.getInletMotion(0)).offset[0], 0.1, 1e-9);
  assert.deepEqual(await sim.getNames("solids"), ["ball"]);
  assert.deepEqual(await sim.getNames("inlets"), ["inlet_0"]);
  await sim.removeSolid(0);
  await sim.removeDrain(0);
  await sim.removeInlet(0);
  await assert.rejects(sim.removeInlet(0), { message: /number of inlets/ });
});

test("an adaptive liquid can be forced fine", async () => {
  const sim = await createSimulation(scenes.liquid, {
    set: { adaptive: "on", "domain.cells": [24, 24, 24], "initial.liquid.0.max": [1, 0.4, 0.5] },
  });
  const renderOverlay = () => sim.render({ field: "resolution", width: 48, height: 32 });
  await sim.advanceSteps(12);
  const [coarse, picture] = [await sim.diagnostics(), await renderOverlay()];
  await sim.freezeImportance(true);
  await sim.forceFine(true);
  await sim.advanceSteps(2);
  assert.ok(coarse.coarse_leaves > 0);
  assert.equal((await sim.diagnostics()).coarse_leaves, 0);
  assert.notDeepEqual(await renderOverlay(), picture);
});
