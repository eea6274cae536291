// Controls and tools that several demos share.
import type { Flow, Simulation } from "runnel-fluid";
import type { ViewPosition } from "../page/gestures.js";
import { getNumber } from "../scene/values.js";
import {
  type SliderOptions,
  createRadioGroup,
  createGroup,
  createNote,
  createSlider,
} from "../ui/controls.js";
import { roundToDigits } from "../ui/numbers.js";
import type { DemoContext, Tool } from "./demo.js";

export type Point = readonly [number, number];

export const GRAVITY_SLIDER: SliderOptions = {
  label: "Gravity",
  min: 0,
  max: 24.8,
  format: (value) => `${String(value)} m/s²`,
  presets: { Orbit: 0, Moon: 1.62, Mars: 3.71, Earth: 9.81, Jupiter: 24.8 },
};

const FIELD_LEGENDS = new Map([
  ["vorticity", "Orange turns anticlockwise, and blue clockwise."],
  ["speed", "Brighter is faster."],
  ["depth", "Brighter is deeper."],
  ["pressure", "Red is high, and blue is low."],
  ["temperature", "Red is warm, and blue is cold."],
]);

const MAX_POINTER_SPEED = 6; // in lengths of the domain's shorter side per second

export function toDomainPoint(sim: Simulation, [x, y]: ViewPosition): Point {
  const {
    origin: [originX = 0, originY = 0],
    size: [width = 1, height = 1],
  } = sim.info;
  return [originX + x * width, originY + y * height];
}

export function getShorterSide(sim: Simulation): number {
  return Math.min(...sim.plan.size);
}

/** Rounds to about 1/1000 of the domain, which keeps the scene text readable. */
export function roundLengths(sim: Simulation, lengths: readonly number[]): number[] {
  const precision = 10 ** Math.floor(Math.log10(getShorterSide(sim)) - 2);
  return lengths.map((length) => roundToDigits(precision * Math.round(length / precision), 12));
}

/** Creates a slider for each key of `sliders` whose scene value is a number. */
export function createSceneSliders(
  context: DemoContext<Simulation>,
  sliders: Record<string, SliderOptions>,
): Node[] {
  return Object.entries(sliders).flatMap(([key, options]) => {
    const value = getNumber(context.sim, key);
    return value === undefined
      ? []
      : [
          createSlider(options, value, (newValue) => {
            context.applyChanges({ [key]: newValue });
          }),
        ];
  });
}

export function createOptionalGroup(title: string, controls: Node[]): Node[] {
  return controls.length ? [createGroup(title, ...controls)] : [];
}

/** Selects the displayed field, initially the scene's first image. */
export class FieldSelector {
  field: string;
  readonly #context: DemoContext<Simulation>;
  readonly #fields: string[];

  constructor(context: DemoContext<Simulation>, offeredFields: string[]) {
    const { plan, info } = context.sim;
    this.#context = context;
    this.field = plan.images[0] ?? info.mainPicture;
    this.#fields = [...new Set([this.field, ...offeredFields])];
  }

  /** The magnitude at the end of the colour map, if the scene specifies one. */
  get range(): number | undefined {
    return getNumber(this.#context.sim, `output.ranges.${this.field}`);
  }

  createControl(): Node {
    const legend = createNote(FIELD_LEGENDS.get(this.field) ?? "");
    const options = this.#fields.map((id) => ({
      id,
      label: id.charAt(0).toUpperCase() + id.slice(1).replace("_", " "),
    }));
    const buttons = createRadioGroup("Picture", options, this.field, ({ id }) => {
      this.field = id;
      legend.textContent = FIELD_LEGENDS.get(id) ?? "";
      this.#context.recordChanges({
        "output.images": [...new Set([id, ...this.#context.sim.plan.images])],
      });
      this.#context.requestRedraw();
    });
    return createGroup("Picture", buttons, legend);
  }
}

/** Drives the engine's pointer. Its velocity is the drag displacement over the simulated time. */
export function createStirTool(
  context: DemoContext<Flow>,
  hint: string,
): Tool & { update: (seconds: number) => Promise<void> } {
  let drag: { current: ViewPosition; previous: ViewPosition; down: boolean } | undefined;
  let isPointerDown = false;
  return {
    id: "stir",
    label: "Stir",
    icon: "stir",
    hint,
    onPress(position) {
      drag = { current: position, previous: position, down: true };
    },
    onMove(position) {
      if (drag) drag.current = position;
    },
    onRelease() {
      if (drag) drag.down = false;
    },
    async update(seconds) {
      const { sim } = context;
      if (drag && seconds > 0) {
        const position = toDomainPoint(sim, drag.current),
          [x, y] = toDomainPoint(sim, drag.previous);
        const displacement = [position[0] - x, position[1] - y];
        const duration = Math.max(
          seconds,
          Math.hypot(...displacement) / (MAX_POINTER_SPEED * getShorterSide(sim)),
        );
        drag = drag.down ? { ...drag, previous: drag.current } : undefined;
        isPointerDown = true;
        await sim.setPointer({
          position,
          velocity: displacement.map((component) => component / duration),
          down: true,
        });
      } else if (isPointerDown) {
        isPointerDown = false;
        await sim.setPointer({ down: false });
      }
    },
  };
}
