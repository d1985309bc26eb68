import type { Bus } from "@herdcall/core";
import { errorMessage, HerdcallError } from "@herdcall/protocol";
import { type Stream, streamOf } from "../store/stream.ts";
import type { Api } from "../wire/api.ts";
import { CODES, PATIENCE_MS } from "../wire/errors.ts";
import type { Expiries } from "./expiries.ts";

const SET_UP_ADDRESS = "holder.files";

type SetUpReply = Partial<Pick<HerdcallError, "code" | "message">>;

/**
 * The object store's stream, which the first upload has a node create. A client cannot do that itself, because a login
 * that may configure one stream can make the server copy messages into any other.
 */
export class Bucket {
  readonly stream: Stream;
  readonly #api: Api;
  readonly #bus: Bus;
  readonly #expiries: Expiries;
  #exists = false;
  #creating: Promise<void> | undefined;

  constructor(api: Api, bus: Bus, expiries: Expiries) {
    this.stream = streamOf(api, "files");
    this.#api = api;
    this.#bus = bus;
    this.#expiries = expiries;
  }

  /** In a namespace that never had a file, this needs no right to the bucket. */
  async exists(): Promise<boolean> {
    if (!this.#exists && (await this.#expiries.haveBegun())) {
      const info = await this.#api.manage(({ streams }) => streams.info(this.stream.name), CODES.streamNotFound);
      if (typeof info !== "number") this.#exists = true;
    }
    return this.#exists;
  }

  async ensure(): Promise<void> {
    if (!(await this.exists())) await (this.#creating ??= this.#askNode().finally(() => (this.#creating = undefined)));
  }

  /** Answers requests to create the bucket, until the connection is closed. */
  serve(create: () => Promise<void>): void {
    this.#bus.serve(SET_UP_ADDRESS, async (): Promise<SetUpReply> => {
      try {
        await create();
        await this.#expiries.begin();
        return {};
      } catch (error) {
        return { code: error instanceof HerdcallError ? error.code : "unavailable", message: errorMessage(error) };
      }
    });
  }

  async #askNode(): Promise<void> {
    const response = await this.#bus.request(SET_UP_ADDRESS, {}, 2 * PATIENCE_MS);
    if (response.type !== "reply") {
      throw new HerdcallError(
        "unavailable",
        "No node answered the request to set up storage for files and batches. Start a node of this version, and try again.",
      );
    }
    const { code, message } = response.body as SetUpReply;
    if (code) throw new HerdcallError(code, `Cannot set up storage for files and batches. ${message}`);
  }
}
