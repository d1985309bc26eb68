// A turn sits out a provider's passing failures, as the provider asks and for as long as the config says.
import { isSubagentKey, type SessionKey } from "@herdcall/protocol";
import type { History, Logged } from "./history.ts";
import type { ModelCall } from "./observations.ts";

/** What a session logged and called from one reply or end of a turn up to the next. */
interface Stretch {
  readonly key: SessionKey;
  readonly events: readonly Logged[];
  readonly calls: readonly ModelCall[];
}

function* stretchesOf(history: History): Iterable<Stretch> {
  for (const [key, all] of Map.groupBy(history.modelCalls.values(), (call) => history.keyOf(call))) {
    if (!all.some(({ refusal }) => refusal)) continue;
    let [from, events] = [-Infinity, [] as Logged[]];
    for (const event of history.log(key)) {
      events.push(event);
      const isReply = event.type === "messageAdded" && event.message.role === "assistant";
      if (!isReply && event.type !== "turnEnded" && event.type !== "setAside") continue;
      const calls = all.filter(({ startedAt }) => startedAt >= from && startedAt < event.storedAt);
      yield { key, events, calls };
      [from, events] = [event.storedAt, []];
    }
  }
}

export function* outagesAreSatOut(history: History): Iterable<string> {
  for (const { key, events, calls } of stretchesOf(history)) {
    const patienceMs = history.seen.provider.patienceSeconds[isSubagentKey(key) ? "subagent" : "root"] * 1000;
    let waitedMs = 0;
    for (const event of events) {
      if (event.type === "waitBegan" && event.wait.for === "provider") waitedMs += event.wait.until - event.entry.at;
    }
    if (waitedMs > patienceMs) yield `${key} waited ${waitedMs} ms for its provider, past ${patienceMs}`;

    const end = events.at(-1)!;
    const refused = calls.filter(({ refusal }) => refusal);
    const fatal = end.type === "turnEnded" && !end.cutShort && refused.find(({ id }) => end.error?.includes(`${id} `));
    if (!fatal) continue;
    const lastedMs = end.storedAt - refused[0]!.startedAt + (fatal.refusal?.retryAfterMs ?? 0);
    if (lastedMs < patienceMs) yield `${key} gave up on its provider after ${lastedMs} of ${patienceMs} ms`;
  }
}

/** What a provider asked of one node is lost if that node is. */
export function* retryAfterIsHeeded(history: History): Iterable<string> {
  for (const { calls } of stretchesOf(history)) {
    for (const [i, { id, refusal, endedAt = 0, summary }] of calls.entries()) {
      const next = calls[i + 1];
      if (!next || summary || !history.isCalm(next.startedAt)) continue;
      if (next.startedAt < endedAt + (refusal?.retryAfterMs ?? -Infinity)) yield `${next.id} came too soon after ${id}`;
    }
  }
}
