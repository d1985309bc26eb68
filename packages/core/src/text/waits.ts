import type { Approval, BatchCounts, Wait } from "@herdcall/protocol";
import { clip, oneLine } from "./format.ts";

const POSTED_ARGUMENTS_CHARS = 12_000;

/** Models can read this in a listing, so it never holds an approval's id. */
export function describeWait(wait: Wait): string {
  switch (wait.for) {
    case "approval":
      return `waiting for a person to approve ${oneLine(wait.tool, 80)}`;
    case "children":
      return `waiting for ${wait.runIds.length === 1 ? "its child" : `${wait.runIds.length} children`}`;
    case "provider":
      return `waiting for its model's provider until ${new Date(wait.until).toISOString()}: ${oneLine(wait.error, 300)}`;
    case "time":
      return `sleeping until ${new Date(wait.until).toISOString()}`;
  }
}

export function describeItems({ total, succeeded, failed, stopped }: BatchCounts): string {
  return `${succeeded} of ${total} items succeeded${failed > 0 ? `, ${failed} failed` : ""}${stopped > 0 ? `, ${stopped} stopped` : ""}`;
}

/** JSON in which nothing can close a code fence, hide, or reorder what a person is about to approve. */
export function visibleJson(value: unknown): string {
  return JSON.stringify(value, undefined, 2).replaceAll(/[`\p{Cf}\p{Zl}\p{Zp}\p{DI}\x7f-\x9f]/gu, (found) =>
    Array.from({ length: found.length }, (_, i) => `\\u${found.charCodeAt(i).toString(16).padStart(4, "0")}`).join(""),
  );
}

export function approvalRequest({ approvalId, label, tool, arguments: args }: Approval): string {
  const shown = clip(
    visibleJson({ run: label, tool, arguments: args }),
    POSTED_ARGUMENTS_CHARS,
    "read the rest with herdcall approvals before you decide",
  );
  return [
    "🔐 Approval needed:",
    "```json",
    shown,
    "```",
    `Answer \`/approve ${approvalId}\` or \`/deny ${approvalId} [reason]\`.`,
  ].join("\n");
}
