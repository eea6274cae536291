import assert from "node:assert/strict";
import { test } from "node:test";
import { checkScene, createSimulation } from "runnel-fluid";

const BASIN = { model: "shallow", domain: { size: [3, 2], cells: [3, 2] } };
const createField = (value) => ({ values: new Float32Array(6).fill(value), shape: [2, 3] });
const createRows = (...values) => ({
  values: Float64Array.from(values),
  shape: [values.length / 2, 2],
});

test("an array of frames is a rain series", async () => {
  const values = new Float32Array(12).fill(3600).fill(7200, 6);
  const rain = { file: { values, shape: [2, 2, 3] }, times: Float64Array.of(0, 1, 4) };
  const sim = await createSimulation({ ...BASIN, rain_mm_per_hour: rain });
  await sim.advance(4);
  assert.ok(Math.abs((await sim.diagnostics()).volume_rain - 6 * 0.007) < 1e-5);
  await sim.dispose();
});

test("an array of classes takes a lookup table", async () => {
  const file = { values: Uint8Array.of(0, 10, 0, 10, 0, 10), shape: [2, 3] };
  const files = { "n.csv": new TextEncoder().encode("class,n\n0,0.25\n10,0.5\n") };
  for (const lookup of [{ 0: 0.25, 10: 0.5 }, "n.csv"]) {
    const scene = { ...BASIN, friction: { manning: { file, lookup } } };
    const sim = await createSimulation(scene, { files });
    assert.deepEqual(
      [...(await sim.readField("manning")).values],
      [0.25, 0.5, 0.25, 0.5, 0.25, 0.5],
    );
    await sim.dispose();
  }
});

test("typed arrays are fields, polylines and rating curves", async () => {
  const sim = await createSimulation({
    ...BASIN,
    friction: { manning: createField(0.03) },
    infiltration: { type: "constant", rate_mm_per_hour: createField(360) },
    rain_mm_per_hour: createField(3600),
    initial: { depth: 0.5 },
    boundary: { x_max: { type: "rating_curve", table: createRows(0, 0, 1, 0.2) } },
    boundary_lines: [{ points: createRows(0, 0, 0, 1), type: "discharge", value: 0.1 }],
    levees: [{ points: createRows(1, 0, 1, 2), crest_elevation: Float32Array.of(0.1, 0.2) }],
    cross_sections: [{ name: "ford", points: createRows(2, 0, 2, 2) }],
    culverts: [{ inlet: Float64Array.of(0.5, 0.5), outlet: [2.5, 0.5], diameter: 0.2 }],
  });
  await sim.advance(1);
  const diagnostics = await sim.diagnostics();
  assert.ok(Math.abs(diagnostics.volume_rain - 0.006) < 1e-5);
  assert.ok(diagnostics.discharge_x_max < -0.05);
  await sim.dispose();
});

test("a file that needs GDAL is rejected with the way to use it", async () => {
  for (const keys of [{ solids: [{ file: "houses.geojson" }] }, { rain_mm_per_hour: "radar.nc" }])
    await assert.rejects(
      checkScene({ ...BASIN, ...keys }),
      /a browser reads only .npy arrays and tables; .* runnel view/,
    );
});
