import { type RunTree, type Sessions, formatCost, formatCount, formatDuration, runIcon } from "@herdcall/core";
import { HerdcallError, type SessionKey, type SessionView } from "@herdcall/protocol";
import { createLogUpdate } from "log-update";
import { oneLine, paint } from "./output.ts";
import { patiently } from "./patience.ts";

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

export interface TreeView {
  show(runs: readonly RunTree[], session: SessionView): void;
  /** Prints text above the tree, where the next redraw does not erase it. */
  log(text: string): void;
  /** Leaves the tree as it was last shown. */
  done(): void;
}

type NodeName = (nodeId: string) => string;

/** Redrawn in place on a terminal; elsewhere, a line for each change. With `nodeName`, each run shows its node. */
export function treeView(stream: NodeJS.WriteStream, nodeName?: NodeName): TreeView {
  return stream.isTTY && process.env.TERM !== "dumb" ? redrawn(stream, nodeName) : lineByLine(stream, nodeName);
}

function redrawn(stream: NodeJS.WriteStream, nodeName?: NodeName): TreeView {
  const draw = createLogUpdate(stream, { showCursor: true });
  const startedAt = Date.now();
  let frame = "";
  return {
    show(runs, session) {
      const rows = branches(runs, "");
      const width = Math.max(0, ...rows.map(({ stem, label }) => stem.length + label.length));
      const lines = rows.map(({ run, stem, label }) => {
        const details = [stateOf(run, nodeName), ...figuresOf(run)].join(" · ");
        const name = label.padEnd(width - stem.length);
        return `${paint("dim", stem, stream)}${runIcon(run)} ${name}  ${paint("dim", details, stream)}`;
      });
      const heading = `${activityOf(session)} · ${formatDuration(Date.now() - startedAt)}`;
      frame = [`\n${oneLine(session.sessionKey)}  ${paint("dim", heading, stream)}`, ...lines].join("\n");
      draw(frame);
    },
    log(text) {
      draw.clear();
      stream.write(`${text}\n`);
      if (frame) draw(frame);
    },
    done() {
      draw.done();
      frame = "";
    },
  };
}

function lineByLine(stream: NodeJS.WriteStream, nodeName?: NodeName): TreeView {
  const shown = new Map<string, string>();
  let lastReason: string | undefined;
  const change = (id: string, state: string, line: string): void => {
    if (shown.get(id) !== state) stream.write(`${line}\n`);
    shown.set(id, state);
  };
  return {
    show(runs, { sessionKey, progress }) {
      // Every turn queues for a moment, which is not worth a line.
      const { reason } = progress;
      if (reason && reason === lastReason) change(sessionKey, reason, oneLine(`${sessionKey} · ${reason}`));
      lastReason = reason;
      for (const { run, stem, label } of branches(runs, "")) {
        const state = stateOf(run, nodeName);
        const details = [label, state, ...(run.state === "ended" ? figuresOf(run) : [])].join(" · ");
        change(run.runId, state, `${" ".repeat(stem.length - 3)}${runIcon(run)} ${details}`);
      }
    },
    log: (text) => void stream.write(`${text}\n`),
    done() {},
  };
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
  if (progress.reason) return oneLine(progress.reason);
  return progress.state !== "running" && activeRunIds.length > 0 ? "waiting for sub-agents" : "working";
}

function stateOf(run: RunTree, nodeName?: NodeName): string {
  const place = nodeName && run.node && run.state !== "queued" ? ` on ${nodeName(run.node)}` : "";
  return oneLine(`${run.status ?? run.state}${place}${run.reason ? ` (${run.reason})` : ""}`);
}

function figuresOf({ startedAt, endedAt, totals }: RunTree): string[] {
  const figures = startedAt === undefined ? [] : [formatDuration((endedAt ?? Date.now()) - startedAt)];
  if (totals?.totalTokens) figures.push(`${formatCount(totals.totalTokens)} tokens`);
  if (totals?.costUsd) figures.push(formatCost(totals.costUsd));
  return figures;
}
