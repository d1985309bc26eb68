import { type AgentId, Lane } from "@herdcall/protocol";
import { laneQueue } from "./names.ts";
import { applySettings, provision } from "./provision.ts";
import { Peers } from "./queues/peers.ts";
import { NatsTickets, type TicketParts } from "./queues/tickets.ts";
import { ROLL_CALL_MS, type RollCallReply } from "./status.ts";
import type { ClusterSettings, Membership, NodeStatus } from "@herdcall/core";
import { encodeJson } from "./wire/json.ts";

export async function join(
  parts: TicketParts,
  status: () => NodeStatus,
  settings: ClusterSettings,
  agents: readonly AgentId[],
): Promise<Membership> {
  const { api, consumers } = parts;
  const { connection } = api.inbox;
  const subject = `${api.namespace}.nodes`;

  await provision(api, consumers, settings, agents);
  // Before the roll call, so that a node which answers it has also told of its tickets.
  const peers = new Peers(api);
  // Only nodes that have finished joining answer, so of several that start together at least one finds itself alone.
  if ((await api.inbox.request({ subject }, ROLL_CALL_MS)) === "absent") {
    await consumers.reclaim(Lane.options.map((lane) => laneQueue(api.namespace, lane)));
    await applySettings(api, consumers, settings);
  }

  const tickets = new NatsTickets(parts, peers);
  const rollCall = connection.subscribe(subject, ({ reply }) => {
    const answer: RollCallReply = { node: status(), peers: peers.count };
    if (reply) connection.publish({ subject: reply, body: encodeJson(answer) });
  });
  await connection.flush();

  return {
    tickets,
    onReconnect: (callback) => connection.on("up", callback),
    async leave() {
      rollCall.cancel();
      await tickets.close();
      peers.close();
      await connection.flush();
    },
  };
}
