export interface Backoff {
  readonly firstMs: number;
  readonly maxMs: number;
}

/** The wait after the given number of earlier waits. Randomness is passed in, so that a seed replays it. */
export function backoffMs({ firstMs, maxMs }: Backoff, earlier: number, random: number): number {
  return Math.round(Math.min(maxMs, firstMs * 2 ** earlier) * (0.75 + random / 4));
}
