// Chromium's WGSL compiler is stricter than wgpu's, above all in its uniformity analysis of
// barriers.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "./fixtures.js";

const ROOT_DIRECTORY = path.join(import.meta.dirname, "../../..");
const readText = (...segments) => fs.readFileSync(path.join(...segments), "utf8");

function assembleKernels() {
  const names = ["WORKGROUP_SIZE", "SHARED_WORDS"];
  for (let k = 0; k < 256; k++) names.push(`SPEC_${k}`);
  const files = fs.globSync(path.join(ROOT_DIRECTORY, "web/package/dist/runnel-*-gpu.txt"));
  const sources = files.flatMap((file) => {
    const [index, ...fragments] = readText(file).split("\f");
    return Object.entries(JSON.parse(index)).map(([name, indices]) => [
      name,
      indices.map((k) => fragments[k]).join(""),
    ]);
  });
  const { language, ...kernels } = Object.fromEntries(sources);
  const prelude =
    names.map((name) => `const ${name}: i32 = 2;\n`).join("") +
    readText(ROOT_DIRECTORY, "src/device/webgpu/workgroup_memory.wgsl") +
    language;
  return Object.entries(kernels).map(([name, code]) => [name, prelude + code]);
}

test("the browser accepts the WGSL of every kernel", async ({ page, backend }) => {
  test.skip(backend !== "gpu");
  const kernels = assembleKernels();
  const errors = await page.evaluate(async (kernels) => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const errors = [];
    for (const [name, code] of kernels) {
      device.pushErrorScope("validation");
      const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
      await device.popErrorScope();
      const lines = code.split("\n");
      const descriptions = messages.map(
        ({ message, lineNum }) => `\n  ${message}\n    ${lines[lineNum - 1]}`,
      );
      if (descriptions.length) errors.push(name + descriptions.join(""));
    }
    return errors;
  }, kernels);
  expect(kernels.length).toBeGreaterThan(100);
  if (errors.length) throw new Error(errors.join("\n"));
});
