// The animation loop. At most one frame is in flight, and none is requested while the view is
// hidden, or paused and up to date.
import { createIcon, getElement } from "../ui/dom.js";

export class AnimationLoop {
  /** Set by the user; it persists across restarts and suspensions. */
  #isPaused = false;
  #isOnScreen = true;
  #isFrameRequested = false;
  #isFrameRunning = false;
  #requestId = 0;
  #lastTimestamp: number | undefined;
  readonly #reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  readonly #onFrame: (elapsedSeconds: number) => Promise<boolean>;

  /** `onFrame` receives 0 seconds while paused, and returns whether playback can continue. */
  constructor(onFrame: (elapsedSeconds: number) => Promise<boolean>) {
    this.#onFrame = onFrame;
    this.isPaused = this.#reducedMotion.matches;
    this.#reducedMotion.onchange = ({ matches }) => {
      this.isPaused ||= matches;
    };
    getElement("play").onclick = () => {
      this.isPaused = !this.isPaused;
    };
    document.addEventListener("visibilitychange", () => {
      this.#updateSchedule();
    });
    new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1)?.isIntersecting ?? true;
      this.#updateSchedule();
    }).observe(getElement("view-container"));
  }

  get prefersReducedMotion(): boolean {
    return this.#reducedMotion.matches;
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  set isPaused(isPaused: boolean) {
    this.#isPaused = isPaused;
    getElement("play").ariaLabel = isPaused ? "Play" : "Pause";
    getElement("play").title = `${isPaused ? "Play" : "Pause"} (Space)`;
    getElement("play").replaceChildren(createIcon(isPaused ? "play" : "pause"));
    this.requestFrame();
  }

  /** Requests one frame, even while paused. */
  requestFrame(): void {
    this.#isFrameRequested = true;
    this.#updateSchedule();
  }

  #updateSchedule(): void {
    if (this.#isFrameRunning) return;
    if (this.#isFrameRequested && this.#isOnScreen && !document.hidden) {
      this.#requestId ||= requestAnimationFrame((timestamp) => void this.#runFrame(timestamp));
    } else {
      cancelAnimationFrame(this.#requestId);
      this.#requestId = 0;
      this.#lastTimestamp = undefined;
    }
  }

  async #runFrame(timestamp: number): Promise<void> {
    const elapsedSeconds = this.#isPaused
      ? 0
      : Math.max(timestamp - (this.#lastTimestamp ?? timestamp - 1000 / 60), 1) / 1000;
    this.#requestId = 0;
    this.#lastTimestamp = timestamp;
    this.#isFrameRequested = false;
    this.#isFrameRunning = true;
    const canContinue = await this.#onFrame(elapsedSeconds);
    this.#isFrameRequested ||= canContinue && !this.#isPaused;
    this.#isFrameRunning = false;
    this.#updateSchedule();
  }
}
