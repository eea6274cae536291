// Steers the scene's first hull towards a target. The engine integrates its motion.
import type { Helm, Hull, Load, Shallow } from "runnel-fluid";
import { clearAnnotations, drawEllipseAnnotation } from "../../page/annotations.js";
import type { ViewPosition } from "../../page/gestures.js";
import { hasNonzeroMember } from "../../scene/values.js";
import { clamp } from "../../ui/numbers.js";
import { type Point, toDomainPoint } from "../common.js";
import type { DemoContext, Tool } from "../demo.js";

const MAX_THRUST = 3; // m/s²
const RUDDER_GAIN = 2.2; // rad/s² per radian of heading error, which is clamped to 1

/** A target astern gives reverse thrust during the turn, which also frees a grounded boat. */
function computeHelm(hull: Hull, [x, y]: Point): Omit<Helm, "draft"> | undefined {
  const dx = x - (hull.center[0] ?? 0),
    dy = y - (hull.center[1] ?? 0);
  const distanceInHulls = Math.hypot(dx, dy) / hull.length;
  const headingError = Math.atan2(dy, dx) - hull.heading;
  if (distanceInHulls < 0.4) return undefined;
  return {
    thrust: MAX_THRUST * Math.min(distanceInHulls, 1) * Math.cos(headingError),
    rudder: RUDDER_GAIN * clamp(Math.atan2(Math.sin(headingError), Math.cos(headingError)), -1, 1),
  };
}

export class BoatController {
  speed = NaN;
  readonly #context: DemoContext<Shallow>;
  /** False while the hull follows the scene's prescribed motion, until it is first steered. */
  #isFloating: boolean;
  #target: Point | undefined;
  #load: Load | undefined;
  #draft: number | undefined;

  constructor(context: DemoContext<Shallow>) {
    this.#context = context;
    this.#isFloating = !hasNonzeroMember(context.sim, "hulls.0", "velocity", "turn_rate");
  }

  createSailTool(): Tool {
    const setTarget = (position: ViewPosition): void => {
      this.#target = toDomainPoint(this.#context.sim, position);
      this.#isFloating = true;
      drawEllipseAnnotation(position, 0.015 / this.#context.aspectRatio, 0.015);
    };
    return {
      id: "sail",
      label: "Sail",
      icon: "harbour",
      hint: "Tap or drag where the boat should go.",
      onPress: setTarget,
      onMove: setTarget,
    };
  }

  async update(seconds: number): Promise<void> {
    const { sim } = this.#context;
    const hull = await sim.getHull(0);
    this.speed = Math.hypot(...hull.velocity);
    if (!this.#isFloating || seconds === 0) return;

    // The load lags one frame, so no frame waits for the readback. A failure also fails the step.
    sim.loads().then(
      ([load]) => (this.#load = load),
      () => undefined,
    );
    if (!this.#load) return;
    this.#draft ??= clamp(this.#load.level - hull.keel, 0.2 * hull.height, 0.8 * hull.height);
    const helm = this.#target && computeHelm(hull, this.#target);
    if (this.#target && !helm) {
      this.#target = undefined;
      clearAnnotations();
    }
    await sim.floatHull(0, this.#load, { ...helm, draft: this.#draft }, seconds);
  }
}
