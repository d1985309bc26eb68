import { type AgentId, HerdcallError } from "@herdcall/protocol";
import { profilesFile, profilesFiles } from "../../config/agent-profiles.ts";
import { chooseProfile } from "../../config/auth-profiles.ts";
import { keyFromEnv, keyVariables } from "../../config/builtin-providers.ts";
import type { Config } from "../../config/types.ts";
import type { Endpoint } from "./response/endpoint.ts";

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

  const fromProvider = (): Key | undefined => {
    const key = providerConfig?.apiKey?.reveal().trim();
    // As in OpenClaw, a key may be given as the bare name of its variable.
    const named = /^[A-Z][A-Z\d_]*_(?:KEY|TOKEN)$/.test(key ?? "") && config.env[key ?? ""]?.trim();
    if (named) return { key: named, remedy: `Check ${key}.` };
    if (key) return { key, remedy: `Check models.providers.${provider}.apiKey.` };
    const found = keyFromEnv(provider, config.env);
    return found && { key: found.key, remedy: `Check ${found.variable}.` };
  };

  const profile = chooseProfile(config, profilesFiles(config, agentId), provider);
  const fromProfile = profile && {
    key: profile.secret,
    remedy: `Check the profile "${profile.id}" in ${profile.file}.`,
  };
  const found = fromProfile ?? (isolated ? undefined : fromProvider());
  const howToAdd = isolated
    ? `It has isolatedAuth, so add a profile to ${file}.`
    : `Set ${keyVariables(provider)[0]}, or add a profile to ${file}.`;

  if (!found) {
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
