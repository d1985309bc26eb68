// Turns run only on hosts of their agent. That a parked run holds no slot is checked with the quota.
import { agentIdOf, type SessionKey } from "@herdcall/protocol";
import type { History } from "./history.ts";

export function* turnsOnlyOnHosts(history: History): Iterable<string> {
  const hosts = (node: string, key: SessionKey): boolean =>
    history.seen.hosts.get(node)?.includes(agentIdOf(key)) ?? false;
  for (const { node, key } of history.events("turnStarted")) {
    if (!hosts(node, key)) yield `${node} took a turn of ${key}`;
  }
  for (const call of history.seen.calls) {
    if (!hosts(call.node, history.keyOf(call))) yield `${call.node} made ${call.id} for ${history.keyOf(call)}`;
  }
}
