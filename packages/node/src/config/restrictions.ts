import { BUILT_IN_TOOLS, type ToolLayer } from "@herdcall/core";
import { nearest } from "../common/nearest.ts";
import { type Findings, isTree, keyOf, type Path } from "./findings.ts";
import { plainToolName } from "./mcp-tool-name.ts";
import { isComment } from "./values.ts";

/** The keys of a layer of tool policy. */
export const POLICY_KEYS: readonly string[] = ["profile", "allow", "alsoAllow", "deny", "ask"];

const FILES = ["group:fs"];
const WRITING = ["write", "edit"];

/** The words that people use for our tools, and for what those act on. */
const SUBJECTS: readonly (readonly [words: string, tools: readonly string[]])[] = [
  ["write writes writing edit", WRITING],
  ["read ls grep", ["read", "ls", "grep"]],
  ["exec execute execution shell bash sh terminal command commands cmd runtime", ["exec"]],
  ["web fetch http network internet domain domains hosts url urls", ["web_fetch"]],
  ["fs file files filesystem path paths dirs directories folders roots", FILES],
  ["spawn", ["sessions_spawn"]],
  ["mcp", ["bundle-mcp"]],
];

/**
 * Section names that only group settings. Any other section that names none of our tools is taken to be about a tool
 * that only OpenClaw has, and is skipped.
 */
const GROUPING =
  /^(?:polic(?:y|ies)|permissions?|security|restrictions?|limits|rules|access|config|settings|options|builtins?|tools)$/i;
/** Keys that can be ignored safely: they ask for what Herdcall always does, or concern a feature that it lacks. */
const HARMLESS =
  /^(?:workspaceOnly|approvalRunningNoticeMs|allow(?:Private|Rfc|Ipv6)\w*|dangerously\w*|applyPatch|apply_patch|search|x_search|firecrawl|onlyMainContent|safeBin\w*|headers|env|reviewer)$/;

const ASKS = /^ask$|approv|confirm/i;
const PERMITS = /allow(?<!disallow)|permit|whitelist|include|^enabled?|enabled$|^writ(?:e?able)$/i;
const FORBIDS = /den(?:y|ied)|block|blacklist|restrict|forbid|prohibit|disable|disallow|exclude|banned|protected|only/i;
const MODE = /^(?:mode|security|policy|access|permissions?|level|default)$/i;
const READ_ONLY = /^(?:read[ _-]?only|ro)$/i;
const OFF = /^(?:false|off|no|none|never|0)$/i;
const OPEN = /^(?:true|yes|on|all|any|\*{1,2})$/i;
const CLOSED =
  /^(?:den(?:y|ied)|disabled?|block(?:ed)?|(?:allow|white|deny|black)[_-]?list|restricted|ask|prompt|confirm|approv\w+)$/i;

function wordsOf(key: string): string[] {
  return key
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word && !/^tools?$/.test(word));
}

function subjectOf(word: string): readonly string[] | undefined {
  const isMeant = (known: string): boolean =>
    known === word ||
    (word.length > 3 && /^(?:exec|shell|fetch|filesystem)$/.test(known) && nearest(word, [known]).isSlip);
  return SUBJECTS.find(([words]) => words.split(" ").some(isMeant))?.[1];
}

interface Named {
  readonly tools?: readonly string[];
  /** The key only names the tools: true for `shell`, false for `allowShell`. */
  readonly isName: boolean;
}

function toolsIn(key: string, servers: readonly string[] = []): Named {
  // If an MCP server is called `fetch`, `tools.fetch` applies both to its tools and to `web_fetch`.
  if (servers.includes(key)) return { tools: [...(toolsIn(key).tools ?? []), `${key}__*`], isName: true };
  if (key !== "write" && (key.includes("__") || BUILT_IN_TOOLS.includes(key))) return { tools: [key], isName: true };
  const subjects = wordsOf(key).map(subjectOf);
  const [, tools] = SUBJECTS.find(([, some]) => subjects.includes(some)) ?? [];
  return { tools, isName: subjects.length > 0 && subjects.every(Boolean) };
}

/**
 * The tools that a key is about. `around` are those of the enclosing section, which a key can only narrow, as `write`
 * does under `fs`.
 */
function toolsMeant(
  key: string,
  value: unknown,
  named: Named,
  around?: readonly string[],
): readonly string[] | undefined {
  if (READ_ONLY.test(key)) return (around ?? FILES) === FILES ? WRITING : around;
  const tools = around === FILES && named.tools === WRITING ? WRITING : (around ?? named.tools);
  return (tools ?? FILES) === FILES && READ_ONLY.test(textOf(value)) ? WRITING : tools;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value.trim() : typeof value === "object" ? "" : JSON.stringify(value);
}

function isRule(key: string): boolean {
  return [ASKS, PERMITS, FORBIDS].some((kind) => kind.test(key));
}

