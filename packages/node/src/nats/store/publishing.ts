import type { ApiError } from "@nats-io/jetstream";
import { MsgHdrsImpl, nuid } from "@nats-io/transport-node";
import type { Outgoing } from "../wire/connection.ts";
import type { Failure, Inbox } from "../wire/inbox.ts";
import { decodeJson } from "../wire/json.ts";

export const EXPECTED_SEQUENCE = "Nats-Expected-Last-Subject-Sequence";
export const EXPECTED_FILTER = "Nats-Expected-Last-Subject-Sequence-Subject";

const ACK_TIMEOUT_MS = 5000;

export interface Write {
  readonly subject: string;
  readonly body: Uint8Array;
  /** Sent unchecked, so never a user's text. */
  readonly headers: Record<string, string>;
}

/** For a batch, `seq` is that of its last write. */
export type Ack = { readonly seq: number; readonly error?: ApiError } | Failure;

/** The client's own checks and encoding of each header cost more than the rest of a publish. */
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

/** By hand, because the client's own batches drop expectations and wait for an answer to their first message. */
function toBatch(writes: readonly Write[]): Outgoing[] {
  const id = nuid.next();
  return writes.map((write, index) => {
    const commit = index === writes.length - 1 ? "Nats-Batch-Commit: 1\r\n" : "";
    return toMessage(write, `Nats-Batch-Id: ${id}\r\nNats-Batch-Sequence: ${index + 1}\r\n${commit}`);
  });
}

/** Makes one try at storing writes to one stream, all of them or none. */
export async function publish(inbox: Inbox, writes: readonly Write[]): Promise<Ack> {
  const messages = writes.length > 1 ? toBatch(writes) : writes.map((write) => toMessage(write));
  const last = messages.pop();
  if (!last) return "absent";
  for (const message of messages) inbox.connection.publish(message);
  const reply = await inbox.request(last, ACK_TIMEOUT_MS);
  return typeof reply === "string" ? reply : ((decodeJson(reply.data) as Ack | undefined) ?? "timeout");
}
