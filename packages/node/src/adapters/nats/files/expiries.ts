import type { SharedValues } from "@herdcall/core";
import { z } from "zod";
import type { Blobs } from "../store/blobs.ts";
import { tokenOf } from "../store/write-once.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";

/** When a hold ends. With no holder, when an upload that nobody came to hold is erased. */
const Expiry = z.object({ at: z.number(), fileId: z.string(), uploadId: z.string(), holder: z.string().optional() });
export type Expiry = z.infer<typeof Expiry>;

const HOUR_MS = 3_600_000;
/** The shared value that names the first hour whose expiries may not all have been carried out. */
const FIRST_HOUR = "files.firstHour";

function hourOf(at: number): number {
  return Math.floor(at / HOUR_MS);
}

/**
 * The times at which files need another look, under subjects that name their hour, so a sweep reads no later ones.
 * They are not message schedules, because the server drops those while the store is full.
 */
export class Expiries {
  readonly #blobs: Blobs;
  readonly #values: SharedValues;
  /** For each hour being swept: how far this process has read, and what was not yet carried out. */
  readonly #hours = new Map<number, { seq: number; waiting: Set<Expiry> }>();

  constructor(blobs: Blobs, values: SharedValues) {
    this.#blobs = blobs;
    this.#values = values;
  }

  async begin(): Promise<void> {
    await this.#values.set(FIRST_HOUR, hourOf(Date.now()) - 1, 0);
  }

  async haveBegun(): Promise<boolean> {
    return (await this.#values.get(FIRST_HOUR)).revision > 0;
  }

  async add(expiry: Expiry): Promise<void> {
    const { at, uploadId, holder = "upload" } = expiry;
    const subject = `${this.#blobs.prefix}expiry.${hourOf(at)}.${uploadId}.${tokenOf(holder)}.${Math.floor(at)}`;
    await this.#blobs.stream.put({ subject, body: encodeJson(expiry), headers: {} });
  }

  /** Carries out those that are due. Every node does, so `expire` must be safe to repeat. It returns whether it succeeded. */
  async sweep(now: number, expire: (expiry: Expiry) => Promise<boolean>): Promise<void> {
    const { stream, prefix } = this.#blobs;
    const { value: first, revision } = await this.#values.get(FIRST_HOUR);
    if (typeof first !== "number") return;
    for (const hour of this.#hours.keys()) if (hour < first) this.#hours.delete(hour);
    let next = first;
    for (let hour = first; hour <= hourOf(now); hour++) {
      const filter = `${prefix}expiry.${hour}.>`;
      const read = this.#hours.get(hour) ?? { seq: 0, waiting: new Set() };
      this.#hours.set(hour, read);
      for await (const { seq, data } of stream.scanNarrow(filter, read.seq)) {
        const expiry = Expiry.safeParse(decodeJson(data)).data;
        if (expiry) read.waiting.add(expiry);
        read.seq = seq;
      }
      for (const expiry of read.waiting) if (expiry.at <= now && (await expire(expiry))) read.waiting.delete(expiry);
      // The hour before this one stays open, for a writer that is slow or whose clock is behind.
      if (hour !== next || read.waiting.size > 0 || hour >= hourOf(now) - 1) continue;
      if (read.seq > 0) await stream.purge(filter);
      next++;
    }
    if (next > first) await this.#values.set(FIRST_HOUR, next, revision);
  }
}
