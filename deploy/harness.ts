// Reads the deploy files for the tests beside it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { parse } from "yaml";

export function read(file: string): string {
  return readFileSync(join(import.meta.dirname, file), "utf8");
}

/** Runs make-env.sh in a folder, and returns the secrets that it wrote there. */
export function makeEnv(folder: string): Record<string, string> {
  execFileSync(join(import.meta.dirname, "make-env.sh"), { cwd: folder, stdio: "pipe" });
  return parseEnv(readFileSync(join(folder, ".env"), "utf8")) as Record<string, string>;
}

export interface Service {
  readonly command: string[];
  readonly environment: Record<string, string>;
}

/** The services of compose.yaml, with its variables filled in. */
export function composeServices(secrets: Record<string, string>): Record<string, Service> {
  const text = read("compose.yaml").replaceAll(/\$\{(\w+)[^}]*\}/g, (_, name: string) => secrets[name] ?? "");
  return parse(text, { merge: true }).services;
}
