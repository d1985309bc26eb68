import { extname, posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Models } from "@herdcall/core";
import { type Block, type Message, NO_REPLY, type ToolResultMessage, textOf } from "@herdcall/protocol";
import { count } from "../common/output.ts";

/** Slow enough for the eye to follow the tree. */
const THINKING_MS = 450;
const MAX_FOLDERS = 3;
const GENERATED = /^(\.|node_modules$|dist$|build$|target$|vendor$)/;
const TEXT_FILE =
  /^(readme|licen[cs]e|makefile|dockerfile)|\.(md|txt|json5?|toml|ya?ml|[cm]?[jt]sx?|py|go|rs|java|rb|c|h|cpp|sh|html|css)$/i;

const SURVEY = "Say what is in the folder ";
const OUTLINE = "Outline the main text file of this folder.";
const PROSE = /^readme|\.(md|txt)$/i;
/** Fences are searched for too, since a comment in a code sample looks like a heading. */
const HEADINGS = "^(#{1,3} |```)";
const DEFINITIONS = "^(export|def|func|fn|class) ";

type Call = [name: string, args: Record<string, unknown>];
type Step = string | Call[];

/**
 * The demo's stand-in for a model. It keeps nothing between calls: like a real one, it goes only by the messages
 * that it is sent, which is why another node can carry on from them. Its reports come from what the tools returned.
 */
export const surveyor: Models = {
  async call({ messages, purpose, signal }) {
    await sleep(THINKING_MS, undefined, { signal }).catch(() => {});
    if (signal.aborted) return { type: "failed", reason: "aborted", error: "The call was aborted." };
    const step = purpose === "step" ? nextStep(messages) : lastReply(messages);
    const content: Block[] =
      typeof step === "string"
        ? [{ type: "text", text: step }]
        : step.map(([name, args], index) => ({
            type: "toolCall",
            id: `call_${messages.length}_${index}`,
            name,
            arguments: args,
          }));
    // Four characters to a token, as a real model's count would roughly be.
    const tokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
    const usage = { input: tokens(messages.map(textOf)), output: tokens(step), cacheRead: 0, cacheWrite: 0 };
    return { type: "reply", content, usage, stopReason: typeof step === "string" ? "stop" : "toolUse" };
  },
};

function lastReply(messages: readonly Message[]): string {
  const reply = messages.findLast(({ role }) => role === "assistant");
  return reply ? textOf(reply) : "";
}

function nextStep(messages: readonly Message[]): Step {
  const results = messages.filter((message) => message.role === "toolResult");
  const task = messages.find((message) => message.role === "user" && message.kind === "task");
  if (!task) return coordinate(messages, results);
  const folder = new RegExp(`${SURVEY}(".*")`).exec(textOf(task))?.[1];
  return folder === undefined ? outline(results) : survey(JSON.parse(folder) as string, results);
}

function coordinate(messages: readonly Message[], [listing, ...spawns]: readonly ToolResultMessage[]): Step {
  if (!listing) return [["ls", { path: "." }]];
  if (listing.isError) return `I could not list this folder: ${listing.content}`;
  if (spawns.length === 0) {
    const folders = entriesOf(listing).folders.filter((name) => !GENERATED.test(name));
    const surveyOf = (path: string, label: string) => ({
      task: SURVEY + JSON.stringify(path),
      label: label.slice(0, 60),
    });
    const jobs = folders.slice(0, MAX_FOLDERS).map((name) => surveyOf(name, `${name}/`));
    if (jobs.length < MAX_FOLDERS) jobs.unshift(surveyOf(".", "top level"));
    return [...jobs, { task: OUTLINE, label: "outline" }].map((job) => ["sessions_spawn", job]);
  }
  const accepted = spawns.filter(({ content }) => content.includes('"accepted"')).length;
  if (accepted === 0) return `I could not start a sub-agent: ${spawns[0]?.content}`;
  const announces = messages.filter((message) => message.role === "user" && message.kind === "announce");
  if (announces.length < accepted) return NO_REPLY;
  const findings = announces.map((announce) => `  • ${/^Result: (.*)$/m.exec(textOf(announce))?.[1]}`);
  return [`${count(accepted, "sub-agent")} reported:`, ...findings].join("\n");
}

function survey(folder: string, [listing, sample]: readonly ToolResultMessage[]): Step {
  if (!listing) return [["ls", { path: folder }]];
  const name = folder === "." ? "The top level" : `${folder}/`;
  if (listing.isError) return `${name} could not be listed: ${listing.content}`;
  const { files, folders, cut } = entriesOf(listing);
  if (files.length + folders.length === 0) return `${name} is empty.`;

  const file = mainFile(files);
  if (file !== undefined && !sample) return [["read", { path: posix.join(folder, file), limit: 20 }]];

  const parts = [
    ...(files.length > 0 ? [count(files.length, "file") + examples(commonTypes(files))] : []),
    ...(folders.length > 0 ? [count(folders.length, "folder") + examples(folders)] : []),
  ];
  const holds = `${name} holds ${cut ? "at least " : ""}${parts.join(" and ")}.`;
  const line =
    sample && !sample.isError ? sample.content.split("\n").find((text) => /\p{L}{3}/u.test(text)) : undefined;
  return line === undefined ? holds : `${holds}\n${file} opens with: ${line.trim().slice(0, 80)}`;
}

/** It searches one file, so that the demo is as quick in a huge folder as in a small one. */
function outline([listing, search]: readonly ToolResultMessage[]): Step {
  if (!listing) return [["ls", { path: "." }]];
  const file = mainFile(entriesOf(listing).files);
  if (file === undefined) return "The top level has no text file to outline.";
  if (!search) return [["grep", { pattern: PROSE.test(file) ? HEADINGS : DEFINITIONS, path: file }]];
  if (search.isError) return `${file} could not be searched: ${search.content}`;
  const lines: string[] = [];
  let fenced = false;
  for (const [, line = ""] of search.content.matchAll(/^.+?:\d+: (?:#+ )?(.{0,40})/gm)) {
    if (line.startsWith("```")) fenced = !fenced;
    else if (!fenced) lines.push(line.trim());
  }
  if (lines.length === 0) return `${file} has no headings or definitions.`;
  return `${file} has ${isCut(search) ? "at least " : ""}${count(lines.length, "section")}${examples(lines)}.`;
}

function mainFile(files: readonly string[]): string | undefined {
  const readable = files.filter((file) => TEXT_FILE.test(file) && !file.startsWith("."));
  return [/^readme/i, /\.md$/i, /./].map((name) => readable.find((file) => name.test(file))).find(Boolean);
}

function isCut({ content }: ToolResultMessage): boolean {
  return /^\[Output cut/m.test(content);
}

/** `ls` writes a file as `name (size)` and a folder as `name/`. */
function entriesOf(listing: ToolResultMessage): { files: string[]; folders: string[]; cut: boolean } {
  const names = (row: RegExp): string[] => [...listing.content.matchAll(row)].map(([, name = ""]) => name);
  return { files: names(/^(.+) \(\d+\)$/gm), folders: names(/^(.+)\/$/gm), cut: isCut(listing) };
}

function commonTypes(files: readonly string[]): string[] {
  return [...Map.groupBy(files, (file) => extname(file))]
    .filter(([type]) => type !== "")
    .toSorted(([, a], [, b]) => b.length - a.length)
    .map(([type, group]) => `${group.length} ${type}`);
}

function examples(items: readonly string[]): string {
  return items.length === 0 ? "" : ` (${items.slice(0, 3).join(", ")}${items.length > 3 ? ", …" : ""})`;
}
