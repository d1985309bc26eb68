import type { Blobs } from "../store/blobs.ts";
import { EXPECTED_SEQUENCE } from "../store/publishing.ts";
import type { Payload, Stream } from "../store/stream.ts";
import { firstWrite, tokenOf } from "../store/write-once.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";

/** `proposed` to be erased, then `kept` for a new holder or `condemned`. */
type Fate = "proposed" | "kept" | "condemned";

/** Far longer than any call that reads a fate can take. */
const FATE_TTL_SECONDS = 3600;

function stands({ data }: Payload): boolean {
  return decodeJson(data) === "held";
}

/**
 * Who keeps each upload. Every holder has a subject, since all the items of a batch may hold one file. They are in the
 * blob stream, so that a file can be released while the bucket is full.
 *
 * A new hold may race with an erasure. The holder writes its hold and then reads the file's fate; the eraser proposes
 * a fate and then reads the holds. So at least one sees the other, and a compare-and-set on the fate picks the winner.
 */
export class Holds {
  readonly #stream: Stream;
  readonly #prefix: string;

  constructor({ stream, prefix }: Blobs) {
    this.#stream = stream;
    this.#prefix = prefix;
  }

  /** Does nothing for a holder whose hold has ended. Returns false if the file is condemned already. */
  async add(uploadId: string, holder: string): Promise<boolean> {
    await this.#stream.put(firstWrite(this.#subject(uploadId, tokenOf(holder)), "held"));
    for (;;) {
      const { fate, seq } = await this.#fateOf(uploadId);
      if (fate !== "proposed") return fate !== "condemned";
      if (await this.#setFate(uploadId, "kept", seq)) return true;
    }
  }

  async end(uploadId: string, holder: string): Promise<void> {
    await this.#stream.put({
      subject: this.#subject(uploadId, tokenOf(holder)),
      body: encodeJson("ended"),
      headers: {},
    });
  }

  /** Returns whether the file is to be erased. From then on no hold can save it. */
  async condemnIfUnheld(uploadId: string): Promise<boolean> {
    for (;;) {
      const { fate, seq } = await this.#fateOf(uploadId);
      if (fate === "condemned") return true;
      if (await this.#isHeld(uploadId)) return false;
      await this.#setFate(uploadId, fate === "proposed" ? "condemned" : "proposed", seq);
    }
  }

  erase(uploadId: string): Promise<void> {
    return this.#stream.purge(this.#subject(uploadId, "*"));
  }

  /** Ending a hold moves it to the end of the stream, so one that still stands is usually the first. */
  async #isHeld(uploadId: string): Promise<boolean> {
    const filter = this.#subject(uploadId, "*");
    const first = await this.#stream.next(filter, 0);
    if (!first) return false;
    if (stands(first)) return true;
    for await (const hold of this.#stream.scan(filter, first.seq)) if (stands(hold)) return true;
    return false;
  }

  async #fateOf(uploadId: string): Promise<{ fate?: Fate; seq: number }> {
    const message = await this.#stream.last(`${this.#prefix}fate.${uploadId}`);
    return { fate: decodeJson(message?.data) as Fate | undefined, seq: message?.seq ?? 0 };
  }

  #setFate(uploadId: string, fate: Fate, expected: number): Promise<boolean> {
    return this.#stream.tryPut({
      subject: `${this.#prefix}fate.${uploadId}`,
      body: encodeJson(fate),
      headers: { [EXPECTED_SEQUENCE]: String(expected), "Nats-TTL": String(FATE_TTL_SECONDS) },
    });
  }

  #subject(uploadId: string, holderToken: string): string {
    return `${this.#prefix}hold.${uploadId}.${holderToken}`;
  }
}
