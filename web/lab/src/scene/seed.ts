export const SEED_PATTERN = "[0-9a-fA-F]{16}";

export function isSeed(text: string): boolean {
  return new RegExp(`^${SEED_PATTERN}$`).test(text);
}

export function createRandomSeed(): string {
  const [bits = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return bits.toString(16).padStart(16, "0");
}
