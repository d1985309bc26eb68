import { formatCost, formatDuration } from "@herdcall/core/format";
import type { ComponentChildren, JSX } from "preact";
import type { RunRow } from "../wire.ts";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "short", timeStyle: "short" });

export function clockTime(at: number, now: number): string {
  return (new Date(at).toDateString() === new Date(now).toDateString() ? CLOCK : DATE_AND_CLOCK).format(at);
}

export function cost(usd: number | undefined): string {
  return usd === undefined ? "–" : formatCost(usd);
}

/** From the spawn, so that it counts the time in the queue. */
export function elapsed(run: RunRow, now: number): string {
  return formatDuration((run.endedAt ?? now) - run.createdAt);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;
}

export function State({ of }: { of: Partial<Pick<RunRow, "state" | "status" | "stopped">> }): JSX.Element {
  const { state = "ended", status, stopped } = of;
  const word = state === "ended" ? (stopped ? "stopped" : status) : state;
  return <span class={`state ${word}`}>{word}</span>;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Failure({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <p class="failure" role="alert">
      {text}
    </p>
  ) : null;
}

/** Enter sends, and Shift+Enter begins a new line. */
export function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
