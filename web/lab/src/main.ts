// Binds the page's buttons and keys, and opens the scene that the URL selects.
import { preloadKernels } from "runnel-fluid";
import { Lab } from "./lab.js";
import { getRequestedBackend } from "./page/url.js";
import { bindFullscreenControls, toggleFullscreen } from "./page/fullscreen.js";
import { bindGestures } from "./page/gestures.js";
import { getErrorMessage, showToast } from "./page/messages.js";
import { copyLink, saveImage } from "./page/sharing.js";
import { getElement } from "./ui/dom.js";

async function hasHardwareGpu(): Promise<boolean> {
  if (getRequestedBackend() === "cpu" || !("gpu" in navigator)) return false;
  return (await navigator.gpu.requestAdapter())?.info.isFallbackAdapter === false;
}

function showError(error: unknown): void {
  showToast(getErrorMessage(error));
}

const lab = new Lab(await hasHardwareGpu());
const { controller } = lab;

getElement("restart").onclick = () => {
  controller.restart();
};
getElement("share").onclick = () => lab.selection && copyLink(lab.selection).catch(showError);
getElement("export").onclick = () =>
  lab.selection &&
  controller.runner &&
  saveImage(controller.runner, lab.selection).catch(showError);
bindFullscreenControls();
bindGestures(getElement("view"), () => controller.runner && lab.panels.activeTool);

document.addEventListener("keydown", (event) => {
  const isViewFocused = event.target === getElement("view") || event.target === document.body;
  const isTyping = (event.target as Element).matches("textarea, input:not([type])");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  if (event.key.toLowerCase() === "f" && !event.repeat) toggleFullscreen();
  if (event.key !== " " || !isViewFocused) return;
  event.preventDefault();
  if (!event.repeat) controller.loop.isPaused = !controller.loop.isPaused;
});

addEventListener("popstate", () => void lab.loadFromUrl());
const isServed = new URLSearchParams(location.search).has("view");
await lab.loadFromUrl();

// Preloads the other demos for offline use. A demo whose kernels failed to load reports that when
// it starts.
void Promise.allSettled([preloadKernels(), ...[...document.fonts].map((font) => font.load())]);

// Service workers need a secure context. Without one, the lab works offline until the page is
// closed.
if ("serviceWorker" in navigator && !isServed)
  navigator.serviceWorker.register("offline.js").catch(() => undefined);
