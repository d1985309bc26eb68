import { randomBytes, randomUUID } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { BlockList, isIPv6 } from "node:net";
import { join } from "node:path";
import { HerdcallError } from "@herdcall/protocol";

export function tokenPath(stateDir: string): string {
  return join(stateDir, "token");
}

/** The given token, or else one that is generated in the state directory. A generated one is for loopback only. */
export async function resolveToken(given: string | undefined, host: string, stateDir: string): Promise<string> {
  if (given?.trim()) return validToken(given, "The HTTP token", "Set HERDCALL_TOKEN to another.");
  if (!isLoopback(host)) {
    throw new HerdcallError(
      "config",
      `Refusing to serve HTTP on ${host} with a generated token. Set HERDCALL_TOKEN, or listen on 127.0.0.1.`,
    );
  }
  const path = tokenPath(stateDir);
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  await createUnlessPresent(path, randomBytes(32).toString("base64url"));
  return validToken(await readFile(path, "utf8"), `The token in ${path}`, "Delete the file to have a new one made.");
}

function validToken(text: string, what: string, remedy: string): string {
  const token = text.trim();
  if (/^[ -~]+$/.test(token)) return token;
  throw new HerdcallError("config", `${what} must be one line of printable ASCII. ${remedy}`);
}

export function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host.toLowerCase() === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

/**
 * Writes a temporary file and hard-links it into place. Linking is atomic and fails if the file exists, so nodes that
 * start together all end up with the same complete token.
 */
async function createUnlessPresent(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await writeFile(draft, text, { mode: 0o600, flush: true });
  try {
    await link(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft);
  }
}
