import { join } from "node:path";
import { type AgentId, errorMessage, HerdcallError } from "@herdcall/protocol";
import { onThisHost } from "./agent-folders.ts";
import { chooseProfile, type ProfileFiles, providersIn } from "./auth-profiles.ts";
import { BUILTIN_PROVIDERS } from "./builtin-providers.ts";
import type { Config } from "./types.ts";

export function profilesFile(config: Config, agentId: AgentId): string {
  const agent = config.agents.get(agentId);
  if (!agent) throw new HerdcallError("config", `No agent "${agentId}" is configured. Add it to agents.list.`);
  return join(agent.agentDir(), "auth-profiles.json");
}

export function profilesFiles(config: Config, agentId: AgentId): ProfileFiles {
  const own = profilesFile(config, agentId);
  const [shared] = onThisHost(() => profilesFile(config, config.settings.defaultAgent));
  const isAlone = shared === undefined || shared === own || config.agents.get(agentId)?.isolatedAuth;
  return { files: isAlone ? [own] : [own, shared], shared };
}

/** The faults in this host's auth profiles, in the words that a model call would fail with. */
export function checkProfiles(config: Config): string[] {
  const problems: string[] = [];
  const attempt = <Result>(read: () => Result): Result | undefined => {
    try {
      return read();
    } catch (error) {
      return void problems.push(errorMessage(error));
    }
  };
  const ids = new Set<string>();
  for (const agentId of config.agents.keys()) {
    for (const file of onThisHost(() => profilesFile(config, agentId))) {
      const profiles = attempt(() => providersIn(file)) ?? new Map<string, string>();
      for (const id of profiles.keys()) ids.add(id.toLowerCase());
      for (const provider of new Set([
        ...profiles.values(),
        ...config.models.providers.keys(),
        ...BUILTIN_PROVIDERS.keys(),
      ])) {
        attempt(() => chooseProfile(config, profilesFiles(config, agentId), provider));
      }
    }
  }
  for (const [provider, order] of config.authOrder) {
    const missing = order.filter((id) => !ids.has(id.toLowerCase()) && !ids.has(`${provider}:${id.toLowerCase()}`));
    if (missing.length > 0)
      problems.push(
        `auth.order.${provider} names ${missing.join(", ")}, which no auth-profiles.json on this host has, so another key may be used`,
      );
  }
  return problems.map((problem) => problem.replaceAll(/\p{Cc}/gu, " "));
}
