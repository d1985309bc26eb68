import { hash } from "node:crypto";
import type { Announces, Archive, ArchiveChange, Cancel } from "@herdcall/core";
import {
  Announce,
  encodeToken,
  errorMessage,
  HerdcallError,
  logIdOf,
  type RunId,
  type SessionKey,
  Transcript,
  type TurnUsage,
  withoutText,
} from "@herdcall/protocol";
import { isToken } from "../names.ts";
import type { Consumers } from "../wire/consumers.ts";
import type { Api } from "../wire/api.ts";
import { storeFull } from "../wire/errors.ts";
import { decodeJson, encodeJson, isNewer } from "../wire/json.ts";
import { Topics } from "../wire/topics.ts";
import { blobOf, type Blobs } from "./blobs.ts";
import { consumerId, erasureAt, erasureIn, noticeWrites } from "./erasures.ts";
import { EXPECTED_SEQUENCE, type Write } from "./publishing.ts";
import { type Payload, type Stream, streamOf } from "./stream.ts";

/** On the record of a session's erasure: the session's id, in base64url. */
const ERASED_HEADER = "Herdcall-Erased";
const RUNS_ERASED_AT_ONCE = 32;

/** Refused if the subject holds a message, however old. */
function firstWrite(subject: string, record: unknown): Write {
  return { subject, body: encodeJson(record), headers: { [EXPECTED_SEQUENCE]: "0" } };
}

function tokenOf(id: string): string {
  return isToken(id) ? id : hash("sha256", id).slice(0, 32);
}

function unreadable(what: string): HerdcallError {
  return new HerdcallError("unavailable", `${what} cannot be read. If a later Herdcall stored it, upgrade this one.`);
}

/** Stores a conditional write whose body needs a blob. If the write is refused, its blob is not left behind. */
async function putLarge(stream: Stream, blobs: Blobs, write: Write, owner: string, ttlSeconds = 0): Promise<void> {
  const reference = await blobs.offload(write, owner, ttlSeconds);
  const result = await stream.write(reference);
  if (result.type !== "committed") await blobs.erase(reference.headers["Herdcall-Blob"]?.split(" ")[0] ?? owner);
  if (result.type === "rejected") throw storeFull(result.reason);
}

/** A subject begins with the record's id, so that a look-up is by prefix. The stream republishes it for live taps. */
export class NatsAnnounces implements Announces {
  readonly #namespace: string;
  readonly #blobs: Blobs;
  readonly #consumers: Consumers;
  readonly #announces: Stream;
  readonly #usage: Stream;
  readonly #live: Topics<Announce>;

