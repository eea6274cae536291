// Picking and appending the solids of a 2D scene.
import type { Simulation } from "runnel-fluid";
import type { SceneChanges, YamlValue } from "../scene/text.js";
import { getItemKeys, getNumber, getValue, getVector } from "../scene/values.js";
import type { Point } from "./common.js";
import { containsPoint } from "./polygon.js";

function isInsideSolid(sim: Simulation, solidKey: string, [x, y]: Point): boolean {
  const [centerX = NaN, centerY = NaN] = getVector(sim, `${solidKey}.center`) ?? [];
  const [left = NaN, bottom = NaN] = getVector(sim, `${solidKey}.min`) ?? [];
  const [right = NaN, top = NaN] = getVector(sim, `${solidKey}.max`) ?? [];
  switch (getValue(sim, `${solidKey}.shape`)) {
    case "circle":
      return Math.hypot(x - centerX, y - centerY) <= (getNumber(sim, `${solidKey}.radius`) ?? 0);
    case "box":
      return x >= left && x <= right && y >= bottom && y <= top;
    case "polygon":
      return containsPoint(getValue(sim, `${solidKey}.points`) as Point[], [x, y]);
    default:
      return false;
  }
}

/**
 * Returns the key of the last solid within `tolerance` of the point, so that thin ones can be
 * picked.
 */
export function findSolidAt(sim: Simulation, [x, y]: Point, tolerance = 0): string | undefined {
  const offsets = [-1, -0.67, -0.33, 0, 0.33, 0.67, 1].map((fraction) => fraction * tolerance);
  return getItemKeys(sim, "solids").findLast((solidKey) =>
    offsets.some(
      (offset) =>
        isInsideSolid(sim, solidKey, [x + offset, y]) ||
        isInsideSolid(sim, solidKey, [x, y + offset]),
    ),
  );
}

export function createAppendSolidChange(sim: Simulation, solid: YamlValue): SceneChanges {
  return { [`solids.${String(getItemKeys(sim, "solids").length)}`]: solid };
}
