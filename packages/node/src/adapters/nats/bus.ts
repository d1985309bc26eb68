import type { Bus, Cancel, Response } from "@herdcall/core";
import { errorMessage } from "@herdcall/protocol";
import { headers, type Msg } from "@nats-io/transport-node";
import { blobOf, type Blobs } from "./store/blobs.ts";
import { toMessage } from "./store/publishing.ts";
import type { Api } from "./wire/api.ts";
import type { Connection, Outgoing } from "./wire/connection.ts";
import type { Inbox } from "./wire/inbox.ts";
import { decodeJson, encodeJson } from "./wire/json.ts";
import { transferMs } from "./wire/link.ts";
import { Topics } from "./wire/topics.ts";

const BLOB_TTL_SECONDS = 120;
const QUEUE_GROUP = "servers";
const NO_RESPONDERS = headers(503, "No Responders");

/** Plain NATS messages with JSON bodies. Only a body above the server's limit is replaced by a reference. */
export class NatsBus implements Bus {
  readonly #inbox: Inbox;
  readonly #connection: Connection;
  readonly #blobs: Blobs;
  readonly #prefix: string;
  readonly #topics: Topics<unknown>;

  constructor(api: Api, blobs: Blobs) {
    this.#inbox = api.inbox;
    this.#connection = api.inbox.connection;
    this.#blobs = blobs;
    this.#prefix = `${api.namespace}.`;
    this.#topics = new Topics(this.#connection, (message, emit) => {
      if (blobOf(message)) this.#fetch(message).then(emit).catch(this.#warn);
      else emit(decodeJson(message.data));
    });
  }

  async request(address: string, body: unknown, timeoutMs: number): Promise<Response> {
    try {
      const bytes = encodeJson(body);
      const packed = this.#pack(this.#prefix + address, bytes);
      // The receiver's link may be slow, which cannot be seen from here. It takes the body in, and then stores it.
      const waitMs = timeoutMs + transferMs(2 * bytes.length);
      const reply = await this.#inbox.request(packed instanceof Promise ? await packed : packed, waitMs);
      if (reply === "timeout") return { type: "timeout", ...(this.#connection.closed && { isClosed: true }) };
      if (typeof reply === "string") return { type: "absent" };
      return { type: "reply", body: blobOf(reply) ? await this.#fetch(reply) : decodeJson(reply.data) };
    } catch (error) {
      this.#warn(error);
      return { type: "timeout" };
    }
  }

  serve(address: string, handler: (body: unknown) => Promise<unknown>): Cancel {
    let serving = true;
    const answer = async (request: Msg): Promise<void> => {
      const body = blobOf(request) ? await this.#fetch(request) : decodeJson(request.data);
      // A request may have been on its way when serving was cancelled. Say that nobody serves, to spare its sender a timeout.
      if (serving) {
        const reply = await handler(body);
        if (request.reply) this.#send(request.reply, reply);
      } else if (request.reply) this.#connection.publish({ subject: request.reply, headers: NO_RESPONDERS });
    };
    const onRequest = (request: Msg): void => void answer(request).catch(this.#warn);
    const subscription = this.#connection.subscribe(this.#prefix + address, onRequest, QUEUE_GROUP);
    return () => {
      if (serving) void subscription.drain();
      serving = false;
    };
  }

  publish(address: string, body: unknown): void {
    this.#send(this.#prefix + address, body);
  }

  subscribe(address: string, handler: (body: unknown) => void): Cancel {
    return this.#topics.listen(this.#prefix + address, handler);
  }

  #send(subject: string, body: unknown): void {
    const packed = this.#pack(subject, encodeJson(body));
    if (packed instanceof Promise) packed.then((message) => this.#connection.publish(message)).catch(this.#warn);
    else this.#connection.publish(packed);
  }

  #pack(subject: string, body: Uint8Array): Outgoing | Promise<Outgoing> {
    if (body.length <= this.#connection.maxPayload) return { subject, body };
    return this.#blobs
      .offload({ subject, body, headers: {} }, "bus", BLOB_TTL_SECONDS)
      .then((write) => toMessage(write));
  }

  async #fetch(message: Msg): Promise<unknown> {
    const body = await this.#blobs.bodyOf(message);
    if (!body) throw new Error("Its body has expired");
    return decodeJson(body);
  }

  readonly #warn = (error: unknown): void => {
    if (!this.#connection.closed) this.#connection.log.warn({ error: errorMessage(error) }, "Dropped a message");
  };
}
