import type { ToolLayer } from "../../common/settings.ts";
import { BUILT_IN_TOOLS, FILE_TOOLS, SESSION_TOOLS } from "../../common/tool-names.ts";
import { matchesGlob } from "./glob.ts";

type Matcher = (tool: string) => boolean;

function oneOf(...tools: string[]): Matcher {
  return (tool) => tools.includes(tool);
}

/** OpenClaw's groups and aliases, as far as they reach our tools. */
const NAMED = new Map<string, Matcher>([
  ["bash", oneOf("exec")],
  ["bundle-mcp", (tool) => tool.includes("__")],
  ["group:fs", oneOf(...FILE_TOOLS)],
  ["group:runtime", oneOf("exec")],
  ["group:web", oneOf("web_fetch")],
  ["group:sessions", oneOf(...SESSION_TOOLS)],
  ["group:agents", oneOf("agents_list")],
  ["group:openclaw", oneOf(...SESSION_TOOLS, "agents_list", "web_fetch")],
  ["group:plugins", (tool) => !BUILT_IN_TOOLS.includes(tool)],
  ...["memory", "ui", "automation", "messaging", "nodes", "media"].map((group) => [`group:${group}`, oneOf()] as const),
]);

/** The names that stand for other tools in an `allow` or `deny` list. */
export const TOOL_GROUPS: readonly string[] = [...NAMED.keys()];

function listed(patterns: readonly string[], tool: string): boolean {
  return patterns.some((written) => {
    const pattern = written.trim().toLowerCase();
    return NAMED.get(pattern)?.(tool) ?? matchesGlob(pattern, tool);
  });
}

type Verdict = "passes" | "denied" | "notAllowed";

function judge({ allow, deny, onlyTools }: ToolLayer, tool: string): Verdict {
  if (onlyTools !== undefined && !listed([onlyTools], tool)) return "passes";
  // `grep` and `attach` give out what is in files, so they would undo a denial of `read`.
  if (listed(deny, tool) || ((tool === "grep" || tool === "attach") && listed(deny, "read"))) return "denied";
  return allow.length > 0 && !listed(allow, tool) ? "notAllowed" : "passes";
}

/** Whether any layer has calls of the tool wait for a person. The names work as they do in `deny`. */
export function asksApproval(layers: readonly ToolLayer[], tool: string, aliases: readonly string[] = []): boolean {
  return layers.some(
    (layer) =>
      layer.ask !== undefined &&
      [tool, ...aliases].some(
        (name) => judge({ ...layer, deny: layer.ask ?? [] }, name.trim().toLowerCase()) === "denied",
      ),
  );
}

/** Models make up tool names, so only so many verdicts are kept. */
const REMEMBERED_VERDICTS = 2000;
const verdicts = new WeakMap<ToolLayer, Map<string, Verdict>>();

function verdictOf(layer: ToolLayer, tool: string): Verdict {
  let known = verdicts.get(layer);
  if (!known) verdicts.set(layer, (known = new Map()));
  const verdict = known.get(tool) ?? judge(layer, tool.trim().toLowerCase());
  if (known.size < REMEMBERED_VERDICTS) known.set(tool, verdict);
  return verdict;
}

/** The layers that bind a session which may call any of these models. */
export function layersFor(layers: readonly ToolLayer[], models: readonly string[]): ToolLayer[] {
  return layers.filter(
    ({ onlyModels }) => onlyModels === undefined || models.some((ref) => matchesGlob(onlyModels, ref.toLowerCase())),
  );
}

/**
 * The first layer that keeps a tool from a session, if any does. An alias counts in `deny` only: it may be the name of
 * another tool, and allowing that one must not let this one in.
 */
export function denyingLayer(
  layers: readonly ToolLayer[],
  tool: string,
  aliases: readonly string[] = [],
): ToolLayer | undefined {
  return layers.find(
    (layer) => verdictOf(layer, tool) !== "passes" || aliases.some((alias) => verdictOf(layer, alias) === "denied"),
  );
}
