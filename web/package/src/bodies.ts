// Converts between an array of RnBodyState in the module's memory and an array for each member.
import { RnBodyState } from "./bindings.js";
import { engine } from "./engine.js";
import { throwInvalid } from "./errors.js";
import type { BodyStates, BodyUpdates } from "./types.js";

const SETTABLE_MEMBERS = ["position", "orientation", "velocity", "spin"];

// Every member is an f64, or an array of them.
function locateMember(name: string): { first: number; width: number } {
  const [offset, type] = RnBodyState.members[name as keyof RnBodyState];
  return {
    first: offset / 8,
    width: typeof type === "string" ? 1 : (type as { length: number }).length,
  };
}

function viewStates(address: number, count: number): Float64Array {
  return new Float64Array(engine.buffer, address, (count * RnBodyState.size) / 8);
}

export function readBodyStates(address: number, count: number): BodyStates {
  const [states, stride] = [viewStates(address, count), RnBodyState.size / 8];
  const result: Record<string, Float64Array> = {};
  const values = new Float64Array(states.length); // one allocation is faster than several
  for (const name in RnBodyState.members) {
    const { first, width } = locateMember(name);
    const member = (result[name] = values.subarray(first * count, (first + width) * count));
    for (let body = 0; body < count; body++)
      for (let k = 0; k < width; k++) member[body * width + k] = states[body * stride + first + k];
  }
  return result as BodyStates;
}

/** Copies the arrays that are given. It ignores the read-only members of `BodyStates`. */
export function copyBodyUpdates(updates: Partial<BodyUpdates>): Record<string, Float64Array> {
  const copy: Record<string, Float64Array> = {};
  for (const [name, values] of Object.entries(updates)) {
    if (!Object.hasOwn(RnBodyState.members, name))
      throwInvalid(`unknown key "${name}", expected one of ${SETTABLE_MEMBERS.join(", ")}`);
    if (values === undefined || !SETTABLE_MEMBERS.includes(name)) continue;
    if (typeof values?.length !== "number")
      throwInvalid(`"${name}" has type ${typeof values}, expected an array of numbers`);
    copy[name] = new Float64Array(values);
  }
  return copy;
}

export const hasEveryMember = (updates: object): boolean =>
  SETTABLE_MEMBERS.every((name) => name in updates);

/** A position or a velocity in a plane may have two components for each body. */
export function writeBodyStates(
  address: number,
  count: number,
  updates: Record<string, Float64Array>,
): void {
  const [states, stride] = [viewStates(address, count), RnBodyState.size / 8];
  for (const [name, values] of Object.entries(updates)) {
    const member = locateMember(name);
    const isPlanar = (name === "position" || name === "velocity") && values.length === 2 * count;
    const width = isPlanar ? 2 : member.width;
    if (values.length !== width * count)
      throwInvalid(
        `"${name}" has ${values.length} values, expected ${width} for each of ${count} bodies`,
      );
    for (let body = 0; body < count; body++)
      for (let k = 0; k < width; k++)
        states[body * stride + member.first + k] = values[body * width + k];
  }
}
