// Tests of the lab when `runnel view` serves it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, skipOnWebGpu, test as base } from "./lab-page.js";
import { SHALLOW_SCENE } from "./scenes.js";

const ROOT_DIRECTORY = path.join(import.meta.dirname, "../../..");
const COMMAND = path.join(process.env.BUILD ?? path.join(ROOT_DIRECTORY, "build"), "runnel");
const getExamplePath = (name) => path.join(ROOT_DIRECTORY, "examples/files", name);

const test = base.extend({
  serveScene: async ({ lab, page }, use) => {
    const env = { ...process.env, RUNNEL_LAB: path.join(ROOT_DIRECTORY, "build/web") };
    let server;
    await use(async (scene) => {
      server = spawn(COMMAND, ["view", scene, "--no-open"], {
        env,
        stdio: ["ignore", "pipe", "ignore"],
      });
      const [url] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
      expect(String(url)).toMatch(/^http:/);
      await page.goto(String(url).trim());
      await lab.waitUntilReady();
    });
    expect(server.kill(), "the server is still running").toBe(true);
  },
});

skipOnWebGpu();
test.skip(!fs.existsSync(COMMAND) && !process.env.CI, "the command is not built");

test("a served scene loads its table, and a reload reads the edited file", async ({
  lab,
  page,
  serveScene,
}, info) => {
  const scene = info.outputPath("bay.yaml");
  const text = `${SHALLOW_SCENE}boundary: {x_min: {type: level, value: {table: "the tide.csv"}}}\n`;
  fs.writeFileSync(scene, text);
  fs.writeFileSync(info.outputPath("the tide.csv"), "time,level\n0,0\n1,0.5\n");
  await serveScene(scene);
  await expect(page).toHaveTitle(/Harbour/);
  await expect.poll(() => lab.getReadoutValue("Volume")).toBeGreaterThan(3200);
  fs.writeFileSync(scene, `${text}beds: 1\n`);
  await page.reload();
  await expect(page.locator("#validation")).toContainText('bay.yaml:7:1: unknown key "beds"');
});

test("a GeoTIFF sets the terrain and the grid, also through a link on another server", async ({
  lab,
  page,
  context,
  serveScene,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await serveScene(getExamplePath("flood.yaml"));
  await expect(page.locator("#device")).toContainText("120 × 80");
  await lab.clickButton("Copy link");
  await expect(page.locator("#toast")).toContainText("It starts this scene");
  const link = new URL(await page.evaluate(() => navigator.clipboard.readText()));
  await page.goto(link.search + link.hash); // on the static test server
  await lab.waitUntilReady();
  await expect(page.locator("#device")).toContainText("120 × 80");
  await lab.selectOption("Maximum");
  await expect.poll(() => lab.getReadoutValue("Volume")).toBeGreaterThan(100);
});

test("a mesh solid is rendered in a liquid scene", async ({ lab, serveScene }) => {
  await serveScene(getExamplePath("pour.yaml"));
  const pixels = await lab.capturePixels();
  const orangePixels = pixels.filter((red, k) => k % 4 === 0 && red > pixels[k + 2] + 60);
  expect(orangePixels.length).toBeGreaterThan(10);
});

test("an aerofoil file can be used twice, and changing its options requires runnel view", async ({
  lab,
  page,
  serveScene,
}, info) => {
  const formatAerofoil = (y, angle) =>
    `  - {shape: file, file: ${getExamplePath("naca2412.dat")}, angle_of_attack: ${angle}, position: [1, ${y}]}\n`;
  const text = `model: flow\ndomain: {size: [4, 4], cells: [96, 96]}\nboundary: {x_min: {type: inflow, velocity: [1, 0]}, x_max: open}\nsolids:\n${formatAerofoil(1, 15)}${formatAerofoil(3, -15)}`;
  fs.writeFileSync(info.outputPath("wings.yaml"), text);
  await serveScene(info.outputPath("wings.yaml"));
  await lab.waitForSteps(20);
  await expect(page.locator("figcaption")).toContainText("Lift −"); // the second aerofoil, nose down
  await page.getByRole("tab", { name: "Scene" }).click();
  await page.getByLabel("Scene, in YAML").fill(text.replace("-15", "-10"));
  await expect(page.locator("#validation")).toContainText("open it with runnel view");
});
