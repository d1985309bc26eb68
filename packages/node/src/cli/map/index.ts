import type { Sessions } from "@herdcall/core";
import {
  type BatchAccepted,
  type BatchOptions,
  type BatchParams,
  HerdcallError,
  type RunId,
  type RunLookup,
} from "@herdcall/protocol";
import { askIfPossible, handleApprovals, leavingOpen } from "../common/approvals.ts";
import { type Attachment, attach } from "../common/attach.ts";
import { using } from "../common/cluster.ts";
import { attachmentsOf, faultAt } from "../common/files.ts";
import type { SessionFlags, TaskFlags } from "../common/flags.ts";
import { namedAgent, randomName, sessionKeyOf } from "../common/input.ts";
import { liveArea } from "../common/live-area.ts";
import { count, note, toJsonLine, warn, write } from "../common/output.ts";
import { patiently } from "../common/patience.ts";
import { interrupted, markCutShort, markInterrupted } from "../common/process.ts";
import { taskParamsOf } from "../common/task-params.ts";
import { describeEnd, showProgress } from "./progress.ts";
import { type TaskFile, readTasks } from "./tasks.ts";

interface MapFlags
  extends SessionFlags, TaskFlags, Pick<BatchOptions, "label" | "concurrency" | "until" | "maxTokens"> {
  readonly maxCost?: number;
  readonly taskMaxTokens?: number;
  readonly taskMaxCost?: number;
  readonly resume?: string;
  readonly after?: string;
  readonly retry?: string;
  readonly stop?: string;
}

/** The flags that say where a batch runs. An earlier batch keeps all its other options. */
const WHERE = {
  config: "--config",
  stateDir: "--state-dir",
  nats: "--nats",
  namespace: "--namespace",
  agent: "--agent",
  model: "--model",
} as const;

export async function map(path: string | undefined, flags: MapFlags): Promise<void> {
  checkUsage(path, flags);
  const input =
    path === undefined ? undefined : { path, defaults: await taskParamsOf(flags), ...(await readTasks(path)) };
  const signal = interrupted();
  await using(await attach(flags, { spawnsNameModel: true }), async (cluster) => {
    const { sessions } = cluster;
    if (flags.stop !== undefined) return stop(sessions, flags.stop);
    if (flags.resume !== undefined) return follow(cluster, flags.resume, [], flags, signal);
    const attachments = await attachmentsOf(sessions, flags, signal);
    if (signal.aborted) return markInterrupted();
    const { runId, total, warning } = await (input
      ? submit(cluster, input, attachments, flags)
      : sessions.retry(flags.retry ?? ""));
    if (warning) warn(warning);
    note(`Batch ${runId} has ${count(total, "task")}.`);
    await follow(cluster, runId, input?.lines ?? [], flags, signal);
  });
}

function checkUsage(
  path: string | undefined,
  { resume, retry, stop: stopped, after, session: _, ...rest }: MapFlags,
): void {
  const refuse = (message: string): never => {
    throw new HerdcallError("invalid", message);
  };
  if ([path, resume, retry, stopped].filter(Boolean).length !== 1)
    refuse("Give one of these: a file of tasks (- for stdin), --resume, --retry or --stop.");
  if (after !== undefined && resume === undefined) refuse("--after goes with --resume.");
  if (path === undefined && Object.keys(rest).some((flag) => !(flag in WHERE)))
    refuse("An earlier batch keeps the options that it was started with. Leave them out, or start a new batch.");
}

async function submit(
  { sessions, agentId }: Attachment,
  { path, defaults, tasks, lines }: TaskFile & Pick<BatchOptions, "defaults"> & { path: string },
  attachments: string[] | undefined,
  flags: MapFlags,
): Promise<BatchAccepted> {
  const { label, concurrency, until, maxTokens, maxCost: maxCostUsd } = flags;
  const forEach = { ...defaults, attachments, maxTokens: flags.taskMaxTokens, maxCostUsd: flags.taskMaxCost };
  const params = { tasks, defaults: forEach, label, concurrency, until, maxTokens, maxCostUsd } as BatchParams;
  try {
    return await sessions.batch(sessionKeyOf(flags, agentId, `map:${randomName()}`), params);
  } catch (error) {
    const [, index, problem = ""] =
      (error instanceof HerdcallError && /^tasks\.(\d+): (.*)/s.exec(error.message)) || [];
    const line = lines[Number(index)];
    throw line === undefined ? error : faultAt(path, line, `${problem.replace(/\.$/, "")}. No task was started.`);
  }
}

