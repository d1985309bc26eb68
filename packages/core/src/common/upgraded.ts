import { FORMAT_VERSION, HerdcallError } from "@herdcall/protocol";
import type { Clock, SharedValues } from "../ports/index.ts";
import { sleep } from "./waiting.ts";

/** The shared value that holds the format which the cluster writes. */
export const FORMAT = "format";
/** The shared value that holds the time at which a node of the old format was last seen. */
export const OLD_NODE_SEEN = "old-node-seen";
/** The nodes of a new cluster that start together take a moment to agree on the format. */
const AGREEMENT = { ms: 5000, lookEveryMs: 100 };

interface Ports {
  readonly values: SharedValues;
  readonly clock: Clock;
}

const upgraded = new WeakSet<SharedValues>();

/** Refuses what a node of the old format would get wrong, by ignoring what it does not know. */
export async function assertUpgraded({ values, clock }: Ports, features: string): Promise<void> {
  const giveUpAt = clock.now() + AGREEMENT.ms;
  while (!upgraded.has(values)) {
    if ((await values.get(FORMAT)).value === FORMAT_VERSION) upgraded.add(values);
    else if (clock.now() < giveUpAt && !(await values.get(OLD_NODE_SEEN)).value)
      await sleep(clock, AGREEMENT.lookEveryMs);
    else {
      throw new HerdcallError(
        "conflict",
        `${features} need every node to be upgraded. Try again five minutes after the last old one has gone.`,
      );
    }
  }
}

/** The same for a spawn, a message or a steer. Absent when it uses nothing new, so that it need not wait. */
export function assertUnderstood(
  ports: Ports,
  { outputSchema, attachments }: { readonly outputSchema?: unknown; readonly attachments?: readonly unknown[] },
): Promise<void> | undefined {
  return outputSchema || attachments?.length ? assertUpgraded(ports, "Typed results and attachments") : undefined;
}
