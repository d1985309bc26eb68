import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../support/cli.ts";
import type { ModelScript, ModelServer } from "../support/model-server.ts";

/** Would clear a terminal and reverse what follows. */
export const TRICKY = "a\u001b[2J\u202eb";
export const TRICKY_ESCAPED = String.raw`"a\u001b[2J\u202eb"`;

/** Every `write` needs approval. */
export function configFor(server: ModelServer, defaults: object = {}): object {
  return {
    models: { providers: server.providers },
    agents: { defaults: { model: server.model, ...defaults } },
    tools: { ask: ["write"] },
  };
}

export function folderWith(note: string): string {
  const folder = tempDir();
  writeFileSync(join(folder, "note.txt"), note);
  return folder;
}

/**
 * Acts on the last thing that it was told: `delegate <task>` spawns, `read` reports note.txt, `hang` never answers,
 * `refuse` is a wrong key, `outage` a 503, `write <path>` writes that file, `say <text>` says just that, and anything else
 * is echoed.
 */
export const obedient: ModelScript = ({ lastUserText: text, toolResults, messages, isAnnounce }) => {
  if (isAnnounce) return messages.findLast(({ role }) => role === "assistant")?.content ?? "";
  const result = /^Result: (.*)$/m.exec(text)?.[1];
  if (result !== undefined) return `The helper said: ${result}`;
  const task = /delegate (.*)/.exec(text)?.[1];
  if (task !== undefined) {
    return toolResults[0]
      ? "Delegated."
      : { toolCalls: [{ name: "sessions_spawn", arguments: { task, label: "helper" } }] };
  }
  if (/\bread$/m.test(text))
    return toolResults[0] ?? { toolCalls: [{ name: "read", arguments: { path: "note.txt" } }] };
  const path = /\bwrite (\S+)$/m.exec(text)?.[1];
  if (path !== undefined)
    return toolResults[0] ?? { toolCalls: [{ name: "write", arguments: { path, content: TRICKY } }] };
  const said = /\bsay (.*)$/m.exec(text)?.[1];
  if (said !== undefined) return said;
  if (/\boutage$/m.test(text)) return { status: 503, error: "Overloaded", headers: { "retry-after": "60" } };
  if (/\bhang \w+$/m.test(text)) return { stall: true };
  if (/\brefuse$/m.test(text)) return { status: 401, error: "Incorrect API key" };
  return `Echo: ${text.split("\n").at(-1)}`;
};
