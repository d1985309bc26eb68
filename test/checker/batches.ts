// Each task of a batch starts and ends once or is counted as stopped, and a reader gets each item once.
import { isDeepStrictEqual } from "node:util";
import { ESTIMATE, type History, type Run, sum } from "./history.ts";
import type { AcceptedBatch } from "./observations.ts";

interface Batch {
  readonly run: Run;
  readonly given: AcceptedBatch;
  /** Of the tasks that it is to run. */
  readonly indexes: readonly number[];
  /** How many of them have to succeed. */
  readonly enough: number;
  /** An entry that its counts rest on is unreadable. */
  readonly isDamaged: boolean;
}

function successesOf({ children }: Run): number[] {
  return children.flatMap(({ spec, announce }) => (announce?.status === "success" ? spec.index! : []));
}

function* batchesOf(history: History): Iterable<Batch> {
  const lostEnds = history.lostEnds();
  const isDamaged = ({ id, lostItsSettings, events }: Run): boolean =>
    lostItsSettings || lostEnds.has(id) || events.some(({ entry }) => history.isLost(entry));
  for (const given of history.seen.batches) {
    const [run, before] = [history.runs.get(given.runId), history.runs.get(given.retries ?? "")];
    if (!run) continue;
    const done = before ? successesOf(before) : [];
    const indexes = [...given.labels.keys()].filter((index) => !done.includes(index));
    const enough = (given.until ?? given.labels.length) - done.length;
    yield { run, given, indexes, enough, isDamaged: isDamaged(run) || (before !== undefined && isDamaged(before)) };
  }
}

export function* itemsRunOnce(history: History): Iterable<string> {
  for (const { run, given, indexes, isDamaged } of batchesOf(history)) {
    for (const [index, same] of Map.groupBy(run.children, ({ spec }) => spec.index!)) {
      if (same.length > 1) yield `task ${index} of ${run.id} started ${same.length} times`;
      const isOwn = same[0]!.spec.label === given.labels[index] && (isDamaged || indexes.includes(index));
      if (!isOwn) yield `${run.id} ran ${same[0]!.spec.label} as task ${index}`;
    }
    const ends = history.events("itemEnded", run.spec.sessionKey).filter(({ entry }) => !history.isLost(entry));
    for (const { id, announce } of run.children) {
      const statuses = ends.flatMap(({ item }) => (item.runId === id ? item.status : []));
      if (isDamaged ? statuses.length > 1 : statuses.join() !== announce?.status)
        yield `the item ${id} was announced as ${announce?.status}, and counted as [${statuses.join()}]`;
    }
  }
}

export function* itemsWithinConcurrency(history: History): Iterable<string> {
  for (const { run, given } of batchesOf(history)) {
    const { concurrency = history.seen.quotas.subagent } = given;
    const active = new Set<string>();
    for (const event of run.events) {
      if (event.type === "childEnded") active.delete(event.runId);
      if (event.type === "childSpawned" && active.add(event.spec.runId).size > concurrency)
        yield `${run.id} had ${active.size} items at once, past ${concurrency}`;
    }
  }
}

function mayHaveUsedItsBudget(history: History, run: Run): boolean {
  const { maxTokens = Infinity, maxCostUsd = Infinity } = run.spec.limits;
  const calls = history.subtree(run).flatMap((each) => each.calls);
  const usages = calls.flatMap((call) => (call.kind === "model" && call.usage) || []);
  const used = (unit: "tokens" | "costUsd"): number =>
    sum(usages.map((usage) => usage[unit] * (usage.unreported ? ESTIMATE.high : 1))) + 1e-9;
  return used("tokens") >= maxTokens || used("costUsd") >= maxCostUsd;
}

/** A batch that is repeated while its first copy is being purged names files that the purge erases. */
function lostItsFilesToPurge(history: History, run: Run): boolean {
  const isPurgedCopy = ({ spec, spawnedAt }: Run): boolean =>
    spec.label === run.spec.label &&
    spawnedAt < run.spawnedAt &&
    history.deletionsOf(spec.sessionKey).some(({ purge, sentAt }) => purge && sentAt <= run.spawnedAt);
  return /no file|is gone/.test(run.announce?.notes ?? "") && history.runs.values().some(isPurgedCopy);
}

export function* batchCountsAddUp(history: History): Iterable<string> {
  for (const { run, indexes, enough, isDamaged } of batchesOf(history)) {
    const { id, announce, children } = run;
    if (!announce || isDamaged) continue;
    const [total, succeeded] = [indexes.length, successesOf(run).length];
    const failed = children.filter((item) => item.announce?.status !== "success" && !item.announce?.stopped).length;
    const counts = { total, succeeded, failed, stopped: total - succeeded - failed };
    // A parent that has lost an entry cannot tell whether a batch that it finds unborn had begun.
    if (announce.status === "unknown" && history.events("setAside", run.requester).length > 0) continue;
    if (!isDeepStrictEqual(announce.data, counts))
      yield `${id} counts ${JSON.stringify(announce.data)}, and its items make ${JSON.stringify(counts)}`;
    if (announce.stopped) continue;
    if ((announce.status === "success") !== succeeded >= enough)
      yield `${id} ended in ${announce.status} with ${succeeded} of the ${enough} successes that it needs`;
    const gaveUp = succeeded < enough && children.length < total;
    if (gaveUp && !mayHaveUsedItsBudget(history, run) && !lostItsFilesToPurge(history, run))
      yield `${id} gave up after ${children.length} of ${total} tasks: ${announce.notes}`;
  }
}

export function* readersGetEachItemOnce(history: History): Iterable<string> {
  for (const { run, given, isDamaged } of batchesOf(history)) {
    const { read, reading } = given;
    const isPurged = (key: string): boolean => history.deletionsOf(key).some(({ purge }) => purge);
    const got = read.map(({ runId }) => runId);
    if (isDamaged) continue;
    const ended = history.events("itemEnded", run.spec.sessionKey).map(({ item }) => item.runId);
    const due = reading === "done" ? ended : ended.slice(0, got.length);
    if (got.join() !== due.join()) yield `a reader of ${run.id} got [${got.join()}] of [${ended.join()}]`;
    const wasBorn = run.events.length > 0;
    if (reading === "open" || (reading === "refused" && wasBorn && !isPurged(run.spec.sessionKey)))
      yield `a reader of ${run.id} never got to the end: its reading is ${reading}`;
    for (const { runId, index, status, result, data } of read) {
      const { spec, announce } = history.runs.get(runId) ?? {};
      if (!spec || isPurged(spec.sessionKey)) continue;
      const stored = [spec.index, announce?.status, announce?.result, announce?.data];
      if (!isDeepStrictEqual([index, status, result, data], stored)) yield `${runId} was read unlike its announce`;
    }
  }
}
