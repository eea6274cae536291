// Builds the engine with Emscripten, and the npm package in package/dist.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as esbuild from "esbuild";
import { generateBindings } from "./bindings.mjs";
import { writeShaderBundles } from "./shaders.mjs";
import { splitEngine } from "./split.mjs";
import { analyzeLink } from "./link-map.mjs";

const ROOT_DIRECTORY = path.join(import.meta.dirname, "../..");
const PACKAGE_DIRECTORY = `${ROOT_DIRECTORY}/web/package`;
const DIST_DIRECTORY = `${PACKAGE_DIRECTORY}/dist`;
const ENGINE_DIRECTORY = `${ROOT_DIRECTORY}/build/web-engine`;
const MODULE_DIRECTORY = `${ENGINE_DIRECTORY}/modules`;
const EMSCRIPTEN_BIN = `${ROOT_DIRECTORY}/.deps/emscripten/bin`;

// The Emscripten that scripts/setup.sh installed takes precedence over the system's.
const EMSCRIPTEN_PREFIX = fs.existsSync(EMSCRIPTEN_BIN) ? `${EMSCRIPTEN_BIN}/` : "";

const searchPath = [`${ROOT_DIRECTORY}/web/node_modules/.bin`, process.env.PATH, EMSCRIPTEN_BIN];
const env = { ...process.env, PATH: searchPath.join(path.delimiter) };

// Emscripten starts Python for each source file, and the one on PATH may be a slow wrapper.
if (fs.existsSync(`${EMSCRIPTEN_BIN}/python3`)) env.EMSDK_PYTHON ??= `${EMSCRIPTEN_BIN}/python3`;

function runCommand(program, ...args) {
  execFileSync(program, args, { env, stdio: "inherit" });
}

function captureOutput(program, args, input) {
  return execFileSync(program, args, { env, input, encoding: "utf8", maxBuffer: Infinity });
}

/** Returns a function that runs the tools in the directory that Emscripten has as `setting`. */
function createToolRunner(setting, subdirectory = "") {
  const directory = path.join(
    captureOutput(`${EMSCRIPTEN_PREFIX}em-config`, [setting]).trim(),
    subdirectory,
  );
  return (program, ...args) => captureOutput(`${directory}/${program}`, args);
}

/** Returns the text of each file with `extension` under `directory`, by name without it. */
function readTextFiles(directory, extension) {
  const files = fs.globSync(`**/*${extension}`, { cwd: directory }).sort();
  return Object.fromEntries(
    files.map((file) => [
      file.slice(0, -extension.length),
      fs.readFileSync(`${directory}/${file}`, "utf8"),
    ]),
  );
}

function writeBindings() {
  const options = ["-xc", "-", "-fsyntax-only", `-I${ROOT_DIRECTORY}/include`];
  const runCompiler = (source, ...clangOptions) =>
    captureOutput(
      `${EMSCRIPTEN_PREFIX}emcc`,
      [...options, ...clangOptions.flatMap((option) => ["-Xclang", option])],
      source,
    );
  fs.writeFileSync(`${PACKAGE_DIRECTORY}/src/bindings.ts`, generateBindings(runCompiler));
}

// The module exports only the C functions that the package calls, so the linker drops the rest.
function writeExportList(file) {
  const sources = readTextFiles(`${PACKAGE_DIRECTORY}/src`, ".ts");
  delete sources.bindings;
  const calledNames = Object.values(sources)
    .join()
    .match(/(?<=")rn_\w+(?=")/g);
  const names = [...new Set(["malloc", "free", ...calledNames])].sort();
  const list = names.map((name) => `_${name}\n`).join("");
  if (!fs.existsSync(file) || fs.readFileSync(file, "utf8") !== list) fs.writeFileSync(file, list);
}

function buildEngine() {
  const exportList = `${ENGINE_DIRECTORY}/exports.txt`;
  fs.mkdirSync(ENGINE_DIRECTORY, { recursive: true });
  writeExportList(exportList);
  runCommand(
    ...[`${EMSCRIPTEN_PREFIX}emcmake`, "cmake", "-S", ROOT_DIRECTORY, "-B", ENGINE_DIRECTORY],
    ...["-G", "Unix Makefiles", "--log-level=WARNING", "-DRUNNEL_TOOLS=OFF"],
    "-DRUNNEL_TESTS=ON", // tests/web/test_kernels.sh links its programs with these objects
    `-DRUNNEL_WERROR=${process.env.CI ? "ON" : "OFF"}`,
    `-DRUNNEL_WEB_EXPORTS=${exportList}`,
  );
  const jobCount = process.env.JOBS ?? "2";
  runCommand(
    "cmake",
    "--build",
    ENGINE_DIRECTORY,
    "--target",
    "runnel_web",
    "--parallel",
    jobCount,
  );
}

// Splitting takes far longer than bundling, so it is skipped if its inputs are unchanged.
function buildModules(linkMap) {
  const getModifiedTime = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = [
    `${ENGINE_DIRECTORY}/runnel.wasm`,
    ...fs.globSync(`${import.meta.dirname}/{split,link-map,tune-kernels}.mjs`),
  ];
  if (inputs.every((file) => getModifiedTime(file) < getModifiedTime(MODULE_DIRECTORY))) return;
  const temporaryDirectory = `${MODULE_DIRECTORY}.tmp`;
  for (const directory of [MODULE_DIRECTORY, temporaryDirectory])
    fs.rmSync(directory, { recursive: true, force: true });
  fs.mkdirSync(temporaryDirectory);
  splitEngine(
    createToolRunner("BINARYEN_ROOT", "bin"),
    linkMap,
    ENGINE_DIRECTORY,
    temporaryDirectory,
  );
  fs.renameSync(temporaryDirectory, MODULE_DIRECTORY);
}

async function buildPackage(linkMap) {
  fs.rmSync(DIST_DIRECTORY, { recursive: true, force: true });
  await esbuild.build({
    entryPoints: ["index", "element"].map((name) => `${PACKAGE_DIRECTORY}/src/${name}.ts`),
    outdir: DIST_DIRECTORY,
    bundle: true,
    splitting: true,
    chunkNames: "engine",
    minify: true,
    format: "esm",
    target: "es2022", // lowers `using`, which not every browser has
    define: { BUILT_IN_SCENES: JSON.stringify(readTextFiles(`${ROOT_DIRECTORY}/scenes`, ".yaml")) },
  });
  runCommand("tsc", "-p", PACKAGE_DIRECTORY, "--emitDeclarationOnly");
  fs.cpSync(MODULE_DIRECTORY, DIST_DIRECTORY, { recursive: true });
  writeShaderBundles(linkMap, ENGINE_DIRECTORY, DIST_DIRECTORY);
  fs.copyFileSync(
    `${ENGINE_DIRECTORY}/libyaml-licence.txt`,
    `${DIST_DIRECTORY}/libyaml-licence.txt`,
  );
  fs.copyFileSync(`${ROOT_DIRECTORY}/docs/javascript.md`, `${PACKAGE_DIRECTORY}/README.md`);
  fs.copyFileSync(`${ROOT_DIRECTORY}/LICENSE`, `${PACKAGE_DIRECTORY}/LICENSE`);
}

writeBindings();
buildEngine();
const linkMap = analyzeLink(createToolRunner("LLVM_ROOT"), ENGINE_DIRECTORY);
buildModules(linkMap);
await buildPackage(linkMap);
