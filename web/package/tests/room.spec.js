import { expect, test } from "./fixtures.js";

test("a room steps and renders on the host's device without readbacks", async ({
  page,
  backend,
}) => {
  test.skip(backend !== "gpu");
  const result = await page.evaluate(async () => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const [width, height, seed] = [32, 16, "00000000000000a7"];
    const room = await runnel.createRoom({ device, quality: "low", seed });
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
    const texture = device.createTexture({ size: [width, height], format: "rgba16float", usage });
    const targetView = texture.createView();

    async function renderRadiance(exposure) {
      const buffer = device.createBuffer({
        size: 256 * height,
        usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
      });
      const encoder = device.createCommandEncoder();
      room.render({ encoder, targetView, exposure });
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, [width, height]);
      device.queue.submit([encoder.finish()]);
      await buffer.mapAsync(GPUMapMode.READ);
      return [...new Float16Array(buffer.getMappedRange())].filter((_, k) => k % 4 < 3);
    }

    room.resize({ width, height });
    await room.advanceSteps(2);
    let mapCount = 0;
    spy(GPUBuffer, "mapAsync", () => mapCount++);
    for (const dtSeconds of [1 / 120, 1 / 120, 1 / 60, 10]) {
      await room.step({ dtSeconds });
      const encoder = device.createCommandEncoder();
      room.render({ encoder, targetView });
      device.queue.submit([encoder.finish()]);
      await room.waitForIdle();
    }
    const frameMapCount = mapCount;

    const cpu = await runnel.createSimulation("undertow-low", { backend: "cpu", set: { seed } });
    await cpu.advanceSteps(room.snapshot().steps);
    const bytes = (await cpu.render({ width, height })).pixels.filter((_, k) => k % 4 < 3);
    const encodeSrgb = (x) => 255 * (x < 0.0031308 ? 12.92 * x : 1.055 * x ** (1 / 2.4) - 0.055);
    const [radiance, exposedRadiance] = [await renderRadiance(1), await renderRadiance(4)];
    const { u } = await room.debugReadback();

    const measurement = room.measure();
    const snapshot = room.snapshot();
    await room.dispose();
    return {
      frameMapCount,
      snapshot,
      shape: u.shape,
      maxByteError: Math.max(
        ...radiance.map((c, k) => Math.abs(encodeSrgb(c / (1 + c)) - bytes[k])),
      ),
      maxExposureError: Math.max(...radiance.map((c, k) => Math.abs(exposedRadiance[k] / c - 4))),
      maxRadiance: Math.max(...radiance),
      energyRatio: (await measurement).kinetic_energy / (await cpu.diagnostics()).kinetic_energy,
      device: await Promise.race([
        device.lost,
        device.queue.onSubmittedWorkDone().then(() => "alive"),
      ]),
      elements: document.body.childElementCount,
    };
  });
  // 2 explicit steps, 2 from the short frames, and 6 from the 0.1 s backlog limit.
  expect(result.snapshot).toMatchObject({
    apiVersion: 1,
    steps: 10,
    seed: "00000000000000a7",
    width: 32,
  });
  expect(result).toMatchObject({ frameMapCount: 0, shape: [64, 65], device: "alive", elements: 0 });
  expect(result.maxByteError).toBeLessThan(1.5);
  expect(result.maxExposureError).toBeLessThan(0.01);
  expect(result.maxRadiance).toBeGreaterThan(1);
  expect(result.energyRatio).toBeCloseTo(1, 4);
});
