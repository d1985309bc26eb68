import { type AgentId, encodeToken, logIdOf, type SessionKey } from "./keys.ts";

export const DEFAULT_NAMESPACE = "herdcall";

/** Subjects for requests and broadcasts, below the namespace. Nothing sent to them is stored. */
export const addresses = {
  actor: (key: SessionKey): string => `actor.${encodeToken(key)}`,
  activate: "activate",
  /** Asks a node whether it still runs a turn, and has it look at the log again. */
  holder: (nodeId: string): string => `holder.${nodeId}`,
  offer: (agentId: AgentId): string => `offer.${agentId}`,
  post: (channel: string): string => `post.${channel}`,
  text: (key: SessionKey): string => `text.${logIdOf(key)}`,
} as const;
