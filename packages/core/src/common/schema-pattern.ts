import { RE2JS } from "re2js";
import { TooSlow, withinTime } from "./time-limit.ts";

const PROBE_MS = 50;
const PROBE_REPEATS = 64;

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by it. */
  toString(): string;
}

/** Compiles a schema's `pattern`. RE2 matches in linear time, so it is used for all that it can express. */
export function compilePattern(source: string): Pattern {
  const native = compileNative(source);
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(native));
    return { test: (text) => linear.test(text), toString: () => source };
  } catch {
    // It has a lookaround or a backreference, as some of zod's formats do.
    refuseBacktracking(native);
    return native;
  }
}

function compileNative(source: string): RegExp {
  try {
    return new RegExp(source, "u");
  } catch {
    // Many patterns have escapes such as `\-`, which the Unicode flag forbids.
    return new RegExp(source);
  }
}

/** Tries the texts that make most bad patterns explode. For a pattern that slips by, the check has a time limit. */
function refuseBacktracking(pattern: RegExp): void {
  const words = pattern.source.match(/\w+/g) ?? [];
  const pieces = new Set([...words, ...Array.from(`aA0 ${pattern.source}`)]);
  try {
    withinTime(PROBE_MS, () => pieces.forEach((piece) => pattern.test(`${piece.repeat(PROBE_REPEATS)}\0\n!`)));
  } catch (error) {
    if (!(error instanceof TooSlow)) throw error;
    throw new Error(
      `a pattern is too costly to check. Write it without lookarounds and backreferences: ${pattern.source}`,
    );
  }
}
