// SVG annotations that tools draw over the view.
import { getElement, createSvgElement } from "../ui/dom.js";
import type { ViewPosition } from "./gestures.js";

export function drawPathAnnotation(positions: ViewPosition[]): void {
  const points = positions.map(([x, y]) => `${String(x)},${String(1 - y)}`).join(" ");
  getElement("annotations").replaceChildren(createSvgElement("polyline", { points }));
}

/** The radii are fractions of the view's width and height. */
export function drawEllipseAnnotation(
  [x, y]: ViewPosition,
  radiusX: number,
  radiusY: number,
): void {
  getElement("annotations").replaceChildren(
    createSvgElement("ellipse", { cx: x, cy: 1 - y, rx: radiusX, ry: radiusY }),
  );
}

export function clearAnnotations(): void {
  getElement("annotations").replaceChildren();
}
