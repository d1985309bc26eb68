import { setTimeout as sleep } from "node:timers/promises";
import { JetStreamApiError, type JetStreamManager, jetstreamManager } from "@nats-io/jetstream";
import type { Msg } from "@nats-io/transport-node";
import {
  CODES,
  denied,
  notSetUp,
  PATIENCE_MS,
  refusal,
  RETRY_DELAY_MS,
  TRANSIENT,
  TRY_TIMEOUT_MS,
  unavailable,
} from "./errors.ts";
import type { Inbox } from "./inbox.ts";

const NO_ANSWER = new Error("NATS did not answer");

/** Repeats the attempt while it returns `undefined`, for as long as a leader election may take. */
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

/** The official client's management API, repeated through outages. For requests that are safe to repeat. */
export class Api {
  readonly inbox: Inbox;
  readonly namespace: string;
  readonly #manager: Promise<JetStreamManager>;

  constructor(inbox: Inbox, namespace: string) {
    this.inbox = inbox;
    this.namespace = namespace;
    // Its requests go through the inbox, whose reply subject suits the login and whose timeouts suit a slow link.
    this.#manager = jetstreamManager(inbox.connection.withRequest(this.request), { checkAPI: false });
  }

  /** Resolves to the error's code when that is one of `expected`. */
  manage<Result extends object | null, Code extends number = never>(
    task: (manager: JetStreamManager) => Promise<Result>,
    ...expected: Code[]
  ): Promise<Result | NoInfer<Code>> {
    return persist<Result | Code>(this.inbox, async () => {
      try {
        return await task(await this.#manager);
      } catch (thrown) {
        if (thrown === NO_ANSWER) return undefined;
        // The client wraps the error of an account that has no JetStream.
        const error = [thrown, (thrown as Error).cause].find((each) => each instanceof JetStreamApiError);
        if (!error) throw thrown;
        if (expected.includes(error.code as Code)) return error.code as Code;
        if (error.code === CODES.streamNotFound) throw notSetUp(this.namespace);
        if (!TRANSIENT.includes(error.code)) throw refusal(error.apiError());
        this.inbox.connection.emit("unanswered");
        return undefined;
      }
    });
  }

  /** One try at a request, for use within `manage`. */
  readonly request = async (subject: string, body?: Uint8Array | string): Promise<Msg> => {
    const reply = await this.inbox.request({ subject, body }, TRY_TIMEOUT_MS);
    if (typeof reply === "string") throw reply === "denied" ? denied(subject) : NO_ANSWER;
    return reply;
  };
}
