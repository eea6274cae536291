import type { Diagnostics, Flow } from "runnel-fluid";
import { getNumber, getValue } from "../../scene/values.js";
import { Chart } from "../../ui/chart.js";
import { createGroup, createNote, createReadouts } from "../../ui/controls.js";
import { formatNumber, formatQuantity } from "../../ui/numbers.js";
import {
  FieldSelector,
  createOptionalGroup,
  createSceneSliders,
  createStirTool,
} from "../common.js";
import type { DemoSession, DemoContext, Demo } from "../demo.js";
import { CASES, getSliderOptions } from "./cases.js";
import { createDrawTool, createEraseTool } from "./obstacles.js";
import { EquationView } from "./terms.js";

/** The inflow speed, or else the mean through-flow speed, or else the maximum speed. */
function getCharacteristicSpeed(sim: Flow, diagnostics: Diagnostics): number {
  const inflowSpeed =
    getValue(sim, "boundary.x_min.type") === "inflow"
      ? getNumber(sim, "boundary.x_min.velocity.0")
      : undefined;
  return Math.abs(
    inflowSpeed ??
      ("flow_x_min" in diagnostics ? diagnostics.mean_u : diagnostics.max_speed) ??
      NaN,
  );
}

function getLengthScale(sim: Flow): number {
  return sim.plan.numbers["length scale"] ?? NaN;
}

function computeReynoldsNumber(sim: Flow, diagnostics: Diagnostics): number {
  const viscosity = getValue(sim, "terms.viscosity")
    ? getNumber(sim, "fluid.kinematic_viscosity")
    : 0;
  return (getCharacteristicSpeed(sim, diagnostics) * getLengthScale(sim)) / (viscosity ?? NaN);
}

function createSession(context: DemoContext<Flow>): DemoSession {
  const stirTool = createStirTool(context, "Drag to push the fluid. Tap a term to switch it off.");
  const equationView = new EquationView(context);
  const fieldSelector = new FieldSelector(context, [
    context.sim.info.mainPicture,
    "vorticity",
    "speed",
    "pressure",
  ]);
  const forceChart = new Chart(
    [
      { name: "Drag", colour: "gold" },
      { name: "Lift", colour: "blue" },
    ],
    "N/m",
  );
  const bodyNote = createNote(),
    scaleNote = createNote();
  const readouts = createReadouts<Diagnostics>({
    Reynolds: (diagnostics) => formatNumber(computeReynoldsNumber(context.sim, diagnostics)),
    Courant: (diagnostics) => formatNumber(diagnostics.courant ?? NaN),
    Residual: (diagnostics) => diagnostics.residual?.toExponential(1) ?? "–",
  });
  let bodyCount = 0;
  let vorticityRange = 0; // the automatic range would fit the boundary layers and hide the wake

  async function updateReadouts(): Promise<void> {
    const { sim } = context;
    const [diagnostics, loads] = await Promise.all([sim.diagnostics(), sim.loads()]);
    equationView.showDiagnostics(diagnostics);
    readouts.update(diagnostics);
    scaleNote.textContent = `Reynolds on ${formatQuantity(getCharacteristicSpeed(sim, diagnostics), "m/s")} and ${formatQuantity(getLengthScale(sim), "m")}. The residual is the divergence that the pressure leaves.`;
    vorticityRange +=
      (vorticityRange ? 0.1 : 1) *
      (3 * Math.sqrt(2 * (diagnostics.enstrophy ?? 0)) - vorticityRange);

    if (loads.length !== bodyCount) forceChart.clear();
    bodyCount = loads.length;
    const lastLoad = loads.at(-1),
      name = sim.plan.bodies.at(-1) ?? "";
    forceChart.element.hidden = !lastLoad;
    if (lastLoad) forceChart.addSample(diagnostics.time, lastLoad.force.slice(0, 2));
    bodyNote.textContent = lastLoad
      ? `On the ${/^solid_\d+$/.test(name) ? "newest obstacle" : name}, for each metre of depth.`
      : "Draw an obstacle to see the forces on it.";
  }

  return {
    tools: [stirTool, createDrawTool(context), createEraseTool(context)],
    createControls: () => [
      ...createOptionalGroup(
        "Conditions",
        createSceneSliders(context, getSliderOptions(context.sim, context.variantId)),
      ),
      createGroup("Numbers", readouts.element, scaleNote),
      createGroup("Forces", forceChart.element, bodyNote),
      fieldSelector.createControl(),
    ],
    createFooter: () => [equationView.createControl()],
    getLook: () => ({
      field: fieldSelector.field,
      range: fieldSelector.range ?? (fieldSelector.field === "vorticity" ? vorticityRange : 0),
    }),
    update: stirTool.update,
    updateReadouts,
    readoutIntervalMs: 60,
  };
}

export const equation: Demo<Flow> = {
  id: "equation",
  title: "The equation",
  description:
    "Navier and Stokes, one term at a time. Each bar shows how hard its term is pushing the fluid.",
  model: "flow",
  variantParameter: "case",
  variants: CASES,
  getDefaultVariant: () => "cylinder",
  createSession,
};
