import { lineageOf, tokensOf, treeIdOf } from "@herdcall/core";
import { agentIdOf, type Announce, type RunSpec, type Usage } from "@herdcall/protocol";
import type { Fact } from "../../views/common/facts.ts";
import type { RunRow, Segment } from "./wire.ts";

const MAX_SEGMENTS = 64;
const EXCERPT_CHARS = 400;
const NO_SLOT = "waiting for a slot";
const UNSTARTED = { state: "queued", tokens: 0, takeovers: 0, restarts: 0 } as const;

/** A copy, since a slice would keep the whole text in memory. */
export function excerpt(text: string): string {
  return Buffer.from(text.slice(0, EXCERPT_CHARS)).toString();
}

export function spawnedRow(spec: RunSpec): RunRow {
  const { runId, tenant, sessionKey, label, createdAt } = spec;
  const { root: rootKey, requester: requesterKey, parentRunId } = lineageOf(spec);
  const place = { runId, tenant, sessionKey, requesterKey, rootKey, parentRunId, treeId: treeIdOf(spec) };
  const segments: Segment[] = [{ kind: "queued", from: createdAt }];
  return { ...place, ...UNSTARTED, reason: NO_SLOT, label, model: spec.model?.primary, createdAt, segments };
}

/** For a run whose spawn is older than what has been read. */
export function announcedRow(announce: Announce): RunRow {
  const { runId, tenant, parentRunId, label, startedAt: createdAt } = announce;
  const { childSessionKey: sessionKey, requesterSessionKey: requesterKey, rootSessionKey: rootKey } = announce;
  const place = { runId, tenant, sessionKey, requesterKey, rootKey, parentRunId, treeId: parentRunId ?? runId };
  return { ...place, ...UNSTARTED, label, createdAt, segments: [] };
}

export function endingOf({ status, stopped, notes, startedAt, endedAt, stats }: Announce): Partial<RunRow> {
  const totals = { tokens: stats.totalTokens, costUsd: stats.costUsd };
  const times = { endedAt, ...(startedAt < endedAt && { startedAt }) };
  return { state: "ended", reason: undefined, status, stopped, notes: excerpt(notes), ...times, ...totals };
}

function enter(row: RunRow, kind: Segment["kind"], from: number, node?: string): void {
  const last = row.segments.at(-1);
  if (last?.kind === kind && last.node === node) return;
  if (last && last.from >= from && kind !== "lost") row.segments.pop();
  if (row.segments.length >= MAX_SEGMENTS) row.segments.splice(MAX_SEGMENTS / 2, 1);
  row.segments.push({ kind, from, node });
}

function pause(row: RunRow, state: "queued" | "waiting", reason: string, at: number): void {
  Object.assign(row, { state, reason });
  enter(row, state, at);
}

function spend(row: RunRow, usage: Usage): void {
  row.tokens += tokensOf(usage);
  if (usage.costUsd !== undefined) row.costUsd = (row.costUsd ?? 0) + usage.costUsd;
}

/** Updates a row with an event from the run's own session. `heardAt` is the time of the entry before this one. */
export function advance(row: RunRow, fact: Fact, at: number, heardAt: number): void {
  switch (fact.type) {
    case "restarting":
      Object.assign(row, { status: undefined, endedAt: undefined, restarts: row.restarts + 1 });
      return pause(row, "queued", "waiting to be restarted", at);
    case "turnBacklogged":
    case "turnQueued":
    case "turnReleased":
      return pause(row, "queued", NO_SLOT, at);
    case "turnUnhosted":
      return pause(row, "queued", `no live host with room for agent ${agentIdOf(row.sessionKey)}`, at);
    case "turnStarted":
      if (fact.resumed) {
        row.takeovers++;
        enter(row, "lost", heardAt, row.node);
      }
      Object.assign(row, { state: "running", reason: undefined, node: fact.node, startedAt: row.startedAt ?? at });
      return enter(row, "running", at, fact.node);
    case "turnSuspended":
      return pause(row, "waiting", fact.reason, at);
    case "itemsAsked":
      row.startedAt ??= at;
      return pause(row, "waiting", "waiting for its items", at);
    case "turnEnded":
      return pause(row, "waiting", row.status ? "waiting for its children to stop" : "waiting for its children", at);
    case "spent":
      return spend(row, fact.usage);
    case "runEnding":
      Object.assign(row, { status: fact.outcome.status, stopped: fact.outcome.cause === "stop" });
      return pause(row, "waiting", "waiting for its children to stop", at);
    case "runEnded":
      if (row.segments.at(-1)?.from === at && row.segments.length > 1) row.segments.pop();
      Object.assign(row, { state: "ended", reason: undefined, endedAt: at });
      return;
    default:
  }
}
