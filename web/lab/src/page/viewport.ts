// The canvas. Its resolution follows a time budget during playback, and is higher while paused.
import type { Look, Simulation } from "runnel-fluid";
import { createElement, getElement } from "../ui/dom.js";
import { PixelBudget, computeCanvasSize } from "./resolution.js";

const REFINED_PIXEL_FACTOR = 16; // relative to the pixel count during playback

function createPixelBudget(sim: Simulation): PixelBudget {
  if (sim.backend === "gpu") return new PixelBudget(1024 * 576, 16); // includes the steps
  return sim.model === "liquid" ? new PixelBudget(480 * 270, 18) : new PixelBudget(720 * 405, 8);
}

export class Viewport {
  #canvas = createElement("canvas");
  #pixelBudget = new PixelBudget(0, 0);
  #cssSize = { width: 1, height: 1 };

  constructor(onResize: () => void) {
    new ResizeObserver(() => {
      this.#updateCssSize();
      onResize();
    }).observe(getElement("viewport"));
  }

  get aspectRatio(): number {
    return this.#cssSize.width / this.#cssSize.height;
  }

  #updateCssSize(): void {
    const { width, height } = getElement("viewport").getBoundingClientRect();
    this.#cssSize = { width: Math.max(width, 1), height: Math.max(height, 1) };
  }

  createCanvas(sim: Simulation, fillsContainer: boolean): void {
    const [width = 1, height = 1] = sim.plan.size;
    getElement("view-container").classList.toggle("fixed-aspect", !fillsContainer);
    getElement("view-container").style.setProperty("--aspect-ratio", String(width / height));
    this.#canvas = createElement("canvas"); // a canvas is bound to its first context type
    getElement("view").replaceChildren(this.#canvas);
    this.#pixelBudget = createPixelBudget(sim);
    this.#updateCssSize();
  }

  clear(): void {
    getElement("view").replaceChildren();
  }

  /** Resolves when the image and all earlier steps are complete. */
  async draw(sim: Simulation, look: Look, isRefined: boolean): Promise<void> {
    await sim.prepareDrawing(look);
    const pixelCount = this.#pixelBudget.pixelCount * (isRefined ? REFINED_PIXEL_FACTOR : 1);
    const [width, height] = computeCanvasSize(
      this.#cssSize.width,
      this.#cssSize.height,
      devicePixelRatio,
      pixelCount,
    );
    if (width !== this.#canvas.width || height !== this.#canvas.height)
      Object.assign(this.#canvas, { width, height });
    const startMs = performance.now();
    sim.draw(this.#canvas, look);
    await sim.waitForIdle();
    if (!isRefined) this.#pixelBudget.update(width * height, performance.now() - startMs);
  }
}
