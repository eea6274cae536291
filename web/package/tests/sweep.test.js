// The script that times a case of `runnel bench --json` in Node.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const script = `${import.meta.dirname}/../../scripts/sweep.mjs`;
const scene = "model: flow\ndomain: {size: [1, 1], cells: [8, 8]}\ntime: {step: 0.01}\n";

for (const activity of ["step", "start"]) {
  test(`the sweep has a call for the activity "${activity}"`, () => {
    const sweepCase = { scene, activity, repeats: 1, settlingSteps: 1, pointCount: 0 };
    const output = execFileSync(process.execPath, [script, JSON.stringify(sweepCase)]);
    assert.equal(typeof JSON.parse(output), "number");
  });
}
