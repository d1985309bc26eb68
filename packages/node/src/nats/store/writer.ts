import { setTimeout as sleep } from "node:timers/promises";
import type { AppendResult } from "@herdcall/core";
import type { ApiError } from "@nats-io/jetstream";
import {
  CODES,
  denied,
  DISK_FAILED,
  JETSTREAM_STOPPED,
  PATIENCE_MS,
  refusal,
  RETRY_DELAY_MS,
  STORE_FULL,
  storeFull,
  unavailable,
} from "../wire/errors.ts";
import type { Inbox } from "../wire/inbox.ts";
import { type Ack, type Destination, EXPECTED_FILTER, HEADER_ROOM_BYTES, publish, type Write } from "./publishing.ts";

interface Waiting {
  readonly write: Write;
  readonly settle: (result: AppendResult | Promise<AppendResult>) => void;
}

/** The writes to one stream. */
interface Line {
  readonly to: Destination;
  waiting: Waiting[];
  inFlight: number;
  /** When the oldest of those waiting came. */
  since: number;
}

/** A batch costs the server about four disk syncs, so this many writes or fewer go singly. */
const SINGLY_UP_TO = 4;
/** While another stream has a batch in flight, the next waits until it is this large or this old. */
const RIPE = { writes: 64, ms: 40 };
const MAX_BATCH = { writes: 500, bytes: 4 * 1024 * 1024 };
const RACE_DELAY_MS = 2;

function isFull({ err_code: code, description }: ApiError): boolean {
  return STORE_FULL.includes(code) || (code === CODES.storeFailed && description.startsWith("maximum"));
}

/** Tells the node's readiness check that the stream is full. */
function reportFull({ inbox: { connection }, stream }: Destination, write: Write, diskFailed: boolean): void {
  const bytes = write.body.length + HEADER_ROOM_BYTES;
  connection.emit("full", { stream, bytes, ...(diskFailed && { stuckServer: connection.serverId }) });
}

/** Stores one write. It tries again only after an answer which proves that nothing was stored. */
export async function writeAlone(to: Destination, write: Write, firstAck?: Ack): Promise<AppendResult> {
  const { connection } = to.inbox;
  const deadline = connection.link.now() + PATIENCE_MS;
  for (let ack = firstAck ?? (await publish(to, [write])); ; ack = await publish(to, [write])) {
    if (ack === "timeout") throw unavailable(connection);
    if (ack === "denied") throw denied(write.subject);
    if (ack === "dropped") {
      reportFull(to, write, true);
      return { type: "rejected", reason: DISK_FAILED };
    }
    if (ack === "absent") {
      if (connection.jetStreamStopped) return { type: "rejected", reason: JETSTREAM_STOPPED };
    } else {
      if (!ack.error) return { type: "committed", revision: ack.seq };
      const { err_code: code, description } = ack.error;
      if (code === CODES.wrongLastSequence) return { type: "conflict" };
      if (isFull(ack.error)) {
        reportFull(to, write, false);
        return { type: "rejected", reason: description };
      }
      if (code !== CODES.writeInFlight && code !== CODES.tooManyRequests) throw refusal(ack.error);
    }
    if (connection.link.now() > deadline) throw unavailable(connection);
    await sleep(ack === "absent" ? RETRY_DELAY_MS : RACE_DELAY_MS);
  }
}

/** The server lets two writes with the same wildcard expectation both pass within a batch, so one must wait. */
function takeBatch(line: Line): Waiting[] {
  const batch = new Map<string, Waiting>();
  let bytes = 0;
  line.waiting = line.waiting.filter((waiting) => {
    const fence = waiting.write.headers[EXPECTED_FILTER] ?? waiting.write.subject;
    if (batch.size >= MAX_BATCH.writes || bytes >= MAX_BATCH.bytes || batch.has(fence)) return true;
    batch.set(fence, waiting);
    bytes += waiting.write.body.length;
    return false;
  });
  return [...batch.values()];
}

/**
 * Group commit for a lone server, which syncs its disk for every message. Writes that pile up share an atomic batch.
 * A batch is dear whatever its size, so the streams take turns, the fullest first.
 */
export class Writer {
  readonly #inbox: Inbox;
  readonly #lines = new Map<string, Line>();

  constructor(inbox: Inbox) {
    this.#inbox = inbox;
    inbox.connection.on("tick", this.#dispatch);
  }

  /** A rejected promise means that the outcome is unknown. */
  write(to: Destination, write: Write): Promise<AppendResult> {
    const line = this.#lines.get(to.stream) ?? { to, waiting: [], inFlight: 0, since: 0 };
    this.#lines.set(to.stream, line);
    if (line.waiting.length === 0) line.since = performance.now();
    this.#inbox.connection.soon(this.#dispatch);
    return new Promise((settle) => line.waiting.push({ write, settle }));
  }

  readonly #dispatch = (): void => {
    const lines = [...this.#lines.values()].sort((a, b) => b.waiting.length - a.waiting.length);
    let isBatching = lines.some(({ inFlight }) => inFlight > SINGLY_UP_TO);
    for (const line of lines) {
      const { waiting, inFlight, since } = line;
      const isRipe = waiting.length >= RIPE.writes || performance.now() - since >= RIPE.ms;
      if (inFlight + waiting.length <= SINGLY_UP_TO) {
        for (const one of waiting.splice(0)) void this.#send(line, [one]);
      } else if (inFlight === 0 && (isRipe || !isBatching)) {
        void this.#send(line, takeBatch(line));
        isBatching = true;
      }
    }
  };

  async #send(line: Line, group: Waiting[]): Promise<void> {
    const writes = group.map(({ write }) => write);
    line.inFlight += group.length;
    const ack = await publish(line.to, writes);
    line.inFlight -= group.length;
    this.#inbox.connection.soon(this.#dispatch);
    // The server gets its next batch before this process turns to what follows from the last.
    if (group.length > SINGLY_UP_TO) this.#inbox.connection.writeNow();
    for (const [index, { write, settle }] of group.entries()) {
      if (typeof ack !== "string" && !ack.error) {
        settle({ type: "committed", revision: ack.seq - group.length + 1 + index });
      } else if (ack === "dropped" && group.length > 1) {
        // A server finishes a half-stored batch when it restarts, so these writes may yet land.
        reportFull(line.to, write, true);
        settle(Promise.reject(storeFull(DISK_FAILED)));
      } else {
        // A refused batch does not say which write was at fault, so each is sent again by itself.
        settle(writeAlone(line.to, write, group.length === 1 || ack === "timeout" ? ack : undefined));
      }
    }
  }
}
