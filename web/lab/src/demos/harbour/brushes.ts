// Tools that push the water and place rocks.
import { RunnelError, type Shallow } from "runnel-fluid";
import type { ViewPosition } from "../../page/gestures.js";
import { getNumber } from "../../scene/values.js";
import { clamp } from "../../ui/numbers.js";
import { toDomainPoint, getShorterSide, roundLengths } from "../common.js";
import type { DemoContext, Tool } from "../demo.js";
import { findSolidAt, createAppendSolidChange } from "../solids.js";

const MAX_PUSH_SPEED = 2; // in wave speeds; also the default without pointer.strength
const DEFAULT_RADIUS = 1 / 8; // fraction of the shorter side, without pointer.radius
const ROCK_RADIUS = 0.5; // fraction of the brush radius

export class Brushes {
  radius: number;
  readonly radiusRange: [number, number];
  /** The approximate speed in m/s that a long stroke adds, independent of its radius. */
  readonly #pushSpeed: number;
  readonly #context: DemoContext<Shallow>;
  #pendingStrokes: [ViewPosition, ViewPosition][] = [];

  constructor(context: DemoContext<Shallow>) {
    this.#context = context;
    const { sim } = context;
    const radius = getNumber(sim, "pointer.radius") ?? DEFAULT_RADIUS * getShorterSide(sim),
      strength = getNumber(sim, "pointer.strength") ?? Infinity;
    // A dry scene has no wave speed, so use sqrt(g h) with the brush radius as h.
    const waveSpeed =
      sim.plan.numbers["wave speed"] || Math.sqrt((getNumber(sim, "gravity") ?? 0) * radius);
    this.radiusRange = [getShorterSide(sim) / 40, getShorterSide(sim) / 5];
    this.radius = clamp(radius, ...this.radiusRange);
    this.#pushSpeed = Math.min(strength * radius, MAX_PUSH_SPEED * waveSpeed);
  }

  createPushTool(): Tool {
    return {
      id: "stir",
      label: "Push",
      icon: "stir",
      hint: "Drag to push the water into waves.",
      onMove: (position, from) => {
        this.#pendingStrokes.push([from, position]);
        this.#context.requestRedraw();
      },
    };
  }

  createRockTool(): Tool {
    const toggleRock = (position: ViewPosition): void => {
      this.#context.applyChanges(() => {
        const { sim } = this.#context;
        const point = toDomainPoint(sim, position),
          solidKey = findSolidAt(sim, point);
        const [x = 0, y = 0, radius = 0] = roundLengths(sim, [...point, ROCK_RADIUS * this.radius]);
        return solidKey
          ? { [solidKey]: null }
          : createAppendSolidChange(sim, { shape: "circle", center: [x, y], radius });
      });
    };
    return {
      id: "rock",
      label: "Rock",
      icon: "rock",
      hint: "Tap to drop a rock, or tap one to lift it out.",
      onPress: toggleRock,
    };
  }

  async update(): Promise<void> {
    const { sim } = this.#context;
    const strength = this.#pushSpeed / this.radius;
    for (const [from, to] of this.#pendingStrokes.splice(0))
      await sim
        .stroke({
          from: toDomainPoint(sim, from),
          to: toDomainPoint(sim, to),
          radius: this.radius,
          strength,
        })
        .catch((error: unknown) => {
          if (!(error instanceof RunnelError && error.status === "solid")) throw error;
        });
  }
}
