import { setTimeout as sleep } from "node:timers/promises";
import { HerdcallError } from "@herdcall/protocol";
import type { ApiError } from "@nats-io/jetstream";
import {
  CODES,
  denied,
  PATIENCE_MS,
  refusal,
  RETRY_DELAY_MS,
  TRANSIENT,
  TRY_TIMEOUT_MS,
  unavailable,
} from "./errors.ts";
import type { Inbox } from "./inbox.ts";
import { decodeJson, encodeJson } from "./json.ts";

/** Repeats a try that yields `undefined`, for as long as an election may last. */
export async function persist<Result>(inbox: Inbox, attempt: () => Promise<Result | undefined>): Promise<Result> {
  const { link } = inbox.connection;
  const deadline = link.now() + PATIENCE_MS;
  for (;;) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (inbox.connection.closed || link.now() > deadline) throw unavailable(inbox.connection);
    await sleep(RETRY_DELAY_MS);
  }
}

/** JetStream's management API, for requests that are safe to repeat. */
export class Api {
  readonly inbox: Inbox;
  readonly namespace: string;

  constructor(inbox: Inbox, namespace: string) {
    this.inbox = inbox;
    this.namespace = namespace;
  }

  /** Resolves to the error's code when that is one of `expected`. */
  call<Reply extends object, Code extends number = never>(
    path: string,
    body?: object,
    ...expected: Code[]
  ): Promise<Reply | Code> {
    const subject = `$JS.API.${path}`;
    return persist(this.inbox, async () => {
      const message = await this.inbox.request({ subject, body: encodeJson(body) }, TRY_TIMEOUT_MS);
      if (message === "denied") throw denied(subject);
      if (typeof message === "string") return undefined;
      const reply = decodeJson(message.data) as (Reply & { error?: ApiError }) | undefined;
      if (!reply?.error) return reply;
      const { err_code: code } = reply.error;
      if (expected.includes(code as Code)) return code as Code;
      if (TRANSIENT.includes(code)) {
        this.inbox.connection.emit("unanswered");
        return undefined;
      }
      throw code === CODES.streamNotFound ? this.#notSetUp() : refusal(reply.error);
    });
  }

  #notSetUp(): HerdcallError {
    return new HerdcallError(
      "unavailable",
      `No node has set up the namespace "${this.namespace}" on this NATS server. ` +
        "Run `herdcall start` against it first, or check the URL and the namespace.",
    );
  }
}
