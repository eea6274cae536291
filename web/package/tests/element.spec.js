import { expect, test } from "./fixtures.js";
import * as scenes from "./scenes.js";

const STILL_WATER = { ...scenes.shallow, initial: { level: 1 } };
const getView = (page) => page.locator("runnel-view");
const getTime = (page) => getView(page).evaluate((element) => element.simulation?.time ?? -1);
const waitForFrames = (page) =>
  page.evaluate(async () => {
    for (let k = 0; k < 6; k++) await new Promise(requestAnimationFrame);
  });

async function showScene(page, scene, attributes = "") {
  await page.route("**/scene.json", (route) => route.fulfill({ json: scene }));
  await page.setContent(`<script type="module" src="element.js"></script>
    <runnel-view scene="scene.json" style="width: 300px" ${attributes}></runnel-view>`);
  await expect.poll(() => getTime(page)).toBeGreaterThanOrEqual(0);
}

async function dragAcrossView(page) {
  await page.mouse.move(60, 40);
  await page.mouse.down();
  for (let x = 80; x < 200; x += 30) {
    await page.mouse.move(x, 40);
    await waitForFrames(page);
  }
  await page.mouse.up();
}

async function expectPaused(page) {
  await waitForFrames(page);
  await getView(page).evaluate((element) => element.simulation.waitForIdle());
  const time = await getTime(page);
  await waitForFrames(page);
  expect(await getTime(page)).toBe(time);
  return time;
}

test("the element stirs at the drag position, and falls back to the CPU on device loss", async ({
  page,
  backend,
}) => {
  await showScene(page, STILL_WATER, `backend="${backend}"`);
  await waitForFrames(page);
  const initialImage = await getView(page).screenshot();
  await dragAcrossView(page);
  const { values } = await getView(page).evaluate(async ({ simulation }) => {
    const { values } = await simulation.sample(
      ["u"],
      [
        [12, 13.5],
        [12, 2.5],
      ],
    );
    return { values: [...values] };
  });
  expect(values[0]).toBeGreaterThan(Math.abs(values[1]));
  expect((await getView(page).screenshot()).equals(initialImage)).toBe(false);

  await getView(page).evaluate(({ simulation }) => simulation.device?.destroy());
  await expect
    .poll(() => getView(page).evaluate(({ simulation }) => simulation?.backend))
    .toBe("cpu");
});

test.describe("on the CPU", () => {
  test.skip(({ backend }) => backend !== "cpu");

  test("the element suspends while paused or off screen, and frees its memory on removal", async ({
    page,
  }) => {
    await page.emulateMedia({ reducedMotion: "reduce" });
    await showScene(page, STILL_WATER);
    expect(await expectPaused(page)).toBe(0);
    await page.getByRole("button", { name: "Play" }).press("Space");
    await expect.poll(() => getTime(page)).toBeGreaterThan(0);
    await getView(page).evaluate(({ style }) => (style.marginTop = "5000px"));
    const time = await expectPaused(page);
    await getView(page).scrollIntoViewIfNeeded();
    await expect.poll(() => getTime(page)).toBeGreaterThan(time);
    await getView(page).evaluate((element) => element.remove());
    await expect.poll(() => page.evaluate(() => runnel.engineBytesInUse())).toBeLessThan(70_000);
  });

  test("a drag orbits the camera of a liquid", async ({ page }) => {
    await showScene(page, scenes.liquid, "paused");
    await waitForFrames(page);
    const before = await getView(page).screenshot();
    await dragAcrossView(page);
    expect((await getView(page).screenshot()).equals(before)).toBe(false);
  });

  test("an error is shown as text, and a corrected scene runs", async ({ page }) => {
    await showScene(page, STILL_WATER);
    await getView(page).evaluate((element) => (element.scene = "model: flow\n<img src=x>: 1"));
    await expect(page.getByRole("alert")).toContainText('scene:2:1: unknown key "<img src=x>"');
    await expect(page.locator("img")).toHaveCount(0);
    await getView(page).evaluate((element) => element.setAttribute("scene", "undertow-low"));
    await expect.poll(() => getTime(page)).toBeGreaterThan(0);
    await expect(page.getByRole("alert")).toBeHidden();
  });
});
