// Messages over the view: a modal overlay and a transient toast.
import { getElement } from "../ui/dom.js";

interface OverlayAction {
  label: string;
  onClick: () => void;
}

const TOAST_BASE_MS = 3000,
  TOAST_MS_PER_CHARACTER = 50;
let toastTimer = 0;

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function showToast(message: string): void {
  getElement("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(
    () => {
      getElement("toast").textContent = "";
    },
    TOAST_BASE_MS + TOAST_MS_PER_CHARACTER * message.length,
  );
}

export function showOverlay(message: string, action?: OverlayAction): void {
  getElement("overlay").hidden = false;
  getElement("overlay-message").textContent = message;
  getElement("progress").hidden = true;
  const button = getElement("overlay-action");
  button.hidden = !action;
  button.textContent = action?.label ?? "";
  button.onclick = action?.onClick ?? null;
}

export function showProgress(message: string, fraction: number): void {
  if (getElement("overlay").hidden || getElement("progress").hidden) showOverlay(message);
  getElement("progress").hidden = false;
  getElement("progress").setAttribute("value", String(fraction));
}

export function hideOverlay(): void {
  getElement("overlay").hidden = true;
}
