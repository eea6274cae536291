import { PHONE, expect, skipOnWebGpu, test } from "./lab-page.js";
import { LIQUID_SCENE } from "./scenes.js";

skipOnWebGpu();

const hasBallColour = async (lab, position) => {
  const { red, blue } = await lab.getColour(position);
  return red > blue + 60;
};

const getCameraPosition = async (lab) =>
  JSON.parse(/position: (\[.*?\])/.exec(await lab.getSceneText())[1]);

test("the inlet emits particles only while it is switched on", async ({ lab }) => {
  const measureParticleGain = async () => {
    const counts = [];
    for (let k = 0; k < 2; k++) {
      await lab.waitForSteps(10);
      await lab.pause();
      await lab.expectStopped();
      counts.push(await lab.getReadoutValue("Particles"));
      await lab.clickButton("Play");
    }
    return counts[1] - counts[0];
  };
  await lab.openDemo(
    "room=liquid",
    `${LIQUID_SCENE}inlets: [{center: [0.1, 0.5, 0.3], radius: 0.05, velocity: [0.4, 0, 0]}]\n`,
  );
  expect(await measureParticleGain()).toBeGreaterThan(0);
  await lab.toggleSwitch("Inlet");
  expect(await measureParticleGain()).toBe(0);
  await lab.toggleSwitch("Inlet");
  expect(await measureParticleGain()).toBeGreaterThan(0);
});

test("the default liquid scene evolves", async ({ lab }) => {
  await lab.openDemo("room=liquid");
  const initialPixels = await lab.capturePixels();
  await expect.poll(() => lab.getReadoutValue("Volume")).toBeGreaterThan(0.48);
  await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(5);
});

test("dragging the ball moves it and not the camera, also after an edit", async ({ lab }) => {
  await lab.openDemo("room=liquid", LIQUID_SCENE);
  await lab.drag([
    [0.5, 0.5],
    [0.68, 0.42],
  ]);
  await expect.poll(() => hasBallColour(lab, [0.68, 0.42])).toBe(true);
  await lab.setSlider("Gravity", 20);
  await lab.waitForSteps(60);
  await lab.drag([
    [0.68, 0.42],
    [0.32, 0.42],
  ]);
  await expect.poll(() => hasBallColour(lab, [0.32, 0.42])).toBe(true);
  expect(await hasBallColour(lab, [0.68, 0.42])).toBe(false);
  expect(await getCameraPosition(lab)).toEqual([0.6, 0.3, 2]);
});

test("a drag outside the ball orbits the camera while paused", async ({ lab }) => {
  await lab.openDemo("room=liquid", LIQUID_SCENE);
  await lab.pause();
  const initialPixels = await lab.capturePixels();
  await lab.drag([
    [0.1, 0.1],
    [0.3, 0.2],
  ]);
  await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(100);
  const [x, y, z] = await getCameraPosition(lab);
  expect(x).toBeLessThan(0);
  expect(Math.hypot(x - 0.6, y - 0.3, z - 0.3)).toBeCloseTo(1.7, 2);
});

test("the overlay shows coarse cells, and force-fine removes them", async ({ lab }) => {
  const countGreenPixels = async () =>
    (await lab.capturePixels()).filter(
      (value, k, all) => k % 4 === 1 && value > all[k - 1] + 30 && value > all[k + 1] + 30,
    ).length;
  await lab.openDemo("room=liquid");
  await lab.toggleSwitch("Overlay");
  await expect.poll(countGreenPixels).toBeGreaterThan(10);
  await expect.poll(() => lab.getReadoutValue("Coarse cells")).toBeGreaterThan(0);
  await lab.toggleSwitch("Force fine");
  await expect(lab.getReadout("Coarse cells")).toHaveText("0");
  await expect.poll(countGreenPixels).toBe(0);
  await lab.toggleSwitch("Force fine");
  await expect.poll(() => lab.getReadoutValue("Coarse cells")).toBeGreaterThan(0);
});

test("unfreezing the importance refines the grid", async ({ lab }) => {
  const scene = `model: liquid
domain: {size: [0.8, 1.6, 0.8], cells: [8, 16, 8]}
time: {step: 1/60}
initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.8, 1.4, 0.8]}]}
adaptive: on
adaptivity: {band: 6, freeze_importance: true}
`;
  await lab.openDemo("room=liquid", scene);
  await lab.waitForSteps(20);
  await lab.pause();
  await lab.expectStopped();
  const frozenCount = await lab.getReadoutValue("Coarse cells");
  await lab.clickButton("Play");
  await lab.toggleSwitch("Freeze importance");
  await expect.poll(() => lab.getReadoutValue("Coarse cells")).toBeLessThan(frozenCount);
});

test.describe("on a phone", () => {
  test.use(PHONE);

  test("a pinch zooms the camera in", async ({ lab, page, context }) => {
    await lab.openDemo("room=liquid", LIQUID_SCENE);
    const session = await context.newCDPSession(page);
    for (const [type, halfDistance] of [
      ["touchStart", 0.2],
      ["touchMove", 0.4],
    ]) {
      const touchPoints = [
        { id: 0, ...(await lab.toPagePoint([0.5 - halfDistance, 0.1])) },
        { id: 1, ...(await lab.toPagePoint([0.5 + halfDistance, 0.1])) },
      ];
      await session.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await expect.poll(async () => (await getCameraPosition(lab))[2]).toBeCloseTo(0.3 + 1.7 / 2, 2);
  });
});
