import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program on PATH. Tests that need one use it with `skipIf`. */
export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
