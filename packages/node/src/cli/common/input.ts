import {
  type AgentId,
  HerdcallError,
  LIMITS,
  SessionKey,
  agentIdOf,
  normalizeAgentId,
  parseInput,
} from "@herdcall/protocol";
import { customAlphabet } from "nanoid";
import type { SessionFlags } from "./flags.ts";

/** For the session that a command makes for itself. */
export const randomName = customAlphabet("0123456789abcdefghijklmnopqrstuvwxyz", 10);

/** The text that the arguments spell, or stdin for a lone `-`. */
export async function textOfArguments(words: readonly string[], what: string): Promise<string> {
  const text = words.join(" ") === "-" ? await readStdin(what) : words.join(" ");
  if (text.trim() === "") throw new HerdcallError("invalid", `The ${what} is blank. Say what the agent should do.`);
  return text;
}

async function readStdin(what: string): Promise<string> {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LIMITS.textChars) {
      throw new HerdcallError(
        "invalid",
        `The ${what} is over ${LIMITS.textChars} characters. Put the bulk of it in a file for the agent to read.`,
      );
    }
  }
  return text.trim();
}

/** The agent that the flags name, by `--agent` or by a full session key. */
export function namedAgent({ session, agent }: SessionFlags): AgentId | undefined {
  const named = agent === undefined ? undefined : normalizeAgentId(agent);
  if (!session?.startsWith("agent:")) return named;
  const owner = agentIdOf(parseInput(SessionKey, session, "--session"));
  if (named !== undefined && named !== owner) {
    throw new HerdcallError(
      "invalid",
      `Session ${session} belongs to agent ${owner}, not ${named}. Leave out --agent.`,
    );
  }
  return owner;
}

export function sessionKeyOf({ session }: SessionFlags, agentId: AgentId, defaultName = "main"): SessionKey {
  const key = session?.startsWith("agent:") ? session : `agent:${agentId}:${session ?? defaultName}`;
  return parseInput(SessionKey, key, "--session");
}
