import { type Cancel, FORMAT, type NodeStatus, OLD_NODE_SEEN, type SharedValues } from "@herdcall/core";
import { type Entry, FORMAT_VERSION, HerdcallError } from "@herdcall/protocol";
import { z } from "zod";

/** An old node that is silent for less may be restarting, or cut off. */
const GONE_AFTER_MS = 300_000;
const LOOK_AGAIN_MS = 2000;

export interface AgreedFormat {
  current(): Entry["v"];
  readonly close: Cancel;
}

/**
 * Finds the format that the cluster writes. During an upgrade that stays the old one, so that the nodes yet to be
 * replaced can serve every session. The first node to find those gone records the new one, for good.
 */
export async function agreeOnFormat(
  values: SharedValues,
  otherNodes: () => Promise<{ nodes: readonly NodeStatus[]; isEveryone: boolean }>,
): Promise<AgreedFormat> {
  let agreed: Entry["v"] = 1;
  let timer: NodeJS.Timeout | undefined;
  let isClosed = false;

  async function areOldNodesGone(): Promise<boolean> {
    const { nodes, isEveryone } = await otherNodes();
    const { value: seenAt = 0, revision } = await values.get(OLD_NODE_SEEN);
    if (nodes.every(({ format = 1 }) => format >= FORMAT_VERSION))
      return isEveryone && Date.now() - z.number().parse(seenAt) > GONE_AFTER_MS;
    await values.set(OLD_NODE_SEEN, Date.now(), revision).catch(() => undefined);
    return false;
  }

  async function look(): Promise<void> {
    const { value = 1, revision } = await values.get(FORMAT);
    const stored = z.number().parse(value);
    if (stored > FORMAT_VERSION) {
      const versions = `format ${stored}, and this Herdcall reads up to ${FORMAT_VERSION}`;
      throw new HerdcallError("config", `The store is in ${versions}. Upgrade this node, or restore a backup.`);
    }
    if (stored < FORMAT_VERSION) {
      if (!(await areOldNodesGone())) return;
      // If another node has just recorded it, or the store is full, a later look finds out.
      if ((await values.set(FORMAT, FORMAT_VERSION, revision).catch(() => undefined)) === undefined) return;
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
