import { ErasureNotice } from "@herdcall/protocol";
import type { ConsumerInfo, StreamInfo } from "@nats-io/jetstream";
import { decodeJson, encodeJson } from "../wire/json.ts";
import type { Blobs } from "./blobs.ts";
import { EXPECTED_SEQUENCE, type Write } from "./publishing.ts";
import type { Payload, Stream } from "./stream.ts";

// A stored message cannot be changed. So an announce is erased by purging it, after a notice with its figures has
// been appended to the same stream, twice:
// - under the announce's own subject, where the notice keeps out a late repeat of the announce;
// - under `erased-<sequence>` in place of the run's id, where a reader that comes to the gap can look it up.

export type Erasure = ErasureNotice["erasure"];

/** Marks the notice that is there only to be looked up. */
const COPY_HEADER = "Herdcall-Copy";
const NOTHING = { inputTokens: 0, outputTokens: 0, totalTokens: 0, costUsd: 0 };

/** A consumer that is removed and created again starts over, so its name alone does not say what it has read. */
export function consumerId({ name, created }: ConsumerInfo): string {
  return `${name}@${Date.parse(created)}`;
}

export function isCopy({ headers }: Payload): boolean {
  return headers?.has(COPY_HEADER) === true;
}

/** The erasure that a decoded message tells of, if it is a notice. */
export function erasureIn(value: unknown): Erasure | undefined {
  return value instanceof Object && "erasure" in value ? ErasureNotice.safeParse(value).data?.erasure : undefined;
}

/** To be stored in this order. `subject` is that of the announce. */
export function noticeWrites(subject: string, erasure: Erasure): Write[] {
  const { announce, seq } = erasure;
  const runId = `erased-${seq}`;
  const stats = { ...announce.stats, ...NOTHING, runtimeMs: 0, byModel: {}, subtree: { ...NOTHING, runs: 0 } };
  const body = encodeJson({ ...announce, runId, skipped: true, stats, erasure } satisfies ErasureNotice);
  return [
    {
      subject: subject.split(".").with(2, runId).join("."),
      body,
      headers: { [EXPECTED_SEQUENCE]: "0", [COPY_HEADER]: "1" },
    },
    { subject, body, headers: { [EXPECTED_SEQUENCE]: String(seq) } },
  ];
}

async function lookUp(stream: Stream, blobs: Blobs, seq: number, tokens = "*.*"): Promise<Erasure | undefined> {
  const message = await stream.last(`${stream.api.namespace}.announced.erased-${seq}.${tokens}`);
  return message && erasureIn(decodeJson(await blobs.bodyOf(message)));
}

/** A notice outlasts the announce's retention, so that taps learn of it. Its figures are not served for that long. */
function isRetained(erasure: Erasure | undefined, { config, ts }: StreamInfo): boolean {
  const now = ts ? Date.parse(ts) : Date.now();
  return erasure !== undefined && (config.max_age === 0 || now - erasure.storedAt < config.max_age / 1e6);
}

/** The erasure of the announce that had this sequence, unless that announce would have passed retention by now. */
export async function erasureAt(stream: Stream, blobs: Blobs, seq: number): Promise<Erasure | undefined> {
  const erasure = await lookUp(stream, blobs, seq);
  return erasure && isRetained(erasure, await stream.info()) ? erasure : undefined;
}

interface Range {
  readonly after: number;
  readonly end: number;
  /** The sequences at which the reader found a message. Any of them may have been erased since. */
  readonly seen: ReadonlySet<number>;
  /** The reader's filter, as `<agentId>.<requester's token>`. */
  readonly tokens: string;
}

/** The erased announces that a reader passed over in reading this range, oldest first. */
export async function* erasedBetween(stream: Stream, blobs: Blobs, range: Range): AsyncGenerator<Erasure> {
  const { after, end, seen, tokens } = range;
  const info = await stream.info({ deleted_details: true });
  const { first_seq: first, deleted } = info.state;

  // The server lists the gaps after its first message. Before that come the expired announces, and then those that
  // are erased and would otherwise still be kept. A binary search finds where these begin; mostly there are none.
  let [low, high] = [after + 1, first];
  for (let seq = first - 1; low < high; seq = Math.floor((low + high) / 2)) {
    if (isRetained(await lookUp(stream, blobs, seq), info)) high = seq;
    else low = seq + 1;
  }
  const leading = Array.from({ length: Math.max(0, first - high) }, (_, index) => high + index);

  for (const seq of [...leading, ...(deleted ?? [])]) {
    const erasure = seq > after && seq <= end && !seen.has(seq) && (await lookUp(stream, blobs, seq, tokens));
    if (erasure) yield erasure;
  }
}
