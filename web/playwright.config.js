// Every *.spec file runs twice in the system's Chromium: with a software WebGPU adapter, and
// without.
import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const executablePath =
  process.env.CHROMIUM ??
  execSync("command -v chromium || command -v chromium-browser || command -v google-chrome")
    .toString()
    .trim();

const WEBGPU_FLAGS = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  // The kernels need none of these safety transforms, which double SwiftShader's compile time.
  "--enable-dawn-features=disable_robustness,disable_workgroup_init,disable_polyfills_on_integer_div_and_mod",
];

const createProject = (name, args) => ({ name, use: { launchOptions: { executablePath, args } } });

export default defineConfig({
  testMatch: "*/tests/**/*.spec.{js,ts}",
  globalSetup: "./scripts/serve.mjs",
  workers: 1,
  timeout: 300_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  use: { baseURL: process.env.RUNNEL_TEST_URL },
  projects: [createProject("webgpu", WEBGPU_FLAGS), createProject("wasm", ["--disable-gpu"])],
});
