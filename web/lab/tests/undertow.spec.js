// Tests of the Undertow demo, and of page behaviour that all demos share.
import { PHONE, expect, skipOnWebGpu, test } from "./lab-page.js";
import { FLOW_SCENE } from "./scenes.js";

skipOnWebGpu();

test("the URL selects quality and seed, and reduced motion pauses after the warm-up", async ({
  lab,
  page,
}) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await lab.openDemo("quality=low&seed=00000000000012E4");
  await expect(page.locator("#device")).toContainText("64 × 64");
  await expect(page.getByLabel("Seed")).toHaveValue("00000000000012e4");
  await lab.expectStopped();
  expect(await lab.getStepCount()).toBe(720);
  await expect(page.locator("#time")).toHaveText("12.0 s");

  await lab.selectOption("High");
  await expect(page.locator("#device")).toContainText("256 × 256");
  await expect(page).toHaveURL(/quality=high&seed=00000000000012e4$/);
  await page.goBack();
  await expect(page.locator("#device")).toContainText("64 × 64");
});

test("an invalid quality or seed in the URL is reported", async ({ lab, page }) => {
  await lab.goto("quality=ultra");
  await expect(page.locator("#toast")).toContainText("low, medium, high");
  await lab.goto("seed=12");
  await expect(page.locator("#toast")).toContainText("16 hexadecimal digits");
});

test("readouts update during playback, and a drag raises the maximum speed", async ({ lab }) => {
  await lab.openDemo("");
  const initialPixels = await lab.capturePixels();
  await expect.poll(() => lab.getReadoutValue("At step")).toBeGreaterThan(720);
  expect(await lab.countChangedChannels(initialPixels)).toBeGreaterThan(100);
  expect(await lab.getReadoutValue("Top speed")).toBeLessThan(0.3);
  expect(await lab.getReadoutValue("Divergence")).toBeLessThan(1e-4);
  await lab.drag([
    [0.1, 0.5],
    [0.9, 0.5],
  ]);
  await lab.pause();
  await expect.poll(() => lab.getReadoutValue("Top speed")).toBeGreaterThan(0.3);
});

test("Space pauses, and a restart keeps the pause", async ({ lab, page }) => {
  await lab.openDemo("room=undertow", FLOW_SCENE);
  await lab.waitForSteps(5);
  await lab.view.press("Space");
  await lab.expectStopped();
  await lab.clickButton("Restart");
  await lab.waitUntilReady();
  await lab.expectStopped();
  expect(await lab.getStepCount()).toBe(720);
  await page.getByLabel("Seed").press("Space");
  await lab.expectStopped();
  await lab.view.press("Space");
  await lab.waitForSteps(5);
});

test("Shift with the arrow keys stirs the fluid", async ({ lab, page }) => {
  await lab.openDemo("room=undertow", FLOW_SCENE);
  await lab.view.focus();
  await page.keyboard.down("Shift");
  for (let k = 0; k < 4; k++) await page.keyboard.press("ArrowRight");
  await page.keyboard.up("Shift");
  await lab.waitForSteps(2);
  await lab.pause();
  await expect.poll(() => lab.getReadoutValue("Top speed")).toBeGreaterThan(0);
});

for (const hasFullscreenApi of [true, false]) {
  test(`F fills the ${hasFullscreenApi ? "screen" : "window"}, and Escape leaves it`, async ({
    lab,
    page,
  }) => {
    if (!hasFullscreenApi)
      await page.addInitScript(() =>
        Object.defineProperty(document, "fullscreenEnabled", { value: false }),
      );
    await lab.openDemo("room=undertow", FLOW_SCENE);
    const width = async () => (await lab.view.boundingBox()).width;
    const before = await width();
    await lab.view.press("f");
    await expect
      .poll(() => page.evaluate(() => document.fullscreenElement !== null))
      .toBe(hasFullscreenApi);
    await expect.poll(width).toBeGreaterThanOrEqual(page.viewportSize().width);
    await page.keyboard.press("Escape");
    await expect.poll(width).toBe(before);
    await expect.poll(() => page.evaluate(() => document.fullscreenElement)).toBeNull();
  });
}

test("a hidden page suspends, and resumes with its pause state", async ({ lab, page }) => {
  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await lab.openDemo("room=undertow", FLOW_SCENE);
  await setHidden(true);
  await lab.expectStopped();
  await setHidden(false);
  await lab.waitForSteps(5);
  await lab.pause();
  await setHidden(true);
  await setHidden(false);
  await lab.expectStopped();
});

test("slow frames slow the simulated time and keep the time step", async ({ lab, page }) => {
  await page.addInitScript(() => {
    const request = window.requestAnimationFrame;
    window.frameCount = 0;
    window.requestAnimationFrame = (callback) =>
      request(() => callback(1000 * ++window.frameCount));
  });
  await lab.openDemo("room=equation", FLOW_SCENE);
  await lab.waitForSteps(60);
  await lab.pause();
  const steps = await lab.getStepCount();
  expect(steps).toBeLessThanOrEqual(2 * (await page.evaluate(() => window.frameCount)));
  expect(parseFloat(await page.locator("#time").textContent())).toBeCloseTo(steps / 60, 0.9);
});

for (const [limit, viewport, deviceScaleFactor, getLimitFraction] of [
  ["a pixel ratio of 2", { width: 300, height: 600 }, 3, ([width]) => width / 600],
  ["2560 pixels per side", { width: 3400, height: 500 }, 1, ([width]) => width / 2560],
  [
    "4 Mi pixels",
    { width: 1560, height: 1300 },
    2,
    ([width, height]) => (width * height) / 2 ** 22,
  ],
]) {
  test.describe(() => {
    test.use({ viewport, deviceScaleFactor, contextOptions: { reducedMotion: "reduce" } });
    test(`the paused resolution is limited to ${limit}`, async ({ lab, page }) => {
      await lab.openDemo("room=undertow", FLOW_SCENE);
      const measureFraction = async () =>
        getLimitFraction(
          await page.locator("canvas").evaluate((canvas) => [canvas.width, canvas.height]),
        );
      await expect.poll(measureFraction).toBeGreaterThan(0.99);
      expect(await measureFraction()).toBeLessThanOrEqual(1);
    });
  });
}

test.describe("on a phone", () => {
  test.use(PHONE);

  test("a touch drag stirs without scrolling the page", async ({ lab, page, context }) => {
    await lab.openDemo("room=undertow", FLOW_SCENE);
    const initialPixels = await lab.capturePixels();
    const session = await context.newCDPSession(page);
    const dispatchTouch = (type, ...touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints });
    await dispatchTouch("touchStart", await lab.toPagePoint([0.5, 0.8]));
    for (let k = 7; k > 1; k--)
      await dispatchTouch("touchMove", await lab.toPagePoint([0.5, k / 10]));
    await lab.waitForSteps(2);
    await dispatchTouch("touchEnd");
    await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(50);
    expect(await page.evaluate(() => scrollY)).toBe(0);
  });

  test("the simulation suspends while scrolled off screen", async ({ lab, page }) => {
    await lab.openDemo("room=undertow", FLOW_SCENE);
    await page.evaluate(() => scrollTo(0, 1e4));
    await lab.expectStopped();
    await page.evaluate(() => scrollTo(0, 0));
    await lab.waitForSteps(5);
  });
});
