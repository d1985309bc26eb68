import type { AttachFlags } from "../common/attach.ts";
import { namedAgent } from "../common/input.ts";

/** The flags that find a batch's cluster, or start its node again. An earlier batch keeps all its other options. */
export const WHERE = {
  config: "--config",
  stateDir: "--state-dir",
  nats: "--nats",
  namespace: "--namespace",
  tenant: "--tenant",
  agent: "--agent",
  model: "--model",
} as const;

function quoted(word: string): string {
  return /^[\w./:,-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** A `map` command to paste into a shell, which reaches the same cluster as this one. */
export function mapCommand(flags: AttachFlags, ...words: string[]): string {
  // A NATS URL may hold a password, and this text may end up in a log.
  const where = { ...flags, agent: namedAgent(flags), nats: flags.nats?.includes("@") ? "<as before>" : flags.nats };
  const given = Object.entries(WHERE).flatMap(([name, flag]) => {
    const value = where[name as keyof typeof WHERE];
    return value === undefined ? [] : [flag, value];
  });
  return ["herdcall", "map", ...words, ...given].map(quoted).join(" ");
}
