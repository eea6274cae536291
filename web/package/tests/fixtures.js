// An empty page with the globals `runnel` (the package), `backend` and `spy` (which observes calls
// of a method). Any console error or warning fails the test.
import { test as base, expect } from "@playwright/test";

export { expect };

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  backend: ({}, use, { project }) => use(project.name === "webgpu" ? "gpu" : "cpu"),
  page: async ({ page, backend }, use) => {
    const consoleErrors = [];
    page.on("pageerror", (error) => consoleErrors.push(error.message));
    page.on("console", (message) => {
      const isExpected = /No available adapters|GPU stall due to ReadPixels/.test(message.text());
      if (["error", "warning"].includes(message.type()) && !isExpected)
        consoleErrors.push(message.text());
    });
    await page.goto("package/");
    await page.evaluate(async (backend) => {
      const spy = ({ prototype }, name, onResult) => {
        const method = prototype[name];
        prototype[name] = function (...args) {
          const result = method.apply(this, args);
          onResult(result, this);
          return result;
        };
      };
      Object.assign(window, { backend, spy, runnel: await import("./index.js") });
    }, backend);
    await use(page);
    expect(consoleErrors).toEqual([]);
  },
});
