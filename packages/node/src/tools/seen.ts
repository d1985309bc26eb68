// What a session has seen of a file is worked out from its messages, so it holds on any node and after a restart.
import { basename } from "node:path";
import type { ToolHistory } from "@herdcall/core";
import { HerdcallError, type Message, type ToolCall, type ToolResultMessage } from "@herdcall/protocol";
import { type Folder, ignoring } from "./folder.ts";
import { BinaryFile, readLines } from "./lines.ts";
import { parsePage } from "./read.ts";

/** More than any session's messages hold. A larger file is judged by its time alone. */
const MAX_COMPARED_BYTES = 16_000_000;

interface Overwrite {
  readonly folder: Folder;
  readonly real: string;
  /** The path as the model gave it. */
  readonly written: string;
  readonly content: string;
}

interface Exchange {
  readonly call: ToolCall;
  readonly result: ToolResultMessage;
}

/** The file as the session believes it to be. */
interface Picture {
  /** By index. Of a line that was too long for `read`, the session knows the start, as of a time. */
  lines: Map<number, string | { readonly start: string; readonly at: number }>;
  /** Known once the session has seen the end. */
  length?: number;
}

/**
 * Refuses to replace a file that differs from what the session last read or wrote. What the session never saw of it may
 * be replaced if it is older than the session's present work, since then no concurrent run has made it.
 */
export async function assertSeen(overwrite: Overwrite, history: ToolHistory, signal: AbortSignal): Promise<void> {
  const { folder, real, written, content } = overwrite;
  const { lines, changedAt } = await folder.withFile(real, async (file, size) => {
    const batches =
      size > MAX_COMPARED_BYTES ? undefined : await Array.fromAsync(readLines(file, signal)).catch(skipBinary);
    return { lines: batches?.flat(), changedAt: Math.floor((await file.stat()).ctimeMs) };
  });
  if (lines?.join("\n") === linesOf(content).join("\n")) return;

  const exchanges = finishedCalls(history.messages);
  const paths = await pathsTo(overwrite, exchanges);
  let picture: Picture = { lines: new Map() };
  for (const exchange of exchanges) {
    if (lines && commandShows(exchange, basename(real), lines)) picture = whole(lines);
    else if (paths.has(exchange.call.arguments["path"])) picture = after(picture, exchange);
  }

  const differs =
    (picture.length !== undefined && picture.length !== lines?.length) ||
    [...picture.lines].some(([index, seen]) =>
      typeof seen === "string"
        ? lines?.[index] !== seen
        : !lines?.[index]?.startsWith(seen.start) || changedAt > seen.at,
    );
  const isOld = changedAt <= history.askedAt;
  if (lines ? !differs && (isOld || picture.lines.size === lines.length) : isOld) return;
  const remedy = lines
    ? "Read it to its end, then write it with those changes kept, or use edit"
    : "It is binary or too large to read, so use another name, or remove it first";
  throw new HerdcallError(
    "conflict",
    `${written} was not written: it has changed, and you have not seen the change. ${remedy}.`,
  );
}

function skipBinary(error: unknown): undefined {
  if (!(error instanceof BinaryFile)) throw error;
}

/** The calls that succeeded, less the reads in the present step: the model chose this write before it saw those. */
function finishedCalls(messages: readonly Message[]): Exchange[] {
  const present = messages.findLastIndex(({ role }) => role === "assistant");
  let waiting: ToolCall[] = [];
  return messages.flatMap((message, index) => {
    if (message.role === "assistant") waiting = message.content.filter((block) => block.type === "toolCall");
    if (message.role !== "toolResult") return [];
    // Results come in the order of their calls. Ids would not do, as some servers give every call the same one.
    const call = waiting.shift();
    return !call || message.isError || (index > present && call.name === "read") ? [] : [{ call, result: message }];
  });
}

/** The ways in which those calls spelled the file's path. */
async function pathsTo({ folder, real }: Overwrite, exchanges: readonly Exchange[]): Promise<Set<unknown>> {
  const found = new Set<unknown>();
  for (const path of new Set(exchanges.map(({ call }) => call.arguments["path"]))) {
    if (typeof path !== "string") continue;
    const leadsThere = await folder
      .at(path, (its) => Promise.resolve(its === real))
      .catch(ignoring("invalid", "forbidden"));
    if (leadsThere) found.add(path);
  }
  return found;
}

function after(picture: Picture, { call: { name, arguments: args }, result }: Exchange): Picture {
  if (name === "write") return whole(linesOf(String(args["content"])));
  if (name === "edit") return edited(picture, String(args["oldText"]), String(args["newText"]));
  if (name !== "read") return picture;

  const first = Math.max(Number(args["offset"] ?? 1), 1) - 1;
  const { lines, stop } = parsePage(result.content);
  for (const [index, line] of lines.entries()) {
    picture.lines.set(first + index, stop === "insideLine" ? { start: line, at: result.timestamp } : line);
  }
  const reached = first + lines.length;
  if (stop === "end")
    return { lines: new Map([...picture.lines].filter(([index]) => index < reached)), length: reached };
  return { lines: picture.lines, length: reached <= (picture.length ?? 0) ? picture.length : undefined };
}

/** An edit shows the session nothing of the rest of the file, so it is applied to the picture, not taken from the disk. */
function edited({ lines, length }: Picture, oldText: string, newText: string): Picture {
  const known = Array.from({ length: length ?? 0 }, (_, index) => lines.get(index));
  if (length === undefined || !known.every((line) => typeof line === "string")) return { lines: new Map() };
  const text = known.map((line) => `${line}\n`).join("");
  return whole(linesOf(text.split(withLf(oldText)).join(withLf(newText))));
}

/** Whether a command that names the file printed just its text, or spelled that text out and sent it there. */
function commandShows({ call, result }: Exchange, name: string, lines: readonly string[]): boolean {
  const { command } = call.arguments;
  if (call.name !== "exec" || typeof command !== "string" || !command.includes(name)) return false;
  const text = lines.join("\n").trimEnd();
  const targets = [...command.matchAll(/>\s*["']?([^\s"';&|]+)/g)].map(([, target = ""]) => basename(target));
  return withLf(result.content) === text || (targets.includes(name) && command.includes(text));
}

function whole(lines: readonly string[]): Picture {
  return { lines: new Map(lines.entries()), length: lines.length };
}

function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The lines that `read` would show of a file with this text. */
function linesOf(text: string): string[] {
  const lines = withLf(text.toWellFormed().replace(/^\ufeff/, "")).split("\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}
