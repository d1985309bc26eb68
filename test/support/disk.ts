import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

/** An upper limit: a tmpfs takes only as much memory as its files. */
const ROOMY_BYTES = 8e9;

/** Mounts a tmpfs on $1, sets it to each size that it reads, and answers each with a line: empty, or the error. */
const OWNER_SCRIPT = `options=size
while read -r bytes; do
  echo $(mount -t tmpfs -o "$options=$bytes" tmpfs "$1" 2>&1)
  options=remount,size
done`;

/**
 * A real file system that can be made to run out of space. It is mounted in the private mount namespace of a child
 * process, which exits when this one does. So no mount is left behind, even after kill -9, and root is not needed.
 */
export class Disk implements Disposable {
  /** Other processes reach into the child's namespace through /proc. */
  readonly path: string;
  readonly #owner: ChildProcessWithoutNullStreams;
  readonly #answers: AsyncIterator<string>;
  readonly #bytes: number;
  #failure = "";

  private constructor(bytes: number) {
    this.#bytes = bytes;
    const mountPoint = tmpdir();
    this.#owner = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", OWNER_SCRIPT, "sh", mountPoint]);
    this.#owner.on("error", ({ message }) => (this.#failure += message));
    this.#owner.stderr.on("data", (text: Buffer) => (this.#failure += text.toString()));
    this.#owner.stdin.on("error", () => {});
    this.#answers = createInterface(this.#owner.stdout)[Symbol.asyncIterator]();
    this.path = `/proc/${this.#owner.pid}/root${mountPoint}`;
  }

  /** Fails, with the reason, on a system that is not Linux or that forbids user namespaces. */
  static async mount(bytes = ROOMY_BYTES): Promise<Disk> {
    const disk = new Disk(bytes);
    try {
      await disk.free();
      return disk;
    } catch (error) {
      disk[Symbol.dispose]();
      throw error;
    }
  }

  /** Shrinks the disk to its files and this much more. Fails if they outgrow that meanwhile. */
  leaveRoom(bytes: number): Promise<void> {
    const { blocks, bfree, bsize } = statfsSync(this.path);
    return this.#resize((blocks - bfree) * bsize + bytes);
  }

  free(): Promise<void> {
    return this.#resize(this.#bytes);
  }

  [Symbol.dispose](): void {
    this.#owner.stdin.end();
  }

  async #resize(bytes: number): Promise<void> {
    this.#owner.stdin.write(`${bytes}\n`);
    const { done, value } = await this.#answers.next();
    if (done || value) throw new Error(value || this.#failure.trim() || "unshare has exited");
  }
}