/** Whether a setting restricts its tool. `isName` says that the key is the tool's name, as in `shell: false`. */
function holdsBack(key: string, value: unknown, isName: boolean): boolean {
  const word = textOf(value);
  const isEmpty = value === "" || ((Array.isArray(value) || isTree(value)) && Object.keys(value).length === 0);
  const isOpen = [value].flat().some((item) => OPEN.test(textOf(item)));
  if (ASKS.test(key) && !/^auto/i.test(key)) return !isEmpty && !OFF.test(word) && !/^(?:auto|on-miss)$/i.test(word);
  if (FORBIDS.test(key)) return !isEmpty && !OFF.test(word);
  if (PERMITS.test(key) || nearest(key, ["enabled"]).isSlip) return !isOpen;
  if ((isName || key === "tools") && Array.isArray(value)) return !isOpen;
  return (isName || MODE.test(key)) && (OFF.test(word) || CLOSED.test(word) || READ_ONLY.test(word));
}

interface Restriction {
  readonly path: Path;
  readonly tools: readonly string[];
}

interface Place {
  readonly path: Path;
  /** What the enclosing section is about, once a key has said so. */
  readonly tools?: readonly string[];
  /** The section is a part of a tool's, such as its cache, so `enabled: false` there leaves the tool alone. */
  readonly isPart?: boolean;
}

export interface Scan {
  /** Keys that are read elsewhere, as dotted paths from the section. */
  readonly known: readonly string[];
  /** The names of the MCP servers. */
  readonly servers?: readonly string[];
  /** The tools that the whole section is about. */
  readonly tools?: readonly string[];
}

function* restrictionsIn(section: object, place: Place, scan: Scan): Generator<Restriction> {
  for (const [key, value] of Object.entries(section) as [string, unknown][]) {
    const path = [...place.path, key];
    if (isComment(key) || HARMLESS.test(key) || value === undefined || scan.known.includes(keyOf(path))) continue;
    const named = toolsIn(key, scan.servers);
    const tools = toolsMeant(key, value, named, place.tools);

    if (isTree(value) && !(tools && isRule(key))) {
      const isPart = !named.isName && !GROUPING.test(key) && !isRule(key);
      if (!isPart || place.tools) yield* restrictionsIn(value, { path, tools, isPart }, scan);
      continue;
    }
    // A rule may be a section with a switch of its own, as in `approvals: { enabled: false }`.
    const isUnused = isTree(value) ? value.enabled === false : place.isPart && /^(?:enabled?|mode)$/i.test(key);
    if (isUnused || !holdsBack(key, value, named.isName)) continue;
    const off = tools ?? toolsOfBareKey(key, value);
    if (off.length > 0) yield { path, tools: off };
  }
}

/** For a key outside any tool's section that names no tool: `requireApproval: ["exec"]`, or `enabled: false`. */
function toolsOfBareKey(key: string, value: unknown): readonly string[] {
  const every = ["group:fs", "exec", "web_fetch", "bundle-mcp"];
  if (!Array.isArray(value)) {
    if (/^(?:enabled|disabled)$/i.test(key)) return ["*"];
    return ASKS.test(key) || /^(?:mode|default)$/i.test(key) ? every : [];
  }
  if (value.length === 0) return [];
  const listed = value.filter((item) => typeof item === "string");
  if (/^allow|^enabled|^only|^include|^whitelist/i.test(key) && wordsOf(key).length === 1) return ["*"];
  return PERMITS.test(key) ? [] : listed.flatMap((name) => toolsIn(name).tools ?? (ASKS.test(key) ? [name] : []));
}

/**
 * Finds unknown keys that evidently restrict a tool. Herdcall cannot enforce them, and ignoring them would give an
 * agent more access than its operator meant. So each one turns its tool off, with a warning.
 */
export function restrictionLayers(section: object | undefined, at: Path, scan: Scan, findings: Findings): ToolLayer[] {
  return [...restrictionsIn(section ?? {}, { path: [], tools: scan.tools }, scan)].map(({ path, tools }) => {
    // A command could do to files whatever the file tools may not.
    const deny = tools.some((tool) => /^(?:group:fs|read|write|edit)$/.test(tool))
      ? [...new Set([...tools, "exec"])]
      : tools;
    const shown = deny.map(
      (tool) => ({ "group:fs": "the file tools", "bundle-mcp": "MCP tools", "*": "every tool" })[tool] ?? tool,
    );
    const off = `${new Intl.ListFormat("en").format(shown)} ${shown.length > 1 || shown[0]?.endsWith("tools") ? "are" : "is"} off`;
    const remedy = ASKS.test(String(path.at(-1)))
      ? "To have a person approve calls, use tools.ask in its place"
      : "Remove the key to turn that back on";
    findings.warn([...at, ...path], `Herdcall cannot enforce this, so ${off}. ${remedy}`);
    findings.heeded.add(keyOf([...at, ...path]));
    return {
      source: keyOf([...at, ...path]),
      allow: [],
      deny: deny.map((tool) => (tool.includes("__") ? plainToolName(tool) : tool)),
    };
  });
}
