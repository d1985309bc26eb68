import { errorMessage, type OutputSchema } from "@herdcall/protocol";

export type Checked = { readonly data: unknown } | { readonly mismatch: string };

let loading: Promise<typeof import("./json-schema.ts")> | undefined;

/** The validator is large, so only a process that meets a schema loads it. */
const validator = (): NonNullable<typeof loading> => (loading ??= import("./json-schema.ts"));

/** Every repeat before the content is bounded, so that matching takes linear time. */
const ONE_FENCE = /^(`{3,6}|~{3,6}) ?(?:[a-z][\w-]{0,20}(?=\s)|json)?([^]*)\1$/i;

/** Why the schema cannot be used, if it cannot. */
export async function schemaFault(schema: OutputSchema): Promise<string | undefined> {
  return (await validator()).faultOf(schema);
}

/** Reads a reply as JSON, bare or in one code fence. */
export function parseReply(reply: string): Checked {
  const text = reply.trim();
  try {
    return { data: JSON.parse((ONE_FENCE.exec(text)?.[2] ?? text).trim()) };
  } catch (error) {
    // The parser quotes a piece of the text, which it may cut inside a character.
    return { mismatch: `It is not JSON (${errorMessage(error).toWellFormed()}).` };
  }
}

/** Reads a final reply as JSON, and checks it. */
export async function checkReply(schema: OutputSchema, reply: string): Promise<Checked> {
  const parsed = parseReply(reply);
  const mismatch = "data" in parsed && (await validator()).mismatchOf(schema, parsed.data);
  return mismatch ? { mismatch } : parsed;
}
