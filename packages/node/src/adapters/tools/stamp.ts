// `write` and `edit` give a file a modification time that ends in a fixed fraction of a millisecond. So a session can tell, on
// any node, that a change during one of its commands came from another run's file tools and not from the command.
import type { BigIntStats } from "node:fs";
import type { FileHandle } from "node:fs/promises";

const FRACTION_MS = 0.7775;

function stampedSeconds(wholeMs: number): number {
  return (wholeMs + FRACTION_MS) / 1000;
}

export function stamp(file: FileHandle): Promise<void> {
  const seconds = stampedSeconds(Date.now() - 1);
  return file.utimes(seconds, seconds);
}

export function hasStamp({ mtimeNs }: BigIntStats): boolean {
  const expectedNs = (stampedSeconds(Number(mtimeNs / 1_000_000n)) % 1) * 1e9;
  const foundNs = Number(mtimeNs % 1_000_000_000n);
  // Some versions of Node, and some file systems, keep the time only to 1,000 or 100 nanoseconds.
  return [1, 100, 1000].some((unit) => foundNs === Math.floor(expectedNs / unit) * unit);
}
