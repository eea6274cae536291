// Controls and readouts of the adaptive grid.
import type { Diagnostics, Liquid } from "runnel-fluid";
import { getValue } from "../../scene/values.js";
import { createGroup, createNote, createReadouts, createToggle } from "../../ui/controls.js";
import { formatCount } from "../../ui/numbers.js";
import type { DemoContext } from "../demo.js";

export class AdaptivityPanel {
  showsOverlay: boolean;
  readonly #context: DemoContext<Liquid>;
  readonly readouts = createReadouts<Diagnostics>({
    "Coarse cells": (diagnostics) => formatCount(diagnostics.coarse_leaves ?? NaN),
    Junctions: (diagnostics) => formatCount(diagnostics.junctions ?? NaN),
    Refined: (diagnostics) => formatCount(diagnostics.promotions ?? NaN),
    Coarsened: (diagnostics) => formatCount(diagnostics.demotions ?? NaN),
  });

  constructor(context: DemoContext<Liquid>) {
    this.#context = context;
    this.showsOverlay = context.sim.plan.images[0] === "resolution";
  }

  createControl(): Node {
    const context = this.#context;
    const createKeyToggle = (label: string, key: string): Node =>
      createToggle(label, getValue(context.sim, key) === true, (isOn) => {
        context.applyChanges({ [key]: isOn });
      });
    return createGroup(
      "Adaptive grid",
      createToggle("Overlay", this.showsOverlay, (isOn) => {
        this.showsOverlay = isOn;
        context.recordChanges({ "output.images": [isOn ? "resolution" : "liquid"] });
        context.requestRedraw();
      }),
      createKeyToggle("Force fine", "adaptivity.force_fine"),
      createKeyToggle("Freeze importance", "adaptivity.freeze_importance"),
      this.readouts.element,
      createNote(
        "Where the water is deep and calm, eight cells merge into one coarse cell. The overlay shows coarse cells in green, and the fine cells beside them in orange.",
      ),
    );
  }
}
