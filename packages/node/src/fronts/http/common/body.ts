import type { IncomingMessage } from "node:http";
import { errorMessage, HerdcallError } from "@herdcall/protocol";
import { BodyTooLarge } from "./errors.ts";

/** Enough for the longest text that a session accepts, even at several bytes a character. */
export const MAX_BODY_BYTES = 16 * 1024 * 1024;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** The request's JSON, whatever its Content-Type says. An empty body reads as `{}`. */
export async function readJson(incoming: IncomingMessage): Promise<unknown> {
  const bytes = await readBytes(incoming);
  try {
    return bytes.length === 0 ? {} : withoutNulls(JSON.parse(utf8.decode(bytes)));
  } catch (error) {
    throw new HerdcallError("invalid", `Invalid body: it must be JSON in UTF-8 (${errorMessage(error)})`);
  }
}

/**
 * Drops fields that are null, which is how many languages write a field that is not set. It does so at the top level
 * and in `route`, and leaves the caller's `metadata` as it is.
 */
function withoutNulls(value: unknown, nested = false): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, field]) => field !== null)
      .map(([name, field]) => [name, name === "route" && !nested ? withoutNulls(field, true) : field]),
  );
}

function readBytes(incoming: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new BodyTooLarge(`The body must be at most ${MAX_BODY_BYTES} bytes.`));
    if (Number(incoming.headers["content-length"]) > MAX_BODY_BYTES) return refuse();

    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) refuse();
      else chunks.push(chunk);
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks)));
    incoming.on("error", () => reject(new HerdcallError("invalid", "Invalid body: it was cut short.")));
  });
}
