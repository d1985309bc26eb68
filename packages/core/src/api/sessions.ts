import type {
  LiveEvent,
  Metadata,
  Route,
  RunId,
  RunLookup,
  RunView,
  SessionKey,
  SessionView,
  SpawnParams,
  SpawnResult,
  Steered,
  Stopped,
  Transcript,
  TurnResult,
} from "@herdcall/protocol";

export interface Repeatable {
  /** Makes the call safe to repeat: the session answers a repeat as it did the first time. */
  readonly id?: string;
}

export interface Routed extends Repeatable {
  readonly route?: Route;
}

export interface MessageOptions extends Routed {
  /** Inherited by the runs that the turn spawns, and carried by its usage record. */
  readonly metadata?: Metadata;
  /** `false` keeps text that looks like a slash command as text. */
  readonly commands?: boolean;
}

export interface SpawnOptions extends Routed {
  /** The parameters were written by a model, so they may only lower the configured limits. */
  readonly byModel?: boolean;
}

export interface StopOptions extends Repeatable {
  /** Named in the notes of the stopped runs. */
  readonly by?: string;
}

export interface WaitOptions {
  /** How long to wait. The default is not to; `Infinity` waits until the signal aborts. */
  readonly waitMs?: number;
  /** Ends the wait early, as if its time were up. */
  readonly signal?: AbortSignal;
}

export interface WatchOptions {
  /** Starts after this cursor. The default, 0, replays the log; `now` skips what it holds. */
  readonly after?: number | "now";
  readonly signal?: AbortSignal;
}

export interface RunTree extends RunView {
  readonly children: readonly RunTree[];
}

/**
 * The one set of session operations. HTTP, the CLI, MCP, chat, the SDK, slash commands and the model's own tools
 * are all fronts over it. It validates its arguments, and fails with a `HerdcallError`.
 * A target is a list index, a run id prefix, a session key, a label or `last`.
 */
export interface Sessions {
  /** A slash command is answered at once, and its reply is posted too when there is a route. */
  message(key: SessionKey, text: string, options?: MessageOptions): Promise<{ messageId: string } | { reply: string }>;
  /** Empty while the message is unanswered. */
  reply(key: SessionKey, messageId: string, options?: WaitOptions): Promise<TurnResult>;
  /** Bad parameters and refusals are results. `notify` defaults to `post`. */
  spawn(key: SessionKey, params: SpawnParams, options?: SpawnOptions): Promise<SpawnResult>;
  /** Stops the session's turn and every descendant, and for a sub-agent its run. */
  stop(key: SessionKey, options?: StopOptions): Promise<Stopped>;
  /** Stops one child with its descendants, or each child for `all`. */
  kill(key: SessionKey, target: string, options?: StopOptions): Promise<Stopped>;
  /** Gives a live child the text at its next step, and an ended one a new run. */
  steer(key: SessionKey, target: string, text: string, options?: Routed): Promise<Steered>;
  /** Stops and archives the session and its subtree. `purge` erases their transcripts as well. */
  delete(key: SessionKey, options?: { readonly purge?: boolean }): Promise<void>;

  /** Absent when there is no such session. With a wait, it answers as soon as the session is not busy. */
  inspect(key: SessionKey, options?: WaitOptions): Promise<SessionView | undefined>;
  /** The children that are not archived, in spawn order. */
  list(key: SessionKey): Promise<RunView[]>;
  /** `list`, at every depth. */
  tree(key: SessionKey): Promise<RunTree[]>;
  find(key: SessionKey, target: string): Promise<RunView>;
  /** With a wait, it answers as soon as the run has ended. An ended run always comes with its announce. */
  run(runId: RunId, options?: WaitOptions): Promise<RunLookup>;
  /** The live session's transcript, or else the last archived one. */
  history(key: SessionKey): Promise<Transcript | undefined>;
  /** Follows a session. It reads the log only as fast as it is consumed, and drops `text` for a slow reader. */
  events(key: SessionKey, options?: WatchOptions): AsyncIterable<LiveEvent>;
  /** Follows one run, and ends with its `announced` event. */
  runEvents(runId: RunId, options?: WatchOptions): AsyncIterable<LiveEvent>;
}
