import { agentIdOf, type Effect, LIMITS, type Report, type Usage } from "@herdcall/protocol";
import { historyReference } from "../text/announce.ts";
import { clip } from "../text/format.ts";
import { addModelUsage, addSubtree, totalsOf } from "../usage.ts";
import type { Env } from "./decide/draft.ts";
import { lineageOf } from "./lineage.ts";
import type { OpenSession } from "./state.ts";

/** What an ended run tells its parent. It follows from the state alone, so any node can send it again. */
export function reportOf(
  { key, sessionId, run }: OpenSession,
  env: Pick<Env, "transcriptPath">,
): Extract<Effect, { type: "report" }> | undefined {
  if (run?.phase !== "ended") return undefined;
  const { spec, generation, outcome, heard, startedAt, endedAt, node, byModel } = run;
  const report: Report = {
    runId: spec.runId,
    generation,
    outcome: { ...outcome, notes: [...outcome.notes, ...run.notes] },
    output: clip(run.lastText, LIMITS.outputChars, historyReference(key)),
    heard: [...heard],
    startedAt,
    endedAt,
    node,
    byModel,
    subtree: addSubtree(run.descendants, { runs: 1, ...totalsOf(byModel) }),
    transcriptPath: env.transcriptPath(agentIdOf(key), sessionId),
  };
  return { type: "report", to: lineageOf(spec).requester, report };
}

export function withLateUsage(report: Report, model: string, usage: Usage): Report {
  const subtree = addSubtree(report.subtree, { runs: 0, ...totalsOf({ [model]: usage }) });
  return { ...report, byModel: addModelUsage(report.byModel, model, usage), subtree };
}
