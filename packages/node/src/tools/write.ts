import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { access, lstat, mkdir, open, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Tool } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { z } from "zod";
import { createSerializer } from "../runtime/serializer.ts";
import { defineTool } from "./define-tool.ts";
import type { Folder } from "./folder.ts";

const MAX_EDIT_BYTES = 16_000_000;

/** By file. Sub-agents share a workspace, and two edits at once would lose one. */
const inTurn = createSerializer();

export function writeTool(openFolder: () => Promise<Folder>): Tool {
  return defineTool({
    name: "write",
    description: "Create or replace a file, and any folders above it.",
    parameters: z.object({ path: z.string(), content: z.string() }),
    async run({ path, content }, { signal }) {
      const folder = await openFolder();
      await folder.at(path, (real) => inTurn(real, () => replaceFile(folder, real, content, signal)));
      return `Wrote ${Buffer.byteLength(content)} bytes to ${path}.`;
    },
  });
}

export function editTool(openFolder: () => Promise<Folder>): Tool {
  return defineTool({
    name: "edit",
    description: "Replace exact text in a file. oldText must occur once, unless replaceAll is set.",
    parameters: z.object({
      path: z.string(),
      oldText: z.string().min(1),
      newText: z.string(),
      replaceAll: z.boolean().optional(),
    }),
    async run({ path, oldText, newText, replaceAll = false }, { signal }) {
      const folder = await openFolder();
      return folder.at(path, (real) =>
        inTurn(real, async () => {
          const text = await readEditable(folder, real, path);
          // `read` shows every line ending as \n, so that is what a model sends for a CRLF file.
          const isCrlf = text.includes("\r\n") && text.includes(toCrlf(oldText));
          const [from, to] = isCrlf ? [toCrlf(oldText), toCrlf(newText)] : [oldText, newText];
          const parts = text.split(from);
          const count = parts.length - 1;
          if (count === 0) throw invalid(`oldText does not occur in ${path}. Read the file and copy the text exactly.`);
          if (count > 1 && !replaceAll) {
            throw invalid(`oldText occurs ${count} times in ${path}. Add the text around it, or set replaceAll.`);
          }
          if (text.length + count * (to.length - from.length) > MAX_EDIT_BYTES)
            throw invalid(`That would make ${path} larger than 16 MB.`);
          await replaceFile(folder, real, parts.join(to), signal);
          return `Replaced ${count} ${count === 1 ? "occurrence" : "occurrences"} in ${path}.`;
        }),
      );
    },
  });
}

function invalid(message: string): HerdcallError {
  return new HerdcallError("invalid", message);
}

function toCrlf(text: string): string {
  return text.replaceAll(/\r?\n/g, "\r\n");
}

function readEditable(folder: Folder, path: string, written: string): Promise<string> {
  return folder.withFile(path, async (file, size) => {
    if (size > MAX_EDIT_BYTES) throw invalid(`${written} is larger than 16 MB, the most that edit takes.`);
    const bytes = await file.readFile();
    if (!isUtf8(bytes) || bytes.includes(0))
      throw invalid(`${written} is not UTF-8 text, and editing would damage it.`);
    return bytes.toString();
  });
}

/** By rename, so that a crash leaves the old file or the new one and never half of either. */
async function replaceFile(folder: Folder, path: string, content: string, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await mkdir(dirname(path), { recursive: true });
  await folder.inside(dirname(path), async (pinned) => {
    const target = join(pinned, basename(path));
    const old = await lstat(target).catch(() => undefined);
    if (old && !old.isFile()) throw invalid(`${basename(path)} is a folder, a broken link or a device. Name a file.`);
    if (old) await access(target, constants.W_OK);
    const temporary = join(pinned, `.herdcall-${randomUUID()}.tmp`);
    const file = await open(temporary, "wx");
    try {
      if (old) await file.chmod(old.mode & 0o777);
      if (old && process.getuid?.() === 0) await file.chown(old.uid, old.gid);
      await file.writeFile(content);
      await file.datasync().finally(() => file.close());
      await rename(temporary, target);
    } catch (error) {
      await file.close();
      await rm(temporary, { force: true });
      throw error;
    }
  });
}
