import { HerdcallError, type RunLookup } from "@herdcall/protocol";
import { askIfPossible, handleApprovals, leavingOpen } from "../common/approvals.ts";
import type { AttachFlags, Attachment } from "../common/attach.ts";
import { liveArea } from "../common/live-area.ts";
import { note, toJsonLine, write } from "../common/output.ts";
import { patiently } from "../common/patience.ts";
import { markCutShort } from "../common/process.ts";
import { describeEnd, showProgress } from "./progress.ts";
import { mapCommand } from "./where.ts";

/** Prints the batch's items and shows its progress. `lines` has the line of each index, if the file was read. */
export async function follow(
  cluster: Attachment,
  { runId, requesterSessionKey: key, childSessionKey: branch, tenant }: RunLookup,
  lines: readonly number[],
  flags: AttachFlags & { readonly after?: string },
  interruption: AbortSignal,
): Promise<void> {
  const { sessions } = cluster.inside(tenant);
  const area = liveArea(process.stderr);
  const failure = new AbortController();
  const signal = AbortSignal.any([interruption, failure.signal]);
  let { after } = flags;
  const resume = (): string => mapCommand(flags, "--resume", runId, ...(after ? ["--after", after] : []));

  /** Resolves to whether every item was printed. The next page is read only once this one has been written. */
  async function printItems(): Promise<boolean> {
    while (!signal.aborted) {
      const { items, cursor, done } = await patiently(
        () => sessions.items(runId, { after, waitMs: Infinity, signal }),
        signal,
      );
      const text = items.map(({ index, ...item }) => toJsonLine({ index, line: lines[index], ...item })).join("");
      if (!(await (process.stdout.isTTY ? area.aside(() => write(text)) : write(text)))) break;
      after = cursor;
      if (done) return true;
    }
    return false;
  }

  function sayHowToGoOn(): void {
    note(
      cluster.isHost()
        ? `Batch ${runId} ran in this process, so it pauses. It goes on whenever a node is next up here.`
        : `Batch ${runId} goes on.`,
    );
    note(`  Follow it:  ${resume()}`);
    note(`  Stop it:    ${mapCommand(flags, "--stop", runId)}`);
    note(`  Retry what failed, once it has ended:  ${mapCommand(flags, "--retry", runId)}`);
  }

  const handler = askIfPossible(sessions, area) ?? leavingOpen(area.log);
  const [isPrinted, announce] = await handleApprovals({ sessions, key, branch, handler, signal }, () =>
    Promise.all([printItems(), showProgress(sessions, runId, area, signal)]),
  ).catch((error: unknown) => {
    failure.abort();
    area.done();
    if (error instanceof HerdcallError && error.retryable) sayHowToGoOn();
    throw error;
  });
  if (!announce) {
    area.done();
    sayHowToGoOn();
    return markCutShort();
  }
  if (area.redraws) area.draw(describeEnd(announce));
  else area.log(describeEnd(announce));
  area.done();
  if (announce.status !== "success") {
    note(announce.notes);
    note(`  Retry it:  ${mapCommand(flags, "--retry", runId)}`);
    process.exitCode = 1;
  }
  if (isPrinted) return;
  note(`To print the rest: ${resume()}`);
  markCutShort();
}
