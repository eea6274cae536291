// Tests of the scene editor, links and saved files.
import { randomBytes } from "node:crypto";
import { expect, createFragment, skipOnWebGpu, test } from "./lab-page.js";
import { SHALLOW_SCENE, FLOW_SCENE } from "./scenes.js";

skipOnWebGpu();

async function enterSceneText(page, text) {
  await page.getByRole("tab", { name: "Scene" }).click();
  await page.getByLabel("Scene, in YAML").fill(text);
}

test("the editor shows a validation error while the previous scene keeps running", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=equation", FLOW_SCENE);
  await enterSceneText(page, `${FLOW_SCENE}fluid: {densty: 2}\n`);
  await lab.clickButton("Run");
  await expect(page.locator("#validation")).toHaveText(
    'scene.yaml:9:9: unknown key "densty" in "fluid" (did you mean "density"?)',
  );
  await lab.clickButton("Go to error");
  await page.keyboard.type("density");
  await expect(page.locator("#validation")).toContainText("A flow scene of 16 × 16 cells");
  await lab.waitForSteps(5);
});

test("running a scene of another model switches to its demo", async ({ lab, page }) => {
  await lab.openDemo("room=equation", FLOW_SCENE);
  await enterSceneText(page, SHALLOW_SCENE);
  await page.keyboard.press("Control+Enter");
  await expect(page).toHaveTitle(/Harbour/);
  await expect(page.locator("#device")).toContainText("48 × 32");
});

test("a draft survives control changes and demo switches", async ({ lab, page }) => {
  await lab.openDemo("room=equation&case=pipe");
  await enterSceneText(page, "# half done");
  await lab.toggleSwitch("Force term");
  await page.getByRole("link", { name: "Harbour" }).click();
  await expect(page.getByLabel("Scene, in YAML")).toHaveValue(/model: shallow/);
  await page.getByRole("link", { name: "The equation" }).click();
  await expect(page.getByLabel("Scene, in YAML")).toHaveValue("# half done");
  await expect(page.getByRole("switch", { name: "Force term" })).not.toBeChecked();
  await lab.clickButton("Original");
  await expect(page.getByRole("switch", { name: "Force term" })).toBeChecked();
});

test("a control edits one value and preserves the rest of the text", async ({ lab }) => {
  const scene = `\uFEFF# mine\r\nmodel: flow\r\nseed: 0000000000001e10\r\ndomain: {size: [2, 1], cells: [16, 8]}\r\ntime: {step: 1/60}\r\nterms: null\r\nsolids:\r\nadvection: bfecc\r\nboundary:\r\n  x_min: {type: inflow, velocity: &wind [1, 0]}\r\n  x_max: open\r\nbody_force: *wind\r\n`;
  await lab.openDemo("room=equation", scene);
  await lab.setSlider("Inflow", 100);
  await lab.toggleSwitch("Buoyancy term");
  await lab.selectOption("Draw");
  await lab.drag([[0.5, 0.5]]);
  await expect.poll(() => lab.getSceneText()).toContain("circle");
  const text = await lab.getSceneText();
  for (const expected of [
    "# mine",
    "seed: 0000000000001e10",
    "step: 1/60",
    "[3, 0]",
    "body_force: [1, 0]",
    "buoyancy: false",
  ])
    expect(text).toContain(expected);
});

test("a link reproduces an edited scene pixel for pixel", async ({ lab, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.emulateMedia({ reducedMotion: "reduce" });
  await lab.openDemo("room=equation&case=step");
  await lab.setSlider("Inflow", 60);
  await lab.selectOption("Draw");
  await lab.drag([[0.5, 0.5]]);
  await expect.poll(() => lab.getSceneText()).toContain("circle");
  await lab.clickButton("Restart");
  await lab.waitUntilReady();
  const image = await lab.downloadFile("Save PNG"),
    scene = await lab.getSceneText();
  expect(image.name).toBe("step.png");
  expect(image.bytes.toString("latin1", 1, 4)).toBe("PNG");
  expect([image.bytes.readUInt32BE(16), image.bytes.readUInt32BE(20)]).toEqual([1920, 960]);

  await lab.clickButton("Copy link");
  await expect(page.locator("#toast")).toContainText("Link copied");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto("about:blank");
  await page.goto(link);
  await lab.waitUntilReady();
  expect((await lab.downloadFile("Save PNG")).bytes.equals(image.bytes)).toBe(true);
  await page.getByRole("tab", { name: "Scene" }).click();
  expect((await lab.downloadFile("Save YAML")).bytes.toString()).toBe(scene);
});

test("markup in a linked scene is displayed as text", async ({ lab, page }) => {
  const markup = "</textarea><b id=injected>bold</b>";
  await lab.openDemo(
    "room=equation",
    `${FLOW_SCENE}solids: [{name: "${markup}", shape: circle, center: [1, 0.5], radius: 0.2}]\n`,
  );
  await expect(page.locator("#demo-controls")).toContainText(markup);
  await expect(page.locator("#injected")).toHaveCount(0);

  await lab.goto("room=equation", `${FLOW_SCENE}"${markup}": 1\n`);
  await expect(page.locator("#overlay")).toContainText(markup);
  await expect(page.locator("#validation")).toContainText(markup);
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("an oversized or corrupt link is rejected", async ({ lab, page }) => {
  const padScene = (bytes) => `${FLOW_SCENE}#`.padEnd(bytes, "x");
  await lab.openDemo("room=equation", padScene(65536));
  for (const [fragment, expectedMessage] of [
    [createFragment(padScene(65537)), "at most 64 KiB"],
    [createFragment(padScene(50e6)), "at most 64 KiB"],
    [createFragment(randomBytes(100e3)), "at most 64 KiB"],
    [createFragment(FLOW_SCENE).slice(0, -20), "corrupt or truncated"],
    ["#scene=%%%", "corrupt or truncated"],
    [createFragment(Buffer.alloc(600e3), "files"), "at most 512 KiB"],
    [createFragment('[["a.csv", 9]]\n0,1', "files"), "corrupt or truncated"],
    [createFragment('[[0.5, 0.5, 4, "high"]]', "ground"), "corrupt or truncated"],
    [createFragment(FLOW_SCENE.replace("[16, 16]", "[8192, 8192]")), "the limit is"],
  ]) {
    await page.goto("about:blank");
    await page.goto(`?room=equation${fragment}`);
    await expect(page.locator("#overlay")).toContainText(expectedMessage);
  }
  await page.getByRole("tab", { name: "Controls" }).click();
  await lab.selectOption("Pipe");
  await lab.waitUntilReady();
});

test("a scene above the link size limit runs, and copying its link fails", async ({
  lab,
  page,
}) => {
  await lab.openDemo("room=equation", FLOW_SCENE);
  await enterSceneText(page, `${SHALLOW_SCENE}#`.padEnd(70_000, "x"));
  await lab.clickButton("Run");
  await expect(page).toHaveTitle(/Harbour/);
  await lab.clickButton("Copy link");
  await expect(page.locator("#toast")).toContainText("at most 64 KiB");
});

test("a diverged simulation shows its error and can be restarted", async ({ lab, page }) => {
  await lab.openDemo("room=harbour", `${SHALLOW_SCENE}time: {step: 0.1}\npointer: {strength: 9}\n`);
  await lab.drag([
    [0.2, 0.5],
    [0.7, 0.5],
    [0.2, 0.5],
  ]);
  await expect(page.locator("#overlay")).toContainText("The simulation stopped");
  await lab.clickButton("Start again");
  await lab.waitUntilReady();
  await lab.waitForSteps(2);
});
