// Bundles the lab and the built package into a static site in build/web.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as esbuild from "esbuild";

const labDirectory = import.meta.dirname;
const siteDirectory = path.join(labDirectory, "../../build/web");
const modulesDirectory = path.join(labDirectory, "../node_modules");
const sharedOptions = {
  absWorkingDir: labDirectory,
  outdir: siteDirectory,
  bundle: true,
  minify: true,
  target: "es2022",
};

const LICENCES = {
  Runnel: path.join(labDirectory, "../../LICENSE"),
  libyaml: path.join(labDirectory, "../package/dist/libyaml-licence.txt"),
  yaml: path.join(modulesDirectory, "yaml/LICENSE"),
  Inter: path.join(modulesDirectory, "@fontsource-variable/inter/LICENSE"),
  "STIX Two Text": path.join(modulesDirectory, "@fontsource/stix-two-text/LICENSE"),
};

fs.rmSync(siteDirectory, { recursive: true, force: true });
await esbuild.build({
  ...sharedOptions,
  entryPoints: [
    { in: "src/main.ts", out: "lab" },
    { in: "styles/lab.css", out: "lab" },
  ],
  format: "esm",
  external: ["node:*"],
  loader: { ".yaml": "text", ".woff2": "file" },
  assetNames: "[name]",
});
const packageDirectory = path.join(labDirectory, "../package/dist");
// The icon is inlined because browsers fetch it again on every URL change, even offline.
const iconUrl = `data:image/svg+xml;base64,${fs.readFileSync(path.join(labDirectory, "icon.svg"), "base64")}`;
const html = fs.readFileSync(path.join(labDirectory, "index.html"), "utf8");
fs.writeFileSync(path.join(siteDirectory, "index.html"), html.replaceAll("icon.svg", iconUrl));
for (const name of fs.readdirSync(packageDirectory).filter((name) => name.startsWith("runnel")))
  fs.copyFileSync(path.join(packageDirectory, name), path.join(siteDirectory, name));
fs.writeFileSync(
  path.join(siteDirectory, "licences.txt"),
  Object.entries(LICENCES)
    .map(([name, file]) => `==== ${name} ====\n\n${fs.readFileSync(file, "utf8")}`)
    .join("\n"),
);

const fileNames = fs.readdirSync(siteDirectory).sort();
const hash = createHash("sha256");
for (const name of fileNames) hash.update(fs.readFileSync(path.join(siteDirectory, name)));
const cachedUrls = fileNames.map((name) => (name === "index.html" ? "./" : name));
await esbuild.build({
  ...sharedOptions,
  entryPoints: ["worker/offline.ts"],
  define: { SITE: JSON.stringify({ files: cachedUrls, version: hash.digest("hex").slice(0, 16) }) },
});
