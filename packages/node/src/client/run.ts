import type { Sessions, SteerOptions, StopOptions, WatchOptions } from "@herdcall/core";
import type { Announce, LiveEvent, RunId, SessionKey, Stopped } from "@herdcall/protocol";
import { type ResultSchema, type Typed, withTypedData } from "./typed.ts";
import type { Waits } from "./waits.ts";

export interface Abortable {
  /** Ends the wait. The work itself goes on. */
  readonly signal?: AbortSignal;
}

export interface RunIdentity {
  /** All that `attach` needs, from any process. */
  readonly runId: RunId;
  readonly childSessionKey: SessionKey;
  readonly requesterSessionKey: SessionKey;
  /** A parameter of the spawn that was ignored, such as an unknown model. */
  readonly warning?: string;
}

/** A handle on a run. The run goes on if the handle is dropped or this process exits. */
export interface Run<Data = unknown> extends RunIdentity {
  /** The announce, however the run ends: check its `status`. */
  result(options?: Abortable): Promise<Typed<Announce, Data>>;
  /** Steps, tool calls and streaming text, from the run's start. `announced` is the last event. */
  events(options?: WatchOptions): AsyncIterable<LiveEvent>;
  /** Resolves to the run that will read the text: this one while it is live, or else a new one in its session. */
  send(text: string, options?: SteerOptions): Promise<Run<Data>>;
  /** Stops the run and its descendants, and resolves once that is durable. */
  stop(options?: StopOptions): Promise<Stopped>;
}

export function runHandle<Data>(
  sessions: Sessions,
  waits: Waits,
  identity: RunIdentity,
  schema?: ResultSchema<Data>,
): Run<Data> {
  const { runId, childSessionKey, requesterSessionKey, warning } = identity;
  return {
    runId,
    childSessionKey,
    requesterSessionKey,
    warning,
    async result(options) {
      const announce = await waits.until(
        options?.signal,
        async (signal) => (await sessions.run(runId, { waitMs: Infinity, signal })).announce,
      );
      return withTypedData(announce, schema);
    },
    events: (options) => waits.follow(options?.signal, (signal) => sessions.runEvents(runId, { ...options, signal })),
    async send(text, options) {
      const steered = await sessions.steer(requesterSessionKey, runId, text, options);
      return runHandle(sessions, waits, { ...steered, requesterSessionKey }, schema);
    },
    stop: (options) => sessions.kill(requesterSessionKey, runId, options),
  };
}
