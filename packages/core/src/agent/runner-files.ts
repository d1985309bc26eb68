import type { FileRef } from "@herdcall/protocol";
import type { RunnerContext, Upload } from "../ports/index.ts";
import { digestOf } from "../session/state/answers.ts";
import type { RunningSession } from "../session/state/session.ts";
import type { Replay } from "./replay.ts";
import { enclosingStep } from "./runner-steps.ts";
import { sessionFiles } from "./session-files.ts";
import type { Turn } from "./turn.ts";

/** A runner's files. While one is on its way, an open wait does not suspend the runner. */
export function runnerFiles(
  turn: Turn,
  session: RunningSession,
  replay: Replay,
  step: RunnerContext["step"],
): RunnerContext["files"] {
  const files = sessionFiles(turn, session);
  const attached = new Map<string, number>();

  async function* tracked(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const chunks = bytes[Symbol.asyncIterator]();
    try {
      for (let next = await replay.track(chunks.next()); !next.done; next = await replay.track(chunks.next()))
        yield next.value;
    } finally {
      await chunks.return?.();
    }
  }

  /** Between steps it is a step of its own, or each call of the runner would attach the file again. */
  async function attachOnce(upload: Upload): Promise<FileRef> {
    const name = digestOf([upload.name]);
    const nth = (attached.get(name) ?? 0) + 1;
    attached.set(name, nth);
    const id = `attach ${name} ${nth}`;
    // Leaving the loop closes a stream that is not needed.
    if (replay.find("step", id) && Symbol.asyncIterator in upload.bytes)
      for await (const _ of tracked(upload.bytes)) break;
    return step(id, () => files.attach(upload), { idempotent: true });
  }

  return {
    attach: (upload) => (enclosingStep(replay) === undefined ? attachOnce(upload) : files.attach(upload)),
    async open(fileId) {
      const { file, bytes } = await replay.track(files.open(fileId));
      return { file, bytes: tracked(bytes) };
    },
  };
}
