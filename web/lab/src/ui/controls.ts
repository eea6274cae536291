// Labelled controls, built on native inputs for their keyboard handling.
import { type Child, createElement, createIcon } from "./dom.js";
import { clamp, roundToDigits } from "./numbers.js";

export interface Option {
  id: string;
  label: string;
  icon?: string;
}

export interface SliderOptions {
  label: string;
  min: number;
  max: number;
  isLogarithmic?: boolean;
  format: (value: number) => string;
  /** Named values to which the slider snaps. */
  presets?: Record<string, number>;
}

const SLIDER_STEP_COUNT = 100;

function createControlId(...words: string[]): string {
  return `control-${words.join(" ").toLowerCase().replace(/\W+/g, "-")}`;
}

export function createGroup(title: string, ...children: Child[]): HTMLElement {
  return createElement("section", { class: "group" }, createElement("h2", {}, title), ...children);
}

export function createNote(...children: Child[]): HTMLElement {
  return createElement("p", { class: "note" }, ...children);
}

export function createButton(label: string, onClick: () => void): HTMLButtonElement {
  const element = createElement("button", { type: "button", id: createControlId(label) }, label);
  element.onclick = onClick;
  return element;
}

export function createRadioGroup<T extends Option>(
  label: string,
  options: T[],
  selectedId: string | undefined,
  onSelect: (option: T) => void,
): HTMLElement {
  const labels = options.map((option) => {
    const input = createElement("input", {
      type: "radio",
      class: "transparent-input",
      name: label,
      id: createControlId(label, option.id),
    });
    input.checked = option.id === selectedId;
    input.onchange = () => {
      onSelect(option);
    };
    return createElement(
      "label",
      {},
      ...(option.icon ? [createIcon(option.icon)] : []),
      option.label,
      input,
    );
  });
  return createElement(
    "div",
    { class: "radio-group", role: "radiogroup", "aria-label": label },
    ...labels,
  );
}

export function createSwitchInput(
  label: string,
  isOn: boolean,
  onChange: (isOn: boolean) => void,
): HTMLInputElement {
  const input = createElement("input", {
    type: "checkbox",
    role: "switch",
    class: "transparent-input",
    id: createControlId(label),
    "aria-label": label,
  });
  input.checked = isOn;
  input.onchange = () => {
    onChange(input.checked);
  };
  return input;
}

export function createToggle(
  label: string,
  isOn: boolean,
  onChange: (isOn: boolean) => void,
): HTMLElement {
  return createElement(
    "label",
    { class: "switch" },
    label,
    createSwitchInput(label, isOn, onChange),
  );
}

export function createSlider(
  options: SliderOptions,
  initialValue: number,
  onChange: (value: number) => void,
): HTMLElement {
  const [transform, inverseTransform] = options.isLogarithmic
    ? [Math.log, Math.exp]
    : [Number, Number];
  const span = transform(options.max) - transform(options.min);
  const toSliderStep = (value: number): number =>
    Math.round(
      (SLIDER_STEP_COUNT *
        (transform(clamp(value, options.min, options.max)) - transform(options.min))) /
        span,
    );
  const presets = Object.entries(options.presets ?? {});

  const id = createControlId(options.label);
  const input = createElement("input", {
    type: "range",
    id,
    min: 0,
    max: SLIDER_STEP_COUNT,
    value: toSliderStep(initialValue),
  });
  const output = createElement("output", { for: id, "aria-hidden": "true" });
  const showValue = (value: number): void => {
    const name = presets.find(([, preset]) => preset === value)?.[0] ?? "";
    output.replaceChildren(createElement("small", {}, name), options.format(value));
    input.ariaValueText = `${options.format(value)} ${name}`.trim();
    input.style.setProperty(
      "--fraction",
      `${String((100 * toSliderStep(value)) / SLIDER_STEP_COUNT)}%`,
    );
  };
  input.oninput = () => {
    const step = input.valueAsNumber;
    const value =
      presets.find(([, preset]) => Math.abs(toSliderStep(preset) - step) <= 1)?.[1] ??
      roundToDigits(
        inverseTransform(transform(options.min) + (span * step) / SLIDER_STEP_COUNT),
        3,
      );
    showValue(value);
    onChange(value);
  };
  showValue(initialValue);
  return createElement(
    "div",
    { class: "slider" },
    createElement("label", { for: id }, options.label),
    output,
    input,
  );
}

/** Creates a list of named values, each formatted from the data passed to `update`. */
export function createReadouts<T>(rows: Record<string, (data: T) => string>): {
  element: HTMLElement;
  update: (data: T) => void;
} {
  const cells = Object.entries(rows).map(([name, format]) => ({
    name,
    read: format,
    cell: createElement("dd", {}, "–"),
  }));
  return {
    element: createElement(
      "dl",
      { class: "readouts" },
      ...cells.map(({ name, cell }) =>
        createElement("div", {}, createElement("dt", {}, name), cell),
      ),
    ),
    update(data) {
      for (const { read: format, cell } of cells) cell.textContent = format(data);
    },
  };
}
