import { setTimeout as sleep } from "node:timers/promises";
import { HerdcallError } from "@herdcall/protocol";
import type { ApiError } from "@nats-io/jetstream";
import type { Inbox } from "./inbox.ts";
import { decodeJson, encodeJson } from "./json.ts";

/** The JetStream error codes that we act on. */
export const CODES = {
  accountFull: 10002,
  noPeers: 10005,
  clusterUnavailable: 10008,
  notLeader: 10009,
  consumerNotFound: 10014,
  serverFull: 10023,
  messageNotFound: 10037,
  notEnabledForAccount: 10039,
  storageFull: 10047,
  streamExists: 10058,
  streamNotFound: 10059,
  wrongLastSequence: 10071,
  notClustered: 10074,
  storeFailed: 10077,
  streamOffline: 10118,
  consumerExists: 10148,
  writeInFlight: 10164,
  tooManyRequests: 10167,
} as const;

const TRANSIENT: readonly number[] = [CODES.clusterUnavailable, CODES.notLeader, CODES.streamOffline];
export const STORE_FULL: readonly number[] = [CODES.accountFull, CODES.serverFull, CODES.storageFull];

/** Outlasts a leader election. */
export const PATIENCE_MS = 12_000;
export const TRY_TIMEOUT_MS = 2000;
export const RETRY_DELAY_MS = 100;

export function unavailable(): HerdcallError {
  return new HerdcallError(
    "unavailable",
    "NATS JetStream does not answer. Check that the server, or most servers of its cluster, are running.",
  );
}

export function denied(subject: string): HerdcallError {
  return new HerdcallError(
    "forbidden",
    `The NATS login may not make requests to ${subject}. Use a login with the rights that docs/nats.md lists.`,
  );
}

export function storeFull(reason: string): HerdcallError {
  return new HerdcallError(
    "store_full",
    `The NATS store is full (${reason}). Free disk space, or raise JetStream's storage limit.`,
  );
}

export function refusal({ err_code: code, description }: ApiError): HerdcallError {
  if (STORE_FULL.includes(code) || description.includes("no space left")) return storeFull(description);
  if (code === CODES.notEnabledForAccount) {
    return new HerdcallError("config", "The NATS account has no JetStream. Add `jetstream: enabled` to the account.");
  }
  return new HerdcallError("unavailable", `NATS JetStream refused a request: ${description}. See the server's log.`);
}

/** Repeats a try that yields `undefined`, for as long as an election may last. */
export async function persist<Result>(inbox: Inbox, attempt: () => Promise<Result | undefined>): Promise<Result> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (inbox.connection.closed || performance.now() > deadline) throw unavailable();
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
      if (TRANSIENT.includes(code)) return undefined;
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
