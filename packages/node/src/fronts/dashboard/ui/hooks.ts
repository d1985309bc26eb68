import { useEffect, useState } from "preact/hooks";
import type { AnnounceRow, Frame, Overview, RunRow } from "../wire.ts";
import { type Api, messageOf, Refusal } from "./api.ts";

/** The node sends a frame every second. */
const SILENCE_MS = 15_000;

export interface Cluster {
  /** The node's clock at the last frame, so that times stand still while the page is disconnected. */
  readonly now: number;
  readonly overview?: Overview;
  readonly readOnly?: boolean;
  /** Absent until the first snapshot. */
  readonly runs?: ReadonlyMap<string, RunRow>;
  readonly announces: readonly AnnounceRow[];
  /** Why the stream is down. */
  readonly broken?: string;
}

/** Hidden tabs close their streams: a browser allows only six connections to a host, and it saves the node work. */
export function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}

export function useCluster(api: Api): Cluster {
  const [cluster, setCluster] = useState<Cluster>({ now: Date.now(), announces: [] });
  const visible = useVisible();
  useEffect(() => {
    if (!visible) return undefined;
    let known: Map<string, RunRow> | undefined;
    return api.follow<Frame>("v1/dashboard/events", {
      silenceMs: SILENCE_MS,
      opened: () => (known = undefined),
      broken: (broken) => setCluster((last) => ({ ...last, broken })),
      received({ now, overview, readOnly, runs, removed = [], announces }) {
        if (runs) {
          known = new Map(known);
          for (const run of runs) known.set(run.runId, run);
          for (const runId of removed) known.delete(runId);
        }
        setCluster((last) => ({
          now,
          overview,
          readOnly,
          runs: known ?? last.runs,
          announces: announces ?? last.announces,
        }));
      },
    });
  }, [api, visible]);
  return cluster;
}

export interface Action {
  readonly busy: boolean;
  readonly error?: string;
  /** Resolves to the reply, or to nothing after a failure. */
  post<Reply>(path: string, body: object): Promise<Reply | undefined>;
}

/** Retrying a failed request reuses its idempotency key, since the first try may have taken effect. */
export function useAction(api: Api): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string; request?: string; id?: string }>({ busy: false });
  async function post<Reply>(path: string, body: object): Promise<Reply | undefined> {
    if (state.busy) return undefined;
    const request = JSON.stringify([path, body]);
    // `randomUUID` is missing from pages served over plain HTTP.
    const id = (state.request === request && state.id) || crypto.getRandomValues(new Uint32Array(4)).join("-");
    setState({ busy: true });
    try {
      const reply = await api.post<Reply>(path, body, id);
      setState({ busy: false });
      return reply;
    } catch (error) {
      // The node would give the same refusal for the same key, so the next try needs a new one.
      const wasRefused = error instanceof Refusal;
      setState({ busy: false, error: messageOf(error), ...(!wasRefused && { request, id }) });
      return undefined;
    }
  }
  return { busy: state.busy, error: state.error, post };
}
