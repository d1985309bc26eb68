import type { ClusterSettings, Membership, NodeStatus } from "@herdcall/core";
import { type AgentId, FORMAT_VERSION, Lane } from "@herdcall/protocol";
import { setAsideSessions } from "../../common/incidents.ts";
import { agreeOnFormat } from "./format.ts";
import { applySettings, provision } from "./provision.ts";
import { Peers } from "./queues/peers.ts";
import { NatsTickets, type TicketParts } from "./queues/tickets.ts";
import { ROLL_CALL_MS, rollCall, type RollCallReply } from "./status.ts";
import { sharedValues } from "./store/shared-values.ts";
import { encodeJson } from "./wire/json.ts";
import { laneQueue } from "./wire/names.ts";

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
  const isAlone = (await api.inbox.request({ subject }, ROLL_CALL_MS)) === "absent";
  if (isAlone) {
    await consumers.reclaim(Lane.options.map((lane) => laneQueue(api.namespace, lane)));
    await applySettings(api, consumers, settings);
  }

  const values = sharedValues(parts.blobs);
  let isJoining = true;
  const format = await agreeOnFormat(values, async () => {
    if (isJoining && isAlone) return { nodes: [], isEveryone: true };
    const { nodes, failure } = await rollCall(api, ROLL_CALL_MS);
    return { nodes, isEveryone: !failure && !isJoining };
  }).catch((error: unknown) => {
    peers.close();
    throw error;
  });
  isJoining = false;

  const tickets = new NatsTickets(parts, peers);
  const answering = connection.subscribe(subject, ({ reply }) => {
    const answer: RollCallReply = { node: { ...status(), format: FORMAT_VERSION }, peers: peers.count };
    if (reply) connection.publish({ subject: reply, body: encodeJson(answer) });
  });
  await connection.flush();

  return {
    tickets,
    format: () => format.current(),
    recordSetAside: (key) => setAsideSessions.record(values, { id: key, at: Date.now() }),
    onReconnect: (callback) => connection.on("up", callback),
    async leave() {
      answering.cancel();
      format.close();
      await tickets.close();
      peers.close();
      await connection.flush();
    },
  };
}