/** Refuses a run that is no batch. */
async function findBatch(sessions: Sessions, runId: RunId): Promise<RunLookup> {
  await sessions.items(runId, { limit: 1 });
  return sessions.run(runId);
}

async function stop(sessions: Sessions, runId: RunId): Promise<void> {
  const { announce: earlier, requesterSessionKey } = await findBatch(sessions, runId);
  if (!earlier) await sessions.kill(requesterSessionKey, runId, { by: "the user" });
  const { announce } = await sessions.run(runId);
  if (announce) note(`${earlier ? "It had ended already" : "Stopped"}: ${describeEnd(announce)}`);
}

/** Prints the batch's items and shows its progress. `lines` has the line of each index, if the file was read. */
async function follow(
  cluster: Attachment,
  runId: RunId,
  lines: readonly number[],
  flags: MapFlags,
  interruption: AbortSignal,
): Promise<void> {
  const { sessions } = cluster;
  const { requesterSessionKey: key, childSessionKey: branch } = await findBatch(sessions, runId);
  const area = liveArea(process.stderr);
  const failure = new AbortController();
  const signal = AbortSignal.any([interruption, failure.signal]);
  let { after } = flags;

  /** Resolves to whether every item was printed. The next page is read only once this one has been written. */
  async function printItems(): Promise<boolean> {
    while (!signal.aborted) {
      const { items, cursor, done } = await patiently(
        () => sessions.items(runId, { after, waitMs: Infinity, signal }),
        signal,
      );
      const text = items.map(({ index, ...item }) => toJsonLine({ index, line: lines[index], ...item })).join("");
      if (!(await (process.stdout.isTTY ? area.aside(() => write(text)) : write(text)))) break;
      after = cursor;
      if (done) return true;
    }
    return false;
  }

  function sayHowToGoOn(): void {
    note(
      cluster.isHost()
        ? `Batch ${runId} ran in this process, so it pauses. It goes on whenever a node is next up here.`
        : `Batch ${runId} goes on.`,
    );
    note(`  Follow it:  ${command(flags, "--resume", runId, ...(after ? ["--after", after] : []))}`);
    note(`  Stop it:    ${command(flags, "--stop", runId)}`);
    note(`  Once it has ended, run what did not succeed:  ${command(flags, "--retry", runId)}`);
  }

  const handler = askIfPossible(sessions, area) ?? leavingOpen(area.log);
  const [isPrinted, announce] = await handleApprovals({ sessions, key, branch, handler, signal }, () =>
    Promise.all([printItems(), showProgress(sessions, runId, area, signal)]),
  ).catch((error: unknown) => {
    failure.abort();
    area.done();
    if (error instanceof HerdcallError && error.retryable) sayHowToGoOn();
    throw error;
  });
  if (!announce) {
    area.done();
    sayHowToGoOn();
    return markCutShort();
  }
  if (area.redraws) area.draw(describeEnd(announce));
  else area.log(describeEnd(announce));
  area.done();
  if (announce.status !== "success") {
    note(announce.notes);
    note(`To run what did not succeed: ${command(flags, "--retry", runId)}`);
    process.exitCode = 1;
  }
  if (isPrinted) return;
  note(`To print the rest: ${command(flags, "--resume", runId, ...(after ? ["--after", after] : []))}`);
  markCutShort();
}

/** A command to paste into a shell, which reaches the same cluster as this one. */
function command(flags: MapFlags, ...words: string[]): string {
  // A NATS URL may hold a password, and this text may end up in a log.
  const where = { ...flags, agent: namedAgent(flags), nats: flags.nats?.includes("@") ? undefined : flags.nats };
  const given = Object.entries(WHERE).flatMap(([name, flag]) => {
    const value = where[name as keyof typeof WHERE];
    return value === undefined ? [] : [flag, value];
  });
  const quoted = (word: string): string =>
    /^[\w./:,-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return ["herdcall", "map", ...words, ...given].map(quoted).join(" ");
}
