// The interfaces between a demo and the page.
import type { Look, Simulation } from "runnel-fluid";
import type { GestureHandler } from "../page/gestures.js";
import type { SceneChanges } from "../scene/text.js";
import type { Option } from "../ui/controls.js";

/**
 * A bump added to the bed. x and y are fractions of the domain; radius and height are in metres.
 */
export type TerrainEdit = [x: number, y: number, radius: number, height: number];

export interface DemoContext<Sim extends Simulation> {
  /** Replaced by every `applyChanges`. */
  readonly sim: Sim;
  readonly variantId: string | undefined;
  /** The view's width over its height. */
  readonly aspectRatio: number;
  /** Persists across restarts and in links. Setting it does not modify the simulation. */
  terrainEdits: TerrainEdit[];
  /** Edits the scene and keeps the fluid's state. A function is evaluated after earlier edits. */
  applyChanges(changes: SceneChanges | (() => SceneChanges)): void;
  /** Edits only the scene text, for a change that the simulation already has. */
  recordChanges(changes: SceneChanges): void;
  restart(changes: SceneChanges): void;
  requestRedraw(): void;
}

export interface Tool extends Option, GestureHandler {
  hint: string;
}

/** A demo's state between restarts. Gesture handlers only record input, and `update` applies it. */
export interface DemoSession {
  tools: Tool[];
  /** The controls are initialized from the scene's current values. */
  createControls(): Node[];
  createFooter?(): Node[];
  getLook(): Look;
  /** Called before each frame with its simulated duration, which is 0 while paused. */
  update(seconds: number): Promise<void>;
  maxFrameSeconds?: number;
  updateReadouts(): Promise<void>;
  readoutIntervalMs: number;
}

export interface Variant extends Option {
  text: string;
}

export interface Demo<Sim extends Simulation = Simulation> {
  id: string;
  title: string;
  description: string;
  model: Sim["model"];
  /** The URL parameter that selects the variant. */
  variantParameter: "quality" | "case";
  variants: [Variant, ...Variant[]];
  getDefaultVariant(hasGpu: boolean): string;
  /** The view fills its container instead of keeping the domain's aspect ratio. */
  fillsContainer?: boolean;
  hasSeedInUrl?: boolean;
  warmUpSteps?: number;
  createSession(context: DemoContext<Sim>): DemoSession;
}
