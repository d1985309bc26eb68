import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import { isTree } from "./findings.ts";
import { resolvePath } from "./paths.ts";

/** OpenClaw's way to keep a secret out of the config. `provider` names an entry of `secrets.providers`. */
export const Reference = z.strictObject({
  source: z.string(),
  provider: z.string().default("default"),
  id: z.string(),
});
export type Reference = z.output<typeof Reference>;

const Provider = z.object({ allowlist: z.array(z.string()), path: z.string(), mode: z.string() }).partial();

export interface SecretSources {
  /** `secrets.providers`, with its variables filled in. */
  readonly providers: unknown;
  readonly baseDir: string;
}

type Lookup = { readonly value: string } | { readonly variable: string } | { readonly problem: string };

function readSecretFile(file: string, pointer: string | undefined): Lookup {
  let value: unknown;
  try {
    const text = legacyHookDecode(readFileSync(file), "utf-8").trim();
    value = pointer === undefined ? text : JSON.parse(text);
  } catch {
    // The parser's own message would quote the file.
    return { problem: `cannot read ${file}${pointer === undefined ? "" : " as JSON"}` };
  }
  for (const step of pointer?.split("/").slice(1) ?? []) {
    value = isTree(value) ? value[step.replaceAll("~1", "/").replaceAll("~0", "~")] : undefined;
  }
  return typeof value === "string" && value !== ""
    ? { value }
    : { problem: `${file} has no text at ${pointer ?? "all"}` };
}

export function lookUp({ source, provider: name, id }: Reference, { providers, baseDir }: SecretSources): Lookup {
  const key = `secrets.providers.${name}`;
  const { data: provider } = Provider.safeParse((isTree(providers) && providers[name]) || {});
  if (!provider)
    return { problem: `${key} has a path or an allowlist that cannot be read. Check it and its variables` };
  if (source === "env") {
    return provider.allowlist?.includes(id) === false
      ? { problem: `${id} is not in ${key}.allowlist` }
      : { variable: id };
  }
  if (source !== "file")
    return { problem: `a secret's source must be "env" or "file", as Herdcall runs no command for one` };
  if (provider.path === undefined) return { problem: `needs ${key}.path, the file that holds the secret` };
  return readSecretFile(resolvePath(baseDir, provider.path), provider.mode === "singleValue" ? undefined : id);
}
