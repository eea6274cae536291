import { expect, test } from "../../package/tests/fixtures.js";

test("Rapier's bodies float, hang and sink in the page's pool", async ({ page, backend }) => {
  // A software GPU is too slow to let the crate settle.
  const frameCount = backend === "cpu" ? 240 : 6;
  await page.setViewportSize({ width: 800, height: 500 });
  await page.goto(`web/examples/rapier/index.html?backend=${backend}&frames=${frameCount}`);
  const output = page.locator("output");
  await expect(output).toContainText(`frame: ${frameCount} on the ${backend}`, {
    timeout: 240_000,
  });
  const text = await output.textContent();
  const getReading = (label) => Number(new RegExp(`${label}: (\\S+)`).exec(text)[1]);

  expect(getReading("maximum speed")).toBeLessThan(2.5);
  expect(getReading("buoy height")).toBeCloseTo(0.25, 1);
  if (backend === "gpu") {
    // In 0.1 s, the stone would fall 0.049 m without the water.
    expect(0.3 - getReading("stone height")).toBeGreaterThan(0.015);
    expect(0.3 - getReading("stone height")).toBeLessThan(0.035);
  } else {
    expect(getReading("stone height")).toBeCloseTo(0.1, 1);
    expect(Math.abs(getReading("crate draft") - 0.05 * 0.25)).toBeLessThan(0.03 * 0.25);
    expect(getReading("buoy force") / (1000 * 9.81 * 0.2 ** 3)).toBeCloseTo(1, 1);
  }

  // The water covers the middle of the picture.
  const screenshot = await page.screenshot({ path: test.info().outputPath("pool.png") });
  const [red, , blue] = await page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(base64)]));
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, -300, -300);
    return [...context.getImageData(0, 0, 1, 1).data];
  }, screenshot.toString("base64"));
  expect(blue - red).toBeGreaterThan(40);
});
