import type { Plan } from "runnel-fluid";
import { getItemKeys, getValue } from "../scene/values.js";
import { equation } from "./equation/demo.js";
import { harbour } from "./harbour/demo.js";
import { liquid } from "./liquid/demo.js";
import type { Demo } from "./demo.js";
import { undertow } from "./undertow.js";

export const DEMOS: [Demo, ...Demo[]] = [undertow, equation, harbour, liquid];

/** Returns `requested` if it has the plan's model, and otherwise the best matching demo. */
export function findDemo(plan: Plan, requested?: Demo): Demo {
  if (requested?.model === plan.model) return requested;
  if (plan.model !== "flow") return plan.model === "shallow" ? harbour : liquid;
  const isForcedDye =
    getValue({ plan }, "dye.cells") && getItemKeys({ plan }, "forcing.modes").length;
  return isForcedDye ? undertow : equation;
}
