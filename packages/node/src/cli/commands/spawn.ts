import type { Sessions } from "@herdcall/core";
import { type Announce, HerdcallError, type RunId, SpawnParams, agentIdOf, parseInput } from "@herdcall/protocol";
import { askIfPossible, handleApprovals, leavingOpen } from "../common/approvals.ts";
import { inSession } from "../common/cluster.ts";
import { attachmentsOf } from "../common/files.ts";
import { type JsonFlag, type SessionFlags, type TaskFlags, tenantSuffix } from "../common/flags.ts";
import { textOfArguments } from "../common/input.ts";
import { liveArea } from "../common/live-area.ts";
import { note, print, printJson, toJsonLine, warn } from "../common/output.ts";
import { patiently } from "../common/patience.ts";
import { interrupted, markInterrupted } from "../common/process.ts";
import { taskParamsOf } from "../common/task-params.ts";
import { lastingReasons } from "../common/waits.ts";

const REFRESH_MS = 500;

interface SpawnFlags extends SessionFlags, TaskFlags, JsonFlag, Pick<SpawnParams, "label" | "notify" | "maxTokens"> {
  readonly maxCost?: number;
  readonly id?: string;
  readonly wait?: boolean;
}

export async function spawn(words: readonly string[], flags: SpawnFlags): Promise<void> {
  const { label, notify, maxTokens, maxCost: maxCostUsd } = flags;
  const task = await textOfArguments(words, "task");
  const params = parseInput(
    SpawnParams,
    { ...(await taskParamsOf(flags)), task, label, notify, maxTokens, maxCostUsd },
    "spawn",
  );
  await inSession(flags, async ({ sessions }, key, nodes) => {
    const signal = interrupted();
    const attachments = await attachmentsOf(sessions, flags, signal);
    if (signal.aborted) return markInterrupted();
    const result = await sessions.spawn(key, { ...params, attachments }, { id: flags.id });
    if (flags.json && (result.status !== "accepted" || !flags.wait)) printJson(result);
    if (result.status !== "accepted") throw new HerdcallError("invalid", result.error);
    if (result.warning) warn(result.warning);
    const { runId, childSessionKey: branch } = result;
    const agentId = agentIdOf(branch);
    const folder = nodes.find(({ agents }) => agents.includes(agentId))?.workspaces?.[agentId];
    if (flags.tenant === undefined && folder !== undefined && folder !== process.cwd()) note(`It works in ${folder}.`);
    if (!flags.wait) return flags.json ? undefined : print(runId);

    const handler = askIfPossible(sessions, liveArea(process.stderr)) ?? leavingOpen(note);
    const announce = await handleApprovals({ sessions, key, branch, handler, signal }, () =>
      announceOf(sessions, runId, signal),
    );
    if (!announce) {
      note(`Run ${runId} goes on. To stop it: herdcall subagents --session ${key} kill ${runId}${tenantSuffix(flags)}`);
      return markInterrupted();
    }
    if (flags.json) printJson(announce);
    else
      print(
        announce.data === undefined ? announce.text : `${announce.text}\nData: ${toJsonLine(announce.data).trimEnd()}`,
      );
    if (announce.status !== "success") process.exitCode = 1;
  });
}

/** Says meanwhile why the run waits. Absent if the signal aborts first. */
async function announceOf(sessions: Sessions, runId: RunId, signal: AbortSignal): Promise<Announce | undefined> {
  const newReason = lastingReasons();
  for (;;) {
    const run = await patiently(() => sessions.run(runId, { waitMs: REFRESH_MS, signal }), signal);
    if (run.announce || signal.aborted) return run.announce;
    const reason = newReason(run);
    if (reason) note(`Run ${runId} · ${reason}`);
  }
}
