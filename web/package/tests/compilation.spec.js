// Tests of asynchronous pipeline compilation.
import { expect, test } from "./fixtures.js";
/* global asyncCount:writable, blockingCount:writable, gate:writable, overrides */
/* global sim, cpu, drawPixels, getMaxError */
import { shallow } from "./scenes.js";

test.skip(({ backend }) => backend !== "gpu");

test("pipelines compile asynchronously, in call order, and report errors", async ({ page }) => {
  // The grid's fields exceed the size up to which uploads are staged in a batch.
  const scene = { ...shallow, domain: { size: [24, 16], cells: [240, 160] } };
  await page.evaluate(async (scene) => {
    const compileAsync = GPUDevice.prototype.createComputePipelineAsync;
    Object.assign(window, { blockingCount: 0, asyncCount: 0, gate: null, overrides: {} });
    GPUDevice.prototype.createComputePipelineAsync = async function ({ compute, ...descriptor }) {
      asyncCount++;
      await gate?.promise;
      return compileAsync.call(this, { ...descriptor, compute: { ...compute, ...overrides } });
    };
    for (const name of ["createComputePipeline", "createRenderPipeline"])
      spy(GPUDevice, name, () => blockingCount++);

    window.sim = await runnel.createSimulation(scene, { backend });
    window.cpu = await runnel.createSimulation(scene, { backend: "cpu" });
    window.getMaxError = (a, b) => a.reduce((max, x, k) => Math.max(max, Math.abs(x - b[k])), 0);
    window.drawPixels = (look) => {
      const canvas = new OffscreenCanvas(32, 16);
      const copy = new OffscreenCanvas(32, 16).getContext("2d");
      sim.draw(canvas, look);
      copy.drawImage(canvas, 0, 0);
      return copy.getImageData(0, 0, 32, 16).data;
    };
  }, scene);

  await test.step("queued calls keep their order while their kernels compile", async () => {
    const result = await page.evaluate(async () => {
      const snapshot = await cpu.snapshot();
      const queueCalls = (simulation) =>
        Promise.all([
          simulation.sample(["level"], [[6, 8]]),
          simulation.writeField("bed", new Float32Array(240 * 160).fill(0.25)),
          simulation.readField("level"),
          simulation.stroke({ from: [4, 4], to: [8, 6], radius: 2, strength: 0.5 }),
          simulation.advance(0.02),
          simulation.readField("speed"),
          simulation.restore(snapshot),
          simulation.readField("level"),
        ]);
      const expected = await queueCalls(cpu);
      const initialCount = asyncCount;
      gate = Promise.withResolvers();
      const calls = queueCalls(sim);
      await new Promise(requestAnimationFrame);
      gate.resolve();
      const actual = await calls;
      drawPixels();
      const [format, usage] = ["rgba16float", GPUTextureUsage.RENDER_ATTACHMENT];
      await sim.prepareDrawing({}, format);
      const targetView = sim.device.createTexture({ size: [8, 8], format, usage }).createView();
      const encoder = sim.device.createCommandEncoder();
      sim.record({ encoder, targetView, width: 8, height: 8, format });
      sim.device.queue.submit([encoder.finish()]);
      return {
        blockingCount,
        laterCount: asyncCount - initialCount,
        errors: [0, 2, 5, 7].map((k) => getMaxError(actual[k].values, expected[k].values)),
      };
    });
    expect(result.blockingCount).toBe(0);
    expect(result.laterCount).toBeGreaterThan(2);
    expect(Math.max(...result.errors)).toBeLessThan(1e-3);
  });

  await test.step("a draw that was not prepared is still synchronous", async () => {
    const result = await page.evaluate(async () => {
      gate = Promise.withResolvers();
      const pixels = drawPixels({ field: "bed" });
      gate.resolve();
      const expected = await cpu.render({ field: "bed", width: 32, height: 16 });
      return { blockingCount, error: getMaxError(pixels, expected.pixels) };
    });
    expect(result.blockingCount).toBeGreaterThan(0);
    expect(result.error).toBeLessThanOrEqual(2);
  });

  await test.step("a compile error rejects the pending calls", async () => {
    const statuses = await page.evaluate(async () => {
      overrides.entryPoint = "missing";
      const results = await Promise.allSettled([sim.diagnostics(), sim.readField("depth")]);
      await sim.dispose();
      return [...results.map(({ reason }) => reason?.status), (await sim.lost).message];
    });
    expect(statuses).toEqual(["device-lost", "device-lost", expect.stringContaining("missing")]);
  });
});
