import type { StreamInfo } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import type { Inbox } from "./inbox.ts";
import { decodeJson } from "./json.ts";
import { pingServers } from "./servers.ts";

const CHECK_EVERY_MS = 1000;
const ANSWER_MS = 1500;
/** A stream's leader hears from each replica every second. */
const REPLICA_SILENCE_MS = 3000;
/** An election takes up to 9 s. */
const LONGEST_ELECTION_MS = 10_000;

/**
 * Makes one try at a stream's info, and returns it only if the stream has a leader that reaches most replicas.
 * An answer alone proves nothing: a leader that is cut off goes on answering for up to 20 s.
 */
export async function infoIfWritable(inbox: Inbox, stream: string): Promise<StreamInfo | undefined> {
  const reply = await inbox.request({ subject: `$JS.API.STREAM.INFO.${stream}` }, ANSWER_MS);
  const info = typeof reply === "string" ? undefined : (decodeJson(reply.data) as Partial<StreamInfo> | undefined);
  if (!info?.config) return undefined;
  const { leader, replicas = [] } = info.cluster ?? {};
  const heard = replicas.filter(({ active }) => active > 0 && active < nanos(REPLICA_SILENCE_MS));
  const needed = Math.floor(info.config.num_replicas / 2);
  return needed === 0 || (leader && heard.length >= needed) ? (info as StreamInfo) : undefined;
}

/**
 * Leaves a server that is cut off from its cluster. Such a server keeps its connections open, so the client would stay
 * for ever. Nothing is asked until a request goes unanswered. `stream` is one that every login may look at.
 */
export function followMajority(inbox: Inbox, stream: string): void {
  const { connection } = inbox;
  let nextCheckAt = 0;
  let outage: { since: number; lastSeenAt: number } | undefined;

  async function check(): Promise<void> {
    const { serverId } = connection;
    const began = performance.now();
    const [info, servers] = await Promise.all([
      infoIfWritable(inbox, stream),
      pingServers(inbox, ANSWER_MS, ({ length }) => length > 1),
    ]);
    if (info) connection.jetStreamStopped = false;
    if (info || !connection.up || connection.serverId !== serverId) return void (outage = undefined);
    if (!outage || began - outage.lastSeenAt > LONGEST_ELECTION_MS) outage = { since: began, lastSeenAt: began };
    outage.lastSeenAt = performance.now();
    // A server that reaches another is most likely waiting for an election, which moving would not shorten.
    if (servers.length > 1 && outage.lastSeenAt - outage.since < LONGEST_ELECTION_MS) return;
    outage = undefined;
    connection.reconnect("it does not reach a majority of its cluster");
  }

  connection.on("unanswered", () => {
    if (!connection.up || !connection.clustered || performance.now() < nextCheckAt) return;
    nextCheckAt = Infinity;
    void check().finally(() => (nextCheckAt = performance.now() + CHECK_EVERY_MS));
  });
}
