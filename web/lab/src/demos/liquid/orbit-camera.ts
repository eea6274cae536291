// A camera that orbits its target, with y up.
import type { Camera, Liquid } from "runnel-fluid";
import type { ViewPosition } from "../../page/gestures.js";
import { getNumber, getVector } from "../../scene/values.js";
import { clamp } from "../../ui/numbers.js";
import { type Vector, addScaled, scaleVector } from "./vectors.js";

const DEFAULT_OFFSET = [0.6, 0.7, 1.4]; // from the domain's centre, in domain diagonals
const MIN_ASPECT_RATIO = 1.45; // below it, the vertical field of view widens
const DRAG_ANGLES = [4, 2] as const; // radians per drag across the view's width and height

export class OrbitCamera {
  readonly target: Vector;
  readonly #diagonal: number;
  readonly #halfFieldOfView: number;
  #yaw: number;
  #pitch: number;
  #distance: number;

  constructor(sim: Liquid) {
    const { origin, size } = sim.info;
    this.#diagonal = Math.hypot(...size);
    this.#halfFieldOfView = ((getNumber(sim, "camera.field_of_view") ?? 35) * Math.PI) / 360;
    const specified = {
      target: getVector(sim, "camera.target") ?? [0, 0, 0],
      position: getVector(sim, "camera.position") ?? [0, 0, 0],
    };
    const offset = addScaled(specified.position, specified.target, -1),
      isSpecified = offset.some(Boolean);
    const [x = 0, y = 0, z = 0] = isSpecified
      ? offset
      : scaleVector(DEFAULT_OFFSET, this.#diagonal);
    this.target = isSpecified ? specified.target : addScaled(origin, size, 0.5);
    this.#distance = Math.hypot(x, y, z);
    this.#yaw = Math.atan2(x, z);
    this.#pitch = Math.atan2(y, Math.hypot(x, z));
  }

  rotate([x, y]: ViewPosition, from: ViewPosition): void {
    this.#yaw -= DRAG_ANGLES[0] * (x - from[0]);
    this.#pitch = clamp(this.#pitch - DRAG_ANGLES[1] * (y - from[1]), 0, 1.5);
  }

  zoom(factor: number): void {
    this.#distance = clamp(this.#distance / factor, 0.3 * this.#diagonal, 5 * this.#diagonal);
  }

  #getDirection(pitch: number): Vector {
    return [
      -Math.sin(this.#yaw) * Math.cos(pitch),
      -Math.sin(pitch),
      -Math.cos(this.#yaw) * Math.cos(pitch),
    ];
  }

  get forward(): Vector {
    return this.#getDirection(this.#pitch);
  }

  get position(): Vector {
    return addScaled(this.target, this.forward, -this.#distance);
  }

  /** Returns the tangent of half the vertical field of view. */
  #getHalfHeight(aspectRatio: number): number {
    return Math.min(
      Math.tan(this.#halfFieldOfView) * Math.max(MIN_ASPECT_RATIO / aspectRatio, 1),
      10,
    );
  }

  getCamera(aspectRatio: number): Camera {
    return {
      position: this.position,
      target: this.target,
      fieldOfView: (360 / Math.PI) * Math.atan(this.#getHalfHeight(aspectRatio)),
    };
  }

  /** Returns the ray through `position`, scaled so that its component along `forward` is 1. */
  getRay([x, y]: ViewPosition, aspectRatio: number): Vector {
    const right = [Math.cos(this.#yaw), 0, -Math.sin(this.#yaw)],
      up = this.#getDirection(this.#pitch - Math.PI / 2);
    const halfHeight = this.#getHalfHeight(aspectRatio);
    return addScaled(
      addScaled(this.forward, right, (2 * x - 1) * halfHeight * aspectRatio),
      up,
      (2 * y - 1) * halfHeight,
    );
  }
}
