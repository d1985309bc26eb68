import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename } from "node:path";
import { contains, type Folder } from "./folder.ts";

/** What a start loads from its folder when it is given no config. */
export const USUAL_CONFIG = "herdcall.json5";

/**
 * Sets aside a config that appears while a command runs, as it would lift the agent's limits at the next start. The
 * sandbox can mask only what exists. The file is renamed and not removed, since a person may have saved it meanwhile.
 */
export async function guardingConfig({ root, hidden }: Folder, command: () => Promise<string>): Promise<string> {
  const absent = hidden.filter((path) => basename(path) === USUAL_CONFIG && contains(root, path) && !existsSync(path));
  const notes: string[] = [];
  const setAside = async (path: string): Promise<void> => {
    const inert = `${path}.untrusted.${Date.now()}`;
    try {
      await rename(path, inert);
      notes.push(`[Renamed ${USUAL_CONFIG} to ${basename(inert)}: no tool may create the runtime's config.]`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  };
  const output = await command().finally(() => Promise.all(absent.map(setAside)));
  return [output, ...notes].join("\n");
}
