// Dynamic resolution scaling.
import { clamp } from "../ui/numbers.js";

const MAX_PIXEL_RATIO = 2,
  MAX_SIDE_PIXELS = 2560;
export const MAX_PIXEL_COUNT = 4 * 2 ** 20;
const MIN_BUDGET_FRACTION = 0.6; // of the initial budget; below it, slow motion looks better
const SAMPLE_COUNT = 12;

/**
 * Returns the canvas size for a box of `width` by `height` CSS pixels, with the same aspect ratio.
 */
export function computeCanvasSize(
  width: number,
  height: number,
  pixelRatio: number,
  pixelCount: number,
): [number, number] {
  const scale = Math.min(
    pixelRatio,
    MAX_PIXEL_RATIO,
    MAX_SIDE_PIXELS / Math.max(width, height),
    Math.sqrt(Math.min(pixelCount, MAX_PIXEL_COUNT) / (width * height)),
  );
  return [
    Math.max(Math.floor(width * scale + 1e-6), 1),
    Math.max(Math.floor(height * scale + 1e-6), 1),
  ];
}

/** Estimates the pixel count that can be drawn within `budgetMs`, with hysteresis. */
export class PixelBudget {
  pixelCount: number;
  readonly #minPixelCount: number;
  readonly #budgetMs: number;
  #samplesMs: number[] = [];

  constructor(pixelCount: number, budgetMs: number) {
    this.pixelCount = pixelCount;
    this.#minPixelCount = MIN_BUDGET_FRACTION * pixelCount;
    this.#budgetMs = budgetMs;
  }

  update(drawnPixelCount: number, elapsedMs: number): void {
    this.#samplesMs.push(elapsedMs);
    if (this.#samplesMs.length < SAMPLE_COUNT) return;
    // Use the lower quartile, because contention can only increase the time.
    const typicalMs =
      this.#samplesMs.splice(0).sort((a, b) => a - b)[SAMPLE_COUNT / 4] ?? elapsedMs;
    const scale = this.#budgetMs / typicalMs;
    if (scale < 0.8 || scale > 1.3)
      this.pixelCount = clamp(
        drawnPixelCount * clamp(scale, 0.3, 2),
        this.#minPixelCount,
        MAX_PIXEL_COUNT,
      );
  }
}
