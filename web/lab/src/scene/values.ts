// Reads values of a validated scene by dotted key, as for `--set`.
import type { Simulation } from "runnel-fluid";

type PlanHolder = Pick<Simulation, "plan">;

export function getValue({ plan }: PlanHolder, key: string): unknown {
  return key
    .split(".")
    .reduce<unknown>(
      (value, segment) => (value as Record<string, unknown> | undefined)?.[segment],
      plan.scene,
    );
}

/** Returns undefined unless the value is a plain number (and not, for example, a table). */
export function getNumber(sim: PlanHolder, key: string): number | undefined {
  const value = getValue(sim, key);
  return typeof value === "number" ? value : undefined;
}

export function getVector(sim: PlanHolder, key: string): number[] | undefined {
  const value = getValue(sim, key);
  return Array.isArray(value) && value.every((component) => typeof component === "number")
    ? value
    : undefined;
}

/** Returns the keys of a list's items: "solids.0", "solids.1" and so on. */
export function getItemKeys(sim: PlanHolder, key: string): string[] {
  const value = getValue(sim, key);
  return Array.isArray(value) ? value.map((_, index) => `${key}.${String(index)}`) : [];
}

/** Returns whether any of `members` of the item is present and nonzero. */
export function hasNonzeroMember(sim: PlanHolder, itemKey: string, ...members: string[]): boolean {
  return members.some((member) =>
    [getValue(sim, `${itemKey}.${member}`) ?? 0].flat().some(Boolean),
  );
}
