// Drags a sphere of the scene with the pointer, by setting its velocity.
import type { Liquid } from "runnel-fluid";
import {
  hasNonzeroMember,
  getItemKeys,
  getNumber,
  getValue,
  getVector,
} from "../../scene/values.js";
import { clamp } from "../../ui/numbers.js";
import { type Vector, dot, addScaled, scaleVector } from "./vectors.js";

const PICK_RADIUS = 1.3; // in sphere radii
const RESPONSE_SECONDS = 0.08; // time constant with which the sphere follows the pointer
const MAX_CELLS_PER_STEP = 0.7; // without a fixed step, per 1/60 s
const WALL_CLEARANCE = 1.5; // in cells; liquid squeezed against a wall forms a fast jet

export class BallController {
  readonly #index: number;
  readonly #radius: number;
  #center: Vector;
  #velocity: Vector = [0, 0, 0];
  #time = 0;
  #target: Vector | undefined;
  #grab: { depth: number; offset: Vector } | undefined;

  /** Finds the first sphere without prescribed motion. */
  static find(sim: Liquid): BallController | undefined {
    const index = getItemKeys(sim, "solids").findIndex(
      (solidKey) =>
        getValue(sim, `${solidKey}.shape`) === "sphere" &&
        !hasNonzeroMember(sim, solidKey, "velocity", "path"),
    );
    const center = getVector(sim, `solids.${String(index)}.center`);
    const radius = getNumber(sim, `solids.${String(index)}.radius`);
    return center && radius ? new BallController(index, center, radius) : undefined;
  }

  constructor(index: number, center: Vector, radius: number) {
    this.#index = index;
    this.#center = center;
    this.#radius = radius;
  }

  get isHeld(): boolean {
    return this.#grab !== undefined;
  }

  /** If `ray` hits the sphere, starts a drag in the plane parallel to the image plane. */
  pick(cameraPosition: Vector, forward: Vector, ray: Vector): void {
    const depth = dot(addScaled(this.#center, cameraPosition, -1), forward);
    const offset = addScaled(this.#center, addScaled(cameraPosition, ray, depth), -1);
    this.#grab =
      depth > 0 && Math.hypot(...offset) < PICK_RADIUS * this.#radius
        ? { depth, offset }
        : undefined;
  }

  dragTo(cameraPosition: Vector, ray: Vector): void {
    if (this.#grab)
      this.#target = addScaled(addScaled(cameraPosition, ray, this.#grab.depth), this.#grab.offset);
  }

  release(): void {
    this.#grab = undefined;
  }

  async update(sim: Liquid, seconds: number): Promise<void> {
    const { origin, size, cells, time } = sim.info;
    this.#center = addScaled(this.#center, this.#velocity, time - this.#time);
    this.#time = time;
    if (!this.#target || seconds === 0) return;

    const cellSize = Math.min(...size.map((length, axis) => length / (cells[axis] ?? 1)));
    const clampedTarget = this.#target.map((coordinate, axis) => {
      const low = origin[axis] ?? 0,
        length = size[axis] ?? 0;
      const margin = Math.min(this.#radius + WALL_CLEARANCE * cellSize, length / 2);
      return clamp(coordinate, low + margin, low + length - margin);
    });
    const displacement = addScaled(clampedTarget, this.#center, -1),
      distance = Math.hypot(...displacement);
    const maxSpeed = (MAX_CELLS_PER_STEP * cellSize) / (sim.plan.step || 1 / 60);
    if (distance < 0.01 * cellSize) this.#target = undefined;
    this.#velocity = scaleVector(
      displacement,
      this.#target ? 1 / Math.max(RESPONSE_SECONDS, seconds, distance / maxSpeed) : 0,
    );
    await sim.steer(this.#index, this.#velocity);
  }
}
