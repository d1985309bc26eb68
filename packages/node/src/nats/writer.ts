import { setTimeout as sleep } from "node:timers/promises";
import type { AppendResult } from "@herdcall/core";
import type { ApiError } from "@nats-io/jetstream";
import { MsgHdrsImpl, nuid } from "@nats-io/transport-node";
import { CODES, denied, PATIENCE_MS, refusal, RETRY_DELAY_MS, STORE_FULL, storeFull, unavailable } from "./api.ts";
import type { Outgoing } from "./connection.ts";
import type { Failure } from "./inbox.ts";
import { decodeJson } from "./json.ts";
import type { Stream } from "./stream.ts";

export const EXPECTED_SEQUENCE = "Nats-Expected-Last-Subject-Sequence";
export const EXPECTED_FILTER = "Nats-Expected-Last-Subject-Sequence-Subject";

export interface Write {
  readonly subject: string;
  readonly body: Uint8Array;
  readonly headers: Record<string, string>;
}

interface Waiting {
  readonly write: Write;
  readonly settle: (result: AppendResult | Promise<AppendResult>) => void;
}

type Ack = { readonly seq: number; readonly error?: ApiError } | Failure;

/** A batch costs the server about four disk syncs, so this many writes or fewer go singly. */
const SINGLY_UP_TO = 4;
const MAX_BATCH = { writes: 500, bytes: 4 * 1024 * 1024 };
const ACK_TIMEOUT_MS = 5000;
const RACE_DELAY_MS = 2;

/** Skips the client's checks of each header, which cost more than the rest of a publish. */
export function toMessage({ subject, body, headers: values }: Write): Outgoing & { headers: MsgHdrsImpl } {
  const headers = new MsgHdrsImpl();
  for (const [name, value] of Object.entries(values)) headers.headers.set(name, [value]);
  return { subject, body, headers };
}

/** By hand, because the client's own batches drop expectations and wait for an answer to their first message. */
function markAsBatch(messages: readonly { headers: MsgHdrsImpl }[]): void {
  const id = [nuid.next()];
  for (const [index, { headers }] of messages.entries()) {
    headers.headers.set("Nats-Batch-Id", id).set("Nats-Batch-Sequence", [String(index + 1)]);
  }
  messages.at(-1)?.headers.headers.set("Nats-Batch-Commit", ["1"]);
}

function isFull({ err_code: code, description }: ApiError): boolean {
  return STORE_FULL.includes(code) || (code === CODES.storeFailed && description.startsWith("maximum"));
}

/**
 * Conditional writes to one stream. A lone server syncs its disk for every message, so there the writes that pile up
 * behind one another share an atomic batch. Replicas group their syncs by themselves.
 */
export class Writer {
  readonly #stream: Stream;
  #waiting: Waiting[] = [];
  #inFlight = 0;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** A rejected promise means that the outcome is unknown. */
  write(write: Write): Promise<AppendResult> {
    const { single, api } = this.#stream;
    if (single === undefined) return this.#stream.isSingle().then(() => this.write(write));
    if (!single) return this.#sendOne(write);
    return new Promise((settle) => {
      this.#waiting.push({ write, settle });
      api.inbox.connection.soon(this.#dispatch);
    });
  }

  /** For writes where a conflict means that it is stored already. */
  async put(write: Write): Promise<void> {
    const result = await this.write(write);
    if (result.type === "rejected") throw storeFull(result.reason);
  }

  readonly #dispatch = (): void => {
    if (this.#inFlight + this.#waiting.length <= SINGLY_UP_TO) {
      for (const waiting of this.#waiting.splice(0)) void this.#send([waiting]);
    } else if (this.#inFlight === 0) {
      void this.#send(this.#takeBatch());
    }
  };

  /** The server lets two writes with the same wildcard expectation both pass within a batch, so one must wait. */
  #takeBatch(): Waiting[] {
    const batch = new Map<string, Waiting>();
    let bytes = 0;
    this.#waiting = this.#waiting.filter((waiting) => {
      const fence = waiting.write.headers[EXPECTED_FILTER] ?? waiting.write.subject;
      if (batch.size >= MAX_BATCH.writes || bytes >= MAX_BATCH.bytes || batch.has(fence)) return true;
      batch.set(fence, waiting);
      bytes += waiting.write.body.length;
      return false;
    });
    return [...batch.values()];
  }

  async #send(group: Waiting[]): Promise<void> {
    this.#inFlight += group.length;
    const ack = await this.#publish(group.map(({ write }) => write));
    this.#inFlight -= group.length;
    if (this.#waiting.length > 0) this.#stream.api.inbox.connection.soon(this.#dispatch);
    for (const [index, { write, settle }] of group.entries()) {
      if (typeof ack !== "string" && !ack.error) {
        settle({ type: "committed", revision: ack.seq - group.length + 1 + index });
      } else {
        // A refused batch does not say which write was at fault, so each is sent again by itself.
        settle(this.#sendOne(write, group.length === 1 || ack === "timeout" ? ack : undefined));
      }
    }
  }

  async #publish(writes: Write[]): Promise<Ack> {
    const { inbox } = this.#stream.api;
    const messages = writes.map(toMessage);
    if (messages.length > 1) markAsBatch(messages);
    const last = messages.pop();
    if (!last) return "absent";
    for (const message of messages) inbox.connection.publish(message);
    const reply = await inbox.request(last, ACK_TIMEOUT_MS);
    return typeof reply === "string" ? reply : ((decodeJson(reply.data) as Ack | undefined) ?? "timeout");
  }

  /** Tries again only after an answer that proves nothing was stored. */
  async #sendOne(write: Write, firstAck?: Ack): Promise<AppendResult> {
    const deadline = performance.now() + PATIENCE_MS;
    for (let ack = firstAck ?? (await this.#publish([write])); ; ack = await this.#publish([write])) {
      if (ack === "timeout") throw unavailable();
      if (ack === "denied") throw denied(write.subject);
      if (ack !== "absent") {
        if (!ack.error) return { type: "committed", revision: ack.seq };
        const { err_code: code, description } = ack.error;
        if (code === CODES.wrongLastSequence) return { type: "conflict" };
        if (isFull(ack.error)) return { type: "rejected", reason: description };
        if (code !== CODES.writeInFlight && code !== CODES.tooManyRequests) throw refusal(ack.error);
      }
      if (performance.now() > deadline) throw unavailable();
      await sleep(ack === "absent" ? RETRY_DELAY_MS : RACE_DELAY_MS);
    }
  }
}
