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

interface WaitingWrite {
  readonly write: Write;
  readonly settle: (result: AppendResult | Promise<AppendResult>) => void;
}

/** The writes to one stream that have not been answered yet. */
interface Backlog {
  readonly to: Destination;
  waiting: WaitingWrite[];
  inFlight: number;
  /** When the oldest waiting write was made. */
  waitingSince: number;
}

/** A batch costs the server about four disk syncs, so up to this many writes are cheaper to send one by one. */
const SINGLY_UP_TO = 4;
/** While another stream has a batch in flight, a batch is held back until it is this large or this old. */
const SEND_ANYWAY_AT = { writes: 64, ms: 40 };
const MAX_BATCH = { writes: 500, bytes: 4 * 1024 * 1024 };
const BUSY_RETRY_MS = 2;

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
    await sleep(ack === "absent" ? RETRY_DELAY_MS : BUSY_RETRY_MS);
  }
}

/**
 * Takes at most one write for each log. Two writes that expect the same last message are rivals, and only one may
 * succeed, but within one batch the server would accept both.
 */
function takeBatch(backlog: Backlog): WaitingWrite[] {
  const batch = new Map<string, WaitingWrite>();
  let bytes = 0;
  backlog.waiting = backlog.waiting.filter((waiting) => {
    const checkedSubject = waiting.write.headers[EXPECTED_FILTER] ?? waiting.write.subject;
    if (batch.size >= MAX_BATCH.writes || bytes >= MAX_BATCH.bytes || batch.has(checkedSubject)) return true;
    batch.set(checkedSubject, waiting);
    bytes += waiting.write.body.length;
    return false;
  });
  return [...batch.values()];
}

/**
 * A lone server syncs its disk for every message, but only a few times for a whole atomic batch. So writes that pile up
 * are sent as a batch. The server also creates a temporary store for every batch, however small. So usually one batch
 * is in flight at a time, from the stream with the most waiting, while the other streams' writes pile up further.
 */
export class GroupCommit {
  readonly #inbox: Inbox;
  readonly #backlogs = new Map<string, Backlog>();

  constructor(inbox: Inbox) {
    this.#inbox = inbox;
    inbox.connection.on("tick", this.#dispatch);
  }

  /** A rejected promise means that the outcome is unknown. */
  write(to: Destination, write: Write): Promise<AppendResult> {
    const backlog = this.#backlogs.get(to.stream) ?? { to, waiting: [], inFlight: 0, waitingSince: 0 };
    this.#backlogs.set(to.stream, backlog);
    if (backlog.waiting.length === 0) backlog.waitingSince = performance.now();
    this.#inbox.connection.soon(this.#dispatch);
    return new Promise((settle) => backlog.waiting.push({ write, settle }));
  }

  readonly #dispatch = (): void => {
    const backlogs = [...this.#backlogs.values()].sort((a, b) => b.waiting.length - a.waiting.length);
    let isBatching = backlogs.some(({ inFlight }) => inFlight > SINGLY_UP_TO);
    for (const backlog of backlogs) {
      const { waiting, inFlight, waitingSince } = backlog;
      const mustGoNow =
        waiting.length >= SEND_ANYWAY_AT.writes || performance.now() - waitingSince >= SEND_ANYWAY_AT.ms;
      if (inFlight + waiting.length <= SINGLY_UP_TO) {
        for (const one of waiting.splice(0)) void this.#send(backlog, [one]);
      } else if (inFlight === 0 && (mustGoNow || !isBatching)) {
        void this.#send(backlog, takeBatch(backlog));
        isBatching = true;
      }
    }
  };

  async #send(backlog: Backlog, group: WaitingWrite[]): Promise<void> {
    const writes = group.map(({ write }) => write);
    backlog.inFlight += group.length;
    const ack = await publish(backlog.to, writes);
    backlog.inFlight -= group.length;
    this.#inbox.connection.soon(this.#dispatch);
    // Send the next batch first, so that the server has work while this process handles the results of this one.
    if (group.length > SINGLY_UP_TO) this.#inbox.connection.writeNow();
    for (const [index, { write, settle }] of group.entries()) {
      if (typeof ack !== "string" && !ack.error) {
        settle({ type: "committed", revision: ack.seq - group.length + 1 + index });
      } else if (ack === "dropped" && group.length > 1) {
        // A server finishes a half-stored batch when it restarts, so these writes may yet land.
        reportFull(backlog.to, write, true);
        settle(Promise.reject(storeFull(DISK_FAILED)));
      } else {
        // A refused batch does not say which write was at fault, so each is sent again by itself.
        settle(writeAlone(backlog.to, write, group.length === 1 || ack === "timeout" ? ack : undefined));
      }
    }
  }
}
