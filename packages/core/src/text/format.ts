import type { RunState, RunStatus, Totals } from "@herdcall/protocol";

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m${seconds % 60}s` : `${Math.floor(minutes / 60)}h${minutes % 60}m`;
}

export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(1)}m`;
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd >= 0.01 ? 2 : 4)}`;
}

export function formatTotals({ totalTokens, inputTokens, outputTokens, costUsd, estimated }: Totals): string {
  const tokens = `tokens ${formatCount(totalTokens)} (in ${formatCount(inputTokens)} / out ${formatCount(outputTokens)})${estimated ? " estimated" : ""}`;
  return costUsd === undefined ? tokens : `${tokens} • est ${formatCost(costUsd)}`;
}

const STATUS_ICONS: Record<RunStatus, string> = { success: "✅", error: "❌", timeout: "⏱️", unknown: "❔" };

export function runIcon(run: { readonly state: RunState; readonly status?: RunStatus }): string {
  if (run.status) return STATUS_ICONS[run.status];
  return run.state === "queued" ? "⏳" : "🔄";
}

/** Cuts long text, and says so. */
export function clip(text: string, maxChars: number, whereToFindIt = ""): string {
  if (text.length <= maxChars) return text;
  const kept = text.slice(0, maxChars).toWellFormed();
  return `${kept}\n[cut: ${maxChars} of ${text.length} characters shown${whereToFindIt && `; ${whereToFindIt}`}]`;
}

/** Makes text fit a label or a line of a listing. */
export function oneLine(text: string, maxChars: number): string {
  const line = text
    .trimStart()
    .slice(0, maxChars * 4)
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .trimEnd();
  if (line.length <= maxChars) return line;
  // The cut may fall inside a surrogate pair.
  const kept = line.slice(0, maxChars - 1).replace(/\p{Cs}$/u, "");
  return `${kept.toWellFormed()}…`;
}
