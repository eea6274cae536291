// Number formatting and rounding.

const THREE_DIGIT_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const SI_PREFIXES = new Map([
  [-2, "µ"],
  [-1, "m"],
  [0, ""],
  [1, "k"],
  [2, "M"],
  [3, "G"],
]);

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

export function roundToDigits(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}

export function formatNumber(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "–" : "∞";
  const magnitude = Math.abs(value);
  const isModerate = magnitude === 0 || (magnitude >= 1e-3 && magnitude < 1e6);
  return (isModerate ? THREE_DIGIT_FORMAT.format(value) : value.toExponential(1)).replace(
    /^-/,
    "−",
  );
}

/** Formats with an SI prefix, so `unit` must not begin with a power such as m². */
export function formatQuantity(value: number, unit: string): string {
  const exponent = Math.floor(Math.log10(Math.abs(roundToDigits(value, 3))) / 3);
  const prefix = SI_PREFIXES.get(exponent);
  return prefix === undefined
    ? `${formatNumber(value)} ${unit}`
    : `${formatNumber(value / 1000 ** exponent)} ${prefix}${unit}`;
}

export function formatCount(value: number): string {
  return Number.isNaN(value) ? "–" : value.toLocaleString("en");
}
