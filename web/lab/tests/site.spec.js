// Tests of static hosting, offline use and accessibility.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { PHONE, expect, skipOnWebGpu, test } from "./lab-page.js";

skipOnWebGpu();

const BUILD_DIRECTORY = path.join(import.meta.dirname, "../../../build");
const DEMO_TITLES = ["Undertow", "The equation", "Harbour", "Liquid"];

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("the site runs from a subdirectory, and reloads after its server stops", async ({
    lab,
    page,
  }) => {
    const contentTypes = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
    const server = http.createServer((request, response) => {
      const name =
        new URL(request.url, "http://localhost").pathname.replace("/some/directory/", "") ||
        "index.html";
      response.setHeader(
        "content-type",
        contentTypes[path.extname(name)] ?? "application/octet-stream",
      );
      response.end(fs.readFileSync(path.join(BUILD_DIRECTORY, "web", name)));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      await page.goto(`http://127.0.0.1:${server.address().port}/some/directory/?room=harbour`);
      await page.evaluate(() => navigator.serviceWorker.ready);
    } finally {
      server.close();
      server.closeAllConnections();
    }
    await page.getByRole("link", { name: "The equation" }).click();
    await lab.waitUntilReady();
    await page.reload();
    await lab.waitUntilReady();
    await expect(page).toHaveTitle(/The equation/);
    await lab.waitForSteps(5);
  });
});

test("once loaded, every demo starts without a network or a service worker", async ({
  lab,
  page,
  context,
}) => {
  await lab.openDemo("room=harbour");
  const expectedFiles = fs
    .readdirSync(path.join(BUILD_DIRECTORY, "web"))
    .filter((name) => /^runnel|woff2$/.test(name));
  const getFetchedFiles = () =>
    page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name.split("/").pop()),
    );
  await expect.poll(getFetchedFiles).toEqual(expect.arrayContaining(expectedFiles));
  await context.setOffline(true);
  for (const name of ["The equation", "Liquid"]) {
    await page.getByRole("link", { name }).click();
    await lab.waitUntilReady();
    await lab.waitForSteps(2);
  }
});

function findAccessibilityViolations() {
  const controls = document.querySelectorAll("a, button, input, textarea, [tabindex]");
  return [...controls]
    .filter((control) => control.checkVisibility())
    .flatMap((control) => {
      const { width, height, left, right } = control.getBoundingClientRect();
      const name =
        control.ariaLabel || control.labels?.[0]?.textContent || control.textContent.trim();
      const violations = [
        !name && "has no name",
        Math.min(width, height) < 43.99 && "is smaller than 44 pixels",
        (left < 0 || right > innerWidth) && "overflows the viewport",
      ];
      return violations
        .filter(Boolean)
        .map((violation) => `${name || control.outerHTML} ${violation}`);
    });
}

for (const [device, options] of Object.entries({
  "a small phone": { ...PHONE, viewport: { width: 340, height: 640 } },
  "a phone in landscape": { ...PHONE, viewport: { width: 667, height: 340 } },
  "a desktop": {},
})) {
  test.describe(() => {
    test.use({ ...options, contextOptions: { reducedMotion: "reduce" } });
    test(`on ${device} every control has an accessible name and a 44-pixel target`, async ({
      lab,
      page,
    }) => {
      await lab.openDemo("room=harbour");
      for (const name of DEMO_TITLES) {
        await page.getByRole("link", { name }).press("Enter");
        await lab.waitUntilReady();
        for (const tab of ["Scene", "Controls"]) {
          await page.getByRole("tab", { selected: true }).press("ArrowRight");
          await expect(page.getByRole("tabpanel", { name: tab })).toBeVisible();
          expect(await page.evaluate(findAccessibilityViolations)).toEqual([]);
          expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(
            page.viewportSize().width,
          );
        }
      }
    });
  });
}
