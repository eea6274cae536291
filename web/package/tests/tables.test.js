import assert from "node:assert/strict";
import { test } from "node:test";
import { checkScene, createSimulation } from "runnel-fluid";

const SHALLOW_SCENE = "model: shallow\ndomain: {size: [3, 2], cells: [3, 2]}\n";

function createOptions(text, set = {}) {
  return {
    set: { rain_mm_per_hour: { table: "rain.csv", column: "rain" }, ...set },
    files: { "rain.csv": new TextEncoder().encode(text) },
  };
}

test("a table's column is selected and converted, and its dates count from time.start", async () => {
  const start = new Date("2024-05-01T00:00:00Z");
  const text = "date,wind,rain (cm/s)\n2024-05-01 00:00:01,7,0\n2024-05-01 00:00:03,7,2\n";
  const sim = await createSimulation(SHALLOW_SCENE, createOptions(text, { "time.start": start }));
  assert.equal(sim.plan.startDate, start.getTime() / 1000);
  await sim.advance(3);
  assert.ok(Math.abs((await sim.diagnostics()).volume_rain - 6 * 0.02) < 1e-5);
  await sim.dispose();
});

test("a unit that only UDUNITS-2 converts is rejected", async () => {
  for (const name of ["rain (fathom/week)", "rain_fathom_per_week"])
    await assert.rejects(
      checkScene(SHALLOW_SCENE, createOptions(`time,${name}\n0,1\n`)),
      /rain.csv:1: .* is not supported in the browser/,
    );
});
