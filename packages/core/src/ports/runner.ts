import type {
  Announce,
  Message,
  OutputSchema,
  FileRef,
  RunId,
  SessionKey,
  SpawnParams,
  Usage,
} from "@herdcall/protocol";
import type { ToolContext } from "./agent.ts";

export interface StepOptions {
  /** Whether the step may run again if a crash cut it short. Default: false. */
  readonly idempotent?: boolean;
}

/** A run that a runner has spawned. */
export interface Child {
  readonly runId: RunId;
  readonly childSessionKey: SessionKey;
  readonly warning?: string;
}

export interface RunnerContext extends Omit<ToolContext, "callId" | "maxResultChars" | "history" | "files"> {
  /** The text that this turn answers: for a sub-agent, its task and any messages sent to it. */
  readonly task: string;
  /** The files that came with that text. */
  readonly attachments: readonly FileRef[];
  /** If the spawn gave one, the reply must be JSON that fits it. */
  readonly outputSchema?: OutputSchema;
  /** The session so far. */
  readonly messages: readonly Message[];
  readonly files: Pick<NonNullable<ToolContext["files"]>, "attach" | "open">;

  /** Runs `work` once, and stores its JSON result or its error's message. Each later call of the runner gets that. */
  step<Value>(id: string, work: () => Value | Promise<Value>, options?: StepOptions): Promise<Value>;
  /** Starts a child once. Past `maxChildrenPerAgent`, it stays queued until another has ended. */
  spawn(id: string, params: string | Omit<SpawnParams, "notify">): Promise<Child>;
  /** The children's announces, in the order given. After `until` successes, the rest are stopped. */
  wait(children: readonly Child[], options?: { readonly until?: number }): Promise<Announce[]>;
  sleep(id: string, ms: number): Promise<void>;
  /** Asks a person, who is shown the id and the details. Resolves to whether they approved. */
  approval(id: string, details?: Readonly<Record<string, unknown>>): Promise<boolean>;

  /** What this turn last saved, when it resumes after a crash. */
  readonly checkpoint: unknown;
  /** Resolves once the JSON value is durable. */
  saveCheckpoint(data: unknown): Promise<void>;
  /** Adds to the run's usage, priced from the config unless `costUsd` is given. If that exhausts a budget, the run ends. */
  reportUsage(model: string, usage: Partial<Usage>): Promise<void>;
  /** Streams text to watchers. */
  emitText(delta: string): void;
}

/**
 * Stands in for the agent loop of one agent. It resolves to the reply, and throws to fail the run.
 * It is called again from its start after each wait and each crash.
 */
export type Runner = (context: RunnerContext) => Promise<string>;
