// A page object for the lab. Any console error or warning fails the test.
import fs from "node:fs";
import zlib from "node:zlib";
import { test as base, expect } from "@playwright/test";

export { expect };

export const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

export const createFragment = (text, parameter = "scene") =>
  `#${parameter}=${zlib.deflateSync(text).toString("base64url")}`;

class LabPage {
  constructor(page, backend) {
    this.page = page;
    this.backend = backend;
    this.view = page.locator("#view");
  }

  /** The CPU project passes no `backend` parameter, which tests the automatic fallback. */
  buildUrl(query, scene) {
    return `?${query}${this.backend === "gpu" ? "&backend=gpu" : ""}${scene ? createFragment(scene) : ""}`;
  }

  async goto(query, scene) {
    await this.page.goto("about:blank");
    await this.page.goto(this.buildUrl(query, scene));
  }

  /** Navigates through the history API, so the page keeps its compiled kernels. */
  async navigateInPage(query, scene) {
    if (this.page.url() === "about:blank") return this.openDemo(query, scene);
    await this.page.evaluate(
      async (url) => {
        const oldCanvas = document.querySelector("canvas");
        history.pushState(null, "", url);
        dispatchEvent(new PopStateEvent("popstate"));
        while (oldCanvas.isConnected) await new Promise(requestAnimationFrame);
      },
      this.buildUrl(query, scene),
    );
    await this.waitUntilReady();
  }

  async setPlaying(isPlaying) {
    const button = this.page.getByRole("button", {
      name: isPlaying ? "Play" : "Pause",
      exact: true,
    });
    if (await button.count()) await button.click();
  }

  async openDemo(query, scene) {
    await this.goto(query, scene);
    await this.waitUntilReady();
  }

  async waitUntilReady() {
    await expect(this.page.locator("#view-container")).toHaveAttribute("aria-busy", "false", {
      timeout: 240_000,
    });
    await expect(this.page.locator("#overlay")).toBeHidden();
  }

  clickButton(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  selectOption(name) {
    return this.page.getByRole("radio", { name, exact: true }).click();
  }

  toggleSwitch(name) {
    return this.page.getByRole("switch", { name, exact: true }).click();
  }

  setSlider(name, step) {
    return this.page.getByRole("slider", { name, exact: true }).fill(String(step));
  }

  async pause() {
    await this.clickButton("Pause");
    await expect(this.page.locator("#actual-rate")).toHaveText("paused");
  }

  async getStepCount() {
    return Number(await this.page.locator("#time").getAttribute("data-steps"));
  }

  async waitForSteps(steps) {
    const targetSteps = (await this.getStepCount()) + steps;
    await expect
      .poll(() => this.getStepCount(), { intervals: [50], timeout: 120_000 })
      .toBeGreaterThanOrEqual(targetSteps);
  }

  async expectStopped() {
    const waitForFrames = () =>
      this.page.evaluate(async () => {
        for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame);
      });
    await waitForFrames();
    const previous = await this.getStepCount();
    await waitForFrames();
    expect(await this.getStepCount()).toBe(previous);
  }

  getReadout(name) {
    return this.page.locator(`dt:text-is("${name}") + dd`);
  }

  async getReadoutValue(name) {
    return parseFloat((await this.getReadout(name).textContent()).replaceAll(",", ""));
  }

  getSceneText() {
    return this.page.locator("#source").inputValue();
  }

  /** Converts fractions of the view, measured from its top left, to page coordinates. */
  async toPagePoint([x, y]) {
    const box = await this.view.boundingBox();
    return { x: box.x + x * box.width, y: box.y + y * box.height };
  }

  /** `whileHeld` runs before the mouse button is released. */
  async drag([first, ...rest], whileHeld) {
    const start = await this.toPagePoint(first);
    await this.page.mouse.move(start.x, start.y);
    await this.page.mouse.down();
    for (const position of rest) {
      const { x, y } = await this.toPagePoint(position);
      await this.page.mouse.move(x, y, { steps: 6 });
    }
    await whileHeld?.();
    await this.page.mouse.up();
  }

  /** Returns a screenshot of the view, downsampled to 48 by 32 RGBA pixels. */
  async capturePixels() {
    const screenshot = await this.page.screenshot({ clip: await this.view.boundingBox() });
    return this.page.evaluate(async (bytes) => {
      const image = await createImageBitmap(
        new Blob([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))]),
        { resizeWidth: 48, resizeHeight: 32, resizeQuality: "high" },
      );
      const context = new OffscreenCanvas(48, 32).getContext("2d");
      context.drawImage(image, 0, 0);
      return [...context.getImageData(0, 0, 48, 32).data];
    }, screenshot.toString("base64"));
  }

  async getColour([x, y]) {
    const start = 4 * (48 * Math.floor(32 * y) + Math.floor(48 * x));
    const [red, green, blue] = (await this.capturePixels()).slice(start);
    return { red, green, blue };
  }

  /** Counts the channels that differ from `previous` by more than 20. */
  async countChangedChannels(previous) {
    return (await this.capturePixels()).filter(
      (value, index) => Math.abs(value - previous[index]) > 20,
    ).length;
  }

  async downloadFile(button) {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.clickButton(button),
    ]);
    return { name: download.suggestedFilename(), bytes: fs.readFileSync(await download.path()) };
  }
}

export const test = base.extend({
  viewport: [{ width: 960, height: 600 }, { option: true }],
  serviceWorkers: ["block", { option: true }],
  lab: async ({ page }, use, { project }) => {
    const consoleErrors = [];
    page.on("pageerror", (error) => consoleErrors.push(error.message));
    page.on("console", (message) => {
      const isExpected = /No available adapters|Service Worker registration blocked/.test(
        message.text(),
      );
      if (["error", "warning"].includes(message.type()) && !isExpected)
        consoleErrors.push(`${message.text()} ${message.location().url}`);
    });
    await use(new LabPage(page, project.name === "webgpu" ? "gpu" : "cpu"));
    expect(consoleErrors).toEqual([]);
  },
});

/** Software WebGPU is slow, so tests that do not depend on the back end skip it. */
export function skipOnWebGpu() {
  test.skip(
    ({ launchOptions }) => launchOptions.args.includes("--enable-unsafe-webgpu"),
    "runs without WebGPU",
  );
}
