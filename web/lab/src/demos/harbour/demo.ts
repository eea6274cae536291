import { type Diagnostics, type Shallow, builtInScenes } from "runnel-fluid";
import text from "../../../scenes/harbour.yaml";
import { getItemKeys, getNumber } from "../../scene/values.js";
import {
  type SliderOptions,
  createGroup,
  createReadouts,
  createSlider,
} from "../../ui/controls.js";
import { formatNumber, formatQuantity } from "../../ui/numbers.js";
import { FieldSelector, createOptionalGroup, createSceneSliders } from "../common.js";
import type { DemoSession, DemoContext, Demo } from "../demo.js";
import { BoatController } from "./boat.js";
import { Brushes } from "./brushes.js";
import { TerrainBrush } from "./terrain-brush.js";

const formatMetres = (value: number): string => `${formatNumber(value)} m`;

const SWELL_SLIDERS: Record<string, SliderOptions> = {
  "boundary.x_min.amplitude": {
    label: "Height of the swell",
    min: 0,
    max: 1,
    format: (amplitude) => formatMetres(2 * amplitude),
  },
  "boundary.x_min.period": {
    label: "Period of the swell",
    min: 2,
    max: 12,
    format: (period) => `${formatNumber(period)} s`,
  },
};

const FOAM_SLIDERS: Record<string, SliderOptions> = {
  "foam.decay": {
    label: "Foam fades at",
    min: 0.05,
    max: 5,
    isLogarithmic: true,
    format: (rate) => `${formatNumber(rate)} /s`,
  },
};

function createSession(context: DemoContext<Shallow>): DemoSession {
  const brushes = new Brushes(context);
  const terrainBrush = new TerrainBrush(context, brushes);
  const boat = getItemKeys(context.sim, "hulls").length ? new BoatController(context) : undefined;
  const fieldSelector = new FieldSelector(context, ["water", "depth", "speed", "vorticity"]);
  const [min, max] = brushes.radiusRange;
  const readouts = createReadouts<Diagnostics>({
    Volume: (diagnostics) => `${formatNumber(diagnostics.volume ?? NaN)} m³`,
    "Top speed": (diagnostics) => `${formatNumber(diagnostics.max_speed ?? NaN)} m/s`,
    ...(boat
      ? { Boat: () => `${boat.speed.toFixed(1)} m/s` }
      : { Energy: (diagnostics) => formatQuantity(diagnostics.energy ?? NaN, "J") }),
  });
  const setRadius = (radius: number): void => {
    brushes.radius = radius;
  };
  return {
    tools: [
      brushes.createPushTool(),
      ...(boat ? [boat.createSailTool()] : []),
      brushes.createRockTool(),
      terrainBrush.createTool(-1),
      terrainBrush.createTool(1),
    ],
    createControls: () => [
      ...createOptionalGroup(
        "Sea",
        createSceneSliders(context, {
          ...(getNumber(context.sim, "boundary.x_min.period") ? SWELL_SLIDERS : {}),
          ...FOAM_SLIDERS,
        }),
      ),
      createGroup(
        "Tools",
        createSlider(
          { label: "Brush radius", min, max, format: formatMetres },
          brushes.radius,
          setRadius,
        ),
      ),
      fieldSelector.createControl(),
      createGroup("Numbers", readouts.element),
    ],
    getLook: () => ({ field: fieldSelector.field, range: fieldSelector.range }),
    async update(seconds) {
      await terrainBrush.update();
      await brushes.update();
      await boat?.update(seconds);
    },
    maxFrameSeconds: boat && 0.1,
    updateReadouts: async () => {
      readouts.update(await context.sim.diagnostics());
    },
    readoutIntervalMs: 500,
  };
}

export const harbour: Demo<Shallow> = {
  id: "harbour",
  title: "Harbour",
  description:
    "Shallow water over ground that you can reshape. Waves bend round rocks, break into foam, run up the sand and carry the boat along.",
  model: "shallow",
  variantParameter: "case",
  variants: [
    { id: "harbour", label: "Harbour", text },
    { id: "dam-break", label: "Dam break", text: builtInScenes["dam-break"] ?? "" },
  ],
  getDefaultVariant: () => "harbour",
  createSession,
};
