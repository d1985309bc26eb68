import { RE2JS } from "re2js";
import { TooSlow, withinTime } from "./time-limit.ts";

/** RE2 writes a counted repeat out in full, so a short pattern can fill much memory. */
const MAX_INSTRUCTIONS = 100_000;
/** A repeated group that holds no other. Its body is captured. */
const REPEATED_GROUP = /\((?:\?:|\?<\w+>)?(?!\?)((?:\\\D|\[(?:\\.|[^\]\\])*\]|[^()[\\])+)\)[*+]/g;
const PROBE_MS = 100;
const PROBE_REPEATS = 64;

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by it. */
  toString(): string;
}

/** Compiles the patterns of one schema. RE2 matches in linear time, so it is used for all that it can express. */
export function createPatternCompiler(): (source: string) => Pattern {
  const compiled = new Map<string, Pattern>();
  let instructions = 0;
  function compile(source: string): Pattern {
    const native = compileNative(source);
    const linear = compileLinear(native);
    if (!linear) return refusingBacktracking(native);
    if ((instructions += linear.programSize()) > MAX_INSTRUCTIONS)
      throw new Error("its patterns are too costly to check. Use maxLength in place of long counted repeats.");
    return { test: (text) => linear.test(text), toString: () => source };
  }
  return (source) => {
    const pattern = compiled.get(source) ?? compile(source);
    compiled.set(source, pattern);
    return pattern;
  };
}

/** Undefined for a pattern with a lookaround or a backreference, such as some of zod's formats. */
function compileLinear(pattern: RegExp): RE2JS | undefined {
  try {
    return RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch {
    return undefined;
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
function refusingBacktracking(pattern: RegExp): RegExp {
  const { source } = pattern;
  const probe = (): void => {
    // A text may never get as far as a group, so each is also tried alone.
    const groups = [...source.matchAll(REPEATED_GROUP)].map(([, body]) => compileNative(`^(?:${body})+$`));
    for (const piece of new Set([...(source.match(/\w+/g) ?? []), ...Array.from(`aA0 ${source}`)]))
      for (const each of [pattern, ...groups]) each.test(`${piece.repeat(PROBE_REPEATS)}\0\n!`);
  };
  try {
    withinTime(PROBE_MS, probe);
    return pattern;
  } catch (error) {
    if (!(error instanceof TooSlow)) throw error;
    throw new Error(`a pattern is too costly to check. Write it without lookarounds and backreferences: ${source}`);
  }
}
