// Nothing leaves a model's context without a word, and the task never does.
import { type Message, type SessionKey, textOf, toolCallsOf } from "@herdcall/protocol";
import { firstWord, type History, replyId } from "./history.ts";
import type { ModelCall } from "./observations.ts";

const HEAD_CHARS = 120;
const SUMMARY = /\[Summary of the earlier conversation\]\n(.*)(?:\n\n)?/;

function textsOf({ prompt = [] }: ModelCall): string {
  return prompt.map(textOf).join("\n");
}

/** Each committed step of a session, with all that had entered its context before it. */
function* stepsOf(history: History, key: SessionKey): Iterable<{ call: ModelCall; before: readonly Message[] }> {
  const inputs = new Map<string, Message>();
  const lostCalls = new Set<string>();
  let before: Message[] = [];
  let runId: string | undefined;
  for (const event of history.log(key)) {
    // A restart begins again from the task.
    if (event.type === "opened" || (event.type === "runAssigned" && event.spec.runId === runId)) before = [];
    if (event.type === "opened") inputs.clear();
    if (event.type === "runAssigned") runId = event.spec.runId;
    // A result leaves with its call.
    if (history.isLost(event.entry) && event.type === "messageAdded" && event.message.role === "assistant") {
      for (const { id } of toolCallsOf(event.message)) lostCalls.add(id);
    }
    if (history.isLost(event.entry)) continue;
    if (event.type === "messageAdded" && event.message.role === "toolResult" && lostCalls.has(event.message.toolCallId))
      continue;
    if (event.type === "received") inputs.set(event.input.id, event.input.message);
    if (event.type === "drained") before.push(...event.ids.flatMap((id) => inputs.get(id) ?? []));
    if (event.type !== "messageAdded") continue;
    const call = event.message.role === "assistant" && history.modelCalls.get(replyId(event.message));
    if (call && call.prompt) yield { call, before };
    before.push(event.message);
  }
}

/** A message that was still waiting at a stop is history, and no longer anyone's task. */
function stoppedMessages(history: History, key: SessionKey): Set<Message> {
  const waiting = new Map<string, Message>();
  const stopped = new Set<Message>();
  for (const event of history.log(key)) {
    if (event.type === "received") waiting.set(event.input.id, event.input.message);
    if (event.type === "drained") for (const id of event.ids) waiting.delete(id);
    if (event.type === "silenced") for (const message of waiting.values()) stopped.add(message);
  }
  return stopped;
}

export function* taskAlwaysShown(history: History): Iterable<string> {
  for (const key of history.keys()) {
    const kind = history.runAt(key, Infinity) ? "task" : "message";
    const lostAt = history
      .log(key)
      .find(({ type, entry }) => history.isLost(entry) && (type === "received" || type === "drained"))?.storedAt;
    const stopped = stoppedMessages(history, key);
    for (const { call, before } of stepsOf(history, key)) {
      if (call.startedAt >= (lostAt ?? Infinity)) break;
      const task = before.findLast(
        (message) => message.role === "user" && message.kind === kind && !stopped.has(message),
      );
      if (task && !textsOf(call).includes(textOf(task))) yield `${call.id} of ${key} was not shown its whole ${kind}`;
    }
  }
}

/** Each earlier message is shown whole, or as an excerpt that says how to read on, or was read for a sound summary. */
export function* nothingLeavesSilently(history: History): Iterable<string> {
  const summaries = [...history.modelCalls.values()].filter(({ summary, sound }) => summary && sound);
  for (const key of history.keys()) {
    const byNode = Map.groupBy(
      summaries.filter((call) => history.keyOf(call) === key),
      ({ node }) => node,
    );
    // A long history is read in parts, each after the summary of those before it.
    const parts = [...byNode.values()]
      .flat()
      .map((call) => textsOf(call).replace(new RegExp(`^${SUMMARY.source}`), ""));
    const summarised = parts.join("");
    for (const { call, before } of stepsOf(history, key)) {
      const shown = call.prompt!.map(textOf);
      const summary = SUMMARY.exec(shown[0] ?? "")?.[1];
      const hasSummary = summary !== undefined && summaries.some(({ id }) => id === firstWord(summary));
      for (const message of before) {
        const [text, head] = [textOf(message), textOf(message).slice(0, HEAD_CHARS)];
        if (shown.some((each) => each.includes(text) || (each.startsWith(head) && each.includes("read_more"))))
          continue;
        const isAnnounce = message.role === "user" && message.kind === "announce";
        if (hasSummary && summarised.includes(isAnnounce ? text : head)) continue;
        yield `${call.id} of ${key} was told nothing of ${JSON.stringify(head.slice(0, 40))}`;
      }
    }
  }
}
