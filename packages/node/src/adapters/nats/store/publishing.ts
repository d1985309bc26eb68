import type { ApiError } from "@nats-io/jetstream";
import { MsgHdrsImpl } from "@nats-io/transport-node";
import { nanoid } from "nanoid";
import type { Outgoing } from "../wire/connection.ts";
import { CODES } from "../wire/errors.ts";
import type { Failure, Inbox } from "../wire/inbox.ts";
import { decodeJson } from "../wire/json.ts";

export const EXPECTED_SEQUENCE = "Nats-Expected-Last-Subject-Sequence";
export const EXPECTED_FILTER = "Nats-Expected-Last-Subject-Sequence-Subject";

/** More than the subject and headers of any write take. */
export const HEADER_ROOM_BYTES = 1024;

const ACK_TIMEOUT_MS = 5000;
/** When to ask a lone server whether it has dropped a write. */
const OVERDUE_MS = 1000;
/** No stream ever gets this far, so a write that expects it is always refused. */
const NEVER = { "Nats-Expected-Last-Sequence": String(Number.MAX_SAFE_INTEGER) };

export interface Write {
  readonly subject: string;
  readonly body: Uint8Array;
  /** These are not escaped, so they must never hold a user's text. */
  readonly headers: Record<string, string>;
}

/** Where writes go. `single` says that one server holds the stream's only copy. */
export interface Destination {
  readonly inbox: Inbox;
  readonly stream: string;
  readonly single: boolean;
}

/** For a batch, `seq` is that of its last write. `dropped` means that the server's disk failed the write. */
export type Ack = { readonly seq: number; readonly error?: ApiError } | Failure | "dropped";

/** Headers that are encoded already. With the client's own `publish` and headers, a write takes twice the CPU. */
class EncodedHeaders extends MsgHdrsImpl {
  readonly #lines: string;

  constructor(lines: string) {
    super();
    this.#lines = lines;
  }

  override encode(): Uint8Array {
    return Buffer.from(`NATS/1.0\r\n${this.#lines}\r\n`);
  }
}

export function toMessage({ subject, body, headers }: Write, batchLines = ""): Outgoing {
  let lines = batchLines;
  for (const name in headers) lines += `${name}: ${headers[name]}\r\n`;
  return { subject, body, headers: lines ? new EncodedHeaders(lines) : undefined };
}

/** By hand, since the client's batches drop the expected-sequence headers, and wait a round trip after their first message. */
function toBatch(writes: readonly Write[]): Outgoing[] {
  // It is stored with every write, and needs only to differ from those of the few batches that are open.
  const id = nanoid(7);
  return writes.map((write, index) => {
    const commit = index === writes.length - 1 ? "Nats-Batch-Commit: 1\r\n" : "";
    return toMessage(write, `Nats-Batch-Id: ${id}\r\nNats-Batch-Sequence: ${index + 1}\r\n${commit}`);
  });
}

/** Makes one try at storing writes to one stream, all of them or none. */
export async function publish({ inbox, single }: Destination, writes: readonly Write[]): Promise<Ack> {
  const messages = writes.length > 1 ? toBatch(writes) : writes.map((write) => toMessage(write));
  const last = messages.pop();
  if (!last) return "absent";
  for (const message of messages) inbox.connection.publish(message);
  // A server whose disk fails a write says nothing. But a lone server answers a stream's writes in order, so an answer
  // to a later write, one that needs no disk, shows that this one was dropped.
  let overtaken = false;
  const sendLater = async (): Promise<void> => {
    const later = toMessage({ subject: last.subject, body: new Uint8Array(), headers: NEVER });
    const answer = await inbox.request(later, ACK_TIMEOUT_MS - OVERDUE_MS);
    const ack = typeof answer === "string" ? undefined : (decodeJson(answer.data) as { error?: ApiError } | undefined);
    overtaken = ack?.error?.err_code === CODES.wrongLastSequence;
  };
  const reply = await (single ? inbox.request(last, OVERDUE_MS, sendLater) : inbox.request(last, ACK_TIMEOUT_MS));
  if (reply === "timeout" && overtaken) return "dropped";
  return typeof reply === "string" ? reply : ((decodeJson(reply.data) as Ack | undefined) ?? "timeout");
}
