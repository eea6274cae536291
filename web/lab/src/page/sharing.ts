// Exports the scene as a link or a PNG image.
import { downloadBlob } from "../ui/dom.js";
import { type SceneSelection, buildFullUrl } from "./url.js";
import { showToast } from "./messages.js";
import { MAX_PIXEL_COUNT, computeCanvasSize } from "./resolution.js";
import type { SceneRunner } from "./scene-runner.js";

const EXPORT_LONG_SIDE_PIXELS = 1920;

export async function copyLink(selection: SceneSelection): Promise<void> {
  const url = await buildFullUrl({ ...selection, isServed: false }).catch(() =>
    buildFullUrl(selection),
  );
  url.searchParams.delete("backend");
  const needsServer = url.searchParams.has("view");
  // The token of `runnel view` grants access to the scene's files, so it is removed unless the link
  // needs that server.
  if (!needsServer) url.pathname = url.pathname.replace(/^\/[0-9a-f]{32}\/$/, "/");
  const confirmation = needsServer
    ? "Link copied. The scene's files are too large for it, so it works only while runnel view serves them."
    : "Link copied. It starts this scene, with your changes.";
  try {
    await navigator.clipboard.writeText(url.href);
    showToast(confirmation);
  } catch {
    prompt("Copy this link", url.href); // the clipboard needs a secure context
  }
}

export async function saveImage(runner: SceneRunner, { name }: SceneSelection): Promise<void> {
  const side = EXPORT_LONG_SIDE_PIXELS / Math.max(runner.aspectRatio, 1);
  const [width, height] = computeCanvasSize(side * runner.aspectRatio, side, 1, MAX_PIXEL_COUNT);
  const { pixels } = await runner.sim.render({ ...runner.session.getLook(), width, height });
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(new ImageData(pixels, width, height), 0, 0);
  downloadBlob(`${name.replace(/\.\w+$/, "")}.png`, await canvas.convertToBlob());
}
