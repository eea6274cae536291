// The five flow cases and their slider ranges.
import type { Flow } from "runnel-fluid";
import cylinder from "../../../scenes/cylinder.yaml";
import hotRoom from "../../../scenes/hot-room.yaml";
import pipe from "../../../scenes/pipe.yaml";
import step from "../../../scenes/step.yaml";
import tree from "../../../scenes/tree.yaml";
import { getItemKeys, getNumber } from "../../scene/values.js";
import type { SliderOptions } from "../../ui/controls.js";
import { formatNumber, formatQuantity } from "../../ui/numbers.js";
import { GRAVITY_SLIDER } from "../common.js";
import type { Variant } from "../demo.js";

interface Case extends Variant {
  /** The sliders' upper limits, in SI units. */
  maxValues: { inflow?: number; pressure?: number; wind?: number; viscosity?: number };
}

export const CASES: [Case, ...Case[]] = [
  { id: "pipe", label: "Pipe", text: pipe, maxValues: { pressure: 5 } },
  { id: "step", label: "Step", text: step, maxValues: { inflow: 0.2 } },
  { id: "cylinder", label: "Cylinder", text: cylinder, maxValues: { inflow: 0.2 } },
  { id: "hot-room", label: "Hot room", text: hotRoom, maxValues: { viscosity: 0.01 } },
  { id: "tree", label: "Tree", text: tree, maxValues: { inflow: 10, wind: 20, viscosity: 1 } },
];

// Kinematic viscosities near 20 °C, in m²/s.
const FLUID_VISCOSITIES = {
  Water: 1e-6,
  Air: 1.5e-5,
  "Olive oil": 9e-5,
  Glycerine: 1.1e-3,
  Honey: 7e-3,
};

const INFLOW_KEY = "boundary.x_min.velocity.0",
  PRESSURE_KEY = "boundary.x_min.value";
const WIND_KEY = "winds.0.acceleration.0",
  VISCOSITY_KEY = "fluid.kinematic_viscosity";

function createLinearSlider(label: string, unit: string, max: number): SliderOptions {
  return { label, min: 0, max, format: (value) => formatQuantity(value, unit) };
}

/** Returns the sliders by scene key. A limit below the scene's value becomes 3 times that value. */
export function getSliderOptions(
  sim: Flow,
  variantId: string | undefined,
): Record<string, SliderOptions> {
  const maxValues = CASES.find(({ id }) => id === variantId)?.maxValues ?? {};
  const getMaxValue = (key: string, defaultMax = 0): number => {
    const value = getNumber(sim, key) ?? 0;
    return defaultMax >= value ? defaultMax : 3 * value;
  };
  const sliders: Record<string, SliderOptions> = {
    [VISCOSITY_KEY]: {
      label: "Viscosity",
      isLogarithmic: true,
      presets: FLUID_VISCOSITIES,
      min: 1e-6,
      max: getMaxValue(VISCOSITY_KEY, maxValues.viscosity ?? FLUID_VISCOSITIES.Glycerine),
      format: (value) => `${formatNumber(1e6 * value)} mm²/s`,
    },
    [INFLOW_KEY]: {
      ...createLinearSlider("Inflow", "m/s", getMaxValue(INFLOW_KEY, maxValues.inflow)),
      min: getMaxValue(INFLOW_KEY, maxValues.inflow) / 101,
    },
    [PRESSURE_KEY]: createLinearSlider(
      "Pressure at the inlet",
      "Pa",
      getMaxValue(PRESSURE_KEY, maxValues.pressure),
    ),
    [WIND_KEY]: createLinearSlider("Gust", "m/s²", getMaxValue(WIND_KEY, maxValues.wind)),
  };
  const heaterKey = getItemKeys(sim, "solids")
    .map((solidKey) => `${solidKey}.temperature`)
    .find((key) => getNumber(sim, key) !== undefined);
  const referenceTemperature = getNumber(sim, "heat.reference") ?? 0;
  if (heaterKey)
    sliders[heaterKey] = {
      label: "Heater, above ambient",
      min: referenceTemperature - 20,
      max: referenceTemperature + 80,
      format: (value) => `${formatNumber(value - referenceTemperature)} K`,
    };
  if (getNumber(sim, "heat.expansion")) sliders.gravity = GRAVITY_SLIDER;
  return Object.fromEntries(
    Object.entries(sliders).filter(([, { min: low, max: high }]) => high > low),
  );
}
