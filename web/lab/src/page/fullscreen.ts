// Full-screen mode: CSS expands the player to the window, and the Fullscreen API, where it is
// permitted, expands the window to the screen.
import { getElement } from "../ui/dom.js";

const player = getElement("player");

function setFullWindow(isFullscreen: boolean): void {
  player.classList.toggle("fullscreen", isFullscreen);
  getElement("fullscreen").ariaPressed = String(isFullscreen);
  for (const element of document.querySelectorAll<HTMLElement>("header, aside"))
    element.inert = isFullscreen;
}

export function toggleFullscreen(): void {
  const isFullscreen = !player.classList.contains("fullscreen");
  setFullWindow(isFullscreen);
  if (document.fullscreenElement) void document.exitFullscreen();
  else if (isFullscreen && document.fullscreenEnabled)
    player.requestFullscreen().catch(() => undefined);
}

export function bindFullscreenControls(): void {
  getElement("fullscreen").onclick = toggleFullscreen;
  document.onfullscreenchange = () => {
    setFullWindow(document.fullscreenElement === player);
  };
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && player.classList.contains("fullscreen")) toggleFullscreen();
  });
}
