import type { Revision, Stored } from "@herdcall/core";
import { Entry, type RunId } from "@herdcall/protocol";
import { decodeJson, isNewer } from "../wire/json.ts";

/** The run that an entry assigns, so that it can be given up even when the entry's body is damaged. */
export const RUN_HEADER = "Herdcall-Run";

export function assignedRun(entry: Entry): RunId | undefined {
  return entry.events.findLast((event) => event.type === "runAssigned")?.spec.runId;
}

export function decodeEntry(body: Uint8Array | undefined, revision: Revision): Stored {
  const value = decodeJson(body);
  const entry = Entry.safeParse(value).data;
  if (entry) return { type: "entry", revision, entry };
  return { type: isNewer(value) ? "newer" : "damaged", revision };
}

const RECENT_BYTES = 4 * 1024 * 1024;

/** The entries that this process has just appended, so that their tickets need no parsing if they come back here. */
export class RecentEntries {
  readonly #entries = new Map<string, { entry: Entry; body: Buffer }>();
  #bytes = 0;

  add(subject: string, entry: Entry, body: Buffer): void {
    this.#bytes += body.length;
    if (this.#bytes > RECENT_BYTES) {
      this.#entries.clear();
      this.#bytes = 0;
    } else this.#entries.set(subject + body.length, { entry, body });
  }

  take(subject: string, body: Uint8Array): Entry | undefined {
    const key = subject + body.length;
    const recent = this.#entries.get(key);
    if (!recent?.body.equals(body)) return undefined;
    this.#entries.delete(key);
    this.#bytes -= body.length;
    return recent.entry;
  }
}
