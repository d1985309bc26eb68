import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../wire/api.ts";
import type { FullStream } from "../wire/connection.ts";
import { infoIfWritable } from "../wire/majority.ts";
import { LOG_KINDS, streamName } from "../wire/names.ts";
import type { Blobs } from "./blobs.ts";

const CHECK_EVERY_MS = 1000;
const MAX_TRIAL_BYTES = 64 * 1024;

/**
 * Whether a node can write now: its logs have leaders with a majority, and no stream is known to be full.
 * It writes nothing while all is well. After a stream was full it makes trial writes, since a node that is not ready
 * gets no requests that would show it when there is room again.
 */
export class Readiness {
  readonly #api: Api;
  readonly #blobs: Blobs;
  readonly #onServerStuck: (() => void) | undefined;
  readonly #full = new Map<string, FullStream>();
  #hasLeaders = true;

  constructor(api: Api, blobs: Blobs, onServerStuck?: () => void) {
    this.#api = api;
    this.#blobs = blobs;
    this.#onServerStuck = onServerStuck;
    const { connection } = api.inbox;
    connection.on("full", (full) => {
      // A node can do all else while files have no room, including the purges that would make some.
      if (full.stream === streamName(api.namespace, "files") && !full.stuckServer) return;
      if (!this.#full.has(full.stream)) connection.log.error(full, "The NATS store is full");
      if (!this.#full.get(full.stream)?.stuckServer) this.#full.set(full.stream, full);
    });
  }

  get canWrite(): boolean {
    return this.#api.inbox.connection.up && this.#hasLeaders && this.#full.size === 0;
  }

  /** Checks every second, until the connection is closed. */
  async watch(): Promise<void> {
    const { inbox, namespace } = this.#api;
    const { connection } = inbox;
    while (!connection.closed) {
      const logs = await Promise.all(LOG_KINDS.map((kind) => infoIfWritable(inbox, streamName(namespace, kind))));
      this.#hasLeaders = logs.every(Boolean);
      if (!this.#hasLeaders) connection.emit("unanswered");
      else {
        connection.jetStreamStopped = false;
        await this.#lookForRoom();
      }
      await sleep(CHECK_EVERY_MS, undefined, { ref: false });
    }
  }

  async #lookForRoom(): Promise<void> {
    const { connection } = this.#api.inbox;
    for (const full of this.#full.values()) {
      if (full.stuckServer === connection.serverId) this.#onServerStuck?.();
      else if (await this.#hasRoom(full).catch(() => false)) {
        this.#full.delete(full.stream);
        connection.log.info({ stream: full.stream }, "The NATS store has room again");
      }
    }
  }

  /** The trial goes to the blob stream, where it expires unseen. It meets every limit but the full stream's own. */
  async #hasRoom({ stream, bytes }: FullStream): Promise<boolean> {
    const { inbox } = this.#api;
    const info = await infoIfWritable(inbox, stream);
    if (!info || (info.config.max_bytes > 0 && info.state.bytes + bytes > info.config.max_bytes)) return false;
    const body = new Uint8Array(Math.min(bytes, MAX_TRIAL_BYTES, inbox.connection.maxPayload / 2));
    const trial = { subject: `${this.#blobs.prefix}trial`, body, headers: { "Nats-TTL": "1" } };
    return (await this.#blobs.stream.write(trial)).type === "committed";
  }
}
