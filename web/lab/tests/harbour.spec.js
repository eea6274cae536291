import { expect, skipOnWebGpu, test } from "./lab-page.js";
import { SHALLOW_SCENE } from "./scenes.js";

skipOnWebGpu();

const WATER_SCENE = SHALLOW_SCENE.replace(/^output.*\n/m, "");
const CENTER = [0.51, 0.51];

const isWater = async (lab, position) => {
  const { red, blue } = await lab.getColour(position);
  return blue > red + 30;
};

test("waves move the boat, and it sails to its target", async ({ lab }) => {
  await lab.openDemo("room=harbour");
  const initialPixels = await lab.capturePixels();
  await expect.poll(() => lab.getReadoutValue("Boat")).toBeGreaterThan(0);
  await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(50);
  await lab.selectOption("Sail");
  await lab.drag([[0.57, 0.2]]);
  await expect.poll(() => lab.getReadoutValue("Boat")).toBeGreaterThan(2);
  await expect(lab.page.locator("#annotations *")).toHaveCount(0); // the target marker is removed on arrival
});

test("adding and removing a rock conserves volume", async ({ lab }) => {
  await lab.openDemo("room=harbour", WATER_SCENE);
  await lab.selectOption("Rock");
  await lab.drag([CENTER]);
  await expect.poll(() => isWater(lab, CENTER)).toBe(false);
  expect(await lab.getSceneText()).toMatch(/shape: circle, center: \[24\.5, 15\.7\], radius: 2/);

  await lab.selectOption("Push"); // a stroke through the rock
  await lab.drag([
    [0.3, 0.51],
    [0.7, 0.51],
  ]);
  await lab.selectOption("Rock");
  await lab.drag([CENTER]);
  await expect.poll(() => isWater(lab, CENTER)).toBe(true);
  await lab.pause();
  await expect(lab.getReadout("Volume")).toHaveText("3,070 m³"); // 48 × 32 × 2
});

test("raising and lowering the terrain conserves volume", async ({ lab }) => {
  await lab.openDemo("room=harbour", WATER_SCENE);
  await lab.selectOption("Raise");
  await lab.drag([CENTER], () => expect.poll(() => isWater(lab, CENTER)).toBe(false));
  await lab.selectOption("Dig");
  await lab.drag([CENTER], () => expect.poll(() => isWater(lab, CENTER)).toBe(true));
  await lab.pause();
  await expect(lab.getReadout("Volume")).toHaveText("3,070 m³");
});

test("terrain edits persist across a restart and a link, with the water at rest", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=harbour", WATER_SCENE);
  await lab.selectOption("Raise");
  await lab.drag([CENTER], () => expect.poll(() => isWater(lab, CENTER)).toBe(false));
  await expect(page).toHaveURL(/&ground=/);
  const link = page.url();
  for (const restart of [
    () => lab.clickButton("Restart"),
    () => page.goto("about:blank").then(() => page.goto(link)),
  ]) {
    await restart();
    await lab.waitUntilReady();
    await lab.waitForSteps(10);
    expect(await isWater(lab, CENTER)).toBe(false);
    await expect.poll(() => lab.getReadoutValue("Top speed")).toBeLessThan(0.001);
  }
  await page.getByRole("tab", { name: "Scene" }).click();
  await lab.clickButton("Original");
  await expect.poll(() => isWater(lab, CENTER)).toBe(true);
});

test("a fast stroke generates foam", async ({ lab }) => {
  await lab.openDemo(
    "room=harbour",
    `${WATER_SCENE}foam: {decay: 0}\noutput: {images: [foam], ranges: {foam: 0.2}}\n`,
  );
  const initialPixels = await lab.capturePixels();
  await lab.drag([
    [0.2, 0.5],
    [0.7, 0.5],
  ]);
  await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(50);
});
