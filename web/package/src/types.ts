// The public types. Units are SI. Those that mirror a C struct are generated from include/runnel/,
// whose comments describe each member.
import type {
  RnBodyState,
  RnCamera,
  RnFieldInfo,
  RnGaugeReading,
  RnHelm,
  RnHull,
  RnInletMotion,
  RnLiquidMotion,
  RnLoad,
  RnMotion,
  RnPointer,
  RnProgress,
  RnSimInfo,
  RnStroke,
  RnTerms,
} from "./bindings.js";

/** A C struct as an argument: vectors are read-only, and `Optional` members may be omitted. */
type Argument<T, Optional extends keyof T = never> = {
  [Name in keyof (Omit<T, Optional> & Partial<Pick<T, Optional>>)]: T[Name &
    keyof T] extends number[]
    ? Vector
    : T[Name & keyof T];
};

export type Model = "flow" | "shallow" | "liquid";
export type Backend = "cpu" | "gpu";

/** Two components in a 2D model, and three in a 3D model. */
export type Vector = readonly number[];

/** Values in C order, with row 0 at the lowest y. */
export interface Grid<Values = Float32Array> {
  values: Values;
  shape: readonly number[];
}

export interface ReadOptions<Values> {
  /** Receives the result, at its start, instead of a new array. Reusing one array is faster. */
  out?: Values;
}

/** In a scene, a list of numbers. As the values of a `Grid`, a field, a table or a polyline. */
export type NumberArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Uint8Array
  | Uint16Array
  | Uint32Array;

export type SceneValue =
  | string
  | number
  | boolean
  | Date
  | null
  | undefined
  | NumberArray
  | Grid<NumberArray>
  | readonly SceneValue[]
  | SceneObject;

export interface SceneObject {
  readonly [key: string]: SceneValue;
}

/** A built-in scene's name, YAML text, or the same keys as an object. */
export type Scene = string | SceneObject;

export interface SceneOptions {
  /** Values that replace the scene's, by dotted key: `{"time.step": 0.01}`. `null` removes one. */
  set?: SceneObject;
  /** The bytes of the .npy and .csv files that the scene names. */
  files?: Readonly<Record<string, Uint8Array>>;
  /** The name of the scene text in error messages. */
  name?: string;
  /** In bytes. A scene that needs more is rejected before anything is allocated. */
  memoryLimit?: number;
}

export interface SimulationOptions extends SceneOptions {
  /** "auto" (the default) uses a hardware GPU if there is one. "gpu" accepts any adapter. */
  backend?: Backend | "auto";
  /** The caller's device, which Runnel never destroys. */
  device?: GPUDevice;
}

export interface Plan {
  model: Model;
  cells: number[];
  size: number[];
  memoryBytes: number;
  /** The initial dimensionless numbers, such as the Reynolds and Courant numbers. */
  numbers: Record<string, number>;
  advice: string | null;
  /** The fixed time step, or 0 for adaptive steps. */
  step: number;
  /** `time.end`, or Infinity if the scene has none. */
  end: number;
  /** `time.start` in seconds since 1970, UTC; 0 where the scene has no date. */
  startDate: number;
  images: string[];
  /** The colour map range of each image for which the scene specifies one. */
  ranges: Record<string, number>;
  exposure: number;
  bodies: string[];
  /** The scene, with every default filled in. */
  scene: SceneObject;
}

export interface Info extends Omit<RnSimInfo, "model" | "backend"> {
  model: Model;
  backend: Backend;
}

/** `remaining` is the part of the requested duration that `maxSteps` prevented. */
export type Progress = RnProgress;

export interface AdvanceOptions {
  maxSteps?: number;
}

export type Pointer = Argument<RnPointer, "position" | "velocity">;
export type Stroke = Argument<RnStroke, "dye">;

/** `channels` is the number of values in one sample, and 0 for a list of points. */
export type FieldInfo = Omit<RnFieldInfo, "rank">;

export interface Samples extends Grid {
  /** One for each point. A point's values are NaN unless its status is "ok". */
  statuses: ("ok" | "outside" | "solid")[];
}

/** `time`, `steps`, and the model's quantities under the names that the command line gives them. */
export interface Diagnostics {
  time: number;
  steps: number;
  [quantity: string]: number;
}

/** Wall-clock time since `setProfiling(true)`. */
export interface Profile {
  steps: number;
  seconds: number;
  /** Seconds by phase name. */
  phases: Record<string, number>;
}

/** A solid's or a hull's index or name. Finding a name takes time in proportion to the body count. */
export type BodyId = number | string;

/**
 * Each array has the bodies' values in order: four for `orientation`, which is a quaternion
 * (x, y, z, w), one for `mass`, and three for the others.
 */
export type BodyStates = Record<keyof RnBodyState, Float64Array>;

/** As in `BodyStates`. A position or a velocity in a plane may omit z. */
export type BodyUpdates = Record<
  "position" | "orientation" | "velocity" | "spin",
  ArrayLike<number>
>;

export type Load = RnLoad;
export type GaugeReading = RnGaugeReading;

export interface Look {
  /** By default the scene's first image, or else the model's main picture. */
  field?: string;
  /** The magnitude at the colour map's end; 0 fits it to the field. By default the scene's. */
  range?: number;
  /** In stops. By default the scene's. */
  exposure?: number;
}

export interface PictureOptions extends Look {
  width: number;
  height: number;
  colourBar?: boolean;
}

/** sRGB with opaque alpha, top row first: `new ImageData(pixels, width, height)`. */
export interface Picture {
  width: number;
  height: number;
  pixels: Uint8ClampedArray<ArrayBuffer>;
}

export type Terms = RnTerms;
export type Motion = Argument<RnMotion>;
export type LiquidMotion = Argument<RnLiquidMotion>;
export type InletMotion = Argument<RnInletMotion>;
type RequiredHullMember =
  "center" | "keel" | "length" | "beam" | "height" | "heading" | "velocity" | "turnRate" | "drag";

export interface Hull extends Argument<
  Omit<RnHull, "shape" | "name">,
  Exclude<keyof RnHull, RequiredHullMember | "shape" | "name">
> {
  shape?: "half_ellipsoid" | "box";
}

export type Helm = Argument<RnHelm, "thrust" | "rudder">;

/** `fieldOfView` is vertical, in degrees. */
export type Camera = Argument<RnCamera, "fieldOfView">;

export interface Mesh {
  positions: Float32Array;
  normals: Float32Array;
  velocities: Float32Array;
  triangles: Uint32Array;
  /** Present only where f32 cannot resolve the positions, as at map coordinates. */
  precisePositions?: Float64Array;
}
