// A drag drives the pointer of a 2D model, or orbits the camera of a liquid.
import type { Liquid, Simulation } from "../models.js";
import type { Vector } from "../types.js";

type ViewPosition = [x: number, y: number]; // fractions of the canvas, from the bottom left

const MAX_PITCH = 1.45; // rad

export class PointerController {
  #position: ViewPosition | null = null;
  #previousPosition: ViewPosition | null = null;
  #wasDown = false;
  #camera?: { yaw: number; pitch: number; distance: number; target: Vector; fieldOfView: number };

  constructor(
    private readonly sim: Simulation,
    canvas: HTMLCanvasElement,
    onMove: () => void,
  ) {
    const trackPointer = ({ offsetX, offsetY }: PointerEvent): void => {
      this.#position = [offsetX / canvas.clientWidth, 1 - offsetY / canvas.clientHeight];
      this.#previousPosition ??= this.#position;
      onMove();
    };
    canvas.onpointerdown = (event) => {
      if (!event.isPrimary || event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      trackPointer(event);
    };
    canvas.onpointermove = (event) =>
      canvas.hasPointerCapture(event.pointerId) && trackPointer(event);
    canvas.onlostpointercapture = () => (this.#position = this.#previousPosition = null);
  }

  /** Call once per frame, with the frame's simulated duration. */
  async update(seconds: number): Promise<void> {
    const [position, previous] = [this.#position, this.#previousPosition ?? [0, 0]];
    const displacement = position && [position[0] - previous[0], position[1] - previous[1]];
    this.#previousPosition = position;
    if (this.sim.model === "liquid")
      return displacement ? this.#orbitCamera(this.sim, displacement) : undefined;
    if (!seconds || (!position && !this.#wasDown)) return;
    this.#wasDown = position !== null;
    const { size, origin } = this.sim.info;
    await this.sim.setPointer({
      down: this.#wasDown,
      position: position?.map(
        (fraction, axis) => origin[axis] + size[axis] * Math.min(Math.max(fraction, 0), 1),
      ),
      velocity: displacement?.map((fraction, axis) => (size[axis] * fraction) / seconds),
    });
  }

  #orbitCamera(liquid: Liquid, [dx, dy]: number[]): void {
    const camera = (this.#camera ??= getInitialCamera(liquid));
    camera.yaw -= 5 * dx;
    camera.pitch = Math.min(Math.max(camera.pitch - 3 * dy, -MAX_PITCH), MAX_PITCH);
    const { yaw, pitch, distance, target, fieldOfView } = camera;
    const direction = [
      Math.sin(yaw) * Math.cos(pitch),
      Math.sin(pitch),
      Math.cos(yaw) * Math.cos(pitch),
    ];
    liquid.setCamera({
      position: target.map((x, axis) => x + distance * direction[axis]),
      target,
      fieldOfView,
    });
  }
}

// Returns the scene's camera or, by default, a view of the whole domain.
function getInitialCamera({ info: { size, origin }, plan }: Liquid) {
  const camera = plan.scene.camera as { position?: Vector; target?: Vector; field_of_view: number };
  const { position = [0, 0, 0], target = [0, 0, 0], field_of_view: fieldOfView } = camera;
  const [x, y, z] = position.map((coordinate, axis) => coordinate - target[axis]);
  const distance = Math.hypot(x, y, z);
  if (distance)
    return { yaw: Math.atan2(x, z), pitch: Math.asin(y / distance), distance, target, fieldOfView };
  const center = size.map((length, axis) => origin[axis] + length / 2);
  const overviewDistance = (0.4 * Math.hypot(...size)) / Math.tan((fieldOfView * Math.PI) / 360);
  return { yaw: 0.5, pitch: 0.4, distance: overviewDistance, target: center, fieldOfView };
}
