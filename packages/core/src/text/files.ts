import type { FileRef } from "@herdcall/protocol";

/** A name is quoted, so that it cannot pass for a line of the runtime's. */
export function describeFile({ fileId, name, type, size }: FileRef): string {
  return `file:${fileId} (${JSON.stringify(name)}, ${type}, ${size} bytes)`;
}

export function withFileList(text: string, files: readonly FileRef[] | undefined): string {
  if (!files) return text;
  return [
    `${text}\n\n[Attached files. A tool that reads files takes file:<id> as a path.]`,
    ...files.map(describeFile),
  ].join("\n");
}
