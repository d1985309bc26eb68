import type { Routed, Sessions, StopOptions, WatchOptions } from "@herdcall/core";
import type { Announce, LiveEvent, RunId, SessionKey, Stopped } from "@herdcall/protocol";
import type { Waits } from "./waits.ts";

export interface Abortable {
  /** Ends the wait. The work itself goes on. */
  readonly signal?: AbortSignal;
}

interface RunIdentity {
  /** All that `attach` needs, from any process. */
  readonly runId: RunId;
  readonly childSessionKey: SessionKey;
  readonly requesterSessionKey: SessionKey;
  /** A parameter of the spawn that was ignored, such as an unknown model. */
  readonly warning?: string;
}

/** A handle on a run. The run goes on if the handle is dropped or this process exits. */
export interface Run extends RunIdentity {
  /** The announce, however the run ends: check its `status`. */
  result(options?: Abortable): Promise<Announce>;
  /** Steps, tool calls and streaming text, from the run's start. `announced` is the last event. */
  events(options?: WatchOptions): AsyncIterable<LiveEvent>;
  /** Resolves to the run that will read the text: this one while it is live, or else a new one in its session. */
  send(text: string, options?: Routed): Promise<Run>;
  /** Stops the run and its descendants, and resolves once that is durable. */
  stop(options?: StopOptions): Promise<Stopped>;
}

export function runHandle(sessions: Sessions, waits: Waits, identity: RunIdentity): Run {
  const { runId, childSessionKey, requesterSessionKey, warning } = identity;
  return {
    runId,
    childSessionKey,
    requesterSessionKey,
    warning,
    result: (options) =>
      waits.until(
        options?.signal,
        async (signal) => (await sessions.run(runId, { waitMs: Infinity, signal })).announce,
      ),
    events: (options) => waits.follow(options?.signal, (signal) => sessions.runEvents(runId, { ...options, signal })),
    async send(text, options) {
      const steered = await sessions.steer(requesterSessionKey, runId, text, options);
      return runHandle(sessions, waits, { ...steered, requesterSessionKey });
    },
    stop: (options) => sessions.kill(requesterSessionKey, runId, options),
  };
}
