import type { Diagnostics, Liquid } from "runnel-fluid";
import tank from "../../../scenes/tank.yaml";
import { editSceneText } from "../../scene/text.js";
import { getItemKeys, getNumber } from "../../scene/values.js";
import { createGroup, createReadouts, createToggle } from "../../ui/controls.js";
import { formatCount, formatNumber } from "../../ui/numbers.js";
import {
  GRAVITY_SLIDER,
  createOptionalGroup,
  createSceneSliders,
  roundLengths,
} from "../common.js";
import type { DemoSession, DemoContext, Demo, Tool } from "../demo.js";
import { AdaptivityPanel } from "./adaptive.js";
import { BallController } from "./ball.js";
import { OrbitCamera } from "./orbit-camera.js";

const CLOSED_STOP_TIME = 1e-9; // s; the `stop` of a closed inlet

function createDragTool(
  context: DemoContext<Liquid>,
  orbit: OrbitCamera,
  ball: BallController | undefined,
): Tool {
  const recordCamera = (): void => {
    context.recordChanges({
      "camera.position": roundLengths(context.sim, orbit.position),
      "camera.target": roundLengths(context.sim, orbit.target),
    });
  };
  return {
    id: "drag",
    label: "Drag",
    hint: `${ball ? "Drag the ball, or drag elsewhere" : "Drag"} to orbit the tank. Pinch or scroll to zoom.`,
    onPress: (position) =>
      ball?.pick(orbit.position, orbit.forward, orbit.getRay(position, context.aspectRatio)),
    onMove(position, from) {
      if (ball?.isHeld) ball.dragTo(orbit.position, orbit.getRay(position, context.aspectRatio));
      else orbit.rotate(position, from);
      context.requestRedraw();
    },
    onRelease(_, isTap) {
      if (!ball?.isHeld && !isTap) recordCamera();
      ball?.release();
    },
    onZoom(factor) {
      orbit.zoom(factor);
      recordCamera();
      context.requestRedraw();
    },
  };
}

function createInletToggle(context: DemoContext<Liquid>): Node[] {
  const inletKeys = getItemKeys(context.sim, "inlets");
  const setInletsOpen = (isOn: boolean): void => {
    context.applyChanges(
      Object.fromEntries(
        inletKeys.map((inletKey) => [`${inletKey}.stop`, isOn ? null : CLOSED_STOP_TIME]),
      ),
    );
  };
  return inletKeys.length
    ? [
        createToggle(
          "Inlet",
          getNumber(context.sim, "inlets.0.stop") !== CLOSED_STOP_TIME,
          setInletsOpen,
        ),
      ]
    : [];
}

function createSession(context: DemoContext<Liquid>): DemoSession {
  const orbit = new OrbitCamera(context.sim);
  const ball = BallController.find(context.sim);
  const adaptivity = new AdaptivityPanel(context);
  const readouts = createReadouts<Diagnostics>({
    Particles: (diagnostics) => formatCount(diagnostics.particles ?? NaN),
    Volume: (diagnostics) => `${formatNumber(diagnostics.volume ?? NaN)} m³`,
    "Top speed": (diagnostics) => `${formatNumber(diagnostics.max_speed ?? NaN)} m/s`,
  });
  return {
    tools: [createDragTool(context, orbit, ball)],
    createControls: () => [
      ...createOptionalGroup("Tank", [
        ...createInletToggle(context),
        ...createSceneSliders(context, { gravity: GRAVITY_SLIDER }),
      ]),
      adaptivity.createControl(),
      createGroup("Numbers", readouts.element),
    ],
    getLook() {
      context.sim.setCamera(orbit.getCamera(context.aspectRatio));
      return { field: adaptivity.showsOverlay ? "resolution" : "liquid" };
    },
    update: async (seconds) => ball?.update(context.sim, seconds),
    updateReadouts: async () => {
      const diagnostics = await context.sim.diagnostics();
      readouts.update(diagnostics);
      adaptivity.readouts.update(diagnostics);
    },
    readoutIntervalMs: 500,
  };
}

/** Returns the tank scene with `factor` times as many cells along each axis. */
function createRefinedScene(factor: number, step: string): string {
  return editSceneText(tank, {
    "domain.cells": [28 * factor, 18 * factor, 14 * factor],
    "time.step": step,
    particle_capacity: 60_000 * factor ** 3,
    "foam.count": 6000 * factor ** 2,
  });
}

export const liquid: Demo<Liquid> = {
  id: "liquid",
  title: "Liquid",
  description:
    "Water in three dimensions, carried by particles and held together by a grid. Each pixel follows its own ray of light through it.",
  model: "liquid",
  variantParameter: "quality",
  variants: [
    { id: "low", label: "Low", text: tank },
    { id: "medium", label: "Medium", text: createRefinedScene(2, "1/60") },
    { id: "high", label: "High", text: createRefinedScene(3, "1/120") },
  ],
  getDefaultVariant: (hasGpu) => (hasGpu ? "medium" : "low"),
  fillsContainer: true,
  createSession,
};
