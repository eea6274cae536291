// The momentum equation, with a switch and a magnitude bar for each term.
import type { Diagnostics, Flow } from "runnel-fluid";
import { getValue } from "../../scene/values.js";
import { createSwitchInput } from "../../ui/controls.js";
import { type Child, createElement, createIcon } from "../../ui/dom.js";
import { formatQuantity } from "../../ui/numbers.js";
import type { DemoContext } from "../demo.js";

interface Term {
  /** The key under `terms`, and the prefix of the term's diagnostic. */
  id: string;
  label: string;
  colour: string;
  sign?: string;
  formula: Child[];
}

const createUprightText = (text: string): Node => createElement("span", { class: "upright" }, text);

function createFraction(numerator: Child[], denominator: Child[]): Node {
  return createElement(
    "span",
    { class: "fraction" },
    createElement("span", {}, ...numerator),
    createElement("span", {}, ...denominator),
  );
}

function createTerms(): Term[] {
  return [
    {
      id: "acceleration",
      label: "Change",
      colour: "",
      formula: [createFraction([createIcon("partial"), "u"], [createIcon("partial"), "t"])],
    },
    {
      id: "convection",
      label: "Convection",
      colour: "gold",
      sign: "+",
      formula: [
        createUprightText("("),
        "u",
        createUprightText("\u2009·\u2009"),
        createIcon("nabla"),
        createUprightText(")"),
        "u",
      ],
    },
    {
      id: "pressure",
      label: "Pressure",
      colour: "blue",
      sign: "=",
      formula: [createUprightText("−"), createFraction([createIcon("nabla"), "p"], ["ρ"])],
    },
    {
      id: "viscosity",
      label: "Viscosity",
      colour: "green",
      sign: "+",
      formula: ["ν\u2009", createIcon("nabla"), createUprightText("²"), "u"],
    },
    { id: "buoyancy", label: "Buoyancy", colour: "coral", sign: "+", formula: ["βgT"] },
    { id: "force", label: "Force", colour: "violet", sign: "+", formula: ["f"] },
  ];
}

export class EquationView {
  readonly #context: DemoContext<Flow>;
  readonly #terms = createTerms().map((term) => ({
    ...term,
    bar: createElement("span", { class: "bar" }),
    magnitude: createElement("small", {}, "–"),
  }));

  constructor(context: DemoContext<Flow>) {
    this.#context = context;
  }

  createControl(): Node {
    const elements = this.#terms.flatMap(({ id, label, colour, sign, formula, bar, magnitude }) => {
      const content = [
        createElement("span", { class: "formula", "aria-hidden": "true" }, ...formula),
        bar,
        createElement("span", { class: "name" }, label),
        magnitude,
      ];
      if (!sign) return [createElement("div", { class: "term" }, ...content)];
      const input = createSwitchInput(
        `${label} term`,
        getValue(this.#context.sim, `terms.${id}`) !== false,
        (isOn) => {
          this.#context.applyChanges({ [`terms.${id}`]: isOn });
        },
      );
      return [
        createElement("span", { class: "sign", "aria-hidden": "true" }, sign),
        createElement(
          "label",
          { class: `term ${colour}`, title: "Switch this term on or off" },
          ...content,
          input,
        ),
      ];
    });
    return createElement(
      "div",
      { class: "equation", role: "group", "aria-label": "The Navier-Stokes equation" },
      ...elements,
    );
  }

  /** Each bar shows its term's RMS acceleration relative to the largest. */
  showDiagnostics(diagnostics: Diagnostics): void {
    const getRms = (id: string): number => diagnostics[`${id}_rms`] ?? 0;
    const maxRms = Math.max(...this.#terms.map(({ id }) => getRms(id)));
    for (const { id, bar, magnitude } of this.#terms) {
      bar.style.setProperty("--fraction", (getRms(id) / (maxRms || 1)).toFixed(3));
      magnitude.textContent = formatQuantity(getRms(id), "m/s²");
    }
  }
}
