import { type RunTree, type Sessions, describeFile } from "@herdcall/core";
import { type FileRef, HerdcallError, type SessionKey, type TurnResult } from "@herdcall/protocol";
import { askIfPossible, denyingNew, handleApprovals } from "../common/approvals.ts";
import { type AttachFlags, attach } from "../common/attach.ts";
import { using } from "../common/cluster.ts";
import { attachmentsOf, checkAttachments } from "../common/files.ts";
import type { AttachmentsFlag, JsonFlag } from "../common/flags.ts";
import { randomName, sessionKeyOf, textOfArguments } from "../common/input.ts";
import { count, note, print, printJson } from "../common/output.ts";
import { interrupted, markInterrupted } from "../common/process.ts";
import { failOnMistake } from "../common/slash.ts";
import { flatten, treeView, watchTree } from "../common/tree.ts";

export async function run(words: readonly string[], flags: AttachFlags & AttachmentsFlag & JsonFlag): Promise<void> {
  const text = await textOfArguments(words, "message");
  await checkAttachments(flags);
  const signal = interrupted();
  await using(await attach(flags), async ({ sessions, agentId }) => {
    const attachments = await attachmentsOf(sessions, flags, signal);
    if (signal.aborted) return markInterrupted();
    const sessionKey = sessionKeyOf(flags, agentId, `run:${randomName()}`);
    const earlier = flags.session === undefined ? [] : await sessions.list(sessionKey);
    const ended = new Set(earlier.filter(({ state }) => state === "ended").map(({ runId }) => runId));
    const view = treeView(process.stderr);
    const handler = askIfPossible(sessions, view) ?? (await denyingNew(sessions, sessionKey, view.log));
    const sent = await sessions.message(sessionKey, text, { attachments });
    if ("reply" in sent) {
      failOnMistake(sent.reply);
      return flags.json ? printJson({ sessionKey, ...sent }) : print(sent.reply);
    }

    let runs: RunTree[] = [];
    const session = await handleApprovals({ sessions, key: sessionKey, handler, signal }, () =>
      watchTree(sessions, sessionKey, signal, (tree, current) => {
        runs = tree.filter(({ runId }) => !ended.has(runId));
        view.show(runs, current);
      }),
    ).finally(() => view.done());
    if (!session) return stopTree(sessions, sessionKey);

    const { reply, error } = (await stoppedFromOutside(sessions, runs)) ?? session.lastTurn ?? {};
    const files = await filesOf(sessions, runs);
    for (const file of files) note(`Attached: ${describeFile(file)}`);
    if (flags.json)
      printJson({ sessionKey, reply, error, files, runs: flatten(runs).map(({ children: _, ...rest }) => rest) });
    else if (reply) print(reply);
    if (error !== undefined) throw new HerdcallError("unavailable", error);
  });
}

/**
 * Reports an error if someone else stopped the sub-agents. A stop starts no new turn, so the session's last reply was
 * written before any results came, and must not be printed as the answer.
 */
async function stoppedFromOutside(sessions: Sessions, runs: readonly RunTree[]): Promise<TurnResult | undefined> {
  const last = runs.toSorted((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0)).at(-1);
  if (last?.status !== "error") return undefined;
  const { announce } = await sessions.run(last.runId);
  const error = announce?.stopped ? /Stopped by the (user|requester)\./.exec(announce.notes)?.[0] : undefined;
  return error === undefined ? undefined : { error };
}

async function filesOf(sessions: Sessions, runs: readonly RunTree[]): Promise<FileRef[]> {
  const ended = await Promise.all(runs.map(({ runId }) => sessions.run(runId)));
  return ended.flatMap(({ announce }) => announce?.files ?? []);
}

async function stopTree(sessions: Sessions, key: SessionKey): Promise<void> {
  const { runs } = await sessions.stop(key, { by: "the user" });
  note(runs.length > 0 ? `Stopped, with ${count(runs.length, "sub-agent")}.` : "Stopped.");
  markInterrupted();
}
