import type { Ids } from "../src/ports/index.ts";

/** Ids that depend only on the seed. The generator is sfc32, whose counter keeps it out of short cycles. */
export function createSeededIds(seed: number): Ids {
  let [a, b, c, counter] = [0x9e3779b9, seed | 0, Math.floor(seed / 2 ** 32), 1];

  function random(): number {
    const next = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + next) | 0;
    return (next >>> 0) / 2 ** 32;
  }

  function digits(length: number, base: number): string {
    return Array.from({ length }, () => Math.floor(random() * base).toString(base)).join("");
  }

  // Neighbouring seeds start out alike.
  for (let round = 0; round < 15; round++) random();

  return {
    random,
    token: (length) => digits(length, 36),
    uuid: () => `${digits(8, 16)}-${digits(4, 16)}-4${digits(3, 16)}-8${digits(3, 16)}-${digits(12, 16)}`,
  };
}
