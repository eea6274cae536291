// Converts mouse, touch and keyboard input to one set of drag and zoom gestures.
import { getElement } from "../ui/dom.js";
import { clamp } from "../ui/numbers.js";

/** Normalized view coordinates, from 0 to 1, with the origin at the bottom left. */
export type ViewPosition = readonly [number, number];

export interface GestureHandler {
  onPress?(position: ViewPosition): void;
  onMove?(position: ViewPosition, previousPosition: ViewPosition): void;
  /** `isTap` is true if the pointer stayed within MAX_TAP_DISTANCE of its start. */
  onRelease?(position: ViewPosition, isTap: boolean): void;
  /** Called for the wheel, a pinch, and the + and - keys. A `factor` above 1 zooms in. */
  onZoom?(factor: number): void;
}

const ARROW_DIRECTIONS: Record<string, ViewPosition | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const ZOOM_FACTORS: Record<string, number | undefined> = { "+": 1.15, "=": 1.15, "-": 1 / 1.15 };
const KEY_STEP = 0.02,
  MAX_TAP_DISTANCE = 0.015;

class DragTracker {
  #handler: GestureHandler | undefined;
  #startPosition: ViewPosition = [0, 0];
  #lastPosition: ViewPosition = [0, 0];
  #isTap = false;

  get isActive(): boolean {
    return this.#handler !== undefined;
  }

  /** Ends the drag without a release event if `handler` has replaced its handler. */
  dropStaleHandler(handler: GestureHandler | undefined): void {
    if (handler !== this.#handler) this.#handler = undefined;
  }

  press(handler: GestureHandler | undefined, position: ViewPosition): void {
    this.release();
    this.#handler = handler;
    this.#startPosition = this.#lastPosition = position;
    this.#isTap = true;
    handler?.onPress?.(position);
  }

  move(position: ViewPosition): void {
    this.#isTap &&=
      Math.hypot(position[0] - this.#startPosition[0], position[1] - this.#startPosition[1]) <
      MAX_TAP_DISTANCE;
    this.#handler?.onMove?.(position, this.#lastPosition);
    this.#lastPosition = position;
  }

  release(isCancelled = false): void {
    this.#handler?.onRelease?.(this.#lastPosition, this.#isTap && !isCancelled);
    this.#handler = undefined;
  }
}

function bindPointerEvents(
  surface: HTMLElement,
  drag: DragTracker,
  getHandler: () => GestureHandler | undefined,
): void {
  const pointers = new Map<number, PointerEvent>();
  const getViewPosition = ({ clientX, clientY }: PointerEvent): ViewPosition => {
    const bounds = surface.getBoundingClientRect();
    return [
      clamp((clientX - bounds.left) / bounds.width, 0, 1),
      clamp((bounds.bottom - clientY) / bounds.height, 0, 1),
    ];
  };
  const getPinchDistance = (): number => {
    const [a, b] = pointers.values();
    return a && b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : 0;
  };

  surface.onpointerdown = (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    if (pointers.size === 1) drag.press(getHandler(), getViewPosition(event));
    else drag.release(true);
  };
  surface.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const previousDistance = getPinchDistance();
    pointers.set(event.pointerId, event);
    if (previousDistance > 0) getHandler()?.onZoom?.(getPinchDistance() / previousDistance);
    else drag.move(getViewPosition(event));
  };
  surface.onpointerup = surface.onpointercancel = (event) => {
    if (pointers.delete(event.pointerId)) drag.release(event.type === "pointercancel");
  };
  surface.addEventListener(
    "wheel",
    (event) => {
      if (!getHandler()?.onZoom) return;
      event.preventDefault();
      getHandler()?.onZoom?.(Math.exp(-clamp(event.deltaY, -100, 100) / 600));
    },
    { passive: false },
  );
}

function bindKeyboardEvents(
  surface: HTMLElement,
  drag: DragTracker,
  getHandler: () => GestureHandler | undefined,
): void {
  const cursor = getElement("cursor");
  let position: ViewPosition = [0.5, 0.5];
  surface.addEventListener("keydown", (event) => {
    const direction = ARROW_DIRECTIONS[event.key],
      zoomFactor = ZOOM_FACTORS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (zoomFactor) getHandler()?.onZoom?.(zoomFactor);
    if (!direction && event.key !== "Enter") return;
    event.preventDefault();
    if (!drag.isActive && (event.shiftKey || !direction)) drag.press(getHandler(), position);
    if (direction) {
      position = [
        clamp(position[0] + KEY_STEP * direction[0], 0, 1),
        clamp(position[1] + KEY_STEP * direction[1], 0, 1),
      ];
      drag.move(position);
    }
    cursor.hidden = false;
    cursor.style.left = `${String(100 * position[0])}%`;
    cursor.style.top = `${String(100 - 100 * position[1])}%`;
  });
  surface.addEventListener("keyup", ({ key }) => {
    if (key === "Shift" || key === "Enter") drag.release();
  });
  surface.addEventListener("focusout", () => {
    if (!cursor.hidden) drag.release(true);
    cursor.hidden = true;
  });
}

export function bindGestures(
  surface: HTMLElement,
  getHandler: () => GestureHandler | undefined,
): void {
  const drag = new DragTracker();
  for (const type of [
    "pointermove",
    "pointerup",
    "pointercancel",
    "pointerdown",
    "keydown",
    "keyup",
  ])
    surface.addEventListener(type, () => {
      drag.dropStaleHandler(getHandler());
    });
  bindPointerEvents(surface, drag, getHandler);
  bindKeyboardEvents(surface, drag, getHandler);
}
