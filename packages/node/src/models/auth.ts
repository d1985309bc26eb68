import { join } from "node:path";
import { type AgentId, HerdcallError } from "@herdcall/protocol";
import type { Config } from "../config/types.ts";
import { type Profile, readProfiles } from "./auth-profiles.ts";
import type { Endpoint } from "./endpoint.ts";
import { keyFromEnv, keyVariables } from "./providers.ts";

export interface Access {
  /** Absent for a server that is called with no key. */
  readonly key?: string;
  readonly headers: Readonly<Record<string, string>>;
  /** What to do if the provider refuses it. */
  readonly remedy: string;
}

type Key = Pick<Access, "key" | "remedy">;

const AUTH_HEADER = /^(authorization|x-api-key|x-goog-api-key|api-key)$/i;

/** The credential that an agent uses for a model now. Throws a `config` error when it needs one and has none. */
export function resolveAccess(config: Config, agentId: AgentId, endpoint: Endpoint): Access {
  const { provider, providerConfig, configured } = endpoint.entry;
  const isolated = config.agents.get(agentId)?.isolatedAuth ?? false;
  const file = profilesFile(config, agentId);
  const written = Object.entries({ ...providerConfig?.headers, ...configured?.headers });
  const hasAuthHeader = written.some(([name]) => AUTH_HEADER.test(name));
  const expired: Profile[] = [];

  const fromProfiles = (path: string): Key | undefined => {
    const profiles = readProfiles(path, provider.toLowerCase(), config.authOrder.get(provider.toLowerCase()));
    expired.push(...profiles.filter((profile) => profile.expired));
    const usable = profiles.find((profile) => !profile.expired);
    return usable && { key: usable.secret, remedy: `Check the profile "${usable.id}" in ${path}.` };
  };
  const fromDefaultAgent = (): Key | undefined => {
    const path = agentId === config.settings.defaultAgent ? undefined : defaultProfilesFile(config);
    return path === undefined ? undefined : fromProfiles(path);
  };
  const fromProvider = (): Key | undefined => {
    const key = providerConfig?.apiKey?.reveal().trim();
    if (key) return { key, remedy: `Check models.providers.${provider}.apiKey.` };
    const found = keyFromEnv(provider, config.env);
    return found && { key: found.key, remedy: `Check ${found.variable}.` };
  };

  const profile = fromProfiles(file) ?? (isolated ? undefined : fromDefaultAgent());
  const found = profile ?? (isolated ? undefined : fromProvider());
  const howToAdd = isolated
    ? `It has isolatedAuth, so add a profile to ${file}.`
    : `Set ${keyVariables(provider)[0]}, or add a profile to ${file}.`;

  if (!found) {
    const [stale] = expired;
    if (stale) throw new HerdcallError("config", `The profile "${stale.id}" in ${stale.file} has expired. Renew it.`);
    const othersUseKey = providerConfig?.apiKey !== undefined || hasAuthHeader || !!keyFromEnv(provider, config.env);
    if (isolated ? endpoint.needsKey || othersUseKey : endpoint.needsKey && !hasAuthHeader) {
      throw new HerdcallError("config", `The agent "${agentId}" has no credential for ${provider}. ${howToAdd}`);
    }
  } else if (!/^[ -~]+$/.test(found.key ?? "")) {
    throw new HerdcallError("config", `The key for ${provider} holds a character that no key has. ${found.remedy}`);
  }

  // A credential among the provider's headers would otherwise replace the agent's own.
  const headers = written.filter(([name]) => !(profile && AUTH_HEADER.test(name)));
  return {
    key: found?.key,
    headers: Object.fromEntries(headers.map(([name, value]) => [name, value.reveal()])),
    remedy: found?.remedy ?? (hasAuthHeader ? `Check models.providers.${provider}.headers.` : howToAdd),
  };
}

function profilesFile(config: Config, agentId: AgentId): string {
  const agent = config.agents.get(agentId);
  if (!agent) throw new HerdcallError("config", `No agent "${agentId}" is configured. Add it to agents.list.`);
  return join(agent.agentDir(), "auth-profiles.json");
}

/** A host of other agents may lack the variables that the default agent's folder is named with. */
function defaultProfilesFile(config: Config): string | undefined {
  try {
    return profilesFile(config, config.settings.defaultAgent);
  } catch {
    return undefined;
  }
}
