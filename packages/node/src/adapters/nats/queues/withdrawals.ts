import type { Withdrawal } from "@herdcall/core";
import { agentIdOf, type LogId, logIdOf } from "@herdcall/protocol";
import type { ConsumerInfo } from "@nats-io/jetstream";
import { type Stream, streamOf } from "../store/stream.ts";
import type { Api } from "../wire/api.ts";
import { logKindOf, logSubject, PARKED_PREFIX, streamName } from "../wire/names.ts";

// A ticket is an entry of a session's log, so it cannot be taken out of its queue when the turn is stopped. It stays
// until it reaches the front. Meanwhile a marker, an empty message in the blob stream, tells `status` not to count it.

/** Truncating a log erases its blobs named `<logId>.after.<revision>`, so the marker goes when its ticket does. */
function markerSubject(namespace: string, logId: LogId, revision: number | "*", stream: string, queue: string): string {
  return `${namespace}.blob.${logId}.after.${revision}.withdrawn.${stream}-${queue}`;
}

export async function markWithdrawn(api: Api, { key, queue, endedBy }: Withdrawal): Promise<void> {
  const { namespace } = api;
  const logId = logIdOf(key);
  const kind = logKindOf(logId);
  const name = queue === "parked" ? PARKED_PREFIX + agentIdOf(key) : queue;
  const [logs, blobs] = [streamOf(api, kind), streamOf(api, "blobs")];
  const revision = await lastBefore(logs, logSubject(namespace, kind, name, logId), endedBy);
  if (revision === undefined) return;

  const subject = markerSubject(namespace, logId, revision, streamName(namespace, kind), name);
  await blobs.put({ subject, body: new Uint8Array(), headers: {} });
  // If the log was truncated just before the marker arrived, nothing else would erase the marker.
  if (!(await logs.at(revision))) await blobs.purge(subject);
}

async function lastBefore(logs: Stream, subject: string, before: number): Promise<number | undefined> {
  const last = await logs.last(subject);
  if (!last || last.seq < before) return last?.seq;
  // The session has queued another turn already.
  let found: number | undefined;
  for await (const { seq } of logs.scanNarrow(subject, 0)) if (seq < before) found = seq;
  return found;
}

/** The revisions of the withdrawn tickets that the queue has yet to deliver. The cost grows only with the markers. */
export async function withdrawnFrom(api: Api, queue: ConsumerInfo): Promise<number[]> {
  if (queue.num_pending === 0) return [];
  const filter = markerSubject(api.namespace, "*", "*", queue.stream_name, queue.name);
  const { state } = await streamOf(api, "blobs").info({ subjects_filter: filter });
  const revisions = Object.keys(state.subjects ?? {}).map((subject) => Number(subject.split(".").at(-3)));
  return revisions.filter((revision) => revision > queue.delivered.stream_seq);
}
