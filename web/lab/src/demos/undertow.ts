import { type Diagnostics, type Flow, builtInScenes } from "runnel-fluid";
import { SEED_PATTERN, createRandomSeed } from "../scene/seed.js";
import { getValue } from "../scene/values.js";
import { createButton, createGroup, createReadouts, createSlider } from "../ui/controls.js";
import { createElement } from "../ui/dom.js";
import { formatCount, formatNumber } from "../ui/numbers.js";
import { FieldSelector, createStirTool } from "./common.js";
import type { DemoSession, DemoContext, Demo } from "./demo.js";

function createSeedControl(context: DemoContext<Flow>): Node {
  const input = createElement("input", {
    id: "seed",
    "aria-label": "Seed",
    title: "16 hexadecimal digits",
    pattern: SEED_PATTERN,
    required: "",
    value: String(getValue(context.sim, "seed")),
    spellcheck: "false",
    autocapitalize: "off",
  });
  input.onchange = () => {
    input.value = input.value.trim();
    if (input.reportValidity()) context.restart({ seed: input.value.toLowerCase() });
  };
  const shuffleButton = createButton("Shuffle", () => {
    context.restart({ seed: createRandomSeed() });
  });
  return createGroup("Seed", createElement("div", { class: "text-field" }, input, shuffleButton));
}

function createSession(context: DemoContext<Flow>): DemoSession {
  const stirTool = createStirTool(context, "Drag to stir the fluid and pour dye into it.");
  const fieldSelector = new FieldSelector(context, [
    context.sim.info.mainPicture,
    "vorticity",
    "speed",
    "pressure",
  ]);
  let exposure = context.sim.plan.exposure;
  const setExposure = (stops: number): void => {
    exposure = stops;
    context.recordChanges({ "output.exposure": stops });
    context.requestRedraw();
  };
  const createFormatter =
    (name: string) =>
    (diagnostics: Diagnostics): string =>
      formatNumber(diagnostics[name] ?? NaN);
  const readouts = createReadouts<Diagnostics>({
    "At step": (diagnostics) => formatCount(diagnostics.steps),
    "Kinetic energy": createFormatter("kinetic_energy"),
    "Top speed": createFormatter("max_speed"),
    Divergence: createFormatter("divergence_rms"),
    "Dye range": (diagnostics) =>
      [diagnostics.dye_min, diagnostics.dye_max].map((value) => value?.toFixed(2) ?? "–").join("–"),
    "Dye means": (diagnostics) =>
      [diagnostics.dye_mean_0, diagnostics.dye_mean_1, diagnostics.dye_mean_2]
        .map((value) => value?.toFixed(2).replace(/^0/, "") ?? "–")
        .join(" "),
  });
  return {
    tools: [stirTool],
    createControls: () => [
      createSeedControl(context),
      fieldSelector.createControl(),
      createSlider(
        {
          label: "Exposure of the dye",
          min: -2,
          max: 3,
          format: (stops) => `${formatNumber(stops)} stops`,
        },
        exposure,
        setExposure,
      ),
      createGroup("Measured every four seconds", readouts.element),
    ],
    getLook: () => ({ field: fieldSelector.field, range: fieldSelector.range, exposure }),
    update: stirTool.update,
    updateReadouts: async () => {
      readouts.update(await context.sim.diagnostics());
    },
    readoutIntervalMs: 4000,
  };
}

export const undertow: Demo<Flow> = {
  id: "undertow",
  title: "Undertow",
  description:
    "Three dyes ride a gently forced flow that wraps round at its edges. Every curl is computed as you watch, and a seed always opens the same way.",
  model: "flow",
  variantParameter: "quality",
  variants: [
    { id: "low", label: "Low", text: builtInScenes["undertow-low"] ?? "" },
    { id: "medium", label: "Medium", text: builtInScenes.undertow ?? "" },
    { id: "high", label: "High", text: builtInScenes["undertow-high"] ?? "" },
  ],
  getDefaultVariant: (hasGpu) => (hasGpu ? "medium" : "low"),
  fillsContainer: true,
  hasSeedInUrl: true,
  warmUpSteps: 720,
  createSession,
};
