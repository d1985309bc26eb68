import { type AgentId, normalizeAgentId } from "@herdcall/protocol";
import type { Findings, Path } from "./findings.ts";
import type { AgentSection, ConfigFile } from "./schema.ts";

/** A part of the config, with where it was written. */
export interface Scope<Section = AgentSection> {
  readonly path: Path;
  readonly section: Section;
}

export interface Roster {
  readonly defaults: Scope;
  readonly agents: ReadonlyMap<AgentId, Scope>;
  readonly defaultAgent: AgentId;
}

const DEFAULTS_PATH: Path = ["agents", "defaults"];

export function readRoster({ agents: written = {} }: ConfigFile, extra: readonly string[], findings: Findings): Roster {
  const candidates = [
    ...(written.list ?? []).map((section, at) => ({ name: section.id, section, path: ["agents", "list", at] })),
    ...Object.entries(written.entries ?? {}).map(([name, section]) => ({
      name,
      section,
      path: ["agents", "entries", name],
    })),
  ];
  const agents = new Map<AgentId, Scope>();
  for (const { name = "", section, path } of candidates) {
    const id = normalizeAgentId(name);
    if (id === "") findings.error(path, 'needs an id with a-z or 0-9 in it, as in id: "main"');
    else if (agents.has(id)) findings.error(path, `another agent has the id "${id}" too. Rename one, or merge them`);
    else agents.set(id, { path, section });
  }
  const [marked, ...alsoMarked] = [...agents].filter(([, { section }]) => section.default);
  const defaultAgent = marked?.[0] ?? agents.keys().next().value ?? "main";
  for (const [, { path }] of alsoMarked)
    findings.warn([...path, "default"], `"${defaultAgent}" is already the default`);
  for (const id of [defaultAgent, ...extra.map(normalizeAgentId)]) {
    if (!agents.has(id)) agents.set(id, { path: DEFAULTS_PATH, section: {} });
  }
  return { defaults: { path: DEFAULTS_PATH, section: written.defaults ?? {} }, agents, defaultAgent };
}
