import { type RunTree, type Sessions, formatCost, formatCount, formatDuration, runIcon } from "@herdcall/core";
import { HerdcallError, type RunProgress, type SessionKey, type SessionView } from "@herdcall/protocol";
import { type LiveArea, liveArea } from "./live-area.ts";
import { oneLine, paint } from "./output.ts";
import { patiently } from "./patience.ts";
import { describeReason, lastingReasons } from "./waits.ts";

const REFRESH_MS = 200;
const LABEL_CHARS = 40;

export function flatten(runs: readonly RunTree[]): RunTree[] {
  return runs.flatMap((run) => [run, ...flatten(run.children)]);
}

/** Reports the session's tree until all of it has ended, or the signal aborts. The last report is of its end. */
export async function watchTree(
  sessions: Sessions,
  key: SessionKey,
  signal: AbortSignal,
  onTree: (runs: RunTree[], session: SessionView) => void,
): Promise<SessionView | undefined> {
  while (!signal.aborted) {
    const session = await patiently(() => sessions.inspect(key, { waitMs: REFRESH_MS, signal }), signal);
    if (!session) throw new HerdcallError("not_found", `Session ${key} was deleted before it had finished.`);
    onTree(await patiently(() => sessions.tree(key), signal), session);
    if (!session.busy) return session;
  }
  return undefined;
}

type ShowTree = (runs: readonly RunTree[], session: SessionView) => void;

export interface TreeView extends LiveArea {
  readonly show: ShowTree;
}

type NodeName = (nodeId: string) => string;

/** Redrawn in place on a terminal; elsewhere, a line for each change. With `nodeName`, each run shows its node. */
export function treeView(stream: NodeJS.WriteStream, nodeName?: NodeName): TreeView {
  const area = liveArea(stream);
  return { ...area, show: area.redraws ? redrawn(area, stream, nodeName) : lineByLine(area, nodeName) };
}

function redrawn(area: LiveArea, stream: NodeJS.WriteStream, nodeName?: NodeName): ShowTree {
  const startedAt = Date.now();
  return (runs, session) => {
    const rows = branches(runs, "");
    const width = Math.max(0, ...rows.map(({ stem, label }) => stem.length + label.length));
    const lines = rows.map(({ run, stem, label }) => {
      const details = [stateOf(run, nodeName), ...figuresOf(run)].join(" · ");
      const name = label.padEnd(width - stem.length);
      return `${paint("dim", stem, stream)}${runIcon(run)} ${name}  ${paint(toneOf(run), details, stream)}`;
    });
    const heading = `${activityOf(session)} · ${formatDuration(Date.now() - startedAt)}`;
    area.draw(
      [`\n${oneLine(session.sessionKey)}  ${paint(toneOf(session.progress), heading, stream)}`, ...lines].join("\n"),
    );
  };
}

function lineByLine(area: LiveArea, nodeName?: NodeName): ShowTree {
  const shown = new Map<string, string>();
  const newReason = lastingReasons();
  return (runs, { sessionKey, progress }) => {
    const reason = newReason(progress);
    if (reason) area.log(`${oneLine(sessionKey)} · ${reason}`);
    for (const { run, stem, label } of branches(runs, "")) {
      const state = stateOf(run, nodeName);
      const details = [label, state, ...(run.state === "ended" ? figuresOf(run) : [])].join(" · ");
      if (shown.get(run.runId) !== state) area.log(`${" ".repeat(stem.length - 3)}${runIcon(run)} ${details}`);
      shown.set(run.runId, state);
    }
  };
}

/** A wait that a person can do something about stands out. */
function toneOf({ waitingFor }: RunProgress): "yellow" | "dim" {
  return waitingFor === "provider" || waitingFor === "approval" ? "yellow" : "dim";
}

function branches(runs: readonly RunTree[], indent: string): { run: RunTree; stem: string; label: string }[] {
  return runs.flatMap((run, index) => {
    const last = index === runs.length - 1;
    const row = { run, stem: indent + (last ? "└─ " : "├─ "), label: oneLine(run.label, LABEL_CHARS) };
    return [row, ...branches(run.children, indent + (last ? "   " : "│  "))];
  });
}

function activityOf({ busy, progress, activeRunIds }: SessionView): string {
  if (!busy) return "done";
  if (progress.reason && progress.waitingFor !== "children") return describeReason(progress.reason);
  return progress.state !== "running" && activeRunIds.length > 0 ? "waiting for sub-agents" : "working";
}

function stateOf(run: RunTree, nodeName?: NodeName): string {
  const place = nodeName && run.node && run.state !== "queued" ? ` on ${oneLine(nodeName(run.node))}` : "";
  return `${run.status ?? run.state}${place}${run.reason ? ` (${describeReason(run.reason)})` : ""}`;
}

function figuresOf({ startedAt, endedAt, totals }: RunTree): string[] {
  const figures = startedAt === undefined ? [] : [formatDuration((endedAt ?? Date.now()) - startedAt)];
  if (totals?.totalTokens) figures.push(`${formatCount(totals.totalTokens)} tokens`);
  if (totals?.costUsd) figures.push(formatCost(totals.costUsd));
  return figures;
}
