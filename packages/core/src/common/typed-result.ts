import type { OutputSchema } from "@herdcall/protocol";

export type Checked = { readonly data: unknown } | { readonly mismatch: string };

/** The validator is large, so only a process that meets a schema loads it. */
const validator = (): Promise<typeof import("./json-schema.ts")> => import("./json-schema.ts");

const ONE_FENCE = /^```[\w-]*[ \t]*\r?\n([^]*?)\r?\n?[ \t]*```$/;

/** Why the schema cannot be used, if it cannot. */
export async function schemaFault(schema: OutputSchema): Promise<string | undefined> {
  return (await validator()).faultOf(schema);
}

/** Reads a final reply as JSON, bare or in one code fence, and checks it. */
export async function checkReply(schema: OutputSchema, reply: string): Promise<Checked> {
  const text = reply.trim();
  let data: unknown;
  try {
    data = JSON.parse(ONE_FENCE.exec(text)?.[1] ?? text);
  } catch (error) {
    return { mismatch: `It is not JSON (${(error as Error).message}).` };
  }
  const mismatch = (await validator()).mismatchOf(schema, data);
  return mismatch === undefined ? { data } : { mismatch };
}
