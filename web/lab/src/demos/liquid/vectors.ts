export type Vector = readonly number[];

/** Returns a + factor * b. */
export function addScaled(a: Vector, b: Vector, factor = 1): number[] {
  return a.map((component, axis) => component + factor * (b[axis] ?? 0));
}

export function dot(a: Vector, b: Vector): number {
  return a.reduce((sum, component, axis) => sum + component * (b[axis] ?? 0), 0);
}

export function scaleVector(a: Vector, factor: number): number[] {
  return a.map((component) => component * factor);
}
