// Limits the simulated time per frame. A slow machine takes fewer steps, never longer ones.
import { clamp } from "../ui/numbers.js";

const NOMINAL_FRAME_SECONDS = 1 / 60,
  MAX_FRAME_SECONDS = 2 * NOMINAL_FRAME_SECONDS;
const MAX_STEPS_PER_FRAME = 512;

/** Clamps the elapsed time, so that a slow frame or a suspension is not caught up. */
export function getFrameDuration(elapsedSeconds: number): number {
  // Snap to 60 Hz: timer jitter would otherwise give one frame no step and the next one two.
  return Math.abs(elapsedSeconds - NOMINAL_FRAME_SECONDS) < 0.1 * NOMINAL_FRAME_SECONDS
    ? NOMINAL_FRAME_SECONDS
    : clamp(elapsedSeconds, 0, MAX_FRAME_SECONDS);
}

/** Estimates the number of steps that fit in a frame's time budget. */
export class StepBudget {
  maxSteps = 2;

  update(stepCount: number, elapsedMs: number, budgetMs: number): void {
    if (stepCount > 0)
      this.maxSteps = clamp(
        Math.round((stepCount * budgetMs) / Math.max(elapsedMs, 0.1)),
        1,
        Math.min(2 * this.maxSteps, MAX_STEPS_PER_FRAME),
      );
  }
}
