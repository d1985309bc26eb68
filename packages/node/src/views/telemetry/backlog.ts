// Posts wait in the outboxes of their sessions, and nothing lists sessions. So the nodes share a list of those in
// which a post has failed, and a scrape asks each of them.
import type { Access, Logger, Observer, SharedValues } from "@herdcall/core";
import { errorMessage, HerdcallError, type SessionAddress, splitAddress } from "@herdcall/protocol";
import pLimit from "p-limit";
import { z } from "zod";
import { factsOf } from "../common/facts.ts";

const KEY = "delivery.deferred";
const MAX_SESSIONS = 500;
const CONCURRENT_INSPECTIONS = 16;
const Keys = z.array(z.string()).catch([]);

/** Notes each session whose post was deferred. One that is missed is noted at its next failure. */
export function deferralObserver(values: SharedValues, log: Logger): Observer {
  const unsaved = new Set<SessionAddress>();
  let saving = false;

  async function save(): Promise<void> {
    while (unsaved.size > 0) {
      const { value, revision } = await values.get(KEY);
      const [listed, batch] = [Keys.parse(value), [...unsaved]];
      const next = [...new Set([...listed, ...batch])].slice(0, MAX_SESSIONS);
      if (next.length > listed.length && (await values.set(KEY, next, revision)) === undefined) continue;
      for (const key of batch) unsaved.delete(key);
    }
  }

  return {
    committed({ entry }) {
      if (!factsOf(entry).some(({ type }) => type === "postDeferred")) return;
      unsaved.add(entry.key);
      if (saving) return;
      saving = true;
      void save()
        .catch((error: unknown) => log.debug({ error: errorMessage(error) }, "could not note a deferred post"))
        .finally(() => (saving = false));
    },
  };
}

async function pendingPosts(access: Access, address: SessionAddress): Promise<number> {
  const { key, tenant } = splitAddress(address);
  try {
    return (await access.as({ tenant }).sessions.inspect(key))?.pendingPosts ?? 0;
  } catch (error) {
    // Its tenant has been deleted.
    if (error instanceof HerdcallError && error.code === "not_found") return 0;
    throw error;
  }
}

/** Counts the unsent posts of the listed sessions, and removes from the list those that have none left. */
export async function deliveryBacklog(values: SharedValues, access: Access): Promise<number> {
  const { value, revision } = await values.get(KEY);
  const listed = Keys.parse(value);
  const pending = await pLimit(CONCURRENT_INSPECTIONS).map(listed, (address) => pendingPosts(access, address));
  const left = listed.filter((_, index) => pending[index] !== 0);
  if (left.length < listed.length) await values.set(KEY, left, revision);
  return pending.reduce((sum, count) => sum + count, 0);
}
