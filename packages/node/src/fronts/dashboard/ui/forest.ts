import type { RunRow } from "../wire.ts";

/** A line of the tree: a root session, or a run. */
export interface Line {
  /** A run id, or a root's key, after `<tenant>/` if it has one. */
  readonly id: string;
  readonly tenant?: string;
  readonly sessionKey: string;
  readonly run?: RunRow;
  readonly parent?: Line;
  readonly depth: number;
  readonly children: Line[];
  /** These count the line's whole subtree. */
  runs: number;
  live: number;
  tokens: number;
  costUsd?: number;
}

export const SHOWS = ["all", "live", "failed"] as const;
export type Show = (typeof SHOWS)[number];

function hasFailed({ state, status, stopped }: RunRow): boolean {
  return state === "ended" && status !== "success" && !stopped;
}

/** Sessions and their own runs come newest first, and deeper runs in spawn order. */
export function growForest(runs: ReadonlyMap<string, RunRow>): { roots: Line[]; byId: Map<string, Line> } {
  const roots: Line[] = [];
  const byId = new Map<string, Line>();
  function add(what: Pick<Line, "id" | "tenant" | "sessionKey" | "run">, parent?: Line): Line {
    const line = { ...what, parent, depth: parent ? parent.depth + 1 : 0, children: [], runs: 0, live: 0, tokens: 0 };
    (parent?.children ?? roots).push(line);
    byId.set(line.id, line);
    return line;
  }
  function place(run: RunRow): Line {
    const { runId, tenant, sessionKey, rootKey } = run;
    const rootId = tenant === undefined ? rootKey : `${tenant}/${rootKey}`;
    const parentRun = run.parentRunId === undefined ? undefined : runs.get(run.parentRunId);
    const parent = parentRun ? (byId.get(parentRun.runId) ?? place(parentRun)) : byId.get(rootId);
    const line = add(
      { id: runId, tenant, sessionKey, run },
      parent ?? add({ id: rootId, tenant, sessionKey: rootKey }),
    );
    for (let above: Line | undefined = line; above; above = above.parent) {
      above.runs++;
      above.tokens += run.tokens;
      if (run.state !== "ended") above.live++;
      if (run.costUsd !== undefined) above.costUsd = (above.costUsd ?? 0) + run.costUsd;
    }
    return line;
  }

  for (const run of [...runs.values()].sort((a, b) => a.createdAt - b.createdAt)) if (!byId.has(run.runId)) place(run);
  for (const root of roots) root.children.reverse();
  const latest = (root: Line): number => root.children[0]?.run?.createdAt ?? 0;
  return { roots: roots.sort((a, b) => latest(b) - latest(a)), byId };
}

export function matcher(query: string, show: Show): (run: RunRow) => boolean {
  const wanted = query.trim().toLowerCase();
  return (run) => {
    if ((show === "live" && run.state === "ended") || (show === "failed" && !hasFailed(run))) return false;
    return (
      !wanted ||
      [run.label, run.runId, run.sessionKey, run.rootKey, run.tenant, run.node].some((text) =>
        text?.toLowerCase().includes(wanted),
      )
    );
  };
}

/** The lines to draw, top to bottom: each run that matches, with the lines above it. */
export function flatten(
  lines: readonly Line[],
  matches: (run: RunRow) => boolean = () => true,
  collapsed?: ReadonlySet<string>,
  drawn: Line[] = [],
): Line[] {
  for (const line of lines) {
    const end = drawn.push(line);
    flatten(line.children, matches, collapsed, drawn);
    if (drawn.length === end && !(line.run && matches(line.run))) drawn.pop();
    else if (collapsed?.has(line.id)) drawn.length = end;
  }
  return drawn;
}

/**
 * The runs on a line's timeline: its tree (for a session, the latest tree), and the session's runs that overlap it in
 * time.
 */
export function timelineOf(line: Line): Line[] {
  let top = line.run ? line : line.children[0];
  while (top?.parent?.run) top = top.parent;
  if (!top?.run || !top.parent) return [];
  const { treeId, createdAt, endedAt = Infinity } = top.run;
  const belongs = ({ run }: Line): boolean =>
    run !== undefined && (run.treeId === treeId || (run.createdAt < endedAt && createdAt < (run.endedAt ?? Infinity)));
  return flatten(top.parent.children.filter(belongs).reverse());
}
