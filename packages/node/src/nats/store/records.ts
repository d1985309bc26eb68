import { hash } from "node:crypto";
import type { Announces, Archive, Cancel } from "@herdcall/core";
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
} from "@herdcall/protocol";
import { isToken } from "../names.ts";
import type { Api } from "../wire/api.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";
import { Topics } from "../wire/topics.ts";
import { blobOf, type Blobs } from "./blobs.ts";
import { EXPECTED_SEQUENCE, type Write } from "./publishing.ts";
import { type Stream, streamOf } from "./stream.ts";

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

/** Stored with the record's id first, so that a look-up is by prefix. The stream republishes it for live taps. */
export class NatsAnnounces implements Announces {
  readonly #namespace: string;
  readonly #blobs: Blobs;
  readonly #announces: Stream;
  readonly #usage: Stream;
  readonly #live: Topics<Announce>;

  constructor(api: Api, blobs: Blobs) {
    const { connection } = api.inbox;
    this.#namespace = api.namespace;
    this.#blobs = blobs;
    this.#announces = streamOf(api, "announces");
    this.#usage = streamOf(api, "usage");
    this.#live = new Topics(connection, (message, emit) => {
      const emitBody = (body: Uint8Array | undefined): void => {
        const announce = Announce.safeParse(decodeJson(body)).data;
        if (announce) emit(announce);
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
    return this.#put(this.#announces, firstWrite(subject, announce));
  }

  storeUsage(usage: TurnUsage): Promise<void> {
    const subject = `${this.#namespace}.used.${tokenOf(usage.turnId)}.${usage.agentId}.${encodeToken(usage.sessionKey)}`;
    return this.#put(this.#usage, firstWrite(subject, usage));
  }

  async get(runId: RunId): Promise<Announce | undefined> {
    const message = await this.#announces.last(`${this.#namespace}.announced.${tokenOf(runId)}.>`);
    const body = message && (await this.#blobs.bodyOf(message));
    if (!body) return undefined;
    const announce = Announce.safeParse(decodeJson(body)).data;
    if (!announce) throw unreadable(`The announce of run ${runId}`);
    return announce;
  }

  watch(requester: SessionKey, onAnnounce: (announce: Announce) => void): Cancel {
    return this.#live.listen(`${this.#namespace}.announce.*.${encodeToken(requester)}.*`, onAnnounce);
  }

  async #put(stream: Stream, write: Write): Promise<void> {
    if (this.#blobs.fits(write.body)) return stream.put(write);
    const retentionSeconds = Math.ceil((await this.#announces.info()).config.max_age / 1e9);
    return stream.put(await this.#blobs.offload(write, "record", retentionSeconds));
  }
}

/** One message per transcript, under `<namespace>.archive.<logId>.<sessionId>`. */
export class NatsArchive implements Archive {
  readonly #blobs: Blobs;
  readonly #stream: Stream;

  constructor(api: Api, blobs: Blobs) {
    this.#blobs = blobs;
    this.#stream = streamOf(api, "archive");
  }

  async save(transcript: Transcript): Promise<void> {
    const key = transcript.sessionKey;
    const write = firstWrite(this.#subject(key, tokenOf(transcript.sessionId)), transcript);
    if (this.#blobs.fits(write.body)) return this.#stream.put(write);
    if (await this.#stream.last(write.subject)) return;
    return this.#stream.put(await this.#blobs.offload(write, `archive.${logIdOf(key)}`));
  }

  async load(key: SessionKey): Promise<Transcript[]> {
    const transcripts: Transcript[] = [];
    for await (const message of this.#stream.scanNarrow(this.#subject(key, "*"), 0)) {
      const body = await this.#blobs.bodyOf(message);
      if (!body) continue;
      const transcript = Transcript.safeParse(decodeJson(body)).data;
      if (!transcript) throw unreadable(`An archived transcript of ${key}`);
      transcripts.push(transcript);
    }
    return transcripts;
  }

  async erase(key: SessionKey): Promise<void> {
    await this.#stream.purge(this.#subject(key, "*"));
    await this.#blobs.erase(`archive.${logIdOf(key)}`);
  }

  #subject(key: SessionKey, session: string): string {
    return `${this.#stream.api.namespace}.archive.${logIdOf(key)}.${session}`;
  }
}
