/** The least of 1, 2 or 5 times a power of ten that is `least` or more. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/** At most about `most` round whole numbers from `from` to `to`. */
export function roundNumbers(from: number, to: number, most: number): number[] {
  const step = roundStep(Math.max(1, (to - from) / most));
  const first = Math.ceil(from / step);
  return Array.from(
    { length: Math.floor(to / step) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

/** The powers of ten from `from` to `to`, each times the `factors`. */
export function decades(from: number, to: number, factors = [1]): number[] {
  const first = Math.floor(Math.log10(from));
  const powers = Array.from(
    { length: Math.ceil(Math.log10(to)) - first + 1 },
    (_, index) => 10 ** (first + index),
  );
  return powers
    .flatMap((power) => factors.map((factor) => factor * power))
    .filter((value) => value >= from && value <= to);
}
