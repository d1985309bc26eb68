import type { Revision } from "@herdcall/core";
import { addressOf, Message, type SessionAddress, SessionKey, splitAddress } from "@herdcall/protocol";
import { z } from "zod";

// Every node turns a given log into exactly the same bytes. So two nodes that share a folder may both write the
// same part of a file, and need no lock. The last line of each log entry ends with that entry's revision, which
// tells a node where to resume.

export interface Session {
  readonly key: SessionAddress;
  readonly sessionId: string;
}

/** The end of the last whole entry in a file. */
export interface Cursor {
  readonly offset: number;
  readonly messages: number;
  readonly revision: Revision;
}

const SessionId = z.string().regex(/^[\w-]{1,128}$/);

const Header = z.object({
  type: z.literal("session"),
  id: SessionId,
  sessionKey: SessionKey,
  tenant: z.string().optional(),
});

export function headerLine({ key, sessionId }: Session, createdAt: number): string {
  const { key: sessionKey, tenant } = splitAddress(key);
  const timestamp = new Date(createdAt).toISOString();
  return `${JSON.stringify({ type: "session", version: 1, id: sessionId, timestamp, sessionKey, tenant })}\n`;
}

/** Gives nothing for a file that we did not write. */
export function parseHeader(line: string): Session | undefined {
  try {
    const { id, sessionKey, tenant } = Header.parse(JSON.parse(line));
    return { key: addressOf({ key: sessionKey, tenant }), sessionId: id };
  } catch {
    return undefined;
  }
}

/** `before` is how many messages precede these. */
export function messageLines(messages: readonly Message[], before: number, revision?: Revision): string {
  const lines = messages.map((message, at) =>
    JSON.stringify({
      type: "message",
      timestamp: new Date(message.timestamp).toISOString(),
      // Parsing puts the keys in one order, whether the message was made here or read from the store.
      message: Message.parse(message),
      seq: before + at + 1,
      revision: at === messages.length - 1 ? revision : undefined,
    }),
  );
  return lines.map((line) => `${line}\n`).join("");
}

/** JSON has no raw newline inside a value, so a message's own text cannot match. */
const ENTRY_END = /,"seq":(\d+),"revision":(\d+)\}\n/g;
export const ENTRY_END_MAX_BYTES = 64;

/** The last entry that ends in `bytes`, which start at `position` in their file. */
export function lastCursor(bytes: Buffer, position: number): Cursor | undefined {
  const match = [...bytes.toString("latin1").matchAll(ENTRY_END)].at(-1);
  return (
    match && {
      offset: position + match.index + match[0].length,
      messages: Number(match[1]),
      revision: Number(match[2]),
    }
  );
}
