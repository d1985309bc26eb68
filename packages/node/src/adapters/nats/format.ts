import type { Cancel, NodeStatus, SharedValues } from "@herdcall/core";
import { type Entry, FORMAT_VERSION, HerdcallError } from "@herdcall/protocol";
import { z } from "zod";

const KEY = "format";
const LOOK_AGAIN_MS = 2000;

export interface AgreedFormat {
  current(): Entry["v"];
  readonly close: Cancel;
}

/**
 * Finds the format that the cluster writes. During an upgrade that stays the old one, so that the nodes yet to be
 * replaced can serve every session. The first node to see none of those left records the new one, for good.
 * `otherNodes` gives nothing when it is not sure to have heard from them all.
 */
export async function agreeOnFormat(
  values: SharedValues,
  otherNodes: () => Promise<readonly NodeStatus[] | undefined>,
): Promise<AgreedFormat> {
  let agreed: Entry["v"] = 1;
  let timer: NodeJS.Timeout | undefined;
  let isClosed = false;

  async function look(): Promise<void> {
    const { value = 1, revision } = await values.get(KEY);
    const stored = z.number().parse(value);
    if (stored > FORMAT_VERSION) {
      const versions = `format ${stored}, and this Herdcall reads up to ${FORMAT_VERSION}`;
      throw new HerdcallError("config", `The store is in ${versions}. Upgrade this node, or restore a backup.`);
    }
    if (stored < FORMAT_VERSION) {
      if (!(await otherNodes())?.every(({ format = 1 }) => format >= FORMAT_VERSION)) return;
      // If another node has just recorded it, or the store is full, a later look finds out.
      if ((await values.set(KEY, FORMAT_VERSION, revision).catch(() => undefined)) === undefined) return;
    }
    agreed = FORMAT_VERSION;
  }

  function lookAgain(): void {
    if (isClosed || agreed === FORMAT_VERSION) return;
    timer = setTimeout(() => void look().then(lookAgain, lookAgain), LOOK_AGAIN_MS).unref();
  }

  await look();
  lookAgain();
  return {
    current: () => agreed,
    close() {
      isClosed = true;
      clearTimeout(timer);
    },
  };
}
