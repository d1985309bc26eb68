import type { ClusterStatus, MessageOptions, Routed, Sessions, StopOptions } from "@herdcall/core";
import {
  type Announce,
  HerdcallError,
  mainSessionKey,
  type RunId,
  type SessionKey,
  type SpawnParams,
  type Stopped,
  type TurnResult,
  type TurnUsage,
} from "@herdcall/protocol";
import type { Cluster } from "../app/open-cluster.ts";
import { type Abortable, type Run, runHandle } from "./run.ts";
import { subscribe, type SubscribeOptions, type Subscription } from "./subscription.ts";
import { Waits } from "./waits.ts";

export interface InSession {
  /** Default: the default agent's main session. */
  readonly sessionKey?: SessionKey;
}

export interface SentMessage {
  /** Absent for a slash command, which is answered at once. */
  readonly messageId?: string;
  /** The reply of the turn that read the message, or the error that ended that turn. */
  reply(options?: Abortable): Promise<TurnResult>;
}

export interface Client extends AsyncDisposable {
  /** Resolves once the spawn is durable. A refusal throws, with the code `forbidden` or `invalid`. */
  spawn(task: string | SpawnParams, options?: InSession & Routed): Promise<Run>;
  /** A handle on a run that any process spawned. */
  attach(runId: RunId): Promise<Run>;
  /** Resolves once the message is durable. */
  message(text: string, options?: InSession & MessageOptions): Promise<SentMessage>;
  /** Stops the session's turn and every descendant. */
  stop(options?: InSession & StopOptions): Promise<Stopped>;
  /** Runs as they end. */
  announces(options?: SubscribeOptions): Subscription<Announce>;
  /** What root turns spend. With the announces, it makes a complete bill. */
  usage(options?: SubscribeOptions): Subscription<TurnUsage>;
  status(): Promise<ClusterStatus>;
  /** Every session operation, by key: `list`, `history`, `delete` and more. */
  readonly sessions: Sessions;
  /** Ends this client's waits and loops. Runs go on. */
  close(): Promise<void>;
}

export function createClient(cluster: Cluster, defaultAgent: () => Promise<string>): Client {
  const { backend } = cluster;
  const { sessions } = cluster;
  const waits = new Waits();
  let mainSession: Promise<SessionKey> | undefined;

  function defaultSession(): Promise<SessionKey> {
    return (mainSession ??= defaultAgent().then(mainSessionKey, (error: unknown) => {
      mainSession = undefined;
      throw error;
    }));
  }

  function close(): Promise<void> {
    waits.close();
    return cluster.close();
  }

  return {
    sessions,
    async spawn(task, options) {
      const key = options?.sessionKey ?? (await defaultSession());
      const result = await sessions.spawn(key, typeof task === "string" ? { task } : task, options);
      if (result.status === "accepted") return runHandle(sessions, waits, { ...result, requesterSessionKey: key });
      throw new HerdcallError(result.status === "forbidden" ? "forbidden" : "invalid", result.error);
    },
    attach: async (runId) => runHandle(sessions, waits, await sessions.run(runId)),
    async message(text, options) {
      const key = options?.sessionKey ?? (await defaultSession());
      const sent = await sessions.message(key, text, options);
      if ("reply" in sent) return { reply: async () => sent };
      return {
        messageId: sent.messageId,
        reply: (wait) =>
          waits.until(wait?.signal, async (signal) => {
            const result = await sessions.reply(key, sent.messageId, { waitMs: Infinity, signal });
            return signal.aborted ? undefined : result;
          }),
      };
    },
    async stop(options) {
      // A key given in place of the options would otherwise stop the default session.
      if (typeof options === "string") throw new HerdcallError("invalid", "Name the session as stop({ sessionKey }).");
      return sessions.stop(options?.sessionKey ?? (await defaultSession()), options);
    },
    announces: (options) => subscribe(backend.announceFeed, waits, options),
    usage: (options) => subscribe(backend.usageFeed, waits, options),
    status: () => backend.status(),
    close,
    [Symbol.asyncDispose]: close,
  };
}
