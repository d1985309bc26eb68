import fs from "node:fs";
import { mkdir, open, opendir, readdir } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { promisify } from "node:util";
import { type AgentId, LIMITS } from "@herdcall/protocol";
import { hasCode } from "../../system/error-codes.ts";
import { type Cursor, ENTRY_END_MAX_BYTES, lastCursor, parseHeader, type Session } from "./lines.ts";

export const FILE_MODE = 0o600;
const SCAN_BYTES = 16 * 1024;

export function transcriptPath(stateDir: string, agentId: AgentId, sessionId: string): string {
  return join(stateDir, "agents", agentId, "sessions", `${sessionId}.jsonl`);
}

/** The session that a file in a `sessions` folder belongs to, be it live, archived or half-written. */
export function sessionIdOf(path: string): string {
  const name = basename(path);
  return name.slice(0, Math.max(0, name.indexOf(".jsonl")));
}

/** The paths of the files in every agent's `sessions` folder. */
export async function* listFiles(stateDir: string): AsyncGenerator<string> {
  for (const agentId of (await ifThere(readdir(join(stateDir, "agents")))) ?? []) {
    const folder = join(stateDir, "agents", agentId, "sessions");
    for await (const { name } of (await ifThere(opendir(folder, { bufferSize: 512 }))) ?? []) yield folder + sep + name;
  }
}

/** Gives `undefined` when the file or folder is not there. */
export async function ifThere<Result>(action: Promise<Result>): Promise<Result | undefined> {
  try {
    return await action;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

export async function makeFolderFor(path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
}

const openInPool = promisify(fs.open);

/** Creating a file is slow, so unlike the other calls it is made off the main thread. */
async function create(path: string): Promise<number> {
  const attempt = (): Promise<number> => openInPool(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, FILE_MODE);
  return (await ifThere(attempt())) ?? makeFolderFor(path).then(attempt);
}

function reopen(path: string): number | undefined {
  try {
    return fs.openSync(path, fs.constants.O_WRONLY);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/**
 * Writes nothing, and gives `false`, when the file no longer reaches `offset`. It makes blocking calls, since a
 * write to the page cache takes less time than handing the call to another thread would.
 */
export async function writeAt(path: string, offset: number, bytes: Buffer): Promise<boolean> {
  const fd = offset === 0 ? await create(path) : reopen(path);
  if (fd === undefined) return false;
  try {
    if (offset > 0 && fs.fstatSync(fd).size < offset) return false;
    for (let done = 0; done < bytes.length;) done += fs.writeSync(fd, bytes, done, bytes.length - done, offset + done);
    return true;
  } finally {
    fs.closeSync(fd);
  }
}

/** Reads backwards, past any entry that a crash cut short. Gives nothing when no entry is whole. */
export async function readCursor(path: string): Promise<Cursor | undefined> {
  const file = await ifThere(open(path));
  if (!file) return undefined;
  try {
    for (let end = (await file.stat()).size; end > 0; end -= SCAN_BYTES) {
      const start = Math.max(0, end - SCAN_BYTES - ENTRY_END_MAX_BYTES);
      const { buffer } = await file.read(Buffer.alloc(end - start), 0, end - start, start);
      const cursor = lastCursor(buffer, start);
      if (cursor) return cursor;
    }
    return undefined;
  } finally {
    await file.close();
  }
}

export async function readHeader(path: string): Promise<Session | undefined> {
  const file = await ifThere(open(path));
  if (!file) return undefined;
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(LIMITS.sessionKeyChars * 8));
    return parseHeader(buffer.toString("utf8", 0, bytesRead).split("\n", 1).join(""));
  } finally {
    await file.close();
  }
}
