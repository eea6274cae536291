// Bundles the WGSL that kernelc generated: one file for each model and optional feature, and one
// that the models share.
import fs from "node:fs";
import path from "node:path";
import { getKernelBundle } from "./link-map.mjs";

const SOURCE_DIRECTORY = path.join(import.meta.dirname, "../../src");

/** Returns kernelc's output for each kernel file: its common WGSL and its entry points. */
function readKernelFiles(linkMap, engineDirectory) {
  return fs
    .globSync("**/*.kernel.c", { cwd: SOURCE_DIRECTORY })
    .sort()
    .map((file) => {
      const stem = file.replace(/\W/g, "_");
      const bundles = new Set(
        linkMap.functions.filter(({ object }) => object.includes(`/${stem}_`)).map(getKernelBundle),
      );
      for (const optional of ["audit", "bodies", "mesh"])
        if (bundles.size > 1) bundles.delete(optional);
      const [common, ...entries] = fs
        .readFileSync(`${engineDirectory}/generated/${stem}.h.wgsl`, "utf8")
        .split(/\/\/ Entry of (?=\w+\n)/);
      return {
        bundle: bundles.size === 1 ? [...bundles][0] : "shared",
        common,
        entries: entries.map((entry) => /^(\w+)\n(.*)/s.exec(entry).slice(1)),
      };
    });
}

function minifyWgsl(wgsl) {
  return wgsl
    .replace(/\/\/.*/g, "")
    .replace(/ *\n[ \n]*/g, "\n")
    .replace(/,[ \n]?\)/g, ")")
    .replace(/ ?([=:,;{}()*/]) ?/g, "$1")
    .replace(/(?<=\w) ([-+]) (?=\w)/g, "$1");
}

// A bundle is a JSON index followed by WGSL fragments, all separated by form feeds. The index lists
// each kernel's fragments, so a shared header is stored once. The prelude is indexed as "language".
export function writeShaderBundles(linkMap, engineDirectory, outputDirectory) {
  const filesByBundle = Object.groupBy(
    readKernelFiles(linkMap, engineDirectory),
    ({ bundle }) => bundle,
  );
  const prelude = fs.readFileSync(`${SOURCE_DIRECTORY}/device/webgpu/language.wgsl`, "utf8");
  for (const [bundle, files] of Object.entries(filesByBundle)) {
    const fragments = new Map();
    const addFragment = (text) => fragments.getOrInsert(text, fragments.size);
    const index = bundle === "shared" ? { language: [addFragment(minifyWgsl(prelude))] } : {};
    for (const { common, entries } of files)
      for (const [name] of entries) index[name] = minifyWgsl(common).split("\f").map(addFragment);
    // Entry points are similar, so they compress best when they are adjacent.
    for (const [name, entry] of files.flatMap(({ entries }) => entries))
      index[name].push(addFragment(minifyWgsl(entry)));
    fs.writeFileSync(
      `${outputDirectory}/runnel-${bundle}-gpu.txt`,
      [JSON.stringify(index), ...fragments.keys()].join("\f"),
    );
  }
}
