// Tests that run on both WebGPU and WebAssembly.
import { expect, test as base } from "./lab-page.js";
import { SHALLOW_SCENE, FLOW_SCENE, LIQUID_SCENE } from "./scenes.js";

// Tracks the page's GPU buffers, devices and WebAssembly memory.
function trackResources() {
  const resources = (window.resources = { buffers: 0, devices: [] });
  const wrapMethod = (owner, name, onResult) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const result = original.apply(this, args);
      onResult(result, this);
      return result;
    };
  };
  for (const name of ["instantiate", "instantiateStreaming"])
    wrapMethod(
      WebAssembly,
      name,
      async (result) =>
        (resources.memory ??= ((await result).instance ?? (await result)).exports.memory),
    );
  if (!window.GPUDevice) return;
  wrapMethod(window.GPUAdapter.prototype, "requestDevice", async (device) =>
    resources.devices.push(await device),
  );
  wrapMethod(
    window.GPUDevice.prototype,
    "createBuffer",
    (buffer) => (resources.buffers += buffer.size),
  );
  wrapMethod(GPUBuffer.prototype, "destroy", (_, buffer) => (resources.buffers -= buffer.size));
}

// A software GPU compiles kernels slowly, so these tests share one page.
const test = base.extend({
  sharedPage: [
    async ({ browser }, use) => {
      const page = await browser.newPage({
        viewport: { width: 320, height: 640 },
        baseURL: process.env.RUNNEL_TEST_URL,
        serviceWorkers: "block",
      });
      await page.addInitScript(trackResources);
      await use(page);
    },
    { scope: "worker" },
  ],
  page: ({ sharedPage }, use) => use(sharedPage),
});

for (const [demo, scene] of Object.entries({
  undertow: FLOW_SCENE,
  equation: FLOW_SCENE,
  harbour: SHALLOW_SCENE,
  liquid: LIQUID_SCENE,
})) {
  test(`${demo} starts at rest and responds to a drag`, async ({ lab, page }) => {
    await lab.navigateInPage(`room=${demo}`, scene);
    await lab.setPlaying(true);
    await expect(page.locator("#device")).toContainText(
      lab.backend === "gpu" ? "WebGPU" : "WebAssembly",
    );
    const initialPixels = await lab.capturePixels();
    await lab.waitForSteps(4);
    expect(await lab.countChangedChannels(initialPixels)).toBeLessThan(10);
    await lab.drag(
      [
        [0.5, 0.5],
        [0.8, 0.45],
      ],
      () => lab.waitForSteps(2),
    );
    await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(50);
  });
}

test("steering accelerates the boat, and adding a rock conserves volume", async ({ lab }) => {
  const boat = "hulls: [{center: [12, 16], keel: -0.4, length: 6, beam: 3, height: 1}]\n";
  await lab.navigateInPage("room=harbour", SHALLOW_SCENE + boat);
  await lab.selectOption("Sail");
  await lab.drag([[0.9, 0.5]]);
  await expect.poll(() => lab.getReadoutValue("Boat")).toBeGreaterThan(0.5);
  await lab.selectOption("Rock");
  await lab.drag([[0.5, 0.1]]);
  await expect.poll(() => lab.getSceneText()).toContain("circle");
  await lab.waitForSteps(2);
  await lab.pause();
  await expect(lab.getReadout("Volume")).toHaveText("3,070 m³"); // 48 × 32 × 2
});

test("equal seeds give equal images, and the most significant digit matters", async ({
  lab,
  page,
}) => {
  const scene = `${FLOW_SCENE.replace(", initial: 0", "")}seed: 0123456789abcdef\nforcing: {modes: [[2, 1]], amplitude: 0.01}\n`;
  await page.emulateMedia({ reducedMotion: "reduce" });
  await lab.navigateInPage("room=undertow", scene);
  const images = [];
  for (const seed of ["", "8123456789abcdef", "0123456789abcdef"]) {
    if (seed) await page.getByLabel("Seed").fill(seed);
    await page.getByLabel("Seed").blur();
    await lab.waitUntilReady();
    expect(await lab.getStepCount()).toBe(720);
    images.push((await lab.downloadFile("Save PNG")).bytes);
  }
  expect(images[0].equals(images[2])).toBe(true);
  expect(images[0].equals(images[1])).toBe(false);
});

test("memory does not grow over 50 restarts and edits", async ({ lab, page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await lab.navigateInPage("room=equation", FLOW_SCENE);
  const browser = await page.context().newCDPSession(page);

  const measureAfterRestarts = async (restartCount) => {
    await page.evaluate(async (restartCount) => {
      const waitUntil = async (predicate) => {
        while (!predicate()) await new Promise(requestAnimationFrame);
      };
      for (let k = 0; k < restartCount; k++) {
        document.querySelector("#restart").click();
        await waitUntil(() => document.querySelector("#view-container").ariaBusy === "false");
        const text = document.querySelector("#source").value;
        document.querySelector("#control-force-term").click();
        await waitUntil(() => document.querySelector("#source").value !== text);
      }
    }, restartCount);
    await page.waitForTimeout(1000); // lets pending timers expire
    await browser.send("HeapProfiler.collectGarbage");
    return {
      ...(await page.evaluate(() => ({
        engine: window.resources.memory.buffer.byteLength,
        buffers: window.resources.buffers,
      }))),
      ...(await browser.send("Memory.getDOMCounters")),
      script: (await browser.send("Runtime.getHeapUsage")).usedSize,
    };
  };
  const baseline = await measureAfterRestarts(6),
    final = await measureAfterRestarts(50);
  expect(final.engine).toBe(baseline.engine);
  expect(final.buffers).toBeLessThanOrEqual(baseline.buffers);
  expect(final.nodes).toBeLessThan(baseline.nodes + 50);
  expect(final.jsEventListeners).toBeLessThan(baseline.jsEventListeners + 25);
  expect(final.script).toBeLessThan(baseline.script + 1e6); // compiled code still grows a little
});

test("device loss is reported and the scene restarts on the CPU", async ({ lab, page }) => {
  test.skip(lab.backend !== "gpu", "needs WebGPU");
  await lab.navigateInPage("room=equation", FLOW_SCENE);
  await lab.setPlaying(true);
  await page.evaluate(() => window.resources.devices[0].destroy());
  await expect(page.getByRole("alert")).toContainText("The GPU was lost");
  await expect(page.locator("#device")).toContainText("WebAssembly");
  await lab.waitUntilReady();
  await lab.waitForSteps(10);

  await lab.clickButton("Restart");
  await expect(page.locator("#device")).toContainText("WebGPU");
  await expect(page.getByRole("alert")).toBeHidden();
});
