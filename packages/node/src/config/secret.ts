import { HerdcallError } from "@herdcall/protocol";
import { z } from "zod";
import type { Secret } from "./types.ts";

/**
 * Takes the place of a string that this host cannot fill in, as when its variable is not set. Where the schema wants a
 * plain string, `problem` is reported at once. Where it wants a `secret`, the error waits until `reveal` is called.
 */
export class Unresolved implements Secret {
  readonly file: string;
  readonly key: string;
  readonly problem: string;
  /** A `{ source, id }` reference, as opposed to text with a `${VAR}` in it. */
  readonly reference: boolean;

  constructor(place: { file: string; key: string }, problem: string, reference = false) {
    this.file = place.file;
    this.key = place.key;
    this.problem = problem;
    this.reference = reference;
  }

  get message(): string {
    return `${this.file}: ${this.key}: ${this.problem}`;
  }

  reveal(): string {
    throw new HerdcallError("config", this.message);
  }
}

/** The value lives in a closure, out of reach of `JSON.stringify`, `inspect` and loggers. */
export function secretOf(value: string): Secret {
  return { reveal: () => value };
}

/** A credential, or any other string that only the hosts that use it need to be able to fill in. */
export const secret: z.ZodType<Secret, string | Unresolved> = z
  .custom<string | Unresolved>((value) => typeof value === "string" || value instanceof Unresolved, {
    error: 'must be a string, "${VARIABLE}" or { source: "env", id: "VARIABLE" }',
  })
  .meta({
    id: "Secret",
    anyOf: [
      { type: "string" },
      {
        type: "object",
        properties: { source: { enum: ["env", "file"] }, provider: { type: "string" }, id: { type: "string" } },
        required: ["source", "id"],
      },
    ],
  })
  .transform((value) => (typeof value === "string" ? secretOf(value) : value));
