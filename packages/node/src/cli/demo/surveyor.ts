import { extname, posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Models } from "@herdcall/core";
import { type Block, type Message, NO_REPLY, type ToolResultMessage, textOf } from "@herdcall/protocol";
import { count } from "../output.ts";

/** Slow enough for the eye to follow the tree. */
const THINKING_MS = 450;
const MAX_FOLDERS = 3;
const GENERATED = /^(\.|node_modules$|dist$|build$|target$|vendor$)/;
const TEXT_FILE =
  /^(readme|licen[cs]e|makefile|dockerfile)|\.(md|txt|json5?|toml|ya?ml|[cm]?[jt]sx?|py|go|rs|java|rb|c|h|cpp|sh|html|css)$/i;

const SURVEY = "Say what is in the folder ";
const FIND_MARKERS = "Find the TODO and FIXME markers in this folder.";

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
  return folder === undefined ? findMarkers(results) : survey(JSON.parse(folder) as string, results);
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
    return [...jobs, { task: FIND_MARKERS, label: "TODO markers" }].map((job) => ["sessions_spawn", job]);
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

  const readable = files.filter((file) => TEXT_FILE.test(file) && !file.startsWith("."));
  const file = readable.find((each) => /^readme/i.test(each)) ?? readable[0];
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

function findMarkers([search]: readonly ToolResultMessage[]): Step {
  if (!search) return [["grep", { pattern: "\\b(TODO|FIXME)\\b" }]];
  if (search.isError) return `The search for markers failed: ${search.content}`;
  const hits = [...search.content.matchAll(/^(.+?):(\d+):/gm)];
  const cut = isCut(search);
  if (!hits[0]) return `No TODO or FIXME marker${cut ? " in the files that were searched" : ""}.`;
  const files = new Set(hits.map(([, file]) => file));
  const found = `${count(hits.length, "line")} with TODO or FIXME in ${count(files.size, "file")}`;
  return `${cut ? "At least " : ""}${found}.\nThe first is ${hits[0][1]}:${hits[0][2]}.`;
}

function isCut({ content }: ToolResultMessage): boolean {
  return /^\[.*\]$/m.test(content);
}

function entriesOf(listing: ToolResultMessage): { files: string[]; folders: string[]; cut: boolean } {
  const names = listing.content.split("\n").filter((line) => line !== "" && !/^[[(].*[\])]$/.test(line));
  return {
    files: names.filter((name) => !name.endsWith("/")),
    folders: names.filter((name) => name.endsWith("/")).map((name) => name.slice(0, -1)),
    cut: isCut(listing),
  };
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
