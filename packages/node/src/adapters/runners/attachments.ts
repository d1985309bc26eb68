import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunnerContext } from "@herdcall/core";

/** Copies a run's attachments to a private folder for as long as `use` takes, and lists their paths under the task. */
export async function withAttachments<T>(
  { task, attachments, files, signal }: RunnerContext,
  use: (task: string, folder?: string) => Promise<T>,
): Promise<T> {
  if (attachments.length === 0) return use(task);
  const folder = await mkdtemp(join(tmpdir(), "herdcall-files-"));
  try {
    const lines = [`${task}\n\nAttached files:`];
    for (const { fileId, name, type } of attachments) {
      // The sender chose the name, so only a plain extension of it goes into the path.
      const path = join(folder, fileId + (/\.[a-z\d]{1,10}$/i.exec(name)?.[0] ?? ""));
      await writeFile(path, (await files.open(fileId)).bytes, { signal });
      lines.push(`${path} (${JSON.stringify(name)}, ${type})`);
    }
    return await use(lines.join("\n"), folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
