import { parseThinking, Thinking } from "@herdcall/protocol";
import { z } from "zod";
import { isTree } from "./findings.ts";

// Variables give text, so numbers and booleans are accepted in quotes too.

function numeric(value: unknown): unknown {
  return typeof value === "string" && /^\s*-?\d+(?:\.\d+)?\s*$/.test(value) ? Number(value) : value;
}

function folded(value: unknown): unknown {
  return typeof value === "string" ? value.trim().toLowerCase() : value;
}

export function whole(min: number, max?: number) {
  const error = `must be a whole number${max === undefined ? `, ${min} or more` : ` in the range ${min}-${max}`}`;
  return z.preprocess(
    numeric,
    z
      .int({ error })
      .min(min)
      .max(max ?? Number.MAX_SAFE_INTEGER),
  );
}

export function amount(max: number) {
  return z.preprocess(
    numeric,
    z
      .number({ error: `must be a number in the range 0-${max}` })
      .min(0)
      .max(max),
  );
}

export function positive(max: number) {
  return z.preprocess(
    numeric,
    z
      .number({ error: `must be a number above 0, at most ${max}` })
      .positive()
      .max(max),
  );
}

export const flag = z.preprocess(
  (value) => (folded(value) === "true" ? true : folded(value) === "false" ? false : value),
  z.boolean({ error: "must be true or false" }),
);

export function choice<const Options extends readonly [string, ...string[]]>(...options: Options) {
  return z.preprocess(folded, z.enum(options, { error: `must be one of ${options.join(", ")}` }));
}

export const text = z.string({ error: "must be text that is not empty" }).trim().min(1);

/** A list of names. One string will do, with commas between the names. */
export const names = z
  .preprocess(
    (value) => (typeof value === "string" ? value.split(",") : value),
    z.array(text, { error: 'must be a list of names, as in ["a", "b"]' }),
  )
  .meta({ id: "Names", type: ["array", "string"] });

export const thinking = z.preprocess(
  (value) => (typeof value === "string" ? (parseThinking(value) ?? value) : value),
  z.enum(Thinking.options, { error: `must be one of ${Thinking.options.join(", ")}` }),
);

/** An object whose keys are all optional. Unknown ones are kept, and reported by `reportUnknownKeys`. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.looseObject(shape, { error: "must be an object" }).partial();
}

/** Objects by name. Remarks under keys such as `_comment` are passed over. */
export function byName<Value extends z.ZodType>(value: Value) {
  return z.preprocess(
    (written) =>
      isTree(written)
        ? Object.fromEntries(Object.entries(written).filter(([key, item]) => !isComment(key) || isTree(item)))
        : written,
    z.record(z.string(), value, { error: "must be an object with one key for each name" }),
  );
}

export function isComment(key: string): boolean {
  return /^(?:[_$#]|\/\/|(?:comment|note|description)s?$)/.test(key);
}
