import { expect, skipOnWebGpu, test } from "./lab-page.js";

skipOnWebGpu();

const getTermMagnitude = (page, term) => page.locator(".term", { hasText: term }).locator("small");
const getBarFraction = (page, term) =>
  page
    .locator(".term", { hasText: term })
    .locator(".bar")
    .evaluate((bar) => Number(bar.style.getPropertyValue("--fraction")));

test("each flow case evolves and has its own sliders", async ({ lab, page }) => {
  const cases = {
    Pipe: "Pressure at the inlet",
    Step: "Inflow",
    "Hot room": "Heater, above ambient",
    Tree: "Gust",
    Cylinder: "Inflow",
  };
  await lab.openDemo("room=equation");
  for (const [name, slider] of Object.entries(cases)) {
    await lab.selectOption(name);
    await lab.waitUntilReady();
    const initialPixels = await lab.capturePixels();
    await lab.setSlider(slider, 80);
    await expect.poll(() => lab.countChangedChannels(initialPixels)).toBeGreaterThan(30);
    await expect.poll(() => lab.getReadoutValue("Courant")).toBeGreaterThan(0);
    expect(await lab.getReadoutValue("Residual")).toBeLessThan(2e-3);
    await expect(page.locator("#toast")).toBeEmpty();
  }
});

test("the pipe converges to Poiseuille flow, where pressure balances viscosity", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=equation&case=pipe");
  await lab.setSlider("Viscosity", 100);
  await expect(page.locator(".slider output").first()).toHaveText("Glycerine1,100 mm²/s");
  const [pressureDrop, height, length, density, viscosity] = [1.5, 0.088, 0.176, 920, 1.1e-3];
  const meanSpeed = (pressureDrop * height ** 2) / (12 * density * viscosity * length);
  await expect.poll(() => getBarFraction(page, "Viscosity")).toBeGreaterThan(0.98);
  await expect
    .poll(() => lab.getReadoutValue("Reynolds"))
    .toBeCloseTo((meanSpeed * height) / viscosity, 2);
  expect(await getBarFraction(page, "Change")).toBeLessThan(0.02);
  await expect(getTermMagnitude(page, "Pressure")).toHaveText(/^9\.2\d mm\/s²$/); // pressureDrop / (density * length)
});

test("a term's switch disables it without a restart", async ({ lab, page }) => {
  await lab.openDemo("room=equation&case=hot-room");
  await lab.waitForSteps(60);
  for (const term of ["Convection", "Viscosity", "Buoyancy", "Pressure"]) {
    const before = await lab.getStepCount();
    await expect(getTermMagnitude(page, term)).not.toHaveText("0 m/s²");
    await lab.toggleSwitch(`${term} term`);
    await expect(getTermMagnitude(page, term)).toHaveText("0 m/s²");
    expect(await lab.getSceneText()).toContain(`${term.toLowerCase()}: false`);
    expect(await lab.getStepCount()).toBeGreaterThanOrEqual(before);
    await lab.toggleSwitch(`${term} term`);
  }
});

test("the cylinder reports its Reynolds number, drag and oscillating lift", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=equation&case=cylinder");
  await expect(lab.getReadout("Reynolds")).toHaveText("168"); // 60 mm/s × 14 mm / 5 mm²/s
  await lab.waitForSteps(240);
  for (const lift of [/Lift \d/, /Lift −\d/])
    await expect(page.locator("figcaption")).toContainText(lift);
  await expect(page.locator("figcaption")).toContainText(/Drag [34]\d(\.\d)? mN\/m/);
  await lab.setSlider("Viscosity", 0);
  await expect(lab.getReadout("Reynolds")).toHaveText("840");
});

test("drawn obstacles report forces and can be erased", async ({ lab, page }) => {
  const countSolids = async () =>
    (await lab.getSceneText()).match(/shape: (polygon|circle)/g)?.length ?? 0;
  await lab.openDemo("room=equation&case=pipe");
  await expect(page.locator(".chart")).toBeHidden();
  await lab.selectOption("Draw");
  await lab.drag([
    [0.3, 0.4],
    [0.5, 0.3],
    [0.5, 0.7],
    [0.3, 0.6],
    [0.33, 0.3],
  ]); // self-intersecting
  await expect(page.locator("figcaption")).toContainText(/Drag \d/);
  const inside = await lab.getColour([0.42, 0.5]);
  expect(Math.abs(inside.red - 128) + Math.abs(inside.green - 134)).toBeLessThan(12); // the grey of solids
  await lab.drag([
    [0.7, 0.2],
    [0.8, 0.4],
  ]);
  await lab.drag([[0.7, 0.8]]);
  await expect.poll(countSolids).toBe(3);

  await lab.selectOption("Erase");
  for (const position of [
    [0.42, 0.5],
    [0.75, 0.3],
    [0.7, 0.8],
  ])
    await lab.drag([position]);
  await expect.poll(countSolids).toBe(0);
  await expect(page.locator(".chart")).toBeHidden();
});

test("an obstacle that blocks the channel is rejected, and the flow continues", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=equation&case=cylinder");
  const before = await lab.getSceneText();
  await lab.selectOption("Draw");
  await lab.drag([
    [0.6, 0.001],
    [0.6, 1.01],
  ]);
  await expect(page.locator("#toast")).toContainText("sealed");
  await lab.waitForSteps(10);
  expect(await lab.getSceneText()).toBe(before);
});

test("a strong gust detaches the tree's leaves", async ({ lab }) => {
  const hasLeafColour = async () => {
    const { red, green, blue } = await lab.getColour([0.29, 0.48]);
    return green > blue + 40 && green > red + 25 && red > 70;
  };
  await lab.openDemo("room=equation&case=tree");
  await lab.selectOption("Pressure");
  await expect.poll(hasLeafColour).toBe(true);
  await lab.setSlider("Gust", 100);
  await expect.poll(hasLeafColour).toBe(false);
});
