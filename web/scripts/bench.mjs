// Measures frame times in Chromium without a GPU, and compares the step time with the native 4-lane
// build. Run `make all web` first. The optional argument is a pattern for case names.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "@playwright/test";
import config from "../playwright.config.js";
import startServer from "./serve.mjs";

const ROOT_DIRECTORY = path.join(import.meta.dirname, "../..");
const FRAME_SECONDS = 1 / 60;
const RUN_COUNT = 5;

const CASES = [
  { name: "undertow-low", file: "scenes/undertow-low.yaml", warmUpSeconds: 2 },
  ...["cylinder", "pipe", "step", "hot-room", "tree"].map((name) => ({
    name: `equation-${name}`,
    file: `web/lab/scenes/${name}.yaml`,
    warmUpSeconds: 1,
  })),
  {
    name: "harbour-256",
    file: "web/lab/scenes/harbour.yaml",
    set: { "domain.cells": [256, 256], "domain.size": [84, 84] },
    warmUpSeconds: 4,
  },
  {
    name: "liquid-30000",
    file: "web/lab/scenes/tank.yaml",
    set: { adaptive: "off", drains: null },
    warmUpSeconds: 0.5,
    size: [256, 144],
  },
].map((benchmark) => ({ set: {}, size: [640, 360], frameCount: 30, ...benchmark }));

const getMedian = (values) => values.sort((a, b) => a - b)[values.length >> 1];

async function measureInPage({
  yaml,
  set,
  warmUpSeconds,
  size,
  frameCount,
  FRAME_SECONDS,
  RUN_COUNT,
}) {
  const { createSimulation } = await import("./index.js");
  const sim = await createSimulation(yaml, { set, backend: "cpu" });
  const canvas = new OffscreenCanvas(...size);
  for (let k = 0; k < 10; k++) sim.draw(canvas);
  await sim.advance(warmUpSeconds);
  const snapshot = await sim.snapshot();
  const runs = [];
  for (let run = 0; run < RUN_COUNT; run++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    await sim.restore(snapshot);
    const elapsedMs = { step: 0, picture: 0 };
    for (let frame = 0; frame < frameCount; frame++) {
      const startMs = performance.now();
      await sim.advance(FRAME_SECONDS);
      const stepEndMs = performance.now();
      sim.draw(canvas);
      elapsedMs.step += (stepEndMs - startMs) / frameCount;
      elapsedMs.picture += (performance.now() - stepEndMs) / frameCount;
    }
    runs.push(elapsedMs);
  }
  await sim.dispose();
  return { runs, snapshot: snapshot.toBase64() };
}

// Runs the same frames from the same snapshot. A series row ends each frame, and is timed
// separately.
function measureNativeStep({ file, set, warmUpSeconds, frameCount }, snapshot) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "runnel-"));
  fs.writeFileSync(`${directory}/start.rnl`, snapshot, "base64");
  const keys = {
    ...set,
    "time.end": warmUpSeconds + frameCount * FRAME_SECONDS,
    output: { series_every: FRAME_SECONDS, final: false },
  };
  const times = Array.from({ length: RUN_COUNT }, (_, run) => {
    execFileSync(`${ROOT_DIRECTORY}/build/runnel`, [
      ...[
        "run",
        path.join(ROOT_DIRECTORY, file),
        "--resume",
        `${directory}/start.rnl`,
        "--out",
        `${directory}/${run}`,
      ],
      ..."--backend cpu --lanes 4 --threads 1 --quiet".split(" "),
      ...Object.entries(keys).flatMap(([key, value]) => [
        "--set",
        `${key}=${JSON.stringify(value)}`,
      ]),
    ]);
    return JSON.parse(fs.readFileSync(`${directory}/${run}/summary.json`)).seconds.step;
  });
  fs.rmSync(directory, { recursive: true });
  return (1000 * getMedian(times)) / frameCount;
}

const stopServer = await startServer();
const browser = await chromium.launch(
  config.projects.find(({ name }) => name === "wasm").use.launchOptions,
);
const page = await browser.newPage();
await page.goto(`${process.env.RUNNEL_TEST_URL}package/`);
const table = {};
for (const benchmark of CASES.filter(({ name }) => name.match(process.argv[2]))) {
  const yaml = fs.readFileSync(path.join(ROOT_DIRECTORY, benchmark.file), "utf8");
  const { runs, snapshot } = await page.evaluate(measureInPage, {
    ...benchmark,
    yaml,
    FRAME_SECONDS,
    RUN_COUNT,
  });
  const [step, picture] = ["step", "picture"].map((phase) =>
    getMedian(runs.map((run) => run[phase])),
  );
  const native = measureNativeStep(benchmark, snapshot);
  const row = {
    "frame, ms": step + picture,
    picture,
    steps: step,
    "native steps": native,
    ratio: step / native,
  };
  table[benchmark.name] = Object.fromEntries(
    Object.entries(row).map(([key, value]) => [key, Number(value.toFixed(2))]),
  );
}
console.table(table);
await browser.close();
stopServer();
