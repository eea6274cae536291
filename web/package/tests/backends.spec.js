// Tests of the API in a browser, where the GPU must agree with the CPU.
import { expect, test } from "./fixtures.js";
import * as scenes from "./scenes.js";

const COMPARED_FIELDS = { flow: "u", shallow: "depth", liquid: "position" };

for (const [model, scene] of Object.entries(scenes)) {
  test(`${model} matches the CPU in stepping, readback, restore and drawing`, async ({
    page,
    backend,
  }) => {
    const result = await page.evaluate(
      async ([scene, field]) => {
        const [sim, cpu] = [
          await runnel.createSimulation(scene, { backend }),
          await runnel.createSimulation(scene, { backend: "cpu" }),
        ];
        const getDifferences = (a, b) => Array.from(a, (value, k) => Math.abs(value - b[k]));
        await Promise.all([sim.advance(0.05), cpu.advance(0.05)]);
        const [actual, expected] = await Promise.all([sim.readField(field), cpu.readField(field)]);

        const snapshot = await sim.snapshot();
        const hashes = [await sim.stateHash()];
        await sim.advance(0.01);
        await Promise.all([sim.restore(snapshot), cpu.restore(snapshot)]);
        hashes.push(await sim.stateHash(), await cpu.stateHash());

        const size = { width: 70, height: 40 };
        const [canvas, copy] = [
          new OffscreenCanvas(70, 40),
          new OffscreenCanvas(70, 40).getContext("2d"),
        ];
        sim.draw(canvas);
        copy.drawImage(canvas, 0, 0);
        const drawn = copy.getImageData(0, 0, 70, 40).data;
        return {
          backend: sim.backend,
          maxFieldError: Math.max(...getDifferences(actual.values, expected.values)),
          hashes: new Set(hashes).size,
          maxCanvasError: Math.max(...getDifferences(drawn, (await sim.render(size)).pixels)),
          mismatchCount: getDifferences(drawn, (await cpu.render(size)).pixels).filter(
            (difference) => difference > 2,
          ).length,
          colourCount: new Set(new Uint32Array(drawn.buffer)).size,
        };
      },
      [scene, COMPARED_FIELDS[model]],
    );
    expect(result).toMatchObject({ backend, hashes: 1, maxCanvasError: 0 });
    expect(result.maxFieldError).toBeLessThan(1e-3);
    expect(result.mismatchCount).toBeLessThan(50);
    expect(result.colourCount).toBeGreaterThan(8);
  });
}

test("backend auto selects the CPU without a hardware adapter", async ({ page }) => {
  const selectedBackend = await page.evaluate(
    async (scene) => (await runnel.createSimulation(scene)).backend,
    scenes.shallow,
  );
  expect(selectedBackend).toBe("cpu");
});

test.describe("on the GPU", () => {
  test.skip(({ backend }) => backend !== "gpu");

  test("blocking calls can overlap, a frame reads at most 16 bytes, and restarts do not leak", async ({
    page,
  }) => {
    const result = await page.evaluate(async (scene) => {
      const liveBuffers = new Set();
      let mappedBytes = 0;
      let pipelines = 0;
      spy(GPUDevice, "createBuffer", (buffer) => liveBuffers.add(buffer));
      spy(GPUDevice, "createComputePipelineAsync", () => pipelines++);
      spy(GPUBuffer, "destroy", (_, buffer) => liveBuffers.delete(buffer));
      spy(GPUBuffer, "getMappedRange", (bytes) => (mappedBytes += bytes.byteLength));

      const createSim = () => runnel.createSimulation(scene, { backend });
      const sims = [await createSim(), await createSim()];
      const mask = new Float32Array(48 * 32).fill(1, 48 * 15 + 8, 48 * 15 + 16);
      const volume = (await sims[0].diagnostics()).volume;
      const calls = sims.map((sim) =>
        Promise.all([
          sim.advance(0.1),
          sim.writeField("solid", mask),
          sim.stepLimit(),
          sim.advance(0.1),
          sim.diagnostics(),
        ]),
      );
      const volumeErrors = (await Promise.all(calls)).map((results) =>
        Math.abs(results[4].volume - volume),
      );

      const canvas = new OffscreenCanvas(64, 48);
      mappedBytes = 0;
      await sims[0].advance(1 / 60);
      sims[0].draw(canvas);
      await sims[0].waitForIdle();
      const frameBytes = mappedBytes;
      await Promise.all(sims.map((sim) => sim.dispose()));

      const samples = [];
      for (let restart = 0; restart < 50; restart++) {
        const sim = await createSim();
        const pending = [sim.advance(0.02), sim.diagnostics()];
        sim.draw(canvas);
        await Promise.all([sim.dispose(), ...pending]);
        samples.push({
          buffers: liveBuffers.size,
          pipelines,
          memory: runnel.engineMemoryBytes(),
          used: runnel.engineBytesInUse(),
        });
      }
      return { volumeErrors, frameBytes, first: samples[0], last: samples[49] };
    }, scenes.shallow);
    expect(Math.max(...result.volumeErrors)).toBeLessThan(1e-3);
    expect(result.frameBytes).toBeLessThanOrEqual(16); // the maximum speed for the CFL limit
    expect(result.last).toEqual({ ...result.first, buffers: 0 });
  });

  test("device loss rejects pending calls, and a new simulation gets a new device", async ({
    page,
  }) => {
    const result = await page.evaluate(async (scene) => {
      const sim = await runnel.createSimulation(scene, { backend });
      const pending = [sim.advance(50), sim.readField("depth"), sim.stepLimit()];
      sim.device.destroy();
      const statuses = (await Promise.allSettled(pending)).map(({ reason }) => reason?.status);
      statuses.push((await sim.lost).status);
      await sim.device.lost;
      await sim.dispose();
      const next = await runnel.createSimulation(scene, { backend });
      return { statuses, time: (await next.advance(0.1)).time };
    }, scenes.shallow);
    expect(result).toEqual({ statuses: Array(4).fill("device-lost"), time: 0.1 });
  });
});

// A thin wall takes more iterations than a GPU first predicts, so the engine must replay its work.
test("solves that exceed their predicted iterations match the CPU", async ({ page, backend }) => {
  test.skip(backend !== "gpu", "only a GPU predicts iterations");
  const result = await page.evaluate(async () => {
    const scene = {
      model: "flow",
      domain: { size: [2, 1], cells: [128, 64] },
      time: { step: 0.001 },
      boundary: { x_min: { type: "inflow", velocity: [1, 0] }, x_max: "open" },
      solids: [{ shape: "box", min: [0.67, -1], max: [0.71, 0.85] }],
      pressure: { tolerance: 1e-6 },
    };
    const [gpu, cpu] = await Promise.all(
      [backend, "cpu"].map(async (name) => {
        const sim = await runnel.createSimulation(scene, { backend: name });
        await sim.advance(0.001);
        const [{ iterations }] = await Promise.all([sim.diagnostics(), sim.advance(0.002)]);
        const { values } = await sim.readField("u");
        await sim.dispose();
        return { iterations, values };
      }),
    );
    const errors = gpu.values.map((value, k) => Math.abs(value - cpu.values[k]));
    return { iterations: gpu.iterations, maxError: Math.max(...errors) };
  });
  expect(result.iterations).toBeGreaterThan(6);
  expect(result.maxError).toBeLessThan(1e-2);
});
