import {
  type Announce,
  HerdcallError,
  type LiveEvent,
  type LogId,
  logIdIn,
  RunId,
  type RunLookup,
  type RunView,
  type SessionKey,
  type SpawnResult,
  type TenantId,
} from "@herdcall/protocol";
import { Bell } from "../common/waiting.ts";
import type { Store, System } from "../ports/index.ts";
import { followSession, liveEventsOf, LOOK_AGAIN_MS } from "./follow.ts";
import type { Router } from "./router.ts";
import type { WaitOptions, WatchOptions } from "./sessions.ts";

const MAX_KNOWN_REQUESTERS = 10_000;
/** How long a look-up waits for the announce of a run that its parent has only just accepted. */
const ANNOUNCE_LAG_MS = 10_000;
/** How long after a spawn its caller may begin to wait and still be spared the look-up. */
const FRESH_MS = 50;

type Ports = Store & System & { readonly tenant?: TenantId };

/** Looks runs up by id: an ended one in the announces, a live one at its parent. */
export class Runs {
  readonly #deps: Ports;
  readonly #router: Router;
  readonly #requesters = new Map<LogId, SessionKey>();
  /** Runs just spawned from here. Each function ends the watch, and says whether the run is still unannounced. */
  readonly #fresh = new Map<RunId, () => boolean>();

  constructor(deps: Ports, router: Router) {
    this.#deps = deps;
    this.#router = router;
  }

  remember(runId: RunId, requester: SessionKey): void {
    if (this.#requesters.size >= MAX_KNOWN_REQUESTERS) this.#requesters.clear();
    this.#requesters.set(logIdIn(runId), requester);
  }

  /** Listens from before a spawn that is certainly new, so that waiting for its run costs no request. */
  async watchSpawn(requester: SessionKey, spawn: () => Promise<SpawnResult>): Promise<SpawnResult> {
    const announced = new Set<RunId>();
    const stopWatching = this.#deps.announces.watch(requester, ({ runId }) => announced.add(runId));
    const result = await spawn().catch((error: unknown) => {
      stopWatching();
      throw error;
    });
    const runId = result.status === "accepted" ? result.runId : "";
    const finish = (): boolean => {
      cancelExpiry();
      stopWatching();
      this.#fresh.delete(runId);
      return !announced.has(runId);
    };
    const cancelExpiry = this.#deps.clock.after(FRESH_MS, finish);
    if (runId) this.#fresh.set(runId, finish);
    return result;
  }

  /** Adds what only a live child knows of itself. */
  async withProgress(run: RunView): Promise<RunView> {
    if (run.state === "ended") return run;
    const { session } = await this.#router.send(run.childSessionKey, { type: "inspect" });
    if (session?.runId !== run.runId) return run;
    // A run has ended only once its parent has accepted that.
    return { ...run, ...session.progress, ...(session.progress.state === "ended" && { state: "running" }) };
  }

  async lookUp(runId: RunId, { waitMs = 0, signal }: WaitOptions = {}): Promise<RunLookup> {
    const { announces, journal, clock } = this.#deps;
    if (!RunId.safeParse(runId).success) throw unknownRun(runId);
    const logId = logIdIn(runId);
    const requester = this.#requesters.get(logId) ?? (await journal.keyOf(logId));
    if (!requester) return endedRun(runId, await announces.get(runId));
    this.remember(runId, requester);

    const bell = new Bell(clock);
    let announce: Announce | undefined;
    const stopWatching = announces.watch(requester, (stored) => {
      if (stored.runId !== runId) return;
      announce = stored;
      bell.ring();
    });
    try {
      const deadline = clock.now() + waitMs;
      if (waitMs > 0 && this.#fresh.get(runId)?.()) await bell.wait(Math.min(LOOK_AGAIN_MS, waitMs), signal);
      for (let run: RunView | undefined; ;) {
        announce ??= (await announces.get(runId)) ?? announce;
        if (announce) return endedRun(runId, announce);
        const isTimeUp = clock.now() >= deadline || signal?.aborted === true;
        if (!run || isTimeUp) run = await this.#find(requester, runId);
        if (!run) return endedRun(runId, await announces.get(runId));

        const isLagging = run.endedAt !== undefined && clock.now() - run.endedAt < ANNOUNCE_LAG_MS && !signal?.aborted;
        if (isTimeUp && !isLagging) return { ...liveRun(await this.withProgress(run)), tenant: this.#deps.tenant };
        await bell.wait(isTimeUp ? LOOK_AGAIN_MS : Math.min(LOOK_AGAIN_MS, deadline - clock.now()), signal);
        if (announce) return endedRun(runId, announce);
      }
    } finally {
      stopWatching();
    }
  }

  async *events(runId: RunId, options: WatchOptions = {}): AsyncGenerator<LiveEvent> {
    const { childSessionKey } = await this.lookUp(runId);
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, ...(options.signal ? [options.signal] : [])]);
    const ended = this.lookUp(runId, { waitMs: Infinity, signal });
    let cursor = typeof options.after === "number" ? options.after : 0;
    // A session may have had other runs, before this one and after.
    let isThisRun = Boolean(options.after);
    try {
      for await (const followed of followSession(this.#deps, childSessionKey, options, ended)) {
        if (followed.type === "entry") {
          const assigned = followed.entry.events.findLast((event) => event.type === "runAssigned");
          if (assigned) isThisRun = assigned.spec.runId === runId;
          cursor = followed.revision;
        }
        if (isThisRun) yield* await liveEventsOf(this.#deps, followed);
      }
      const { announce } = await ended;
      if (announce) yield { type: "announced", cursor, announce };
    } finally {
      done.abort();
    }
  }

  async #find(requester: SessionKey, runId: RunId): Promise<RunView | undefined> {
    try {
      const { run } = await this.#router.send(requester, { type: "find", target: runId });
      return run.runId === runId ? run : undefined;
    } catch (error) {
      if (error instanceof HerdcallError && error.code === "not_found") return undefined;
      throw error;
    }
  }
}

function unknownRun(runId: string): HerdcallError {
  const message = `There is no run ${JSON.stringify(runId.slice(0, 64))}. Give the whole id; a run is forgotten after announceRetentionDays.`;
  return new HerdcallError("not_found", message);
}

function endedRun(runId: RunId, announce: Announce | undefined): RunLookup {
  if (!announce) throw unknownRun(runId);
  const { childSessionKey, requesterSessionKey, tenant } = announce;
  return { runId, state: "ended", childSessionKey, requesterSessionKey, tenant, announce };
}

/** Until its announce is stored, a run has not ended for those who ask by id. */
function liveRun(run: RunView): RunLookup {
  const { runId, state, childSessionKey, requesterSessionKey, waitingFor, reason, startedAt, totals, batch } = run;
  const progress = { waitingFor, reason, startedAt, totals, batch };
  return { runId, state: state === "ended" ? "running" : state, childSessionKey, requesterSessionKey, ...progress };
}
