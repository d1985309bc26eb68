import { type Findings, isTree, type Path, type Tree } from "./findings.ts";
import { MAX_NESTING } from "./read.ts";
import { Unresolved } from "./secret.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. A doubled `$` keeps it as text. */
const VARIABLE = /\$(\$?)\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;
/** Only as a word or path segment of its own, so that a `$` inside a password is left alone. */
const WITHOUT_BRACES = /(?:^|[\s/\\])\$([A-Z][A-Z0-9_]{2,})(?=$|[\s/\\:])/;

function valueOf(env: Env, name: string): string | undefined {
  return (Object.hasOwn(env, name) && env[name]) || undefined;
}

function notSet(names: readonly string[]): string {
  const subject = names.length > 1 ? `the variables ${names.join(" and ")} are` : `the variable ${names[0]} is`;
  return `${subject} not set. Export ${names.length > 1 ? "them" : "it"}, or add ${names.length > 1 ? "them" : "it"} under "env"`;
}

function fillText(text: string, path: Path, env: Env, findings: Findings): string | Unresolved {
  if (text.includes("\uFFFD")) {
    return new Unresolved(findings.placeOf(path), "holds bytes that are not UTF-8. Save the file as UTF-8");
  }
  if (!text.includes("$")) return text;
  // A command's arguments may be meant for a shell.
  const bare = path.at(-2) === "args" ? undefined : WITHOUT_BRACES.exec(text)?.[1];
  if (bare !== undefined) {
    return new Unresolved(findings.placeOf(path), `$${bare} needs braces to be read as a variable: write \${${bare}}`);
  }
  const missing = new Set<string>();
  const filled = text.replaceAll(VARIABLE, (whole, escape: string, name: string, fallback: string | undefined) => {
    if (escape) return whole.slice(1);
    const value = valueOf(env, name) ?? fallback;
    if (value === undefined) missing.add(name);
    return value ?? "";
  });
  return missing.size > 0 ? new Unresolved(findings.placeOf(path), notSet([...missing])) : filled;
}

function isReference(value: Tree): value is { source: string; id: string } {
  const { source, id, provider: _, ...rest } = value;
  return typeof source === "string" && typeof id === "string" && Object.keys(rest).length === 0;
}

/** Copies a tree with its variables and secret references filled in, and without the keys that are `null`. */
export function fillVariables(value: unknown, env: Env, findings: Findings, path: Path = []): unknown {
  if (typeof value === "string") return fillText(value, path, env, findings);
  if (path.length > MAX_NESTING) return findings.error(path.slice(0, 3), `is nested over ${MAX_NESTING} levels deep`);
  if (Array.isArray(value)) return value.map((item, at) => fillVariables(item, env, findings, [...path, at]));
  if (!isTree(value)) return value;
  if (isReference(value)) {
    if (value.source === "env") {
      return valueOf(env, value.id) ?? new Unresolved(findings.placeOf(path), notSet([value.id]), true);
    }
    const problem = `secrets are read from the environment, not from "${value.source}". Use { source: "env", id: "NAME" }`;
    return new Unresolved(findings.placeOf(path), problem, true);
  }
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== null && item !== undefined)
      .map(([key, item]) => [key, fillVariables(item, env, findings, [...path, key])]),
  );
}

/** The process's environment over the config's `env`, whose values may use the process's variables and earlier ones. */
export function mergeEnv(block: unknown, processEnv: Env, findings: Findings): Env {
  const env = { ...processEnv };
  if (!isTree(block)) return env;
  for (const [name, written] of Object.entries({ ...(isTree(block.vars) ? block.vars : {}), ...block })) {
    const value = fillVariables(written, env, findings, ["env", name]);
    if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") {
      env[name] = valueOf(env, name) ?? String(value);
    }
  }
  return env;
}
