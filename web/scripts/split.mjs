// Splits runnel.wasm into a core and the modules that a page loads on demand: each model's host
// code with its constants, and its CPU kernels. web/package/src/loader.ts loads them.
import fs from "node:fs";
import { getKernelBundle } from "./link-map.mjs";
import { tuneKernelText } from "./tune-kernels.mjs";

// Every browser that supports SIMD supports the others.
const FEATURE_FLAGS =
  "simd sign-ext mutable-globals bulk-memory multivalue nontrapping-float-to-int"
    .split(" ")
    .map((name) => `--enable-${name}`);

// Asyncify assumes that any indirect call may suspend, and instruments all its transitive callers.
// With `never_wait`, nothing suspends in these object files, or in these functions of the others.
const NON_SUSPENDING_OBJECTS =
  /\.a\(|kernel_c_4|runnel_(core|geometry|grid|solvers|render|scene|browser)\.dir|storage\.c/;
const NON_SUSPENDING_FUNCTIONS = [
  "rn_launch",
  "rn_write_words",
  "rn_switch_phase",
  "rn_plan_model",
  "rn_release_model",
];

const DATA_SECTION_ID = 11;
const [I32_CONST, END] = [0x41, 0x0b];

// A fixed width makes the encoding the same for signed and unsigned values below 2^31.
const encodeLeb128 = (value) =>
  [0, 7, 14, 21].map((shift) => ((value >> shift) & 127) | 128).concat(value >> 28);

/** Zeroes the constants of `owner` in `engine`, and returns a data section that holds them. */
function extractConstants(engine, constants, owner) {
  const runs = []; // of adjacent constants, with their alignment padding
  for (const [index, constant] of constants.entries()) {
    if (constant.owner !== owner) continue;
    if (constants[index - 1]?.owner !== owner) runs.push({ ...constant });
    runs.at(-1).size = constant.address + constant.size - runs.at(-1).address;
  }
  const segments = runs.flatMap(({ address, fileOffset, size }) => {
    const bytes = [...engine.subarray(fileOffset, fileOffset + size)];
    engine.fill(0, fileOffset, fileOffset + size);
    return [0, I32_CONST, ...encodeLeb128(address), END, ...encodeLeb128(size), ...bytes];
  });
  const content = [...encodeLeb128(runs.length), ...segments];
  return Uint8Array.from([DATA_SECTION_ID, ...encodeLeb128(content.length), ...content]);
}

/** Zeroes the descriptions of the scene keys, which the package never reads. */
function eraseKeyHelp(engine, constants) {
  const sources = fs
    .globSync(`${import.meta.dirname}/../../src/**/*key*.[ch]`)
    .map((file) => fs.readFileSync(file, "utf8"));
  const texts = new Set(sources.join().match(/(?<=\.help = ")[^"]+/g));
  for (const { fileOffset, size } of constants)
    if (texts.has(engine.toString("utf8", fileOffset, fileOffset + size - 1)))
      engine.fill(0, fileOffset, fileOffset + size);
}

function getModuleName(chunk) {
  return chunk.object.includes("kernel_c_4") ? `${getKernelBundle(chunk)}-cpu` : chunk.owner;
}

export function splitEngine(
  runBinaryen,
  { functions, constants },
  engineDirectory,
  outputDirectory,
) {
  const core = `${outputDirectory}/runnel.wasm`;
  const runTool = (program, ...args) => runBinaryen(program, ...FEATURE_FLAGS, "--quiet", ...args);
  const getModulePath = (name) => `${outputDirectory}/runnel-${name}.wasm`;
  const writeNameList = (names) => {
    fs.writeFileSync(`${engineDirectory}/names.txt`, names.join());
    return `@${engineDirectory}/names.txt`;
  };

  const engine = fs.readFileSync(`${engineDirectory}/runnel.wasm`);
  eraseKeyHelp(engine, constants);
  const owners = new Set(constants.flatMap(({ owner }) => owner ?? []));
  const dataSections = Array.from(owners, (owner) => [
    owner,
    extractConstants(engine, constants, owner),
  ]);
  fs.writeFileSync(core, engine);

  const nonSuspending = functions.filter(
    ({ object, name }) =>
      NON_SUSPENDING_OBJECTS.test(object) || NON_SUSPENDING_FUNCTIONS.includes(name),
  );
  runTool(
    ...["wasm-opt", core, "-o", core, "--debuginfo", "--optimize-level=2", "--shrink-level=2"],
    ...["--asyncify", "--pass-arg=asyncify-imports@host.wait"],
    `--pass-arg=asyncify-removelist@${writeNameList(nonSuspending.map(({ name }) => name))}`,
  );

  for (const [module, members] of Map.groupBy(functions, getModuleName)) {
    if (!module) continue;
    runTool(
      ...["wasm-split", core, "-o1", core, "-o2", getModulePath(module), "--debuginfo"],
      `--split-funcs=${members.map(({ name }) => name).join()}`,
      `--export-prefix=${module}`,
      `--placeholder-namespace=${module}`,
    );
  }

  // Optimising earlier would inline and merge functions across the modules' boundaries. The second
  // round saves almost 1%.
  for (const file of fs.globSync(`${outputDirectory}/*.wasm`))
    runTool(
      ...[
        "wasm-opt",
        file,
        "-o",
        file,
        "-Oz",
        "-Oz",
        "--low-memory-unused",
        "--zero-filled-memory",
      ],
      ...["--strip-debug", "--strip-producers", "--strip-target-features"],
    );

  // This comes last, because the optimiser would undo it.
  for (const file of fs.globSync(getModulePath("*-cpu"))) {
    const textFile = `${engineDirectory}/kernels.wat`;
    fs.writeFileSync(textFile, tuneKernelText(runTool("wasm-dis", file)));
    runTool(
      "wasm-opt",
      textFile,
      "-o",
      file,
      "--generate-stack-ir",
      "--optimize-stack-ir",
      "--shrink-level=2",
    );
  }
  for (const [owner, section] of dataSections) fs.appendFileSync(getModulePath(owner), section);
}
