import { type FileHandle, lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Tool } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { z } from "zod";
import { bounded, head, MAX_OUTPUT_CHARS } from "./common/output.ts";
import { defineTool } from "./define-tool.ts";
import type { Folder } from "./folder.ts";
import { BinaryFile, readLines } from "./lines.ts";

const DEFAULT_LINES = 2000;
const MAX_ENTRIES = 1000;
const EMPTY_FILE = "(empty file)";

export function readTool(openFolder: () => Promise<Folder>): Tool {
  return defineTool({
    name: "read",
    description: "Read a text file. Paths are relative to the workspace.",
    parameters: z.object({
      path: z.string(),
      offset: z.int().min(0).optional().describe("First line, from 1"),
      limit: z.int().min(1).optional().describe("Number of lines"),
    }),
    idempotent: true,
    async run({ path, offset = 1, limit = DEFAULT_LINES }, { signal, maxResultChars }) {
      const folder = await openFolder();
      return folder.at(path, (real) =>
        folder.withFile(real, (file, size) =>
          readPage(file, Math.max(offset, 1), limit, Math.min(maxResultChars, MAX_OUTPUT_CHARS), signal).catch(
            (error: unknown) => {
              if (!(error instanceof BinaryFile)) throw error;
              throw new HerdcallError(
                "invalid",
                `${path} is a binary file of ${size} bytes, and cannot be read as text.`,
              );
            },
          ),
        ),
      );
    },
  });
}

async function readPage(
  file: FileHandle,
  first: number,
  limit: number,
  maxChars: number,
  signal: AbortSignal,
): Promise<string> {
  const page: string[] = [];
  let number = 0;
  let chars = 0;
  for await (const lines of readLines(file, signal)) {
    for (const line of lines) {
      if (++number < first) continue;
      chars += line.length + 1;
      if (page.length < limit && chars <= maxChars) {
        page.push(line);
      } else if (page.length > 0) {
        return `${page.join("\n")}\n[Output cut after line ${number - 1}. Read on with offset ${number}.]`;
      } else if (line.length <= MAX_OUTPUT_CHARS) {
        // The runtime shows a result that is still too long in parts, so nothing of the line is lost.
        page.push(line);
      } else {
        return `${head(line, MAX_OUTPUT_CHARS)}\n[Output cut inside line ${number}, which is too long. The next line is at offset ${number + 1}.]`;
      }
    }
  }
  if (number === 0) return EMPTY_FILE;
  if (page.length === 0) throw new HerdcallError("invalid", `The file has only ${number} lines. Use a lower offset.`);
  return page.join("\n");
}

/** The lines that a result of `read` showed, and where it stopped. */
export function parsePage(result: string): { lines: string[]; stop: "end" | "afterLine" | "insideLine" } {
  if (result === EMPTY_FILE) return { lines: [], stop: "end" };
  const lines = result.split("\n");
  const [, where] = /^\[Output cut (after|inside) line \d+[.,] .* offset \d+\.\]$/.exec(lines.at(-1) ?? "") ?? [];
  if (where === undefined) return { lines, stop: "end" };
  return { lines: lines.slice(0, -1), stop: where === "after" ? "afterLine" : "insideLine" };
}

export function lsTool(openFolder: () => Promise<Folder>): Tool {
  return defineTool({
    name: "ls",
    description: "List a folder (default: the workspace), with sizes in bytes.",
    parameters: z.object({ path: z.string().optional() }),
    idempotent: true,
    async run({ path = "." }) {
      const folder = await openFolder();
      return folder.at(path, (real) =>
        folder.inside(real, async (pinned) => {
          const names = (await readdir(pinned)).filter((name) => !folder.hides(join(real, name))).sort();
          const rows = await Promise.all(names.slice(0, MAX_ENTRIES).map((name) => describeEntry(pinned, name)));
          if (names.length > MAX_ENTRIES)
            rows.push(`[Output cut: the first ${MAX_ENTRIES} of ${names.length} entries.]`);
          return bounded(rows.join("\n")) || "(empty folder)";
        }),
      );
    },
  });
}

async function describeEntry(folder: string, name: string): Promise<string> {
  const stats = await lstat(join(folder, name)).catch(() => undefined);
  const shown = /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  if (stats?.isDirectory()) return `${shown}/`;
  if (stats?.isSymbolicLink()) return `${shown} (link)`;
  return stats?.isFile() ? `${shown} (${stats.size})` : shown;
}