  constructor(api: Api, blobs: Blobs, consumers: Consumers) {
    const { connection } = api.inbox;
    this.#namespace = api.namespace;
    this.#blobs = blobs;
    this.#consumers = consumers;
    this.#announces = streamOf(api, "announces");
    this.#usage = streamOf(api, "usage");
    this.#live = new Topics(connection, (message, emit) => {
      const emitBody = (body: Uint8Array | undefined): void => {
        const announce = Announce.safeParse(decodeJson(body)).data;
        if (announce && !announce.erased) emit(announce);
      };
      if (!blobOf(message)) return emitBody(message.data);
      blobs
        .bodyOf(message)
        .then(emitBody)
        .catch((error: unknown) => connection.log.warn({ error: errorMessage(error) }, "Missed a live announce"));
    });
  }

  store(announce: Announce): Promise<void> {
    const { runId, agentId, requesterSessionKey } = announce;
    const subject = `${this.#namespace}.announced.${tokenOf(runId)}.${agentId}.${encodeToken(requesterSessionKey)}`;
    return this.#put(this.#announces, firstWrite(subject, announce), `record.${tokenOf(runId)}`);
  }

  storeUsage(usage: TurnUsage): Promise<void> {
    const subject = `${this.#namespace}.used.${tokenOf(usage.turnId)}.${usage.agentId}.${encodeToken(usage.sessionKey)}`;
    return this.#put(this.#usage, firstWrite(subject, usage), "record");
  }

  async get(runId: RunId): Promise<Announce | undefined> {
    const message = await this.#announces.last(this.#filter(runId));
    if (!message) return undefined;
    const body = await this.#blobs.bodyOf(message);
    const erasure = erasureIn(decodeJson(body));
    // A missing blob may have been erased since the message was read.
    if (erasure || !body) return (await erasureAt(this.#announces, this.#blobs, erasure?.seq ?? message.seq))?.announce;
    const announce = Announce.safeParse(decodeJson(body)).data;
    if (!announce) throw unreadable(`The announce of run ${runId}`);
    return announce;
  }

  watch(requester: SessionKey, onAnnounce: (announce: Announce) => void): Cancel {
    return this.#live.listen(`${this.#namespace}.announce.*.${encodeToken(requester)}.*`, onAnnounce);
  }

  async erase(runIds: readonly RunId[]): Promise<void> {
    for (let at = 0; at < runIds.length; at += RUNS_ERASED_AT_ONCE) {
      await Promise.all(runIds.slice(at, at + RUNS_ERASED_AT_ONCE).map((runId) => this.#erase(runId)));
    }
  }

  /** The notice is stored first and the original goes last, so a repeat can finish whatever a crash left undone. */
  async #erase(runId: RunId): Promise<void> {
    const stream = this.#announces;
    const seq = await this.#storeNotice(runId);
    if (seq === undefined) return;
    const original = await stream.at(seq);
    // Earlier releases did not name a blob after its run.
    const blob = original && blobOf(original);
    if (blob) await this.#blobs.erase(blob.name);
    await this.#blobs.erase(`record.${tokenOf(runId)}`);
    if (original) await stream.purge(this.#filter(runId), seq + 1);
  }

  /** Resolves to the sequence of the original announce, if the run has had one. */
  async #storeNotice(runId: RunId): Promise<number | undefined> {
    const stream = this.#announces;
    const last = await stream.last(this.#filter(runId));
    if (!last) return undefined;
    const { seq } = last;
    const value = decodeJson(await this.#blobs.bodyOf(last));
    if (isNewer(value)) throw unreadable(`The announce of run ${runId}`);
    const announce = Announce.safeParse(value).data;
    if (!announce || announce.erased) return erasureIn(value)?.seq ?? seq;

    const [stored, consumers] = await Promise.all([
      stream.api.manage(({ streams }) => streams.getMessage(stream.name, { seq })),
      this.#consumers.list(stream.name),
    ]);
    if (!stored) return seq;
    const readBy = consumers.filter(({ ack_floor: acked }) => acked.stream_seq >= seq).map(consumerId);
    const erasure = { announce: withoutText(announce), seq, storedAt: Date.parse(stored.timestamp), readBy };
    for (const write of noticeWrites(stored.subject, erasure)) await this.#put(stream, write, "record");
    return seq;
  }

  #filter(runId: RunId): string {
    return `${this.#namespace}.announced.${tokenOf(runId)}.>`;
  }

  async #put(stream: Stream, write: Write, owner: string): Promise<void> {
    if (this.#blobs.fits(write.body)) return stream.put(write);
    // Checked first, so that a repeat does not put erased text back in a blob, even for a moment.
    const last = await stream.last(write.subject);
    if (String(last?.seq ?? 0) !== write.headers[EXPECTED_SEQUENCE]) return;
    const retentionSeconds = Math.ceil((await stream.info()).config.max_age / 1e9);
    return putLarge(stream, this.#blobs, write, owner, retentionSeconds);
  }
}

function isErasure({ headers }: Payload): boolean {
  return headers?.has(ERASED_HEADER) === true;
}

/**
 * One message for each session, under `<namespace>.archive.<logId>.<sessionId>`: its transcript, or the record of its
 * erasure. A transcript is only ever written to an empty subject, so that record keeps out a late one.
 */
export class NatsArchive implements Archive {
  readonly #blobs: Blobs;
  readonly #stream: Stream;

  constructor(api: Api, blobs: Blobs) {
    this.#blobs = blobs;
    this.#stream = streamOf(api, "archive");
  }

  async save(transcript: Transcript): Promise<void> {
    const [key, session] = [transcript.sessionKey, tokenOf(transcript.sessionId)];
    const write = firstWrite(this.#subject(key, session), transcript);
    if (this.#blobs.fits(write.body)) return this.#stream.put(write);
    const owner = `archive.${logIdOf(key)}.${session}`;
    const stored = await this.#stream.last(write.subject);
    if (!stored) await putLarge(this.#stream, this.#blobs, write, owner);
    // An earlier try may have been writing its blob during the erasure, and then crashed.
    else if (isErasure(stored)) await this.#blobs.erase(owner);
  }

  async load(key: SessionKey): Promise<Transcript[]> {
    const transcripts: Transcript[] = [];
    for await (const message of this.#stream.scanNarrow(this.#subject(key, "*"), 0)) {
      const body = !isErasure(message) && (await this.#blobs.bodyOf(message));
      if (!body) continue;
      const transcript = Transcript.safeParse(decodeJson(body)).data;
      if (!transcript) throw unreadable(`An archived transcript of ${key}`);
      transcripts.push(transcript);
    }
    return transcripts;
  }

  async erase(key: SessionKey, sessionIds: readonly string[]): Promise<void> {
    for (const sessionId of sessionIds) {
      const subject = this.#subject(key, tokenOf(sessionId));
      const recorded = await this.#recordErasure(key, sessionId);
      await this.#eraseBlobs(key, sessionId);
      await this.#stream.purge(subject, recorded);
    }
  }

  /** A cursor is the time at which the stream was created, and the sequence and time of its last message. */
  async changes(after = ""): Promise<{ changes: AsyncIterable<ArchiveChange>; cursor: string }> {
    const { created, state } = await this.#stream.info();
    const cursor = `${created} ${state.last_seq} ${state.last_ts}`;
    return { changes: this.#changesBetween(after, cursor), cursor };
  }

  async *#changesBetween(after: string, cursor: string): AsyncGenerator<ArchiveChange> {
    if (after === cursor) return;
    const [created = "", last] = cursor.split(" ");
    for await (const message of this.#stream.scan(">", await this.#sequenceOf(after, created))) {
      if (message.seq > Number(last)) return;
      const erased = message.headers?.get(ERASED_HEADER);
      const transcript = erased ? undefined : Transcript.safeParse(decodeJson(await this.#blobs.bodyOf(message))).data;
      if (erased) yield { type: "erased", sessionId: Buffer.from(erased, "base64url").toString() };
      // Earlier releases recorded an erasure as an empty transcript under such a key.
      else if (transcript?.sessionKey.startsWith("erased:")) yield { type: "erased", sessionId: transcript.sessionId };
      else if (transcript) yield { type: "archived", transcript };
    }
  }

  /** A store that was restored from a backup uses its sequences again, so the cursor's time is checked too. */
  async #sequenceOf(cursor: string, created: string): Promise<number> {
    const [, seq, time] = new RegExp(`^${created} ([1-9]\\d*) (\\S+Z)$`).exec(cursor) ?? [];
    if (!time) return 0;
    const { api, name } = this.#stream;
    const query = { seq: 0, start_time: time };
    const next = await api.manage(({ streams }) => streams.getMessage(name, query));
    if (!next || next.timestamp === time) return Number(seq);
    return Math.min(Number(seq), next.seq - 1);
  }

  /** Resolves to the record's sequence. */
  async #recordErasure(key: SessionKey, sessionId: string): Promise<number> {
    const subject = this.#subject(key, tokenOf(sessionId));
    // Earlier releases fail on a message that is no transcript, but skip one whose blob is missing.
    const headers = { [ERASED_HEADER]: encodeToken(sessionId), "Herdcall-Blob": "erased.none 1" };
    const write = { subject, body: new Uint8Array(), headers };
    let result = await this.#stream.write(write);
    if (result.type === "rejected") {
      // Purging is how an operator makes room in a full store, so there the transcript goes first.
      await this.#eraseBlobs(key, sessionId);
      await this.#stream.purge(subject);
      result = await this.#stream.write(write);
    }
    if (result.type === "committed") return result.revision;
    throw storeFull(result.type === "rejected" ? result.reason : "an erasure was refused");
  }

  async #eraseBlobs(key: SessionKey, sessionId: string): Promise<void> {
    const saved = await this.#stream.next(this.#subject(key, tokenOf(sessionId)), 0);
    // Earlier releases did not name a blob after its session.
    const blob = saved && !isErasure(saved) ? blobOf(saved) : undefined;
    if (blob) await this.#blobs.erase(blob.name);
    await this.#blobs.erase(`archive.${logIdOf(key)}.${tokenOf(sessionId)}`);
  }

  #subject(key: SessionKey, session: string): string {
    return `${this.#stream.api.namespace}.archive.${logIdOf(key)}.${session}`;
  }
}
