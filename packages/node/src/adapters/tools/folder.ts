import { hash } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, mkdir, open, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { ToolContext } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { contains, followLinks, linkTarget } from "../../config/paths.ts";
import { hasCode, ignoring } from "../../system/error-codes.ts";
import { fileIdIn } from "./common/stored-files.ts";
import type { ProtectedPath } from "./protected-paths.ts";

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: "does not exist. Use ls to see what does",
  ENOTDIR: "is not a folder, or lies under something that is not",
  EEXIST: "lies under something that is not a folder",
  EACCES: "may not be accessed: permission denied",
  EPERM: "may not be accessed: permission denied",
  ELOOP: "is a link that leads nowhere",
  ENXIO: "is not a regular file",
  ENAMETOOLONG: "is too long a name",
  ENOSPC: "cannot be written: the disk is full",
  EROFS: "cannot be written: the disk is read-only",
  ERR_INVALID_ARG_VALUE: "is not a valid path",
};

/** The folder that locks a file while it is replaced. See file-lock.ts. */
export const lockName = (file: string): string => `.herdcall-${hash("sha1", file.toLowerCase()).slice(0, 16)}.lock`;
const LOCK_NAME = /[\\/]\.herdcall-[\da-f]{16}\.lock[\\/]/;

/** Follows every link, also in a path whose last parts do not exist yet. Absent if a link on the way is broken. */
async function realPathOf(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch (error) {
    if (linkTarget(path) !== undefined) return undefined;
    if (!hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "ELOOP") || dirname(path) === path) throw error;
    const parent = await realPathOf(dirname(path));
    return parent && join(parent, basename(path));
  }
}

export type OpenFolder = (context: ToolContext) => Promise<Folder>;

/** A workspace as it is for the length of one tool call. Every path that a model names goes through it. */
export class Folder {
  /** A real path, as are all that this class takes and returns unless they are called `written`. */
  readonly root: string;
  readonly hidden: readonly string[];
  /** The same paths with their kinds, and the workspaces that are not hidden. */
  readonly protected: readonly ProtectedPath[];
  /** The links that lead to any of those. */
  readonly links: readonly string[];
  /** The hidden folders that the workspace lies in. */
  readonly enclosing: readonly string[];

  private constructor(root: string, paths: readonly ProtectedPath[]) {
    const followed = paths.map(({ path, kind }) => ({ ...followLinks(path), kind }));
    this.root = root;
    // A workspace that lies inside the state directory is not itself a secret.
    this.protected = followed
      .filter(({ real }) => !contains(real, root))
      .map(({ real, kind }) => ({ path: real, kind }));
    this.hidden = [...new Set(this.protected.filter(({ kind }) => kind !== "openWorkspace").map(({ path }) => path))];
    this.enclosing = followed
      .filter(({ real, kind }) => kind === "folder" && real !== root && contains(real, root))
      .map(({ real }) => real);
    this.links = [...new Set(followed.flatMap(({ links }) => links))];
  }

  static async open(workspace: string, paths: readonly ProtectedPath[]): Promise<Folder> {
    return new Folder((await realPathOf(workspace)) ?? workspace, paths);
  }

  async create(): Promise<void> {
    await mkdir(this.root, { recursive: true });
  }

  /** Letter case is ignored, as some file systems ignore it. */
  hides(path: string): boolean {
    const lower = path.toLowerCase() + sep;
    return LOCK_NAME.test(lower) || this.hidden.some((hidden) => lower.startsWith(hidden.toLowerCase() + sep));
  }

  /** Runs `use` on the real path of `written`, and words any file error for the model. */
  async at<T>(written: string, use: (path: string) => Promise<T>): Promise<T> {
    if (fileIdIn(written) !== undefined) {
      const remedy = "Read it, or copy it into the workspace with write { path, from }";
      throw new HerdcallError("invalid", `${written} names a stored file, not a path. ${remedy}.`);
    }
    const wanted = resolve(this.root, written);
    try {
      // What is or is not outside the workspace must not show in the error.
      const path = await realPathOf(wanted).catch((error: unknown) => {
        this.#admit(wanted, written);
        throw error;
      });
      this.#admit(path, written);
      return await use(path);
    } catch (error) {
      const problem = FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ""];
      throw problem ? new HerdcallError("invalid", `${written} ${problem}.`) : error;
    }
  }

  /**
   * Holds a folder open while `use` works in it, through the path that it is given. A command that runs meanwhile
   * then cannot swap part of the checked path for a link.
   */
  inside<T>(folder: string, use: (pinned: string) => Promise<T>): Promise<T> {
    return withPinnedFolder(folder, async (pinned) => {
      if (pinned !== folder && (await readlink(pinned)) !== folder)
        throw new HerdcallError("conflict", "The folder was just moved. Try again.");
      return use(pinned);
    });
  }

  /** Makes a folder and those above it one at a time, so that none lands behind a link that was just swapped in. */
  async makeFolder(path: string): Promise<void> {
    if (contains(path, this.root)) return;
    const make = (): Promise<void> =>
      this.inside(dirname(path), (pinned) => mkdir(join(pinned, basename(path))).catch(ignoring("EEXIST")));
    await make().catch(async (error: unknown) => {
      if (!hasCode(error, "ENOENT")) throw error;
      await this.makeFolder(dirname(path));
      await make();
    });
  }

  withFile<T>(path: string, use: (file: FileHandle, size: number) => Promise<T>): Promise<T> {
    return this.inside(dirname(path), (pinned) => withRegularFile(join(pinned, basename(path)), use));
  }

  /** A broken link gets the same answer as one that leads out, or links would tell which files exist out there. */
  #admit(path: string | undefined, written: string): asserts path is string {
    if (path === undefined || !contains(this.root, path)) {
      const problem = "is outside the workspace, or behind a broken link";
      throw new HerdcallError("forbidden", `${written} ${problem}. Use a path relative to the workspace.`);
    }
    if (this.hides(path))
      throw new HerdcallError(
        "forbidden",
        `${written} is private to the runtime or to another agent. Use another path.`,
      );
  }
}

/** Gives `use` a path that, on Linux, leads to this very folder whatever is later put in its place. */
export async function withPinnedFolder<T>(folder: string, use: (pinned: string) => Promise<T>): Promise<T> {
  if (process.platform !== "linux") return use(folder);
  const handle = await open(folder, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    return await use(`/proc/self/fd/${handle.fd}`);
  } finally {
    await handle.close();
  }
}

/** Follows no link, and does not wait on a pipe or a device. */
export async function withRegularFile<T>(
  path: string,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) {
      const problem = stats.isDirectory() ? "is a folder. Use ls" : "is not a regular file";
      throw new HerdcallError("invalid", `${basename(path)} ${problem}.`);
    }
    return await use(file, stats.size);
  } finally {
    await file.close();
  }
}
