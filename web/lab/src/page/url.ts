// The URL selects the scene:
//
//   ?room=equation&case=tree   a demo and its variant; also ?quality=low&seed=0123456789abcdef
//   ?view                      the scene that `runnel view` serves
//   ?backend=cpu or gpu        overrides the automatic choice
//   #scene=...                 edited scene text; browsers do not send the fragment to the server
//   &files=... &ground=...     the scene's files and terrain edits
import type { Backend } from "runnel-fluid";
import { DEMOS, findDemo } from "../demos/index.js";
import type { TerrainEdit, Demo, Variant } from "../demos/demo.js";
import { encodeFragment, decodeFragment } from "../scene/link.js";
import { isSeed } from "../scene/seed.js";
import { type SceneSource, checkSource, fetchServedSource } from "../scene/source.js";
import { editSceneText, getSeed } from "../scene/text.js";
import { showToast } from "./messages.js";

export interface SceneSelection extends SceneSource {
  demo: Demo;
  /** The variant from which the scene was derived, if any. */
  variant?: Variant;
  /** The scene text before any edit. */
  originalText: string;
  terrainEdits?: TerrainEdit[];
  isServed?: boolean;
}

export function getRequestedBackend(): Backend | "auto" {
  const requested = new URLSearchParams(location.search).get("backend");
  return requested === "cpu" || requested === "gpu" ? requested : "auto";
}

function applySeed(text: string, seed: string | undefined): string {
  return seed && seed !== getSeed(text) ? editSceneText(text, { seed }) : text;
}

export function createSelection(demo: Demo, variant: Variant, seed?: string): SceneSelection {
  const name = `${demo.variantParameter === "case" ? variant.id : demo.id}.yaml`;
  return { demo, variant, name, originalText: variant.text, text: applySeed(variant.text, seed) };
}

function findByQueryParameter<T extends { id: string }>(
  items: T[],
  name: string,
  query: URLSearchParams,
): T | undefined {
  const match = items.find(({ id }) => id === query.get(name));
  if (query.has(name) && !match)
    showToast(
      `URL parameter "${name}" is "${query.get(name)}", expected one of ${items.map(({ id }) => id).join(", ")}.`,
    );
  return match;
}

/** Returns the variant that the query string selects, ignoring the edits in the fragment. */
export function parseBaseSelection(url: URL, hasGpu: boolean): SceneSelection {
  const query = url.searchParams;
  const demo = findByQueryParameter(DEMOS, "room", query) ?? DEMOS[0];
  const variant =
    findByQueryParameter(demo.variants, demo.variantParameter, query) ??
    demo.variants.find(({ id }) => id === demo.getDefaultVariant(hasGpu)) ??
    demo.variants[0];
  const seed = demo.hasSeedInUrl ? query.get("seed") : null;
  if (seed !== null && !isSeed(seed))
    showToast(
      `URL parameter "seed" is "${seed}", expected 16 hexadecimal digits. Using the default.`,
    );
  return createSelection(
    demo,
    variant,
    seed !== null && isSeed(seed) ? seed.toLowerCase() : undefined,
  );
}

/** Assigns the scene to a demo with its model. An invalid scene stays in its current demo. */
export async function assignDemo(
  selection: SceneSelection,
  requested: Demo | undefined,
): Promise<SceneSelection> {
  const demo = await checkSource(selection).then(
    (plan) => findDemo(plan, requested),
    () => selection.demo,
  );
  return demo === selection.demo ? selection : { ...selection, demo, variant: undefined };
}

export async function parseUrl(url: URL, hasGpu: boolean): Promise<SceneSelection> {
  let selection = parseBaseSelection(url, hasGpu);
  const query = url.searchParams,
    payload = await decodeFragment(url.hash.slice(1)),
    { text } = payload;
  if (query.has("view")) {
    const source = await fetchServedSource();
    selection = { ...source, demo: selection.demo, originalText: source.text, isServed: true };
  }
  if (text !== undefined && !selection.isServed && !query.has(selection.demo.variantParameter))
    selection = { demo: selection.demo, name: "scene.yaml", text, originalText: text };
  selection = { ...selection, ...payload };
  return selection.variant && text === undefined
    ? selection
    : assignDemo(selection, query.has("room") ? selection.demo : undefined);
}

/** Returns the URL without its fragment. */
export function buildBaseUrl({ demo, variant, text, isServed }: SceneSelection): URL {
  const url = new URL(location.pathname, location.href),
    query = url.searchParams;
  if (isServed) query.set("view", "");
  query.set("room", demo.id);
  if (variant) query.set(demo.variantParameter, variant.id);
  const seed = demo.hasSeedInUrl && variant ? getSeed(text) : undefined;
  if (seed) query.set("seed", seed);
  if (getRequestedBackend() !== "auto") query.set("backend", getRequestedBackend());
  return url;
}

/** Rejects if the scene exceeds the size limits of a link. */
export async function buildFullUrl(selection: SceneSelection): Promise<URL> {
  const url = buildBaseUrl(selection),
    { variant, text, files, terrainEdits, isServed } = selection;
  const seed = url.searchParams.get("seed") ?? undefined;
  const isUnmodified = variant && text === applySeed(variant.text, seed);
  url.hash = await encodeFragment({
    text: isUnmodified ? undefined : text,
    files: isServed ? undefined : files,
    terrainEdits,
  });
  return url;
}
