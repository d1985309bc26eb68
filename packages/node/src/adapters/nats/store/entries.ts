import { type Revision, type Stored, toStored } from "@herdcall/core";
import type { Entry, SessionKey } from "@herdcall/protocol";
import type { Payload } from "./stream.ts";

/** Holds the entry's outline, which outlasts damage to the body. */
export const OUTLINE_HEADER = "Herdcall-Run";

/** On an entry in the backlog, so that the scheduler need not decode it before it is due. */
export const TENANT_HEADER = "Herdcall-Tenant";

/** `body` is the message's own, or its blob's. It is absent if that blob is lost. */
export function decodeEntry(
  message: Payload,
  body: Uint8Array | undefined,
  revision: Revision,
  key?: SessionKey,
): Stored {
  return toStored(body, () => message.headers?.get(OUTLINE_HEADER) ?? "", revision, key);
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
