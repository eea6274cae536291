import { expect, test } from "./fixtures.js";

test("a page fetches the code of dynamic bodies when it adds the first", async ({ page }) => {
  const fetchedFiles = [];
  page.on("request", (request) => fetchedFiles.push(request.url()));
  await page.evaluate(async () => {
    const domain = { size: [8, 8], cells: [16, 16] };
    const scene = { model: "shallow", domain, initial: { depth: 1 } };
    window.sim = await runnel.createSimulation(scene, { backend });
  });
  expect(fetchedFiles.filter((url) => url.includes("bodies"))).toEqual([]);
  const [hull, { position }] = await page.evaluate(async () => {
    await using sim = window.sim;
    const size = { length: 2, beam: 2, height: 1 };
    await sim.addHull({ shape: "box", center: [4, 4], keel: 3, density: 500, ...size });
    await sim.advance(0.3);
    await sim.setBody(0, { velocity: [1, 0] });
    return [await sim.getHull(0), await sim.bodies()];
  });
  expect(hull.velocity[0]).toBeCloseTo(1, 4);
  expect(position[2]).toBeCloseTo(hull.keel + 0.5, 4);
  expect(hull.keel).toBeLessThan(2.8);
});
