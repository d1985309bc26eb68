import type { Clock } from "@herdcall/core";
import { type Effect, type Entry, type SessionEvent, textOf } from "@herdcall/protocol";

/** Cuts session keys and run ids down to what tells them apart. */
export function shorten(text: string): string {
  return text
    .replaceAll(/agent:(\w+):(?:subagent:[\da-f-]{36}:)*subagent:([\da-f]{4})[\da-f-]{32}/g, "$1/$2")
    .replaceAll(/\b(\w{4})\w{8}-[rs][\da-f]{24}/g, "run-$1");
}

export class Trace {
  readonly lines: string[] = [];
  readonly #clock: Clock;
  readonly #start: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#start = clock.now();
  }

  add(who: string, what: string): void {
    const seconds = ((this.#clock.now() - this.#start) / 1000).toFixed(3);
    this.lines.push(`${seconds.padStart(9)}  ${who.padEnd(7)} ${shorten(what)}`);
  }
}

function detailOf(item: SessionEvent | Effect): string | undefined {
  switch (item.type) {
    case "received":
      return `${item.input.message.kind} ${item.input.message.runId ?? item.input.message.content.slice(0, 20)}`;
    case "messageAdded": {
      const { message } = item;
      return `${message.role === "toolResult" ? message.toolCallId : message.role} ${JSON.stringify(textOf(message).slice(0, 40))}`;
    }
    case "turnStarted":
      return item.node;
    case "runAssigned":
    case "childSpawned":
      return `${item.spec.runId} ${item.spec.sessionKey} #${item.generation}`;
    case "runEnding":
      return [item.outcome.status, item.outcome.cause, ...item.outcome.notes].filter(Boolean).join(" ");
    case "waitBegan":
      return `${item.wait.for} ${item.wait.id}`;
    case "recorded":
      return `${item.result.kind} ${item.result.id}${item.result.kind === "approval" ? ` ${item.result.closed.outcome}` : ""}`;
    case "itemEnded":
      return `${item.item.index} ${item.item.status}`;
    case "abort":
      return item.holder.node;
    default:
      return "runId" in item ? item.runId : undefined;
  }
}

export function describeEntry({ key, queue, events, effects }: Entry, revision: number): string {
  const list = (items: readonly (SessionEvent | Effect)[]): string =>
    items.map((item) => (detailOf(item) ? `${item.type}(${detailOf(item)})` : item.type)).join(" ");
  return `@${revision} ${key} [${queue}] ${list(events)}${effects.length > 0 ? ` => ${list(effects)}` : ""}`;
}
