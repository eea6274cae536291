// Tools that draw and erase solids.
import type { Flow } from "runnel-fluid";
import type { ViewPosition } from "../../page/gestures.js";
import { clearAnnotations, drawPathAnnotation } from "../../page/annotations.js";
import type { YamlValue } from "../../scene/text.js";
import { type Point, toDomainPoint, getShorterSide, roundLengths } from "../common.js";
import { convertPathToPolygon } from "../polygon.js";
import type { DemoContext, Tool } from "../demo.js";
import { findSolidAt, createAppendSolidChange } from "../solids.js";

// Fractions of the domain's shorter side.
const POINT_SPACING = 0.025,
  PLATE_THICKNESS = 0.025,
  POST_RADIUS = 0.06,
  PICK_TOLERANCE = 0.03;
const MAX_POINT_COUNT = 400;

function createSolid(sim: Flow, path: ViewPosition[], end: ViewPosition): YamlValue {
  const side = getShorterSide(sim);
  const toRoundedPoint = (position: ViewPosition): Point =>
    roundLengths(sim, toDomainPoint(sim, position)) as [number, number];
  if (path.length > 2)
    return {
      shape: "polygon",
      points: convertPathToPolygon(
        [...path.slice(0, -1), end].map(toRoundedPoint),
        PLATE_THICKNESS * side,
      ).map((point) => roundLengths(sim, point)),
    };
  const [radius = 0] = roundLengths(sim, [POST_RADIUS * side]);
  return { shape: "circle", center: [...toRoundedPoint(end)], radius };
}

export function createDrawTool(context: DemoContext<Flow>): Tool {
  let path: ViewPosition[] = [];
  return {
    id: "draw",
    label: "Draw",
    icon: "draw",
    hint: "Draw round an obstacle, draw a line for a plate, or tap for a post.",
    onPress(position) {
      path = [position];
    },
    onMove(position) {
      const [x, y] = toDomainPoint(context.sim, position),
        [lastX, lastY] = toDomainPoint(context.sim, path.at(-1) ?? position);
      if (
        Math.hypot(x - lastX, y - lastY) >= POINT_SPACING * getShorterSide(context.sim) &&
        path.length < MAX_POINT_COUNT
      )
        path.push(position);
      drawPathAnnotation([...path, position]);
    },
    onRelease(position) {
      const solid = createSolid(context.sim, [...path], position);
      clearAnnotations();
      context.applyChanges(() => createAppendSolidChange(context.sim, solid));
    },
  };
}

export function createEraseTool(context: DemoContext<Flow>): Tool {
  const eraseSolid = (position: ViewPosition): void => {
    context.applyChanges(() => {
      const solidKey = findSolidAt(
        context.sim,
        toDomainPoint(context.sim, position),
        PICK_TOLERANCE * getShorterSide(context.sim),
      );
      return solidKey ? { [solidKey]: null } : {};
    });
  };
  return {
    id: "erase",
    label: "Erase",
    icon: "erase",
    hint: "Tap an obstacle to take it away.",
    onPress: eraseSolid,
  };
}
