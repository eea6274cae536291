import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const PACKAGE_DIRECTORY = path.dirname(import.meta.dirname);
const TSC = path.join(PACKAGE_DIRECTORY, "../node_modules/.bin/tsc");

const createTemporaryDirectory = () => fs.mkdtempDisposableSync(path.join(os.tmpdir(), "runnel-"));

test("the packed package runs and type-checks the manual's first program", () => {
  using directory = createTemporaryDirectory();
  const cwd = directory.path;
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
  const archive = run("npm", "pack", "--ignore-scripts", PACKAGE_DIRECTORY).trim();
  run("npm", "install", "--offline", "--no-audit", "--prefix", ".", `./${archive}`);

  const manual = fs.readFileSync(`${cwd}/node_modules/runnel-fluid/README.md`, "utf8");
  const program = `${/```js\n(.*?)```/s.exec(manual)[1]}import "runnel-fluid/element";\n`;
  for (const name of ["first.mjs", "first.mts"]) fs.writeFileSync(path.join(cwd, name), program);
  // In Ritter's dam-break solution, the depth at the dam is 4/9 of the initial depth.
  assert.ok(Math.abs(Number(run("node", "first.mjs")) - 4 / 9) < 0.005);
  assert.match(run(TSC, "--version"), /^Version 7\./);
  run(
    TSC,
    ..."--strict --noEmit --skipLibCheck false --module nodenext --target es2022 first.mts".split(
      " ",
    ),
  );
});

const listPageFiles = (model, kernels, features = []) => [
  "index.js",
  "engine.js",
  "runnel.wasm",
  `runnel-${model}.wasm`,
  `runnel-shared-${kernels}`,
  ...[model, ...features].map((bundle) => `runnel-${bundle}-${kernels}`),
];

const PAGE_LIMITS = { flow: 300, shallow: 300, liquid: 350 };

const RUN_BUILT_IN_SCENES = `
  import { builtInScenes, createSimulation } from "./index.js";
  const scenes = Object.values(builtInScenes)
    .filter((text) => text.includes("model: " + process.argv[1]))
    .filter((text) => ["crates", "falling-cylinder", "flood-debris"].some((name) => text === builtInScenes[name]) === (process.argv[2] === "bodies"));
  for (const text of scenes) {
    const set = process.argv[1] === "liquid" ? { "fluid.kinematic_viscosity": 1e-5 } : {};
    if (text === builtInScenes["deep-tank"]) set["domain.cells"] = [32, 32, 32];
    const sim = await createSimulation(text, { set });
    await sim.advance(0.02, { maxSteps: 2 });
    for (const { name, picture } of await sim.fields())
      if (picture) await sim.render({ field: name, width: 16, height: 16 });
    await Promise.all([sim.diagnostics(), sim.loads(), sim.restore(await sim.snapshot())]);
    if (process.argv[2]) await sim.setBodies(await sim.bodies());
    await sim.advance(0.02, { maxSteps: 1 });
    await sim.dispose();
  }
  console.log(scenes.length);`;

for (const model of ["flow", "shallow", "liquid"]) {
  for (const [backend, kernels] of Object.entries({ CPU: "cpu.wasm", GPU: "gpu.txt" }))
    test(`a page loads under ${PAGE_LIMITS[model]} kB gzipped for ${model} on the ${backend}`, (t) => {
      const getGzippedSize = (file) =>
        gzipSync(fs.readFileSync(`${PACKAGE_DIRECTORY}/dist/${file}`), { level: 9 }).length;
      const bytes = listPageFiles(model, kernels).reduce(
        (sum, file) => sum + getGzippedSize(file),
        0,
      );
      t.diagnostic(`${model} on the ${backend}: ${bytes} bytes`);
      assert.ok(bytes < 1000 * PAGE_LIMITS[model], `${bytes} bytes`);
    });

  test(`the CPU files of ${model} suffice for all its built-in scenes`, () => {
    using directory = createTemporaryDirectory();
    const cwd = directory.path;
    const copyFiles = (files) => {
      for (const file of files)
        fs.copyFileSync(`${PACKAGE_DIRECTORY}/dist/${file}`, path.join(cwd, file));
    };
    const countRuns = (...args) =>
      Number(
        execFileSync("node", ["--input-type=module", "--eval", RUN_BUILT_IN_SCENES, ...args], {
          cwd,
        }),
      );
    const features = {
      liquid: ["viscosity", "tension", "momentum", "foam", "loads"],
      shallow: ["structures"],
    }[model];
    copyFiles(listPageFiles(model, "cpu.wasm", features));
    fs.writeFileSync(path.join(cwd, "package.json"), '{"type": "module"}');
    assert.ok(countRuns(model) >= 4);
    copyFiles(["runnel-bodies.wasm", "runnel-bodies-cpu.wasm", "runnel-momentum-cpu.wasm"]);
    assert.equal(countRuns(model, "bodies"), 1);
  });
}
