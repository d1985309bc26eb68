import type { SessionFiles, ToolContext } from "@herdcall/core";
import { type FileId, HerdcallError } from "@herdcall/protocol";

/** The id in a path of the form `file:<fileId>`. */
export function fileIdIn(path: string): FileId | undefined {
  return /^file:(\w+)$/.exec(path.trim())?.[1];
}

export function filesOf({ files }: ToolContext): SessionFiles {
  if (!files) throw new HerdcallError("invalid", "Stored files can be used only in a session.");
  return files;
}
